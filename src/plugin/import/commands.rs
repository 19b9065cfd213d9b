//! The commands, from files and from the manifest.

use serde_json::Value;

use super::builder::Builder;
use super::page::Page;
use super::{Move, Part, forms, names};
use crate::diagnostic::Diagnostic;
use crate::plugin::Plugin;
use crate::plugin::layout::{EXTENSION, PLUGIN};

pub(super) struct Command {
    pub place: Move,
    text: Result<String, Diagnostic>,
    /// The manifest's, for a command that has none of its own.
    description: Option<String>,
}

pub(super) fn place(plugin: &mut Plugin) -> Vec<Command> {
    let (kind, folder) = (&PLUGIN.commands, &EXTENSION.command.folder);
    let places = plugin.places(kind);
    let mut commands = Vec::new();
    for (source, below) in plugin.pages(&places) {
        let text = plugin.read(&source);
        commands.push(Command { place: Move { source, destination: folder.join(below) }, text, description: None });
    }
    for (name, entry) in plugin.stated(kind).iter().filter_map(Value::as_object).flatten() {
        let (text, source) = if let Some(content) = entry["content"].as_str() {
            (Ok(content.to_owned()), PLUGIN.manifest.clone())
        } else if let Some(source) = entry["source"].as_str().and_then(|stated| plugin.resolve(kind, stated)) {
            (plugin.read(&source), source)
        } else {
            continue;
        };
        let place = Move { source, destination: folder.join(names::legal(name) + ".md") };
        commands.push(Command { place, text, description: entry["description"].as_str().map(str::to_owned) });
    }
    commands
}

impl Builder<'_> {
    pub fn add_commands(&mut self, commands: Vec<Command>) {
        for Command { place, text, description } in commands {
            let required = description.map(|description| ("description", description)).into_iter().collect();
            let page = Page { host: self.importer.converter.to, rules: &EXTENSION.command, required };
            let converted = page.convert(text, &self.spelling, forms::in_command);
            self.add(Part::Command, &place, converted);
        }
    }
}
