//! An agent that stands in a host's settings. A run reads it as if it were a file, and never writes it.

use std::path::PathBuf;

#[derive(Clone)]
pub(crate) struct InlineFile {
    /// Where a file that said the same would lie.
    pub path: PathBuf,
    pub text: String,
    /// The real files that the text comes from.
    pub sources: Vec<PathBuf>,
}
