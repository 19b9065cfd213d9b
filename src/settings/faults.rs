//! What a host ignores in its own settings.

use serde_json::json;

use super::server_entry::{in_agents_keys, is_off};
use super::setting::{Setting, Slot};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::encoding::rule_lists::Unread;
use crate::encoding::{rules, servers};
use crate::host::setup::{Holds, SettingsLayout, Variables};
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
