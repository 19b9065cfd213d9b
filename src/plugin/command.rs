//! The text of a command: its arguments, inline shell and file references.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::spelling::{ROOT, Spelling};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, ticked};

const ARGUMENTS: &str = "{{args}}";

/// Everything that has a meaning in either host. A file reference has to look like a path, and not
/// like a handle or a package.
static FORMS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"(?s)```!\s*\n(?<block>.*?)\n?```",
        r"(?:^|\B)!`(?<shell>[^`\n]+)`",
        r"(?<position>\$ARGUMENTS\[\d+\]|\$\d\b)",
        r"(?<argument_file>@\$ARGUMENTS)",
        r"(?<arguments>\$ARGUMENTS)",
        r"(?<space>^|\s)@(?<file>\.{1,2}/[\w./-]*[\w/]|[\w./-]*\.[A-Za-z]\w*|[\w./-]+/\B)",
        r"(?<active>!\{|\{\{args\}\}|\B@\{[^{}\s]*[./][^{}\s]*\})",
    ];
    Regex::new(&forms.join("|")).ok()
});

/// `body` as an extension's command. It starts at `offset` in its file.
pub(super) fn body(body: &str, offset: usize, spelling: &Spelling, losses: &mut Vec<Diagnostic>) -> String {
    let mut reported = HashSet::default();
    let (mut counted, mut in_fence) = (0, false);
    let translate =
        |found: &Captures| {
            let Some(whole) = found.get(0) else { return String::new() };
            let mut warn = |problem: &'static str| {
                let warning = Diagnostic::new(Code::PartChanged, format!("{} {problem}", ticked(whole.as_str())));
                losses.extend(
                    reported
                        .insert(whole.as_str().to_owned())
                        .then(|| warning.at(offset + whole.start()..offset + whole.end()).about(whole.as_str())),
                );
            };
            in_fence ^= body[counted..whole.start()].matches("```").count() % 2 == 1;
            counted = whole.end();
            let part = |name| found.name(name).map(|part| part.as_str());
            if let Some(command) = part("block").or(part("shell")) {
                if command.split('$').skip(1).any(|rest| {
                    rest.starts_with(|first: char| first.is_ascii_digit()) || rest.starts_with("ARGUMENTS[")
                }) {
                    warn("gets no single argument: an extension's command gets its arguments as one");
                }
                let command = shell(command, &spelling.root);
                if is_balanced(&command) {
                    return format!("!{{{command}}}");
                }
                warn("is not run, because its braces do not pair up");
            } else if let Some(file) = part("file").filter(|_| !in_fence) {
                return format!("{}@{{{file}}}", part("space").unwrap_or_default());
            } else if part("argument_file").is_some() {
                warn("gives the file's name, and no longer its content");
                return ARGUMENTS.to_owned();
            } else if part("arguments").is_some() {
                return ARGUMENTS.to_owned();
            } else if part("position").is_some() {
                warn("stays literal text: an extension's command gets its arguments as one");
            } else if let Some(active) = part("active") {
                warn("got a space, because it is plain text in the plugin and would act in the extension");
                return active.replacen('{', if active == ARGUMENTS { "{ " } else { " {" }, 1);
            }
            whole.as_str().to_owned()
        };
    let translated = FORMS.as_ref().map_or(body.into(), |forms| forms.replace_all(body, translate));
    let referenced = format!("@{ROOT}");
    if let Some(at) = body.find(&referenced) {
        let message = "a command cannot take in a file from outside the project, so the model gets its path";
        losses.push(
            Diagnostic::new(Code::PartChanged, message)
                .at(offset + at..offset + at + referenced.len())
                .about(&referenced),
        );
    }
    spelling.prompt(&translated.replace(&referenced, ROOT))
}

/// The forms that a skill has in a plugin, and not in an extension.
pub(super) fn in_skill(body: &str, offset: usize) -> Option<Diagnostic> {
    let is_lost = |found: &Captures| ["block", "shell", "arguments"].iter().any(|name| found.name(name).is_some());
    let found = FORMS.as_ref()?.captures_iter(body).find(is_lost)?.get(0)?;
    let message = format!("{} stays literal text in an extension's skill", ticked(found.as_str()));
    Some(
        Diagnostic::new(Code::PartChanged, message)
            .at(offset + found.start()..offset + found.end())
            .about(found.as_str()),
    )
}

/// A shell command with its arguments and the extension's `root`, each outside any quotes that would spoil it.
fn shell(command: &str, root: &str) -> String {
    let (mut out, mut rest, mut quote) = (String::new(), command, None);
    while let Some(character) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("$ARGUMENTS") {
            // The host quotes them itself.
            let mark = quote.map(String::from).unwrap_or_default();
            out += &format!("{mark}{ARGUMENTS}{mark}");
            rest = after;
        } else if let Some((after, below_home)) = rest.strip_prefix(ROOT).zip(root.strip_prefix('~')) {
            out += if quote == Some('\'') { "'\"$HOME\"'" } else { "$HOME" };
            out += below_home;
            rest = after;
        } else {
            let escaped = rest.chars().nth(1).filter(|_| character == '\\' && quote != Some('\''));
            if matches!(character, '"' | '\'') && quote.is_none_or(|open| open == character) {
                quote = quote.is_none().then_some(character);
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
