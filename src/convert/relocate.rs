//! Positions in a text that only agentconv sees, as positions in the user's file.

use std::ops::Range;

use crate::diagnostic::Diagnostic;
use crate::document::{Document, lines, lookup};
use crate::read::Reading;

/// Moves diagnostics to the same field of the user's file, or to the same line and column of its prompt.
pub(super) fn relocate(diagnostics: &mut [Diagnostic], from: &Reading, to: &Reading) {
    let (old, new) = (&from.document, &to.document);
    let starts =
        |document: &Document| Vec::from_iter(lines(document.text, document.fences.body.clone()).map(|(at, _)| at));
    let (old_starts, new_starts) = (starts(old), starts(new));
    let in_prompt = |span: Range<usize>| {
        let offset = span.start.checked_sub(old.fences.body.start)?;
        let line = old_starts.partition_point(|&start| start <= span.start).saturating_sub(1);
        let at = match old_starts.get(line).zip(new_starts.get(line)) {
            Some((old, new)) => new + span.start - old,
            None => new.fences.body.start + offset,
        };
        let at = new.text.floor_char_boundary(at);
        let is_same_text = old.text.get(span.clone()).is_some_and(|text| new.text[at..].starts_with(text));
        Some(at..at + if is_same_text { span.len() } else { 0 })
    };
    for diagnostic in diagnostics {
        let field = diagnostic.field.as_ref().and_then(|path| lookup(&new.fields, path));
        diagnostic.span = field.map(|field| field.key_span.clone()).or(diagnostic.span.take().and_then(in_prompt));
    }
}
