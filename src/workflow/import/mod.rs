//! A plugin as the files of an extension.
//!
//! Agents, commands and skills go through the ordinary conversion, and all files through the ordinary
//! plan. What is particular to an import is the manifest, the assets, and the references between the parts.

mod assets;
mod builder;
mod job;
mod manifest;
mod parts;
mod references;
mod settings;

pub use self::job::Import;
