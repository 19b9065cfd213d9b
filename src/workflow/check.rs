//! Saying what the hosts will really do with files, and mending them in place.

use std::path::{Path, PathBuf};

use super::error::WorkflowError;
use super::inputs::Inputs;
use super::options::Options;
use super::outcomes::Outcomes;
use super::workspace::Workspace;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::discover::precedence::{duplicates, unsearched};
use crate::host::{Host, Hosts};
use crate::plan::{Disk, Input, Outcome, Policy, Status, in_place};
use crate::read::Reading;
use crate::record::{Recorded, markers};
use crate::{dialect, lint, parallel};

/// The host of a file that is not being converted, and a note if that is a guess.
///
/// Unlike in a conversion, a stated host beats any record: the question is what that host does with the file.
pub(crate) fn host_of<'h>(
    hosts: &'h Hosts,
    stated: Option<Host<'h>>,
    by_path: Option<Host<'h>>,
    text: &str,
) -> Result<(Host<'h>, Option<Diagnostic>), Diagnostic> {
    let recorded = || hosts.get(&Recorded::find(text).ok()??.record.host);
    stated.or_else(recorded).or(by_path).map_or_else(|| dialect::guess(hosts, text), |host| Ok((host, None)))
}

/// Says what their hosts will really do with agent files, as `agentconv check` does.
///
/// A file fails if its host skips it, cannot start it, or does not honour a restriction.
/// [`Workspace`] has an example.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// Files, folders or globs, or `-` for standard input. Without any, the project's agent folders are checked.
    pub paths: Vec<PathBuf>,
    /// The id of the host to ask. Without one, each file's record, folder or words tell.
    pub host: Option<String>,
}

impl Check {
    /// Runs it, which changes no file.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let (stated, inputs) = self.gather(workspace)?;
        let policy = workspace.policy(&Options::default(), inputs.files.len());
        let check_one = |input| match examine(workspace, stated, input) {
            Ok((host, text, outcome)) => {
                let status = if outcome.diagnostics.iter().any(Diagnostic::is_error) {
                    Status::Failed
                } else {
                    Status::Unchanged
                };
                (Some(host), Outcome { status, text: policy.snippets.then_some(text), ..outcome })
            }
            Err(outcome) => (None, *outcome),
        };
        let (hosts, mut outcomes): (Vec<_>, Vec<_>) =
            parallel::map(inputs.files.iter().collect(), check_one).into_iter().unzip();
        warn_of_shared_names(workspace, &hosts, &inputs.files, &mut outcomes);
        outcomes.extend(inputs.outcomes);
        Ok(Outcomes::new(outcomes, &policy))
    }

    /// Applies the fixes to the same files, as `agentconv upgrade` does.
    pub(crate) fn upgrade(&self, workspace: &Workspace, options: &Options) -> Result<Outcomes, WorkflowError> {
        let (stated, inputs) = self.gather(workspace)?;
        if inputs.files.iter().any(|input| input.text.is_some()) {
            return Err(WorkflowError::new("upgrade rewrites files, so it cannot take standard input"));
        }
        let policy = workspace.policy(options, inputs.files.len());
        let mut outcomes = parallel::map(inputs.files, |input| match examine(workspace, stated, &input) {
            Ok((host, text, outcome)) => upgrade_one(host, text, outcome, options.unsafe_fixes, &policy),
            Err(outcome) => *outcome,
        });
        outcomes.extend(inputs.outcomes);
        Ok(Outcomes::new(outcomes, &policy))
    }

    fn gather<'w>(&self, workspace: &'w Workspace) -> Result<(Option<Host<'w>>, Inputs<'w>), WorkflowError> {
        let stated = workspace.optional_host(self.host.as_deref())?;
        let paths = if self.paths.is_empty() { workspace.project_folders(stated) } else { self.paths.clone() };
        Ok((
            stated,
            Inputs::gather(workspace, &paths, &|host| stated.is_none_or(|stated| stated.shares_folder_with(host)))?,
        ))
    }
}

/// A file's host, its text, and what is found in it.
fn examine<'w>(
    workspace: &'w Workspace,
    stated: Option<Host<'w>>,
    input: &Input<'w>,
) -> Result<(Host<'w>, String, Outcome), Box<Outcome>> {
    let text = input.read(&Disk::default())?;
    let unread = |error: Diagnostic| Box::new(Outcome::without_result(&input.path, vec![error.positioned_in(&text)]));
    markers::check(&text).map_err(unread)?;
    let (host, note) = host_of(&workspace.hosts, stated, input.host, &text).map_err(unread)?;
    let reading = Reading::new(host, &text).map_err(unread)?;
    let name =
        reading.actual().and_then(|item| item.name().map(str::to_owned).or_else(|| host.name_at(&input.relative)));
    let mut findings: Vec<_> = note.into_iter().chain(lint::findings(reading)).collect();
    if workspace.hosts.agents_folder_of(&input.path).is_some() && input.host == Some(host) {
        findings.extend(unsearched(host, &input.relative));
    }
    if let Some(reader) =
        input.host.filter(|&reader| stated.is_none() && reader != host && !reader.shares_folder_with(host))
    {
        let message = format!("this is a file for {host}, but {reader} reads this folder; convert it with --in-place");
        findings.push(Diagnostic::new(Code::SharedFolder, message));
    }
    // Here an error is only a finding, so it can be switched off too.
    findings.retain(|finding| !workspace.ignored.contains(&finding.code));
    Ok((host, text, Outcome { name, ..Outcome::new(&input.path, Status::Unchanged, findings) }))
}

fn warn_of_shared_names(workspace: &Workspace, hosts: &[Option<Host>], inputs: &[Input], outcomes: &mut [Outcome]) {
    let mut neighbours = HashMap::default();
    for ((host, input), outcome) in hosts.iter().zip(inputs).zip(outcomes) {
        let Some(host) = *host else { continue };
        let folder = agents_folder(host, input).map(|folder| workspace.absolute(folder));
        neighbours.entry((host.id(), folder)).or_insert((host, Vec::new())).1.push(outcome);
    }
    for (host, mut group) in neighbours.into_values() {
        let agents = group.iter().map(|outcome| Some((outcome.name.as_deref()?, outcome.source.as_path())));
        for (index, warning) in duplicates(host, agents) {
            group[index].diagnostics.push(warning);
        }
    }
}

/// The folder within which names must differ.
fn agents_folder<'i>(host: Host, input: &'i Input) -> Option<&'i Path> {
    if host.schema.layout.subfolders {
        input.path.ancestors().nth(input.relative.iter().count())
    } else {
        input.path.parent()
    }
}

fn upgrade_one(host: Host, text: String, mut outcome: Outcome, unsafe_fixes: bool, policy: &Policy) -> Outcome {
    let has_fix = outcome.diagnostics.iter().any(|finding| finding.fix.is_some());
    let fixed = if has_fix { lint::fix(host, &text, unsafe_fixes, &policy.ignored) } else { text.clone() };
    // What is left is for `check` to fail on.
    outcome.diagnostics.iter_mut().for_each(|finding| finding.severity = finding.severity.max(Severity::Warning));
    let mut outcome = in_place::rewrite(policy, (&text, &fixed), false, outcome);
    if outcome.status == Status::Updated {
        let verb = if policy.write { "fixed" } else { "would fix" };
        lint::mark_fixed(&mut outcome.diagnostics, &lint::check(host, &fixed), verb);
    }
    Outcome { text: policy.snippets.then_some(text), ..outcome }
}
