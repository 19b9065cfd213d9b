//! What happens to each file on disk. Writing, `--diff` and `--check` are three views of it.

mod batch;
mod change;
mod folder;
pub(crate) mod in_place;
mod survey;
mod verdict;
pub(crate) mod write;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;
use similar::TextDiff;

pub(crate) use self::batch::Batch;
pub(crate) use self::folder::Folder;
pub(crate) use self::survey::Complete;
use crate::convert::{Converter, Draft, Source};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::{self, Problem};
use crate::host::{Host, Level};
use crate::record::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Created,
    Updated,
    Unchanged,
    Skipped,
    Conflict,
    Failed,
}

/// What became of one file, or would in a run that writes.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub source: PathBuf,
    pub destination: Option<PathBuf>,
    pub status: Status,
    pub diagnostics: Vec<Diagnostic>,
    /// The name of the agent at the destination.
    pub name: Option<String>,
    pub diff: Option<String>,
    /// The text that the diagnostics point into, if the report is to show it.
    pub text: Option<String>,
}

impl Outcome {
    pub fn new(source: &Path, status: Status, diagnostics: Vec<Diagnostic>) -> Self {
        Self { source: source.to_owned(), destination: None, status, diagnostics, name: None, diff: None, text: None }
    }

    /// The outcome of a file that gave no result.
    pub fn without_result(source: &Path, diagnostics: Vec<Diagnostic>) -> Self {
        let status = if diagnostics.iter().any(Diagnostic::is_error) { Status::Failed } else { Status::Skipped };
        Self::new(source, status, diagnostics)
    }

    pub fn fail(&mut self, error: Diagnostic) {
        self.status = if error.code == Code::Conflict { Status::Conflict } else { Status::Failed };
        self.diagnostics.push(error);
    }

    /// Whether source and destination were out of step.
    pub fn has_drifted(&self) -> bool {
        matches!(self.status, Status::Created | Status::Updated)
            || self.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::DestinationEdited)
    }
}

impl From<Problem> for Outcome {
    fn from((path, diagnostic): Problem) -> Self {
        Self::without_result(&path, vec![diagnostic])
    }
}

/// What the flags say of all files.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub write: bool,
    pub diff: bool,
    pub force: bool,
    pub strict: bool,
    pub ignored: Vec<Code>,
    /// Whether outcomes keep their source's text.
    pub snippets: bool,
}

impl Policy {
    /// Takes out what is switched off, and adds the error of `--strict`. Says whether the file may be written.
    pub fn admits(&self, diagnostics: &mut Vec<Diagnostic>) -> bool {
        diagnostics.retain(|diagnostic| diagnostic.is_error() || !self.ignored.contains(&diagnostic.code));
        if self.strict && diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            let loss = diagnostics.iter().find(|diagnostic| diagnostic.loss.is_some());
            let message = |loss: &Diagnostic| format!("not written, because --strict accepts no loss ({})", loss.code);
            diagnostics.extend(loss.map(|loss| Diagnostic::new(Code::StrictLoss, message(loss))));
        }
        !diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The unified diff from one file to another, if it was asked for.
    pub fn diff(&self, (old_path, old): (&Path, &str), (new_path, new): (&Path, &str)) -> Option<String> {
        // Past the time limit a diff is still right, only longer than need be.
        let diff = self.diff.then(|| TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new))?;
        Some(diff.unified_diff().header(&old_path.to_string_lossy(), &new_path.to_string_lossy()).to_string())
    }
}

/// A file to work on.
pub(crate) struct Input<'h> {
    pub path: PathBuf,
    /// Below its agents folder. It is empty for standard input.
    pub relative: PathBuf,
    pub level: Option<Level>,
    /// The host whose folder it lies in.
    pub host: Option<Host<'h>>,
    /// The text, where that is not the content of the file at `path`.
    pub text: Option<String>,
    /// Which of a batch's folders its result goes to.
    pub folder: usize,
}

/// An input with its result.
pub(crate) struct Converted {
    pub source: String,
    pub draft: Draft,
    pub outcome: Outcome,
}

impl<'h> Input<'h> {
    pub fn new(path: &Path, host: Option<Host<'h>>) -> Self {
        Self { path: path.to_owned(), relative: PathBuf::new(), level: None, host, text: None, folder: 0 }
    }

    pub fn read(&self) -> Result<String, Box<Outcome>> {
        self.text
            .clone()
            .map_or_else(|| files::read(&self.path), Ok)
            .map_err(|error| Box::new(Outcome::without_result(&self.path, vec![error])))
    }

    /// `name` is the name that the result must have, if its own is taken.
    pub fn convert(
        &self,
        converter: &Converter,
        policy: &Policy,
        name: Option<&str>,
    ) -> Result<Converted, Box<Outcome>> {
        let source = self.read()?;
        let (draft, mut diagnostics) = converter.draft(&Source {
            text: &source,
            host: self.host,
            place: Place::new(self.level, &self.relative),
            name,
        });
        let draft = draft.filter(|_| policy.admits(&mut diagnostics));
        diagnostics.shrink_to_fit();
        let outcome = Outcome {
            text: policy.snippets.then(|| source.clone()),
            ..Outcome::without_result(&self.path, diagnostics)
        };
        match draft {
            Some(draft) => Ok(Converted {
                outcome: Outcome { status: Status::Created, name: Some(draft.name.clone()), ..outcome },
                source,
                draft,
            }),
            None => Err(Box::new(outcome)),
        }
    }
}

/// Maps in parallel, unless starting the threads would take longer than the work.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 16 { items.into_iter().map(work).collect() } else { items.into_par_iter().map(work).collect() }
}
