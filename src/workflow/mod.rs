//! The jobs that the command does, for programs too: options in, outcomes out.

mod check;
mod check_setup;
mod config;
pub(crate) mod convert;
mod error;
mod import;
pub(crate) mod inputs;
mod migrate;
pub(crate) mod object;
mod options;
mod outcomes;
mod precedence;
mod renames;
mod setup;
mod sync;
pub(crate) mod watch;
mod workspace;

pub use self::check::Check;
pub(crate) use self::check::host_of;
pub(crate) use self::config::Parts;
pub use self::error::WorkflowError;
pub use self::import::Import;
pub use self::migrate::{Destination, Migration, Scope};
pub use self::options::Options;
pub use self::outcomes::Outcomes;
pub(crate) use self::setup::Left;
pub(crate) use self::sync::SyncJob;

pub use self::workspace::Workspace;
