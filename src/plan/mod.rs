//! What happens to each file on disk. Writing, `--diff` and `--check` are three views of it.

mod allocator;
mod batch;
mod bundle;
mod change;
mod checksums;
mod delivery;
mod disk;
mod folder;
mod history;
pub(crate) mod in_place;
mod input;
mod lineage;
mod look_alikes;
mod merging;
mod moves;
mod outcome;
mod placement;
mod policy;
mod shelf;
mod survey;
mod verdict;

pub(crate) use self::allocator::Allocator;
pub(crate) use self::batch::Batch;
pub(crate) use self::bundle::{Bundle, BundledFile};
pub(crate) use self::checksums::CHECKSUM_FILE;
pub(crate) use self::disk::{Changes, Disk};
pub(crate) use self::folder::Folder;
pub(crate) use self::input::{Converted, Counterpart, Input};
pub(crate) use self::lineage::{Lineage, Tie};
pub(crate) use self::look_alikes::note_look_alikes;
pub(crate) use self::moves::follow_moves;
pub use self::outcome::{Outcome, Status};
pub(crate) use self::policy::Policy;
pub(crate) use self::shelf::{Shelf, refuse_shared_folder};
pub(crate) use self::survey::Coverage;
