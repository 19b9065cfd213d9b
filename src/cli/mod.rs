//! The command. It is public only so that `main` can reach it, and is no part of the library's API.

mod args;
mod check;
mod context;
mod convert;
mod copies;
mod explain;
mod import;
mod list;
mod mappings;
mod parts;
mod report;
mod show;
mod sync;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command, Global};
use self::context::Context;
use self::terminal::Stream;
use crate::adapter;
use crate::item::{HookLine, NEEDS_POSIX_SHELL};
use crate::shell::windows::words_as_meant;
use crate::workflow::WorkflowError;

/// What stops a command before it has a report.
#[derive(Debug, thiserror::Error)]
enum Error {
    /// The call, the configuration or a table is wrong.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failure(String),
}

impl From<WorkflowError> for Error {
    fn from(error: WorkflowError) -> Self {
        usage(error)
    }
}

/// Whether all went well.
type Result<T = bool> = std::result::Result<T, Error>;

fn usage(message: impl ToString) -> Error {
    Error::Usage(message.to_string())
}

/// Runs the command with the arguments of this process.
pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    terminal::choose_colour(global.color);
    match run(global, command) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            // Only an error in a configuration has lines of its own.
            let lines: Vec<_> = match &error {
                Error::Usage(message) => message.lines().map(terminal::safe).collect(),
                Error::Failure(message) => vec![terminal::safe(message)],
            };
            // With standard error gone too, the exit code is all that is left.
            let _ = Stream::Err.print(&format!(
                "{}: {}\n",
                terminal::severity(crate::diagnostic::Severity::Error),
                lines.join("\n")
            ));
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}

fn run(global: Global, command: Command) -> Result {
    match command {
        Command::Convert(args) => convert::convert(Context::new(global)?, &args),
        Command::Migrate(args) => convert::migrate(Context::for_project(global)?, &args),
        Command::Sync(args) => sync::run(Context::for_project(global)?, &args),
        Command::Adopt(args) => copies::adopt(Context::new(global)?, &args),
        Command::Undo(preview) => copies::undo(Context::new(global)?, &preview),
        Command::Remove(args) => copies::remove(Context::new(global)?, &args),
        Command::Check(args) => check::check(Context::new(global)?, &args),
        Command::Upgrade(args) => check::upgrade(Context::new(global)?, &args),
        Command::Import(args) => import::run(Context::new(global)?, &args),
        Command::List(args) => list::run(Context::new(global)?, &args),
        Command::Show(args) => show::run(Context::new(global)?, &args),
        Command::Mappings(args) => mappings::run(Context::new(global)?, &args),
        Command::Hook { words } => hook(words),
        Command::Explain { code } => explain::run(&global, code),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "agentconv", &mut script);
            terminal::print_data(&script).map(|()| true)
        }
    }
}

/// What `agentconv hook` answers to an input, for the fuzzers.
pub fn hook_answer(line: &str, input: &[u8]) -> Option<String> {
    adapter::answer(&HookLine::parse(line)?.ok()?, input).ok()
}

/// Any failure makes the handler's fallback run, so it reads no configuration that could be broken.
fn hook(words: Vec<String>) -> Result {
    let words = words_as_meant(words).ok_or(NEEDS_POSIX_SHELL.to_owned());
    let line = words.and_then(HookLine::from_words).map_err(usage)?;
    let answer = adapter::answer(&line, io::stdin());
    let answer = answer.map_err(|reason| Error::Failure(format!("agentconv hook: {reason}")))?;
    terminal::print_data(answer.as_bytes()).map(|()| true)
}
