//! Values to YAML text that every host's parser reads back alike.
//!
//! The text ends its lines in `\n`, and never holds three hyphens in a row, which would close the
//! frontmatter for some hosts.

use serde_json::Value;

/// `key: value` as a block entry, with its final line break.
pub(crate) fn entry(key: &str, value: &Value) -> String {
    let mut out = String::new();
    write_entry(&mut out, key, value, 0);
    out
}

fn write_entry(out: &mut String, key: &str, value: &Value, indent: usize) {
    out.push_str(&flow_text(key));
    out.push(':');
    if is_block(value) {
        out.push('\n');
        out.push_str(&" ".repeat(indent + 2));
    } else {
        out.push(' ');
    }
    write_value(out, value, indent + 2);
}

/// Writes from the current column, which for a block is `indent`.
fn write_value(out: &mut String, value: &Value, indent: usize) {
    let margin = |index| std::iter::repeat_n(' ', if index == 0 { 0 } else { indent });
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                out.extend(margin(index));
                out.push_str("- ");
                write_value(out, item, indent + 2);
            }
        }
        Value::Object(entries) if !entries.is_empty() => {
            for (index, (key, item)) in entries.iter().enumerate() {
                out.extend(margin(index));
                write_entry(out, key, item, indent);
            }
        }
        _ => {
            out.push_str(&scalar(value));
            out.push('\n');
        }
    }
}

pub(super) fn is_block(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty()) || value.as_object().is_some_and(|map| !map.is_empty())
}

/// A value that fits on one line of a block.
pub(super) fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), text)
}

pub(super) fn text(text: &str) -> String {
    if can_be_plain(text) { text.to_owned() } else { quoted(text) }
}

/// Text for a key or for the inside of brackets, where more characters have a meaning.
pub(super) fn flow_text(text: &str) -> String {
    if text.contains([',', '[', ']', '{', '}', ':']) { quoted(text) } else { self::text(text) }
}

fn can_be_plain(text: &str) -> bool {
    // YAML 1.1 readers take these words, and `e1`, for other types.
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_exponent = text.strip_prefix(['e', 'E']).is_some_and(|rest| rest.parse::<i64>().is_ok());
    (text.starts_with(|first: char| first.is_alphabetic() || "_/$".contains(first)) || text.starts_with("./"))
        && !text.ends_with(|last: char| last == ':' || last.is_whitespace())
        && !text.as_bytes().windows(2).any(|pair| matches!(pair, b": " | b" #"))
        && !text.as_bytes().windows(3).any(|triple| triple == b"---")
        && !text.contains(needs_escape)
        && !is_exponent
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub(crate) fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Text in double quotes, valid as both YAML and JSON.
pub(crate) fn quoted(text: &str) -> String {
    let may_need_escape = |byte: u8| !(b' '..=b'~').contains(&byte) || matches!(byte, b'"' | b'\\' | b'-');
    let (mut out, mut rest) = (String::with_capacity(text.len() + text.len() / 8 + 2), text);
    out.push('"');
    while !rest.is_empty() {
        let (plain, others) = rest.split_at(rest.bytes().position(may_need_escape).unwrap_or(rest.len()));
        let mut characters = others.chars();
        out.push_str(plain);
        characters.next().into_iter().for_each(|character| push_escaped(&mut out, character));
        rest = characters.as_str();
    }
    out.push('"');
    out
}

fn push_escaped(out: &mut String, character: char) {
    match character {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        '-' if out.ends_with("--") => out.push_str("\\u002d"),
        _ if needs_escape(character) => out.push_str(&format!("\\u{:04x}", u32::from(character))),
        _ => out.push(character),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::document::yaml;

    #[test]
    fn collections_are_blocks_indented_by_two() {
        let value = json!([{"clock": {"command": "tick", "args": ["-n", "1"], "env": {}}}, "tracker"]);
        let expected = "servers:\n  - clock:\n      command: tick\n      args:\n        - \"-n\"\n        - \"1\"\n      env: {}\n  - tracker\n";
        assert_eq!(entry("servers", &value), expected);
    }

    proptest! {
        #[test]
        fn any_text_reads_back_and_cannot_close_the_frontmatter(text in r#"(\PC|[-:#'" \t\r\n\x00\x1b\u{85}\u{2028}]|---|no){0,12}"#) {
            let written = entry("key", &json!(text));
            prop_assert!(!written.contains("---"));
            let tree = yaml::parse(&written, 0, true).unwrap();
            prop_assert_eq!(tree.fields.len(), 1);
            prop_assert_eq!(tree.fields["key"].node.as_str(), Some(text.as_str()));
        }
    }
}
