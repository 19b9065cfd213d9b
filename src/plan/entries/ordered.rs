//! Rules on their way from or to a host in which a milder rule can outrank a stricter one.

use super::direction::Direction;
use super::enforcing::Rendering;
use super::host_settings::{HostSettings, Keyed};
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::encoding::rules;
use crate::host::Level;
use crate::host::setup::{Encoding, Holds};
use crate::item::mode;
use crate::item::policy::{Effect, Policy, Rule, Scope, Tools};
use crate::settings::{Carried, Setting, Slot};
use crate::translate::Duty;

/// One of the source's rules, with its place in the order in which the last wins.
struct Ranked<'r> {
    entry: &'r Keyed,
    effect: Effect,
    readings: Vec<Rule>,
}

impl<'d> Direction<'d> {
    /// A limit with exceptions gets no rule of the target's own, since that would hold back the exceptions too.
    pub fn heed_exceptions(&self, renderings: &mut [Rendering]) {
        if !rules::has_exceptions(self.source.folder.host) {
            return;
        }
        let (ranked, can_guard) = (self.ranked_rules(), self.translation().has_adapter_for(Duty::Guard));
        let places: HashMap<_, _> = ranked.iter().enumerate().map(|(index, rule)| (&rule.entry.key, index)).collect();
        for Rendering { original, carried, .. } in renderings {
            let Some(&index) = original.and_then(|original| places.get(&original.key)) else { continue };
            let (earlier, limit, later) = (&ranked[..index], &ranked[index], &ranked[index + 1..]);
            let mut exceptions = later.iter().filter(|rule| limit.is_narrowed_by(rule)).peekable();
            let has_no_words = carried.settings.is_empty();
            if (exceptions.peek().is_some() || has_no_words) && limit.is_usual_question(earlier, self) {
                *carried = Carried { is_left_to_mode: true, is_shared: true, ..Carried::default() };
            } else if can_guard && exceptions.any(|rule| !self.source.is_result(rule.entry)) {
                carried.settings.clear();
                carried.duty = Some(Duty::Guard).filter(|_| !carried.tools.is_empty());
            }
        }
    }

    fn ranked_rules(&self) -> Vec<Ranked<'d>> {
        let (host, level, mut ranked) = (self.source.folder.host, self.source.folder.level, Vec::new());
        for entry in self.source.present() {
            let Slot::Rule(effect) = entry.setting.slot else { continue };
            let readings = rules::read(host, level, effect, entry.setting.text()).unwrap_or_default();
            ranked.push(Ranked { entry, effect, readings });
        }
        ranked.sort_by_cached_key(|rule| rules::rank(host, rule.effect, rule.entry.setting.text()));
        ranked
    }

    /// Adds what the target needs for the rules to count, and leaves out what would replace a rule of its own.
    pub fn fit_into_target(&self, renderings: &mut Vec<Rendering>) {
        self.add_usual_questions(renderings);
        if rules::encoding_of(self.target.folder.host) == Some(Encoding::RuleMap) {
            self.keep_one_effect_for_each_key(renderings);
        }
        let has_rules = renderings.iter().any(Rendering::gives_rule);
        let folders =
            self.target.layout.place(Holds::RuleFolders).filter(|_| self.target.folder.level == Level::Project);
        for folder in folders.filter(|_| has_rules).into_iter().flat_map(|place| &place.values) {
            renderings.push(Rendering::implied(Setting::new(Slot::RuleFolder, folder.as_str()), Carried::default()));
        }
    }

    /// Rules count on a mode that asks about the rest, and the target may run everything that no rule names.
    fn add_usual_questions(&self, renderings: &mut Vec<Rendering>) {
        let ([from, to], level) = ([self.source, self.target].map(|it| it.folder.host), self.target.folder.level);
        let stated = renderings.iter().find(|it| it.setting.slot == Slot::Mode).map(|it| it.setting.text());
        let meaning = stated.and_then(|name| mode::meaning(from, name)).unwrap_or(mode::USUAL);
        let is_free = |other| meaning == other && (other != mode::BYPASS || self.converter.choices.allow_widening);
        if is_free(mode::BYPASS) || !renderings.iter().any(|it| matches!(it.setting.slot, Slot::Rule(_) | Slot::Mode)) {
            return;
        }
        let free_tool = to.tool_for(mode::EDIT).filter(|_| is_free(mode::EDIT)).map(|tool| &tool.name);
        let lifts_denials = level == Level::Project && to.table.permissions.project_outranks_user;
        let duty = Some(Duty::Guard).filter(|&duty| lifts_denials && self.translation().has_adapter_for(duty));
        let mut questions = Vec::new();
        for text in to.table.permissions.usual_questions.iter().filter(|text| Some(*text) != free_tool) {
            let tools = rules::read(to, level, Effect::Ask, text).into_iter().flatten().map(|rule| rule.tools);
            let carried = Carried { tools: tools.collect(), duty, is_left_to_mode: true, ..Carried::default() };
            questions.push(Rendering::implied(Setting::new(Slot::Rule(Effect::Ask), text.as_str()), carried));
        }
        renderings.splice(..0, questions);
    }

    /// The target's own rule wins, then the strictest of the source's. The adapter makes up for a limit that loses.
    fn keep_one_effect_for_each_key(&self, renderings: &mut [Rendering]) {
        let effect_of = |setting: &Setting| if let Slot::Rule(effect) = setting.slot { Some(effect) } else { None };
        let ours: HashSet<_> = self.target.rows(self.source.id(), self.part).map(|row| &row.key).collect();
        let mut winners = HashMap::default();
        for Rendering { carried, .. } in renderings.iter() {
            for rule in &carried.settings {
                let rank = (!carried.is_left_to_mode, effect_of(rule));
                winners.entry(rule.text().to_owned()).and_modify(|best| *best = rank.max(*best)).or_insert(rank);
            }
        }
        let others = self.target.present().filter(|it| !ours.contains(&it.key) && effect_of(&it.setting).is_some());
        winners.extend(others.map(|it| (it.setting.text().to_owned(), (true, effect_of(&it.setting)))));

        let can_guard = self.translation().has_adapter_for(Duty::Guard);
        for Rendering { carried, .. } in renderings {
            let winner = |rule: &Setting| winners.get(rule.text()).and_then(|(_, effect)| *effect);
            let losers: Vec<_> = carried.settings.extract_if(.., |rule| winner(rule) != effect_of(rule)).collect();
            match losers.iter().find(|rule| winner(rule) < effect_of(rule)).filter(|_| !carried.is_left_to_mode) {
                Some(_) if can_guard => carried.duty = Some(Duty::Guard),
                Some(rule) => {
                    let message = format!("{} has a milder rule for {}", self.target.folder.host, ticked(rule.text()));
                    carried.losses.push(Diagnostic::new(Code::RuleWeaker, message));
                }
                None => {}
            }
        }
    }

    /// An error if naming the target's folder of rules would switch on approvals that lie there without effect.
    pub fn waking_of_dormant_rules(&self, renderings: &[Rendering]) -> Option<Diagnostic> {
        let is_approval = |entry: &&Keyed| entry.setting.slot == Slot::Rule(Effect::Allow);
        let approval = self.target.present().filter(is_approval).find(|entry| !self.target.is_result(entry))?;
        let (to, path) = (self.target.folder.host, self.target.path_of(&approval.setting));
        let message = format!(
            "{to} ignores the approvals in {} today, and would heed them along with these rules",
            path.display()
        );
        let wakes = self.target.are_rules_dormant() && renderings.iter().any(Rendering::gives_rule);
        wakes.then(|| Diagnostic::new(Code::Widened, message))
    }
}

impl Ranked<'_> {
    /// Whether a `later` rule is milder, and lies within this one.
    fn is_narrowed_by(&self, later: &Self) -> bool {
        let as_strict = |rule: &Rule| Policy { rules: vec![Rule { effect: self.effect, ..rule.clone() }] };
        later.effect < self.effect
            && later.readings.iter().any(|rule| Policy { rules: self.readings.clone() }.is_within(&as_strict(rule)))
    }

    /// Whether it asks about all calls of tools that a session asks about anyway, and takes back no `earlier` approval.
    fn is_usual_question(&self, earlier: &[Self], direction: &Direction) -> bool {
        let asked = &direction.source.folder.host.hosts.vocabulary.asked_abilities;
        let overlaps = |other: &Rule| self.readings.iter().any(|own| own.tools.may_overlap(&other.tools));
        let is_usual = |rule: &Rule| match &rule.tools {
            _ if rule.scope != Scope::Everything => false,
            Tools::Able(abilities) => abilities.iter().all(|ability| asked.contains(ability)),
            Tools::Mcp(_) => true,
            Tools::Named(_) => false,
        };
        self.effect == Effect::Ask
            && self.readings.iter().all(is_usual)
            && !self.readings.is_empty()
            && !earlier.iter().any(|rule| rule.effect == Effect::Allow && rule.readings.iter().any(overlaps))
    }
}

impl Rendering<'_> {
    /// An entry that the target needs, though the source states nothing like it.
    fn implied(setting: Setting, carried: Carried) -> Self {
        let carried = Carried { settings: vec![setting.clone()], ..carried };
        Self { original: None, setting, span: None, carried }
    }

    fn gives_rule(&self) -> bool {
        self.carried.settings.iter().any(|setting| matches!(setting.slot, Slot::Rule(_)))
    }
}

impl HostSettings<'_> {
    /// Whether the host passes over the project's files of rules, since its settings do not name their folder.
    pub fn are_rules_dormant(&self) -> bool {
        let Some(folder) = self.layout.place(Holds::RuleFolders).and_then(|place| place.values.first()) else {
            return false;
        };
        let names_it = |it: &Keyed| {
            it.setting.slot == Slot::RuleFolder && it.setting.text().trim_start_matches("./").starts_with(folder)
        };
        self.folder.level == Level::Project && !self.present().any(names_it)
    }
}
