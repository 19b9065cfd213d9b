//! One field under reading, and the place to report on it.

use std::ops::Range;

use serde_json::Value;

use super::findings::Findings;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::as_text;
use crate::document::{Field, Kind, Node};
use crate::host::Host;
use crate::host::schema::{FieldRow, Invalid};

/// The span to point at for a field: its key, and its value if that is a scalar.
pub(super) fn whole(field: &Field) -> Range<usize> {
    let end = if field.node.span.is_empty() { 0 } else { field.node.span.end };
    field.key_span.start..field.key_span.end.max(end)
}

pub(super) struct FieldReader<'a, 'r> {
    pub host: Host<'a>,
    pub row: &'a FieldRow,
    pub findings: &'r mut Findings,
}

impl FieldReader<'_, '_> {
    pub fn note(&mut self, finding: Diagnostic) {
        self.findings.note(finding.in_field(&self.row.key));
    }

    pub fn note_fault(&mut self, finding: Diagnostic) {
        self.findings.note_fault(finding.in_field(&self.row.key));
    }

    pub fn note_skip(&mut self, mut finding: Diagnostic) {
        if self.host.schema.syntax.one_breaks_all {
            finding.message = format!("one fault keeps all agents from loading: {}", finding.message);
        }
        self.findings.note_skip(finding.in_field(&self.row.key));
    }

    /// A fix that gives this field another value.
    pub fn set(&self, value: impl Into<Value>) -> Edit {
        Edit::Set { path: self.row.key.clone(), value: value.into() }
    }

    /// Reports a value that the host does not accept, with what it takes and what was likely meant.
    ///
    /// A file that is skipped over the value is read by its evident meaning, so that is returned.
    pub fn reject(&mut self, node: &Node, expected: &str, meant: Option<Value>) -> Option<Value> {
        let (host, key) = (self.host, &self.row.key);

        let stated = ticked(match (&node.kind, &meant) {
            // Then the quotes are the fault.
            (Kind::Scalar(value), Some(meant)) if as_text(value) == as_text(meant) => format!("{key}: {value}"),
            (Kind::Scalar(value), _) => format!("{key}: {}", as_text(value)),
            _ => key.clone(),
        });
        let hint = meant.as_ref().map_or(String::new(), |meant| format!("; did you mean {}?", ticked(as_text(meant))));
        let (is_required, skips) = (self.row.is_required(), self.row.invalid == Invalid::Skip);
        let fix = meant.clone().map(|meant| self.set(meant));
        let finding = |code, effect: &str| {
            let message = format!("{host} {effect} {stated}: it takes {expected}{hint}");
            Diagnostic::new(code, message).at(node.span.clone()).about(key).with_fix(Safety::Unsafe, fix)
        };
        if is_required || skips {
            self.note_skip(finding(Code::HostSkips, "skips this file over"));
        } else {
            self.note_fault(finding(Code::IgnoredValue, "ignores"));
        }
        meant.filter(|_| skips && !is_required)
    }
}
