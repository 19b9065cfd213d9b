//! The frontmatter cut into runs of whole lines. The cut needs no valid YAML.

use std::ops::Range;

use super::lines;
use crate::collections::HashSet;

#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    pub kind: ChunkKind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ChunkKind {
    /// A key in the first column, and the lines that continue it.
    Entry(String),
    /// One blank line or comment line.
    Trivia,
    /// Text that belongs to no entry.
    Stray,
}

impl Chunk {
    pub fn key(&self) -> Option<&str> {
        match &self.kind {
            ChunkKind::Entry(key) => Some(key),
            _ => None,
        }
    }
}

/// The key of a line that starts an entry.
pub(crate) fn key_of(line: &str) -> Option<&str> {
    let ends_key = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n']);
    let first = line.chars().next()?;
    if first == '"' || first == '\'' {
        let (key, rest) = line[1..].split_once(first)?;
        return ends_key(rest.trim_start_matches(' ').strip_prefix(':')?).then_some(key);
    }
    if !(first.is_alphanumeric() || "_$".contains(first) || line.starts_with("<<:")) {
        return None;
    }
    let (colon, _) = line.match_indices(':').find(|(at, _)| ends_key(&line[at + 1..]))?;
    Some(line[..colon].trim_end())
}

pub(super) fn cut(text: &str, frontmatter: Range<usize>) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    let mut open: Option<usize> = None;
    for (at, line) in lines(text, frontmatter) {
        let span = at..at + line.len();
        let is_indented = line.starts_with([' ', '\t']);
        let continues = is_indented || line.starts_with([']', '}']) || line.starts_with("- ") || line.trim_end() == "-";
        let is_comment = line.starts_with('#') || (open.is_none() && line.trim_start().starts_with('#'));
        if line.trim_ascii().is_empty() || is_comment {
            chunks.push(Chunk { kind: ChunkKind::Trivia, span });
        } else if let (true, Some(index)) = (continues, open) {
            // The trivia in between turn out to lie inside the entry.
            chunks.truncate(index + 1);
            chunks[index].span.end = span.end;
        } else {
            open = Some(chunks.len());
            chunks.push(Chunk {
                kind: key_of(line).map_or(ChunkKind::Stray, |key| ChunkKind::Entry(key.to_owned())),
                span,
            });
        }
    }
    chunks
}

/// Joins the lines of a description that runs on without indentation.
///
/// Dialogue in such a text looks like entries (`user: "hi"`), so the description takes everything
/// up to the last line that cannot be one, but stops at a key for which `is_field` holds.
pub(super) fn join_description(chunks: &mut Vec<Chunk>, is_field: &dyn Fn(&str) -> bool) {
    let Some(first) = chunks.iter().position(|chunk| chunk.key() == Some("description")) else { return };
    let run = chunks[first + 1..].iter().take_while(|chunk| !chunk.key().is_some_and(is_field));
    let (mut last, mut speakers) = (None, HashSet::default());
    for (index, chunk) in run.enumerate() {
        let speaks_again = chunk.key().is_some_and(|key| !speakers.insert(key));
        if chunk.kind == ChunkKind::Stray || (speaks_again && last.is_some()) {
            last = Some(first + 1 + index);
        }
    }
    if let Some(last) = last {
        chunks[first].span.end = chunks[last].span.end;
        chunks.drain(first + 1..=last);
    }
}
