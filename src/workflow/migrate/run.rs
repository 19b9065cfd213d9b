//! A migration of one kind of file: which folders pair up, and what goes from one to the other.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::{Destination, Migration};
use crate::collections::HashSet;
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::discover::Environment;
use crate::files::real_path;
use crate::host::{FileKind, Host, Level};
use crate::plan::{
    Batch, Coverage, Disk, Folder, Input, Lineage, Outcome, Policy, Pruning, Shelf, SkillFiles, Status, Tie,
    follow_moves,
};
use crate::record::Sum;
use crate::translate::Renames;
use crate::workflow::convert::{replace_each, run_batch};
use crate::workflow::error::WorkflowError;
use crate::workflow::inputs::{Inputs, require_one_folder};
use crate::workflow::outcomes::Outcomes;
use crate::workflow::precedence::{leave_out_shadowed, warn_of_merged_sources, warn_of_precedence};
use crate::workflow::renames::renames;
use crate::workflow::setup::{Setup, warn_of_other_winner, warn_of_unmovable};
use crate::workflow::workspace::Workspace;

/// A folder of the source's, and the one that its results go to.
struct Pair<'c> {
    source: Shelf<'c>,
    destination: Shelf<'c>,
    /// Those of further hosts beside them, which may hold the originals of both.
    others: Vec<Shelf<'c>>,
}

/// The places of a pair's shelves in its lineage.
const SOURCE: usize = 0;
const DESTINATION: usize = 1;

#[derive(Clone)]
pub(super) struct Run<'c> {
    workspace: &'c Workspace,
    migration: &'c Migration,
    from: Host<'c>,
    to: Host<'c>,
    /// Those of the source that `--scope` asks for.
    levels: Vec<Level>,
    renames: Arc<Renames>,
}

impl<'c> Run<'c> {
    pub fn new(workspace: &'c Workspace, migration: &'c Migration) -> Result<Self, WorkflowError> {
        let (to, stated) = (workspace.host(&migration.to)?, workspace.optional_host(migration.from.as_deref())?);
        let from = stated
            .or_else(|| to.others().next())
            .filter(|&from| from != to)
            .ok_or_else(|| WorkflowError::new("--from and --to name the same host"))?;
        if from.shares_folder_with(to) && migration.destination == Destination::OwnFolders {
            return Err(WorkflowError::new(format!(
                "{to} and {from} read the same folders: pass -o DIR, or --in-place"
            )));
        }
        if to.table.files.guest
            && !from.shares_folder_with(to)
            && !matches!(migration.destination, Destination::Folder(_))
        {
            return Err(WorkflowError::new(format!("{to} reads another host's folders: pass -o DIR")));
        }
        if !migration.include.is_empty() && migration.destination != Destination::OwnFolders {
            return Err(WorkflowError::new(
                "--include writes to the target's own folders, so it takes neither -o nor --in-place",
            ));
        }
        let folders = [from, to].into_iter().flat_map(|host| workspace.host_folders(host));
        folders.filter(|it| migration.scope.has(it.level)).try_for_each(|folder| require_one_folder(&folder))?;
        let renames = Arc::new(renames(&workspace.host_folders(from), to, &Disk::default()));
        let levels = from.table.files.levels.iter().copied().filter(|&level| migration.scope.has(level)).collect();
        Ok(Self { workspace, migration, from, to, levels, renames })
    }

    /// The same run for another kind of file, if both hosts have that kind.
    pub fn for_kind(&self, kind: FileKind) -> Option<Self> {
        Some(Self { from: self.from.for_kind(kind)?, to: self.to.for_kind(kind)?, ..self.clone() })
    }

    pub fn policy(&self) -> Policy {
        let mut policy = self.workspace.policy(&self.migration.options);
        if !policy.writes() {
            policy.disk.keep_changes();
        }
        policy
    }

    fn converter(&self) -> Converter<'c> {
        let converter = Converter { from: self.migration.from.as_ref().map(|_| self.from), ..Converter::new(self.to) };
        self.workspace.configure(converter, &self.migration.options).renaming(&self.renames)
    }

    /// Carries the settings and the context that are included, and counts all that is not.
    pub fn carry_setup(&self, policy: &Policy, outcomes: &mut Outcomes) {
        let Self { workspace, migration: Migration { include, prune, .. }, .. } = *self;
        let (converter, folders) =
            (&self.converter(), workspace.host_folders(self.from).into_iter().zip(workspace.host_folders(self.to)));
        let pairs: Vec<[_; 2]> =
            folders.filter(|(from, _)| self.levels.contains(&from.level)).map(Into::into).collect();
        outcomes.files.extend(pairs.first().and_then(|pair| warn_of_unmovable(pair, include)));
        for [from, to] in &pairs {
            let setup = Setup { workspace, from, to, converter, policy, include, prunes: *prune, restores: true };
            outcomes.files.extend(setup.carry());
            setup.count_left(&mut outcomes.left);
        }
    }

    fn output(&self) -> Option<PathBuf> {
        let Destination::Folder(folder) = &self.migration.destination else { return None };
        Some(self.workspace.environment.given(folder))
    }

    pub fn convert(&self) -> Outcomes {
        let Self { workspace, migration, from, to, ref levels, .. } = *self;
        let (converter, policy, pairs) = (self.converter(), self.policy(), self.pairs());
        if migration.destination == Destination::InPlace {
            let inputs = self.gather(&pairs, &[], &policy.disk);
            return replace_each(&converter, &policy.for_files(inputs.files.len()), inputs);
        }
        if let Some(conflict) = pairs.iter().find_map(|pair| pair.source.refuse_link_from(&pair.destination)) {
            return Outcomes::new(vec![conflict], &policy);
        }
        let mut files = Vec::new();
        let lineages = self.trace(&pairs, &policy, &mut files);
        let mut inputs = self.gather(&pairs, &lineages, &policy.disk);
        let policy = policy.for_files(inputs.files.len());
        if self.output().is_some() && pairs.len() > 1 {
            leave_out_shadowed(workspace, from, levels, &mut inputs);
        }
        let folders = self.folders(&pairs, &policy);
        let level_of = |folder: &Folder| folder.level.or_else(|| workspace.level_of(to, &folder.root));
        let roots: Vec<_> = folders.iter().map(|folder| (folder.root.clone(), level_of(folder))).collect();
        let mut batch = Batch::new(&converter, &policy, folders);
        batch.coverage = Some(self.coverage(&inputs));
        files.extend(run_batch(workspace, batch, inputs));
        if to.schema.kind == FileKind::Agent {
            warn_of_precedence(workspace, to, &roots, &mut files);
            warn_of_merged_sources(workspace, from, &mut files);
        } else {
            warn_of_other_winner(workspace, from, to, &mut files);
        }
        if to.schema.layout.main_file.is_some() {
            files.extend(SkillFiles { policy: &policy, prunes: migration.prune, goes_both_ways: false }.follow(&files));
        }

        let is_used =
            |root: &PathBuf| files.iter().flat_map(|outcome| &outcome.destination).any(|path| path.starts_with(root));
        Outcomes {
            folders: roots.into_iter().map(|(root, _)| root).filter(is_used).collect(),
            ..Outcomes::new(files, &policy)
        }
    }

    /// See [`Coverage::project`].
    fn project(&self) -> Option<Sum> {
        let workspace = self.workspace;
        let project = workspace.environment.repository_root()?;
        workspace
            .project_sum()
            .filter(|_| self.output().is_some_and(|output| !workspace.absolute(&output).starts_with(project)))
    }

    fn coverage(&self, inputs: &Inputs) -> Coverage<'c> {
        // What lies in a folder that cannot be read is not gone.
        let prunes = self.migration.prune && !inputs.outcomes.iter().any(Outcome::has_failed);
        Coverage {
            host: self.from,
            levels: self.levels.iter().copied().map(Some).collect(),
            pruning: Pruning::on_if(prunes),
            orphans_are_drift: false,
            project: self.project(),
        }
    }

    /// For each pair, which files belong together, once those that have to follow another have moved.
    fn trace(&self, pairs: &[Pair<'c>], policy: &Policy, outcomes: &mut Vec<Outcome>) -> Vec<Lineage<'c>> {
        let is_excluded = |path: &Path| self.workspace.excludes(path);
        let trace = |pair: &Pair<'c>| {
            let shelves = [&pair.source, &pair.destination].into_iter().chain(&pair.others).cloned().collect();
            let mut lineage = Lineage::trace(shelves, self.project(), policy, &is_excluded, outcomes);
            let takes_part = |shelf| shelf == SOURCE || shelf == DESTINATION;
            outcomes.extend(follow_moves(
                &mut lineage,
                policy,
                &|shelf| shelf == DESTINATION,
                &takes_part,
                &is_excluded,
            ));
            outcomes.extend(third_hosts_orphans(&lineage, &is_excluded));
            lineage
        };
        pairs.iter().map(trace).collect()
    }

    /// Each of the source's folders that exists, once, with the folder that its results go to.
    fn pairs(&self) -> Vec<Pair<'c>> {
        let Self { workspace, from, to, .. } = *self;
        let (environment, mut seen) = (&workspace.environment, HashSet::default());
        let pair = |(level, source): (Level, PathBuf)| {
            let shelf = |host| {
                Some(Shelf {
                    host,
                    root: workspace.shown(&counterpart(environment, from, host, level, &source)?),
                    level: Some(level),
                })
            };
            let destination = self.output().map(|root| Shelf { host: to, root, level: None }).or_else(|| shelf(to))?;
            let others =
                from.others().filter(|&host| host != to && !host.table.files.guest && !host.shares_folder_with(from));
            let others = others
                .filter_map(shelf)
                .filter(|shelf| shelf.root.is_dir() && shelf.root != destination.root)
                .collect();
            Some(Pair {
                source: Shelf { host: from, root: workspace.shown(&source), level: Some(level) },
                destination,
                others,
            })
        };
        let at =
            |&level: &Level| source_folders(environment, from, level).into_iter().map(move |folder| (level, folder));
        self.levels
            .iter()
            .flat_map(at)
            .filter(|(_, folder)| folder.exists() && seen.insert(real_path(folder)))
            .filter_map(pair)
            .collect()
    }

    /// The destination folders, first those of the `pairs`.
    fn folders<'f>(&self, pairs: &[Pair], policy: &'f Policy) -> Vec<Folder<'f>>
    where
        'c: 'f,
    {
        let Self { workspace, migration, to, .. } = *self;
        if let Some(output) = self.output() {
            return vec![Folder::new(to, &policy.disk, output, None)];
        }
        let mut roots: Vec<_> =
            pairs.iter().filter_map(|pair| Some((pair.destination.level?, pair.destination.root.clone()))).collect();
        // A record may send a file back to a level that the source has no folder at.
        for level in [Level::Project, Level::User] {
            if roots.iter().all(|(other, _)| *other != level) {
                roots.extend(
                    workspace.environment.folders(to, level).first().map(|root| (level, workspace.shown(root))),
                );
            }
        }
        let folder = |(level, root)| {
            let mut folder = Folder::new(to, &policy.disk, root, Some(level));
            (folder.is_in_scope, folder.project) = (migration.scope.has(level), workspace.project_sum());
            folder
        };
        roots.into_iter().map(folder).collect()
    }

    /// The files to convert. There are no `lineages` where results replace their sources.
    fn gather(&self, pairs: &[Pair], lineages: &[Lineage<'c>], disk: &Disk) -> Inputs<'c> {
        let Self { workspace, migration, from, to, .. } = *self;
        let host_of = |path: &Path| {
            workspace
                .host_at(path)
                .filter(|host| migration.from.is_none() && host.shares_folder_with(from))
                .and_then(|host| host.for_kind(from.schema.kind))
                .or(Some(from))
        };
        let (output, mut inputs) = (self.output(), Inputs::default());
        let mark = output.as_ref().and_then(|output| workspace.project_mark(to, output));
        for (index, Pair { source, destination, .. }) in pairs.iter().enumerate() {
            let (folder, project) =
                (if output.is_some() { 0 } else { index }, mark.filter(|_| source.level == Some(Level::Project)));
            let input = |path: &Path| {
                let relative = path.strip_prefix(&source.root).unwrap_or(path);
                let traced = lineages
                    .get(index)
                    .and_then(|lineage| Some(lineage.input(lineage.at(SOURCE, relative)?, DESTINATION)));
                Input {
                    host: host_of(path),
                    level: source.level,
                    folder,
                    project,
                    ..traced.unwrap_or_else(|| Input::new(path, None))
                }
            };
            let mut walk = disk.walk(from, &source.root);
            walk.files.retain(|found| !destination.reads_already(found));
            inputs.add_walk(workspace, walk, input);
        }

        inputs
    }

    pub fn nothing_found(&self) -> String {
        let nearest = |&level: &Level| source_folders(&self.workspace.environment, self.from, level).into_iter().next();
        let folders =
            self.levels.iter().filter_map(nearest).map(|folder| self.workspace.shown(&folder).display().to_string());
        format!("{} has no agents in {}", self.from, listed(folders, "or"))
    }
}

/// The batch reports only the source's. Another host's may be the double of a result that this run writes.
fn third_hosts_orphans(lineage: &Lineage, is_excluded: &dyn Fn(&Path) -> bool) -> Vec<Outcome> {
    let report = |index: usize| {
        let (file, path) = (&lineage.files[index], lineage.path(index));
        let origin = file.origin.as_ref().filter(|origin| origin.place.level.is_some())?;
        let home = lineage.host(index).peer(&origin.host).filter(|&home| home != lineage.shelves[SOURCE].host)?;
        let message = format!("was converted from {home}'s {}, which is gone", origin.place.path()?.display());
        (file.shelf == DESTINATION && !is_excluded(&path))
            .then(|| Outcome::at(&path, Status::Skipped, Diagnostic::new(Code::Orphan, message)))
    };
    (0..lineage.files.len()).filter(|&index| lineage.ties[index] == Tie::Orphan).filter_map(report).collect()
}

/// A host that reads only the working directory still has results in the folders above, from an earlier run.
fn source_folders(environment: &Environment, from: Host, level: Level) -> Vec<PathBuf> {
    let above = environment.repository_folders().skip(1).map(|project| from.folder_in(project));
    environment
        .folders(from, level)
        .into_iter()
        .chain(above.filter(|_| level == Level::Project && !from.table.files.parent_projects))
        .collect()
}

/// The target's folder that stands beside one of the source's.
fn counterpart(environment: &Environment, from: Host, to: Host, level: Level, source: &Path) -> Option<PathBuf> {
    match level {
        Level::Project => Some(to.folder_in(project_of(from, source)?)),
        _ => environment.folders(to, level).into_iter().next(),
    }
}

/// The project that holds the host's `folder`.
fn project_of<'p>(host: Host, folder: &'p Path) -> Option<&'p Path> {
    folder.ancestors().nth(host.folder_in(Path::new("")).iter().count())
}
