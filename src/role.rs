//! What a field is for, whatever a host calls it.

use serde::Deserialize;

/// The first eight have rules of their own in `read` and `translate`. The rest are plain values, named in
/// `mappings/vocabulary.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, strum::EnumString, strum::Display)]
#[serde(from = "String")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Role {
    Name,
    Description,
    Tools,
    DeniedTools,
    Model,
    Mode,
    Servers,
    Hooks,
    #[strum(default)]
    Plain(String),
}

impl From<String> for Role {
    fn from(name: String) -> Self {
        name.parse().unwrap_or(Self::Plain(name))
    }
}

impl Role {
    /// That of the flag by which only the user can call a skill or a command.
    pub fn hidden_from_model() -> Self {
        Self::Plain("hidden-from-model".to_owned())
    }

    /// Whether the field is one of the two that make up a tool policy.
    pub fn is_tool_list(&self) -> bool {
        matches!(self, Self::Tools | Self::DeniedTools)
    }
}
