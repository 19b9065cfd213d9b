//! The shape of a file in `mappings/`. `docs/extending.md` explains it to those who write one.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Level;
use super::layout::Layout;
use super::package::{PackageLayout, Plugins};
use super::permissions::Permissions;
use super::protocol::Protocol;
use super::schema::{FieldRow, FileKind, Invalid, Names, Prompt, Schema, Syntax};
use super::setup::{ContextLayout, Overrides, SettingsLayout};
use crate::collections::HashMap;
use crate::document::container::Container;

/// One host's facts. Every part may be absent, so that a user's file can add to a built-in one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Table {
    pub id: String,
    pub title: String,
    pub fields: Vec<FieldRow>,
    pub tools: Vec<ToolRow>,
    pub modes: Vec<ModeRow>,
    pub models: Vec<ModelRow>,
    pub events: Vec<EventRow>,
    pub handlers: Vec<HandlerRow>,
    pub transports: Vec<TransportRow>,
    pub files: Files,
    pub syntax: Syntax,
    pub names: Names,
    pub tool_lists: ToolLists,
    pub rule_map: Option<RuleMap>,
    pub approval: Caveat,
    pub model_ids: ModelIds,
    pub prompt: Prompt,
    pub hooks: HookRules,
    pub servers: ServerRules,
    pub plugins: Plugins,
    pub mcp_names: McpNames,
    pub matchers: Matchers,
    pub protocol: Option<Protocol>,
    pub command: Option<Schema>,
    pub skill: Option<Schema>,
    pub rule: Option<Schema>,
    pub package: Option<PackageLayout>,
    pub settings: Option<SettingsLayout>,
    pub overrides: Option<Overrides>,
    pub permissions: Permissions,
    pub context: Option<ContextLayout>,
    /// The agents' sections, in the shape that the other kinds of file have.
    #[serde(skip)]
    pub(super) agent: Schema,
    /// One for each kind of file. Only an import or a plugin needs them, so they are worked out on first use.
    #[serde(skip)]
    packaged: OnceLock<Vec<Schema>>,
    /// The row of each spelling in `tools`.
    #[serde(skip)]
    pub tool_index: HashMap<String, ToolId>,
}

impl Table {
    /// What each row and section rests on: a release, or a word such as "docs".
    pub fn evidence(&self) -> impl Iterator<Item = &str> {
        let rows = (self.fields.iter().map(|row| &row.seen))
            .chain(self.tools.iter().map(|row| &row.seen))
            .chain(self.modes.iter().map(|row| &row.seen))
            .chain(self.models.iter().map(|row| &row.seen))
            .chain(self.events.iter().map(|row| &row.seen))
            .chain(self.handlers.iter().map(|row| &row.seen))
            .chain(self.transports.iter().map(|row| &row.seen));
        let sections = [
            &self.files.seen,
            &self.syntax.seen,
            &self.names.seen,
            &self.tool_lists.seen,
            &self.approval.seen,
            &self.model_ids.seen,
            &self.prompt.seen,
            &self.hooks.seen,
            &self.servers.seen,
            &self.plugins.seen,
            &self.mcp_names.seen,
            &self.matchers.seen,
            &self.permissions.seen,
        ];
        let optional = (self.package.iter().map(|it| &it.seen))
            .chain(self.protocol.iter().map(|it| &it.seen))
            .chain(self.settings.iter().map(|it| &it.seen))
            .chain(self.overrides.iter().map(|it| &it.seen))
            .chain(self.context.iter().map(|it| &it.seen))
            .chain(self.rule_map.iter().map(|it| &it.seen));
        let kinds = self.command.iter().chain(&self.skill).chain(&self.rule).flat_map(Schema::evidence);
        rows.chain(sections).chain(optional).chain(kinds).flatten().map(String::as_str)
    }

    /// How the host reads each kind of file that it has, the agents first.
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        [&self.agent].into_iter().chain(&self.command).chain(&self.skill).chain(&self.rule)
    }

    /// The same for the files of a plugin or an extension.
    pub(super) fn packaged_schemas(&self) -> &[Schema] {
        let Some(package) = &self.package else { return &[] };
        self.packaged.get_or_init(|| self.schemas().map(|schema| package.schema(schema, &self.plugins)).collect())
    }

    /// Brings [`Self::schemas`] up to the sections.
    pub(super) fn derive_schemas(&mut self) {
        let Files { agents_folder, other_agents_folders, suffix, full_suffix, hidden_starts, subfolders, .. } =
            self.files.clone();
        let mut fields = self.fields.clone();
        if self.syntax.strict {
            fields.iter_mut().for_each(|row| row.invalid = Invalid::Skip);
        }
        let commented_keys = fields.iter().filter(|row| row.in_comment).map(|row| row.key.clone()).collect();
        self.agent = Schema {
            fields,
            layout: Layout {
                folder: agents_folder,
                other_folders: other_agents_folders,
                suffix,
                full_suffix,
                hidden_starts,
                subfolders,
                container: self.files.container,
                prompt_key: self.files.prompt_key.clone(),
                commented_keys,
                ..Layout::default()
            },
            syntax: self.syntax.clone(),
            names: self.names.clone(),
            prompt: self.prompt.clone(),
            ..Schema::default()
        };
        let others = [
            (FileKind::Command, &mut self.command),
            (FileKind::Skill, &mut self.skill),
            (FileKind::Rule, &mut self.rule),
        ];
        for (kind, schema) in others {
            schema.iter_mut().for_each(|schema| schema.kind = kind);
        }
        self.packaged = OnceLock::new();
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolRow {
    pub name: String,
    pub ability: Option<String>,
    /// Further abilities that the tool gives in full.
    pub includes: Vec<String>,
    /// An ability of which the tool gives a part, so that it is denied along with it.
    pub part_of: Option<String>,
    /// The host has no other way to give the abilities that it `includes`.
    pub one_switch: bool,
    /// Abilities that other hosts have a tool of their own for, and that go when this one is denied.
    pub denial_covers: Vec<String>,
    /// It is off unless a rule names it.
    pub only_if_named: bool,
    pub denied_with: Option<String>,
    pub aliases: Vec<String>,
    pub old_names: Vec<String>,
    /// What a hook's matcher and script know it as, if that is not `name`.
    pub in_hooks: Option<String>,
    pub hook_names: Vec<String>,
    /// A tool whose hooks also fire for this one.
    pub matched_with: Option<String>,
    /// The name in hooks of a tool whose calls may do this one's work, and that the adapter takes apart.
    pub done_through: Option<String>,
    pub offered: Offered,
    pub meant: Option<String>,
    pub safe: bool,
    pub seen: Option<String>,
    #[serde(skip)]
    pub id: ToolId,
}

/// A tool's place in its host's table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ToolId(pub(super) usize);

impl ToolRow {
    /// Its own ability, or else the one that it is another way to.
    pub fn nearest_ability(&self) -> Option<&str> {
        self.ability.as_ref().or(self.part_of.as_ref()).or(self.includes.first()).map(String::as_str)
    }

    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases).chain(&self.old_names)
    }

    pub fn name_in_hooks(&self) -> &str {
        self.in_hooks.as_ref().unwrap_or(&self.name)
    }

    pub fn abilities(&self) -> impl Iterator<Item = &str> {
        self.ability.iter().chain(&self.includes).map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Offered {
    #[default]
    Always,
    Sometimes,
    Never,
    Retired,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModeRow {
    pub name: String,
    pub means: String,
    /// The host reads it in an agent's file, and does not act on it.
    #[serde(default)]
    pub ignored: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelRow {
    pub name: String,
    pub means: Option<Tier>,
    pub family: Option<String>,
    /// For a name that stands for one release of a model: what the model's maker calls it.
    pub id: Option<String>,
    pub seen: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Tier {
    Inherit,
    Fast,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EventRow {
    pub name: String,
    /// The event in the vocabulary that this is, if that has another name.
    pub means: Option<String>,
    pub matches_tools: bool,
    pub matches_agents: bool,
    pub blocks: bool,
    pub in_agent: Option<String>,
    /// Its scripts get other input than `protocol` describes, so its hooks go to no other host, and come from none.
    pub own_protocol: bool,
    /// It is the event that it `means`, with the input's keys in camel case and the tools' first `hook_names`.
    pub in_camel_case: bool,
    /// Its matcher is one exact word.
    pub takes_one_word: bool,
    /// It also fires for an agent, though it is about the session.
    pub fires_in_agents: bool,
    pub seen: Option<String>,
}

impl EventRow {
    pub fn meaning(&self) -> &str {
        self.means.as_ref().unwrap_or(&self.name)
    }

    /// The event that fires when an agent's own hooks name this one.
    pub fn name_in_agent(&self) -> Option<&str> {
        Some(self.in_agent.as_deref().unwrap_or(&self.name)).filter(|&name| name != "never")
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HandlerRow {
    pub name: String,
    pub needs: Vec<String>,
    pub takes: Vec<String>,
    /// Further spellings of its keys.
    pub aliases: BTreeMap<String, String>,
    pub milliseconds_from: Option<f64>,
    /// In seconds.
    pub default_timeout: Option<f64>,
    /// Its exit code blocks a call only if it also writes to standard error.
    pub blocks_only_with_message: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TransportRow {
    pub name: String,
    pub key: String,
    pub r#type: Option<String>,
    /// Further spellings of `type`.
    pub other_types: Vec<String>,
    pub takes: Vec<String>,
    /// The keys that a server must have, each with the value that changes nothing.
    pub needs: Map<String, Value>,
    /// The value of `key` is a list of the program and its arguments.
    pub holds_arguments: bool,
    /// What each of the keys that it `takes` is for, if that has another name in the vocabulary.
    pub roles: BTreeMap<String, String>,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Files {
    pub folder: String,
    /// Below the user's home, if that is not `folder`.
    pub user_folder: Option<String>,
    pub agents_folder: String,
    pub other_agents_folders: Vec<String>,
    /// Another host's folder of agents in a project, which this one reads after its own.
    pub borrowed_folder: Option<String>,
    pub suffix: String,
    pub full_suffix: Option<String>,
    pub hidden_starts: String,
    pub container: Container,
    pub prompt_key: Option<String>,
    pub folder_variable: Option<String>,
    /// A variable that names the folder in which the user's folder lies.
    pub parent_variable: Option<String>,
    /// The host plays a part only where it is named, or has a folder of agents. Its files are never guessed.
    pub only_where_used: bool,
    /// The folder is another host's.
    pub guest: bool,
    /// It is no program, but a folder of originals that several hosts read.
    pub only_lends: bool,
    /// It cannot start an agent whose file is a link.
    pub refuses_links: bool,
    pub subfolders: bool,
    pub parent_projects: bool,
    /// Of two files with one name, the first in the order of their paths is loaded.
    pub first_wins: bool,
    /// Files of one name at several levels make one agent, key by key.
    pub merges_levels: bool,
    /// It has the user acknowledge an agent again whenever its file changes.
    pub acknowledges: bool,
    pub max_bytes: Option<usize>,
    pub levels: Vec<Level>,
    pub managed: BTreeMap<String, String>,
    pub built_in: Vec<String>,
    pub seen: Option<String>,
}

impl Files {
    /// The host's folder below the user's home.
    pub fn in_home(&self) -> &str {
        self.user_folder.as_ref().unwrap_or(&self.folder)
    }
}

impl Default for Files {
    fn default() -> Self {
        Self {
            folder: String::new(),
            user_folder: None,
            agents_folder: "agents".to_owned(),
            other_agents_folders: Vec::new(),
            borrowed_folder: None,
            suffix: ".md".to_owned(),
            folder_variable: None,
            full_suffix: None,
            hidden_starts: String::new(),
            container: Container::default(),
            prompt_key: None,
            parent_variable: None,
            only_where_used: false,
            guest: false,
            only_lends: false,
            refuses_links: false,
            subfolders: false,
            parent_projects: false,
            first_wins: false,
            acknowledges: false,
            merges_levels: false,
            max_bytes: None,
            levels: Vec::new(),
            managed: BTreeMap::new(),
            built_in: Vec::new(),
            seen: None,
        }
    }
}

/// An MCP tool is called `prefix`, its server, `separator` and its own name.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct McpNames {
    pub prefix: String,
    pub separator: String,
    /// A server's name alone stands for all its tools. Otherwise that takes the separator and a `*`.
    pub bare_server: bool,
    /// Servers' names hold the separator too, so a name does not show where its server ends.
    pub ambiguous: bool,
    /// Words that stand where a server's name would, and are the host's own.
    pub not_servers: Vec<String>,
    /// It stands in for `separator` where the name would pick out one of the host's own tools.
    pub other_separator: Option<String>,
    /// A longer name keeps only its two ends, with three dots between them.
    pub max_length: Option<usize>,
    pub seen: Option<String>,
}

impl Default for McpNames {
    fn default() -> Self {
        Self {
            prefix: "mcp__".to_owned(),
            separator: "__".to_owned(),
            bare_server: true,
            ambiguous: false,
            not_servers: Vec::new(),
            other_separator: None,
            max_length: None,
            seen: None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolLists {
    /// What the host does about an entry that names no tool.
    pub unknown_tools: Invalid,
    /// The host skips a file that gives the names as one text.
    pub only_lists: bool,
    pub any_case: bool,
    /// A name with one of these starts is valid, though the table has no row for it.
    pub open_prefixes: Vec<String>,
    /// If present, what follows the last of these in an entry also picks out a tool. An alias that starts with it counts only so.
    pub last_part_after: Option<String>,
    pub split_on_spaces: bool,
    pub scopes: bool,
    pub empty: EmptyList,
    pub needs_one_tool: bool,
    pub blank_entry_skips: bool,
    pub confirms: bool,
    pub allow_patterns: Vec<McpPattern>,
    pub deny_patterns: Vec<McpPattern>,
    pub seen: Option<String>,
}

/// What a field of the type `rules` holds besides tools.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RuleMap {
    /// Keys for questions that the host asks, which a rule for `*` would answer too.
    pub questions: Vec<String>,
    /// The keys that take only an action, and no patterns.
    pub without_patterns: Vec<String>,
    /// A pattern that matches nothing. A denial of it names a tool that is off unless named, and lifts no other rule.
    pub idle_pattern: Option<String>,
    /// The rule that a switch sets, where that has another name.
    pub switches: BTreeMap<String, String>,
    pub seen: Option<String>,
}

/// The tools that an empty allow list gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EmptyList {
    None,
    All,
    /// Read as none, and never written.
    #[default]
    Unknown,
}

/// A way to name several MCP tools at once.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum McpPattern {
    Server,
    AllServers,
    Prefix,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Caveat {
    pub caveat: Option<String>,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelIds {
    pub any_case: bool,
    pub prefixes: Vec<String>,
    pub providers: Vec<String>,
    pub foreign: Vec<String>,
    pub swap_family: bool,
    /// An id opens with its provider and this.
    pub provider_separator: Option<String>,
    /// Its ids are those of its own service. Without `prefixes`, it gets only the models that the table lists.
    pub own_ids: bool,
    /// A list of models is valid, and the first counts.
    pub takes_list: bool,
    /// An agent that inherits its model is written without one.
    pub omits_inherit: bool,
    /// Its ids have a hyphen where other hosts' have a dot.
    pub without_dots: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerRules {
    pub shape: Shape,
    pub bypass_allow_list: bool,
    /// The host fills in `$NAME` and its like, in an agent's own servers.
    pub expand_variables: bool,
    /// The host skips a file in which an argument or a variable's value is no text.
    pub needs_texts: bool,
    /// A key and its value, which switch a server off.
    pub off: Option<(String, Value)>,
    /// A local server is started through `sh`, where only that can fill in its variables.
    pub fills_in_by_shell: bool,
    pub named_variables: Option<NamedVariables>,
    /// Keys of a server that hold some of its tools back.
    pub filters: Vec<String>,
    /// Those of them that name the only tools to give, and the tools to leave out.
    pub include_key: Option<String>,
    pub exclude_key: Option<String>,
    /// If there are any, the host skips a file in which a server has another `type`.
    pub types: Vec<String>,
    /// The keys that count in a server's `oauth`, and those of them that take a list and not words with spaces.
    pub oauth_keys: Vec<String>,
    pub oauth_lists: Vec<String>,
    /// If present, the names of MCP tools have `_` for all but letters, digits and these.
    pub name_punctuation: Option<String>,
    pub seen: Option<String>,
}

/// The keys that name variables, in a host that fills in none.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NamedVariables {
    /// The list of those that a local server gets.
    pub passed: String,
    /// The one that holds a bearer token.
    pub token: String,
    /// The map from headers to the variables that hold their values.
    pub headers: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Shape {
    #[default]
    Map,
    /// Of names of configured servers, and maps with one key.
    List,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HookRules {
    pub caveat: Option<String>,
    /// A handler may stand in the place of its group, and is of the first type unless it names one.
    pub loose_shapes: bool,
    pub seen: Option<String>,
}

/// How a hook's matcher picks out a tool.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Matchers {
    /// Plain words are whole names. Otherwise a word is also a regular expression, and may match a part of one.
    pub words_are_exact: bool,
    /// A tool's alias also works with this after it.
    pub alias_suffix: Option<String>,
    /// If present, hooks know an MCP tool as its server, this and its own name, so no pattern picks out just those.
    pub mcp_separator: Option<String>,
    /// Every hook of the host runs through the adapter, which applies the script's own matcher.
    pub left_to_adapter: bool,
    pub seen: Option<String>,
}
