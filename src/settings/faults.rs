//! What a host ignores in its own settings.

use std::mem::discriminant;

use serde_json::json;

use super::file::SettingsFile;
use super::server_entry::{in_agents_keys, is_off};
use super::setting::{Setting, Slot};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::Node;
use crate::document::container::keys_of;
use crate::encoding::rule_lists::Unread;
use crate::encoding::{rules, servers};
use crate::host::setup::{FatalKey, Holds, SettingsLayout, Variables};
use crate::host::{Host, Level};
use crate::item::mode;
use crate::item::policy::Effect;
use crate::read::hooks_of_session;
use crate::translate::variables_in;

/// The findings on one setting. They have no spans, and quote no value that could be a secret.
pub(crate) fn faults(host: Host, layout: &SettingsLayout, setting: &Setting) -> Vec<Diagnostic> {
    let Setting { slot, value } = setting;
    let ignored = |message: String| Diagnostic::new(Code::IgnoredValue, message);
    match slot {
        Slot::Hook(event) => hooks_of_session(host, &json!({ event: [value] })).1,
        Slot::Server(name)
            if servers::known_part(host, &in_agents_keys(layout, value)).is_none() && !is_off(host, value) =>
        {
            vec![ignored(format!("the server {} {}", ticked(name), servers::why_not_started(host, value))).about(name)]
        }
        Slot::Server(name) if layout.variables(Holds::Servers) == Variables::Plain => {
            let text = value.to_string();
            let finding = |variable: &str| {
                let (variable, server) = (ticked(variable), ticked(name));
                ignored(format!("{host} does not fill in {variable} in the server {server}, because it has a default"))
            };
            variables_in(&text).filter(|it| it.default.is_some()).map(|it| finding(it.name).about(name)).collect()
        }
        Slot::Rule(effect) => {
            let code = if *effect == Effect::Allow { Code::IgnoredValue } else { Code::VoidRestriction };
            match rules::read(host, Level::Project, *effect, setting.text()) {
                Err(Unread::Void(reason)) => {
                    vec![Diagnostic::new(code, format!("this {effect} rule has no effect in {host}: {reason}"))]
                }
                _ => Vec::new(),
            }
        }
        Slot::Mode if mode::meaning(host, setting.text()).is_none() => {
            vec![ignored(format!("{host} has no mode {}", ticked(setting.text())))]
        }
        _ => Vec::new(),
    }
}

/// An error for each key of a `file` over which the host does not start.
pub(crate) fn fatal_keys(host: Host, layout: &SettingsLayout, file: &SettingsFile) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for FatalKey { key, when, beside, unless, unless_like } in &layout.fatal {
        let mut keys = keys_of(key);
        let last = keys.pop().unwrap_or_default();
        let children = |node: &Node, key: &String| {
            let fields = node.fields().into_iter().flatten().filter(|(own, _)| key == "*" || *own == key);
            Vec::from_iter(fields.map(|(_, field)| field.node.clone()))
        };
        let step = |nodes: Vec<Node>, key| nodes.iter().flat_map(|node| children(node, key)).collect();
        for parent in keys.iter().fold(Vec::from_iter(file.node(&[])), step) {
            let Some(node) = parent.get(&last) else { continue };
            let value = node.to_value();
            let is_wrong = when.as_ref().is_none_or(|it| *it == value)
                && (unless.is_empty() || value.as_str().is_some_and(|text| !unless.iter().any(|it| it == text)))
                && unless_like.as_ref().is_none_or(|sample| discriminant(sample) != discriminant(&value));
            if is_wrong && beside.iter().all(|it| parent.get(it).is_some()) {
                let company = beside.as_ref().map(|other| format!(" beside {}", ticked(other))).unwrap_or_default();
                let message =
                    format!("{host} does not start with this {}{company}; mend it, or take it out", ticked(&last));
                errors.push(Diagnostic::new(Code::BrokenSettings, message).at(node.span.clone()));
            }
        }
    }
    errors
}
