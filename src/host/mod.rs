//! The hosts: their tables, and how each one loads a file.

mod level;
pub(crate) mod loader;
pub(crate) mod schema;
mod tables;
mod validation;
mod vocabulary;

use std::fmt;
use std::path::Path;

pub use self::level::Level;
pub(crate) use self::schema::Role;
use self::schema::{EventRow, FieldRow, Table, ToolRow};
pub use self::tables::{Hosts, TableError};
pub(crate) use self::vocabulary::Weight;
use crate::document::{self, Document, top_key};

/// The folder of agents inside a host's own.
pub(crate) const AGENTS: &str = "agents";

impl Hosts {
    /// The host with this id, such as `claude`, `qwen` or `elftia`.
    pub fn get(&self, id: &str) -> Option<Host<'_>> {
        self.iter().find(|host| host.id() == id)
    }

    /// All hosts, the built-in ones first.
    pub fn iter(&self) -> impl Iterator<Item = Host<'_>> {
        self.tables.iter().map(|table| Host { hosts: self, table })
    }

    pub(crate) fn parse<'t>(&self, text: &'t str) -> Result<Document<'t>, document::Error> {
        Document::parse(text, &|key| self.iter().any(|host| host.rows_under(key).next().is_some()))
    }

    /// The same hosts as they read the agents of a plugin, for which some have another loader.
    pub(crate) fn for_plugins(&self) -> Self {
        let mut hosts = self.clone();
        for table in hosts.tables.iter_mut().filter(|table| table.plugins.kind == Some(Level::Plugin)) {
            table.fields.retain(|row| !table.plugins.ignored_fields.contains(&row.key));
            table.syntax.description_escapes = false;
            table.syntax.scalars_as_text = true;
            table.syntax.never_skips = true;
            table.names = schema::Names::default();
        }
        hosts
    }

    /// The host whose own folder `path` lies in.
    pub(crate) fn owner_of(&self, path: &Path) -> Option<Host<'_>> {
        path.iter()
            .rev()
            .find_map(|part| self.iter().find(|host| !host.table.files.guest && *part == *host.table.files.folder))
    }

    /// The host's folder of agents that `path` lies below, going by its text.
    pub(crate) fn agents_folder_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let is_hosts = |folder: &Path| {
            self.iter().any(|host| folder.file_name().is_some_and(|name| *name == *host.table.files.folder))
        };
        path.ancestors()
            .skip(1)
            .take_while(|folder| !folder.ends_with(".."))
            .find(|folder| folder.ends_with(AGENTS) && folder.parent().is_some_and(is_hosts))
    }

    /// What is at stake when a role's field comes or goes.
    pub(crate) fn weight(&self, role: &Role) -> Option<Weight> {
        match role {
            Role::Servers | Role::Hooks => Some(Weight::Power),
            _ => self.vocabulary.roles.iter().find(|shared| shared.name == *role)?.weight,
        }
    }
}

/// A program that runs agents. It displays as its title, such as "Qwen Code".
#[derive(Clone, Copy)]
pub struct Host<'h> {
    pub(crate) hosts: &'h Hosts,
    pub(crate) table: &'h Table,
}

impl<'h> Host<'h> {
    /// The name that flags and records use, such as `qwen`.
    pub fn id(self) -> &'h str {
        &self.table.id
    }

    pub(crate) fn others(self) -> impl Iterator<Item = Host<'h>> {
        self.hosts.iter().filter(move |&other| other != self)
    }

    /// Whether both hosts read the same agent folders.
    pub(crate) fn shares_folder_with(self, other: Host) -> bool {
        !self.table.files.folder.is_empty() && self.table.files.folder == other.table.files.folder
    }

    /// The field that is written for `role`.
    pub(crate) fn field(self, role: &Role) -> Option<&'h FieldRow> {
        self.table.fields.iter().find(|row| row.role.as_ref() == Some(role) && !row.deprecated)
    }

    /// The rows for a top-level key and for the keys below it.
    pub(crate) fn rows_under(self, key: &str) -> impl Iterator<Item = &'h FieldRow> {
        self.table.fields.iter().filter(move |row| row.key.starts_with(key) && top_key(&row.key) == key)
    }

    /// The roles that a top-level key plays. There are none if the host ignores it.
    pub(crate) fn roles_of(self, key: &str) -> impl Iterator<Item = &'h Role> {
        self.rows_under(key).filter_map(|row| row.role.as_ref())
    }

    pub(crate) fn obeys(self, key: &str) -> bool {
        self.roles_of(key).next().is_some()
    }

    /// The tool with this name, alias or old name.
    pub(crate) fn tool(self, spelling: &str) -> Option<&'h ToolRow> {
        self.table.tools.get(*self.table.tool_index.get(spelling)?)
    }

    /// The tools that a subagent can have.
    pub(crate) fn usable_tools(self) -> impl Iterator<Item = &'h ToolRow> {
        self.table.tools.iter().filter(|tool| tool.is_usable())
    }

    pub(crate) fn tool_for(self, ability: &str) -> Option<&'h ToolRow> {
        self.usable_tools().find(|tool| tool.ability.as_deref() == Some(ability))
    }

    pub(crate) fn event(self, name: &str) -> Option<&'h EventRow> {
        self.table.events.iter().find(|event| event.name == name)
    }
}

impl PartialEq for Host<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.table.id == other.table.id
    }
}

impl Eq for Host<'_> {}

impl fmt::Display for Host<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.table.title)
    }
}

impl fmt::Debug for Host<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Host").field(&self.table.id).finish()
    }
}
