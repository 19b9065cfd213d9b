//! A file of `mappings/`, read as plain TOML so that the crate's own reading plays no part.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::Deserialize;
use serde_json::Value;

use crate::host::Host;

#[derive(Deserialize)]
pub struct Table {
    pub fields: Vec<Field>,
    pub tools: Vec<Tool>,
    #[serde(default)]
    pub modes: Vec<Mode>,
    pub models: Vec<Model>,
    #[serde(default)]
    pub events: Vec<Event>,
    #[serde(default)]
    pub handlers: Vec<Handler>,
    pub files: Files,
    pub syntax: Syntax,
    pub names: Names,
    pub tool_lists: ToolLists,
    pub model_ids: ModelIds,
    #[serde(default)]
    pub prompt: Prompt,
    pub servers: Servers,
    #[serde(default)]
    pub mcp_names: McpNames,
    #[serde(default)]
    pub rule_map: RuleMap,
}

impl Table {
    pub fn of(host: Host) -> Self {
        let file = format!("{}/mappings/{host}.toml", env!("CARGO_MANIFEST_DIR"));
        toml::from_str(&fs::read_to_string(file).unwrap()).unwrap()
    }

    /// What an agent without a tool list gets in a plain setup.
    pub fn default_tools(&self) -> BTreeSet<String> {
        let always = self.tools.iter().filter(|tool| tool.offered.is_none());
        always.map(|tool| tool.name.clone()).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Field {
    pub key: String,
    pub role: String,
    pub meant: Option<String>,
    pub invalid: String,
    pub values: Vec<String>,
    pub aliases: BTreeMap<String, String>,
    pub grants: Vec<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub optional: bool,
    pub retired: bool,
    pub in_comment: bool,
    pub default: Value,
    pub neutral: Vec<Value>,
    pub spellings: Vec<(Value, Value)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tool {
    pub name: String,
    pub offered: Option<String>,
    pub aliases: Vec<String>,
    pub old_names: Vec<String>,
    pub hook_names: Vec<String>,
    pub denied_with: Option<String>,
    pub ability: Option<String>,
    pub includes: Vec<String>,
    pub only_if_named: bool,
}

impl Tool {
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        let others = self.aliases.iter().chain(&self.old_names);
        [&self.name].into_iter().chain(others)
    }
}

#[derive(Deserialize)]
pub struct Mode {
    pub name: String,
    pub means: String,
}

#[derive(Deserialize)]
pub struct Model {
    pub name: String,
    pub means: Option<String>,
    pub family: Option<String>,
}

#[derive(Deserialize)]
pub struct Event {
    pub name: String,
    pub in_agent: Option<String>,
    pub seen: String,
}

#[derive(Deserialize)]
pub struct Handler {
    pub name: String,
    pub milliseconds_from: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Files {
    pub subfolders: bool,
    pub parent_projects: bool,
    pub max_bytes: Option<usize>,
    pub built_in: BTreeSet<String>,
    pub hidden_starts: String,
    pub full_suffix: Option<String>,
    pub other_agents_folders: Vec<String>,
    pub borrowed_folder: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Syntax {
    pub fences: String,
    pub invalid_yaml: String,
    pub repeated_keys: bool,
    pub merge_keys: bool,
    pub scalars_as_text: bool,
    pub optional_frontmatter: bool,
    pub strict: bool,
    pub one_breaks_all: bool,
    pub unknown_keys: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Names {
    pub min_length: usize,
    pub max_length: usize,
    pub punctuation: Option<String>,
    pub forbidden: String,
    pub not_first: String,
    pub not_last: String,
    pub reserved: Vec<String>,
    pub never_run: Vec<String>,
    pub only_ascii: bool,
    pub only_lower_case: bool,
    pub folder_separator: Option<String>,
    pub any_case: bool,
}

impl Names {
    pub fn allow(&self, name: &str) -> bool {
        let is_legal = |c: char| {
            let is_listed = self.punctuation.as_ref().is_none_or(|set| set.contains(c));
            (c.is_alphanumeric() || is_listed) && !self.forbidden.contains(c)
        };
        (self.min_length..=self.max_length).contains(&name.chars().count())
            && name.chars().all(is_legal)
            && !name.starts_with(|c| self.not_first.contains(c))
            && !name.ends_with(|c| self.not_last.contains(c))
            && !self.reserved.contains(&name.to_lowercase())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolLists {
    pub empty: String,
    pub split_on_spaces: bool,
    pub scopes: bool,
    pub needs_one_tool: bool,
    pub blank_entry_skips: bool,
    pub allow_patterns: Vec<String>,
    pub deny_patterns: Vec<String>,
    pub only_lists: bool,
    pub any_case: bool,
    pub unknown_tools: String,
    pub open_prefixes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModelIds {
    pub any_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Prompt {
    pub min_length: usize,
    pub variables: Option<Vec<String>>,
    pub task_variable: Option<String>,
    pub numbered_variables: bool,
    pub forms: Vec<Form>,
}

#[derive(Deserialize)]
pub struct Form {
    pub pattern: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Servers {
    pub shape: String,
    pub bypass_allow_list: bool,
    pub expand_variables: bool,
    pub filters: Vec<String>,
    pub include_key: Option<String>,
    pub exclude_key: Option<String>,
    pub types: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct McpNames {
    pub prefix: String,
    pub separator: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RuleMap {
    pub without_patterns: Vec<String>,
    pub switches: BTreeMap<String, String>,
}
