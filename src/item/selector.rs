//! What one entry of a tool list picks out.

use super::mcp::Mcp;
use crate::host::Host;
use crate::host::table::{Offered, ToolId, ToolRow};
use crate::role::Role;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Selector {
    /// One of the host's own tools.
    Tool(ToolId),
    Mcp(Mcp),
}

impl Selector {
    /// What `entry` grants or denies in the list that plays `role`, if it has any effect.
    pub fn parse(host: Host, role: &Role, entry: &str) -> Option<Self> {
        let rules = &host.table.tool_lists;
        let name = if rules.scopes { unscoped(entry) } else { entry };
        let patterns = if *role == Role::Tools { &rules.allow_patterns } else { &rules.deny_patterns };
        match host.tool(name) {
            Some(tool) => host.can_use(tool).then(|| tool.into()),
            None => Mcp::parse(host, name).filter(|mcp| mcp.is_among(patterns) && mcp.can_match(host)).map(Self::Mcp),
        }
    }

    pub fn tool<'h>(&self, host: Host<'h>) -> Option<&'h ToolRow> {
        if let Self::Tool(id) = self { host.tool_with_id(*id) } else { None }
    }

    pub fn mcp(&self) -> Option<&Mcp> {
        if let Self::Mcp(mcp) = self { Some(mcp) } else { None }
    }

    /// The canonical entry.
    pub fn spelled(&self, host: Host) -> String {
        match self {
            Self::Tool(_) => self.tool(host).map(|tool| tool.name.clone()).unwrap_or_default(),
            Self::Mcp(mcp) => mcp.spelled(host),
        }
    }

    /// Whether the tool is there in every set-up of the host.
    pub fn is_always_offered(&self, host: Host) -> bool {
        self.tool(host).is_some_and(|tool| tool.offered == Offered::Always)
    }
}

impl From<&ToolRow> for Selector {
    fn from(tool: &ToolRow) -> Self {
        Self::Tool(tool.id)
    }
}

/// An entry without its scope: `Bash` for `Bash(git:*)`.
pub(crate) fn unscoped(entry: &str) -> &str {
    entry.split_once('(').filter(|_| entry.ends_with(')')).map_or(entry, |(tool, _)| tool)
}
