//! One part of the settings on its way from one host to another: what the source's originals give.

use std::path::PathBuf;

use super::host_settings::{Entry, HostSettings, Keyed};
use super::ledger::Row;
use crate::collections::IndexSet;
use crate::convert::Converter;
use crate::host::setup::Holds;
use crate::host::{Level, Part};
use crate::settings::{Setting, SettingTranslation, Slot};

#[derive(Clone, Copy)]
pub(super) struct Direction<'d> {
    pub source: &'d HostSettings<'d>,
    pub target: &'d HostSettings<'d>,
    pub part: Part,
    pub converter: &'d Converter<'d>,
    /// For the opposite direction.
    pub back: &'d Converter<'d>,
}

/// An entry that the target should have.
#[derive(Clone)]
pub(super) struct Wanted {
    pub entry: Keyed,
    /// The source's entries that give it. A mode that the source only implies has none.
    pub originals: Vec<Keyed>,
    /// See [`Carried`].
    pub was: Option<String>,
    pub is_shared: bool,
}

impl Wanted {
    pub fn without_original(entry: Keyed) -> Self {
        Self { entry, originals: Vec::new(), was: None, is_shared: false }
    }
}

impl<'d> Direction<'d> {
    pub fn reversed(self) -> Self {
        Self { source: self.target, target: self.source, converter: self.back, back: self.converter, ..self }
    }

    pub fn translation(&self) -> SettingTranslation<'d> {
        let [from, to] = [self.source, self.target].map(|it| (it.folder.host, it.layout));
        SettingTranslation {
            from,
            to,
            level: self.source.folder.level,
            choices: &self.converter.choices,
            runs_hooks: !self.target.are_hooks_off,
            shares_hooks: self.shares_hooks(),
        }
    }

    /// Whether the target runs the hooks in the source's own file, and drops none of them.
    fn shares_hooks(&self) -> bool {
        let Some(shared) = self.target.layout.shared_hooks.as_ref().filter(|_| self.part != Part::Servers) else {
            return false;
        };
        let voids = |Keyed { setting: Setting { slot, value }, .. }: &Keyed| {
            let Slot::Hook(event) = slot else { return false };
            let mut handlers = value["hooks"].as_array().into_iter().flatten();
            (value["matcher"] == "" && shared.void_if_empty.contains(event))
                || handlers.any(|handler| shared.void_with.iter().any(|kind| handler["type"] == **kind))
        };
        self.source.folder.level == Level::Project
            && self.source.layout.place(Holds::Hooks).is_some_and(|place| place.project == shared.file)
            && !self.source.present().any(voids)
    }

    pub fn source_path(&self) -> PathBuf {
        self.source.main_path(self.part).unwrap_or_default()
    }

    pub fn target_path(&self) -> PathBuf {
        self.target.main_path(self.part).unwrap_or_default()
    }

    /// The source's files that have originals of the part.
    pub fn source_paths(&self) -> IndexSet<PathBuf> {
        let is_original = |entry: &&Entry| entry.now.as_ref().is_some_and(|it| self.source.is_original(it, self.part));
        let stated = self.source.entries.iter().filter(is_original).filter_map(|entry| entry.stated.as_ref());
        let stated: IndexSet<_> = stated.flat_map(|(_, paths)| paths).collect();
        let with_switches =
            self.source.switches.iter().filter(|_| self.part == Part::Permissions).map(|(path, _)| path.clone());
        stated.into_iter().cloned().chain(with_switches).collect()
    }

    /// The row for an entry of the target that stands for the `wanted` one.
    pub fn row(&self, entry: &Keyed, wanted: &Wanted) -> Row {
        let stands_for = (entry.key != wanted.entry.key).then(|| wanted.entry.key.sum.clone());
        Row { was: wanted.was.clone(), stands_for, ..Row::new(self.source.id(), self.part, entry.key.clone()) }
    }

    /// The hook, the server or the mode of the target's that stands for one of the source's.
    pub fn counterpart(&self, setting: &Setting) -> Option<Setting> {
        self.translation().carry(setting).settings.pop()
    }
}
