//! What stops a job before it begins.

/// The options, a configuration file or a table is wrong. What goes wrong with one file is in its
/// [`Outcome`](crate::Outcome) instead.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WorkflowError(String);

impl WorkflowError {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self(message.to_string())
    }
}
