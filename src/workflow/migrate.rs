//! Converting what lies in one host's own folders for another.

use std::path::{Path, PathBuf};

use super::convert::replace_each;
use super::error::WorkflowError;
use super::inputs::{Inputs, require_one_folder};
use super::job::{Converters, Job, OneWay, Tally, warn_of_unmovable};
use super::options::{Options, Scope};
use super::outcomes::Outcomes;
use super::site::Site;
use super::workspace::Workspace;
use crate::convert::Converter;
use crate::discover::HostFolder;
use crate::host::{Host, Part};
use crate::plan::{Input, RunContext};

/// Converts the agents in one host's own folders for another, as `agentconv migrate` does.
///
/// [`Workspace`](crate::Workspace) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The target's id.
    pub to: String,
    /// The source's id. Without one it is `claude`, or `qwen` when the target is `claude`.
    pub from: Option<String>,
    /// Whose agents to take.
    pub scope: Scope,
    /// Where the results go.
    pub destination: Destination,
    /// Remove each result whose original is gone, unless it was edited.
    pub prune: bool,
    /// What to take besides agents. That needs [`Destination::OwnFolders`].
    pub include: Vec<Part>,
    /// How they are converted and written.
    pub options: Options,
}

/// Where the results of a [`Migration`] go.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// The target's own folder at each agent's level.
    OwnFolders,
    /// One folder for all.
    Folder(PathBuf),
    /// Each result replaces its source.
    InPlace,
}

impl Migration {
    /// A migration of all levels into the folders of the host with this id.
    pub fn to(host: impl Into<String>) -> Self {
        Self {
            to: host.into(),
            from: None,
            scope: Scope::All,
            destination: Destination::OwnFolders,
            prune: false,
            include: Vec::new(),
            options: Options::default(),
        }
    }

    /// Runs it. One file that fails never stops the others.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let way = self.way(workspace)?;
        let mut context = match self.destination {
            Destination::OwnFolders => workspace.run_context_for_own_folders(&self.options),
            _ => workspace.run_context(&self.options),
        };
        if !context.writes() {
            context.disk.keep_changes();
        }
        let mut converters = Converters::new(workspace, &self.options);
        converters.learn_renames(&workspace.host_folders(way.from), &[way.to], &context.disk);

        let outcomes = if self.destination == Destination::InPlace {
            in_place(&way, &converters, context)
        } else {
            let (sites, mut tally) = (self.sites(&way), Tally::default());
            converters.expect_agent_line(
                &Vec::from_iter(sites.iter().filter_map(|site| site.last().cloned())),
                &context.disk,
            );
            let unmovable = sites.first().and_then(|site| warn_of_unmovable(site, &self.include));
            let job = Job {
                workspace,
                sites: sites.into_iter().map(Site::of_hosts).collect(),
                one_way: Some(way.clone()),
                converters,
                include: &self.include,
                prunes: self.prune,
            };
            job.run(&mut context, &mut tally);
            tally.files.extend(unmovable);
            Outcomes {
                folders: tally.folders,
                left: tally.left,
                unmoved: tally.unmoved,
                ..Outcomes::new(tally.files, &context)
            }
        };
        Ok(Outcomes { searched: outcomes.files.is_empty().then(|| way.nothing_found()), ..outcomes })
    }

    fn way<'w>(&self, workspace: &'w Workspace) -> Result<OneWay<'w>, WorkflowError> {
        let (to, stated) = (workspace.host(&self.to)?, workspace.optional_host(self.from.as_deref())?);
        let from = stated.or_else(|| to.others().next()).filter(|&from| from != to);
        let from = from.ok_or_else(|| WorkflowError::in_options("--from and --to name the same host"))?;
        if let Some(objection) = self.objection_to_destination(from, to) {
            return Err(WorkflowError::in_options(objection));
        }
        let folders = [from, to].into_iter().flat_map(|host| workspace.host_folders(host));
        folders.filter(|it| self.scope.has(it.level)).try_for_each(|folder| require_one_folder(&folder))?;
        let output = match &self.destination {
            Destination::Folder(folder) => Some(workspace.environment.given(folder)),
            _ => None,
        };
        let levels = from.table.files.levels.iter().copied().filter(|&level| self.scope.has(level)).collect();
        Ok(OneWay {
            workspace,
            from,
            to,
            borrower: None,
            is_source_stated: stated.is_some(),
            scope: self.scope,
            levels,
            output,
        })
    }

    fn objection_to_destination(&self, from: Host, to: Host) -> Option<String> {
        match self.destination {
            Destination::OwnFolders if from.shares_folder_with(to) => {
                Some(format!("{to} and {from} read the same folders: pass -o DIR, or --in-place"))
            }
            Destination::OwnFolders | Destination::InPlace if to.table.files.guest && !from.shares_folder_with(to) => {
                Some(format!("{to} reads another host's folders: pass -o DIR"))
            }
            Destination::Folder(_) | Destination::InPlace if !self.include.is_empty() => {
                Some("--include writes to the target's own folders, so it takes neither -o nor --in-place".to_owned())
            }
            _ => None,
        }
    }

    /// The two hosts' folders at each level. Settings and context have no place in any other.
    fn sites<'w>(&self, OneWay { workspace, from, to, levels, .. }: &OneWay<'w>) -> Vec<Vec<HostFolder<'w>>> {
        if self.destination != Destination::OwnFolders {
            return Vec::new();
        }
        let pairs = workspace.host_folders(*from).into_iter().zip(workspace.host_folders(*to));
        pairs
            .filter(|(source, _)| levels.contains(&source.level))
            .map(|(source, target)| vec![source, target])
            .collect()
    }
}

fn in_place(way: &OneWay, converters: &Converters, context: RunContext) -> Outcomes {
    let mut inputs = Inputs::default();
    for source in way.shelves().iter().filter_map(|site| site.first()) {
        let input = |path: &Path| Input { level: source.level, ..Input::new(path, Some(way.host_of(path))) };
        inputs.add_walk(way.workspace, context.disk.walk(way.from, &source.root), input);
    }
    let converter = Converter { from: way.stated_source(), ..converters.between(way.from, way.to) };
    replace_each(&converter, &context.for_files(inputs.files.len()), inputs)
}
