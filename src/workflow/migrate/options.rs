//! The options of a migration.

use std::path::PathBuf;

use crate::host::{Level, Part};
use crate::workflow::options::Options;

/// Converts the agents in one host's own folders for another, as `agentconv migrate` does.
///
/// [`Workspace`](crate::Workspace) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The target's id.
    pub to: String,
    /// The source's id. Without one it is `claude`, or `qwen` when the target is `claude`.
    pub from: Option<String>,
    /// Whose agents to take.
    pub scope: Scope,
    /// Where the results go.
    pub destination: Destination,
    /// Remove each result whose original is gone, unless it was edited.
    pub prune: bool,
    /// What to take besides agents. That needs [`Destination::OwnFolders`].
    pub include: Vec<Part>,
    /// How they are converted and written.
    pub options: Options,
}

/// The levels that a job works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The user's home folder.
    User,
    /// The project.
    Project,
    /// Both.
    All,
}

impl Scope {
    pub(crate) fn has(self, level: Level) -> bool {
        matches!((level, self), (Level::Project, Self::Project | Self::All) | (Level::User, Self::User | Self::All))
    }
}

/// Where the results of a [`Migration`] go.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// The target's own folder at each agent's level.
    OwnFolders,
    /// One folder for all.
    Folder(PathBuf),
    /// Each result replaces its source.
    InPlace,
}

impl Migration {
    /// A migration of all levels into the folders of the host with this id.
    pub fn to(host: impl Into<String>) -> Self {
        Self {
            to: host.into(),
            from: None,
            scope: Scope::All,
            destination: Destination::OwnFolders,
            prune: false,
            include: Vec::new(),
            options: Options::default(),
        }
    }
}
