//! The agent's name, and the rules that a host has for it.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::reading::Site;
use super::{Carrier, description};
use crate::diagnostic::{Code, Diagnostic, Safety, ticked};
use crate::document::Node;
use crate::host::schema::Names;
use crate::host::{Host, Role};

pub(super) fn read(site: &mut Site, node: &Node) -> Option<Value> {
    let (host, name) = (site.host, description::read_text(site, node)?);
    if let Some((code, reason)) = objection(&host.table.names, &name) {
        let effect = if code == Code::HostSkips { "skips this file" } else { "never runs this file" };
        let finding = Diagnostic::new(code, format!("{host} {effect}, because the name {} {reason}", ticked(&name)));
        site.report(finding.at(node.span.clone()).with_fix(Safety::Unsafe, site.set(legal(host, &name))));
    }
    Some(name.into())
}

pub(super) fn carry(carrier: &mut Carrier, value: &Value) -> Option<Value> {
    let (to, name) = (carrier.to, value.as_str()?);
    let Some((_, reason)) = objection(&to.table.names, name) else { return Some(value.clone()) };
    let new_name = legal(to, name);
    carrier.report(
        Code::NameChanged,
        &Role::Name,
        name,
        format!("{} is {} in {to}, because the name {reason}", ticked(name), ticked(&new_name)),
    );
    Some(new_name.into())
}

/// What is wrong with `name` under `rules`: the effect, and a clause that follows the name.
fn objection(rules: &Names, name: &str) -> Option<(Code, String)> {
    let length = name.encode_utf16().count();
    let is_among = |names: &[String]| names.iter().any(|other| other.eq_ignore_ascii_case(name));
    let reason = if let Some(character) = name.chars().find(|&character| !allows(rules, character)) {
        format!("may not hold {character:?}")
    } else if name.starts_with(|first| rules.not_first.contains(first))
        || name.ends_with(|last| rules.not_last.contains(last))
    {
        "may not start or end with punctuation".to_owned()
    } else if length < rules.min_length {
        format!("is shorter than {} characters", rules.min_length)
    } else if let Some(limit) = rules.max_length.filter(|&limit| length > limit) {
        format!("is longer than {limit} characters")
    } else if is_among(&rules.reserved) {
        "is reserved".to_owned()
    } else {
        return is_among(&rules.never_run).then(|| (Code::DispatchFails, "has a meaning of its own".to_owned()));
    };
    Some((Code::HostSkips, reason))
}

fn allows(rules: &Names, character: char) -> bool {
    // Rust counts vowel signs and circled letters as alphabetic, which a host's "letter" does not.
    let is_letter =
        character.is_alphanumeric() && !is_combining_mark(character) && !matches!(character, 'Ⓐ'..='ⓩ' | '🄰'..='🆉');
    !rules.forbidden.contains(character)
        && rules.punctuation.as_ref().is_none_or(|punctuation| is_letter || punctuation.contains(character))
}

/// `name` if the host can run it, or else the nearest name that it can.
pub(crate) fn legal(host: Host, name: &str) -> String {
    let is_legal = |name: &str| objection(&host.table.names, name).is_none();
    if is_legal(name) {
        return name.to_owned();
    }
    let slug = slug(name);
    Some(with_suffix(host, &slug, ""))
        .filter(|name| is_legal(name))
        .unwrap_or_else(|| with_suffix(host, &slug, "-agent"))
}

/// Lower-case words with hyphens between them. It is safe as a file name.
pub(crate) fn slug(name: &str) -> String {
    let composed: String =
        name.nfkc().flat_map(char::to_lowercase).filter(|&character| !is_combining_mark(character)).collect();
    let words: Vec<_> =
        composed.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "agent".to_owned() } else { words.join("-") }
}

/// `name` and `suffix`, with the name cut so that both fit.
pub(crate) fn with_suffix(host: Host, name: &str, suffix: &str) -> String {
    let mut room = host.table.names.max_length.unwrap_or(usize::MAX).saturating_sub(suffix.len());
    let fits = |character: &char| room.checked_sub(character.len_utf16()).map(|left| room = left).is_some();
    name.chars().take_while(fits).collect::<String>().trim_end_matches('-').to_owned() + suffix
}

/// What two names must share for the host to take them for one.
pub(crate) fn identity(host: Host, name: &str) -> String {
    if host.table.names.any_case { name.to_lowercase() } else { name.to_owned() }
}

/// A name without what people vary when they type it: case, width, spaces, dashes and underscores.
pub(crate) fn loosely(name: &str) -> String {
    let is_separator = |character: char| {
        character.is_whitespace() || matches!(character, '-' | '_' | '\u{2010}'..='\u{2015}' | '\u{2212}')
    };
    name.nfkc().flat_map(char::to_lowercase).filter(|&character| !is_separator(character)).collect()
}
