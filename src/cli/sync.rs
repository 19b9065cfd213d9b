//! `agentconv sync`.

use super::args::SyncArgs;
use super::context::Context;
use super::report::Report;
use super::terminal::Stream;
use super::{Error, Result, terminal};
use crate::diagnostic::listed;
use crate::disk::Changes;
use crate::plan::Outcome;
use crate::workflow::watch::Watch;
use crate::workflow::{Outcomes, Synchronization};

pub(super) fn run(context: &Context, args: &SyncArgs) -> Result {
    let job = Synchronization {
        hosts: args.hosts.clone(),
        scope: args.scope.into(),
        prune: args.prune,
        include: args.include.parts(),
        options: args.flags.options(),
    };
    if args.watch {
        return watch(context, args, &job);
    }
    let outcomes = job.run(&context.workspace)?;
    let has_changed = !outcomes.changes.is_empty() || outcomes.files.iter().any(Outcome::has_changed);
    Ok(report(args, outcomes).print(context)? && !(args.fail_on_change && has_changed))
}

fn report(args: &SyncArgs, outcomes: Outcomes) -> Report {
    Report::of_changes(listed(&outcomes.hosts, "and"), outcomes.files, &args.flags.preview)
        .leaving(outcomes.left, outcomes.unmoved)
        .strict(args.flags.strict)
}

/// Goes on after a conflict or a failure, since the next save may mend it.
fn watch(context: &Context, args: &SyncArgs, job: &Synchronization) -> Result {
    let (mut watch, stopper) = Watch::start(job, &context.workspace)?;
    ctrlc::set_handler(move || stopper.stop()).map_err(|error| Error::Failure(error.to_string()))?;
    if !context.global.quiet {
        Stream::Err.print("Watching for saves. Ctrl-C stops.\n")?;
    }
    loop {
        let own_changes = match job.run(&context.workspace) {
            Ok(mut outcomes) => {
                let changes = std::mem::take(&mut outcomes.changes);
                report(args, outcomes).print(context).map(|_| changes)?
            }
            // A checkout can take a folder away for a while.
            Err(error) => Stream::Err.print(&format!("{}\n", terminal::safe(error))).map(|()| Changes::default())?,
        };
        if !watch.next_save(&own_changes)? {
            return Ok(true);
        }
    }
}
