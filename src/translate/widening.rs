//! "Never more": the one check of a whole result against its source.
//!
//! It compares what both can do, and not how the result came about. So no table can grant more in silence.

use super::tools::is_switched_on;
use super::translator::Translator;
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, ticked};
use crate::encoding::servers;
use crate::host::Host;
use crate::host::table::ToolRow;
use crate::item::{Grants, Item, Mcp, Selector, Selectors, ToolPolicy, mode};
use crate::role::Role;

pub(super) fn report_widening(translator: &mut Translator, source: &Item, result: &Item) {
    // An unrestricted source has no tool to gain.
    if source.tools.restricts() {
        report_tools(translator, source, result);
    }
    report_commented_fields(translator, result);
    let (from, to) = (translator.from, translator.to);
    if mode::is_looser((to, result.get(&Role::Mode)), (from, source.get(&Role::Mode))) {
        let name = source.text(&Role::Mode).unwrap_or_default();
        let message = format!("{to} has no mode as strict as {}, so the agent could do more unasked", ticked(name));
        translator.report(Code::Widened, &Role::Mode, name, message);
    }
}

/// What stands in a comment holds only through a hook in the target's settings.
fn report_commented_fields(translator: &mut Translator, result: &Item) {
    let to = translator.to;
    let restricts = to.leaves_to_adapter(&Role::Tools) && result.tools.restricts();
    let hooks = result.get(&Role::Hooks).filter(|_| to.leaves_to_adapter(&Role::Hooks));
    let can_block =
        hooks.is_some_and(|hooks| to.table.events.iter().any(|it| it.blocks && hooks.get(&it.name).is_some()));
    let (role, what) = if restricts { (Role::Tools, "tool list") } else { (Role::Hooks, "hooks") };
    if translator.choices.has_agent_line && !translator.choices.plain_hooks {
        if restricts {
            let message = format!(
                "`agentconv hook` holds the agent to its tools, so whoever runs it in {to} needs agentconv on the path"
            );
            translator.report(Code::HookAdapted, &role, "tools", message);
        }
    } else if restricts || hooks.is_some() {
        let message = format!(
            "{to} heeds an agent's {what} only through `agentconv hook` in its settings, which `migrate` and `sync` put there if those let hooks run"
        );
        translator.report(if restricts || can_block { Code::Widened } else { Code::HookDropped }, &role, what, message);
    }
}

fn report_tools(translator: &mut Translator, source: &Item, result: &Item) {
    let (from, to, kind) = (translator.from, translator.to, translator.to.schema.kind);
    let role = if source.tools.allowed.is_some() { Role::Tools } else { Role::DeniedTools };
    if to.field(&role).or(to.field(&Role::Tools)).is_none() {
        let message = format!("{to} has no tool list for this, so the {kind} would have all tools");
        return translator.report(Code::Widened, &role, "tools", message);
    }
    for (tool, ability) in gained_abilities(from, source, to, result) {
        if to.tool(tool).is_some_and(|tool| is_switched_on(tool, &Grants::of(from, source))) {
            let message = format!(
                "{to}'s {} both writes and edits files, and the source could do only one of these",
                ticked(tool)
            );
            translator.report(Code::ToolsJoined, &role, ability, message);
            continue;
        }
        let message = format!(
            "{to}'s {} also gives the ability {}, which the source did not have",
            ticked(tool),
            ticked(ability)
        );
        translator.report(Code::Widened, &role, ability, message);
    }
    for name in gained_mcp_tools(from, source, to, result) {
        translator.report(Code::Widened, &Role::DeniedTools, &name, format!("{to} cannot hold back {}", ticked(&name)));
    }
}

/// Each ability that the source was kept from and the result has, with a tool that gives it.
fn gained_abilities<'a>(from: Host<'a>, source: &'a Item, to: Host<'a>, result: &'a Item) -> Vec<(&'a str, &'a str)> {
    let before = Grants::of(from, source);
    let (had, had_in_part) =
        (before.abilities(), HashSet::from_iter(before.rows().filter_map(|tool| tool.part_of.as_deref())));
    // A deny list keeps an agent only from what its own host has.
    let could_be_withheld = |ability: &str| {
        source.tools.allowed.is_some() || from.usable_tools().flat_map(ToolRow::abilities).any(|known| known == ability)
    };
    let mut gained = IndexMap::default();
    for tool in Grants::of(to, result).rows() {
        // A tool that no ability describes can stand for nothing in an allow list.
        if tool.abilities().next().is_none() && source.tools.allowed.is_some() {
            gained.insert(tool.name.as_str(), tool.name.as_str());
        }
        let part = tool.part_of.as_deref().filter(|part| !had_in_part.contains(part));
        for ability in tool
            .abilities()
            .chain(part)
            .filter(|ability| !had.contains(ability) && !to.hosts.is_harmless(ability) && could_be_withheld(ability))
        {
            gained.entry(ability).or_insert(tool.name.as_str());
        }
    }
    gained.into_iter().map(|(ability, tool)| (tool, ability)).collect()
}

/// The entries for MCP tools that the source was kept from and the result has.
fn gained_mcp_tools(from: Host, source: &Item, to: Host, result: &Item) -> Vec<String> {
    let only_mcp = |item: &Item| {
        // A denial that the target cannot spell is kept only by denying all.
        let denied =
            item.tools.denied.iter().filter_map(Selector::mcp).map(|mcp| mcp.intact_in(to).unwrap_or(Mcp::All));
        let allowed = item.tools.filter_map(|selector| selector.mcp()?.intact_in(to).map(Selector::Mcp)).allowed;
        let allowed = allowed.unwrap_or_else(|| Selectors::from_iter([Selector::Mcp(Mcp::All)]));
        let tools = ToolPolicy::new(Some(allowed), denied.map(Selector::Mcp).collect());
        Item::from(tools)
    };
    let own = servers::past_allow_list(from, source).into_iter().filter_map(|server| server.intact_in(to));
    let (mut source, result) = (only_mcp(source), only_mcp(result));
    source.tools.allowed.get_or_insert_default().extend(own.map(Selector::Mcp));
    Grants::of(to, &result).beyond(&Grants::of(to, &source)).map(|selector| selector.spelled(to)).collect()
}
