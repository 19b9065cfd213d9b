//! What every job starts from: the tables, the place, and the configuration.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::config::{Config, Models, Parts};
use super::error::{WorkflowError, WorkflowErrorKind};
use super::options::Options;
use crate::collections::IndexSet;
use crate::convert::Converter;
use crate::diagnostic::{Code, listed, ticked};
use crate::discover::{Environment, HostFolder, inline_agents};
use crate::disk::{Disk, Exclusions, HeadStart, History, InlineFile};
use crate::files::{self, lexically_absolute, real_path};
use crate::host::setup::Overrides;
use crate::host::{FileKind, Host, Hosts, Level, Part};
use crate::parallel::lock;
use crate::plan::{RunContext, Terms};
use crate::record::Sum;

/// Hears how many of how many files are done.
type Progress = Box<dyn Fn(usize, usize) + Send + Sync>;

/// A project and a home folder, with the hosts' tables and the `agentconv.toml` files that apply there.
///
/// ```
/// use agentconv::{Check, Environment, Hosts, Migration, Scope, Status, Workspace};
///
/// # let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// # let (project, home) = (project.path(), home.path());
/// # std::fs::create_dir_all(project.join(".claude/agents"))?;
/// # let agent = "---\nname: reviewer\ndescription: Reviews.\n---\nPoint out the bugs.\n";
/// # std::fs::write(project.join(".claude/agents/reviewer.md"), agent)?;
/// let workspace = Workspace::open(Hosts::built_in()?, Environment::new(project, home))?;
///
/// let mut migration = Migration::to("qwen");
/// migration.scope = Scope::Project;
/// let outcomes = migration.run(&workspace)?;
/// assert_eq!(outcomes.files[0].status, Status::Created);
/// assert!(project.join(".qwen/agents/reviewer.md").exists());
///
/// assert!(Check::default().run(&workspace)?.succeeded());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Workspace {
    pub(crate) hosts: Hosts,
    pub(crate) environment: Environment,
    pub(crate) ignored: Vec<Code>,
    pub(crate) progress: Progress,
    /// For the first run on the hosts' own folders.
    pub(crate) head_start: Mutex<Option<HeadStart>>,
    configs: Vec<Config>,
    exclusions: Exclusions,
    /// The folders whose host the configuration or a variable tells, by id, the innermost first.
    folders: Vec<(PathBuf, String)>,
}

impl Workspace {
    /// Reads the user's and the project's configuration.
    pub fn open(hosts: Hosts, environment: Environment) -> Result<Self, WorkflowError> {
        Self::configured(hosts, environment, None)
    }

    /// With `config`, only that file is read.
    pub(crate) fn configured(
        mut hosts: Hosts,
        environment: Environment,
        config: Option<&Path>,
    ) -> Result<Self, WorkflowError> {
        let mut configs = Config::load(config, &environment)?;
        for config in &mut configs {
            hosts = hosts
                .with_tools(&config.path, std::mem::take(&mut config.tools))
                .map_err(|error| WorkflowError::new(WorkflowErrorKind::Configuration, error))?;
            let targets =
                config.models.iter().filter(|(_, models)| matches!(models, Models::ForHost(_))).map(|(id, _)| id);
            if let Some(id) = targets.chain(config.host_ids()).find(|id| hosts.get(id).is_none()) {
                return Err(WorkflowError::new(
                    WorkflowErrorKind::Configuration,
                    format!("{}: there is no host {}", config.path.display(), ticked(id)),
                ));
            }
        }
        let stated = configs.iter().rev().flat_map(|config| config.folders(&environment));
        let moved = hosts.iter().filter_map(|host| Some((environment.moved_root(host)?, host.id())));
        let mut folders: Vec<_> = stated.chain(moved).map(|(folder, id)| (folder, id.to_owned())).collect();
        folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.iter().count()));
        let ignored = configs.iter().flat_map(|config| &config.ignore).copied().collect();
        let mut exclusions = Exclusions::default();
        configs.iter().for_each(|config| exclusions.add(&config.base, &config.exclude));
        let (progress, head_start) = (Box::new(|_, _| ()), Mutex::default());
        Ok(Self { hosts, environment, ignored, progress, head_start, configs, exclusions, folders })
    }

    pub(crate) fn host(&self, id: &str) -> Result<Host<'_>, WorkflowError> {
        let known = || listed(self.hosts.iter().map(Host::id), "and");
        let host = self.hosts.get(id).or_else(|| self.hosts.get(&id.to_lowercase()));
        host.filter(|host| !host.table.files.only_lends).ok_or_else(|| {
            WorkflowError::new(
                WorkflowErrorKind::UnknownHost,
                format!("there is no host {}; the hosts are {}", ticked(id), known()),
            )
        })
    }

    pub(crate) fn optional_host(&self, id: Option<&str>) -> Result<Option<Host<'_>>, WorkflowError> {
        id.map(|id| self.host(id)).transpose()
    }

    /// The `stated` host, or else all that are in use here.
    pub(crate) fn hosts_to_ask<'w>(&'w self, stated: Option<Host<'w>>) -> impl Iterator<Item = Host<'w>> {
        self.hosts
            .iter()
            .filter(move |&host| stated.map_or_else(|| self.environment.uses(host), |stated| stated == host))
    }

    /// `path` from the root, by its text alone.
    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        lexically_absolute(&self.environment.directory, path)
    }

    /// The host whose folder `path` lies in.
    pub(crate) fn host_at(&self, path: &Path) -> Option<Host<'_>> {
        self.stated_host_at(path).or_else(|| self.hosts.owner_of(&self.absolute(path)))
    }

    /// The same, if the configuration or a variable tells.
    pub(crate) fn stated_host_at(&self, path: &Path) -> Option<Host<'_>> {
        let (_, id) = self.folders.iter().find(|(folder, _)| self.absolute(path).starts_with(folder))?;
        self.hosts.get(id)
    }

    pub(crate) fn excludes(&self, path: &Path) -> bool {
        !self.exclusions.is_empty() && self.exclusions.cover(&self.absolute(path))
    }

    /// The hosts' agent folders in this project, and those in it that the configuration names.
    pub(crate) fn project_folders(&self, only: Option<Host>) -> Vec<PathBuf> {
        let hosts = self.hosts.iter().filter(|host| only.is_none_or(|only| only == *host));
        let projects = || self.environment.repository_folders();
        let own = hosts.flat_map(|host| {
            let in_project =
                move |project: &Path| host.schema.layout.folders_in(&project.join(&host.table.files.folder));
            projects().flat_map(in_project)
        });
        let is_in_project = |folder: &PathBuf| projects().any(|project| folder.starts_with(project));
        let stated = self
            .configs
            .iter()
            .flat_map(|config| config.folders(&self.environment))
            .filter(|(_, id)| only.is_none_or(|only| only.id() == *id));
        let folders: IndexSet<_> = own.chain(stated.map(|(folder, _)| folder).filter(is_in_project)).collect();
        folders.into_iter().filter(|folder| folder.is_dir()).map(|folder| self.shown(&folder)).collect()
    }

    /// The checksum by which a result in `output` names this project, if other projects may write there too.
    pub(crate) fn project_mark(&self, to: Host, output: &Path) -> Option<Sum> {
        let is_users = self
            .environment
            .folders(to, Level::User)
            .iter()
            .any(|folder| real_path(folder) == real_path(&self.absolute(output)));
        self.project_sum().filter(|_| is_users)
    }

    pub(crate) fn project_sum(&self) -> Option<Sum> {
        self.environment.repository_root().map(Sum::of_folder)
    }

    /// The ids of the hosts that the configuration keeps in step.
    pub(crate) fn synced_hosts(&self) -> &[String] {
        self.configs
            .iter()
            .rev()
            .map(|config| &config.sync.hosts[..])
            .find(|hosts| !hosts.is_empty())
            .unwrap_or_default()
    }

    /// The parts that the configuration keeps in step.
    pub(crate) fn synced_parts(&self) -> Vec<Part> {
        let stated = self.configs.iter().rev().map(|config| &config.sync.include).find(|parts| !parts.is_empty());
        stated.into_iter().flatten().flat_map(|Parts(parts)| parts).copied().collect()
    }

    /// The folders that `host` has, or would have, in each project up to the repository's root and in the home folder.
    pub(crate) fn host_folders<'h>(&self, host: Host<'h>) -> Vec<HostFolder<'h>> {
        let environment = &self.environment;
        let in_projects =
            environment.repository_folders().map(|project| HostFolder::in_project(host, environment, project));
        in_projects.chain(HostFolder::of_user(host, environment)).collect()
    }

    /// The level at which `host` reads `folder`, if it does.
    pub(crate) fn level_of(&self, host: Host, folder: &Path) -> Option<Level> {
        let folder = self.absolute(folder);
        [Level::Project, Level::User].into_iter().find(|&level| self.environment.folders(host, level).contains(&folder))
    }

    /// `path` as reports name it: from the working directory, if it is below that.
    pub(crate) fn shown(&self, path: &Path) -> PathBuf {
        self.environment.reach(path)
    }

    pub(crate) fn configure<'h>(&self, converter: Converter<'h>, options: &Options) -> Converter<'h> {
        let id = converter.to.id();
        let mut pairs = Vec::new();
        for config in &self.configs {
            pairs.extend(
                config
                    .models
                    .iter()
                    .filter_map(|(from, to)| if let Models::ForAll(to) = to { Some((from, to)) } else { None }),
            );
            if let Some(Models::ForHost(models)) = config.models.get(id) {
                pairs.extend(models);
            }
        }
        pairs.extend(options.models.iter().map(|(from, to)| (from, to)));
        let converter = pairs.into_iter().fold(converter, |converter, (from, to)| converter.model(from, to));
        converter
            .allow_widening(options.allow_widening)
            .plain_hooks(options.plain_hooks)
            .record(!options.no_record)
            .unsafe_fixes(options.unsafe_fixes)
    }

    /// For a job that chooses its destinations itself. A folder that the user names is written even if it is excluded.
    pub(crate) fn run_context_for_own_folders(&self, options: &Options) -> RunContext {
        let context = self.run_context(options);
        let head_start = lock(&self.head_start).take().unwrap_or_else(HeadStart::new);
        RunContext { disk: context.disk.excluding(self.exclusions.clone()).with_head_start(head_start), ..context }
    }

    fn disk(&self, options: &Options) -> Disk {
        let inline = Vec::from_iter(self.hosts.iter().flat_map(|host| self.inline_files_of(host)));
        Disk::new(!options.dry_run).with_journal(self.journal_folder()).with_inline_files(&inline)
    }

    /// The agents that need a host's settings to be whole.
    fn inline_files_of(&self, host: Host) -> Vec<InlineFile> {
        if !host.table.overrides.as_ref().is_some_and(Overrides::define_agents) {
            return Vec::new();
        }
        let mut files = Vec::new();
        for folder in self.host_folders(host) {
            let agents = inline_agents(&folder).into_iter().filter(|agent| !self.excludes(&agent.settings_file));
            files.extend(agents.filter_map(|agent| agent.as_file(&folder)));
        }
        files.retain(|file| files::read(&file.path).ok().as_ref() != Some(&file.text));
        files
    }

    /// Whether a host's `folder` of agents is there, or its settings define some.
    pub(crate) fn has_items_in(&self, host: Host, folder: &Path) -> bool {
        let is_there = |file: &InlineFile| self.absolute(&file.path).starts_with(self.absolute(folder));
        folder.exists() || (host.schema.kind == FileKind::Agent && self.inline_files_of(host).iter().any(is_there))
    }

    /// Each repository has its own, and so does each folder outside one.
    pub(crate) fn journal_folder(&self) -> Option<PathBuf> {
        let place = self.environment.repository_root().unwrap_or(&self.environment.directory);
        Some(self.environment.state_folder()?.join(format!("undo/{}", Sum::of_folder(place))))
    }

    /// What the configuration says of the original at `path` on its way to `to`.
    pub(crate) fn terms_for(&self, path: &Path, level: Option<Level>, to: Host) -> Terms {
        let mut terms = Terms::default();
        for config in self.configs.iter().filter(|config| !config.overrides.is_empty()) {
            let path = self.absolute(path);
            let below = path.strip_prefix(&config.base).ok();
            // A project has no say over the user's files.
            let may_widen = config.is_users || (below.is_some() && level != Some(Level::User));
            for row in
                config.overrides.iter().filter(|row| row.files.iter().any(|glob| glob.matches(below.unwrap_or(&path))))
            {
                terms.is_skipped |= row.skip.iter().any(|id| id == to.id());
                terms.allows_widening |= may_widen && row.allow_widening.iter().any(|id| id == to.id());
                terms.ignored.extend(&row.ignore);
            }
        }
        terms
    }

    /// The plain folders of agents that the configuration keeps in step, each with the id of its host.
    pub(crate) fn synced_folders(&self) -> impl Iterator<Item = (&Path, PathBuf, &str)> {
        let of_projects = self.configs.iter().filter(|config| !config.is_users);
        of_projects.flat_map(|config| {
            config
                .sync
                .folders
                .iter()
                .map(|(folder, id)| (config.base.as_path(), config.base.join(folder), id.as_str()))
        })
    }

    pub(crate) fn run_context(&self, options: &Options) -> RunContext {
        let Options { diff, force, strict, .. } = *options;
        RunContext {
            diff,
            force,
            strict,
            ignored: self.ignored.clone(),
            environment: Some(self.environment.clone()),
            disk: self.disk(options),
            history: History::with_store(self.environment.state_folder().map(|folder| folder.join("versions"))),
            ..RunContext::default()
        }
    }
}
