//! One diagnostic with its file, as a line or as a snippet of the source.

use std::cmp::Reverse;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::paths::Paths;
use crate::cli::terminal::{paint, steers, style_of};
use crate::collections::HashMap;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::plan::{Outcome, Status, UNTIED};

#[derive(Clone, Copy)]
pub(super) struct Finding<'r> {
    pub outcome: &'r Outcome,
    pub diagnostic: &'r Diagnostic,
}

impl Finding<'_> {
    pub fn is_untied(&self) -> bool {
        self.diagnostic.code == Code::Conflict && self.diagnostic.subject.as_deref() == Some(UNTIED)
    }

    /// Whether it is a warning or a note on a file that is as it was, which an earlier run has shown.
    pub fn is_old(&self) -> bool {
        let is_of_folder = matches!(self.diagnostic.code, Code::DuplicateName | Code::SwitchLost);
        self.outcome.status == Status::Unchanged && !self.diagnostic.is_error() && !is_of_folder
    }

    pub fn place(self, paths: &Paths) -> String {
        let (path, Diagnostic { span, line, column, .. }) =
            (paths.shorten(self.outcome.source.display()), self.diagnostic);
        if span.is_some() || *line > 1 { format!("{path}:{line}:{column}") } else { path }
    }

    pub fn one_line(self, paths: &Paths) -> String {
        let Diagnostic { severity, code, message, .. } = self.diagnostic;
        let heading = paint(style_of(*severity), format!("{severity}[{code}]"));
        format!("{}: {heading}: {}\n", self.place(paths), paths.shorten(message))
    }

    pub fn snippet(self, paths: &Paths) -> String {
        let Self { outcome, diagnostic } = self;
        let Some((text, span)) = outcome.text.as_ref().zip(diagnostic.span.as_ref()) else {
            return self.one_line(paths);
        };
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let blanked = |part: &str| part.replace(steers, "\u{fffd}");
        let (before, rest) = line.split_at((start - line_start).min(line.len()));
        let (marked, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let (before, marked) = (blanked(before), blanked(marked));
        let source = [before.as_str(), &marked, &blanked(after)].concat();
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let annotation = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(&source)
            .line_start(diagnostic.line)
            .path(paths.shorten(outcome.source.display()))
            .annotation(annotation);
        Renderer::styled().render(&[level
            .primary_title(paths.shorten(&diagnostic.message))
            .id(diagnostic.code.name())
            .element(snippet)])
            + "\n"
    }
}

/// The tools, models or keys that the findings are about, the commonest first.
pub(super) fn commonest_subjects<'r>(findings: &[Finding<'r>]) -> Vec<&'r str> {
    let mut counts = HashMap::default();
    for subject in findings.iter().filter_map(|finding| finding.diagnostic.subject.as_deref()) {
        *counts.entry(subject).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(subject, count)| (Reverse(count), subject));
    counts.into_iter().map(|(subject, _)| subject).collect()
}
