//! The permission rules of a host's settings, in whichever encoding its table names.
//!
//! Here each rule is one text with an effect. A rule that the file states as a table is that table's JSON.

pub(crate) mod map;
mod prefixes;
mod tables;

use serde_json::{Map, Value};

use super::rule_lists::{self, Unread};
use crate::host::setup::{Encoding, Holds};
use crate::host::{Host, Level};
use crate::item::policy::{Effect, Policy, Rule};

/// None for a host whose settings hold no rules.
pub(crate) fn encoding_of(host: Host) -> Option<Encoding> {
    host.place(Holds::Rules)?.encoding
}

/// One rule for each way in which the host reads the text. `level` is that of the file in which it stands.
pub(crate) fn read(host: Host, level: Level, effect: Effect, text: &str) -> Result<Vec<Rule>, Unread> {
    let table = || serde_json::from_str::<Value>(text).ok().filter(Value::is_object);
    match (encoding_of(host), table()) {
        (Some(Encoding::RuleMap), _) => map::read(host, effect, text).map(|rule| vec![rule]),
        (Some(Encoding::RuleTables), Some(table)) => tables::read(host, effect, &table),
        (Some(Encoding::PrefixRules), Some(table)) => prefixes::read(effect, &table),
        _ => rule_lists::read(host, level, effect, text),
    }
}

/// The texts that come nearest to a rule. The error is a clause that says why the host has none.
pub(crate) fn write(host: Host, level: Level, rule: &Rule) -> Result<Vec<String>, String> {
    let texts = |tables: Vec<Value>| tables.into_iter().map(text_of).collect();
    match encoding_of(host) {
        Some(Encoding::RuleLists) => rule_lists::write(host, level, rule),
        Some(Encoding::RuleMap) => map::write(host, rule),
        Some(Encoding::RuleTables) => tables::write(host, rule).map(texts),
        Some(Encoding::PrefixRules) => prefixes::write(host, rule).map(texts),
        Some(Encoding::HookGroups) | None => Err(format!("{host} has no rules in its settings")),
    }
}

/// The text of a rule that is a table, whatever the order of its keys.
pub(crate) fn text_of(mut table: Value) -> String {
    table.sort_all_objects();
    table.to_string()
}

/// The reverse, with the key first that tells what the rule is about.
pub(crate) fn table_of(text: &str) -> Value {
    let table: Map<_, _> = serde_json::from_str(text).unwrap_or_default();
    let (subject, rest): (Vec<_>, Vec<_>) =
        table.into_iter().partition(|(key, _)| key == "toolName" || key == "pattern");
    subject.into_iter().chain(rest).collect()
}

/// That of a rule that is a table. None if it states no valid one.
pub(crate) fn effect_of(encoding: Encoding, table: &Value) -> Option<Effect> {
    if encoding == Encoding::PrefixRules { prefixes::effect_of(table) } else { tables::effect_of(table) }
}

/// The words that such a table's `decision` may have.
pub(crate) fn decisions(encoding: Encoding) -> [&'static str; 3] {
    let all = if encoding == Encoding::PrefixRules { prefixes::DECISIONS } else { tables::DECISIONS };
    all.map(|(_, word)| word)
}

/// Whether a milder rule can make an exception to a stricter one.
pub(crate) fn has_exceptions(host: Host) -> bool {
    matches!(encoding_of(host), Some(Encoding::RuleMap | Encoding::RuleTables))
}

/// Of two rules that match, the one with the higher rank wins, and else the later.
pub(crate) fn rank(host: Host, effect: Effect, text: &str) -> u64 {
    match encoding_of(host) {
        Some(Encoding::RuleMap) => 0,
        Some(Encoding::RuleTables) => tables::priority(text),
        _ => effect as u64,
    }
}

/// What `host` makes of these rules, in the order of its files.
pub(crate) fn policy<'t>(host: Host, rules: impl Iterator<Item = (Level, Effect, &'t str)>) -> Policy {
    let mut rules: Vec<_> = rules.collect();
    rules.sort_by_cached_key(|&(_, effect, text)| rank(host, effect, text));
    let read = rules.into_iter().filter_map(|(level, effect, text)| read(host, level, effect, text).ok());
    Policy { rules: read.flatten().collect() }
}
