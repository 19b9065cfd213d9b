//! What one host has of one part of its settings, at one level.

use std::path::{Path, PathBuf};

use super::ledger::{self, Key, LEDGER_FILE, Row};
use crate::collections::{HashMap, IndexMap};
use crate::diagnostic::Diagnostic;
use crate::discover::HostFolder;
use crate::files::Problem;
use crate::host::Part;
use crate::host::setup::SettingsLayout;
use crate::plan::disk::Disk;
use crate::settings::{Setting, SettingsFile, Slot, Stated};

pub(super) struct Side<'s> {
    pub folder: &'s HostFolder<'s>,
    pub layout: &'s SettingsLayout,
    /// The text of each file that can hold the part, if it is there.
    pub texts: IndexMap<PathBuf, Option<String>>,
    pub settings: IndexMap<Key, Stated>,
    pub are_hooks_off: bool,
    /// By the file that their spans point into.
    pub uncarried_limits: IndexMap<PathBuf, Vec<Diagnostic>>,
    /// The text of the ledger, and its rows of all parts.
    pub ledger: Option<String>,
    pub rows: Vec<Row>,
    /// The index of a row by its key, and by its place alone.
    by_key: HashMap<Key, usize>,
    by_place: HashMap<String, usize>,
}

impl<'s> Side<'s> {
    pub fn read(folder: &'s HostFolder, layout: &'s SettingsLayout, part: Part, disk: &Disk) -> Result<Self, Problem> {
        let path = folder.path.join(LEDGER_FILE);
        let (ledger, rows) = ledger::read(disk, &path).map_err(|error| (path, error))?;
        let by_key = rows.iter().enumerate().map(|(index, row)| (row.key.clone(), index)).collect();
        let by_place = rows.iter().enumerate().map(|(index, row)| (row.key.at.clone(), index)).collect();
        let (texts, settings, uncarried_limits) = Default::default();
        let mut side = Self {
            folder,
            layout,
            texts,
            settings,
            are_hooks_off: false,
            uncarried_limits,
            ledger,
            rows,
            by_key,
            by_place,
        };
        // The servers that are switched off are listed in the main file.
        for path in [part, Part::Hooks].map(|part| folder.settings_file(layout, part)) {
            side.add_file(&path, part, disk).map_err(|error| (path, error))?;
        }
        Ok(side)
    }

    fn add_file(&mut self, path: &Path, part: Part, disk: &Disk) -> Result<(), Diagnostic> {
        let text = disk.read_if_present(path)?;
        let file = SettingsFile::parse(self.folder.host, self.layout, text.as_deref().unwrap_or_default())?;
        self.are_hooks_off = file.value(self.layout.keys.hooks_off.split('.')) == Some(true.into());
        self.uncarried_limits.insert(path.to_owned(), file.uncarried_limits(part));
        for stated in file.settings(part)? {
            if self.file_of(&stated.setting.slot) == path {
                self.settings.entry(self.key(&stated.setting)).or_insert(stated);
            }
        }
        self.texts.insert(path.to_owned(), text);
        Ok(())
    }

    pub fn key(&self, setting: &Setting) -> Key {
        Key::of(self.layout, setting)
    }

    pub fn file_of(&self, slot: &Slot) -> PathBuf {
        self.folder.settings_file(self.layout, if *slot == Slot::ServerOff { Part::Hooks } else { slot.part() })
    }

    pub fn text(&self, path: &Path) -> Option<&str> {
        self.texts.get(path)?.as_deref()
    }

    /// The ledger's row for a setting that agentconv wrote. One that is not in a list stays ours when it is edited.
    pub fn row_of(&self, setting: &Setting) -> Option<&Row> {
        let key = self.key(setting);
        let index = if setting.slot.is_list() { self.by_key.get(&key) } else { self.by_place.get(&key.at) };
        self.rows.get(*index?)
    }

    /// The settings that someone wrote for this host.
    pub fn originals(&self) -> impl Iterator<Item = &Stated> {
        self.settings.values().filter(|stated| self.row_of(&stated.setting).is_none())
    }
}
