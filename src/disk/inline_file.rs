//! An agent that stands in a host's settings, wholly or in part. A run reads it as if it were one file.

use std::path::PathBuf;

use super::content::Content;

#[derive(Clone)]
pub(crate) struct InlineFile {
    /// Where a file that said the same would lie.
    pub path: PathBuf,
    pub text: String,
    /// The real files that the text comes from.
    pub sources: Vec<PathBuf>,
    /// What really lies at `path`, if the settings only complete a file. No other can be written.
    pub stored: Option<String>,
}

impl InlineFile {
    /// `content` without the lines that the settings add. One that was edited stays, since the file's own wins.
    pub(super) fn as_stored(&self, content: &Content) -> Content {
        let (Some(stored), Content::Text(text)) = (&self.stored, content) else { return content.clone() };
        let mut own_lines = stored.split_inclusive('\n').peekable();
        let added: String =
            self.text.split_inclusive('\n').filter(|line| own_lines.next_if_eq(line).is_none()).collect();
        text.replacen(&added, "", 1).into()
    }
}
