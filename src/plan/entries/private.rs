//! What a project has only in one person's files. It stays there, and the report says so.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::{Environment, HostFolder};
use crate::disk::Disk;
use crate::document::container::keys_of;
use crate::files::{Problem, lexically_absolute};
use crate::host::setup::{Holds, Place};
use crate::host::{Host, Level, Part};
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

/// A warning for each private file that has something of the part for the project of `from`.
pub(super) fn private_settings(
    environment: &Environment,
    from: &HostFolder,
    to: Host,
    part: Part,
    disk: &Disk,
) -> Vec<Problem> {
    let (Some(layout), Level::Project) = (&*from.host.table.settings, from.level) else { return Vec::new() };
    let count = |path: &Path, place: &Place, entries: &dyn Fn(&SettingsFile) -> Option<usize>| {
        let text = if disk.excludes(path) { None } else { disk.read_up_to(path, MAX_SETTINGS_BYTES).ok()? };
        entries(&SettingsFile::parse(from.host, place.container, &text?).ok()?)
    };
    let mut counts: IndexMap<PathBuf, usize> = IndexMap::default();
    for place in layout.places_of(part) {
        if let Some(path) = place.private.as_ref().map(|file| from.file(file)) {
            let found = count(&path, place, &|file| Some(file.settings(place).ok()?.len()));
            *counts.entry(path).or_default() += found.unwrap_or(0);
        }
        if place.holds == Holds::Servers
            && let Some((key, users)) = layout.private_servers.as_ref().zip(HostFolder::of_user(from.host, environment))
        {
            let project =
                lexically_absolute(&environment.directory, &from.base).to_string_lossy().replace(MAIN_SEPARATOR, "/");
            let (keys, path) = ([vec![key.clone(), project], keys_of(&place.key)].concat(), users.settings_file(place));
            let found = count(&path, place, &|file| Some(file.node(&keys)?.fields()?.len()));
            *counts.entry(path).or_default() += found.unwrap_or(0);
        }
    }
    let warning = |count| {
        let message = format!(
            "{to} has no private settings file for a project, so the {part} in this file ({count}) were not carried over"
        );
        Diagnostic::new(Code::KeptPrivate, message)
    };
    counts.into_iter().filter(|(_, count)| *count > 0).map(|(path, count)| (path, warning(count))).collect()
}
