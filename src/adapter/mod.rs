//! `agentconv hook`: runs a script that was written for one host, under another.
//!
//! The script gets the input and the variables of its own host. Its exit code and output are read as
//! that host would read them, and the running host gets an answer that means the same.
//!
//! In place of a script, a line can name `rules` to judge by, or stand for the hooks that a `dispatch` finds.

mod agents;
mod answer;
mod calls;
mod condition;
mod dispatch;
mod entry;
mod event;
mod input;
mod patch;
mod plugin;
mod process;
mod reading_commands;
mod rules;
mod run;
mod side;
mod tool_list;
mod touches;

pub(crate) use self::entry::answer;
