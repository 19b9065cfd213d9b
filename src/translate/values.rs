//! The roles whose value needs no module of its own: name, description, mode, model and the plain ones.

use serde_json::Value;

use super::translator::{Choices, Translator};
use crate::diagnostic::{Code, ticked};
use crate::document::list;
use crate::host::Host;
use crate::host::table::Tier;
use crate::item::name::Objection;

use crate::item::prompt::description_as_read;
use crate::item::{mode, model, name, plain};
use crate::role::Role;

pub(super) fn translate_name(translator: &mut Translator, value: &Value) -> Option<Value> {
    let (to, name) = (translator.to, value.as_str()?);
    if translator.from.schema.names.merged_with_limits.iter().any(|built_in| built_in == name) {
        let message = format!(
            "this file only changes {}'s own {}, whose restrictions the result would lack",
            translator.from,
            ticked(name)
        );
        translator.report(Code::Widened, &Role::Name, name, message);
    }
    let Some(Objection::Skips(reason) | Objection::NeverRuns(reason) | Objection::Merges(reason)) =
        name::objection(&to.schema.names, name)
    else {
        return Some(value.clone());
    };
    let new_name = name::legal(to, name);
    translator.report(
        Code::NameChanged,
        &Role::Name,
        name,
        format!("{} is {} in {to}, because the name {reason}", ticked(name), ticked(&new_name)),
    );
    Some(new_name.into())
}

pub(super) fn translate_description(translator: &mut Translator, value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    let mut read = description_as_read(translator.to, text);
    let limit = translator.to.field(&Role::Description).and_then(|row| row.max_length);
    if let Some(limit) = limit.filter(|&limit| read.encode_utf16().count() > limit) {
        read = name::cut_to(&read, limit).trim_end().to_owned();
        let message =
            format!("the description was cut, because {} takes no more than {limit} characters", translator.to);
        translator.report(Code::DescriptionChanged, &Role::Description, "description", message);
    } else if read != text {
        let message = format!("{} reads each `\\n` in the description as a line break", translator.to);
        translator.report(Code::DescriptionChanged, &Role::Description, "description", message);
    }
    Some(read.into())
}

pub(super) fn translate_mode(translator: &mut Translator, value: &Value) -> Option<Value> {
    let (to, name) = (translator.to, value.as_str()?);
    let Some((new_name, is_exact)) = mode::counterpart(to, mode::meaning(translator.from, name)?) else {
        return translator.drop_field(&Role::Mode, value);
    };
    if !is_exact {
        let message = format!("{to} has no mode like {}; the nearest is {}", ticked(name), ticked(new_name));
        translator.report(Code::ModeApproximated, &Role::Mode, name, message);
    }
    let is_ignored = |host: Host, name| host.table.modes.iter().any(|mode| mode.name == name && mode.ignored);
    if is_ignored(translator.from, name) && !is_ignored(to, new_name) {
        let (from, old, new) = (translator.from, ticked(name), ticked(new_name));
        let message =
            format!("{from} does not honour {old} in an agent, but {to} honours {new}, so it takes effect now");
        translator.report(Code::NowActive, &Role::Mode, name, message);
    }
    if let Some(caveat) = &to.table.approval.caveat {
        translator.report(Code::EnforcedDifferently, &Role::Mode, "modes", format!("in {to}, {caveat}"));
    }
    Some(new_name.into())
}

pub(super) fn translate_model(translator: &mut Translator, value: &Value) -> Option<Value> {
    let (from, to, name) = (translator.from, translator.to, value.as_str()?);
    let to_write =
        |model: String| (!to.table.model_ids.omits_inherit || !model::inherits(to, &model)).then(|| model.into());
    match served_model(from, to, name, translator.choices) {
        Some(model) => return to_write(model),
        None if model::inherits(from, name) => return None,
        None => {}
    }
    let source = model::family(from, name).unwrap_or(name);
    let relative = model::relative(from, to, name).filter(|model| has_provider(to, model, translator.choices));
    let instead =
        relative.as_ref().map_or("inherits the session's model".to_owned(), |it| format!("gets {}", ticked(it)));
    let message = format!(
        "{to} cannot serve {}, so the {} {instead}; choose one with --model {source}=MODEL",
        ticked(name),
        to.schema.kind
    );
    translator.report(Code::ModelReplaced, &Role::Model, name, message);
    to_write(relative.or_else(|| model::tier_word(to, Tier::Inherit))?)
}

/// The model that the user chose for `name`, else the same one if the target can serve it.
pub(crate) fn served_model(from: Host, to: Host, name: &str, choices: &Choices) -> Option<String> {
    let find = |name: &str| choices.models.iter().find(|(source, _)| source.eq_ignore_ascii_case(name));
    let chosen =
        find(name).or_else(|| find(model::without_provider(from, name))).or_else(|| find(model::family(from, name)?));
    let chosen =
        chosen.map(|(_, chosen)| chosen).filter(|chosen| !model::without_provider(to, chosen).trim().is_empty());
    let chosen = chosen.map(|chosen| model::word(to, chosen).map_or(chosen, |word| &word.name).clone());
    chosen.or_else(|| model::counterpart(from, to, name).filter(|model| has_provider(to, model, choices)))
}

/// A model of a provider that is not set up fails at each use.
fn has_provider(to: Host, model: &str, choices: &Choices) -> bool {
    let provider = to.table.model_ids.provider_separator.as_ref().and_then(|separator| model.split_once(separator));
    provider.zip(choices.providers.as_ref()).is_none_or(|((provider, _), known)| known.contains(provider))
}

/// A value that means the same in both hosts, but for globs, which not every host looks for in subfolders.
pub(super) fn translate_plain(translator: &mut Translator, role: &Role, value: &Value) -> Option<Value> {
    let (source, target) = (translator.from.field(role)?, translator.to.field(role)?);
    if source.any_depth && !target.any_depth {
        return Some(list::names(value).map(at_any_depth).collect());
    }
    match plain::stated(target, Some(value)).and_then(|stated| plain::accept(target, &stated)) {
        Some(accepted) => plain::meaning(target, accepted),
        None => translator.drop_field(role, value),
    }
}

/// A pattern as in `.gitignore`, as a glob that starts at the root.
fn at_any_depth(pattern: &str) -> String {
    let start = if pattern.trim_end_matches('/').contains('/') || pattern == "**" { "" } else { "**/" };
    let end = if pattern.ends_with('/') { "**" } else { "" };
    format!("{start}{}{end}", pattern.trim_start_matches('/'))
}
