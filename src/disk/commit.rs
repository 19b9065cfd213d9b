//! The one function that writes, and its steps.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::change::{Action, Change};
use super::content::Content;
use super::journal::{Before, Step};
use super::mode::Mode;
use super::privacy::{Precautions, precautions};
use super::staging::{self, Staged, unwritable};
use super::view::Disk;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Admission, Problem, Tree, is_impossible, parent, real_path};
use crate::parallel::lock;

impl Disk {
    /// Makes changes that belong together, in their order, and returns what there is to say of each file.
    ///
    /// Nothing is changed unless all of them are safe and could be staged. A run can still be killed between two
    /// renames, so callers choose an order in which the next run finishes the job.
    pub fn commit(&self, changes: Vec<Change>) -> Result<Vec<Problem>, Problem> {
        let inline_texts = self.inline_texts_in(&changes);
        let (changes, mut notes) = with_backups(changes.into_iter().map(|it| self.for_real_files(it)).collect());
        let (started, workshop) = self.new_folders.started_for(&changes).unzip();
        let new_folder = started.as_deref().or_else(|| self.new_folder_of(&changes));
        let mut guards = Vec::new();
        for change in &changes {
            let needed = self.precautions_for(change, new_folder).map_err(|reason| (change.path.clone(), reason))?;
            guards.extend(needed.into_iter().map(|guard| (&change.path, guard)));
        }
        for (path, guard) in &mut guards {
            guard.take(self.is_real()).map_err(|error| failure(path, format!("git's info/exclude: {error}")))?;
            notes.extend(guard.note.take().map(|note| ((*path).clone(), note)));
        }
        if self.is_real() {
            self.perform(&changes, new_folder, workshop.as_deref())?;
        } else {
            changes.iter().for_each(|change| self.note(change));
            notes.retain(|(_, note)| note.code != Code::BackupMade);
        }
        if !inline_texts.is_empty() {
            lock(&self.inline_changes).extend(inline_texts);
        }
        guards.iter().for_each(|(_, guard)| guard.lift_needless());
        Ok(notes)
    }

    /// Why [`Self::commit`] would refuse the change, for a caller that can go on without it.
    pub fn objection(&self, change: &Change) -> Option<Diagnostic> {
        if change.acts() { self.precautions_for(change, None).err() } else { None }
    }

    /// Until [`Self::finish_folders`], the new files of a `folder` that is not there yet cannot be read.
    pub fn start_folder(&self, folder: &Path) {
        if self.is_real() && fs::symlink_metadata(folder).is_err() {
            self.journal.iter().for_each(|journal| journal.expect(&self.absolute(&folder.join("_"))));
            self.new_folders.start(folder);
        }
    }

    /// Returns the files that could not be put in their places.
    pub fn finish_folders(&self) -> Vec<Problem> {
        self.new_folders.finish()
    }

    /// Ends a run: our lines in git's `info/exclude` go where their reason has gone.
    pub fn finish(&self) {
        if self.is_real() {
            for repository in self.locations.repositories() {
                // A line that stays only keeps a file private for longer.
                drop(repository.exclude_file.tidy());
            }
        }
    }

    fn inline_texts_in(&self, changes: &[Change]) -> Vec<(PathBuf, Content)> {
        let of_change = |change: &Change| match &change.action {
            Action::Write { new, .. } => Some((self.inline_at(&change.path)?.path.clone(), new.clone())),
            _ => None,
        };
        changes.iter().filter_map(of_change).collect()
    }

    /// What the settings say of an agent stays in them, and its result is as private as they are.
    fn for_real_files(&self, mut change: Change) -> Change {
        if let (Some(file), Action::Write { old, new }) = (self.inline_at(&change.path), &mut change.action) {
            (*old, *new) = (old.as_ref().map(|old| file.as_stored(old)), file.as_stored(new));
        }
        for source in std::mem::take(&mut change.sources) {
            change.sources.extend(self.inline_at(&source).map_or_else(|| vec![source], |file| file.sources.clone()));
        }
        change
    }

    fn precautions_for(&self, change: &Change, new_folder: Option<&Path>) -> Result<Vec<Precautions>, Diagnostic> {
        self.require_writable(change).map_err(|reason| unwritable(&change.path, reason))?;
        let staged_in = new_folder.map(|folder| self.locate(parent(folder)).real);
        let of_file = |change: &Change| {
            let sources = change.sources.iter().map(|source| self.locate(source));
            precautions(change, self.locate(&change.path), sources, staged_in.clone())
        };
        match &change.action {
            Action::Remove { .. } => {
                // This makes the work tree known, in which the file may have a line.
                self.locate(&change.path);
                Ok(Vec::new())
            }
            Action::MoveFrom(old) => {
                let moves = self.moved_files(old, &change.path);
                let of_move = |(old, new): &(PathBuf, PathBuf)| {
                    // A file that git tracks must not vanish behind the private name of its counterpart.
                    let sources = change.sources.iter().map(|source| self.locate(source));
                    precautions(&Change::write(old, Some("".into()), ""), self.locate(old), sources, None)?;
                    of_file(&Change::rename(old, new).made_from([old]).made_from(&change.sources))
                };
                moves.iter().map(of_move).collect()
            }
            Action::Write { .. } | Action::Keep => Ok(vec![of_file(change)?]),
        }
    }

    fn require_writable(&self, change: &Change) -> Result<(), &'static str> {
        if !change.acts() {
            return Ok(());
        }
        if self.excludes(&change.path) {
            return Err("the configuration excludes it");
        }
        if is_impossible(&change.path) {
            return Err("Windows cannot hold a file of this name; rename its source");
        }
        let moved = if let Action::MoveFrom(old) = &change.action { old } else { &change.path };
        let is_write = matches!(change.action, Action::Write { .. });
        if self.inline_at(moved).is_some_and(|file| file.stored.is_none() || !is_write) {
            return Err(
                "the host's settings define this agent; make the same edit there, or give it a file of its own",
            );
        }
        if change.root.as_ref().is_some_and(|root| leaves(root, &change.path)) {
            return Err("a link leads out of the destination");
        }
        if matches!(change.action, Action::Write { old: Some(_), .. })
            && self.target_of_plain_link(&change.path).is_some()
        {
            return Err("it is a link that git has checked out as a file; set core.symlinks, and check it out again");
        }
        Ok(())
    }

    /// The old and the new path of a file, or of each file in a folder.
    fn moved_files(&self, old: &Path, new: &Path) -> Vec<(PathBuf, PathBuf)> {
        let mut files = Tree::below(old, |_| Admission::Take).files;
        self.update_listing(old, &mut files);
        let moved = |file: &Path| match file.strip_prefix(old) {
            Ok(below) if file != old => new.join(below),
            _ => new.to_owned(),
        };
        files.into_iter().map(|file| (file.clone(), moved(&file))).collect()
    }

    /// The folder that several changes make together. It appears whole, or not at all.
    fn new_folder_of<'c>(&self, changes: &'c [Change]) -> Option<&'c Path> {
        let [first, _, ..] = changes else { return None };
        let root = first.root.as_deref()?;
        let is_new =
            changes.iter().all(|it| it.creates() && it.path.starts_with(root)) && fs::symlink_metadata(root).is_err();
        is_new.then_some(root)
    }

    /// The changes in a `new_folder` are made in a workshop. That is their own, unless a whole batch has `started` one.
    fn perform(&self, changes: &[Change], new_folder: Option<&Path>, started: Option<&Path>) -> Result<(), Problem> {
        if let Some(journal) = &self.journal {
            changes.iter().filter(|it| it.creates()).for_each(|it| journal.expect(&self.absolute(&it.path)));
        }
        let mut own = match new_folder.filter(|_| started.is_none()) {
            Some(folder) => Some(staging::workshop_for(folder).map_err(|error| failure(folder, error))?),
            None => None,
        };
        let workshop = started.or(own.as_ref().map(TempDir::path));
        let mut staged = Vec::new();
        for change in changes {
            let place = new_folder
                .zip(workshop)
                .and_then(|(folder, workshop)| Some(workshop.join(change.path.strip_prefix(folder).ok()?)));
            staged.push(self.stage(change, place).map_err(|error| failure(&change.path, error))?);
        }
        for (change, staged) in changes.iter().zip(staged) {
            let step = self.step_of(change);
            self.apply(change, staged).map_err(|error| failure(&change.path, error))?;
            if let Some((journal, step)) = self.journal.as_ref().zip(step) {
                journal.add(step);
            }
        }
        match new_folder.zip(own.as_mut()) {
            Some((folder, own)) => staging::open_for_use(own, folder).map_err(|error| failure(folder, error)),
            None => Ok(()),
        }
    }

    /// What the journal is to say of a change that is about to be made.
    fn step_of(&self, change: &Change) -> Option<Step> {
        let (journal, path) = (self.journal.as_ref()?, self.absolute(&change.path));
        let (before, after) = match &change.action {
            Action::Write { old: None, new } => (Before::Absent, Some(new.hash())),
            Action::Write { new, .. } => (journal.keep(&path, false), Some(new.hash())),
            Action::Remove { .. } => (journal.keep(&path, self.has_own_line_for(&path)), None),
            Action::MoveFrom(old) => (Before::At(self.absolute(old)), None),
            Action::Keep => return None,
        };
        Some(Step { path, before, after })
    }

    /// `place` is the file's path in a workshop, if it is made in one.
    fn stage(&self, change: &Change, place: Option<PathBuf>) -> io::Result<Option<Staged>> {
        let Action::Write { old, new } = &change.action else { return Ok(None) };
        let (path, mode) = (self.directory.join(&change.path), mode_of(change, new));
        if place.is_none() && lock(&self.swept).insert(parent(&path).to_owned()) {
            staging::sweep(parent(&path));
        }
        let staged = match place {
            Some(place) => Staged::unseen(&place, new, mode)?,
            // An earlier change of the same group may be the one that makes the file.
            None if old.is_some() && path.exists() => Staged::over(&path, new, mode)?,
            None => Staged::new(&path, new, mode)?,
        };
        if change.holds_work {
            staged.flush()?;
        }
        if let (true, Content::OfFile { path: copied, .. }) = (change.takes_mode, new) {
            staged.take_mode_of(copied)?;
        }
        Ok(Some(staged))
    }

    fn apply(&self, change: &Change, staged: Option<Staged>) -> io::Result<()> {
        let root = change.kept_folder.as_deref();
        match (&change.action, staged) {
            (Action::Write { old: Some(old), .. }, Some(staged)) => staged.replace(old)?,
            (Action::Write { old: None, new }, Some(staged)) => staged.create(new)?,
            (Action::Remove { old }, _) => staging::remove(&change.path, old, root)?,
            (Action::MoveFrom(old), _) => {
                self.note(change);
                return staging::rename(old, &change.path, root);
            }
            _ => {}
        }
        self.note(change);
        Ok(())
    }

    /// Lets the later steps of the run see the change.
    fn note(&self, change: &Change) {
        match &change.action {
            Action::Write { new, .. } => self.remember(&change.path, Some(new)),
            Action::Remove { .. } => self.remember(&change.path, None),
            Action::MoveFrom(old) => {
                for (old, new) in self.moved_files(old, &change.path) {
                    self.remember(&new, self.content(&old).ok().flatten().as_ref());
                    self.remember(&old, None);
                }
            }
            Action::Keep => {}
        }
    }
}

fn mode_of(change: &Change, new: &Content) -> Mode {
    let widest = match new {
        _ if change.is_secret => Mode::PRIVATE,
        Content::OfFile { path: copied, .. } => Mode::like(copied),
        Content::Text(_) => Mode::FILE,
    };
    change.sources.iter().fold(widest, |mode, source| mode.as_private_as(source))
}

/// Puts a copy of the old file, under a name that no host loads, before each change that asks for one.
fn with_backups(changes: Vec<Change>) -> (Vec<Change>, Vec<Problem>) {
    let (mut all, mut notes) = (Vec::new(), Vec::new());
    for change in changes {
        if let Action::Write { old: Some(old), .. } = &change.action
            && change.keeps_backup
        {
            let backup = free_backup_path(&change.path);
            let note = Diagnostic::new(Code::BackupMade, format!("the old file is now {}", backup.display()));
            notes.push((change.path.clone(), note));
            let copy = Content::OfFile { path: change.path.clone(), hash: old.hash() };
            all.push(Change::write(&backup, None, copy).made_from([&change.path]).holding_work(true));
        }
        all.push(change);
    }
    (all, notes)
}

/// Whether the file has the name of a backup, beside the file that it would be one of.
pub(crate) fn is_backup(path: &Path) -> bool {
    let plain = path.with_extension("");
    let is_numbered = plain.extension().is_some_and(|it| it.to_str().is_some_and(|it| it.parse::<u64>().is_ok()));
    path.extension().is_some_and(|it| it == "bak")
        && (plain.is_file() || (is_numbered && plain.with_extension("").is_file()))
}

fn free_backup_path(path: &Path) -> PathBuf {
    let (mut backup, mut number) = (path.with_added_extension("bak"), 1_u64);
    while fs::symlink_metadata(&backup).is_ok() {
        number += 1;
        backup = path.with_added_extension(format!("{number}.bak"));
    }
    backup
}

/// Whether `path` lies outside `root` once the links in its folders are followed.
fn leaves(root: &Path, path: &Path) -> bool {
    let folder = path.ancestors().skip(1).take_while(|folder| *folder != root).find(|folder| folder.exists());
    folder.is_some_and(|folder| !real_path(folder).starts_with(real_path(root)))
}

fn failure(path: &Path, error: impl ToString) -> Problem {
    (path.to_owned(), unwritable(path, error))
}
