//! The steps of a job for one kind of file.

use std::path::PathBuf;

use super::one_way::OneWay;
use super::screening::Screening;
use super::sharing::Sharing;
use super::{Job, Tally};
use crate::collections::{HashMap, HashSet};
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::host::{FileKind, Host, Level};
use crate::pairing::{Lineage, Shelf, Tie};
use crate::plan::{
    Adoption, Batch, Counterpart, Coverage, Folder, Input, Mover, Outcome, RunContext, SkillFiles, Status,
    note_look_alikes, refuse_shared_folder, restore_records, settle_markers,
};
use crate::record::Recorded;
use crate::workflow::convert::run_batch;
use crate::workflow::inputs::Inputs;

pub(super) struct ItemJob<'i, 'j> {
    job: &'i Job<'j>,
    kind: FileKind,
    one_way: Option<OneWay<'j>>,
    context: &'i RunContext,
    /// One for each site. A shelf has the same index in all of them.
    lineages: Vec<Lineage<'j>>,
    outcomes: Vec<Outcome>,
    /// The files that no later step may touch, or report again.
    stuck: HashSet<PathBuf>,
    /// By an original and a shelf, the path there of a copy that no record ties to it.
    untied: HashMap<(PathBuf, usize), PathBuf>,
}

/// The indexes of two shelves.
#[derive(Clone, Copy)]
struct Way {
    from: usize,
    to: usize,
}

/// Which of a shelf's files go to another.
#[derive(Clone, Copy, PartialEq)]
enum Cargo {
    /// The results that were edited or copied, and whose originals lie there.
    Edits,
    Originals,
    Everything,
}

impl<'i, 'j> ItemJob<'i, 'j> {
    pub fn new(job: &'i Job<'j>, kind: FileKind, one_way: Option<OneWay<'j>>, context: &'i RunContext) -> Self {
        Self {
            job,
            kind,
            one_way,
            context,
            lineages: Vec::new(),
            outcomes: Vec::new(),
            stuck: HashSet::default(),
            untied: HashMap::default(),
        }
    }

    pub fn run(mut self, tally: &mut Tally) {
        let of_sites = || self.job.sites.iter().map(|site| site.shelves(self.kind)).collect();
        let sites: Vec<_> = self.one_way.as_ref().map_or_else(of_sites, OneWay::shelves);
        let ways = self.ways(sites.first().map(Vec::as_slice).unwrap_or_default());
        if let Some(conflict) = self.refuse_links(&sites, &ways) {
            return tally.files.push(conflict);
        }
        self.trace(sites, &ways);
        if self.one_way.is_some() {
            ways.iter().for_each(|&way| self.carry(way, Cargo::Everything, tally));
        } else {
            self.carry_both_ways(&ways, tally);
        }
        let shelves: Vec<_> = self.lineages.iter().flat_map(|lineage| &lineage.shelves).collect();
        if self.kind == FileKind::Skill {
            let files = SkillFiles { context: self.context, shelves: &shelves, prunes: self.job.prunes };
            self.outcomes.extend(files.follow(&self.outcomes));
        }
        tally.files.append(&mut self.outcomes);
    }

    fn ways(&self, shelves: &[Shelf]) -> Vec<Way> {
        let all = (0..shelves.len()).flat_map(|from| (0..shelves.len()).map(move |to| Way { from, to }));
        let mut ways: Vec<_> = all.filter(|way| way.from != way.to).collect();
        // A migration has its source first, and then its destination.
        ways.truncate(if self.one_way.is_some() { 1 } else { usize::MAX });
        // A host that reads another's folder needs nothing that has arrived there.
        ways.sort_by_key(|way| {
            shelves[way.to].host.lenders(Level::Project).any(|lender| !lender.table.files.only_lends)
        });
        ways
    }

    /// One host cannot load another's agents, since their tools have other names.
    fn refuse_links(&self, sites: &[Vec<Shelf>], ways: &[Way]) -> Option<Outcome> {
        if self.kind != FileKind::Agent {
            return None;
        }
        let refuse = |site: &Vec<Shelf>| {
            ways.iter().find_map(|way| refuse_shared_folder(&site[way.from].root, &site[way.to].root))
        };
        sites.iter().find_map(refuse)
    }

    /// Finds which files belong together, once their records are mended and those that have to follow another have moved.
    fn trace(&mut self, sites: Vec<Vec<Shelf<'j>>>, ways: &[Way]) {
        let (context, project) = (self.context, self.one_way.as_ref().and_then(OneWay::project));
        let (sources, targets): (Vec<_>, Vec<_>) = ways.iter().map(|way| (way.from, way.to)).unzip();
        self.lineages.clear();
        for shelves in sites {
            let mut lineage = Lineage::trace(shelves, project, &context.disk, &context.history);
            let mut settled = settle_markers(&lineage, context);
            if context.is_sync {
                settled.extend(restore_records(&lineage, context));
            }
            if !settled.is_empty() {
                lineage = Lineage::trace(lineage.shelves.clone(), project, &context.disk, &context.history);
            }
            let mut mover = Mover::new(&mut lineage, context);
            mover.follow(&sources, &targets);
            self.stuck.extend(mover.stuck);
            self.outcomes.extend(settled.into_iter().chain(mover.outcomes));
            self.lineages.push(lineage);
        }
    }

    fn carry_both_ways(&mut self, ways: &[Way], tally: &mut Tally) {
        self.screen(Screening::before_edits);
        let before = self.outcomes.len();
        ways.iter().for_each(|&way| self.carry(way, Cargo::Edits, tally));
        // A copy has got an original of its own.
        if self.outcomes[before..].iter().any(|outcome| outcome.status == Status::Created) {
            self.trace(self.lineages.iter().map(|lineage| lineage.shelves.clone()).collect(), ways);
        }
        self.screen(Screening::before_spreading);

        ways.iter().for_each(|&way| self.carry(way, Cargo::Originals, tally));
        for lineage in &self.lineages {
            note_look_alikes(lineage, &self.context.disk, &mut self.outcomes[before..]);
        }
    }

    fn screen(&mut self, step: impl Fn(&mut Screening)) {
        for lineage in &self.lineages {
            let (workspace, disk) = (self.job.workspace, &self.context.disk);
            step(&mut Screening {
                workspace,
                disk,
                lineage,
                stuck: &mut self.stuck,
                untied: &mut self.untied,
                outcomes: &mut self.outcomes,
            });
        }
    }

    /// Converts the cargo of all sites in one batch, since a record may send a file to another level.
    fn carry(&mut self, way: Way, cargo: Cargo, tally: &mut Tally) {
        let mut inputs = self.gather(way, cargo);
        if inputs.files.is_empty() && !self.may_find_orphans(way, cargo) {
            if cargo == Cargo::Edits {
                self.stuck.extend(inputs.outcomes.iter().filter(|it| it.has_failed()).map(|it| it.source.clone()));
            }
            return self.outcomes.append(&mut inputs.outcomes);
        }
        let Some([from, to]) = self.lineages.first().map(|it| [way.from, way.to].map(|shelf| it.shelves[shelf].host))
        else {
            return;
        };
        if let Some(one_way) = &self.one_way {
            self.context.expect_files(inputs.files.len());
            self.outcomes.extend(self.lineages.iter().flat_map(|lineage| one_way.third_hosts_orphans(lineage)));
            one_way.adjust(&mut inputs, self.lineages.len());
        }
        let with_results = inputs.files.iter().filter(|input| matches!(input.counterpart, Counterpart::At(_)));
        let with_results: HashSet<_> = if cargo == Cargo::Originals {
            with_results.map(|it| it.path.clone()).collect()
        } else {
            HashSet::default()
        };

        let stated = self.one_way.as_ref().and_then(OneWay::stated_source);
        let converter = Converter { from: stated, ..self.job.converters.between(from, to) };
        let folders = self.folders(way);
        let roots: Vec<_> = folders.iter().map(|folder| (folder.root.clone(), folder.level)).collect();
        let mut batch = Batch::new(&converter, self.context, folders);
        batch.coverage = self.coverage(way, &inputs).filter(|_| cargo != Cargo::Edits);
        let mut outcomes = run_batch(self.job.workspace, batch, inputs);

        if cargo == Cargo::Edits {
            self.stuck.extend(outcomes.iter().filter(|it| it.has_failed()).map(|it| it.source.clone()));
            outcomes.iter_mut().for_each(|outcome| self.show_renewal(from, outcome));
        }
        outcomes.iter_mut().filter(|outcome| with_results.contains(&outcome.source)).for_each(refuse_former_agent);
        if let Some(one_way) = &self.one_way {
            tally.folders.extend(one_way.review(&roots, &mut outcomes));
        }
        self.outcomes.extend(outcomes);
    }

    /// Whether a batch has work even without inputs. Most ways of a sync have none, since one host has all originals.
    fn may_find_orphans(&self, way: Way, cargo: Cargo) -> bool {
        let has_results = |lineage: &Lineage| {
            let mut origins = lineage.files_on(way.to).filter_map(|file| lineage.files[file].origin.as_ref());
            origins.any(|origin| origin.host == lineage.shelves[way.from].host.id())
        };
        match cargo {
            Cargo::Edits => false,
            Cargo::Originals => self.lineages.iter().any(has_results),
            Cargo::Everything => true,
        }
    }

    fn gather(&self, Way { from, to }: Way, cargo: Cargo) -> Inputs<'j> {
        let (workspace, mut inputs) = (self.job.workspace, Inputs::default());
        for (site, lineage) in self.lineages.iter().enumerate() {
            let sharing = Sharing::new(lineage, to, &workspace.environment, &self.context.disk);
            let borrower = self.one_way.as_ref().and_then(|way| way.borrower);
            for file in lineage.files_on(from) {
                let is_outranked = borrower.is_some_and(|borrower| sharing.is_outranked(file, borrower));
                if is_outranked || !self.is_cargo(lineage, file, to, cargo) {
                    let is_source = cargo == Cargo::Everything || lineage.ties[file] == Tie::Original;
                    inputs.excluded.extend(is_source.then(|| lineage.files[file].relative.clone()));
                    continue;
                }
                let passed_over = || sharing.already_read(file).or_else(|| sharing.hidden_by_skill(file));
                let passed_over = if cargo == Cargo::Edits { None } else { passed_over() };
                match passed_over.map_or_else(|| self.input(lineage, file, to), |outcome| Err(outcome.into())) {
                    Ok(input) => inputs.files.push(Input { folder: site, ..input }),
                    Err(outcome) => inputs.outcomes.push(*outcome),
                }
            }
            if cargo != Cargo::Edits {
                let problems = lineage.problems[from].iter().filter(|(path, _)| !workspace.excludes(path));
                inputs.outcomes.extend(problems.cloned().map(Outcome::of_problem));
            }
        }
        inputs
    }

    /// An adopted copy goes by its stand-in. The error is what became of one that does not go.
    fn input(&self, lineage: &Lineage<'j>, file: usize, to: usize) -> Result<Input<'j>, Box<Outcome>> {
        let (mut input, context) = (Input::traced(lineage, file, to), self.context);
        if let Some(copy) = self.untied.get(&(input.path.clone(), to)) {
            input.counterpart = Counterpart::At(copy.clone());
        }
        let Some(original) = lineage.ties[file].original().filter(|_| lineage.files[file].is_apart) else {
            return Ok(input);
        };
        let ([host, home], path) = ([file, original].map(|it| lineage.host(it)), &input.path);
        let read =
            |file| lineage.read(file, &context.disk).map_err(|error| Outcome::of_problem((lineage.path(file), error)));
        let adoption = Adoption {
            converter: &self.job.converters.between(home, host),
            context,
            original: &Input::traced(lineage, original, lineage.files[file].shelf),
            current: &read(original)?,
            path,
        };
        let stand_in = adoption.stand_in(&read(file)?, &self.job.converters.between(host, home)).map_err(|reason| {
            Outcome::in_conflict(
                path,
                format!(
                    "cannot be converted, because {reason}; `agentconv adopt` with this path makes its edits its own"
                ),
            )
        })?;
        if lineage.files[file].is_ahead && !stand_in.has_edits && lineage.files[original].shelf == to {
            return Err(stand_in.settle(host, path, None, context).into());
        }
        Ok(Input { stand_in: Some(stand_in), ..input })
    }

    fn is_cargo(&self, lineage: &Lineage, file: usize, to: usize, cargo: Cargo) -> bool {
        let is_free = |file: usize| {
            let path = lineage.path(file);
            !self.job.workspace.excludes(&path) && !self.stuck.contains(&path)
        };
        let is_usable = |file: usize| lineage.files[file].fault.is_none() && is_free(file);
        match (cargo, lineage.ties[file]) {
            (Cargo::Edits, Tie::ResultOf(original)) => {
                lineage.files[file].is_ahead
                    && lineage.files[original].shelf == to
                    && is_usable(file)
                    && is_usable(original)
            }
            (Cargo::Edits, Tie::CopyOf(original)) => lineage.files[original].shelf == to && is_usable(file),
            (Cargo::Originals, Tie::Original) => {
                // A folder that hosts share gets nothing new, since nobody can tell who reads it.
                let takes_new = !lineage.shelves[to].host.table.files.only_lends
                    || self.untied.contains_key(&(lineage.path(file), to));
                is_usable(file) && lineage.result_on(to, file).map_or(takes_new, is_usable)
            }
            // Its conversion reports what is wrong with a file.
            (Cargo::Everything, _) => {
                let is_welcome =
                    lineage.result_on(to, file).is_none_or(|result| !self.stuck.contains(&lineage.path(result)));
                is_free(file) && is_welcome
            }
            _ => false,
        }
    }

    /// The destination folders, first those of the sites.
    fn folders(&self, way: Way) -> Vec<Folder<'_>> {
        let (disk, shelves) = (&self.context.disk, self.lineages.iter().map(|lineage| &lineage.shelves[way.to]));
        match &self.one_way {
            Some(one_way) => one_way.folders(shelves, disk),
            None => shelves.map(|shelf| Folder::new(shelf.host, disk, shelf.root.clone(), shelf.level)).collect(),
        }
    }

    fn coverage(&self, way: Way, inputs: &Inputs) -> Option<Coverage<'j>> {
        let source = &self.lineages.first()?.shelves[way.from];
        // What lies in a folder that cannot be read is not gone.
        let prunes = self.job.prunes && !inputs.outcomes.iter().any(Outcome::has_failed);
        Some(Coverage {
            host: source.host,
            levels: self
                .one_way
                .as_ref()
                .map_or(vec![source.level], |it| it.levels.iter().copied().map(Some).collect()),
            prunes,
            orphans_are_drift: self.one_way.is_none(),
            project: self.one_way.as_ref().and_then(OneWay::project),
        })
    }

    /// Where the original already had a result's edits, the result's record is all that changes.
    fn show_renewal(&self, from: Host, outcome: &mut Outcome) {
        let is_renewed = |text: String| matches!(Recorded::find(&text), Ok(Some(recorded)) if !recorded.is_ahead());
        if outcome.status == Status::Unchanged
            && self.context.disk.read_item(from, &outcome.source).is_ok_and(is_renewed)
        {
            let note =
                Diagnostic::new(Code::RecordRenewed, "its original has its edits, which its record now says too");
            *outcome = Outcome::at(&outcome.source, Status::Updated, note);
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
