//! The places where a host finds agents.

use std::fmt;

use serde::Deserialize;

/// Where a host finds an agent.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, serde::Serialize, strum::EnumString, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Level {
    /// Installed by an administrator.
    Managed,
    /// Given on the host's command line.
    Flag,
    /// In the project.
    Project,
    /// In the user's home folder.
    User,
    /// In a plugin.
    Plugin,
    /// In an extension.
    Extension,
    /// Part of the host.
    BuiltIn,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.into())
    }
}
