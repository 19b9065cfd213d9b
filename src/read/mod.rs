//! The one reading of a file that all commands share. Each concern has a module that reads its
//! field as the host would, and says what is wrong with it.

mod description;
mod field;
mod fields;
mod findings;
mod hooks;
mod keys;
mod loader;
mod misreading;
mod mode;
mod model;
mod name;
mod plain;
mod prompt;
mod reading;
mod rules;
mod servers;
mod tool_entries;
mod tools;

pub(crate) use self::fields::{hooks_of_session, item_of};
pub(crate) use self::reading::Reading;
pub(crate) use self::rules::rules_in;
pub(crate) use self::tool_entries::entries_of;
