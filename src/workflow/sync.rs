//! Making the hosts' folders agree, in whichever direction each agent needs.

use super::error::{WorkflowError, WorkflowErrorKind};
use super::inputs::require_one_folder;
use super::job::{Converters, Job, Tally, warn_of_unmovable};
use super::options::{Options, Scope};
use super::outcomes::Outcomes;
use super::site::Site;
use super::workspace::Workspace;
use crate::collections::HashSet;
use crate::discover::HostFolder;
use crate::host::{FileKind, Host, Part};
use crate::pairing::Shelf;
use crate::plan::{Outcome, RunContext};

/// Keeps several hosts' folders in step, as `agentconv sync` does.
///
/// ```
/// use agentconv::{Environment, Hosts, Synchronization, Workspace};
///
/// # let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// # let (project, home) = (project.path(), home.path());
/// # std::fs::create_dir_all(project.join(".qwen/agents"))?;
/// # let agent = "---\nname: reviewer\ndescription: Reviews.\n---\nPoint out the bugs.\n";
/// # std::fs::write(project.join(".qwen/agents/reviewer.md"), agent)?;
/// let workspace = Workspace::open(Hosts::built_in()?, Environment::new(project, home))?;
///
/// let mut sync = Synchronization::default();
/// sync.hosts = vec!["claude".into(), "qwen".into()];
/// assert!(sync.run(&workspace)?.succeeded());
/// assert!(project.join(".claude/agents/reviewer.md").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Synchronization {
    /// Their ids. Without any, the configuration tells, and else the folders that are there.
    pub hosts: Vec<String>,
    /// Whose files to keep in step. By default they are the project's.
    pub scope: Scope,
    /// Remove each result whose original is gone, unless it was edited.
    pub prune: bool,
    /// What to take besides agents. Without any, the configuration tells.
    pub include: Vec<Part>,
    /// How they are converted and written. A sync never forces.
    pub options: Options,
}

impl Default for Synchronization {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            scope: Scope::Project,
            prune: false,
            include: Vec::new(),
            options: Options::default(),
        }
    }
}

impl Synchronization {
    /// Runs it. One file that fails never stops the others.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let (sites, include) = (self.sites(workspace)?, &self.parts(workspace));
        let mut context =
            RunContext { is_sync: true, force: false, ..workspace.run_context_for_own_folders(&self.options) };
        context.disk.keep_changes();
        let mut tally = Tally::default();
        // Each site is a job of its own, since what a project shares must not depend on the user's files.
        for site in &sites {
            let converters = Converters::among(&site.folders, workspace, &self.options, &context.disk);
            Job { workspace, sites: vec![site.clone()], one_way: None, converters, include, prunes: self.prune }
                .run(&mut context, &mut tally);
        }
        tally.files.extend(sites.first().and_then(|site| warn_of_unmovable(&site.folders, include)));
        let outcomes = Outcomes::new(without_repeats(tally.files), &context);
        Ok(Outcomes {
            hosts: Site::titles(&sites),
            left: tally.left,
            unmoved: tally.unmoved,
            changes: context.disk.take_changes(),
            ..outcomes
        })
    }

    pub(super) fn parts(&self, workspace: &Workspace) -> Vec<Part> {
        if self.include.is_empty() { workspace.synced_parts() } else { self.include.clone() }
    }

    /// The sets of folders that stand side by side: in each project up to the repository's root, and in the home folder.
    pub(super) fn sites<'w>(&self, workspace: &'w Workspace) -> Result<Vec<Site<'w>>, WorkflowError> {
        let named = self.named_hosts(workspace)?;
        let hosts = if named.is_empty() {
            workspace.hosts.iter().filter(|host| !host.table.files.guest).collect()
        } else {
            named.clone()
        };
        let mut sites: Vec<Vec<HostFolder>> = Vec::new();
        for (index, folder) in hosts.iter().flat_map(|&host| workspace.host_folders(host).into_iter().enumerate()) {
            sites.resize_with(sites.len().max(index + 1), Vec::new);
            if self.scope.has(folder.level) && folder.host.table.files.levels.contains(&folder.level) {
                sites[index].push(folder);
            }
        }
        let mut sites =
            sites.into_iter().map(|folders| Site::new(workspace, folders)).collect::<Result<Vec<_>, _>>()?;
        if named.is_empty() {
            sites
                .iter_mut()
                .for_each(|site| keep_those_in_use(workspace, &mut site.folders, !self.parts(workspace).is_empty()));
        }
        sites.retain(|site| site.shelves(FileKind::Agent).len() > 1);
        sites.iter().flat_map(|site| &site.folders).try_for_each(require_one_folder)?;
        if sites.is_empty() {
            let example = Vec::from_iter(hosts.iter().take(2).map(|host| host.id())).join(",");
            return Err(WorkflowError::new(
                WorkflowErrorKind::Folders,
                format!(
                    "sync needs two hosts that have an agents folder here; to start one, name both, as in --hosts {example}"
                ),
            ));
        }
        Ok(sites)
    }

    fn named_hosts<'w>(&self, workspace: &'w Workspace) -> Result<Vec<Host<'w>>, WorkflowError> {
        let mut hosts = Vec::new();
        for id in if self.hosts.is_empty() { workspace.synced_hosts() } else { &self.hosts } {
            let host = workspace.host(id.trim())?;
            if host.table.files.guest && workspace.synced_folders().any(|(.., id)| id == host.id()) {
                continue;
            }
            if host.table.files.guest {
                return Err(WorkflowError::in_options(format!(
                    "{host} reads another host's folders, so it has none to keep in step; [sync] folders can give it one"
                )));
            }
            hosts.extend((!hosts.contains(&host)).then_some(host));
        }
        if hosts.len() == 1 && workspace.synced_folders().next().is_none() {
            Err(WorkflowError::in_options("sync needs at least two hosts"))
        } else {
            Ok(hosts)
        }
    }
}

/// Those that have a folder of agents or, with `takes_more` than agents, any. Git drops a folder with its last
/// file, so a lone one's records count too.
fn keep_those_in_use(workspace: &Workspace, folders: &mut Vec<HostFolder>, takes_more: bool) {
    let agents = |folder: &HostFolder<'_>| folder.host.schema.layout.folder_in(&folder.path);
    let is_there = |folder: &HostFolder| {
        workspace.has_items_in(folder.host, &agents(folder)) || (takes_more && folder.has_setup())
    };
    let origins = match Vec::from_iter(folders.iter().filter(|folder| is_there(folder)))[..] {
        [only] => Shelf::of(only, FileKind::Agent).map(|shelf| shelf.origins()).unwrap_or_default(),
        _ => HashSet::default(),
    };
    folders.retain(|folder| is_there(folder) || origins.contains(folder.host.id()));
}

/// A file without a result is met once for each other host.
fn without_repeats(mut outcomes: Vec<Outcome>) -> Vec<Outcome> {
    let mut seen = HashSet::default();
    let codes = |outcome: &Outcome| Vec::from_iter(outcome.diagnostics.iter().map(|diagnostic| diagnostic.code));
    outcomes.retain(|outcome| outcome.destination.is_some() || seen.insert((outcome.source.clone(), codes(outcome))));
    outcomes
}
