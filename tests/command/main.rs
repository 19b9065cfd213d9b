//! The command, end to end, in throwaway projects.

mod codes;
mod context;
mod convert;
mod copies;
mod docs;
mod entry_edits;
mod exclude;
#[cfg(unix)]
mod git_trouble;
#[cfg(unix)]
mod hook;
mod import;
#[cfg(target_os = "linux")]
mod interrupted;
mod ledger;
#[cfg(unix)]
mod links;
mod lint;
mod list;
mod migrate;
mod more_hosts;
mod packaging;
#[cfg(unix)]
mod preloading;
#[cfg(unix)]
mod private;
#[cfg(unix)]
mod private_settings;
#[path = "../projects/mod.rs"]
mod projects;
#[cfg(unix)]
mod reliability;
mod report;
mod restoring;
#[cfg(unix)]
mod rules;
mod scene;
mod settings;
mod setup;
mod skill_files;
mod sync;
mod tables;
mod toml_commands;
mod trial_tables;
mod two_hosts;
mod whole;
mod windows;
