//! A new folder that gets many files. It is built under a temporary name and renamed once, instead of each file.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::change::{Action, Change};
use super::content::Content;
use super::staging::{self, unwritable};
use crate::files::{Problem, parent};
use crate::parallel::lock;

#[derive(Default)]
pub(super) struct NewFolders(Mutex<Vec<NewFolder>>);

struct NewFolder {
    path: PathBuf,
    workshop: TempDir,
}

impl NewFolders {
    pub fn start(&self, folder: &Path) {
        staging::sweep(parent(folder));
        let new = staging::workshop_for(folder).map(|workshop| NewFolder { path: folder.to_owned(), workshop });
        lock(&self.0).extend(new);
    }

    /// Returns the files that could not be put in their places.
    pub fn finish(&self) -> Vec<Problem> {
        std::mem::take(&mut *lock(&self.0)).into_iter().flat_map(NewFolder::put_in_place).collect()
    }

    /// The folder that a lone new file belongs to, and its workshop. Changes with an order cannot wait.
    pub fn started_for(&self, changes: &[Change]) -> Option<(PathBuf, PathBuf)> {
        let [change @ Change { action: Action::Write { old: None, .. }, holds_work: false, .. }] = changes else {
            return None;
        };
        let folders = lock(&self.0);
        let folder = folders.iter().find(|folder| change.path.starts_with(&folder.path))?;
        Some((folder.path.clone(), folder.workshop.path().to_owned()))
    }
}

impl NewFolder {
    fn put_in_place(mut self) -> Vec<Problem> {
        let is_empty = fs::read_dir(self.workshop.path()).is_ok_and(|mut entries| entries.next().is_none());
        if !is_empty
            && fs::symlink_metadata(&self.path).is_err()
            && staging::open_for_use(&mut self.workshop, &self.path).is_ok()
        {
            return Vec::new();
        }
        // Something else has made the folder meanwhile.
        let move_one = |file: PathBuf| {
            let path = self.path.join(file.strip_prefix(self.workshop.path()).ok()?);
            let error = staging::rename(&file, &path, None).err()?;
            // Another run may have put the same text there.
            let ours = Content::of_file(&file).ok().flatten();
            let is_alike = ours.is_some_and(|ours| staging::require_unchanged(&path, &ours).is_ok());
            (!is_alike).then(|| (path.clone(), unwritable(&path, error)))
        };
        let entries = WalkDir::new(self.workshop.path()).sort_by_file_name().into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| move_one(entry.into_path())).collect()
    }
}
