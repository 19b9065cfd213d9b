//! The jobs that the command does, for programs too: options in, outcomes out.

mod adopt;
mod check;
mod check_setup;
mod config;
pub(crate) mod convert;
mod deprecated_settings;
mod error;
mod import;
pub(crate) mod inputs;
mod job;
mod migrate;
pub(crate) mod object;
mod options;
mod outcomes;
mod remove;
mod site;
mod sync;
mod undo;
pub(crate) mod watch;
mod workspace;

pub(crate) use self::adopt::Adopting;
pub use self::check::Check;
pub(crate) use self::check::host_of;
pub(crate) use self::config::Parts;
pub use self::error::{WorkflowError, WorkflowErrorKind};
pub use self::import::Import;
pub(crate) use self::job::Left;
pub use self::migrate::{Destination, Migration};
pub use self::options::{Options, Scope};
pub use self::outcomes::Outcomes;
pub(crate) use self::remove::remove;
pub use self::sync::Synchronization;
pub(crate) use self::undo::undo;
pub use self::workspace::Workspace;
