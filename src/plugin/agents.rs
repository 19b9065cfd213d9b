//! A plugin's agents, completed as its host's plugin loader completes them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Plugin;
use crate::agent::Reading;
use crate::diagnostic::{Code, Diagnostic};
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

/// `loader` is the host as it reads plugins.
pub(super) fn find(loader: Host, plugin: &mut Plugin) -> Vec<PluginAgent> {
    let places = plugin.places("agents", "agents", true);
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

/// The full name, the path and the text of each agent that the host loads from `plugin`.
pub(crate) fn as_loaded(loader: Host, mut plugin: Plugin) -> Vec<(String, PathBuf, Result<String, Diagnostic>)> {
    let stated = plugin.stated("agents");
    let is_file = |path: &Value| path.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(".md"));
    if !stated.iter().all(is_file) {
        let error = Diagnostic::new(
            Code::BrokenPlugin,
            format!("{loader} refuses the whole plugin, because `agents` may hold only paths like ./NAME.md"),
        );
        return vec![(plugin.name, plugin.shown.join(super::MANIFEST), Err(error))];
    }
    let full = |PluginAgent { path, relative, text }, plugin: &Plugin| {
        let own = text.as_deref().ok().and_then(|text| Some(Reading::new(loader, text).ok()?.agent.name()?.to_owned()));
        let parts: Vec<_> =
            relative.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect();
        let (stem, folders) = parts.split_last().map_or((None, &[][..]), |(stem, folders)| (Some(stem), folders));
        let name: Vec<_> =
            [&plugin.name].into_iter().chain(folders).chain(own.as_ref().or(stem)).map(String::as_str).collect();
        (name.join(":"), plugin.shown.join(path), text)
    };
    find(loader, &mut plugin).into_iter().map(|agent| full(agent, &plugin)).collect()
}

fn completed(loader: Host, text: &str, path: &Path, plugin: &str) -> Result<String, Diagnostic> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let reading = match Reading::new(loader, text) {
        Err(error) if error.code == Code::NotAnAgent => {
            return completed(loader, &format!("---\n---\n{text}"), path, plugin);
        }
        other => other?,
    };
    let document = &reading.document;
    let hint = loader
        .table
        .plugins
        .description_keys
        .iter()
        .find_map(|key| document.fields.get(key)?.node.as_str().filter(|text| !text.trim().is_empty()));
    let defaults = [
        (Role::Name, stem.into_owned()),
        (Role::Description, hint.map_or_else(|| format!("Agent from {plugin} plugin"), str::to_owned)),
    ];
    let mut splices = Vec::new();
    for (row, value) in defaults
        .into_iter()
        .filter(|(role, _)| reading.agent.get(role).is_none())
        .filter_map(|(role, value)| Some((loader.field(&role)?, value)))
    {
        let top = document.fences.frontmatter.start;
        let range = document.entry(&row.key).map_or(top..top, |chunk| chunk.span.clone());
        splices.push(document.splice(range, &emit::entry(&row.key, &value.into())));
    }
    Ok(document.apply(splices))
}
