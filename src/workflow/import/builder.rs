//! A package while it is put together. The module of each kind of part adds its method.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::placement::PackagePlan;
use super::references::References;
use crate::collections::{HashMap, HashSet};
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, position};
use crate::discover::package::Package;
use crate::files::with_slashes;
use crate::host::FileKind;
use crate::host::package::{PackageLayout, PartPlace};
use crate::plan::{Bundle, Outcome, RunContext};
use crate::translate::Translator;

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
    #[strum(serialize = "language server")]
    LanguageServer,
    Workflow,
    #[strum(serialize = "context file")]
    Context,
}

impl From<FileKind> for Counted {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::Agent => Self::Agent,
            FileKind::Command => Self::Command,
            FileKind::Skill => Self::Skill,
            FileKind::Rule => Self::Context,
        }
    }
}

pub(super) struct Builder<'a> {
    pub converter: &'a Converter<'a>,
    pub target: &'a PackageLayout,
    context: &'a RunContext,
    pub package: Package<'a>,
    pub references: References<'a>,
    pub bundle: Bundle<'a>,
    /// How many it has of each kind of part that it has.
    pub counts: BTreeMap<Counted, usize>,
    /// What is wrong with the package as a whole, which is said of its manifest.
    pub losses: Vec<Diagnostic>,
    /// Of what gives no file.
    pub left_out: Vec<Outcome>,
    /// The source's files that were converted, and so are not copied.
    pub used: HashSet<PathBuf>,
}

impl<'a> Builder<'a> {
    pub fn new(
        converter: &'a Converter<'a>,
        target: &'a PackageLayout,
        context: &'a RunContext,
        package: Package<'a>,
        references: References<'a>,
        bundle: Bundle<'a>,
    ) -> Self {
        let (counts, losses, left_out, used) = Default::default();
        Self { converter, target, context, package, references, bundle, counts, losses, left_out, used }
    }

    /// `rivals` has the files of the agents that the target has already. Nothing in `output` is copied.
    pub fn add_all(&mut self, placement: PackagePlan, rivals: &HashMap<String, PathBuf>, output: &Path) {
        let PackagePlan { parts, settings, servers, .. } = placement;
        self.used.extend(settings.files.iter().chain([&self.package.layout.manifest]).cloned());
        self.add_parts(&parts, rivals);
        self.add_workflows();
        let context = self.add_context();
        self.add_assets(&parts, output);
        self.add_manifest(settings, &servers, context);
    }

    /// For servers and hooks, which a host reads in a package as it does elsewhere.
    pub fn translator(&self) -> Translator<'a> {
        Translator::new(
            self.package.host.outside_package(),
            self.converter.to.outside_package(),
            &self.converter.choices,
        )
    }

    /// They are reported for the manifest, so one that is about another file has to name it.
    pub fn report_of(&mut self, file: &Path, losses: impl IntoIterator<Item = Diagnostic>) {
        let place = if *file == self.package.layout.manifest {
            String::new()
        } else {
            format!(" (see {})", with_slashes(file))
        };
        self.losses.extend(losses.into_iter().map(|loss| Diagnostic { message: loss.message + &place, ..loss }));
    }

    /// Counts a kind of part that does not work in the target just like that.
    pub fn count_with_caveat(&mut self, part: Counted, number: usize, place: &PartPlace) {
        self.count(part, number);
        if let Some(caveat) = place.caveat.as_ref().filter(|_| number > 0) {
            self.losses
                .push(Diagnostic::new(Code::NeedsSetup, format!("{} {caveat}", self.converter.to)).about(&place.key));
        }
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
        self.context.admits(&mut diagnostics);
        Outcome { text, ..Outcome::without_result(source, diagnostics) }
    }

    /// Whether there is a package worth writing. Under `--strict`, one that lacks a file is not.
    pub fn is_whole(&self) -> bool {
        let parts = self.bundle.files.values().map(|file| &file.outcome);
        !parts.chain(self.left_out.iter().filter(|_| self.context.strict)).any(Outcome::has_failed)
    }
}
