//! The permission mode: what the agent may do without asking.

use serde_json::Value;

use crate::host::Host;

/// The mode that an agent without one is compared as.
const USUAL: &str = "ask";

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

/// How much a mode lets run without a question. It can be compared between hosts.
pub(crate) fn freedom(host: Host, mode: Option<&Value>) -> Option<usize> {
    let meaning = shared(host, mode);
    let row = host.hosts.vocabulary.modes.iter().find(|shared| shared.name == meaning);
    rank(host, row.and_then(|row| row.level_with.as_deref()).unwrap_or(meaning))
}
