//! An agent's own MCP servers. A value has the host's shape, and only servers that would start.

use serde_json::{Map, Value, json};

use super::mcp::Mcp;
use super::values::Item;
use crate::collections::{IndexMap, IndexSet};
use crate::diagnostic::{listed, ticked};
use crate::host::Host;
use crate::host::table::{Shape, TransportRow};
use crate::role::Role;

/// Each server's entry by its name. A server that the host's settings define has none.
pub(crate) type Servers = IndexMap<String, Option<Value>>;

pub(crate) fn transport<'h>(host: Host<'h>, entry: &Value) -> Option<&'h TransportRow> {
    host.table.transports.iter().find(|row| {
        entry[&row.key].is_string()
            && row
                .r#type
                .as_ref()
                .is_none_or(|kind| row.other_types.iter().chain([kind]).any(|kind| entry["type"] == **kind))
    })
}

/// What follows the name of a server that has no [`transport`].
pub(crate) fn why_not_started(host: Host, entry: &Value) -> String {
    let keys = IndexSet::from_iter(host.table.transports.iter().map(|row| &row.key));
    let lack = match keys.iter().find(|&&key| entry[key].is_string()) {
        Some(key) => format!("`type` that goes with {}", ticked(key)),
        None => listed(keys.into_iter().map(ticked), "or"),
    };
    format!("does not start in {host}, because it has no {lack}")
}

/// A server's entry with only the keys that have effect, if the host would start it.
pub(crate) fn known_part(host: Host, entry: &Value) -> Option<Value> {
    let row = transport(host, entry)?;
    let is_known = |key: &String| {
        *key == row.key
            || (key == "type" && row.r#type.is_some())
            || row.takes.contains(key)
            || row.needs.contains_key(key)
            || host.table.servers.filters.contains(key)
    };
    Some(
        entry
            .as_object()?
            .iter()
            .filter(|(key, _)| is_known(key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    )
}

pub(crate) fn by_name(value: &Value) -> Servers {
    let defined = |map: &Map<String, Value>| {
        map.iter().map(|(name, entry)| (name.clone(), Some(entry.clone()))).collect::<Vec<_>>()
    };
    let entries = |item: &Value| {
        item.as_str().map(|name| vec![(name.to_owned(), None)]).or_else(|| item.as_object().map(defined))
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(entries).flatten().collect()
}

pub(crate) fn shaped(host: Host, servers: Servers) -> Option<Value> {
    (!servers.is_empty()).then(|| match host.table.servers.shape {
        Shape::Map => servers.into_iter().filter_map(|(name, entry)| Some((name, entry?))).collect(),
        Shape::List => servers
            .into_iter()
            .map(|(name, entry)| entry.map_or_else(|| json!(name), |entry| json!({&name: entry})))
            .collect(),
    })
}

/// The agent's own servers, if `host` gives it their tools whatever its allow list says.
pub(crate) fn past_allow_list(host: Host, item: &Item) -> Vec<Mcp> {
    let own = item.get(&Role::Servers).filter(|_| host.table.servers.bypass_allow_list).map(by_name);
    own.into_iter().flatten().map(|(name, _)| Mcp::Server(name).in_host(host)).collect()
}
