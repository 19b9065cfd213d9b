//! The keys of a host's settings, beside its rules, that hold something back.

use std::ops::Range;

use serde_json::Value;

use super::file::SettingsFile;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::container::keys_of;
use crate::document::{as_text, texts_in};
use crate::host::Host;
use crate::host::setup::{SwitchMeaning, SwitchRow};
use crate::item::policy::wildcard;
use crate::item::unscoped;

/// A switch that a file sets.
pub(crate) struct Switch<'h> {
    pub row: &'h SwitchRow,
    value: Value,
    pub span: Range<usize>,
}

impl<'h> Switch<'h> {
    pub fn all_in(file: &SettingsFile, rows: &'h [SwitchRow]) -> Vec<Self> {
        let stated = |row: &'h SwitchRow| {
            let node = file.node(&keys_of(&row.key))?;
            let value = node.to_value();
            let is_set =
                row.when.as_ref().map_or(!matches!(value, Value::Null | Value::Bool(false)), |it| *it == value);
            is_set.then_some(Self { row, value, span: node.span })
        };
        rows.iter().filter_map(stated).collect()
    }

    /// The deny rules of `host` that say the same.
    pub fn denials(&self, host: Host) -> Vec<String> {
        let names = || self.value.as_array().into_iter().flatten().filter_map(Value::as_str);
        let rule = |name: &str| self.row.rule.as_deref().unwrap_or("NAME").replace("NAME", name);
        match self.row.means {
            SwitchMeaning::Denies if self.row.when.is_some() => vec![rule("")],
            SwitchMeaning::Denies => {
                let entries = self.value.as_object().into_iter().flatten();
                let of_map = entries.filter(|(_, value)| self.row.values.iter().any(|it| as_text(value) == *it));
                names().chain(of_map.map(|(name, _)| name.as_str())).map(rule).collect()
            }
            // An empty list is as good as none.
            SwitchMeaning::AllowsOnly if names().next().is_some() => {
                let is_named = |tool: &&String| {
                    names().any(|name| {
                        unscoped(name) == *tool || host.tool_called(unscoped(name)).is_some_and(|it| it.name == **tool)
                    })
                };
                self.row.values.iter().filter(|tool| !is_named(tool)).cloned().collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it keeps a server from starting.
    pub fn stops_server(&self, name: &str, entry: &Value) -> bool {
        let command = [&entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten());
        let command: Value = command.cloned().collect();
        let mut addresses = entry.clone();
        addresses
            .as_object_mut()
            .into_iter()
            .for_each(|entry| entry.retain(|key, _| key.to_lowercase().ends_with("url")));
        let addresses: Vec<_> = texts_in(&mut addresses).into_iter().map(|it| it.clone()).collect();
        let is_match = |value: &Value| match value.as_str() {
            Some(pattern) => {
                addresses.iter().map(String::as_str).chain([name]).any(|it| wildcard::matches_text(pattern, it))
            }
            None => *value == command,
        };
        let mut listed = self.value.as_array().into_iter().flatten();
        let is_listed = listed.any(|it| it.as_object().map_or(is_match(it), |keys| keys.values().any(is_match)));
        match self.row.means {
            SwitchMeaning::StopsServers => is_listed,
            SwitchMeaning::StartsOnlyServers => !is_listed,
            _ => false,
        }
    }

    /// The warning for one that no other host's settings can say.
    pub fn loss(&self) -> Option<Diagnostic> {
        let SwitchRow { key, means, narrows, .. } = self.row;
        let code = match means {
            SwitchMeaning::Limit => Code::SwitchLost,
            SwitchMeaning::Other => Code::PartDropped,
            _ => return None,
        };
        let effect = if narrows.is_empty() { "" } else { ", and the approvals that it narrowed are left out" };
        let message = format!("{} is not carried over{effect}", ticked(key));
        Some(Diagnostic::new(code, message).at(self.span.clone()).about(key))
    }
}
