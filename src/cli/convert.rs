//! `agentconv convert`.

use std::path::{Path, PathBuf};

use super::args::{Convert, Options};
use super::context::Context;
use super::inputs::{self, Inputs, STANDARD_INPUT};
use super::report::Report;
use super::terminal::{self, Stream};
use super::{Result, object, usage};
use crate::convert::Converter;
use crate::diagnostic::listed;
use crate::host::Host;
use crate::plan::{self, Batch, Complete, Converted, Folder, Outcome, Policy, in_place};

pub(super) fn run(context: &Context, args: &Convert) -> Result {
    let paths = inputs::or_standard_input(&args.paths)?;
    let (to, to_object) = object::host(context, &args.to)?;
    let is_json = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "json");
    let (from, from_object) = match &args.from {
        Some(id) => object::host(context, id).map(|(host, is_object)| (Some(host), is_object))?,
        None if paths.iter().all(is_json) => (context.hosts.iter().find(|&host| object::is_taken_by(host)), true),
        None => (None, false),
    };
    let mut inputs = Inputs::gather(context, &paths, &|host| {
        from.map_or(host != to, |from| from == host || from.shares_folder_with(host))
    })?;
    if let Some(host) = from.filter(|_| from_object) {
        object::unpack(host, &mut inputs);
    }
    if args.in_place && (to_object || inputs.files.iter().any(|input| input.text.is_some())) {
        return Err(usage("--in-place needs agent files, on both sides"));
    }
    let converter = context.configure(Converter { from, ..Converter::new(to) }, &args.options);
    let policy = context.policy(&args.options, inputs.files.len());
    match &args.output {
        _ if to_object => object::pack(context, args, converter, &policy, inputs),
        _ if args.in_place => replace(context, &converter, &policy, inputs, &args.options),
        Some(output) => {
            inputs.leave_out(output, &paths);
            let complete_for = complete_for(context, from, &paths, &inputs);
            let folders = vec![Folder::new(to, output.clone(), None)];
            let outcomes = run_batch(context, &converter, &policy, folders, inputs, complete_for);
            report(outcomes, to, &[output], &args.options).print(context)
        }
        None if inputs.files.len() > 1 || paths.iter().any(|path| path.is_dir()) => {
            Err(usage("several files need a folder to go to: pass -o DIR, or --in-place"))
        }
        None => print(context, &converter, &policy, inputs, &args.options),
    }
}

/// Only whole folders of agents tell that a source is gone.
fn complete_for<'c>(
    context: &Context,
    from: Option<Host<'c>>,
    paths: &[PathBuf],
    inputs: &Inputs<'c>,
) -> Option<Complete<'c>> {
    let is_whole = |path: &PathBuf| path.is_dir() && context.hosts.agents_folder_of(path).is_none();
    let host = from.or_else(|| inputs.files.first()?.host).filter(|_| paths.iter().all(is_whole))?;
    let mut levels: Vec<_> = inputs.files.iter().map(|input| input.level).collect();
    levels.dedup();
    Some(Complete { host, levels: if levels.is_empty() { vec![None] } else { levels } })
}

pub(super) fn run_batch<'a>(
    context: &Context,
    converter: &'a Converter,
    policy: &'a Policy,
    folders: Vec<Folder<'a>>,
    inputs: Inputs,
    complete_for: Option<Complete<'a>>,
) -> Vec<Outcome> {
    let bar = terminal::progress(inputs.files.len(), context.global.quiet);
    let batch = Batch { converter, policy, folders, complete_for, passed_over: inputs.excluded.into_iter().collect() };
    let mut outcomes = batch.run(&inputs.files, &|done| bar.inc(done as u64));
    outcomes.extend(inputs.outcomes);
    outcomes
}

pub(super) fn replace(
    context: &Context,
    converter: &Converter,
    policy: &Policy,
    inputs: Inputs,
    options: &Options,
) -> Result {
    let mut outcomes = plan::map(inputs.files, |input| in_place::convert(converter, policy, &input));
    outcomes.extend(inputs.outcomes);
    report(outcomes, converter.to, &[], options).print(context)
}

pub(super) fn report(outcomes: Vec<Outcome>, to: Host, folders: &[&Path], options: &Options) -> Report {
    let places = listed(folders.iter().map(|folder| folder.display()), "and");
    let title = if folders.is_empty() { format!("For {to}") } else { format!("For {to}, in {places}") };
    Report::of_changes(title, outcomes, &options.preview).strict(options.strict)
}

/// Converts one file to standard output.
fn print(context: &Context, converter: &Converter, policy: &Policy, inputs: Inputs, options: &Options) -> Result {
    let Inputs { files, mut outcomes, .. } = inputs;
    for input in &files {
        outcomes.push(match input.convert(converter, policy, None) {
            Ok(Converted { source, draft, outcome }) => {
                if policy.write {
                    terminal::print_data(draft.text.as_bytes())?;
                }
                Outcome {
                    diff: policy.diff((&input.path, &source), (Path::new(STANDARD_INPUT), &draft.text)),
                    ..outcome
                }
            }
            Err(outcome) => *outcome,
        });
    }
    report(outcomes, converter.to, &[], options).to(if policy.write { Stream::Err } else { Stream::Out }).print(context)
}
