//! Who is asked before a tool runs. Some hosts have a mode for that, some a rule for each tool, and some neither.

use std::borrow::Cow;

use super::translator::Translator;
use crate::diagnostic::{Code, listed, ticked};
use crate::document::list;
use crate::host::Host;
use crate::item::{Condition, Grants, Item, Mcp, Selector, ToolPolicy, mode};
use crate::role::Role;

/// Restates what the target has no words for in those that it has. `item` stays in the words of its own host.
pub(super) fn restate_approval(translator: &mut Translator, item: &mut Cow<Item>) {
    withhold_limited_tools(translator, item);
    if !item.tools.conditions.is_empty() {
        withhold_scoped_tools(translator, item.to_mut());
        ask_by_mode(translator, item.to_mut());
    }
    withhold_switched_off(translator.from, item);
    if mode::is_plan(translator.from, item) && !(mode::can_plan(translator.from) && mode::can_plan(translator.to)) {
        withhold_changing_tools(translator, item.to_mut());
    }
}

/// A flag may take tools away.
fn withhold_switched_off(from: Host, item: &mut Cow<Item>) {
    for row in from.schema.fields.iter().filter(|row| !row.switches_off.is_empty()) {
        if let Some(role) = row.role.as_ref().filter(|role| item.has(role)) {
            item.to_mut().values.remove(role);
            row.switches_off
                .iter()
                .filter_map(|name| from.tool(name))
                .for_each(|it| item.to_mut().tools.withhold(&it.into()));
        }
    }
}

/// A field may hold a tool to a list of names, which no other host has a field for.
fn withhold_limited_tools(translator: &mut Translator, item: &mut Cow<Item>) {
    let (from, to) = (translator.from, translator.to);
    for row in &from.schema.fields {
        let Some((role, tool)) = row.role.as_ref().zip(row.limits.as_ref().and_then(|name| from.tool(name))) else {
            continue;
        };
        let Some(is_all) = item.get(role).map(|names| list::names(names).any(|name| name == ToolPolicy::ALL)) else {
            continue;
        };
        item.to_mut().values.remove(role);
        if !is_all && Grants::of(from, item).has(&tool.into()) {
            let message = format!(
                "{} limits {}, and {to} has no such field, so the agent goes without that tool",
                ticked(&row.key),
                ticked(&tool.name)
            );
            translator.report(Code::ScopeWithheld, role, &tool.name, message);
            item.to_mut().tools.withhold(&tool.into());
        }
    }
}

fn withhold_scoped_tools(translator: &mut Translator, item: &mut Item) {
    let (from, to) = (translator.from, translator.to);
    let scoped = item.tools.conditions.iter().filter(|(_, condition)| matches!(condition, Condition::Scoped(_)));
    for tool in Vec::from_iter(scoped.map(|(tool, _)| tool.clone())) {
        let name = tool.spelled(from);
        let fact = format!("{from} allows {} only for some inputs, and {to} cannot enforce that", ticked(&name));
        if translator.choices.allow_widening {
            translator.report(Code::Widened, &Role::Tools, &name, format!("{fact}, so the agent gets all of it"));
        } else {
            translator.report(
                Code::ScopeWithheld,
                &Role::Tools,
                &name,
                format!("{fact}, so the agent goes without it"),
            );
            item.tools.withhold(&tool);
        }
    }
}

/// The conditions stay, for [`asking_mode`] to find.
fn ask_by_mode(translator: &mut Translator, item: &Item) {
    let (from, to) = (translator.from, translator.to);
    if item.tools.conditions.is_empty() {
        return;
    }
    let names = listed(item.tools.conditions.keys().map(|tool| ticked(tool.spelled(from))), "and");
    let instead = match asking_mode(translator, item) {
        Some(name) => format!("the agent gets the mode {}, in which {to} decides what to ask", ticked(name)),
        None => "the session's settings decide".to_owned(),
    };
    let message = format!("{to} has no rule that asks before {names}, so {instead}");
    translator.report(Code::ModeApproximated, &Role::Tools, "ask", message);
}

/// The target's mode for an item that has tools which ask.
pub(super) fn asking_mode<'h>(translator: &Translator<'h>, item: &Item) -> Option<&'h str> {
    translator.to.field(&Role::Mode)?;
    mode::counterpart(translator.to, mode::USUAL).filter(|_| !item.tools.conditions.is_empty()).map(|(name, _)| name)
}

fn withhold_changing_tools(translator: &mut Translator, item: &mut Item) {
    let (from, to) = (translator.from, translator.to);
    let withheld = Grants::of(from, item).changing_tools();
    withheld.iter().for_each(|tool| item.tools.withhold(tool));
    let name = item.values.remove(&Role::Mode).unwrap_or_default();
    // Rules can still make the remaining tools ask, as the mode did.
    let asking = mode::counterpart(from, mode::USUAL).filter(|_| to.rules_field().is_some());
    item.set(Role::Mode, asking.map(|(name, _)| name.into()));
    let name = name.as_str().unwrap_or_default();
    let effect = match listed(withheld.iter().map(|tool| ticked(tool.spelled(from))), "and") {
        names if names.is_empty() => "but none of the agent's tools changes anything".to_owned(),
        names => format!("so the agent goes without {names}, which can change things"),
    };
    let message = match mode::can_plan(from) {
        true => format!("{to} has no mode like {}, {effect}", ticked(name)),
        false => format!("{} restricts nothing in {from}, and was meant to, {effect}", ticked(name)),
    };
    translator.report(Code::ModeApproximated, &Role::Mode, name, message);
    if to.table.servers.bypass_allow_list && item.has(&Role::Servers) {
        let message = format!("{to} would give the agent the tools of its own servers, which may change things");
        translator.report(Code::Widened, &Role::Servers, name, message);
    }
}

/// For a target with rules: makes the `tools` ask that would ask under the source's mode.
pub(super) fn ask_by_rules(translator: &mut Translator, source: &Item, tools: &mut ToolPolicy) {
    let (from, to) = (translator.from, translator.to);
    let granted = Grants::of(to, &Item::from(tools.clone())).tools;
    let risky = granted.into_iter().filter(|tool| tool.tool(to).is_none_or(|row| !row.safe));
    // A list of MCP tools takes rules that lift the settings' denials, and these at least do not run unasked.
    let named = tools.allowed.iter().flatten().filter(|it| it.mcp().is_some_and(|mcp| *mcp != Mcp::All));
    tools.conditions.extend(Vec::from_iter(named.map(|tool| (tool.clone(), Condition::Asks))));
    let Some((name, meaning)) = source.text(&Role::Mode).and_then(|name| Some((name, mode::meaning(from, name)?)))
    else {
        let caveat = to.table.approval.caveat.as_ref().filter(|_| risky.count() > 0);
        if let Some(caveat) = caveat {
            translator.report(Code::EnforcedDifferently, &Role::Tools, "modes", format!("in {to}, {caveat}"));
        }
        return;
    };
    // An agent's own question would outrank the approvals and the denials there.
    if translator.choices.settings_ask {
        return;
    }
    let edits_freely = mode::is_as_free_as(from, meaning, mode::EDIT);
    let is_edit = |tool: &Selector| tool.tool(to).is_some_and(|row| row.ability.as_deref() == Some(mode::EDIT));
    let asking: Vec<_> = risky.filter(|tool| !(edits_freely && is_edit(tool))).collect();
    let spelled = |tool: &Selector| match tool {
        Selector::Mcp(Mcp::All) => "MCP tools".to_owned(),
        tool => ticked(tool.spelled(to)),
    };
    if !asking.is_empty() {
        let names = listed(asking.iter().map(spelled), "and");
        let message = format!("{to} has no modes, so the agent gets rules that ask before {names}");
        translator.report(Code::ModeApproximated, &Role::Mode, name, message);
    }
    tools.conditions.extend(asking.into_iter().map(|tool| (tool, Condition::Asks)));
}
