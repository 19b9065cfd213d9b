//! Hooks: each event has groups, and each group has a matcher and handlers.
//!
//! A value holds only handlers that run, with only the keys that the host knows, and with
//! timeouts as the host's current release spells them.

use serde_json::{Map, Value, json};

use super::adapted::Adapted;
use crate::host::table::{EventRow, HandlerRow};
use crate::host::{FileKind, Host};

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
        host.event(name).into_iter().chain(&host.table.events).find(|event| self.fired(event) == Some(name))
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

/// Each handler of a value, with its event.
pub(crate) fn handlers(hooks: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let groups =
        hooks.as_object().into_iter().flatten().flat_map(|(event, groups)| {
            groups.as_array().into_iter().flatten().map(move |group| (event.as_str(), group))
        });
    groups
        .flat_map(|(event, group)| group["hooks"].as_array().into_iter().flatten().map(move |handler| (event, handler)))
}

/// The adapter's part of a handler that runs through it.
pub(crate) fn adapted(handler: &Value) -> Option<Adapted> {
    Adapted::parse(handler["command"].as_str()?)?.ok()
}

/// What a handler sets going, with or without the adapter.
pub(crate) fn program(handler: &Value) -> Vec<String> {
    if let Some(Adapted { command, arguments, .. }) = adapted(handler) {
        return [command].into_iter().chain(arguments.into_iter().flatten()).collect();
    }
    let stated = ["command", "url", "prompt", "server", "tool"].map(|key| &handler[key]);
    let words = stated.into_iter().chain(handler["args"].as_array().into_iter().flatten());
    words.filter_map(Value::as_str).map(str::to_owned).collect()
}
