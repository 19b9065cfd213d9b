//! The names of MCP tools in a host whose spelling does not show where the server's name ends.

use std::borrow::Cow;

use super::translator::Translator;
use crate::diagnostic::{Code, ticked};
use crate::encoding::{rule_map, servers};
use crate::item::{Item, Mcp, Selector, Selectors};
use crate::role::Role;

/// Gives each name in the tool lists the reading that names a known server.
///
/// Where none does, an allowed name is split at its first separator, and a denied one at every one.
pub(super) fn settle_mcp_names(translator: &mut Translator, item: &mut Cow<Item>) {
    let Translator { from, choices, .. } = *translator;
    if !from.table.mcp_names.ambiguous {
        return;
    }
    widen_loose_denials(translator, item);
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

/// Other hosts know a wildcard only at the end of a name, so a denial such as `*_delete_*` has to reach further.
fn widen_loose_denials(translator: &mut Translator, item: &mut Cow<Item>) {
    let (from, to) = (translator.from, translator.to);
    let wider = |selector: &Selector| {
        let name = selector.mcp()?.spelled(from);
        let start = rule_map::start_before_inner_wildcard(&name)?;
        Some(Selector::Mcp(Mcp::parse(from, &format!("{start}*")).unwrap_or(Mcp::All)))
    };
    let loose = Vec::from_iter(item.tools.denied.iter().filter_map(|old| Some((old.clone(), wider(old)?))));
    for (old, new) in loose {
        let name = old.spelled(from);
        let message =
            format!("{to} has no pattern like {}, so the agent loses all MCP tools that start alike", ticked(&name));
        translator.report(Code::ToolDropped, &Role::DeniedTools, &name, message);
        let denied = &mut item.to_mut().tools.denied;
        denied.shift_remove(&old);
        denied.insert(new);
    }
}
