//! What happens to each file on the disk. Writing, `--diff` and `--check` are three views of it.
//!
//! Each folder plans one sort of thing, which is remembered in its own way:
//!
//! | Module | Plans | Remembered by |
//! |---|---|---|
//! | `items` | Agents, commands, skills and rules | The record in each result |
//! | `copies` | A skill's other files, and an imported package | A checksum file |
//! | `entries` | Servers, hooks and permissions in the settings | A ledger |
//! | `context` | The line by which one context file imports another | Nothing |

mod context;
mod copies;
mod entries;
mod items;
mod outcome;
mod run_context;
mod verdict;

pub(crate) use self::context::ContextTransfer;
pub(crate) use self::copies::{Bundle, BundledFile, CHECKSUM_FILE, Leftovers, SkillFiles};
pub(crate) use self::entries::{Exchange, check_ledger};
pub(crate) use self::items::{
    Batch, Converted, Counterpart, Coverage, Folder, Input, Mover, Pruning, SkillSearch, in_place, note_look_alikes,
    refuse_shared_folder, settle_markers,
};
pub(crate) use self::outcome::Drift;
pub use self::outcome::{Outcome, Status};
pub(crate) use self::run_context::{FEW, RunContext};
