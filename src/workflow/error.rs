//! What stops a job before it begins.

/// The options, a configuration file or a table is wrong. What goes wrong with one file is in its
/// [`Outcome`](crate::Outcome) instead.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct WorkflowError {
    kind: WorkflowErrorKind,
    message: String,
}

/// What a [`WorkflowError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorkflowErrorKind {
    /// No table has a host with that id.
    UnknownHost,
    /// The options do not go together, or one has a value that cannot be used.
    Options,
    /// An `agentconv.toml` cannot be read, or says something wrong.
    Configuration,
    /// The hosts' folders are not as the job needs them, as when a sync finds only one.
    Folders,
}

impl WorkflowError {
    pub(crate) fn new(kind: WorkflowErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn in_options(message: impl ToString) -> Self {
        Self::new(WorkflowErrorKind::Options, message)
    }

    /// What it is about.
    pub fn kind(&self) -> WorkflowErrorKind {
        self.kind
    }
}
