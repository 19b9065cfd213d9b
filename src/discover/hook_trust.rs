//! Whether a host that has each hook reviewed will run the adapter's. Only the user grants that trust.

use std::path::Path;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::environment::Environment;
use super::host_folder::HostFolder;
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Disk;
use crate::document::container::keys_of;
use crate::encoding::hooks::handler_row;
use crate::files::{Problem, lexically_absolute, real_path};
use crate::host::setup::Holds;
use crate::host::{Host, Level};
use crate::item::HookLine;
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

pub(crate) struct Untrusted {
    pub warning: Problem,
    /// Whether the host loads the agents beside those hooks all the same.
    pub is_in_use: bool,
}

/// None if the host runs all of the adapter's hooks in the `folder`.
pub(crate) fn untrusted_hooks(folder: &HostFolder, environment: &Environment, disk: &Disk) -> Option<Untrusted> {
    let host = folder.host;
    let trust = host.table.settings.as_ref()?.hook_trust.as_ref()?;
    let (hooks, servers) = host.place(Holds::Hooks).zip(host.place(Holds::Servers))?;
    let read = |path: &Path| disk.read_up_to(path, MAX_SETTINGS_BYTES).ok().flatten().unwrap_or_default();
    let path = folder.settings_file(hooks);
    let events = SettingsFile::parse(host, hooks.container, &read(&path)).ok()?.value(&hooks.key)?;
    let users = HostFolder::of_user(host, environment).map(|it| read(&it.settings_file(servers))).unwrap_or_default();
    let users = SettingsFile::parse(host, servers.container, &users).ok();

    // The host knows a file or a folder by its path, with or without its links.
    let has = |table: &str, path: &Path, rest: &str, (key, value): (&String, &Value)| {
        let absolute = lexically_absolute(&environment.directory, path);
        [real_path(&absolute), absolute].iter().any(|path| {
            let keys = [keys_of(table), vec![format!("{}{rest}", path.display()), key.clone()]].concat();
            users.as_ref().and_then(|users| users.node(&keys)).is_some_and(|node| node.to_value() == *value)
        })
    };
    let mut all = fingerprints(host, &events).into_iter();
    if all.all(|(position, hash)| has(&trust.hooks, &path, &position, (&trust.hash_key, &hash.into()))) {
        return None;
    }
    let is_trusted = |project: &Path| has(&trust.projects, project, "", (&trust.trusted.0, &trust.trusted.1));
    let message = format!(
        "{host} skips these hooks until you trust them, and till then they hold nothing back; {}",
        trust.advice
    );
    Some(Untrusted {
        warning: (path.clone(), Diagnostic::new(Code::HookUntrusted, message)),
        is_in_use: folder.level == Level::User || environment.projects().any(is_trusted),
    })
}

/// For each of the adapter's handlers, its position and the hash by which the host remembers it.
fn fingerprints(host: Host, events: &Value) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (event, groups) in events.as_object().into_iter().flatten() {
        let event = in_snake_case(event);
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            for (index, handler) in group["hooks"].as_array().into_iter().flatten().enumerate() {
                if handler["command"].as_str().and_then(HookLine::parse).is_some() {
                    all.push((format!(":{event}:{group_index}:{index}"), hash(host, &event, group, handler)));
                }
            }
        }
    }
    all
}

/// Of the handler alone in its group, with its defaults filled in.
fn hash(host: Host, event: &str, group: &Value, handler: &Value) -> String {
    let timeout = handler_row(host, "command").and_then(|row| row.default_timeout).map(|seconds| seconds as u64);
    let mut whole = Map::from_iter([("timeout".to_owned(), json!(timeout)), ("async".to_owned(), json!(false))]);
    whole.extend(handler.as_object().cloned().unwrap_or_default());
    let mut identity = json!({"event_name": event, "hooks": [whole]});
    if let Some(matcher) = group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    let digits = Sha256::digest(identity.to_string()).into_iter().map(|byte| format!("{byte:02x}"));
    format!("sha256:{}", String::from_iter(digits))
}

fn in_snake_case(name: &str) -> String {
    let letters = name.chars().flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain(it.to_lowercase()));
    String::from_iter(letters).trim_start_matches('_').to_owned()
}
