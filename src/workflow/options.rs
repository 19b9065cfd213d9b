//! The options that all converting jobs share.

use crate::host::Level;

/// How files are converted and written. Each field is the command's flag of that name, and is off by default.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Work out the outcomes, and write nothing.
    pub dry_run: bool,
    /// Give each outcome its diff. Unlike the flag, this alone does not keep files from being written.
    pub diff: bool,
    /// Write no file that has a loss.
    pub strict: bool,
    /// Overwrite a conflict, keeping the old file as a backup.
    pub force: bool,
    /// Accept a result that can do something that its source could not.
    pub allow_widening: bool,
    /// Leave out the comments that make the way back lossless.
    pub no_record: bool,
    /// Leave the commands of hooks as they are, instead of running them through `agentconv hook`.
    pub plain_hooks: bool,
    /// First change what the source's host ignores to what was probably meant.
    pub unsafe_fixes: bool,
    /// For each model or family of the source, the target's model. These beat the configuration's.
    pub models: Vec<(String, String)>,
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
