//! The running host's event, as the script's own host would have given it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::event::Event;
use super::patch::FileChange;
use super::plugin::Plugin;
use super::side::Side;
use crate::document::as_text;
use crate::files::lexically_absolute;
use crate::host::FileKind;
use crate::host::protocol::{CallRow, Subject};
use crate::host::table::ToolRow;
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
    pub fn event(&self, given: &Event, agent: Option<String>) -> Value {
        let mut event = given.fields.clone();
        let meaning = self.running.host.event(&given.name).map(|row| row.meaning());
        if let Some(row) = meaning.and_then(|meaning| self.own.host.event_meaning(meaning)) {
            event.insert("hook_event_name".into(), row.name.as_str().into());
        }
        rename(&mut event, &self.running.protocol.keys, &self.own.protocol.keys);
        event.extend(agent.map(|name| ("agent_type".to_owned(), self.agent_name(&name).into())));
        if let Some(mode) = event.get("permission_mode").and_then(Value::as_str).and_then(|mode| self.mode(mode)) {
            event.insert("permission_mode".into(), mode.into());
        }
        let folder = &given.working_folder();
        self.call(&mut event, folder);
        // A batch holds several calls.
        let batch = event.get_mut("tool_calls").and_then(Value::as_array_mut);
        batch.into_iter().flatten().filter_map(Value::as_object_mut).for_each(|call| self.call(call, folder));
        event.into()
    }

    /// An `event` in the words of the script's host, as that host would hand it to this script.
    pub fn in_form_of_script(&self, mut event: Value, in_camel_case: bool) -> Value {
        let tool = event["tool_name"].as_str().and_then(|name| self.own.host.hooked_tool(name));
        if let Some((name, input)) = tool.and_then(|tool| self.as_patch(tool, &event["tool_input"])) {
            (event["tool_name"], event["tool_input"]) = (name.into(), input);
        }
        let Some(fields) = event.as_object_mut().filter(|_| in_camel_case) else { return event };
        fields.extend(tool.and_then(|tool| tool.hook_names.first()).map(|name| ("tool_name".into(), json!(name))));
        if let Some(Value::Object(result)) = self.own.protocol.keys.get("result").and_then(|key| fields.get_mut(key)) {
            *result = camel_cased(result, &BTreeMap::new());
        }
        camel_cased(fields, &self.own.protocol.camel_case_keys).into()
    }

    /// The name and the input of the call, in a host that changes files only by patches.
    fn as_patch<'h>(&self, tool: &'h ToolRow, input: &Value) -> Option<(&'h str, Value)> {
        let (name, keys) = (tool.done_through.as_ref()?, &self.own.protocol.call(tool.name_in_hooks())?.input);
        let key = self.own.protocol.call(name).filter(|row| row.is_sole_way)?.patch.as_ref()?;
        let text = |shared: &str| keys.get(shared).and_then(|key| input[key].as_str()).unwrap_or_default().to_owned();
        let creates = keys.contains_key("content");
        let change = FileChange { path: text("path"), creates, old: text("old"), new: text("content") + &text("new") };
        Some((name, json!({ key: change.as_patch() })))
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
        if let Some(ability) = self.running.protocol.call(name).and_then(|row| row.ability.as_ref()) {
            return self.own.tool_for(ability).map(str::to_owned);
        }
        if let Some(tool) = running.hooked_tool(name) {
            return Some(own.tool_in_hooks(tool)?.name_in_hooks().to_owned());
        }
        let mcp = Mcp::called_in_hooks(running, name).into_iter().next()?;
        let renamed = self.plugin.and_then(|plugin| plugin.server_name(mcp.server()?));
        Some(renamed.map_or_else(|| mcp.clone(), |server| mcp.on_server(server)).spelled_in_hooks(own))
    }

    /// A relative path starts from `folder`.
    fn call(&self, call: &mut Map<String, Value>, folder: &Path) {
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
                Some(Subject::Path(key)) => {
                    if let Some(Value::String(stated)) = input.get_mut(key)
                        && Path::new(stated).is_relative()
                    {
                        *stated = lexically_absolute(folder, Path::new(stated)).to_string_lossy().into_owned();
                    }
                    path = input.get(key).cloned();
                }
                _ => {}
            }
        }
        if let Some(result) = self.own.protocol.keys.get("result").and_then(|key| call.get_mut(key)) {
            *result = rebuilt(result, path, running, own);
        }
    }
}

/// `renamed` has the keys that change in more than their case.
fn camel_cased(object: &Map<String, Value>, renamed: &BTreeMap<String, String>) -> Map<String, Value> {
    let camel_case = |key: &str| {
        let capitalised = |word: &str| word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or(word);
        key.split('_')
            .enumerate()
            .map(|(index, word)| if index == 0 { word.into() } else { capitalised(word) })
            .collect()
    };
    object
        .iter()
        .map(|(key, value)| (renamed.get(key).cloned().unwrap_or_else(|| camel_case(key)), value.clone()))
        .collect()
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
            (Some(Value::String(text)), "output") => {
                let trailer = running.output_trailer.as_ref().and_then(|trailer| text.rfind(trailer));
                text[..trailer.unwrap_or(text.len())].into()
            }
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
