//! The steps that bring one part of the settings from one host to another.

use std::path::{Path, PathBuf};

use super::ledger::{self, LEDGER_FILE, Row};
use super::private::private_settings;
use super::revision::{Reviser, Revision, Wanted};
use super::side::Side;
use super::summary::{gathered, one_for_each_file};
use crate::collections::HashSet;
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, position, ticked};
use crate::discover::HostFolder;
use crate::files::write::{self, unwritable};
use crate::files::{Problem, git, real_path};
use crate::host::{Level, Part};
use crate::plan::outcome::{Drift, Outcome, Status};
use crate::plan::policy::Policy;
use crate::settings::{Carried, Setting, SettingsFile, Slot, Stated, Translation};

pub(crate) struct Transfer<'t> {
    pub from: &'t HostFolder<'t>,
    pub to: &'t HostFolder<'t>,
    pub converter: &'t Converter<'t>,
    pub policy: &'t Policy,
    pub prunes: bool,
    /// Whether a file that the target lacks gets back the originals of the source's entries, as on a new machine.
    pub restores: bool,
}

impl Transfer<'_> {
    /// Each of the `parts` is carried whole or not at all.
    pub fn run(&self, parts: &[Part]) -> Vec<Outcome> {
        let parts = Part::IN_SETTINGS.into_iter().filter(|part| parts.contains(part));
        // This has to be known before one part makes the file that the next goes into.
        let parts: Vec<_> = parts.map(|part| (part, self.restores && self.lacks_file_for(part))).collect();
        let mut outcomes = Vec::new();
        for (part, restores) in parts {
            let private = self
                .policy
                .environment
                .iter()
                .flat_map(|it| private_settings(it, self.from, self.to.host, part, &self.policy.disk));
            outcomes.extend(private.map(Outcome::of_problem));
            match self.open(part) {
                Ok(transfer) => outcomes.extend(transfer.and_then(|transfer| transfer.carry(restores))),
                Err(problem) => outcomes.push(Outcome::of_problem(problem)),
            }
        }
        one_for_each_file(outcomes)
    }

    /// How many of the source's entries of a part have not reached the target.
    pub fn pending(&self, part: Part) -> usize {
        let Ok(Some(transfer)) = self.open(part) else { return 0 };
        let is_pending = |(stated, carried): &(&Stated, Carried)| {
            let is_missing = |setting| !transfer.target.settings.contains_key(&transfer.target.key(setting));
            let is_lacking = carried.settings.iter().any(is_missing) || carried.losses.iter().any(Diagnostic::is_error);
            is_lacking && !matches!(stated.setting.slot, Slot::Mode | Slot::ServerOff)
        };
        transfer.carried().filter(is_pending).count()
    }

    fn lacks_file_for(&self, part: Part) -> bool {
        self.to.host.table.settings.as_ref().is_some_and(|layout| !self.to.settings_file(layout, part).exists())
    }

    /// There is none if a host has no settings.
    fn open(&self, part: Part) -> Result<Option<PartTransfer<'_>>, Problem> {
        let (from, to, disk) = (self.from, self.to, &self.policy.disk);
        let Some((old, new)) = from.host.table.settings.as_ref().zip(to.host.table.settings.as_ref()) else {
            return Ok(None);
        };
        let translation = Translation {
            from: (from.host, old),
            to: (to.host, new),
            level: from.level,
            choices: &self.converter.choices,
        };
        let (path, destination) = (from.settings_file(old, part), to.settings_file(new, part));
        if real_path(&path) == real_path(&destination) {
            let message = format!(
                "{} is a link to this file, and the hosts read settings differently; replace the link by a file",
                destination.display()
            );
            return Err((path, Diagnostic::new(Code::Conflict, message)));
        }
        let (source, target) = (Side::read(from, old, part, disk)?, Side::read(to, new, part, disk)?);
        Ok(Some(PartTransfer { transfer: self, part, source, target, translation }))
    }
}

/// One part on its way.
struct PartTransfer<'p> {
    transfer: &'p Transfer<'p>,
    part: Part,
    source: Side<'p>,
    target: Side<'p>,
    translation: Translation<'p>,
}

impl PartTransfer<'_> {
    fn carry(&self, restores: bool) -> Option<Outcome> {
        let Transfer { policy, converter, prunes, .. } = *self.transfer;
        let (path, destination) = (self.file_on(&self.source), self.file_on(&self.target));
        let (mut wanted, mut diagnostics) = self.wanted();
        wanted.extend(self.lost_originals().filter(|_| restores));
        if let Some(warning) = self.exposure().filter(|_| !wanted.is_empty()) {
            return Some(Outcome::of_problem((path, warning)));
        }
        diagnostics.extend(self.hooks_off().filter(|_| !wanted.is_empty()));
        // A file with nothing in it may be halfway through a save.
        let removes = prunes || self.source.text(&path).is_some_and(|text| !text.trim().is_empty());
        let from = self.source.folder.host.id();
        let is_idle = wanted.is_empty();
        let mut revision =
            Reviser { target: &self.target, from, part: self.part, force: policy.force, removes }.revise(wanted);

        diagnostics.append(&mut revision.diagnostics);
        converter.weigh_widening(&mut diagnostics);
        let is_admitted = policy.admits(&mut diagnostics);
        if is_idle && revision.removed.is_empty() && diagnostics.is_empty() {
            return None;
        }
        let mut outcome = Outcome::without_result(&path, diagnostics);
        if revision.has_conflict {
            outcome.status = Status::Conflict;
        } else if is_admitted {
            outcome = Outcome {
                destination: Some(destination),
                status: Status::Unchanged,
                drift: revision.keeps_orphan.then_some(Drift::OrphanEntries),
                ..outcome
            };
            if let Err((path, error)) = self.write(&revision, &mut outcome) {
                outcome = Outcome::without_result(&path, vec![error]);
            }
        }
        Some(outcome)
    }

    fn file_on(&self, side: &Side) -> PathBuf {
        side.folder.settings_file(side.layout, self.part)
    }

    /// The source's own settings that have an effect, and that the target does not say already in its own words.
    fn carried(&self) -> impl Iterator<Item = (&Stated, Carried)> {
        let (source, back) = (&self.source, self.translation.reversed());
        // A rule that was copied by hand means less in the target, so it is no stand-in for its twin.
        let echoes_of = |Stated { setting, .. }: &Stated| {
            let is_twin = |echo: &Setting| matches!(echo.slot, Slot::Rule(_)) && echo == setting;
            Vec::from_iter(back.carry(setting).settings.into_iter().filter(|echo| !is_twin(echo)))
        };
        let echoes: HashSet<_> =
            self.target.originals().flat_map(echoes_of).map(|setting| source.key(&setting)).collect();
        let is_off = |setting: &Setting| match &setting.slot {
            Slot::Server(name) => {
                source.settings.contains_key(&source.key(&Setting::new(Slot::ServerOff, name.as_str())))
            }
            slot => slot.part() == Part::Hooks && source.are_hooks_off,
        };
        let own = source
            .originals()
            .filter(move |stated| !is_off(&stated.setting) && !echoes.contains(&source.key(&stated.setting)));
        own.map(|stated| (stated, self.translation.carry(&stated.setting)))
    }

    fn wanted(&self) -> (Vec<Wanted>, Vec<Diagnostic>) {
        let (mut wanted, mut of_rules, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for (stated, Carried { settings, was, losses }) in self.carried() {
            wanted.extend(settings.into_iter().map(|setting| self.result(setting, was.clone())));
            let losses = losses.into_iter().map(|loss| loss.at(stated.span.clone()));
            if matches!(stated.setting.slot, Slot::Rule(_)) { of_rules.extend(losses) } else { others.extend(losses) }
        }
        let has_rules = self.source.originals().any(|stated| matches!(stated.setting.slot, Slot::Rule(_)));
        let has_mode = self.source.settings.values().any(|stated| stated.setting.slot == Slot::Mode);
        if let Some(mode) = self.translation.unstated_mode().filter(|_| has_rules && !has_mode) {
            for setting in self.translation.carry(&mode).settings {
                let (name, to) = (ticked(setting.text()), self.target.folder.host);
                let message = format!(
                    "this file sets no mode, so {to} gets {name} at this level, since its own default asks less often"
                );
                others.push(Diagnostic::new(Code::EnforcedDifferently, message).about("session's mode"));
                wanted.push(self.result(setting, None));
            }
        }
        let text = self.source.text(&self.file_on(&self.source)).unwrap_or_default();
        position(&mut of_rules, text);
        position(&mut others, text);
        for (path, limits) in &self.source.uncarried_limits {
            let is_here = *path == self.file_on(&self.source);
            let placed = |limit: Diagnostic| {
                if is_here { limit.positioned_in(text) } else { Diagnostic { span: None, ..limit } }
            };
            others.extend(limits.iter().cloned().map(placed));
        }
        (wanted, gathered(of_rules).chain(others).collect())
    }

    fn result(&self, setting: Setting, was: Option<String>) -> Wanted {
        let row =
            Row { from: self.source.folder.host.id().to_owned(), part: self.part, key: self.target.key(&setting), was };
        Wanted { setting, row: Some(row) }
    }

    /// The originals of the source's entries that came from the target.
    fn lost_originals(&self) -> impl Iterator<Item = Wanted> {
        let restored = |Stated { setting, .. }: &Stated| {
            let row = self.source.row_of(setting).filter(|row| row.from == self.target.folder.host.id())?;
            Some(self.translation.restore(setting, row.was.as_deref()))
        };
        self.source.settings.values().filter_map(restored).flatten().map(|setting| Wanted { setting, row: None })
    }

    fn exposure(&self) -> Option<Diagnostic> {
        let (source, destination) = (self.file_on(&self.source), self.file_on(&self.target));
        let message = format!(
            "git ignores this file and would commit {}, so its {} are not carried over",
            destination.display(),
            self.part
        );
        (self.source.folder.level == Level::Project && git::would_expose(&source, &destination))
            .then(|| Diagnostic::new(Code::KeptPrivate, message))
    }

    fn hooks_off(&self) -> Option<Diagnostic> {
        let message = format!("{} switches all hooks off, so these will not run", self.file_on(&self.target).display());
        (self.part == Part::Hooks && self.target.are_hooks_off).then(|| Diagnostic::new(Code::HookChanged, message))
    }

    fn write(&self, revision: &Revision, outcome: &mut Outcome) -> Result<(), Problem> {
        let (policy, target) = (self.transfer.policy, &self.target);
        for (path, old) in &target.texts {
            let here =
                |all: &[Setting]| Vec::from_iter(all.iter().filter(|it| target.file_of(&it.slot) == *path).cloned());
            let (removed, added) = (here(&revision.removed), here(&revision.added));
            if removed.is_empty() && added.is_empty() {
                continue;
            }
            let file = SettingsFile::parse(target.folder.host, target.layout, old.as_deref().unwrap_or_default());
            let new = file.and_then(|file| file.revised(&removed, &added)).map_err(|error| (path.clone(), error))?;
            if revision.needs_backup && policy.writes() {
                outcome
                    .diagnostics
                    .push(write::back_up(path).map_err(|error| (path.clone(), unwritable(path, error)))?);
            }
            self.put(path, old.as_deref(), &new)?;
            if outcome.status == Status::Unchanged {
                outcome.destination = Some(path.clone());
            }
            outcome.status = if old.is_none() { Status::Created } else { Status::Updated };
            let (before, after) = (self.listing(&[removed, here(&revision.replaced)].concat()), self.listing(&added));
            if let Some(diff) = policy.diff((path, &before), (path, &after)) {
                outcome.diff.get_or_insert_default().push_str(&diff);
            }
        }
        self.write_ledger(&revision.rows)
    }

    fn write_ledger(&self, own: &[Row]) -> Result<(), Problem> {
        let Side { rows: old, ledger, folder, .. } = &self.target;
        let others = old.iter().filter(|row| row.from != self.source.folder.host.id() || row.part != self.part);
        let mut rows: Vec<_> = others.chain(own).cloned().collect();
        rows.sort_by(|one, other| (one.part, &one.from).cmp(&(other.part, &other.from)));
        if rows == *old {
            Ok(())
        } else {
            self.put(&folder.path.join(LEDGER_FILE), ledger.as_deref(), &ledger::text(&rows))
        }
    }

    fn put(&self, path: &Path, old: Option<&str>, new: &str) -> Result<(), Problem> {
        let written = self.transfer.policy.disk.put(path, old, new, &self.file_on(&self.source));
        written.map_err(|error| (path.to_owned(), unwritable(path, error)))
    }

    /// A diff shows the entries alone, since the lines around them may hold secrets.
    fn listing(&self, settings: &[Setting]) -> String {
        settings.iter().map(|setting| format!("{}: {:#}\n", self.target.key(setting).at, setting.masked())).collect()
    }
}
