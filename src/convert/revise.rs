//! Changing a file, within its own host, until it states a given agent.

use std::collections::BTreeSet;

use serde_json::Value;

use super::unverified;
use super::writer::{entry, list_role, stated};
use crate::agent::{Agent, Grants, Reading, tools};
use crate::collections::HashSet;
use crate::diagnostic::Diagnostic;
use crate::document::edit::Splice;
use crate::document::list::{self, Revision};
use crate::document::lookup;
use crate::host::{Host, Role};

/// The restored text, changed to state `merged`.
pub(super) fn restate(original: &Reading, merged: &Agent, was_faulty: bool) -> Result<String, Diagnostic> {
    let host = original.host;
    let holds = |text: &String| {
        Reading::new(host, text).is_ok_and(|reading| {
            reading.actual().is_some_and(|actual| actual.behaves_like(merged))
                || (was_faulty && reading.agent.behaves_like(merged) && is_no_wider(&reading, original, merged))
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
fn is_no_wider(reading: &Reading, original: &Reading, merged: &Agent) -> bool {
    let host = reading.host;
    let is_same = [Role::Tools, Role::DeniedTools, Role::Mode, Role::Hooks]
        .iter()
        .all(|role| original.agent.get(role) == merged.get(role));
    is_same
        || reading.actual().is_none_or(|actual| {
            Grants::of(host, actual).is_within(&Grants::of(host, merged))
                && actual.get(&Role::Mode) == merged.get(&Role::Mode)
        })
}

/// `text` with the smallest edit to each field whose value `wanted` has otherwise.
fn revise(host: Host, text: &str, wanted: &Agent) -> Result<String, Diagnostic> {
    let present = Reading::new(host, text)?.agent;
    let roles: BTreeSet<_> = present
        .values
        .keys()
        .chain(wanted.values.keys())
        .filter(|role| present.get(role) != wanted.get(role))
        .collect();
    // One at a time, since two roles may share an entry.
    roles.into_iter().try_fold(text.to_owned(), |text, role| {
        let reading = Reading::new(host, &text)?;
        Ok(reading.document.apply(splices(&reading, role, wanted.get(role))))
    })
}

fn splices(reading: &Reading, role: &Role, value: Option<&Value>) -> Vec<Splice> {
    let (host, document) = (reading.host, &reading.document);
    let rows = host.table.fields.iter().filter(|row| row.role.as_ref() == Some(role));
    let removals = rows.filter(|row| lookup(&document.fields, &row.key).is_some()).map(|row| document.remove(&row.key));
    let Some((current, value)) = host.field(role).zip(value) else { return removals.collect() };
    let row = reading.sources.get(role).copied().unwrap_or(current);
    let (key, spelled) = (&row.key, stated(host, role, value));
    if !row.deprecated && *key != current.key {
        // The other key has other words for its values.
        return removals.chain([document.append(&entry(host, &current.key, &spelled))]).collect();
    }
    vec![match document.fields.get(key) {
        Some(field) if list_role(host, key).is_some() => {
            let wanted: HashSet<_> = list::names(value).collect();
            let (mut present, mut replaced) = (HashSet::default(), Vec::new());
            for item in tools::items(host, &field.node) {
                let name = if matches!(role, Role::Plain(_)) {
                    Some(item.name)
                } else {
                    tools::resolve(host, role, item.name)
                };
                present.extend(name);
                // A name that the host ignores stays, but not alone: some hosts refuse such a list.
                let stays =
                    name.map_or(!tools::is_placeholder(item.name) && !wanted.is_empty(), |name| wanted.contains(name));
                let names = Vec::from_iter(stays.then(|| item.name.to_owned()));
                replaced.push((item, names));
            }
            let added = list::names(&spelled).filter(|name| !present.contains(name)).map(str::to_owned).collect();
            document.revise_list(key, &Revision { replaced, added })
        }
        None if !key.contains('.') => document.append(&entry(host, key, &spelled)),
        _ => document.set(key, &spelled),
    }]
}
