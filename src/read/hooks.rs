//! Hooks, of which only those that would run are kept.

use serde_json::{Map, Value};

use super::field::FieldReader;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::{Field, Kind, Node};
use crate::encoding::hooks;
use crate::encoding::hooks::HookScope;
use crate::host::Host;
use crate::host::schema::Invalid;
use crate::host::table::{EventRow, HandlerRow};
use crate::item::Adapted;
use crate::item::matcher::{Matcher, Regex, is_plain, matches_all};

pub(super) fn read(reader: &mut FieldReader, node: &Node, scope: HookScope) -> Option<Value> {
    let host = reader.host;
    let events = match node.fields() {
        Some(events) => events,
        None if node.as_str() == Some("") => return None,
        None => return reader.reject(node, "a map from events to lists of hooks", None),
    };
    let is_strict = host.schema.syntax.strict && scope == HookScope::Agent && !reader.row.in_comment;
    let mut hooks = Map::new();
    for (name, field) in events {
        let ignored = |message| Diagnostic::new(Code::IgnoredValue, message).at(field.key_span.clone()).about("hooks");
        let Some(event) = host.event(name) else {
            if is_strict {
                let message = format!("{host} skips this file, because it has no hook event {}", ticked(name));
                reader.note_skip(Diagnostic::new(Code::HostSkips, message).at(field.key_span.clone()).about(name));
            } else {
                reader.note_fault(ignored(format!("{host} has no hook event {}, so this never runs", ticked(name))));
            }
            continue;
        };
        let Some(fired) = scope.fired(event) else {
            reader.note_fault(ignored(format!("{host} never fires {} from an agent's own hooks", ticked(name))));
            continue;
        };
        let mut is_malformed = field.node.items().is_none();
        for group in field.node.items().unwrap_or_default() {
            let regular = host.table.hooks.loose_shapes.then(|| in_regular_shape(host, group));
            let group = regular.as_ref().unwrap_or(group);
            let stated = group.get("hooks").and_then(Node::items);
            let handlers: Vec<_> =
                stated.unwrap_or_default().iter().filter_map(|handler| read_handler(reader, handler)).collect();
            is_malformed |= stated.is_none_or(|stated| stated.len() > handlers.len());
            let matcher = group.get("matcher");
            if let Some(empty) = matcher.filter(|it| is_strict && event.matches_tools && it.as_str() == Some("")) {
                let message = format!("{host} skips this file, because a matcher is empty; leave it out");
                reader.note_skip(Diagnostic::new(Code::HostSkips, message).at(empty.span.clone()));
            }
            match matcher.and_then(|matcher| check_matcher(host, event, matcher)) {
                Some(finding) if event.blocks => reader.note(finding),
                Some(finding) => reader.note_fault(finding),
                None => hooks::add_group(&mut hooks, fired, matcher.and_then(Node::as_str), handlers),
            }
        }
        let shape = "each entry needs `hooks`, a list of handlers with a valid `type` and a number for `timeout`";
        if is_malformed && event.blocks && reader.row.invalid == Invalid::Skip && scope == HookScope::Agent {
            let message = format!("{host} skips this file over {}: {shape}", ticked(name));
            reader.findings.broken_guard.get_or_insert(field.key_span.clone());
            reader.note_skip(Diagnostic::new(Code::HostSkips, message).at(field.key_span.clone()).about(name));
        } else if is_malformed {
            reader.note_fault(ignored(format!("{host} ignores a hook of {}: {shape}", ticked(name))));
        }
    }
    (!hooks.is_empty()).then(|| hooks.into())
}

/// A group with a list of handlers, each with its type and the usual keys.
fn in_regular_shape(host: Host, group: &Node) -> Node {
    let Some((row, mut fields)) = host.table.handlers.first().zip(group.fields().cloned()) else {
        return group.clone();
    };
    let field = |kind| Field { key_span: group.span.clone(), node: Node { kind, span: group.span.clone() } };
    let matcher = fields.shift_remove_entry("matcher");
    let stated = fields.get("hooks").and_then(|list| list.node.items()).map(<[Node]>::to_vec);
    let regular = |mut handler: Node| {
        if let Kind::Map(keys) = &mut handler.kind {
            *keys = keys.drain(..).map(|(key, value)| (row.aliases.get(&key).cloned().unwrap_or(key), value)).collect();
            // The host goes by the keys, whatever type the handler names.
            let has_keys = |row: &&HandlerRow| row.needs.iter().all(|key| keys.contains_key(key));
            let is_usual = keys.get("type").is_none_or(|it| it.node.as_str() == Some(&row.name));
            if let Some(kind) = host.table.handlers.iter().find(has_keys).filter(|_| is_usual) {
                keys.insert("type".to_owned(), field(Kind::Scalar(kind.name.as_str().into())));
            }
        }
        handler
    };
    let handlers = stated.unwrap_or_else(|| vec![field(Kind::Map(fields)).node]).into_iter().map(regular).collect();
    field(Kind::Map(matcher.into_iter().chain([("hooks".to_owned(), field(Kind::List(handlers)))]).collect())).node
}

/// A finding if the matcher keeps its hooks from ever firing.
fn check_matcher(host: Host, event: &EventRow, node: &Node) -> Option<Diagnostic> {
    let matcher = node.as_str().filter(|matcher| event.matches_tools && !matches_all(matcher))?;
    let reason = match Matcher::new(host, matcher) {
        None => "is no regular expression of JavaScript".to_owned(),
        Some(_) => is_foreign(host, matcher).then(|| format!("matches none of {host}'s tool names"))?,
    };
    let code = if event.blocks { Code::VoidRestriction } else { Code::IgnoredValue };
    let message = format!("this hook never fires: {} {reason}", ticked(matcher));
    Some(Diagnostic::new(code, message).at(node.span.clone()).about("hooks"))
}

fn read_handler(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let row = hooks::handler_row(reader.host, node.get("type")?.as_str()?)?;
    row.needs.iter().try_for_each(|key| node.get(key)?.as_str().map(drop))?;
    if let Some((command, message)) =
        node.get("command").and_then(|it| Some((it, adapter_fault(reader.host, it.as_str()?)?)))
    {
        reader.note_fault(Diagnostic::new(Code::IgnoredValue, message).at(command.span.clone()).about("hooks"));
    }
    let mut handler = Map::new();
    for (key, field) in node.fields()? {
        let value = field.node.to_value();
        if !hooks::knows(row, key) {
            let message = format!("{} ignores {} in a hook", reader.host, ticked(key));
            reader.note_fault(Diagnostic::new(Code::IgnoredValue, message).at(field.key_span.clone()).about("hooks"));
        } else if key == "timeout" {
            let current = hooks::timeout(row, hooks::seconds(row, &value)?);
            if current.as_f64() != value.as_f64() {
                let finding = Diagnostic::new(
                    Code::Deprecated,
                    format!("this timeout is in milliseconds; in seconds it is {current}"),
                );
                let fix = Edit::Replace { span: field.node.span.clone(), text: current.to_string() };
                reader.note(finding.at(field.node.span.clone()).about("timeout").with_fix(Safety::Safe, fix));
            }
            handler.insert(key.clone(), current);
        } else {
            handler.insert(key.clone(), value);
        }
    }
    Some(handler.into())
}

fn adapter_fault(host: Host, command: &str) -> Option<String> {
    match Adapted::parse(command)? {
        Err(reason) => Some(format!("`agentconv hook` fails on this line, and so blocks what it can: {reason}")),
        Ok(Adapted { to, .. }) if to != host.id() => Some(format!(
            "this line answers in the way of {}, and not of {host}; make it `--to {}`",
            ticked(to),
            host.id()
        )),
        Ok(_) => None,
    }
}

/// Whether an expression is in another host's tool names, and so picks out nothing in `host`.
fn is_foreign(host: Host, matcher: &str) -> bool {
    let may_take_mcp =
        matcher.contains("mcp") || matcher.split(['^', '(', '|']).any(|part| part.starts_with(['.', '\\']));
    let Some(pattern) = (!is_plain(matcher) && !may_take_mcp).then(|| Regex::new(matcher)).flatten() else {
        return false;
    };
    let matches = |host: Host| host.table.tools.iter().any(|tool| pattern.is_match(tool.name_in_hooks()));
    !matches(host) && host.familiar_others().any(matches)
}
