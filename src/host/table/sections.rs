//! The sections of a table that say how a host finds agents, and how it reads their tools, models, servers and hooks.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::document::container::Container;
use crate::host::Level;
use crate::host::schema::Invalid;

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
