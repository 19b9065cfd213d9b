//! Whether a file may take the place of what is at its destination, and what that means for its outcome.

use super::outcome::{Drift, Outcome, Status};
use super::run_context::RunContext;
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::pairing::Standing;

/// The subject of a conflict that `adopt` settles.
pub(crate) const UNTIED: &str = "untied";

pub(super) enum Verdict {
    Create,
    Leave,
    Update,
    /// The destination is the result but for its formatting, and gets this text, which has a record.
    Adopt(String),
    /// Both sides were edited, and the destination gets this text, which has the edits of both.
    Merge(String),
    /// The destination was edited, and the source has nothing new. With what to do about that.
    Keep(&'static str),
    /// With the reason, and what would be lost.
    Conflict(String),
    /// The destination is a person's own copy, which `adopt` would tie. With how it differs.
    Untied(String),
}

impl Verdict {
    /// For a destination that came from this source, and is not what the source gives now.
    pub fn by_standing(standing: Standing, advice: &'static str, merge: impl FnOnce() -> Self) -> Self {
        match standing {
            Standing::InStep | Standing::Outdated => Self::Update,
            Standing::Edited => Self::Keep(advice),
            Standing::Diverged => merge(),
        }
    }

    /// For an original that git shows as deleted.
    pub fn against_deletion() -> Self {
        Self::Conflict("was deleted, as git shows; delete this file too, or let --force bring that one back".to_owned())
    }

    /// What the destination gets in place of the plain result.
    pub fn own_text(&self) -> Option<&str> {
        if let Self::Adopt(text) | Self::Merge(text) = self { Some(text) } else { None }
    }

    /// Enters the verdict on `change` in `outcome`, and returns what is left of the change. A new file is shown
    /// against the `source`.
    pub fn enter(&self, change: Change, source: &str, context: &RunContext, outcome: &mut Outcome) -> Option<Change> {
        let shown = change.path.display();
        match self {
            Self::Leave => outcome.status = Status::Unchanged,
            Self::Keep(advice) => {
                let message = format!("kept {shown}, which was edited; {advice}");
                outcome.diagnostics.push(Diagnostic::new(Code::DestinationEdited, message));
                (outcome.status, outcome.drift) = (Status::Skipped, Some(Drift::Edited));
            }
            Self::Conflict(reason) if !context.force => outcome.conflict(format!("{shown} {reason}")),
            Self::Untied(reason) => {
                outcome.status = Status::Conflict;
                // What a conversion would lose says nothing of the copy.
                outcome.diagnostics.clear();
                outcome.diagnostics.push(Diagnostic::new(Code::Conflict, format!("{shown} {reason}")).about(UNTIED));
            }
            _ if change.creates() => outcome.status = Status::Created,
            _ => outcome.status = Status::Updated,
        }
        if let Self::Merge(_) = self {
            outcome.diagnostics.push(Diagnostic::new(Code::Merged, format!("merged with the edits in {shown}")));
        }
        let is_shown = context.diff || (context.is_sync && matches!(self, Self::Conflict(_)));
        if is_shown && !matches!(outcome.status, Status::Unchanged | Status::Skipped) {
            outcome.diff = change.diff((&outcome.source, source));
        }
        match (outcome.status, self) {
            (Status::Conflict, _) => None,
            (_, Self::Leave) => Some(change.unperformed()),
            (_, Self::Keep(_)) => Some(change.unperformed().holding_work(true)),
            (_, Self::Merge(_)) => Some(change.holding_work(true)),
            (_, Self::Adopt(_)) => Some(change.of_user()),
            _ => Some(change.with_backup(matches!(self, Self::Conflict(_)))),
        }
    }
}
