//! What all steps of one run share: the flags, and its view of the disk.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::outcome::Outcome;
use crate::collections::{HashMap, HashSet};
use crate::convert::Bearing;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::discover::{Environment, HostFolder, bearing_in};
use crate::disk::{Change, Disk, History, unified_diff};
use crate::parallel::lock;

/// Up to so many files, the text report shows each diagnostic in its source.
pub(crate) const FEW: usize = 5;

#[derive(Default)]
pub(crate) struct RunContext {
    pub diff: bool,
    pub force: bool,
    pub strict: bool,
    pub ignored: Vec<Code>,
    /// Whether outcomes keep their source's text.
    pub snippets: AtomicBool,
    /// Whether edits go both ways. A conflict then has its diff unasked, and no `--force` to offer.
    pub is_sync: bool,
    /// Without one, the skills of agents are not looked for.
    pub environment: Option<Environment>,
    pub disk: Disk,
    pub history: History,
    /// The hosts' folders whose settings ask about the calls that no rule names, or will once the run is over.
    pub asking_folders: HashSet<PathBuf>,
    /// By the host's folder.
    pub bearings: Mutex<HashMap<PathBuf, Arc<Bearing>>>,
}

impl RunContext {
    /// Whether the run changes files, and is no preview.
    pub fn writes(&self) -> bool {
        self.disk.is_real()
    }

    /// The same for a job on so many `files`. The report on a few shows each diagnostic in its source.
    pub fn for_files(self, files: usize) -> Self {
        self.expect_files(files);
        self
    }

    /// The same for the next step of a job.
    pub fn expect_files(&self, files: usize) {
        self.snippets.store(files <= FEW, Ordering::Relaxed);
    }

    pub fn keeps_texts(&self) -> bool {
        self.snippets.load(Ordering::Relaxed)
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

    /// Makes the one change that `outcome` tells of. If it is refused, the outcome says that instead.
    pub fn commit(&self, change: Change, outcome: &mut Outcome) {
        match self.disk.commit(vec![change]) {
            Ok(notes) => outcome.diagnostics.extend(notes.into_iter().map(|(_, note)| note)),
            Err((_, reason)) => outcome.refuse(reason),
        }
    }

    /// The same, with its diff if that was asked for.
    pub fn show_and_commit(&self, change: Change, outcome: &mut Outcome) {
        if self.diff {
            outcome.diff = change.diff((&change.path, ""));
        }
        self.commit(change, outcome);
    }

    /// What the settings in a host's folder say of its items. They are read once.
    pub fn bearing_in(&self, folder: &HostFolder, environment: &Environment) -> Arc<Bearing> {
        lock(&self.bearings)
            .entry(folder.path.clone())
            .or_insert_with(|| Arc::new(bearing_in(folder, environment, &self.disk)))
            .clone()
    }

    /// Whether git shows that somebody deleted the missing file at `path`, which belongs to the host's folder `own`.
    pub fn shows_as_deleted(&self, own: &Path, path: &Path) -> bool {
        self.history.shows_as_deleted(&self.disk, own, path)
    }
}
