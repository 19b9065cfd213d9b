//! The items that have other names in the target, and the places where a text calls them.

use std::collections::BTreeSet;

use crate::collections::HashMap;
use crate::document::edit::{Splice, apply};
use crate::host::FileKind;
use crate::item::policy::wildcard;
use crate::item::{Mcp, Selector, ToolPolicy};

/// What people put around a name.
const QUOTES: [char; 4] = ['`', '"', '\'', '*'];

#[derive(Clone, Debug, Default)]
pub(crate) struct Renames {
    /// By the first word of the old name, so that a text is searched once for all.
    by_first_word: HashMap<String, Vec<Rename>>,
    /// Of MCP servers, as they stand in the names of tools.
    pub servers: HashMap<String, String>,
}

#[derive(Clone, Debug)]
struct Rename {
    kind: FileKind,
    old: String,
    new: String,
}

impl Renames {
    /// The first new name for an old one counts.
    pub fn add(&mut self, kind: FileKind, old: &str, new: &str) {
        if old != new && self.get(kind, old).is_none() {
            let renames = self.by_first_word.entry(first_word(old).to_owned()).or_default();
            renames.push(Rename { kind, old: old.to_owned(), new: new.to_owned() });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_first_word.is_empty()
    }

    pub fn get(&self, kind: FileKind, old: &str) -> Option<&str> {
        let mut renames = self.by_first_word.get(first_word(old))?.iter();
        renames.find(|rename| rename.kind == kind && rename.old == old).map(|rename| rename.new.as_str())
    }

    /// The `patterns` of a rule, so that they match the same items under their new names.
    pub fn in_patterns(&self, kind: FileKind, patterns: &[String]) -> Vec<String> {
        let mut renamed = Vec::new();
        for pattern in patterns {
            renamed.push(self.get(kind, pattern).unwrap_or(pattern).to_owned());
            let escapes = |it: &&Rename| wildcard::matches(pattern, &it.old) && !wildcard::matches(pattern, &it.new);
            let all = self.by_first_word.values().flatten().filter(|it| it.kind == kind && pattern.contains('*'));
            renamed.extend(BTreeSet::from_iter(all.filter(escapes).map(|it| it.new.clone())));
        }
        renamed
    }

    /// `tools` with the servers' new names, but for the entries that are in the policy to `keep`.
    pub fn in_tools(&self, tools: &ToolPolicy, keep: &ToolPolicy) -> ToolPolicy {
        let renamed = |mcp: &Mcp| Some(Selector::Mcp(mcp.on_server(self.servers.get(mcp.server()?)?.clone())));
        let is_kept = |entry: &Selector| keep.allowed.iter().chain([&keep.denied]).any(|list| list.contains(entry));
        tools.filter_map(|entry| entry.mcp().filter(|_| !is_kept(entry)).and_then(renamed).or(Some(entry.clone())))
    }

    /// A hook's matcher for agents, with each whole name in it changed.
    pub fn in_matcher(&self, matcher: &str) -> String {
        self.replace(matcher, |rename, before, after| {
            rename.kind == FileKind::Agent
                && is_apart(before, after)
                && !before.ends_with(' ')
                && !after.starts_with(' ')
        })
    }

    /// `text` with the new name wherever it calls an item. A name that is only an ordinary word there stays.
    pub fn in_text(&self, text: &str) -> String {
        self.replace(text, |rename, before, after| {
            let before = before.strip_suffix("agent-").filter(|rest| rest.ends_with('@')).unwrap_or(before);
            is_apart(before, after) && (is_qualified(&rename.old) || is_called(rename.kind, before, after))
        })
    }

    /// `is_meant` hears of each old name in `text`, with the text before and after it.
    fn replace(&self, text: &str, is_meant: impl Fn(&Rename, &str, &str) -> bool) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        let mut splices: Vec<Splice> = Vec::new();
        for (start, _) in text.char_indices().filter(|(at, _)| !text[..*at].ends_with(char::is_alphanumeric)) {
            let (before, rest) = text.split_at(start);
            let candidates = self.by_first_word.get(first_word(rest)).into_iter().flatten();
            let fits =
                |rename: &&Rename| rest.strip_prefix(&rename.old).is_some_and(|after| is_meant(rename, before, after));
            if let Some(rename) = candidates.filter(fits).max_by_key(|rename| rename.old.len())
                && splices.last().is_none_or(|last| last.range.end <= start)
            {
                splices.push(Splice { range: start..start + rename.old.len(), text: rename.new.clone() });
            }
        }
        apply(text, 0..text.len(), splices)
    }
}

fn first_word(text: &str) -> &str {
    text.split(|character: char| !character.is_alphanumeric()).next().unwrap_or_default()
}

/// Whether what stands between the two is no part of a longer name.
fn is_apart(before: &str, after: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || "_-".contains(character);
    !before.strip_suffix(':').unwrap_or(before).ends_with(is_in_name)
        && !after.strip_prefix(':').unwrap_or(after).starts_with(is_in_name)
}

/// With a plugin's name before it, a name is never an ordinary word.
fn is_qualified(name: &str) -> bool {
    name.contains(':') && !name.contains(' ')
}

fn is_called(kind: FileKind, before: &str, after: &str) -> bool {
    let is_quoted = before.ends_with(QUOTES) && after.starts_with(QUOTES);
    let key = before.trim_end_matches(QUOTES).trim_end_matches(' ');
    let has_key = |word: &str| {
        key.strip_suffix([':', '=']).is_some_and(|key| key.trim_end().trim_end_matches(QUOTES).ends_with(word))
    };
    let has_noun = |noun: &str| {
        is_quoted && after.trim_start_matches(QUOTES).strip_prefix(' ').is_some_and(|rest| rest.starts_with(noun))
    };
    if kind == FileKind::Agent {
        let is_in_call = key.ends_with("Agent(") || key.ends_with("Task(");
        return has_key("subagent_type")
            || has_key("agentType")
            || is_in_call
            || before.ends_with('@')
            || has_noun("agent")
            || has_noun("subagent");
    }
    let opens_word = |rest: &str| rest.is_empty() || rest.ends_with(char::is_whitespace) || rest.ends_with(QUOTES);
    let is_typed = before.strip_suffix('/').is_some_and(opens_word) && !after.starts_with('/');
    is_typed || has_key("skill") || key.ends_with("Skill(") || has_noun("skill")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renames() -> Renames {
        let mut renames = Renames::default();
        renames.add(FileKind::Agent, "main", "main-agent");
        renames.add(FileKind::Agent, "kit:fox", "fox");
        renames.add(FileKind::Skill, "my tea", "my-tea");
        renames
    }

    #[test]
    fn a_call_follows_the_name_and_an_ordinary_word_stays() {
        for (text, expected) in [
            (
                r#"subagent_type="main", "subagent_type": "main""#,
                r#"subagent_type="main-agent", "subagent_type": "main-agent""#,
            ),
            ("Ask the `main` agent, or @agent-main.", "Ask the `main-agent` agent, or @agent-main-agent."),
            (
                "Use kit:fox. Not kit:fox-cub, kit:fox:cub or my-kit:fox.",
                "Use fox. Not kit:fox-cub, kit:fox:cub or my-kit:fox.",
            ),
            ("Run /my tea, then Skill(my tea).", "Run /my-tea, then Skill(my-tea)."),
            ("The main agent merges `main`. Drink my tea.", "The main agent merges `main`. Drink my tea."),
        ] {
            assert_eq!(renames().in_text(text), expected);
        }
        assert_eq!(renames().in_matcher("^(main|kit:fox|mainly)$"), "^(main-agent|fox|mainly)$");
    }
}
