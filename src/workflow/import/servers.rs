//! A package's MCP servers and language servers, for the target's manifest.

use serde_json::{Value, json};

use super::builder::{Builder, Counted};
use super::settings::Entries;
use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::discover::package::{Object, one_or_many};
use crate::document::{self, texts_in};
use crate::encoding::servers;
use crate::host::Host;
use crate::host::setup::Holds;
use crate::translate::{Translator, translate_server, translate_variables};

impl Builder<'_> {
    /// `keys` has each server's key in the target.
    pub fn servers(&mut self, stated: Entries, keys: &IndexMap<String, String>) -> Object {
        let mut servers = Object::new();
        for ((name, (file, stated)), key) in stated.into_iter().zip(keys.values()) {
            let mut translator = self.translator();
            let loss =
                |code, what: String| Diagnostic::new(code, format!("the server {} {what}", ticked(&name))).about(&name);
            let to = translator.to;
            let entry =
                servers::known_part(translator.from, &stated).map(|known| self.server(&mut translator, &name, known));
            let problem = match entry {
                None => Some(loss(Code::IgnoredValue, servers::why_not_started(translator.from, &stated))),
                Some(None) => None,
                Some(Some(_)) if servers.contains_key(key) => {
                    Some(loss(Code::ServerDropped, "is left out, since its tools have the names of another's".into()))
                }
                Some(Some(entry)) => {
                    servers.insert(key.clone(), entry);
                    let gave_way = key.len() > name.len();
                    gave_way.then(|| {
                        loss(Code::NameChanged, format!("is {} in {to}, where its name is taken", ticked(key)))
                    })
                }
            };
            self.report_of(&file, translator.losses.into_iter().chain(problem));
        }
        self.count(Counted::Server, servers.len());
        servers
    }

    fn server(&self, translator: &mut Translator, name: &str, mut entry: Value) -> Option<Value> {
        let (from, to) = (translator.from, translator.to);
        if mend_types(&mut entry) && self.package.layout.servers.checks_types {
            let message =
                format!("{from} refuses the server {} for a value of the wrong type; it will now run", ticked(name));
            translator.losses.push(Diagnostic::new(Code::NowActive, message).about(name));
        }
        if entry["command"].is_string() {
            translator.losses.extend(self.missing_data_folder(name, &entry));
            self.complete_environment(&mut entry);
            translator.losses.extend(start_in_its_folder(to, name, &mut entry));
        }
        let mut entry = translate_server(translator, name, &entry, None)?;
        self.adapt_texts(&mut entry, &mut translator.losses);
        self.drop_implied_environment(&mut entry);
        let style =
            |host: Host| host.table.settings.as_ref().map(|it| it.variables(Holds::Servers)).unwrap_or_default();
        translate_variables(translator, (style(from), style(to)), name, &mut entry);
        Some(entry)
    }

    /// The adapter makes that folder for a hook, but no server goes through the adapter.
    fn missing_data_folder(&self, name: &str, entry: &Value) -> Option<Diagnostic> {
        let variable = self.package.layout.variables.data_in_hooks.as_ref()?;
        let (to, folder) = (self.converter.to, ticked(&self.references.folders.new.data));
        let message =
            format!("the server {} keeps data in {folder}; make that folder, since {to} does not", ticked(name));
        let is_missing = self.target.variables.data.is_none() && entry.to_string().contains(variable);
        is_missing.then(|| Diagnostic::new(Code::NeedsSetup, message).about(name))
    }

    /// Writes out what the source's host puts into the environment of a package's programs.
    fn complete_environment(&self, entry: &mut Value) {
        let implied = self.package.layout.variables.environment.clone().into_iter();
        add_environment(entry, implied.chain(self.references.options.defaults()));
    }

    /// Takes out what the target puts there anyway.
    fn drop_implied_environment(&self, entry: &mut Value) {
        let implied = &self.target.variables.environment;
        let Some(Value::Object(env)) = entry.get_mut("env").filter(|_| !implied.is_empty()) else { return };
        env.retain(|name, value| implied.get(name).is_none_or(|usual| value != usual));
        if env.is_empty() {
            entry.as_object_mut().map(|entry| entry.shift_remove("env"));
        }
    }

    /// Gives each text in `value` the target's variables and names.
    fn adapt_texts(&self, value: &mut Value, losses: &mut Vec<Diagnostic>) {
        for text in texts_in(value) {
            *text = self.references.in_manifest(text, losses);
        }
    }

    pub fn language_servers(&mut self, stated: Entries) -> Object {
        let (to, place, mut servers) = (self.converter.to, &self.target.language_servers, Object::new());
        for (name, (file, mut entry)) in stated {
            let loss = |code, what: String| {
                Diagnostic::new(code, format!("the language server {} {what}", ticked(&name))).about(&name)
            };
            let language = place.named_by.as_ref().and_then(|key| entry[key].as_object()?.values().next()?.as_str());
            let key = language.filter(|language| !servers.contains_key(*language)).unwrap_or(&name).to_owned();
            let missing: Vec<_> = place.needs.iter().filter(|key| entry[key].is_null()).map(ticked).collect();
            let Some(fields) = entry.as_object_mut().filter(|_| missing.is_empty()) else {
                let what = format!("is left out, because {to} needs its {}", listed(missing, "and"));
                self.report_of(&file, [loss(Code::PartDropped, what)]);
                continue;
            };
            let is_known = |key: &String| place.needs.contains(key) || place.takes.contains(key);
            let lost = fields.keys().filter(|key| !is_known(key));
            let mut losses: Vec<_> =
                lost.map(|key| loss(Code::ServerChanged, format!("loses its {}", ticked(key)))).collect();
            fields.retain(|key, _| is_known(key));
            self.adapt_texts(&mut entry, &mut losses);
            self.report_of(&file, losses);
            servers.insert(key, entry);
        }
        self.count_with_caveat(Counted::LanguageServer, servers.len(), place);
        servers
    }
}

/// Gives the `env` of a server those of the `variables` that it does not set itself.
fn add_environment(entry: &mut Value, variables: impl IntoIterator<Item = (String, String)>) {
    let Some(entry) = entry.as_object_mut() else { return };
    for (name, value) in variables {
        if let Value::Object(env) = entry.entry("env").or_insert_with(|| json!({})) {
            env.entry(name).or_insert(value.into());
        }
    }
}

/// Gives each value of a server the type that every host takes, and tells whether one had another.
fn mend_types(entry: &mut Value) -> bool {
    let stated = entry.clone();
    let Some(fields) = entry.as_object_mut() else { return false };
    let as_text = |value: &mut Value| *value = document::as_text(value).into();
    for (key, value) in fields.iter_mut() {
        match (key.as_str(), value) {
            ("args", Value::Array(items)) => items.iter_mut().for_each(as_text),
            ("env" | "headers", Value::Object(map)) => map.values_mut().for_each(as_text),
            ("timeout", value @ Value::String(_)) => {
                *value = value.as_str().and_then(|text| text.trim().parse::<u64>().ok()).into();
            }
            _ => {}
        }
    }
    fields.retain(|_, value| !value.is_null());
    *entry != stated
}

/// Has a shell change the folder, for a host that has no `cwd`. Otherwise a relative path would lead nowhere.
fn start_in_its_folder(to: Host, name: &str, entry: &mut Value) -> Option<Diagnostic> {
    if to.table.transports.iter().any(|row| row.takes.iter().any(|key| key == "cwd")) {
        return None;
    }
    let folder = entry.as_object_mut()?.shift_remove("cwd")?;
    let shell = [json!("-c"), json!(r#"cd "$0" && exec "$@""#), folder, entry["command"].clone()];
    let own = entry.get("args").into_iter().flat_map(one_or_many).cloned();
    (entry["args"], entry["command"]) = (shell.into_iter().chain(own).collect(), "sh".into());
    let message = format!("the server {} starts through `sh`, because {to} has no `cwd`", ticked(name));
    Some(Diagnostic::new(Code::ServerChanged, message).about(name))
}
