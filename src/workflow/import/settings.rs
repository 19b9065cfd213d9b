//! The plugin's MCP servers and hooks, gathered from every file and inline form, each once.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::collections::{HashSet, IndexMap};
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::{Object, Package, one_or_many};
use crate::files::{Problem, with_slashes};
use crate::host::package::{PackageLayout, PackageVariables, PartPlace};
use crate::item::servers;
use crate::read::hooks_of_session;
use crate::translate::{HookOwner, Translator, translate_hooks, translate_server};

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
    pub fn gather(plugin: &mut Package, converter: &Converter, target: &PackageLayout) -> Result<Self, Problem> {
        let (mut settings, layout) = (Self::default(), plugin.layout);
        let mut translator =
            Translator::new(plugin.host.outside_package(), converter.to.outside_package(), &converter.choices);

        let mut servers = IndexMap::default();
        for (file, object) in settings.objects(plugin, &layout.servers)? {
            servers.extend(object.into_iter().map(|(name, entry)| (name, (file.clone(), entry))));
        }
        for (name, (file, entry)) in servers {
            settings.add_server(&mut translator, target, &name, &entry);
            settings.take_losses(&mut translator, layout, &file);
        }

        let mut seen = HashSet::default();
        for (file, events) in settings.objects(plugin, &layout.hooks)? {
            let unseen = |(event, groups): (String, Value)| {
                let is_new = |group: &&Value| seen.insert((event.clone(), (*group).clone()));
                let groups: Value = one_or_many(&groups).iter().filter(is_new).cloned().collect();
                (event, groups)
            };
            let events = events.into_iter().filter(|(key, _)| !matches!(key.as_str(), "description" | "$schema"));
            settings.add_hooks(&mut translator, plugin, &events.map(unseen).collect());
            settings.take_losses(&mut translator, layout, &file);
        }
        Ok(settings)
    }

    pub fn handlers(&self) -> usize {
        self.hooks.values().flatten().filter_map(|group| group["hooks"].as_array()).map(Vec::len).sum()
    }

    /// They are reported for the manifest, so one that is about another file has to name it.
    fn take_losses(&mut self, translator: &mut Translator, layout: &PackageLayout, file: &Path) {
        let place = if *file == layout.manifest { String::new() } else { format!(" (see {})", with_slashes(file)) };
        self.losses
            .extend(translator.losses.drain(..).map(|loss| Diagnostic { message: loss.message + &place, ..loss }));
    }

    /// The objects of one kind of part without their outer key, each with the file that it stands in.
    fn objects(&mut self, plugin: &mut Package, kind: &PartPlace) -> Result<Vec<(PathBuf, Object)>, Problem> {
        let mut objects = Vec::new();
        for file in plugin.places(kind) {
            if is_bundle(plugin.layout, &file) {
                let message = "an extension cannot start a server from a bundle";
                plugin.report(&file, Diagnostic::new(Code::PartDropped, message));
            } else {
                objects.extend(plugin.read_object(&file)?.map(|object| (file.clone(), object)));
                self.files.push(file);
            }
        }
        let inline = plugin.stated(kind).into_iter().filter_map(|value| value.as_object().cloned());
        objects.extend(inline.map(|object| (plugin.layout.manifest.clone(), object)));
        let unwrapped = |object: Object| object.get(&kind.key).and_then(Value::as_object).cloned().unwrap_or(object);
        Ok(objects.into_iter().map(|(file, object)| (file, unwrapped(object))).collect())
    }

    fn add_server(&mut self, translator: &mut Translator, target: &PackageLayout, name: &str, entry: &Value) {
        let loss = |code, what: &str| Diagnostic::new(code, format!("the server {} {what}", ticked(name))).about(name);
        let Some(entry) = servers::known_part(translator.from, entry) else {
            let what = format!("is not one that {} would start", translator.from);
            return translator.losses.push(loss(Code::IgnoredValue, &what));
        };
        if has_variable_with_default(&entry.to_string()) {
            let what = "has a variable with a default, which an extension does not fill in";
            translator.losses.push(loss(Code::ServerChanged, what));
        }
        if let Some(entry) = translate_server(translator, name, &entry)
            && self.servers.insert(target.server_name(name), entry).is_some()
        {
            translator.losses.push(loss(Code::ServerDropped, "takes the place of one whose tools have the same names"));
        }
    }

    fn add_hooks(&mut self, translator: &mut Translator, plugin: &Package, events: &Value) {
        let (read, findings) = hooks_of_session(translator.from, events);
        translator.losses.extend(findings);
        let Some(Value::Object(translated)) =
            read.and_then(|read| translate_hooks(translator, &read, HookOwner::Plugin(&plugin.name)))
        else {
            return;
        };
        for (event, groups) in translated {
            self.hooks.entry(event).or_default().extend(
                one_or_many(&groups).iter().cloned().map(|group| with_root_variable(&plugin.layout.variables, group)),
            );
        }
    }
}

/// Scripts look for their neighbours by this variable.
fn with_root_variable(variables: &PackageVariables, mut group: Value) -> Value {
    let Some(name) = &variables.root_in_hooks else { return group };
    let handlers = group["hooks"].as_array_mut().into_iter().flatten();
    for handler in handlers.filter(|handler| handler["type"] == "command") {
        handler["env"] = json!({name: variables.root});
    }
    group
}

fn is_bundle(layout: &PackageLayout, file: &Path) -> bool {
    file.extension().is_some_and(|extension| layout.bundles.iter().any(|bundle| *extension == **bundle))
}

/// Whether `text` has a `${NAME:-DEFAULT}`.
fn has_variable_with_default(text: &str) -> bool {
    text.split("${").skip(1).any(|rest| rest.split('}').next().is_some_and(|inside| inside.contains(":-")))
}
