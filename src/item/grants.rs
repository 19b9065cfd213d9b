//! The tools that an item really has, once both lists and the fields that add tools have applied.

use super::mcp::Mcp;
use super::selector::Selector;
use super::tool_policy::{Selectors, ToolPolicy};
use super::values::Item;
use crate::collections::HashSet;
use crate::host::Host;
use crate::host::table::ToolRow;

#[derive(Debug)]
pub(crate) struct Grants<'a> {
    host: Host<'a>,
    pub tools: Selectors,
    denied: &'a Selectors,
    /// How the names start that patterns deny.
    denied_starts: Vec<String>,
}

impl<'a> Grants<'a> {
    pub fn of(host: Host<'a>, item: &'a Item) -> Self {
        let ToolPolicy { allowed, denied, .. } = &item.tools;
        let patterns =
            denied.iter().filter_map(Selector::mcp).filter(|mcp| matches!(mcp, Mcp::Prefix { .. } | Mcp::All));
        let denied_starts = patterns.map(|mcp| mcp.spelled(host).trim_end_matches('*').to_owned()).collect();
        let mut grants = Self { host, tools: Selectors::default(), denied, denied_starts };

        let everything = || host.usable_tools().map(Selector::from).chain([Selector::Mcp(Mcp::All)]).collect();
        let mut tools = allowed.clone().unwrap_or_else(everything);
        let granting = host.schema.fields.iter().filter(|row| !row.grants.is_empty());
        let in_force = granting.filter(|row| row.role.as_ref().is_some_and(|role| item.has(role)));
        tools.extend(in_force.flat_map(|row| &row.grants).filter_map(|name| host.tool(name)).map(Selector::from));
        tools.retain(|tool| !grants.denies(tool));
        grants.tools = tools;
        grants
    }

    pub fn denies(&self, selector: &Selector) -> bool {
        !self.denied.is_empty() && (self.denied.contains(selector) || self.denies_with_others(selector))
    }

    fn denies_with_others(&self, selector: &Selector) -> bool {
        let Selector::Mcp(mcp) = selector else {
            let parent = selector.tool(self.host).and_then(|tool| self.host.tool(tool.denied_with.as_ref()?));
            return parent.is_some_and(|parent| self.denied.contains(&Selector::from(parent)));
        };
        let name = mcp.spelled(self.host);
        self.denied.contains(&Selector::Mcp(mcp.whole_server()))
            || self.denied_starts.iter().any(|start| name.starts_with(start))
    }

    /// Whether any tool of a whole `server` is denied.
    pub fn denies_part_of(&self, server: &Mcp) -> bool {
        self.denies(&Selector::Mcp(server.clone()))
            || self.denied.iter().filter_map(Selector::mcp).any(|mcp| mcp.whole_server() == *server)
    }

    pub fn has(&self, selector: &Selector) -> bool {
        let comes_with_others = |mcp: &Mcp| {
            [mcp.whole_server(), Mcp::All].into_iter().any(|wider| self.tools.contains(&Selector::Mcp(wider)))
        };
        self.tools.contains(selector) || (selector.mcp().is_some_and(comes_with_others) && !self.denies(selector))
    }

    /// The host's own tools among those that are granted.
    pub fn rows(&self) -> impl Iterator<Item = &'a ToolRow> {
        self.tools.iter().filter_map(|selector| selector.tool(self.host))
    }

    pub fn abilities(&self) -> HashSet<&'a str> {
        self.rows().flat_map(ToolRow::abilities).collect()
    }

    /// The tools that can change things. Nothing tells that an MCP tool cannot.
    pub fn changing_tools(&self) -> Vec<Selector> {
        let changing = &self.host.hosts.vocabulary.changing_abilities;
        let can_change = |tool: &ToolRow| tool.abilities().any(|ability| changing.iter().any(|it| it == ability));
        self.tools.iter().filter(|selector| selector.tool(self.host).is_none_or(can_change)).cloned().collect()
    }

    /// What this grants and `other`, of the same host, does not.
    pub fn beyond<'s>(&'s self, other: &'s Grants) -> impl Iterator<Item = &'s Selector> {
        let let_through = other.denied.iter().filter(|selector| self.has(selector));
        self.tools.iter().filter(|selector| !other.has(selector)).chain(let_through)
    }

    pub fn is_within(&self, other: &Grants) -> bool {
        self.beyond(other).next().is_none()
    }
}
