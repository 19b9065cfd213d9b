//! The steps of one run of a hook.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, io};

use super::agents::Caller;
use super::answer::Answer;
use super::condition::Concern;
use super::event::Event;
use super::input::EventTranslation;
use super::plugin::Plugin;
use super::side::Side;
use super::{condition, process};
use crate::host::Hosts;
use crate::item::Adapted;
use crate::item::policy::Effect;
use crate::shell;

/// What the adapter keeps of the host's wait for its own start and its answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(3);

/// The answer for the running host to the event in `input`, or why the adapter cannot do its work.
pub(crate) fn run(hosts: &Hosts, adapted: &Adapted, input: impl io::Read) -> Result<String, String> {
    let (own, running) = (Side::new(hosts, &adapted.from)?, Side::new(hosts, &adapted.to)?);
    let event = Event::read(running, input)?;
    let (tool, session) =
        (event.text("tool_name").map(str::to_owned), event.text("session_id").unwrap_or_default().to_owned());
    let (folders, Event { fields: event, name, project }) = (event.folders(), event);
    let plugin = adapted.plugin.as_deref().and_then(|name| Plugin::find(name, own, running));

    let caller = Caller::of(running, &event, &project, adapted.agent.as_deref(), plugin.as_ref());
    if !caller.is_concerned || tool.as_ref().is_some_and(|tool| adapted.except.contains(tool)) {
        return Ok(String::new());
    }
    let translation = EventTranslation { own, running, plugin: plugin.as_ref(), aliases: &adapted.aliases };
    let event = translation.event(event, caller.name);
    let rule = adapted.condition.as_ref().filter(|rule| !rule.trim().is_empty());
    let concern = rule.map_or(Concern::Whole, |rule| condition::concern(own, rule, &event, &folders));
    if concern == Concern::None {
        return Ok(String::new());
    }

    let mut variables = variables(own, &project, &session);
    variables.extend(plugin.iter().flat_map(Plugin::variables));
    let mut command = command(adapted, own, running, &variables)?;
    if let Some(folder) = &adapted.folder {
        command.current_dir(project.join(folder));
    }
    let longest_wait = running.protocol.answer(&name).and_then(|row| row.longest_wait);
    let limit = longest_wait.map(|seconds| Duration::from_secs(seconds).saturating_sub(TIME_TO_ANSWER));
    let limit = limit.into_iter().chain(adapted.time_limit.map(Duration::from_secs)).min();
    let ended = process::run(command, event.to_string(), limit)
        .map_err(|error| format!("its script cannot be run: {error}"))?;
    let Some(ended) = ended else {
        let reason = format!("A hook has not decided in the time that {} waits, so this is refused.", running.host);
        return Ok(Answer::refusal(reason).written_for(running, &name));
    };

    let mut answer = Answer::read(own.protocol, &name, &ended, adapted.fails_closed);
    // A doubt about `if` may cost a call its approval, and never its guard.
    answer.verdict = answer.verdict.filter(|verdict| concern == Concern::Whole || *verdict != Effect::Allow);
    answer.new_input = answer
        .new_input
        .filter(|new| *new != event["tool_input"])
        .map(|new| translation.input_back(tool.as_deref(), &event, new));
    Ok(answer.written_for(running, &name))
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
