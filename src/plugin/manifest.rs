//! The extension's manifest: its name and credits, and the plugin's servers and hooks.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::rules::Rules;
use super::spelling::{Spelling, server_name};
use super::{MANIFEST, Plugin, restricted};
use crate::agent::hooks::{self, Scope};
use crate::agent::{Carrier, Site, servers};
use crate::collections::{IndexMap, IndexSet};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::Node;
use crate::files::Problem;
use crate::host::Role;

pub(super) const FILE: &str = "qwen-extension.json";

pub(super) fn legal_name(name: &str) -> String {
    let restricted = restricted(name, "_.-", '-');
    let words: Vec<_> = restricted.trim_matches('.').split('-').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "extension".to_owned() } else { words.join("-") }
}

/// The objects of one kind of part, from each file and inline form, without their outer key.
pub(super) struct Parts {
    pub objects: Vec<Map<String, Value>>,
    pub files: Vec<PathBuf>,
}

impl Parts {
    pub fn of(plugin: &mut Plugin, key: &str, default: &str) -> Result<Self, Problem> {
        let is_bundle =
            |file: &PathBuf| file.extension().is_some_and(|extension| extension == "mcpb" || extension == "dxt");
        let (bundles, files): (Vec<_>, Vec<_>) = plugin.places(key, default, false).into_iter().partition(is_bundle);
        for bundle in bundles {
            plugin.report(
                &bundle,
                Diagnostic::new(Code::PartDropped, "an extension cannot start a server from a bundle"),
            );
        }
        let read: Vec<_> = files.iter().map(|file| plugin.read_object(file)).collect::<Result<_, _>>()?;
        let inline = plugin.stated(key).into_iter().filter_map(|value| value.as_object().cloned());
        let unwrapped =
            |object: Map<String, Value>| object.get(key).and_then(Value::as_object).cloned().unwrap_or(object);
        Ok(Self { objects: read.into_iter().flatten().chain(inline).map(unwrapped).collect(), files })
    }
}

pub(super) fn build(plugin: &Plugin, rules: &Rules, name: &str, losses: &mut Vec<Diagnostic>) -> Map<String, Value> {
    if name != plugin.name {
        losses.push(
            Diagnostic::new(
                Code::NameChanged,
                format!("the plugin {} is the extension {}", ticked(&plugin.name), ticked(name)),
            )
            .in_field("name"),
        );
    }
    let version = plugin
        .get("version")
        .map_or("0.0.0".to_owned(), |version| version.as_str().map_or_else(|| version.to_string(), str::to_owned));
    let mut manifest = Map::from_iter([("name".to_owned(), name.into()), ("version".to_owned(), version.into())]);
    manifest.extend(rules.credits.iter().filter_map(|key| Some((key.clone(), plugin.get(key)?.clone()))));
    let stated = rules.lost_keys.iter().filter(|key| plugin.get(key).is_some());
    for part in
        stated.chain(rules.lost_paths.iter().filter(|path| plugin.holds(Path::new(path)))).collect::<IndexSet<_>>()
    {
        losses.push(
            Diagnostic::new(Code::PartDropped, format!("an extension has no counterpart for {}", ticked(part)))
                .about(part),
        );
    }
    manifest
}

pub(super) fn servers(carrier: &mut Carrier, parts: &Parts) -> Map<String, Value> {
    let stated: Map<_, _> = parts.objects.iter().flatten().map(|(name, entry)| (name.clone(), entry.clone())).collect();
    let mut carried = Map::new();
    for (name, entry) in stated {
        let report =
            |code, message: &str| Diagnostic::new(code, format!("the server {} {message}", ticked(&name))).about(&name);
        let Some(entry) = servers::known_part(carrier.from, &entry) else {
            carrier.losses.push(report(Code::IgnoredValue, &format!("is not one that {} would start", carrier.from)));
            continue;
        };
        if entry
            .to_string()
            .split("${")
            .skip(1)
            .any(|rest| rest.split('}').next().is_some_and(|inside| inside.contains(":-")))
        {
            carrier.losses.push(report(
                Code::ServerChanged,
                "has a variable with a default, which an extension does not fill in",
            ));
        }
        let entry = servers::carry_entry(carrier, &name, &entry);
        if entry.and_then(|entry| carried.insert(server_name(&name), entry)).is_some() {
            carrier.losses.push(report(Code::ServerDropped, "takes the place of one whose tools have the same names"));
        }
    }
    carried
}

pub(super) fn hooks(carrier: &mut Carrier, parts: &Parts) -> Map<String, Value> {
    let mut events: IndexMap<&String, IndexSet<&Value>> = IndexMap::default();
    for (event, groups) in
        parts.objects.iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "description" | "$schema"))
    {
        events.entry(event).or_default().extend(groups.as_array().map_or(std::slice::from_ref(groups), Vec::as_slice));
    }
    let stated: Value = events
        .into_iter()
        .map(|(event, groups)| (event.clone(), groups.into_iter().cloned().collect::<Value>()))
        .collect();
    let (from, mut findings) = (carrier.from, Vec::new());
    let read = from.field(&Role::Hooks).and_then(|row| {
        hooks::read(&mut Site { host: from, row, findings: &mut findings }, &Node::from(&stated), Scope::Session)
    });
    carrier.losses.extend(findings.into_iter().map(|finding| Diagnostic { span: None, ..finding }));
    let Some(Value::Object(mut carried)) = read.and_then(|read| hooks::carry(carrier, &read, Scope::Session)) else {
        return Map::new();
    };
    let groups = carried.values_mut().filter_map(Value::as_array_mut).flatten();
    for handler in groups
        .filter_map(|group| group["hooks"].as_array_mut())
        .flatten()
        .filter(|handler| handler["type"] == "command")
    {
        // Scripts look for their neighbours by this variable.
        handler["env"] = json!({"CLAUDE_PLUGIN_ROOT": super::spelling::ROOT});
    }
    carried
}

/// The manifest's text, with the plugin's variables as the extension's.
pub(super) fn text(mut manifest: Map<String, Value>, spelling: &Spelling, losses: &mut Vec<Diagnostic>) -> String {
    let events = manifest.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    for group in events.filter_map(Value::as_array_mut).flatten() {
        if let Some(Value::String(matcher)) = group.get_mut("matcher") {
            *matcher = spelling.matcher(matcher);
        }
    }
    let text = format!("{:#}\n", Value::from(manifest));
    losses.extend(spelling.warnings(&text, false));
    spelling.manifest(&text)
}

/// The file that the manifest's diagnostics are about.
pub(super) fn source(plugin: &Plugin) -> PathBuf {
    if plugin.holds(Path::new(MANIFEST)) { plugin.shown.join(MANIFEST) } else { plugin.shown.clone() }
}
