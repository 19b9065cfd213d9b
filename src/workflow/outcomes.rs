//! What a job came to.

use std::path::PathBuf;

use super::job::Left;
use crate::collections::{HashSet, IndexSet};
use crate::diagnostic::Code;
use crate::disk::Changes;
use crate::plan::{Outcome, RunContext};

/// What a job came to.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcomes {
    /// One for each file that was read, and for each that is left over from an earlier run.
    pub files: Vec<Outcome>,
    /// The folders that hold the results.
    pub folders: Vec<PathBuf>,
    /// How many packages an import has, and then how many parts of each kind, each with its noun.
    pub(crate) counts: Vec<(&'static str, usize)>,
    /// Where a migration looked, if it found nothing.
    pub(crate) searched: Option<String>,
    /// The command that installs each of an import's folders.
    pub(crate) install_commands: Vec<String>,
    pub(crate) left: Left,
    /// What no flag would take along, each by its name.
    pub(crate) unmoved: IndexSet<String>,
    /// What a sync wrote, and the titles of its hosts.
    pub(crate) changes: Changes,
    pub(crate) hosts: Vec<String>,
}

impl Outcomes {
    /// Ends a run. The diagnostics that are switched off go, and each caveat of a host is left only once.
    pub(crate) fn new(mut files: Vec<Outcome>, context: &RunContext) -> Self {
        context.disk.finish();
        let mut caveats = HashSet::default();
        for outcome in &mut files {
            context.silence(&mut outcome.diagnostics);
            outcome.diagnostics.retain(|it| {
                let is_caveat = matches!(it.code, Code::EnforcedDifferently | Code::HookAdapted)
                    || it.subject.as_deref() == Some("acknowledgement");
                !is_caveat || caveats.insert((it.code, it.subject.clone()))
            });
        }
        Self { files, ..Self::default() }
    }

    /// Whether no file failed or is in conflict.
    pub fn succeeded(&self) -> bool {
        !self.files.iter().any(Outcome::has_failed)
    }
}
