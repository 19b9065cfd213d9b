//! What the flags say of all files.

use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use super::disk::Disk;
use super::history::History;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::discover::Environment;

/// Up to so many files, the text report shows each diagnostic in its source.
pub(crate) const FEW: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Policy {
    pub diff: bool,
    pub force: bool,
    pub strict: bool,
    pub ignored: Vec<Code>,
    /// Whether outcomes keep their source's text.
    pub snippets: bool,
    /// Whether edits go both ways. A conflict then has its diff unasked, and no `--force` to offer.
    pub is_sync: bool,
    /// Without one, the skills of agents are not looked for.
    pub environment: Option<Environment>,
    pub disk: Disk,
    pub history: History,
}

impl Policy {
    /// Whether the run changes files, and is no preview.
    pub fn writes(&self) -> bool {
        self.disk.is_real()
    }

    /// The same for a job on so many `files`. The report on a few shows each diagnostic in its source.
    pub fn for_files(self, files: usize) -> Self {
        Self { snippets: files <= FEW, ..self }
    }

    /// Takes out what is switched off. An error that stops a conversion stays.
    pub fn silence(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| diagnostic.is_error() || !self.ignored.contains(&diagnostic.code));
    }

    /// Takes out what is switched off, and adds the error of `--strict`. Says whether the file may be written.
    pub fn admits(&self, diagnostics: &mut Vec<Diagnostic>) -> bool {
        self.silence(diagnostics);
        if self.strict && diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            let loss = diagnostics.iter().find(|diagnostic| diagnostic.loss.is_some());
            let message = |loss: &Diagnostic| format!("not written, because --strict accepts no loss ({})", loss.code);
            diagnostics.extend(loss.map(|loss| Diagnostic::new(Code::StrictLoss, message(loss))));
        }
        !diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The unified diff from one file to another, if it was asked for.
    pub fn diff(&self, old: (&Path, &str), new: (&Path, &str)) -> Option<String> {
        self.diff.then(|| unified_diff(old, new))
    }
}

pub(super) fn unified_diff((old_path, old): (&Path, &str), (new_path, new): (&Path, &str)) -> String {
    // A line break in a name would start a line of the diff.
    let name = |path: &Path| {
        let name = path.to_string_lossy();
        if name.contains(char::is_control) { format!("{name:?}") } else { name.into_owned() }
    };
    // Past the time limit a diff is still right, only longer than need be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.unified_diff().header(&name(old_path), &name(new_path)).to_string()
}
