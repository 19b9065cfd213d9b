//! An agent or a command in TOML, as the Markdown form that every conversion works on.
//!
//! [`open`] and [`close`] are a pair: closing what was opened gives the same text. The keys become the frontmatter,
//! the comments at the top stay comments, and the prompt becomes the body. What else the text has, such as further
//! comments and its kinds of quotes, goes into one more comment, which travels with the file to other hosts.

use std::cell::LazyCell;

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use super::values::{node_of, set_keeping_comments, update_table};
use super::{TomlFile, printed_like};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::commented::MARK;
use crate::document::edit::{Splice, apply};
use crate::document::{ChunkKind, Document, Fences, emit, line_end_in, top_key, with_line_ends};

/// Opens the comment that holds the TOML text with its strings emptied. `docs/reference/record.md` gives the format.
const LAYOUT: &str = "# agentconv 1 keeps the TOML layout: ";
/// Stands in that text where the comments belong, if that is not the top.
const PLACE: &str = "# agentconv's comments\n";
/// How agentconv's other comments start. They end the frontmatter.
const OWN_COMMENTS: [&str; 2] = ["# agentconv ", "# | "];
/// Each way to open a string with the way to close it, the longest first.
const QUOTES: [(&str, &str); 6] =
    [("\"\"\"\n", "\"\"\""), ("\"\"\"", "\"\"\""), ("'''\n", "'''"), ("'''", "'''"), ("\"", "\""), ("'", "'")];

pub(crate) fn open(text: &str, prompt_key: &str) -> Result<String, Diagnostic> {
    let unreadable =
        |reason: &str| Diagnostic::new(Code::Unreadable, format!("this TOML file cannot be read: {reason}"));
    let file = TomlFile::parse(text).map_err(|fault| unreadable(&fault.reason).at(fault.span).positioned_in(text))?;
    let Value::Object(mut fields) = node_of(file.document.as_item()).to_value() else {
        return Err(unreadable("it has no keys"));
    };
    let Some(Value::String(prompt)) = fields.shift_remove(prompt_key) else {
        return Err(unreadable(&format!("it has no {} with a text", ticked(prompt_key))));
    };

    let unix = with_line_ends(text, "\n");
    let (comments, rest) = split_off_comments(&unix);
    if let Some(stray) = first_comment(&rest, |line| line.starts_with(MARK)) {
        let line = rest[stray..].lines().next().unwrap_or_default();
        return Err(unreadable(&format!(
            "{} stands apart from the other lines that start with `#:`; move it there",
            ticked(line)
        )));
    }
    let (own, mut users): (Vec<_>, Vec<_>) = comments.into_iter().partition(|line| is_own_comment(line));
    // Fields that stand in comments follow the others, as they do in most originals.
    let commented = users.split_off(users.iter().position(|line| line.starts_with(MARK)).unwrap_or(users.len()));
    let commented = commented.concat();
    let entries: String = fields.iter().map(|(key, value)| emit::entry(key, value)).collect();
    let with_layout = |layout: &str| {
        let markdown = format!("---\n{}{entries}{commented}{layout}{}---\n{prompt}", users.concat(), own.concat());
        with_line_ends(&markdown, line_end_in(text)).into_owned()
    };
    let plain = with_layout("");
    if close(&plain, prompt_key).is_ok_and(|closed| closed == text) {
        return Ok(plain);
    }
    Ok(with_layout(&format!("{LAYOUT}{}\n", emit::quoted(&layout_of(&rest)))))
}

pub(crate) fn close(markdown: &str, prompt_key: &str) -> Result<String, Diagnostic> {
    let document = Document::parse_optional(markdown, &|_| true)?;
    let mut fields: Map<_, _> =
        document.fields.iter().map(|(key, field)| (key.clone(), field.node.to_value())).collect();
    fields.insert(prompt_key.to_owned(), with_line_ends(document.body(), "\n").into());

    let trivia = document.chunks.iter().filter(|chunk| chunk.kind == ChunkKind::Trivia);
    let lines =
        trivia.flat_map(|chunk| document.source(chunk).lines()).map(str::trim).filter(|line| line.starts_with('#'));
    let (layouts, mut comments): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with(LAYOUT));
    comments.sort_by_key(|line| is_own_comment(line));
    let stated = layouts.last().and_then(|line| serde_json::from_str::<String>(&line[LAYOUT.len()..]).ok());
    let layout =
        stated.filter(|layout| TomlFile::parse(layout).is_ok()).unwrap_or_else(|| usual_layout(&fields, prompt_key));

    let mut toml: DocumentMut = layout.parse().unwrap_or_default();
    fill_in_strings(&mut toml, &fields);
    update_table(toml.as_table_mut(), &fields);
    let printed = printed_like(&toml, &layout);
    // The printer ends every line.
    let printed = if layout.ends_with('\n') { &printed } else { printed.trim_end_matches('\n') };
    let (mark, rest) = printed.split_at(if printed.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
    let comments: String = comments.iter().map(|line| format!("{line}\n")).collect();
    let (above, below) = rest.split_once(PLACE).unwrap_or(("", rest));
    Ok(with_line_ends(&[mark, above, &comments, below].concat(), document.line_end()).into_owned())
}

/// The comments at the top, and the rest. If agentconv's stand further down, it is those, and the rest has their place.
fn split_off_comments(text: &str) -> (Vec<&str>, String) {
    let block_at = |start: usize| {
        let is_comment = |line: &&str| line.starts_with('#') && line.ends_with('\n') && !line.contains("---");
        Vec::from_iter(text[start..].split_inclusive('\n').take_while(is_comment))
    };
    let top = block_at(0).concat().len();
    let first_own = first_comment(text, |line| line.starts_with(MARK) || is_own_comment(line));
    let (start, place) = first_own.filter(|&start| start >= top && start > 0).map_or((0, ""), |start| (start, PLACE));
    let block = block_at(start);
    let rest = [&text[..start], place, &text[start + block.concat().len()..]].concat();
    (block, rest)
}

/// Where the first line starts that is such a comment, and no part of a string.
fn first_comment(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
    let strings = LazyCell::new(|| {
        let file = TomlFile::parse(text).ok();
        let items = file.iter().flat_map(|file| file.document.iter());
        Vec::from_iter(items.filter(|(_, item)| item.is_str()).filter_map(|(_, item)| item.span()))
    });
    memchr::memchr_iter(b'#', text.as_bytes()).find(|&start| {
        let is_top = matches!(&text[..start], "" | "\u{feff}");
        let is_comment = || is_top || !strings.iter().any(|string| string.contains(&start));
        (is_top || text[..start].ends_with('\n')) && is_wanted(&text[start..]) && is_comment()
    })
}

/// The line of the `toml` text that stands for a line of its `markdown` form, in which `field` may be.
pub(crate) fn line_in_toml(toml: &str, markdown: &str, prompt_key: &str, field: Option<&str>, line: usize) -> usize {
    let lines_in = |text: &str| text.matches('\n').count();
    let start_of = |key: &str| Some(TomlFile::parse(toml).ok()?.node(&[key.to_owned()])?.span.start);
    let above_prompt = Fences::find(markdown).map_or(0, |fences| lines_in(&markdown[..fences.body.start]));
    let (key, below) = match line.checked_sub(above_prompt + 1) {
        Some(below) => (prompt_key, below),
        None => (field.map_or("", top_key), 0),
    };
    let Some(start) = start_of(key) else { return 1 };
    let opens_on_own_line = key == prompt_key && toml[start..].lines().next().is_some_and(|line| line.len() == 3);
    (1 + lines_in(&toml[..start]) + usize::from(opens_on_own_line) + below).min(toml.lines().count())
}

fn is_own_comment(line: &str) -> bool {
    OWN_COMMENTS.iter().any(|start| line.starts_with(start))
}

/// The plain values in their order, and then the prompt between lines of triple quotes. Tables follow by themselves.
fn usual_layout(fields: &Map<String, Value>, prompt_key: &str) -> String {
    let line = |(key, _): (&String, &Value)| {
        let empty = if key == prompt_key { "\"\"\"\n\"\"\"" } else { "\"\"" };
        format!("{} = {empty}\n", toml_edit::Key::new(key))
    };
    fields.iter().filter(|(_, value)| !value.is_object()).map(line).collect()
}

/// `text` with an empty string for each one that can be spelled again from its value and its quotes.
fn layout_of(text: &str) -> String {
    let Ok(file) = TomlFile::parse(text) else { return text.to_owned() };
    let emptied = |(_, item): (&str, &Item)| {
        let (range, value) = item.span().zip(item.as_str())?;
        let quotes = quotes_of(&text[range.clone()])?;
        let is_as_usual = spelled(quotes, value)?.to_string() == text[range.clone()];
        is_as_usual.then(|| Splice { range, text: [quotes.0, quotes.1].concat() })
    };
    apply(text, 0..text.len(), file.document.iter().filter_map(emptied).collect())
}

/// Gives each string of `toml` its value among the `fields`, between the quotes that it has.
fn fill_in_strings(toml: &mut DocumentMut, fields: &Map<String, Value>) {
    for (key, item) in toml.iter_mut() {
        if let (Some(old), Some(Value::String(text))) = (item.as_value_mut(), fields.get(key.get()))
            && old.as_str().is_some_and(|old| old != text)
            && let Some(new) = quotes_of(&old.clone().decorated("", "").to_string()).and_then(|it| spelled(it, text))
        {
            set_keeping_comments(old, new);
        }
    }
}

fn quotes_of(literal: &str) -> Option<(&'static str, &'static str)> {
    QUOTES.into_iter().find(|(opening, _)| literal.starts_with(opening))
}

/// `text` between these quotes, if they can hold it.
fn spelled((opening, closing): (&str, &str), text: &str) -> Option<toml_edit::Value> {
    let escaped = match closing {
        "\"" => text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"),
        "\"\"\"" => text.replace('\\', "\\\\").replace("\"\"\"", "\\\"\\\"\\\""),
        _ => text.to_owned(),
    };
    let value: toml_edit::Value = [opening, &escaped, closing].concat().parse().ok()?;
    (value.as_str() == Some(text)).then_some(value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_is_opened_closes_to_the_same_text() {
        for text in [
            "description = \"Fixes.\"\nprompt = \"\"\"\nFix {{args}}.\n\"\"\"\n",
            "# Mine.\n\nprompt = 'Fix it.' # why\ndescription='''A \\ b'''",
            "\u{feff}# Mine.\r\nprompt = \"\"\"Fix\\u0020it \\\r\n  now.\r\n\"\"\"\r\n\r\n[more]\r\nwhen = 2024-01-01 # x\r\n",
            "# a --- b\nprompt = \"\"\n",
        ] {
            assert_eq!(close(&open(text, "prompt").unwrap(), "prompt").unwrap(), text);
        }
    }

    #[test]
    fn our_comments_are_found_below_whatever_is_put_above_them() {
        for above in ["# --- mine ---\n", "# Mine.\n\n", "\u{feff}", "model = 'a'\n"] {
            let text = format!("{above}#: ours: a\n# agentconv 1\nprompt = '''\n#: text\n'''\n");
            let opened = open(&text, "prompt").unwrap();
            assert!(opened.contains("\n#: ours: a\n"), "{opened}");
            assert_eq!(close(&opened, "prompt").unwrap(), text);
        }
        assert!(open("#: ours:\n\n#:   - a\nprompt = ''\n", "prompt").is_err());
    }

    #[test]
    fn a_usual_file_needs_no_layout() {
        let text = "# Mine.\ndescription = \"Fixes.\"\nprompt = \"\"\"\nFix it.\n\"\"\"\n";
        assert_eq!(open(text, "prompt").unwrap(), "---\n# Mine.\ndescription: Fixes.\n---\nFix it.\n");
    }

    #[test]
    fn an_edit_keeps_the_comments_and_the_quotes() {
        let text = "prompt = '''\nFix it.\n''' # why\n\n# Short.\ndescription = 'Fixes.'\n";
        let edited = open(text, "prompt").unwrap().replace("Fix it.", "Fix \\d.").replace("Fixes.", "Mends.");
        assert_eq!(close(&edited, "prompt").unwrap(), text.replace("Fix it.", "Fix \\d.").replace("Fixes.", "Mends."));
    }

    proptest! {
        #[test]
        fn any_prompt_survives(prompt in r#"([a\\'"\n\t\x01 ]|"""|'''|---){0,12}"#) {
            let markdown = format!("---\ndescription: Works.\n---\n{prompt}");
            let toml = close(&markdown, "prompt").unwrap();
            let opened = open(&toml, "prompt").unwrap();
            prop_assert_eq!(Document::parse(&opened, &|_| true).unwrap().body(), &prompt);
            prop_assert_eq!(close(&opened, "prompt").unwrap(), toml);
        }
    }
}
