//! From a line and the host's input to the host's answer.

use std::{env, io};

use super::dispatch::{dispatch, hooks_in_settings};
use super::event::Event;
use super::side::{Side, tables};
use crate::host::Level;
use crate::item::{Handler, HookLine};

/// The answer for the running host to the event in `input`, or why the adapter cannot do its work.
pub(crate) fn answer(line: &HookLine, input: impl io::Read) -> Result<String, String> {
    let [from, to] = line.hosts();
    let hosts = tables(&[from, to])?;
    let named = Side::new(&hosts, to)?;
    let guest = named.protocol.also_run_by.iter().find(|(_, variable)| env::var_os(variable).is_some());
    let guests_hosts = guest.map(|(id, _)| tables(&[from, to, id]).map(|hosts| (hosts, id))).transpose()?;
    let running = guests_hosts.as_ref().map_or(Ok(named), |(hosts, id)| Side::new(hosts, id))?;

    let event = Event::read(running, input)?;
    if guest.is_some() && has_own_copy(running, line, &event) {
        return Ok(String::new());
    }
    Ok(dispatch(running, line, &event, None)?.written_for(running, &event.name))
}

/// Whether a host that runs another's hooks too has this one's script in its own settings.
fn has_own_copy(running: Side, line: &HookLine, event: &Event) -> bool {
    let HookLine::Script(line) = line else { return false };
    let hooks = hooks_in_settings(running, Level::Project, event).unwrap_or_default();
    let is_its = |handler: &Handler| handler.program().first() == Some(&line.command);
    let meaning = running.host.event(&event.name).map(|row| row.meaning());
    hooks.iter().any(|hook| Some(&*hook.event) == meaning && hook.handlers.iter().any(is_its))
}
