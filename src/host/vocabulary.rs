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
    /// The abilities that reach nothing outside the agent, so that gaining one is no widening.
    pub harmless_abilities: Vec<String>,
    /// The abilities that an agent which only plans must not use.
    pub changing_abilities: Vec<String>,
    /// Those that a session in the usual mode asks about.
    pub asked_abilities: Vec<String>,
    /// The folders of agents, in a project, of hosts that have no table.
    pub other_hosts_folders: Vec<String>,
    pub modes: Vec<SharedMode>,
    /// Modes by how much they let run without a question. Only the built-in vocabulary sets this.
    pub freedom: Vec<Vec<String>>,
    pub roles: Vec<SharedRole>,
    pub events: Vec<String>,
    pub server_keys: Vec<String>,
}

impl Vocabulary {
    /// A mode, and then what a host gets that lacks each one before.
    pub fn mode_and_fallbacks<'v>(&'v self, meaning: &'v str) -> impl Iterator<Item = &'v str> {
        let fallback = |meaning: &&str| self.modes.iter().find(|mode| mode.name == *meaning)?.r#else.as_deref();
        std::iter::successors(Some(meaning), fallback).take(self.modes.len())
    }

    /// A user's mode counts as its `else`. Without one, nothing is known of it.
    pub fn freedom(&self, meaning: &str) -> Option<usize> {
        let step = |meaning| self.freedom.iter().position(|level| level.iter().any(|mode| mode == meaning));
        self.mode_and_fallbacks(meaning).find_map(step)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SharedMode {
    pub name: String,
    pub r#else: Option<String>,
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
    Essence,
}
