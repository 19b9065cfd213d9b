//! The model: one of the host's words for a tier or a family, or an id that goes to the provider.

use serde_json::Value;

use super::reading::Site;
use super::{Carrier, ModelMap, likely};
use crate::diagnostic::{Code, Diagnostic, Safety, ticked};
use crate::document::{Kind, Node};
use crate::host::schema::{ModelRow, Tier};
use crate::host::{Host, Role};

pub(super) fn read(site: &mut Site, node: &Node) -> Option<Value> {
    let host = site.host;
    let stated = match &node.kind {
        Kind::Scalar(Value::String(text)) if text.is_empty() => return None,
        Kind::Scalar(Value::String(text)) => text.trim().to_owned(),
        Kind::Scalar(other) if host.table.syntax.scalars_as_text => other.to_string(),
        _ => return site.reject(node, "the name of one model", None),
    };
    if let Some(word) = word(host, &stated) {
        return Some(word.name.as_str().into());
    }
    if without_provider(host, &stated).is_empty() {
        if !host.table.model_ids.providers.is_empty() {
            site.report(
                Diagnostic::new(Code::HostSkips, format!("{host} skips this file, because its model is blank"))
                    .at(node.span.clone()),
            );
        }
        return None;
    }
    if without_provider(host, &stated) == stated {
        check_id(site, node, &stated);
    }
    Some(stated.into())
}

/// Reports an id that is a slip, another host's word, or of a provider that the host does not have.
fn check_id(site: &mut Site, node: &Node, id: &str) {
    let host = site.host;
    let owner = host.others().find(|&other| word(other, id).is_some());
    let slip = likely(id, host.table.models.iter().map(|row| row.name.as_str()));
    if serves(host, id) && owner.is_none() && slip.is_none() {
        return;
    }
    // A host that reads the same folder may be the one that the value is for.
    let neighbour = host.others().find(|&other| other.shares_folder_with(host) && word(other, id).is_some());
    let is_foreign = owner.is_some() || host.table.model_ids.prefixes.is_empty();
    let borrowed = || translate(owner.unwrap_or(host), host, id).or_else(|| tier_word(host, Tier::Inherit));
    let meant = slip.map(str::to_owned).or_else(|| borrowed().filter(|_| is_foreign)).filter(|_| neighbour.is_none());
    let hint = match (neighbour, &meant) {
        (Some(neighbour), _) => format!("; it is a word of {neighbour}"),
        (None, Some(meant)) => format!("; did you mean {}?", ticked(meant)),
        (None, None) => String::new(),
    };
    let message = format!("{host} sends {} to its provider as a model id{hint}", ticked(id));
    let finding = Diagnostic::new(Code::UnservedModel, message).at(node.span.clone()).about(id);
    site.report(finding.with_fix(Safety::Unsafe, meant.map(|meant| site.set(meant))));
}

pub(super) fn carry(carrier: &mut Carrier, value: &Value) -> Option<Value> {
    let (from, to, name) = (carrier.from, carrier.to, value.as_str()?);
    let chosen = chosen(from, carrier.models, name).filter(|chosen| !without_provider(to, chosen).trim().is_empty());
    let chosen = chosen.map(|chosen| word(to, chosen).map_or(chosen, |word| &word.name).to_owned());
    if let Some(model) = chosen.or_else(|| translate(from, to, name)) {
        return Some(model.into());
    }
    let source = family(from, name).unwrap_or(name);
    let message = format!(
        "{to} cannot serve {}, so the agent inherits the session's model; choose one with --model {source}=MODEL",
        ticked(name)
    );
    carrier.report(Code::ModelReplaced, &Role::Model, name, message);
    tier_word(to, Tier::Inherit).map(Value::from)
}

/// The user's choice for a model, by its name or else by its family.
pub(crate) fn chosen<'m>(from: Host, models: &'m ModelMap, name: &str) -> Option<&'m str> {
    let find = |name: &str| models.iter().find(|(source, _)| source.eq_ignore_ascii_case(name));
    let found = find(name).or_else(|| find(without_provider(from, name))).or_else(|| find(family(from, name)?));
    found.map(|(_, target)| target.as_str())
}

/// The target's name for the same model, if it can serve it.
pub(crate) fn translate(from: Host, to: Host, name: &str) -> Option<String> {
    if let Some(same) = word(to, name) {
        return Some(same.name.clone());
    }
    match word(from, name) {
        Some(row) => row
            .family
            .as_ref()
            .and_then(|family| Some(word(to, family)?.name.clone()))
            .or_else(|| tier_word(to, row.means?)),
        None => Some(without_provider(from, name)).filter(|id| serves(to, id)).map(str::to_owned),
    }
}

/// The id that a host asks for when the parent runs on `parent`, if the table lets one tell.
pub(crate) fn resolve(host: Host, name: Option<&str>, parent: &str) -> Option<String> {
    let Some(name) = name else { return Some(parent.to_owned()) };
    match word(host, name) {
        None => Some(without_provider(host, name).to_owned()),
        Some(ModelRow { means: Some(Tier::Inherit), .. }) => Some(parent.to_owned()),
        Some(ModelRow { family: Some(wanted), .. }) if host.table.model_ids.swap_family => {
            Some(family(host, parent).map_or_else(|| parent.to_owned(), |present| parent.replacen(present, wanted, 1)))
        }
        Some(_) => None,
    }
}

pub(crate) fn word<'h>(host: Host<'h>, name: &str) -> Option<&'h ModelRow> {
    host.table
        .models
        .iter()
        .find(|row| row.name == name || (host.table.model_ids.any_case && row.name.eq_ignore_ascii_case(name)))
}

fn tier_word(host: Host, tier: Tier) -> Option<String> {
    let words = || host.table.models.iter().filter(|row| row.means == Some(tier));
    // `inherit` is what people expect to see, where a host has several words for it.
    words().find(|row| row.name == "inherit").or_else(|| words().next()).map(|row| row.name.clone())
}

fn family<'h>(host: Host<'h>, name: &str) -> Option<&'h str> {
    let id = name.to_lowercase();
    let families = host.hosts.iter().flat_map(|host| &host.table.models).filter_map(|row| row.family.as_deref());
    word(host, name)
        .map_or_else(|| families.into_iter().find(|family| id.contains(family)), |row| row.family.as_deref())
}

fn without_provider<'n>(host: Host, name: &'n str) -> &'n str {
    let split = name
        .split_once(':')
        .filter(|(provider, _)| host.table.model_ids.providers.iter().any(|known| known == provider));
    split.map_or(name, |(_, id)| id.trim())
}

fn serves(host: Host, id: &str) -> bool {
    let (rules, lower) = (&host.table.model_ids, id.to_lowercase());
    !id.contains(char::is_whitespace)
        && !without_provider(host, id).is_empty()
        && (rules.prefixes.is_empty() || rules.prefixes.iter().any(|prefix| id.starts_with(prefix)))
        && !rules.foreign.iter().any(|word| lower.contains(word))
}
