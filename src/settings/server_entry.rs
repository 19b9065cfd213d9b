//! Where a server's entry in the settings differs from one in an agent, which is how a table describes it.

use serde_json::Value;

use crate::host::Host;
use crate::host::setup::{Holds, SettingsLayout};

pub(crate) fn is_off(host: Host, entry: &Value) -> bool {
    host.table.servers.off.as_ref().is_some_and(|(key, value)| entry[key] == *value)
}

pub(super) fn in_agents_keys(layout: &SettingsLayout, entry: &Value) -> Value {
    renamed(entry, |key| spellings(layout).find(|(_, own)| *own == key).map(|(usual, _)| usual))
}

pub(super) fn in_own_keys(layout: &SettingsLayout, entry: &Value) -> Value {
    renamed(entry, |key| spellings(layout).find(|(usual, _)| *usual == key).map(|(_, own)| own))
}

fn spellings(layout: &SettingsLayout) -> impl Iterator<Item = (&String, &String)> {
    layout.place(Holds::Servers).into_iter().flat_map(|place| &place.spellings)
}

fn renamed<'k>(entry: &Value, new_key: impl Fn(&String) -> Option<&'k String>) -> Value {
    let Some(keys) = entry.as_object() else { return entry.clone() };
    keys.iter().map(|(key, value)| (new_key(key).map_or_else(|| key.clone(), String::clone), value.clone())).collect()
}
