//! The report for a person. A few diagnostics are shown in their sources, and many in a digest.

use super::closing::{closing, idle_line};
use super::digest::digest;
use super::paths::Paths;
use super::{Report, diff};
use crate::cli::args::Global;
use crate::cli::terminal::Stream;
use crate::diagnostic::Code;
use crate::plan::FEW;

/// Up to so many diagnostics are shown in their sources.
const MOST_SNIPPETS: usize = 20;
/// A run with nothing to do names so many agents that share a name.
const MOST_DOUBLES: usize = 10;

pub(super) fn render(report: &Report, global: &Global, paths: &Paths) -> String {
    if report.is_idle() && !global.verbose && !global.quiet && !report.outcomes.is_empty() {
        // Of two agents with one name the host loads only one, which is worth saying on every run.
        let doubles = report.with_code(Code::DuplicateName);
        let lines = doubles.iter().take(MOST_DOUBLES).map(|finding| finding.one_line(paths));
        return lines.chain([idle_line(report, paths)]).collect();
    }
    let findings: Vec<_> = report.findings().filter(|it| !global.quiet || it.diagnostic.is_error()).collect();
    let diffs: String =
        report.outcomes.iter().filter_map(|outcome| outcome.diff.as_deref()).map(diff::render).collect();
    let one_by_one = || findings.iter().map(|finding| finding.one_line(paths)).collect::<String>();
    if global.quiet {
        return diffs + &one_by_one();
    }
    let mut sections = vec![diffs];
    if report.outcomes.len() <= FEW && findings.len() <= MOST_SNIPPETS {
        sections.extend(findings.iter().map(|finding| finding.snippet(paths)));
    } else if global.verbose {
        sections.push(one_by_one());
    } else {
        sections.extend(digest(report.kind, &findings, paths));
    }
    // Beside a result on standard output, silence means that all is well.
    if report.stream == Stream::Out || report.outcomes.len() > 1 {
        sections.push(closing(report, global.verbose, paths));
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}
