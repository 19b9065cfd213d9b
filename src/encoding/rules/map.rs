//! The rules in a map from tools to effects, or to maps from patterns to effects. The last that matches wins.
//!
//! The text of one is `TOOL(PATTERN)`, or `TOOL` for all of its calls. A `*` also stands for slashes.

use serde_json::Value;

use crate::collections::IndexSet;
use crate::diagnostic::ticked;
use crate::encoding::rule_lists::{Unread, rows_for};
use crate::encoding::rule_map::{ANY, Rules, key_matches, mcp_of};
use crate::host::permissions::ScopeKind;
use crate::host::protocol::Subject;
use crate::host::{FileKind, Host};
use crate::item::policy::{Anchor, Arguments, CommandPattern, Effect, PathPattern, Rule, Scope, Tools};
use crate::item::{Mcp, Selector};

pub(crate) fn text(key: &str, pattern: &str) -> String {
    if pattern == ANY { key.to_owned() } else { format!("{key}({pattern})") }
}

fn parts(text: &str) -> (&str, &str) {
    text.strip_suffix(')').and_then(|rest| rest.split_once('(')).unwrap_or((text, ANY))
}

pub(super) fn read(host: Host, effect: Effect, text: &str) -> Result<Rule, Unread> {
    let (key, pattern) = parts(text);
    let facts = host.table.rule_map.as_ref();
    let key = facts.and_then(|it| it.switches.get(key)).map_or(key, String::as_str);
    let row = host.table.permissions.rules.iter().find(|row| row.name == key);
    let is_question = facts.is_some_and(|it| it.questions.iter().any(|question| question == key));
    let unlike = format!("no other host has a rule like {}", ticked(key));
    let tools = match (row, host.tool(key), mcp_of(host, key)) {
        _ if is_question && effect == Effect::Deny => return Err(Unread::Unclear(unlike)),
        (Some(row), ..) => Tools::Able(row.covers.clone()),
        (_, Some(tool), _) => tool.ability.as_deref().map_or(Tools::Named(key.to_owned()), Tools::able),
        (.., Some(Selector::Mcp(mcp))) => Tools::Mcp(mcp),
        _ if key == all_of_servers(host) => Tools::Mcp(Mcp::All),
        _ if is_question || effect == Effect::Allow => return Err(Unread::Foreign(unlike)),
        _ => Tools::Named(key.to_owned()),
    };
    // Files outside the project have a question of their own, which no approval of a tool answers.
    let subject = host.table.protocol.as_ref().and_then(|it| it.call(key)?.subject.as_ref());
    let is_about_files = matches!(subject, Some(Subject::Path(_) | Subject::Folder(_)));
    let scope = match row.map(|row| row.scope) {
        _ if pattern == ANY && effect == Effect::Allow && is_about_files => Scope::Path(PathPattern::in_project("**")),
        _ if pattern == ANY => Scope::Everything,
        None => return Err(Unread::Unclear(format!("no other host's rules match the input of {}", ticked(key)))),
        _ if pattern.contains('?') => Scope::Text(pattern.to_owned()),
        Some(ScopeKind::Command) => Scope::Command(command(pattern)),
        Some(ScopeKind::Path) => path(pattern).map_or(Scope::Text(pattern.to_owned()), Scope::Path),
        Some(ScopeKind::Agent) => Scope::Name(FileKind::Agent, vec![pattern.to_owned()]),
        Some(_) => Scope::Name(FileKind::Skill, vec![pattern.to_owned()]),
    };
    Ok(Rule { effect, tools, scope })
}

fn all_of_servers(host: Host) -> String {
    format!("{ANY}{}{ANY}", host.table.mcp_names.separator)
}

fn command(pattern: &str) -> CommandPattern {
    match pattern.strip_suffix(" *") {
        Some(start) => CommandPattern { start: start.to_owned(), arguments: Arguments::Any },
        None => CommandPattern { start: pattern.to_owned(), arguments: Arguments::None },
    }
}

/// None unless a glob can say the same: one file, all in one folder, or all with one ending.
fn path(pattern: &str) -> Option<PathPattern> {
    let is_plain = |part: &&str| !part.contains(['*', '[', '{', '(']) && !part.starts_with(['/', '~', '$']);
    let folder = pattern.trim_end_matches('*').strip_suffix('/').filter(|_| pattern.ends_with('*')).filter(is_plain);
    let ending = pattern.strip_prefix('*').filter(|it| !it.contains('/')).filter(is_plain);
    let glob = match (folder, ending) {
        (Some(folder), _) => format!("{folder}/**"),
        (_, Some(ending)) => format!("**/*{ending}"),
        _ => Some(pattern).filter(is_plain)?.to_owned(),
    };
    Some(PathPattern::in_project(&glob))
}

pub(super) fn write(host: Host, rule: &Rule) -> Result<Vec<String>, String> {
    let lacking = || format!("{host} has no rule for just these calls");
    let mut keys: IndexSet<_> = match (&rule.tools, &rule.scope) {
        (Tools::Mcp(Mcp::All), Scope::Everything) => [all_of_servers(host)].into_iter().collect(),
        (Tools::Mcp(mcp), Scope::Everything) => [mcp.spelled(host)].into_iter().collect(),
        (Tools::Named(name), Scope::Everything) if !name.contains('*') => [name.clone()].into_iter().collect(),
        (Tools::Able(abilities), Scope::Everything) => {
            abilities.iter().filter_map(|ability| Some(host.tool_for(ability)?.name.clone())).collect()
        }
        _ => rows_for(host, rule).into_iter().map(|row| row.name.clone()).collect(),
    };
    if keys.is_empty() {
        return Err(lacking());
    }
    // These run unasked anyway, and an approval would only lift the host's own questions.
    keys.retain(|key| rule.effect != Effect::Allow || !host.tool(key).is_some_and(|tool| tool.safe));
    let patterns = match &rule.scope {
        _ if keys.is_empty() => Vec::new(),
        Scope::Everything => vec![ANY.to_owned()],
        Scope::Command(pattern) => pattern.wildcards().pop().into_iter().collect(),
        Scope::Path(pattern) => path_patterns(rule.effect, pattern).ok_or_else(lacking)?,
        Scope::Name(_, names) => names.clone(),
        _ => return Err(lacking()),
    };
    Ok(keys.iter().flat_map(|key| patterns.iter().map(|pattern| text(key, pattern))).collect())
}

/// For an approval, none unless they match no more than the pattern does.
fn path_patterns(effect: Effect, pattern: &PathPattern) -> Option<Vec<String>> {
    if pattern.is_exception || !matches!(pattern.anchor, Anchor::Here | Anchor::Project) {
        return None;
    }
    let mut patterns = IndexSet::default();
    for glob in pattern.plain_globs() {
        let (rest, any_depth) = glob.strip_prefix("**/").map_or((&*glob, false), |rest| (rest, true));
        let middle = rest.trim_end_matches("**").trim_end_matches("**/*");
        let middle = middle.strip_prefix('*').filter(|it| any_depth && !it.contains('/')).unwrap_or(middle);
        if rest.contains(['[', '?']) || (effect == Effect::Allow && middle.contains('*')) {
            return None;
        }
        let flat = rest.replace("**/*", ANY).replace("**/", ANY).replace("**", ANY);
        let deeper = (any_depth && !flat.starts_with('*')).then(|| format!("*/{flat}"));
        patterns.extend([flat].into_iter().chain(deeper));
    }
    Some(patterns.into_iter().collect())
}

/// The value of a key as a map of patterns.
pub(crate) fn as_map(value: &Value) -> Rules {
    value.as_object().cloned().unwrap_or_else(|| Rules::from_iter([(ANY.to_owned(), value.clone())]))
}

fn effect_in(value: &Value) -> Option<Effect> {
    value.as_str()?.parse().ok()
}

/// Puts a rule where it lifts no stricter one. A question about all calls of a tool is only the start of its rules.
pub(crate) fn insert(rules: &mut Rules, effect: Effect, text: &str) {
    let (key, pattern) = parts(text);
    let outranks = |value: &Value, is_general: bool| {
        effect_in(value).is_some_and(|other| other > effect && !(is_general && other == Effect::Ask))
    };
    let mut patterns = rules.get(key).map(as_map).unwrap_or_default();
    let stricter = patterns.iter().position(|(other, value)| outranks(value, other == ANY));
    let index = if pattern == ANY && effect != Effect::Deny { Some(0) } else { stricter };
    patterns.shift_remove(pattern);
    patterns.shift_insert(index.unwrap_or(usize::MAX).min(patterns.len()), pattern.into(), effect.to_string().into());
    let is_simple = patterns.len() == 1 && pattern == ANY && !rules.get(key).is_some_and(Value::is_object);
    let value = if is_simple { effect.to_string().into() } else { Value::from(patterns) };
    if let Some(old) = rules.get_mut(key) {
        *old = value;
        return;
    }
    let comes_later = |(other, value): (&String, &Value)| {
        let is_general = other.trim_matches(['*', '_']).is_empty();
        (key_matches(other, key) && outranks(value, is_general)) || (key_matches(key, other) && effect != Effect::Deny)
    };
    rules.shift_insert(rules.iter().position(comes_later).unwrap_or(rules.len()), key.to_owned(), value);
}

pub(crate) fn remove(rules: &mut Rules, text: &str) {
    let (key, pattern) = parts(text);
    let patterns = rules.get_mut(key).and_then(Value::as_object_mut);
    let has_more = patterns.is_some_and(|patterns| {
        patterns.shift_remove(pattern);
        !patterns.is_empty()
    });
    if !has_more {
        rules.shift_remove(key);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(mut rules: Value, new: &[(Effect, &str)]) -> String {
        new.iter().for_each(|&(effect, text)| insert(rules.as_object_mut().unwrap(), effect, text));
        rules.to_string()
    }

    #[test]
    fn the_strictest_rule_comes_last_in_whichever_order_they_are_added() {
        use Effect::*;
        let new = [(Deny, "sh(c)"), (Ask, "sh(b)"), (Allow, "sh(a)"), (Ask, "sh"), (Allow, "db_a"), (Ask, "*_*")];
        let expected =
            json!({"sh": {"*": "ask", "a": "allow", "b": "ask", "c": "deny"}, "*_*": "ask", "db_a": "allow"});
        assert_eq!(with(json!({}), &new), expected.to_string());
    }

    #[test]
    fn an_approval_never_follows_a_denial_of_the_hosts_own() {
        let new = [(Effect::Allow, "sh(a)"), (Effect::Ask, "edit")];
        let expected = json!({"edit": "ask", "*": "deny", "sh": {"a": "allow", "*": "deny"}});
        assert_eq!(with(json!({"*": "deny", "sh": "deny"}), &new), expected.to_string());
    }
}
