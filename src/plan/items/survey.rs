//! What shows only in a destination folder as a whole: names that are there twice, and results whose source is gone.

use std::path::Path;

use super::folder::{Folder, Resident};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::discover::precedence::duplicates;
use crate::disk::Change;
use crate::host::{Host, Level};
use crate::plan::outcome::{Drift, Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::{Flag, Origin, Recorded, Sum};

/// The host and levels of which a batch's inputs are all the agents, so that a result without one is an orphan.
pub(crate) struct Coverage<'h> {
    pub host: Host<'h>,
    pub levels: Vec<Option<Level>>,
    /// Whether an orphan that nobody has edited is removed.
    pub prunes: bool,
    /// Whether an orphan that stays fails `--check`.
    pub orphans_are_drift: bool,
    /// Of the project, if the destination may hold other projects' results too. Only those that name it count.
    pub project: Option<Sum>,
}

/// Adds a warning to each of the folder's `results` that shares its name with another, or with a resident.
pub(super) fn warn_of_duplicates(host: Host, folder: &Folder, residents: &[Resident], mut results: Vec<&mut Outcome>) {
    let paths: Vec<_> = residents.iter().map(|resident| folder.root.join(&resident.relative)).collect();
    let ours = results.iter().map(|result| result.name.as_deref().zip(result.destination.as_deref()));
    let theirs = residents.iter().zip(&paths).map(|(resident, path)| Some((resident.name.as_deref()?, path.as_path())));
    for (index, warning) in duplicates(host, ours.chain(theirs)) {
        if let Some(result) = results.get_mut(index) {
            result.diagnostics.push(warning);
        }
    }
}

impl Coverage<'_> {
    /// The outcome for a resident, if it was converted from a file that is not among the `sources`.
    pub(super) fn orphan(
        &self,
        folder: &Folder,
        resident: &Resident,
        sources: &HashSet<&Path>,
        context: &RunContext,
    ) -> Option<Outcome> {
        let Origin { host, place, .. } = resident.origin.as_ref()?;
        let is_others = place.project.is_some() && place.project != self.project;
        let is_covered = host == self.host.id() && self.levels.contains(&place.level) && !is_others;
        let source = place.path().filter(|source| is_covered && !sources.contains(source))?.display();
        let path = folder.root.join(&resident.relative);
        if context.disk.excludes(&path) {
            return None;
        }
        let stored = context.disk.read(&path).ok()?;
        let text = folder.host.schema.layout.open(&path, stored.clone()).ok()?;
        let recorded = Recorded::find(&text).ok()??;
        let is_edited = recorded.is_ahead() || recorded.record.has(Flag::Apart) || recorded.edited_appendix().is_some();
        let is_surely_ours = place.level != Some(Level::Project) || place.project == self.project;

        let gone = format!("was converted from {}'s {source}, which is gone", self.host);
        if self.prunes && is_surely_ours && !is_edited {
            let note = Diagnostic::new(Code::Orphan, format!("{gone}, so it is removed")).at_most(Severity::Note);
            let mut outcome = Outcome::at(&path, Status::Removed, note);
            let mut change = Change::remove(&path, stored);
            if folder.host.schema.layout.main_file.is_some() {
                change = change.emptying_up_to(&folder.root);
            }
            context.show_and_commit(change, &mut outcome);
            return Some(outcome);
        }
        let advice = match (is_edited, is_surely_ours) {
            _ if recorded.record.has(Flag::Apart) => "it was adopted, so only you can delete it",
            (true, _) => "it was edited, so only you can delete it",
            (false, false) => "it may be another project's, so only you can delete it",
            (false, true) => "run again with --prune to remove it",
        };
        let warning = Diagnostic::new(Code::Orphan, format!("{gone}; {advice}"));
        let drift = self.orphans_are_drift.then_some(Drift::Orphan);
        Some(Outcome { drift, ..Outcome::at(&path, Status::Skipped, warning) })
    }
}
