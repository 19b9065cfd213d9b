//! `agentconv check` and `agentconv upgrade`.

use super::Result;
use super::args::{CheckArgs, Files, UpgradeArgs};
use super::context::Context;
use super::report::Report;
use crate::workflow::{Check, Options};

fn job(files: &Files) -> Check {
    Check { paths: files.paths.clone(), host: files.host.clone(), include: files.include.parts() }
}

pub(super) fn check(context: &Context, args: &CheckArgs) -> Result {
    Report::of_findings(job(&args.files).run(&context.workspace)?.files).strict(args.strict).print(context)
}

pub(super) fn upgrade(context: &Context, args: &UpgradeArgs) -> Result {
    let options = Options { unsafe_fixes: args.unsafe_fixes, ..args.preview.options() };
    let outcomes = job(&args.files).upgrade(&context.workspace, &options)?;
    Report::of_changes("Upgrade".to_owned(), outcomes.files, &args.preview).of_fixes().print(context)
}
