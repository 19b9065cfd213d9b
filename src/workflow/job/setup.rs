//! What a migration or a sync does beside converting Markdown files: settings, context, and the count of what is left.

use std::collections::BTreeMap;

use super::{Job, Tally};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::discover::{HostFolder, untrusted_hooks};
use crate::files::{Found, files_matching};
use crate::host::{FileKind, Host, Level, Part};
use crate::pairing::{Borrower, Shelf};
use crate::plan::{ContextTransfer, Exchange, Need, Outcome, Restraints, RunContext, Status};
use crate::record::{Recorded, derived};

/// How many items of each part a job was not asked to take.
pub(crate) type Left = BTreeMap<Part, usize>;

/// The steps for the hosts' folders of one site.
pub(super) struct SetupJob<'s> {
    pub job: &'s Job<'s>,
    pub site: &'s [HostFolder<'s>],
    pub context: &'s RunContext,
}

impl<'s> SetupJob<'s> {
    /// Reads the settings, and writes nothing.
    pub fn prepare(&self) -> Exchange<'s> {
        let Self { job, site, context } = *self;
        let mut exchange =
            Exchange::open(site, |from, to| job.goes(from, to), |from, to| job.converters.between(from, to), context);
        exchange.prepare(job.include);
        exchange
    }

    pub fn run(&self, mut exchange: Exchange, tally: &mut Tally) {
        let Self { job, context, .. } = *self;
        let left_out: Vec<_> = Part::ALL.iter().copied().filter(|part| !job.include.contains(part)).collect();
        let (needs, outcomes) = self.prepare_targets();

        tally.files.extend(exchange.carry(needs, job.prunes).into_iter().chain(outcomes));
        tally.unmoved.extend(exchange.unmoved_keys().map(|key| format!("`{key}`")));
        exchange.count_lacking(&left_out, &mut tally.left);

        let untrusted = self.targets().filter_map(|to| untrusted_hooks(to, &job.workspace.environment, &context.disk));
        for (path, warning) in untrusted.map(|it| it.warning) {
            match tally.files.iter_mut().find(|outcome| outcome.destination.as_ref() == Some(&path)) {
                Some(outcome) if outcome.source == path => outcome.diagnostics.push(warning),
                _ => tally.files.push(Outcome::new(&path, Status::Unchanged, vec![warning])),
            }
        }
        self.report_unmoved(tally);
        self.count_left(&left_out, &mut tally.left);
    }

    fn targets(&self) -> impl DoubleEndedIterator<Item = &'s HostFolder<'s>> {
        self.site.iter().filter(|to| self.job.one_way.as_ref().is_none_or(|way| way.to == to.host))
    }

    fn sources(&self) -> impl Iterator<Item = &'s HostFolder<'s>> {
        self.site.iter().filter(|from| self.job.one_way.as_ref().is_none_or(|way| way.from == from.host))
    }

    /// Of two context files that both have words of their own, the later host's imports the earlier one's.
    fn context_transfers(&self) -> Vec<ContextTransfer<'s>> {
        let transfer = |to: &'s HostFolder<'s>| {
            ContextTransfer::new(self.sources().filter(|from| from.host != to.host), to, self.context)
        };
        let mut transfers: Vec<_> = self.targets().rev().filter_map(transfer).collect();
        transfers.sort_by_key(ContextTransfer::turn);
        transfers
    }

    /// Writes the files that the targets need beside their results, and returns the entries that they need.
    fn prepare_targets(&self) -> (Vec<Need>, Vec<Outcome>) {
        let (include, environment, mut steps) = (self.job.include, &self.job.workspace.environment, Vec::new());
        for folder in self.targets() {
            let restraints = Restraints { folder, context: self.context };
            steps.push((restraints.for_agents(), Vec::new()));
            if include.contains(&Part::Skills) || include.contains(&Part::Commands) {
                let lenders = Shelf::of(folder, FileKind::Skill).map(|it| Borrower::new(&it, environment).lenders);
                steps.push(restraints.for_skills(&lenders.unwrap_or_default(), &[]));
            }
        }
        if include.contains(&Part::Context) {
            steps.extend(self.context_transfers().iter().map(|transfer| transfer.run(self.job.prunes)));
        }
        let (needs, outcomes): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        (needs.into_iter().flatten().collect(), outcomes.into_iter().flatten().collect())
    }

    /// The files and the hosts that no part has.
    fn report_unmoved(&self, tally: &mut Tally) {
        for (path, row) in self.sources().flat_map(HostFolder::left_behind) {
            if self.job.include.contains(&row.part) {
                let warning = Diagnostic::new(Code::PartDropped, format!("was left behind, because {}", row.reason));
                tally.files.push(Outcome::of_problem((path, warning)));
            } else if row.may_guard {
                tally.unmoved.insert(path.display().to_string());
            }
        }
        let Some(project) = self.site.first().filter(|folder| folder.level == Level::Project) else { return };
        for folder in self.job.workspace.hosts.vocabulary.other_hosts_folders.iter().map(|it| project.base.join(it)) {
            let count = if folder.is_dir() { files_matching(&folder, "**/*").len() } else { 0 };
            tally.unmoved.extend((count > 0).then(|| format!("{} ({count})", folder.display())));
        }
    }

    /// Counts, for each of the `parts`, the files that a target lacks.
    fn count_left(&self, parts: &[Part], left: &mut Left) {
        for (part, kind) in parts.iter().filter_map(|&part| Some((part, part.kind()?))) {
            let count = left.entry(part).or_default();
            for from in self.sources() {
                let targets = self.targets().filter(|to| to.host != from.host);
                *count += self.count_lacking(Shelf::of(from, kind), targets.filter_map(|to| Shelf::of(to, kind)));
            }
            if part == Part::Context {
                *count += self.context_transfers().iter().map(ContextTransfer::pending).max().unwrap_or(0);
            }
        }
    }

    /// How many originals on a shelf have no file at the same path on some of the `targets`.
    fn count_lacking(&self, source: Option<Shelf>, targets: impl Iterator<Item = Shelf<'s>>) -> usize {
        let Some(Shelf { host: from, root, .. }) = source else { return 0 };
        let (disk, environment) = (&self.context.disk, &self.job.workspace.environment);
        let targets: Vec<_> = targets.map(|shelf| (Borrower::new(&shelf, environment), shelf)).collect();
        let is_lacking = |found: &&Found| {
            targets.iter().any(|(borrower, Shelf { host: to, root, .. })| {
                let result = root.join(to.schema.layout.path_of(from.schema.layout.stem_of(&found.relative)));
                !result.exists() && !disk.excludes(&found.path) && borrower.finds(from, found, disk).is_none()
            })
        };
        let is_original = |found: &&Found| {
            let text = disk.read_item(from, &found.path);
            text.is_ok_and(|text| matches!(Recorded::find(&text), Ok(None)) && !derived::is_marked(&text))
        };
        disk.walk(from, &root).files.iter().filter(is_lacking).filter(is_original).count()
    }
}

/// A warning, at the first of the `folders`, of the included parts that some of their hosts lack.
pub(in crate::workflow) fn warn_of_unmovable(folders: &[HostFolder], include: &[Part]) -> Option<Outcome> {
    let has = |host: Host, part: Part| {
        part.kind().is_some_and(|kind| host.for_kind(kind).is_some())
            || host.table.settings.iter().any(|layout| layout.places_of(part).next().is_some())
            || (part == Part::Context && host.table.context.is_some())
    };
    let is_unmovable = |part: &&Part| folders.iter().any(|folder| !has(folder.host, **part));
    let parts: Vec<_> = include.iter().filter(is_unmovable).collect();
    let lacking = folders.iter().map(|folder| folder.host).filter(|&host| parts.iter().any(|part| !has(host, **part)));
    let message =
        format!("agentconv moves no {} to or from {}, only agents", listed(&parts, "or"), listed(lacking, "or"));
    let first = folders.first().filter(|_| !parts.is_empty())?;
    Some(Outcome::of_problem((first.path.clone(), Diagnostic::new(Code::PartDropped, message))))
}
