//! The files of a plugin.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Plugin;
use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::unreadable;

/// Links to folders can multiply a plugin's files without end.
const MAX_ENTRIES: usize = 100_000;

impl Plugin {
    /// The regular files at or below `start`, as paths in the plugin, and what was passed over.
    pub(super) fn files_below(&self, start: &Path) -> (Vec<PathBuf>, Vec<(PathBuf, Diagnostic)>) {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let mut entries = WalkDir::new(self.root.join(start)).follow_links(true).sort_by_file_name().into_iter();
        for _ in 0..MAX_ENTRIES {
            let entry = match entries.next() {
                None => return (files, problems),
                Some(Ok(entry)) => entry,
                Some(Err(error)) => {
                    let (path, reason) = (
                        error.path().unwrap_or(&self.root),
                        error.io_error().map_or("it is a loop of links".to_owned(), ToString::to_string),
                    );
                    problems.push((relative(path), unreadable(reason).at_most(Severity::Warning)));
                    continue;
                }
            };
            let path = relative(entry.path());
            let leaves = entry.path_is_symlink() && !self.holds(&path);
            if leaves || entry.file_name() == ".git" {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                problems.extend(
                    leaves.then(|| (path, Diagnostic::new(Code::OutsidePlugin, "the link leads out of the plugin"))),
                );
            } else if entry.file_type().is_file() {
                files.push(path);
            } else if !entry.file_type().is_dir() {
                problems.push((path, unreadable("it is not a regular file").at_most(Severity::Warning)));
            }
        }
        problems.push((
            start.to_owned(),
            Diagnostic::new(Code::BrokenPlugin, format!("the plugin has more than {MAX_ENTRIES} files")),
        ));
        (files, problems)
    }

    /// The Markdown files at `places`, each with its path below its place.
    pub(super) fn pages(&self, places: &[PathBuf]) -> IndexMap<PathBuf, PathBuf> {
        let mut pages = IndexMap::default();
        for place in places {
            for file in self
                .files_below(place)
                .0
                .into_iter()
                .filter(|file| file.extension().is_some_and(|extension| extension == "md"))
            {
                let below =
                    if file == *place { file.file_name().map(Path::new) } else { file.strip_prefix(place).ok() };
                pages.entry(file.clone()).or_insert_with(|| below.unwrap_or(&file).to_owned());
            }
        }
        pages
    }
}
