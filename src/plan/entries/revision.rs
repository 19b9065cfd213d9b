//! What one step wants to change in a host's settings.

use std::path::PathBuf;

use super::direction::Direction;
use super::ledger::Row;
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::disk::Change;
use crate::plan::outcome::{Drift, Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::settings::{Setting, Swap};

#[derive(Default)]
pub(super) struct Revision {
    pub swaps: Vec<Swap>,
    /// For the target's ledger.
    pub rows: Vec<Row>,
    pub diagnostics: Vec<Diagnostic>,
    /// These hold back their own entries alone.
    pub conflicts: Vec<Diagnostic>,
    /// The source's files that its entries come from.
    pub sources: IndexSet<PathBuf>,
    /// The target's files that have results of this step, changed or not.
    pub paths: IndexSet<PathBuf>,
    /// Whether an edit is overwritten by force.
    pub needs_backup: bool,
    pub drift: Option<Drift>,
}

impl Revision {
    pub fn add(&mut self, new: Setting) {
        self.swaps.push(Swap { old: None, new: Some(new) });
    }

    pub fn remove(&mut self, old: Setting) {
        self.swaps.push(Swap { old: Some(old), new: None });
    }

    pub fn replace(&mut self, old: Setting, new: Setting) {
        if old != new {
            self.swaps.push(Swap { old: Some(old), new: Some(new) });
        }
    }

    /// Of the entry `at`, which was edited in both hosts of the direction.
    pub fn conflict(&mut self, direction: &Direction, at: &str) {
        let (from, to, part) = (direction.source.id(), direction.target.id(), direction.part);
        let message = format!(
            "{} was edited in both hosts; make both say the same, or let `agentconv migrate --from {from} --to {to} --include {part} --force` replace {}'s",
            ticked(at),
            direction.target.folder.host
        );
        self.conflicts.push(Diagnostic::new(Code::Conflict, message).about(at));
    }

    /// What there is to report, and whether the revision may be applied.
    pub fn judge(&mut self, direction: &Direction, context: &RunContext) -> (Option<Outcome>, bool) {
        let source = direction.source_path();
        let changed = self.swaps.iter().filter_map(|swap| swap.old.as_ref().or(swap.new.as_ref()));
        let changed: IndexSet<_> = changed.map(|setting| direction.target.path_of(&setting.slot)).collect();
        self.paths.extend(changed.iter().cloned());
        if let Some(refusal) = self.exposure(direction, context) {
            return (Some(Outcome::of_problem((source, refusal))), false);
        }
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        direction.converter.weigh_widening(&mut diagnostics);
        if !context.admits(&mut diagnostics) {
            return (Some(Outcome::without_result(&source, diagnostics)), false);
        }
        if self.paths.is_empty() && diagnostics.is_empty() && self.conflicts.is_empty() {
            return (None, true);
        }
        let destination = changed.first().cloned().unwrap_or_else(|| direction.target_path());
        let status = match direction.target.files.get(&destination) {
            _ if !self.conflicts.is_empty() => Status::Conflict,
            _ if changed.is_empty() => Status::Unchanged,
            Some(file) if file.text.is_some() => Status::Updated,
            _ => Status::Created,
        };
        diagnostics.append(&mut self.conflicts);
        let diff = if changed.is_empty() { None } else { self.diff(direction, context, &destination) };
        let outcome = Outcome::new(&source, status, diagnostics);
        (Some(Outcome { destination: Some(destination), drift: self.drift, diff, ..outcome }), true)
    }

    /// A warning if private entries would reach a file that is shared. A new file for them alone is made private.
    fn exposure(&self, direction: &Direction, context: &RunContext) -> Option<Diagnostic> {
        for source in &self.sources {
            for path in self.paths.iter().filter(|path| context.disk.would_expose(source, path)) {
                let file = direction.target.files.get(path)?;
                let is_shared = file.text.is_some() || (!file.sources.is_empty() && !file.becomes_private);
                let trial = Change::write(path, is_shared.then(|| "".into()), "").of_user().made_from([source]);
                if let Some(refusal) = context.disk.objection(&trial) {
                    return Some(refusal);
                }
            }
        }
        None
    }

    /// It shows the entries alone, since the lines around them may hold secrets.
    fn diff(&self, direction: &Direction, context: &RunContext, path: &std::path::Path) -> Option<String> {
        let listing = |side: fn(&Swap) -> Option<&Setting>| {
            let line =
                |it: &Setting| format!("{}: {:#}\n", it.slot.path(direction.target.layout).join("."), it.masked());
            self.swaps.iter().filter_map(side).map(line).collect::<String>()
        };
        if !context.diff {
            return None;
        }
        context.diff((path, &listing(|swap| swap.old.as_ref())), (path, &listing(|swap| swap.new.as_ref())))
    }
}
