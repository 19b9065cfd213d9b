//! Any command line of `agentconv hook`, and the one that stands for further hooks.
//!
//! Users store these lines. `docs/reference/formats.md` gives the format, which every later release has to read.

use super::adapted::{Adapted, own_words, with_fallback};
use super::rules_line::{RULES_WORD, RulesLine};
use crate::host::Level;
use crate::shell;

pub(crate) enum HookLine {
    Script(Box<Adapted>),
    Rules(RulesLine),
    Dispatch(DispatchLine),
}

/// It runs the hooks that the host cannot run itself.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DispatchLine {
    pub whose: WhoseHooks,
    /// The id of the host that runs the line.
    pub to: String,
    pub level: Level,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum WhoseHooks {
    /// What the calling agent's file has in comments: its tool lists and its hooks.
    Agents,
    Settings,
}

impl HookLine {
    /// Reads the words after `agentconv hook`.
    pub fn from_words(words: Vec<String>) -> Result<Self, String> {
        let first = words.first().map_or("", String::as_str);
        match first.parse() {
            Ok(whose) => DispatchLine::from_words(whose, &words[1..]).map(Self::Dispatch),
            _ if first == RULES_WORD => RulesLine::from_words(words.into_iter().skip(1)).map(Self::Rules),
            _ => Adapted::from_words(words).map(|adapted| Self::Script(adapted.into())),
        }
    }

    /// Reads a handler's command. None if it does not run the adapter.
    pub fn parse(line: &str) -> Option<Result<Self, String>> {
        Some(own_words(line)?.and_then(Self::from_words))
    }

    /// The ids of the host that it was written for, and of the one that it answers.
    pub fn hosts(&self) -> [&str; 2] {
        match self {
            Self::Script(line) => [&line.from, &line.to],
            Self::Rules(line) => [&line.from, &line.to],
            Self::Dispatch(line) => [&line.to, &line.to],
        }
    }
}

impl DispatchLine {
    fn from_words(whose: WhoseHooks, words: &[String]) -> Result<Self, String> {
        match Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["--to", to, "--level", level] if let Ok(level) = level.parse() => Ok(Self { whose, to: to.into(), level }),
            _ => Err(format!("`{whose}` takes `--to HOST --level LEVEL`")),
        }
    }

    /// The handler's command. `fallback` runs if the adapter is missing or fails.
    pub fn line(&self, fallback: Option<&str>) -> String {
        with_fallback(&[format!("{} --to {} --level {}", self.whose, shell::word(&self.to), self.level)], fallback)
    }
}
