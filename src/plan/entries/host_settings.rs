//! One host's settings at one level, with their ledger, as a run reads and changes them in memory.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::ledger::{Key, Ledger, LedgerFile, LeftOut, Row};
use crate::collections::{HashMap, HashSet, IndexMap, IndexSet};
use crate::diagnostic::Diagnostic;
use crate::discover::{HostFolder, MergedServers};
use crate::disk::Disk;
use crate::document::container::Container;
use crate::files::Problem;
use crate::host::Part;
use crate::host::setup::{Holds, Place, SettingsLayout, SwitchMeaning};
use crate::settings::{
    Carried, MAX_SETTINGS_BYTES, RULES_FILE, Setting, SettingsFile, Slot, Stated, StoredRules, Swap, Switch,
};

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
    pub merged_servers: MergedServers,
    /// What each entry gives, by the target's id and whether that runs this host's hooks. Every step of a run asks again.
    pub carried: RefCell<HashMap<(String, Key, bool), Carried>>,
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
    pub holds: Vec<Holds>,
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
    /// What is there, and the file of each time that it stands in its list.
    pub stated: Option<(Setting, Vec<PathBuf>)>,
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
    /// None for a host that has no settings. What it reads in a file of one of its `neighbours` is that one's.
    pub fn read(folder: &'s HostFolder<'s>, neighbours: &[HostFolder], disk: &Disk) -> Option<Self> {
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
            merged_servers: MergedServers::default(),
            carried: RefCell::default(),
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
            let is_anothers = |path: &PathBuf| {
                let others = neighbours.iter().filter(|other| other.host != folder.host);
                others.filter_map(|it| Some(it.settings_file(it.host.place(place.holds)?))).any(|own| own == *path)
            };
            let own = folder.settings_file(place);
            for path in folder.settings_files(place).into_iter().filter(|path| *path == own || !is_anothers(path)) {
                by_file.entry(path).or_default().push(place);
            }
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
        // Rules need hooks where they go, and are narrowed by hooks where they come from.
        if let Some(obstacle) = settings.unusable.get(&Part::Hooks).cloned() {
            settings.unusable.entry(Part::Permissions).or_insert(obstacle);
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
                Ok(stated) => stated.into_iter().for_each(|stated| self.add_stated(path, stated)),
                Err(error) => drop(self.unusable.insert(place.holds.part(), Obstacle::Fault((path.to_owned(), error)))),
            }
        }
        self.are_hooks_off |= self.layout.hooks_off.as_ref().is_some_and(|key| file.value(key) == Some(true.into()));
        for switch in Switch::all_in(&file, &self.layout.switches) {
            self.are_hooks_off |= switch.row.means == SwitchMeaning::StopsHooks;
            // A file that holds only hooks has the key that stands for hooks in another.
            if places.iter().any(|place| place.holds != Holds::Hooks) {
                self.switches.push((path.to_owned(), switch));
            }
        }
        let suffix = self.layout.broken_copy_suffix.as_ref();
        let broken_copy =
            suffix.map(|it| path.with_added_extension(it.trim_start_matches('.'))).filter(|it| it.exists());
        let file = File {
            container,
            holds: places.iter().map(|place| place.holds).collect(),
            text,
            broken_copy,
            sources: IndexSet::default(),
            becomes_private: false,
            needs_backup: false,
        };
        self.files.insert(path.to_owned(), file);
        Ok(())
    }

    fn add_stated(&mut self, path: &Path, Stated { setting, span }: Stated) {
        let now = self.keyed(setting.clone());
        if let Some((_, paths)) = self.by_key.get(&now.key).and_then(|&index| self.entries[index].stated.as_mut()) {
            return paths.push(path.to_owned());
        }
        // Of two files that fill one place, the later wins.
        if let Some(loser) = self.by_place.get(&now.key.at).map(|&index| &mut self.entries[index]) {
            loser.stated = None;
            if let Some(lost) = loser.now.take() {
                self.by_key.remove(&lost.key);
            }
        }
        self.entries.push(Entry { stated: Some((setting, vec![path.to_owned()])), span: Some(span), now: None });
        self.put(self.entries.len() - 1, now);
    }

    fn read_ledger(&mut self, disk: &Disk) {
        match LedgerFile::read_both(&self.folder.path, disk) {
            Ok(files) if disk.excludes(&files[0].path) => {
                self.unusable.extend(Part::ALL.iter().map(|&part| (part, Obstacle::Excluded)))
            }
            Ok(files) => {
                for file in &files {
                    self.ledger.left_out.extend(file.ledger.left_out.iter().cloned());
                    self.add_rows(file.ledger.rows.iter().cloned());
                }
                self.ledger_files = Some(files);
            }
            Err(problem) => {
                self.unusable.extend(Part::ALL.iter().map(|&part| (part, Obstacle::Fault(problem.clone()))))
            }
        }
    }

    pub fn id(&self) -> &str {
        self.folder.host.id()
    }

    pub fn keyed(&self, setting: Setting) -> Keyed {
        Keyed { key: Key::of(self.layout, &setting), setting }
    }

    /// The file that has the entry, or that it goes into.
    pub fn path_of(&self, setting: &Setting) -> PathBuf {
        let key = Key::of(self.layout, setting);
        let entry = self.by_key.get(&key).or(self.by_place.get(&key.at)).map(|&index| &self.entries[index]);
        let stated = entry.and_then(|entry| entry.stated.as_ref()?.1.first().cloned());
        stated.unwrap_or_else(|| self.path_for_new(&setting.slot))
    }

    pub fn path_for_new(&self, slot: &Slot) -> PathBuf {
        let mut files = self.files.iter().filter(|(_, file)| file.holds.contains(&slot.holds()));
        match (files.next(), files.next()) {
            (Some((only, _)), None) => only.clone(),
            _ => self.layout.place(slot.holds()).map(|place| self.folder.settings_file(place)).unwrap_or_default(),
        }
    }

    /// Whether the entry of a row lies in the file at `path`.
    pub fn holds(&self, path: &Path, row: &Row) -> bool {
        self.at(&row.key).is_some_and(|entry| self.path_of(&entry.setting) == path)
    }

    /// The files that can have most entries of a part.
    pub fn files_of(&self, part: Part) -> impl Iterator<Item = (&PathBuf, &File)> {
        let holds = self.layout.main_place(part).map(|place| place.holds);
        self.files.iter().filter(move |(_, file)| holds.is_some_and(|holds| file.holds.contains(&holds)))
    }

    /// The first of those that is there, or else the one that gets new ones.
    pub fn main_path(&self, part: Part) -> Option<PathBuf> {
        let place = self.layout.main_place(part)?;
        let present = self.files_of(part).find(|(_, file)| file.text.is_some());
        Some(present.map_or_else(|| self.folder.settings_file(place), |(path, _)| path.clone()))
    }

    pub fn main_file(&self, part: Part) -> Option<&File> {
        self.files.get(&self.main_path(part)?)
    }

    /// Whether what the part lacks was removed on purpose.
    pub fn tells_of_removals(&self, part: Part) -> bool {
        self.files_of(part).any(|(_, file)| file.tells_of_removals())
    }

    /// All entries as they are to be.
    pub fn present(&self) -> impl Iterator<Item = &Keyed> {
        self.entries.iter().filter_map(|entry| entry.now.as_ref())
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
        entries.filter(move |(it, _)| self.is_original(it, part))
    }

    pub fn is_original(&self, entry: &Keyed, part: Part) -> bool {
        entry.setting.slot.part() == part && !self.is_result(entry) && !self.edited_results.contains(&entry.key)
    }

    /// Makes the `swaps`, which come from the files `sources`.
    pub fn revise(&mut self, swaps: Vec<Swap>, sources: &IndexSet<PathBuf>, needs_backup: bool, disk: &Disk) {
        let changed = swaps.iter().filter_map(|swap| swap.old.as_ref().or(swap.new.as_ref()));
        for path in HashSet::from_iter(changed.map(|setting| self.path_of(setting))) {
            let Some(file) = self.files.get_mut(&path) else { continue };
            file.becomes_private |= sources.iter().any(|source| disk.would_expose(source, &path));
            file.needs_backup |= needs_backup;
            file.sources.extend(sources.iter().cloned());
        }
        self.ledger_sources.extend(sources.iter().cloned());
        swaps.into_iter().for_each(|swap| self.apply(swap));
    }

    fn apply(&mut self, Swap { old, new }: Swap) {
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
