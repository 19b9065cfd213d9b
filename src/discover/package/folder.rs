//! The files of a plugin.

use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use super::manifest::{Package, broken};
use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Admission, MAX_ENTRIES, Problem, Tree};

impl Package<'_> {
    /// The regular files at or below `start`, as paths in the plugin, and what was passed over.
    pub fn files_below(&self, start: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let admit = |entry: &DirEntry| {
            if entry.path_is_symlink() && !self.holds(&relative(entry.path())) {
                Admission::Refuse(Diagnostic::new(Code::OutsidePlugin, "the link leads out of the plugin"))
            } else if entry.file_name() == ".git" {
                Admission::PassOver
            } else {
                Admission::Take
            }
        };
        let Tree { files, problems, is_cut_short } = Tree::below(&self.root.join(start), admit);
        let too_many = is_cut_short.then(|| broken(start, format!("the plugin has more than {MAX_ENTRIES} files")));
        let problems = problems.into_iter().map(|(path, problem)| (relative(&path), problem)).chain(too_many);
        (files.iter().map(|file| relative(file)).collect(), problems.collect())
    }

    /// The files at `places` that end in `suffix`, each with its path below its place.
    pub fn pages(&self, places: &[PathBuf], suffix: &str) -> IndexMap<PathBuf, PathBuf> {
        let mut pages = IndexMap::default();
        for place in places {
            let (files, _) = self.files_below(place);
            for file in
                files.into_iter().filter(|file| file.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()))
            {
                let below =
                    if file == *place { file.file_name().map(Path::new) } else { file.strip_prefix(place).ok() };
                pages.entry(file.clone()).or_insert_with(|| below.unwrap_or(&file).to_owned());
            }
        }
        pages
    }
}
