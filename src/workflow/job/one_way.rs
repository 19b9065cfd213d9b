//! What a migration has beyond a sync's one direction: a choice of levels, and perhaps a folder of the user's choosing.

use std::path::{Path, PathBuf};

use super::precedence::{leave_out_shadowed, warn_of_other_winner, warn_of_precedence};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::disk::Disk;
use crate::files::real_path;
use crate::host::{FileKind, Host, Level};
use crate::pairing::{Lineage, Shelf, Tie};
use crate::plan::{Folder, Input, Outcome, Status};
use crate::record::Sum;
use crate::workflow::inputs::Inputs;
use crate::workflow::options::Scope;
use crate::workflow::workspace::Workspace;

/// The index of the destination among the shelves of a site. The source comes before it.
const DESTINATION: usize = 1;

#[derive(Clone)]
pub(in crate::workflow) struct OneWay<'w> {
    pub workspace: &'w Workspace,
    pub from: Host<'w>,
    pub to: Host<'w>,
    /// The host that the user named as the source, if `from` only lends it files.
    pub borrower: Option<Host<'w>>,
    /// Whether the user has named the source. Otherwise a file may be for a host that shares its folders.
    pub is_source_stated: bool,
    pub scope: Scope,
    /// Those of the source that the scope has.
    pub levels: Vec<Level>,
    /// The one folder for all results, if they do not go to the target's own.
    pub output: Option<PathBuf>,
}

impl<'w> OneWay<'w> {
    /// The same for a kind of file that both hosts have, and one more for each other folder that the source takes it from.
    pub fn for_kind(&self, kind: FileKind) -> Vec<Self> {
        let Some((from, to)) = self.from.for_kind(kind).zip(self.to.for_kind(kind)) else { return Vec::new() };
        let mut ways = vec![Self { from, to, ..self.clone() }];
        for lender in from.lenders(Level::Project).filter(|&lender| lender != to) {
            let levels = self.levels.iter().copied().filter(|&level| from.lenders(level).any(|it| it == lender));
            ways.push(Self { from: lender, to, borrower: Some(from), levels: levels.collect(), ..self.clone() });
        }
        ways
    }

    pub fn stated_source(&self) -> Option<Host<'w>> {
        self.is_source_stated.then_some(self.from)
    }

    /// For each of the source's folders that exists: that folder, its destination, and those of further hosts beside
    /// them, which may hold the originals of both.
    pub fn shelves(&self) -> Vec<Vec<Shelf<'w>>> {
        let mut seen = HashSet::default();
        let sources =
            self.levels.iter().flat_map(|&level| self.source_folders(level).into_iter().map(move |it| (level, it)));
        let sources = sources
            .filter(|(_, folder)| self.workspace.has_items_in(self.from, folder) && seen.insert(real_path(folder)));
        sources.filter_map(|(level, folder)| self.site(level, &folder)).collect()
    }

    fn site(&self, level: Level, source: &Path) -> Option<Vec<Shelf<'w>>> {
        let Self { workspace, from, to, .. } = *self;
        let beside = |host: Host<'w>| {
            let root = match level {
                Level::Project => host.folder_in(source.ancestors().nth(from.folder_in(Path::new("")).iter().count())?),
                _ => workspace.environment.folders(host, level).into_iter().next()?,
            };
            Some(Shelf { host, root: workspace.shown(&root), level: Some(level) })
        };
        let destination = match &self.output {
            Some(root) => Shelf { host: to, root: root.clone(), level: None },
            None => beside(to)?,
        };
        let others = from.hosts.with_lenders().filter_map(|host| host.for_kind(from.schema.kind));
        let others = others
            .filter(|&host| host != to && host != from && !host.table.files.guest && !host.shares_folder_with(from));
        let others: Vec<_> = others
            .filter_map(beside)
            .filter(|it| workspace.has_items_in(it.host, &it.root) && it.root != destination.root)
            .collect();
        Some(
            [vec![Shelf { host: from, root: workspace.shown(source), level: Some(level) }, destination], others]
                .concat(),
        )
    }

    /// A host that reads only the working directory still has results in the folders above, from an earlier run.
    fn source_folders(&self, level: Level) -> Vec<PathBuf> {
        let environment = &self.workspace.environment;
        let mut folders = environment.folders(self.from, level);
        if level == Level::Project && !self.from.table.files.parent_projects {
            folders.extend(environment.repository_folders().skip(1).map(|project| self.from.folder_in(project)));
        }
        folders
    }

    /// See [`Coverage::project`](crate::plan::Coverage::project).
    pub fn project(&self) -> Option<Sum> {
        let (workspace, output) = (self.workspace, self.output.as_ref()?);
        if workspace.absolute(output).starts_with(workspace.environment.repository_root()?) {
            None
        } else {
            workspace.project_sum()
        }
    }

    /// The host that a file in the source's folder is for.
    pub fn host_of(&self, path: &Path) -> Host<'w> {
        let guest = if self.is_source_stated { None } else { self.workspace.host_at(path) };
        guest
            .filter(|host| host.shares_folder_with(self.from))
            .and_then(|host| host.for_kind(self.from.schema.kind))
            .unwrap_or(self.from)
    }

    /// Gives the inputs of so many `sites` their hosts, and sends them to the one folder if there is one.
    pub fn adjust(&self, inputs: &mut Inputs<'w>, sites: usize) {
        let mark = self.output.as_ref().and_then(|output| self.workspace.project_mark(self.to, output));
        for Input { path, host, level, folder, project, .. } in &mut inputs.files {
            *host = Some(self.host_of(path));
            *project = if *level == Some(Level::Project) { mark } else { None };
            if self.output.is_some() {
                *folder = 0;
            }
        }
        if self.output.is_some() && sites > 1 {
            leave_out_shadowed(self.workspace, self.from, &self.levels, inputs);
        }
    }

    /// The destination folders, first those of the `shelves`.
    pub fn folders<'f>(&self, shelves: impl Iterator<Item = &'f Shelf<'f>>, disk: &'f Disk) -> Vec<Folder<'f>>
    where
        'w: 'f,
    {
        let Self { workspace, to, .. } = *self;
        if let Some(output) = &self.output {
            return vec![Folder::new(to, disk, output.clone(), None)];
        }
        let mut roots: Vec<_> = shelves.filter_map(|shelf| Some((shelf.level?, shelf.root.clone()))).collect();
        // A record may send a file back to a level that the source has no folder at.
        for level in [Level::Project, Level::User] {
            if roots.iter().all(|(other, _)| *other != level) {
                roots.extend(
                    workspace.environment.folders(to, level).first().map(|root| (level, workspace.shown(root))),
                );
            }
        }
        let folder = |(level, root)| {
            let mut folder = Folder::new(to, disk, root, Some(level));
            (folder.is_in_scope, folder.project) = (self.scope.has(level), workspace.project_sum());
            folder
        };
        roots.into_iter().map(folder).collect()
    }

    /// The batch reports only the source's. Another host's may be the double of a result that this run writes.
    pub fn third_hosts_orphans(&self, lineage: &Lineage) -> Vec<Outcome> {
        let report = |file: usize| {
            let origin = lineage.files[file].origin.as_ref().filter(|origin| origin.place.level.is_some())?;
            let home = lineage.host(file).peer(&origin.host).filter(|&home| home != self.from)?;
            let message = format!("was converted from {home}'s {}, which is gone", origin.place.path()?.display());
            Some(Outcome::at(&lineage.path(file), Status::Skipped, Diagnostic::new(Code::Orphan, message)))
        };
        let is_orphan =
            |&file: &usize| lineage.ties[file] == Tie::Orphan && !self.workspace.excludes(&lineage.path(file));
        lineage.files_on(DESTINATION).filter(is_orphan).filter_map(report).collect()
    }

    /// Warns of results that another level hides, and returns those of the `roots` that hold results.
    pub fn review(&self, roots: &[(PathBuf, Option<Level>)], outcomes: &mut [Outcome]) -> Vec<PathBuf> {
        let Self { workspace, from, to, .. } = *self;
        if to.schema.kind == FileKind::Agent {
            let with_level = |(root, level): &(PathBuf, Option<Level>)| {
                (root.clone(), level.or_else(|| workspace.level_of(to, root)))
            };
            warn_of_precedence(workspace, to, &Vec::from_iter(roots.iter().map(with_level)), outcomes);
        } else {
            warn_of_other_winner(workspace, from, to, outcomes);
        }
        let is_used =
            |root: &&PathBuf| outcomes.iter().flat_map(|it| &it.destination).any(|path| path.starts_with(root));
        roots.iter().map(|(root, _)| root).filter(is_used).cloned().collect()
    }

    pub fn nothing_found(&self) -> String {
        let nearest = self.levels.iter().filter_map(|&level| self.source_folders(level).into_iter().next());
        let folders = nearest.map(|folder| self.workspace.shown(&folder).display().to_string());
        format!("{} has no agents in {}", self.from, listed(folders, "or"))
    }
}
