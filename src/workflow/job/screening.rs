//! The files that a sync has to leave alone, since in some direction they would double or replace another.

use std::path::PathBuf;

use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::disk::Disk;
use crate::pairing::{Lineage, Tie};
use crate::parallel;
use crate::plan::Outcome;
use crate::read::Reading;
use crate::workflow::workspace::Workspace;

pub(super) struct Screening<'s> {
    pub workspace: &'s Workspace,
    pub disk: &'s Disk,
    pub lineage: &'s Lineage<'s>,
    pub stuck: &'s mut HashSet<PathBuf>,
    pub outcomes: &'s mut Vec<Outcome>,
}

impl Screening<'_> {
    pub fn before_edits(screening: &mut Screening) {
        screening.pass_over_the_shared();
        screening.report_copies_on_both_sides();
    }

    pub fn before_spreading(screening: &mut Screening) {
        screening.report_the_unusable();
        screening.report_namesakes();
    }

    fn pass_over_the_shared(&mut self) {
        let lineage = self.lineage;
        for (index, file) in lineage.files.iter().enumerate() {
            let found = lineage.found(index);
            let mut others = lineage.shelves.iter().enumerate().filter(|(shelf, _)| *shelf != file.shelf);
            if others.any(|(_, shelf)| shelf.reads_already(&found)) {
                self.stuck.insert(found.path);
            }
        }
    }

    /// Where an original was copied along with its result, the result's copy must not get another.
    fn report_copies_on_both_sides(&mut self) {
        let lineage = self.lineage;
        for (copy, file) in lineage.files.iter().enumerate() {
            let Tie::CopyOf(original) = lineage.ties[copy] else { continue };
            let is_twin =
                |&twin: &usize| lineage.ties[twin] == Tie::Original && lineage.result_on(file.shelf, twin).is_none();
            let Some(twin) = lineage.at(lineage.files[original].shelf, &file.relative).filter(is_twin) else {
                continue;
            };
            let (path, other) = (lineage.path(copy), lineage.path(twin));
            let message =
                format!("is a copy of another agent's file, and {} is new too; delete one of the two", other.display());
            self.outcomes.push(Outcome::in_conflict(&path, message));
            self.stuck.extend([path, other]);
        }
    }

    /// Files that cannot be read, and results whose original no step here would look for.
    fn report_the_unusable(&mut self) {
        for (index, file) in self.lineage.files.iter().enumerate() {
            // Taking a result with a damaged record for an original would double the agent.
            let fault = file.fault.clone().map(|fault| Diagnostic { severity: Severity::Error, ..fault });
            if let Some(reason) = fault.or_else(|| self.warning_of_stray(index))
                && !self.workspace.excludes(&self.lineage.path(index))
            {
                self.outcomes.push(Outcome::without_result(&self.lineage.path(index), vec![reason]));
            }
        }
    }

    fn warning_of_stray(&self, file: usize) -> Option<Diagnostic> {
        let (origin, tie) = (self.lineage.files[file].origin.as_ref()?, self.lineage.ties[file]);
        if tie != Tie::Stranger && !(tie == Tie::Orphan && origin.place.level.is_none()) {
            return None;
        }
        let (from, home) = (self.lineage.host(file).id(), &origin.host);
        let message = format!(
            "is left alone, because its original, a file for {home}, is not among these folders; `agentconv migrate --from {from} --to {home}` takes it there"
        );
        Some(Diagnostic::new(Code::LevelChanged, message))
    }

    /// Two hosts' own files with one name would each become the other's double.
    fn report_namesakes(&mut self) {
        let lineage = self.lineage;
        let mut first_of_name = HashMap::default();
        for (name, file) in self.names_of_originals() {
            let first = *first_of_name.entry(name.clone()).or_insert(file);
            let (shelf, first_shelf) = (lineage.files[file].shelf, lineage.files[first].shelf);
            if shelf == first_shelf
                || lineage.result_on(shelf, first).is_some()
                || lineage.result_on(first_shelf, file).is_some()
            {
                continue;
            }
            // At the same path, the first one's conversion adopts the second, or is in conflict with it.
            self.stuck.insert(lineage.path(file));
            if !lineage.lies_as_usual(file, first, &lineage.files[first].relative) {
                let (other, name) = (lineage.path(first), ticked(name));
                let message = format!(
                    "{} also has the name {name}, and no record ties the two; delete or rename one",
                    other.display()
                );
                self.outcomes.push(Outcome::in_conflict(&lineage.path(file), message));
                self.stuck.insert(other);
            }
        }
    }

    /// There is no need to read them if all lie on one shelf.
    fn names_of_originals(&self) -> Vec<(String, usize)> {
        let (lineage, disk) = (self.lineage, self.disk);
        let is_usable = |&file: &usize| {
            let path = lineage.path(file);
            lineage.files[file].fault.is_none() && !self.workspace.excludes(&path) && !self.stuck.contains(&path)
        };
        let originals: Vec<_> =
            (0..lineage.files.len()).filter(|&file| lineage.ties[file] == Tie::Original).filter(is_usable).collect();
        if originals.iter().all(|&file| lineage.files[file].shelf == lineage.files[originals[0]].shelf) {
            return Vec::new();
        }
        let named = |file: usize| {
            let text = lineage.read(file, disk).ok()?;
            Some((Reading::new(lineage.host(file), &text).ok()?.actual()?.name()?.to_owned(), file))
        };
        parallel::map(originals, named).into_iter().flatten().collect()
    }
}
