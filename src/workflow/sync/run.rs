//! A sync of one kind of file, between folders that stand side by side.

use std::path::{Path, PathBuf};

use super::converters::Converters;
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::files::Found;
use crate::parallel;
use crate::plan::{
    Batch, Counterpart, Coverage, Folder, Input, Lineage, Outcome, Policy, Pruning, Shelf, SkillFiles, Status, Tie,
    follow_moves, note_look_alikes,
};
use crate::read::Reading;
use crate::record::Recorded;
use crate::workflow::precedence::warn_of_merged_sources;
use crate::workflow::workspace::Workspace;

pub(super) struct Run<'r> {
    converters: &'r Converters<'r>,
    prunes: bool,
    workspace: &'r Workspace,
    policy: &'r Policy,
    outcomes: Vec<Outcome>,
    /// The files that have failed or are in conflict, so that no later step reports them again.
    stuck: HashSet<PathBuf>,
}

impl<'r> Run<'r> {
    pub fn new(workspace: &'r Workspace, policy: &'r Policy, converters: &'r Converters, prunes: bool) -> Self {
        Self { converters, prunes, workspace, policy, outcomes: Vec::new(), stuck: HashSet::default() }
    }

    pub fn sync(mut self, shelves: Vec<Shelf<'r>>) -> Vec<Outcome> {
        let count = shelves.len();
        let directions: Vec<_> =
            (0..count).flat_map(|from| (0..count).map(move |to| (from, to))).filter(|(from, to)| from != to).collect();
        if let Some(conflict) = directions.iter().find_map(|&(from, to)| shelves[from].refuse_link_from(&shelves[to])) {
            return vec![conflict];
        }
        let mut lineage = self.trace(shelves);
        self.pass_over_the_shared(&lineage);
        self.report_copies_on_both_sides(&lineage);
        let before = self.outcomes.len();
        directions.iter().for_each(|&(from, to)| self.carry_edits_home(&lineage, from, to));
        // A copy has got an original of its own.
        if self.outcomes[before..].iter().any(|outcome| outcome.status == Status::Created) {
            lineage = self.trace(lineage.shelves);
        }
        self.report_the_unusable(&lineage);
        self.report_namesakes(&lineage);
        directions.iter().for_each(|&(from, to)| self.spread_originals(&lineage, from, to));
        note_look_alikes(&lineage, &self.policy.disk, &mut self.outcomes[before..]);
        if lineage.shelves.iter().any(|shelf| shelf.host.schema.layout.main_file.is_some()) {
            let files = SkillFiles { policy: self.policy, prunes: self.prunes, goes_both_ways: true };
            self.outcomes.extend(files.follow(&self.outcomes));
        }
        self.outcomes
    }

    fn pass_over_the_shared(&mut self, lineage: &Lineage) {
        for (index, file) in lineage.files.iter().enumerate() {
            let found = Found { path: lineage.path(index), relative: file.relative.clone() };
            if lineage
                .shelves
                .iter()
                .enumerate()
                .any(|(other, shelf)| other != file.shelf && shelf.reads_already(&found))
            {
                self.stuck.insert(found.path);
            }
        }
    }

    fn trace(&mut self, shelves: Vec<Shelf<'r>>) -> Lineage<'r> {
        let is_excluded = |path: &Path| self.workspace.excludes(path);
        let mut lineage = Lineage::trace(shelves, None, self.policy, &is_excluded, &mut self.outcomes);
        self.outcomes.extend(follow_moves(&mut lineage, self.policy, &|_| true, &|_| true, &is_excluded));
        lineage
    }

    fn is_usable(&self, lineage: &Lineage, index: usize) -> bool {
        let path = lineage.path(index);
        lineage.files[index].fault.is_none() && !self.workspace.excludes(&path) && !self.stuck.contains(&path)
    }

    fn carry_edits_home(&mut self, lineage: &Lineage<'r>, from: usize, to: usize) {
        let goes_home = |&index: &usize| match lineage.ties[index] {
            Tie::ResultOf(original) if !lineage.files[index].is_ahead || !self.is_usable(lineage, original) => false,
            Tie::ResultOf(original) | Tie::CopyOf(original) => {
                lineage.files[original].shelf == to && self.is_usable(lineage, index)
            }
            _ => false,
        };
        let inputs: Vec<_> = on_shelf(lineage, from).filter(goes_home).map(|index| lineage.input(index, to)).collect();
        if !inputs.is_empty() {
            let outcomes =
                self.convert([from, to].map(|shelf| &lineage.shelves[shelf]), &inputs, None, HashSet::default());
            self.stuck
                .extend(outcomes.iter().filter(|outcome| outcome.has_failed()).map(|outcome| outcome.source.clone()));
            let outcomes: Vec<_> = outcomes.into_iter().map(|outcome| self.with_renewal_shown(outcome)).collect();
            self.outcomes.extend(outcomes);
        }
    }

    /// Where the original already had a result's edits, the result's record is all that changes.
    fn with_renewal_shown(&self, outcome: Outcome) -> Outcome {
        let is_renewed = |text: String| matches!(Recorded::find(&text), Ok(Some(recorded)) if !recorded.is_ahead());
        if outcome.status != Status::Unchanged || !self.policy.disk.read(&outcome.source).is_ok_and(is_renewed) {
            return outcome;
        }
        let note = Diagnostic::new(Code::RecordRenewed, "its original has its edits, which its record now says too");
        Outcome::at(&outcome.source, Status::Updated, note)
    }

    fn spread_originals(&mut self, lineage: &Lineage<'r>, from: usize, to: usize) {
        let goes_out = |&index: &usize| {
            let is_welcome = lineage.result_on(to, index).is_none_or(|result| self.is_usable(lineage, result));
            lineage.ties[index] == Tie::Original && self.is_usable(lineage, index) && is_welcome
        };
        let (going, staying): (Vec<_>, Vec<_>) = on_shelf(lineage, from).partition(goes_out);
        let inputs: Vec<_> = going.into_iter().map(|index| lineage.input(index, to)).collect();
        let Shelf { host, root, level } = &lineage.shelves[from];
        // What lies in a folder that cannot be read is not gone.
        let prunes =
            self.prunes && !self.policy.disk.walk(*host, root).problems.iter().any(|(_, problem)| problem.is_error());
        let coverage = Coverage {
            host: *host,
            levels: vec![*level],
            pruning: Pruning::on_if(prunes),
            orphans_are_drift: true,
            project: None,
        };
        let originals = staying.iter().filter(|&&index| lineage.ties[index] == Tie::Original);
        let passed_over = originals.map(|&index| lineage.files[index].relative.clone()).collect();
        let mut outcomes =
            self.convert([from, to].map(|shelf| &lineage.shelves[shelf]), &inputs, Some(coverage), passed_over);
        warn_of_merged_sources(self.workspace, *host, &mut outcomes);

        let has_result = |input: &&Input| matches!(input.counterpart, Counterpart::At(_));
        let with_results: HashSet<_> = inputs.iter().filter(has_result).map(|input| &input.path).collect();
        outcomes.iter_mut().filter(|outcome| with_results.contains(&outcome.source)).for_each(refuse_former_agent);
        self.outcomes.extend(outcomes);
    }

    fn convert(
        &self,
        [source, target]: [&Shelf<'r>; 2],
        inputs: &[Input],
        coverage: Option<Coverage>,
        passed_over: HashSet<PathBuf>,
    ) -> Vec<Outcome> {
        let converter = self.converters.between(source.host, target.host);
        let folder = Folder::new(target.host, &self.policy.disk, target.root.clone(), target.level);
        let mut batch = Batch::new(&converter, self.policy, vec![folder]);
        (batch.coverage, batch.passed_over) = (coverage, passed_over);
        batch.run(inputs, &|done| (self.workspace.progress)(done, inputs.len()))
    }

    /// Files that cannot be read, and results whose original no step here would look for.
    fn report_the_unusable(&mut self, lineage: &Lineage) {
        for (index, file) in
            lineage.files.iter().enumerate().filter(|(index, _)| !self.workspace.excludes(&lineage.path(*index)))
        {
            let stray = file.origin.as_ref().and_then(|origin| match lineage.ties[index] {
                tie if tie == Tie::Stranger || (tie == Tie::Orphan && origin.place.level.is_none()) => {
                    let (from, home) = (lineage.host(index).id(), &origin.host);
                    let message = format!("is left alone, because its original, a file for {home}, is not among these folders; `agentconv migrate --from {from} --to {home}` takes it there");
                    Some(Diagnostic::new(Code::LevelChanged, message))
                }
                _ => None,
            });
            // Taking a result with a damaged record for an original would double the agent.
            let fault = file.fault.clone().map(|fault| Diagnostic { severity: Severity::Error, ..fault });
            self.outcomes
                .extend(fault.or(stray).map(|reason| Outcome::without_result(&lineage.path(index), vec![reason])));
        }
    }

    /// Where an original was copied along with its result, the result's copy must not get another.
    fn report_copies_on_both_sides(&mut self, lineage: &Lineage) {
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

    /// Two hosts' own files with one name would each become the other's double.
    fn report_namesakes(&mut self, lineage: &Lineage) {
        let originals: Vec<_> = (0..lineage.files.len())
            .filter(|&index| lineage.ties[index] == Tie::Original && self.is_usable(lineage, index))
            .collect();
        if originals.iter().all(|&index| lineage.files[index].shelf == lineage.files[originals[0]].shelf) {
            return;
        }
        let named = parallel::map(originals, |index| {
            let text = self.policy.disk.read(&lineage.path(index)).ok()?;
            Some((Reading::new(lineage.host(index), &text).ok()?.actual()?.name()?.to_owned(), index))
        });
        let mut first_of_name = HashMap::default();
        for (name, index) in named.into_iter().flatten() {
            let first = *first_of_name.entry(name.clone()).or_insert(index);
            let (shelf, first_shelf) = (lineage.files[index].shelf, lineage.files[first].shelf);
            if shelf == first_shelf
                || lineage.result_on(shelf, first).is_some()
                || lineage.result_on(first_shelf, index).is_some()
            {
                continue;
            }
            // At the same path, the first one's conversion adopts the second, or is in conflict with it.
            self.stuck.insert(lineage.path(index));
            if !lineage.lies_as_usual(index, first, &lineage.files[first].relative) {
                self.stuck.insert(lineage.path(first));
                let message = format!(
                    "{} also has the name {}, and no record ties the two; delete or rename one",
                    lineage.path(first).display(),
                    ticked(name)
                );
                self.outcomes.push(Outcome::in_conflict(&lineage.path(index), message));
            }
        }
    }
}

/// An original that is no agent any more would leave its result running as it was.
fn refuse_former_agent(outcome: &mut Outcome) {
    if outcome.status == Status::Skipped && outcome.destination.is_none() {
        let message = "is no longer converted, but its result is still loaded; mend this file, or delete both";
        outcome.fail(Diagnostic { severity: Severity::Error, ..Diagnostic::new(Code::NotAnAgent, message) });
    }
}

fn on_shelf(lineage: &Lineage, shelf: usize) -> impl Iterator<Item = usize> {
    (0..lineage.files.len()).filter(move |&index| lineage.files[index].shelf == shelf)
}
