//! The names of MCP tools in a host whose spelling does not show where the server's name ends.

use std::borrow::Cow;

use super::translator::Translator;
use crate::diagnostic::{Code, ticked};
use crate::item::{Item, Mcp, Selector, Selectors, servers};
use crate::role::Role;

/// Gives each name in the tool lists the reading that names a known server.
///
/// Where none does, an allowed name is split at its first separator, and a denied one at every one.
pub(super) fn settle_mcp_names(translator: &mut Translator, item: &mut Cow<Item>) {
    let Translator { from, choices, .. } = *translator;
    if !from.table.mcp_names.ambiguous {
        return;
    }
    let own = item.get(&Role::Servers).map(servers::by_name).unwrap_or_default();
    let is_known =
        |mcp: &&Mcp| mcp.server().is_some_and(|it| own.contains_key(it) || choices.held_servers.contains(it));
    let readings = |selector: &Selector| {
        let Some(readings) = selector.mcp().map(|mcp| mcp.readings(from)) else { return vec![selector.clone()] };
        let known = readings.iter().find(is_known).cloned();
        known.map_or(readings, |known| vec![known]).into_iter().map(Selector::Mcp).collect()
    };
    let unsure = item.tools.allowed.iter().flatten().find(|selector| readings(selector).len() > 1);
    if let Some((mcp, server)) = unsure.and_then(Selector::mcp).and_then(|mcp| Some((mcp, mcp.server()?))) {
        let (name, server) = (mcp.spelled(from), ticked(server));
        let message =
            format!("{} is taken to be of the server {server}; mend it if that has another name", ticked(&name));
        translator.report(Code::ServerChanged, &Role::Tools, &name, message);
    }
    let denied: Selectors = item.tools.denied.iter().flat_map(readings).collect();
    item.to_mut().tools = item.tools.filter_map(|selector| readings(selector).into_iter().next());
    item.to_mut().tools.denied = denied;
}
