//! What one step wants to change in a host's settings.

use std::path::{Path, PathBuf};

use super::direction::Direction;
use super::host_settings::HostSettings;
use super::ledger::Row;
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::disk::{Change, Disk};
use crate::plan::outcome::{Drift, Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::settings::{RULES_FILE, Setting, StoredRule, Swap};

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
    pub enforced: Option<Enforced>,
}

/// A change of the rules that the adapter enforces.
pub(super) struct Enforced {
    pub old: Option<Vec<StoredRule>>,
    pub new: Option<Vec<StoredRule>>,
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
        let mut changed: IndexSet<_> = changed.map(|setting| direction.target.path_of(setting)).collect();
        self.paths.extend(changed.iter().cloned());
        changed.extend(self.enforced.as_ref().map(|_| direction.target.folder.path.join(RULES_FILE)));
        if let Some(refusal) = exposure(direction.target, &self.sources, &self.paths, &context.disk) {
            return (Some(Outcome::of_problem((source, refusal))), false);
        }
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        direction.converter.weigh_widening(&mut diagnostics);
        if !context.admits(&mut diagnostics) {
            return (Some(Outcome::without_result(&source, diagnostics)), false);
        }
        // Such a rule still holds back more than none, so it is written all the same.
        for weaker in diagnostics
            .iter_mut()
            .filter(|it| it.code == Code::RuleWeaker && !direction.converter.choices.allow_widening)
        {
            weaker.severity = Severity::Error;
            weaker.message += "; --allow-widening accepts that";
        }
        if changed.is_empty() && self.paths.is_empty() && diagnostics.is_empty() && self.conflicts.is_empty() {
            return (None, true);
        }
        let destination = changed.first().or(self.paths.first()).cloned().unwrap_or_else(|| direction.target_path());
        let status = match direction.target.files.get(&destination) {
            _ if !self.conflicts.is_empty() => Status::Conflict,
            _ if diagnostics.iter().any(Diagnostic::is_error) => Status::Failed,
            _ if changed.is_empty() => Status::Unchanged,
            Some(file) if file.text.is_none() => Status::Created,
            _ => Status::Updated,
        };
        diagnostics.append(&mut self.conflicts);
        let diff = if changed.is_empty() { None } else { self.diff(direction.target, context, &destination) };
        let outcome = Outcome::new(&source, status, diagnostics);
        (Some(Outcome { destination: Some(destination), drift: self.drift, diff, ..outcome }), true)
    }

    /// It shows the entries alone, since the lines around them may hold secrets.
    pub fn diff(&self, target: &HostSettings, context: &RunContext, path: &Path) -> Option<String> {
        let listing = |side: fn(&Swap) -> Option<&Setting>| {
            let line = |it: &Setting| format!("{}: {:#}\n", it.slot.path(target.layout).join("."), it.masked());
            self.swaps.iter().filter_map(side).map(line).collect::<String>()
        };
        if !context.diff {
            return None;
        }
        let rules = |all: &Option<Vec<StoredRule>>| String::from_iter(all.iter().flatten().map(|it| format!("{it}\n")));
        let file = &target.folder.path.join(RULES_FILE);
        let of_rules =
            self.enforced.as_ref().and_then(|it| context.diff((file, &rules(&it.old)), (file, &rules(&it.new))));
        let of_entries =
            context.diff((path, &listing(|swap| swap.old.as_ref())), (path, &listing(|swap| swap.new.as_ref())));
        Some(of_entries.into_iter().chain(of_rules).collect())
    }
}

/// A warning if private entries would reach a file that is shared. A new file for them alone is made private.
pub(super) fn exposure<'p>(
    target: &HostSettings,
    sources: &IndexSet<PathBuf>,
    paths: impl IntoIterator<Item = &'p PathBuf>,
    disk: &Disk,
) -> Option<Diagnostic> {
    for path in paths {
        for source in sources.iter().filter(|source| disk.would_expose(source, path)) {
            let file = target.files.get(path)?;
            let is_shared = file.text.is_some() || (!file.sources.is_empty() && !file.becomes_private);
            let trial = Change::write(path, is_shared.then(|| "".into()), "").of_user().made_from([source]);
            if let Some(refusal) = disk.objection(&trial) {
                return Some(refusal);
            }
        }
    }
    None
}
