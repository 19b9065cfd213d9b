//! Translating a whole item, role by role.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::approval::{ask_by_rules, asking_mode, restate_approval};
use super::enforcement::{restore_scopes, take_lines, take_scopes};
use super::handler::HookOwner;
use super::hooks::translate_hooks_field;
use super::mcp_names::settle_mcp_names;
use super::prompted::without_prompted_fields;
use super::servers::translate_servers;
use super::tools::{translate_tools, warn_of_setup};
use super::translator::{Choices, Translator};
use super::values::{translate_description, translate_mode, translate_model, translate_name, translate_plain};
use super::widening::report_widening;
use crate::diagnostic::Diagnostic;
use crate::encoding::{hooks, rule_map};
use crate::host::{FileKind, Host};
use crate::item::{Item, name};
use crate::role::Role;

/// `item` in the words of `to`, and what it loses.
pub(crate) fn translate(from: Host, to: Host, item: &Item, choices: &Choices) -> (Item, Vec<Diagnostic>) {
    let translator = &mut Translator::new(from, to, choices);
    let mut item = if choices.adds_to_prompt { without_prompted_fields(from, to, item) } else { Cow::Borrowed(item) };
    let own_rules = if to.rules_field().is_some() && item.has(&Role::Hooks) {
        take_lines(from, to, item.to_mut())
    } else {
        Map::new()
    };
    let name = name::legal(to, item.name().unwrap_or_default());
    let keeper = if item.tools.conditions.is_empty() { None } else { take_scopes(translator, item.to_mut(), &name) };
    restate_approval(translator, &mut item);
    settle_mcp_names(translator, &mut item);
    let (item, has_rules) = (&*item, to.rules_field().is_some());
    let mut tools = translate_tools(translator, item);
    if has_rules {
        ask_by_rules(translator, item, &mut tools);
    }
    let mut result = Item::from(tools);
    if !own_rules.is_empty() {
        restore_scopes(to, &own_rules, &mut result);
    }
    result.tools = rule_map::settled(to, result.tools);
    result.set(Role::Mode, asking_mode(translator, item).map(Value::from));
    warn_of_setup(translator, &result);
    for (role, value) in &item.values {
        let value = match role {
            // Roles are ordered, and the name is translated before the hooks.
            Role::Hooks if from.schema.kind == FileKind::Agent => {
                translate_hooks_field(translator, value, HookOwner::Agent(result.name().unwrap_or_default()))
            }
            Role::Hooks => translate_hooks_field(translator, value, HookOwner::File),
            Role::Mode if has_rules => None,
            _ if to.field(role).is_none() => translator.drop_field(role, value),
            Role::Name => translate_name(translator, value),
            Role::Description => translate_description(translator, value),
            Role::Model => translate_model(translator, value),
            Role::Mode => translate_mode(translator, value),
            Role::Servers => translate_servers(translator, value, &item.tools, &result.tools),
            _ => translate_plain(translator, role, value),
        };
        result.set(role.clone(), value);
    }
    if let Some(keeper) = keeper {
        let mut all = result.hooks(to);
        all.insert(0, keeper);
        result.set(Role::Hooks, Some(hooks::write(to, &all).into()));
    }
    settle_dependent_fields(from, to, &mut result);
    report_widening(translator, item, &result);
    (result, std::mem::take(&mut translator.losses))
}

/// A field may have an effect only beside another. So it has none in the result either, or brings that one along.
fn settle_dependent_fields(from: Host, to: Host, result: &mut Item) {
    let needs = |host: Host<'_>, role: &Role| host.field(role)?.only_with.clone();
    for role in Vec::from_iter(result.values.keys().filter(|role| needs(from, role) != needs(to, role)).cloned()) {
        match (needs(from, &role), needs(to, &role)) {
            (Some((other, _)), _) if !result.has(&other) => result.set(role, None),
            (_, Some((other, value))) => result.set(other, Some(value)),
            _ => {}
        }
    }
}

/// What the tables alone make of `item`, without the user's choice of models.
pub(crate) fn translate_plainly(from: Host, to: Host, item: &Item) -> Item {
    translate(from, to, item, &Choices::default()).0
}
