//! The text of a command: its arguments, inline shell and file references.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::spelling::{ROOT, Spelling};
use crate::diagnostic::{Code, Diagnostic, ticked};

const ARGUMENTS: &str = "{{args}}";

/// Everything that has a meaning in either host. A file reference needs a dot or a slash, or it is a handle.
static FORMS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"(?s)```!\s*\n(?<block>.*?)\n?```",
        r"(?:^|\B)!`(?<shell>[^`\n]+)`",
        r"(?<position>\$ARGUMENTS\[\d+\]|\$\d\b)",
        r"(?<argument_file>@\$ARGUMENTS)",
        r"(?<arguments>\$ARGUMENTS)",
        r"(?<space>^|\s)@(?<file>[\w.~/-]*[./][\w./-]*[\w/])",
        r"(?<active>!\{|\{\{args\}\})",
    ];
    Regex::new(&forms.join("|")).ok()
});

/// `body` as an extension's command. It starts at `offset` in its file.
pub(super) fn body(body: &str, offset: usize, spelling: &Spelling, losses: &mut Vec<Diagnostic>) -> String {
    let mut reported = std::collections::HashSet::new();
    let (mut counted, mut in_fence) = (0, false);
    let translate = |found: &Captures| {
        let Some(whole) = found.get(0) else { return String::new() };
        let mut warn = |problem: &'static str| {
            let warning = Diagnostic::new(Code::PartChanged, format!("{} {problem}", ticked(whole.as_str())));
            losses.extend(
                reported
                    .insert(problem)
                    .then(|| warning.at(offset + whole.start()..offset + whole.end()).about(whole.as_str())),
            );
        };
        in_fence ^= body[counted..whole.start()].matches("```").count() % 2 == 1;
        counted = whole.end();
        let part = |name| found.name(name).map(|part| part.as_str());
        if let Some(command) = part("block").or(part("shell")) {
            let command = spelling.shell(command).replace("\"$ARGUMENTS\"", ARGUMENTS).replace("$ARGUMENTS", ARGUMENTS);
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

fn is_balanced(command: &str) -> bool {
    let step = |depth: usize, character| match character {
        '{' => Some(depth + 1),
        '}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    command.chars().try_fold(0, step) == Some(0)
}
