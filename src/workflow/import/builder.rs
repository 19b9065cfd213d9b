//! An extension while it is put together. The module of each kind of part adds its method.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::references::References;
use crate::collections::HashSet;
use crate::convert::Converter;
use crate::diagnostic::{Diagnostic, position};
use crate::discover::package::Package;
use crate::host::package::PackageLayout;
use crate::plan::{Bundle, Outcome, Policy};

/// What an import counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Counted {
    Agent,
    Command,
    Skill,
    Hook,
    #[strum(serialize = "MCP server")]
    Server,
}

pub(super) struct Builder<'a> {
    pub converter: &'a Converter<'a>,
    pub target: &'a PackageLayout,
    policy: &'a Policy,
    pub plugin: Package<'a>,
    pub references: References<'a>,
    pub bundle: Bundle<'a>,
    /// How many it has of each kind of part that it has.
    pub counts: BTreeMap<Counted, usize>,
    /// Of what gives no file.
    pub left_out: Vec<Outcome>,
    /// The plugin's files that were converted, and so are not copied.
    pub used: HashSet<PathBuf>,
}

impl<'a> Builder<'a> {
    pub fn new(
        converter: &'a Converter<'a>,
        target: &'a PackageLayout,
        policy: &'a Policy,
        plugin: Package<'a>,
        references: References<'a>,
        bundle: Bundle<'a>,
    ) -> Self {
        let (counts, left_out, used) = Default::default();
        Self { converter, target, policy, plugin, references, bundle, counts, left_out, used }
    }

    pub fn count(&mut self, part: Counted, number: usize) {
        if number > 0 {
            *self.counts.entry(part).or_default() += number;
        }
    }

    pub fn leave_out(&mut self, shown: &Path, reason: Diagnostic) {
        self.left_out.push(self.outcome(shown, None, vec![reason]));
    }

    /// `text` is what the spans of the `diagnostics` point into.
    pub fn outcome(&self, source: &Path, text: Option<String>, mut diagnostics: Vec<Diagnostic>) -> Outcome {
        if let Some(text) = text.as_ref().filter(|_| diagnostics.iter().any(|diagnostic| diagnostic.span.is_some())) {
            position(&mut diagnostics, text);
        }
        self.converter.weigh_widening(&mut diagnostics);
        self.policy.admits(&mut diagnostics);
        Outcome { text, ..Outcome::without_result(source, diagnostics) }
    }

    /// Whether there is an extension worth writing. Under `--strict`, one that lacks a file is not.
    pub fn is_whole(&self) -> bool {
        let parts = self.bundle.files.values().map(|file| &file.outcome);
        !parts.chain(self.left_out.iter().filter(|_| self.policy.strict)).any(Outcome::has_failed)
    }
}
