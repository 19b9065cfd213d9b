//! The shape of `mappings/vocabulary.toml`.

use serde::Deserialize;

use crate::role::Role;

/// The words that the tables share.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Vocabulary {
    /// The ids of the hosts whose words people mix up.
    pub familiar_hosts: Vec<String>,
    pub abilities: Vec<String>,
    pub modes: Vec<SharedMode>,
    pub roles: Vec<SharedRole>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SharedMode {
    pub name: String,
    pub r#else: Option<String>,
    /// A mode that lets exactly as much run without a question.
    pub level_with: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SharedRole {
    pub name: Role,
    pub weight: Option<Weight>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Weight {
    Limit,
    Barrier,
    Power,
}
