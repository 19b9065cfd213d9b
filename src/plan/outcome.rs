//! What became of one file.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::diagnostic::{Code, Diagnostic};
use crate::files::Problem;

/// What happened at a file's destination, or would in a run that writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// There was no file, and now there is.
    Created,
    /// The file was replaced.
    Updated,
    /// The file was right already, or was only checked.
    Unchanged,
    /// Nothing was to be done, for a reason that a diagnostic gives.
    Skipped,
    /// The destination holds work that would be lost.
    Conflict,
    /// A diagnostic is an error.
    Failed,
    /// The file was a result whose original is gone, and was pruned.
    Removed,
}

impl Status {
    pub(crate) const ALL: [Self; 7] =
        [Self::Created, Self::Updated, Self::Unchanged, Self::Skipped, Self::Conflict, Self::Failed, Self::Removed];
}

/// What became of one file, or would in a run that writes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The file that was read.
    pub source: PathBuf,
    /// Where its result belongs, if it has one.
    pub destination: Option<PathBuf>,
    /// What happened there.
    pub status: Status,
    /// These point into the source.
    pub diagnostics: Vec<Diagnostic>,
    /// The change as a unified diff, if that was asked for.
    pub diff: Option<String>,
    /// The name of the agent at the destination.
    pub(crate) name: Option<String>,
    /// The text that the diagnostics point into, if the report is to show it.
    pub(crate) text: Option<String>,
    /// Why the files are still out of step after this run.
    pub(crate) drift: Option<Drift>,
}

/// A difference that a run leaves as it is, and that fails `--check`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Drift {
    /// The destination has an edit that the source lacks.
    Edited,
    /// The file is a result whose original is gone.
    Orphan,
    /// The destination is a settings file, and the originals of some of its entries are gone.
    OrphanEntries,
}

impl Outcome {
    pub(crate) fn new(source: &Path, status: Status, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            source: source.to_owned(),
            destination: None,
            status,
            diagnostics,
            name: None,
            diff: None,
            text: None,
            drift: None,
        }
    }

    /// The outcome of a file that gave no result.
    pub(crate) fn without_result(source: &Path, diagnostics: Vec<Diagnostic>) -> Self {
        let status = if diagnostics.iter().any(Diagnostic::is_error) { Status::Failed } else { Status::Skipped };
        Self::new(source, status, diagnostics)
    }

    pub(crate) fn fail(&mut self, error: Diagnostic) {
        self.status = Status::Failed;
        self.diagnostics.push(error);
    }

    /// The change was not made, for a `reason` that is an error or only a warning.
    pub(crate) fn refuse(&mut self, reason: Diagnostic) {
        self.status = if reason.is_error() { Status::Failed } else { Status::Skipped };
        self.diff = None;
        if !self.has_failed() {
            self.name = None;
            self.diagnostics.retain(|it| !matches!(it.code, Code::Restored | Code::Merged | Code::Moved));
        }
        self.diagnostics.push(reason);
    }

    pub(crate) fn conflict(&mut self, message: String) {
        self.status = Status::Conflict;
        self.diagnostics.push(Diagnostic::new(Code::Conflict, message));
    }

    /// Of a file or folder that nothing could be done with, because of a conflict.
    pub(crate) fn in_conflict(source: &Path, message: String) -> Self {
        Self::new(source, Status::Conflict, vec![Diagnostic::new(Code::Conflict, message)])
    }

    /// Of something that happened to the file at `path` itself.
    pub(crate) fn at(path: &Path, status: Status, diagnostic: Diagnostic) -> Self {
        Self { destination: Some(path.to_owned()), ..Self::new(path, status, vec![diagnostic]) }
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Conflict)
    }

    pub(crate) fn has_changed(&self) -> bool {
        matches!(self.status, Status::Created | Status::Updated | Status::Removed)
    }

    /// Whether source and destination were out of step.
    pub(crate) fn has_drifted(&self) -> bool {
        self.has_changed() || self.drift.is_some()
    }

    /// Of a change to the file at `path` itself, with nothing to say of it.
    pub(crate) fn of_change(path: &Path, status: Status) -> Self {
        Self { destination: Some(path.to_owned()), ..Self::new(path, status, Vec::new()) }
    }

    pub(crate) fn of_problem((path, diagnostic): Problem) -> Self {
        Self::without_result(&path, vec![diagnostic])
    }
}
