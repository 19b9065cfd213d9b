//! The files that get no result in a target, since it reads them already or their own host does not.

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::Environment;
use crate::disk::Disk;
use crate::host::schema::Meaning;
use crate::host::{FileKind, Host};
use crate::item::prompt::forms;
use crate::pairing::{Borrowed, Borrower, Lineage};
use crate::plan::{Outcome, Status};

/// One direction between the shelves of one site.
pub(super) struct Sharing<'s> {
    lineage: &'s Lineage<'s>,
    to: usize,
    target: Borrower<'s>,
    disk: &'s Disk,
}

impl<'s> Sharing<'s> {
    pub fn new(lineage: &'s Lineage<'s>, to: usize, environment: &Environment, disk: &'s Disk) -> Self {
        Self { lineage, to, target: Borrower::new(&lineage.shelves[to], environment), disk }
    }

    /// What there is to say of a file that the target loads without a copy. A copy that it has is kept in step.
    pub fn already_read(&self, file: usize) -> Option<Outcome> {
        let (lineage, to) = (self.lineage, self.lineage.shelves[self.to].host);
        let original = lineage.ties[file].original().unwrap_or(file);
        if lineage.files[original].shelf == self.to || lineage.result_on(self.to, original).is_some() {
            return None;
        }
        let (found, kind) = (lineage.found(file), to.schema.kind);
        let Borrowed { path, is_same } = self.target.finds(lineage.host(file), &found, self.disk)?;
        if !is_same {
            let message = format!(
                "left out, because {to} loads {}, which has the same name; `agentconv adopt` ties the two",
                path.display()
            );
            return Some(Outcome::of_problem((found.path, Diagnostic::new(Code::Shadowed, message))));
        }
        let note = Diagnostic::new(Code::AlreadyRead, format!("{to} reads this {kind} already, so it gets no copy"));
        let mut outcome = Outcome { source: found.path, ..Outcome::at(&path, Status::Unchanged, note.about(to.id())) };
        outcome.diagnostics.extend(self.unruled_shell(&path));
        Some(outcome)
    }

    /// The warning for a shared file whose inline shell the target runs past its rules, with or without a migration.
    fn unruled_shell(&self, path: &Path) -> Option<Diagnostic> {
        let to = Some(self.lineage.shelves[self.to].host).filter(|to| to.schema.prompt.shell_escapes_rules)?;
        let has_shell = forms(to, &self.disk.read(path).ok()?).iter().any(|form| form.row.means == Meaning::Shell);
        let message = format!("{to} runs this file's inline shell when you type its name, whatever its rules say");
        has_shell.then(|| Diagnostic::new(Code::PartChanged, message))
    }

    /// The warning for a command that its own host never runs, since a skill has its name.
    pub fn hidden_by_skill(&self, file: usize) -> Option<Outcome> {
        let (shelf, found) = (self.lineage.shelf_of(file), self.lineage.found(file));
        let of_skills = shelf.host.for_kind(FileKind::Skill).filter(|_| shelf.host.schema.kind == FileKind::Command)?;
        let layout = Some(&of_skills.schema.layout).filter(|layout| layout.hides_commands)?;
        let name = shelf.host.name_at(&found.relative)?;
        let skill = shelf.root.with_file_name(&layout.folder).join(layout.path_of(&name));
        let message = format!("left out, because {} runs the skill {} in its place", shelf.host, ticked(name));
        let is_original = self.lineage.files[file].origin.is_none();
        (is_original && self.disk.exists(&skill))
            .then(|| Outcome::of_problem((found.path, Diagnostic::new(Code::Shadowed, message))))
    }

    /// Whether the `borrower` has a file of its own for one that it is lent.
    pub fn is_outranked(&self, file: usize, borrower: Host) -> bool {
        let lineage = self.lineage;
        let stem = lineage.host(file).schema.layout.stem_of(&lineage.files[file].relative);
        let shelf = lineage.shelves.iter().position(|shelf| shelf.host == borrower);
        shelf.is_some_and(|shelf| lineage.at(shelf, &borrower.schema.layout.path_of(stem)).is_some())
    }
}
