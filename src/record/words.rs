//! A line of a record: words, then perhaps a colon and a text. Whatever is unusual is a JSON string.

use crate::document::emit::{needs_escape, quoted};

fn is_usual(text: &str) -> bool {
    !text.is_empty()
        && text.trim() == text
        && !text.starts_with('"')
        && !text.contains("---")
        && !text.contains(needs_escape)
}

pub(super) fn spell(word: &str) -> String {
    if is_usual(word) && !word.contains(' ') && !word.ends_with(':') { word.to_owned() } else { quoted(word) }
}

/// A text in which one whole line, which is the usual case, stands as it is.
pub(super) fn spell_text(text: &str) -> String {
    text.strip_suffix('\n').filter(|line| is_usual(line)).map_or_else(|| quoted(text), str::to_owned)
}

pub(super) fn parse(mut line: &str) -> Option<(Vec<String>, Option<String>)> {
    let mut words = Vec::new();
    loop {
        let (word, rest) = first_word(line)?;
        words.push(word);
        if let Some(text) = rest.strip_prefix(": ") {
            let text = if text.starts_with('"') { serde_json::from_str(text).ok()? } else { format!("{text}\n") };
            return Some((words, Some(text)));
        }
        if rest.is_empty() {
            return Some((words, None));
        }
        line = rest.strip_prefix(' ')?;
    }
}

pub(super) fn first_word(line: &str) -> Option<(String, &str)> {
    if line.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(line).into_iter();
        return Some((strings.next()?.ok()?, line.get(strings.byte_offset()..)?));
    }
    let word = line.split(' ').next()?;
    let word = word.strip_suffix(':').unwrap_or(word);
    Some((word.to_owned(), &line[word.len()..]))
}
