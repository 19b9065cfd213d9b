//! Finding the skills that an agent in a host's folder preloads.

use std::path::{Path, PathBuf};

use crate::convert::{Preloaded, Unavailable};
use crate::discover::{Environment, HostFolder};
use crate::disk::Disk;
use crate::disk::Mode;
use crate::files::{lexically_absolute, stays_inside, with_slashes};
use crate::host::{FileKind, Host, Hosts, Level};
use crate::read::Reading;

/// Where the skills of one agent can be.
pub(crate) struct SkillSearch<'s> {
    pub environment: &'s Environment,
    disk: &'s Disk,
    agent: &'s Path,
    /// An agent of the user's has none: its result runs in every project.
    project: Option<PathBuf>,
}

/// A folder of skills or commands.
struct SkillFolder {
    path: PathBuf,
    /// As a prompt names it.
    spelled: String,
    level: Level,
}

impl<'s> SkillSearch<'s> {
    /// There is none for an `agent` that lies in no host's folder.
    pub fn around(
        hosts: &Hosts,
        environment: &'s Environment,
        disk: &'s Disk,
        agent: &'s Path,
        level: Option<Level>,
    ) -> Option<Self> {
        let path = lexically_absolute(&environment.directory, agent);
        let of_other_kind = || {
            let (host, shelf) = hosts.other_kind_at(&path)?;
            shelf.ancestors().nth(Path::new(&host.schema.layout.folder).iter().count())
        };
        let project = match level {
            Some(Level::User) => None,
            _ => Some(hosts.agents_folder_of(&path).map_or_else(of_other_kind, Path::parent)?.parent()?.to_owned()),
        };
        Some(Self { environment, disk, agent, project })
    }

    /// The folder of `host` that the file belongs to.
    pub fn own_folder<'h>(&self, host: Host<'h>) -> Option<HostFolder<'h>> {
        match &self.project {
            Some(project) => Some(HostFolder::in_project(host, self.environment, project)),
            None => HostFolder::of_user(host, self.environment),
        }
    }

    /// The skill, or else the command, that `host` has under `name`.
    pub fn find(&self, host: Host, name: &str) -> Result<Preloaded, Unavailable> {
        let hosts = [FileKind::Skill, FileKind::Command].into_iter().filter_map(|kind| host.for_kind(kind));
        let places = hosts.flat_map(|host| self.folders(host).into_iter().map(move |folder| (host, folder)));
        let mut found = places
            .filter_map(|(host, folder)| Some((self.file_in(host, &folder.path, name)?, host, folder)))
            .peekable();
        let reason = if found.peek().is_some() { Unavailable::UsersOwn } else { Unavailable::NotFound };
        // A project's result is the same for everybody, and holds nobody's personal text.
        let is_usable = |(.., folder): &(_, _, SkillFolder)| self.project.is_none() || folder.level == Level::Project;
        let ((relative, text), host, folder) = found.find(is_usable).ok_or(reason)?;
        let path = folder.path.join(&relative);
        if self.disk.would_expose(&path, self.agent) {
            return Err(Unavailable::Ignored);
        }
        if Mode::like(&path).is_private() && !Mode::like(self.agent).is_private() {
            return Err(Unavailable::Private);
        }
        let own = relative.parent().filter(|own| !own.as_os_str().is_empty());
        Ok(Preloaded {
            kind: host.schema.kind,
            text,
            folder: own.map_or(folder.spelled.clone(), |own| format!("{}/{}", folder.spelled, with_slashes(own))),
        })
    }

    /// The one that wins first.
    fn folders(&self, host: Host) -> Vec<SkillFolder> {
        let (files, layout) = (&host.table.files, &host.schema.layout);
        let at_project = self.project.iter().map(|project| self.environment.clone().in_directory(project));
        let of_projects = at_project.flat_map(|environment| environment.folders(host, Level::Project));
        let of_projects = of_projects.enumerate().map(|(above, path)| {
            let spelled = format!("{}{}/{}", "../".repeat(above), files.folder, layout.folder);
            SkillFolder { path, spelled, level: Level::Project }
        });
        let of_user = self.environment.folders(host, Level::User).into_iter().map(|path| {
            let below_home = self.environment.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
            let spelled = below_home.map_or(path.display().to_string(), |below| format!("~/{}", with_slashes(below)));
            SkillFolder { path, spelled, level: Level::User }
        });
        let mut folders: Vec<_> = of_projects.chain(of_user).collect();
        folders.sort_by_key(|folder| layout.user_first && folder.level != Level::User);
        folders
    }

    /// The path and the text of the file that has `name` by its path, or else states it.
    fn file_in(&self, host: Host, folder: &Path, name: &str) -> Option<(PathBuf, String)> {
        let (folder, separator) = (self.environment.reach(folder), host.schema.names.folder_separator.as_ref());
        let read =
            |relative: PathBuf| Some((self.disk.read_item_if_present(host, &folder.join(&relative)).ok()??, relative));
        let stem = separator.map_or(name.to_owned(), |separator| name.replace(separator, "/"));
        let by_path = Some(host.schema.layout.path_of(stem)).filter(|relative| stays_inside(relative)).and_then(read);
        let states_name = |(text, _): &(String, PathBuf)| {
            text.contains(name) && Reading::new(host, text).is_ok_and(|reading| reading.item.name() == Some(name))
        };
        let by_field = || {
            self.disk.walk(host, &folder).files.into_iter().filter_map(|found| read(found.relative)).find(states_name)
        };
        by_path.or_else(by_field).map(|(text, relative)| (relative, text))
    }
}
