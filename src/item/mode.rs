//! The permission mode: what the agent may do without asking.

use serde_json::Value;

use super::values::Item;
use crate::host::Host;
use crate::role::Role;

/// The mode that an agent without one is compared as.
pub(crate) const USUAL: &str = "ask";
/// The mode in which an agent changes nothing.
pub(crate) const PLAN: &str = "plan";
/// The mode in which it edits files unasked.
pub(crate) const EDIT: &str = "edit";
/// The mode in which it is never asked.
pub(crate) const BYPASS: &str = "bypass";

pub(crate) fn is_as_free_as(host: Host, meaning: &str, other: &str) -> bool {
    host.hosts.vocabulary.freedom(meaning) >= host.hosts.vocabulary.freedom(other)
}

pub(crate) fn meaning<'h>(host: Host<'h>, name: &str) -> Option<&'h str> {
    host.table.modes.iter().find(|mode| mode.name == name).map(|mode| mode.means.as_str())
}

/// The host's mode for a shared one, and whether it is the same or only the nearest.
pub(crate) fn counterpart<'h>(host: Host<'h>, meaning: &str) -> Option<(&'h str, bool)> {
    let mut chain = host.hosts.vocabulary.mode_and_fallbacks(meaning);
    let mode = chain.find_map(|meaning| host.table.modes.iter().find(|mode| mode.means == meaning))?;
    Some((&mode.name, mode.means == meaning))
}

fn shared<'h>(host: Host<'h>, mode: Option<&Value>) -> &'h str {
    mode.and_then(|mode| meaning(host, mode.as_str()?)).unwrap_or(USUAL)
}

fn rank(host: Host, meaning: &str) -> Option<usize> {
    host.hosts.vocabulary.modes.iter().position(|shared| shared.name == meaning)
}

/// The stricter of two modes, or the first if they are level.
pub(crate) fn stricter<'v>(host: Host, first: Option<&'v Value>, second: Option<&'v Value>) -> Option<&'v Value> {
    if rank(host, shared(host, first)) <= rank(host, shared(host, second)) { first } else { second }
}

/// Whether the first mode may let more run without a question than the second, which is another host's.
pub(crate) fn is_looser((host, mode): (Host, Option<&Value>), (other_host, other): (Host, Option<&Value>)) -> bool {
    let (meaning, other) = (shared(host, mode), shared(other_host, other));
    let vocabulary = &host.hosts.vocabulary;
    meaning != other && vocabulary.freedom(meaning).is_none_or(|freedom| Some(freedom) > vocabulary.freedom(other))
}

pub(crate) fn is_plan(host: Host, item: &Item) -> bool {
    item.text(&Role::Mode).and_then(|name| meaning(host, name)) == Some(PLAN)
}

/// Whether the host holds an agent to a mode in which it changes nothing.
pub(crate) fn can_plan(host: Host) -> bool {
    host.outside_package().field(&Role::Mode).is_some()
        && host.table.modes.iter().any(|mode| mode.means == PLAN && !mode.ignored)
}
