//! An extension while it is put together. The module of each kind of part adds its method.

use std::path::{Path, PathBuf};

use super::spelling::Spelling;
use super::{Extension, File, Importer, Move, Part};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic};
use crate::plan::Status;
use crate::plugin::Plugin;

pub(super) struct Builder<'a> {
    pub importer: &'a Importer<'a>,
    pub plugin: Plugin,
    pub spelling: Spelling,
    pub extension: Extension,
    /// The plugin's files that were converted, and so are not copied.
    pub used: HashSet<PathBuf>,
}

/// An agent, a command or a skill, before and after.
pub(super) struct Converted {
    pub original: String,
    /// There is none if it cannot be imported.
    pub text: Option<String>,
    /// These point into the original.
    pub diagnostics: Vec<Diagnostic>,
}

impl Converted {
    pub fn failed(original: String, reason: Diagnostic) -> Self {
        Self { original, text: None, diagnostics: vec![reason] }
    }
}

impl<'a> Builder<'a> {
    pub fn new(importer: &'a Importer<'a>, plugin: Plugin, spelling: Spelling, name: String) -> Self {
        let extension = Extension { name, ..Extension::default() };
        Self { importer, plugin, spelling, extension, used: HashSet::default() }
    }

    /// Adds a converted part, or the reason why there is none.
    pub fn add(&mut self, part: Part, place: &Move, converted: Converted) {
        let Move { source, destination } = place;
        let Converted { original, text, mut diagnostics } = converted;
        self.used.insert(source.clone());
        if self.extension.files.contains_key(destination) {
            let message = format!("another {part} is already {}", destination.display());
            diagnostics.push(Diagnostic::new(Code::BrokenPlugin, message));
        }
        let outcome = self.importer.outcome(&self.plugin.shown.join(source), Some(original), diagnostics);
        if text.is_none() || outcome.status == Status::Failed {
            return self.extension.left_out.push(outcome);
        }
        self.count(part, 1);
        self.extension.files.insert(destination.clone(), File { source: self.plugin.root.join(source), text, outcome });
    }

    pub fn count(&mut self, part: Part, number: usize) {
        if number > 0 {
            *self.extension.counts.entry(part).or_default() += number;
        }
    }

    pub fn leave_out(&mut self, shown: &Path, reason: Diagnostic) {
        self.extension.left_out.push(self.importer.outcome(shown, None, vec![reason]));
    }
}
