//! What a run has written, and what was there before, so that the run can be taken back.
//!
//! A journal is a private folder outside the work tree. It has a list, and a copy of each file that was replaced.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::staging::private_folder_in;
use crate::collections::HashSet;
use crate::files::{parent, parse_json};
use crate::parallel::lock;

const LIST: &str = "list.json";
const VERSION: u32 = 1;
/// Of the files that one run replaces. Further ones cannot be restored.
const MOST_BYTES: u64 = 256 << 20;
/// Each project has one journal, and the oldest go.
const MOST_JOURNALS: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Steps {
    version: u32,
    /// In the order in which they happened.
    pub steps: Vec<Step>,
    pub new_folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub path: PathBuf,
    pub before: Before,
    /// The hash of what the run left there. None if it removed the file, or only moved it.
    pub after: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Before {
    Absent,
    /// The name of its copy in the journal, and whether a line of ours kept it out of commits.
    Copied {
        name: String,
        was_private: bool,
    },
    NotKept,
    /// It lay at this path.
    At(PathBuf),
}

/// The journal of the run in progress. It takes the place of the last one when it is dropped, if it has any step.
pub(crate) struct Journal {
    folder: PathBuf,
    draft: Mutex<Draft>,
}

#[derive(Default)]
struct Draft {
    steps: Steps,
    workshop: Option<TempDir>,
    copies: usize,
    bytes: u64,
    known_folders: HashSet<PathBuf>,
}

impl Journal {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, draft: Mutex::default() }
    }

    /// The steps of the journal in `folder`, if there is one that this release can read.
    pub fn read(folder: &Path) -> Option<Steps> {
        parse_json::<Steps>(&fs::read_to_string(folder.join(LIST)).ok()?).ok().filter(|it| it.version == VERSION)
    }

    pub fn discard(folder: &Path) {
        // What stays finds its files changed, and leaves them alone.
        drop(fs::remove_dir_all(folder));
    }

    /// Notes the folders that a new file at `path` will make.
    pub(super) fn expect(&self, path: &Path) {
        let draft = &mut *lock(&self.draft);
        if !draft.known_folders.contains(parent(path)) {
            draft.known_folders.insert(parent(path).to_owned());
            let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
            draft.steps.new_folders.extend(missing.map(Path::to_owned));
        }
    }

    /// Keeps a copy of a file that is about to be replaced or removed.
    pub(super) fn keep(&self, path: &Path, was_private: bool) -> Before {
        let copy = || {
            let (name, destination) = self.room_for(fs::metadata(path)?.len())?;
            fs::copy(path, destination).map(|_| Before::Copied { name, was_private })
        };
        copy().unwrap_or(Before::NotKept)
    }

    fn room_for(&self, bytes: u64) -> io::Result<(String, PathBuf)> {
        let draft = &mut *lock(&self.draft);
        if draft.bytes.saturating_add(bytes) > MOST_BYTES {
            return Err(io::ErrorKind::StorageFull.into());
        }
        draft.bytes += bytes;
        draft.copies += 1;
        let name = draft.copies.to_string();
        let path = draft.workshop(&self.folder)?.path().join(&name);
        Ok((name, path))
    }

    pub(super) fn add(&self, step: Step) {
        lock(&self.draft).steps.steps.push(step);
    }

    fn close(&self) -> io::Result<()> {
        let draft = &mut *lock(&self.draft);
        if draft.steps.steps.is_empty() {
            return Ok(());
        }
        // Otherwise a failure below would leave an earlier run to pass for the last.
        Self::discard(&self.folder);
        draft.steps.version = VERSION;
        let list = serde_json::to_vec(&draft.steps)?;
        let workshop = draft.workshop(&self.folder)?.path();
        fs::write(workshop.join(LIST), list)?;
        fs::rename(workshop, &self.folder)?;

        let mut all: Vec<_> = fs::read_dir(parent(&self.folder))?.flatten().collect();
        all.sort_by_cached_key(|entry| std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
        all.iter().skip(MOST_JOURNALS).for_each(|old| Self::discard(&old.path()));
        Ok(())
    }
}

impl Draft {
    fn workshop(&mut self, folder: &Path) -> io::Result<&TempDir> {
        let workshop = self.workshop.take().map_or_else(|| private_folder_in(parent(folder)), Ok)?;
        Ok(self.workshop.insert(workshop))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // The run's work is done either way, and `undo` says so if it finds no journal.
        drop(self.close());
    }
}
