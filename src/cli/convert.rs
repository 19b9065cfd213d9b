//! `agentconv convert` and `agentconv migrate`.

use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;

use super::args::{ConversionFlags, ConvertArgs, MigrateArgs};
use super::context::Context;
use super::report::Report;
use super::terminal::Stream;
use super::{Result, terminal, usage};
use crate::convert::Converter;
use crate::diagnostic::listed;
use crate::host::Host;

use crate::workflow::inputs::STANDARD_INPUT;
use crate::workflow::{Destination, Migration, Outcomes, convert, object};

pub(super) fn convert(context: &Context, args: &ConvertArgs) -> Result {
    let (workspace, paths) = (&context.workspace, or_standard_input(&args.paths)?);
    let (to, to_object) = object::host(workspace, &args.to)?;
    let (from, inputs) = object::gather(workspace, args.from.as_deref(), to, &paths)?;
    if args.in_place && (to_object || inputs.files.iter().any(|input| input.text.is_some())) {
        return Err(usage("--in-place needs agent files, on both sides"));
    }
    let options = args.flags.options();
    let converter = workspace.configure(Converter { from, ..Converter::new(to) }, &options);
    let run = workspace.run_context(&options).for_files(inputs.files.len());
    let (text, outcomes) = match &args.output {
        Some(_) if to_object => {
            return Err(usage("the object goes to standard output; redirect that instead of passing -o"));
        }
        Some(output) => (None, convert::into_folder(workspace, &converter, &run, &paths, inputs, (output, args.prune))),
        None if args.in_place => (None, convert::replace_each(&converter, &run, inputs)),
        None if !to_object && (inputs.files.len() > 1 || paths.iter().any(|path| path.is_dir())) => {
            return Err(usage("several files need a folder to go to: pass -o DIR, or --in-place"));
        }
        None => {
            let (text, outcomes) = if to_object {
                object::pack(converter, &run, inputs)
            } else {
                convert::to_text(&converter, &run, inputs)
            };
            (run.writes().then_some(text), outcomes)
        }
    };
    if let Some(text) = &text {
        terminal::print_data(text.as_bytes())?;
    }
    report(outcomes, to, &args.flags).to(if text.is_some() { Stream::Err } else { Stream::Out }).print(context)
}

pub(super) fn migrate(context: &Context, args: &MigrateArgs) -> Result {
    let destination = match &args.output {
        Some(folder) => Destination::Folder(folder.clone()),
        None if args.in_place => Destination::InPlace,
        None => Destination::OwnFolders,
    };
    let (to, from, options) = (args.to.clone(), args.from.clone(), args.flags.options());
    let outcomes = Migration {
        to,
        from,
        scope: args.scope.into(),
        destination,
        prune: args.prune,
        include: args.include.parts(),
        options,
    }
    .run(&context.workspace)?;
    let to = context.workspace.host(&args.to)?;
    let has_written = outcomes.files.iter().any(|outcome| outcome.has_changed() && outcome.name.is_some());
    let mut report = report(outcomes, to, &args.flags);
    report.review_command = has_written.then(|| format!("agentconv list --host {}", to.id()));
    report.offers_sync = args.output.is_none() && !args.in_place;
    report.print(context)
}

fn report(outcomes: Outcomes, to: Host, flags: &ConversionFlags) -> Report {
    let folders = &outcomes.folders;
    let mut results = outcomes.files.iter().filter_map(|outcome| outcome.destination.as_ref());
    // Settings and context files lie outside the folders.
    let hold_all = !folders.is_empty() && results.all(|path| folders.iter().any(|folder| path.starts_with(folder)));
    let title = match outcomes.searched {
        Some(searched) => searched,
        None if hold_all => format!("For {to}, in {}", listed(folders.iter().map(|folder| folder.display()), "and")),
        None => format!("For {to}"),
    };
    Report::of_changes(title, outcomes.files, &flags.common.preview)
        .leaving(outcomes.left, outcomes.unmoved)
        .strict(flags.common.strict)
}

/// The paths, or standard input if there are none and something is piped in.
fn or_standard_input(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match paths {
        [] if io::stdin().is_terminal() => {
            Err(usage("name the files to convert, or use `agentconv migrate`, which finds them"))
        }
        [] => Ok(vec![STANDARD_INPUT.into()]),
        _ => Ok(paths.to_vec()),
    }
}
