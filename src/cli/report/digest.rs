//! Many diagnostics on one screen: a row for each kind, in sections by what they mean to the reader.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use super::Kind;
use super::concern::{Concern, phrase};
use super::finding::{Finding, commonest_subjects};
use super::paths::Paths;
use crate::cli::terminal::{BOLD, DIM, counted, paint, safe, style_of};
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Loss, Severity};

/// A conversion's digest folds a section's warnings after so many rows. The source's faults are old, and get fewer.
const MOST_ROWS: usize = 7;
const MOST_SOURCE_FAULTS: usize = 3;
/// How many files an error lists, if they are what the user asked about, and if they are not.
const MOST_ASKED_FOR: usize = 20;
const MOST_OTHERS: usize = 3;
/// In characters, for a row's examples.
const ROOM_FOR_EXAMPLES: usize = 28;

/// The diagnostics of one code and one severity.
struct Row<'r> {
    concern: Concern,
    severity: Severity,
    code: Code,
    findings: Vec<Finding<'r>>,
}

/// The sections that have anything to say.
pub(super) fn digest(kind: Kind, findings: &[Finding], paths: &Paths) -> Vec<String> {
    let rows = rows(findings);
    let (folded, shown): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.concern == Concern::Nothing);
    let sections = shown.chunk_by(|one, other| one.concern == other.concern);
    let mut sections: Vec<_> = sections.map(|rows| section(kind, rows, paths)).collect();
    sections.extend((!findings.is_empty()).then(|| footnote(&folded)));
    sections
}

/// By section, and in each the gravest and commonest first.
fn rows<'r>(findings: &[Finding<'r>]) -> Vec<Row<'r>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &finding in findings {
        let diagnostic = finding.diagnostic;
        groups.entry((Concern::of(diagnostic), diagnostic.severity, diagnostic.code)).or_default().push(finding);
    }
    let row = |((concern, severity, code), findings)| Row { concern, severity, code, findings };
    let mut rows: Vec<_> = groups.into_iter().map(row).collect();
    rows.sort_by_cached_key(|row| (row.concern, row.severity, !row.is_grave(), Reverse(row.files().len())));
    rows
}

/// `rows` are of one concern, and there is at least one.
fn section(kind: Kind, rows: &[&Row], paths: &Paths) -> String {
    let title = match (rows[0].concern, kind) {
        (Concern::Decision, _) => "Needs your decision",
        (Concern::Difference, _) => "Now behaves differently",
        (_, Kind::Conversion) => "Was already broken in the source",
        _ => "Does not work as it is written",
    };
    let must_show = rows.iter().filter(|row| row.is_grave() || kind != Kind::Conversion).count();
    let fitting = must_show.max(if rows[0].concern == Concern::SourceFault { MOST_SOURCE_FAULTS } else { MOST_ROWS });
    // Folding a single row would save nothing.
    let (shown, folded) = rows.split_at(if rows.len() > fitting + 1 { fitting } else { rows.len() });
    let mut text = paint(BOLD, title) + "\n";
    text.extend(shown.iter().map(|row| row.headline() + &row.details(kind, paths)));
    if !folded.is_empty() {
        text += &format!("{}\n", paint(DIM, format!("      Also: {}", counts(folded))));
    }
    text
}

/// The codes of the rows, each with its number of files.
fn counts(rows: &[&Row]) -> String {
    Vec::from_iter(rows.iter().map(|row| format!("{} ({})", row.code, row.files().len()))).join(", ")
}

fn footnote(needing_nothing: &[&Row]) -> String {
    let remarks = match needing_nothing.iter().map(|row| row.findings.len()).sum() {
        0 => String::new(),
        count => format!("Folded away: {}, with nothing for you to do.\n", counted(count, "remark")),
    };
    paint(DIM, remarks + "Add -v to see every file. `agentconv explain CODE` says what to do about a code.") + "\n"
}

impl Row<'_> {
    /// Whether the work failed, or an agent can do more than its author meant.
    fn is_grave(&self) -> bool {
        self.severity == Severity::Error
            || matches!(self.code, Code::LimitLost | Code::VoidRestriction)
            || self.findings.iter().any(|finding| finding.diagnostic.loss == Some(Loss::Widened))
    }

    fn files(&self) -> IndexSet<&Path> {
        self.findings.iter().map(|finding| finding.outcome.source.as_path()).collect()
    }

    fn headline(&self) -> String {
        let files = self.files().len();
        let count = paint(style_of(self.severity), format!("{files:>5}"));
        let noun = if files == 1 { "file" } else { "files" };
        let (examples, code) = match self.severity {
            Severity::Error => (String::new(), format!("error[{}]", self.code)),
            _ => (format!(": {}", self.examples()), format!("[{}]", self.code)),
        };
        format!("{count} {noun} {}{examples}  {}\n", phrase(self.code, self.concern), paint(DIM, code))
    }

    /// The commonest subjects, or the files' names where that tells more.
    fn examples(&self) -> String {
        let (subjects, files) = (commonest_subjects(&self.findings), self.files());
        let tell_little = match self.code {
            Code::HostSkips | Code::ToolsJoined | Code::MemoryPrompted => true,
            _ => subjects.is_empty() || (files.len() == 1 && !self.is_grave()),
        };
        let names: Vec<_> = if tell_little {
            files.iter().map(|path| safe(path.file_name().unwrap_or(path.as_os_str()).display())).collect()
        } else {
            subjects.into_iter().map(safe).collect()
        };
        let mut length = 0;
        let fitting = names.iter().take_while(|name| {
            length += name.chars().count() + ", ".len();
            length <= ROOM_FOR_EXAMPLES
        });
        let shown = fitting.count().max(1);
        let cut = |name: &String| name.chars().take(2 * ROOM_FOR_EXAMPLES).collect::<String>();
        Vec::from_iter(names.iter().take(shown).map(cut).chain((shown < names.len()).then(|| "…".to_owned())))
            .join(", ")
    }

    /// For errors, the files and what to do.
    fn details(&self, kind: Kind, paths: &Paths) -> String {
        if self.severity != Severity::Error {
            return String::new();
        }
        let is_asked_for = kind != Kind::Conversion || matches!(self.code, Code::OutOfDate | Code::Conflict);
        let most = if is_asked_for { MOST_ASKED_FOR } else { MOST_OTHERS };
        let first_message = &self.findings[0].diagnostic.message;
        let is_uniform =
            self.findings.len() > 1 && self.findings.iter().all(|it| it.diagnostic.message == *first_message);
        let line = |finding: &Finding| match is_uniform {
            true => finding.place(paths),
            false => format!("{}: {}", finding.place(paths), paths.shorten(&finding.diagnostic.message)),
        };
        let mut lines: Vec<_> = self.findings.iter().take(most).map(line).collect();
        if let Some(last) = lines.last_mut().filter(|_| self.findings.len() > most) {
            *last += &format!(", and {} more", self.findings.len() - most);
        }
        lines.extend(is_uniform.then(|| format!("In each: {}", paths.shorten(first_message))));
        lines.push(self.code.advice().to_owned());
        lines.iter().map(|line| format!("        {line}\n")).collect()
    }
}
