//! `agentconv adopt`, `undo` and `remove`.

use super::Result;
use super::args::{AdoptArgs, Preview, RemoveArgs};
use super::context::Context;
use super::report::Report;
use crate::diagnostic::listed;
use crate::workflow::{self, Adopting, Synchronization};

pub(super) fn adopt(context: &Context, args: &AdoptArgs) -> Result {
    let sync = Synchronization {
        hosts: args.hosts.clone(),
        scope: args.scope.into(),
        include: args.include.parts(),
        options: args.preview.options(),
        ..Synchronization::default()
    };
    let outcomes = Adopting { sync: &sync, from: args.from.as_deref(), paths: &args.paths }.run(&context.workspace)?;
    let title = format!("Adopted for {}", listed(&outcomes.hosts, "and"));
    Report::of_changes(title, outcomes.files, &args.preview).naming_each().print(context)
}

pub(super) fn undo(context: &Context, preview: &Preview) -> Result {
    let outcomes = workflow::undo(&context.workspace, &preview.options())?;
    Report::of_changes("Undone".to_owned(), outcomes.files, preview).naming_each().print(context)
}

pub(super) fn remove(context: &Context, args: &RemoveArgs) -> Result {
    let outcomes = workflow::remove(&context.workspace, &args.host, args.scope.into(), &args.preview.options())?;
    let title = format!("From {}", listed(&outcomes.hosts, "and"));
    Report::of_changes(title, outcomes.files, &args.preview).naming_each().print(context)
}
