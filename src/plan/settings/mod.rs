//! Bringing one host's settings into another's, entry by entry.
//!
//! The files belong to the user. A ledger beside them tells which entries agentconv wrote, and no other is
//! ever changed or removed.

mod ledger;
mod private;
mod revision;
mod side;
mod summary;
mod transfer;

pub(crate) use self::transfer::Transfer;
