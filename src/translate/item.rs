//! Translating a whole item, role by role.

use super::hooks::translate_hooks;
use super::servers::translate_servers;
use super::tools::{translate_tools, warn_of_setup};
use super::translator::{ModelMap, Translator};
use super::values::{translate_description, translate_mode, translate_model, translate_name};
use super::widening::report_widening;
use crate::diagnostic::Diagnostic;
use crate::host::Host;
use crate::item::Item;
use crate::item::hooks::HookScope;
use crate::item::plain::accept;
use crate::role::Role;

/// `item` in the words of `to`, and what it loses.
pub(crate) fn translate(from: Host, to: Host, item: &Item, models: &ModelMap) -> (Item, Vec<Diagnostic>) {
    let translator = &mut Translator::new(from, to);
    let mut result = Item { tools: translate_tools(translator, item), ..Item::default() };
    warn_of_setup(translator, &result);
    for (role, value) in &item.values {
        let value = match role {
            Role::Hooks => translate_hooks(translator, value, HookScope::of(from.schema.kind)),
            _ if to.field(role).is_none() => translator.drop_field(role, value),
            Role::Name => translate_name(translator, value),
            Role::Description => translate_description(translator, value),
            Role::Model => translate_model(translator, value, models),
            Role::Mode => translate_mode(translator, value),
            Role::Servers => translate_servers(translator, value, &item.tools),
            _ => to.field(role).and_then(|row| accept(row, value)).or_else(|| translator.drop_field(role, value)),
        };
        result.set(role.clone(), value);
    }
    report_widening(translator, item, &result);
    (result, std::mem::take(&mut translator.losses))
}

/// What the tables alone make of `item`, without the user's choice of models.
pub(crate) fn translate_plainly(from: Host, to: Host, item: &Item) -> Item {
    translate(from, to, item, &ModelMap::new()).0
}
