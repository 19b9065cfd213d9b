//! The options of an import, and its direction.

use std::path::{Path, PathBuf};

use super::run::ImportRun;
use crate::convert::Converter;
use crate::discover::package::{Catalogue, as_url, broken};
use crate::host::Host;
use crate::plan::{Leftovers, Outcome};
use crate::workflow::error::WorkflowError;
use crate::workflow::options::Options;
use crate::workflow::outcomes::Outcomes;
use crate::workflow::workspace::Workspace;

/// Turns Claude Code plugins into Qwen Code extensions, or an extension into a plugin, as `agentconv import` does.
///
/// ```no_run
/// # use agentconv::{Environment, Hosts, Import, Workspace};
/// let workspace = Workspace::open(Hosts::built_in()?, Environment::current()?)?;
/// let outcomes = Import::new("plugin", "extension").run(&workspace)?;
/// for folder in &outcomes.folders {
///     println!("{} is ready to install", folder.display());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Import {
    /// The folder or the git URL of a plugin, a marketplace or an extension.
    pub source: PathBuf,
    /// The result's folder. For a marketplace, it gets a folder for each plugin.
    pub output: PathBuf,
    /// The plugins of a marketplace to take. Without any, all are taken.
    pub plugins: Vec<String>,
    /// The absolute path that the installed extension will have; for a marketplace, the folder above.
    pub root: Option<String>,
    /// The id of the target's host. Without one, the source's manifest tells.
    pub to: Option<String>,
    /// Remove the unedited files of an earlier import that the source no longer has.
    pub prune: bool,
    /// How its parts are converted and written.
    pub options: Options,
}

impl Import {
    /// An import of all plugins at `source`.
    pub fn new(source: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self {
            source: source.into(),
            output: output.into(),
            plugins: Vec::new(),
            root: None,
            to: None,
            prune: false,
            options: Options::default(),
        }
    }

    /// Runs it. Each package is written whole or not at all.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        if self.root.as_ref().is_some_and(|root| !Path::new(root).has_root()) {
            return Err(WorkflowError::in_options("--root needs an absolute path"));
        }
        let hosts: Vec<_> = workspace.hosts.iter().filter_map(Host::in_package).collect();
        let stated = workspace.optional_host(self.to.as_deref())?;
        if let Some(to) = stated.filter(|to| !hosts.contains(to)) {
            return Err(WorkflowError::in_options(format!("{to} has no plugins or extensions to import into")));
        }
        // Of a folder with two manifests, the one that is not the target's counts.
        let (sources, targets): (Vec<_>, Vec<_>) = hosts.iter().partition(|&&host| Some(host) != stated);
        let usual = *sources.first().ok_or_else(|| WorkflowError::in_options("no table describes a host's plugins"))?;

        let context = workspace.run_context(&self.options);
        let failed = |problem| Ok(Outcomes::new(vec![Outcome::of_problem(problem)], &context));
        let source = as_url(&self.source).map_or_else(|| workspace.environment.given(&self.source), PathBuf::from);
        let catalogue = match Catalogue::open(&[&sources[..], &targets].concat(), usual, &source, &self.plugins) {
            Ok(catalogue) => catalogue,
            Err(problem) => return failed(problem),
        };
        let from = catalogue.host;
        let to = targets.iter().chain(&sources).copied().find(|&host| stated.is_some() || host != from);
        let Some((to, target)) = to.filter(|&to| to != from).and_then(|to| Some((to, to.table.package.as_ref()?)))
        else {
            return failed(broken(&source, format!("this is for {from} already, so there is nothing to import")));
        };
        let converter = workspace.configure(Converter::new(to).from(from), &self.options);
        let run = ImportRun {
            source: &self.source,
            root: self.root.as_deref(),
            leftovers: Leftovers::pruned_if(self.prune),
            environment: &workspace.environment,
            converter: &converter,
            target,
            context: &context,
            output: workspace.environment.given(&self.output),
        };
        Ok(run.import(catalogue))
    }
}
