//! A host's settings: the entries of its files, and the same entries in another host's words.
//!
//! Nothing here touches the disk.

mod faults;
mod file;
mod likeness;
mod server_entry;
mod setting;
mod stored_rules;
mod switches;
mod translation;

pub(crate) use self::faults::{fatal_keys, faults};
pub(crate) use self::file::{MAX_SETTINGS_BYTES, SettingsFile, Stated, Swap};
pub(crate) use self::likeness::{HookLook, are_twins, shared_ends};
pub(crate) use self::server_entry::is_off;
pub(crate) use self::setting::{Setting, Slot};
pub(crate) use self::stored_rules::{RULES_FILE, StoredRule, StoredRules, Verb};
pub(crate) use self::switches::Switch;
pub(crate) use self::translation::{Carried, SettingTranslation, skill_denial};
