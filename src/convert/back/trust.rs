//! Where a record, or a mistake in an edit, would give an item more than its file shows.

use serde_json::Value;

use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::top_key;
use crate::encoding::hooks;
use crate::host::{Host, Weight};
use crate::item::{Condition, Grants, Hook, Item, Selector, mode};
use crate::read::Reading;
use crate::role::Role;

/// Whether the record's value for `role` allows something that the file's does not.
pub(super) fn grants_more(host: Host, role: &Role, record: &Item, file: &Item) -> bool {
    match role {
        Role::Tools | Role::DeniedTools => !Grants::of(host, record).is_within(&Grants::of(host, file)),
        Role::Mode => mode::stricter(host, record.get(role), file.get(role)) != record.get(role),
        _ => host.hosts.weight(role).is_some(),
    }
}

pub(super) fn overruled(original: &Reading, merged: &Item) -> Diagnostic {
    let roles = original.item.differing_roles(merged);
    let keys = listed(roles.iter().filter_map(|role| original.host.field(role)).map(|row| ticked(&row.key)), "and");
    Diagnostic::new(Code::RecordOverruled, format!("the record's {keys} would allow more than the file shows"))
}

/// The tools and keys by which `result` grants or runs more than `plain`, which had no record.
pub(in crate::convert) fn surplus(host: Host, result: &Item, plain: &Item) -> Vec<String> {
    let (granted, shown) = (Grants::of(host, result), Grants::of(host, plain));
    // Denying an ability reaches further than denying a tool, to some that the host seldom has.
    let is_beside_the_point =
        |tool: &Selector| plain.tools.allowed.is_none() && tool.mcp().is_none() && !tool.is_always_offered(host);
    let tools = granted.tools.iter().filter(|tool| !shown.has(tool) && !is_beside_the_point(tool));
    let is_more = |&(role, value): &(&Role, &Value)| match role {
        Role::Mode => mode::stricter(host, Some(value), plain.get(role)) != Some(value),
        Role::Hooks => {
            let programs = |value| {
                let of_hook =
                    |Hook { event, handlers, .. }| handlers.into_iter().map(move |it| (event.clone(), it.program()));
                hooks::read(host, value).into_iter().flat_map(of_hook)
            };
            let shown: HashSet<_> = plain.get(role).into_iter().flat_map(programs).collect();
            programs(value).any(|program| !shown.contains(&program))
        }
        _ => host.hosts.weight(role) == Some(Weight::Power) && plain.get(role) != Some(value),
    };
    let keys = result.values.iter().filter(is_more).filter_map(|(role, _)| Some(host.field(role)?.key.clone()));
    tools.map(|tool| tool.spelled(host)).chain(keys).collect()
}

/// A mistyped value looks like a deleted one, and must not cost the origin a restriction.
pub(super) fn lost_to_typos(file: &Reading, original: &Item, merged: &Item) -> Vec<Diagnostic> {
    let host = file.host;
    let restricts = |role: &&Role| {
        matches!(role, Role::Mode | Role::Hooks)
            || matches!(host.hosts.weight(role), Some(Weight::Limit | Weight::Barrier))
    };
    let is_lost = |key: &&String| {
        host.roles_of(top_key(key))
            .filter(restricts)
            .any(|role| original.has(role) && !original.agrees_on(role, merged))
    };
    let error = |key: &String| {
        let message =
            format!("the original would lose its restriction to a mistake in {}; mend that first", ticked(key));
        Diagnostic::new(Code::Widened, message).in_field(key)
    };
    file.findings.faulty_keys.iter().filter(is_lost).map(error).collect()
}

/// A file of a host without modes has lost its changing tools to the origin's mode, and would lose a new one again.
pub(super) fn lost_to_plan(file: &Reading, home: Host, merged: &Item) -> Option<Diagnostic> {
    let host = file.host;
    let name = merged.text(&Role::Mode).filter(|_| mode::is_plan(home, merged))?;
    let tool = Grants::of(host, &file.item).changing_tools().pop().filter(|_| !mode::can_plan(host))?;
    let message = format!(
        "the original has the mode {}, which forbids {}; change the mode there first",
        ticked(name),
        ticked(tool.spelled(host))
    );
    Some(Diagnostic::new(Code::Conflict, message).for_role(&Role::Tools))
}

/// A scope shows only in the origin, so an edit cannot lift it, and the tool would be withheld from the file again.
pub(super) fn lost_to_scope(home: Host, shown: &Item, merged: &Item) -> Option<Diagnostic> {
    let is_scoped =
        |item: &Item, tool: &Selector| matches!(item.tools.conditions.get(tool), Some(Condition::Scoped(_)));
    let granted = Grants::of(home, shown);
    let is_wanted_whole = |tool: &&Selector| granted.has(tool) && !is_scoped(shown, tool);
    let tool = merged.tools.conditions.keys().filter(|tool| is_scoped(merged, tool)).find(is_wanted_whole)?;
    let message = format!(
        "the original allows {} only for some inputs and keeps that rule, so the next conversion withholds the tool",
        ticked(tool.spelled(home))
    );
    Some(Diagnostic::new(Code::ScopeWithheld, message).for_role(&Role::Tools))
}
