//! The parts of a set-up beside its agents.

use serde::{Deserialize, Serialize};

use super::schema::FileKind;

/// Something that agents depend on, and that a job takes along only if it is asked to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// Skills, with all files in their folders.
    Skills,
    /// Slash commands.
    Commands,
    /// The MCP servers in the settings.
    Servers,
    /// The hooks in the settings.
    Hooks,
    /// The rules that allow, ask about or deny calls, and the session's mode.
    Permissions,
    /// Files such as `CLAUDE.md`, and the rules beside them.
    Context,
}

impl Part {
    /// Every part.
    pub const ALL: &[Self] =
        &[Self::Skills, Self::Commands, Self::Servers, Self::Hooks, Self::Permissions, Self::Context];

    /// Those that are entries of a settings file.
    pub(crate) const IN_SETTINGS: [Self; 3] = [Self::Servers, Self::Hooks, Self::Permissions];

    /// The parts that a word of the command line or the configuration names.
    pub(crate) fn named(word: &str) -> Result<Vec<Self>, String> {
        match word.trim().to_lowercase().as_str() {
            "all" => Ok(Self::ALL.to_vec()),
            // Agents are always included.
            "agents" => Ok(Vec::new()),
            word => word
                .parse()
                .map(|part| vec![part])
                .map_err(|_| "the parts are skills, commands, servers, hooks, permissions, context and all".to_owned()),
        }
    }

    /// The kind of Markdown file that it has, if any.
    pub(crate) fn kind(self) -> Option<FileKind> {
        match self {
            Self::Skills => Some(FileKind::Skill),
            Self::Commands => Some(FileKind::Command),
            Self::Context => Some(FileKind::Rule),
            Self::Servers | Self::Hooks | Self::Permissions => None,
        }
    }

    /// What one of its items is called.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Skills => "skill",
            Self::Commands => "command",
            Self::Servers => "MCP server",
            Self::Hooks => "hook",
            Self::Permissions => "permission rule",
            Self::Context => "context file",
        }
    }
}

impl FileKind {
    /// The kinds that a job with these parts works on. Agents come last, since they may preload the others.
    pub fn included(parts: &[Part]) -> impl Iterator<Item = Self> {
        Part::ALL.iter().filter(|part| parts.contains(part)).filter_map(|part| part.kind()).chain([Self::Agent])
    }

    /// What a command line needs to take in this kind, with a space before it.
    pub fn flag(self) -> String {
        let part = Part::ALL.iter().find(|part| part.kind() == Some(self));
        part.map(|part| format!(" --include {part}")).unwrap_or_default()
    }
}
