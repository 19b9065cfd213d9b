//! One entry of a host's settings: a server, a group of hooks, a permission rule or the mode.

use serde_json::Value;

use crate::host::Part;
use crate::host::setup::SettingsKeys;
use crate::record::Sum;
use crate::translate::{texts_in, variables_in};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    pub slot: Slot,
    pub value: Value,
}

/// Where in the settings an entry stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    /// With its name.
    Server(String),
    /// The list of the servers that are switched off.
    ServerOff,
    /// The list of an event's groups.
    Hook(String),
    Rule(Effect),
    Mode,
}

/// What a permission rule does to the calls that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Effect {
    Allow,
    Ask,
    Deny,
}

impl Slot {
    pub fn part(&self) -> Part {
        match self {
            Self::Server(_) | Self::ServerOff => Part::Servers,
            Self::Hook(_) => Part::Hooks,
            Self::Rule(_) | Self::Mode => Part::Permissions,
        }
    }

    /// Whether it holds any number of entries. Otherwise it holds one.
    pub fn is_list(&self) -> bool {
        !matches!(self, Self::Server(_) | Self::Mode)
    }

    /// The keys that lead to it.
    pub fn path(&self, keys: &SettingsKeys) -> Vec<String> {
        let (start, last) = match self {
            Self::Server(name) => (&keys.servers, Some(name.clone())),
            Self::ServerOff => (&keys.servers_off, None),
            Self::Hook(event) => (&keys.hooks, Some(event.clone())),
            Self::Rule(effect) => (&keys.rules, Some(effect.to_string())),
            Self::Mode => (&keys.mode, None),
        };
        start.split('.').map(str::to_owned).chain(last).collect()
    }
}

impl Setting {
    pub fn new(slot: Slot, value: impl Into<Value>) -> Self {
        Self { slot, value: value.into() }
    }

    /// The value, if it is a text, as that of a rule is.
    pub fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    /// Of the value, however a host has rewritten the file since.
    pub fn sum(&self) -> Sum {
        let mut value = self.value.clone();
        value.sort_all_objects();
        Sum::of(&value.to_string())
    }

    /// The value for a report, without the texts that may be keys or tokens.
    pub fn masked(&self) -> Value {
        let mut value = self.value.clone();
        let (objects, open): (Vec<_>, &[&str]) = match self.slot {
            Slot::Server(_) => (vec![&mut value], &["type", "command"]),
            Slot::Hook(_) => {
                let handlers = value.get_mut("hooks").and_then(Value::as_array_mut).into_iter().flatten();
                (handlers.collect(), &["type", "command", "prompt", "statusMessage", "if"])
            }
            _ => return value,
        };
        let fields = objects.into_iter().filter_map(Value::as_object_mut).flatten();
        for text in fields.filter(|(key, _)| !open.contains(&key.as_str())).flat_map(|(_, value)| texts_in(value)) {
            *text = variables_in(text)
                .map(|variable| format!("${{{}}}…", variable.name))
                .fold("…".to_owned(), |all, one| all + &one);
        }
        value
    }
}
