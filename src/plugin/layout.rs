//! The two tables in `mappings/import/`, whose comments explain each key.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(super) static PLUGIN: LazyLock<PluginLayout> =
    LazyLock::new(|| embedded(include_str!("../../mappings/import/plugin.toml")));
pub(super) static EXTENSION: LazyLock<ExtensionLayout> =
    LazyLock::new(|| embedded(include_str!("../../mappings/import/extension.toml")));

fn embedded<T: DeserializeOwned>(table: &str) -> T {
    toml::from_str(table).expect("the table is a constant, which every test of an import parses")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PluginLayout {
    pub host: String,
    pub own_folder: PathBuf,
    pub manifest: PathBuf,
    pub marketplace: PathBuf,
    pub skill_file: PathBuf,
    pub agents: PartKind,
    pub commands: PartKind,
    pub skills: PartKind,
    pub hooks: PartKind,
    pub servers: PartKind,
    pub true_words: Vec<String>,
    pub bundles: Vec<String>,
    pub server_prefix: String,
    pub variables: PluginVariables,
    pub installed: InstalledPlugins,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PartKind {
    pub key: String,
    pub default: PathBuf,
    pub replaces: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PluginVariables {
    pub root: String,
    pub project: String,
    pub skill: String,
    pub root_in_hooks: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InstalledPlugins {
    pub settings: PathBuf,
    pub local_settings: PathBuf,
    pub switches_key: String,
    pub copies: PathBuf,
    pub marketplaces: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExtensionLayout {
    pub host: String,
    pub manifest: PathBuf,
    pub install: String,
    pub credits: Vec<String>,
    pub lost_keys: Vec<String>,
    pub lost_paths: Vec<String>,
    pub lost_variables: Vec<String>,
    pub active_files: Vec<String>,
    pub name_punctuation: String,
    pub skill_name_punctuation: String,
    pub server_name_punctuation: String,
    pub longest_tool_name: usize,
    pub variables: ExtensionVariables,
    pub installed: InstalledExtensions,
    pub command: PageRules,
    pub skill: PageRules,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExtensionVariables {
    pub root: String,
    pub project: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InstalledExtensions {
    pub folder: String,
    pub switches: PathBuf,
    pub source: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PageRules {
    pub folder: PathBuf,
    pub texts: Vec<String>,
    pub flags: Vec<String>,
    pub lists: Vec<String>,
    pub ignored: Vec<String>,
    pub removed: Vec<String>,
    pub restricting: Vec<String>,
}

impl PageRules {
    pub fn knows(&self, key: &str) -> bool {
        let lists = [&self.texts, &self.flags, &self.lists, &self.ignored, &self.removed, &self.restricting];
        lists.into_iter().flatten().any(|known| known == key)
    }
}
