//! The record of an origin: comments that keep, for another host, an edit that the origin cannot express.
//!
//! Each line stands alone, so it travels like any comment until the file goes to that host.

use serde_json::Value;

use super::format::HEADER;
use super::words;
use crate::document::emit::needs_escape;
use crate::document::yaml::MAX_DEPTH;
use crate::document::{Chunk, ChunkKind, Document};
use crate::host::Host;

const VERSION: u32 = 1;

/// The line that keeps the field at `path`.
pub(crate) fn line(host: Host, path: &str, value: &Value) -> String {
    let escape = |character: char| {
        if needs_escape(character) { format!("\\u{:04x}", u32::from(character)) } else { character.to_string() }
    };
    let json = value.to_string().chars().map(escape).collect::<String>().replace("--", "-\\u002d");
    format!("{HEADER}{VERSION} keeps for {}: {}: {json}\n", host.id(), words::spell(path))
}

/// The field that `line` keeps for `host`.
pub(crate) fn parse(host: Host, line: &str) -> Option<(String, Value)> {
    let rest = line.strip_prefix(HEADER)?.strip_prefix(&format!("{VERSION} keeps for {}: ", host.id()))?;
    let (path, rest) = words::first_word(rest)?;
    let value = serde_json::from_str(rest.strip_prefix(':')?).ok()?;
    // Each dot becomes a level of nesting.
    (path.matches('.').count() < MAX_DEPTH).then_some((path, value))
}

pub(crate) fn all<'d>(host: Host<'d>, document: &'d Document) -> impl Iterator<Item = (&'d Chunk, (String, Value))> {
    let comments = document.chunks.iter().filter(|chunk| chunk.kind == ChunkKind::Trivia);
    comments.filter_map(move |chunk| Some((chunk, parse(host, document.source(chunk))?)))
}
