//! Positions in a text that only agentconv sees, as positions in the user's file.

use crate::agent::Reading;
use crate::diagnostic::Diagnostic;
use crate::document::lookup;
use crate::host::Host;

/// Like [`relocate`], for two texts of one host. Without a frontmatter in both, positions are given up.
pub(crate) fn relocate_between(host: Host, diagnostics: &mut [Diagnostic], from: &str, to: &str) {
    match (Reading::new(host, from), Reading::new(host, to)) {
        _ if from == to => {}
        (Ok(from), Ok(to)) => relocate(diagnostics, &from, &to),
        _ => diagnostics
            .iter_mut()
            .for_each(|diagnostic| (diagnostic.span, diagnostic.line, diagnostic.column) = (None, 1, 1)),
    }
}

/// Moves diagnostics from a text that only agentconv sees to the same field or prompt line of the user's.
pub(super) fn relocate(diagnostics: &mut [Diagnostic], from: &Reading, to: &Reading) {
    let (old, new) = (&from.document, &to.document);
    for diagnostic in diagnostics {
        let in_prompt = diagnostic.span.take().and_then(|span| span.start.checked_sub(old.fences.body.start));
        let at = in_prompt.map(|offset| new.text.floor_char_boundary(new.fences.body.start + offset));
        let field = diagnostic.field.as_ref().and_then(|path| lookup(&new.fields, path));
        diagnostic.span = field.map(|field| field.key_span.clone()).or(at.map(|at| at..at));
    }
}
