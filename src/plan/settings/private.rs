//! What a project has only in one person's files. It stays there, and the report says so.

use std::path::PathBuf;

use crate::diagnostic::{Code, Diagnostic};
use crate::discover::{Environment, HostFolder};
use crate::files::{Problem, lexically_absolute};
use crate::host::setup::SettingsLayout;
use crate::host::{Host, Level, Part};
use crate::plan::disk::Disk;
use crate::settings::SettingsFile;

/// A warning for each private file that has something of the part for the project of `from`.
pub(super) fn private_settings(
    environment: &Environment,
    from: &HostFolder,
    to: Host,
    part: Part,
    disk: &Disk,
) -> Vec<Problem> {
    let Some(layout) = from.host.table.settings.as_ref().filter(|_| from.level == Level::Project) else {
        return Vec::new();
    };
    let warning = |path: PathBuf, count: &dyn Fn(&SettingsFile) -> usize| {
        let text = disk.read_if_present(&path).ok()??;
        let count = Some(count(&SettingsFile::parse(from.host, layout, &text).ok()?)).filter(|&count| count > 0)?;
        let message = format!(
            "{to} has no private settings file for a project, so the {part} in this file ({count}) were not carried over"
        );
        Some((path, Diagnostic::new(Code::KeptPrivate, message)))
    };
    let local = layout
        .private
        .as_ref()
        .and_then(|file| warning(from.file(file), &|file| file.settings(part).map_or(0, |settings| settings.len())));
    let users = HostFolder::of_user(from.host, environment).filter(|_| part == Part::Servers);
    let project = lexically_absolute(&environment.directory, &from.base);
    let servers = |file: &SettingsFile| servers_of_project(layout, file, &project.to_string_lossy()).unwrap_or(0);
    local.into_iter().chain(users.and_then(|folder| warning(folder.settings_file(layout, part), &servers))).collect()
}

fn servers_of_project(layout: &SettingsLayout, file: &SettingsFile, project: &str) -> Option<usize> {
    Some(file.value([layout.private_servers.as_ref()?, project, &layout.keys.servers])?.as_object()?.len())
}
