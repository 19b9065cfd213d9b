//! The files as the steps of one run see them.
//!
//! A preview writes nothing, and yet a later step has to see what an earlier one would have written.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::collections::HashMap;
use crate::diagnostic::Diagnostic;
use crate::files;
use crate::files::write::{Mode, Staged};
use crate::files::{Found, Walk, write};
use crate::host::Host;

/// The new text of each path that a run has changed, or none for one that is gone.
pub(crate) type Changes = HashMap<PathBuf, Option<String>>;

#[derive(Debug, Default)]
pub(crate) struct Disk {
    is_real: bool,
    /// Only a run of several steps keeps them, since they grow with the files.
    changes: Option<Mutex<Changes>>,
}

impl Disk {
    pub fn new(is_real: bool) -> Self {
        Self { is_real, changes: None }
    }

    pub fn is_real(&self) -> bool {
        self.is_real
    }

    pub fn keep_changes(&mut self) {
        self.changes = Some(Mutex::default());
    }

    pub fn into_changes(self) -> Changes {
        self.changes.map(|changes| changes.into_inner().unwrap_or_else(PoisonError::into_inner)).unwrap_or_default()
    }

    fn changes(&self) -> Option<MutexGuard<'_, Changes>> {
        Some(self.changes.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The changes that the real files do not show.
    fn pretended(&self) -> Option<MutexGuard<'_, Changes>> {
        self.changes().filter(|_| !self.is_real)
    }

    pub fn has_pretended_changes(&self) -> bool {
        self.pretended().is_some_and(|changes| !changes.is_empty())
    }

    /// The text of a file that may be absent, or of any kind.
    pub fn read_if_present(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        let pretended = self.pretended().and_then(|changes| changes.get(path).cloned());
        pretended.map_or_else(|| files::read_if_present(path), Ok)
    }

    /// The text of a file that a walk has found.
    pub fn read(&self, path: &Path) -> Result<String, Diagnostic> {
        let pretended = self.pretended().and_then(|changes| changes.get(path).cloned().flatten());
        pretended.map_or_else(|| files::read(path), Ok)
    }

    /// The files that `host` loads from `root`.
    pub fn walk(&self, host: Host, root: &Path) -> Walk {
        let layout = &host.schema.layout;
        let mut walk = match &layout.main_file {
            Some(name) => Walk::of_main_files(root, name),
            None => Walk::of(root, &layout.suffix, layout.subfolders),
        };
        if let Some(changes) = self.pretended().filter(|changes| !changes.is_empty()) {
            walk.files.retain(|found| !changes.contains_key(&found.path));
            let present = changes.iter().filter(|(_, text)| text.is_some());
            let found = |(path, _): (&PathBuf, _)| {
                Some(Found { relative: path.strip_prefix(root).ok()?.to_owned(), path: path.clone() })
            };
            walk.files.extend(present.filter_map(found).filter(|found| layout.holds(&found.relative)));
            walk.files.sort_by(|one, other| one.relative.as_os_str().cmp(other.relative.as_os_str()));
        }
        walk
    }

    /// Has `stage` prepare `text` for `path`, and puts it there.
    pub fn write(&self, path: &Path, text: &str, stage: impl FnOnce() -> io::Result<Staged>) -> io::Result<()> {
        self.change(path, Some(text), || stage()?.commit())
    }

    /// Replaces a file's text by one that cannot be made again.
    pub fn rewrite(&self, path: &Path, old: &str, new: &str) -> io::Result<()> {
        self.write(path, new, || Staged::over(path, old.as_bytes(), new.as_bytes(), path)?.durable())
    }

    /// Makes or replaces a file of the user's, which gives no access to those who have none to `source`.
    pub fn put(&self, path: &Path, old: Option<&str>, new: &str, source: &Path) -> io::Result<()> {
        self.write(path, new, || match old {
            Some(old) => Staged::over(path, old.as_bytes(), new.as_bytes(), source)?.durable(),
            None => Staged::new(path, new.as_bytes(), Mode::FILE.as_private_as(source)),
        })
    }

    pub fn remove(&self, path: &Path, old: &str) -> io::Result<()> {
        self.change(path, None, || write::remove(path, old.as_bytes()))
    }

    /// With `takes_folder`, the folder that the file lies in is what moves.
    pub fn rename(&self, from: &Path, to: &Path, text: &str, takes_folder: bool) -> io::Result<()> {
        let [old, new] = [from, to].map(|path| if takes_folder { write::parent(path) } else { path });
        self.change(to, Some(text), || write::rename(old, new))?;
        self.remember(from, None);
        Ok(())
    }

    /// Notes a change that is made some other way.
    pub fn remember(&self, path: &Path, text: Option<&str>) {
        if let Some(mut changes) = self.changes() {
            changes.insert(path.to_owned(), text.map(str::to_owned));
        }
    }

    fn change(&self, path: &Path, text: Option<&str>, act: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        if self.is_real {
            act()?;
        }
        self.remember(path, text);
        Ok(())
    }
}
