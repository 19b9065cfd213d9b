//! An item in another host's words, and what it loses on the way.
//!
//! Each concern has a module that translates its value through the shared vocabulary. After all of
//! them, `widening` checks the whole result against the source.

mod approval;
mod enforcement;
mod folders;
mod forms;
mod handler;
mod hooks;
mod item;
mod matcher;
mod mcp_names;
mod prompt;
mod prompted;
mod renames;
mod respell;
mod rules;
mod server_variables;
mod servers;
pub(crate) mod tools;
mod translator;
mod values;
mod variables;
mod widening;

pub(crate) use self::enforcement::{Duty, rules_hook};
pub(crate) use self::folders::with_folder;
pub(crate) use self::handler::HookOwner;
pub(crate) use self::hooks::translate_hooks;
pub(crate) use self::item::{translate, translate_plainly};
pub(crate) use self::matcher::{Scripts, translate_matcher};
pub(crate) use self::prompt::{as_literal_prompt, prompt_mentions, translate_prompt};
pub(crate) use self::prompted::prompted_fields;
pub(crate) use self::renames::Renames;
pub(crate) use self::rules::{Fit, RuleTranslation, TranslatedRule};
pub(crate) use self::servers::{server_name, server_renamed, translate_server};
pub(crate) use self::translator::{Choices, Translator};
pub(crate) use self::values::served_model;
pub(crate) use self::variables::{translate_variables, variables_in};
