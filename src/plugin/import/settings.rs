//! The plugin's MCP servers and hooks, gathered from every file and inline form, each once.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Importer, names};
use crate::agent::hooks::{self, Scope};
use crate::agent::{Carrier, Site, servers};
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::Node;
use crate::files::{Problem, with_slashes};
use crate::host::Role;
use crate::plugin::layout::{PLUGIN, PartKind};
use crate::plugin::{Object, Plugin, one_or_many};

/// In the extension's shape, but still with the plugin's variables.
#[derive(Default)]
pub(super) struct Settings {
    pub servers: Object,
    /// The groups of each event.
    pub hooks: IndexMap<String, Vec<Value>>,
    /// The files that they were read from.
    pub files: Vec<PathBuf>,
    pub losses: Vec<Diagnostic>,
}

impl Settings {
    pub fn carry(importer: &Importer, plugin: &mut Plugin) -> Result<Self, Problem> {
        let mut settings = Self::default();
        let mut carrier = Carrier::new(importer.from, importer.converter.to, &importer.converter.models);

        let mut servers = IndexMap::default();
        for (file, object) in settings.objects(plugin, &PLUGIN.servers)? {
            servers.extend(object.into_iter().map(|(name, entry)| (name, (file.clone(), entry))));
        }
        for (name, (file, entry)) in servers {
            settings.add_server(&mut carrier, &name, &entry);
            settings.take_losses(&mut carrier, &file);
        }

        let mut seen = HashSet::default();
        for (file, events) in settings.objects(plugin, &PLUGIN.hooks)? {
            let unseen = |(event, groups): (String, Value)| {
                let is_new = |group: &&Value| seen.insert((event.clone(), (*group).clone()));
                let groups: Value = one_or_many(&groups).iter().filter(is_new).cloned().collect();
                (event, groups)
            };
            let events = events.into_iter().filter(|(key, _)| !matches!(key.as_str(), "description" | "$schema"));
            settings.add_hooks(&mut carrier, &events.map(unseen).collect());
            settings.take_losses(&mut carrier, &file);
        }
        Ok(settings)
    }

    pub fn handlers(&self) -> usize {
        self.hooks.values().flatten().filter_map(|group| group["hooks"].as_array()).map(Vec::len).sum()
    }

    /// They are reported for the manifest, so one that is about another file has to name it.
    fn take_losses(&mut self, carrier: &mut Carrier, file: &Path) {
        let place = if *file == PLUGIN.manifest { String::new() } else { format!(" (see {})", with_slashes(file)) };
        self.losses.extend(carrier.losses.drain(..).map(|loss| Diagnostic { message: loss.message + &place, ..loss }));
    }

    /// The objects of one kind of part without their outer key, each with the file that it stands in.
    fn objects(&mut self, plugin: &mut Plugin, kind: &PartKind) -> Result<Vec<(PathBuf, Object)>, Problem> {
        let mut objects = Vec::new();
        for file in plugin.places(kind) {
            if is_bundle(&file) {
                let message = "an extension cannot start a server from a bundle";
                plugin.report(&file, Diagnostic::new(Code::PartDropped, message));
            } else {
                objects.extend(plugin.read_object(&file)?.map(|object| (file.clone(), object)));
                self.files.push(file);
            }
        }
        let inline = plugin.stated(kind).into_iter().filter_map(|value| value.as_object().cloned());
        objects.extend(inline.map(|object| (PLUGIN.manifest.clone(), object)));
        let unwrapped = |object: Object| object.get(&kind.key).and_then(Value::as_object).cloned().unwrap_or(object);
        Ok(objects.into_iter().map(|(file, object)| (file, unwrapped(object))).collect())
    }

    fn add_server(&mut self, carrier: &mut Carrier, name: &str, entry: &Value) {
        let loss = |code, what: &str| Diagnostic::new(code, format!("the server {} {what}", ticked(name))).about(name);
        let Some(entry) = servers::known_part(carrier.from, entry) else {
            let what = format!("is not one that {} would start", carrier.from);
            return carrier.losses.push(loss(Code::IgnoredValue, &what));
        };
        if has_variable_with_default(&entry.to_string()) {
            let what = "has a variable with a default, which an extension does not fill in";
            carrier.losses.push(loss(Code::ServerChanged, what));
        }
        if let Some(entry) = servers::carry_entry(carrier, name, &entry)
            && self.servers.insert(names::of_server(name), entry).is_some()
        {
            carrier.losses.push(loss(Code::ServerDropped, "takes the place of one whose tools have the same names"));
        }
    }

    fn add_hooks(&mut self, carrier: &mut Carrier, events: &Value) {
        let Some(row) = carrier.from.field(&Role::Hooks) else { return };
        let mut site = Site { host: carrier.from, row, findings: &mut carrier.losses };
        let read = hooks::read(&mut site, &Node::from(events), Scope::Session);
        let Some(Value::Object(carried)) = read.and_then(|read| hooks::carry(carrier, &read, Scope::Session)) else {
            return;
        };
        for (event, groups) in carried {
            self.hooks.entry(event).or_default().extend(one_or_many(&groups).iter().cloned().map(with_root_variable));
        }
    }
}

/// Scripts look for their neighbours by this variable.
fn with_root_variable(mut group: Value) -> Value {
    let variables = &PLUGIN.variables;
    let handlers = group["hooks"].as_array_mut().into_iter().flatten();
    for handler in handlers.filter(|handler| handler["type"] == "command") {
        handler["env"] = json!({&variables.root_in_hooks: variables.root});
    }
    group
}

fn is_bundle(file: &Path) -> bool {
    file.extension().is_some_and(|extension| PLUGIN.bundles.iter().any(|bundle| *extension == **bundle))
}

/// Whether `text` has a `${NAME:-DEFAULT}`.
fn has_variable_with_default(text: &str) -> bool {
    text.split("${").skip(1).any(|rest| rest.split('}').next().is_some_and(|inside| inside.contains(":-")))
}
