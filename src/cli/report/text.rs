//! The report for a person. A few diagnostics are shown in their sources, and many by their kinds.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::Style;

use super::{Kind, Report, diff};
use crate::cli::args::Global;
use crate::cli::terminal::{BOLD, DIM, GREEN, RED, Stream, YELLOW, counted, paint, safe, steers, style_of};
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Safety, Severity, listed};
use crate::plan::{Outcome, Status};
use crate::workflow::FEW;

/// Up to so many diagnostics are shown one by one.
const MOST_SHOWN: usize = 20;

type Finding<'r> = (&'r Outcome, &'r Diagnostic);

pub(super) fn render(report: &Report, global: &Global) -> String {
    let findings: Vec<_> =
        report.diagnostics().filter(|(_, diagnostic)| !global.quiet || diagnostic.is_error()).collect();
    let is_few = report.outcomes.len() <= FEW;
    let mut sections =
        vec![report.outcomes.iter().filter_map(|outcome| outcome.diff.as_deref()).map(diff::render).collect()];
    if global.quiet {
        sections.push(findings.iter().copied().map(one_line).collect());
        return sections.concat();
    }
    if report.is_idle() && !global.verbose && !report.outcomes.is_empty() {
        return idle_line(report);
    }
    if is_few && findings.len() <= MOST_SHOWN {
        sections.extend(findings.iter().copied().map(snippet));
    } else if global.verbose {
        sections.push(findings.iter().copied().map(one_line).collect());
    } else {
        let (errors, others): (Vec<_>, Vec<_>) =
            findings.iter().copied().partition(|(_, diagnostic)| diagnostic.is_error());
        sections.extend([by_kind(&others), decisions(&errors)]);
    }
    // Beside a result on standard output, silence means that all is well.
    if report.stream == Stream::Out || report.outcomes.len() > 1 {
        let changed = report.outcomes.len() - report.with_status(Status::Unchanged);
        let is_listed = |outcome: &&Outcome| {
            report.kind != Kind::Findings
                && (outcome.destination.is_some() || outcome.status != Status::Created)
                && (global.verbose || (changed <= FEW && outcome.status != Status::Unchanged))
        };
        let files: String = report.outcomes.iter().filter(is_listed).map(file_line).collect();
        sections.push(
            files
                + &summary(report)
                + &fixable(report, &findings)
                + &next_steps(report)
                + &left_behind(report).map_or(String::new(), |line| line + "\n"),
        );
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// The warnings are those of the run that wrote the files, so they are only counted.
fn idle_line(report: &Report) -> String {
    let warnings = match report.with_severity(Severity::Warning) {
        0 => String::new(),
        count => format!(" -v lists {}.", counted(count, "warning")),
    };
    let left = left_behind(report).map_or(String::new(), |sentence| format!(" {sentence}"));
    format!(
        "{}: {} unchanged, nothing to do.{warnings}{left}\n",
        paint(BOLD, safe(&report.title)),
        report.with_status(Status::Unchanged)
    )
}

fn place((outcome, diagnostic): Finding) -> String {
    let path = safe(outcome.source.display());
    if diagnostic.span.is_some() || diagnostic.line > 1 {
        format!("{path}:{}:{}", diagnostic.line, diagnostic.column)
    } else {
        path
    }
}

fn heading(severity: Severity, code: Code) -> String {
    paint(style_of(severity), format!("{severity}[{code}]"))
}

fn one_line(finding: Finding) -> String {
    let (_, diagnostic) = finding;
    format!("{}: {}: {}\n", place(finding), heading(diagnostic.severity, diagnostic.code), safe(&diagnostic.message))
}

fn snippet(finding: Finding) -> String {
    let (outcome, diagnostic) = finding;
    let Some((text, span)) = outcome.text.as_ref().zip(diagnostic.span.as_ref()) else { return one_line(finding) };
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
        .path(safe(outcome.source.display()))
        .annotation(annotation);
    Renderer::styled()
        .render(&[level.primary_title(safe(&diagnostic.message)).id(diagnostic.code.name()).element(snippet)])
        + "\n"
}

fn by_kind(findings: &[Finding]) -> String {
    let mut kinds: BTreeMap<_, Vec<Finding>> = BTreeMap::new();
    for &finding in findings {
        kinds.entry((finding.1.severity, finding.1.code)).or_default().push(finding);
    }
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|((severity, _), findings)| (*severity, Reverse(findings.len())));
    let hint = if findings.len() > kinds.len() {
        paint(DIM, "-v lists each of these, and `agentconv explain CODE` says more.") + "\n"
    } else {
        String::new()
    };
    kinds.iter().map(|((severity, code), findings)| one_kind(*severity, *code, findings)).collect::<String>() + &hint
}

/// A tally of `findings`, which is not empty, with an example of its commonest subject.
fn one_kind(severity: Severity, code: Code, findings: &[Finding]) -> String {
    let heading = heading(severity, code);
    let files = counted(findings.chunk_by(|one, other| std::ptr::eq(one.0, other.0)).count(), "file");
    if code == Code::NotAnAgent {
        let paths = listed(findings.iter().map(|(outcome, _)| safe(outcome.source.display())), "and");
        return format!("{heading} {files} skipped: {paths}\n");
    }
    let subjects = commonest(findings);
    let first = subjects.first().map(|(subject, _)| *subject);
    let example = findings.iter().find(|(_, found)| found.subject.as_deref() == first).unwrap_or(&findings[0]);
    let (place, message) = (place(*example), safe(&example.1.message));
    let mut text = format!("{heading} {}{}\n  {place}: {message}\n", paint(BOLD, files), tally(&subjects));
    if !example.1.is_fixed {
        text += &format!("  {}\n", paint(DIM, format!("What to do: {}", code.advice())));
    }
    text
}

fn tally(subjects: &[(&str, usize)]) -> String {
    if subjects.len() < 2 {
        return String::new();
    }
    let spell =
        |(subject, count): &(&str, usize)| format!("{} ({count})", safe(subject.chars().take(30).collect::<String>()));
    let shown: Vec<_> = subjects.iter().take(4).map(spell).collect();
    format!(": {}{}", shown.join(", "), if subjects.len() > shown.len() { ", …" } else { "" })
}

fn commonest<'r>(findings: &[Finding<'r>]) -> Vec<(&'r str, usize)> {
    let mut counts = HashMap::default();
    findings
        .iter()
        .filter_map(|(_, diagnostic)| diagnostic.subject.as_deref())
        .for_each(|subject| *counts.entry(subject).or_insert(0) += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(subject, count)| (Reverse(count), subject));
    counts
}

/// The errors, each with its file, below what to do about their kind.
fn decisions(errors: &[Finding]) -> String {
    let mut kinds: BTreeMap<_, Vec<Finding>> = BTreeMap::new();
    errors.iter().for_each(|&finding| kinds.entry(finding.1.code).or_default().push(finding));
    let describe = |(code, findings): (Code, Vec<Finding>)| {
        let mut lines: String = findings
            .iter()
            .take(MOST_SHOWN)
            .map(|&finding| format!("  {}: {}\n", place(finding), safe(&finding.1.message)))
            .collect();
        if findings.len() > MOST_SHOWN {
            lines += &format!("  … and {} more, which -v lists\n", findings.len() - MOST_SHOWN);
        }
        format!("{} {}\n{lines}", heading(Severity::Error, code), code.advice())
    };
    kinds.into_iter().map(describe).collect()
}

fn file_line(outcome: &Outcome) -> String {
    let style = match outcome.status {
        Status::Created | Status::Updated | Status::Removed => GREEN,
        Status::Unchanged => Style::new(),
        Status::Skipped => YELLOW,
        Status::Conflict | Status::Failed => RED,
    };
    format!(
        "{} {}\n",
        paint(style.bold(), format!("{:>9}", outcome.status)),
        safe(outcome.destination.as_ref().unwrap_or(&outcome.source).display())
    )
}

fn summary(report: &Report) -> String {
    let severities =
        [Severity::Error, Severity::Warning].map(|severity| (report.with_severity(severity), severity.to_string()));
    let problems: Vec<_> =
        severities.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
    if report.kind != Kind::Conversion && report.outcomes.is_empty() {
        return "Found no agent files. Without paths, only this project's agent folders are searched.\n".to_owned();
    }
    if report.kind == Kind::Findings {
        let result = if problems.is_empty() { "no problems".to_owned() } else { problems.join(", ") };
        return format!("{}: {result}.\n", paint(BOLD, format!("Checked {}", counted(report.outcomes.len(), "file"))));
    }
    let statuses =
        Status::ALL.into_iter().map(|status| (report.with_status(status), status)).filter(|(count, _)| *count > 0);
    let counts: Vec<_> = statuses
        .map(
            |(count, status)| {
                if status == Status::Conflict { counted(count, "conflict") } else { format!("{count} {status}") }
            },
        )
        .collect();
    let details = [counts.join(", "), problems.join(", ")]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("; ");
    let details = if details.is_empty() { "nothing to do" } else { &details };
    format!(
        "{}: {details}.{}\n",
        paint(BOLD, safe(&report.title)),
        if report.is_preview { " This was a preview: nothing was written." } else { "" }
    )
}

fn fixable(report: &Report, findings: &[Finding]) -> String {
    let count = |safety| {
        findings
            .iter()
            .filter(|(_, diagnostic)| diagnostic.fix.as_ref().is_some_and(|fix| fix.safety == safety))
            .count()
    };
    let commands = [
        (Safety::Safe, "`agentconv upgrade` fixes"),
        (Safety::Unsafe, "`agentconv upgrade --unsafe-fixes` changes behaviour to fix"),
    ];
    let offered = commands
        .into_iter()
        .filter(|(safety, _)| count(*safety) > 0 && (report.kind == Kind::Findings || *safety == Safety::Unsafe));
    offered.map(|(safety, command)| format!("{command} {} of these.\n", count(safety))).collect()
}

fn next_steps(report: &Report) -> String {
    let commands: String = report.next_steps.iter().map(|command| format!("  {}\n", safe(command))).collect();
    if commands.is_empty() { commands } else { format!("To install:\n{commands}") }
}

/// The sentence on what the run was not asked to take.
fn left_behind(report: &Report) -> Option<String> {
    let counts = listed(report.left.iter().map(|(part, &count)| counted(count, part.noun())), "and");
    let parts = Vec::from_iter(report.left.keys().map(ToString::to_string)).join(",");
    let flag = if report.left.len() > 2 { "all" } else { &parts };
    (!report.left.is_empty()).then(|| format!("Left behind: {counts}. Add `--include {flag}` to take the rest along."))
}
