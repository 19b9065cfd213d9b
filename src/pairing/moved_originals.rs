//! Finding the originals that are no longer where their results' records have them.
//!
//! An original that has no result on some shelf may be the one that an orphan there is missing. So may one that has,
//! if two originals have changed places.

use super::marks::Mark;
use super::shelf::{Shelves, Tie};
use crate::collections::{HashMap, HashSet};
use crate::disk::{Disk, History};
use crate::parallel;

/// A result that has lost its original.
struct Seeker {
    result: usize,
    marks: Vec<Mark>,
}

/// Corrects the `ties`, which were made by the recorded paths alone.
pub(super) fn find(shelves: &Shelves, ties: &mut [Tie], disk: &Disk, history: &History) {
    let seekers = seekers(shelves, ties, disk);
    if seekers.is_empty() {
        return;
    }
    let seeking: HashSet<_> = seekers.iter().map(|seeker| seeker.result).collect();
    // Each original that has a result for sure, with that result's shelf.
    let mut taken = HashSet::default();
    for result in (0..ties.len()).filter(|result| !seeking.contains(result)) {
        taken.extend(ties[result].original().map(|original| (original, shelves.files[result].shelf)));
    }
    let bearers = originals_by_mark(shelves, ties, disk);

    let mut moved = HashMap::default();
    for Seeker { result, mut marks } in seekers {
        marks.extend(shelves.marks_before_edits(result, disk, history).into_iter().flatten());
        let file = &shelves.files[result];
        let homes: Vec<_> = file.origin.iter().flat_map(|origin| shelves.homes(origin)).collect();
        let is_free = |original: usize| {
            homes.contains(&shelves.files[original].shelf) && !taken.contains(&(original, file.shelf))
        };
        if let Some(original) = marks.iter().find_map(|mark| only_one(bearers.get(mark)?, is_free)) {
            moved.extend(shelves.recorded_home(result).map(|home| (home, original)));
            ties[result] = Tie::ResultOf(original);
        }
    }
    // Of two orphans of one original on one shelf, one is a copy, and what that finds says nothing of the other.
    let mut places = HashSet::default();
    for &result in &seeking {
        if let Some(home) = shelves.recorded_home(result)
            && !places.insert((home.clone(), shelves.files[result].shelf))
        {
            moved.remove(&home);
        }
    }
    // An original has moved for all of its results, even if only one of them can tell.
    for result in seeking {
        if let Some(&original) = shelves.recorded_home(result).and_then(|home| moved.get(&home))
            && ties[result] == Tie::Orphan
            && !taken.contains(&(original, shelves.files[result].shelf))
        {
            ties[result] = Tie::ResultOf(original);
        }
    }
}

/// The orphans, and the results that have nothing in common with the file at their recorded path.
fn seekers(shelves: &Shelves, ties: &[Tie], disk: &Disk) -> Vec<Seeker> {
    let is_in_doubt = |&result: &usize| match ties[result] {
        Tie::ResultOf(original) => shelves.is_outdated(result, original) && !shelves.files[result].is_apart,
        tie => tie == Tie::Orphan,
    };
    let seeker = |result: usize| {
        let marks = shelves.marks_of_origin(result, disk);
        let at_recorded_path = ties[result].original().map(|original| shelves.marks(original, disk));
        let stays = at_recorded_path.into_iter().flatten().any(|mark| marks.contains(&mark));
        if stays { None } else { Some(Seeker { result, marks }) }
    };
    parallel::map((0..ties.len()).filter(is_in_doubt).collect(), seeker).into_iter().flatten().collect()
}

fn originals_by_mark(shelves: &Shelves, ties: &[Tie], disk: &Disk) -> HashMap<Mark, Vec<usize>> {
    let originals =
        (0..ties.len()).filter(|&index| ties[index] == Tie::Original && shelves.files[index].fault.is_none());
    let mut bearers: HashMap<_, Vec<_>> = HashMap::default();
    for (original, marks) in parallel::map(originals.collect(), |original| (original, shelves.marks(original, disk))) {
        for mark in marks {
            bearers.entry(mark).or_default().push(original);
        }
    }
    bearers
}

fn only_one(originals: &[usize], is_free: impl Fn(usize) -> bool) -> Option<usize> {
    let mut free = originals.iter().copied().filter(|&original| is_free(original));
    let first = free.next()?;
    if free.next().is_none() { Some(first) } else { None }
}
