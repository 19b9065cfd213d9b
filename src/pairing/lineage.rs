//! Which result belongs to which original, after people have renamed, moved, copied and deleted files.
//!
//! A record names its original's path and checksum. It does not name the result's own path, so a
//! result that lies where no conversion would have put it was renamed or copied.

use std::ops::{Deref, DerefMut};

use super::moved_originals;
use super::shelf::{Shelf, ShelvedFile, Shelves, Tie};
use crate::collections::{HashMap, HashSet};
use crate::disk::{Disk, History};
use crate::host::Level;
use crate::record::Sum;

/// Shelves whose files are tied to each other.
pub(crate) struct Lineage<'h> {
    shelved: Shelves<'h>,
    /// One for each file.
    pub ties: Vec<Tie>,
    /// By the original and the result's shelf.
    results: HashMap<(usize, usize), usize>,
}

impl<'h> Lineage<'h> {
    /// Reads the shelves. `project` names this project, if one of them may hold other projects' results too.
    pub fn trace(shelves: Vec<Shelf<'h>>, project: Option<Sum>, disk: &Disk, history: &History) -> Self {
        let shelved = Shelves::scan(shelves, disk);
        let mut ties: Vec<_> = shelved.files.iter().map(|file| tie_by_path(&shelved, file, project)).collect();
        moved_originals::find(&shelved, &mut ties, disk, history);
        let mut lineage = Self { shelved, ties, results: HashMap::default() };
        lineage.tell_copies_apart(disk);
        lineage.remember_shared_versions(disk, history);
        lineage
    }

    pub fn result_on(&self, shelf: usize, original: usize) -> Option<usize> {
        self.results.get(&(original, shelf)).copied()
    }

    /// Each result with its original.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.ties.iter().enumerate().filter_map(|(result, tie)| Some((result, tie.original()?)))
    }

    /// Of several files on one shelf with one original, the result is the one that has changed least.
    fn tell_copies_apart(&mut self, disk: &Disk) {
        let mut claimants: HashMap<_, Vec<_>> = HashMap::default();
        for (result, original) in self.pairs() {
            claimants.entry((original, self.files[result].shelf)).or_default().push(result);
        }
        for ((original, shelf), mut files) in claimants {
            if files.len() > 1 {
                self.sort_by_likeness(&mut files, original, disk);
            }
            let Some((&result, copies)) = files.split_first() else { continue };
            self.results.insert((original, shelf), result);
            for &copy in copies {
                self.ties[copy] = Tie::CopyOf(original);
            }
        }
    }

    fn sort_by_likeness(&self, results: &mut [usize], original: usize, disk: &Disk) {
        let own_marks = self.marks(original, disk);
        results.sort_by_cached_key(|&result| {
            let file = &self.files[result];
            let recorded = file.origin.as_ref().and_then(|origin| origin.place.path());
            let has_moved = !recorded.is_some_and(|path| self.lies_as_usual(result, original, path));
            let changed_marks = self.marks_of_origin(result, disk).iter().filter(|it| !own_marks.contains(it)).count();
            (has_moved, changed_marks, file.is_ahead, file.relative.as_os_str().len())
        });
    }

    /// A result that nobody edited still gives the version that another was edited from, without git.
    fn remember_shared_versions(&self, disk: &Disk, history: &History) {
        let outdated = self.pairs().filter(|&(result, original)| self.is_outdated(result, original));
        let (edited, unedited): (Vec<_>, Vec<_>) =
            outdated.map(|(result, _)| result).partition(|&result| self.files[result].is_ahead);
        let version = |result: usize| self.files[result].origin.as_ref().map(|origin| origin.sum);
        let wanted: HashSet<_> = edited.into_iter().map(version).collect();
        for result in unedited.into_iter().filter(|&result| wanted.contains(&version(result))) {
            if let Some(text) = self.restored(result, disk) {
                history.remember(&text);
            }
        }
    }
}

impl<'h> Deref for Lineage<'h> {
    type Target = Shelves<'h>;

    fn deref(&self) -> &Self::Target {
        &self.shelved
    }
}

impl DerefMut for Lineage<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.shelved
    }
}

fn tie_by_path(shelves: &Shelves, file: &ShelvedFile, project: Option<Sum>) -> Tie {
    let Some(origin) = &file.origin else { return Tie::Original };
    let is_here = origin.place.level != Some(Level::Project) || origin.place.project == project;
    if !is_here || shelves.homes(origin).next().is_none() {
        return Tie::Stranger;
    }
    match shelves.homes(origin).find_map(|shelf| shelves.at(shelf, origin.place.path()?)) {
        Some(original) if shelves.files[original].origin.is_none() => Tie::ResultOf(original),
        _ => Tie::Orphan,
    }
}
