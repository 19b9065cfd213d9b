//! One part of the settings on its way from one host to another: what the source's originals give.

use std::path::PathBuf;

use super::host_settings::{HostSettings, Keyed};
use super::ledger::Row;
use crate::collections::{IndexMap, IndexSet};
use crate::convert::Converter;
use crate::host::Part;
use crate::settings::{Setting, SettingTranslation};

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
        }
    }

    pub fn source_path(&self) -> PathBuf {
        self.source.main_path(self.part).unwrap_or_default()
    }

    pub fn target_path(&self) -> PathBuf {
        self.target.main_path(self.part).unwrap_or_default()
    }

    /// The source's files that have originals of the part.
    pub fn source_paths(&self) -> IndexSet<PathBuf> {
        let places: IndexMap<_, _> =
            self.source.originals(self.part).map(|(it, _)| (&it.key.at, &it.setting.slot)).collect();
        let with_switches =
            self.source.switches.iter().filter(|_| self.part == Part::Permissions).map(|(path, _)| path.clone());
        places.values().map(|slot| self.source.path_of(slot)).chain(with_switches).collect()
    }

    /// The row for an entry of the target that stands for the `wanted` one.
    pub fn row(&self, entry: &Keyed, wanted: &Wanted) -> Row {
        Row {
            from: self.source.id().to_owned(),
            part: self.part,
            key: entry.key.clone(),
            was: wanted.was.clone(),
            stands_for: (entry.key != wanted.entry.key).then(|| wanted.entry.key.sum.clone()),
            adopted: false,
            pending: false,
        }
    }

    /// The hook, the server or the mode of the target's that stands for one of the source's.
    pub fn counterpart(&self, setting: &Setting) -> Option<Setting> {
        self.translation().carry(setting).settings.pop()
    }
}
