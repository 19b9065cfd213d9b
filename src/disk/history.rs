//! The earlier versions of files: those that this run has seen, those that earlier runs have kept, and those in git.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::change::Change;
use super::privacy::Location;
use super::repository::Repository;
use super::staging;
use super::view::Disk;
use crate::collections::{HashMap, HashSet, IndexSet};
use crate::files::git::Refusal;
use crate::files::{parent, with_slashes};
use crate::host::Layout;
use crate::parallel::lock;
use crate::record::{Recorded, Sum};

/// How many versions of other files in the folder are searched, in case the file had another name.
const MOST_OTHERS: usize = 2000;
/// A kept version is needed until the next commit, which is long before this.
const KEPT_FOR: Duration = Duration::from_secs(180 * 24 * 3600);
const ALL_VERSIONS: &str =
    "log --all --reflog --full-history --root -m --raw --no-abbrev --no-renames --no-show-signature --format= -z";
const LAST_COMMIT: &str = "ls-tree -r -z --name-only HEAD";
const DELETIONS: &str = "log --diff-filter=D --no-renames --no-show-signature --name-only --format= -z";

#[derive(Default)]
pub(crate) struct History {
    known: Mutex<Known>,
    /// The private folder of the versions that earlier runs have kept.
    store: Option<PathBuf>,
    /// It writes to the store, which is no business of the run's journal.
    store_disk: Disk,
}

#[derive(Default)]
struct Known {
    texts: HashMap<Sum, String>,
    has_swept_store: bool,
    /// For each folder that git was asked about, the versions that have not been read, the newest first.
    unread: HashMap<PathBuf, Vec<Version>>,
    /// For each such folder, the files that commits have deleted there.
    deleted: HashMap<PathBuf, HashSet<String>>,
    /// For each such folder, the files that the last commit has there.
    committed: HashMap<PathBuf, HashSet<String>>,
}

struct Version {
    id: String,
    path: PathBuf,
}

impl History {
    pub fn with_store(store: Option<PathBuf>) -> Self {
        Self { store, store_disk: Disk::new(true), ..Self::default() }
    }

    /// Remembers a version for later runs too. Without it they ask git, so a failure is not reported.
    pub fn keep(&self, disk: &Disk, text: &str) {
        self.remember(text);
        let Some(store) = self.store.as_ref().filter(|_| disk.is_real()) else { return };
        if !std::mem::replace(&mut lock(&self.known).has_swept_store, true) {
            staging::remove_older(std::fs::read_dir(store).into_iter().flatten().flatten(), KEPT_FOR);
        }
        let path = store.join(Sum::of(text).to_string());
        if !path.exists() {
            drop(self.store_disk.commit(vec![Change::write(&path, None, text).for_owner_only().private()]));
        }
    }

    pub fn remember(&self, text: &str) {
        lock(&self.known).texts.insert(Sum::of(text), text.to_owned());
    }

    /// The version with this checksum of the file at `path` below `root`. With a `layout`, the file is an item.
    pub fn find(
        &self,
        disk: &Disk,
        sum: Sum,
        (root, layout): (&Path, Option<&Layout>),
        path: &Path,
    ) -> Result<Option<String>, Refusal> {
        let Known { texts, unread, .. } = &mut *lock(&self.known);
        let kept = self.store.as_ref().and_then(|store| crate::files::read(&store.join(sum.to_string())).ok());
        texts.extend(kept.map(|text| (Sum::of(&text), text)));
        let Some((repository, root)) = in_repository(disk, root) else { return Ok(texts.get(&sum).cloned()) };
        for only_own in [true, false] {
            if texts.contains_key(&sum) {
                break;
            }
            if !unread.contains_key(&root) {
                unread.insert(root.clone(), versions_in(&repository, &root)?);
            }
            let is_wanted = |version: &mut Version| !only_own || version.path.file_name() == path.file_name();
            let wanted = unread.entry(root.clone()).or_default().extract_if(.., is_wanted).take(MOST_OTHERS);
            for (id, path) in IndexSet::from_iter(wanted.map(|version| (version.id, version.path))) {
                let text = match (repository.text_of(&id)?, layout) {
                    (Some(text), Some(layout)) => layout.open(&path, text).ok(),
                    (text, _) => text,
                };
                // An adopted copy's record has the checksum of all but itself.
                let bare = text.as_deref().and_then(|text| Recorded::find(text).ok()?).map(|it| it.bare);
                texts.extend(text.into_iter().chain(bare).map(|text| (Sum::of(&text), text)));
            }
        }
        Ok(texts.get(&sum).cloned())
    }

    /// The version of a file that is staged, and the one in the last commit.
    pub fn last_versions_of(disk: &Disk, path: &Path) -> Vec<String> {
        let Location { real, repository: Some(repository), .. } = disk.locate(path) else { return Vec::new() };
        let Ok(Some(staged)) = repository.tracked(&real) else { return Vec::new() };
        let ids = [staged.id.clone(), format!("HEAD:{}", with_slashes(repository.relative(&real)))];
        ids.iter().filter_map(|id| repository.text_of(id).ok()?).collect()
    }

    /// Every version that git has of one file.
    pub fn versions_of(disk: &Disk, path: &Path) -> Vec<String> {
        let Some((repository, folder)) = in_repository(disk, parent(path)) else { return Vec::new() };
        let versions = versions_in(&repository, &folder.join(path.file_name().unwrap_or_default()));
        let ids = IndexSet::from_iter(versions.unwrap_or_default().into_iter().map(|version| version.id));
        ids.iter().take(MOST_OTHERS).filter_map(|id| repository.text_of(id).ok()?).collect()
    }

    /// Whether git shows that somebody deleted the missing file at `path`, which belongs to the host's folder `own`.
    ///
    /// A deletion that is committed counts only while that folder is. A team that left a host may return to it.
    pub fn shows_as_deleted(&self, disk: &Disk, own: &Path, path: &Path) -> bool {
        let Some((repository, own)) = in_repository(disk, own) else { return false };
        let real = disk.locate(path).real;
        if matches!(repository.tracked(&real), Ok(Some(_))) {
            return true;
        }
        let root = if real.starts_with(&own) { own } else { real.clone() };
        // A repository without commits has no history.
        let names = |command: &str| {
            let output = repository.output_about(command, &root).unwrap_or_default();
            output.split_terminator('\0').map(|name| name.trim_start_matches('\n').to_owned()).collect()
        };
        let (Known { deleted, committed, .. }, name) =
            (&mut *lock(&self.known), with_slashes(repository.relative(&real)));
        let committed = committed.entry(root.clone()).or_insert_with(|| names(LAST_COMMIT));
        committed.contains(&name)
            || (!committed.is_empty()
                && deleted.entry(root.clone()).or_insert_with(|| names(DELETIONS)).contains(&name))
    }
}

/// The work tree of a folder, and the folder without links.
fn in_repository(disk: &Disk, folder: &Path) -> Option<(Arc<Repository>, PathBuf)> {
    let Location { real, repository, .. } = disk.locations.of_folder(&disk.absolute(folder));
    Some((repository?, real))
}

fn versions_in(repository: &Repository, folder: &Path) -> Result<Vec<Version>, Refusal> {
    let staged = repository.tracked_below(folder)?.into_iter();
    let mut versions: Vec<_> =
        staged.map(|(path, tracked)| Version { id: tracked.id.clone(), path: path.to_owned() }).collect();
    let log = repository.output_about(ALL_VERSIONS, folder)?;
    // Each change is a field with the modes and the ids, and then one with the path.
    let fields: Vec<_> = log.split('\0').map(str::trim_start).filter(|field| !field.is_empty()).collect();
    for change in fields.chunks_exact(2) {
        versions.extend(change[0].split(' ').nth(3).map(|id| Version { id: id.to_owned(), path: change[1].into() }));
    }
    Ok(versions)
}
