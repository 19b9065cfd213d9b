//! Letting a file follow its counterpart, when one of the two was renamed or moved.

use std::path::PathBuf;

use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::files::parent;
use crate::pairing::{Allocator, Lineage, flattened, numbered};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::{Place, Recorded};

pub(crate) struct Mover<'m, 'h> {
    lineage: &'m mut Lineage<'h>,
    context: &'m RunContext,
    pub outcomes: Vec<Outcome>,
    /// The results that could not follow. With a new record at their old path, they would pass for renamed.
    pub stuck: Vec<PathBuf>,
}

impl<'m, 'h> Mover<'m, 'h> {
    pub fn new(lineage: &'m mut Lineage<'h>, context: &'m RunContext) -> Self {
        Self { lineage, context, outcomes: Vec::new(), stuck: Vec::new() }
    }

    /// Moves files until each result lies as usual for its original, and its record says where that is.
    ///
    /// An original is moved only if its shelf is among the `targets`. A result is if its shelf is among the `sources`
    /// too: with an old record it would bring the old original back.
    pub fn follow(&mut self, sources: &[usize], targets: &[usize]) {
        let is_on = |file: usize, shelves: &[usize]| shelves.contains(&self.lineage.files[file].shelf);
        let mut pairs: Vec<_> = self.lineage.pairs().collect();
        pairs.retain(|&(result, original)| {
            (is_on(result, sources) || is_on(result, targets)) && self.is_usable(result) && self.is_usable(original)
        });
        let mut waiting: Vec<_> = pairs.iter().copied().filter(|&(_, original)| is_on(original, targets)).collect();
        // One move may free the path that another waits for.
        loop {
            let count = waiting.len();
            waiting.retain(|&(result, original)| {
                self.knows_its_place(result, original) && self.let_original_follow(result, original)
            });
            if waiting.len() == count {
                break;
            }
        }
        for (result, original) in pairs {
            if !self.knows_its_place(result, original) {
                self.let_result_follow(result, original);
            }
        }
    }

    fn is_usable(&self, file: usize) -> bool {
        self.lineage.files[file].fault.is_none() && !self.context.disk.excludes(&self.lineage.path(file))
    }

    /// Whether the result's record names the path that its original has, as far as a record can.
    fn knows_its_place(&self, result: usize, original: usize) -> bool {
        let files = &self.lineage.files;
        let actual = Place::new(None, &files[original].relative);
        files[result].origin.as_ref().is_some_and(|origin| origin.place.path() == actual.path())
    }

    /// Says whether the new path is taken, so that the original stays. The two are still tied by the record.
    fn let_original_follow(&mut self, result: usize, original: usize) -> bool {
        let lineage = &*self.lineage;
        let (home, own) = (&lineage.host(original).schema.layout, &lineage.files[original].relative);
        // The name of a private file is private too.
        if lineage.lies_as_usual(result, original, own)
            || lineage.files[result].is_apart
            || self.context.disk.would_expose(&lineage.path(result), &lineage.path(original))
        {
            return false;
        }
        let layout = &lineage.host(result).schema.layout;
        let mut stem = layout.stem_of(&lineage.files[result].relative);
        if !(home.keeps_subfolders() && layout.keeps_subfolders()) {
            stem = own.with_file_name(stem.file_name().unwrap_or_default());
        }
        let relative = home.path_like(own, stem);
        let is_taken = lineage.at(lineage.files[original].shelf, &relative).is_some();
        if !is_taken {
            self.rename(original, relative, result);
        }
        is_taken
    }

    fn let_result_follow(&mut self, result: usize, original: usize) {
        let place = self.lineage.files[original].relative.clone();
        let has_to_move = !self.lineage.lies_as_usual(result, original, &place) && !self.lineage.files[result].is_apart;
        if !has_to_move || self.rename(result, self.usual_path(result, original), original) {
            self.point_to(result, original, !has_to_move);
        } else {
            self.stuck.push(self.lineage.path(result));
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
    fn rename(&mut self, file: usize, relative: PathBuf, leader: usize) -> bool {
        let shelf = self.lineage.shelf_of(file);
        let (old, new, leader) = (self.lineage.path(file), shelf.root.join(&relative), self.lineage.path(leader));
        let change = match shelf.host.schema.layout.main_file {
            Some(_) => Change::rename(parent(&old), parent(&new)),
            None => Change::rename(&old, &new),
        };
        let message = format!("moves to {}, as its counterpart is now {}", new.display(), leader.display());
        let note = Diagnostic::new(Code::Moved, message);
        match self.context.disk.commit(vec![change.made_from([leader])]) {
            Ok(_) => {
                self.outcomes.push(Outcome { source: old, ..Outcome::at(&new, Status::Updated, note) });
                self.lineage.relocate(file, relative);
                true
            }
            Err((_, reason)) => {
                self.outcomes.push(Outcome::without_result(&old, vec![reason]));
                false
            }
        }
    }

    /// Writes the original's path into the result's record. `is_news` if the result has no outcome yet.
    fn point_to(&mut self, result: usize, original: usize, is_news: bool) {
        let lineage = &mut *self.lineage;
        let (path, home) = (lineage.path(result), lineage.path(original));
        let Ok(text) = lineage.read(result, &self.context.disk) else { return };
        let Ok(Some(Recorded { mut record, bare, .. })) = Recorded::find(&text) else { return };
        let place = Place::new(lineage.shelf_of(original).level, &lineage.files[original].relative);
        record.origin.place = place.in_project(record.origin.place.project);

        let note = Diagnostic::new(Code::Moved, format!("its original is now {}", home.display()));
        let mut outcome = Outcome::at(&path, Status::Updated, note);
        match Change::of_item(lineage.host(result), &path, Some(&text), &record.added_to(&bare)) {
            Ok(change) => self.context.show_and_commit(change.made_from([home]).holding_work(true), &mut outcome),
            Err(error) => outcome.fail(error),
        }
        if outcome.status == Status::Updated {
            lineage.files[result].origin = Some(record.origin);
        }
        if is_news || outcome.status != Status::Updated {
            self.outcomes.push(outcome);
        }
    }
}
