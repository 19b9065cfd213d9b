//! The shape of `mappings/import/extension.toml`.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    pub from: String,
    pub to: String,
    pub credits: Vec<String>,
    pub lost_keys: Vec<String>,
    pub lost_paths: Vec<String>,
    pub active_paths: Vec<String>,
    pub longest_tool_name: usize,
    pub command: PageRules,
    pub skill: PageRules,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PageRules {
    pub texts: Vec<String>,
    pub flags: Vec<String>,
    pub lists: Vec<String>,
    pub ignored: Vec<String>,
    pub removed: Vec<String>,
}

impl Rules {
    pub fn built_in() -> Result<Self, toml::de::Error> {
        toml::from_str(include_str!("../../mappings/import/extension.toml"))
    }
}
