//! An agent, a command or a skill as values in the words of one host, and the rules for those values.
//!
//! A value holds only what has effect, in its canonical spelling. So two items behave alike when
//! they are equal.

mod adapted;
mod grants;
mod hook;
mod hook_line;
pub(crate) mod matcher;
mod mcp;
pub(crate) mod mode;
pub(crate) mod model;
pub(crate) mod name;
pub(crate) mod plain;
pub(crate) mod policy;
pub(crate) mod prompt;
mod rules_line;
mod selector;
mod server;
mod tool_policy;
mod values;

pub(crate) use self::adapted::{Adapted, NEEDS_POSIX_SHELL};
pub(crate) use self::grants::Grants;
pub(crate) use self::hook::{Handler, Hook, Script};
pub(crate) use self::hook_line::{DispatchLine, HookLine, WhoseHooks};
pub(crate) use self::mcp::Mcp;
pub(crate) use self::rules_line::{RulesLine, WhoseRules};
pub(crate) use self::selector::{Selector, unscoped};
pub(crate) use self::server::{Server, ServerKey};
pub(crate) use self::tool_policy::{Condition, Selectors, ToolPolicy};
pub(crate) use self::values::Item;
