//! One host's package as another's: a plugin as an extension, or the reverse.
//!
//! Agents, commands and skills go through the ordinary conversion, and all files through the ordinary
//! plan. What is particular to an import is the manifest, the assets, and the references between the parts.
//! So first every part of every package gets its place and its name, and only then is anything converted.

mod assets;
mod builder;
mod extras;
mod folders;
mod hooks;
mod job;
mod manifest;
mod options;
mod parts;
mod placement;
mod references;
mod run;
mod servers;
mod settings;
mod tool_names;

pub use self::job::Import;
