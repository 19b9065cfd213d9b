//! The end of the report for a person: the files, the totals, and the command to run next.

use std::path::Path;

use anstyle::Style;

use super::finding::commonest_subjects;
use super::paths::Paths;
use super::{Kind, Report, same_command_that_writes};
use crate::cli::args::MODEL_PLACEHOLDER;
use crate::cli::terminal::{BOLD, GREEN, RED, YELLOW, counted, paint, safe};
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Safety, Severity, listed};
use crate::plan::{Outcome, Status};
use crate::shell;
use crate::workflow::inputs::STANDARD_INPUT;

/// A run names so many files that it has changed.
const MOST_NAMED: usize = 12;
const LONGEST_COMMAND: usize = 400;

pub(super) fn closing(report: &Report, is_verbose: bool, paths: &Paths) -> String {
    let changed = report.outcomes.len() - report.with_status(Status::Unchanged);
    let is_listed = |outcome: &&Outcome| {
        report.kind != Kind::Findings
            && (outcome.destination.is_some() || outcome.status != Status::Created)
            && (is_verbose || (changed <= MOST_NAMED && outcome.status != Status::Unchanged))
    };
    let files: IndexSet<_> = report.outcomes.iter().filter(is_listed).map(|it| file_line(report, it, paths)).collect();
    let lines =
        files.into_iter().chain([summary(report, paths)]).chain(next_step(report, paths)).chain(left_behind(report));
    let unmoved =
        (!report.unmoved.is_empty()).then(|| safe(format!("No flag moves {}.", listed(&report.unmoved, "or"))));
    lines.chain(unmoved).chain(step_of_trust(report)).map(|line| line + "\n").collect()
}

/// The warnings are those of the run that wrote the files, so they are only counted.
pub(super) fn idle_line(report: &Report, paths: &Paths) -> String {
    let title = paint(BOLD, paths.shorten(&report.title));
    let warnings = report.with_severity(Severity::Warning);
    // A restriction that the target cannot take changes no file, so no run may have shown its warning.
    let weaker = report.with_code(Code::RuleWeaker).len() + report.with_code(Code::SwitchLost).len();
    let sentences = [
        Some(format!("{title}: {}, nothing to do.", status_counts(report))),
        (weaker > 0).then(|| format!("The target does not fully enforce {}.", counted(weaker, "restriction"))),
        (warnings > 0).then(|| format!("-v lists {}.", counted(warnings, "warning"))),
        left_behind(report),
        step_of_trust(report),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ") + "\n"
}

/// A preview says what is to be done, and any other run what it did.
fn status_word(report: &Report, status: Status) -> String {
    match status {
        Status::Created if report.is_preview => "to create".to_owned(),
        Status::Updated if report.is_preview => "to update".to_owned(),
        Status::Removed if report.is_preview => "to remove".to_owned(),
        _ => status.to_string(),
    }
}

fn file_line(report: &Report, outcome: &Outcome, paths: &Paths) -> String {
    let style = match outcome.status {
        Status::Created | Status::Updated | Status::Removed => GREEN,
        Status::Unchanged => Style::new(),
        Status::Skipped => YELLOW,
        Status::Conflict | Status::Failed => RED,
    };
    let status = paint(style.bold(), format!("{:>9}", status_word(report, outcome.status)));
    format!("{status} {}", paths.shorten(outcome.destination.as_ref().unwrap_or(&outcome.source).display()))
}

fn summary(report: &Report, paths: &Paths) -> String {
    if report.kind != Kind::Conversion && report.outcomes.is_empty() {
        return "Found no agent files. Without paths, only this project's agent folders are searched.".to_owned();
    }
    let problems = problem_counts(report);
    if report.kind == Kind::Findings {
        let title = paint(BOLD, format!("Checked {}", counted(report.outcomes.len(), "file")));
        return format!("{title}: {}.", if problems.is_empty() { "no problems" } else { &problems });
    }
    let counts = Vec::from_iter([status_counts(report), problems].into_iter().filter(|part| !part.is_empty()));
    let counts = if counts.is_empty() { "nothing to do".to_owned() } else { counts.join("; ") };
    let preview = if report.is_preview { " Nothing was written." } else { "" };
    format!("{}: {counts}.{preview}", paint(BOLD, paths.shorten(&report.title)))
}

fn status_counts(report: &Report) -> String {
    // Several parts may go into one file.
    let files = |status| {
        let outcomes = report.outcomes.iter().filter(|outcome| outcome.status == status);
        let is_written = matches!(status, Status::Created | Status::Updated);
        if is_written {
            IndexSet::from_iter(outcomes.map(|it| it.destination.as_ref().unwrap_or(&it.source))).len()
        } else {
            outcomes.count()
        }
    };
    let count = |status| match files(status) {
        0 => None,
        count if status == Status::Conflict => Some(counted(count, "conflict")),
        count => Some(format!("{count} {}", status_word(report, status))),
    };
    Vec::from_iter(Status::ALL.into_iter().filter_map(count)).join(", ")
}

fn problem_counts(report: &Report) -> String {
    let count = |severity: Severity| {
        Some(report.with_severity(severity))
            .filter(|&count| count > 0)
            .map(|count| counted(count, &severity.to_string()))
    };
    Vec::from_iter([Severity::Error, Severity::Warning].into_iter().filter_map(count)).join(", ")
}

/// The most useful thing to do now, with its command.
fn next_step(report: &Report, paths: &Paths) -> Option<String> {
    let same_command = same_command_that_writes().join(" ");
    let (purpose, commands) = if report.untied().next().is_some() {
        ("To tie the copies, and change nothing that they say".to_owned(), vec![adopting_command()])
    } else if report.is_preview && report.outcomes.iter().any(Outcome::has_changed) {
        ("To write these changes".to_owned(), vec![same_command])
    } else if report.kind != Kind::Conversion {
        fixes_on_offer(report)?
    } else if !report.install_commands.is_empty() {
        ("To install the result".to_owned(), report.install_commands.clone())
    } else if report.outcomes.iter().any(Outcome::has_failed) {
        ("When you have mended the errors".to_owned(), vec![same_command])
    } else if let Some(model) = model_to_choose(report) {
        let flag = shell::word(&format!("{model}={MODEL_PLACEHOLDER}"));
        let purpose = format!("Choose the model that stands in for {model} in agentconv.toml. To try one first");
        (purpose, vec![format!("{same_command} --model {flag}")])
    } else {
        ("To see what the agents have got".to_owned(), vec![report.review_command.clone()?])
    };
    // A hook of pre-commit names every staged file.
    if commands.iter().any(|command| command.len() > LONGEST_COMMAND) {
        return None;
    }
    let lines: String = commands.iter().map(|command| format!("\n  {}", paint(BOLD, paths.shorten(command)))).collect();
    Some(format!("{}, run:{lines}", safe(purpose)))
}

/// `adopt` for the hosts, the levels and the parts of this command.
fn adopting_command() -> String {
    let (mut words, mut kept) = (same_command_that_writes().into_iter(), vec!["agentconv adopt".to_owned()]);
    while let Some(word) = words.next() {
        if ["--hosts", "--scope", "--include", "--config", "--mappings"]
            .contains(&word.split('=').next().unwrap_or_default())
        {
            let value = if word.contains('=') { None } else { words.next() };
            kept.extend([word].into_iter().chain(value));
        }
    }
    kept.join(" ")
}

/// `upgrade` for the files that this command has looked at, if it can mend any. It takes no standard input.
fn fixes_on_offer(report: &Report) -> Option<(String, Vec<String>)> {
    let fixes = || report.findings().filter_map(|finding| finding.diagnostic.fix.as_ref());
    let [safe, changing] =
        [Safety::Safe, Safety::Unsafe].map(|safety| fixes().filter(|fix| fix.safety == safety).count());
    let mut words = same_command_that_writes();
    words.retain(|word| word != "--strict");
    if let Some(name) = words.iter_mut().find(|word| ["check", "upgrade"].contains(&word.as_str())) {
        "upgrade".clone_into(name);
    }
    let upgrade = words.join(" ");
    if report.outcomes.iter().any(|outcome| outcome.source == Path::new(STANDARD_INPUT)) {
        None
    } else if safe > 0 && report.kind == Kind::Findings {
        Some((format!("To mend {safe} of these with no change in behaviour"), vec![upgrade]))
    } else {
        let purpose = format!("To preview fixes for {changing} of these, which change behaviour");
        (changing > 0 && !upgrade.contains("--unsafe-fixes"))
            .then(|| (purpose, vec![upgrade + " --unsafe-fixes --diff"]))
    }
}

/// The model that most often had to be replaced.
fn model_to_choose(report: &Report) -> Option<&str> {
    commonest_subjects(&report.with_code(Code::ModelReplaced)).first().copied()
}

/// Nothing holds without it, so it is the last thing that a person reads.
fn step_of_trust(report: &Report) -> Option<String> {
    let finding =
        report.with_code(Code::HookUntrusted).into_iter().next().filter(|_| report.kind == Kind::Conversion)?;
    Some(safe(format!("One step is left: {}.", finding.diagnostic.message)))
}

/// The sentences on what the run was not asked to take.
fn left_behind(report: &Report) -> Option<String> {
    let counts = listed(report.left.iter().map(|(part, &count)| counted(count, part.noun())), "and");
    let parts = Vec::from_iter(report.left.keys().map(ToString::to_string)).join(",");
    let flag = if report.left.len() > 2 { "all" } else { &parts };
    let command = || safe(format!("{} --include {flag}", same_command_that_writes().join(" ")));
    (!report.left.is_empty()).then(|| format!("Left behind: {counts}. `{}` takes the rest along.", command()))
}
