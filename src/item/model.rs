//! The model: one of the host's words for a tier or a family, or an id that goes to the provider.

use crate::host::Host;
use crate::host::table::{ModelRow, Tier};

/// The target's name for the same model, if it can serve it.
pub(crate) fn counterpart(from: Host, to: Host, name: &str) -> Option<String> {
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
        .flat_map(|host| &host.table.models)
        .filter_map(|row| row.family.as_deref());
    word(host, name)
        .map_or_else(|| families.into_iter().find(|family| id.contains(family)), |row| row.family.as_deref())
}

pub(crate) fn without_provider<'n>(host: Host, name: &'n str) -> &'n str {
    let split = name
        .split_once(':')
        .filter(|(provider, _)| host.table.model_ids.providers.iter().any(|known| known == provider));
    split.map_or(name, |(_, id)| id.trim())
}

pub(crate) fn serves(host: Host, id: &str) -> bool {
    let (rules, lower) = (&host.table.model_ids, id.to_lowercase());
    !id.contains(char::is_whitespace)
        && !without_provider(host, id).is_empty()
        && (rules.prefixes.is_empty() || rules.prefixes.iter().any(|prefix| id.starts_with(prefix)))
        && !rules.foreign.iter().any(|word| lower.contains(word))
}
