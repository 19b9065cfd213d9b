//! Files that follow from others, and that nobody is meant to edit.

use std::path::{Path, PathBuf};

use super::outcome::{Outcome, Status};
use super::run_context::RunContext;
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::{Change, Disk};
use crate::record::{Sum, derived};

pub(super) struct DerivedFile<'d> {
    pub path: PathBuf,
    /// Without one, it is to go.
    pub body: Option<String>,
    /// The files that it follows from.
    pub sources: Vec<PathBuf>,
    /// The folders below this one go with their last file.
    pub base: &'d Path,
}

impl DerivedFile<'_> {
    /// Brings the file up to date. There is no outcome if it is right already.
    pub fn write(&self, context: &RunContext) -> Option<Outcome> {
        let (change, mut outcome) = self.plan(&context.disk)?;
        change.into_iter().for_each(|change| context.show_and_commit(change, &mut outcome));
        Some(outcome)
    }

    /// The same for a caller that commits the change among others.
    pub fn plan(&self, disk: &Disk) -> Option<(Option<Change>, Outcome)> {
        let (path, new) = (&self.path, self.body.as_ref().map(|body| derived::marked(&self.path, body)));
        let old = match disk.read_if_present(path) {
            _ if disk.excludes(path) => return None,
            Ok(old) => old,
            Err(error) => return new.map(|_| (None, Outcome::of_problem((path.clone(), error)))),
        };
        let write = |old: Option<&String>, new| Change::write(path, old.map(|it| it.as_str().into()), new);
        let (change, status) = match (&old, new) {
            (None, None) => return None,
            (Some(old), None) if !derived::is_marked(old) => return None,
            (Some(old), Some(new)) if Sum::of(old) == Sum::of(&new) => return None,
            (Some(old), new) if !derived::is_unedited(old) => return Some((None, self.in_the_way(new.is_some()))),
            (None, Some(new)) => (write(None, new), Status::Created),
            (Some(old), Some(new)) => (write(Some(old), new), Status::Updated),
            (Some(old), None) => (Change::remove(path, old.as_str()).emptying_up_to(self.base), Status::Removed),
        };
        let outcome = Outcome::new(self.sources.first().unwrap_or(path), status, Vec::new());
        Some((Some(change.made_from(&self.sources)), Outcome { destination: Some(path.clone()), ..outcome }))
    }

    fn in_the_way(&self, is_wanted: bool) -> Outcome {
        if is_wanted {
            let message =
                "agentconv needs this file, and it holds somebody's own text; move that elsewhere, and run again";
            return Outcome::in_conflict(&self.path, message.to_owned());
        }
        Outcome::at(&self.path, Status::Skipped, Diagnostic::new(Code::LeftAlone, "stays, because it was edited"))
    }
}
