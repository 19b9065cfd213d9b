//! A handler's `if`: one permission rule, such as `Bash(git push *)` or `Edit(*.rs)`.

use std::env;
use std::path::Path;

use glob::{MatchOptions, Pattern};
use regex_lite::Regex;
use serde_json::Value;

use super::side::Side;
use crate::host::Host;
use crate::host::protocol::{Protocol, Subject};
use crate::item::{Mcp, unscoped};
use crate::{files, shell};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Fit {
    No,
    /// The script's host might have run the hook.
    Perhaps,
    Yes,
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

/// `event` is in the words of the rule's host.
pub(super) fn fit(side: Side, rule: &str, event: &Value, project: &Path) -> Fit {
    let Some(tool) = event["tool_name"].as_str() else { return Fit::No };
    let (rule, name) = (rule.trim(), unscoped(rule.trim()));
    let companion = side.host.tool(tool).and_then(|row| row.matched_with.as_deref());
    let at_best = match companion {
        _ if names_tool(side.host, name, tool) => Fit::Yes,
        Some(companion) if names_tool(side.host, name, companion) => Fit::Perhaps,
        _ => return Fit::No,
    };
    let scope = rule[name.len()..].strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let Some(scope) = scope.filter(|scope| !matches!(*scope, "" | "*")) else { return at_best };
    let input = |key: &String| event["tool_input"][key].as_str();
    let fit = match side.protocol.call(tool).and_then(|row| row.subject.as_ref()) {
        Some(Subject::Command(key)) => input(key).map(|line| fit_of_line(side.protocol, scope, line)),
        Some(Subject::Path(key)) => input(key).map(|path| fit_of_path(scope, Path::new(path), project)),
        Some(Subject::Agent(key) | Subject::Name(key)) => input(key).map(|name| matches_text(scope, name).into()),
        None => None,
    };
    fit.unwrap_or(Fit::Perhaps).min(at_best)
}

fn names_tool(host: Host, name: &str, tool: &str) -> bool {
    let is_server = |mcp: Mcp| Mcp::parse(host, tool).is_some_and(|called| called.whole_server() == mcp);
    matches_text(name, tool)
        || host.tool(name).is_some_and(|row| row.name == tool)
        || Mcp::parse(host, name).is_some_and(is_server)
}

/// A `*` stands for any text, and one at the end after a space or a colon also for none at all.
fn matches_text(pattern: &str, text: &str) -> bool {
    let (stem, tail) = match pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *")) {
        Some(stem) => (stem, r"(\s.*)?"),
        None => (pattern, ""),
    };
    let parts: Vec<_> = stem.split('*').map(regex_lite::escape).collect();
    Regex::new(&format!("(?s)^{}{tail}$", parts.join(".*"))).is_ok_and(|regex| regex.is_match(text))
}

/// The best fit among the commands of a line.
fn fit_of_line(protocol: &Protocol, pattern: &str, line: &str) -> Fit {
    let fit_of_command = |command: &str| {
        let Ok(words) = shell_words::split(command) else { return Fit::Perhaps };
        let words = &words[words.iter().take_while(|word| shell::is_assignment(word)).count()..];
        if matches_text(pattern, command) || matches_text(pattern, &words.join(" ")) {
            return Fit::Yes;
        }
        // The program is not known yet, or is the one that another runs.
        let Some(program) = words.first() else { return Fit::No };
        let runs_another = protocol.command_runners.contains(program) || SHELL_WORDS.contains(&program.as_str());
        let hides_it = runs_another
            && (1..words.len().min(MOST_SKIPPED)).any(|skipped| matches_text(pattern, &words[skipped..].join(" ")));
        if hides_it || words.iter().take(pattern.split(' ').count()).any(|word| word.contains('$')) {
            Fit::Perhaps
        } else {
            Fit::No
        }
    };
    let best_of = |line: &str| shell::simple_commands(line).into_iter().map(fit_of_command).max().unwrap_or(Fit::No);
    match best_of(line) {
        Fit::No => simplified(line).map_or(Fit::No, |line| best_of(&line).min(Fit::Perhaps)),
        fit => fit,
    }
}

/// The line without what can hide a command from [`shell::simple_commands`], if it has any of that.
fn simplified(line: &str) -> Option<String> {
    // In comments and here-documents a quote need not be closed, and after `case` a parenthesis is not opened.
    let is_irregular = ["#", "<<", "case "].iter().any(|sign| line.contains(sign));
    if !is_irregular && !line.contains(['<', '>']) {
        return None;
    }
    let redirection = Regex::new(r#"(\b\d|&)?[<>]+&?[ \t]*("[^"\s]*"|'[^'\s]*'|[^\s;&|()'"])*"#).ok()?;
    let bare = redirection.replace_all(line, " ");
    Some(if is_irregular { bare.replace(['\'', '"'], "").replace(['#', '(', ')'], ";") } else { bare.into_owned() })
}

/// Words of the shell's own after which a command can stand.
const SHELL_WORDS: [&str; 9] = ["if", "then", "elif", "else", "do", "while", "until", "!", "{"];
/// How many words a program that runs another may have before that one.
const MOST_SKIPPED: usize = 12;

/// As in `.gitignore`, a pattern without a slash matches at any depth.
fn fit_of_path(pattern: &str, path: &Path, project: &Path) -> Fit {
    let home = env::home_dir().unwrap_or_default();
    let (base, below) = match pattern {
        _ if pattern.starts_with("//") => (Path::new("/"), pattern[2..].to_owned()),
        _ if pattern.starts_with("~/") => (home.as_path(), pattern[2..].to_owned()),
        _ if pattern.starts_with('/') => (project, pattern[1..].to_owned()),
        _ => match pattern.trim_start_matches("./").trim_end_matches('/') {
            name if !name.contains('/') => (project, format!("**/{name}")),
            relative => (project, relative.to_owned()),
        },
    };
    let (Ok(glob), path) = (Pattern::new(below.trim_end_matches('/')), files::lexically_absolute(project, path)) else {
        return Fit::Perhaps;
    };
    let Ok(relative) = path.strip_prefix(base) else { return Fit::No };
    let matches = |case_sensitive| {
        let options = MatchOptions { case_sensitive, require_literal_separator: true, ..MatchOptions::new() };
        relative.ancestors().any(|folder| glob.matches_path_with(folder, options))
    };
    if matches(true) { Fit::Yes } else { Fit::from(matches(false)).min(Fit::Perhaps) }
}
