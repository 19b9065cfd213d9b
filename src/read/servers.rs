//! An agent's own MCP servers.

use serde_json::Value;

use super::field::FieldReader;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::{Kind, Node};
use crate::encoding::servers;
use crate::encoding::servers::Servers;
use crate::host::table::Shape;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let host = reader.host;
    let stated: Vec<(&Node, Option<&String>)> = match (host.table.servers.shape, &node.kind) {
        (Shape::Map, Kind::Map(servers)) => servers.iter().map(|(name, field)| (&field.node, Some(name))).collect(),
        (Shape::List, Kind::List(items)) => {
            let named = |item| Node::fields(item).filter(|fields| fields.len() == 1).and_then(|fields| fields.first());
            items
                .iter()
                .map(|item| named(item).map_or((item, None), |(name, field)| (&field.node, Some(name))))
                .collect()
        }
        (Shape::Map, _) => return reader.reject(node, "a map from names to servers", None),
        (Shape::List, _) => return reader.reject(node, "a list of names, and of maps from one name to a server", None),
    };
    let mut servers = Servers::default();
    for (node, name) in stated {
        check_keys(reader, node);
        match (name, node.as_str(), name.and_then(|_| servers::known_part(host, &node.to_value()))) {
            (None, Some(name), _) => drop(servers.insert(name.to_owned(), None)),
            (Some(name), _, Some(entry)) => drop(servers.insert(name.clone(), Some(entry))),
            _ => {
                let forms = host.table.transports.iter().map(|row| {
                    row.r#type
                        .as_ref()
                        .map_or_else(|| ticked(&row.key), |kind| format!("`{}` with `type: {kind}`", row.key))
                });
                let message = format!("{host} ignores this server: it needs one name, and {}", listed(forms, "or"));
                reader.note_fault(
                    Diagnostic::new(Code::IgnoredValue, message).at(node.span.clone()).about(&reader.row.key),
                );
            }
        }
    }
    servers::shaped(host, servers)
}

/// Notes a server over which the host skips the file.
fn check_keys(reader: &mut FieldReader, node: &Node) {
    let (host, entry) = (reader.host, node.to_value());
    let types = &host.table.servers.types;
    let needed = servers::transport(host, &entry).into_iter().flat_map(|row| &row.needs);
    let mut faults: Vec<_> = needed
        .filter(|(key, _)| entry.get(key).is_none())
        .map(|(key, value)| format!("needs `{key}`, such as `{value}`"))
        .collect();
    if entry.get("type").is_some_and(|kind| !types.is_empty() && types.iter().all(|known| kind != known)) {
        faults.push(format!("takes only {} as its `type`", listed(types, "or")));
    }
    let as_read = servers::read(host, &entry).filter(|_| host.table.servers.needs_texts);
    if as_read.is_some_and(|server| {
        let mut with_texts = server.clone();
        with_texts.turn_scalars_into_texts();
        with_texts.values != server.values
    }) {
        faults.push("takes only texts in quotes as its arguments and variables".to_owned());
    }
    if !faults.is_empty() {
        let message = format!("{host} skips this file, because a server {}", listed(faults, "and"));
        reader.note_skip(Diagnostic::new(Code::HostSkips, message).at(node.span.clone()));
    }
}
