//! The report for a person. A few diagnostics are shown in their sources, and many in a digest.

use super::Kind;
use super::closing::{closing, idle_line};
use super::digest::digest;
use super::finding::Finding;
use super::paths::Paths;
use super::{Report, diff};
use crate::cli::args::Global;
use crate::cli::terminal::Stream;
use crate::cli::terminal::counted;
use crate::diagnostic::Code;
use crate::diagnostic::Severity;
use crate::plan::FEW;
use crate::plan::Status;

/// Up to so many diagnostics are shown in their sources.
const MOST_SNIPPETS: usize = 20;
/// A run with nothing to do names so many agents that share a name.
const MOST_DOUBLES: usize = 10;
const MOST_UNTIED: usize = 3;

pub(super) fn render(report: &Report, global: &Global, paths: &Paths) -> String {
    if report.is_idle() && !global.verbose && !global.quiet && !report.outcomes.is_empty() {
        // Of two agents with one name the host loads only one, which is worth saying on every run.
        let doubles = report.with_code(Code::DuplicateName);
        let lines = doubles.iter().take(MOST_DOUBLES).map(|finding| finding.one_line(paths));
        return lines.chain([idle_line(report, paths)]).collect();
    }
    let mut findings: Vec<_> = report.findings().filter(|it| !global.quiet || it.diagnostic.is_error()).collect();
    let is_brief = !global.verbose && report.kind == Kind::Conversion && report.outcomes.len() > FEW;
    let untied: Vec<_> = findings.extract_if(.., |it| is_brief && it.is_untied()).collect();
    let hides_old = is_brief && !report.fails_on_warning;
    let old = findings
        .extract_if(.., |it| hides_old && it.is_old())
        .filter(|it| it.diagnostic.severity == Severity::Warning)
        .count();
    let diffs: String =
        report.outcomes.iter().filter_map(|outcome| outcome.diff.as_deref()).map(diff::render).collect();
    let one_by_one = || findings.iter().map(|finding| finding.one_line(paths)).collect::<String>();
    if global.quiet {
        return diffs + &untied_lines(&untied, paths) + &one_by_one();
    }
    let mut sections = vec![diffs, untied_lines(&untied, paths)];
    let changed = report.outcomes.len() - report.with_status(Status::Unchanged);
    if report.names_each || (is_brief && changed <= FEW && findings.len() <= FEW) {
        sections.push(one_by_one());
    } else if report.outcomes.len() <= FEW && findings.len() <= MOST_SNIPPETS {
        sections.extend(findings.iter().map(|finding| finding.snippet(paths)));
    } else if global.verbose {
        sections.push(one_by_one());
    } else {
        sections.extend(digest(report.kind, &findings, paths));
    }
    if old > 0 {
        sections.push(format!("The unchanged files have {}, as before. -v lists them.\n", counted(old, "warning")));
    }
    // Beside a result on standard output, silence means that all is well.
    if report.stream == Stream::Out || report.outcomes.len() > 1 {
        sections.push(closing(report, global.verbose, paths));
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// A repository may have hundreds of copies, and one command settles them all.
fn untied_lines(untied: &[Finding], paths: &Paths) -> String {
    let mut lines: String = untied.iter().take(MOST_UNTIED).map(|finding| finding.one_line(paths)).collect();
    if untied.len() > MOST_UNTIED {
        lines +=
            &format!("There are {} more such copies. `agentconv adopt` ties them all.\n", untied.len() - MOST_UNTIED);
    }
    lines
}
