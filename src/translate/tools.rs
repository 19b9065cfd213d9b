//! The tool policy in another host, through the abilities that the tools give.

use super::translator::Translator;
use crate::diagnostic::{Code, listed, ticked};
use crate::encoding::servers;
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
    let Some(denied) = selector.tool(from) else { return Vec::new() };
    let joined = denied.includes.iter().filter(|_| denied.one_switch);
    let abilities: Vec<_> =
        denied.ability.iter().chain(joined).chain(&denied.denial_covers).map(String::as_str).collect();
    let gives =
        |tool: &&ToolRow| tool.abilities().chain(tool.part_of.as_deref()).any(|given| abilities.contains(&given));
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
    let mut denied: Selectors = item.tools.denied.iter().flat_map(|selector| denials(from, to, selector)).collect();
    denied.retain(|selector| !selector.tool(to).is_some_and(|tool| is_switched_on(tool, &grants)));
    let is_held = |selector: &Selector| match selector {
        Selector::Tool(_) => can_deny || is_moot(to, &denied),
        Selector::Mcp(_) => can_deny && !denials(from, to, selector).is_empty(),
    };
    if can_deny {
        item.tools.denied.iter().for_each(|selector| warn_of_wider_denial(translator, selector, &grants));
    }
    let mut allowed = match &item.tools.allowed {
        _ if to.field(&Role::Tools).is_none() => None,
        Some(allowed) => Some(translate_allowed(translator, allowed, &grants)),
        None if item.tools.denied.iter().all(is_held) => None,
        None => Some(fixed_list(translator, item, &grants)),
    };
    allowed.iter_mut().for_each(|allowed| allowed.extend(own_servers_to_list(translator, item, &grants)));
    if can_deny {
        ToolPolicy::new(allowed, denied)
    } else {
        ToolPolicy::new(allowed.map(|allowed| &allowed - &denied), Selectors::default())
    }
}

/// Whether `tool` is the one switch for several abilities, and the source has one of them.
pub(super) fn is_switched_on(tool: &ToolRow, source: &Grants) -> bool {
    tool.one_switch && source.abilities().iter().any(|had| tool.abilities().any(|ability| ability == *had))
}

/// Whether all of the target's tools are as good as what is left after the `denied` ones.
fn is_moot(to: Host, denied: &Selectors) -> bool {
    let is_harmless = |tool: &ToolRow| tool.abilities().all(|ability| to.hosts.is_harmless(ability));
    let is_unknown = |tool: &ToolRow| tool.offered == Offered::Always && tool.abilities().next().is_none();
    denied.iter().all(|selector| selector.tool(to).is_some_and(is_harmless)) && !to.usable_tools().any(is_unknown)
}

/// The allow list that stands in for a deny list.
fn fixed_list(translator: &mut Translator, item: &Item, grants: &Grants) -> Selectors {
    let (from, to) = (translator.from, translator.to);
    let denies_mcp = item.tools.denied.iter().any(|selector| selector.mcp().is_some());
    let tools = grants.tools.iter().filter(|selector| selector.mcp().is_none() || !denies_mcp);
    let list: Selectors = tools.flat_map(|selector| counterparts(from, to, selector)).collect();
    let without = if list.contains(&Selector::Mcp(Mcp::All)) { "" } else { ", without MCP tools" };
    let message = format!("{to} cannot deny these tools, so the agent gets a fixed list of the others{without}");
    translator.report(Code::ToolListFixed, &Role::DeniedTools, "deny list", message);
    list
}

/// The agent's own servers of which it has all tools, for a target that gives it only those that it lists.
fn own_servers_to_list(translator: &Translator, item: &Item, grants: &Grants) -> Vec<Selector> {
    let (from, to) = (translator.from, translator.to);
    let has_all = from.table.servers.bypass_allow_list || item.tools.allowed.is_none();
    if !has_all || to.table.servers.bypass_allow_list || to.field(&Role::Servers).is_none() {
        return Vec::new();
    }
    let own = item.get(&Role::Servers).map(servers::by_name).unwrap_or_default().into_keys();
    let whole = own.map(|name| Mcp::Server(name).in_host(from)).filter(|server| !grants.denies_part_of(server));
    whole.flat_map(|server| counterparts(from, to, &Selector::Mcp(server))).collect()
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
        if selector.mcp().is_some_and(|mcp| *mcp != Mcp::All && mcp.intact_in(to).is_none()) {
            let message =
                format!("{to} would take the server of {} for something else; rename that server", ticked(&name));
            translator.report(Code::ToolDropped, &Role::Tools, &name, message);
        } else if let Selector::Mcp(mcp) = selector {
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
        to.hosts.is_harmless(ability)
            || choices.held_abilities.contains(ability)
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
