//! The tools that an agent really has, once both lists and the fields that add tools have applied.

use super::Agent;
use super::mcp::{ALL_SERVERS, McpName};
use crate::collections::{HashSet, IndexSet};
use crate::host::Host;
use crate::host::schema::Offered;

#[derive(Debug)]
pub(crate) struct Grants<'a> {
    host: Host<'a>,
    /// Canonical names of built-in tools, MCP tools and patterns of them.
    pub tools: IndexSet<&'a str>,
    denials: HashSet<&'a str>,
    denied_prefixes: Vec<&'a str>,
}

impl<'a> Grants<'a> {
    pub fn of(host: Host<'a>, agent: &'a Agent) -> Self {
        let denied = agent.denied();
        let denied_prefixes = denied.iter().filter_map(|name| name.strip_suffix('*')).collect();
        let mut grants =
            Self { host, tools: IndexSet::default(), denials: denied.into_iter().collect(), denied_prefixes };
        let everything = || host.usable_tools().map(|tool| tool.name.as_str()).chain([ALL_SERVERS]).collect();
        let in_force =
            host.table.fields.iter().filter(|row| {
                !row.grants.is_empty() && row.role.as_ref().is_some_and(|role| agent.get(role).is_some())
            });
        let listed = agent
            .allowed()
            .unwrap_or_else(everything)
            .into_iter()
            .chain(in_force.flat_map(|row| &row.grants).map(String::as_str));
        grants.tools = listed.filter(|name| !grants.denies(name)).collect();
        grants
    }

    pub fn denies(&self, name: &str) -> bool {
        let parent = McpName::parse(name).map(McpName::server).or_else(|| self.host.tool(name)?.denied_with.as_deref());
        self.denials.contains(name)
            || parent.is_some_and(|parent| self.denials.contains(parent))
            || self.denied_prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    pub fn has(&self, name: &str) -> bool {
        let through_pattern = |mcp: McpName| {
            (self.tools.contains(mcp.server()) || self.tools.contains(ALL_SERVERS)) && !self.denies(name)
        };
        self.tools.contains(name) || McpName::parse(name).is_some_and(through_pattern)
    }

    pub fn abilities(&self) -> HashSet<&'a str> {
        self.tools.iter().filter_map(|name| self.host.tool(name)).flat_map(|tool| tool.abilities()).collect()
    }

    /// Whether the tool is there in every setup of the host.
    pub fn is_certain(&self, name: &str) -> bool {
        self.host.tool(name).is_some_and(|tool| tool.offered == Offered::Always)
    }

    /// Whether `other`, of the same host, grants all that this does.
    pub fn is_within(&self, other: &Grants) -> bool {
        self.tools.iter().all(|name| other.has(name)) && other.denials.iter().all(|name| !self.has(name))
    }
}
