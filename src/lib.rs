//! Moves AI agent definitions between Claude Code, Qwen Code, Gemini CLI, OpenCode, GitHub Copilot, Codex and Elftia,
//! so that they run as before.
//!
//! ```
//! use agentconv::{Code, Converter, Hosts};
//!
//! let hosts = Hosts::built_in()?;
//! let (claude, qwen) = (hosts.get("claude").unwrap(), hosts.get("qwen").unwrap());
//! let original = "\
//! ---
//! name: reviewer
//! description: Reviews a diff.
//! tools: Read, Grep
//! model: sonnet
//! ---
//! Point out the bugs in the diff.
//! ";
//!
//! let there = Converter::new(qwen).from(claude).convert(original);
//! let text = there.text.unwrap();
//! assert!(text.contains("tools:\n  - read_file\n  - grep_search\nmodel: inherit\n"));
//! assert_eq!(there.diagnostics[0].code, Code::ModelReplaced);
//!
//! let back = Converter::new(claude).convert(&text);
//! assert_eq!(back.text.unwrap(), original);
//! # Ok::<(), agentconv::TableError>(())
//! ```
//!
//! - [`Converter`] turns one file's text into another host's, and reports each loss as a [`Diagnostic`].
//! - [`check`] says what a host will really do with a file, and [`upgrade`] mends deprecated forms.
//! - [`Registry`] finds the agents that a host would load, and looks one up by name.
//! - [`Hosts`] holds the tables that drive all of these.
//! - [`Migration`], [`Synchronization`], [`Check`] and [`Import`] do what the commands do, on the files of a [`Workspace`].
//!
//! Only a migration, a sync and an import write to the disk. The conversion of a text neither reads nor writes.

mod adapter;
#[doc(hidden)]
pub mod cli;
mod collections;
mod convert;
mod diagnostic;
mod dialect;
mod discover;
mod disk;
mod document;
mod encoding;
mod files;
mod host;
mod item;
mod lint;
mod pairing;
mod parallel;
mod plan;
mod read;
mod record;
mod role;
mod settings;
mod shell;
mod translate;
mod typo;
mod workflow;

pub use crate::convert::{Conversion, Converter};
pub use crate::diagnostic::{Code, Diagnostic, Loss, Severity};
pub use crate::discover::{Definition, Entry, Environment, LookupError, Registry, State, Tools};
pub use crate::host::{Host, Hosts, Level, Part, TableError};
pub use crate::lint::{check, upgrade, upgrade_with_unsafe_fixes};
pub use crate::plan::{Outcome, Status};
pub use crate::workflow::{
    Check, Destination, Import, Migration, Options, Outcomes, Scope, Synchronization, WorkflowError, WorkflowErrorKind,
    Workspace,
};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
