//! What all of the source's originals give in the target.

use super::direction::{Direction, Wanted};
use super::enforcing::Rendering;
use super::host_settings::{HostSettings, Keyed};
use super::ledger::LeftOut;
use super::summary::gathered;
use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic, position, ticked};
use crate::host::Part;
use crate::item::policy::Effect;
use crate::settings::{Carried, Setting, SettingTranslation, Slot, StoredRule, is_off};

#[derive(Default)]
pub(super) struct Translated {
    pub wanted: Vec<Wanted>,
    pub losses: Vec<Diagnostic>,
    pub left_out: Vec<LeftOut>,
    /// The rules for the adapter, if it has any to enforce.
    pub enforced: Option<Vec<StoredRule>>,
}

impl<'d> Direction<'d> {
    pub fn translate(&self) -> Translated {
        let (mut renderings, mut translated) = (self.renderings(), Translated::default());
        if self.part == Part::Permissions {
            self.withdraw_narrowed_approvals(&mut renderings);
            self.heed_exceptions(&mut renderings);
            self.fit_into_target(&mut renderings);
        }
        let lines = self.rules_hooks(&renderings);
        if !lines.is_empty() {
            translated.enforced = Some(self.enforced_rules(&renderings));
            let (from, to) = (self.source.folder.host, self.target.folder.host);
            let message = format!(
                "`agentconv hook` enforces what {to}'s rules cannot say of {from}'s, so whoever uses {to} here needs agentconv on the path"
            );
            translated.losses.push(Diagnostic::new(Code::HookAdapted, message).about("rules"));
        }
        translated.losses.extend(self.waking_of_dormant_rules(&renderings));
        let (mut by_key, mut of_rules) = (IndexMap::<_, Wanted>::default(), Vec::new());
        for Rendering { original, setting, span, carried } in renderings {
            let Carried { settings, was, losses, is_shared, .. } = self.with_copy_by_hand(&setting, carried);
            // A server's entry may hold a key, and a ledger is no place for that.
            if let Some(Keyed { key, setting }) =
                original.filter(|_| settings.is_empty() && !is_shared && !matches!(setting.slot, Slot::Server(_)))
            {
                let (from, at, value) = (self.source.id().to_owned(), key.at.clone(), setting.value.clone());
                translated.left_out.push(LeftOut { from, part: self.part, at, value });
            }
            for entry in settings.into_iter().map(|setting| self.target.keyed(setting)) {
                let new = Wanted { entry: entry.clone(), originals: Vec::new(), was: was.clone(), is_shared };
                by_key.entry(entry.key).or_insert(new).originals.extend(original.cloned());
            }
            let losses = losses.into_iter().map(|loss| Diagnostic { span: span.clone(), ..loss });
            match setting.slot {
                Slot::Rule(_) => of_rules.extend(losses),
                _ => translated.losses.extend(losses),
            }
        }
        translated.wanted.extend(by_key.into_values().chain(lines));
        self.add_implied_mode(&mut translated);
        translated.losses = self.positioned(of_rules, translated.losses);
        translated
    }

    /// How many of the source's originals have not reached the target.
    pub fn count_lacking(&self) -> usize {
        let is_enforced = self.target.stored_rules.rules.contains_key(self.source.id());
        let is_lacking = |setting: &Setting| {
            let Carried { settings, losses, is_shared, duty, .. } = self.translation().carry(setting);
            let is_missing = |setting| self.target.get(&self.target.keyed(setting).key).is_none();
            let is_short = settings.into_iter().any(is_missing) || duty.is_some() && !is_enforced;
            !is_shared && (is_short || losses.iter().any(Diagnostic::is_error))
        };
        let originals = self.source.originals(self.part).map(|(original, _)| &original.setting);
        originals
            .filter(|it| !matches!(it.slot, Slot::Mode | Slot::ServerOff) && !self.is_off(it) && is_lacking(it))
            .count()
    }

    /// The source's originals, and the rules that its switches stand for.
    fn renderings(&self) -> Vec<Rendering<'d>> {
        let (translation, mut renderings) = (self.translation(), Vec::new());
        for (original, span) in self.source.originals(self.part) {
            let (setting, mut carried) = (original.setting.clone(), self.carried(&translation, original));
            for Setting { slot, value } in &carried.settings {
                if let Slot::Server(name) = slot {
                    carried.losses.extend(self.target.merged_servers.objection(self.target.folder.host, name, value));
                }
            }
            match &setting.slot {
                // The target would start that server from the source's own file.
                Slot::Server(name) if self.is_stopped_by_switch(&setting) && translation.reads_sources_servers() => {
                    carried =
                        Carried { settings: vec![Setting::new(Slot::ServerOff, name.as_str())], ..Carried::default() };
                    renderings.push(Rendering { original: None, setting, span, carried });
                }
                _ if self.is_off(&setting) => {}
                _ => renderings.push(Rendering { original: Some(original), setting, span, carried }),
            }
        }
        for (_, switch) in self.source.switches.iter().filter(|_| self.part == Part::Permissions) {
            for rule in switch.denials(self.source.folder.host) {
                let setting = Setting::new(Slot::Rule(Effect::Deny), rule);
                let carried = translation.carry(&setting);
                renderings.push(Rendering { original: None, setting, span: Some(switch.span.clone()), carried });
            }
        }
        renderings
    }

    fn carried(&self, translation: &SettingTranslation, Keyed { key, setting }: &Keyed) -> Carried {
        let case = (self.target.id().to_owned(), key.clone(), translation.shares_hooks);
        self.source.carried.borrow_mut().entry(case).or_insert_with(|| translation.carry(setting)).clone()
    }

    /// An approval that the target would read otherwise is not written there. If a person has, the two are tied all the same.
    fn with_copy_by_hand(&self, original: &Setting, mut carried: Carried) -> Carried {
        let is_unwritten = original.slot == Slot::Rule(Effect::Allow) && carried.settings.is_empty();
        if is_unwritten && self.target.get(&self.target.keyed(original.clone()).key).is_some() {
            carried = Carried { settings: vec![original.clone()], is_shared: true, ..Carried::default() };
        }
        carried
    }

    /// Whether the target lacks anything that the source's originals give, or has it in another version.
    pub fn would_change(&self) -> bool {
        self.translate().wanted.iter().any(|wanted| !wanted.is_shared && self.target.get(&wanted.entry.key).is_none())
    }

    fn is_stopped_by_switch(&self, setting: &Setting) -> bool {
        let Slot::Server(name) = &setting.slot else { return false };
        self.source.switches.iter().any(|(_, switch)| switch.stops_server(name, &setting.value))
    }

    fn is_off(&self, setting: &Setting) -> bool {
        match &setting.slot {
            _ if self.is_stopped_by_switch(setting) => true,
            Slot::Server(_) if is_off(self.source.folder.host, &setting.value) => true,
            Slot::Rule(Effect::Allow) => self.source.are_rules_dormant(),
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
        translated.wanted.push(Wanted::without_original(self.target.keyed(setting)));
    }

    /// The findings with their lines in the source's main file, and with those on its other limits.
    fn positioned(&self, mut of_rules: Vec<Diagnostic>, mut others: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let text = self.source.main_file(self.part).and_then(|file| file.text.as_deref()).unwrap_or_default();
        if self.part == Part::Permissions {
            others.extend(self.source.switches.iter().filter_map(|(_, switch)| switch.loss()));
        }
        position(&mut of_rules, text);
        position(&mut others, text);
        gathered(of_rules).chain(others).collect()
    }
}
