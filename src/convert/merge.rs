//! The three-way merge that carries an edit into an agent that knows more than the edited one.
//!
//! All three agents are in one host's words. `original` is the richer one, `base` is what a trip
//! to the other host and back leaves of it, and `edited` is what came back from there in fact.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::agent::mcp::McpName;
use crate::agent::{Agent, Grants, servers};
use crate::collections::{HashMap, HashSet, IndexSet};
use crate::host::{Host, Role};

pub(super) fn merge(host: Host, original: &Agent, base: &Agent, edited: &Agent) -> Agent {
    let mut merged = original.clone();
    let roles: BTreeSet<_> =
        base.values.keys().chain(edited.values.keys()).filter(|role| base.get(role) != edited.get(role)).collect();
    for &role in &roles {
        let [original, base, edited] = [original, base, edited].map(|agent| agent.get(role));
        let value = match (role, original, base, edited) {
            // The base spells out "all tools but these", so the edit belongs in the deny list.
            (Role::Tools, None, Some(_), Some(_)) => None,
            (Role::Tools, Some(original), Some(base), Some(edited)) => Some(merge_sets(original, base, edited).into()),
            (Role::Tools, ..) => edited.cloned(),
            (Role::DeniedTools, ..) => {
                let [original, base, edited] = [original, base, edited].map(Option::unwrap_or_default);
                Some(merge_sets(original, base, edited)).filter(|names| !names.is_empty()).map(Value::from)
            }
            (Role::Servers, ..) => merge_servers(host, [original, base, edited]),
            _ => merge_values(original, base, edited),
        };
        merged.set(role.clone(), value);
    }
    if roles.contains(&Role::Tools) || roles.contains(&Role::DeniedTools) {
        follow_grants(host, &mut merged, &Grants::of(host, base), &Grants::of(host, edited));
    }
    merged
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The original's items, without those that the edit removed and with those that it added.
fn merge_sets(original: &Value, base: &Value, edited: &Value) -> Vec<Value> {
    let [original, base, edited] = [original, base, edited].map(|value| items(value).iter().collect::<IndexSet<_>>());
    let staying = original.iter().filter(|&item| edited.contains(item) || !base.contains(item));
    staying.chain(edited.difference(&base).filter(|&item| !original.contains(item))).map(|&item| item.clone()).collect()
}

fn merge_values(original: Option<&Value>, base: Option<&Value>, edited: Option<&Value>) -> Option<Value> {
    match (original, base, edited) {
        _ if base == edited => original.cloned(),
        _ if base == original => edited.cloned(),
        (Some(Value::Object(fields)), None | Some(Value::Object(_)), Some(Value::Object(new))) => {
            let keys = fields.keys().chain(new.keys().filter(|key| !fields.contains_key(*key)));
            let merged = keys.filter_map(|key| {
                Some((key.clone(), merge_values(fields.get(key), base.and_then(|base| base.get(key)), new.get(key))?))
            });
            Some(merged.collect::<Map<_, _>>().into())
        }
        (Some(Value::Array(original)), Some(Value::Array(base)), Some(Value::Array(edited)))
            if original.len() == base.len() =>
        {
            Some(merge_items(original, base, edited).into())
        }
        (Some(original @ Value::Array(_)), None | Some(Value::Array(_)), Some(edited @ Value::Array(_))) => {
            Some(merge_sets(original, base.unwrap_or_default(), edited).into())
        }
        _ => edited.cloned(),
    }
}

/// Merges a list whose items the trip changed, such as hooks. Each of `base` stands for the original at its place.
fn merge_items(original: &[Value], base: &[Value], edited: &[Value]) -> Vec<Value> {
    /// Past so many changed items, looking for each one's earlier form would take too long.
    const MOST_COMPARED: usize = 100;
    let originals: HashMap<_, _> = base.iter().zip(original).collect();
    let present: HashSet<_> = edited.iter().collect();
    let mut changed: Vec<_> =
        base.iter().zip(original).filter(|(item, _)| !present.contains(item)).take(MOST_COMPARED).collect();
    let mut new: Vec<_> = edited.iter().filter(|item| !originals.contains_key(item)).take(MOST_COMPARED).collect();
    let is_plain_swap = changed.len() == 1 && new.len() == 1;
    let mut merged = HashMap::default();
    while let Some((old, item)) = changed.pop() {
        let shared = |candidate: &Value| {
            old.as_object().into_iter().flatten().filter(|(key, value)| candidate.get(key) == Some(value)).count()
        };
        let nearest = (0..new.len())
            .rev()
            .max_by_key(|&index| shared(new[index]))
            .filter(|&index| is_plain_swap || shared(new[index]) > 0);
        if let Some(edit) = nearest.map(|index| new.remove(index)) {
            merged.extend(merge_values(Some(item), Some(old), Some(edit)).map(|value| (edit, value)));
        }
    }
    edited.iter().map(|item| originals.get(item).copied().or(merged.get(item)).unwrap_or(item).clone()).collect()
}

fn merge_servers(host: Host, values: [Option<&Value>; 3]) -> Option<Value> {
    let as_map = |value: Option<&Value>| {
        value
            .map(servers::by_name)
            .into_iter()
            .flatten()
            .map(|(name, entry)| (name, entry.unwrap_or_default()))
            .collect::<Value>()
    };
    let [original, base, edited] = values.map(as_map);
    let Value::Object(merged) = merge_values(Some(&original), Some(&base), Some(&edited))? else { return None };
    servers::shaped(
        host,
        merged.into_iter().map(|(name, entry)| (name, Some(entry).filter(|entry| !entry.is_null()))).collect(),
    )
}

/// Makes the merged agent gain and lose what the edited one did.
///
/// The lists alone do not see to that: the original may have a second tool for a removed ability,
/// get a tool from another field, or deny one that the edit adds.
fn follow_grants(host: Host, merged: &mut Agent, before: &Grants, after: &Grants) {
    let lost: HashSet<_> = before.abilities().difference(&after.abilities()).copied().collect();
    let is_revoked = |name: &str| {
        let gives_lost = host.tool(name).is_some_and(|tool| tool.abilities().any(|ability| lost.contains(ability)));
        !after.has(name) && (before.has(name) || after.denies(name) || gives_lost)
    };
    let is_gained = |name: &str| after.has(name) && !before.has(name);

    let mut allowed = merged.allowed().map(|allowed| {
        allowed.into_iter().filter(|name| !is_revoked(name) || after.denies(name)).collect::<IndexSet<_>>()
    });
    if let Some(allowed) = &mut allowed {
        allowed.extend(after.tools.iter().filter(|name| is_gained(name) && !name.ends_with('*')));
    }
    let allowed = allowed.map(Value::from_iter);
    let mut denied: Vec<Value> = merged.denied().into_iter().filter(|name| !is_gained(name)).map(Value::from).collect();
    merged.set(Role::Tools, allowed);
    merged.set(Role::DeniedTools, Some(denied.clone().into()));
    let grants = Grants::of(host, merged);
    denied.extend(grants.tools.iter().filter(|name| is_revoked(name)).map(|&name| Value::from(name)));
    // An MCP tool can come with its whole server, or with a server of the agent's own.
    let own = HashSet::from_iter(servers::past_allow_list(host, merged));
    let comes_unlisted = |name: &str| {
        let is_own = McpName::parse(name).is_some_and(|mcp| own.contains(mcp.server()));
        !grants.tools.contains(name) && (grants.has(name) || is_own)
    };
    let unlisted = before.tools.iter().filter(|name| is_revoked(name) && !after.denies(name) && comes_unlisted(name));
    denied.extend(unlisted.map(|&name| Value::from(name)));
    merged.set(Role::DeniedTools, (!denied.is_empty()).then(|| denied.into()));
}
