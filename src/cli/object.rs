//! `claude-json`, as the source or the target of `convert`.

use std::path::Path;

use serde_json::{Map, Value};

use super::args::Convert;
use super::context::Context;
use super::inputs::Inputs;
use super::terminal::{self, Stream};
use super::{Result, convert, usage};
use crate::agent::{Reading, name};
use crate::convert::{Converter, json};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::host::{Host, Level};
use crate::plan::{self, Converted, Input, Outcome, Policy, Status};

/// Whether the host takes agents as an object on its command line.
pub(super) fn is_taken_by(host: Host) -> bool {
    host.table.files.levels.contains(&Level::Flag)
}

/// The host that `id` names, and whether it names its object.
pub(super) fn host<'c>(context: &'c Context, id: &str) -> Result<(Host<'c>, bool)> {
    let owner = id.strip_suffix("-json").and_then(|id| context.hosts.get(id)).filter(|&host| is_taken_by(host));
    owner.map_or_else(|| Ok((context.host(id)?, false)), |host| Ok((host, true)))
}

/// Puts an input for each agent in the place of each object.
pub(super) fn unpack<'c>(host: Host<'c>, inputs: &mut Inputs<'c>) {
    for input in std::mem::take(&mut inputs.files) {
        let members = input
            .read()
            .and_then(|text| json::files(host, &text).map_err(|error| Box::new((input.path.clone(), error).into())));
        for (name, text) in members.map_err(|outcome| inputs.outcomes.push(*outcome)).unwrap_or_default() {
            let path = format!("{}#{name}", input.path.display());
            let relative = format!("{}.md", name::slug(&name).chars().take(50).collect::<String>()).into();
            match text {
                Ok(text) => {
                    inputs.files.push(Input { relative, text: Some(text), ..Input::new(Path::new(&path), Some(host)) })
                }
                Err(error) => inputs.outcomes.push((path.into(), error).into()),
            }
        }
    }
}

/// Prints all inputs as one object.
pub(super) fn pack(context: &Context, args: &Convert, converter: Converter, policy: &Policy, inputs: Inputs) -> Result {
    if args.output.is_some() {
        return Err(usage("the object goes to standard output; redirect that instead of passing -o"));
    }
    let converter = converter.record(false);
    let (mut object, mut outcomes) = (Map::new(), Vec::new());
    for member in plan::map(inputs.files, |input| member(&converter, policy, &input)) {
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
    if policy.write {
        terminal::print_data(format!("{:#}\n", Value::from(object)).as_bytes())?;
    }
    convert::report(outcomes, converter.to, &[], &args.options)
        .to(if policy.write { Stream::Err } else { Stream::Out })
        .print(context)
}

fn member(converter: &Converter, policy: &Policy, input: &Input) -> (Outcome, Option<(String, Value)>) {
    let Converted { draft, mut outcome, .. } = match input.convert(converter, policy, None) {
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
    if policy.admits(diagnostics) {
        (outcome, definition)
    } else {
        (Outcome { status: Status::Failed, ..outcome }, None)
    }
}
