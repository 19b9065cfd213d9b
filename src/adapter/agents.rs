//! Which agent makes a call, and which agents and servers belong to a script's plugin.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Map, Value};

use super::side::Side;
use crate::discover::{Detail, Environment, Registry};
use crate::files;
use crate::files::{Found, Walk};
use crate::host::package::PackageLayout;
use crate::host::{FileKind, Host};
use crate::item::hooks;
use crate::read::Reading;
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
    let mut adapted = hooks.into_iter().flat_map(hooks::handlers).filter_map(|(_, handler)| hooks::adapted(handler));
    adapted.any(|adapted| adapted.agent.as_deref() == Some(owner))
}

fn registry(running: Side, project: &Path) -> Option<Registry> {
    let environment = Environment::current().ok()?.in_directory(project);
    Some(Registry::load_levels(running.host, &environment, &running.host.table.files.levels, Detail::WithoutPrompts))
}

/// The plugin that a script came with, as it is installed in the running host.
pub(super) struct Plugin<'p> {
    name: &'p str,
    /// As the script's host has it.
    layout: &'p PackageLayout,
    running: Side<'p>,
    root: PathBuf,
}

impl<'p> Plugin<'p> {
    pub fn find(name: &'p str, own: Side<'p>, running: Side<'p>) -> Option<Self> {
        let layout = own.host.table.package.as_ref()?;
        Some(Self { name, layout, running, root: env::var_os(layout.variables.root_in_hooks.as_ref()?)?.into() })
    }

    /// Its root, and its folder of data, which is made if need be.
    pub fn variables(&self) -> Vec<(String, String)> {
        let (host, variables) = (self.running.host, &self.layout.variables);
        let data = Environment::current().ok().and_then(|environment| {
            let layout = host.table.package.as_ref()?;
            let folder = environment.user_root(host)?.join(&layout.installed.data).join(layout.legal_name(self.name));
            fs::create_dir_all(&folder).ok().map(|()| folder)
        });
        let pairs =
            [variables.root_in_hooks.clone().zip(Some(self.root.clone())), variables.data_in_hooks.clone().zip(data)];
        pairs.into_iter().flatten().map(|(name, path)| (name, path.to_string_lossy().into_owned())).collect()
    }

    fn agents_folder(&self) -> PathBuf {
        self.root.join(&self.running.host.schema.layout.folder)
    }

    fn has_file_of(&self, agent: &str) -> bool {
        self.agents_folder().join(self.running.host.schema.layout.path_of(agent)).is_file()
    }

    /// The name of an agent in the script's host.
    pub fn agent_name(&self, name: &str) -> String {
        let host = self.running.host;
        let is_named = |found: Found| {
            files::read(&found.path)
                .is_ok_and(|text| Reading::new(host, &text).is_ok_and(|it| it.item.name() == Some(name)))
        };
        let mut files =
            std::iter::once_with(|| Walk::of(&self.agents_folder(), &host.schema.layout.suffix, false).files).flatten();
        if self.has_file_of(name) || files.any(is_named) { format!("{}:{name}", self.name) } else { name.to_owned() }
    }

    /// The name of a skill or a command in the script's host, if it is one of the plugin's.
    pub fn skill_name(&self, name: &str) -> Option<String> {
        let mut hosts =
            [FileKind::Skill, FileKind::Command].into_iter().filter_map(|kind| self.running.host.for_kind(kind));
        let has_it =
            |host: Host| self.root.join(&host.schema.layout.folder).join(host.schema.layout.path_of(name)).is_file();
        hosts.any(has_it).then(|| format!("{}:{name}", self.name))
    }

    /// The name of an MCP server in the script's host, if it is one of the plugin's.
    pub fn server_name(&self, server: &str) -> Option<String> {
        let installed = self.running.host.table.package.as_ref()?;
        let manifest: Value = serde_json::from_str(&files::read(&self.root.join(&installed.manifest)).ok()?).ok()?;
        manifest[&installed.servers.key].get(server)?;
        Some(format!("{}{}_{server}", self.layout.server_prefix.as_ref()?, self.layout.server_name(self.name)))
    }
}
