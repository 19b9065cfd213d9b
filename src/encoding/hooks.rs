//! Hooks as a map, in which each event has groups, and each group has a matcher and handlers.
//!
//! A value holds only handlers that run, with only the keys that the host knows, and with
//! timeouts as the host's current release spells them.

use serde_json::{Map, Value, json};

use crate::collections::IndexSet;
use crate::document::as_text;
use crate::host::table::{EventRow, HandlerRow};
use crate::host::{FileKind, Host};
use crate::item::{Handler, Hook, Script};

/// Whose hooks these are. Some events mean something else, or nothing, inside an agent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HookScope {
    Agent,
    Session,
}

impl HookScope {
    /// That of the hooks in a file of this kind.
    pub fn of(kind: FileKind) -> Self {
        if kind == FileKind::Agent { Self::Agent } else { Self::Session }
    }

    pub fn fired(self, event: &EventRow) -> Option<&str> {
        if self == Self::Agent { event.name_in_agent() } else { Some(&event.name) }
    }

    /// The event under which a file of `host` puts the hooks that are to fire as `name`.
    pub fn event_for<'h>(self, host: Host<'h>, name: &str) -> Option<&'h EventRow> {
        host.event(name).into_iter().chain(&*host.table.events).find(|event| self.fired(event) == Some(name))
    }
}

/// A value as a file of `host` states it.
pub(crate) fn stated(host: Host, hooks: &Value) -> Value {
    let scope = HookScope::of(host.schema.kind);
    let key = |name: &String| scope.event_for(host, name).map_or(name, |event| &event.name).clone();
    hooks.as_object().into_iter().flatten().map(|(name, groups)| (key(name), groups.clone())).collect()
}

pub(crate) fn add_group(hooks: &mut Map<String, Value>, event: &str, matcher: Option<&str>, handlers: Vec<Value>) {
    if handlers.is_empty() {
        return;
    }
    let group =
        matcher.map_or_else(|| json!({"hooks": handlers}), |matcher| json!({"matcher": matcher, "hooks": handlers}));
    if let Value::Array(groups) = hooks.entry(event).or_insert_with(|| json!([])) {
        groups.push(group);
    }
}

pub(crate) fn handler_row<'h>(host: Host<'h>, kind: &str) -> Option<&'h HandlerRow> {
    host.table.handlers.iter().find(|row| row.name == kind)
}

pub(crate) fn knows(row: &HandlerRow, key: &str) -> bool {
    key == "type" || row.needs.iter().chain(&row.takes).any(|known| known == key)
}

pub(crate) fn seconds(row: &HandlerRow, timeout: &Value) -> Option<f64> {
    timeout
        .as_f64()
        .map(|number| if row.milliseconds_from.is_some_and(|least| number >= least) { number / 1000.0 } else { number })
}

/// The number that the host reads as so many seconds.
pub(crate) fn timeout(row: &HandlerRow, seconds: f64) -> Value {
    let number =
        if row.milliseconds_from.is_some_and(|least| seconds >= least) { (seconds * 1000.0).round() } else { seconds };
    number.to_string().parse::<u64>().map_or_else(|_| number.into(), Value::from)
}

/// The hooks in a value of `host`.
pub(crate) fn read(host: Host, value: &Value) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for (name, groups) in value.as_object().into_iter().flatten() {
        let Some(event) = host.event(name) else { continue };
        for group in groups.as_array().into_iter().flatten() {
            let handlers = group["hooks"].as_array().into_iter().flatten();
            hooks.push(Hook {
                event: event.meaning().to_owned(),
                in_camel_case: event.in_camel_case,
                matcher: group["matcher"].as_str().map(str::to_owned),
                handlers: handlers.filter_map(|handler| read_handler(host, handler)).collect(),
            });
        }
    }
    hooks
}

fn read_handler(host: Host, stated: &Value) -> Option<Handler> {
    let mut rest = stated.as_object()?.clone();
    let order = rest.keys().cloned().collect();
    let row = handler_row(host, rest.shift_remove("type")?.as_str()?)?;
    let script = rest.shift_remove("command").map(|command| Script {
        command: as_text(&command),
        arguments: rest.shift_remove("args").and_then(|words| Some(words.as_array()?.iter().map(as_text).collect())),
        env: rest.shift_remove("env").and_then(|env| {
            Some(env.as_object()?.iter().map(|(name, value)| (name.clone(), as_text(value))).collect())
        }),
    });
    Some(Handler {
        kind: row.name.clone(),
        script,
        condition: rest.shift_remove("if").as_ref().map(as_text),
        timeout: rest.shift_remove("timeout").and_then(|timeout| seconds(row, &timeout)),
        rest,
        order,
    })
}

/// The value by which `host` states hooks. It has their events and their kinds of handler.
pub(crate) fn write(host: Host, hooks: &[Hook]) -> Map<String, Value> {
    let mut value = Map::new();
    for hook in hooks {
        let is_its = |row: &&EventRow| row.meaning() == hook.event && row.in_camel_case == hook.in_camel_case;
        let Some(event) = host.table.events.iter().find(is_its) else { continue };
        let handlers =
            hook.handlers.iter().filter_map(|it| Some(write_handler(handler_row(host, &it.kind)?, it).into()));
        add_group(&mut value, &event.name, hook.matcher.as_deref(), handlers.collect());
    }
    value
}

/// It also has the keys that `row` does not know.
pub(crate) fn write_handler(row: &HandlerRow, handler: &Handler) -> Map<String, Value> {
    let script = handler.script.as_ref();
    let typed = [
        ("type", Some(json!(handler.kind))),
        ("command", script.map(|script| json!(script.command))),
        ("timeout", handler.timeout.map(|seconds| timeout(row, seconds))),
        ("args", script.and_then(|script| script.arguments.clone()).map(Value::from)),
        ("if", handler.condition.clone().map(Value::from)),
        ("env", script.and_then(|script| script.env.clone()).map(Value::from_iter)),
    ];
    let mut values: Map<_, _> = typed.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    values.extend(handler.rest.clone());
    let order: IndexSet<_> = handler.order.iter().chain(values.keys()).cloned().collect();
    order.iter().filter_map(|key| values.shift_remove_entry(key)).collect()
}
