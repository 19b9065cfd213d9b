//! A host's own folder in one project, or in the user's home, and the files that belong with it.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::collections::IndexSet;
use crate::host::setup::Place;
use crate::host::{Host, Level, Part};

#[derive(Clone)]
pub(crate) struct HostFolder<'h> {
    pub host: Host<'h>,
    pub level: Level,
    /// As this process reaches it.
    pub path: PathBuf,
    /// The project, or the folder that `~` stands for in the host's table.
    pub base: PathBuf,
}

impl<'h> HostFolder<'h> {
    pub fn in_project(host: Host<'h>, environment: &Environment, project: &Path) -> Self {
        let base = environment.reach(project);
        Self { host, level: Level::Project, path: base.join(&host.table.files.folder), base }
    }

    pub fn of_user(host: Host<'h>, environment: &Environment) -> Option<Self> {
        let path = environment.user_root(host)?;
        // A host whose folder was moved keeps all of its files there.
        let home = environment.home.as_ref().filter(|home| path == home.join(host.table.files.in_home()));
        Some(Self {
            host,
            level: Level::User,
            base: environment.reach(home.unwrap_or(&path)),
            path: environment.reach(&path),
        })
    }

    /// The path of a file that the host's table names for this level.
    pub fn file(&self, stated: &str) -> PathBuf {
        match stated.strip_prefix("~/") {
            None if self.level == Level::User => self.path.join(stated),
            below_home => self.base.join(below_home.unwrap_or(stated)),
        }
    }

    /// The settings and context files that may hold some of the `parts`.
    pub fn files_of(&self, parts: &[Part]) -> IndexSet<PathBuf> {
        let table = self.host.table;
        let places = table.settings.iter().flat_map(|layout| &layout.places);
        let settings =
            places.filter(|place| parts.contains(&place.holds.part())).map(|place| self.settings_file(place));
        let context =
            table.context.iter().filter(|_| parts.contains(&Part::Context)).flat_map(|context| match self.level {
                Level::User => context.user.clone(),
                _ => [&context.project[..], &context.private].concat(),
            });
        settings.chain(context.map(|file| self.file(&file))).collect()
    }

    pub fn settings_file(&self, place: &Place) -> PathBuf {
        self.file(place.file_at(self.level))
    }
}
