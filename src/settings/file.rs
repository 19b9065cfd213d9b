//! A settings file: its entries with their spans, and changes that leave every other byte as it is.

use std::ops::Range;

use serde_json::Value;
use strum::IntoEnumIterator;

use super::setting::{Setting, Slot};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::DataFile;
use crate::document::Node;
use crate::document::container::{Container, Edits, Fault, Member, keys_of};
use crate::encoding::rules;
use crate::host::Host;
use crate::host::setup::{Encoding, Holds, Place, SettingsLayout};
use crate::item::policy::Effect;

/// Some hosts keep their history in a file of settings, so it grows far beyond what a person writes.
pub(crate) const MAX_SETTINGS_BYTES: usize = 64 << 20;

pub(crate) struct SettingsFile<'f> {
    host: Host<'f>,
    text: &'f str,
    data: DataFile<'f>,
}

/// A setting, and where it stands in its file.
#[derive(Clone)]
pub(crate) struct Stated {
    pub setting: Setting,
    pub span: Range<usize>,
}

/// An entry that goes, one that comes, or one that comes in the place of another.
#[derive(Clone)]
pub(crate) struct Swap {
    pub old: Option<Setting>,
    pub new: Option<Setting>,
}

impl<'f> SettingsFile<'f> {
    /// It fails where the host's own parser would.
    pub fn parse(host: Host<'f>, container: Container, text: &'f str) -> Result<Self, Diagnostic> {
        let broken = |Fault { reason, span }| {
            let message = match container {
                // The host knows a whole language there.
                Container::Calls => format!("this line may be wrong, and {reason}"),
                _ => format!("{host} cannot read this file: {reason}; mend this line, and run again"),
            };
            Diagnostic::new(Code::BrokenSettings, message).at(span).positioned_in(text)
        };
        Ok(Self { host, text, data: DataFile::parse(container, text).map_err(broken)? })
    }

    /// The value at these keys.
    pub fn node(&self, keys: &[String]) -> Option<Node> {
        self.data.node(keys)
    }

    /// The same for keys that have dots between them.
    pub fn value(&self, dotted: &str) -> Option<Value> {
        self.node(&keys_of(dotted)).map(|node| node.to_value())
    }

    /// The entries at one place, in their order. It fails on a shape that the place does not have, since that must
    /// not pass for having no entries.
    pub fn settings(&self, place: &Place) -> Result<Vec<Stated>, Diagnostic> {
        self.require_known_keys(place)?;
        let Some(node) = self.node(&keys_of(&place.key)) else { return Ok(Vec::new()) };
        let members = || node.fields().ok_or_else(|| self.wrong_kind(&node, &place.key, "an object"));
        let mut settings = Vec::new();
        match place.holds {
            Holds::Mode => settings.push(stated(Slot::Mode, &node)),
            Holds::ContextLimit => settings.push(stated(Slot::ContextLimit, &node)),
            Holds::ContextFiles if node.as_str().is_some() => settings.push(stated(Slot::ContextFile, &node)),
            Holds::ContextFiles => settings = self.list(Slot::ContextFile, &node, &place.key)?,
            Holds::ServersOff => settings = self.list(Slot::ServerOff, &node, &place.key)?,
            Holds::SkillsOff | Holds::CommandsOff if place.off_value.is_none() => {
                settings = self.list(Slot::ItemOff(place.holds, None), &node, &place.key)?;
            }
            Holds::SkillsOff | Holds::CommandsOff => {
                settings.extend(
                    members()?
                        .iter()
                        .map(|(name, it)| stated(Slot::ItemOff(place.holds, Some(name.clone())), &it.node)),
                );
            }
            Holds::Servers => {
                settings.extend(members()?.iter().map(|(name, field)| stated(Slot::Server(name.clone()), &field.node)));
            }
            Holds::Hooks => {
                // Beside its events, the map may have switches.
                let events =
                    members()?.iter().filter(|(key, it)| it.node.items().is_some() || self.host.event(key).is_some());
                for (event, field) in events {
                    settings.extend(self.list(
                        Slot::Hook(event.clone()),
                        &field.node,
                        &format!("{}.{event}", place.key),
                    )?);
                }
            }
            Holds::RuleFolders => settings = self.list(Slot::RuleFolder, &node, &place.key)?,
            Holds::Rules => {
                settings = match place.encoding {
                    Some(Encoding::RuleMap) => self.rules_in_map(&node, &place.key)?,
                    Some(encoding) if is_of_tables(encoding) => self.rules_in_tables(encoding, &node, &place.key)?,
                    _ => self.rules_in_lists(&node, &place.key)?,
                };
            }
        }
        Ok(settings)
    }

    fn require_known_keys(&self, place: &Place) -> Result<(), Diagnostic> {
        let Some(top) = self.node(&[]).filter(|_| !place.only_keys.is_empty()) else { return Ok(()) };
        let keys = top.fields().into_iter().flatten().filter(|(key, _)| !place.only_keys.contains(key));
        let events = top.get(&place.key).and_then(Node::fields).into_iter().flatten();
        let groups = events.filter_map(|(_, event)| event.node.items()).flatten();
        let types = groups.filter_map(|group| group.get("hooks")?.items()).flatten().filter_map(|it| it.get("type"));
        let unknown_types = types
            .filter_map(|node| Some((node.as_str().filter(|name| place.void_with.iter().any(|it| it == name))?, node)));
        let Some((name, node)) = keys.map(|(key, field)| (key.as_str(), &field.node)).chain(unknown_types).next()
        else {
            return Ok(());
        };
        let message = format!("{} drops this whole file because of {}; take that out", self.host, ticked(name));
        Err(Diagnostic::new(Code::BrokenSettings, message).at(node.span.clone()).positioned_in(self.text))
    }

    fn rules_in_lists(&self, node: &Node, key: &str) -> Result<Vec<Stated>, Diagnostic> {
        let members = node.fields().ok_or_else(|| self.wrong_kind(node, key, "an object"))?;
        if let Some(field) = members.values().find(|field| states_effect(&field.node)) {
            return Err(self.wrong_kind(&field.node, key, "made of the lists `allow`, `ask` and `deny`"));
        }
        let mut rules = Vec::new();
        for effect in Effect::iter() {
            if let Some(list) = node.get(&effect.to_string()) {
                rules.extend(self.list(Slot::Rule(effect), list, &format!("{key}.{effect}"))?);
            }
        }
        Ok(rules)
    }

    fn rules_in_map(&self, node: &Node, key: &str) -> Result<Vec<Stated>, Diagnostic> {
        // An effect alone stands for a map with `*`.
        fn members(node: &Node) -> Vec<(&str, &Node)> {
            node.fields()
                .map_or(vec![("*", node)], |all| all.iter().map(|(key, it)| (key.as_str(), &it.node)).collect())
        }
        let mut rules = Vec::new();
        for (tool, patterns) in members(node) {
            for (pattern, node) in members(patterns) {
                let effect = node.as_str().and_then(|word| word.parse().ok());
                let effect = effect
                    .ok_or_else(|| self.wrong_kind(node, &format!("{key}.{tool}"), "`allow`, `ask` or `deny`"))?;
                let setting = Setting::new(Slot::Rule(effect), rules::map::text(tool, pattern));
                rules.push(Stated { setting, span: node.span.clone() });
            }
        }
        Ok(rules)
    }

    fn rules_in_tables(&self, encoding: Encoding, node: &Node, key: &str) -> Result<Vec<Stated>, Diagnostic> {
        let rule = |node: &Node| {
            let table = node.to_value();
            let effect = rules::effect_of(encoding, &table).ok_or_else(|| {
                let words = listed(rules::decisions(encoding).map(ticked), "or");
                self.wrong_kind(node.get("decision").unwrap_or(node), "decision", &words)
            })?;
            Ok(Stated { setting: Setting::new(Slot::Rule(effect), rules::text_of(table)), span: node.span.clone() })
        };
        node.items().ok_or_else(|| self.wrong_kind(node, key, "a list"))?.iter().map(rule).collect()
    }

    fn list(&self, slot: Slot, node: &Node, key: &str) -> Result<Vec<Stated>, Diagnostic> {
        let elements = node.items().ok_or_else(|| self.wrong_kind(node, key, "a list"))?;
        Ok(elements.iter().map(|element| stated(slot.clone(), element)).collect())
    }

    fn wrong_kind(&self, node: &Node, key: &str, kind: &str) -> Diagnostic {
        let message = format!("{} has to be {kind}; mend this line, and run again", ticked(key));
        Diagnostic::new(Code::BrokenSettings, message).at(node.span.clone()).positioned_in(self.text)
    }

    /// The text after the `swaps`. The two entries of a swap have the same slot.
    pub fn revised(&self, layout: &SettingsLayout, swaps: &[Swap]) -> Result<String, Diagnostic> {
        let encoding = layout.place(Holds::Rules).and_then(|place| place.encoding);
        let member = |Setting { slot, value }: &Setting| {
            let mut parent = slot.path(layout);
            if matches!(slot, Slot::Rule(_)) && encoding.is_some_and(is_of_tables) {
                parent.pop();
                return Member { parent, key: None, value: rules::table_of(value.as_str().unwrap_or_default()) };
            }
            let key = if slot.is_list() { None } else { parent.pop() };
            Member { parent, key, value: value.clone() }
        };
        let mut edits = Edits::default();
        let is_in_map = |swap: &&Swap| {
            encoding == Some(Encoding::RuleMap)
                && swap.old.iter().chain(&swap.new).any(|it| it.slot.holds() == Holds::Rules)
        };
        let (in_map, others): (Vec<_>, Vec<_>) = swaps.iter().partition(is_in_map);
        if let Some(place) = layout.place(Holds::Rules).filter(|_| !in_map.is_empty()) {
            let old = self.value(&place.key);
            edits.add_difference(&keys_of(&place.key), old.as_ref(), &revised_map(old.as_ref(), &in_map));
        }
        for swap in others {
            match (&swap.old, &swap.new) {
                (Some(old), Some(new)) => edits.replaced.push((member(old), member(new).value)),
                (Some(old), None) => edits.removed.push(member(old)),
                (None, new) => edits.added.extend(new.as_ref().map(member)),
            }
        }
        self.edited(&edits)
    }

    pub fn edited(&self, edits: &Edits) -> Result<String, Diagnostic> {
        self.data.edited(edits).map_err(|Fault { reason, .. }| {
            Diagnostic::new(Code::BrokenSettings, format!("this file takes no entry, because {reason}"))
        })
    }
}

fn is_of_tables(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::RuleTables | Encoding::PrefixRules)
}

fn revised_map(old: Option<&Value>, swaps: &[&Swap]) -> Value {
    let mut map = old.map(rules::map::as_map).unwrap_or_default();
    for old in swaps.iter().filter_map(|swap| swap.old.as_ref()) {
        rules::map::remove(&mut map, old.text());
    }
    for new in swaps.iter().filter_map(|swap| swap.new.as_ref()) {
        if let Slot::Rule(effect) = new.slot {
            rules::map::insert(&mut map, effect, new.text());
        }
    }
    map.into()
}

fn stated(slot: Slot, node: &Node) -> Stated {
    Stated { setting: Setting::new(slot, node.to_value()), span: node.span.clone() }
}

/// Whether a value is a rule in the encoding that maps tools to effects.
fn states_effect(node: &Node) -> bool {
    let is_effect = |node: &Node| node.as_str().is_some_and(|word| word.parse::<Effect>().is_ok());
    is_effect(node) || node.fields().is_some_and(|fields| fields.values().any(|field| is_effect(&field.node)))
}
