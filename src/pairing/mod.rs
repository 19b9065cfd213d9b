//! Which file belongs to which, across the hosts' folders. Nothing here writes.

mod allocator;
mod borrowing;
mod lineage;
mod marks;
mod moved_originals;
mod namesakes;
mod paths;
mod provenance;
mod renames;
mod shelf;

pub(crate) use self::allocator::Allocator;
pub(crate) use self::borrowing::{Borrowed, Borrower};
pub(crate) use self::lineage::Lineage;
pub(crate) use self::namesakes::Namesakes;
pub(crate) use self::paths::{flattened, is_usual_path, numbered};
pub(crate) use self::provenance::{Provenance, Standing};
pub(crate) use self::renames::Roster;
pub(crate) use self::shelf::{Shelf, Tie};
