//! What happens to each file on the disk. Writing, `--diff` and `--check` are three views of it.
//!
//! Each folder plans one sort of thing, which is remembered in its own way:
//!
//! | Module | Plans | Remembered by |
//! |---|---|---|
//! | `items` | Agents, commands, skills and rules | The record in each result |
//! | `copies` | A skill's other files, and an imported package | A checksum file |
//! | `entries` | Servers, hooks and permissions in the settings | A ledger |
//! | `context` | How one host comes to read another's context files | The import itself, or else a checksum file or the ledger |
//! | `restraints` | What gives effect to a field that its host ignores | The ledger, or the first line of a `derived` file |

mod context;
mod copies;
mod derived;
mod entries;
mod items;
mod outcome;
mod restraints;
mod run_context;
mod undo;
mod verdict;

pub(crate) use self::context::ContextTransfer;
pub(crate) use self::copies::{Bundle, BundledFile, CHECKSUM_FILE, Leftovers, SkillFiles};
pub(crate) use self::entries::{Exchange, Need, asks_by_settings, check_ledger, takes_hooks, withdraw_entries};
pub(crate) use self::items::{
    Adoption, Batch, Converted, Counterpart, Coverage, Folder, HAS_MORE, Input, Mover, SkillSearch, Terms, Tied,
    in_place, note_look_alikes, refuse_shared_folder, restore_records, settle_markers, withdraw_results,
};
pub(crate) use self::outcome::Drift;
pub use self::outcome::{Outcome, Status};
pub(crate) use self::restraints::Restraints;
pub(crate) use self::run_context::{FEW, RunContext};
pub(crate) use self::undo::undo;
pub(crate) use self::verdict::UNTIED;
