//! The lists of a table: one row for each tool, mode, model, event, handler and transport.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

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
pub(crate) struct ToolId(pub(in crate::host) usize);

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
