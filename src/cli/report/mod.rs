//! The report on a run, in one of four forms.

mod diff;
mod machine;
mod text;

pub(super) use self::machine::print_json;
use super::Result;
use super::args::{Format, Preview};
use super::context::Context;
use super::terminal::Stream;
use crate::diagnostic::{Diagnostic, Severity};
use crate::plan::{Outcome, Status};

pub(super) struct Report {
    /// Opens the summary line.
    pub title: String,
    pub outcomes: Vec<Outcome>,
    /// Commands to end the text with.
    pub next_steps: Vec<String>,
    kind: Kind,
    stream: Stream,
    is_preview: bool,
    fails_on_drift: bool,
    fails_on_warning: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Conversion,
    Findings,
    Fixes,
}

impl Report {
    pub fn of_findings(outcomes: Vec<Outcome>) -> Self {
        let (title, next_steps) = (String::new(), Vec::new());
        Self {
            title,
            outcomes,
            next_steps,
            kind: Kind::Findings,
            stream: Stream::Out,
            is_preview: false,
            fails_on_drift: false,
            fails_on_warning: false,
        }
    }

    pub fn of_changes(title: String, outcomes: Vec<Outcome>, preview: &Preview) -> Self {
        Self {
            title,
            kind: Kind::Conversion,
            is_preview: !preview.writes(),
            fails_on_drift: preview.check,
            ..Self::of_findings(outcomes)
        }
    }

    pub fn of_fixes(self) -> Self {
        Self { kind: Kind::Fixes, ..self }
    }

    pub fn strict(self, fails_on_warning: bool) -> Self {
        Self { fails_on_warning, ..self }
    }

    pub fn to(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    /// Says whether the run succeeded.
    pub fn print(self, context: &Context) -> Result {
        let has_drifted = self.outcomes.iter().any(Outcome::has_drifted);
        match context.global.output_format {
            Format::Text => self.stream.print(&text::render(&self, &context.global)),
            Format::Json => print_json(self.stream, &machine::json(&self)),
            Format::Github => self.stream.print(&machine::github(&self)),
            Format::Sarif => print_json(self.stream, &machine::sarif(&self)),
        }?;
        let has_failed = self.with_status(Status::Failed) + self.with_status(Status::Conflict) > 0;
        Ok(!(has_failed
            || (self.fails_on_drift && has_drifted)
            || (self.fails_on_warning && self.with_severity(Severity::Warning) > 0)))
    }

    fn diagnostics(&self) -> impl Iterator<Item = (&Outcome, &Diagnostic)> {
        self.outcomes.iter().flat_map(|outcome| outcome.diagnostics.iter().map(move |diagnostic| (outcome, diagnostic)))
    }

    fn with_status(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    fn with_severity(&self, severity: Severity) -> usize {
        self.diagnostics().filter(|(_, diagnostic)| diagnostic.severity == severity).count()
    }
}
