//! The running host's event, as the script's own host would have given it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::plugin::Plugin;
use super::side::Side;
use crate::document::as_text;
use crate::host::FileKind;
use crate::host::protocol::{CallRow, Subject};
use crate::item::{Mcp, mode};

pub(super) struct EventTranslation<'t> {
    pub own: Side<'t>,
    pub running: Side<'t>,
    pub plugin: Option<&'t Plugin<'t>>,
    /// See [`Adapted::aliases`](crate::item::Adapted::aliases).
    pub aliases: &'t [(String, String)],
}

impl EventTranslation<'_> {
    /// `agent` is the name of the agent that the event concerns.
    pub fn event(&self, mut event: Map<String, Value>, agent: Option<String>) -> Value {
        rename(&mut event, &self.running.protocol.keys, &self.own.protocol.keys);
        event.extend(agent.map(|name| ("agent_type".to_owned(), self.agent_name(&name).into())));
        if let Some(mode) = event.get("permission_mode").and_then(Value::as_str).and_then(|mode| self.mode(mode)) {
            event.insert("permission_mode".into(), mode.into());
        }
        self.call(&mut event);
        // A batch holds several calls.
        let batch = event.get_mut("tool_calls").and_then(Value::as_array_mut);
        batch.into_iter().flatten().filter_map(Value::as_object_mut).for_each(|call| self.call(call));
        event.into()
    }

    /// A new input from the script, in the keys of the running host's `tool`.
    pub fn input_back(&self, tool: Option<&str>, event: &Value, mut input: Value) -> Value {
        let own = event["tool_name"].as_str().and_then(|tool| self.own.protocol.call(tool));
        if let Some(((own, running), input)) =
            own.zip(tool.and_then(|tool| self.running.protocol.call(tool))).zip(input.as_object_mut())
        {
            rename(input, &own.input, &running.input);
        }
        input
    }

    fn agent_name(&self, name: &str) -> String {
        self.plugin.and_then(|plugin| plugin.own_name(&[FileKind::Agent], name)).unwrap_or_else(|| name.to_owned())
    }

    fn mode(&self, spelled: &str) -> Option<String> {
        let mut spellings = self.running.protocol.mode_spellings.iter();
        let name = spellings.find(|(_, spelling)| *spelling == spelled).map_or(spelled, |(name, _)| name);
        let (own, _) = mode::counterpart(self.own.host, mode::meaning(self.running.host, name)?)?;
        Some(self.own.protocol.mode_spellings.get(own).map_or(own, String::as_str).to_owned())
    }

    fn tool_name(&self, name: &str) -> Option<String> {
        let (own, running) = (self.own.host, self.running.host);
        if let Some((_, alias)) = self.aliases.iter().find(|(tool, _)| tool == name) {
            return Some(alias.clone());
        }
        if let Some(tool) = running.hooked_tool(name) {
            return Some(own.tool_in_hooks(tool)?.name_in_hooks().to_owned());
        }
        let mcp = Mcp::parse(running, name)?;
        let renamed = self.plugin.and_then(|plugin| plugin.server_name(mcp.server()?));
        Some(renamed.map_or_else(|| mcp.clone(), |server| mcp.on_server(server)).spelled(own))
    }

    fn call(&self, call: &mut Map<String, Value>) {
        let Some(Value::String(name)) = call.get("tool_name").cloned() else { return };
        let own_name = self.tool_name(&name).unwrap_or_else(|| name.clone());
        let rows = self.running.protocol.call(&name).zip(self.own.protocol.call(&own_name));
        call.insert("tool_name".into(), own_name.into());
        let Some((running, own)) = rows else { return };
        let mut path = None;
        if let Some(Value::Object(input)) = call.get_mut("tool_input") {
            rename(input, &running.input, &own.input);
            for (key, default) in &own.defaults {
                input.entry(key).or_insert_with(|| default.clone());
            }
            match own.subject.as_ref().or(running.subject.as_ref()) {
                Some(Subject::Agent(key)) => {
                    let name = input.get(key).and_then(Value::as_str).map(|name| self.agent_name(name));
                    input.extend(name.map(|name| (key.clone(), name.into())));
                }
                Some(Subject::Name(key)) => {
                    let name = input
                        .get(key)
                        .and_then(Value::as_str)
                        .and_then(|name| self.plugin?.own_name(&[FileKind::Skill, FileKind::Command], name));
                    input.extend(name.map(|name| (key.clone(), name.into())));
                }
                Some(Subject::Path(key)) => path = input.get(key).cloned(),
                _ => {}
            }
        }
        if let Some(result) = self.own.protocol.keys.get("result").and_then(|key| call.get_mut(key)) {
            *result = rebuilt(result, path, running, own);
        }
    }
}

/// Both maps give a host's key for each shared one.
fn rename(object: &mut Map<String, Value>, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) {
    for (old, new) in old.iter().filter_map(|(shared, old)| Some((old, new.get(shared)?))) {
        if let Some(value) = object.shift_remove(old) {
            object.insert(new.clone(), value);
        }
    }
}

/// A tool's result in the shape of `own`. `path` is the file that the call named.
fn rebuilt(result: &Value, path: Option<Value>, running: &CallRow, own: &CallRow) -> Value {
    let mut rebuilt = own.blank_result.clone();
    for (shared, places) in &own.result {
        let found = running.result.get(shared).into_iter().flatten().find_map(|place| result.pointer(place));
        let value = match (found.filter(|value| !value.is_null()), shared.as_str()) {
            (Some(value), _) => value.clone(),
            (None, "output") => as_text(result).into(),
            (None, "path") => path.clone().unwrap_or_default(),
            (None, _) => continue,
        };
        for place in places {
            if let Some(slot) = rebuilt.pointer_mut(place) {
                *slot = value.clone();
            }
        }
    }
    rebuilt
}
