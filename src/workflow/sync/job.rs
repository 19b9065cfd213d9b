//! The options of a sync, the folders that it works on, and its steps for each set of them.

use std::sync::Arc;

use super::converters::Converters;
use super::run::Run;
use crate::collections::{HashSet, IndexSet};
use crate::discover::HostFolder;
use crate::host::{FileKind, Host, Part};
use crate::plan::{Outcome, Policy, Shelf};
use crate::workflow::error::WorkflowError;
use crate::workflow::inputs::require_one_folder;
use crate::workflow::migrate::Scope;
use crate::workflow::options::Options;
use crate::workflow::outcomes::Outcomes;
use crate::workflow::renames::renames;
use crate::workflow::setup::{Left, Setup, warn_of_unmovable};
use crate::workflow::workspace::Workspace;

pub(crate) struct SyncJob {
    /// Their ids. Without any, the configuration tells, and else the folders that are there.
    pub hosts: Vec<String>,
    pub scope: Scope,
    pub prune: bool,
    /// Without any, the configuration tells.
    pub include: Vec<Part>,
    pub options: Options,
}

impl SyncJob {
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let groups = self.groups(workspace)?;
        let mut policy = Policy { is_sync: true, ..workspace.policy(&self.options) };
        policy.disk.keep_changes();
        let hosts: IndexSet<_> = groups.iter().flatten().map(|shelf| shelf.host.to_string()).collect();
        let (mut files, mut left) = (Vec::new(), Left::new());
        for folders in &groups {
            files.extend(self.sync(workspace, &policy, folders, &mut left));
        }
        files.extend(groups.first().and_then(|folders| warn_of_unmovable(folders, &self.parts(workspace))));
        let outcomes = Outcomes::new(without_repeats(files), &policy);
        Ok(Outcomes { hosts: hosts.into_iter().collect(), left, changes: policy.disk.into_changes(), ..outcomes })
    }

    pub fn parts(&self, workspace: &Workspace) -> Vec<Part> {
        if self.include.is_empty() { workspace.synced_parts() } else { self.include.clone() }
    }

    fn sync(&self, workspace: &Workspace, policy: &Policy, folders: &[HostFolder], left: &mut Left) -> Vec<Outcome> {
        let (include, mut outcomes) = (&self.parts(workspace), Vec::new());
        let directions = || {
            folders.iter().flat_map(|from| folders.iter().filter(|to| to.host != from.host).map(move |to| (from, to)))
        };
        let renames_of = |(from, to): (&HostFolder<'_>, &HostFolder<'_>)| {
            let renames = Arc::new(renames(std::slice::from_ref(from), to.host, &policy.disk));
            ((from.host.id().to_owned(), to.host.id().to_owned()), renames)
        };
        let converters =
            &Converters { workspace, options: &self.options, renames: directions().map(renames_of).collect() };
        for kind in FileKind::included(include) {
            let shelves = folders.iter().filter_map(|folder| Shelf::of(folder, kind)).collect();
            outcomes.extend(Run::new(workspace, policy, converters, self.prune).sync(shelves));
        }
        for (from, to) in directions() {
            let converter = &converters.between(from.host, to.host);
            let setup = Setup { workspace, from, to, converter, policy, include, prunes: self.prune, restores: false };
            outcomes.extend(setup.carry());
            setup.count_left(left);
        }
        outcomes
    }

    /// The sets of folders that stand side by side: in each project up to the repository's root, and in the home folder.
    pub fn groups<'w>(&self, workspace: &'w Workspace) -> Result<Vec<Vec<HostFolder<'w>>>, WorkflowError> {
        let named = self.named_hosts(workspace)?;
        let hosts = if named.is_empty() {
            workspace.hosts.iter().filter(|host| !host.table.files.guest).collect()
        } else {
            named.clone()
        };
        let mut groups: Vec<Vec<HostFolder>> = Vec::new();
        for (index, folder) in hosts.iter().flat_map(|&host| workspace.host_folders(host).into_iter().enumerate()) {
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            if self.scope.has(folder.level) && folder.host.table.files.levels.contains(&folder.level) {
                groups[index].push(folder);
            }
        }
        if named.is_empty() {
            groups.iter_mut().for_each(|folders| keep_those_in_use(folders, !self.parts(workspace).is_empty()));
        }
        groups.retain(|folders| folders.len() > 1);
        groups.iter().flatten().try_for_each(require_one_folder)?;
        if groups.is_empty() {
            let example = Vec::from_iter(hosts.iter().take(2).map(|host| host.id())).join(",");
            return Err(WorkflowError::new(format!(
                "sync needs two hosts that have an agents folder here; to start one, name both, as in --hosts {example}"
            )));
        }
        Ok(groups)
    }

    fn named_hosts<'w>(&self, workspace: &'w Workspace) -> Result<Vec<Host<'w>>, WorkflowError> {
        let mut hosts = Vec::new();
        for id in if self.hosts.is_empty() { workspace.synced_hosts() } else { &self.hosts } {
            let host = workspace.host(id.trim())?;
            if host.table.files.guest {
                return Err(WorkflowError::new(format!(
                    "{host} reads another host's folders, so it has none to keep in step"
                )));
            }
            hosts.extend((!hosts.contains(&host)).then_some(host));
        }
        if hosts.len() == 1 { Err(WorkflowError::new("sync needs at least two hosts")) } else { Ok(hosts) }
    }
}

/// Those that have a folder of agents or, with `takes_more` than agents, any. Git drops a folder with its last
/// file, so a lone one's records count too.
fn keep_those_in_use(folders: &mut Vec<HostFolder>, takes_more: bool) {
    let agents = |folder: &HostFolder<'_>| folder.host.schema.layout.folder_in(&folder.path);
    let is_there = |folder: &HostFolder| {
        agents(folder).is_dir() || (takes_more && folder.host.table.settings.is_some() && folder.path.is_dir())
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
