//! One part of the settings on its way from one host to another: what the source's originals give.

use std::path::PathBuf;

use super::host_settings::{HostSettings, Keyed};
use super::ledger::{LeftOut, Row};
use super::summary::gathered;
use crate::collections::{IndexMap, IndexSet};
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, position, ticked};
use crate::host::Part;
use crate::item::policy::Effect;
use crate::settings::{Carried, Setting, SettingTranslation, Slot};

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

#[derive(Default)]
pub(super) struct Translated {
    pub wanted: Vec<Wanted>,
    pub losses: Vec<Diagnostic>,
    pub left_out: Vec<LeftOut>,
}

impl<'d> Direction<'d> {
    pub fn reversed(self) -> Self {
        Self { source: self.target, target: self.source, converter: self.back, back: self.converter, ..self }
    }

    pub fn translation(&self) -> SettingTranslation<'d> {
        let [from, to] = [self.source, self.target].map(|it| (it.folder.host, it.layout));
        SettingTranslation { from, to, level: self.source.folder.level, choices: &self.converter.choices }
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
        places.values().map(|slot| self.source.path_of(slot)).collect()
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

    pub fn translate(&self) -> Translated {
        let (translation, mut translated) = (self.translation(), Translated::default());
        let (mut by_key, mut of_rules) = (IndexMap::<_, Wanted>::default(), Vec::new());
        for (original, span) in self.source.originals(self.part).filter(|(it, _)| !self.is_off(&it.setting)) {
            let Carried { settings, was, losses, is_shared } =
                self.with_copy_by_hand(original, translation.carry(&original.setting));
            // A server's entry may hold a key, and a ledger is no place for that.
            if settings.is_empty() && !matches!(original.setting.slot, Slot::Server(_)) {
                let (from, at, value) =
                    (self.source.id().to_owned(), original.key.at.clone(), original.setting.value.clone());
                translated.left_out.push(LeftOut { from, part: self.part, at, value });
            }
            for entry in settings.into_iter().map(|setting| self.target.keyed(setting)) {
                let new = Wanted { entry: entry.clone(), originals: Vec::new(), was: was.clone(), is_shared };
                by_key.entry(entry.key).or_insert(new).originals.push(original.clone());
            }
            let losses = losses.into_iter().map(|loss| Diagnostic { span: span.clone(), ..loss });
            match original.setting.slot {
                Slot::Rule(_) => of_rules.extend(losses),
                _ => translated.losses.extend(losses),
            }
        }
        translated.wanted.extend(by_key.into_values());
        self.add_implied_mode(&mut translated);
        translated.losses = self.positioned(of_rules, translated.losses);
        translated
    }

    /// How many of the source's originals have not reached the target.
    pub fn count_lacking(&self) -> usize {
        let is_lacking = |setting: &Setting| {
            let Carried { settings, losses, is_shared, .. } = self.translation().carry(setting);
            let is_missing = |setting| self.target.get(&self.target.keyed(setting).key).is_none();
            !is_shared && (settings.into_iter().any(is_missing) || losses.iter().any(Diagnostic::is_error))
        };
        let originals = self.source.originals(self.part).map(|(original, _)| &original.setting);
        originals
            .filter(|it| !matches!(it.slot, Slot::Mode | Slot::ServerOff) && !self.is_off(it) && is_lacking(it))
            .count()
    }

    /// An approval that the target would read otherwise is not written there. If a person has, the two are tied all the same.
    fn with_copy_by_hand(&self, original: &Keyed, carried: Carried) -> Carried {
        let is_unwritten = original.setting.slot == Slot::Rule(Effect::Allow) && carried.settings.is_empty();
        if is_unwritten && self.target.get(&self.target.keyed(original.setting.clone()).key).is_some() {
            return Carried { settings: vec![original.setting.clone()], is_shared: true, ..Carried::default() };
        }
        carried
    }

    /// Whether the target lacks anything that the source's originals give.
    pub fn would_add(&self) -> bool {
        self.translate().wanted.iter().any(|wanted| !wanted.is_shared && self.target.at(&wanted.entry.key).is_none())
    }

    fn is_off(&self, setting: &Setting) -> bool {
        match &setting.slot {
            Slot::Server(name) => {
                self.source.get(&self.source.keyed(Setting::new(Slot::ServerOff, name.as_str())).key).is_some()
            }
            Slot::Hook(_) => self.source.are_hooks_off,
            _ => false,
        }
    }

    /// Rules count on a mode, and the target's own default may ask less often.
    fn add_implied_mode(&self, translated: &mut Translated) {
        let has_rules =
            |host: &HostSettings| host.originals(self.part).any(|(it, _)| matches!(it.setting.slot, Slot::Rule(_)));
        let mode_at = Slot::Mode.path(self.target.layout).join(".");
        // Once it is there, it also stays for the target's own rules, lest narrowing a rule loosen the session.
        let is_there = self.target.rows(self.source.id(), self.part).any(|row| row.key.at == mode_at);
        let has_rules = has_rules(self.source) || (is_there && has_rules(self.target));
        let Some(mode) = self.translation().unstated_mode() else { return };
        if !has_rules || self.source.at(&self.source.keyed(mode.clone()).key).is_some() {
            return;
        }
        let Some(setting) = self.counterpart(&mode) else { return };
        let (name, to) = (ticked(setting.text()), self.target.folder.host);
        let message =
            format!("this file sets no mode, so {to} gets {name} at this level, since its own default asks less often");
        translated.losses.push(Diagnostic::new(Code::EnforcedDifferently, message).about("session's mode"));
        translated.wanted.push(Wanted {
            entry: self.target.keyed(setting),
            originals: Vec::new(),
            was: None,
            is_shared: false,
        });
    }

    /// The findings with their lines in the source's main file, and with those on its other limits.
    fn positioned(&self, mut of_rules: Vec<Diagnostic>, mut others: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let text = self.source.main_file(self.part).and_then(|file| file.text.as_deref()).unwrap_or_default();
        for (_, path, limit) in self.source.uncarried_limits.iter().filter(|(part, ..)| *part == self.part) {
            let span = if *path == self.source_path() { limit.span.clone() } else { None };
            others.push(Diagnostic { span, ..limit.clone() });
        }
        position(&mut of_rules, text);
        position(&mut others, text);
        gathered(of_rules).chain(others).collect()
    }
}
