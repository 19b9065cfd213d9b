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
use crate::item::policy::{Call, Effect, Policy};
use crate::settings::{MAX_SETTINGS_BYTES, RULES_FILE, RuleLists, SettingsFile, Slot, StoredRules};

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

    /// The running host's files for one sort of entry, each with its level.
    fn running_hosts_files(&self, place: &Place) -> Vec<(PathBuf, Level)> {
        let environment = Environment::current().ok();
        let users =
            environment.and_then(|it| HostFolder::of_user(self.running.host, &it)).map(|it| it.settings_file(place));
        let of_project =
            [&place.project].into_iter().chain(&place.private).map(|file| (self.project.join(file), Level::Project));
        of_project.chain(users.map(|path| (path, Level::User))).collect()
    }

    /// Whether one of the running host's own rules asks about the call. None if that cannot be told.
    pub fn running_host_asks(&self, call: &Call) -> Option<bool> {
        let host = self.running.host;
        let (place, mut asks) = (place_of(host, Holds::Rules)?, false);
        for (path, level) in self.running_hosts_files(place) {
            asks |= rules_in(host, place, &path)?.policy(host, level, &[Effect::Ask]).decide(call).is_some();
        }
        Some(asks)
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
            || self.running_hosts_files(place).iter().any(|(path, _)| has_guard(path) != Some(false))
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
