//! Moves AI agent definitions between Claude Code, Qwen Code and Elftia, so that they run as before.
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
//!
//! Only [`Registry`] and [`Hosts::with_tables_from`] read from the disk, and nothing here writes to it.
//! Batches, conflicts and the import of plugins are the command's.

mod agent;
#[doc(hidden)]
pub mod cli;
mod collections;
mod convert;
mod diagnostic;
mod document;
mod files;
mod host;
mod lint;
mod plan;
mod plugin;
mod record;
mod registry;

pub use crate::convert::{Conversion, Converter};
pub use crate::diagnostic::{Code, Diagnostic, Loss, Severity};
pub use crate::host::{Host, Hosts, Level, TableError};
pub use crate::lint::{check, upgrade, upgrade_with_unsafe_fixes};
pub use crate::registry::{Definition, Entry, Environment, LookupError, Registry, State, Tools};
