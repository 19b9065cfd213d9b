//! The permission mode: what the agent may do without asking.

use serde_json::Value;

use super::reading::Site;
use super::{Carrier, likely};
use crate::diagnostic::{Code, listed, ticked};
use crate::document::Node;
use crate::host::{Host, Role};

/// The mode that an agent without one is compared as.
const USUAL: &str = "ask";

pub(super) fn read(site: &mut Site, node: &Node) -> Option<Value> {
    let (host, row) = (site.host, site.row);
    let own = host
        .table
        .modes
        .iter()
        .map(|mode| &mode.name)
        .filter(|name| row.values.is_empty() || row.values.contains(name));
    let spellings: Vec<(&str, &str)> = own
        .map(|name| (name, name))
        .chain(&row.aliases)
        .map(|(spelling, name)| (spelling.as_str(), name.as_str()))
        .collect();
    let stated = node.as_str();
    if stated == Some("") {
        return None;
    }
    if let Some(&(_, name)) = spellings.iter().find(|(spelling, _)| Some(*spelling) == stated) {
        return Some(name.into());
    }
    let options = || spellings.iter().map(|&(spelling, _)| spelling);
    let borrowed = |stated| {
        let name = host.others().find_map(|other| counterpart(host, meaning(other, stated)?))?.0;
        spellings.iter().find(|&&(_, own)| own == name).map(|&(spelling, _)| spelling)
    };
    let meant = stated.and_then(|stated| likely(stated, options()).or_else(|| borrowed(stated)));
    let evident = site.reject(node, &listed(options(), "or"), meant.map(Value::from))?;
    let mode = spellings.iter().find(|(spelling, _)| evident == *spelling)?.1.into();
    // A guess may restrict an agent, but not free it.
    stricter(host, Some(&mode), None).cloned()
}

pub(super) fn carry(carrier: &mut Carrier, value: &Value) -> Option<Value> {
    let (to, name) = (carrier.to, value.as_str()?);
    let Some((new_name, is_exact)) = counterpart(to, meaning(carrier.from, name)?) else {
        return carrier.drop_field(&Role::Mode, value);
    };
    if !is_exact {
        let message = format!("{to} has no mode like {}; the nearest is {}", ticked(name), ticked(new_name));
        carrier.report(Code::ModeApproximated, &Role::Mode, name, message);
    }
    if let Some(caveat) = &to.table.approval.caveat {
        carrier.report(Code::EnforcedDifferently, &Role::Mode, "modes", format!("in {to}, {caveat}"));
    }
    Some(new_name.into())
}

pub(crate) fn meaning<'h>(host: Host<'h>, name: &str) -> Option<&'h str> {
    host.table.modes.iter().find(|mode| mode.name == name).map(|mode| mode.means.as_str())
}

/// The host's mode for a shared one, and whether it is the same or only the nearest.
pub(crate) fn counterpart<'h>(host: Host<'h>, meaning: &str) -> Option<(&'h str, bool)> {
    let shared = &host.hosts.vocabulary.modes;
    let fallback = |meaning: &&str| shared.iter().find(|mode| mode.name == *meaning)?.r#else.as_deref();
    let mut chain = std::iter::successors(Some(meaning), fallback).take(shared.len());
    let mode = chain.find_map(|meaning| host.table.modes.iter().find(|mode| mode.means == meaning))?;
    Some((&mode.name, mode.means == meaning))
}

/// The stricter of two modes, or the first if they are level.
pub(crate) fn stricter<'v>(host: Host, first: Option<&'v Value>, second: Option<&'v Value>) -> Option<&'v Value> {
    let rank = |mode: Option<&Value>| {
        let meaning = mode.and_then(|mode| meaning(host, mode.as_str()?)).unwrap_or(USUAL);
        host.hosts.vocabulary.modes.iter().position(|shared| shared.name == meaning)
    };
    if rank(first) <= rank(second) { first } else { second }
}
