//! Saying what the hosts will really do with files, and mending them in place.

use std::path::{Path, PathBuf};

use super::check_setup::{SettingsFiles, missing_servers, missing_skills, unheld_restrictions};
use super::deprecated_settings::DeprecatedSettings;
use super::error::WorkflowError;
use super::inputs::Inputs;
use super::options::Options;
use super::outcomes::Outcomes;
use super::workspace::Workspace;
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::discover::HostFolder;
use crate::discover::precedence::{duplicates, unsearched};
use crate::disk::Disk;
use crate::host::{FileKind, Host, Hosts, Level, Part};
use crate::plan::{Input, Outcome, RunContext, Status, check_ledger, in_place};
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
    /// What to check in the project besides agents. With skills or servers, those that an agent names are looked for.
    pub include: Vec<Part>,
}

/// The files of one run.
struct Subjects<'w> {
    stated: Option<Host<'w>>,
    inputs: Inputs<'w>,
    /// Of the settings files.
    settings: Vec<Outcome>,
    /// By the host's id, if they are to be looked for.
    servers: HashMap<&'w str, HashSet<String>>,
}

impl Check {
    /// Runs it, which changes no file.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let Subjects { stated, inputs, settings, servers } = self.gather(workspace)?;
        let context = workspace.run_context(&Options::default()).for_files(inputs.files.len());
        let look_around = |input: &Input, agent: &Reading| {
            let skills = self.include.contains(&Part::Skills).then(|| missing_skills(workspace, input, agent));
            skills
                .into_iter()
                .chain(servers.get(agent.host.id()).map(|it| missing_servers(agent, it)))
                .flatten()
                .collect()
        };
        let check_one = |input| match examine(workspace, &context.disk, stated, input, &look_around) {
            Ok((host, text, outcome)) => {
                let status = if outcome.diagnostics.iter().any(Diagnostic::is_error) {
                    Status::Failed
                } else {
                    Status::Unchanged
                };
                let mut outcome = Outcome { status, text: context.keeps_texts().then(|| text.clone()), ..outcome };
                input.point_into_file(&mut outcome, &text, stated);
                (Some(host), outcome)
            }
            Err(outcome) => (None, *outcome),
        };
        let (hosts, mut outcomes): (Vec<_>, Vec<_>) =
            parallel::map(inputs.files.iter().collect(), check_one).into_iter().unzip();
        warn_of_shared_names(workspace, &hosts, &inputs.files, &mut outcomes);
        let folders = self.own_folders(workspace, stated, &inputs);
        let deprecated =
            Vec::from_iter(self.deprecated_settings(workspace, stated).into_iter().map(DeprecatedSettings::check));
        outcomes.extend(inputs.outcomes.into_iter().chain(beside(settings, &deprecated)).chain(deprecated));
        outcomes.extend(folders.iter().flat_map(|folder| unheld_restrictions(workspace, folder, &context)));
        Ok(Outcomes::new(outcomes, &context))
    }

    /// Applies the fixes to the same files, as `agentconv upgrade` does.
    pub(crate) fn upgrade(&self, workspace: &Workspace, options: &Options) -> Result<Outcomes, WorkflowError> {
        let Subjects { stated, inputs, mut settings, .. } = self.gather(workspace)?;
        if inputs.files.iter().any(|input| input.text.is_some()) {
            return Err(WorkflowError::in_options("upgrade rewrites files, so it cannot take standard input"));
        }
        let mut context = workspace.run_context(options).for_files(inputs.files.len());
        // Here the real files are meant, and a preview has to see what the settings have given them.
        context.disk = context.disk.with_inline_files(&[]);
        context.disk.keep_changes();
        let mut outcomes =
            Vec::from_iter(self.deprecated_settings(workspace, stated).into_iter().map(|it| it.upgrade(&context)));
        settings = beside(settings, &outcomes);
        outcomes.extend(parallel::map(inputs.files, |input| {
            match examine(workspace, &context.disk, stated, &input, &|_, _| Vec::new()) {
                Ok((host, text, outcome)) => {
                    let mut outcome = upgrade_one(host, text.clone(), outcome, options.unsafe_fixes, &context);
                    input.point_into_file(&mut outcome, &text, stated);
                    outcome
                }
                Err(outcome) => *outcome,
            }
        }));
        settings.iter_mut().for_each(leave_to_check);
        outcomes.extend(inputs.outcomes.into_iter().chain(settings));
        Ok(Outcomes::new(outcomes, &context))
    }

    /// The hosts' folders that are checked whole, or that one of the `inputs` lies in.
    fn own_folders<'w>(&self, workspace: &'w Workspace, only: Option<Host>, inputs: &Inputs) -> Vec<HostFolder<'w>> {
        let needs_hooks =
            |host: &Host| !host.schema.layout.commented_keys.is_empty() && only.is_none_or(|it| it == *host);
        let is_checked = |folder: &HostFolder| {
            let own = workspace.absolute(&folder.path);
            let mut paths =
                inputs.files.iter().filter(|it| it.host == Some(folder.host)).map(|it| &it.path).chain(&self.paths);
            (self.paths.is_empty() && folder.level == Level::Project)
                || paths.any(|it| workspace.absolute(it).starts_with(&own))
        };
        workspace
            .hosts
            .iter()
            .filter(needs_hooks)
            .flat_map(|host| workspace.host_folders(host))
            .filter(is_checked)
            .collect()
    }

    fn deprecated_settings(&self, workspace: &Workspace, only: Option<Host>) -> Vec<DeprecatedSettings> {
        let hosts = workspace.hosts.iter().filter(|&host| only.is_none_or(|only| only == host));
        let with_some = hosts.filter(|host| host.table.settings.as_ref().is_some_and(|it| !it.deprecated.is_empty()));
        let of_folder = |folder: HostFolder| {
            let is_whole = self.paths.is_empty() && folder.level == Level::Project;
            let settings = DeprecatedSettings::of(workspace, &folder)?;
            (is_whole || self.paths.iter().any(|path| settings.concerns(workspace, path))).then_some(settings)
        };
        with_some.flat_map(|host| workspace.host_folders(host)).filter_map(of_folder).collect()
    }

    fn gather<'w>(&self, workspace: &'w Workspace) -> Result<Subjects<'w>, WorkflowError> {
        let stated = workspace.optional_host(self.host.as_deref())?;
        let wants = |host: Host| stated.is_none_or(|stated| stated.shares_folder_with(host));
        let may_be_settings = |path: &PathBuf| path.extension().is_some_and(|ending| ending != "md");
        let all_settings =
            (!self.include.is_empty() || self.paths.is_empty() || self.paths.iter().any(may_be_settings))
                .then(|| SettingsFiles::find(workspace, None));
        let is_settings = |path: &PathBuf| all_settings.as_ref().is_some_and(|all| all.has(&workspace.absolute(path)));
        let (mut settings, mut paths): (Vec<_>, Vec<_>) = self.paths.iter().cloned().partition(is_settings);
        if self.paths.is_empty() {
            paths = workspace.project_folders(stated);
            settings.extend(SettingsFiles::find(workspace, stated).of_project(&self.include).cloned());
        }
        let mut inputs = Inputs::gather(workspace, &paths, &wants)?;
        inputs.tell_forms_apart(workspace);
        inputs.tell_packages_apart(workspace, &Vec::from_iter(FileKind::included(&self.include)));
        self.add_other_kinds(workspace, &wants, &mut inputs);
        let check = |path: &PathBuf| all_settings.as_ref()?.check(workspace, &workspace.absolute(path));
        let servers_of = |host: Host<'w>| Some((host.id(), all_settings.as_ref()?.servers_of(host)));
        let hosts = workspace
            .hosts
            .iter()
            .filter(|host| self.include.contains(&Part::Servers) && host.table.settings.is_some());
        Ok(Subjects {
            stated,
            inputs,
            settings: settings.iter().filter_map(check).chain(self.check_ledgers(workspace, stated)).collect(),
            servers: hosts.filter_map(servers_of).collect(),
        })
    }

    fn check_ledgers(&self, workspace: &Workspace, only: Option<Host>) -> Vec<Outcome> {
        if !self.paths.is_empty() || self.include.iter().all(|part| part.kind().is_some()) {
            return Vec::new();
        }
        let hosts =
            workspace.hosts.iter().filter(|&host| host.table.settings.is_some() && only.is_none_or(|it| it == host));
        let folders = hosts.flat_map(|host| workspace.host_folders(host)).filter(|it| it.level == Level::Project);
        folders.filter_map(|folder| check_ledger(&folder)).map(Outcome::of_problem).collect()
    }

    /// Adds the included kinds of file: the project's, or those of each project or host's folder that is named.
    fn add_other_kinds<'w>(&self, workspace: &'w Workspace, wants: &dyn Fn(Host) -> bool, inputs: &mut Inputs<'w>) {
        let kinds = FileKind::included(&self.include).filter(|&kind| kind != FileKind::Agent);
        for host in kinds.flat_map(|kind| {
            workspace.hosts.iter().filter(|&host| wants(host)).filter_map(move |host| host.for_kind(kind))
        }) {
            let named = self.paths.iter().map(|path| workspace.environment.given(path));
            let named =
                named.map(|path| if host.is_own_folder(&path) { path } else { path.join(&host.table.files.folder) });
            let own = workspace
                .host_folders(host)
                .into_iter()
                .filter(|it| self.paths.is_empty() && it.level == Level::Project);
            for folder in named.chain(own.map(|folder| folder.path)) {
                let walk = Disk::default().walk(host, &folder.join(&host.schema.layout.folder));
                inputs.add_walk(workspace, walk, |path| Input::new(path, Some(host)));
            }
        }
        inputs.tell_kinds_apart(workspace);
    }
}

/// A file's host, its text, and what is found in it.
fn examine<'w>(
    workspace: &'w Workspace,
    disk: &Disk,
    stated: Option<Host<'w>>,
    input: &Input<'w>,
    look_around: &dyn Fn(&Input, &Reading) -> Vec<Diagnostic>,
) -> Result<(Host<'w>, String, Outcome), Box<Outcome>> {
    let text = input.read(disk, stated)?;
    let unread = |error: Diagnostic| Box::new(Outcome::without_result(&input.path, vec![error.positioned_in(&text)]));
    markers::check(&text).map_err(unread)?;
    let (host, note) = host_of(&workspace.hosts, stated, input.host, &text).map_err(unread)?;
    let host = input.host.and_then(|by_path| host.for_kind(by_path.schema.kind)).unwrap_or(host);
    let mut reading = Reading::new(host, &text).map_err(unread)?;
    let mut missing = look_around(input, &reading);
    reading.locate(&mut missing);
    reading.findings.diagnostics.append(&mut missing);
    let name =
        reading.actual().and_then(|item| item.name().map(str::to_owned).or_else(|| host.name_at(&input.relative)));
    let mut findings: Vec<_> = note.into_iter().chain(lint::findings(reading)).collect();
    if workspace.hosts.agents_folder_of(&input.path).is_some() && input.host == Some(host) {
        findings.extend(unsearched(host, &input.relative));
        if host.table.files.refuses_links && input.path.is_symlink() {
            findings.push(Diagnostic::new(
                Code::DispatchFails,
                format!("{host} cannot start an agent whose file is a link"),
            ));
        }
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
        neighbours.entry((host.id(), host.schema.kind, folder)).or_insert((host, Vec::new())).1.push(outcome);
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
    if host.schema.layout.subfolders { input.root() } else { input.path.parent() }
}

fn upgrade_one(host: Host, text: String, mut outcome: Outcome, unsafe_fixes: bool, context: &RunContext) -> Outcome {
    let has_fix = outcome.diagnostics.iter().any(|finding| finding.fix.is_some());
    let fixed = if has_fix { lint::fix(host, &text, unsafe_fixes, &context.ignored) } else { text.clone() };
    leave_to_check(&mut outcome);
    let mut outcome = in_place::rewrite(context, host, (&text, &fixed), false, outcome);
    if outcome.status == Status::Updated {
        let verb = if context.writes() { "fixed" } else { "would fix" };
        lint::mark_fixed(&mut outcome.diagnostics, &lint::check(host, &fixed), verb);
    }
    Outcome { text: context.keeps_texts().then_some(text), ..outcome }
}

/// What `upgrade` does not mend is for `check` to fail on.
fn leave_to_check(outcome: &mut Outcome) {
    outcome.status = Status::Unchanged;
    outcome.diagnostics.iter_mut().for_each(|finding| finding.severity = finding.severity.max(Severity::Warning));
}

/// Without those that say nothing of a file which one of the `others` is about, so that it counts once.
fn beside(mut outcomes: Vec<Outcome>, others: &[Outcome]) -> Vec<Outcome> {
    outcomes.retain(|it| !it.diagnostics.is_empty() || others.iter().all(|other| other.source != it.source));
    outcomes
}
