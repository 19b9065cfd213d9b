//! A folder of files that are written all or not at all, with a checksum file that remembers them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::checksums::{Checksums, Listed};
use super::judging::{BundledFile, Meeting, has_sum};
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, Severity, ticked};
use crate::disk::{Change, Content, unwritable};
use crate::files::{Problem, parent, stays_inside, unreadable, with_slashes};
use crate::plan::outcome::{Drift, Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::plan::verdict::Verdict;

#[derive(Default)]
pub(crate) struct Bundle<'h> {
    /// A folder that holds a bundle of another name is not overwritten.
    pub name: Option<String>,
    pub files: BTreeMap<PathBuf, BundledFile<'h>>,
    /// The names of further files that it has, and that are left as they are.
    pub passed_over: Vec<String>,
    /// It is written last: without it, a folder that a killed run leaves behind is not loaded.
    pub manifest: Option<PathBuf>,
    pub leftovers: Leftovers,
    /// The host's own folder, if the files are on their way back to their originals there.
    pub home: Option<PathBuf>,
    /// If its last file goes, so do the empty folders below this one. By default, only its own does.
    pub base: Option<PathBuf>,
}

/// What becomes of the files that the checksum file lists, and the bundle no longer has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Leftovers {
    Report,
    /// Those that nobody has edited are removed.
    Prune,
    /// The bundle is only a part of the whole.
    #[default]
    Ignore,
}

impl Leftovers {
    pub fn pruned_if(prunes: bool) -> Self {
        if prunes { Self::Prune } else { Self::Report }
    }
}

impl Bundle<'_> {
    /// `list` is the path of the checksum file.
    pub fn write(self, folder: &Path, list: &Path, context: &RunContext) -> Vec<Outcome> {
        let mut checksums = Checksums::read(&context.disk, list);
        if let Some(other) = checksums.name.as_ref().filter(|&other| Some(other) != self.name.as_ref())
            && !context.force
        {
            let message = format!("holds the import of {}; choose another folder, or pass --force", ticked(other));
            return vec![Outcome::in_conflict(folder, message)];
        }
        let outcomes = checksums.warnings.drain(..).map(Outcome::of_problem).collect();
        let update = Update { context, folder, checksums, changes: Vec::new(), outcomes };
        update.run(self).unwrap_or_else(|(_, reason)| vec![Outcome::without_result(folder, vec![reason])])
    }
}

struct Update<'a> {
    context: &'a RunContext,
    folder: &'a Path,
    checksums: Checksums,
    changes: Vec<Change>,
    outcomes: Vec<Outcome>,
}

impl Update<'_> {
    fn run(
        mut self,
        Bundle { name, mut files, passed_over, manifest, leftovers, home, base }: Bundle,
    ) -> Result<Vec<Outcome>, Problem> {
        let given: HashSet<_> = files.keys().map(|relative| with_slashes(relative)).chain(passed_over).collect();
        if leftovers != Leftovers::Ignore {
            let mut left = self.checksums.files.clone();
            left.retain(|name, _| !given.contains(name));
            left.iter().for_each(|(name, listed)| self.settle_leftover(name, *listed, leftovers));
            // A file may have become a folder.
            self.context.disk.commit(std::mem::take(&mut self.changes))?;
        }
        let of_leftovers = std::mem::take(&mut self.outcomes);
        let manifest = manifest.and_then(|path| files.remove_entry(&path));
        let named_in = manifest.as_ref().and_then(|(_, file)| file.sources.first().cloned());
        for (relative, file) in files.into_iter().chain(manifest) {
            if !file.sources.iter().chain([&self.folder.join(&relative)]).any(|path| self.context.disk.excludes(path)) {
                self.add(&relative, file, home.as_deref())?;
            }
        }
        self.outcomes.extend(of_leftovers);
        self.checksums.name = name;
        // The last file to go takes its folder along.
        let root =
            if self.checksums.files.is_empty() { base.as_deref().unwrap_or(parent(self.folder)) } else { self.folder };
        for change in self.checksums.changes(named_in.as_deref()) {
            self.changes.push(if change.path.starts_with(self.folder) { change.emptying_up_to(root) } else { change });
        }
        self.commit()
    }

    fn add(&mut self, relative: &Path, file: BundledFile, home: Option<&Path>) -> Result<(), Problem> {
        let (context, path, name) = (self.context, self.folder.join(relative), with_slashes(relative));
        let new = self.content_of(&file)?;
        let present = context.disk.content(&path).map_err(|error| (path.clone(), unwritable(&path, error)))?;
        let last_written = self.checksums.sum(&name);
        let meeting = Meeting { file: &file, path: &path, new: &new, present: present.as_ref(), last_written };
        let was_deleted = || last_written.is_some() && home.is_some_and(|home| context.shows_as_deleted(home, &path));
        let verdict = match meeting.verdict(self.folder, context) {
            Verdict::Create if was_deleted() => Verdict::against_deletion(),
            verdict => verdict,
        };
        let listed = Listed { sum: meeting.new_sum(), is_private: self.is_private(&name, &path, &file.sources) };

        let content = verdict.own_text().map_or(new, Content::from);
        let mut change = Change::write(&path, present, content).made_from(&file.sources).within(self.folder);
        if home.is_some() {
            change = change.of_user();
        }
        let mut outcome = Outcome { destination: Some(path.clone()), ..file.outcome };
        let source = outcome.text.clone().unwrap_or_default();
        if let Some(change) = verdict.enter(change, &source, context, &mut outcome) {
            match context.disk.objection(&change) {
                Some(reason) if reason.is_error() => return Err((path, reason)),
                Some(reason) => outcome.refuse(reason),
                None => self.changes.push(change),
            }
        }
        if !matches!(outcome.status, Status::Conflict | Status::Skipped) {
            self.checksums.files.insert(name, listed);
        }
        self.outcomes.push(outcome);
        Ok(())
    }

    fn content_of(&self, file: &BundledFile) -> Result<Content, Problem> {
        if let Some(text) = &file.text {
            return Ok(text.as_str().into());
        }
        let source = file.sources.first().unwrap_or(&file.outcome.source);
        let failure = |reason: String| {
            let error = unreadable(reason);
            (
                source.clone(),
                Diagnostic { message: format!("{} {}", file.outcome.source.display(), error.message), ..error },
            )
        };
        let content = self.context.disk.content(source).map_err(|error| failure(error.to_string()))?;
        content.ok_or_else(|| failure("it is gone".to_owned()))
    }

    /// Whether it would be a leak to name the file at `path` in the shared checksum file.
    fn is_private(&self, name: &str, path: &Path, sources: &[PathBuf]) -> bool {
        let disk = &self.context.disk;
        let is_shared_already = self.checksums.files.get(name).is_some_and(|listed| !listed.is_private);
        if is_shared_already && disk.is_tracked(path) {
            return false;
        }
        let is_private =
            |file: &Path| disk.is_private_beside(file, self.checksums.path()).unwrap_or(!is_shared_already);
        // A line of ours is there only for the sources' sake, and goes with its reason.
        let own = if disk.has_own_line_for(path) { None } else { Some(path) };
        sources.iter().map(PathBuf::as_path).chain(own).any(is_private)
    }

    /// A file of an earlier run that this one does not give. If it stays, it keeps its checksum.
    fn settle_leftover(&mut self, name: &str, listed: Listed, leftovers: Leftovers) {
        let (disk, path) = (&self.context.disk, self.folder.join(name));
        if disk.excludes(&path) {
            return;
        }
        let content = if stays_inside(Path::new(name)) { disk.content(&path).ok().flatten() } else { None };
        let removal = content.clone().map(|content| Change::remove(&path, content).within(self.folder));
        let Some((content, removal)) = content.zip(removal.filter(|it| disk.objection(it).is_none())) else {
            self.checksums.files.remove(name);
            return;
        };
        let report =
            |rest: &str| Diagnostic::new(Code::Orphan, format!("is from an earlier run, and its source is gone{rest}"));
        let is_edited = !has_sum(&content, listed.sum);
        if is_edited || leftovers != Leftovers::Prune {
            let advice = if is_edited { "; it was edited, so only you can delete it" } else { "; --prune removes it" };
            self.changes.extend(listed.is_private.then(|| Change::keep(&path).private()));
            let drift = self.context.is_sync.then_some(Drift::Orphan);
            return self.outcomes.push(Outcome { drift, ..Outcome::at(&path, Status::Skipped, report(advice)) });
        }
        self.outcomes.push(Outcome::at(&path, Status::Removed, report(", so it is removed").at_most(Severity::Note)));
        self.changes.push(removal);
        self.checksums.files.remove(name);
    }

    fn commit(mut self) -> Result<Vec<Outcome>, Problem> {
        let mut notes: HashMap<_, Vec<_>> = HashMap::default();
        for (path, note) in self.context.disk.commit(self.changes)? {
            notes.entry(path).or_default().push(note);
        }
        for outcome in &mut self.outcomes {
            outcome
                .diagnostics
                .extend(outcome.destination.as_ref().and_then(|path| notes.remove(path)).into_iter().flatten());
        }
        Ok(self.outcomes)
    }
}
