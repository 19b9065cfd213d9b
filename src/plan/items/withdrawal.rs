//! Taking the results off a shelf.

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::pairing::{Lineage, Tie};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::{Flag, Recorded};

/// The folders below `base` go if that leaves them empty.
pub(crate) fn withdraw_results(lineage: &Lineage, shelf: usize, base: &Path, context: &RunContext) -> Vec<Outcome> {
    let results = lineage.files_on(shelf).filter(|&file| lineage.files[file].origin.is_some());
    let results = results.filter(|&file| !context.disk.excludes(&lineage.path(file)));
    results.filter_map(|file| withdraw(lineage, file, base, context)).collect()
}

fn withdraw(lineage: &Lineage, file: usize, base: &Path, context: &RunContext) -> Option<Outcome> {
    let (path, text) = (lineage.path(file), lineage.read(file, &context.disk).ok()?);
    let recorded = Recorded::find(&text).ok()??;
    let stays = |reason: &str| {
        Some(Outcome::at(&path, Status::Skipped, Diagnostic::new(Code::LeftAlone, format!("stays, because {reason}"))))
    };
    let (change, status) = if recorded.record.has(Flag::Adopted) {
        (
            Change::of_item(lineage.host(file), &path, Some(&text), &recorded.without_record()).ok()?.of_user(),
            Status::Updated,
        )
    } else if recorded.is_ahead() || recorded.edited_appendix().is_some() {
        return stays("it has edits that its original lacks; `agentconv sync` carries them over");
    } else if !matches!(lineage.ties[file], Tie::ResultOf(_)) {
        return stays("its original is not in any host's folder here, so this may be the only copy");
    } else {
        (Change::remove(&path, context.disk.read(&path).ok()?).emptying_up_to(base), Status::Removed)
    };
    let mut outcome = Outcome::of_change(&path, status);
    context.show_and_commit(change, &mut outcome);
    Some(outcome)
}
