//! `agentconv show`.

use std::path::Path;

use serde_json::{Value, json};

use super::args::Show;
use super::context::Context;
use super::report::print_json;
use super::terminal::{BOLD, Stream, paint, safe};
use super::{Error, Result, list};
use crate::collections::IndexSet;
use crate::discover::{Defaults, Definition, Entry, LookupError, Registry, State};
use crate::document::as_text;
use crate::files;
use crate::files::has_suffix_in_any_case;
use crate::host::{Host, Level};
use crate::item::{model, name};
use crate::workflow::host_of;

pub(super) fn run(context: &Context, args: &Show) -> Result {
    let (stated, wants_json) = (context.workspace.optional_host(args.host.as_deref())?, context.global.wants_json()?);
    let is_file = args.agent.is_file()
        || context.workspace.hosts.iter().any(|host| has_suffix_in_any_case(&args.agent, &host.schema.layout.suffix));
    let (host, entry) = if is_file { from_file(context, stated, args)? } else { by_name(context, stated, args)? };
    if entry.state == State::Skipped {
        return Err(Error::Failure(format!(
            "{}: {}",
            list::file(context, &entry).unwrap_or(entry.name),
            entry.reason.unwrap_or_default()
        )));
    }
    let definition = entry.definition.as_ref();
    let resolved = definition
        .zip(args.parent_model.as_ref())
        .and_then(|(definition, parent)| model::resolve(host, definition.model.as_deref(), parent));
    let level = if is_file {
        args.agent.ancestors().find_map(|folder| context.workspace.level_of(host, folder))
    } else {
        Some(entry.level)
    };
    if wants_json {
        let mut agent = json!({
            "host": host.id(),
            "name": entry.name,
            "level": level,
            "path": list::file(context, &entry),
            "reason": entry.reason,
            "resolved_model": resolved,
        });
        if let (Value::Object(agent), Value::Object(more)) = (&mut agent, json!(definition)) {
            agent.extend(more);
        }
        return print_json(Stream::Out, &json!({"version": 1, "agent": agent})).map(|()| true);
    }
    let mut rows = vec![
        ("name", Some(entry.name.clone())),
        ("host", Some(host.to_string())),
        ("level", level.map(|level| level.to_string())),
    ];
    rows.extend([("file", list::file(context, &entry)), ("fault", entry.reason.clone())]);
    rows.extend(definition.into_iter().flat_map(|definition| details(definition, resolved.as_deref())));
    Stream::Out.print(&rows.into_iter().filter_map(labelled).collect::<String>()).map(|()| true)
}

fn labelled((label, value): (&str, Option<String>)) -> Option<String> {
    let lines: Vec<_> = value?.lines().map(safe).collect();
    Some(format!("{} {}\n", paint(BOLD, format!("{label:<14}")), lines.join(&format!("\n{:15}", ""))))
}

fn details<'d>(definition: &'d Definition, resolved: Option<&str>) -> Vec<(&'d str, Option<String>)> {
    let Definition { description, model, mode, max_turns, tools, fields, prompt, .. } = definition;
    let joined = |names: &[String]| (!names.is_empty()).then(|| names.join(", "));
    let model = model.clone().unwrap_or_else(|| "the parent's".to_owned());
    let mut rows = vec![
        ("description", Some(description.clone())),
        ("model", Some(resolved.map_or_else(|| model.clone(), |id| format!("{model}, which is {id}")))),
        ("mode", Some(mode.clone().unwrap_or_else(|| "not set".to_owned()))),
        ("turn limit", Some(max_turns.map_or_else(|| "none".to_owned(), |turns| turns.to_string()))),
        ("tools", Some(joined(&tools.granted).unwrap_or_else(|| "none".to_owned()))),
        ("if available", joined(&tools.conditional)),
        ("denied", joined(&tools.deny)),
        ("asks first", joined(&tools.confirm)),
    ];
    rows.extend(fields.iter().map(|(key, value)| (key.as_str(), Some(as_text(value)))));
    rows.push(("prompt", Some(super::terminal::counted(prompt.lines().count(), "line"))));
    rows
}

fn from_file<'c>(context: &'c Context, stated: Option<Host<'c>>, args: &Show) -> Result<(Host<'c>, Entry)> {
    let path = &args.agent;
    let failure =
        |error: crate::diagnostic::Diagnostic| Error::Failure(format!("{}: {}", path.display(), error.message));
    let text = files::read_if_present(path)
        .map_err(failure)?
        .ok_or_else(|| failure(files::unreadable("there is no such file")))?;
    let (host, _) =
        host_of(&context.workspace.hosts, stated, context.workspace.host_at(path), &text).map_err(failure)?;
    Ok((
        host,
        Entry::read(
            host,
            Level::Project,
            Some(path.clone()),
            host.schema.layout.open(path, text),
            Defaults::at(host, Path::new(path.file_name().unwrap_or_default())),
        ),
    ))
}

fn by_name<'c>(context: &'c Context, stated: Option<Host<'c>>, args: &Show) -> Result<(Host<'c>, Entry)> {
    let (environment, wanted) = (context.session(&args.session)?, args.agent.to_string_lossy());
    let (mut skipped, mut known) = (None, IndexSet::default());
    let hosts = context.workspace.hosts_to_ask(stated);
    let mut registries: Vec<_> = hosts.map(|host| (host, Registry::load(host, &environment))).collect();
    registries.sort_by_cached_key(|(_, registry)| !registry.find(&wanted).is_ok_and(|entry| entry.name == wanted));
    for (host, registry) in registries {
        match registry.find(&wanted) {
            Ok(entry) => return Ok((host, entry.clone())),
            Err(LookupError::Unknown { candidates, .. }) => known.extend(candidates),
            Err(error) => return Err(Error::Failure(error.to_string())),
        }
        let is_it =
            |entry: &&Entry| entry.state == State::Skipped && name::loosely(&entry.name) == name::loosely(&wanted);
        skipped = skipped.or_else(|| Some((host, registry.entries().iter().find(is_it)?.clone())));
    }
    skipped.ok_or_else(|| {
        Error::Failure(
            LookupError::Unknown { name: wanted.into_owned(), candidates: known.into_iter().collect() }.to_string(),
        )
    })
}
