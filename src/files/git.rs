//! Fetching a repository with the user's git.

use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::diagnostic::ticked;

/// A clone of `url`, or git's reason why there is none. `protocols` limits where it may come from.
pub(crate) fn clone(url: &str, revision: Option<&str>, protocols: Option<&str>) -> Result<TempDir, String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let git = |arguments: &[&str]| run(folder.path(), arguments, protocols);
    match revision {
        None => git(&["clone", "--quiet", "--depth=1", "--", url, "."])?,
        Some(revision) if revision.starts_with('-') => return Err(format!("{} is not a revision", ticked(revision))),
        Some(revision) => {
            git(&["clone", "--quiet", "--", url, "."])?;
            git(&["checkout", "--quiet", revision, "--"])?;
        }
    }
    Ok(folder)
}

fn run(folder: &Path, arguments: &[&str], protocols: Option<&str>) -> Result<(), String> {
    let mut command = Command::new("git");
    command.current_dir(folder).args(["-c", "core.autocrlf=false"]).args(arguments).stdin(Stdio::null());
    command.envs(protocols.map(|list| ("GIT_ALLOW_PROTOCOL", list)));
    // A git hook that runs agentconv passes these on, and they would point at the user's repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned())
}
