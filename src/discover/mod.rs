//! What a host finds on the disk: its folders, its plugins and extensions, and which agent wins a name.

mod bearing;
mod context_files;
mod definition;
mod environment;
mod hook_trust;
mod host_folder;
mod inline_agents;
mod merged_servers;
pub(crate) mod package;
pub(crate) mod precedence;
mod registry;

pub(crate) use self::bearing::bearing_in;
pub(crate) use self::context_files::{ContextFiles, Page};
pub use self::definition::{Definition, Tools};
pub use self::environment::Environment;
pub(crate) use self::registry::{Defaults, Detail};
pub use self::registry::{Entry, LookupError, Registry, State};

pub(crate) use self::hook_trust::untrusted_hooks;
pub(crate) use self::host_folder::HostFolder;
pub(crate) use self::inline_agents::inline_agents;
pub(crate) use self::merged_servers::MergedServers;
