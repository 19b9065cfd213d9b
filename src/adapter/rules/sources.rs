//! The files that a line of rules reads.

use std::path::{Path, PathBuf};

use crate::adapter::event::Event;
use crate::adapter::side::Side;
use crate::encoding::{hooks, rules};
use crate::files;
use crate::host::protocol::AnswerRow;
use crate::host::setup::{Holds, Place};
use crate::host::{Host, Level};
use crate::item::policy::{Effect, Policy};
use crate::settings::{MAX_SETTINGS_BYTES, RULES_FILE, SettingsFile, Slot, StoredRule, StoredRules, Switch, Verb};

#[derive(Clone, Copy)]
pub(super) struct Sources<'s> {
    /// The host that the rules were written for.
    pub own: Host<'s>,
    pub running: Side<'s>,
    pub event: &'s Event,
}

/// What a line judges by.
#[derive(Default)]
pub(super) struct Rules {
    pub policy: Policy,
    /// The same without the rules that only make exceptions, if there are any.
    pub approving: Option<Policy>,
    /// That of the settings. An agent's own rules have none, and approve nothing.
    pub level: Option<Level>,
}

impl Rules {
    pub fn approving(&self) -> &Policy {
        self.approving.as_ref().unwrap_or(&self.policy)
    }
}

impl Sources<'_> {
    /// Those that are stored in the folder of `holder`. In a project, a person's own limits count too.
    pub fn rules(&self, holder: Host, level: Level, row: &AnswerRow) -> Result<Rules, String> {
        let path = self.event.folder(holder, level).ok_or("there is no home folder")?.path.join(RULES_FILE);
        let fault = |clause: &str| format!("{} {clause}", path.display());
        let text = files::read_up_to(&path, MAX_SETTINGS_BYTES).map_err(|error| fault(&error.message))?;
        let text = text.ok_or_else(|| fault("is missing; `agentconv sync --include permissions` writes it"))?;
        let stored = StoredRules::parse(&text).map_err(fault)?.rules.remove(self.own.id());
        let mut stored = stored.ok_or_else(|| fault(&format!("has no rules of {}", self.own)))?;

        let needs_approvals = row.approves_by_rules || self.running.host.table.permissions.are_approximate;
        stored.retain(|rule| rule.verb != Verb::Allow || needs_approvals || rules::has_exceptions(self.own));
        if level == Level::Project {
            stored.extend(self.personal_limits());
        }
        let policy = |is_wanted: &dyn Fn(&StoredRule) -> bool| {
            let wanted = stored.iter().filter(|rule| is_wanted(rule));
            rules::policy(self.own, wanted.map(|rule| (level, rule.verb.effect(), rule.text.as_str())))
        };
        let has_exceptions = stored.iter().any(|rule| rule.verb == Verb::Except);
        let approving = has_exceptions.then(|| policy(&|rule| rule.verb != Verb::Except));
        Ok(Rules { policy: policy(&|_| true), approving, level: Some(level) })
    }

    /// Its host passes over a file that it cannot parse.
    fn personal_limits(&self) -> Vec<StoredRule> {
        let read = |place: &Place| rules_in(self.own, place, &self.event.project.join(place.private.as_ref()?));
        let rules = self.own.place(Holds::Rules).and_then(read).into_iter().flatten();
        let limits = rules.filter(|(effect, _)| *effect != Effect::Allow);
        limits.map(|(effect, text)| StoredRule { verb: effect.into(), text }).collect()
    }

    /// A host's files for one sort of entry, each with its level, the weakest first.
    fn files_of(&self, host: Host, place: &Place) -> Vec<(PathBuf, Level)> {
        let mut files = Vec::new();
        for folder in [Level::User, Level::Project].into_iter().filter_map(|level| self.event.folder(host, level)) {
            files.extend(folder.settings_files(place).into_iter().map(|path| (path, folder.level)));
        }
        files.extend(place.private.iter().map(|file| (self.event.project.join(file), Level::Project)));
        files
    }

    /// The wanted rules in a host's own settings. None if a file cannot be used.
    pub fn policy_of(&self, host: Host, is_wanted: impl Fn(Level, Effect) -> bool) -> Option<Policy> {
        let Some(place) = host.place(Holds::Rules) else { return Some(Policy::default()) };
        let mut all = Vec::new();
        for (path, level) in self.files_of(host, place) {
            all.extend(rules_in(host, place, &path)?.into_iter().map(|(effect, text)| (level, effect, text)));
        }
        let wanted = all.iter().filter(|(level, effect, _)| is_wanted(*level, *effect));
        Some(rules::policy(host, wanted.map(|(level, effect, text)| (*level, *effect, text.as_str()))))
    }

    /// Whether a sandbox or the like narrows the approvals of an ability at any level, or a guard that stayed behind may.
    pub fn has_personal_limit_on(&self, ability: Option<&str>) -> bool {
        let Some((layout, place)) = self.own.table.settings.as_ref().zip(self.own.place(Holds::Hooks)) else {
            return false;
        };
        let narrows = |switch: &Switch| switch.row.narrows.iter().any(|it| it == "*" || Some(it.as_str()) == ability);
        let can_block = |event: &String| self.own.event(event).is_some_and(|row| row.blocks && row.matches_tools);
        self.files_of(self.own, place).iter().any(|(path, _)| {
            let Ok(text) = files::read_up_to(path, MAX_SETTINGS_BYTES).map(Option::unwrap_or_default) else {
                return true;
            };
            let Ok(file) = SettingsFile::parse(self.own, place.container, &text) else { return true };
            let is_private = place.private.as_ref().is_some_and(|name| path.ends_with(name));
            let events = file.value(&place.key).filter(|_| is_private).unwrap_or_default();
            Switch::all_in(&file, &layout.switches).iter().any(narrows)
                || events.as_object().is_some_and(|events| events.keys().any(can_block))
        })
    }

    /// Whether a hook that is no line of rules may have answered the same event. An agent may have hooks of its own.
    pub fn may_have_other_guards(&self) -> bool {
        let host = self.running.host;
        let Some(place) = host.place(Holds::Hooks) else { return true };
        let meaning = host.event(&self.event.name).map(|row| row.meaning());
        let has_guard = |path: &Path| {
            let text = files::read_up_to(path, MAX_SETTINGS_BYTES).ok()?.unwrap_or_default();
            let all = SettingsFile::parse(host, place.container, &text).ok()?.value(&place.key).unwrap_or_default();
            let groups = hooks::read(host, &all).into_iter().filter(|hook| Some(hook.event.as_str()) == meaning);
            Some(groups.flat_map(|hook| hook.handlers).any(|handler| handler.rules_line().is_none()))
        };
        self.event.text("agent_id").is_some()
            || self.files_of(host, place).iter().any(|(path, _)| has_guard(path) != Some(false))
    }
}

/// None if the file is there and cannot be used.
fn rules_in(host: Host, place: &Place, path: &Path) -> Option<Vec<(Effect, String)>> {
    let Some(text) = files::read_up_to(path, MAX_SETTINGS_BYTES).ok()? else { return Some(Vec::new()) };
    let mut rules = Vec::new();
    for stated in SettingsFile::parse(host, place.container, &text).ok()?.settings(place).ok()? {
        if let Slot::Rule(effect) = stated.setting.slot {
            rules.push((effect, stated.setting.text().to_owned()));
        }
    }
    Some(rules)
}
