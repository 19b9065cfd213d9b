//! What shows only in a destination folder as a whole: names that are there twice, and results whose source is gone.

use std::path::Path;

use super::folder::{Folder, Resident};
use super::outcome::{Outcome, Status};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::precedence::duplicates;
use crate::host::{Host, Level};

/// The host and levels of which a batch's inputs are all the agents, so that a result without one is an orphan.
pub(crate) struct Coverage<'h> {
    pub host: Host<'h>,
    pub levels: Vec<Option<Level>>,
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
    pub(super) fn orphan(&self, folder: &Folder, resident: &Resident, sources: &HashSet<&Path>) -> Option<Outcome> {
        let origin = resident.origin.as_ref()?;
        let is_covered = origin.host == self.host.id() && self.levels.contains(&origin.place.level);
        let source = origin.place.path().filter(|source| is_covered && !sources.contains(source))?;
        let message = format!("was converted from {}, which is no longer among the sources", source.display());
        let path = folder.root.join(&resident.relative);
        let outcome = Outcome::new(&path, Status::Skipped, vec![Diagnostic::new(Code::Orphan, message)]);
        Some(Outcome { destination: Some(path), ..outcome })
    }
}
