//! Plugins and extensions, read by the layout that their host's table gives.
//!
//! A package is a stranger's data: nothing in it is run, and no path or link is followed out of it.

mod folder;
pub(super) mod installed;
mod manifest;
mod parts;
mod source;

pub(crate) use self::manifest::{Object, Package, broken, one_or_many};
pub(crate) use self::parts::{PackagePart, names_in_package};
pub(crate) use self::source::{Catalogue, as_url};
