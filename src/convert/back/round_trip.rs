//! What an item looks like after a trip to another host and back.

use crate::collections::HashMap;
use crate::diagnostic::Diagnostic;
use crate::encoding::servers;
use crate::host::Host;
use crate::item::{Item, Mcp, Selector};
use crate::role::Role;
use crate::translate::{Choices, translate};

/// What the trip leaves of `item`, and what it loses on the way back.
pub(super) fn round_trip(home: Host, away: Host, item: &Item, choices: &Choices) -> (Item, Vec<Diagnostic>) {
    translate(away, home, &translate(home, away, item, choices).0, &choices.towards(home, item))
}

/// Gives the servers of `item`, which has been to `away` and back, the names that they have in `original`.
pub(super) fn restore_server_names(home: Host, away: Host, original: &Item, item: &mut Item) {
    let names = original.get(&Role::Servers).map(servers::by_name).unwrap_or_default().into_keys();
    let own: HashMap<_, _> = names.map(|name| (Mcp::legal_name(away, &Mcp::legal_name(home, &name)), name)).collect();
    if own.iter().all(|(respelled, name)| respelled == name) {
        return;
    }
    let entries = item.get(&Role::Servers).map(servers::by_name).unwrap_or_default().into_iter();
    let entries = entries.map(|(name, entry)| (own.get(&name).cloned().unwrap_or(name), entry));
    item.set(Role::Servers, servers::shaped(home, entries.collect()));
    let restored = |mcp: &Mcp| Some(Selector::Mcp(mcp.on_server(Mcp::legal_name(home, own.get(mcp.server()?)?))));
    item.tools = item.tools.filter_map(|selector| selector.mcp().and_then(restored).or_else(|| Some(selector.clone())));
}
