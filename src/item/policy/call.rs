//! One call of a tool, and what a policy decides of it.

use std::path::{Path, PathBuf};

use regex_lite::Regex;
use serde_json::{Value, json};

use super::Policy;
use super::commands::SeenCommand;
use super::path::{Anchor, PathPattern};
use super::rule::{Effect, Rule, Scope, Tools};
use super::wildcard;
use crate::files::lexically_absolute;
use crate::host::Host;
use crate::item::mcp::Mcp;
use crate::shell::Line;

#[derive(Clone, Copy)]
pub(crate) struct Call<'c> {
    /// The host whose rules judge it, and what that calls the tool.
    pub host: Host<'c>,
    pub tool: &'c str,
    pub ability: Option<&'c str>,
    /// For a tool of an MCP server, each thing that its name can mean.
    pub mcp: &'c [Mcp],
    /// In that host's keys.
    pub input: &'c Value,
    pub subject: Subject<'c>,
    pub folders: &'c Folders,
    /// Whether a call that only the shell could tell from one that is held back is asked about.
    pub asks_in_doubt: bool,
}

/// What a rule's scope is compared with.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'c> {
    Unknown,
    Line(&'c Line),
    Path(&'c Path),
    /// Of an agent, a skill or a domain.
    Name(&'c str),
}

/// Where paths start.
pub(crate) struct Folders {
    pub project: PathBuf,
    pub home: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    No,
    /// It depends on something that is not known here.
    Perhaps,
    Yes,
}

impl From<bool> for Match {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

impl Policy {
    /// None if the rules leave the call to the host's mode.
    ///
    /// A shell line is held back if any of its commands is, and approved only if all are.
    pub fn decide(&self, call: &Call) -> Option<Effect> {
        let rules: Vec<_> = self.rules.iter().filter(|rule| call.is_of(&rule.tools)).collect();
        let Subject::Line(line) = call.subject else { return decision(&rules, |rule| call.is_in(&rule.scope)) };
        let commands = SeenCommand::all_in(line, &call.host.table.permissions.shell);
        let of_command = |command| decision(&rules, |rule| call.has_command_in(rule, line, command));
        let mut decisions = Vec::new();
        for command in &commands {
            // A command that needs no approval does not stand in the way of the others'.
            decisions.extend(Some(of_command(Some(command))).filter(|it| it.is_some() || !command.is_harmless));
        }
        if !line.is_understood || decisions.is_empty() {
            decisions.push(of_command(None));
        }
        match decisions.iter().max() {
            Some(Some(Effect::Allow)) if decisions.contains(&None) => None,
            strictest => *strictest?,
        }
    }
}

fn decision(rules: &[&Rule], matches: impl Fn(&Rule) -> Match) -> Option<Effect> {
    let (mut doubt, mut is_excepted) = (None, false);
    for rule in rules.iter().rev() {
        let is_exception = rule.is_exception();
        match (matches(rule), rule.effect) {
            // An exception from a denial is passed over, since hosts heed it only in some folders.
            (Match::Yes, effect) if is_exception => is_excepted |= effect == Effect::Allow,
            (Match::Yes, Effect::Allow) if is_excepted => {}
            (Match::Yes, effect) => return doubt.max(Some(effect)),
            (Match::Perhaps, Effect::Ask | Effect::Deny) => doubt = Some(Effect::Ask),
            _ => {}
        }
    }
    doubt
}

fn input_matches(pattern: &str, mut input: Value) -> Match {
    input.sort_all_objects();
    Regex::new(pattern).map_or(Match::Perhaps, |regex| regex.is_match(&input.to_string()).into())
}

impl Call<'_> {
    fn is_of(&self, tools: &Tools) -> bool {
        match tools {
            Tools::Able(abilities) => abilities.iter().any(|ability| Some(ability.as_str()) == self.ability),
            Tools::Named(pattern) => wildcard::matches(pattern, self.tool),
            // A rule's own name for a tool may not show where the server's ends.
            Tools::Mcp(mcp) => mcp.readings(self.host).iter().any(|mcp| self.mcp.iter().any(|it| mcp.includes(it))),
        }
    }

    fn is_in(&self, scope: &Scope) -> Match {
        match (scope, self.subject) {
            (Scope::Everything, _) => Match::Yes,
            (Scope::Parameters(parameters), _) => parameters.iter().all(|it| it.matches(self.input)).into(),
            (Scope::Input(pattern), _) => input_matches(pattern, self.input.clone()),
            (Scope::Path(pattern), Subject::Path(path)) => self.path_matches(pattern, path).into(),
            (Scope::Name(_, patterns) | Scope::Domain(patterns), Subject::Name(name)) => {
                patterns.iter().any(|pattern| wildcard::matches(pattern, name)).into()
            }
            (Scope::Text(pattern), Subject::Name(name)) => wildcard::matches_text(pattern, name).into(),
            (Scope::Text(pattern), Subject::Path(path)) => {
                let path = lexically_absolute(&self.folders.project, path);
                let relative = path.strip_prefix(&self.folders.project).unwrap_or(&path);
                wildcard::matches_text(pattern, &relative.to_string_lossy().replace('\\', "/")).into()
            }
            _ => Match::Perhaps,
        }
    }

    /// Without a `command`, it is about what else the line may run.
    fn has_command_in(&self, rule: &Rule, line: &Line, command: Option<&SeenCommand>) -> Match {
        let doubt = |is_unclear: bool| if is_unclear && self.asks_in_doubt { Match::Perhaps } else { Match::No };
        match (&rule.scope, command) {
            (Scope::Command(pattern), Some(command)) if rule.effect == Effect::Allow => {
                command.approvable.iter().any(|form| pattern.matches(form)).into()
            }
            (Scope::Command(pattern), Some(command)) => {
                let is_whole_line = !pattern.start.contains('*') && pattern.matches(line.text.trim());
                let is_held = is_whole_line || command.forms.iter().any(|form| pattern.matches(form));
                Match::from(is_held).max(doubt(command.literal_words < pattern.start.split(' ').count()))
            }
            (Scope::Input(_), Some(command)) if rule.effect == Effect::Allow && command.approvable.is_empty() => {
                Match::No
            }
            (Scope::Input(pattern), Some(command)) => input_matches(pattern, json!({"command": command.text})),
            (Scope::Command(_), None) => doubt(!line.is_understood),
            (Scope::Text(pattern), Some(command)) => wildcard::matches_text(pattern, command.text).into(),
            (Scope::Text(_), None) => {
                if line.is_understood {
                    Match::No
                } else {
                    Match::Perhaps
                }
            }
            (scope, _) => self.is_in(scope),
        }
    }

    fn path_matches(&self, pattern: &PathPattern, path: &Path) -> bool {
        let Folders { project, home } = self.folders;
        let path = lexically_absolute(project, path);
        let anchor = match pattern.anchor {
            Anchor::Root => path.ancestors().last().unwrap_or(&path),
            Anchor::Home => home,
            Anchor::Project | Anchor::Here => project,
        };
        path.strip_prefix(anchor).is_ok_and(|relative| pattern.matches(relative))
    }
}
