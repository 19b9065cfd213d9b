//! Spellings of `${word}` that no template takes for its own, and that mean the same in the code around them.

use std::ops::Range;

use crate::collections::{HashMap, HashSet};
use crate::document::code_fences::CodeFences;
use crate::document::edit::{Splice, apply};
use crate::document::lines;
use crate::item::prompt::placeholders;

/// Code fence languages in which `${word}` is a shell variable.
const SHELLS: [&str; 12] =
    ["sh", "bash", "zsh", "shell", "console", "dockerfile", "docker", "yaml", "yml", "env", "make", "makefile"];
/// Those that do not tell.
const PLAIN: [&str; 5] = ["", "markdown", "md", "text", "json"];

/// Respells the placeholders at `spans`.
///
/// A spelling that the prompt already holds is passed over, so that it can be undone by sight.
pub(super) fn respell(body: &str, spans: &[Range<usize>]) -> String {
    let taken: HashSet<_> = placeholders(body).map(|(span, _)| &body[span]).collect();
    let (mut chosen, mut splices) = (HashMap::default(), Vec::new());
    let (mut spans, mut fences) = (spans.iter().peekable(), CodeFences::default());
    for (start, line) in lines(body, 0..body.len()) {
        fences.pass(line);
        let language = fences.language().map(str::to_lowercase);
        let mut commands = None;
        while let Some(span) = spans.next_if(|span| span.start < start + line.len()) {
            let word = &body[span.start + 2..span.end - 1];
            let is_shell = match language.as_deref().filter(|language| !PLAIN.contains(language)) {
                Some(language) => SHELLS.contains(&language),
                None if !word.contains(char::is_lowercase) => true,
                None => {
                    let commands = commands.get_or_insert_with(|| commands_in(line, language.is_some()));
                    let at = span.start - start;
                    commands.get(commands.partition_point(|code| code.end <= at)).is_some_and(|code| code.contains(&at))
                }
            };
            let free =
                || (0..).map(|attempt| spelling(word, is_shell, attempt)).find(|new| !taken.contains(new.as_str()));
            let text = chosen.entry((word, is_shell)).or_insert_with(free).clone().unwrap_or_default();
            splices.push(Splice { range: span.clone(), text });
        }
    }
    apply(body, 0..body.len(), splices)
}

fn spelling(word: &str, is_shell: bool, attempt: usize) -> String {
    match attempt {
        1 if is_shell => format!("${{{word}:-}}"),
        _ if is_shell => format!("${{{word}-{}}}", "\"\"".repeat(attempt.saturating_sub(1))),
        _ => format!("${{ {word}{} }}", " ".repeat(attempt)),
    }
}

/// The stretches of a line that are code, and look like shell commands.
fn commands_in(line: &str, in_fence: bool) -> Vec<Range<usize>> {
    let is_block =
        in_fence || line.starts_with("    ") || line.starts_with('\t') || line.trim_start().starts_with("$ ");
    let ticks: Vec<_> = line.match_indices('`').map(|(at, _)| at).collect();
    let mut code: Vec<_> = match ticks[..] {
        [] => is_block.then_some(0..line.len()).into_iter().collect(),
        // In a fence, backticks are those of a JavaScript template.
        _ if in_fence => Vec::new(),
        _ => ticks.chunks_exact(2).map(|pair| pair[0] + 1..pair[1]).collect(),
    };
    code.retain(|code| is_command(&line[code.clone()]));
    code
}

/// Whether `code` opens with the name of a program, and has arguments.
fn is_command(code: &str) -> bool {
    let is_in_name = |character: char| matches!(character, 'a'..='z' | '0'..='9' | '.' | '/' | '_' | '-');
    let words = code.trim().trim_start_matches("$ ").split_once(' ');
    words.is_some_and(|(program, _)| program.chars().all(is_in_name))
}
