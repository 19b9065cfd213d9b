//! One setting in another host's words, and what it loses on the way.

use serde_json::{Value, json};

use super::faults::faults;
use super::fit::{Fit, Fitted, RuleTranslation};
use super::rule::Rule;
use super::setting::{Effect, Setting, Slot};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::host::setup::{SettingsLayout, Variables};
use crate::host::{Host, Level};
use crate::item::{mode, servers};
use crate::read::hooks_of_session;
use crate::translate::{
    Choices, HookOwner, Translator, server_name, server_renamed, translate_hooks, translate_server,
    translate_variables, variables_in,
};

/// The mode that lets everything run, rules that ask included.
const UNGUARDED: &str = "bypass";

pub(crate) struct Translation<'t> {
    pub from: (Host<'t>, &'t SettingsLayout),
    pub to: (Host<'t>, &'t SettingsLayout),
    pub level: Level,
    pub choices: &'t Choices,
}

/// What stands for one setting in the target.
#[derive(Default)]
pub(crate) struct Carried {
    pub settings: Vec<Setting>,
    /// What the way back cannot work out from those: a rule's own text, or a hook's matcher. It is never a
    /// command or a server's value, since it is stored, and those may hold secrets.
    pub was: Option<String>,
    pub losses: Vec<Diagnostic>,
}

impl Translation<'_> {
    pub fn reversed(&self) -> Self {
        Self { from: self.to, to: self.from, ..*self }
    }

    pub fn carry(&self, setting: &Setting) -> Carried {
        let mut translator = Translator::new(self.from.0, self.to.0, self.choices);
        let mut carried = match &setting.slot {
            Slot::Server(name) => self.server(&mut translator, name, &setting.value),
            Slot::ServerOff => Carried { settings: vec![setting.clone()], ..Carried::default() },
            Slot::Hook(event) => hook(&mut translator, event, &setting.value),
            Slot::Rule(effect) => self.rule(*effect, setting.text()),
            Slot::Mode => self.mode(setting.text()),
        };
        // The source's faults in its own host are no faults of the result.
        carried
            .losses
            .extend(faults(self.from.0, self.from.1, setting).into_iter().map(|it| it.at_most(Severity::Warning)));
        carried.losses.append(&mut translator.losses);
        carried
    }

    /// The original of a setting that came from the target, with what [`Carried::was`] remembered.
    pub fn restore(&self, result: &Setting, was: Option<&str>) -> Vec<Setting> {
        if let Slot::Rule(_) = result.slot {
            return vec![Setting::new(result.slot.clone(), was.unwrap_or(result.text()))];
        }
        let mut originals = self.carry(result).settings;
        for (matcher, was) in originals.iter_mut().filter_map(|original| original.value.get_mut("matcher").zip(was)) {
            *matcher = was.into();
        }
        originals
    }

    fn server(&self, translator: &mut Translator, name: &str, entry: &Value) -> Carried {
        let ((from, source), (to, target)) = (self.from, self.to);
        let new_name = server_name(from, to, name);
        let is_shared = self.level == Level::Project && target.shared_servers.as_ref() == Some(&source.project_servers);
        let has_variable =
            variables_in(&entry.to_string()).any(|variable| variable.is_filled_by(source.server_variables));
        if is_shared && !has_variable && new_name == name {
            return Carried::default();
        }
        let Some(mut entry) =
            servers::known_part(from, entry).and_then(|entry| translate_server(translator, name, &entry))
        else {
            return Carried::default();
        };
        translate_variables(translator, (source.server_variables, target.server_variables), name, &mut entry);
        let mut carried = Carried::default();
        if new_name != name {
            carried.losses.push(server_renamed(to, name, &new_name));
            carried.settings.extend(is_shared.then(|| Setting::new(Slot::ServerOff, name)));
        }
        carried.settings.push(Setting::new(Slot::Server(new_name), entry));
        carried
    }

    fn rule(&self, effect: Effect, text: &str) -> Carried {
        let ((from, _), (to, target), level) = (self.from, self.to, self.level);
        let Ok(rule) = Rule::parse(from, effect, text) else { return Carried::default() };
        let Fitted { mut texts, mut fit } =
            rule.translate(&RuleTranslation { from, to, level, effect, renames: &self.choices.renames });
        if target.variables != Variables::None && variables_in(text).any(|it| it.is_filled_by(target.variables)) {
            let gap = format!("{to} fills in a variable in a rule, which then matches other text");
            fit = if effect == Effect::Allow && !texts.is_empty() { Fit::ApprovesMore } else { Fit::Looser(gap) };
        }
        let loss = match fit {
            Fit::Same => None,
            Fit::Dropped(reason) => Some((Code::RuleDropped, format!("left out, because {reason}"))),
            Fit::Looser(gap) => Some((Code::RuleWeaker, gap)),
            Fit::ApprovesMore if self.choices.allow_widening => {
                Some((Code::Widened, format!("carried, though {to} allows more by the same words")))
            }
            Fit::ApprovesMore => {
                texts.clear();
                Some((
                    Code::RuleDropped,
                    format!(
                        "left out, because {to} would allow more than {from} did; --allow-widening carries such rules"
                    ),
                ))
            }
        };
        Carried {
            was: (!rule.is_about_command() && texts != [text]).then(|| text.to_owned()),
            settings: texts.into_iter().map(|text| Setting::new(Slot::Rule(effect), text)).collect(),
            losses: Vec::from_iter(loss.map(|(code, message)| Diagnostic::new(code, message))),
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
            .filter(|it| *it != UNGUARDED || self.choices.allow_widening);
        let Some(new) = fallbacks.filter_map(nearest).next() else { return Carried::default() };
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

fn hook(translator: &mut Translator, event: &str, group: &Value) -> Carried {
    let (read, _) = hooks_of_session(translator.from, &json!({ event: [group] }));
    let hooks = read.and_then(|read| translate_hooks(translator, &read, HookOwner::Settings)).unwrap_or_default();
    let groups = hooks[event].as_array().into_iter().flatten();
    let settings: Vec<_> = groups.map(|group| Setting::new(Slot::Hook(event.to_owned()), group.clone())).collect();
    let was = group["matcher"].as_str().filter(|&old| settings.iter().any(|new| new.value["matcher"] != old));
    Carried { was: was.map(str::to_owned), settings, losses: Vec::new() }
}
