//! The steps of one run of a hook.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::agents::Caller;
use super::answer::Answer;
use super::calls::calls_in;
use super::condition::Concern;
use super::event::Event;
use super::input::EventTranslation;
use super::plugin::Plugin;
use super::side::Side;
use super::{condition, process};
use crate::item::matcher::Matcher;
use crate::item::policy::Effect;
use crate::item::{Adapted, Mcp};
use crate::shell;

/// What the adapter keeps of the host's wait for its own start and its answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(3);

/// What the script says to the `event`, or why the adapter cannot do its work.
pub(super) fn run(running: Side, adapted: &Adapted, event: &Event, limit: Option<Duration>) -> Result<Answer, String> {
    let own = Side::new(running.host.hosts, &adapted.from)?;
    let plugin = adapted.plugin.as_deref().and_then(|name| Plugin::find(name, own, running));
    let caller = Caller::of(running, &event.fields, &event.project, adapted.agent.as_deref(), plugin.as_ref());
    // A line in an agent's own file is meant for that agent, and says so by its event.
    let row = running.host.event(&event.name).filter(|row| row.fires_in_agents && row.in_agent.is_none());
    let is_not_of_session = caller.name.is_some() && row.is_some();
    let is_spared = adapted.except.iter().any(|tool| event.text("tool_name") == Some(tool));
    if !caller.is_concerned || is_spared || is_not_of_session {
        return Ok(Answer::default());
    }
    let longest_wait = running.protocol.answer(&event.name).and_then(|row| row.longest_wait);
    let limits = [
        limit,
        longest_wait.map(|seconds| Duration::from_secs(seconds).saturating_sub(TIME_TO_ANSWER)),
        adapted.time_limit.map(Duration::from_secs),
    ];
    let script =
        Script { adapted, own, running, plugin, agent: caller.name, limit: limits.into_iter().flatten().min() };

    // A script for the running host itself knows its calls as they are.
    let calls = if own.host == running.host { vec![event.clone()] } else { calls_in(running, event) };
    let (mut all, mut approvals) = (Answer::default(), 0);
    for call in &calls {
        let answer = script.ask_about(call)?;
        approvals += usize::from(answer.verdict == Some(Effect::Allow));
        all.add(answer);
        if all.verdict == Some(Effect::Deny) {
            break;
        }
    }
    all.verdict = all.verdict.filter(|verdict| *verdict != Effect::Allow || approvals == calls.len());
    Ok(all)
}

struct Script<'s> {
    adapted: &'s Adapted,
    own: Side<'s>,
    running: Side<'s>,
    plugin: Option<Plugin<'s>>,
    /// The name of the agent that the event concerns.
    agent: Option<String>,
    limit: Option<Duration>,
}

impl Script<'_> {
    fn ask_about(&self, call: &Event) -> Result<Answer, String> {
        let Self { adapted, own, running, .. } = *self;
        let aliases = [&adapted.aliases[..], &Vec::from_iter(self.name_of_mcp_tool(call))].concat();
        let translation = EventTranslation { own, running, plugin: self.plugin.as_ref(), aliases: &aliases };
        let event = translation.event(call, self.agent.clone());
        let rule = adapted.condition.as_ref().filter(|rule| !rule.trim().is_empty());
        let concern = rule.map_or(Concern::Whole, |rule| condition::concern(own, rule, &event, &call.folders()));
        if concern == Concern::None || !self.takes(event["tool_name"].as_str().or(call.subject(running))) {
            return Ok(Answer::default());
        }
        let input = translation.in_form_of_script(event.clone(), adapted.in_camel_case);
        let Some(ended) = self.start(call, &input)? else {
            let reason = format!("A hook has not decided in the time that {} waits, so this is refused.", running.host);
            return Ok(Answer::refusal(reason));
        };

        let own_event = event["hook_event_name"].as_str().unwrap_or_default();
        let mut answer = Answer::read(own.protocol, own_event, &ended, adapted.fails_closed);
        // A doubt about `if` may cost a call its approval, and never its guard.
        answer.verdict = answer.verdict.filter(|verdict| concern == Concern::Whole || *verdict != Effect::Allow);
        answer.new_input = answer
            .new_input
            .filter(|new| *new != event["tool_input"])
            .map(|new| translation.input_back(call.text("tool_name"), &event, new));
        if call.is_part {
            answer.refuse_new_input(running.host);
        }
        Ok(answer)
    }

    /// Whether the script's own matcher takes what an event is about, if the line has one.
    fn takes(&self, subject: Option<&str>) -> bool {
        let matcher = self.adapted.matcher.as_ref().and_then(|matcher| Matcher::new(self.own.host, matcher));
        matcher.zip(subject).is_none_or(|(matcher, subject)| matcher.takes_any(subject))
    }

    /// A name may not show where its server's ends. Then the script gets the reading that its matcher asks for.
    fn name_of_mcp_tool(&self, call: &Event) -> Option<(String, String)> {
        let called = call.text("tool_name").filter(|_| self.plugin.is_none() && self.own.host != self.running.host)?;
        let names: Vec<_> = Mcp::called_in_hooks(self.running.host, called)
            .iter()
            .map(|it| it.spelled_in_hooks(self.own.host))
            .collect();
        Some((called.to_owned(), names.iter().find(|name| self.takes(Some(name))).or(names.first())?.clone()))
    }

    /// None if it has reached its limit.
    fn start(&self, call: &Event, input: &Value) -> Result<Option<process::Ended>, String> {
        let mut variables = variables(self.own, &call.project, call.text("session_id").unwrap_or_default());
        variables.extend(self.plugin.iter().flat_map(Plugin::variables));
        let mut command = command(self.adapted, self.own, self.running, &variables)?;
        if let Some(folder) = &self.adapted.folder {
            command.current_dir(call.project.join(folder));
        }
        process::run(command, input.to_string(), self.limit)
            .map_err(|error| format!("its script cannot be run: {error}"))
    }
}

/// Those that the host sets for a hook.
fn variables(side: Side, project: &Path, session: &str) -> Vec<(String, String)> {
    let protocol = side.protocol;
    let project = protocol.project_variables.iter().map(|name| (name.clone(), project.to_string_lossy().into_owned()));
    project
        .chain(protocol.session_variable.clone().map(|name| (name, session.to_owned())))
        .chain(protocol.constant_variables.clone())
        .collect()
}

fn command(adapted: &Adapted, own: Side, running: Side, variables: &[(String, String)]) -> Result<Command, String> {
    // No shell does this for a program's arguments, and a plugin's host does it even between single quotes.
    let filled = |text: &String| {
        variables.iter().fold(text.clone(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
    };
    let words: Vec<_> = match &adapted.arguments {
        Some(arguments) => [&adapted.command].into_iter().chain(arguments).map(filled).collect(),
        None if adapted.plugin.is_some() => {
            own.protocol.shell.iter().cloned().chain([filled_in_single_quotes(&adapted.command, variables)]).collect()
        }
        None => own.protocol.shell.iter().chain([&adapted.command]).cloned().collect(),
    };
    let (program, arguments) = words.split_first().ok_or("the table names no shell")?;
    let is_shell = adapted.arguments.is_none();
    let mut command = Command::new(if cfg!(windows) && is_shell { shell_of_git()? } else { program.into() });
    for (name, _) in self::variables(running, Path::new(""), "") {
        command.env_remove(name);
    }
    let stated = adapted
        .env
        .iter()
        .map(|(name, value)| (name, if adapted.plugin.is_some() { filled(value) } else { value.clone() }));
    command.args(arguments).envs(variables.iter().cloned()).envs(stated);
    Ok(command)
}

/// The hosts run their scripts with this one on Windows. There, `sh` is seldom on the path, and `bash` is another system's.
fn shell_of_git() -> Result<PathBuf, &'static str> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = env::split_paths(&path).filter(|folder| folder.join("git.exe").is_file()).collect();
    let mut shells =
        folders.iter().flat_map(|folder| folder.ancestors().skip(1).take(2)).map(|root| root.join("bin/bash.exe"));
    shells
        .find(|shell| shell.is_file())
        .ok_or("its script needs the shell of Git for Windows, and git is not on the path")
}

/// Elsewhere the shell fills them in, and so a folder's name cannot turn into code.
fn filled_in_single_quotes(command: &str, variables: &[(String, String)]) -> String {
    variables.iter().fold(command.to_owned(), |command, (name, _)| {
        let variable = format!("${{{name}}}");
        let spans = command.match_indices(&variable).map(|(at, _)| at..at + variable.len());
        shell::replace(&command, spans, |quote| {
            if quote == Some('\'') { format!("'\"{variable}\"'") } else { variable.clone() }
        })
    })
}
