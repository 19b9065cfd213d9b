//! Between the values that no host owns, and the ways in which hosts write them. A table chooses among those ways.
//!
//! Each module has one reader and one writer. Agents, settings and plugins share them.

mod fields;
pub(crate) mod hooks;
pub(crate) mod rule_lists;
pub(crate) mod rule_map;
pub(crate) mod rules;
pub(crate) mod servers;
