//! Taking back the steps of a journal, but for the files that were edited since.

use std::fs;
use std::path::{Path, PathBuf};

use super::outcome::{Outcome, Status};
use super::run_context::RunContext;
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::{Before, Change, Content, Journal, Step, is_own_name};
use crate::files::parent;
use crate::record::{Recorded, Sum};

/// `journal` is its folder, and `shown` gives a path as reports name it. None if there is no journal.
pub(crate) fn undo(journal: &Path, context: &RunContext, shown: impl Fn(&Path) -> PathBuf) -> Option<Vec<Outcome>> {
    let mut list = Journal::read(journal)?;
    let mut undoing = Undoing { journal, context, left_alone: HashSet::default(), outcomes: IndexMap::default() };
    let staying = Staying::find(&list.steps, context);
    for step in list.steps.iter().rev() {
        let is_needed = step.path.file_name().is_some_and(is_own_name) && staying.has_file_below(parent(&step.path));
        if !is_needed && !undoing.left_alone.contains(&step.path) {
            undoing.take_back(step, &staying, &shown);
        }
    }
    if context.writes() {
        list.new_folders.sort();
        // One that is not empty stays.
        list.new_folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        if !undoing.outcomes.values().any(Outcome::has_failed) {
            Journal::discard(journal);
        }
    }
    Some(undoing.outcomes.into_values().rev().collect())
}

/// The files that were changed after the run. What they build on has to stay with them.
#[derive(Default)]
struct Staying {
    paths: Vec<PathBuf>,
    /// The versions of their originals. Against an older one, the next sync would take their edits for deleted.
    originals: HashSet<Sum>,
    /// Whether one has no record to tell its original by, as settings and a skill's scripts have none.
    has_unrecorded: bool,
}

impl Staying {
    fn find(steps: &[Step], RunContext { disk, .. }: &RunContext) -> Self {
        let (mut staying, mut seen) = (Self::default(), HashSet::default());
        for step in steps.iter().rev().filter(|step| seen.insert(&step.path) && step.after.is_some()) {
            let Ok(Some(content)) = disk.content(&step.path) else { continue };
            if Some(content.hash()) != step.after {
                let recorded = content.text().and_then(|text| Recorded::find(&text).ok()?);
                staying.originals.extend(recorded.map(|it| it.record.origin.sum));
                staying.has_unrecorded |= !is_markdown(&step.path);
                staying.paths.push(step.path.clone());
            }
        }
        staying
    }

    fn has_file_below(&self, folder: &Path) -> bool {
        self.paths.iter().any(|path| path.starts_with(folder))
    }

    fn builds_on(&self, path: &Path, content: &Content) -> bool {
        (self.has_unrecorded && !is_markdown(path))
            || content.text().is_some_and(|text| self.originals.contains(&Sum::of(&text)))
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "md")
}

struct Undoing<'u> {
    journal: &'u Path,
    context: &'u RunContext,
    left_alone: HashSet<PathBuf>,
    /// The last one for each file.
    outcomes: IndexMap<PathBuf, Outcome>,
}

impl Undoing<'_> {
    fn take_back(&mut self, step: &Step, staying: &Staying, shown: impl Fn(&Path) -> PathBuf) {
        let path = &shown(&step.path);
        let outcome = match self.reversal(step, staying, shown) {
            Ok(None) => return,
            Ok(Some((change, status))) => {
                let mut outcome =
                    Outcome { destination: Some(change.path.clone()), ..Outcome::new(path, status, Vec::new()) };
                self.context.show_and_commit(change, &mut outcome);
                outcome
            }
            Err(reason) => {
                self.left_alone.insert(step.path.clone());
                Outcome::at(
                    path,
                    Status::Skipped,
                    Diagnostic::new(Code::LeftAlone, format!("stays as it is, because {reason}")),
                )
            }
        };
        self.outcomes.insert(step.path.clone(), outcome);
    }

    /// None if the file is as it was before. The error is a clause that says why it has to stay.
    fn reversal(
        &self,
        step: &Step,
        staying: &Staying,
        shown: impl Fn(&Path) -> PathBuf,
    ) -> Result<Option<(Change, Status)>, &'static str> {
        let (disk, path) = (&self.context.disk, &shown(&step.path));
        let (old, was_private) = match &step.before {
            Before::At(old) if disk.exists(path) && !disk.exists(&shown(old)) => {
                return Ok(Some((Change::rename(path, &shown(old)), Status::Updated)));
            }
            Before::At(_) => return Err("it was moved again, or its old path is taken"),
            Before::NotKept => return Err("the journal had no room for its old content"),
            Before::Absent => (None, false),
            Before::Copied { name, was_private } => {
                let copy = Content::of_file(&self.journal.join(name)).ok().flatten();
                (Some(copy.ok_or("the journal has lost its old content")?), *was_private)
            }
        };
        let present = disk.content(path).map_err(|_| "it cannot be read")?;
        if present == old {
            return Ok(None);
        }
        if present.as_ref().map(Content::hash) != step.after {
            return Err("it was changed after that run");
        }
        if old.is_some() && present.as_ref().is_some_and(|content| staying.builds_on(path, content)) {
            return Err("a file that was changed after that run builds on it");
        }
        let status = if present.is_some() { Status::Updated } else { Status::Created };
        Ok(match old {
            Some(old) => {
                let change = Change::write(path, present, old).with_mode_of_content().holding_work(true);
                Some((if was_private { change.private() } else { change }, status))
            }
            None => present.map(|present| (Change::remove(path, present), Status::Removed)),
        })
    }
}
