//! The file with the rules that the adapter enforces in a host's folder.
//!
//! `docs/reference/formats.md` gives the format, which every later release has to read.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::files::parse_json;
use crate::item::policy::Effect;

pub(crate) const RULES_FILE: &str = ".agentconv-rules.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredRules {
    version: u32,
    /// By the id of the host that they were written for, in the order that they have there.
    pub rules: BTreeMap<String, Vec<StoredRule>>,
}

/// It is stored as one text: its verb, a space, and the rule in its own host's words.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct StoredRule {
    pub verb: Verb,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Verb {
    Allow,
    /// It takes calls out of the rules before it, and approves none.
    Except,
    Ask,
    Deny,
}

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

impl Verb {
    pub fn effect(self) -> Effect {
        match self {
            Self::Allow | Self::Except => Effect::Allow,
            Self::Ask => Effect::Ask,
            Self::Deny => Effect::Deny,
        }
    }
}

impl From<Effect> for Verb {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Allow => Self::Allow,
            Effect::Ask => Self::Ask,
            Effect::Deny => Self::Deny,
        }
    }
}

impl fmt::Display for StoredRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.verb, self.text)
    }
}

impl From<StoredRule> for String {
    fn from(rule: StoredRule) -> Self {
        rule.to_string()
    }
}

impl TryFrom<String> for StoredRule {
    type Error = strum::ParseError;

    fn try_from(stored: String) -> Result<Self, Self::Error> {
        let (verb, text) = stored.split_once(' ').unwrap_or_default();
        Ok(Self { verb: verb.parse()?, text: text.to_owned() })
    }
}
