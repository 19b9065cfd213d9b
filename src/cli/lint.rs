//! `agentconv check` and `agentconv upgrade`.

use std::path::Path;

use super::args::{Check, Files, Upgrade};
use super::context::{Context, FEW};
use super::inputs::Inputs;
use super::report::Report;
use super::{Result, usage};
use crate::agent::dialect;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::host::{Host, Hosts};
use crate::lint;
use crate::plan::{self, Input, Outcome, Policy, Status, in_place};
use crate::record::Recorded;
use crate::registry::{duplicates, unsearched};

/// The host of a file that is not being converted, and a note if that is a guess.
pub(super) fn host_of<'h>(
    hosts: &'h Hosts,
    stated: Option<Host<'h>>,
    by_path: Option<Host<'h>>,
    text: &str,
) -> std::result::Result<(Host<'h>, Option<Diagnostic>), Diagnostic> {
    let recorded = || hosts.get(&Recorded::find(text).ok()??.record.host);
    stated.or_else(recorded).or(by_path).map_or_else(|| dialect::guess(hosts, text), |host| Ok((host, None)))
}

fn gather<'c>(context: &'c Context, files: &Files) -> Result<(Option<Host<'c>>, Inputs<'c>)> {
    let stated = context.optional_host(files.host.as_deref())?;
    let paths = if files.paths.is_empty() { context.project_folders(stated) } else { files.paths.clone() };
    Ok((stated, Inputs::gather(context, &paths, &|host| stated.is_none_or(|stated| stated.shares_folder_with(host)))?))
}

/// A file's host, text, and what `check` finds in it.
fn examine<'c>(
    context: &'c Context,
    stated: Option<Host<'c>>,
    input: &Input<'c>,
) -> std::result::Result<(Host<'c>, String, Outcome), Box<Outcome>> {
    let text = input.read()?;
    let (host, note) = host_of(&context.hosts, stated, input.host, &text)
        .map_err(|error| Box::new((input.path.clone(), error).into()))?;
    let (name, findings) = lint::named_findings(host, &text);
    let mut outcome =
        Outcome { name, ..Outcome::new(&input.path, Status::Unchanged, note.into_iter().chain(findings).collect()) };
    if outcome
        .diagnostics
        .iter()
        .any(|finding| matches!(finding.code, Code::NotAnAgent | Code::TooLarge | Code::BrokenFrontmatter))
    {
        return Err(Box::new(Outcome::without_result(&input.path, outcome.diagnostics)));
    }
    if context.hosts.agents_folder_of(&input.path).is_some() && input.host == Some(host) {
        outcome.diagnostics.extend(unsearched(host, &input.relative));
    }
    if let Some(reader) =
        input.host.filter(|&reader| stated.is_none() && reader != host && !reader.shares_folder_with(host))
    {
        let message = format!("this is a file for {host}, but {reader} reads this folder; convert it with --in-place");
        outcome.diagnostics.push(Diagnostic::new(Code::SharedFolder, message));
    }
    outcome.diagnostics.retain(|finding| !context.ignored.contains(&finding.code));
    Ok((host, text, outcome))
}

pub(super) fn check(context: &Context, args: &Check) -> Result {
    let (stated, inputs) = gather(context, &args.files)?;
    let is_few = inputs.files.len() <= FEW;
    let check_one = |input| match examine(context, stated, input) {
        Ok((host, text, outcome)) => {
            let status =
                if outcome.diagnostics.iter().any(Diagnostic::is_error) { Status::Failed } else { Status::Unchanged };
            (Some(host), Outcome { status, text: is_few.then_some(text), ..outcome })
        }
        Err(outcome) => (None, *outcome),
    };
    let (hosts, mut outcomes): (Vec<_>, Vec<_>) =
        plan::map(inputs.files.iter().collect(), check_one).into_iter().unzip();

    let mut neighbours = HashMap::default();
    for ((host, input), outcome) in hosts.into_iter().zip(&inputs.files).zip(&mut outcomes) {
        let Some(host) = host else { continue };
        let folder = agents_folder(host, input).map(|folder| context.absolute(folder));
        neighbours.entry((host.id(), folder)).or_insert((host, Vec::new())).1.push(outcome);
    }
    for (host, mut group) in neighbours.into_values() {
        let agents = group.iter().map(|outcome| Some((outcome.name.as_deref()?, outcome.source.as_path())));
        for (index, warning) in duplicates(host, agents) {
            group[index].diagnostics.push(warning);
        }
    }
    outcomes.extend(inputs.outcomes);
    Report::of_findings(outcomes).strict(args.strict).print(context)
}

/// The folder within which names must differ.
fn agents_folder<'i>(host: Host, input: &'i Input) -> Option<&'i Path> {
    if host.table.files.subfolders {
        input.path.ancestors().nth(input.relative.iter().count())
    } else {
        input.path.parent()
    }
}

pub(super) fn upgrade(context: &Context, args: &Upgrade) -> Result {
    let (stated, inputs) = gather(context, &args.files)?;
    if inputs.files.iter().any(|input| input.text.is_some()) {
        return Err(usage("upgrade rewrites files, so it cannot take standard input"));
    }
    let policy = Policy { write: args.preview.writes(), diff: args.preview.diff, ..Policy::default() };
    let is_few = inputs.files.len() <= FEW;
    let mut outcomes = plan::map(inputs.files, |input| {
        let (host, text, mut outcome) = match examine(context, stated, &input) {
            Ok(examined) => examined,
            Err(outcome) => return *outcome,
        };
        let has_fix = outcome.diagnostics.iter().any(|finding| finding.fix.is_some());
        let fixed = if has_fix { lint::fix(host, &text, args.unsafe_fixes, &context.ignored) } else { text.clone() };
        // What is left is for `check` to fail on.
        outcome.diagnostics.iter_mut().for_each(|finding| finding.severity = finding.severity.max(Severity::Warning));
        let mut outcome = in_place::rewrite(&policy, (&text, &fixed), false, outcome);
        if outcome.status == Status::Updated {
            lint::mark_fixed(
                &mut outcome.diagnostics,
                &lint::check(host, &fixed),
                if policy.write { "fixed" } else { "would fix" },
            );
        }
        Outcome { text: is_few.then_some(text), ..outcome }
    });
    outcomes.extend(inputs.outcomes);
    Report::of_changes("Upgrade".to_owned(), outcomes, &args.preview).of_fixes().print(context)
}
