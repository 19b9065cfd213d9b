//! Holding an agent to the tool lists that its host does not read.

use super::answer::Answer;
use super::calls::calls_in;
use super::event::{CallSubject, Event};
use super::reading_commands::{only_reads, programs_for};
use super::side::Side;
use crate::diagnostic::listed;
use crate::item::{Grants, Item, Mcp, Selector};
use crate::role::Role;

/// The refusal of a call that needs a tool which the `agent` lacks.
pub(super) fn objection(running: Side, agent: &Item, event: &Event) -> Option<Answer> {
    let is_before_call = running.protocol.answer(&event.name).is_some_and(|row| row.is_before_call());
    if !is_before_call || !running.host.leaves_to_adapter(&Role::Tools) || !agent.tools.restricts() {
        return None;
    }
    let (grants, tool) = (Grants::of(running.host, agent), event.text("tool_name").unwrap_or_default());
    if let (_, CallSubject::Line(line)) = CallSubject::of(running, tool, event.input()) {
        let (commands, abilities) = (&running.protocol.reading_commands, grants.abilities());
        let reason = match listed(programs_for(commands, &abilities), "and") {
            _ if has(running, agent, &grants, tool) || only_reads(commands, &abilities, &line) => return None,
            programs if programs.is_empty() => "This agent has no shell.".to_owned(),
            programs => format!(
                "This agent may only read. It can run {programs}, with their common options and without redirections or substitutions."
            ),
        };
        return Some(Answer::refusal(reason));
    }
    let calls = calls_in(running, event);
    let lacking =
        calls.iter().filter_map(|call| call.text("tool_name")).find(|it| !has(running, agent, &grants, it))?;
    Some(Answer::refusal(format!("This agent's list of tools does not let it use {lacking}.")))
}

fn has(running: Side, agent: &Item, grants: &Grants, name: &str) -> bool {
    let host = running.host;
    if let Some(tool) = host.hooked_tool(name) {
        let comes_along = tool.part_of.as_deref().is_some_and(|whole| grants.abilities().contains(whole));
        return grants.has(&tool.into()) || (comes_along && !grants.denies(&tool.into()));
    }
    match Mcp::parse(host, name) {
        Some(mcp) => {
            let is_listed = grants.tools.iter().filter_map(Selector::mcp).any(|listed| listed.includes(&mcp));
            is_listed && !grants.denies(&Selector::Mcp(mcp))
        }
        None => agent.tools.allowed.is_none() || running.protocol.idle_tools.iter().any(|idle| idle == name),
    }
}
