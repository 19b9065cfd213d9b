//! `claude-json`, as the source or the target of a conversion.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::error::WorkflowError;
use super::inputs::Inputs;
use super::outcomes::Outcomes;
use super::workspace::Workspace;
use crate::convert::{Converter, json};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::disk::Disk;
use crate::host::{Host, Level};
use crate::item::name;
use crate::parallel;
use crate::plan::{Converted, Input, Outcome, RunContext, Status};
use crate::read::Reading;

/// Whether the host takes agents as an object on its command line.
fn is_taken_by(host: Host) -> bool {
    host.table.files.levels.contains(&Level::Flag)
}

/// The host that `id` names, and whether it names its object.
pub(crate) fn host<'c>(workspace: &'c Workspace, id: &str) -> Result<(Host<'c>, bool), WorkflowError> {
    let owner = id.strip_suffix("-json").and_then(|id| workspace.hosts.get(id)).filter(|&host| is_taken_by(host));
    owner.map_or_else(|| Ok((workspace.host(id)?, false)), |host| Ok((host, true)))
}

/// The files at `paths`, or the agents of the objects there, with their host if that is known.
pub(crate) fn gather<'w>(
    workspace: &'w Workspace,
    from: Option<&str>,
    to: Host,
    paths: &[PathBuf],
) -> Result<(Option<Host<'w>>, Inputs<'w>), WorkflowError> {
    let is_json = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "json");
    let (from, is_object) = match from {
        Some(id) => host(workspace, id).map(|(host, is_object)| (Some(host), is_object))?,
        None if paths.iter().all(is_json) => (workspace.hosts.iter().find(|&host| is_taken_by(host)), true),
        None => (None, false),
    };
    let is_source = |host: Host| from.map_or(host != to, |from| from == host || from.shares_folder_with(host));
    let mut inputs = Inputs::gather(workspace, paths, &is_source)?;
    match from {
        Some(host) if is_object => unpack(host, &mut inputs),
        Some(_) => {}
        None => inputs.tell_forms_apart(workspace),
    }
    Ok((from, inputs))
}

/// Puts an input for each agent in the place of each object.
fn unpack<'c>(host: Host<'c>, inputs: &mut Inputs<'c>) {
    for input in std::mem::take(&mut inputs.files) {
        let members = input.read(&Disk::default(), None).and_then(|text| {
            json::files(host, &text).map_err(|error| Box::new(Outcome::without_result(&input.path, vec![error])))
        });
        for (name, text) in members.map_err(|outcome| inputs.outcomes.push(*outcome)).unwrap_or_default() {
            let path = format!("{}#{name}", input.path.display());
            let relative = host.schema.layout.path_of(name::file_stem(&name));
            match text {
                Ok(text) => inputs.files.push(Input {
                    relative,
                    text: Some(text),
                    container: input.file().map(Path::to_owned),
                    ..Input::new(Path::new(&path), Some(host))
                }),
                Err(error) => inputs.outcomes.push(Outcome::of_problem((path.into(), error))),
            }
        }
    }
}

/// All inputs as one object.
pub(crate) fn pack(converter: Converter, context: &RunContext, inputs: Inputs) -> (String, Outcomes) {
    let converter = converter.record(false);
    let (mut object, mut outcomes) = (Map::new(), Vec::new());
    for member in parallel::map(inputs.files, |input| member(&converter, context, &input)) {
        let (mut outcome, definition) = member;
        match definition {
            Some((name, _)) if object.contains_key(&name) => {
                outcome.diagnostics.push(Diagnostic::new(
                    Code::DuplicateName,
                    format!("left out, because the object already has an agent {}", ticked(&name)),
                ));
                outcome.status = Status::Skipped;
            }
            definition => object.extend(definition),
        }
        outcomes.push(outcome);
    }
    outcomes.extend(inputs.outcomes);
    (format!("{:#}\n", Value::from(object)), Outcomes::new(outcomes, context))
}

fn member(converter: &Converter, context: &RunContext, input: &Input) -> (Outcome, Option<(String, Value)>) {
    let Converted { draft, mut outcome, .. } = match input.convert(converter, context) {
        Ok(converted) => converted,
        Err(outcome) => return (*outcome, None),
    };
    let (host, diagnostics) = (converter.to, &mut outcome.diagnostics);
    let keys = Reading::new(host, &draft.text)
        .map(|reading| reading.document.fields.into_keys().filter(|key| !host.obeys(key)).collect::<Vec<_>>());
    let dropped = |key: &String| {
        Diagnostic::new(
            Code::FieldDropped,
            format!("the object holds only fields of {host}, and {} is none", ticked(key)),
        )
        .in_field(key)
        .about(key)
    };
    diagnostics.extend(keys.iter().flatten().map(dropped));
    for loss in
        diagnostics.iter_mut().filter(|diagnostic| diagnostic.loss.is_some() && diagnostic.severity != Severity::Error)
    {
        loss.message += "; this is final, as the object has no record";
    }
    let definition = json::definition(host, &draft.text).map_err(|error| diagnostics.push(error)).ok();
    if context.admits(diagnostics) {
        (outcome, definition)
    } else {
        (Outcome { status: Status::Failed, ..outcome }, None)
    }
}
