//! A folder of files that are written all or not at all, with a checksum file that remembers them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::change::Change;
use super::checksums::Checksums;
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use super::verdict::Verdict;
use crate::convert::three_way::{merge_files, merge_lines};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::document::with_line_ends;
use crate::files::write::{Mode, Staged, unwritable};
use crate::files::{stays_inside, with_slashes, write};
use crate::host::Host;
use crate::record::{Recorded, Sum};

pub(crate) struct Bundle<'h> {
    /// A folder that holds a bundle of another name is not overwritten.
    pub name: Option<String>,
    pub files: BTreeMap<PathBuf, BundledFile<'h>>,
    /// It is written last: without it, a folder that a killed run leaves behind is not loaded.
    pub manifest: Option<PathBuf>,
    pub leftovers: Leftovers,
}

/// What becomes of the files that the checksum file lists, and the bundle no longer has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leftovers {
    Report,
    /// Those that nobody has edited are removed.
    Prune,
    /// The bundle is only a part of the whole.
    Ignore,
}

impl Leftovers {
    pub fn pruned_if(prunes: bool) -> Self {
        if prunes { Self::Prune } else { Self::Report }
    }
}

pub(crate) struct BundledFile<'h> {
    /// The host that reads it, if it is an agent, a command or a skill.
    pub host: Option<Host<'h>>,
    /// The file that gives the mode, and the content unless there is a `text`.
    pub source: PathBuf,
    pub text: Option<String>,
    pub outcome: Outcome,
}

impl BundledFile<'_> {
    /// A copy of the file at `source`, which reports call `shown`.
    pub fn copy_of(source: PathBuf, shown: &Path) -> Self {
        Self { host: None, source, text: None, outcome: Outcome::new(shown, Status::Created, Vec::new()) }
    }
}

impl Bundle<'_> {
    /// `list` is the path of the checksum file.
    pub fn write(self, folder: &Path, list: &Path, policy: &Policy) -> Vec<Outcome> {
        let present = Checksums::read(list).ok().and_then(|checksums| checksums.name);
        if let Some(other) = present.filter(|other| Some(other) != self.name.as_ref() && !policy.force) {
            let message = format!("holds the import of {}; choose another folder, or pass --force", ticked(other));
            return vec![Outcome::in_conflict(folder, message)];
        }
        Update::run(self, folder, list, policy)
            .unwrap_or_else(|error| vec![Outcome::without_result(folder, vec![unwritable(folder, error)])])
    }
}

struct Update<'a> {
    policy: &'a Policy,
    folder: &'a Path,
    /// Where a new folder is built, until it is whole.
    building: Option<TempDir>,
    old: Checksums,
    new: Checksums,
    staged: Vec<Staged>,
}

impl<'a> Update<'a> {
    fn run(
        Bundle { name, mut files, manifest, leftovers }: Bundle,
        folder: &'a Path,
        list: &Path,
        policy: &'a Policy,
    ) -> io::Result<Vec<Outcome>> {
        let mut building = None;
        if policy.writes() && fs::symlink_metadata(folder).is_err() {
            fs::create_dir_all(write::parent(folder))?;
            building = Some(Mode::FOLDER.builder().tempdir_in(write::parent(folder))?);
        }
        let mut outcomes = Vec::new();
        let old = Checksums::read(list)
            .map_err(|warning| outcomes.push(Outcome::of_problem((list.to_owned(), warning))))
            .unwrap_or_default();
        let mut update = Self { policy, folder, building, old, new: Checksums::named(name), staged: Vec::new() };
        let manifest = manifest.and_then(|path| files.remove_entry(&path));
        for (path, file) in files.into_iter().chain(manifest) {
            outcomes.push(update.stage(&path, file)?);
        }
        outcomes.extend(update.leftovers(leftovers));
        update.commit(list)?;
        Ok(outcomes)
    }

    fn workplace(&self) -> &Path {
        self.building.as_ref().map_or(self.folder, TempDir::path)
    }

    fn stage(&mut self, relative: &Path, file: BundledFile) -> io::Result<Outcome> {
        let BundledFile { source, text, host, outcome } = file;
        let (path, name) = (self.folder.join(relative), with_slashes(relative));
        let mut outcome = Outcome { destination: Some(path.clone()), ..outcome };
        let content = Content::new(&source, text)
            .map_err(|error| io::Error::other(format!("{} cannot be read: {error}", outcome.source.display())))?;
        let existing = existing(&path)?;

        let (sum, present) = (content.sum_like(&content.bytes), existing.as_deref().map(|old| content.sum_like(old)));
        // Beside an edit, a result that is new only in its record has nothing to offer.
        let has_only_new_record =
            |&old: &Sum| Some(old) != present && content.is_but_for_record(old, existing.as_deref());
        let last_written = self.old.of(&name).map(|old| if has_only_new_record(&old) { sum } else { old });
        let merged = || {
            let base =
                self.policy.history.find(self.old.of(&name)?, self.folder, &path).filter(|_| !self.policy.force)?;
            merged(host, &base, str::from_utf8(existing.as_deref()?).ok()?, str::from_utf8(&content.bytes).ok()?)
        };
        let lacks_run_bit = || content.mode.is_executable() && !Mode::like(&path).is_executable();
        let verdict = match Verdict::by_checksums(sum, present, last_written, merged) {
            Verdict::Leave if lacks_run_bit() => Verdict::Update,
            verdict => verdict,
        };
        let bytes = if let Verdict::Merge(text) = &verdict { text.as_bytes() } else { &content.bytes };
        let source = outcome.text.clone().unwrap_or_default();
        let change =
            Change { path: &path, content: bytes, existing: existing.as_deref(), source: &source, verdict: &verdict };
        let is_due = change.enter(self.policy, &mut outcome);
        let remembered = if outcome.status == Status::Conflict { self.old.of(&name) } else { Some(sum) };
        self.new.files.extend(remembered.map(|sum| (name, sum.to_string())));
        if is_due && write::leaves(self.folder, &path) {
            return Err(io::Error::other(format!("a link leads {} out of it", path.display())));
        }
        if let Some(text) = str::from_utf8(bytes).ok().filter(|_| is_due) {
            self.policy.disk.remember(&path, Some(text));
        }
        if is_due && self.policy.writes() {
            change.back_up(&mut outcome)?;
            let mode = content.mode.as_private_as(&path);
            let staged = Staged::new(&self.workplace().join(relative), bytes, mode)?;
            self.staged.push(staged.replacing(existing));
        }
        Ok(outcome)
    }

    /// The files of an earlier run that this one does not give. One that stays keeps its checksum.
    fn leftovers(&mut self, leftovers: Leftovers) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for (name, sum) in &self.old.files {
            let path = self.folder.join(name);
            let is_inside = || stays_inside(Path::new(name)) && !write::leaves(self.folder, &path);
            if self.new.files.contains_key(name) || (leftovers != Leftovers::Ignore && !(path.is_file() && is_inside()))
            {
                continue;
            }
            let outcome = (leftovers != Leftovers::Ignore).then(|| self.leftover(&path, self.old.of(name), leftovers));
            if outcome.as_ref().is_none_or(|outcome| outcome.status != Status::Removed) {
                self.new.files.insert(name.clone(), sum.clone());
            }
            outcomes.extend(outcome);
        }
        outcomes
    }

    fn leftover(&self, path: &Path, written: Option<Sum>, leftovers: Leftovers) -> Outcome {
        let content = fs::read(path).unwrap_or_default();
        let is_edited =
            ![Sum::of_bytes(&content), Sum::of(&String::from_utf8_lossy(&content))].map(Some).contains(&written);
        let report =
            |rest: &str| Diagnostic::new(Code::Orphan, format!("is from an earlier run, and its source is gone{rest}"));
        if is_edited || leftovers != Leftovers::Prune {
            let advice = if is_edited { "; it was edited, so only you can delete it" } else { "; --prune removes it" };
            return Outcome::of_problem((path.to_owned(), report(advice)));
        }
        let mut outcome = Outcome::at(path, Status::Removed, report(", so it is removed").at_most(Severity::Note));
        self.policy.disk.remember(path, None);
        if self.policy.writes() {
            write::remove(path, &content).unwrap_or_else(|error| outcome.fail(unwritable(path, error)));
            write::remove_empty_folders(self.folder, path);
        }
        outcome
    }

    fn commit(mut self, list: &Path) -> io::Result<()> {
        if self.policy.writes() && self.new != self.old {
            let list = list.strip_prefix(self.folder).map_or(list.to_owned(), |below| self.workplace().join(below));
            self.staged.push(self.new.stage(&list)?);
        }
        self.staged.into_iter().try_for_each(Staged::commit)?;
        if let Some(mut building) = self.building {
            fs::rename(building.path(), self.folder)?;
            building.disable_cleanup(true);
        }
        Ok(())
    }
}

/// What a file of the bundle is to be.
struct Content {
    bytes: Vec<u8>,
    mode: Mode,
    is_copy: bool,
}

impl Content {
    fn new(source: &Path, text: Option<String>) -> io::Result<Self> {
        Ok(match text {
            Some(text) => Self { bytes: text.into_bytes(), mode: Mode::FILE.as_private_as(source), is_copy: false },
            None => Self { bytes: fs::read(source)?, mode: Mode::like(source), is_copy: true },
        })
    }

    /// Whether this is, apart from its record, what was last written with the sum `old` and is now `existing`.
    fn is_but_for_record(&self, old: Sum, existing: Option<&[u8]>) -> bool {
        let recorded = |bytes| Recorded::find(str::from_utf8(bytes).ok()?).ok().flatten().filter(|_| !self.is_copy);
        let Some(new) = recorded(&self.bytes) else { return false };
        let without_fences = with_line_ends(&new.bare, "\n").strip_prefix("---\n---\n").map(Sum::of);
        [Some(new.record.result), without_fences].contains(&Some(old))
            || existing.and_then(recorded).is_some_and(|existing| existing.record.result == new.record.result)
    }

    /// The sum of `bytes` as a file of this kind. A script's line ends matter, and a converted text's do not.
    fn sum_like(&self, bytes: &[u8]) -> Sum {
        if self.is_copy { Sum::of_bytes(bytes) } else { Sum::of(&String::from_utf8_lossy(bytes)) }
    }
}

fn existing(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => fs::read(path).map(Some),
        Ok(_) => Err(io::Error::other(format!("{} is not a regular file", path.display()))),
        Err(_) => Ok(None),
    }
}

/// An `edited` file with what its source has changed since `base`. It gets the `new` record, and so counts as edited.
fn merged(host: Option<Host>, base: &str, edited: &str, new: &str) -> Option<String> {
    let Some(host) = host else { return merge_lines([base, edited, new]) };
    let [base, edited, new] = [base, edited, new].map(|text| match Recorded::find(text) {
        Ok(Some(Recorded { record, bare, .. })) => (Some(record), bare),
        _ => (None, text.to_owned()),
    });
    let merged = merge_files(host, &base.1, &edited.1, &new.1).ok()?;
    Some(new.0.map_or_else(|| merged.clone(), |record| record.added_to(&merged)))
}
