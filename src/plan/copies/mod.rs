//! Files that cannot hold a record, so that a checksum file beside them tells which side has edited one.

mod bundle;
mod checksums;
mod judging;
mod skill_files;
mod skill_folder;

pub(crate) use self::bundle::{Bundle, Leftovers};
pub(crate) use self::checksums::CHECKSUM_FILE;
pub(super) use self::checksums::{COPIES_FILE, is_copy};
pub(crate) use self::judging::BundledFile;
pub(crate) use self::skill_files::SkillFiles;
