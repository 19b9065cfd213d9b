//! One permission rule.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::CommandPattern;
use super::path::PathPattern;
use super::wildcard;
use crate::host::FileKind;
use crate::item::mcp::Mcp;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    pub effect: Effect,
    pub tools: Tools,
    pub scope: Scope,
}

/// What a rule does to the calls that it matches, the mildest first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Effect {
    Allow,
    Ask,
    Deny,
}

/// Which tools a rule is about.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tools {
    /// Those that have one of these abilities of the vocabulary.
    Able(Vec<String>),
    /// Those whose names in the rule's own host match this wildcard.
    Named(String),
    Mcp(Mcp),
}

/// Which of their calls it is about.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scope {
    Everything,
    Command(CommandPattern),
    Path(PathPattern),
    /// Wildcards for the host of an address.
    Domain(Vec<String>),
    /// Wildcards for the name of an agent or a skill.
    Name(FileKind, Vec<String>),
    /// A wildcard, in which `?` is one character, for the plain text of a command, a path or a name alike.
    Text(String),
    /// Values in the tool's input, which all have to match.
    Parameters(Vec<Parameter>),
    /// A regular expression for the JSON of the tool's input.
    Input(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameter {
    pub key: String,
    /// A wildcard, in lower case.
    pub value: String,
}

impl Parameter {
    pub fn matches(&self, input: &Value) -> bool {
        match &input[&self.key] {
            Value::String(text) => wildcard::matches(&self.value, &text.trim().to_lowercase()),
            plain @ (Value::Bool(_) | Value::Number(_)) => wildcard::matches(&self.value, &plain.to_string()),
            _ => false,
        }
    }
}

impl Tools {
    pub fn able(ability: &str) -> Self {
        Self::Able(vec![ability.to_owned()])
    }

    /// Those that run a shell line.
    pub fn shell() -> Self {
        Self::Able(vec!["shell".to_owned(), "monitor".to_owned()])
    }

    /// In doubt, they do.
    pub fn may_overlap(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Able(own), Self::Able(others)) => own.iter().any(|ability| others.contains(ability)),
            (Self::Mcp(own), Self::Mcp(other)) => own.includes(other) || other.includes(own),
            (Self::Named(own), Self::Named(other)) if own == other => true,
            (Self::Named(name), _) | (_, Self::Named(name)) => name.contains('*'),
            _ => false,
        }
    }
}

impl Rule {
    /// Whether it takes some paths out of what the other rules match.
    pub fn is_exception(&self) -> bool {
        matches!(&self.scope, Scope::Path(path) if path.is_exception)
    }
}
