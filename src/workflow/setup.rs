//! What a migration or a sync does beside converting Markdown files: settings, context, and the count of what is left.

use std::collections::BTreeMap;
use std::path::Path;

use super::workspace::Workspace;
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::discover::HostFolder;
use crate::files::Found;
use crate::host::{FileKind, Host, Level, Part};
use crate::plan::{ContextTransfer, Outcome, Policy, Transfer, is_shared_with};
use crate::record::Recorded;

/// How many items of each part a job was not asked to take.
pub(crate) type Left = BTreeMap<Part, usize>;

/// One direction between two folders that stand side by side.
pub(super) struct Setup<'s> {
    pub workspace: &'s Workspace,
    pub from: &'s HostFolder<'s>,
    pub to: &'s HostFolder<'s>,
    pub converter: &'s Converter<'s>,
    pub policy: &'s Policy,
    pub include: &'s [Part],
    pub prunes: bool,
    /// See [`Transfer::restores`].
    pub restores: bool,
}

impl Setup<'_> {
    pub fn carry(&self) -> Vec<Outcome> {
        let mut outcomes = self.transfer().run(self.include);
        if self.include.contains(&Part::Context) {
            outcomes.extend(self.context().into_iter().flat_map(|context| context.run(self.prunes)));
        }
        outcomes
            .extend(self.include.iter().filter_map(|part| part.kind()).flat_map(|kind| self.in_shared_folders(kind)));
        outcomes
    }

    /// Counts, for each part that is not included, the items that the target lacks.
    pub fn count_left(&self, left: &mut Left) {
        for &part in Part::ALL.iter().filter(|part| !self.include.contains(part)) {
            let count = match part.kind() {
                Some(FileKind::Rule) => {
                    self.lacking(FileKind::Rule) + self.context().map_or(0, |context| context.pending())
                }
                Some(kind) => self.lacking(kind),
                None => self.transfer().pending(part),
            };
            if count > 0 {
                *left.entry(part).or_default() += count;
            }
        }
    }

    fn transfer(&self) -> Transfer<'_> {
        let Self { from, to, converter, policy, prunes, restores, .. } = *self;
        Transfer { from, to, converter, policy, prunes, restores }
    }

    fn context(&self) -> Option<ContextTransfer<'_>> {
        ContextTransfer::new(self.from, self.to, self.policy)
    }

    /// How many originals of a kind have no file at the same path in the target.
    fn lacking(&self, kind: FileKind) -> usize {
        let Some((from, _)) = self.from.host.for_kind(kind).zip(self.to.host.for_kind(kind)) else { return 0 };
        let is_original = |found: &Found| {
            self.policy.disk.read(&found.path).is_ok_and(|text| matches!(Recorded::find(&text), Ok(None)))
        };
        self.lacking_of(from, &self.from.path.join(&from.schema.layout.folder))
            .iter()
            .filter(|found| is_original(found))
            .count()
    }

    fn lacking_of(&self, from: Host, folder: &Path) -> Vec<Found> {
        let Some(to) = self.to.host.for_kind(from.schema.kind) else { return Vec::new() };
        let (root, mut files) =
            (self.to.path.join(&to.schema.layout.folder), self.policy.disk.walk(from, folder).files);
        files.retain(|Found { path, relative }| {
            !root.join(relative).exists()
                && !self.workspace.excludes(path)
                && !is_shared_with(to, &root, relative, path)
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

/// A warning, at the first of the `folders`, of the included parts that no two of their hosts have.
pub(super) fn warn_of_unmovable(folders: &[HostFolder], include: &[Part]) -> Option<Outcome> {
    let has =
        |host: Host, part: Part| part.kind().map_or(host.table.settings.is_some(), |it| host.for_kind(it).is_some());
    let is_unmovable = |part: &&Part| folders.iter().filter(|folder| has(folder.host, **part)).count() < 2;
    let parts: Vec<_> = include.iter().filter(is_unmovable).collect();
    let lacking = folders.iter().map(|folder| folder.host).filter(|&host| parts.iter().any(|part| !has(host, **part)));
    let message =
        format!("agentconv moves no {} to or from {}, only agents", listed(&parts, "or"), listed(lacking, "or"));
    let first = folders.first().filter(|_| !parts.is_empty())?;
    Some(Outcome::of_problem((first.path.clone(), Diagnostic::new(Code::PartDropped, message))))
}

/// A warning for each skill or command of a project that the user has too, if the hosts choose differently.
pub(super) fn warn_of_other_winner(workspace: &Workspace, from: Host, to: Host, outcomes: &mut [Outcome]) {
    let (layout, kind) = (&from.schema.layout, from.schema.kind);
    let users = workspace.environment.folders(from, Level::User).pop();
    let Some(users) = users.filter(|_| layout.user_first != to.schema.layout.user_first) else { return };
    for outcome in outcomes.iter_mut().filter(|outcome| outcome.name.is_some()) {
        let path = workspace.absolute(&outcome.source);
        let relative = workspace.hosts.other_kind_at(&path).and_then(|(_, folder)| path.strip_prefix(folder).ok());
        if let Some(relative) = relative.filter(|relative| !path.starts_with(&users) && users.join(relative).is_file())
        {
            let (name, winner) = (from.name_at(relative).unwrap_or_default(), |host: Host| {
                if host.schema.layout.user_first { "yours" } else { "the project's" }
            });
            let message = format!(
                "you have a {kind} {} of your own too; {from} runs {}, and {to} runs {}",
                ticked(name),
                winner(from),
                winner(to)
            );
            outcome.diagnostics.push(Diagnostic::new(Code::Shadowed, message));
        }
    }
}
