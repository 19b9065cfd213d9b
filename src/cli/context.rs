//! What every command starts from: the tables, the configuration, the place, and the general flags.

use std::path::{Component, Path, PathBuf};

use super::args::{Global, Options, Session};
use super::config::{Config, Models};
use super::{Result, usage};
use crate::collections::IndexSet;
use crate::convert::Converter;
use crate::diagnostic::{Code, listed, ticked};
use crate::files;
use crate::host::{Host, Hosts, Level};
use crate::plan::Policy;
use crate::registry::Environment;

/// Up to so many files, the text report shows each diagnostic in its source.
pub(super) const FEW: usize = 5;

pub(super) struct Context {
    pub hosts: Hosts,
    pub environment: Environment,
    pub global: Global,
    pub ignored: Vec<Code>,
    configs: Vec<Config>,
    /// The folders whose host the configuration or a variable tells, by id, the innermost first.
    folders: Vec<(PathBuf, String)>,
}

impl Context {
    pub fn new(global: Global) -> Result<Self> {
        let environment =
            Environment::current().map_err(|error| usage(format!("the working directory cannot be used: {error}")))?;
        let mut configs = Config::load(global.config.as_deref(), &environment)?;
        let mut hosts = Hosts::built_in().map_err(usage)?;
        if let Some(folder) = &global.mappings {
            hosts = hosts.with_tables_from(folder).map_err(usage)?;
        }
        for config in &mut configs {
            hosts = hosts.with_tools(&config.path, std::mem::take(&mut config.tools)).map_err(usage)?;
            let targets =
                config.models.iter().filter(|(_, models)| matches!(models, Models::ForHost(_))).map(|(id, _)| id);
            if let Some(id) = targets.chain(config.hosts.values()).find(|id| hosts.get(id).is_none()) {
                return Err(usage(format!("{}: there is no host {}", config.path.display(), ticked(id))));
            }
        }
        let stated = configs.iter().rev().flat_map(|config| config.folders(&environment));
        let moved = hosts
            .iter()
            .filter_map(|host| Some((environment.variable(host.table.files.folder_variable.as_ref()?)?, host.id())));
        let mut folders: Vec<_> = stated.chain(moved).map(|(folder, id)| (folder, id.to_owned())).collect();
        folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.iter().count()));
        let ignored = configs.iter().flat_map(|config| &config.ignore).chain(&global.ignore).copied().collect();
        Ok(Self { hosts, environment, global, ignored, configs, folders })
    }

    pub fn host(&self, id: &str) -> Result<Host<'_>> {
        let known = || listed(self.hosts.iter().map(Host::id), "and");
        self.hosts
            .get(id)
            .or_else(|| self.hosts.get(&id.to_lowercase()))
            .ok_or_else(|| usage(format!("there is no host {}; the hosts are {}", ticked(id), known())))
    }

    pub fn optional_host(&self, id: Option<&str>) -> Result<Option<Host<'_>>> {
        id.map(|id| self.host(id)).transpose()
    }

    /// `path` from the root, by its text alone.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let mut absolute = self.environment.directory.clone();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(absolute.pop()),
                _ => absolute.push(part),
            }
        }
        absolute
    }

    /// The host whose folder `path` lies in.
    pub fn host_at(&self, path: &Path) -> Option<Host<'_>> {
        let path = self.absolute(path);
        let stated = self.folders.iter().find(|(folder, _)| path.starts_with(folder));
        stated.and_then(|(_, id)| self.hosts.get(id)).or_else(|| self.hosts.owner_of(&path))
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.configs.iter().any(|config| config.excludes(&self.absolute(path)))
    }

    /// The hosts' agent folders in this project, and those in it that the configuration names.
    pub fn project_folders(&self, only: Option<Host>) -> Vec<PathBuf> {
        let hosts = self.hosts.iter().filter(|host| only.is_none_or(|only| only == *host));
        let projects = || self.environment.projects();
        let own = hosts.flat_map(|host| {
            projects().take(self.environment.depth()).map(move |project| Environment::agents_in(host, project))
        });
        let is_in_project =
            |folder: &PathBuf| projects().take(self.environment.depth()).any(|project| folder.starts_with(project));
        let stated = self
            .configs
            .iter()
            .flat_map(|config| config.folders(&self.environment))
            .filter(|(_, id)| only.is_none_or(|only| only.id() == *id));
        let folders: IndexSet<_> = own.chain(stated.map(|(folder, _)| folder).filter(is_in_project)).collect();
        folders.into_iter().filter(|folder| folder.is_dir()).map(|folder| self.shown(&folder)).collect()
    }

    /// The level at which `host` reads `folder`, if it does.
    pub fn level_of(&self, host: Host, folder: &Path) -> Option<Level> {
        let folder = self.absolute(folder);
        [Level::Project, Level::User].into_iter().find(|&level| self.environment.folders(host, level).contains(&folder))
    }

    /// `path` as reports name it: from the working directory, if it is below that.
    pub fn shown(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.environment.directory).unwrap_or(path).to_owned()
    }

    pub fn configure<'h>(&self, converter: Converter<'h>, options: &Options) -> Converter<'h> {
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
        converter.allow_widening(options.allow_widening).record(!options.no_record).unsafe_fixes(options.unsafe_fixes)
    }

    pub fn policy(&self, options: &Options, files: usize) -> Policy {
        let Options { force, strict, ref preview, .. } = *options;
        Policy {
            write: preview.writes(),
            diff: preview.diff,
            force,
            strict,
            ignored: self.ignored.clone(),
            snippets: files <= FEW,
        }
    }

    /// The environment of a host that is started with these flags.
    pub fn session(&self, session: &Session) -> Result<Environment> {
        let object = |stated: &String| match stated.trim_start().starts_with('{') {
            true => Ok(stated.clone()),
            false => files::read(Path::new(stated)).map_err(|error| usage(format!("{stated}: {}", error.message))),
        };
        if let Some(folder) = session.plugin_folders.iter().find(|folder| !folder.is_dir()) {
            return Err(usage(format!("{} is not a folder", folder.display())));
        }
        Ok(self
            .environment
            .with_flags(session.agents.as_ref().map(object).transpose()?, session.plugin_folders.clone()))
    }
}
