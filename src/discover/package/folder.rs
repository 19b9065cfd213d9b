//! The files of a plugin.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::manifest::{Package, broken};
use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::{Problem, not_regular, not_walked};

/// Links to folders can multiply a plugin's files without end.
const MAX_ENTRIES: usize = 100_000;

impl Package<'_> {
    /// The regular files at or below `start`, as paths in the plugin, and what was passed over.
    pub fn files_below(&self, start: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let mut entries = WalkDir::new(self.root.join(start)).follow_links(true).sort_by_file_name().into_iter();
        for _ in 0..MAX_ENTRIES {
            let entry = match entries.next() {
                None => return (files, problems),
                Some(Ok(entry)) => entry,
                Some(Err(error)) => {
                    let path = relative(error.path().unwrap_or(&self.root));
                    problems.push((path, not_walked(&error).at_most(Severity::Warning)));
                    continue;
                }
            };
            let (path, kind) = (relative(entry.path()), entry.file_type());
            let leaves = entry.path_is_symlink() && !self.holds(&path);
            let is_git = entry.file_name() == ".git";
            if (leaves || is_git) && kind.is_dir() {
                entries.skip_current_dir();
            }
            if leaves {
                problems.push((path, Diagnostic::new(Code::OutsidePlugin, "the link leads out of the plugin")));
            } else if is_git || kind.is_dir() {
                continue;
            } else if kind.is_file() {
                files.push(path);
            } else {
                problems.push((path, not_regular().at_most(Severity::Warning)));
            }
        }
        problems.push(broken(start, format!("the plugin has more than {MAX_ENTRIES} files")));
        (files, problems)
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
