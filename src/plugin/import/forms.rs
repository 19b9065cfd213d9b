//! The forms that have a meaning in a command's or a skill's text: arguments, inline shell and file references.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::spelling::Spelling;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::plugin::layout::PLUGIN;

const ARGUMENTS: &str = "{{args}}";

/// Everything that has a meaning in either host. A file reference has to look like a path, and not
/// like a handle or a package.
static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?s)```!\s*\n(?<block>.*?)\n?```",
        r"(?<lead>^|\s)!`(?<shell>[^`]+)`",
        r"(?<position>\$ARGUMENTS\[\d+\]|\$\d\b)",
        r"(?<argument_file>@\$ARGUMENTS)",
        r"(?<arguments>\$ARGUMENTS)",
        r"(?<space>^|\s)@(?<file>\.{1,2}/[\w./-]*[\w/]|[\w./-]*\.[A-Za-z]\w*|[\w./-]+/\B)",
        r"(?<active>!\{|\{\{args\}\}|\B@\{[^{}\s]*[./][^{}\s]*\})",
    ];
    Regex::new(&forms.join("|")).expect("the expression is a constant")
});

/// `body` as an extension's command.
pub(super) fn in_command(body: &str, spelling: &Spelling, losses: &mut Vec<Diagnostic>) -> String {
    let mut reported = HashSet::default();
    let (mut counted, mut in_fence) = (0, false);
    let translated = FORMS.replace_all(body, |found: &Captures| {
        let span = found.get(0).map_or(0..0, |whole| whole.range());
        in_fence ^= body[counted..span.start].matches("```").count() % 2 == 1;
        counted = span.end;
        let (text, problem) = translate(found, in_fence, spelling);
        if let Some(problem) = problem.filter(|_| reported.insert(found[0].to_owned())) {
            losses.push(changed(body, span, problem));
        }
        text
    });
    let root = &PLUGIN.variables.root;
    let referenced = format!("@{root}");
    if let Some(at) = body.find(&referenced) {
        let problem = "gives the model a path: a command cannot take in a file from outside the project";
        losses.push(changed(body, at..at + referenced.len(), problem));
    }
    spelling.prompt(&translated.replace(&referenced, root))
}

/// `body` as an extension's skill, which has none of the forms.
pub(super) fn in_skill(body: &str, spelling: &Spelling, losses: &mut Vec<Diagnostic>) -> String {
    let is_lost = |found: &Captures| ["block", "shell", "arguments"].iter().any(|name| found.name(name).is_some());
    if let Some(whole) = FORMS.captures_iter(body).find(is_lost).and_then(|found| found.get(0)) {
        losses.push(changed(body, whole.range(), "stays literal text in an extension's skill"));
    }
    spelling.prompt(body)
}

fn changed(body: &str, span: Range<usize>, problem: &str) -> Diagnostic {
    let form = body[span.clone()].trim_start();
    let span = span.end - form.len()..span.end;
    Diagnostic::new(Code::PartChanged, format!("{} {problem}", ticked(form))).at(span).about(form)
}

/// One form as a command of an extension has it, and how that falls short.
fn translate(found: &Captures, in_fence: bool, spelling: &Spelling) -> (String, Option<&'static str>) {
    let part = |name| found.name(name).map(|part| part.as_str());
    let whole = found[0].to_owned();
    if let Some(command) = part("block").or(part("shell")) {
        let is_position =
            |rest: &str| rest.starts_with(|first: char| first.is_ascii_digit()) || rest.starts_with("ARGUMENTS[");
        let has_position = command.split('$').skip(1).any(is_position);
        let command = shell(&spelling.paths(command), &spelling.root);
        if !is_balanced(&command) {
            return (whole, Some("is not run, because its braces do not pair up"));
        }
        let problem = "gets no single argument: an extension's command gets its arguments as one";
        (format!("{}!{{{command}}}", part("lead").unwrap_or_default()), has_position.then_some(problem))
    } else if let Some(file) = part("file").filter(|_| !in_fence) {
        (format!("{}@{{{file}}}", part("space").unwrap_or_default()), None)
    } else if part("argument_file").is_some() {
        (ARGUMENTS.to_owned(), Some("gives the file's name, and no longer its content"))
    } else if part("arguments").is_some() {
        (ARGUMENTS.to_owned(), None)
    } else if part("position").is_some() {
        (whole, Some("stays literal text: an extension's command gets its arguments as one"))
    } else if part("active").is_some() {
        let spaced = whole.replacen('{', if whole == ARGUMENTS { "{ " } else { " {" }, 1);
        (spaced, Some("got a space, because it is plain text in the plugin and would act in the extension"))
    } else {
        (whole, None)
    }
}

/// A shell command with its arguments and the extension's `root`, each outside any quotes that would spoil it.
fn shell(command: &str, root: &str) -> String {
    let (mut out, mut rest, mut quote) = (String::new(), command, None);
    // Quoting starts afresh in each `$( )`. These are the quotes around the open parentheses.
    let mut outer = Vec::new();
    while let Some(character) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("$ARGUMENTS") {
            // The host quotes them itself.
            let mark = quote.map(String::from).unwrap_or_default();
            out += &format!("{mark}{ARGUMENTS}{mark}");
            rest = after;
        } else if let Some(after) = rest.strip_prefix(&PLUGIN.variables.root) {
            let home = if quote == Some('\'') { "'\"$HOME\"'" } else { "$HOME" };
            out += &root.strip_prefix('~').map_or_else(|| root.to_owned(), |below| format!("{home}{below}"));
            rest = after;
        } else {
            let escaped = rest.chars().nth(1).filter(|_| character == '\\' && quote != Some('\''));
            if matches!(character, '"' | '\'') && quote.is_none_or(|open| open == character) {
                quote = quote.is_none().then_some(character);
            } else if character == '(' && (quote.is_none() || quote == Some('"') && out.ends_with('$')) {
                outer.push(quote.take());
            } else if character == ')' && quote.is_none() {
                quote = outer.pop().flatten();
            }
            let (taken, after) = rest.split_at(character.len_utf8() + escaped.map_or(0, char::len_utf8));
            out += taken;
            rest = after;
        }
    }
    ["\"\"", "''"].iter().fold(out, |out, empty| out.replace(&format!("{empty}{ARGUMENTS}{empty}"), ARGUMENTS))
}

fn is_balanced(command: &str) -> bool {
    let step = |depth: usize, character| match character {
        '{' => Some(depth + 1),
        '}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    command.chars().try_fold(0, step) == Some(0)
}
