//! One entry of a host's settings: a server, a group of hooks, a permission rule or the mode.

use serde_json::Value;

use crate::document::container::keys_of;
use crate::document::texts_in;
use crate::encoding::hooks;
use crate::host::setup::{Holds, SettingsLayout};
use crate::host::{Host, Part};
use crate::item::Hook;
use crate::item::policy::Effect;
use crate::read::hooks_of_session;
use crate::record::Sum;
use crate::translate::variables_in;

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
    /// The list of the skills or the commands that are switched off, or with a name its key in a map of those.
    ItemOff(Holds, Option<String>),
    /// The list of an event's groups.
    Hook(String),
    Rule(Effect),
    /// The list of the folders that have rules.
    RuleFolder,
    Mode,
    /// The list of further context files.
    ContextFile,
    ContextLimit,
}

impl Slot {
    /// The list of hooks or rules, or the mode, that has this [`Self::path`], with dots between its keys.
    pub fn at(layout: &SettingsLayout, dotted: &str) -> Option<Self> {
        let last = dotted.rsplit('.').next()?;
        let mut slots = [Self::Mode, Self::Hook(last.to_owned())].into_iter().chain(last.parse().ok().map(Self::Rule));
        slots.find(|slot| slot.path(layout).join(".") == dotted)
    }

    pub fn holds(&self) -> Holds {
        match self {
            Self::Server(_) => Holds::Servers,
            Self::ServerOff => Holds::ServersOff,
            Self::ItemOff(holds, _) => *holds,
            Self::Hook(_) => Holds::Hooks,
            Self::Rule(_) => Holds::Rules,
            Self::RuleFolder => Holds::RuleFolders,
            Self::Mode => Holds::Mode,
            Self::ContextFile => Holds::ContextFiles,
            Self::ContextLimit => Holds::ContextLimit,
        }
    }

    pub fn part(&self) -> Part {
        self.holds().part()
    }

    /// Whether it holds any number of entries. Otherwise it holds one.
    pub fn is_list(&self) -> bool {
        !matches!(self, Self::Server(_) | Self::Mode | Self::ContextLimit | Self::ItemOff(_, Some(_)))
    }

    /// The keys that lead to it. Rules count as one list for each effect, however their file holds them.
    pub fn path(&self, layout: &SettingsLayout) -> Vec<String> {
        let mut keys = layout.place(self.holds()).map(|place| keys_of(&place.key)).unwrap_or_default();
        match self {
            Self::Server(name) | Self::Hook(name) | Self::ItemOff(_, Some(name)) => keys.push(name.clone()),
            Self::Rule(effect) => keys.push(effect.to_string()),
            _ => {}
        }
        keys
    }
}

impl Setting {
    pub fn new(slot: Slot, value: impl Into<Value>) -> Self {
        Self { slot, value: value.into() }
    }

    /// One for each of the `hooks`, as `host` states it.
    pub fn of_hooks(host: Host, hooks: &[Hook]) -> Vec<Self> {
        let mut settings = Vec::new();
        for (event, groups) in hooks::write(host, hooks) {
            let groups = groups.as_array().into_iter().flatten();
            settings.extend(groups.map(|group| Self::new(Slot::Hook(event.clone()), group.clone())));
        }
        settings
    }

    /// The value, if it is a text, as that of a rule is.
    pub fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    /// What `host` makes of it, if it is a group of hooks.
    pub fn hooks(&self, host: Host) -> Vec<Hook> {
        let Slot::Hook(event) = &self.slot else { return Vec::new() };
        hooks_of_session(host, &serde_json::json!({ event: [self.value] })).0
    }

    /// Whether it is a hook with a line of the adapter that starts with this word, however a person has edited that.
    pub fn runs_adapter_for(&self, word: &str) -> bool {
        matches!(self.slot, Slot::Hook(_)) && self.value.to_string().contains(&format!("hook {word} "))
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
            // A list there holds the arguments too.
            Slot::Server(_) if value["command"].is_array() => (vec![&mut value], &["type"]),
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
