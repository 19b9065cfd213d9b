//! Converting what lies in one host's own folders for another.

mod job;
mod options;
mod run;

pub use self::options::{Destination, Migration, Scope};
