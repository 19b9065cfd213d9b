//! Rules such as `Bash(git push *)`, in the lists `allow`, `ask` and `deny`.
//!
//! Hosts share this spelling and differ in what it means, which their `[permissions]` tell.

mod read;
mod write;

pub(crate) use self::read::{Unread, choices_in, read, read_condition, row_of};
pub(crate) use self::write::{rows_for, write};
