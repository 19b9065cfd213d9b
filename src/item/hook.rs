//! A hook in no host's words.

use serde_json::{Map, Value};

use super::adapted::Adapted;
use super::hook_line::HookLine;
use super::rules_line::RulesLine;
use crate::document::texts_in;

/// The handlers that run at one event, for the tools or agents that the matcher picks out.
#[derive(Clone, Debug)]
pub(crate) struct Hook {
    /// As the vocabulary calls it.
    pub event: String,
    /// Whether it is for the form of that event which has its keys in camel case.
    pub in_camel_case: bool,
    /// In the names of the host that runs it.
    pub matcher: Option<String>,
    pub handlers: Vec<Handler>,
}

#[derive(Clone, Debug)]
pub(crate) struct Handler {
    /// Such as `command` or `http`.
    pub kind: String,
    /// Only a command has one.
    pub script: Option<Script>,
    /// A permission rule that a call has to match.
    pub condition: Option<String>,
    /// In seconds.
    pub timeout: Option<f64>,
    /// The keys that mean the same in every host that has them.
    pub rest: Map<String, Value>,
    /// The keys as the source had them, so that the result reads like it.
    pub order: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub command: String,
    /// With these, `command` is a program, and runs without a shell.
    pub arguments: Option<Vec<String>>,
    pub env: Option<Vec<(String, String)>>,
}

impl Handler {
    /// One that runs a shell line, with these further keys.
    pub fn running(command: String, rest: Map<String, Value>) -> Self {
        let script = Some(Script { command, ..Script::default() });
        Self { kind: "command".to_owned(), script, condition: None, timeout: None, rest, order: Vec::new() }
    }

    /// The adapter's part of a handler that runs through it.
    pub fn adapted(&self) -> Option<Adapted> {
        Adapted::parse(&self.script.as_ref()?.command)?.ok()
    }

    /// Of a handler that has the adapter judge by rules.
    pub fn rules_line(&self) -> Option<RulesLine> {
        RulesLine::parse(&self.script.as_ref()?.command)?.ok()
    }

    /// What a person has put before the adapter's program in its command.
    pub fn own_start(&self) -> &str {
        self.script.as_ref().map_or("", |script| super::adapted::start_of(&script.command))
    }

    /// Whether it is a line that agentconv makes anew from rules or from agents, and so nobody's hook.
    pub fn is_derived(&self) -> bool {
        let line = self.script.as_ref().and_then(|script| HookLine::parse(&script.command));
        matches!(line, Some(Ok(HookLine::Rules(_) | HookLine::Dispatch(_))))
    }

    /// Whether the host goes on without waiting for its answer.
    pub fn runs_in_background(&self) -> bool {
        self.rest.get("async") == Some(&Value::Bool(true))
    }

    /// What it sets going, with or without the adapter.
    pub fn program(&self) -> Vec<String> {
        let (command, arguments) = match (self.adapted(), &self.script) {
            (Some(Adapted { command, arguments, .. }), _) => (command, arguments),
            (None, Some(Script { command, arguments, .. })) => (command.clone(), arguments.clone()),
            (None, None) => {
                let stated = ["url", "prompt", "server", "tool", "powershell"]
                    .into_iter()
                    .filter_map(|key| self.rest.get(key)?.as_str());
                return stated.map(str::to_owned).collect();
            }
        };
        [command].into_iter().chain(arguments.into_iter().flatten()).collect()
    }

    /// Every text in it that may refer to a file, a variable or a name.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        if let Some(Script { command, arguments, env }) = &mut self.script {
            texts.push(command);
            texts.extend(arguments.iter_mut().flatten());
            texts.extend(env.iter_mut().flatten().map(|(_, value)| value));
        }
        texts.extend(self.condition.as_mut());
        texts.extend(self.rest.values_mut().flat_map(texts_in));
        texts
    }
}
