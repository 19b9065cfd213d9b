//! Names, and the rules that a host has for them.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::host::Host;
use crate::host::schema::Names;

/// Why a host does not run an item of some name. Each has a clause that follows the name.
pub(crate) enum Objection {
    Skips(String),
    NeverRuns(String),
    /// The file changes a built-in agent.
    Merges(String),
}

pub(crate) fn objection(rules: &Names, name: &str) -> Option<Objection> {
    let length = name.encode_utf16().count();
    let is_among = |names: &[String]| {
        names.iter().any(|other| if rules.exact_words { other == name } else { other.eq_ignore_ascii_case(name) })
    };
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
    } else if is_among(&rules.merged) {
        return Some(Objection::Merges("is that of a built-in agent".to_owned()));
    } else {
        return is_among(&rules.never_run).then(|| Objection::NeverRuns("has a meaning of its own".to_owned()));
    };
    Some(Objection::Skips(reason))
}

fn allows(rules: &Names, character: char) -> bool {
    // Rust counts vowel signs and circled letters as alphabetic, which a host's "letter" does not.
    let is_letter =
        character.is_alphanumeric() && !is_combining_mark(character) && !matches!(character, 'Ⓐ'..='ⓩ' | '🄰'..='🆉');
    !(rules.forbidden.contains(character)
        || (rules.only_ascii && !character.is_ascii())
        || (rules.only_lower_case && character.is_uppercase()))
        && rules.punctuation.as_ref().is_none_or(|punctuation| is_letter || punctuation.contains(character))
}

/// `name` if the host can run it, or else the nearest name that it can.
pub(crate) fn legal(host: Host, name: &str) -> String {
    let is_legal = |name: &str| objection(&host.schema.names, name).is_none();
    if is_legal(name) {
        return name.to_owned();
    }
    // Taken apart, a letter with an accent leaves its plain form.
    let slug = if host.schema.names.only_ascii {
        slug(&name.nfkd().filter(char::is_ascii).collect::<String>())
    } else {
        slug(name)
    };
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
    let room = host.schema.names.max_length.unwrap_or(usize::MAX).saturating_sub(suffix.len());
    cut_to(name, room).trim_end_matches('-').to_owned() + suffix
}

/// As much of `text` as has this length in JavaScript.
pub(crate) fn cut_to(text: &str, mut room: usize) -> String {
    let fits = |character: &char| room.checked_sub(character.len_utf16()).map(|left| room = left).is_some();
    text.chars().take_while(fits).collect()
}

/// What two names must share for the host to take them for one.
pub(crate) fn identity(host: Host, name: &str) -> String {
    if host.schema.names.any_case { name.to_lowercase() } else { name.to_owned() }
}

/// A name without what people vary when they type it: case, width, spaces, dashes and underscores.
pub(crate) fn loosely(name: &str) -> String {
    let is_separator = |character: char| {
        character.is_whitespace() || matches!(character, '-' | '_' | '\u{2010}'..='\u{2015}' | '\u{2212}')
    };
    name.nfkc().flat_map(char::to_lowercase).filter(|&character| !is_separator(character)).collect()
}

/// For the file of an item that has had none.
pub(crate) fn file_stem(name: &str) -> String {
    slug(name).chars().take(50).collect()
}
