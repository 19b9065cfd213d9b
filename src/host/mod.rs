//! The hosts, as their tables describe them.

mod deferred;
mod layout;
mod level;
mod loading;
pub(crate) mod package;
mod part;
pub(crate) mod permissions;
pub(crate) mod protocol;
pub(crate) mod schema;
pub(crate) mod setup;
pub(crate) mod table;
mod validation;
mod vocabulary;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use self::layout::Layout;
pub use self::level::Level;
pub use self::loading::{Hosts, TableError};
pub use self::part::Part;
pub(crate) use self::schema::FileKind;
use self::schema::{FieldRow, Schema};
use self::setup::{Holds, Place};
use self::table::{EventRow, Offered, Table, ToolId, ToolRow};
pub(crate) use self::vocabulary::Weight;
use crate::document::{self, Document, top_key};
use crate::role::Role;

impl Hosts {
    /// The host with this id, such as `claude`, `qwen` or `elftia`.
    pub fn get(&self, id: &str) -> Option<Host<'_>> {
        self.with_lenders().find(|host| host.id() == id)
    }

    /// All hosts, the built-in ones first.
    pub fn iter(&self) -> impl Iterator<Item = Host<'_>> {
        self.with_lenders().filter(|host| !host.table.files.only_lends)
    }

    /// The same with the folders that several hosts read, each of which has a table as if it were a host.
    pub(crate) fn with_lenders(&self) -> impl Iterator<Item = Host<'_>> {
        self.tables.iter().map(|table| Host { hosts: self, table, schema: &table.agent })
    }

    /// The host whose own folder `path` lies in.
    pub(crate) fn owner_of(&self, path: &Path) -> Option<Host<'_>> {
        let is_agent = || self.agents_folder_of(&path.join("_")).is_some();
        // Such a folder as `.github` holds much that is not the host's.
        let may_own = |host: &Host| !host.table.files.guest && (!host.table.files.only_where_used || is_agent());
        let owner = |folder| self.iter().find(|host| host.is_own_folder(folder) && may_own(host));
        path.ancestors().find_map(owner)
    }

    /// The host's folder of agents that `path` lies below, going by its text.
    pub(crate) fn agents_folder_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let holds_agents = |folder: &Path, host: Host| {
            host.schema.layout.names_folder(folder) && folder.parent().is_some_and(|own| host.is_own_folder(own))
        };
        let mut above = path.ancestors().skip(1).take_while(|folder| !folder.ends_with(".."));
        above.find(|folder| self.iter().any(|host| holds_agents(folder, host)))
    }

    /// The host that loads the file at `path` as a command, a skill or a rule, and the folder of that kind.
    pub(crate) fn other_kind_at<'h, 'p>(&'h self, path: &'p Path) -> Option<(Host<'h>, &'p Path)> {
        let reader = |folder: &'p Path| {
            let is_its = |host: &Host| {
                let name = Path::new(&host.schema.layout.folder);
                folder.ends_with(name)
                    && folder.ancestors().nth(name.iter().count()).is_some_and(|own| host.is_own_folder(own))
            };
            let kinds = |owner: Host<'h>| FileKind::included(Part::ALL).filter_map(move |kind| owner.for_kind(kind));
            Some((self.with_lenders().flat_map(kinds).find(is_its)?, folder))
        };
        path.ancestors().skip(1).find_map(reader).filter(|(host, _)| host.schema.kind != FileKind::Agent)
    }

    pub(crate) fn is_harmless(&self, ability: &str) -> bool {
        self.vocabulary.harmless_abilities.iter().any(|harmless| harmless == ability)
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
    /// The kind of file at hand, as this host reads it. Outside the crate it is always an agent.
    pub(crate) schema: &'h Schema,
}

impl<'h> Host<'h> {
    /// The name that flags and records use, such as `qwen`.
    pub fn id(self) -> &'h str {
        &self.table.id
    }

    /// The same host as it reads another kind of file, if it has that kind.
    pub(crate) fn for_kind(self, kind: FileKind) -> Option<Self> {
        self.with_schema(kind, self.schema.is_packaged)
    }

    /// The same host as it reads the files of a plugin or an extension, if it has those.
    pub(crate) fn in_package(self) -> Option<Self> {
        self.with_schema(self.schema.kind, true)
    }

    pub(crate) fn outside_package(self) -> Self {
        self.with_schema(self.schema.kind, false).unwrap_or(self)
    }

    fn with_schema(self, kind: FileKind, is_packaged: bool) -> Option<Self> {
        let is_of_kind = |schema: &&Schema| schema.kind == kind;
        let schema = match is_packaged {
            true => self.table.packaged_schemas().iter().find(is_of_kind),
            false => self.table.schemas().find(is_of_kind),
        };
        Some(Self { schema: schema?, ..self })
    }

    /// The host with this id, as it reads the same kind of file.
    pub(crate) fn peer(self, id: &str) -> Option<Self> {
        if id == self.id() { Some(self) } else { self.hosts.get(id)?.for_kind(self.schema.kind) }
    }

    /// The other hosts that have this kind of file.
    pub(crate) fn others(self) -> impl Iterator<Item = Self> {
        self.hosts.iter().filter(move |&other| other != self).filter_map(move |other| other.for_kind(self.schema.kind))
    }

    /// The others whose folder of this kind of file it reads too, at this level.
    pub(crate) fn lenders(self, level: Level) -> impl Iterator<Item = Self> {
        let layout = &self.schema.layout;
        let in_projects = layout.shared_in_projects.iter().filter(move |_| level == Level::Project);
        layout.shared_folders.iter().chain(in_projects).filter_map(move |folder| {
            let mut hosts = self.hosts.with_lenders().filter_map(|host| host.for_kind(self.schema.kind));
            hosts.find(|host| Path::new(&host.table.files.folder).join(&host.schema.layout.folder) == *folder)
        })
    }

    /// Where its settings keep such entries, if they do.
    pub(crate) fn place(self, holds: Holds) -> Option<&'h Place> {
        self.table.settings.as_ref()?.place(holds)
    }

    /// Whether only the adapter gives this role its effect, through a hook in the settings.
    pub(crate) fn leaves_to_adapter(self, role: &Role) -> bool {
        self.field(role).is_some_and(|row| row.in_comment)
    }

    /// Whether people take this host's words for another's.
    pub(crate) fn is_familiar(self) -> bool {
        self.hosts.vocabulary.familiar_hosts.contains(&self.table.id)
    }

    /// The hosts whose words may explain a file of this one. A table that is added is never among
    /// them, so that it changes nothing for the others.
    pub(crate) fn familiar_others(self) -> impl Iterator<Item = Self> {
        self.others().filter(|other| other.is_familiar())
    }

    pub(crate) fn parse<'t>(self, text: &'t str) -> Result<Document<'t>, document::Error> {
        let is_field =
            |key: &str| self.familiar_others().chain([self]).any(|host| host.rows_under(key).next().is_some());
        if self.schema.syntax.optional_frontmatter {
            Document::parse_optional(text, &is_field)
        } else {
            Document::parse(text, &is_field)
        }
    }

    /// The folder of this kind of file in a project.
    pub(crate) fn folder_in(self, project: &Path) -> PathBuf {
        self.schema.layout.folder_in(&project.join(&self.table.files.folder))
    }

    /// Whether `folder` has the name of the host's own, in a project or in the user's home.
    pub(crate) fn is_own_folder(self, folder: &Path) -> bool {
        let files = &self.table.files;
        files.user_folder.iter().chain([&files.folder]).any(|own| !own.is_empty() && folder.ends_with(own))
    }

    /// The name of a file that states none, from its path below the host's folder.
    pub(crate) fn name_at(self, relative: &Path) -> Option<String> {
        let stem = self.schema.layout.stem_of(relative);
        let parts: Vec<_> = stem.iter().map(OsStr::to_str).collect::<Option<_>>()?;
        let last = (*parts.last()?).to_owned();
        Some(self.schema.names.folder_separator.as_ref().map_or(last, |separator| parts.join(separator)))
    }

    /// Whether both hosts read the same agent folders.
    pub(crate) fn shares_folder_with(self, other: Host) -> bool {
        !self.table.files.folder.is_empty() && self.table.files.folder == other.table.files.folder
    }

    /// The field that is written for `role`.
    pub(crate) fn field(self, role: &Role) -> Option<&'h FieldRow> {
        self.schema.fields.iter().find(|row| row.role.as_ref() == Some(role) && !row.deprecated)
    }

    /// The field that states both tool lists as one map of rules, if the host has that.
    pub(crate) fn rules_field(self) -> Option<&'h FieldRow> {
        self.field(&Role::Tools).filter(|row| row.holds_rules())
    }

    /// The rows for a top-level key and for the keys below it.
    pub(crate) fn rows_under(self, key: &str) -> impl Iterator<Item = &'h FieldRow> {
        // Most rows differ from the key in their length, which is the cheapest to compare.
        let ends_alike = move |row: &&FieldRow| {
            matches!(row.key.as_bytes().get(key.len()), Some(b'.')) || row.key.len() == key.len()
        };
        self.schema.fields.iter().filter(ends_alike).filter(move |row| top_key(&row.key) == key)
    }

    /// The roles that a top-level key plays. There are none if the host ignores it.
    pub(crate) fn roles_of(self, key: &str) -> impl Iterator<Item = &'h Role> {
        self.rows_under(key).filter_map(|row| row.role.as_ref())
    }

    pub(crate) fn obeys(self, key: &str) -> bool {
        self.roles_of(key).next().is_some()
    }

    /// Whether the host accepts `key`, and does nothing about it.
    pub(crate) fn is_inert(self, key: &str) -> bool {
        self.schema.syntax.inert_keys.iter().any(|inert| inert == key)
            || self.rows_under(key).any(|row| row.inert.is_some())
    }

    /// Whether `key` would have an effect, if the file were not in a plugin or an extension.
    pub(crate) fn ignores_in_package(self, key: &str) -> bool {
        self.schema.is_packaged && !self.obeys(key) && self.outside_package().obeys(key)
    }

    /// What the host calls a package: a plugin or an extension.
    pub(crate) fn package_noun(self) -> Level {
        self.table.plugins.kind.unwrap_or(Level::Plugin)
    }

    /// The tool with this name, alias or old name.
    pub(crate) fn tool(self, spelling: &str) -> Option<&'h ToolRow> {
        let key = if self.table.tool_lists.any_case { Cow::Owned(spelling.to_lowercase()) } else { spelling.into() };
        let index = &self.table.tool_index;
        let by_last_part = || {
            let separator = self.table.tool_lists.last_part_after.as_ref()?;
            let last = &key[key.rfind(separator)?..];
            index.get(last).or_else(|| index.get(&last[separator.len()..]))
        };
        self.tool_with_id(*index.get(&*key).or_else(by_last_part)?)
    }

    /// The tool that a word in a matcher or a rule names.
    pub(crate) fn tool_called(self, word: &str) -> Option<&'h ToolRow> {
        let without_suffix = || self.tool(word.strip_suffix(self.table.matchers.alias_suffix.as_ref()?)?);
        let by_hook_name = self.table.tools.iter().find(|tool| tool.hook_names.iter().any(|name| name == word));
        by_hook_name.or_else(|| self.hooked_tool(word)).or_else(without_suffix)
    }

    pub(crate) fn tool_with_id(self, id: ToolId) -> Option<&'h ToolRow> {
        self.table.tools.get(id.0)
    }

    /// Whether this kind of file can ever have the tool. Commands and skills run in the main session.
    pub(crate) fn can_use(self, tool: &ToolRow) -> bool {
        match tool.offered {
            Offered::Always | Offered::Sometimes => true,
            Offered::Never => self.schema.kind != FileKind::Agent,
            Offered::Retired => false,
        }
    }

    pub(crate) fn usable_tools(self) -> impl Iterator<Item = &'h ToolRow> {
        self.table.tools.iter().filter(move |tool| self.can_use(tool))
    }

    pub(crate) fn tool_for(self, ability: &str) -> Option<&'h ToolRow> {
        let is_switch = |tool: &&ToolRow| tool.one_switch && tool.abilities().any(|given| given == ability);
        self.usable_tools()
            .find(|tool| tool.ability.as_deref() == Some(ability))
            .or_else(|| self.usable_tools().find(is_switch))
    }

    /// The tool that has this name in a hook's input.
    pub(crate) fn hooked_tool(self, name: &str) -> Option<&'h ToolRow> {
        self.table.tools.iter().find(|tool| tool.in_hooks.as_deref() == Some(name)).or_else(|| self.tool(name))
    }

    /// The tool that another host's `tool` is to this host's hooks.
    pub(crate) fn tool_in_hooks(self, tool: &ToolRow) -> Option<&'h ToolRow> {
        let by_ability = tool.abilities().chain(tool.part_of.as_deref()).find_map(|ability| self.tool_for(ability));
        let by_name =
            || tool.spellings().filter_map(|name| self.tool(name)).find(|own| own.offered != Offered::Retired);
        by_ability.or_else(by_name)
    }

    /// What a script's answer can do at its event with this name.
    pub(crate) fn answer(self, event: &str) -> Option<&'h protocol::AnswerRow> {
        self.table.protocol.as_ref()?.answer(event)
    }

    /// The same at its counterpart of any host's `event`.
    pub(crate) fn answer_like(self, event: &EventRow) -> Option<&'h protocol::AnswerRow> {
        self.answer(&self.event_meaning(event.meaning())?.name)
    }

    /// The host's event for a word of the vocabulary.
    pub(crate) fn event_meaning(self, meaning: &str) -> Option<&'h EventRow> {
        self.table.events.iter().find(|event| event.meaning() == meaning)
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
