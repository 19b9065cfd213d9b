//! Writing an extension, or bringing an earlier import up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::checksums::{self, Checksums};
use super::{Extension, File};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::files::{stays_inside, with_slashes};
use crate::plan::write::{self, Mode, Staged, unwritable};
use crate::plan::{Outcome, Policy, Status};
use crate::plugin::layout::EXTENSION;
use crate::record::Sum;

impl Extension {
    /// Either all changes reach `folder`, or none does.
    pub fn write(self, folder: &Path, policy: &Policy) -> Vec<Outcome> {
        let is_whole = self.is_whole(policy.strict);
        let Self { name, files, left_out, .. } = self;
        let mut outcomes = if !is_whole {
            files.into_values().map(|file| file.outcome).filter(|outcome| !outcome.diagnostics.is_empty()).collect()
        } else if let Some(other) = imported_name(folder).filter(|other| *other != name && !policy.force) {
            let message = format!("holds the extension {}; choose another folder, or pass --force", ticked(other));
            vec![Outcome::new(folder, Status::Conflict, vec![Diagnostic::new(Code::Conflict, message)])]
        } else {
            Update::run(name, files, folder, policy)
                .unwrap_or_else(|error| vec![(folder.to_owned(), unwritable(folder, error)).into()])
        };
        outcomes.extend(left_out);
        outcomes
    }

    /// Whether there is an extension worth writing. With `strict`, one that lacks a file is not.
    fn is_whole(&self, strict: bool) -> bool {
        let parts = self.files.values().map(|file| &file.outcome);
        parts.chain(self.left_out.iter().filter(|_| strict)).all(|outcome| outcome.status != Status::Failed)
    }
}

fn imported_name(folder: &Path) -> Option<String> {
    Checksums::read(&folder.join(checksums::FILE)).ok()?.name
}

struct Update<'a> {
    policy: &'a Policy,
    folder: &'a Path,
    /// Where a new extension is built, until it is whole.
    building: Option<TempDir>,
    old: Checksums,
    new: Checksums,
    staged: Vec<Staged>,
}

impl<'a> Update<'a> {
    fn run(
        name: String,
        mut files: BTreeMap<PathBuf, File>,
        folder: &'a Path,
        policy: &'a Policy,
    ) -> io::Result<Vec<Outcome>> {
        let mut building = None;
        if policy.write && fs::symlink_metadata(folder).is_err() {
            fs::create_dir_all(write::parent(folder))?;
            building = Some(Mode::FOLDER.builder().tempdir_in(write::parent(folder))?);
        }
        let (mut outcomes, list) = (Vec::new(), folder.join(checksums::FILE));
        let old = Checksums::read(&list).map_err(|warning| outcomes.push((list, warning).into())).unwrap_or_default();
        let mut update = Self { policy, folder, building, old, new: Checksums::named(name), staged: Vec::new() };
        // Without its manifest, a folder that a killed run leaves behind is no extension.
        let manifest = files.remove_entry(&EXTENSION.manifest);
        for (path, file) in files.into_iter().chain(manifest) {
            outcomes.push(update.stage(&path, file)?);
        }
        outcomes.extend(update.orphans());
        update.commit()?;
        Ok(outcomes)
    }

    fn site(&self) -> &Path {
        self.building.as_ref().map_or(self.folder, TempDir::path)
    }

    fn stage(&mut self, relative: &Path, file: File) -> io::Result<Outcome> {
        let File { source, text, outcome } = file;
        let (path, name) = (self.folder.join(relative), with_slashes(relative));
        let mut outcome = Outcome { destination: Some(path.clone()), ..outcome };
        let content = Content::new(&source, text)
            .map_err(|error| io::Error::other(format!("{} cannot be read: {error}", outcome.source.display())))?;
        let existing = existing(&path)?;

        let (sum, present) = (content.sum_like(&content.bytes), existing.as_deref().map(|old| content.sum_like(old)));
        let imported = self.old.of(&name);
        let is_edited = present.is_some_and(|present| present != sum && Some(present) != imported);
        let lacks_run_bit = || content.mode.is_executable() && !Mode::like(&path).is_executable();
        let shown = path.display();
        match present {
            None => outcome.status = Status::Created,
            Some(present) if present == sum && !lacks_run_bit() => outcome.status = Status::Unchanged,
            _ if is_edited && imported == Some(sum) => {
                let message = format!("kept {shown}, which was edited; the plugin has nothing new for it");
                outcome.diagnostics.push(Diagnostic::new(Code::DestinationEdited, message));
                outcome.status = Status::Skipped;
            }
            _ if is_edited && !self.policy.force => {
                let message =
                    format!("{shown} was edited, and the plugin has another version; --force would replace the edit");
                outcome.fail(Diagnostic::new(Code::Conflict, message));
            }
            _ => outcome.status = Status::Updated,
        }
        let remembered = if outcome.status == Status::Conflict { imported } else { Some(sum) };
        self.new.files.extend(remembered.map(|sum| (name, sum.to_string())));
        if matches!(outcome.status, Status::Unchanged | Status::Skipped) {
            return Ok(outcome);
        }

        outcome.diff = self.diff(&outcome, &path, existing.as_deref(), &content.bytes);
        if write::leaves(self.folder, &path) {
            return Err(io::Error::other(format!("a link leads {shown} out of it")));
        }
        if self.policy.write && outcome.status != Status::Conflict {
            outcome.diagnostics.extend(is_edited.then(|| write::back_up(&path)).transpose()?);
            let mode = content.mode.as_private_as(&path);
            let staged = Staged::new(&self.site().join(relative), &content.bytes, mode)?;
            self.staged.push(if existing.is_some() { staged.replacing() } else { staged });
        }
        Ok(outcome)
    }

    /// A new file is shown against its source. One that is not text has no diff.
    fn diff(&self, outcome: &Outcome, path: &Path, existing: Option<&[u8]>, new: &[u8]) -> Option<String> {
        let old = match existing {
            Some(existing) => (path, str::from_utf8(existing).unwrap_or_default()),
            None => (outcome.source.as_path(), outcome.text.as_deref().unwrap_or_default()),
        };
        self.policy.diff(old, (path, str::from_utf8(new).ok()?))
    }

    /// The files of an earlier import that this one does not give. They stay, and so do their checksums.
    fn orphans(&mut self) -> Vec<Outcome> {
        let mut orphans = Vec::new();
        for (name, sum) in &self.old.files {
            let path = self.folder.join(name);
            if !self.new.files.contains_key(name) && stays_inside(Path::new(name)) && path.exists() {
                let message = "is from an earlier import, and the plugin no longer gives it";
                orphans.push((path, Diagnostic::new(Code::Orphan, message)).into());
                self.new.files.insert(name.clone(), sum.clone());
            }
        }
        orphans
    }

    fn commit(mut self) -> io::Result<()> {
        if self.policy.write && self.new != self.old {
            self.staged.push(self.new.stage(&self.site().join(checksums::FILE))?);
        }
        self.staged.into_iter().try_for_each(Staged::commit)?;
        if let Some(mut building) = self.building {
            fs::rename(building.path(), self.folder)?;
            building.disable_cleanup(true);
        }
        Ok(())
    }
}

/// What a file of the extension is to be.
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
