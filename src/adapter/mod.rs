//! `agentconv hook`: runs a script that was written for one host, under another.
//!
//! The script gets the input and the variables of its own host. Its exit code and output are read as
//! that host would read them, and the running host gets an answer that means the same.

mod agents;
mod answer;
mod condition;
mod event;
mod input;
mod plugin;
mod process;
mod rules;
mod run;
mod side;

pub(crate) use self::rules::enforce;
pub(crate) use self::run::run;
