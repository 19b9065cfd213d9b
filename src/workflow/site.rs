//! The folders that stand side by side, in one project or in the home folder.

use super::error::WorkflowError;
use super::workspace::Workspace;
use crate::collections::IndexSet;
use crate::discover::HostFolder;
use crate::files::real_path;
use crate::host::{FileKind, Level};
use crate::pairing::Shelf;

#[derive(Clone)]
pub(super) struct Site<'s> {
    pub folders: Vec<HostFolder<'s>>,
    /// The plain folders of agents that the configuration adds. Each takes the place of its host's own.
    pub plain: Vec<Shelf<'s>>,
    /// The folders that are no host's, and that may hold originals all the same.
    shared: Vec<HostFolder<'s>>,
}

impl<'s> Site<'s> {
    pub fn of_hosts(folders: Vec<HostFolder<'s>>) -> Self {
        Self { folders, plain: Vec::new(), shared: Vec::new() }
    }

    /// With the plain folders of the same project.
    pub fn new(workspace: &'s Workspace, folders: Vec<HostFolder<'s>>) -> Result<Self, WorkflowError> {
        let mut site = Self::of_hosts(folders);
        if let Some(HostFolder { level, base, .. }) = site.folders.first() {
            let lenders = workspace.hosts.with_lenders().filter(|host| host.table.files.only_lends);
            let folders = lenders.flat_map(|lender| workspace.host_folders(lender));
            site.shared =
                folders.filter(|it| it.level == *level && (it.base == *base || *level == Level::User)).collect();
        }
        let project = site
            .folders
            .first()
            .filter(|it| it.level == Level::Project)
            .map(|it| real_path(&workspace.absolute(&it.base)));
        for (_, folder, id) in workspace.synced_folders().filter(|(base, ..)| Some(*base) == project.as_deref()) {
            let host = workspace.host(id)?;
            if site.plain.iter().any(|shelf| shelf.host == host) {
                return Err(WorkflowError::in_options(format!(
                    "[sync] folders names two folders for {host}; keep one"
                )));
            }
            site.plain.push(Shelf { host, root: workspace.shown(&folder), level: Some(Level::Project) });
        }
        Ok(site)
    }

    pub fn shelves(&self, kind: FileKind) -> Vec<Shelf<'s>> {
        let plain = if kind == FileKind::Agent { &self.plain[..] } else { &[] };
        let own = self.folders.iter().filter(|folder| plain.iter().all(|shelf| shelf.host != folder.host));
        let mut shelves: Vec<_> =
            own.filter_map(|folder| Shelf::of(folder, kind)).chain(plain.iter().cloned()).collect();
        shelves.extend(
            self.shared
                .iter()
                .filter_map(|it| Shelf::of(it, kind))
                .filter(|it| kind != FileKind::Agent && it.root.is_dir()),
        );
        shelves
    }

    /// Of the hosts of all the `sites`.
    pub fn titles(sites: &[Self]) -> Vec<String> {
        let shelves = sites.iter().flat_map(|site| site.shelves(FileKind::Agent));
        IndexSet::from_iter(shelves.map(|shelf| shelf.host.to_string())).into_iter().collect()
    }
}
