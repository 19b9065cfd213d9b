//! The report on a run, in one of four forms.

mod closing;
mod concern;
mod diff;
mod digest;
mod finding;
mod machine;
mod paths;
mod text;

use std::env;

use self::finding::Finding;
pub(super) use self::machine::print_json;
use self::paths::Paths;
use super::Result;
use super::args::{Format, Preview};
use super::context::Context;
use super::terminal::Stream;
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::plan::{Drift, Outcome, Status};
use crate::shell;
use crate::workflow::Left;

pub(super) struct Report {
    /// Opens the summary line.
    pub title: String,
    pub outcomes: Vec<Outcome>,
    /// One for each package that an import has made.
    pub install_commands: Vec<String>,
    /// Shows what the run has made, for when nothing else is left to do.
    pub review_command: Option<String>,
    /// Whether the results lie where `sync` would find them.
    pub offers_sync: bool,
    left: Left,
    unmoved: IndexSet<String>,
    kind: Kind,
    stream: Stream,
    /// Whether each finding gets a line, however many there are.
    names_each: bool,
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
        Self {
            title: String::new(),
            outcomes,
            install_commands: Vec::new(),
            review_command: None,
            offers_sync: false,
            left: Left::new(),
            unmoved: IndexSet::default(),
            kind: Kind::Findings,
            stream: Stream::Out,
            names_each: false,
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

    pub fn naming_each(self) -> Self {
        Self { names_each: true, ..self }
    }

    pub fn leaving(self, left: Left, unmoved: IndexSet<String>) -> Self {
        Self { left, unmoved, ..self }
    }

    pub fn strict(self, fails_on_warning: bool) -> Self {
        Self { fails_on_warning, ..self }
    }

    pub fn to(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    /// Says whether the run succeeded.
    pub fn print(mut self, context: &Context) -> Result {
        let has_drifted = self.outcomes.iter().any(Outcome::has_drifted);
        if self.fails_on_drift && has_drifted {
            self.name_the_stale();
        }
        match context.global.output_format {
            Format::Text => {
                let paths = Paths::new(context.workspace.environment.home.as_deref());
                self.stream.print(&text::render(&self, &context.global, &paths))
            }
            Format::Json => print_json(self.stream, &machine::json(&self)),
            Format::Github => self.stream.print(&machine::github(&self)),
            Format::Sarif => print_json(self.stream, &machine::sarif(&self)),
        }?;
        let has_failed = self.with_status(Status::Failed) + self.with_status(Status::Conflict) > 0;
        Ok(!(has_failed
            || (self.fails_on_drift && has_drifted)
            || (self.fails_on_warning && self.with_severity(Severity::Warning) > 0)))
    }

    /// Gives each file that fails `--check` an error, since some formats show nothing else.
    fn name_the_stale(&mut self) {
        let words = same_command_that_writes();
        let command = words.join(" ");
        let pruning =
            if words.iter().any(|word| word == "--prune") { command.clone() } else { format!("{command} --prune") };
        for outcome in self.outcomes.iter_mut().filter(|outcome| outcome.has_drifted()) {
            let path = outcome.destination.as_ref().unwrap_or(&outcome.source).display();
            let message = match (outcome.status, outcome.drift) {
                (Status::Created, _) => format!("{path} is missing; run `{command}`"),
                (Status::Updated, _) => format!("{path} is out of date; run `{command}`"),
                (Status::Removed, _) => format!("{path} has no original; run `{command}`"),
                (_, Some(Drift::Orphan)) => {
                    format!("{path} has no original; run `{pruning}`, or delete it if it was edited")
                }
                (_, Some(Drift::OrphanEntries)) => {
                    format!("{path} has entries whose originals are gone; run `{pruning}`")
                }
                _ if self.offers_sync => format!("{path} has an edit that this file lacks; run `agentconv sync`"),
                _ => format!("{path} has an edit that this file lacks; make the same edit here"),
            };
            outcome.diagnostics.push(Diagnostic::new(Code::OutOfDate, message));
        }
    }

    /// Whether no file needed anything.
    fn is_idle(&self) -> bool {
        let is_settled = |outcome: &Outcome| {
            let is_minor = |it: &Diagnostic| it.severity == Severity::Note || it.code == Code::HookUntrusted;
            let is_only_passed_over = outcome.status == Status::Skipped && outcome.diagnostics.iter().all(is_minor);
            (outcome.status == Status::Unchanged || is_only_passed_over) && !outcome.has_drifted()
        };
        let fails = self.fails_on_warning && self.with_severity(Severity::Warning) > 0;
        self.kind == Kind::Conversion && self.stream == Stream::Out && self.outcomes.iter().all(is_settled) && !fails
    }

    fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.outcomes
            .iter()
            .flat_map(|outcome| outcome.diagnostics.iter().map(move |diagnostic| Finding { outcome, diagnostic }))
    }

    /// The conflicts that `adopt` settles.
    fn untied(&self) -> impl Iterator<Item = Finding<'_>> {
        self.findings().filter(Finding::is_untied)
    }

    fn with_code(&self, code: Code) -> Vec<Finding<'_>> {
        self.findings().filter(|finding| finding.diagnostic.code == code).collect()
    }

    fn with_status(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    fn with_severity(&self, severity: Severity) -> usize {
        self.findings().filter(|finding| finding.diagnostic.severity == severity).count()
    }
}

/// The words of this process's command line, without the flags that only concern a preview and its report.
fn same_command_that_writes() -> Vec<String> {
    let (mut words, mut kept) = (env::args_os().skip(1), vec!["agentconv".to_owned()]);
    while let Some(word) = words.next() {
        let word = word.to_string_lossy();
        match word.split('=').next().unwrap_or_default() {
            "--check" | "--diff" | "--dry-run" | "-q" | "--quiet" | "-v" | "--verbose" => {}
            "--output-format" | "--color" if !word.contains('=') => drop(words.next()),
            "--output-format" | "--color" => {}
            _ => kept.push(shell::word(&word)),
        }
    }
    kept
}
