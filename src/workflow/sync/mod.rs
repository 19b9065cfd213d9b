//! Making the hosts' folders agree, in whichever direction each agent needs.
//!
//! It is the plan of a migration, run twice over: edits go from the results to their originals,
//! and then each original goes to every other host. So a stale result is never a source.

mod converters;
mod job;
mod run;

pub(crate) use self::job::SyncJob;
