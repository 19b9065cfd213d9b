//! Converting one file's text. Nothing here touches the disk.
//!
//! A file with a record first goes back to its origin, with the edits made since. The origin is
//! then read as its host reads it, translated for the target role by role, written over its own text,
//! and read again as the target would. Only if that gives what was intended is there a result.

mod additions;
mod back;
mod bearing;
mod converter;
mod defaults;
mod draft;
pub(crate) mod json;
pub(crate) mod own;
mod references;
mod relocate;
mod route;
pub(crate) mod three_way;
mod writer;

pub(crate) use self::bearing::Bearing;
pub(crate) use self::converter::host_by_form;
pub use self::converter::{Conversion, Converter};
pub(crate) use self::draft::{Draft, Preloaded, Route, Source, Surroundings, Unavailable};
pub(crate) use self::route::{original_of, record_between};
