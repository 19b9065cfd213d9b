//! Permission rules in no host's words: what a policy decides of a call, and whether it allows no more than another.

mod call;
mod command;
mod commands;
mod compare;
mod path;
mod rule;
pub(crate) mod wildcard;

pub(crate) use self::call::{Call, Folders, Subject};
pub(crate) use self::command::{Arguments, CommandPattern};
pub(crate) use self::commands::{invocations, is_listed};
pub(crate) use self::path::{Anchor, PathPattern};
pub(crate) use self::rule::{Effect, Parameter, Rule, Scope, Tools};

/// Rules in order. The last that matches a call decides it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Policy {
    pub rules: Vec<Rule>,
}

impl Policy {
    /// Of rules among which the strictest that matches decides, wherever it stands.
    pub fn strictest_wins(rules: impl IntoIterator<Item = Rule>) -> Self {
        let mut rules: Vec<_> = rules.into_iter().collect();
        rules.sort_by_key(|rule| rule.effect);
        Self { rules }
    }

    /// The same for a host that compares a command's text as it was typed, quotes, spaces and redirections included.
    pub fn by_typed_text(mut self) -> Self {
        for rule in &mut self.rules {
            if let Scope::Command(pattern) = &rule.scope {
                rule.scope = Scope::Text(pattern.wildcards().pop().unwrap_or_default());
            }
        }
        self
    }
}
