//! The servers that a host merges, key by key, with their namesakes at another level.

use serde_json::Value;

use super::environment::Environment;
use super::host_folder::HostFolder;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::disk::Disk;
use crate::host::setup::Holds;
use crate::host::{Host, Level};
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

/// The user's for a project's folder, and the project's for the user's.
#[derive(Default)]
pub(crate) struct MergedServers(HashMap<String, Value>);

impl MergedServers {
    pub fn beside(folder: &HostFolder, environment: &Environment, disk: &Disk) -> Self {
        let read = || {
            let (host, layout) = (folder.host, folder.host.table.settings.as_ref()?);
            let place = layout.place(Holds::Servers).filter(|_| layout.merges_servers)?;
            let path = match folder.level {
                Level::User => environment.directory.join(&place.project),
                _ => HostFolder::of_user(host, environment)?.settings_file(place),
            };
            let text = disk.read_up_to(&path, MAX_SETTINGS_BYTES).ok()??;
            let is_other_file = environment.directory.join(folder.settings_file(place)) != path;
            serde_json::from_value(SettingsFile::parse(host, place.container, &text).ok()?.value(&place.key)?)
                .ok()
                .filter(|_| is_other_file)
        };
        Self(read().unwrap_or_default())
    }

    /// The error for a server that would keep the host from starting. It may count on its namesake for a key.
    pub fn objection(&self, host: Host, name: &str, entry: &Value) -> Option<Diagnostic> {
        let namesake = self.0.get(name);
        let marks = host.table.transports.iter().map(|row| &row.key);
        let count =
            marks.filter(|key| [Some(entry), namesake].iter().flatten().any(|it| it.get(key).is_some())).count();
        let reason = match count {
            _ if !host.table.settings.as_ref()?.merges_servers => return None,
            0 => "it has neither a command nor an address",
            2.. if namesake.is_some() => "the user and the project have one of that name, of two kinds; rename one",
            _ => return None,
        };
        let message = format!("{host} would not start with the server {}: {reason}", ticked(name));
        Some(Diagnostic::new(Code::BrokenSettings, message).about(name))
    }
}
