//! The command, end to end, in throwaway projects.

mod codes;
mod convert;
mod docs;
mod import;
mod lint;
mod list;
mod migrate;
#[cfg(unix)]
mod reliability;
mod scene;
mod tables;
