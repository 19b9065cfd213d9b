//! The files as one run sees and changes them.
//!
//! [`Disk::commit`] makes every change to a file that a user has. It takes the [`Change`]s that belong together, keeps private
//! text out of what git would commit, and stages all of them before it renames any. A preview goes through the same
//! function, and later steps see what it would have written.

mod change;
mod commit;
mod content;
mod exclude_file;
mod exclusions;
mod head_start;
mod history;
mod inline_file;
mod journal;
mod mode;
mod new_folder;
mod privacy;
mod repository;
mod staging;
mod view;

pub(crate) use self::change::{Change, unified_diff};
pub(crate) use self::commit::is_backup;
pub(crate) use self::content::Content;
pub(crate) use self::exclusions::{Exclusions, Glob};
pub(crate) use self::head_start::HeadStart;
pub(crate) use self::history::History;
pub(crate) use self::inline_file::InlineFile;
pub(crate) use self::journal::{Before, Journal, Step};
pub(crate) use self::mode::Mode;
pub(crate) use self::staging::{is_own_name, unwritable};
pub(crate) use self::view::{Changes, Disk};
