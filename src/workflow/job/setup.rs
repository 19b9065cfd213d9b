//! What a migration or a sync does beside converting Markdown files: settings, context, and the count of what is left.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Job, Tally};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::discover::HostFolder;
use crate::files::Found;
use crate::host::{FileKind, Host, Part};
use crate::pairing::is_shared_with;
use crate::plan::{ContextTransfer, Exchange, Outcome, RunContext};
use crate::record::Recorded;
use crate::workflow::workspace::Workspace;

/// How many items of each part a job was not asked to take.
pub(crate) type Left = BTreeMap<Part, usize>;

impl Job<'_> {
    pub(super) fn carry_setup(&self, site: &[HostFolder], context: &RunContext, tally: &mut Tally) {
        let left_out: Vec<_> = Part::ALL.iter().copied().filter(|part| !self.include.contains(part)).collect();
        let mut exchange =
            Exchange::open(site, |from, to| self.goes(from, to), |from, to| self.converters.between(from, to), context);
        tally.files.extend(exchange.carry(self.include, self.prunes));
        exchange.count_lacking(&left_out, &mut tally.left);

        for (from, to) in site.iter().flat_map(|from| site.iter().map(move |to| (from, to))) {
            if self.goes(from.host, to.host) {
                let neighbours = Neighbours { workspace: self.workspace, from, to, context };
                tally.files.extend(neighbours.carry(self.include, self.prunes));
                neighbours.count_left(&left_out, &mut tally.left);
            }
        }
    }
}

/// One direction between two folders that stand side by side.
struct Neighbours<'s> {
    workspace: &'s Workspace,
    from: &'s HostFolder<'s>,
    to: &'s HostFolder<'s>,
    context: &'s RunContext,
}

impl Neighbours<'_> {
    fn carry(&self, parts: &[Part], prunes: bool) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        if parts.contains(&Part::Context) {
            outcomes.extend(self.context_files().into_iter().flat_map(|transfer| transfer.run(prunes)));
        }
        outcomes.extend(parts.iter().filter_map(|part| part.kind()).flat_map(|kind| self.in_shared_folders(kind)));
        outcomes
    }

    /// Counts, for each of the `parts`, the files that the target lacks.
    fn count_left(&self, parts: &[Part], left: &mut Left) {
        for &part in parts {
            let Some(kind) = part.kind() else { continue };
            let imports = if part == Part::Context { self.context_files().map_or(0, |it| it.pending()) } else { 0 };
            *left.entry(part).or_default() += self.lacking(kind) + imports;
        }
    }

    fn context_files(&self) -> Option<ContextTransfer<'_>> {
        ContextTransfer::new(self.from, self.to, self.context)
    }

    /// How many originals of a kind have no file at the same path in the target.
    fn lacking(&self, kind: FileKind) -> usize {
        let Some(from) = self.from.host.for_kind(kind) else { return 0 };
        let is_original = |found: &&Found| {
            self.context.disk.read_item(from, &found.path).is_ok_and(|text| matches!(Recorded::find(&text), Ok(None)))
        };
        self.lacking_of(from, &self.from.path.join(&from.schema.layout.folder)).iter().filter(is_original).count()
    }

    fn lacking_of(&self, from: Host, folder: &Path) -> Vec<Found> {
        let Some(to) = self.to.host.for_kind(from.schema.kind) else { return Vec::new() };
        let (root, mut files) =
            (self.to.path.join(&to.schema.layout.folder), self.context.disk.walk(from, folder).files);
        files.retain(|Found { path, relative }| {
            let result = root.join(to.schema.layout.path_of(from.schema.layout.stem_of(relative)));
            !result.exists() && !self.workspace.excludes(path) && !is_shared_with(to, &root, relative, path)
        });
        files
    }

    /// Such folders are no one host's, so their files are not converted.
    fn in_shared_folders(&self, kind: FileKind) -> Vec<Outcome> {
        let Some((from, to)) = self.from.host.for_kind(kind).zip(self.to.host.for_kind(kind)) else {
            return Vec::new();
        };
        let warning = |found: Found| {
            let own = self.to.path.join(&to.schema.layout.folder);
            let message = format!("{to} does not read this folder; put a link to this {kind} into {}", own.display());
            Outcome::of_problem((found.path, Diagnostic::new(Code::PartDropped, message)))
        };
        let folders = from.schema.layout.shared_folders.iter().map(|folder| self.from.base.join(folder));
        folders.flat_map(|folder| self.lacking_of(from, &folder)).map(warning).collect()
    }
}

/// A warning, at the first of the `folders`, of the included parts that some of their hosts lack.
pub(in crate::workflow) fn warn_of_unmovable(folders: &[HostFolder], include: &[Part]) -> Option<Outcome> {
    let has = |host: Host, part: Part| {
        part.kind().map_or(host.table.settings.iter().any(|it| it.places_of(part).next().is_some()), |it| {
            host.for_kind(it).is_some()
        })
    };
    let is_unmovable = |part: &&Part| folders.iter().any(|folder| !has(folder.host, **part));
    let parts: Vec<_> = include.iter().filter(is_unmovable).collect();
    let lacking = folders.iter().map(|folder| folder.host).filter(|&host| parts.iter().any(|part| !has(host, **part)));
    let message =
        format!("agentconv moves no {} to or from {}, only agents", listed(&parts, "or"), listed(lacking, "or"));
    let first = folders.first().filter(|_| !parts.is_empty())?;
    Some(Outcome::of_problem((first.path.clone(), Diagnostic::new(Code::PartDropped, message))))
}
