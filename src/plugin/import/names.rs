//! Names that an extension accepts.

use crate::collections::HashSet;
use crate::plugin::layout::EXTENSION;

/// For an extension or a file.
pub(super) fn legal(name: &str) -> String {
    let restricted = restricted(name, &EXTENSION.name_punctuation, '-');
    let words: Vec<_> = restricted.trim_matches('.').split('-').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "extension".to_owned() } else { words.join("-") }
}

/// A server's name as it stands in the names of its tools.
pub(super) fn of_server(name: &str) -> String {
    restricted(name, &EXTENSION.server_name_punctuation, '_')
}

/// `name` with only ASCII letters, digits and `punctuation`, and a `filler` for each other character.
fn restricted(name: &str, punctuation: &str, filler: char) -> String {
    let is_legal = |character: char| character.is_ascii_alphanumeric() || punctuation.contains(character);
    name.chars().map(|character| if is_legal(character) { character } else { filler }).collect()
}

/// Names that are given out, in any letter case.
#[derive(Default)]
pub(super) struct Taken(HashSet<String>);

impl Taken {
    /// `name`, else `longer`, else that with a number: the first that is free.
    pub fn take(&mut self, name: &str, longer: &str) -> String {
        self.take_with(name, longer, |suffix| format!("{longer}{suffix}"))
    }

    /// The same, where `suffixed` adds the number.
    pub fn take_with(&mut self, name: &str, longer: &str, suffixed: impl Fn(&str) -> String) -> String {
        let numbered = (2..=u32::MAX).map(|number| suffixed(&format!("-{number}")));
        let mut candidates = [name.to_owned(), longer.to_owned()].into_iter().chain(numbered);
        candidates.find(|name| self.0.insert(name.to_lowercase())).unwrap_or_default()
    }
}
