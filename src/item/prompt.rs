//! What a host replaces in a prompt, or fails on: `${word}` placeholders, and the forms of commands and skills.

use std::ops::Range;

use memchr::memmem;

use crate::collections::{HashMap, IndexSet};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::Document;
use crate::document::code_fences::{fenced_lines, is_fenced};
use crate::host::Host;
use crate::host::schema::FormRow;

/// Every `${word}`, and every respelling of one, with its span and its word.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    memmem::find_iter(text.as_bytes(), b"${").filter_map(|start| {
        let inside = text[start + 2..].trim_start_matches(' ');
        let after_word =
            inside.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
        let word = &inside[..inside.len() - after_word.len()];
        let rest = after_word.trim_start_matches([' ', ':', '-', '"']).strip_prefix('}')?;
        (!word.is_empty()).then_some((start..text.len() - rest.len(), word))
    })
}

/// The placeholders that a template of `host` fills in or fails on.
pub(crate) fn live_placeholders<'t>(host: Host, text: &'t str) -> impl Iterator<Item = (Range<usize>, &'t str)> {
    let takes_numbers = host.schema.prompt.numbered_variables;
    placeholders(text).filter(move |(span, word)| span.len() == word.len() + 3 && (takes_numbers || !is_numbered(word)))
}

pub(crate) fn is_numbered(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

pub(crate) fn is_variable(host: Host, word: &str) -> bool {
    host.schema.prompt.variables.iter().flatten().any(|variable| variable == word)
}

pub(crate) fn is_too_short(host: Host, body: &str) -> bool {
    let least = host.schema.prompt.min_length;
    body.trim().encode_utf16().take(least).count() < least
}

/// The finding on a `body` that other programs would cut. It lies at `start` in its file.
pub(crate) fn too_long(host: Host, body: &str, start: usize) -> Option<Diagnostic> {
    let limit =
        host.schema.prompt.portable_length.filter(|&limit| body.len() > limit && body.chars().count() > limit)?;
    let message = format!("other programs that read {host}'s files take no more than {limit} characters of a prompt");
    Some(Diagnostic::new(Code::TextCut, message).at(start..start))
}

/// The description that the host gets from a YAML string.
pub(crate) fn description_as_read(host: Host, text: &str) -> String {
    if host.schema.syntax.description_escapes { text.replace("\\n", "\n") } else { text.to_owned() }
}

/// A form in a prompt.
pub(crate) struct Form<'h, 't> {
    pub row: &'h FormRow,
    pub span: Range<usize>,
    /// Its command or path. A form that is never closed has none.
    pub text: Option<&'t str>,
}

/// The forms that `host` finds in `body`, in order.
pub(crate) fn forms<'h, 't>(host: Host<'h>, body: &'t str) -> Vec<Form<'h, 't>> {
    let mut found: Vec<_> = host.schema.prompt.forms.iter().flat_map(|row| matches_of(row, body)).collect();
    found.sort_by_key(|form| form.span.start);
    let fenced = if found.is_empty() { Vec::new() } else { fenced_lines(body) };
    let mut done = 0;
    found.retain(|form| {
        if form.span.start < done {
            return false;
        }
        done = form.span.end;
        !(form.row.outside_fences && is_fenced(&fenced, form.span.start))
    });
    found
}

fn matches_of<'h, 't>(row: &'h FormRow, body: &'t str) -> Vec<Form<'h, 't>> {
    let found = row.find_in(body);
    let closings = if row.to_closing_brace && !found.is_empty() { paired_braces(body) } else { HashMap::default() };
    let form = |found: regex_lite::Captures<'t>| {
        let whole = found.get(0)?;
        let start = found.name("lead").map_or(whole.start(), |lead| lead.end());
        Some(match closings.get(&whole.end()) {
            Some(&closing) => Form { row, span: start..closing + 1, text: Some(&body[whole.end()..closing]) },
            None => Form { row, span: start..whole.end(), text: found.name("text").map(|text| text.as_str()) },
        })
    };
    found.into_iter().filter_map(form).collect()
}

/// Where each closing brace stands, by the offset just after its opening one.
pub(crate) fn paired_braces(text: &str) -> HashMap<usize, usize> {
    let (mut open, mut pairs) = (Vec::new(), HashMap::default());
    for (at, brace) in text.match_indices(['{', '}']) {
        if brace == "{" {
            open.push(at + 1);
        } else {
            pairs.extend(open.pop().map(|start| (start, at)));
        }
    }
    pairs
}

/// One diagnostic for all of `spans` in the body, which names their texts and lines.
pub(crate) fn describe_spans(
    code: Code,
    document: &Document,
    spans: &[Range<usize>],
    message: impl Fn(&str) -> String,
) -> Option<Diagnostic> {
    let (first, start) = (spans.first()?, document.fences.body.start);
    let texts: IndexSet<_> = spans.iter().map(|span| &document.body()[span.clone()]).collect();
    let (mut done, mut line, mut numbers) = (0, 1, IndexSet::default());
    for span in spans {
        line += memchr::memchr_iter(b'\n', &document.text.as_bytes()[done..start + span.start]).count();
        done = start + span.start;
        numbers.insert(line);
    }
    let plural = if numbers.len() == 1 { "" } else { "s" };
    let what = format!("{} on line{plural} {}", listed(texts.iter().map(ticked), "and"), listed(numbers, "and"));
    Some(Diagnostic::new(code, message(&what)).at(start + first.start..start + first.end).about(texts.first()?))
}
