//! A host's settings: the entries of its JSON files, and the same entries in another host's words.
//!
//! Nothing here touches the disk.

mod faults;
mod file;
mod fit;
mod paths;
mod rule;
mod scope;
mod setting;
mod splices;
mod translation;

pub(crate) use self::faults::faults;
pub(crate) use self::file::{SettingsFile, Stated};
pub(crate) use self::setting::{Setting, Slot};
pub(crate) use self::translation::{Carried, Translation};
