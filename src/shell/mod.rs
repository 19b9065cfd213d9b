//! Shell command lines: which commands one runs, and how to put text into one.

mod line;
mod quoting;
pub(crate) mod windows;

pub(crate) use self::line::{Line, SimpleCommand, Word};
pub(crate) use self::quoting::{find_unquoted, is_assignment, path, quoted, replace, word};
