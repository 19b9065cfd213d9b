//! The shape of a file in `mappings/`. `docs/hosts.md` explains it to those who write one.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Level;
use crate::collections::{HashMap, IndexMap};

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
    pub approval: Caveat,
    pub model_ids: ModelIds,
    pub prompt: Prompt,
    pub hooks: Caveat,
    pub servers: Servers,
    pub plugins: Plugins,
    /// The row of each spelling in `tools`.
    #[serde(skip)]
    pub tool_index: HashMap<String, usize>,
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
        let sections =
            [&self.files.seen, &self.syntax.seen, &self.names.seen, &self.tool_lists.seen, &self.approval.seen];
        let more = [&self.model_ids.seen, &self.prompt.seen, &self.hooks.seen, &self.servers.seen, &self.plugins.seen];
        rows.chain(sections).chain(more).flatten().map(String::as_str)
    }
}

/// What a field is for. Each of the first eight has a module in `agent`; the rest are plain values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, strum::EnumString, strum::Display)]
#[serde(from = "String")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Role {
    Name,
    Description,
    Tools,
    DeniedTools,
    Model,
    Mode,
    Servers,
    Hooks,
    #[strum(default)]
    Plain(String),
}

impl From<String> for Role {
    fn from(name: String) -> Self {
        name.parse().unwrap_or(Self::Plain(name))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FieldRow {
    pub key: String,
    /// Absent for a key that the host ignores.
    pub role: Option<Role>,
    pub meant: Option<String>,
    pub deprecated: bool,
    pub invalid: Invalid,
    pub r#type: Type,
    pub values: Vec<String>,
    pub aliases: IndexMap<String, String>,
    pub old_values: BTreeMap<String, String>,
    pub unset_values: Vec<String>,
    pub any_case: bool,
    pub quoted: Option<Quoted>,
    pub at_least: u64,
    /// The keys that a map must hold, each with its valid values if there is a list of them.
    pub needs: BTreeMap<String, Vec<String>>,
    pub excludes: Vec<Role>,
    pub grants: Vec<String>,
    pub seen: Option<String>,
}

/// What a host does about an invalid value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Invalid {
    #[default]
    Ignore,
    Skip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Type {
    #[default]
    Any,
    Text,
    Count,
    Number,
    Flag,
    Choice,
    ChoiceOrNumber,
    List,
    Map,
}

/// How a number or a flag may be given as a string.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Quoted {
    Exact,
    Prefix,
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
    pub denied_with: Option<String>,
    pub aliases: Vec<String>,
    pub old_names: Vec<String>,
    pub hook_names: Vec<String>,
    pub offered: Offered,
    pub meant: Option<String>,
    pub safe: bool,
    pub seen: Option<String>,
}

impl ToolRow {
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases).chain(&self.old_names)
    }

    pub fn abilities(&self) -> impl Iterator<Item = &str> {
        self.ability.iter().chain(&self.includes).map(String::as_str)
    }

    /// Whether a subagent can ever have the tool.
    pub fn is_usable(&self) -> bool {
        matches!(self.offered, Offered::Always | Offered::Sometimes)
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
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelRow {
    pub name: String,
    pub means: Option<Tier>,
    pub family: Option<String>,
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
    pub matches_tools: bool,
    pub blocks: bool,
    pub in_agent: Option<String>,
    pub seen: Option<String>,
}

impl EventRow {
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
    pub milliseconds_from: Option<f64>,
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
    pub takes: Vec<String>,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Files {
    pub folder: String,
    pub folder_variable: Option<String>,
    /// The folder is another host's.
    pub guest: bool,
    pub subfolders: bool,
    pub parent_projects: bool,
    /// Of two files with one name, the first in the order of their paths is loaded.
    pub first_wins: bool,
    pub max_bytes: Option<usize>,
    pub levels: Vec<Level>,
    pub managed: BTreeMap<String, String>,
    pub built_in: Vec<String>,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Syntax {
    pub fences: FenceRule,
    pub invalid_yaml: Repair,
    pub repeated_keys: bool,
    pub merge_keys: bool,
    pub description_escapes: bool,
    pub scalars_as_text: bool,
    pub unknown_keys: UnknownKeys,
    pub lists: ListStyle,
    /// A frontmatter that cannot be read counts as empty. Only a plugin's loader is like that.
    #[serde(skip)]
    pub never_skips: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FenceRule {
    #[default]
    Exact,
    AnyHyphens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Repair {
    #[default]
    Skip,
    QuoteValues,
    LineByLine,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UnknownKeys {
    #[default]
    Ignore,
    /// Nobody knows what the host does with them, so none is written.
    Unsafe,
    Skip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ListStyle {
    #[default]
    Block,
    Comma,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Names {
    pub min_length: usize,
    pub max_length: Option<usize>,
    /// If present, a name holds only letters, digits and these.
    pub punctuation: Option<String>,
    pub forbidden: String,
    pub not_first: String,
    pub not_last: String,
    pub reserved: Vec<String>,
    pub never_run: Vec<String>,
    pub any_case: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolLists {
    pub split_on_spaces: bool,
    pub scopes: bool,
    pub empty: EmptyList,
    pub needs_one_tool: bool,
    pub blank_entry_skips: bool,
    pub confirms: bool,
    pub allow_patterns: Vec<Pattern>,
    pub deny_patterns: Vec<Pattern>,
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
pub(crate) enum Pattern {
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
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Prompt {
    pub min_length: usize,
    /// If present, the prompt is a template, and any other `${word}` fails.
    pub variables: Option<Vec<String>>,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Servers {
    pub shape: Shape,
    pub bypass_allow_list: bool,
    pub expand_variables: bool,
    /// Keys of a server that hold some of its tools back.
    pub filters: Vec<String>,
    /// If present, the names of MCP tools have `_` for all but letters, digits and these.
    pub name_punctuation: Option<String>,
    pub seen: Option<String>,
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
pub(crate) struct Plugins {
    pub kind: Option<Level>,
    pub ignored_fields: Vec<String>,
    pub description_keys: Vec<String>,
    pub seen: Option<String>,
}
