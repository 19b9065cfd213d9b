//! The end of a prompt, between two marks, that holds what the original's host would have added by itself.
//!
//! Like the record, it is no part of the file's own text: it counts in no checksum, and never goes back.

use super::origin::Sum;
use crate::document::{lines, with_line_ends};

const OPENING: &str = "<!-- agentconv";
const START: &str = "<!-- agentconv: start of additions. They are written anew from their sources. -->";
const END: &str = "<!-- agentconv: end of additions. -->";

/// A prompt without the blank lines that a formatter puts around the marks.
pub(crate) fn without_gaps(prompt: &str) -> String {
    let parts = prompt.split(START).flat_map(|part| part.split(END));
    Vec::from_iter(parts.map(str::trim)).join(END)
}

#[derive(Clone, Debug)]
pub(crate) struct Appendix {
    /// What stands between the marks, unless someone has removed them.
    text: Option<String>,
    /// Of the text as it was written.
    pub(super) written: Sum,
}

impl Appendix {
    pub fn new(text: &str) -> Self {
        // A skill may well quote the marks.
        let text = with_line_ends(text, "\n").replace(OPENING, "<!--  agentconv");
        Self { written: Sum::of(&text), text: Some(text) }
    }

    /// One that a record tells of, before the file has been searched for it.
    pub(super) fn noted(written: Sum) -> Self {
        Self { text: None, written }
    }

    pub fn is_edited(&self) -> bool {
        self.text.as_ref().is_some_and(|text| Sum::of(text) != self.written)
    }

    /// Whether both files have the same words between their marks.
    pub fn reads_like(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.text.as_deref().unwrap_or_default().split_whitespace());
        own.eq(other)
    }

    pub fn was_written_like(&self, other: &Self) -> bool {
        self.written == other.written
    }

    /// `file` with this at its end.
    pub fn after(&self, file: String, line_end: &str) -> String {
        match &self.text {
            Some(text) => file + &with_line_ends(&format!("\n{START}\n{text}{END}\n"), line_end),
            None => file,
        }
    }

    /// Takes the marks and their text out of `file`. What was typed below them stays.
    pub fn take_from(&mut self, file: &mut String) {
        let last = |mark, end| lines(file, 0..end).filter(|(_, line)| line.trim() == mark).last();
        let Some((end, end_line)) = last(END, file.len()) else { return };
        let Some((start, start_line)) = last(START, end) else { return };
        // A formatter puts blank lines around the marks.
        let text = with_line_ends(&file[start + start_line.len()..end], "\n");
        self.text = Some(format!("{}\n", text.trim_matches('\n')));
        let (above, below) = (&file[..start], &file[end + end_line.len()..]);
        let own = above.strip_suffix("\r\n").or(above.strip_suffix('\n')).unwrap_or(above);
        *file = [if own.ends_with('\n') || below.is_empty() { own } else { above }, below].concat();
    }
}
