//! `agentconv import`.

use super::Result;
use super::args::ImportArgs;
use super::context::Context;
use super::report::Report;
use super::terminal::counted;
use crate::diagnostic::listed;
use crate::workflow::{Import, Outcomes};

pub(super) fn run(context: &Context, args: &ImportArgs) -> Result {
    let (plugins, root, options) = (args.plugins.clone(), args.root.clone(), args.flags.options());
    let outcomes =
        Import { plugins, root, options, ..Import::new(&args.source, &args.output) }.run(&context.workspace)?;
    let mut report = Report::of_changes(title(&outcomes), outcomes.files, &args.flags.common.preview);
    report.next_steps = outcomes.install_commands;
    report.strict(args.flags.common.strict).print(context)
}

fn title(outcomes: &Outcomes) -> String {
    if outcomes.folders.is_empty() {
        return "Imported nothing".to_owned();
    }
    let parts = outcomes.counts.iter().map(|&(noun, count)| counted(count, noun));
    format!("{} with {}", counted(outcomes.folders.len(), "extension"), listed(parts, "and"))
}
