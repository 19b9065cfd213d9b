//! The files that a line of rules reads.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::adapter::event::Event;
use crate::adapter::side::Side;
use crate::discover::{Environment, HostFolder};
use crate::encoding::hooks;
use crate::files;
use crate::host::setup::{Holds, Place};
use crate::host::{Host, Level};
use crate::item::policy::{Effect, Policy};
use crate::settings::{MAX_SETTINGS_BYTES, RULES_FILE, RuleLists, SettingsFile, Slot, StoredRules, Switch};

const LIMITS: [Effect; 2] = [Effect::Ask, Effect::Deny];

pub(super) struct Sources<'s> {
    /// The host that the rules were written for.
    pub own: Host<'s>,
    pub running: Side<'s>,
    pub project: &'s Path,
}

impl Sources<'_> {
    /// The stored rules at a level, with or without the approvals. In a project, a person's own limits count too.
    pub fn policy(&self, level: Level, with_approvals: bool) -> Result<Policy, String> {
        let path = self.folder(self.running.host, level).ok_or("there is no home folder")?.join(RULES_FILE);
        let fault = |clause: &str| format!("{} {clause}", path.display());
        let text = files::read_up_to(&path, MAX_SETTINGS_BYTES).map_err(|error| fault(&error.message))?;
        let text = text.ok_or_else(|| fault("is missing; `agentconv sync --include permissions` writes it"))?;
        let stored = StoredRules::parse(&text).map_err(fault)?.rules.remove(self.own.id());
        let effects = if with_approvals { &[Effect::Allow, Effect::Ask, Effect::Deny][..] } else { &LIMITS };
        let mut rules = stored
            .ok_or_else(|| fault(&format!("has no rules of {}", self.own)))?
            .policy(self.own, level, effects)
            .rules;

        let place = place_of(self.own, Holds::Rules).filter(|_| level == Level::Project);
        if let Some((place, file)) = place.and_then(|place| Some((place, place.private.as_ref()?))) {
            // Its host passes over a file that it cannot parse.
            let personal = rules_in(self.own, place, &self.project.join(file)).unwrap_or_default();
            rules.extend(personal.policy(self.own, level, &LIMITS).rules);
        }
        Ok(Policy::strictest_wins(rules))
    }

    fn folder(&self, host: Host, level: Level) -> Option<PathBuf> {
        match level {
            Level::Project => Some(self.project.join(&host.table.files.folder)),
            _ => Environment::current().ok()?.user_root(host),
        }
    }

    /// A host's files for one sort of entry, each with its level.
    fn files_of(&self, host: Host, place: &Place) -> Vec<(PathBuf, Level)> {
        let environment = Environment::current().ok();
        let users = environment.and_then(|it| HostFolder::of_user(host, &it)).map(|it| it.settings_file(place));
        let of_project =
            [&place.project].into_iter().chain(&place.private).map(|file| (self.project.join(file), Level::Project));
        of_project.chain(users.map(|path| (path, Level::User))).collect()
    }

    /// The rules with these `effects` in a host's own settings, at every level. None if a file cannot be used.
    pub fn limits_of(&self, host: Host, effects: &[Effect]) -> Option<Policy> {
        let (place, mut rules) = (place_of(host, Holds::Rules)?, Vec::new());
        for (path, level) in self.files_of(host, place) {
            rules.extend(rules_in(host, place, &path)?.policy(host, level, effects).rules);
        }
        Some(Policy::strictest_wins(rules))
    }

    /// Whether a sandbox or the like narrows the approvals of an ability at any level, or a guard that stayed behind may.
    pub fn has_personal_limit_on(&self, ability: Option<&str>) -> bool {
        let Some((layout, place)) = self.own.table.settings.as_ref().zip(place_of(self.own, Holds::Hooks)) else {
            return false;
        };
        let narrows = |switch: &Switch| switch.row.narrows.iter().any(|it| it == "*" || Some(it.as_str()) == ability);
        let can_block = |event: &String| self.own.event(event).is_some_and(|row| row.blocks && row.matches_tools);
        self.files_of(self.own, place).iter().any(|(path, _)| {
            let text = files::read_up_to(path, MAX_SETTINGS_BYTES).ok().flatten().unwrap_or_default();
            let Ok(file) = SettingsFile::parse(self.own, place.container, &text) else { return true };
            let is_private = place.private.as_ref().is_some_and(|name| path.ends_with(name));
            let events = file.value(&place.key).filter(|_| is_private).unwrap_or_default();
            Switch::all_in(&file, &layout.switches).iter().any(narrows)
                || events.as_object().is_some_and(|events| events.keys().any(can_block))
        })
    }

    /// Whether a hook that is no line of rules may have answered the same event. An agent may have hooks of its own.
    pub fn may_have_other_guards(&self, name: &str, event: &Event) -> bool {
        let host = self.running.host;
        let Some(place) = place_of(host, Holds::Hooks) else { return true };
        let has_guard = |path: &Path| {
            let text = files::read_up_to(path, MAX_SETTINGS_BYTES).ok()?.unwrap_or_default();
            let all = SettingsFile::parse(host, place.container, &text).ok()?.value(&place.key).unwrap_or(Value::Null);
            let groups = hooks::read(host, &all)
                .into_iter()
                .filter(|hook| Some(hook.event.as_str()) == host.event(name).map(|it| it.meaning()));
            Some(groups.flat_map(|hook| hook.handlers).any(|handler| handler.rules_line().is_none()))
        };
        event.text("agent_id").is_some()
            || self.files_of(host, place).iter().any(|(path, _)| has_guard(path) != Some(false))
    }
}

fn place_of(host: Host<'_>, holds: Holds) -> Option<&Place> {
    host.table.settings.as_ref()?.place(holds)
}

/// None if the file is there and cannot be used.
fn rules_in(host: Host, place: &Place, path: &Path) -> Option<RuleLists> {
    let mut lists = RuleLists::default();
    let Some(text) = files::read_up_to(path, MAX_SETTINGS_BYTES).ok()? else { return Some(lists) };
    for stated in SettingsFile::parse(host, place.container, &text).ok()?.settings(place).ok()? {
        if let Slot::Rule(effect) = stated.setting.slot {
            lists.add(effect, stated.setting.text());
        }
    }
    Some(lists)
}
