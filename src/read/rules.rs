//! A map of rules for tools, and the deprecated switches that stand before it.

use serde_json::{Value, json};

use super::field::{FieldReader, whole};
use super::findings::Findings;
use super::tool_entries::{entries_of, tool_meant_by};
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::{Field, Fields, Kind};
use crate::encoding::rule_map::{self, ALLOW, ANY, ASK, DENY, Rules};
use crate::host::Host;
use crate::host::schema::{FieldRow, Type};
use crate::item::{Grants, Item, Selector, ToolPolicy};

/// Each rule is held against all others, so a file with more would take too long.
const MOST_RULES: usize = 1000;

/// The rules that the fields state together, as `host` orders them.
pub(crate) fn rules_in(host: Host, fields: &Fields) -> Rules {
    let mut rules = Rules::new();
    for wanted in [Type::Switches, Type::Rules] {
        for (_, field) in stated(host, fields).filter(|(row, _)| row.r#type == wanted) {
            // A key that is there already keeps its place.
            rules.extend(if wanted == Type::Switches { of_switches(host, field) } else { of_map(field) });
        }
    }
    rules
}

/// The fields that hold rules, the current one first.
pub(super) fn stated<'h, 'f>(host: Host<'h>, fields: &'f Fields) -> impl Iterator<Item = (&'h FieldRow, &'f Field)> {
    let row_of = move |kind| host.schema.fields.iter().find(|row| row.r#type == kind);
    [Type::Rules, Type::Switches].into_iter().filter_map(row_of).filter_map(|row| Some((row, fields.get(&row.key)?)))
}

fn of_map(field: &Field) -> Rules {
    match field.node.to_value() {
        Value::Object(rules) => rules,
        Value::Null => Rules::new(),
        action => Rules::from_iter([(ANY.to_owned(), action)]),
    }
}

fn of_switches(host: Host, field: &Field) -> Rules {
    let Some(switches) = field.node.fields() else {
        // The host fails on it, but a list of names evidently is an allow list.
        let entries = entries_of(host, &field.node);
        let tools = entries.iter().filter_map(|entry| tool_meant_by(host, entry.name)).map(Selector::from);
        return rule_map::rules_for(host, &ToolPolicy::new(Some(tools.collect()), Default::default()));
    };
    let rule = |(key, switch): (&String, &Field)| {
        let other_name = host.table.rule_map.as_ref().and_then(|it| it.switches.get(key));
        (other_name.unwrap_or(key).clone(), json!(if switch.node.to_value() == true { ALLOW } else { DENY }))
    };
    switches.iter().map(rule).collect()
}

pub(super) fn read(host: Host, fields: &Fields, findings: &mut Findings) -> ToolPolicy {
    let rules = rules_in(host, fields);
    if rules.len() > MOST_RULES {
        findings.note(Diagnostic::new(Code::TooLarge, format!("the file has more than {MOST_RULES} rules for tools")));
        return ToolPolicy::new(Some(Default::default()), Default::default());
    }
    let item = Item::from(rule_map::policy_of(host, &rules));
    for (row, field) in stated(host, fields) {
        let reader = &mut FieldReader { host, row, findings };
        if row.r#type == Type::Switches {
            check_switches(reader, field, &rules);
        } else {
            check_actions(reader, field);
        }
        check_keys(reader, field, &Grants::of(host, &item));
    }
    item.tools
}

fn check_switches(reader: &mut FieldReader, field: &Field, rules: &Rules) {
    let (Some(current), old) = (reader.host.rules_field(), &reader.row.key) else { return };
    let edit = Edit::Supersede { old: old.clone(), key: current.key.clone(), value: rules.clone().into() };
    let is_switch = |switch: &Field| matches!(switch.node.kind, Kind::Scalar(Value::Bool(_)));
    let (old, current) = (ticked(old), ticked(&current.key));
    if field.node.fields().is_some_and(|switches| switches.values().all(is_switch)) {
        let finding = Diagnostic::new(Code::Deprecated, format!("{old} is deprecated; use {current}"));
        reader.note(finding.at(whole(field)).with_fix(Safety::Safe, edit));
    } else {
        let message = format!(
            "{} skips this file over {old}: it takes a map from tools to true or false; use {current}",
            reader.host
        );
        reader.note_skip(Diagnostic::new(Code::HostSkips, message).at(whole(field)).with_fix(Safety::Unsafe, edit));
    }
}

fn check_actions(reader: &mut FieldReader, field: &Field) {
    let takes_patterns = |key: &String| reader.host.table.rule_map.iter().all(|it| !it.without_patterns.contains(key));
    let mut actions = Vec::from_iter(field.node.fields().is_none().then_some(&field.node));
    for (key, rule) in field.node.fields().into_iter().flatten() {
        match rule.node.fields().filter(|_| takes_patterns(key)) {
            Some(patterns) => actions.extend(patterns.values().map(|pattern| &pattern.node)),
            None => actions.push(&rule.node),
        }
    }
    for action in actions.into_iter().filter(|it| it.as_str().is_none_or(|word| ![ALLOW, ASK, DENY].contains(&word))) {
        reader.reject(action, "allow, ask or deny here", None);
    }
}

/// Notes the keys that name nothing, and those that a later rule undoes.
fn check_keys(reader: &mut FieldReader, field: &Field, grants: &Grants) {
    let (Some(entries), Some(table), host) = (field.node.fields(), &reader.host.table.rule_map, reader.host) else {
        return;
    };
    for (index, (key, rule)) in entries.iter().enumerate() {
        let (name, value) = (ticked(key), rule.node.to_value());
        let is_restriction = value != ALLOW && value != true;
        let is_switch = reader.row.r#type == Type::Switches && table.switches.contains_key(key);
        let is_known = host.tool(key).is_some_and(|tool| tool.meant.is_none())
            || key.contains(['*', '?'])
            || is_switch
            || table.questions.contains(key)
            || rule_map::mcp_of(host, key).is_some();
        let mut later = entries.iter().skip(index + 1).filter(|(_, later)| later.node.fields().is_none());
        let (code, message) = if !is_known {
            let meant = tool_meant_by(host, key);
            let hint = meant.map(|tool| format!("; did you mean {}?", ticked(&tool.name))).unwrap_or_default();
            let is_void = is_restriction
                && meant.is_some_and(|tool| grants.has(&tool.into()) && !entries.contains_key(&tool.name));
            let code = if is_void { Code::VoidRestriction } else { Code::IgnoredTool };
            (code, format!("the rule for {name} does nothing, because {host} has no such key{hint}"))
        } else if let Some((wider, _)) =
            later.find(|(wider, later)| rule_map::key_matches(wider, key) && later.node.to_value() != value)
        {
            (
                Code::Overruled,
                format!("the last rule that matches wins, so {} undoes {name}; put it first", ticked(wider)),
            )
        } else {
            continue;
        };
        reader.note(Diagnostic::new(code, message).at(rule.key_span.clone()).about(key));
    }
}
