//! The file with the rules that the adapter enforces in a host's folder.
//!
//! `docs/reference/formats.md` gives the format, which every later release has to read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::encoding::rule_lists;
use crate::files::parse_json;
use crate::host::{Host, Level};
use crate::item::policy::{Effect, Policy};

pub(crate) const RULES_FILE: &str = ".agentconv-rules.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredRules {
    version: u32,
    /// By the id of the host that they were written for.
    pub rules: BTreeMap<String, RuleLists>,
}

/// In that host's own words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct RuleLists(pub BTreeMap<Effect, Vec<String>>);

impl Default for StoredRules {
    fn default() -> Self {
        Self { version: VERSION, rules: BTreeMap::new() }
    }
}

impl StoredRules {
    /// The error is a clause about the file.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match parse_json::<Self>(text) {
            Ok(stored) if stored.version == VERSION => Ok(stored),
            Ok(_) => Err("is from a newer release; update agentconv"),
            Err(_) => Err("is damaged; `agentconv sync --include permissions` writes it anew"),
        }
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl RuleLists {
    pub fn add(&mut self, effect: Effect, rule: &str) {
        self.0.entry(effect).or_default().push(rule.to_owned());
    }

    /// What `host` makes of those with one of the `effects`, in a file at this `level`.
    pub fn policy(&self, host: Host, level: Level, effects: &[Effect]) -> Policy {
        let lists = self.0.iter().filter(|(effect, _)| effects.contains(effect));
        let rules = lists.flat_map(|(&effect, texts)| {
            texts.iter().filter_map(move |it| rule_lists::read(host, level, effect, it).ok())
        });
        Policy::strictest_wins(rules.flatten())
    }
}
