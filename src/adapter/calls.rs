//! Taking one call apart into the plain calls that another host's hooks and rules know.
//!
//! A patch is one call for each of its files, and a fetch one for each address. Where the host has no tool for reading,
//! a shell line is also a call for each file or skill that it reads, and for each folder that it searches.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::event::{CallSubject, Event};
use super::patch::{self, FileChange};
use super::reading_commands::{Search, searches};
use super::side::Side;
use super::touches::{Touch, expanded, folders_of, touches};
use crate::document::texts_in;
use crate::host::FileKind;
use crate::host::protocol::{CallRow, Subject};

/// The event itself, if there is nothing to take apart.
pub(super) fn calls_in(running: Side, event: &Event) -> Vec<Event> {
    let row = event.text("tool_name").and_then(|tool| running.protocol.call(tool));
    let parts = row.map(|row| Parts { running, event }.of(row)).unwrap_or_default();
    if parts.is_empty() { vec![event.clone()] } else { parts }
}

struct Parts<'p> {
    running: Side<'p>,
    event: &'p Event,
}

impl Parts<'_> {
    fn of(&self, row: &CallRow) -> Vec<Event> {
        let input = self.event.input();
        let patch = row.patch.as_ref().and_then(|key| input.get(key).unwrap_or(input).as_str());
        match (patch, &row.subject) {
            (Some(patch), _) => self.of_patch(patch, Path::new("")),
            _ if row.fetches_addresses => self.of_addresses(),
            (_, Some(Subject::Folder(key))) if let Some(folders) = input[key].as_array() => {
                let with = |folder: &Value| {
                    let mut part = self.event.clone();
                    part.fields["tool_input"][key] = folder.clone();
                    Event { is_part: true, ..part }
                };
                folders.iter().map(with).collect()
            }
            _ => self.of_shell_line(),
        }
    }

    /// A call of the tool with this `ability`. The `values` have the keys that hosts share.
    fn part(&self, ability: &str, values: &[(&str, &str)]) -> Option<Event> {
        let tool = self.running.tool_for(ability)?;
        let keys = &self.running.protocol.call(tool)?.input;
        let mut input: Map<_, _> = match self.event.input() {
            Value::Object(own) if self.event.text("tool_name") == Some(tool) => own.clone(),
            _ => Map::new(),
        };
        input.extend(values.iter().filter_map(|(key, value)| Some((keys.get(*key)?.clone(), json!(value)))));
        let mut part = Event { is_part: true, ..self.event.clone() };
        part.fields.extend([("tool_name".to_owned(), tool.into()), ("tool_input".to_owned(), input.into())]);
        Some(part)
    }

    fn of_patch(&self, patch: &str, folder: &Path) -> Vec<Event> {
        let part = |FileChange { path, creates, old, new }: &FileChange| {
            let path = &*folder.join(path).to_string_lossy().into_owned();
            match creates {
                true => self.part("write", &[("path", path), ("content", new)]),
                false => self.part("edit", &[("path", path), ("old", old), ("new", new)]),
            }
        };
        patch::changes_in(patch).iter().filter_map(part).collect()
    }

    fn of_addresses(&self) -> Vec<Event> {
        let mut input = self.event.input().clone();
        let words = texts_in(&mut input).into_iter().flat_map(|text| text.split_whitespace());
        let addresses = words.filter(|word| word.contains("://"));
        addresses.filter_map(|address| self.part("fetch", &[("address", address)])).collect()
    }

    fn of_shell_line(&self) -> Vec<Event> {
        let (host, tool) = (self.running.host, self.event.text("tool_name").unwrap_or_default());
        if host.tool_for("read").and_then(|it| it.done_through.as_deref()) != Some(tool) {
            return Vec::new();
        }
        let (_, CallSubject::Line(line)) = CallSubject::of(self.running, tool, self.event.input()) else {
            return Vec::new();
        };
        let (mut parts, home) = (vec![self.event.clone()], self.event.folders().home);
        for touch in touches(&line, host, &home) {
            if let Touch::File { ability: "read", path } = touch {
                parts.extend(self.of_reading(&path));
            }
        }
        for Search { folder, pattern } in searches(&line, self.running, &self.event.working_folder()) {
            parts.extend(self.part("grep", &[("folder", &folder), ("pattern", &pattern)]));
        }
        // Such a host also applies a patch that stands in a shell line.
        if line.text.contains(patch::OPENING) {
            parts.extend(folders_of(&line, host, &home).iter().flat_map(|folder| self.of_patch(&line.text, folder)));
        }
        parts
    }

    /// A folder that a glob takes may be searched for anything.
    fn of_reading(&self, named: &Path) -> Vec<Event> {
        let (working_folder, mut parts) = (self.event.working_folder(), Vec::new());
        for path in expanded(&working_folder, named) {
            if working_folder.join(&path).is_file() {
                parts.extend(self.part("read", &[("path", &path.to_string_lossy())]));
                parts.extend(self.skill_at(&path).and_then(|name| self.part("skill", &[("skill", name)])));
            } else if path != named {
                parts.extend(self.part("grep", &[("folder", &path.to_string_lossy()), ("pattern", "")]));
            }
        }
        parts
    }

    /// The name of the skill whose main file this is.
    fn skill_at<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let main = self.running.host.for_kind(FileKind::Skill)?.schema.layout.main_file.as_ref()?;
        path.parent().filter(|_| path.ends_with(main))?.file_name()?.to_str()
    }
}
