//! Converting the agents in a host's own folders.

use std::path::{Path, PathBuf};

use super::convert::{replace_each, run_batch};
use super::error::WorkflowError;
use super::inputs::Inputs;
use super::options::Options;
use super::outcomes::Outcomes;
use super::precedence::{leave_out_shadowed, warn_of_precedence};
use super::workspace::Workspace;
use crate::collections::HashSet;
use crate::convert::Converter;
use crate::diagnostic::listed;
use crate::discover::Environment;
use crate::files::{Walk, real_path};
use crate::host::{Host, Level};
use crate::plan::{Batch, Coverage, Folder, Input};

/// Converts the agents in one host's own folders for another, as `agentconv migrate` does.
///
/// [`Workspace`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The target's id.
    pub to: String,
    /// The source's id. Without one it is `claude`, or `qwen` when the target is `claude`.
    pub from: Option<String>,
    /// Whose agents to take.
    pub scope: Scope,
    /// Where the results go.
    pub destination: Destination,
    /// How they are converted and written.
    pub options: Options,
}

/// The levels that a job works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The user's home folder.
    User,
    /// The project.
    Project,
    /// Both.
    All,
}

/// Where the results of a [`Migration`] go.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// The target's own folder at each agent's level.
    OwnFolders,
    /// One folder for all.
    Folder(PathBuf),
    /// Each result replaces its source.
    InPlace,
}

impl Migration {
    /// A migration of all levels into the folders of the host with this id.
    pub fn to(host: impl Into<String>) -> Self {
        Self {
            to: host.into(),
            from: None,
            scope: Scope::All,
            destination: Destination::OwnFolders,
            options: Options::default(),
        }
    }

    /// Runs it. One file that fails never stops the others.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let run = Run::new(workspace, self)?;
        let outcomes = run.convert();
        Ok(Outcomes { searched: outcomes.files.is_empty().then(|| run.nothing_found()), ..outcomes })
    }
}

struct Run<'c> {
    workspace: &'c Workspace,
    migration: &'c Migration,
    from: Host<'c>,
    to: Host<'c>,
    /// Those of the source that `--scope` asks for.
    levels: Vec<Level>,
}

impl<'c> Run<'c> {
    fn new(workspace: &'c Workspace, migration: &'c Migration) -> Result<Self, WorkflowError> {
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
        let is_wanted = |level: &Level| {
            matches!(
                (level, migration.scope),
                (Level::Project, Scope::Project | Scope::All) | (Level::User, Scope::User | Scope::All)
            )
        };
        let levels = from.table.files.levels.iter().copied().filter(is_wanted).collect();
        Ok(Self { workspace, migration, from, to, levels })
    }

    fn output(&self) -> Option<PathBuf> {
        let Destination::Folder(folder) = &self.migration.destination else { return None };
        Some(self.workspace.environment.given(folder))
    }

    fn convert(&self) -> Outcomes {
        let Self { workspace, migration, from, to, ref levels } = *self;
        let sources = self.sources();
        let (folders, mut inputs) = self.gather(&sources);
        let converter = Converter { from: migration.from.as_ref().map(|_| from), ..Converter::new(to) };
        let converter = workspace.configure(converter, &migration.options);
        let policy = workspace.policy(&migration.options, inputs.files.len());
        if migration.destination == Destination::InPlace {
            return replace_each(&converter, &policy, inputs);
        }
        if self.output().is_some() && sources.len() > 1 {
            leave_out_shadowed(workspace, from, levels, &mut inputs);
        }
        let level_of = |folder: &Folder| folder.level.or_else(|| workspace.level_of(to, &folder.root));
        let roots: Vec<_> = folders.iter().map(|folder| (folder.root.clone(), level_of(folder))).collect();
        let mut batch = Batch::new(&converter, &policy, folders);
        batch.coverage = Some(Coverage { host: from, levels: levels.iter().copied().map(Some).collect() });
        let mut files = run_batch(workspace, batch, inputs);
        warn_of_precedence(workspace, to, &roots, &mut files);

        let is_used =
            |root: &PathBuf| files.iter().flat_map(|outcome| &outcome.destination).any(|path| path.starts_with(root));
        Outcomes {
            folders: roots.into_iter().map(|(root, _)| root).filter(is_used).collect(),
            ..Outcomes::new(files, &policy)
        }
    }

    /// The source's folders that exist, each once.
    fn sources(&self) -> Vec<(Level, PathBuf)> {
        let at = |&level: &Level| {
            source_folders(&self.workspace.environment, self.from, level).into_iter().map(move |folder| (level, folder))
        };
        let mut seen = HashSet::default();
        self.levels
            .iter()
            .flat_map(at)
            .filter(|(_, folder)| folder.exists() && seen.insert(real_path(folder)))
            .collect()
    }

    /// The destination folders, and the files that go to them from `sources`.
    fn gather(&self, sources: &[(Level, PathBuf)]) -> (Vec<Folder<'c>>, Inputs<'c>) {
        let Self { workspace, migration, from, to, .. } = *self;
        let output = self.output();
        let own_folder = |root: &Path, level| Folder::new(to, workspace.shown(root), Some(level));
        let host_of = |path: &Path| {
            workspace
                .host_at(path)
                .filter(|host| migration.from.is_none() && host.shares_folder_with(from))
                .or(Some(from))
        };
        let mut folders = Vec::from_iter(output.iter().map(|output| Folder::new(to, output.clone(), None)));
        let mut inputs = Inputs::default();
        for &(level, ref source) in sources {
            if output.is_none() {
                let Some(root) = counterpart(&workspace.environment, from, to, level, source) else { continue };
                folders.push(own_folder(&root, level));
            }
            let folder = folders.len() - 1;
            let input = |path: &Path| Input { level: Some(level), folder, ..Input::new(path, host_of(path)) };
            inputs.add_walk(
                workspace,
                Walk::of(&workspace.shown(source), &from.schema.layout.suffix, from.schema.layout.subfolders),
                input,
            );
        }
        // A record may send a file back to a level that the source has no folder at.
        for level in [Level::Project, Level::User] {
            if output.is_none() && folders.iter().all(|folder| folder.level != Some(level)) {
                folders.extend(workspace.environment.folders(to, level).first().map(|root| own_folder(root, level)));
            }
        }
        (folders, inputs)
    }

    fn nothing_found(&self) -> String {
        let nearest = |&level: &Level| source_folders(&self.workspace.environment, self.from, level).into_iter().next();
        let folders =
            self.levels.iter().filter_map(nearest).map(|folder| self.workspace.shown(&folder).display().to_string());
        format!("{} has no agents in {}", self.from, listed(folders, "or"))
    }
}

/// A host that reads only the working directory still has results in the folders above, from an earlier run.
fn source_folders(environment: &Environment, from: Host, level: Level) -> Vec<PathBuf> {
    let above = environment.projects().take(environment.depth()).skip(1).map(|project| from.folder_in(project));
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
