//! Taking back the last run that wrote.

use super::error::{WorkflowError, WorkflowErrorKind};
use super::options::Options;
use super::outcomes::Outcomes;
use super::workspace::Workspace;
use crate::disk::Disk;
use crate::plan::{self, RunContext};

pub(crate) fn undo(workspace: &Workspace, options: &Options) -> Result<Outcomes, WorkflowError> {
    // This disk keeps no journal, which would take the place of the one that is read.
    let mut context = RunContext { disk: Disk::new(!options.dry_run), ..workspace.run_context(options) };
    context.disk.keep_changes();
    let outcomes =
        workspace.journal_folder().and_then(|journal| plan::undo(&journal, &context, |path| workspace.shown(path)));
    let message =
        "there is nothing to undo: no run that was started here has written anything, or the last is undone already";
    Ok(Outcomes::new(outcomes.ok_or_else(|| WorkflowError::new(WorkflowErrorKind::Folders, message))?, &context))
}
