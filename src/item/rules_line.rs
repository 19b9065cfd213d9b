//! The command line by which a hook has `agentconv hook rules` judge each call by another host's rules.
//!
//! Users store these lines. `docs/reference/formats.md` gives the format, which every later release has to read.

use serde_json::{Map, Value};

use super::adapted::{CMD_FLAG, QUOTES_FLAG, own_words, require_quotes, with_fallback};
use crate::diagnostic::ticked;
use crate::host::Level;
use crate::shell;

/// The first word after `agentconv hook`.
pub(super) const RULES_WORD: &str = "rules";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RulesLine {
    /// The ids of the host that the rules were written for, and of the one that runs the line.
    pub from: String,
    pub to: String,
    pub rules: WhoseRules,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum WhoseRules {
    /// They lie in the running host's folder at this level, so that the line stays the same when they change.
    Settings(Level),
    /// They stand in the line, as a map of rules. With the agent's name, if the running host does not keep its hooks to it.
    Agent { name: Option<String>, map: Map<String, Value> },
}

impl RulesLine {
    /// Reads the words after `agentconv hook rules`.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let mut words = words.into_iter();
        let [mut from, mut to, mut level, mut name, mut map, mut probe] = [const { None }; 6];
        while let Some(flag) = words.next() {
            let slot = match flag.as_str() {
                "--from" => &mut from,
                "--to" => &mut to,
                "--level" => &mut level,
                "--agent" => &mut name,
                "--" => &mut map,
                QUOTES_FLAG => &mut probe,
                CMD_FLAG => &mut None,
                _ => return Err(format!("there is no flag {}; a newer agentconv may have it", ticked(flag))),
            };
            *slot = Some(words.next().ok_or_else(|| format!("{flag} needs a value"))?);
        }
        probe.as_deref().map_or(Ok(()), require_quotes)?;
        let rules = match (level, map) {
            (Some(level), None) => WhoseRules::Settings(level.parse().map_err(|_| "--level is `project` or `user`")?),
            (None, Some(map)) => {
                WhoseRules::Agent { name, map: serde_json::from_str(&map).map_err(|_| "the rules are no JSON object")? }
            }
            _ => return Err("either --level or the rules after `--` are needed".to_owned()),
        };
        Ok(Self { from: from.ok_or("--from is needed")?, to: to.ok_or("--to is needed")?, rules })
    }

    /// Reads a handler's command. None if it is no such line.
    pub fn parse(line: &str) -> Option<Result<Self, String>> {
        let mut words = own_words(line)?.ok()?.into_iter();
        (words.next()? == RULES_WORD).then(|| Self::from_words(words))
    }

    /// The handler's command. `fallback` runs if the adapter is missing or fails.
    pub fn line(&self, fallback: Option<&str>) -> String {
        let mut words =
            vec![RULES_WORD.to_owned(), format!("--from {} --to {}", shell::word(&self.from), shell::word(&self.to))];
        match &self.rules {
            WhoseRules::Settings(level) => words.push(format!("--level {level}")),
            WhoseRules::Agent { name, map } => {
                words.extend(name.iter().map(|name| format!("--agent {}", shell::word(name))));
                words.push(format!("-- {}", shell::quoted(&Value::from(map.clone()).to_string())));
            }
        }
        with_fallback(&words, fallback)
    }
}
