//! `agentconv import`.

use super::Result;
use super::args::ImportArgs;
use super::context::Context;
use super::report::Report;
use super::terminal::counted;
use crate::diagnostic::listed;
use crate::workflow::{Import, Outcomes};

pub(super) fn run(context: &Context, args: &ImportArgs) -> Result {
    let (plugins, root, to) = (args.plugins.clone(), args.root.clone(), args.to.clone());
    let (prune, options) = (args.prune, args.flags.options());
    let import = Import { plugins, root, to, prune, options, ..Import::new(&args.source, &args.output) };
    let outcomes = import.run(&context.workspace)?;
    let mut report = Report::of_changes(title(&outcomes), outcomes.files, &args.flags.common.preview);
    report.install_commands = outcomes.install_commands;
    report.strict(args.flags.common.strict).print(context)
}

fn title(outcomes: &Outcomes) -> String {
    let mut counts = outcomes.counts.iter().map(|&(noun, count)| counted(count, noun));
    match counts.next().filter(|_| !outcomes.folders.is_empty()) {
        Some(packages) => format!("{packages} with {}", listed(counts, "and")),
        None => "Imported nothing".to_owned(),
    }
}
