//! Agents, commands, skills and rules: where each result goes, and whether it may take that place.
//!
//! A `batch` converts its `input`s, has `placement` choose a path and a name in a `folder`, and then `delivery` writes
//! what `comparison` allows. Before that, `moves` and `markers` mend the ties, and afterwards `survey` finds orphans.

mod adopted;
mod batch;
mod comparison;
mod delivery;
mod folder;
pub(crate) mod in_place;
mod input;
mod look_alikes;
mod lost_records;
mod markers;
mod merging;
mod moves;
mod placement;
mod preloading;
mod stand_in;
mod survey;
mod withdrawal;

pub(crate) use self::adopted::{Adoption, HAS_MORE, Tied};
pub(crate) use self::batch::Batch;
pub(crate) use self::folder::{Folder, refuse_shared_folder};
pub(crate) use self::input::{Converted, Counterpart, Input, Terms};
pub(crate) use self::look_alikes::note_look_alikes;
pub(crate) use self::lost_records::restore_records;
pub(crate) use self::markers::settle_markers;
pub(crate) use self::moves::Mover;
pub(crate) use self::preloading::SkillSearch;
pub(crate) use self::survey::Coverage;
pub(crate) use self::withdrawal::withdraw_results;
