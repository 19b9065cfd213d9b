//! Git's conflict markers. Two branches that both change a converted file always collide on its record.

use std::ops::Range;

use memchr::memmem;

use super::format::{Recorded, owns};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::code_fences::CodeFences;
use crate::document::edit::{Splice, apply};
use crate::document::lines;

/// One conflict, from the start of its first marker to the end of its last.
struct Hunk {
    span: Range<usize>,
    /// Our lines and theirs.
    sides: [Range<usize>; 2],
    is_fenced: bool,
}

/// A prompt may well show markers as an example, so those in a code fence count only beside others.
fn hunks(text: &str) -> Vec<Hunk> {
    if memmem::find(text.as_bytes(), b"<<<<<<< ").is_none() {
        return Vec::new();
    }
    Some(all_hunks(text)).filter(|hunks| hunks.iter().any(|hunk| !hunk.is_fenced)).unwrap_or_default()
}

fn all_hunks(text: &str) -> Vec<Hunk> {
    let (mut hunks, mut fences) = (Vec::new(), CodeFences::default());
    let mut open: Option<(Hunk, Option<usize>)> = None;
    for (at, line) in lines(text, 0..text.len()) {
        let (end, is_fenced) = (at + line.len(), fences.language().is_some());
        match &mut open {
            _ if line.starts_with("<<<<<<< ") => {
                open = Some((Hunk { span: at..at, sides: [end..end, 0..0], is_fenced }, None))
            }
            None => fences.pass(line),
            Some((_, ours_end)) if line.starts_with("|||||||") => drop(ours_end.get_or_insert(at)),
            Some((hunk, ours_end)) if line.trim_end() == "=======" => {
                hunk.sides = [hunk.sides[0].start..*ours_end.get_or_insert(at), end..end]
            }
            Some((hunk, _)) if line.starts_with(">>>>>>> ") && hunk.sides[1].start > 0 => {
                (hunk.span.end, hunk.sides[1].end) = (end, at);
                hunks.extend(open.take().map(|(hunk, _)| hunk));
            }
            Some(_) => {}
        }
    }
    hunks
}

fn is_in_record(text: &str, hunk: &Hunk) -> bool {
    hunk.sides.iter().all(|side| text[side.clone()].lines().all(owns))
}

/// The error for a text that has any.
pub(crate) fn check(text: &str) -> Result<(), Diagnostic> {
    let hunks = hunks(text);
    let (hunk, message) = match (hunks.iter().find(|hunk| !is_in_record(text, hunk)), hunks.first()) {
        (Some(hunk), _) if text.lines().any(owns) => (
            hunk,
            "git's conflict markers are still in this file; resolve them by hand and keep the edits of both sides, here and in its original, and then run `agentconv sync`, which settles those in the record",
        ),
        (Some(hunk), _) => (hunk, "git's conflict markers are still in this file; resolve the conflict first"),
        (None, Some(hunk)) => (hunk, "git's conflict markers are in this file's record; `agentconv sync` settles them"),
        (None, None) => return Ok(()),
    };
    Err(Diagnostic::new(Code::ConflictMarkers, message).at(hunk.span.start..hunk.sides[0].start - 1))
}

/// `text` as each of the two branches had it, if it has markers.
pub(crate) fn sides(text: &str) -> Option<[String; 2]> {
    let hunks = hunks(text);
    let with_side = |side: usize| {
        let splice = |hunk: &Hunk| Splice { range: hunk.span.clone(), text: text[hunk.sides[side].clone()].to_owned() };
        apply(text, 0..text.len(), hunks.iter().map(splice).collect())
    };
    (!hunks.is_empty()).then(|| [with_side(0), with_side(1)])
}

/// `text` with one side's record, if it has markers and all are within the record.
///
/// Either will do, since the file then counts as edited, and a record is never believed on its own.
pub(crate) fn settled(text: &str) -> Option<String> {
    if !hunks(text).iter().all(|hunk| is_in_record(text, hunk)) {
        return None;
    }
    let sides = sides(text)?;
    let whole = sides.iter().find(|text| Recorded::find(text).is_ok()).cloned();
    // Git may have merged notes of both sides, which neither side's check covers.
    whole
        .or_else(|| Recorded::take_out(&sides[0], false).ok()?.map(|recorded| recorded.record.added_to(&recorded.bare)))
}
