//! Running a sync on every save.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::error::{WorkflowError, WorkflowErrorKind};
use super::sync::Synchronization;
use super::workspace::Workspace;
use crate::collections::HashSet;
use crate::disk::{Changes, Content, is_own_name};
use crate::files::{Admission, Tree, has_suffix_in_any_case, parent, real_path};
use crate::host::{FileKind, Part};
use crate::pairing::Shelf;

/// An editor saves in several steps. A save is over when nothing has happened for this long.
const QUIET: Duration = Duration::from_millis(100);
/// A sync starts after this long, even if files keep changing.
const LONGEST_WAIT: Duration = Duration::from_millis(600);

enum Signal {
    Changed(PathBuf),
    /// Events were lost, so anything may have changed.
    Overflow,
    Stop,
}

/// Ends a watch once the sync that is under way is done.
pub(crate) struct Stopper(Sender<Signal>);

impl Stopper {
    pub fn stop(&self) {
        drop(self.0.send(Signal::Stop));
    }
}

pub(crate) struct Watch<'w> {
    workspace: &'w Workspace,
    shelves: Vec<Shelf<'w>>,
    /// The settings and the context files.
    files: Vec<PathBuf>,
    /// The files that links among all those lead to.
    linked: HashSet<PathBuf>,
    watcher: RecommendedWatcher,
    signals: Receiver<Signal>,
}

impl<'w> Watch<'w> {
    pub fn start(job: &Synchronization, workspace: &'w Workspace) -> Result<(Self, Stopper), WorkflowError> {
        let (sender, signals) = mpsc::channel();
        let stopper = Stopper(sender.clone());
        let forward = move |event: notify::Result<notify::Event>| match event {
            // A sync reads every file.
            Ok(event) if event.kind.is_access() => {}
            Ok(event) if !event.need_rescan() => {
                event.paths.into_iter().for_each(|path| drop(sender.send(Signal::Changed(path))))
            }
            _ => drop(sender.send(Signal::Overflow)),
        };
        let watcher = notify::recommended_watcher(forward).map_err(cannot_watch)?;
        let (sites, mut parts) = (job.sites(workspace)?, job.parts(workspace));
        let folders = sites.iter().flat_map(|site| &site.folders);
        let files = folders.flat_map(|folder| folder.files_of(&parts)).map(|path| workspace.absolute(&path)).collect();
        // An agent may preload these, included or not.
        parts.extend([Part::Skills, Part::Commands]);
        let shelves = FileKind::included(&parts).flat_map(|kind| sites.iter().flat_map(move |site| site.shelves(kind)));
        let mut watch =
            Self { workspace, shelves: shelves.collect(), files, linked: HashSet::default(), watcher, signals };
        watch.attach()?;
        Ok((watch, stopper))
    }

    /// Watches each folder that is there now. The one above it tells when it is made, or made anew.
    fn attach(&mut self) -> Result<(), WorkflowError> {
        for shelf in &self.shelves {
            let root = self.workspace.absolute(&shelf.root);
            let above = root.ancestors().skip(1).take(2).map(|folder| (folder, RecursiveMode::NonRecursive));
            for (folder, mode) in above.chain([(root.as_path(), RecursiveMode::Recursive)]) {
                self.watcher
                    .watch(folder, mode)
                    .or_else(|error| if folder.is_dir() { Err(cannot_watch(error)) } else { Ok(()) })?;
            }
        }
        self.linked = self.link_targets();
        // A second watch on a folder would take the place of the one that includes its subfolders.
        let is_on_shelf = |folder: &Path| self.shelves.iter().any(|shelf| folder.starts_with(real_path(&shelf.root)));
        let folders: HashSet<_> = self.files.iter().chain(&self.linked).map(|file| parent(file)).collect();
        for folder in folders.into_iter().filter(|folder| folder.is_dir() && !is_on_shelf(folder)) {
            self.watcher.watch(folder, RecursiveMode::NonRecursive).map_err(cannot_watch)?;
        }
        Ok(())
    }

    fn link_targets(&self) -> HashSet<PathBuf> {
        let on_shelves = self.shelves.iter().flat_map(|shelf| Tree::below(&shelf.root, |_| Admission::Take).files);
        on_shelves.chain(self.files.clone()).filter(|file| file.is_symlink()).map(|link| real_path(&link)).collect()
    }

    /// Waits until a file has been saved that is not one of the last sync's `own` changes. Says false if it is stopped.
    pub fn next_save(&mut self, own: &Changes) -> Result<bool, WorkflowError> {
        self.attach()?;
        let mut first_change: Option<Instant> = None;
        loop {
            let signal = match first_change {
                None => self.signals.recv().ok(),
                Some(at) if at.elapsed() > LONGEST_WAIT => break,
                Some(_) => match self.signals.recv_timeout(QUIET) {
                    Ok(signal) => Some(signal),
                    Err(_) => break,
                },
            };
            match signal {
                None | Some(Signal::Stop) => return Ok(false),
                Some(Signal::Changed(path)) if !self.matters(&path, own) => {}
                Some(_) => drop(first_change.get_or_insert_with(Instant::now)),
            }
        }
        self.attach().map(|()| true)
    }

    fn matters(&self, path: &Path, own: &Changes) -> bool {
        let concerns = |shelf: &Shelf| {
            let root = self.workspace.absolute(&shelf.root);
            // A folder that is gone is known only by having no extension.
            let may_be_folder = path.is_dir() || (!path.exists() && path.extension().is_none());
            let layout = &shelf.host.schema.layout;
            // In a skill's folder, any file counts but for agentconv's own.
            let is_in_skill = layout.main_file.is_some() && !path.file_name().is_some_and(is_own_name);
            root.starts_with(path)
                || (path.starts_with(&root)
                    && (may_be_folder
                        || is_in_skill
                        || layout.suffixes().iter().any(|it| has_suffix_in_any_case(path, it))))
        };
        let is_own = || {
            own.get(&self.workspace.shown(path))
                .is_some_and(|written| Content::of_file(path).is_ok_and(|now| now == *written))
        };
        (self.shelves.iter().any(concerns) || self.files.iter().any(|file| file == path) || self.linked.contains(path))
            && !is_own()
    }
}

fn cannot_watch(error: notify::Error) -> WorkflowError {
    WorkflowError::new(WorkflowErrorKind::Folders, format!("the folders cannot be watched: {error}"))
}
