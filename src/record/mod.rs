//! The record: comments at the end of a converted file's frontmatter that remember the way back.
//!
//! `docs/reference/record.md` gives the format, which every later release has to read. A record is
//! untrusted input. This module only reads, writes and replays it; `convert` decides what to believe.

mod appendix;
mod compare;
pub(crate) mod derived;
mod format;
pub(crate) mod kept;
pub(crate) mod markers;
mod note;
mod origin;
mod own;
mod replacements;
mod restore;
mod words;

pub(crate) use self::appendix::{Appendix, without_gaps};
pub(crate) use self::format::{Record, Recorded, owns, start};
pub(crate) use self::note::Flag;
pub(crate) use self::origin::{Origin, Place, Sum};
pub(crate) use self::own::Own;
pub(crate) use self::restore::Overrides;
