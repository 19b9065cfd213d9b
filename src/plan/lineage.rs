//! Which result belongs to which original, after people have renamed, moved, copied and deleted files.
//!
//! A record names its original's path and checksum. It does not name the result's own path, so a
//! result that lies where no conversion would have put it was renamed or copied.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::folder::is_usual_path;
use super::input::{Counterpart, Input};
use super::outcome::Outcome;
use super::policy::Policy;
use super::shelf::{Shelf, ShelvedFile};
use crate::collections::{HashMap, HashSet};
use crate::convert::original_of;
use crate::host::{Host, Level};
use crate::parallel;
use crate::read::Reading;
use crate::record::{Origin, Recorded, Sum};

/// What a file is to the others. A number is the index of its original.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    Original,
    /// The one result of that original on its shelf.
    ResultOf(usize),
    /// A new agent that was made from a result of that original.
    CopyOf(usize),
    /// Its original's shelf is here, and the original is not on it.
    Orphan,
    /// It came from a host, a level or a project that is not here.
    Stranger,
}

pub(crate) struct Lineage<'h> {
    pub shelves: Vec<Shelf<'h>>,
    pub files: Vec<ShelvedFile>,
    /// One for each file.
    pub ties: Vec<Tie>,
    by_path: HashMap<(usize, PathBuf), usize>,
    /// By the original and the result's shelf.
    results: HashMap<(usize, usize), usize>,
}

/// What an original is known by when its path has changed, the surest first.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Mark {
    Text(Sum),
    Name(String),
    Prompt(Sum),
}

impl<'h> Lineage<'h> {
    /// Reads the shelves. `project` is as in [`Coverage`](super::Coverage), and `outcomes` gets what was mended on the way.
    pub fn trace(
        shelves: Vec<Shelf<'h>>,
        project: Option<Sum>,
        policy: &Policy,
        is_excluded: &(dyn Fn(&Path) -> bool + Sync),
        outcomes: &mut Vec<Outcome>,
    ) -> Self {
        let scanned = shelves.iter().enumerate().flat_map(|(index, shelf)| shelf.scan(index, policy, is_excluded));
        let (files, mended): (Vec<_>, Vec<_>) = scanned.unzip();
        outcomes.extend(mended.into_iter().flatten());
        let by_path =
            files.iter().enumerate().map(|(index, file)| ((file.shelf, file.relative.clone()), index)).collect();
        let mut lineage = Self { shelves, files, ties: Vec::new(), by_path, results: HashMap::default() };
        lineage.ties = lineage.files.iter().map(|file| lineage.tie_by_path(file, project)).collect();
        lineage.find_moved_originals(policy);
        lineage.tell_copies_apart(&policy.disk);
        lineage.remember_shared_versions(policy);
        lineage
    }

    pub fn path(&self, index: usize) -> PathBuf {
        self.shelves[self.files[index].shelf].root.join(&self.files[index].relative)
    }

    pub fn host(&self, index: usize) -> Host<'h> {
        self.shelves[self.files[index].shelf].host
    }

    pub fn at(&self, shelf: usize, relative: &Path) -> Option<usize> {
        self.by_path.get(&(shelf, relative.to_owned())).copied()
    }

    pub fn result_on(&self, shelf: usize, original: usize) -> Option<usize> {
        self.results.get(&(original, shelf)).copied()
    }

    /// Notes that a file has been moved on its shelf.
    pub(super) fn relocate(&mut self, index: usize, relative: PathBuf) {
        let file = &mut self.files[index];
        self.by_path.remove(&(file.shelf, std::mem::replace(&mut file.relative, relative.clone())));
        self.by_path.insert((file.shelf, relative), index);
    }

    /// The file as the input of a conversion to the shelf `target`.
    pub fn input(&self, index: usize, target: usize) -> Input<'h> {
        let (file, at) = (&self.files[index], |other: usize| Counterpart::At(self.files[other].relative.clone()));
        let on_target = |original| self.result_on(target, original).map(at).unwrap_or_default();
        let (counterpart, original_sum) = match self.ties[index] {
            Tie::Original => (on_target(index), None),
            Tie::ResultOf(original) if self.files[original].shelf == target => (at(original), None),
            Tie::ResultOf(original) => (on_target(original), Some(self.files[original].sum)),
            Tie::CopyOf(original) if self.files[original].shelf == target || self.shelves[target].level.is_some() => {
                (Counterpart::New, None)
            }
            _ => (Counterpart::Unknown, None),
        };
        let (relative, level) = (file.relative.clone(), self.shelves[file.shelf].level);
        let goes_on = |origin: &Origin| origin.place.level.is_some() && origin.host != self.shelves[target].host.id();
        let is_orphan = self.ties[index] == Tie::Orphan && file.origin.as_ref().is_some_and(goes_on);
        Input {
            relative,
            level,
            counterpart,
            original_sum,
            is_orphan,
            ..Input::new(&self.path(index), Some(self.host(index)))
        }
    }

    /// Whether a result lies where a conversion would put it, for an original at `relative`.
    pub fn lies_as_usual(&self, result: usize, original: usize, relative: &Path) -> bool {
        is_usual_path((self.host(original), relative), (self.host(result), &self.files[result].relative))
    }

    /// The shelves on which a result's original would be.
    fn homes(&self, origin: &Origin) -> impl Iterator<Item = usize> {
        let is_home = |shelf: &Shelf| {
            shelf.host.id() == origin.host
                && shelf.level.is_some()
                && origin.place.level.is_none_or(|level| Some(level) == shelf.level)
        };
        (0..self.shelves.len()).filter(move |&index| is_home(&self.shelves[index]))
    }

    fn tie_by_path(&self, file: &ShelvedFile, project: Option<Sum>) -> Tie {
        let Some(origin) = &file.origin else { return Tie::Original };
        let is_here = origin.place.level != Some(Level::Project) || origin.place.project == project;
        let found = self.homes(origin).find_map(|shelf| self.at(shelf, origin.place.path()?));
        match found {
            _ if !is_here || self.homes(origin).next().is_none() => Tie::Stranger,
            Some(original) if self.files[original].origin.is_none() => Tie::ResultOf(original),
            _ => Tie::Orphan,
        }
    }

    /// An original that has no result on some shelf may be the one that an orphan there is missing.
    ///
    /// So may one that has, if two originals have changed places.
    fn find_moved_originals(&mut self, policy: &Policy) {
        let disk = &policy.disk;
        let is_in_doubt = |&index: &usize| match self.ties[index] {
            Tie::Orphan => true,
            Tie::ResultOf(original) => {
                self.files[index].origin.as_ref().is_some_and(|origin| origin.sum != self.files[original].sum)
            }
            _ => false,
        };
        let doubtful: Vec<_> = (0..self.files.len()).filter(is_in_doubt).collect();
        let marks = parallel::map(doubtful, |index| (index, self.marks_of_origin(index, disk)));
        let stays = |(index, marks): &(usize, Vec<Mark>)| matches!(self.ties[*index], Tie::ResultOf(original) if self.marks(original, disk).iter().any(|mark| marks.contains(mark)));
        let seekers: Vec<_> = marks.into_iter().filter(|seeker| !stays(seeker)).collect();
        if seekers.is_empty() {
            return;
        }
        let is_seeker: HashSet<_> = seekers.iter().map(|(index, _)| *index).collect();
        let tied = |index: usize| {
            if let Tie::ResultOf(original) = self.ties[index] {
                Some((original, self.files[index].shelf))
            } else {
                None
            }
        };
        let taken: HashSet<_> =
            (0..self.files.len()).filter(|index| !is_seeker.contains(index)).filter_map(tied).collect();
        let bearers = self.originals_by_mark(disk);
        let mut found = HashMap::default();
        for (index, mut marks) in seekers {
            marks.extend(self.marks_before_edits(index, policy));
            let file = &self.files[index];
            let homes: Vec<_> = file.origin.iter().flat_map(|origin| self.homes(origin)).collect();
            let is_free = |original: &&usize| {
                homes.contains(&self.files[**original].shelf) && !taken.contains(&(**original, file.shelf))
            };
            let only_bearer = |mark| match Vec::from_iter(bearers.get(mark)?.iter().filter(is_free).take(2))[..] {
                [&original] => Some(original),
                _ => None,
            };
            if let Some(original) = marks.iter().find_map(only_bearer) {
                found.extend(self.recorded_home(index).map(|home| (home, original)));
                self.ties[index] = Tie::ResultOf(original);
            }
        }
        // An original has moved for all of its results, even if only one of them can tell.
        for index in is_seeker {
            let original = self.recorded_home(index).and_then(|home| found.get(&home).copied());
            if let Some(original) = original.filter(|&original| !taken.contains(&(original, self.files[index].shelf)))
                && self.ties[index] == Tie::Orphan
            {
                self.ties[index] = Tie::ResultOf(original);
            }
        }
    }

    /// The shelf and the path at which a result's record has its original.
    fn recorded_home(&self, result: usize) -> Option<(usize, PathBuf)> {
        let origin = self.files[result].origin.as_ref()?;
        Some((self.homes(origin).next()?, origin.place.path()?.to_owned()))
    }

    /// Those of the version that an edited result came from, since its edits may hide the likeness.
    fn marks_before_edits(&self, result: usize, policy: &Policy) -> Vec<Mark> {
        let earlier = |origin: &Origin| {
            let (shelf, path) = self.recorded_home(result)?;
            let Shelf { host, root, .. } = &self.shelves[shelf];
            Some(marks(*host, origin.sum, &policy.history.find(origin.sum, root, &path)?))
        };
        let file = &self.files[result];
        file.origin.as_ref().filter(|_| file.is_ahead).and_then(earlier).unwrap_or_default()
    }

    fn originals_by_mark(&self, disk: &Disk) -> HashMap<Mark, Vec<usize>> {
        let originals = (0..self.files.len())
            .filter(|&index| self.ties[index] == Tie::Original && self.files[index].fault.is_none());
        let mut bearers: HashMap<_, Vec<_>> = HashMap::default();
        for (index, marks) in parallel::map(originals.collect(), |index| (index, self.marks(index, disk))) {
            marks.into_iter().for_each(|mark| bearers.entry(mark).or_default().push(index));
        }
        bearers
    }

    fn marks(&self, original: usize, disk: &Disk) -> Vec<Mark> {
        marks(self.host(original), self.files[original].sum, &disk.read(&self.path(original)).unwrap_or_default())
    }

    /// Those of a result's original, going by the result.
    fn marks_of_origin(&self, result: usize, disk: &Disk) -> Vec<Mark> {
        let home = self.files[result]
            .origin
            .as_ref()
            .and_then(|origin| Some((self.host(result).peer(&origin.host)?, origin.sum)));
        home.map(|(home, sum)| marks(home, sum, &self.restored(result, disk).unwrap_or_default())).unwrap_or_default()
    }

    fn restored(&self, result: usize, disk: &Disk) -> Option<String> {
        original_of(&Recorded::find(&disk.read(&self.path(result)).ok()?).ok()??, self.host(result))
    }

    /// Of several files on one shelf with one original, the result is the one that has changed least.
    fn tell_copies_apart(&mut self, disk: &Disk) {
        let mut claimants: HashMap<_, Vec<_>> = HashMap::default();
        for (index, tie) in self.ties.iter().enumerate() {
            if let Tie::ResultOf(original) = *tie {
                claimants.entry((original, self.files[index].shelf)).or_default().push(index);
            }
        }
        for ((original, shelf), mut files) in claimants {
            if files.len() > 1 {
                let own_marks = self.marks(original, disk);
                files.sort_by_cached_key(|&index| {
                    let recorded = self.files[index].origin.as_ref().and_then(|origin| origin.place.path());
                    let is_as_usual = recorded.is_some_and(|path| self.lies_as_usual(index, original, path));
                    let changed =
                        self.marks_of_origin(index, disk).iter().filter(|mark| !own_marks.contains(mark)).count();
                    (!is_as_usual, changed, self.files[index].is_ahead, self.files[index].relative.as_os_str().len())
                });
            }
            files.iter().skip(1).for_each(|&copy| self.ties[copy] = Tie::CopyOf(original));
            self.results.extend(files.first().map(|&result| ((original, shelf), result)));
        }
    }

    /// A result that nobody edited still gives the version that another was edited from, without git.
    fn remember_shared_versions(&self, policy: &Policy) {
        let outdated = |(&(original, _), &result): (&(usize, usize), &usize)| {
            Some((result, self.files[result].origin.as_ref()?.sum)).filter(|(_, sum)| *sum != self.files[original].sum)
        };
        let (edited, unedited): (Vec<_>, Vec<_>) =
            self.results.iter().filter_map(outdated).partition(|(result, _)| self.files[*result].is_ahead);
        let wanted: HashSet<_> = edited.into_iter().map(|(_, sum)| sum).collect();
        for (result, _) in unedited.into_iter().filter(|(_, sum)| wanted.contains(sum)) {
            self.restored(result, &policy.disk).iter().for_each(|text| policy.history.remember(text));
        }
    }
}

fn marks(host: Host, sum: Sum, text: &str) -> Vec<Mark> {
    let reading = Reading::new(host, text).ok();
    let name = reading.as_ref().and_then(|reading| Some(Mark::Name(reading.item.name()?.to_owned())));
    let prompt = reading.as_ref().map(|reading| reading.document.body().trim()).filter(|prompt| !prompt.is_empty());
    [Some(Mark::Text(sum)), name, prompt.map(|prompt| Mark::Prompt(Sum::of(prompt)))].into_iter().flatten().collect()
}
