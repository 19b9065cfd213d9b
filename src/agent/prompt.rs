//! The prompt, which stays as it is except where a host would fail on it.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::respell::respell;
use super::tools;
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, listed, ticked};
use crate::document::Document;
use crate::host::Host;

/// Follows a prompt that is too short for the host.
const FILLER: &str = "Carry out the task that you are given.";

/// Every `${word}`, and every respelling of one, with its span and its word.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    memmem::find_iter(text.as_bytes(), b"${").filter_map(|start| {
        let inside = text[start + 2..].trim_start_matches(' ');
        let after_word =
            inside.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
        let word = &inside[..inside.len() - after_word.len()];
        let rest = after_word.trim_start_matches([' ', ':', '-', '"']).strip_prefix('}')?;
        word.starts_with(|first: char| !first.is_ascii_digit()).then_some((start..text.len() - rest.len(), word))
    })
}

/// The placeholders that a template fills in or fails on.
fn live(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    placeholders(text).filter(|(span, word)| span.len() == word.len() + 3)
}

fn is_variable(host: Host, word: &str) -> bool {
    host.table.prompt.variables.iter().flatten().any(|variable| variable == word)
}

fn is_too_short(host: Host, body: &str) -> bool {
    let least = host.table.prompt.min_length;
    body.trim().encode_utf16().take(least).count() < least
}

pub(super) fn check(host: Host, document: &Document) -> Option<Diagnostic> {
    let (body, start) = (document.body(), document.fences.body.start);
    let finding = if is_too_short(host, body) {
        let message = format!(
            "{host} skips this file, because its prompt is shorter than {} characters",
            host.table.prompt.min_length
        );
        Diagnostic::new(Code::HostSkips, message).at(start..start)
    } else {
        host.table.prompt.variables.as_ref()?;
        let fatal: Vec<_> = live(body).filter(|(_, word)| !is_variable(host, word)).map(|(span, _)| span).collect();
        describe(Code::DispatchFails, document, &fatal, |what| {
            format!("{host} cannot start this agent, because it has no value for {what}")
        })?
    };
    Some(finding.with_fix(Safety::Unsafe, Edit::Prompt))
}

/// The prompt in a form that `to` starts, and in which it fills in only what `from` does.
pub(crate) fn carry<'t>(from: Host, to: Host, document: &Document<'t>, losses: &mut Vec<Diagnostic>) -> Cow<'t, str> {
    let original = document.body();
    let (mut respelled, mut literal) = (Vec::new(), Vec::new());
    for (span, word) in live(original) {
        match (is_variable(from, word), is_variable(to, word)) {
            (true, true) => {}
            _ if to.table.prompt.variables.is_some() => respelled.push(span),
            (true, false) => literal.push(span),
            (false, _) => {}
        }
    }
    losses.extend(describe(Code::PlaceholderLiteral, document, &literal, |what| {
        format!("{to} does not fill in {what}, so it stays literal text")
    }));
    losses.extend(describe(Code::PromptChanged, document, &respelled, |what| {
        format!("respelled {what}, which {to} would take for a template variable")
    }));
    let mut body =
        if respelled.is_empty() { Cow::Borrowed(original) } else { Cow::Owned(respell(original, &respelled)) };
    if is_too_short(to, &body) {
        let line_end = document.line_end();
        let separator = if body.is_empty() || body.ends_with('\n') { "" } else { line_end };
        body = Cow::Owned(format!("{body}{separator}{FILLER}{line_end}"));
        let message = format!(
            "added a sentence, because {to} skips a prompt shorter than {} characters",
            to.table.prompt.min_length
        );
        losses.push(
            Diagnostic::new(Code::PromptChanged, message).at(document.fences.body.start..document.fences.body.start),
        );
    }
    body
}

/// One diagnostic for all of `spans` in the body, which names their texts and lines.
fn describe(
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

/// Notes the source host's folder, and those of its tools that are named as tools.
pub(crate) fn mentions(from: Host, to: Host, document: &Document) -> Option<Diagnostic> {
    let body = document.body();
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let word_before = |end: usize| end - body.as_bytes()[..end].iter().rev().take_while(is_word).count()..end;
    let before_tool = memmem::find_iter(body.as_bytes(), b" tool").map(word_before);
    let is_ticked = |span: &Range<usize>| !span.is_empty() && body.as_bytes()[..span.start].last() == Some(&b'`');
    let in_ticks = memchr::memchr_iter(b'`', body.as_bytes()).map(word_before).filter(is_ticked);
    let is_renamed = |span: &Range<usize>| {
        let name = &body[span.clone()];
        from.tool(name).is_some_and(|tool| {
            tool.is_usable() && to.tool(name).is_none() && !tools::counterparts(from, to, &tool.name).is_empty()
        })
    };
    let folder = format!("{}/", from.table.files.folder);
    let folders = memmem::find_iter(body.as_bytes(), &folder)
        .map(|at| at..at + folder.len())
        .filter(|_| folder.len() > 1 && !from.shares_folder_with(to));
    let mut spans: Vec<_> = before_tool.chain(in_ticks).filter(is_renamed).chain(folders).collect();
    spans.sort_by_key(|span| span.start);
    describe(Code::PromptMentions, document, &spans, |what| format!("the prompt mentions {from}'s {what}"))
}
