//! One setting in another host's words, and what it loses on the way.

use serde_json::{Value, json};

use super::faults::faults;
use super::server_entry::{in_agents_keys, in_own_keys};
use super::setting::{Setting, Slot};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::encoding::{rules, servers};
use crate::host::setup::{Holds, Place, SettingsLayout, Variables};
use crate::host::{FileKind, Host, Level};
use crate::item::policy::{Effect, Rule, Scope, Tools};
use crate::item::{Handler, mode};
use crate::read::hooks_of_session;
use crate::translate::{
    Choices, Duty, Fit, HookOwner, RuleTranslation, TranslatedRule, Translator, server_name, server_renamed,
    translate_hooks, translate_server, variables_in,
};

#[derive(Clone, Copy)]
pub(crate) struct SettingTranslation<'t> {
    pub from: (Host<'t>, &'t SettingsLayout),
    pub to: (Host<'t>, &'t SettingsLayout),
    pub level: Level,
    pub choices: &'t Choices,
    /// Whether the target's settings let hooks run.
    pub runs_hooks: bool,
    /// Whether the target runs the hooks in the source's own file.
    pub shares_hooks: bool,
}

/// What stands for one setting in the target.
#[derive(Clone, Default)]
pub(crate) struct Carried {
    pub settings: Vec<Setting>,
    /// What the way back cannot work out from those: a rule's own text, or a hook's matcher. It is never a
    /// command or a server's value, since it is stored, and those may hold secrets.
    pub was: Option<String>,
    pub losses: Vec<Diagnostic>,
    /// Whether the target reads the source's own entry with the same meaning, so that it needs none.
    pub is_shared: bool,
    /// For a rule, the target's tools that it is about, and what the adapter has to do for it.
    pub tools: Vec<Tools>,
    pub duty: Option<Duty>,
    /// Whether it is a rule that holds back less in the target, even with the adapter.
    pub is_weaker: bool,
    /// Whether it is a question that the target's usual mode stands for.
    pub is_left_to_mode: bool,
}

impl SettingTranslation<'_> {
    pub fn carry(&self, setting: &Setting) -> Carried {
        let mut translator = Translator::new(self.from.0, self.to.0, self.choices);
        let mut carried = match &setting.slot {
            Slot::Server(name) => self.server(&mut translator, name, &setting.value),
            // Its server is left out, which is all that a host without such a list needs.
            Slot::ServerOff if self.to.1.place(Holds::ServersOff).is_none() => Carried::default(),
            Slot::RuleFolder | Slot::ContextFile | Slot::ContextLimit => {
                Carried { is_shared: true, ..Carried::default() }
            }
            Slot::ServerOff => Carried { settings: vec![setting.clone()], ..Carried::default() },
            Slot::ItemOff(holds, name) => self.item_off(*holds, name.as_deref(), setting.text()),
            Slot::Hook(event) => hook(&mut translator, event, &setting.value, self.shares_hooks),
            Slot::Rule(effect) => self.rule(*effect, setting.text()),
            Slot::Mode => self.mode(setting.text()),
        };
        if carried.settings.iter().any(|it| self.to.1.place(it.slot.holds()).is_none()) {
            carried = self.without_place(setting);
        }
        // The source's faults in its own host are no faults of the result.
        carried
            .losses
            .extend(faults(self.from.0, self.from.1, setting).into_iter().map(|it| it.at_most(Severity::Warning)));
        if !carried.is_shared {
            carried.losses.append(&mut translator.losses);
        }
        carried
    }

    /// For an entry of a sort that the target's table has no place for.
    fn without_place(&self, setting: &Setting) -> Carried {
        let holds_back = matches!(setting.slot, Slot::Rule(Effect::Ask | Effect::Deny) | Slot::Mode);
        let message = format!("{} has no place for this entry in its settings", self.to.0);
        let loss = Diagnostic::new(if holds_back { Code::RuleWeaker } else { Code::PartDropped }, message);
        Carried { losses: vec![loss], ..Carried::default() }
    }

    /// The original of a setting that came from the target, with what [`Carried::was`] remembered.
    pub fn restore(&self, result: &Setting, was: Option<&str>) -> Vec<Setting> {
        let is_spelled_alike = rules::encoding_of(self.from.0) == rules::encoding_of(self.to.0);
        if matches!(result.slot, Slot::Rule(_)) && (is_spelled_alike || was.is_some()) {
            return vec![Setting::new(result.slot.clone(), was.unwrap_or(result.text()))];
        }
        let mut originals = self.carry(result).settings;
        for (matcher, was) in originals.iter_mut().filter_map(|original| original.value.get_mut("matcher").zip(was)) {
            *matcher = was.into();
        }
        originals
    }

    /// Whether the target starts the servers in the source's own file.
    pub fn reads_sources_servers(&self) -> bool {
        let own_file = self.from.1.place(Holds::Servers).map(|place| &place.project);
        self.level == Level::Project && self.to.1.shared_servers.as_ref() == own_file
    }

    fn server(&self, translator: &mut Translator, name: &str, entry: &Value) -> Carried {
        let ((from, source), (to, target)) = (self.from, self.to);
        let [old_variables, new_variables] = [source, target].map(|layout| layout.variables(Holds::Servers));
        let known = servers::known_part(from, &in_agents_keys(source, entry));
        let new_entry =
            known.and_then(|it| translate_server(translator, name, &it, Some((old_variables, new_variables))));
        let Some(new_entry) = new_entry.map(|entry| in_own_keys(target, &entry)) else { return Carried::default() };

        let reads_file = self.reads_sources_servers();
        if reads_file && target.prefers_shared_servers {
            let mut losses = Vec::new();
            for variable in variables_in(&entry.to_string()).filter(|it| !it.is_filled_by(old_variables)) {
                let message = format!("{to} fills in {}, which {from} passes on as text", ticked(variable.name));
                losses.push(Diagnostic::new(Code::ServerChanged, message).about(name));
            }
            let settings = vec![Setting::new(Slot::Server(name.to_owned()), new_entry)];
            return Carried { settings, losses, is_shared: true, ..Carried::default() };
        }
        let has_variable = variables_in(&entry.to_string()).any(|variable| variable.is_filled_by(old_variables));
        let new_name = server_name(from, to, name);
        let mut carried = Carried { is_shared: reads_file && !has_variable && new_name == name, ..Carried::default() };
        if old_variables == Variables::Tagged && entry.to_string().contains("{file:") {
            let message = format!("{to} passes on `{{file:…}}` as text; give {} a variable instead", ticked(name));
            carried.losses.push(Diagnostic::new(Code::ServerChanged, message).about(name));
        }
        if new_name != name {
            carried.losses.push(server_renamed(to, name, &new_name));
            carried.settings.extend(reads_file.then(|| Setting::new(Slot::ServerOff, name)));
        }
        carried.settings.push(Setting::new(Slot::Server(new_name), new_entry));
        carried
    }

    /// A host with one list for skills and commands switches both off by it.
    fn item_off(&self, holds: Holds, key: Option<&str>, value: &str) -> Carried {
        let ((_, source), (_, target)) = (self.from, self.to);
        if key.is_some() && source.place(holds).and_then(|place| place.off_value.as_deref()) != Some(value) {
            return Carried::default();
        }
        let name = key.unwrap_or(value);
        let name = self.choices.renames.get(FileKind::Skill, name).unwrap_or(name);
        if target.place(Holds::SkillsOff).is_none() {
            return self.skill_denied(name);
        }
        let has_one_list = [source, target].iter().any(|layout| layout.place(Holds::CommandsOff).is_none());
        let places = [Holds::SkillsOff, Holds::CommandsOff].into_iter().filter(|it| has_one_list || *it == holds);
        let entry = |place: &Place| match &place.off_value {
            Some(off) => Setting::new(Slot::ItemOff(place.holds, Some(name.to_owned())), off.as_str()),
            None => Setting::new(Slot::ItemOff(place.holds, None), name),
        };
        Carried { settings: places.filter_map(|holds| target.place(holds)).map(entry).collect(), ..Carried::default() }
    }

    /// For a target without a list of the skills that are off.
    fn skill_denied(&self, name: &str) -> Carried {
        let settings = skill_denial(self.to.0, self.level, name);
        let message = format!("{} cannot switch the skill {} off", self.to.0, ticked(name));
        let losses = Vec::from_iter(settings.is_empty().then(|| Diagnostic::new(Code::RuleWeaker, message)));
        Carried { settings, losses, ..Carried::default() }
    }

    fn rule(&self, effect: Effect, text: &str) -> Carried {
        let ((from, _), (to, target), level) = (self.from, self.to, self.level);
        let translation = RuleTranslation { from, to, level, renames: &self.choices.renames };
        let Some(TranslatedRule { texts, mut fit, tools }) = translation.translate(effect, text) else {
            return Carried::default();
        };
        let variables = target.variables(Holds::Rules);
        if !texts.is_empty() && variables != Variables::None && variables_in(text).any(|it| it.is_filled_by(variables))
        {
            let gap = format!("{to} fills in a variable in a rule, which then matches other text");
            fit = if effect == Effect::Allow { Fit::ApprovesMore } else { Fit::Looser(gap) };
        }
        let is_about_command = rules::read(from, level, effect, text)
            .into_iter()
            .flatten()
            .any(|rule| matches!(rule.scope, Scope::Command(_) | Scope::Input(_)));
        let mut carried = Carried {
            was: (texts != [text] && !is_about_command).then(|| text.to_owned()),
            settings: texts.into_iter().map(|text| Setting::new(Slot::Rule(effect), text)).collect(),
            tools,
            ..Carried::default()
        };
        let loss = self.make_up_for(fit, effect, &mut carried);
        carried.losses.extend(loss.map(|(code, message)| Diagnostic::new(code, message)));
        carried
    }

    pub fn has_adapter_for(&self, duty: Duty) -> bool {
        self.runs_hooks && self.from.0.table.protocol.is_some() && duty.event(self.to.0, self.choices).is_some()
    }

    /// Has the adapter do what the target's rules do not, and returns the loss that is left.
    fn make_up_for(&self, fit: Fit, effect: Effect, carried: &mut Carried) -> Option<(Code, String)> {
        let (from, to) = (self.from.0, self.to.0);
        let duty = if effect == Effect::Allow && !matches!(fit, Fit::NeedsCheck) { Duty::Approve } else { Duty::Guard };
        let has_adapter = self.has_adapter_for(duty);
        let left_out = |reason: String| Some((Code::RuleDropped, format!("left out, because {reason}")));
        match fit {
            Fit::Same => None,
            Fit::Moot(reason) => left_out(reason),
            Fit::Unclear(reason) if effect == Effect::Allow => left_out(reason),
            Fit::NeedsCheck if has_adapter => {
                carried.duty = Some(duty);
                None
            }
            Fit::ApprovesMore | Fit::NeedsCheck if self.choices.allow_widening => {
                Some((Code::Widened, format!("carried, though {to} allows more by the same words")))
            }
            Fit::ApprovesMore | Fit::ApprovesLess(_) | Fit::Looser(_) if has_adapter => {
                if matches!(fit, Fit::ApprovesMore) {
                    carried.settings.clear();
                }
                carried.duty = Some(duty);
                None
            }
            Fit::ApprovesMore | Fit::NeedsCheck => {
                carried.settings.clear();
                left_out(format!("{to} would allow more than {from} did; --allow-widening carries such rules"))
            }
            Fit::ApprovesLess(reason) if carried.settings.is_empty() => left_out(reason),
            Fit::ApprovesLess(_) => None,
            Fit::Looser(gap) | Fit::Unclear(gap) => {
                carried.is_weaker = true;
                Some((Code::RuleWeaker, gap))
            }
        }
    }

    fn mode(&self, stated: &str) -> Carried {
        let ((from, source), (to, target)) = (self.from, self.to);
        let is_void = |layout: &SettingsLayout, name: &str| {
            self.level == Level::Project && layout.user_only_modes.iter().any(|it| it == name)
        };
        let name = Some(stated)
            .filter(|name| !is_void(source, name) && mode::meaning(from, name).is_some())
            .unwrap_or(&source.usual_mode);
        let meaning = mode::meaning(from, name).unwrap_or(mode::USUAL);
        let nearest =
            |meaning| mode::counterpart(to, meaning).filter(|(name, _)| !is_void(target, name)).map(|(name, _)| name);
        let fallbacks = from
            .hosts
            .vocabulary
            .mode_and_fallbacks(meaning)
            .filter(|it| *it != mode::BYPASS || self.choices.allow_widening);
        let Some(new) = fallbacks.filter_map(nearest).next().filter(|_| target.place(Holds::Mode).is_some()) else {
            let code = if meaning == mode::PLAN { Code::RuleWeaker } else { Code::ModeApproximated };
            let loss = Diagnostic::new(code, format!("{to} has no mode like {} in its settings", ticked(name)));
            return Carried { losses: Vec::from_iter((meaning != mode::USUAL).then_some(loss)), ..Carried::default() };
        };
        let mut carried = Carried { settings: vec![Setting::new(Slot::Mode, new)], ..Carried::default() };
        if name != stated {
            let message = format!("{from} does not honour {} here, so {to} gets {}", ticked(stated), ticked(new));
            carried.losses.push(Diagnostic::new(Code::IgnoredValue, message));
        } else if mode::meaning(to, new) != Some(meaning) {
            let message = format!("the session's mode {} became {}, which asks more often", ticked(name), ticked(new));
            carried.losses.push(Diagnostic::new(Code::ModeApproximated, message).about(name));
        }
        carried
    }

    /// The mode that a source without one has, if the target's own would let more run.
    pub fn unstated_mode(&self) -> Option<Setting> {
        let [source, target] = [self.from.1, self.to.1].map(|layout| Value::from(layout.usual_mode.as_str()));
        mode::is_looser((self.to.0, Some(&target)), (self.from.0, Some(&source)))
            .then(|| Setting::new(Slot::Mode, source))
    }
}

/// The rules by which `host` keeps the model from a skill.
pub(crate) fn skill_denial(host: Host, level: Level, name: &str) -> Vec<Setting> {
    let scope = Scope::Name(FileKind::Skill, vec![name.to_owned()]);
    let texts = rules::write(host, level, &Rule { effect: Effect::Deny, tools: Tools::able("skill"), scope });
    texts.into_iter().flatten().map(|text| Setting::new(Slot::Rule(Effect::Deny), text)).collect()
}

/// With `is_run_as_it_is`, only a hook that can block a call gets a copy, since any other would act twice.
fn hook(translator: &mut Translator, event: &str, group: &Value, is_run_as_it_is: bool) -> Carried {
    let (read, _) = hooks_of_session(translator.from, &json!({ event: [group] }));
    let handlers = read.iter().flat_map(|hook| &hook.handlers);
    if handlers.clone().any(Handler::is_derived) {
        return Carried { is_shared: true, ..Carried::default() };
    }
    let Translator { from, to, .. } = *translator;
    let can_block =
        from.event(event).is_some_and(|row| row.blocks) && !handlers.clone().all(Handler::runs_in_background);
    let keeps_condition = to.table.handlers.iter().any(|row| row.takes.iter().any(|key| key == "if"));
    let mut losses = Vec::new();
    if is_run_as_it_is && !keeps_condition && handlers.into_iter().any(|handler| handler.condition.is_some()) {
        let message =
            format!("{to} runs this hook from this file and ignores its `if`, so have the script test the call itself");
        losses.push(Diagnostic::new(Code::HookChanged, message).about("if"));
    }
    if is_run_as_it_is && !can_block && to.event(event).is_some() {
        let message = format!("{to} runs this hook from this file, with its own keys in the input, so it gets no copy");
        losses.push(Diagnostic::new(Code::HookChanged, message).about("shared"));
        return Carried { losses, is_shared: true, ..Carried::default() };
    }
    let translated = translate_hooks(translator, &read, HookOwner::Settings);
    let mut carried = Carried { settings: Setting::of_hooks(to, &translated), losses, ..Carried::default() };
    let is_changed = |old: &&str| carried.settings.iter().any(|new| new.value["matcher"] != *old);
    carried.was = group["matcher"].as_str().filter(is_changed).map(str::to_owned);
    carried
}
