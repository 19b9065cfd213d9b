//! Letting a file follow its counterpart, when one of the two was renamed or moved.

use std::path::{Path, PathBuf};

use super::allocator::Allocator;
use super::folder::{flattened, numbered};
use super::lineage::{Lineage, Tie};
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::write::unwritable;
use crate::record::{Place, Recorded};

/// Moves files until each result lies as usual for its original, and its record says where that is.
///
/// An original is moved only if its shelf `takes_changes`. A result is if its shelf `takes_part`, wherever
/// its original lies: with an old record it would bring the old original back, and at its old path it
/// would pass for renamed.
pub(crate) fn follow_moves(
    lineage: &mut Lineage,
    policy: &Policy,
    takes_changes: &dyn Fn(usize) -> bool,
    takes_part: &dyn Fn(usize) -> bool,
    is_excluded: &dyn Fn(&Path) -> bool,
) -> Vec<Outcome> {
    let is_usable = |index: usize| lineage.files[index].fault.is_none() && !is_excluded(&lineage.path(index));
    let pair =
        |(result, tie): (usize, &Tie)| if let Tie::ResultOf(original) = *tie { Some((result, original)) } else { None };
    let pairs: Vec<_> = lineage
        .ties
        .iter()
        .enumerate()
        .filter_map(pair)
        .filter(|&(result, original)| {
            takes_part(lineage.files[result].shelf) && is_usable(result) && is_usable(original)
        })
        .collect();
    let mut mover = Mover { lineage, policy, outcomes: Vec::new() };
    let mut waiting = pairs.clone();
    waiting.retain(|&(_, original)| takes_changes(mover.lineage.files[original].shelf));
    // One move may free the path that another waits for.
    loop {
        let count = waiting.len();
        waiting.retain(|&(result, original)| {
            mover.knows_its_place(result, original) && mover.let_original_follow(result, original)
        });
        if waiting.len() == count {
            break;
        }
    }
    for &(result, original) in &pairs {
        if !mover.knows_its_place(result, original) {
            mover.let_result_follow(result, original);
        }
    }
    mover.outcomes
}

struct Mover<'m, 'h> {
    lineage: &'m mut Lineage<'h>,
    policy: &'m Policy,
    outcomes: Vec<Outcome>,
}

impl Mover<'_, '_> {
    /// Whether the result's record names the path that its original has.
    fn knows_its_place(&self, result: usize, original: usize) -> bool {
        let files = &self.lineage.files;
        files[result].origin.as_ref().is_some_and(|origin| origin.place.path() == Some(&files[original].relative))
    }

    /// Says whether the new path is taken, so that the original stays. The two are still tied by the record.
    fn let_original_follow(&mut self, result: usize, original: usize) -> bool {
        let lineage = &*self.lineage;
        let (home, own) = (&lineage.host(original).schema.layout, &lineage.files[original].relative);
        if lineage.lies_as_usual(result, original, own) {
            return false;
        }
        let layout = &lineage.host(result).schema.layout;
        let stem = layout.stem_of(&lineage.files[result].relative);
        let stem = if home.subfolders && layout.subfolders {
            stem
        } else {
            own.with_file_name(stem.file_name().unwrap_or_default())
        };
        let relative = home.path_of(stem);
        let is_taken = lineage.at(lineage.files[original].shelf, &relative).is_some();
        if !is_taken {
            self.rename(original, relative, result);
        }
        is_taken
    }

    fn let_result_follow(&mut self, result: usize, original: usize) {
        let place = self.lineage.files[original].relative.clone();
        let has_to_move = !self.lineage.lies_as_usual(result, original, &place);
        if !has_to_move || self.rename(result, self.usual_path(result, original), original) {
            self.point_to(result, original, !has_to_move);
        }
    }

    fn usual_path(&self, result: usize, original: usize) -> PathBuf {
        let lineage = &*self.lineage;
        let layout = &lineage.host(result).schema.layout;
        let own = layout.path_of(lineage.host(original).schema.layout.stem_of(&lineage.files[original].relative));
        let usual = if layout.subfolders {
            [own.clone(), own]
        } else {
            [own.file_name().unwrap_or_default().into(), flattened(&own)]
        };
        let is_free = |path: &PathBuf| lineage.at(lineage.files[result].shelf, path).is_none();
        Allocator::<()>::new(false).first_free(usual.clone(), |number| numbered(layout, &usual[1], number), is_free)
    }

    /// Says whether the file could follow `leader` to `relative`.
    fn rename(&mut self, index: usize, relative: PathBuf, leader: usize) -> bool {
        let (lineage, disk) = (&*self.lineage, &self.policy.disk);
        let (old, new) = (lineage.path(index), lineage.shelves[lineage.files[index].shelf].root.join(&relative));
        let message =
            format!("moves to {}, as its counterpart is now {}", new.display(), lineage.path(leader).display());
        let mut outcome = Outcome {
            source: old.clone(),
            ..Outcome::at(&new, Status::Updated, Diagnostic::new(Code::Moved, message))
        };
        let takes_folder = lineage.host(index).schema.layout.main_file.is_some();
        match disk
            .read(&old)
            .and_then(|text| disk.rename(&old, &new, &text, takes_folder).map_err(|error| unwritable(&new, error)))
        {
            Ok(()) => self.lineage.relocate(index, relative),
            Err(error) => outcome = Outcome::without_result(&old, vec![error]),
        }
        let has_moved = !outcome.has_failed();
        self.outcomes.push(outcome);
        has_moved
    }

    /// Writes the original's path into the result's record. `is_news` if the result has no outcome yet.
    fn point_to(&mut self, result: usize, original: usize, is_news: bool) {
        let (lineage, disk) = (&mut *self.lineage, &self.policy.disk);
        let (path, home) = (lineage.path(result), &lineage.files[original]);
        let Ok(text) = disk.read(&path) else { return };
        let Ok(Some(Recorded { mut record, bare, .. })) = Recorded::find(&text) else { return };
        record.origin.place =
            Place::new(lineage.shelves[home.shelf].level, &home.relative).in_project(record.origin.place.project);
        let new = record.added_to(&bare);
        let note = Diagnostic::new(Code::Moved, format!("its original is now {}", lineage.path(original).display()));
        let mut outcome = Outcome {
            diff: self.policy.diff((&path, &text), (&path, &new)),
            ..Outcome::at(&path, Status::Updated, note)
        };
        match disk.rewrite(&path, &text, &new) {
            Ok(()) => lineage.files[result].origin = Some(record.origin),
            Err(error) => outcome.fail(unwritable(&path, error)),
        }
        self.outcomes.extend((is_news || outcome.has_failed()).then_some(outcome));
    }
}
