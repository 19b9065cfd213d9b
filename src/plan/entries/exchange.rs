//! The steps that bring the settings of hosts which stand side by side to each other.

use std::collections::BTreeMap;

use super::direction::Direction;
use super::edits::Edits;
use super::host_settings::{HostSettings, Obstacle};
use super::ledger::{LeftOut, Row};
use super::needs::Need;
use super::private::private_settings;
use super::revision::{Enforced, Revision};
use super::saving::save;
use super::spread::Spread;
use super::summary::one_for_each_file;
use crate::collections::{HashMap, HashSet};
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::{HostFolder, MergedServers};
use crate::files::real_path;
use crate::host::setup::SwitchMeaning;
use crate::host::{Host, Part};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;

pub(crate) struct Exchange<'e> {
    context: &'e RunContext,
    hosts: Vec<HostSettings<'e>>,
    /// By the indexes of the source and the target.
    converters: HashMap<(usize, usize), Converter<'e>>,
    /// The directions in which entries may go.
    ways: Vec<(usize, usize)>,
    /// The hosts whose files may be written.
    receivers: HashSet<usize>,
    prepared: Vec<Step>,
    outcomes: Vec<Outcome>,
}

/// One part in one direction.
#[derive(Clone, Copy)]
struct Step {
    from: usize,
    to: usize,
    part: Part,
}

impl<'e> Exchange<'e> {
    /// Reads the settings of the `folders`. Entries go from one host to another where `goes` says so.
    pub fn open(
        folders: &'e [HostFolder<'e>],
        goes: impl Fn(Host, Host) -> bool,
        converter: impl Fn(Host<'e>, Host<'e>) -> Converter<'e>,
        context: &'e RunContext,
    ) -> Self {
        let mut hosts: Vec<_> =
            folders.iter().filter_map(|it| HostSettings::read(it, folders, &context.disk)).collect();
        if let Some(environment) = &context.environment {
            hosts
                .iter_mut()
                .for_each(|it| it.merged_servers = MergedServers::beside(it.folder, environment, &context.disk));
        }
        let (mut converters, mut ways) = (HashMap::default(), Vec::new());
        for (from, source) in hosts.iter().map(|it| it.folder.host).enumerate() {
            for (to, target) in hosts.iter().map(|it| it.folder.host).enumerate().filter(|(to, _)| *to != from) {
                converters.insert((from, to), converter(source, target));
                if goes(source, target) {
                    ways.push((from, to));
                }
            }
        }
        let is_alone = hosts.len() == 1 && context.is_sync;
        let receivers = ways.iter().map(|&(_, to)| to).chain(is_alone.then_some(0)).collect();
        Self { context, hosts, converters, ways, receivers, prepared: Vec::new(), outcomes: Vec::new() }
    }

    /// Finds the steps that can be taken for the `parts`. This writes nothing, and no other file of a job bears on it.
    pub fn prepare(&mut self, parts: &[Part]) {
        let mut steps = self.steps(parts);
        steps.iter().for_each(|&step| self.report_private(step));
        for &step in &steps {
            if let Some(Obstacle::Fault(problem)) = self.obstacle(step) {
                self.outcomes.push(Outcome::of_problem(problem));
            }
        }
        steps.retain(|&step| self.obstacle(step).is_none());
        if !steps.is_empty() {
            self.recover_ledgers(&steps);
        }
        self.prepared = steps;
    }

    /// Carries the prepared parts. Each goes to a host whole or not at all, but for entries that are in conflict.
    /// The `needs` are what the hosts' other files call for.
    pub fn carry(&mut self, needs: Vec<Need>, prunes: bool) -> Vec<Outcome> {
        let mut steps = std::mem::take(&mut self.prepared);
        let has_work = !steps.is_empty() || !needs.is_empty();
        if steps.is_empty() && has_work {
            self.recover_ledgers(&[]);
        }
        for need in needs {
            let host = self.hosts.iter_mut().find(|host| host.id() == need.host);
            self.outcomes.extend(host.and_then(|host| host.meet(need, self.context)));
        }
        self.tie(&steps);
        steps.iter().for_each(|&step| self.carry_edits_home(step));
        // A new file that gets shared entries cannot be made private for others.
        steps.sort_by_cached_key(|&step| self.is_exposing(step));
        steps.iter().for_each(|&step| self.spread(step, prunes));
        if has_work {
            self.save();
        }
        one_for_each_file(std::mem::take(&mut self.outcomes))
    }

    /// The keys in the sources' settings that no host's counterpart gets.
    pub fn unmoved_keys(&self) -> impl Iterator<Item = &str> {
        let switches = self.ways.iter().flat_map(|&(from, _)| &self.hosts[from].switches);
        switches.filter(|(_, it)| it.row.means == SwitchMeaning::Other).map(|(_, it)| it.row.key.as_str())
    }

    /// Adds to `counts` how many entries of each of the `parts` some host lacks.
    pub fn count_lacking(mut self, parts: &[Part], counts: &mut BTreeMap<Part, usize>) {
        let mut steps = self.steps(parts);
        steps.retain(|&step| self.obstacle(step).is_none());
        self.tie(&steps);
        for step in steps {
            *counts.entry(step.part).or_default() += self.direction(step).count_lacking();
        }
    }

    fn steps(&self, parts: &[Part]) -> Vec<Step> {
        let of_way = |&(from, to): &(usize, usize)| Part::IN_SETTINGS.map(|part| Step { from, to, part });
        let has_place = |host: usize, part| self.hosts[host].main_path(part).is_some();
        let steps = self.ways.iter().flat_map(of_way);
        steps
            .filter(|it| parts.contains(&it.part) && has_place(it.from, it.part) && has_place(it.to, it.part))
            .collect()
    }

    fn direction(&self, Step { from, to, part }: Step) -> Direction<'_> {
        let (converter, back) = (&self.converters[&(from, to)], &self.converters[&(to, from)]);
        Direction { source: &self.hosts[from], target: &self.hosts[to], part, converter, back }
    }

    fn obstacle(&self, step: Step) -> Option<Obstacle> {
        let direction = self.direction(step);
        let (source, destination) = (direction.source_path(), direction.target_path());
        if real_path(&source) == real_path(&destination) {
            let message = format!(
                "{} is a link to this file, and the hosts read settings differently; replace the link by a file",
                destination.display()
            );
            return Some(Obstacle::Fault((source, Diagnostic::new(Code::Conflict, message))));
        }
        [direction.source, direction.target].iter().find_map(|host| host.unusable.get(&step.part).cloned())
    }

    fn is_exposing(&self, step: Step) -> bool {
        let direction = self.direction(step);
        direction.source_paths().iter().any(|source| self.context.disk.would_expose(source, &direction.target_path()))
    }

    fn report_private(&mut self, Step { from, to, part }: Step) {
        let RunContext { environment: Some(environment), disk, .. } = self.context else { return };
        let warnings = private_settings(environment, self.hosts[from].folder, self.hosts[to].folder.host, part, disk);
        self.outcomes.extend(warnings.into_iter().map(Outcome::of_problem));
    }

    fn recover_ledgers(&mut self, steps: &[Step]) {
        for index in 0..self.hosts.len() {
            if !self.hosts[index].lacks_ledger() || self.hosts[index].entries.is_empty() {
                continue;
            }
            if let Some(environment) = &self.context.environment {
                self.hosts[index].recover_from_spare(environment);
            }
            // Most hosts without a ledger never had one, so git is asked only if the answer matters.
            let matters = |direction: Direction| direction.would_change() || !direction.reversed().ties().is_empty();
            if steps.iter().any(|&step| step.from == index && matters(self.direction(step))) {
                self.hosts[index].recover_from_git(&self.context.disk);
            }
        }
    }

    /// In the opposite directions too, since either entry may be the one that translates into the other.
    fn tie(&mut self, steps: &[Step]) {
        let opposite = steps.iter().map(|&Step { from, to, part }| Step { from: to, to: from, part });
        let opposite: Vec<_> = opposite.filter(|step| !self.ways.contains(&(step.from, step.to))).collect();
        for &step in steps.iter().chain(&opposite) {
            let mut rows = self.direction(step).ties();
            if rows.is_empty() || self.is_exposing(step) {
                continue;
            }
            // An entry that has results stays an original, or they would go.
            for other in (0..self.hosts.len()).filter(|&other| other != step.to) {
                let originals = self.direction(Step { from: step.to, to: other, ..step }).originals_with_results();
                rows.retain(|row| !originals.contains(&row.key));
            }
            self.hosts[step.to].add_rows(rows);
        }
    }

    fn carry_edits_home(&mut self, step: Step) {
        let Edits { mut revision, result_rows, edited, has_freed_entry, .. } =
            Edits::plan(self.direction(step), self.context);
        let (outcome, is_admitted) = revision.judge(&self.direction(step), self.context);
        self.outcomes.extend(outcome);
        let home = self.hosts[step.to].id().to_owned();
        if is_admitted && (!revision.swaps.is_empty() || !edited.is_empty() || has_freed_entry) {
            self.hosts[step.from].set_rows(&home, step.part, result_rows);
            self.receivers.insert(step.from);
            let rows = self.apply(step, revision);
            self.hosts[step.to].add_rows(rows);
        }
        self.hosts[step.from].edited_results.extend(edited);
    }

    fn spread(&mut self, step: Step, prunes: bool) {
        let (context, direction) = (self.context, self.direction(step));
        let (mut revision, left_out) = Spread::plan(direction, context, prunes);
        if !context.is_sync && direction.target.main_file(step.part).is_some_and(|file| file.text.is_none()) {
            restore(&direction, context, &mut revision);
        }
        let (mut outcome, is_admitted) = revision.judge(&direction, context);
        // The report only counts the warnings of what is unchanged, and nobody has heard of this loss yet.
        let known = &direction.target.ledger().left_out;
        if left_out.as_ref().is_some_and(|all| has_more(all, known))
            && let Some(outcome) = outcome.as_mut().filter(|it| it.status == Status::Unchanged)
        {
            outcome.status = Status::Skipped;
        }
        // Private originals may go only into a local ledger, and only a private settings file with results has one.
        let may_keep_originals = !self.is_exposing(step) || !revision.rows.is_empty();
        self.outcomes.extend(outcome);
        if is_admitted {
            let (rows, source) = (self.apply(step, revision), self.hosts[step.from].id().to_owned());
            self.hosts[step.to].set_rows(&source, step.part, rows);
            if let Some(originals) = left_out.filter(|_| may_keep_originals) {
                self.hosts[step.to].set_left_out(&source, step.part, originals);
            }
        }
    }

    /// Returns the revision's rows.
    fn apply(
        &mut self,
        step: Step,
        Revision { swaps, rows, sources, needs_backup, enforced, .. }: Revision,
    ) -> Vec<Row> {
        let source = self.hosts[step.from].id().to_owned();
        let target = &mut self.hosts[step.to];
        if let Some(Enforced { new, .. }) = enforced {
            target.stored_rules.rules.remove(&source);
            target.stored_rules.rules.extend(new.map(|lists| (source, lists)));
            target.rules_sources.extend(sources.iter().cloned());
        }
        target.revise(swaps, &sources, needs_backup, &self.context.disk);
        rows
    }

    fn save(&mut self) {
        let receivers = self.hosts.iter().enumerate().filter(|(index, _)| self.receivers.contains(index));
        let receivers: Vec<_> = receivers.map(|(_, host)| host).collect();
        match save(&receivers, &self.context.disk) {
            Ok((mended, notes)) => {
                for (path, note) in notes {
                    let is_about_file = |it: &&mut Outcome| it.has_changed() && it.destination.as_ref() == Some(&path);
                    self.outcomes
                        .iter_mut()
                        .find(is_about_file)
                        .into_iter()
                        .for_each(|it| it.diagnostics.push(note.clone()));
                }
                self.outcomes.extend(mended);
                if let Some(environment) = self.context.environment.as_ref().filter(|_| self.context.writes()) {
                    receivers.iter().for_each(|host| host.renew_spare(environment));
                }
            }
            Err(problem) => {
                self.outcomes.retain(|outcome| !matches!(outcome.status, Status::Created | Status::Updated));
                self.outcomes.push(Outcome::of_problem(problem));
            }
        }
    }
}

/// Whether some original is left out that was not before.
fn has_more(now: &[LeftOut], before: &[LeftOut]) -> bool {
    let key = |it: &LeftOut| (it.from.clone(), it.at.clone(), it.value.to_string());
    let known: HashSet<_> = before.iter().map(key).collect();
    now.iter().any(|it| !known.contains(&key(it)))
}

/// A migration to a host that has no such file brings back the originals that it had.
fn restore(direction: &Direction, context: &RunContext, revision: &mut Revision) {
    let (before, path) = (revision.swaps.len(), direction.target_path());
    direction.restore_originals(revision);
    if revision.swaps.len() > before && !context.force && context.shows_as_deleted(&direction.target.folder.path, &path)
    {
        let message = format!("{} was deleted, as git shows; --force brings it back", path.display());
        *revision = Revision { diagnostics: vec![Diagnostic::new(Code::Conflict, message)], ..Revision::default() };
    }
}
