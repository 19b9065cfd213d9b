//! The command, end to end, in throwaway projects.

mod codes;
mod convert;
mod docs;
#[cfg(unix)]
mod hook;
mod import;
mod lint;
mod list;
mod migrate;
mod more_hosts;
mod packaging;
#[cfg(unix)]
mod reliability;
mod report;
mod scene;
mod settings;
mod setup;
mod sync;
mod tables;
mod two_hosts;
