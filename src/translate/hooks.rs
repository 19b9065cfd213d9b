//! Hooks in the target's events, with a matcher for each group and a form for each handler.

use serde_json::Value;

use super::handler::{HandlerPlace, HookOwner, can_block, has_adapter, translate_handler};
use super::matcher::{NewMatcher, Scripts, has_become_void, translate_matcher};
use super::translator::Translator;
use crate::diagnostic::{Code, ticked};
use crate::encoding::hooks::{self, HookScope};
use crate::host::Host;
use crate::host::protocol::VerdictForm;
use crate::host::setup::Holds;
use crate::host::table::EventRow;
use crate::item::{Adapted, Handler, Hook};
use crate::role::Role;

/// The value of a field of hooks, for the target's field.
pub(super) fn translate_hooks_field(translator: &mut Translator, value: &Value, owner: HookOwner) -> Option<Value> {
    let translated = translate_hooks(translator, &hooks::read(translator.from, value), owner);
    (!translated.is_empty()).then(|| hooks::write(translator.to, &translated).into())
}

pub(crate) fn translate_hooks(translator: &mut Translator, hooks: &[Hook], owner: HookOwner) -> Vec<Hook> {
    let translated: Vec<_> = hooks.iter().filter_map(|hook| translate_hook(translator, hook, owner)).collect();
    report_caveats(translator, &translated, owner);
    translated
}

fn translate_hook(translator: &mut Translator, hook: &Hook, owner: HookOwner) -> Option<Hook> {
    let event = translator.from.event_meaning(&hook.event)?;
    let matcher = match hook_matcher(translator, event, hook, owner) {
        Ok(matcher) => matcher,
        Err(obstacle) => {
            hook.handlers.iter().for_each(|handler| report_lost(translator, event, handler, obstacle.clone()));
            return None;
        }
    };
    let place =
        HandlerPlace { event, owner, matcher: matcher.clone().unwrap_or_default(), in_camel_case: hook.in_camel_case };
    let mut handlers = Vec::new();
    for handler in &hook.handlers {
        match translate_handler(translator, &place, handler) {
            Ok(translated) => handlers.push(translated),
            Err(obstacle) => report_lost(translator, event, handler, obstacle),
        }
    }
    let comes_home = |line: Adapted| line.from == translator.to.id() && line.in_camel_case;
    let in_camel_case = hook.handlers.iter().filter_map(Handler::adapted).any(comes_home);
    let matcher = matcher.filter(|it| it.own.is_none() || !it.text.is_empty()).map(|it| it.text);
    (!handlers.is_empty()).then(|| Hook { event: hook.event.clone(), in_camel_case, matcher, handlers })
}

/// What holds for all hooks in the target is said once.
fn report_caveats(translator: &mut Translator, hooks: &[Hook], owner: HookOwner) {
    let to = translator.to;
    let has_handler = |hook: &Hook, is_adapted| hook.handlers.iter().any(|it| it.adapted().is_some() == is_adapted);
    let adapted: Vec<_> = hooks.iter().filter(|hook| has_handler(hook, true)).collect();
    if !adapted.is_empty() {
        let message =
            format!("hooks run through `agentconv hook`, so whoever runs them in {to} needs agentconv on the path");
        translator.report(Code::HookAdapted, &Role::Hooks, to.id(), message);
    }
    if let Some(caveat) = to.table.protocol.as_ref().and_then(|it| it.caveat.as_ref())
        && adapted.iter().any(|hook| to.event_meaning(&hook.event).is_some_and(|event| event.matches_tools))
    {
        translator.report(Code::HookChanged, &Role::Hooks, "tools", format!("in {to}, {caveat}"));
    }
    if let (Some(caveat), HookOwner::Agent(_)) = (&to.table.hooks.caveat, owner)
        && hooks.iter().any(|hook| has_handler(hook, false))
    {
        translator.report(Code::EnforcedDifferently, &Role::Hooks, "hooks", format!("in {to}, {caveat}"));
    }
}

/// A hook's matcher for the target, or why the hook cannot fire there.
fn hook_matcher(
    translator: &mut Translator,
    event: &EventRow,
    hook: &Hook,
    owner: HookOwner,
) -> Result<Option<NewMatcher>, String> {
    let (from, to, name) = (translator.from, translator.to, event.name.as_str());
    let scope = if matches!(owner, HookOwner::Agent(_)) { HookScope::Agent } else { HookScope::Session };
    let has_place = match owner {
        HookOwner::Settings => to.place(Holds::Hooks).is_some(),
        _ => to.field(&Role::Hooks).is_some(),
    };
    let counterpart =
        if has_place { to.event_meaning(&hook.event).and_then(|it| scope.event_for(to, &it.name)) } else { None };
    if counterpart.is_some_and(|other| other.own_protocol || event.own_protocol) {
        return Err(format!("{} hooks get their input in another shape in {to}", ticked(name)));
    }
    if counterpart.is_none() {
        return Err(format!("{to} has no {} hooks here", ticked(name)));
    }
    let line = hook.handlers.iter().find_map(Handler::adapted);
    if let Some(text) = line.as_ref().filter(|line| line.from == to.id()).and_then(|line| line.matcher.clone()) {
        return Ok(Some(NewMatcher { text, ..NewMatcher::default() }));
    }
    if can_block_at(from, name) && counterpart.is_some_and(|other| !can_block_at(to, &other.name)) {
        let message = format!("in {to}, a hook of {} only reports, and cannot block", ticked(name));
        translator.report(Code::HookChanged, &Role::Hooks, name, message);
    }
    let is_refused = |stated: &&str| stated.is_empty() && to.schema.syntax.strict;
    let Some(stated) = hook.matcher.as_deref().filter(|stated| !is_refused(stated)) else { return Ok(None) };
    let obstacle = || format!("the matcher {} cannot be put in {to}'s tool names", ticked(stated));
    let scripts = match &line {
        Some(line) if line.from == to.id() => Scripts::Unwrapped(line),
        _ if translator.choices.plain_hooks || !has_adapter(from, to) => Scripts::Bare,
        _ => Scripts::Wrapped,
    };
    let renamed = if event.matches_agents { translator.choices.renames.in_matcher(stated) } else { stated.to_owned() };

    let matcher = translate_matcher(from, to, event, &renamed, scripts).ok_or_else(obstacle)?;
    if matcher.own.is_some() && hook.handlers.iter().any(|handler| handler.script.is_none()) {
        return Err(obstacle());
    }
    if event.matches_tools && has_become_void(from, stated, &matcher) {
        let message = format!("{to} has no tool like {}, so this hook never fires there", ticked(stated));
        translator.report(Code::HookChanged, &Role::Hooks, stated, message);
    }
    Ok(Some(matcher))
}

/// After a tool has run, a reason that only reaches the model is as good.
fn can_block_at(host: Host, event: &str) -> bool {
    let has_verdict = host.answer(event).is_some_and(|row| row.verdict != VerdictForm::None);
    has_verdict || host.event(event).is_some_and(|row| row.matches_tools)
}

fn report_lost(translator: &mut Translator, event: &EventRow, handler: &Handler, obstacle: String) {
    if can_block(event, handler) {
        let message = format!("{obstacle}, so a hook that can block a call would be lost");
        translator.report(Code::Widened, &Role::Hooks, &event.name, message);
    } else {
        translator.report(Code::HookDropped, &Role::Hooks, &event.name, obstacle);
    }
}
