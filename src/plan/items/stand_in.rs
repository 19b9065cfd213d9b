//! What goes home in the place of an adopted copy.

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::host::Host;
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::{Recorded, Sum};

/// A result that has an adopted copy's edits, and none of its own differences.
pub(crate) struct StandIn {
    pub text: String,
    /// Whether any of the edits is for the original.
    pub has_edits: bool,
    pub(super) copy: String,
    /// The copy once its edits have gone home.
    pub(super) settled: Recorded,
}

impl StandIn {
    /// Brings the record of the copy at `path` up to date. `original` is the version that has its edits, if it had any.
    pub fn settle(&self, host: Host, path: &Path, original: Option<&str>, context: &RunContext) -> Outcome {
        let mut record = self.settled.record.clone();
        if let Some(original) = original {
            context.history.keep(&context.disk, original);
            record.origin.sum = Sum::of(original);
        }
        let message = match original {
            Some(_) => "its edits are in the original now, so its record was brought up to date",
            None => "its edits touch what it keeps for itself, so they stay here",
        };
        let mut outcome = Outcome::at(path, Status::Updated, Diagnostic::new(Code::RecordRenewed, message));
        match Change::of_item(host, path, Some(&self.copy), &record.added_to(&self.settled.bare)) {
            Ok(change) => context.commit(change.of_user(), &mut outcome),
            Err(error) => outcome.fail(error),
        }
        outcome
    }
}
