//! A host's own folder in one project, or in the user's home, and the files that belong with it.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::collections::IndexSet;
use crate::files::files_matching;
use crate::host::setup::{LeftBehind, Place};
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
        Self::at(host, environment.reach(project))
    }

    /// In the project that this process reaches as `base`.
    pub fn at(host: Host<'h>, base: PathBuf) -> Self {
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
            places.filter(|place| parts.contains(&place.holds.part())).flat_map(|place| self.settings_files(place));
        let context =
            table.context.iter().filter(|_| parts.contains(&Part::Context)).flat_map(|context| match self.level {
                Level::User => context.user.clone(),
                _ => [&context.project[..], &context.private].concat(),
            });
        settings.chain(context.map(|file| self.file(&file))).collect()
    }

    /// The file that gets new entries.
    pub fn settings_file(&self, place: &Place) -> PathBuf {
        let present = if place.takes_any { self.present_files(place).into_iter().next() } else { None };
        present.unwrap_or_else(|| self.file(place.file_at(self.level)))
    }

    /// That one, and all others that have such entries, the weakest first.
    pub fn settings_files(&self, place: &Place) -> IndexSet<PathBuf> {
        self.present_files(place).into_iter().chain([self.settings_file(place)]).collect()
    }

    fn present_files(&self, place: &Place) -> Vec<PathBuf> {
        let root = if self.level == Level::User { &self.path } else { &self.base };
        place.globs_at(self.level).iter().flat_map(|glob| files_matching(root, glob)).collect()
    }

    /// The files in it that have an effect, and that no other host gets.
    pub fn left_behind(&self) -> Vec<(PathBuf, &'h LeftBehind)> {
        let Some(layout) = &*self.host.table.settings else { return Vec::new() };
        let bridge = layout.bridge.as_ref().map(|bridge| self.path.join(&bridge.file));
        let of_row = |row: &'h LeftBehind| files_matching(&self.path, &row.files).into_iter().map(move |it| (it, row));
        layout.left_behind.iter().flat_map(of_row).filter(|(path, _)| Some(path) != bridge.as_ref()).collect()
    }

    /// Whether it has anything but agents. A folder such as `.github` is there for other reasons too.
    pub fn has_setup(&self) -> bool {
        let table = self.host.table;
        if !table.files.only_where_used {
            return table.settings.is_some() && self.path.is_dir();
        }
        let mut places = table.settings.iter().flat_map(|layout| &layout.places);
        let is_own = |path: &PathBuf| {
            path.exists() && !table.settings.iter().flat_map(|it| &it.shared_servers).any(|it| path.ends_with(it))
        };
        places.any(|place| self.settings_files(place).iter().any(is_own))
            || table.schemas().any(|schema| schema.layout.folder_in(&self.path).is_dir())
    }
}
