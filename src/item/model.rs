//! The model: one of the host's words for a tier or a family, or an id that goes to the provider.

use crate::host::Host;
use crate::host::table::{ModelRow, Tier};

/// The target's name for the same model, if it can serve it.
pub(crate) fn counterpart(from: Host, to: Host, name: &str) -> Option<String> {
    if let Some(same) = word(to, name) {
        return Some(same.name.clone());
    }
    match word(from, name) {
        Some(ModelRow { id: Some(id), .. }) => with_id(from, to, id),
        Some(row) => row.family.as_ref().and_then(|family| of_family(to, family)).or_else(|| tier_word(to, row.means?)),
        None => with_id(from, to, without_provider(from, name)),
    }
}

fn with_id(from: Host, to: Host, id: &str) -> Option<String> {
    let id = &*if to.table.model_ids.without_dots { id.replace('.', "-") } else { id.to_owned() };
    if let Some(row) = to
        .table
        .models
        .iter()
        .find(|row| row.id.as_ref().is_some_and(|own| own.replace('.', "-") == id.replace('.', "-")))
    {
        return Some(row.name.clone());
    }
    // A host that takes any id would send it to a provider that has never heard of it.
    let is_blind = has_own_ids(from, to) && to.table.model_ids.prefixes.is_empty();
    (serves(to, id) && !is_blind).then(|| id.to_owned())
}

fn has_own_ids(from: Host, to: Host) -> bool {
    from.table.model_ids.own_ids || to.table.model_ids.own_ids
}

fn of_family(host: Host, family: &str) -> Option<String> {
    let first = || host.table.models.iter().find(|row| row.family.as_deref() == Some(family));
    Some(word(host, family).or_else(first)?.name.clone())
}

/// The target's model of the same family, where the hosts have no ids in common.
pub(crate) fn relative(from: Host, to: Host, name: &str) -> Option<String> {
    of_family(to, family(from, name).filter(|_| has_own_ids(from, to))?)
}

pub(crate) fn inherits(host: Host, name: &str) -> bool {
    word(host, name).is_some_and(|row| row.means == Some(Tier::Inherit))
}

/// The id that a host asks for when the parent runs on `parent`, if the table lets one tell.
pub(crate) fn resolve(host: Host, name: Option<&str>, parent: &str) -> Option<String> {
    let Some(name) = name else { return Some(parent.to_owned()) };
    match word(host, name) {
        None => Some(without_provider(host, name).to_owned()),
        Some(ModelRow { id: Some(_), .. }) => Some(without_provider(host, name).to_owned()),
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

pub(crate) fn tier_word(host: Host, tier: Tier) -> Option<String> {
    let words = || host.table.models.iter().filter(|row| row.means == Some(tier));
    // `inherit` is what people expect to see, where a host has several words for it.
    words().find(|row| row.name == "inherit").or_else(|| words().next()).map(|row| row.name.clone())
}

pub(crate) fn family<'h>(host: Host<'h>, name: &str) -> Option<&'h str> {
    let id = name.to_lowercase();
    let families = [host]
        .into_iter()
        .chain(host.familiar_others())
        .flat_map(|host| &*host.table.models)
        .filter_map(|row| row.family.as_deref());
    word(host, name)
        .map_or_else(|| families.into_iter().find(|family| id.contains(family)), |row| row.family.as_deref())
}

pub(crate) fn without_provider<'n>(host: Host, name: &'n str) -> &'n str {
    if let Some(separator) = &host.table.model_ids.provider_separator {
        return name.split_once(separator).map_or(name, |(_, id)| id);
    }
    let split = name
        .split_once(':')
        .filter(|(provider, _)| host.table.model_ids.providers.iter().any(|known| known == provider));
    split.map_or(name, |(_, id)| id.trim())
}

pub(crate) fn serves(host: Host, id: &str) -> bool {
    let (rules, lower) = (&host.table.model_ids, id.to_lowercase());
    // A service of the host's own also knows its models by their titles.
    (!id.contains(char::is_whitespace) || (rules.own_ids && rules.prefixes.is_empty()))
        && !without_provider(host, id).is_empty()
        && (rules.prefixes.is_empty() || rules.prefixes.iter().any(|prefix| id.starts_with(prefix)))
        && !rules.foreign.iter().any(|word| lower.contains(word))
}
