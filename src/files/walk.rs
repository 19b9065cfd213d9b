//! Finding the files of one kind below a folder. Nothing here blocks on a FIFO or follows a loop of links.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Problem, has_suffix_in_any_case, not_regular, not_walked, real_path, unreadable};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Severity};

/// A file below a folder.
pub(crate) struct Found {
    pub path: PathBuf,
    pub relative: PathBuf,
}

#[derive(Default)]
pub(crate) struct Walk {
    pub files: Vec<Found>,
    pub problems: Vec<Problem>,
    /// Whether a file may have been reached twice.
    may_repeat: bool,
}

impl Walk {
    /// The files in `folder` that end in one of the `suffixes`, in the order of their names. A folder that is absent has none.
    pub fn of(folder: &Path, suffixes: &[&str], subfolders: bool) -> Self {
        let mut walk = Self::default();
        if fs::symlink_metadata(folder).is_ok() {
            walk.add_folder(folder, suffixes, subfolders);
        }
        walk.without_repeats()
    }

    /// The file called `name` in each folder that lies directly in `folder`.
    pub fn of_main_files(folder: &Path, name: &str) -> Self {
        let mut walk = Self::default();
        match fs::read_dir(folder) {
            Ok(entries) => {
                let relatives = entries.flatten().map(|entry| Path::new(&entry.file_name()).join(name));
                for relative in BTreeSet::from_iter(relatives) {
                    let path = folder.join(&relative);
                    if let Ok(metadata) = fs::metadata(&path) {
                        walk.add_if_regular(Found { path, relative }, &metadata);
                    }
                }
            }
            Err(error) => walk.problems.extend(folder.exists().then(|| (folder.to_owned(), unreadable(error)))),
        }
        walk
    }

    pub fn add_folder(&mut self, folder: &Path, suffixes: &[&str], subfolders: bool) {
        self.may_repeat |= !self.files.is_empty();
        let start = self.files.len();
        let depth = if subfolders { usize::MAX } else { 1 };
        let entries = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules") {
            match entry {
                Ok(entry) => self.add_entry(folder, suffixes, entry),
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    // Hosts pass over a link that leads nowhere, so no agent is missed.
                    let severity = if path.is_symlink() { Severity::Warning } else { Severity::Error };
                    self.problems.push((path, not_walked(&error).at_most(severity)));
                }
            }
        }
        self.files[start..].sort_unstable_by(|one, other| one.relative.as_os_str().cmp(other.relative.as_os_str()));
        self.problems.sort_by(|(one, _), (other, _)| one.cmp(other));
    }

    fn add_entry(&mut self, folder: &Path, suffixes: &[&str], entry: DirEntry) {
        self.may_repeat |= entry.path_is_symlink();
        let (kind, path) = (entry.file_type(), entry.into_path());
        let Some(suffix) = suffixes.iter().find(|suffix| !kind.is_dir() && has_suffix_in_any_case(&path, suffix))
        else {
            return;
        };
        if !kind.is_file() {
            self.problems.push((path, not_regular()));
        } else if path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()) {
            let relative = path.strip_prefix(folder).unwrap_or(&path).to_owned();
            self.files.push(Found { path, relative });
        } else {
            let message = format!("hosts load only files that end in a lower-case `{suffix}`");
            self.problems.push((path, Diagnostic::new(Code::NotAnAgent, message)));
        }
    }

    pub fn add_file(&mut self, path: PathBuf, relative: PathBuf) {
        self.may_repeat |= !self.files.is_empty();
        match fs::metadata(&path) {
            Ok(metadata) => self.add_if_regular(Found { path, relative }, &metadata),
            Err(error) => self.problems.push((path, unreadable(error))),
        }
    }

    fn add_if_regular(&mut self, found: Found, metadata: &fs::Metadata) {
        if metadata.is_file() { self.files.push(found) } else { self.problems.push((found.path, not_regular())) }
    }

    pub fn without_repeats(mut self) -> Self {
        if self.may_repeat {
            let mut seen = HashSet::default();
            self.files.retain(|found| seen.insert(real_path(&found.path)));
        }
        self
    }
}
