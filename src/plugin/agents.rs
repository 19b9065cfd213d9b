//! A plugin's agents, completed as its host's plugin loader completes them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Plugin;
use super::layout::PLUGIN;
use crate::agent::Reading;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::emit;
use crate::host::{Host, Role};

pub(super) struct PluginAgent {
    /// In the plugin.
    pub path: PathBuf,
    /// Below the folder of agents.
    pub relative: PathBuf,
    /// As an ordinary agent file, with a name and a description.
    pub text: Result<String, Diagnostic>,
}

/// An agent as a session sees it.
pub(crate) struct Loaded {
    /// With the plugin's name and the subfolders before its own.
    pub name: String,
    pub path: PathBuf,
    pub text: Result<String, Diagnostic>,
}

/// `loader` is the host as it reads plugins.
pub(super) fn find(loader: Host, plugin: &mut Plugin) -> Vec<PluginAgent> {
    let places = plugin.places(&PLUGIN.agents);
    let read = |(path, relative): (PathBuf, PathBuf)| {
        let text = if plugin.root.join(&path).is_symlink() {
            Err(Diagnostic::new(Code::NotAnAgent, format!("{loader} does not load a link among a plugin's agents")))
        } else {
            plugin.read(&path).and_then(|text| completed(loader, &text, &path, &plugin.name))
        };
        PluginAgent { path, relative, text }
    };
    plugin.pages(&places).into_iter().map(read).collect()
}

pub(crate) fn as_loaded(loader: Host, mut plugin: Plugin) -> Vec<Loaded> {
    if let Some(reason) = refusal(&plugin) {
        let error = Diagnostic::new(Code::BrokenPlugin, format!("{loader} refuses the whole plugin, because {reason}"));
        return vec![Loaded { path: plugin.shown.join(&PLUGIN.manifest), name: plugin.name, text: Err(error) }];
    }
    let agents = find(loader, &mut plugin);
    let load = |PluginAgent { path, relative, text }| {
        let text = match text.as_deref().map(|text| Reading::new(loader, text)) {
            // A frontmatter that is beyond repair counts as empty, so the agent has all tools.
            Ok(Ok(reading)) if reading.actual().is_none() => bare(loader, reading.document.body(), &path, &plugin.name),
            _ => text.clone(),
        };
        let own = text.as_deref().ok().and_then(|text| Some(Reading::new(loader, text).ok()?.agent.name()?.to_owned()));
        let folders = relative.parent().into_iter().flatten().map(|folder| folder.to_string_lossy().into_owned());
        let parts = [plugin.name.clone()].into_iter().chain(folders).chain([own.unwrap_or_else(|| stem(&path))]);
        Loaded { name: Vec::from_iter(parts).join(":"), path: plugin.shown.join(path), text }
    };
    agents.into_iter().map(load).collect()
}

/// Why the host loads nothing of the plugin, if that is so.
fn refusal(plugin: &Plugin) -> Option<String> {
    let key = &PLUGIN.agents.key;
    let is_file = |path: &Value| path.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(".md"));
    let is_strict = plugin.entry.get("strict") != Some(&Value::Bool(false));
    if !plugin.stated(&PLUGIN.agents).iter().all(is_file) {
        Some(format!("{} may hold only paths like ./NAME.md", ticked(key)))
    } else if !is_strict && plugin.entry.contains_key(key) && plugin.holds(&PLUGIN.manifest) {
        Some(format!("it has a manifest, and its marketplace entry has {} and `strict: false`", ticked(key)))
    } else {
        None
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The agent that has nothing but a prompt.
fn bare(loader: Host, prompt: &str, path: &Path, plugin: &str) -> Result<String, Diagnostic> {
    completed(loader, &format!("---\n---\n{prompt}"), path, plugin)
}

fn completed(loader: Host, text: &str, path: &Path, plugin: &str) -> Result<String, Diagnostic> {
    let reading = match Reading::new(loader, text) {
        Err(error) if error.code == Code::NotAnAgent => return bare(loader, text, path, plugin),
        other => other?,
    };
    let document = &reading.document;
    let text_of = |key: &String| document.fields.get(key)?.node.as_str().filter(|text| !text.trim().is_empty());
    let hint = loader.table.plugins.description_keys.iter().find_map(text_of);
    let description = hint.map_or_else(|| format!("Agent from {plugin} plugin"), str::to_owned);
    let top = document.fences.frontmatter.start;
    let mut splices = Vec::new();
    for (role, default) in [(Role::Name, stem(path)), (Role::Description, description)] {
        if let Some(row) = loader.field(&role).filter(|_| reading.agent.get(&role).is_none()) {
            let range = document.entry(&row.key).map_or(top..top, |chunk| chunk.span.clone());
            splices.push(document.splice(range, &emit::entry(&row.key, &default.into())));
        }
    }
    Ok(document.apply(splices))
}
