//! All files below a folder, whatever their names. Nothing here blocks on a FIFO or follows a loop of links.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Problem, not_regular, not_walked};
use crate::diagnostic::{Diagnostic, Severity};

/// Links to folders can multiply the files without end.
pub(crate) const MAX_ENTRIES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Tree {
    /// The regular files, in the order of their names.
    pub files: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    /// Whether there were more than [`MAX_ENTRIES`].
    pub is_cut_short: bool,
}

/// What becomes of a file, or of a folder with all that is in it.
pub(crate) enum Admission {
    Take,
    PassOver,
    Refuse(Diagnostic),
}

impl Tree {
    /// `start` may be a file itself.
    pub fn below(start: &Path, admit: impl Fn(&DirEntry) -> Admission) -> Self {
        Self::walked(start, &admit, false)
    }

    /// To follow links, the walker first opens every folder above. Most trees have no link, and are spared that.
    fn walked(start: &Path, admit: &impl Fn(&DirEntry) -> Admission, follows_links: bool) -> Self {
        let mut tree = Self::default();
        let mut entries = WalkDir::new(start).follow_links(follows_links).sort_by_file_name().into_iter();
        for _ in 0..MAX_ENTRIES {
            match entries.next() {
                None => return tree,
                Some(Ok(entry)) if entry.path_is_symlink() && !follows_links => {
                    return Self::walked(start, admit, true);
                }
                Some(Err(error)) => {
                    let path = error.path().unwrap_or(start).to_owned();
                    tree.problems.push((path, not_walked(&error).at_most(Severity::Warning)));
                }
                Some(Ok(entry)) => {
                    let admission = admit(&entry);
                    if entry.file_type().is_dir() && !matches!(admission, Admission::Take) {
                        entries.skip_current_dir();
                    }
                    tree.add(entry, admission);
                }
            }
        }
        Self { is_cut_short: true, ..tree }
    }

    fn add(&mut self, entry: DirEntry, admission: Admission) {
        let (kind, path) = (entry.file_type(), entry.into_path());
        match admission {
            Admission::Refuse(reason) => self.problems.push((path, reason)),
            Admission::Take if kind.is_file() => self.files.push(path),
            Admission::Take if !kind.is_dir() => self.problems.push((path, not_regular().at_most(Severity::Warning))),
            Admission::Take | Admission::PassOver => {}
        }
    }
}
