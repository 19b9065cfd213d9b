//! Settling git's conflict markers in records, where two branches that change one file always collide.

use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::pairing::Lineage;
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::markers;

/// An outcome for each file that had markers in its record alone. After any, the lineage has to be traced again.
pub(crate) fn settle_markers(lineage: &Lineage, context: &RunContext) -> Vec<Outcome> {
    let settle = |file: usize| {
        let path = lineage.path(file);
        let old = context.disk.read(&path).ok()?;
        let change = Change::rewrite(&path, &old, &markers::settled(&old)?);
        let note = Diagnostic::new(Code::RecordRenewed, "git's conflict markers in its record are settled");
        let mut outcome = Outcome::at(&path, Status::Updated, note);
        context.show_and_commit(change, &mut outcome);
        Some(outcome)
    };
    let is_faulty = |&file: &usize| lineage.files[file].fault.is_some() && !context.disk.excludes(&lineage.path(file));
    (0..lineage.files.len()).filter(is_faulty).filter_map(settle).collect()
}
