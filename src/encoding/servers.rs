//! MCP servers as a host writes them. A value has the host's shape, and only servers that would start.

use serde_json::{Map, Value, json};

use crate::collections::{IndexMap, IndexSet};
use crate::diagnostic::{listed, ticked};
use crate::host::Host;
use crate::host::table::{Shape, TransportRow};
use crate::item::{Item, Mcp, Server, ServerKey};
use crate::role::Role;

/// Each server's entry by its name. A server that the host's settings define has none.
pub(crate) type Servers = IndexMap<String, Option<Value>>;

pub(crate) fn transport<'h>(host: Host<'h>, entry: &Value) -> Option<&'h TransportRow> {
    host.table.transports.iter().find(|row| {
        (if row.holds_arguments { &entry[&row.key][0] } else { &entry[&row.key] }).is_string()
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

/// The server of an entry, if the host would start it. A value that changes nothing is left out.
pub(crate) fn read(host: Host, entry: &Value) -> Option<Server> {
    let (row, mut values) = (transport(host, entry)?, IndexMap::default());
    for (key, value) in entry.as_object()? {
        if *key == row.key && row.holds_arguments {
            let (program, arguments) = value.as_array()?.split_first()?;
            values.insert(ServerKey::Address, program.clone());
            values.extend((!arguments.is_empty()).then(|| (ServerKey::arguments(), arguments.into())));
        } else if key != "type" && row.needs.get(key) != Some(value) {
            values.insert(meaning_of(host, row, key), value.clone());
        }
    }
    Some(Server { transport: row.name.clone(), values })
}

fn meaning_of(host: Host, row: &TransportRow, key: &String) -> ServerKey {
    let rules = &host.table.servers;
    match Some(key) {
        _ if *key == row.key => ServerKey::Address,
        stated if stated == rules.include_key.as_ref() => ServerKey::OnlyTools,
        stated if stated == rules.exclude_key.as_ref() => ServerKey::ExceptTools,
        _ if rules.filters.contains(key) => ServerKey::Filter(key.clone()),
        _ => ServerKey::Shared(row.roles.get(key).unwrap_or(key).clone()),
    }
}

/// The key under which `host` has a value, if it has one with this transport.
pub(crate) fn key_for<'h>(host: Host<'h>, row: &'h TransportRow, meaning: &ServerKey) -> Option<&'h String> {
    if row.holds_arguments && *meaning == ServerKey::arguments() {
        return Some(&row.key);
    }
    let rules = &host.table.servers;
    let filters = rules.filters.iter().chain(&rules.include_key).chain(&rules.exclude_key);
    let mut keys = [&row.key].into_iter().chain(&row.takes).chain(row.needs.keys()).chain(filters);
    keys.find(|key| meaning_of(host, row, key) == *meaning)
}

/// The entry for a server in the transport `row`, without the values that the host has no key for.
pub(crate) fn write(host: Host, row: &TransportRow, server: &Server) -> Value {
    let mut entry = Map::from_iter(row.r#type.as_ref().map(|kind| ("type".to_owned(), json!(kind))));
    for (meaning, value) in &server.values {
        entry.extend(key_for(host, row, meaning).map(|key| (key.clone(), value.clone())));
    }
    if row.holds_arguments {
        let arguments = server.values.get(&ServerKey::arguments()).and_then(Value::as_array).into_iter().flatten();
        entry.insert(
            row.key.clone(),
            server.values.get(&ServerKey::Address).into_iter().chain(arguments).cloned().collect(),
        );
    }
    for (key, value) in &row.needs {
        entry.entry(key).or_insert_with(|| value.clone());
    }
    entry.into()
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
