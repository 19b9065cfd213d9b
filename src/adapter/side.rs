//! One of the two hosts that the adapter stands between.

use crate::diagnostic::ticked;
use crate::host::protocol::Protocol;
use crate::host::{Host, Hosts};

#[derive(Clone, Copy)]
pub(super) struct Side<'h> {
    pub host: Host<'h>,
    pub protocol: &'h Protocol,
}

impl<'h> Side<'h> {
    pub fn new(hosts: &'h Hosts, id: &str) -> Result<Self, String> {
        let side = hosts.get(id).and_then(|host| Some(Self { host, protocol: host.table.protocol.as_ref()? }));
        side.ok_or_else(|| format!("this release knows no hooks of a host {}", ticked(id)))
    }

    /// That of the tool with this name in a hook's input.
    pub fn ability_of(self, tool: &str) -> Option<&'h str> {
        let stated = self.protocol.call(tool).and_then(|row| row.ability.as_deref());
        stated.or_else(|| self.host.hooked_tool(tool)?.nearest_ability())
    }

    /// The name in a hook's input of the tool with this ability.
    pub fn tool_for(self, ability: &str) -> Option<&'h str> {
        let stated =
            self.protocol.calls.iter().find(|row| row.ability.as_deref() == Some(ability) && row.patch.is_none());
        stated.map_or_else(|| Some(self.host.tool_for(ability)?.name_in_hooks()), |row| row.tool.as_deref())
    }
}

/// Only those that a line needs, since it runs for every call of a tool.
pub(super) fn tables(ids: &[&str]) -> Result<Hosts, String> {
    Hosts::built_in_among(ids).map_err(|error| error.to_string())
}
