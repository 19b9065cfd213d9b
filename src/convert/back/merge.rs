//! The three-way merge that carries an edit into an agent that knows more than the edited one.
//!
//! All three agents are in one host's words. `original` is the richer one, `base` is what a trip
//! to the other host and back leaves of it, and `edited` is what came back from there in fact.

use serde_json::{Map, Value};

use crate::collections::{HashMap, HashSet, merge_sets};
use crate::encoding::{rule_map, servers};
use crate::host::Host;
use crate::item::{Grants, Item, Mcp, Selector};
use crate::role::Role;

pub(in crate::convert) fn merge(host: Host, original: &Item, base: &Item, edited: &Item) -> Item {
    let mut merged = original.clone();
    for role in base.differing_roles(edited).into_iter().filter(|role| !role.is_tool_list()) {
        let [original, base, edited] = [original, base, edited].map(|item| item.get(&role));
        let value = match role {
            Role::Servers => merge_servers(host, [original, base, edited]),
            _ => merge_values(original, base, edited),
        };
        merged.set(role, value);
    }
    if base.tools != edited.tools {
        merged.tools = original.tools.with_edit(&base.tools, &edited.tools);
        follow_grants(host, &mut merged, &Grants::of(host, base), &Grants::of(host, edited));
        keep_other_abilities(host, &mut merged, &Grants::of(host, original), &Grants::of(host, edited));
        merged.tools = rule_map::settled(host, std::mem::take(&mut merged.tools));
    }
    merged
}

/// Takes from `merged` the MCP tools that it has only because nothing denies them.
pub(super) fn keep_only_named_servers(host: Host, merged: &mut Item, edited: &Item) {
    if merged.tools.allowed.is_some() {
        return;
    }
    let named = Vec::from_iter(edited.tools.allowed.iter().flatten().filter(|it| it.mcp().is_some()).cloned());
    if named.is_empty() && Mcp::All.is_among(&host.table.tool_lists.deny_patterns) {
        merged.tools.denied.insert(Selector::Mcp(Mcp::All));
    } else {
        let own = Grants::of(host, merged).tools.into_iter().filter(|it| it.mcp().is_none());
        merged.tools.allowed = Some(own.chain(named).collect());
        merged.tools.conditions.shift_remove(&Selector::Mcp(Mcp::All));
    }
    merged.tools = rule_map::settled(host, std::mem::take(&mut merged.tools));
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
        (Some(Value::Array(original)), None | Some(Value::Array(_)), Some(Value::Array(edited))) => {
            let base = base.and_then(Value::as_array).into_iter().flatten().collect();
            Some(merge_sets(&original.iter().collect(), &base, &edited.iter().collect()).into_iter().cloned().collect())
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
fn follow_grants(host: Host, merged: &mut Item, before: &Grants, after: &Grants) {
    let lost: HashSet<_> = before.abilities().difference(&after.abilities()).copied().collect();
    let is_revoked = |selector: &Selector| {
        let gives_lost = selector.tool(host).is_some_and(|tool| tool.abilities().any(|ability| lost.contains(ability)));
        !after.has(selector) && (before.has(selector) || after.denies(selector) || gives_lost)
    };
    let is_gained = |selector: &Selector| after.has(selector) && !before.has(selector);

    if let Some(allowed) = &mut merged.tools.allowed {
        allowed.retain(|selector| !is_revoked(selector) || after.denies(selector));
        let can_be_listed = |selector: &Selector| !matches!(selector.mcp(), Some(Mcp::All | Mcp::Prefix { .. }));
        allowed.extend(after.tools.iter().filter(|selector| is_gained(selector) && can_be_listed(selector)).cloned());
    }
    merged.tools.denied.retain(|selector| !is_gained(selector));

    // An MCP tool can come with its whole server, or with a server of the agent's own.
    let (grants, own) = (Grants::of(host, merged), HashSet::from_iter(servers::past_allow_list(host, merged)));
    let comes_unlisted = |selector: &Selector| {
        let is_own = selector.mcp().is_some_and(|mcp| own.contains(&mcp.whole_server()));
        !grants.tools.contains(selector) && (grants.has(selector) || is_own)
    };
    let unlisted = before.tools.iter().filter(|selector| !after.denies(selector) && comes_unlisted(selector));
    let still_there: Vec<_> =
        grants.tools.iter().chain(unlisted).filter(|selector| is_revoked(selector)).cloned().collect();
    merged.tools.denied.extend(still_there);
}

/// An entry for several abilities goes when one of them does. The others then need entries of their own.
fn keep_other_abilities(host: Host, merged: &mut Item, original: &Grants, after: &Grants) {
    let (had, has) = (
        original.abilities(),
        Grants::of(host, merged).abilities().into_iter().map(str::to_owned).collect::<HashSet<_>>(),
    );
    let went_along = |ability: &str| had.contains(ability) && !has.contains(ability);
    let tools = after.rows().filter(|tool| tool.ability.as_deref().is_some_and(went_along));
    if let Some(allowed) = &mut merged.tools.allowed {
        allowed.extend(tools.map(Selector::from));
    }
}
