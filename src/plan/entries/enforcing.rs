//! What the source's rules need beyond the target's own: the adapter's lines, and leaving out approvals that would be wider.

use std::ops::Range;

use super::direction::{Direction, Wanted};
use super::host_settings::Keyed;
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::encoding::rules;
use crate::host::Part;
use crate::item::matcher::{Matcher, matches_all};
use crate::item::policy::{Effect, Tools};
use crate::item::{RulesLine, WhoseRules};
use crate::settings::{Carried, Setting, Slot, StoredRule, Verb};
use crate::translate::{Duty, RuleTranslation, rules_hook};

/// One of the source's entries, and what stands for it in the target.
pub(super) struct Rendering<'r> {
    /// A rule that a switch stands for has none.
    pub original: Option<&'r Keyed>,
    pub setting: Setting,
    pub span: Option<Range<usize>>,
    pub carried: Carried,
}

/// Something of the source's that held calls back, and that the target lacks.
struct LostLimit {
    /// None for all tools.
    tools: Option<Vec<Tools>>,
    /// As the subject of a clause.
    name: String,
}

impl Direction<'_> {
    /// Takes back each approval that a lost limit had narrowed.
    pub fn withdraw_narrowed_approvals(&self, renderings: &mut [Rendering]) {
        let is_approval = |it: &Rendering| it.setting.slot == Slot::Rule(Effect::Allow);
        if self.converter.choices.allow_widening || !renderings.iter().any(is_approval) {
            return;
        }
        let lost = self.lost_limits(renderings);
        let exceptions = self.tools_with_exceptions(renderings);
        for Rendering { carried, .. } in renderings.iter_mut().filter(|it| is_approval(it)) {
            let concerns = |tools: &[Tools]| carried.tools.iter().any(|own| tools.iter().any(|it| it.may_overlap(own)));
            if let Some(limit) =
                lost.iter().find(|limit| !carried.tools.is_empty() && limit.tools.as_deref().is_none_or(concerns))
            {
                let message =
                    format!("left out, because {} narrowed these approvals and is not carried over", limit.name);
                *carried = Carried { losses: vec![Diagnostic::new(Code::RuleDropped, message)], ..Carried::default() };
            } else if concerns(&exceptions) && !carried.settings.is_empty() {
                // The target's own rule would approve the exceptions too.
                carried.settings.clear();
                carried.duty =
                    Duty::Approve.event(self.target.folder.host, self.translation().choices).map(|_| Duty::Approve);
            }
        }
    }

    fn tools_with_exceptions(&self, renderings: &[Rendering]) -> Vec<Tools> {
        let (host, level) = (self.source.folder.host, self.source.folder.level);
        let approvals = renderings
            .iter()
            .filter(|it| it.setting.slot == Slot::Rule(Effect::Allow) && it.setting.text().contains('!'));
        let rules =
            approvals.filter_map(|it| rules::read(host, level, Effect::Allow, it.setting.text()).ok()).flatten();
        rules.filter(|rule| rule.is_exception()).map(|rule| rule.tools).collect()
    }

    fn lost_limits(&self, renderings: &[Rendering]) -> Vec<LostLimit> {
        let mut lost = Vec::new();
        for Rendering { setting, carried, .. } in renderings.iter().filter(|it| it.carried.is_weaker) {
            lost.push(LostLimit {
                tools: Some(carried.tools.clone()),
                name: format!("the rule {}", ticked(setting.text())),
            });
        }
        for (_, switch) in self.source.switches.iter().filter(|(_, it)| !it.row.narrows.is_empty()) {
            let tools = (switch.row.narrows != ["*"]).then(|| vec![Tools::Able(switch.row.narrows.clone())]);
            lost.push(LostLimit { tools, name: ticked(&switch.row.key) });
        }
        for (path, _) in self.source.folder.left_behind().into_iter().filter(|(_, row)| row.may_guard) {
            lost.push(LostLimit { tools: None, name: format!("{} may have", path.display()) });
        }
        lost.extend(self.lost_guards());
        lost
    }

    /// The source's hooks that can block a call, and that do not run in the target.
    fn lost_guards(&self) -> Vec<LostLimit> {
        let (host, target, translation) = (self.source.folder.host, self.target, self.translation());
        let standing_for: HashSet<_> = target.rows(self.source.id(), Part::Hooks).map(|row| row.given()).collect();
        let has_arrived = |hook: &Setting| {
            let Carried { settings, losses, .. } = translation.carry(hook);
            let is_there = |key| target.get(&key).is_some() || standing_for.contains(&key);
            !target.are_hooks_off
                && !settings.is_empty()
                && !losses.iter().any(Diagnostic::is_error)
                && settings.into_iter().all(|it| is_there(target.keyed(it).key))
        };
        let mut lost = Vec::new();
        for (Keyed { setting, .. }, _) in self.source.originals(Part::Hooks).filter(|_| !self.source.are_hooks_off) {
            let Slot::Hook(event) = &setting.slot else { continue };
            let can_block = host.event(event).is_some_and(|row| row.blocks);
            for hook in setting.hooks(host) {
                if can_block
                    && hook.handlers.iter().any(|it| !it.runs_in_background() && !it.is_derived())
                    && !has_arrived(setting)
                {
                    let name = format!("a hook of {} that can block a call", ticked(event));
                    lost.push(LostLimit {
                        tools: hook.matcher.as_deref().and_then(|matcher| self.tools_taken_by(matcher)),
                        name,
                    });
                }
            }
        }
        lost
    }

    /// None if it may take any.
    fn tools_taken_by(&self, stated: &str) -> Option<Vec<Tools>> {
        let host = self.source.folder.host;
        if matches_all(stated) || stated.contains("mcp") || stated.contains(".*") {
            return None;
        }
        let matcher = Matcher::new(host, stated)?;
        let taken = host.table.tools.iter().filter(|tool| matcher.takes(tool.name_in_hooks()));
        Some(vec![Tools::Able(taken.filter_map(|tool| tool.ability.clone()).collect())])
    }

    /// The hooks that have the adapter do what the target's own rules cannot.
    pub fn rules_hooks(&self, renderings: &[Rendering]) -> Vec<Wanted> {
        let (to, mut by_event) = (self.target.folder.host, IndexMap::default());
        for Carried { duty, tools, .. } in renderings.iter().map(|it| &it.carried) {
            if let Some(row) = duty.and_then(|duty| duty.event(to, &self.converter.choices)) {
                by_event.entry(&row.event).or_insert((row, Vec::new())).1.extend(tools.iter().cloned());
            }
        }
        let line = RulesLine {
            from: self.source.id().to_owned(),
            to: to.id().to_owned(),
            rules: WhoseRules::Settings(self.source.folder.level),
        };
        let mut all =
            Vec::from_iter(by_event.into_values().filter_map(|(row, tools)| rules_hook(to, row, &line, &tools)));
        if let Some(start) = self.own_start_of(&line) {
            let scripts = all.iter_mut().flat_map(|hook| &mut hook.handlers).flat_map(|handler| &mut handler.script);
            scripts.for_each(|script| script.command.insert_str(0, &start));
        }
        Setting::of_hooks(to, &all).into_iter().map(|it| Wanted::without_original(self.target.keyed(it))).collect()
    }

    /// What a person has put before such a `line` in the target, where the program is not on the path.
    fn own_start_of(&self, line: &RulesLine) -> Option<String> {
        for Keyed { setting, .. } in self.target.present().filter(|it| it.setting.runs_adapter_for("rules")) {
            for handler in setting.hooks(self.target.folder.host).iter().flat_map(|hook| &hook.handlers) {
                if handler.rules_line().as_ref() == Some(line) && !handler.own_start().is_empty() {
                    return Some(handler.own_start().to_owned());
                }
            }
        }
        None
    }

    /// What those hooks judge by. An approval that somebody has taken out of the target is not among them.
    pub fn enforced_rules(&self, renderings: &[Rendering]) -> Vec<StoredRule> {
        let (target, mut stored) = (self.target, Vec::new());
        let (from, to, level) = (self.source.folder.host, target.folder.host, self.source.folder.level);
        let renames = &*self.converter.choices.renames;
        let checks_approvals =
            to.table.permissions.are_approximate || renderings.iter().any(|it| it.carried.duty == Some(Duty::Approve));
        let is_revoked = |result: &Setting| {
            let result = target.keyed(result.clone());
            target.is_result(&result) && target.get(&result.key).is_none()
        };
        for Rendering { setting, carried, .. } in renderings {
            let Slot::Rule(effect) = setting.slot else { continue };
            let is_carried = carried.duty.is_some() || !carried.settings.is_empty();
            let verb = match effect {
                _ if carried.is_left_to_mode => continue,
                Effect::Allow if checks_approvals && is_carried && !carried.settings.iter().any(is_revoked) => {
                    Verb::Allow
                }
                Effect::Allow if rules::has_exceptions(from) => Verb::Except,
                Effect::Allow => continue,
                limit => limit.into(),
            };
            stored.push(StoredRule { verb, text: setting.text().to_owned() });
            // The adapter sees a call under the name that the agent or the skill has in the target.
            if !renames.is_empty() {
                let texts = RuleTranslation { from, to, level, renames }.with_new_names(effect, setting.text());
                stored.extend(texts.into_iter().map(|text| StoredRule { verb, text }));
            }
        }
        stored
    }
}
