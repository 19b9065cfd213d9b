//! One planned write, and what its verdict means for the outcome.

use std::io;
use std::path::Path;

use super::outcome::{Drift, Outcome, Status};
use super::policy::{Policy, unified_diff};
use super::verdict::Verdict;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::write;

pub(super) struct Change<'c> {
    pub path: &'c Path,
    pub content: &'c [u8],
    pub existing: Option<&'c [u8]>,
    /// The source's text, against which a new file is shown.
    pub source: &'c str,
    pub verdict: &'c Verdict,
}

impl Change<'_> {
    /// Enters the verdict in `outcome`. Says whether the content is to take the path, in a run that writes.
    pub fn enter(&self, policy: &Policy, outcome: &mut Outcome) -> bool {
        let shown = self.path.display();
        match self.verdict {
            Verdict::Leave => outcome.status = Status::Unchanged,
            Verdict::Keep(advice) => {
                let message = format!("kept {shown}, which was edited; {advice}");
                outcome.diagnostics.push(Diagnostic::new(Code::DestinationEdited, message));
                (outcome.status, outcome.drift) = (Status::Skipped, Some(Drift::Edited));
            }
            Verdict::Conflict(reason) if !policy.force => outcome.conflict(format!("{shown} {reason}")),
            Verdict::Create => outcome.status = Status::Created,
            Verdict::Update | Verdict::Adopt(_) | Verdict::Merge(_) | Verdict::Conflict(_) => {
                outcome.status = Status::Updated
            }
        }
        let is_shown = policy.diff || (policy.is_sync && outcome.status == Status::Conflict);
        if is_shown && !matches!(outcome.status, Status::Unchanged | Status::Skipped) {
            outcome.diff = self.diff(&outcome.source);
        }
        if let Verdict::Merge(_) = self.verdict {
            outcome.diagnostics.push(Diagnostic::new(Code::Merged, format!("merged with the edits in {shown}")));
        }
        matches!(outcome.status, Status::Created | Status::Updated)
    }

    /// Keeps what a forced write is about to replace.
    pub fn back_up(&self, outcome: &mut Outcome) -> io::Result<()> {
        if matches!(self.verdict, Verdict::Conflict(_)) {
            outcome.diagnostics.push(write::back_up(self.path)?);
        }
        Ok(())
    }

    /// A file that is not text has none.
    fn diff(&self, source_path: &Path) -> Option<String> {
        let old = match self.existing {
            Some(existing) => (self.path, str::from_utf8(existing).unwrap_or_default()),
            None => (source_path, self.source),
        };
        Some(unified_diff(old, (self.path, str::from_utf8(self.content).ok()?)))
    }
}
