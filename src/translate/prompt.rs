//! The prompt, which stays as it is except where the target would fail on it or read it otherwise.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use memchr::memmem;

use super::forms::translate_forms;
use super::respell::respell;
use super::tools::tools_like;
use crate::diagnostic::{Code, Diagnostic};
use crate::document::Document;
use crate::host::Host;
use crate::item::prompt::{describe_spans, is_too_short, is_variable, live_placeholders, too_long};

/// Follows a prompt that is too short for the host.
const FILLER: &str = "Carry out the task that you are given.";

/// The prompt in a form that `to` starts, and in which it fills in only what `from` does.
pub(crate) fn translate_prompt<'t>(
    from: Host,
    to: Host,
    document: &Document<'t>,
    allows_widening: bool,
    losses: &mut Vec<Diagnostic>,
) -> Cow<'t, str> {
    let original = document.body();
    let (mut respelled, mut literal) = (Vec::new(), Vec::new());
    let tasks = from.schema.prompt.task_variable.as_ref().zip(to.schema.prompt.task_variable.as_ref());
    for (span, word) in live_placeholders(to, original) {
        let is_task = tasks.is_some_and(|(old, _)| old == word);
        match (is_variable(from, word), is_task || is_variable(to, word)) {
            (true, true) => {}
            _ if to.schema.prompt.variables.is_some() => respelled.push(span),
            (true, false) => literal.push(span),
            (false, _) => {}
        }
    }
    losses.extend(describe_spans(Code::PlaceholderLiteral, document, &literal, |what| {
        format!("{to} does not fill in {what}, so it stays literal text")
    }));
    losses.extend(describe_spans(Code::PromptChanged, document, &respelled, |what| {
        format!("respelled {what}, which {to} would take for a template variable")
    }));
    let mut body =
        if respelled.is_empty() { Cow::Borrowed(original) } else { Cow::Owned(respell(original, &respelled)) };
    if let Some((old, new)) = tasks.filter(|(old, new)| old != new) {
        body = Cow::Owned(body.replace(&format!("${{{old}}}"), &format!("${{{new}}}")));
    }
    if from != to
        && let Some(translated) =
            translate_forms([from, to], &body, document.fences.body.start, allows_widening, losses)
    {
        body = Cow::Owned(translated);
    }
    losses.extend(too_long(to, &body, document.fences.body.start).filter(|_| from != to));
    if is_too_short(to, &body) {
        let line_end = document.line_end();
        let separator = if body.is_empty() || body.ends_with('\n') { "" } else { line_end };
        body = Cow::Owned(format!("{body}{separator}{FILLER}{line_end}"));
        let message = match to.schema.prompt.min_length {
            1 => format!("added a sentence, because {to} cannot start an agent without a prompt"),
            least => format!("added a sentence, because {to} skips a prompt shorter than {least} characters"),
        };
        losses.push(
            Diagnostic::new(Code::PromptChanged, message).at(document.fences.body.start..document.fences.body.start),
        );
    }
    body
}

/// Notes the source host's folder, and those of its tools that are named as tools.
pub(crate) fn prompt_mentions(from: Host, to: Host, document: &Document) -> Option<Diagnostic> {
    let body = document.body();
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let word_before = |end: usize| end - body.as_bytes()[..end].iter().rev().take_while(is_word).count()..end;
    let before_tool = memmem::find_iter(body.as_bytes(), b" tool").map(word_before);
    let is_ticked = |span: &Range<usize>| !span.is_empty() && body.as_bytes()[..span.start].last() == Some(&b'`');
    let in_ticks = memchr::memchr_iter(b'`', body.as_bytes()).map(word_before).filter(is_ticked);
    let is_renamed = |span: &Range<usize>| {
        let name = &body[span.clone()];
        from.tool(name)
            .is_some_and(|tool| from.can_use(tool) && to.tool(name).is_none() && !tools_like(to, tool).is_empty())
    };
    let own = if from.table.files.only_where_used {
        from.folder_in(Path::new(""))
    } else {
        from.table.files.folder.clone().into()
    };
    let folder = format!("{}/", own.display());
    let folders = memmem::find_iter(body.as_bytes(), &folder)
        .map(|at| at..at + folder.len())
        .filter(|_| folder.len() > 1 && !from.shares_folder_with(to));
    let mut spans: Vec<_> = before_tool.chain(in_ticks).filter(is_renamed).chain(folders).collect();
    spans.sort_by_key(|span| span.start);
    describe_spans(Code::PromptMentions, document, &spans, |what| format!("the prompt mentions {from}'s {what}"))
}

/// `text` in a form that `to` takes for plain text in a prompt.
pub(crate) fn as_literal_prompt(to: Host, text: String) -> String {
    let spans: Vec<_> = live_placeholders(to, &text).map(|(span, _)| span).collect();
    if to.schema.prompt.variables.is_some() { respell(&text, &spans) } else { text }
}
