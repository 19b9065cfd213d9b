//! Running a line. One that stands for further hooks runs those, as a host would.

use std::time::Duration;

use super::answer::Answer;
use super::event::Event;
use super::side::{Side, tables};
use super::{rules, run, tool_list};
use crate::discover::{Environment, HostFolder};
use crate::disk::Disk;
use crate::document::commented;
use crate::host::Level;
use crate::host::setup::Holds;
use crate::item::matcher::{Matcher, matches_all};
use crate::item::policy::Effect;
use crate::item::{Adapted, DispatchLine, Handler, Hook, HookLine, Item, WhoseHooks};
use crate::read::{Reading, hooks_of_session};
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};
use crate::{encoding, files};

/// A script that has not ended after the `limit` refuses the call.
pub(super) fn dispatch(
    running: Side,
    line: &HookLine,
    event: &Event,
    limit: Option<Duration>,
) -> Result<Answer, String> {
    match line {
        HookLine::Script(adapted) => run::run(running, adapted, event, limit),
        HookLine::Rules(line) => rules::enforce(running, line, event),
        HookLine::Dispatch(DispatchLine { whose: WhoseHooks::Settings, level, .. }) => {
            run_all(running, WhoseHooks::Settings, &hooks_in_settings(running, *level, event)?, event)
        }
        HookLine::Dispatch(DispatchLine { whose: WhoseHooks::Agents, level, .. }) => {
            let Some(agent) = calling_agent(running, *level, event)? else { return Ok(Answer::default()) };
            if let Some(refusal) = tool_list::objection(running, &agent, event) {
                return Ok(refusal);
            }

            run_all(running, WhoseHooks::Agents, &agent.hooks(running.host), event)
        }
    }
}

fn run_all(running: Side, owner: WhoseHooks, hooks: &[Hook], event: &Event) -> Result<Answer, String> {
    let takes = |matcher: &String| {
        let subject = event.subject(running).unwrap_or_default();
        matches_all(matcher) || Matcher::new(running.host, matcher).is_none_or(|it| it.takes_any(subject))
    };
    let mut all = Answer::default();
    for hook in hooks.iter().filter(|hook| hook.event == event.name && hook.matcher.as_ref().is_none_or(takes)) {
        for handler in &hook.handlers {
            let answer = run_handler(running, owner, handler, event)?;
            if !handler.runs_in_background() {
                all.add(answer);
            }
            if all.verdict == Some(Effect::Deny) {
                return Ok(all);
            }
        }
    }
    Ok(all)
}

fn run_handler(running: Side, owner: WhoseHooks, handler: &Handler, event: &Event) -> Result<Answer, String> {
    let (command, id) = (handler.script.as_ref().map_or("", |script| &script.command), running.host.id());
    let plain = || Adapted { from: id.into(), to: id.into(), command: command.into(), ..Adapted::default() };
    let line = HookLine::parse(command).unwrap_or_else(|| Ok(HookLine::Script(plain().into())))?;
    let usual = encoding::hooks::handler_row(running.host, &handler.kind).and_then(|row| row.default_timeout);
    let limit = handler.timeout.or(usual).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    match &line {
        // Such lines could call each other for ever.
        HookLine::Dispatch(inner) if inner.whose == owner || owner == WhoseHooks::Agents => {
            Err("a line that stands for further hooks is among those hooks".to_owned())
        }
        _ => dispatch(Side::new(&tables(&[line.hosts()[0], id])?, id)?, &line, event, limit),
    }
}

pub(super) fn hooks_in_settings(running: Side, level: Level, event: &Event) -> Result<Vec<Hook>, String> {
    let (host, mut hooks) = (running.host, Vec::new());
    let Some((folder, place)) = event.folder(host, level).zip(host.place(Holds::Hooks)) else { return Ok(hooks) };
    for path in folder.settings_files(place) {
        let fault = |reason: String| format!("{}: {reason}", path.display());
        let text =
            files::read_up_to(&path, MAX_SETTINGS_BYTES).map_err(|error| fault(error.message))?.unwrap_or_default();
        let file = SettingsFile::parse(host, place.container, &text).map_err(|error| fault(error.message))?;
        hooks.extend(file.value(&place.key).into_iter().flat_map(|events| hooks_of_session(host, &events).0));
    }
    Ok(hooks)
}

/// The agent that makes the call, if the file that the host has loaded for it lies at this `level`.
fn calling_agent(running: Side, level: Level, event: &Event) -> Result<Option<Item>, String> {
    let (host, disk) = (running.host, Disk::default());
    let Some(name) = event.text("agent_type") else { return Ok(None) };
    let environment =
        Environment::current().map_err(|error| error.to_string())?.in_directory(&event.session_folder(running));
    let in_projects = environment.folders(host, Level::Project).into_iter().map(|folder| (Level::Project, folder));
    let users = HostFolder::of_user(host, &environment).map(|it| (Level::User, host.schema.layout.folder_in(&it.path)));
    for (found_at, folder) in in_projects.chain(users) {
        for found in disk.walk(host, &folder).files {
            let Ok(stored) = disk.read(&found.path) else { continue };
            let by_path = host.name_at(&found.relative).filter(|by_path| by_path == name);
            // Most files are passed over without being parsed.
            if by_path.is_none() && !stored.contains(name) && !stored.contains(commented::MARK) {
                continue;
            }
            let may_restrict = stored.contains(commented::MARK) && (by_path.is_some() || stored.contains(name));
            let text = host.schema.layout.open(&found.path, stored);
            match text.and_then(|text| Ok(Reading::new(host, &text)?.item)) {
                Ok(item) if item.name().map(str::trim).or(by_path.as_deref()) == Some(name) => {
                    return Ok((found_at == level).then_some(item));
                }
                Err(error) if may_restrict => return Err(format!("{}: {}", found.path.display(), error.message)),
                _ => {}
            }
        }
    }
    Ok(None)
}
