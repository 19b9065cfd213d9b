//! What reading a file finds: diagnostics for people, and beside them the facts that code acts on.

use std::ops::Range;

use crate::collections::IndexSet;
use crate::diagnostic::Diagnostic;

#[derive(Default)]
pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Why the host skips the file.
    pub skip: Option<Diagnostic>,
    /// Why the host cannot start it, even if it loads.
    pub start_failure: Option<Diagnostic>,
    /// Why the host has to repair the file, or misreads it.
    pub misreading: Option<Diagnostic>,
    /// The keys whose values the host does not take as they are.
    pub faulty_keys: IndexSet<String>,
    /// Where a hook that can block a call is so malformed that the host skips the file.
    pub broken_guard: Option<Range<usize>>,
    /// How many of the file's tool and model names are not the host's.
    pub foreign_words: usize,
}

impl Findings {
    pub(super) fn note(&mut self, finding: Diagnostic) {
        self.diagnostics.push(finding);
    }

    /// Notes that the host does not take the value of the finding's field.
    pub(super) fn note_fault(&mut self, finding: Diagnostic) {
        self.faulty_keys.extend(finding.field.clone());
        self.note(finding);
    }

    pub(super) fn note_skip(&mut self, finding: Diagnostic) {
        self.skip.get_or_insert_with(|| finding.clone());
        self.note_fault(finding);
    }

    pub(super) fn note_start_failure(&mut self, finding: Diagnostic) {
        self.start_failure.get_or_insert_with(|| finding.clone());
        self.note_fault(finding);
    }

    /// Why the host does not run the file.
    pub fn failure(&self) -> Option<&Diagnostic> {
        self.skip.as_ref().or(self.start_failure.as_ref())
    }
}
