//! The steps of a migration, for all kinds of file.

use super::options::{Destination, Migration};
use super::run::Run;
use crate::host::FileKind;
use crate::workflow::error::WorkflowError;
use crate::workflow::outcomes::Outcomes;
use crate::workflow::workspace::Workspace;

impl Migration {
    /// Runs it. One file that fails never stops the others.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        let run = Run::new(workspace, self)?;
        let mut all = Outcomes::default();
        for run in FileKind::included(&self.include).filter_map(|kind| run.for_kind(kind)) {
            let Outcomes { mut files, mut folders, .. } = run.convert();
            all.files.append(&mut files);
            all.folders.append(&mut folders);
        }
        let policy = run.policy();
        if self.destination == Destination::OwnFolders {
            run.carry_setup(&policy, &mut all);
        }
        let searched = all.files.is_empty().then(|| run.nothing_found());
        Ok(Outcomes { searched, folders: all.folders, left: all.left, ..Outcomes::new(all.files, &policy) })
    }
}
