//! One permission rule.

use serde::{Deserialize, Serialize};

use super::command::CommandPattern;
use super::path::PathPattern;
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
}
