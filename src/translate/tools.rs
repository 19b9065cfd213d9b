//! The tool policy in another host, through the abilities that the tools give.

use super::translator::Translator;
use crate::diagnostic::{Code, listed, ticked};
use crate::host::Host;
use crate::host::table::{Offered, ToolRow};
use crate::item::{Grants, Item, Mcp, Selector, Selectors, ToolPolicy};
use crate::role::Role;

/// The tools of `to` that together give the abilities of another host's `tool`.
pub(crate) fn tools_like<'h>(to: Host<'h>, tool: &ToolRow) -> Vec<&'h ToolRow> {
    let mut chosen: Vec<&ToolRow> = Vec::new();
    for ability in tool.abilities() {
        if chosen.iter().all(|tool| tool.abilities().all(|given| given != ability)) {
            chosen.extend(to.tool_for(ability));
        }
    }
    chosen
}

/// What stands for `selector` in the target's allow list.
pub(crate) fn counterparts(from: Host, to: Host, selector: &Selector) -> Vec<Selector> {
    let Selector::Mcp(mcp) = selector else {
        return selector.tool(from).into_iter().flat_map(|tool| tools_like(to, tool)).map(Selector::from).collect();
    };
    Vec::from_iter(mcp.intact_in(to).filter(|mcp| mcp.is_among(&to.table.tool_lists.allow_patterns)).map(Selector::Mcp))
}

/// The target's entries that deny all that denying `selector` does.
pub(crate) fn denials(from: Host, to: Host, selector: &Selector) -> Vec<Selector> {
    if let Selector::Mcp(mcp) = selector {
        let mut ever_wider =
            [mcp.intact_in(to), mcp.whole_server().intact_in(to), Some(Mcp::All)].into_iter().flatten();
        return Vec::from_iter(
            ever_wider.find(|mcp| mcp.is_among(&to.table.tool_lists.deny_patterns)).map(Selector::Mcp),
        );
    }
    let Some(ability) = selector.tool(from).and_then(|tool| tool.ability.as_deref()) else { return Vec::new() };
    let gives = |tool: &&ToolRow| tool.abilities().chain(tool.part_of.as_deref()).any(|given| given == ability);
    to.usable_tools().filter(gives).map(Selector::from).collect()
}

/// The entry for one tool of a server, as an example in a message.
pub(super) fn any_tool_of(host: Host, server: &str) -> String {
    ticked(Mcp::Tool { server: server.to_owned(), tool: "TOOL".to_owned() }.spelled(host))
}

pub(super) fn translate_tools(translator: &mut Translator, item: &Item) -> ToolPolicy {
    if !item.tools.restricts() {
        return ToolPolicy::default();
    }
    let (from, to) = (translator.from, translator.to);
    let (grants, can_deny) = (Grants::of(from, item), to.field(&Role::DeniedTools).is_some());
    let denied: Selectors = item.tools.denied.iter().flat_map(|selector| denials(from, to, selector)).collect();
    let is_held =
        |selector: &Selector| can_deny && (selector.mcp().is_none() || !denials(from, to, selector).is_empty());
    if can_deny {
        item.tools.denied.iter().for_each(|selector| warn_of_wider_denial(translator, selector, &grants));
    }
    let allowed = match &item.tools.allowed {
        _ if to.field(&Role::Tools).is_none() => None,
        Some(allowed) => Some(translate_allowed(translator, allowed, &grants)),
        None if item.tools.denied.iter().all(is_held) => None,
        None => {
            let message = format!(
                "{to} cannot deny these tools, so the agent gets a fixed list of the others, without MCP tools"
            );
            translator.report(Code::ToolListFixed, &Role::DeniedTools, "deny list", message);
            let own_tools = grants.tools.iter().filter(|selector| selector.mcp().is_none());
            Some(own_tools.flat_map(|selector| counterparts(from, to, selector)).collect())
        }
    };
    if can_deny {
        ToolPolicy { allowed, denied }
    } else {
        ToolPolicy { allowed: allowed.map(|allowed| &allowed - &denied), denied: Selectors::default() }
    }
}

fn warn_of_wider_denial(translator: &mut Translator, denied: &Selector, grants: &Grants) {
    let (from, to, name) = (translator.from, translator.to, denied.spelled(translator.from));
    // Where the source leaves a second way to the same ability open, closing it is a loss.
    let is_spared = |other: &Selector| grants.has(other) && other.tool(from).is_some_and(|tool| tool.ability.is_some());
    if let Some(spared) = denials(from, from, denied).into_iter().find(is_spared) {
        let message = format!("denying {} also takes {} away in {to}", ticked(&name), ticked(spared.spelled(from)));
        translator.report(Code::ToolDropped, &Role::DeniedTools, &name, message);
    }
    if let Some(mcp) = denied.mcp()
        && let [Selector::Mcp(wider)] = &denials(from, to, denied)[..]
        && *wider != mcp.in_host(to)
    {
        let message = format!("{to} cannot deny {}, so it denies all of {}", ticked(&name), ticked(wider.spelled(to)));
        translator.report(Code::ToolDropped, &Role::DeniedTools, &name, message);
    }
}

fn translate_allowed(translator: &mut Translator, allowed: &Selectors, grants: &Grants) -> Selectors {
    let (from, to) = (translator.from, translator.to);
    let (mut translated, mut lost) = (Selectors::default(), Vec::new());
    for selector in allowed.iter().filter(|selector| !grants.denies(selector)) {
        let found = counterparts(from, to, selector);
        if let Some(tool) = found.iter().find(|tool| comes_to_stay(translator, selector, tool, grants)) {
            let (old, new) = (selector.spelled(from), ticked(tool.spelled(to)));
            let message = format!(
                "{from} offers {} only in some set-ups, and {to}'s {new} is always there, so it is left out; --allow-widening grants it",
                ticked(&old)
            );
            translator.report(Code::ToolDropped, &Role::Tools, &old, message);
            continue;
        }
        lost.extend(found.is_empty().then_some(selector));
        translated.extend(found);
    }
    for selector in lost {
        let is_covered = |ability| {
            translated.iter().filter_map(|it| it.tool(to)).any(|tool| tool.abilities().any(|given| given == ability))
        };
        let name = selector.spelled(from);
        if let Selector::Mcp(mcp) = selector {
            let entry = any_tool_of(to, mcp.server().unwrap_or("SERVER"));
            let message = format!("{to} grants nothing for a whole server; list each tool as {entry}");
            translator.report(Code::ServerToolsUnlisted, &Role::Tools, &name, message);
        } else if !selector.tool(from).and_then(|tool| tool.ability.as_deref()).is_some_and(is_covered) {
            let message = format!("{to} gives its agents no tool like {}", ticked(&name));
            translator.report(Code::ToolDropped, &Role::Tools, &name, message);
        }
    }
    translated
}

/// Whether a tool that the source has only sometimes would give, as `new`, an ability that is always there.
fn comes_to_stay(translator: &Translator, old: &Selector, new: &Selector, grants: &Grants) -> bool {
    let Translator { from, to, choices, .. } = *translator;
    let is_certain = |ability: &str| {
        choices.held_abilities.contains(ability)
            || grants.rows().any(|tool| tool.offered == Offered::Always && tool.abilities().any(|own| own == ability))
    };
    let is_conditional = old.mcp().is_none() && !old.is_always_offered(from) && new.is_always_offered(to);
    is_conditional && !choices.allow_widening && new.tool(to).is_some_and(|tool| !tool.abilities().all(is_certain))
}

pub(super) fn warn_of_setup(translator: &mut Translator, result: &Item) {
    let to = translator.to;
    if to.table.tool_lists.needs_one_tool && result.tools.allowed.is_some() {
        let tools = Grants::of(to, result).tools;
        if !tools.is_empty() && !tools.iter().any(|selector| selector.is_always_offered(to)) {
            let names = listed(tools.iter().map(|selector| ticked(selector.spelled(to))), "or");
            let message = format!("{to} starts this agent only where {names} is set up");
            translator.report(Code::NeedsSetup, &Role::Tools, "tools", message);
        }
    }
}
