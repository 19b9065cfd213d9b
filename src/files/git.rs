//! Running the user's git.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use tempfile::TempDir;

use crate::diagnostic::ticked;

/// Why git gives no answer, in its own words.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Refusal(String);

impl Refusal {
    fn from_errors(errors: &[u8]) -> Self {
        let errors = String::from_utf8_lossy(errors);
        Self(errors.lines().next().unwrap_or("it ended without a reason").trim_start_matches("fatal: ").to_owned())
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self(format!("it cannot be run: {error}"))
    }
}

/// A clone of `url`, or git's reason why there is none. `protocols` limits where it may come from.
pub(crate) fn clone(url: &str, revision: Option<&str>, protocols: Option<&str>) -> Result<TempDir, Refusal> {
    let folder = tempfile::tempdir()?;
    let git = |arguments: &[&str]| run(folder.path(), arguments, protocols);
    match revision {
        None => git(&["clone", "--quiet", "--depth=1", "--", url, "."])?,
        Some(revision) if revision.starts_with('-') => {
            return Err(Refusal(format!("{} is not a revision", ticked(revision))));
        }
        Some(revision) => {
            git(&["clone", "--quiet", "--", url, "."])?;
            git(&["checkout", "--quiet", revision, "--"])?;
        }
    }
    Ok(folder)
}

/// Fetches the submodules of a clone, if it has any.
pub(crate) fn add_submodules(clone: &Path, protocols: &str) -> Result<(), Refusal> {
    let update = || run(clone, &["submodule", "--quiet", "update", "--init", "--recursive"], Some(protocols));
    if clone.join(".gitmodules").exists() { update() } else { Ok(()) }
}

/// What git prints in `folder`.
pub(crate) fn output(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String, Refusal> {
    output_of(git(folder).args(arguments))
}

/// A git that keeps running, and answers one question after another.
pub(crate) struct Dialogue {
    process: Child,
    questions: Option<ChildStdin>,
    answers: BufReader<ChildStdout>,
    /// A file and no pipe, which would fill up with warnings that nobody reads.
    errors: File,
}

impl Dialogue {
    pub fn start(folder: &Path, arguments: &[&str]) -> Result<Self, Refusal> {
        let (mut command, errors) = (git(folder), tempfile::tempfile()?);
        command.args(arguments).env("GIT_FLUSH", "1");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?);
        Ok(Self { questions: process.stdin.take(), answers, process, errors })
    }

    pub fn ask<T>(
        &mut self,
        question: &[u8],
        read_answer: impl FnOnce(&mut BufReader<ChildStdout>) -> io::Result<T>,
    ) -> Result<T, Refusal> {
        let is_asked = self.questions.as_mut().is_some_and(|input| input.write_all(question).is_ok());
        if is_asked && let Ok(answer) = read_answer(&mut self.answers) {
            return Ok(answer);
        }
        self.end();
        let mut errors = Vec::new();
        self.errors.rewind()?;
        self.errors.read_to_end(&mut errors)?;
        Err(Refusal::from_errors(&errors))
    }

    /// Git ends when its input does.
    fn end(&mut self) {
        self.questions = None;
        drop(self.process.wait());
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        self.end();
    }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(["-c", "core.autocrlf=false"]).stdin(Stdio::null());
    // A git hook that runs agentconv passes these on, and they hold only at the root of the user's repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    command
}

fn run(folder: &Path, arguments: &[&str], protocols: Option<&str>) -> Result<(), Refusal> {
    output_of(git(folder).args(arguments).envs(protocols.map(|list| ("GIT_ALLOW_PROTOCOL", list)))).map(drop)
}

fn output_of(command: &mut Command) -> Result<String, Refusal> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(Refusal::from_errors(&output.stderr));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
