//! The entries that stand for no other host's entry, since a host's own files call for them.
//!
//! Their rows name the host itself as their source, so they never pass for originals, and go when their reason does.

use std::path::PathBuf;

use super::host_settings::{HostSettings, Keyed, Obstacle};
use super::ledger::Row;
use super::revision::{Revision, exposure};
use crate::collections::{HashSet, IndexSet};
use crate::discover::HostFolder;
use crate::disk::Disk;
use crate::host::Part;
use crate::item::mode;
use crate::plan::derived::DerivedFile;
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::settings::{Setting, Slot};

/// All such entries of one part in one host.
pub(crate) struct Need {
    /// Its id.
    pub host: String,
    pub part: Part,
    pub settings: Vec<Setting>,
    /// The files whose words are in them.
    pub sources: IndexSet<PathBuf>,
}

impl Need {
    pub fn of(folder: &HostFolder, part: Part) -> Self {
        Self { host: folder.host.id().to_owned(), part, settings: Vec::new(), sources: IndexSet::default() }
    }

    /// Whether the settings have all of the entries, and the host acts on them.
    pub fn is_met(&self, folder: &HostFolder, disk: &Disk) -> bool {
        let Some(host) = HostSettings::read(folder, &[], disk) else { return false };
        let lacks_bridge = host.bridge(true).is_some_and(|bridge| !disk.exists(&bridge.path));
        let is_void = self.part == Part::Hooks && (host.are_hooks_off || lacks_bridge);
        self.settings.is_empty() || (!is_void && host.revision_for(self).swaps.iter().all(|swap| swap.new.is_none()))
    }
}

/// Whether a hook that is added to the folder's settings would run.
pub(crate) fn takes_hooks(folder: &HostFolder, disk: &Disk) -> bool {
    HostSettings::read(folder, &[], disk).is_some_and(|it| !it.are_hooks_off && !it.unusable.contains_key(&Part::Hooks))
}

/// Whether the settings of `target` have its usual questions, or get them with the rules of one of the `sources`.
pub(crate) fn asks_by_settings(target: &HostFolder, sources: &[HostFolder], disk: &Disk) -> bool {
    let questions = &target.host.table.permissions.usual_questions;
    let usable =
        |folder| HostSettings::read(folder, &[], disk).filter(|it| !it.unusable.contains_key(&Part::Permissions));
    let Some(settings) = Some(target).filter(|_| !questions.is_empty()).and_then(usable) else { return false };
    let is_rule = |it: &&Keyed| matches!(it.setting.slot, Slot::Rule(_));
    let brings_them = |source: HostSettings| {
        let is_other_mode = |it: &Keyed| {
            it.setting.slot == Slot::Mode && mode::meaning(source.folder.host, it.setting.text()) != Some(mode::USUAL)
        };
        source.originals(Part::Permissions).any(|(it, _)| is_rule(&it))
            && !source.present().any(is_other_mode)
            && exposure(&settings, &source.files.keys().cloned().collect(), settings.files.keys(), disk).is_none()
    };
    questions.iter().all(|text| settings.present().filter(is_rule).any(|it| it.setting.text() == text))
        || sources.iter().filter(|it| it.host != target.host).filter_map(usable).any(brings_them)
}

impl<'s> HostSettings<'s> {
    pub(super) fn meet(&mut self, need: Need, context: &RunContext) -> Option<Outcome> {
        match self.unusable.get(&need.part) {
            Some(Obstacle::Fault(problem)) if !need.settings.is_empty() => {
                return Some(Outcome::of_problem(problem.clone()));
            }
            Some(_) => return None,
            None => {}
        }
        let revision = self.revision_for(&need);
        let changed = revision.swaps.iter().find_map(|swap| swap.new.as_ref().or(swap.old.as_ref()));
        let Some(path) = changed.map(|setting| self.path_of(setting)) else {
            self.set_rows(&need.host, need.part, revision.rows);
            return None;
        };
        let source = need.sources.first().unwrap_or(&path);
        if let Some(refusal) = exposure(self, &need.sources, [&path], &context.disk) {
            return Some(Outcome::of_problem((source.clone(), refusal)));
        }
        let is_new = self.files.get(&path).is_some_and(|file| file.text.is_none());
        let outcome = Outcome::new(source, if is_new { Status::Created } else { Status::Updated }, Vec::new());
        let diff = revision.diff(self, context, &path);
        self.revise(revision.swaps, &need.sources, false, &context.disk);
        self.set_rows(&need.host, need.part, revision.rows);
        Some(Outcome { destination: Some(path), diff, ..outcome })
    }

    /// An entry that a person has written or edited stays theirs.
    fn revision_for(&self, Need { host, part, settings, .. }: &Need) -> Revision {
        let mut revision = Revision::default();
        let wanted = Vec::from_iter(settings.iter().map(|setting| self.keyed(setting.clone())));
        let ours: HashSet<_> = self.rows(host, *part).map(|row| &row.key).collect();
        for row in self.rows(host, *part).filter(|row| wanted.iter().all(|entry| entry.key != row.key)) {
            self.get(&row.key).into_iter().for_each(|entry| revision.remove(entry.setting.clone()));
        }
        for entry in wanted {
            let present = self.at(&entry.key);
            let is_like = |own: &Keyed| own.key.at == entry.key.at && own.setting.runs_adapter_for("agents");
            if present.into_iter().chain(self.present().filter(|it| is_like(it))).any(|it| !ours.contains(&it.key)) {
                continue;
            }
            if present.is_none_or(|present| present.key != entry.key) {
                revision.add(entry.setting);
            }
            revision.rows.push(Row::new(host, *part, entry.key));
        }
        revision
    }

    /// The plugin that runs the hooks of a host which has none of its own.
    pub(super) fn bridge(&self, is_wanted: bool) -> Option<DerivedFile<'s>> {
        let (bridge, folder) = (self.layout.bridge.as_ref()?, self.folder);
        let hooks = self.path_for_new(&Slot::Hook(String::new()));
        let mut sources = self.files.get(&hooks).map(|file| file.sources.clone()).unwrap_or_default();
        sources.shift_insert(0, hooks);
        Some(DerivedFile {
            path: folder.path.join(&bridge.file),
            body: is_wanted.then(|| bridge.text.replace("LEVEL", &folder.level.to_string())),
            sources: sources.into_iter().collect(),
            base: &folder.base,
        })
    }
}
