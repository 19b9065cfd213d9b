//! One host's settings at one level, with their ledger, as a run reads and changes them in memory.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::ledger::{Key, Ledger, LedgerFile, LeftOut, Row};
use crate::collections::{HashMap, HashSet, IndexMap, IndexSet};
use crate::diagnostic::Diagnostic;
use crate::discover::HostFolder;
use crate::disk::Disk;
use crate::document::container::Container;
use crate::files::Problem;
use crate::host::Part;
use crate::host::setup::{Place, SettingsLayout};
use crate::settings::{MAX_SETTINGS_BYTES, RULES_FILE, Setting, SettingsFile, Slot, Stated, StoredRules, Swap, Switch};

pub(super) struct HostSettings<'s> {
    pub folder: &'s HostFolder<'s>,
    pub layout: &'s SettingsLayout,
    pub files: IndexMap<PathBuf, File>,
    pub unusable: HashMap<Part, Obstacle>,
    /// Each with its file.
    pub switches: Vec<(PathBuf, Switch<'s>)>,
    /// The text of the file with the rules that the adapter enforces here, and what it is to say.
    pub rules_text: Option<String>,
    pub stored_rules: StoredRules,
    pub rules_sources: IndexSet<PathBuf>,
    pub are_hooks_off: bool,
    /// Entries without a row that are edits of results all the same, and so no originals.
    pub edited_results: HashSet<Key>,
    /// The shared file and the local one.
    pub ledger_files: Option<[LedgerFile; 2]>,
    /// The files whose words may be in the ledger.
    pub ledger_sources: IndexSet<PathBuf>,
    pub entries: Vec<Entry>,
    by_key: HashMap<Key, usize>,
    /// Those that are in no list.
    by_place: HashMap<String, usize>,
    ledger: Ledger,
    listed_keys: HashSet<Key>,
    listed_places: HashSet<String>,
}

/// Why a part cannot be used.
#[derive(Clone)]
pub(super) enum Obstacle {
    /// The configuration excludes one of its files.
    Excluded,
    Fault(Problem),
}

pub(super) struct File {
    pub container: Container,
    pub text: Option<String>,
    /// The file in which the host has kept the text that it could not parse.
    pub broken_copy: Option<PathBuf>,
    /// The files that its changes come from.
    pub sources: IndexSet<PathBuf>,
    pub becomes_private: bool,
    pub needs_backup: bool,
}

impl File {
    /// Whether what it lacks was removed on purpose. A file with nothing in it may be halfway through a save.
    pub fn tells_of_removals(&self) -> bool {
        self.text.as_ref().is_some_and(|text| !text.trim().is_empty()) && self.broken_copy.is_none()
    }
}

/// One spot in a file.
pub(super) struct Entry {
    /// What the file has there, and how many times in that list.
    pub stated: Option<(Setting, usize)>,
    pub span: Option<Range<usize>>,
    /// What it is to have.
    pub now: Option<Keyed>,
}

#[derive(Clone)]
pub(super) struct Keyed {
    pub key: Key,
    pub setting: Setting,
}

impl<'s> HostSettings<'s> {
    /// None for a host that has no settings.
    pub fn read(folder: &'s HostFolder<'s>, disk: &Disk) -> Option<Self> {
        let mut settings = Self {
            folder,
            layout: folder.host.table.settings.as_ref()?,
            files: IndexMap::default(),
            unusable: HashMap::default(),
            switches: Vec::new(),
            rules_text: disk.read_up_to(&folder.path.join(RULES_FILE), MAX_SETTINGS_BYTES).ok().flatten(),
            stored_rules: StoredRules::default(),
            rules_sources: IndexSet::default(),
            are_hooks_off: false,
            edited_results: HashSet::default(),
            ledger_files: None,
            ledger_sources: IndexSet::default(),
            entries: Vec::new(),
            by_key: HashMap::default(),
            by_place: HashMap::default(),
            ledger: Ledger::default(),
            listed_keys: HashSet::default(),
            listed_places: HashSet::default(),
        };
        let mut by_file: IndexMap<_, Vec<_>> = IndexMap::default();
        for place in &settings.layout.places {
            by_file.entry(folder.settings_file(place)).or_default().push(place);
        }
        for (path, places) in by_file {
            let obstacle = match disk.excludes(&path) {
                true => Some(Obstacle::Excluded),
                false => settings.read_file(&path, &places, disk).err().map(|error| Obstacle::Fault((path, error))),
            };
            if let Some(obstacle) = obstacle {
                settings.unusable.extend(places.iter().map(|place| (place.holds.part(), obstacle.clone())));
            }
        }
        settings.read_ledger(disk);
        // It is made from the settings alone, so a damaged one is simply written anew.
        settings.stored_rules =
            settings.rules_text.as_deref().and_then(|it| StoredRules::parse(it).ok()).unwrap_or_default();
        Some(settings)
    }

    fn read_file(&mut self, path: &Path, places: &[&Place], disk: &Disk) -> Result<(), Diagnostic> {
        let container = places.first().map(|place| place.container).unwrap_or_default();
        let text = disk.read_up_to(path, MAX_SETTINGS_BYTES)?;
        let file = SettingsFile::parse(self.folder.host, container, text.as_deref().unwrap_or_default())?;
        for place in places {
            match file.settings(place) {
                Ok(stated) => stated.into_iter().for_each(|stated| self.add_stated(stated)),
                Err(error) => drop(self.unusable.insert(place.holds.part(), Obstacle::Fault((path.to_owned(), error)))),
            }
        }
        self.are_hooks_off |= self.layout.hooks_off.as_ref().is_some_and(|key| file.value(key) == Some(true.into()));
        self.switches.extend(Switch::all_in(&file, &self.layout.switches).into_iter().map(|it| (path.to_owned(), it)));
        let suffix = self.layout.broken_copy_suffix.as_ref();
        let broken_copy =
            suffix.map(|it| path.with_added_extension(it.trim_start_matches('.'))).filter(|it| it.exists());
        let file = File {
            container,
            text,
            broken_copy,
            sources: IndexSet::default(),
            becomes_private: false,
            needs_backup: false,
        };
        self.files.insert(path.to_owned(), file);
        Ok(())
    }

    fn add_stated(&mut self, Stated { setting, span }: Stated) {
        let now = self.keyed(setting.clone());
        match self.by_key.get(&now.key).and_then(|&index| self.entries[index].stated.as_mut()) {
            Some((_, count)) => *count += 1,
            None => {
                self.entries.push(Entry { stated: Some((setting, 1)), span: Some(span), now: None });
                self.put(self.entries.len() - 1, now);
            }
        }
    }

    fn read_ledger(&mut self, disk: &Disk) {
        match LedgerFile::read_both(&self.folder.path, disk) {
            Ok(files) if disk.excludes(&files[0].path) => {
                self.unusable.extend(Part::IN_SETTINGS.map(|part| (part, Obstacle::Excluded)))
            }
            Ok(files) => {
                for file in &files {
                    self.ledger.left_out.extend(file.ledger.left_out.iter().cloned());
                    self.add_rows(file.ledger.rows.iter().cloned());
                }
                self.ledger_files = Some(files);
            }
            Err(problem) => {
                self.unusable.extend(Part::IN_SETTINGS.map(|part| (part, Obstacle::Fault(problem.clone()))))
            }
        }
    }

    pub fn id(&self) -> &str {
        self.folder.host.id()
    }

    pub fn keyed(&self, setting: Setting) -> Keyed {
        Keyed { key: Key::of(self.layout, &setting), setting }
    }

    pub fn path_of(&self, slot: &Slot) -> PathBuf {
        self.layout.place(slot.holds()).map(|place| self.folder.settings_file(place)).unwrap_or_default()
    }

    /// Whether the entry of a row belongs in the file at `path`.
    pub fn holds(&self, path: &Path, row: &Row) -> bool {
        let mut places = self.layout.places.iter().filter(|place| row.key.at.starts_with(&place.key));
        places.any(|place| self.folder.settings_file(place) == path)
    }

    /// The file that has most of a part.
    pub fn main_path(&self, part: Part) -> Option<PathBuf> {
        self.layout.places_of(part).next().map(|place| self.folder.settings_file(place))
    }

    pub fn main_file(&self, part: Part) -> Option<&File> {
        self.files.get(&self.main_path(part)?)
    }

    pub fn get(&self, key: &Key) -> Option<&Keyed> {
        self.entries[*self.by_key.get(key)?].now.as_ref()
    }

    /// The entry with this key, or else the one that has its place, if that is in no list.
    pub fn at(&self, key: &Key) -> Option<&Keyed> {
        self.get(key).or_else(|| self.entries[*self.by_place.get(&key.at)?].now.as_ref())
    }

    /// An entry that is in no list stays a result when it is edited.
    pub fn is_result(&self, Keyed { key, setting }: &Keyed) -> bool {
        if setting.slot.is_list() { self.listed_keys.contains(key) } else { self.listed_places.contains(&key.at) }
    }

    /// The entries that someone wrote for this host, each with its span in its file.
    pub fn originals(&self, part: Part) -> impl Iterator<Item = (&Keyed, Option<Range<usize>>)> {
        let entries = self.entries.iter().filter_map(|entry| Some((entry.now.as_ref()?, entry.span.clone())));
        entries.filter(move |(it, _)| {
            it.setting.slot.part() == part && !self.is_result(it) && !self.edited_results.contains(&it.key)
        })
    }

    pub fn apply(&mut self, Swap { old, new }: Swap) {
        let old = old.map(|old| self.keyed(old));
        let mut spot = old.as_ref().and_then(|old| self.by_key.remove(&old.key));
        if let Some(gone) = spot.and_then(|index| self.entries[index].now.take()) {
            self.by_place.remove(&gone.key.at);
        }
        let Some(new) = new.map(|new| self.keyed(new)).filter(|new| self.get(&new.key).is_none()) else { return };
        if old.is_none_or(|old| old.key.at != new.key.at) {
            spot = None;
        }
        let spot = spot.unwrap_or_else(|| {
            self.entries.push(Entry { stated: None, span: None, now: None });
            self.entries.len() - 1
        });
        self.put(spot, new);
    }

    fn put(&mut self, spot: usize, new: Keyed) {
        self.by_key.insert(new.key.clone(), spot);
        if !new.setting.slot.is_list() {
            self.by_place.insert(new.key.at.clone(), spot);
        }
        self.entries[spot].now = Some(new);
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn rows(&self, from: &str, part: Part) -> impl Iterator<Item = &Row> {
        self.ledger.rows.iter().filter(move |row| row.from == from && row.part == part)
    }

    /// Passes over a row that is there already, and a pending one whose entry is not.
    pub fn add_rows(&mut self, rows: impl IntoIterator<Item = Row>) {
        for mut row in rows {
            if row.pending && !self.unusable.contains_key(&row.part) {
                if self.get(&row.key).is_none() {
                    continue;
                }
                row.pending = false;
            }
            if self.listed_keys.insert(row.key.clone()) {
                self.listed_places.insert(row.key.at.clone());
                self.ledger.rows.push(row);
            }
        }
    }

    pub fn set_rows(&mut self, from: &str, part: Part, rows: Vec<Row>) {
        let mut all = std::mem::take(&mut self.ledger.rows);
        all.retain(|row| row.from != from || row.part != part);
        all.extend(rows);
        all.sort_by(|one, other| (one.part, &one.from).cmp(&(other.part, &other.from)));
        self.listed_keys.clear();
        self.listed_places.clear();
        self.add_rows(all);
    }

    pub fn set_left_out(&mut self, from: &str, part: Part, originals: Vec<LeftOut>) {
        let all = &mut self.ledger.left_out;
        all.retain(|original| original.from != from || original.part != part);
        all.extend(originals);
        all.sort_by(|one, other| (one.part, &one.from).cmp(&(other.part, &other.from)));
    }
}
