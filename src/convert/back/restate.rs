//! Changing a file, within its own host, until it states a given agent.

use serde_json::Value;

use crate::collections::HashSet;
use crate::convert::draft::unverified;
use crate::convert::writer::{entry, list_role};
use crate::diagnostic::Diagnostic;
use crate::document::edit::Splice;
use crate::document::list::{self, Revision};
use crate::document::{Field, lookup};
use crate::encoding::rule_map;
use crate::host::Host;
use crate::host::schema::FieldRow;
use crate::item::{Grants, Item, Selector, Selectors, ToolPolicy};
use crate::read::{Reading, entries_of, rules_in};
use crate::role::Role;

/// The restored text, changed to state `merged`.
pub(in crate::convert) fn restate(original: &Reading, merged: &Item, was_faulty: bool) -> Result<String, Diagnostic> {
    let host = original.host;
    let holds = |text: &String| {
        Reading::new(host, text).is_ok_and(|reading| {
            reading.actual() == Some(merged)
                || (was_faulty && reading.item == *merged && is_no_wider(&reading, original, merged))
        })
    };
    let text = revise(host, original.document.text, merged)?;
    if holds(&text) {
        return Ok(text);
    }
    // An edit can be too much for the repair that the origin relied on.
    let tidy = original.document.apply(original.tidy());
    Some(revise(host, &tidy, merged)?)
        .filter(holds)
        .ok_or_else(|| unverified(host, "the edits do not fit into the original"))
}

/// Whether a file that its host misreads at least does not undo an edit to the tools.
fn is_no_wider(reading: &Reading, original: &Reading, merged: &Item) -> bool {
    let host = reading.host;
    let is_same = [Role::Tools, Role::DeniedTools, Role::Mode, Role::Hooks]
        .iter()
        .all(|role| original.item.agrees_on(role, merged));
    is_same
        || reading.actual().is_none_or(|actual| {
            Grants::of(host, actual).is_within(&Grants::of(host, merged))
                && actual.get(&Role::Mode) == merged.get(&Role::Mode)
        })
}

/// `text` with the smallest edit to each field whose value `wanted` has otherwise.
fn revise(host: Host, text: &str, wanted: &Item) -> Result<String, Diagnostic> {
    let roles = Reading::new(host, text)?.item.differing_roles(wanted);
    // One at a time, since two roles may share an entry.
    roles.into_iter().try_fold(text.to_owned(), |text, role| {
        let reading = Reading::new(host, &text)?;
        Ok(reading.document.apply(splices(&reading, &role, wanted)))
    })
}

fn splices(reading: &Reading, role: &Role, wanted: &Item) -> Vec<Splice> {
    let (host, document) = (reading.host, &reading.document);
    if let Some(row) = host.rules_field().filter(|_| role.is_tool_list()) {
        return rule_splices(reading, &row.key, &wanted.tools);
    }
    let rows = host.schema.fields.iter().filter(|row| row.role.as_ref() == Some(role));
    let removals = rows.filter(|row| lookup(&document.fields, &row.key).is_some()).map(|row| document.remove(&row.key));
    let Some((current, value)) = host.field(role).zip(wanted.stated(host, role)) else { return removals.collect() };
    let row = reading.sources.get(role).copied().unwrap_or(current);
    let key = &row.key;
    if (!row.deprecated || !row.spellings.is_empty()) && *key != current.key {
        // The other key has other words for its values.
        return removals.chain([document.append(&entry(host, &current.key, &value))]).collect();
    }
    vec![match document.fields.get(key) {
        Some(field) if list_role(host, key).is_some() => {
            let is_empty = wanted.tools.list(role).is_some_and(Selectors::is_empty);
            document.revise_list(key, &revision(host, role, field, &value, is_empty))
        }
        None if !key.contains('.') => document.append(&entry(host, key, &value)),
        _ => document.set(key, &value),
    }]
}

/// What makes the rules under `key` state `wanted`. Deprecated switches go into them.
fn rule_splices(reading: &Reading, key: &str, wanted: &ToolPolicy) -> Vec<Splice> {
    let (host, document) = (reading.host, &reading.document);
    if reading.item.tools == *wanted {
        return Vec::new();
    }
    let rules = rule_map::revised(host, rules_in(host, &document.fields), wanted).into();
    let is_old = |row: &&FieldRow| row.holds_rules() && row.deprecated && document.fields.contains_key(&row.key);
    match host.schema.fields.iter().find(is_old) {
        Some(old) => document.supersede(&old.key, key, &rules),
        None => vec![document.set(key, &rules)],
    }
}

/// What makes the list in `field` hold the `names`, with each that is there already left as it is spelled.
fn revision<'f>(host: Host, role: &Role, field: &'f Field, names: &Value, grants_nothing: bool) -> Revision<'f> {
    let wanted: HashSet<_> = list::names(names).collect();
    let (mut present, mut replaced) = (HashSet::default(), Vec::new());
    for entry in entries_of(host, &field.node) {
        let name = match role.is_tool_list() {
            true => Selector::parse(host, role, entry.name).map(|selector| selector.spelled(host)),
            false => Some(entry.name.to_owned()),
        };
        // A name that the host ignores stays, but not alone: some hosts refuse such a list.
        let is_placeholder = [ToolPolicy::ALL, ToolPolicy::NONE].contains(&entry.name);
        let stays = name.as_ref().map_or(!is_placeholder && !grants_nothing, |name| wanted.contains(name.as_str()));
        present.extend(name);
        let kept = Vec::from_iter(stays.then(|| entry.name.to_owned()));
        replaced.push((entry, kept));
    }
    Revision {
        replaced,
        added: list::names(names).filter(|name| !present.contains(*name)).map(str::to_owned).collect(),
    }
}
