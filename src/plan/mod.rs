//! What happens to each file on disk. Writing, `--diff` and `--check` are three views of it.

mod allocator;
mod batch;
mod bundle;
mod change;
mod checksums;
mod delivery;
mod folder;
pub(crate) mod in_place;
mod input;
mod outcome;
mod placement;
mod policy;
mod survey;
mod verdict;

pub(crate) use self::allocator::Allocator;
pub(crate) use self::batch::Batch;
pub(crate) use self::bundle::{Bundle, BundledFile};
pub(crate) use self::checksums::CHECKSUM_FILE;
pub(crate) use self::folder::Folder;
pub(crate) use self::input::{Converted, Input};
pub use self::outcome::{Outcome, Status};
pub(crate) use self::policy::Policy;
pub(crate) use self::survey::Coverage;
