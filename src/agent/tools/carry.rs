//! Both tool lists to another host, through the abilities that the tools give.

use serde_json::Value;

use crate::agent::mcp::{self, ALL_SERVERS, McpName};
use crate::agent::{Agent, Carrier, Grants};
use crate::collections::IndexSet;
use crate::diagnostic::{Code, listed, ticked};
use crate::host::schema::ToolRow;
use crate::host::{Host, Role};

/// The target's tools that stand for `name` in an allow list.
pub(crate) fn counterparts<'a>(from: Host<'a>, to: Host<'a>, name: &'a str) -> Vec<&'a str> {
    let Some(tool) = from.tool(name) else {
        return McpName::parse(name)
            .filter(|mcp| mcp.is_understood(&to.table.tool_lists.allow_patterns))
            .map(|mcp| mcp.name)
            .into_iter()
            .collect();
    };
    let mut chosen: Vec<&ToolRow> = Vec::new();
    for ability in tool.abilities() {
        if chosen.iter().all(|tool| tool.abilities().all(|given| given != ability)) {
            chosen.extend(to.tool_for(ability));
        }
    }
    chosen.into_iter().map(|tool| tool.name.as_str()).collect()
}

/// The target's entries that deny all that denying `name` does.
pub(crate) fn denials<'a>(from: Host<'a>, to: Host<'a>, name: &'a str) -> Vec<&'a str> {
    if let Some(mcp) = McpName::parse(name).filter(|_| from.tool(name).is_none()) {
        let wider = [name, mcp.server(), ALL_SERVERS].into_iter().filter_map(McpName::parse);
        return wider
            .into_iter()
            .find(|mcp| mcp.is_understood(&to.table.tool_lists.deny_patterns))
            .map(|mcp| mcp.name)
            .into_iter()
            .collect();
    }
    let Some(ability) = from.tool(name).and_then(|tool| tool.ability.as_deref()) else { return Vec::new() };
    let gives = |tool: &&ToolRow| tool.abilities().chain(tool.part_of.as_deref()).any(|given| given == ability);
    to.usable_tools().filter(gives).map(|tool| tool.name.as_str()).collect()
}

/// An agent that holds only the two lists, in the target's words.
pub(in crate::agent) fn carry(carrier: &mut Carrier, agent: &Agent) -> Agent {
    let (from, to) = (carrier.from, carrier.to);
    let (denied, grants) = (agent.denied(), Grants::of(from, agent));
    let can_deny = to.field(&Role::DeniedTools).is_some();
    let deny: IndexSet<_> = denied.iter().flat_map(|name| denials(from, to, name)).collect();
    if can_deny {
        denied.iter().for_each(|name| warn_of_wider_denial(carrier, name, &grants));
    }
    let is_unheld = |mcp: &McpName| !can_deny || denials(from, to, mcp.name).is_empty();
    let unheld: Vec<_> = denied.iter().filter_map(|name| McpName::parse(name)).filter(is_unheld).collect();
    let mut allow = match agent.allowed() {
        Some(allowed) => Some(carry_allowed(carrier, &allowed, &grants)),
        None if (!can_deny && !denied.is_empty()) || !unheld.is_empty() => {
            let message = format!(
                "{to} cannot deny these tools, so the agent gets a fixed list of the others, without MCP tools"
            );
            carrier.report(Code::ToolListFixed, &Role::DeniedTools, "deny list", message);
            Some(grants.tools.iter().flat_map(|name| counterparts(from, to, name)).collect())
        }
        None => None,
    };
    if let Some(allow) = &mut allow {
        allow.retain(|name| can_deny || !deny.contains(name));
        if to.field(&Role::Tools).is_none() {
            let message = format!("{to} has no tool list, so the agent would have all tools");
            carrier.report(Code::Widened, &Role::Tools, "tools", message);
            return Agent::default();
        }
        if let Some(McpName { name, .. }) = unheld.iter().find(|mcp| allow.contains(mcp.server())) {
            carrier.report(Code::Widened, &Role::DeniedTools, name, format!("{to} cannot hold back {}", ticked(name)));
        }
    }
    let mut carried = Agent::default();
    carried.set(Role::Tools, allow.map(|allow| value_of(to, allow)));
    carried.set(Role::DeniedTools, (can_deny && !deny.is_empty()).then(|| value_of(to, deny)));
    warn_of_setup(carrier, &carried);
    carried
}

fn value_of(host: Host, names: IndexSet<&str>) -> Value {
    let spelled = |name: &str| McpName::parse(name).map_or_else(|| name.to_owned(), |_| mcp::spelled(host, name));
    let names: IndexSet<_> = names.into_iter().map(spelled).collect();
    names.into_iter().collect()
}

fn warn_of_wider_denial(carrier: &mut Carrier, name: &str, grants: &Grants) {
    let (from, to) = (carrier.from, carrier.to);
    // Where the source leaves a second way to the same ability open, closing it is a loss.
    let is_spared = |other: &&str| grants.has(other) && from.tool(other).is_some_and(|tool| tool.ability.is_some());
    if let Some(spared) = denials(from, from, name).into_iter().find(is_spared) {
        let message = format!("denying {} also takes {} away in {to}", ticked(name), ticked(spared));
        carrier.report(Code::ToolDropped, &Role::DeniedTools, name, message);
    }
    if let Some(wider) =
        denials(from, to, name).first().filter(|&&entry| entry != name && McpName::parse(entry).is_some())
    {
        let message = format!("{to} cannot deny {}, so it denies all of {}", ticked(name), ticked(wider));
        carrier.report(Code::ToolDropped, &Role::DeniedTools, name, message);
    }
}

fn carry_allowed<'a, 'h: 'a>(carrier: &mut Carrier<'h>, allowed: &[&'a str], grants: &Grants) -> IndexSet<&'a str> {
    let (from, to) = (carrier.from, carrier.to);
    let allowed = allowed.iter().filter(|name| !grants.denies(name));
    let carried: IndexSet<&str> = allowed.clone().flat_map(|name| counterparts(from, to, name)).collect();
    for &name in allowed.filter(|name| counterparts(from, to, name).is_empty()) {
        let is_covered = |ability| {
            carried.iter().filter_map(|name| to.tool(name)).any(|tool| tool.abilities().any(|given| given == ability))
        };
        match from.tool(name) {
            Some(tool) if tool.ability.as_deref().is_some_and(is_covered) => {}
            Some(_) => carrier.report(
                Code::ToolDropped,
                &Role::Tools,
                name,
                format!("{to} gives its agents no tool like {}", ticked(name)),
            ),
            None => {
                let message = format!(
                    "{to} grants nothing for a whole server; list each tool as {}",
                    ticked(format!("{name}__TOOL"))
                );
                carrier.report(Code::ServerToolsUnlisted, &Role::Tools, name, message);
            }
        }
    }
    carried
}

fn warn_of_setup(carrier: &mut Carrier, carried: &Agent) {
    let to = carrier.to;
    if to.table.tool_lists.needs_one_tool && carried.allowed().is_some() {
        let grants = Grants::of(to, carried);
        if !grants.tools.is_empty() && !grants.tools.iter().any(|name| grants.is_certain(name)) {
            let message = format!(
                "{to} starts this agent only where {} is set up",
                listed(grants.tools.iter().map(ticked), "or")
            );
            carrier.report(Code::NeedsSetup, &Role::Tools, "tools", message);
        }
    }
}
