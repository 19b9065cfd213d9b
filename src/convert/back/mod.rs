//! The way back: from a converted file to its origin, with the edits made since.
//!
//! The record is replayed, which gives the origin as the record tells it. That is never believed
//! on its own. It is translated to the file's host and back, and compared with what the file itself
//! gives. Any difference is an edit, or a forgery, and either way the file wins.

mod bare_hooks;
mod edited_entries;
pub(super) mod kept_edits;
mod merge;
mod restate;
mod round_trip;
mod steps;
mod trust;

pub(super) use self::merge::merge;
pub(super) use self::restate::restate;
pub(super) use self::steps::{Returned, way_back};
pub(super) use self::trust::surplus;
