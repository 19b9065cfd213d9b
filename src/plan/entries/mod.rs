//! Bringing the hosts' settings to each other, entry by entry.
//!
//! The files belong to the user. A `ledger` beside them tells which entries are results, as a record does for an agent.
//! An `exchange` reads all hosts' settings, and works on them in memory: it makes `ties` between equal entries, lets
//! `edits` go home, and has each host's originals `spread`. Each step starts from the `pairs` of one `direction`.
//! Some entries meet the `needs` of a host's own files. At the end, `saving` writes what has changed.

mod direction;
mod edits;
mod enforcing;
mod exchange;
mod host_settings;
mod ledger;
mod needs;
mod ordered;
mod pairs;
mod private;
mod recovery;
mod revision;
mod saving;
mod spread;
mod summary;
mod ties;
mod translating;
mod withdrawal;

pub(crate) use self::exchange::Exchange;
pub(crate) use self::ledger::check_ledger;
pub(crate) use self::needs::{Need, asks_by_settings, takes_hooks};
pub(crate) use self::withdrawal::withdraw_entries;
