//! Which agent makes a call.

use std::path::Path;

use serde_json::{Map, Value};

use super::plugin::Plugin;
use super::side::Side;
use crate::discover::{Detail, Environment, Registry};
use crate::encoding::hooks;
use crate::item::Handler;
use crate::role::Role;

pub(super) struct Caller {
    /// There is none for the main session.
    pub name: Option<String>,
    /// Whether the hook is meant for its calls.
    pub is_concerned: bool,
}

impl Caller {
    /// `owner` is the agent whose hook this is, if the running host does not keep it to that agent.
    pub fn of(
        running: Side,
        event: &Map<String, Value>,
        project: &Path,
        owner: Option<&str>,
        plugin: Option<&Plugin>,
    ) -> Self {
        let text = |key| event.get(key).and_then(Value::as_str);
        let id = text("agent_id").filter(|_| running.protocol.shares_agent_hooks);
        let name = text("agent_type").map(str::to_owned).or_else(|| name_in_id(running, id?, project, owner, plugin));
        let is_concerned = match (owner, &name) {
            (None, _) => true,
            (Some(_), None) => false,
            // The agent may have been renamed or copied, hooks and all.
            (Some(owner), Some(name)) => owner == name || has_hooks_of(running, project, name, owner),
        };
        Self { name, is_concerned }
    }
}

/// An id is a name, a hyphen, and the id of a call. Only if that has hyphens too are the agents' files read.
fn name_in_id(running: Side, id: &str, project: &Path, owner: Option<&str>, plugin: Option<&Plugin>) -> Option<String> {
    let (longest, _) = id.rsplit_once('-')?;
    if owner == Some(longest) || !longest.contains('-') || plugin.is_some_and(|plugin| plugin.has_file_of(longest)) {
        return Some(longest.to_owned());
    }
    let registry = registry(running, project);
    let known = registry.iter().flat_map(Registry::entries).map(|entry| entry.name.as_str()).chain(owner);
    let fitting = known.filter(|name| id.strip_prefix(name).is_some_and(|rest| rest.starts_with('-')));
    Some(fitting.max_by_key(|name| name.len()).unwrap_or(longest).to_owned())
}

fn has_hooks_of(running: Side, project: &Path, name: &str, owner: &str) -> bool {
    let Some((registry, row)) = registry(running, project).zip(running.host.field(&Role::Hooks)) else { return true };
    let hooks = registry.find(name).ok().and_then(|entry| entry.definition.as_ref()?.fields.get(&row.key));
    let hooks = hooks.map(|hooks| hooks::read(running.host, hooks)).unwrap_or_default();
    let mut adapted = hooks.iter().flat_map(|hook| &hook.handlers).filter_map(Handler::adapted);
    adapted.any(|adapted| adapted.agent.as_deref() == Some(owner))
}

fn registry(running: Side, project: &Path) -> Option<Registry> {
    let environment = Environment::current().ok()?.in_directory(project);
    Some(Registry::load_levels(running.host, &environment, &running.host.table.files.levels, Detail::WithoutPrompts))
}
