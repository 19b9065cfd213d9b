//! What every command starts from: the workspace, and the general flags.

use std::path::Path;

use super::args::{Global, Session};
use super::{Result, terminal, usage};
use crate::discover::Environment;
use crate::disk::HeadStart;
use crate::files;
use crate::host::Hosts;
use crate::parallel::lock;
use crate::workflow::Workspace;

pub(super) struct Context {
    pub workspace: Workspace,
    pub global: Global,
}

impl Context {
    /// It lives as long as the process. Freeing the tables would only delay its end.
    pub fn new(global: Global) -> Result<&'static Self> {
        let environment =
            Environment::current().map_err(|error| usage(format!("the working directory cannot be used: {error}")))?;
        let mut hosts = Hosts::built_in().map_err(usage)?;
        if let Some(folder) = &global.mappings {
            hosts = hosts.with_tables_from(folder).map_err(usage)?;
        }
        let mut workspace = Workspace::configured(hosts, environment, global.config.as_deref())?;
        workspace.ignored.extend(&global.ignore);
        if !global.quiet {
            workspace.progress = Box::new(terminal::progress());
        }
        Ok(Box::leak(Box::new(Self { workspace, global })))
    }

    /// For a command on a whole project. Git reads its work tree while the tables are read.
    pub fn for_project(global: Global) -> Result<&'static Self> {
        let head_start = HeadStart::new();
        let context = Self::new(global)?;
        *lock(&context.workspace.head_start) = Some(head_start);
        Ok(context)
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
            .workspace
            .environment
            .with_flags(session.agents.as_ref().map(object).transpose()?, session.plugin_folders.clone()))
    }
}
