//! One call of a tool, and what a policy decides of it.

use std::path::{Path, PathBuf};

use super::Policy;
use super::command::CommandPattern;
use super::path::{Anchor, PathPattern};
use super::rule::{Effect, Rule, Scope, Tools};
use super::wildcard;
use crate::files::lexically_absolute;
use crate::host::Host;
use crate::item::mcp::Mcp;
use crate::shell::{Line, SimpleCommand};

/// How many words a program that runs another may have before that one.
const MOST_SKIPPED: usize = 12;

pub(crate) struct Call<'c> {
    /// The host whose rules judge it, and what that calls the tool.
    pub host: Host<'c>,
    pub tool: &'c str,
    pub subject: Subject<'c>,
    pub folders: &'c Folders,
}

/// What a rule's scope is compared with.
pub(crate) enum Subject<'c> {
    Unknown,
    Line(Line),
    Path(&'c Path),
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
    /// It depends on something that only the shell will know.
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
    /// A shell line is held back if any of its commands is, and approved only if all are. What may be held back is
    /// asked about.
    pub fn decide(&self, call: &Call) -> Option<Effect> {
        let rules: Vec<_> = self.rules.iter().filter(|rule| call.is_of(&rule.tools)).collect();
        let Subject::Line(line) = &call.subject else { return decision(&rules, |rule| call.is_in(&rule.scope)) };
        let of_command = |command: Option<&SimpleCommand>| {
            decision(&rules, |rule| match (&rule.scope, command) {
                (Scope::Everything, _) => Match::Yes,
                (Scope::Command(pattern), Some(command)) => call.command_matches(pattern, command),
                _ => Match::Perhaps,
            })
        };
        let mut decisions: Vec<_> = line.commands.iter().map(Some).map(of_command).collect();
        if !line.is_understood {
            decisions.push(of_command(None));
        }
        match decisions.iter().max() {
            None => decision(&rules, |rule| (rule.scope == Scope::Everything).into()),
            Some(Some(Effect::Allow)) if decisions.contains(&None) => None,
            Some(&strictest) => strictest,
        }
    }
}

fn decision(rules: &[&Rule], matches: impl Fn(&Rule) -> Match) -> Option<Effect> {
    let mut doubt = None;
    for rule in rules.iter().rev() {
        match matches(rule) {
            Match::Yes => return doubt.max(Some(rule.effect)),
            Match::Perhaps if rule.effect != Effect::Allow => doubt = Some(Effect::Ask),
            Match::Perhaps | Match::No => {}
        }
    }
    doubt
}

impl Call<'_> {
    fn is_of(&self, tools: &Tools) -> bool {
        match tools {
            Tools::Able(abilities) => {
                let own = self.host.tool(self.tool).and_then(|tool| tool.ability.as_ref().or(tool.part_of.as_ref()));
                own.is_some_and(|ability| abilities.contains(ability))
            }
            Tools::Named(pattern) => wildcard::matches(pattern, self.tool),
            Tools::Mcp(mcp) => Mcp::parse(self.host, self.tool).is_some_and(|called| mcp.includes(&called)),
        }
    }

    fn is_in(&self, scope: &Scope) -> Match {
        match (scope, &self.subject) {
            (Scope::Everything, _) => Match::Yes,
            (Scope::Path(pattern), Subject::Path(path)) => self.path_matches(pattern, path).into(),
            (Scope::Name(_, patterns) | Scope::Domain(patterns), Subject::Name(name)) => {
                patterns.iter().any(|pattern| wildcard::matches(pattern, name)).into()
            }
            _ => Match::Perhaps,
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

    fn command_matches(&self, pattern: &CommandPattern, command: &SimpleCommand) -> Match {
        let words: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
        if pattern.matches(&command.text) || pattern.matches(&words.join(" ")) {
            return Match::Yes;
        }
        let mut runners = self.host.table.protocol.iter().flat_map(|protocol| &protocol.command_runners);
        let runs_another = runners.any(|runner| words.first() == Some(&runner.as_str()));
        let hides_it = runs_another
            && (1..words.len().min(MOST_SKIPPED)).any(|skipped| pattern.matches(&words[skipped..].join(" ")));
        let is_unknown = command.words.iter().take(pattern.start.split(' ').count()).any(|word| !word.is_literal);
        if hides_it || is_unknown { Match::Perhaps } else { Match::No }
    }
}
