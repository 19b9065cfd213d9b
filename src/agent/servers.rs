//! An agent's own MCP servers. A value has the host's shape, and only servers that would start.

use serde_json::{Map, Value, json};

use super::mcp::{self, McpName};
use super::reading::Site;
use super::{Agent, Carrier};
use crate::collections::{HashMap, IndexMap};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::{Kind, Node, list};
use crate::host::schema::{Shape, TransportRow};
use crate::host::{Host, Role};

/// Each server's entry by its name. A server that the host's settings define has none.
pub(crate) type Servers = IndexMap<String, Option<Value>>;

pub(super) fn read(site: &mut Site, node: &Node) -> Option<Value> {
    let host = site.host;
    let stated: Vec<(&Node, Option<&String>)> = match (host.table.servers.shape, &node.kind) {
        (Shape::Map, Kind::Map(servers)) => servers.iter().map(|(name, field)| (&field.node, Some(name))).collect(),
        (Shape::List, Kind::List(items)) => {
            let named = |item| Node::fields(item).filter(|fields| fields.len() == 1).and_then(|fields| fields.first());
            items
                .iter()
                .map(|item| named(item).map_or((item, None), |(name, field)| (&field.node, Some(name))))
                .collect()
        }
        (Shape::Map, _) => return site.reject(node, "a map from names to servers", None),
        (Shape::List, _) => return site.reject(node, "a list of names, and of maps from one name to a server", None),
    };
    let mut servers = Servers::default();
    for (node, name) in stated {
        match (name, node.as_str(), name.and_then(|_| known_part(host, &node.to_value()))) {
            (None, Some(name), _) => drop(servers.insert(name.to_owned(), None)),
            (Some(name), _, Some(entry)) => drop(servers.insert(name.clone(), Some(entry))),
            _ => {
                let forms = host.table.transports.iter().map(|row| {
                    row.r#type
                        .as_ref()
                        .map_or_else(|| ticked(&row.key), |kind| format!("`{}` with `type: {kind}`", row.key))
                });
                let message = format!("{host} ignores this server: it needs one name, and {}", listed(forms, "or"));
                site.report(Diagnostic::new(Code::IgnoredValue, message).at(node.span.clone()).about(&site.row.key));
            }
        }
    }
    shaped(host, servers)
}

fn transport<'h>(host: Host<'h>, entry: &Value) -> Option<&'h TransportRow> {
    host.table
        .transports
        .iter()
        .find(|row| entry[&row.key].is_string() && row.r#type.as_ref().is_none_or(|kind| entry["type"] == **kind))
}

/// A server's entry with only the keys that have effect, if the host would start it.
pub(crate) fn known_part(host: Host, entry: &Value) -> Option<Value> {
    let row = transport(host, entry)?;
    let is_known = |key: &String| {
        *key == row.key
            || (key == "type" && row.r#type.is_some())
            || row.takes.contains(key)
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

/// The agent's own servers, as `mcp__SERVER`, if `host` gives it their tools whatever its allow list says.
pub(crate) fn past_allow_list(host: Host, agent: &Agent) -> Vec<String> {
    let own = agent.get(&Role::Servers).filter(|_| host.table.servers.bypass_allow_list).map(by_name);
    own.iter().flatten().map(|(name, _)| format!("{}{}", mcp::PREFIX, mcp::spelled(host, name))).collect()
}

pub(super) fn carry(carrier: &mut Carrier, value: &Value, agent: &Agent) -> Option<Value> {
    let (from, to) = (carrier.from, carrier.to);
    let mut servers = Servers::default();
    for (name, entry) in by_name(value) {
        // Tool lists have to go on matching the server's tools.
        let new_name =
            if to.table.servers.name_punctuation.is_none() { mcp::spelled(from, &name) } else { name.clone() };
        let server = ticked(&name);
        let obstacle = if entry.is_none() && to.table.servers.shape == Shape::Map {
            Some(format!("{to} cannot refer to the server {server} by name; define it in {to}'s settings"))
        } else {
            servers.contains_key(&new_name).then(|| format!("the tools of {server} have the names of another server's"))
        };
        if let Some(message) = obstacle {
            carrier.report(Code::ServerDropped, &Role::Servers, &name, message);
            continue;
        }
        if new_name != name {
            let message =
                format!("the server {server} is {} in {to}, so that its tools keep their names", ticked(&new_name));
            carrier.report(Code::ServerChanged, &Role::Servers, &name, message);
        }
        if agent.allowed().is_some() {
            warn_of_allow_list(carrier, &new_name);
        }
        let has_variable = entry.as_ref().is_some_and(|entry| entry.to_string().contains("${"));
        if has_variable && from.table.servers.expand_variables && !to.table.servers.expand_variables {
            let message = format!("{to} does not fill in the `${{…}}` in the server {server}");
            carrier.report(Code::ServerChanged, &Role::Servers, &name, message);
        }
        match entry.map(|entry| carry_entry(carrier, &name, &entry)) {
            Some(None) => {}
            entry => drop(servers.insert(new_name, entry.flatten())),
        }
    }
    shaped(to, servers)
}

/// An allow list holds back the tools of an agent's own servers in some hosts, and not in others.
fn warn_of_allow_list(carrier: &mut Carrier, name: &str) {
    let (to, server) = (carrier.to, ticked(name));
    let (code, message) = match (carrier.from.table.servers.bypass_allow_list, to.table.servers.bypass_allow_list) {
        (false, true) => {
            (Code::Widened, format!("{to} would give the agent every tool of {server}, whatever its tool list says"))
        }
        (true, false) => {
            let entry = ticked(format!("{}{name}__TOOL", mcp::PREFIX));
            (
                Code::ServerToolsUnlisted,
                format!("{to} gives the agent only the tools of {server} that it lists, as {entry}"),
            )
        }
        _ => return,
    };
    carrier.report(code, &Role::Servers, name, message);
}

/// Gives the servers of `agent`, which has been to `away` and back, the names that they have in `original`.
pub(crate) fn restore_names(home: Host, away: Host, original: &Agent, agent: &mut Agent) {
    let names = original.get(&Role::Servers).map(by_name).unwrap_or_default().into_keys();
    let own: HashMap<_, _> = names.map(|name| (mcp::spelled(away, &mcp::spelled(home, &name)), name)).collect();
    if own.iter().all(|(respelled, name)| respelled == name) {
        return;
    }
    let servers = agent.get(&Role::Servers).map(by_name).unwrap_or_default().into_iter();
    let servers = servers.map(|(name, entry)| (own.get(&name).cloned().unwrap_or(name), entry));
    agent.set(Role::Servers, shaped(home, servers.collect()));
    let restored = |entry: &str| {
        let server = McpName::parse(entry)?.server();
        let (name, tool) = own.get(server.strip_prefix(mcp::PREFIX)?).zip(entry.strip_prefix(server))?;
        Some(format!("{}{}{tool}", mcp::PREFIX, mcp::spelled(home, name)))
    };
    let restore =
        |list: &Value| list::names(list).map(|name| restored(name).unwrap_or_else(|| name.to_owned())).collect();
    for role in [Role::Tools, Role::DeniedTools] {
        let list = agent.get(&role).map(restore);
        agent.set(role, list);
    }
}

/// One server's entry for the target, if the target has its transport.
pub(crate) fn carry_entry(carrier: &mut Carrier, name: &str, entry: &Value) -> Option<Value> {
    let (from, to, server) = (carrier.from, carrier.to, ticked(name));
    let source = transport(from, entry)?;
    let mut report = |code, message| carrier.report(code, &Role::Servers, name, message);
    let Some(target) = to.table.transports.iter().find(|row| row.name == source.name) else {
        report(Code::ServerDropped, format!("{to} cannot reach the server {server} over {}", source.name));
        return None;
    };
    let mut carried = Map::new();
    carried.extend(target.r#type.as_ref().map(|kind| ("type".to_owned(), json!(kind))));
    for (key, value) in entry.as_object()?.iter().filter(|(key, _)| *key != "type") {
        if *key == source.key {
            carried.insert(target.key.clone(), value.clone());
        } else if target.takes.contains(key) || to.table.servers.filters.contains(key) {
            carried.insert(key.clone(), value.clone());
        } else if from.table.servers.filters.contains(key) {
            report(Code::Widened, format!("{to} has no {} to hold back tools of {server}", ticked(key)));
        } else {
            report(Code::ServerChanged, format!("{to} starts the server {server} without its {}", ticked(key)));
        }
    }
    Some(carried.into())
}
