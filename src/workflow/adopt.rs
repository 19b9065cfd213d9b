//! Tying the copies that several hosts have of one agent, without changing what any of them says.

use std::path::{Path, PathBuf};

use super::error::WorkflowError;
use super::job::Converters;
use super::outcomes::Outcomes;
use super::site::Site;
use super::sync::Synchronization;
use super::workspace::Workspace;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::disk::Change;
use crate::host::FileKind;
use crate::pairing::{Lineage, Namesakes};
use crate::parallel;
use crate::plan::{Adoption, HAS_MORE, Input, Outcome, RunContext, Status, Tied};
use crate::read::Reading;

pub(crate) struct Adopting<'a> {
    /// The hosts, the levels and the parts are those that this would keep in step.
    pub sync: &'a Synchronization,
    /// The id of the host whose files become the originals.
    pub from: Option<&'a str>,
    /// Files or folders. Without any, all untied copies are adopted. With some, edited results are too.
    pub paths: &'a [PathBuf],
}

impl Adopting<'_> {
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let (from, sites) = (workspace.optional_host(self.from)?, self.sync.sites(workspace)?);
        if let Some(path) = self.paths.iter().find(|path| !workspace.absolute(path).exists()) {
            return Err(WorkflowError::in_options(format!("{} is not there", path.display())));
        }
        let (context, mut outcomes) = (workspace.run_context_for_own_folders(&self.sync.options), Vec::new());
        for site in &sites {
            let converters = Converters::among(&site.folders, workspace, &self.sync.options, &context.disk);
            for kind in FileKind::included(&self.sync.parts(workspace)) {
                let lineage = Lineage::trace(site.shelves(kind), None, &context.disk, &context.history);
                let preferred =
                    lineage.shelves.iter().position(|shelf| from.is_some_and(|it| it.id() == shelf.host.id()));
                let pairs = self.pairs(workspace, &lineage, preferred, &context);
                // The copies of one original take turns, since they may be hard links to one file.
                let adopt_all = |pairs: &[(usize, usize)]| {
                    let adopt_one = |&(copy, original): &_| adopt(&lineage, [copy, original], &converters, &context);
                    Vec::from_iter(pairs.iter().map(adopt_one))
                };
                let groups = pairs.chunk_by(|(_, one), (_, other)| one == other).collect();
                outcomes.extend(parallel::map(groups, adopt_all).into_iter().flatten());
            }
        }
        // A tool that the original lacks is what a reader has to see first.
        outcomes.sort_by_key(|outcome| !outcome.diagnostics.iter().any(|it| it.message.contains(HAS_MORE)));
        Ok(Outcomes { hosts: Site::titles(&sites), ..Outcomes::new(outcomes, &context) })
    }

    /// Each copy with its original, in the order of those.
    fn pairs(
        &self,
        workspace: &Workspace,
        lineage: &Lineage,
        preferred: Option<usize>,
        context: &RunContext,
    ) -> Vec<(usize, usize)> {
        let is_named = |file: usize| {
            let path = workspace.absolute(&lineage.path(file));
            self.paths.iter().any(|named| path.starts_with(workspace.absolute(named)))
        };
        let is_usable = |file: usize| !workspace.excludes(&lineage.path(file)) && !lineage.is_link_to_other(file);
        let mut pairs = Vec::new();
        for Namesakes { original, copies } in lineage.namesakes(&context.disk, preferred, is_usable) {
            let is_wanted = |&copy: &usize| self.paths.is_empty() || is_named(copy) || is_named(original);
            pairs.extend(copies.into_iter().filter(is_wanted).map(|copy| (copy, original)));
        }
        pairs.extend(lineage.pairs().filter(|&(result, _)| {
            (lineage.files[result].is_ahead || lineage.files[result].is_apart) && is_named(result)
        }));
        pairs.sort_by_key(|&(_, original)| original);
        pairs
    }
}

fn adopt(lineage: &Lineage, [copy, original]: [usize; 2], converters: &Converters, context: &RunContext) -> Outcome {
    let (path, host, home) = (&lineage.path(copy), lineage.host(copy), lineage.path(original));
    let tie = || {
        if lineage.has_results(copy) {
            return Err("it has results of its own; delete one of the two, and run `agentconv sync --prune`".to_owned());
        }
        let [text, current] =
            [copy, original].map(|file| lineage.read(file, &context.disk).map_err(|error| error.message));
        let (converter, input) = (
            converters.between(lineage.host(original), host),
            Input::traced(lineage, original, lineage.files[copy].shelf),
        );
        let text = text?;
        let tied =
            Adoption { converter: &converter, context, original: &input, current: &current?, path }.tie(&text)?;
        Ok((text, tied))
    };
    let (old, Tied { text, differences }) = match tie() {
        Ok(tied) => tied,
        Err(reason) => {
            return Outcome::in_conflict(path, format!("cannot be tied to {}, because {reason}", home.display()));
        }
    };
    let mut outcome = Outcome::of_change(path, Status::Updated);
    outcome.diagnostics.extend(drift(&differences, &home));
    let failure = Reading::new(host, &old).ok().and_then(|reading| reading.findings.failure().cloned());
    outcome.diagnostics.extend(failure.map(|it| it.at_most(Severity::Warning).positioned_in(&old)));
    if host.table.files.acknowledges {
        let message =
            format!("{host} knows a project's agents by their content, so it asks you to acknowledge them again");
        outcome.diagnostics.push(Diagnostic::new(Code::NeedsSetup, message).about("acknowledgement"));
    }
    // The record names the original, and the name of a private file is private too.
    match Change::of_item(host, path, Some(&old), &text) {
        Ok(change) => context.show_and_commit(change.of_user().made_from([home]), &mut outcome),
        Err(error) => outcome.fail(error),
    }
    outcome
}

fn drift(differences: &[String], original: &Path) -> Option<Diagnostic> {
    let message = format!("beside {}, it {}", original.display(), differences.join("; it "));
    (!differences.is_empty()).then(|| Diagnostic::new(Code::OwnDifference, message))
}
