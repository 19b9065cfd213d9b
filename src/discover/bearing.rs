//! What a host's settings say of its agents, commands and skills, beyond their own files.

use std::path::PathBuf;

use serde_json::Value;

use super::environment::Environment;
use super::host_folder::HostFolder;
use crate::collections::HashMap;
use crate::convert::Bearing;
use crate::diagnostic::Diagnostic;
use crate::disk::Disk;
use crate::document::container::Container;
use crate::encoding::rule_map::Rules;
use crate::files::Found;
use crate::host::Level;
use crate::host::setup::{Holds, SwitchMeaning};
use crate::read::{Reading, rules_in};
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile, Switch};

/// Only the settings at the folder's own level count, so that a project's results are the same for everybody.
pub(crate) fn bearing_in(folder: &HostFolder, environment: &Environment, disk: &Disk) -> Bearing {
    let mut bearing = Bearing { stops_inline_shell: stops_inline_shell(folder, disk), ..Bearing::default() };
    if folder.level == Level::Project && folder.host.table.files.merges_levels {
        bearing.bases.extend(
            HostFolder::of_user(folder.host, environment).into_iter().flat_map(|users| rules_by_agent(&users, disk)),
        );
    }
    let Some(overrides) = &folder.host.table.overrides else { return bearing };
    for file in overrides.files_at(folder.level) {
        let path = folder.file(file);
        let mut read = || {
            let text = disk.read_up_to(&path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
            let file = SettingsFile::parse(folder.host, overrides.container.unwrap_or(Container::Loose), &text)?;
            bearing
                .providers
                .extend(overrides.providers_in.iter().filter_map(|key| file.value(key)).flat_map(providers_in));
            Ok::<_, Diagnostic>(file.value(&overrides.key))
        };
        let by_name: HashMap<String, Value> = match read() {
            Ok(Some(Value::Object(agents))) => agents.into_iter().collect(),
            Ok(Some(Value::Array(names))) => {
                names.iter().filter_map(|name| Some((name.as_str()?.to_owned(), Value::Null))).collect()
            }
            Ok(_) => continue,
            Err(_) => {
                bearing.unreadable = Some(path);
                continue;
            }
        };
        for (name, value) in by_name {
            bearing.agents.entry(name).or_default().push((path.clone(), value));
        }
    }
    bearing
}

/// A value is a model's id, a list of providers, or a map from them.
fn providers_in(value: Value) -> Vec<String> {
    match value {
        Value::Object(providers) => providers.into_iter().map(|(name, _)| name).collect(),
        Value::Array(names) => names.into_iter().flat_map(providers_in).collect(),
        id => Vec::from_iter(id.as_str().and_then(|id| id.split('/').next()).map(str::to_owned)),
    }
}

fn rules_by_agent(folder: &HostFolder, disk: &Disk) -> Vec<(String, (PathBuf, Rules))> {
    let host = folder.host;
    let read = |found: Found| {
        let text = disk.read_item(host, &found.path).ok()?;
        let reading = Reading::new(host, &text).ok()?;
        let name = reading.item.name().map(str::to_owned).or_else(|| host.name_at(&found.relative))?;
        Some((name, (found.path, rules_in(host, &reading.document.fields))))
    };
    disk.walk(host, &host.schema.layout.folder_in(&folder.path)).files.into_iter().filter_map(read).collect()
}

fn stops_inline_shell(folder: &HostFolder, disk: &Disk) -> bool {
    let is_set = || {
        let layout = folder.host.table.settings.as_ref()?;
        let stops = |switch: &Switch| switch.row.means == SwitchMeaning::StopsInlineShell;
        let place = layout.place(Holds::Rules)?;
        let text = disk.read_up_to(&folder.settings_file(place), MAX_SETTINGS_BYTES).ok()??;
        Some(
            Switch::all_in(&SettingsFile::parse(folder.host, place.container, &text).ok()?, &layout.switches)
                .iter()
                .any(stops),
        )
    };
    is_set().unwrap_or(false)
}
