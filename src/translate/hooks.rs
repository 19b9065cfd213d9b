//! Hooks in the target's events, with a matcher for each group and a form for each handler.

use serde_json::{Map, Value};

use super::handler::{HandlerPlace, HookOwner, can_block, has_adapter, translate_handler};
use super::matcher::{NewMatcher, Scripts, has_become_void, translate_matcher};
use super::translator::Translator;
use crate::diagnostic::{Code, ticked};
use crate::host::table::EventRow;
use crate::item::hooks;
use crate::item::hooks::HookScope;
use crate::role::Role;

pub(crate) fn translate_hooks(translator: &mut Translator, value: &Value, owner: HookOwner) -> Option<Value> {
    let (from, to, mut hooks) = (translator.from, translator.to, Map::new());
    for (name, groups) in value.as_object()? {
        let Some(event) = from.event(name) else { continue };
        for group in groups.as_array().into_iter().flatten() {
            let matcher = group_matcher(translator, event, group, owner);
            let place = HandlerPlace { event, owner, matcher: matcher.clone().ok().flatten().unwrap_or_default() };
            let mut handlers = Vec::new();
            for handler in group["hooks"].as_array().into_iter().flatten() {
                match matcher
                    .as_ref()
                    .map_err(String::clone)
                    .and_then(|_| translate_handler(translator, &place, handler))
                {
                    Ok(handler) => handlers.push(handler),
                    Err(obstacle) => report_lost(translator, event, handler, obstacle),
                }
            }
            hooks::add_group(&mut hooks, name, matcher.ok().flatten().as_ref().map(|it| it.text.as_str()), handlers);
        }
    }
    let hooks = Some(hooks).filter(|hooks| !hooks.is_empty()).map(Value::from)?;
    let (adapted, bare): (Vec<_>, Vec<_>) = hooks::handlers(&hooks).partition(|(_, it)| hooks::adapted(it).is_some());
    if !adapted.is_empty() {
        let message =
            format!("hooks run through `agentconv hook`, so whoever runs them in {to} needs agentconv on the path");
        translator.report(Code::HookAdapted, &Role::Hooks, to.id(), message);
    }
    let is_on_tools = |(event, _): &(&str, _)| from.event(event).is_some_and(|event| event.matches_tools);
    let caveat = to.table.protocol.as_ref().and_then(|it| it.caveat.as_ref());
    if let Some(caveat) = caveat.filter(|_| adapted.iter().any(is_on_tools)) {
        translator.report(Code::HookChanged, &Role::Hooks, "tools", format!("in {to}, {caveat}"));
    }
    if let Some(caveat) =
        to.table.hooks.caveat.as_ref().filter(|_| matches!(owner, HookOwner::Agent(_)) && !bare.is_empty())
    {
        translator.report(Code::EnforcedDifferently, &Role::Hooks, "hooks", format!("in {to}, {caveat}"));
    }
    Some(hooks)
}

/// A group's matcher for the target, or why the group cannot fire there.
fn group_matcher(
    translator: &mut Translator,
    event: &EventRow,
    group: &Value,
    owner: HookOwner,
) -> Result<Option<NewMatcher>, String> {
    let (from, to, name) = (translator.from, translator.to, event.name.as_str());
    let scope = if matches!(owner, HookOwner::Agent(_)) { HookScope::Agent } else { HookScope::Session };
    let counterpart = to.field(&Role::Hooks).and(scope.event_for(to, name));
    if counterpart.is_some_and(|other| other.own_protocol || event.own_protocol) {
        return Err(format!("{} hooks get their input in another shape in {to}", ticked(name)));
    }
    if counterpart.is_none() {
        return Err(format!("{to} has no {} hooks here", ticked(name)));
    }
    let is_refused = |stated: &&str| stated.is_empty() && to.schema.syntax.strict;
    let Some(stated) = group["matcher"].as_str().filter(|stated| !is_refused(stated)) else { return Ok(None) };
    let obstacle = || format!("the matcher {} cannot be put in {to}'s tool names", ticked(stated));
    let line = group["hooks"].as_array().into_iter().flatten().find_map(hooks::adapted);
    let scripts = match &line {
        Some(line) if line.from == to.id() => Scripts::Unwrapped(line),
        _ if translator.choices.plain_hooks || !has_adapter(from, to) => Scripts::Bare,
        _ => Scripts::Wrapped,
    };
    let renamed = if event.matches_agents { translator.choices.renames.in_matcher(stated) } else { stated.to_owned() };

    let matcher = translate_matcher(from, to, event, &renamed, scripts).ok_or_else(obstacle)?;
    if event.matches_tools && has_become_void(from, stated, &matcher) {
        let message = format!("{to} has no tool like {}, so this hook never fires there", ticked(stated));
        translator.report(Code::HookChanged, &Role::Hooks, stated, message);
    }
    Ok(Some(matcher))
}

fn report_lost(translator: &mut Translator, event: &EventRow, handler: &Value, obstacle: String) {
    if can_block(event, handler) {
        let message = format!("{obstacle}, so a hook that can block a call would be lost");
        translator.report(Code::Widened, &Role::Hooks, &event.name, message);
    } else {
        translator.report(Code::HookDropped, &Role::Hooks, &event.name, obstacle);
    }
}
