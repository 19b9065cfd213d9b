//! The files that a sync has to leave alone, since in some direction they would double or replace another.

use std::path::PathBuf;

use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::disk::Disk;
use crate::pairing::{Lineage, Namesakes, Shelf, Tie};
use crate::plan::{Outcome, Status, UNTIED};
use crate::workflow::workspace::Workspace;

pub(super) struct Screening<'s> {
    pub workspace: &'s Workspace,
    pub disk: &'s Disk,
    pub lineage: &'s Lineage<'s>,
    pub stuck: &'s mut HashSet<PathBuf>,
    pub untied: &'s mut HashMap<(PathBuf, usize), PathBuf>,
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
        // Where each host prefers its own skill, a namesake in the folder that they share is never loaded.
        let reads_shared = |shelf: &Shelf| {
            !shelf.host.schema.layout.shared_folders.is_empty() && !shelf.host.schema.layout.own_folder_wins
        };
        let is_outranked = |file: usize| {
            lineage.host(file).table.files.only_lends
                && lineage.ties[file] == Tie::Original
                && !lineage.has_results(file)
                && !lineage.shelves.iter().any(reads_shared)
                && lineage.at_same_path(file).any(|other| !lineage.is_link_to_other(other))
        };
        let shared = (0..lineage.files.len()).filter(|&file| lineage.is_link_to_other(file) || is_outranked(file));
        self.stuck.extend(shared.map(|file| lineage.path(file)));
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
        let is_usable =
            |file: usize| !self.workspace.excludes(&lineage.path(file)) && !self.stuck.contains(&lineage.path(file));
        for Namesakes { original, copies } in lineage.namesakes(self.disk, None, is_usable) {
            for copy in copies {
                // At the same path, the original's conversion adopts the copy, or is in conflict with it.
                self.stuck.insert(lineage.path(copy));
                self.untied
                    .insert((lineage.path(original), lineage.files[copy].shelf), lineage.files[copy].relative.clone());
                if !lineage.lies_as_usual(copy, original, &lineage.files[original].relative) {
                    let message =
                        format!("{} has the same name, and no record ties the two", lineage.path(original).display());
                    let conflict = Diagnostic::new(Code::Conflict, message).about(UNTIED);
                    self.outcomes.push(Outcome::new(&lineage.path(copy), Status::Conflict, vec![conflict]));
                    self.stuck.insert(lineage.path(original));
                }
            }
        }
    }
}
