//! One host's folder, and what its files say of where they came from.

use std::path::{Path, PathBuf};

use super::outcome::{Outcome, Status};
use super::policy::Policy;
use super::skill_files::is_shared_with;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::HostFolder;
use crate::files::write::unwritable;
use crate::files::{Found, Walk, real_path};
use crate::host::{FileKind, Host, Level};
use crate::record::{Origin, Recorded, Sum, markers};
use crate::{files, parallel};

#[derive(Clone)]
pub(crate) struct Shelf<'h> {
    pub host: Host<'h>,
    pub root: PathBuf,
    /// There is none for a folder that the user named.
    pub level: Option<Level>,
}

pub(crate) struct ShelvedFile {
    /// The index of its shelf.
    pub shelf: usize,
    pub relative: PathBuf,
    pub sum: Sum,
    /// An original has none.
    pub origin: Option<Origin>,
    /// Whether it has edits that its original lacks.
    pub is_ahead: bool,
    /// Why nothing can be done with it. Its origin may still be known.
    pub fault: Option<Diagnostic>,
}

impl<'h> Shelf<'h> {
    /// There is none if the host has no such kind of file.
    pub fn of(folder: &HostFolder<'h>, kind: FileKind) -> Option<Self> {
        let host = folder.host.for_kind(kind)?;
        Some(Self { host, root: host.schema.layout.folder_in(&folder.path), level: Some(folder.level) })
    }

    /// The ids of the hosts whose folders at this level its files came from.
    pub fn origins(&self) -> HashSet<String> {
        let layout = &self.host.schema.layout;
        let origin = |found: Found| Some(Recorded::find(&files::read(&found.path).ok()?).ok()??.record.origin);
        let origins = Walk::of(&self.root, &layout.suffix, layout.subfolders).files.into_iter().filter_map(origin);
        origins.filter(|origin| origin.place.level == self.level).map(|origin| origin.host).collect()
    }

    /// Whether its host loads another host's command, skill or rule as it is, through a link or a shared folder.
    /// People set that up on purpose. For an agent it is a mistake, since the hosts' tools have other names.
    pub fn reads_already(&self, found: &Found) -> bool {
        self.host.schema.kind != FileKind::Agent && is_shared_with(self.host, &self.root, &found.relative, &found.path)
    }

    /// See [`refuse_shared_folder`].
    pub fn refuse_link_from(&self, other: &Self) -> Option<Outcome> {
        refuse_shared_folder(&self.root, &other.root).filter(|_| self.host.schema.kind == FileKind::Agent)
    }

    /// Its files, and an outcome for each whose record had conflict markers, which are settled on the way.
    pub(super) fn scan(
        &self,
        index: usize,
        policy: &Policy,
        is_excluded: &(dyn Fn(&Path) -> bool + Sync),
    ) -> Vec<(ShelvedFile, Option<Outcome>)> {
        parallel::map(policy.disk.walk(self.host, &self.root).files, |Found { path, relative }| {
            let (mut text, mut outcome) = (policy.disk.read(&path), None);
            if let Some((old, new)) =
                text.as_deref().ok().filter(|_| !is_excluded(&path)).and_then(|old| Some((old, markers::settled(old)?)))
            {
                let note = Diagnostic::new(Code::RecordRenewed, "git's conflict markers in its record are settled");
                let settled = outcome.insert(Outcome {
                    diff: policy.diff((&path, old), (&path, &new)),
                    ..Outcome::at(&path, Status::Updated, note)
                });
                policy.disk.rewrite(&path, old, &new).unwrap_or_else(|error| settled.fail(unwritable(&path, error)));
                text = policy.disk.read(&path);
            }
            (self.file(index, relative, text), outcome)
        })
    }

    fn file(&self, shelf: usize, relative: PathBuf, text: Result<String, Diagnostic>) -> ShelvedFile {
        let (text, fault) = match text {
            Ok(text) => {
                let fault = markers::check(&text).err().map(|error| error.positioned_in(&text));
                (text, fault)
            }
            Err(error) => (String::new(), Some(error)),
        };
        let (recorded, damage) = Recorded::find(&text)
            .map_or_else(|warning| (None, Some(warning.positioned_in(&text))), |found| (found, None));
        let is_ahead = recorded.as_ref().is_some_and(Recorded::is_ahead);
        let origin = recorded
            .filter(|recorded| recorded.record.origin.host != self.host.id())
            .map(|recorded| recorded.record.origin);
        ShelvedFile { shelf, relative, sum: Sum::of(&text), origin, is_ahead, fault: fault.or(damage) }
    }
}

/// A conflict if, through a link, one host would read the files that are written for the other.
pub(crate) fn refuse_shared_folder(source: &Path, destination: &Path) -> Option<Outcome> {
    let (real_source, real_destination) = (real_path(source), real_path(destination));
    let is_plainly_so = destination.starts_with(source) || source.starts_with(destination);
    (!is_plainly_so && destination.exists() && real_destination.starts_with(&real_source)).then(|| {
        let message = format!(
            "{} leads into {}, so one host would load the other's files; replace the link by a folder",
            destination.display(),
            source.display()
        );
        Outcome::in_conflict(source, message)
    })
}
