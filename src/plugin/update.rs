//! Writing an extension, or bringing an earlier import up to date.
//!
//! Scripts and JSON cannot hold a record, so one file of checksums tells which files the user has
//! edited. `docs/import.md` gives its format, which every later release has to read.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::extension::{Extension, File};
use super::manifest;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{self, unreadable};
use crate::plan::write::{self, Mode, Staged, unwritable};
use crate::plan::{Outcome, Policy, Status};
use crate::record::Sum;

pub(super) const CHECKSUMS: &str = ".agentconv-import.json";
const VERSION: u32 = 1;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Checksums {
    version: u32,
    /// Of each file as it was last imported, by its path with `/` between the parts.
    files: BTreeMap<String, String>,
}

impl Checksums {
    fn read(path: &Path) -> Result<Self, Diagnostic> {
        let ignored = |reason| {
            Diagnostic::new(Code::RecordIgnored, format!("the file {reason}, so every difference counts as an edit"))
        };
        let Some(text) = files::read_if_present(path).map_err(|_| ignored("cannot be read"))? else {
            return Ok(Self::default());
        };
        match serde_json::from_str::<Self>(&text) {
            Ok(checksums) if checksums.version == VERSION => Ok(checksums),
            Ok(_) => Err(ignored("is from a newer release of agentconv")),
            Err(_) => Err(ignored("is damaged")),
        }
    }
}

struct Update<'a> {
    policy: &'a Policy,
    /// Where the extension belongs, and where it is built.
    folder: &'a Path,
    site: &'a Path,
    old: Checksums,
    new: Checksums,
    staged: Vec<Staged>,
}

impl Extension {
    /// Whether there is an extension worth writing. With `strict`, one that lacks a file is not.
    pub fn is_whole(&self, strict: bool) -> bool {
        let has_failed = |outcome: &Outcome| outcome.status == Status::Failed;
        !(self.files.values().any(|file| has_failed(&file.outcome)) || (strict && self.left_out.iter().any(has_failed)))
    }

    /// Either all changes reach `folder`, or none does.
    pub fn write(self, folder: &Path, policy: &Policy) -> Vec<Outcome> {
        let is_whole = self.is_whole(policy.strict);
        let Self { files, left_out: mut outcomes, .. } = self;
        if !is_whole {
            let noteworthy =
                files.into_values().map(|file| file.outcome).filter(|outcome| !outcome.diagnostics.is_empty());
            return noteworthy.chain(outcomes).collect();
        }
        match update(files, folder, policy) {
            Ok(written) => outcomes.splice(..0, written).for_each(drop),
            Err(error) => outcomes.push((folder.to_owned(), unwritable(folder, error)).into()),
        }
        outcomes
    }
}

fn update(files: BTreeMap<PathBuf, File>, folder: &Path, policy: &Policy) -> io::Result<Vec<Outcome>> {
    let is_new = policy.write && fs::symlink_metadata(folder).is_err();
    let building = is_new
        .then(|| {
            fs::create_dir_all(write::parent(folder))
                .and_then(|()| Mode::FOLDER.builder().tempdir_in(write::parent(folder)))
        })
        .transpose()?;
    let (mut outcomes, list) = (Vec::new(), folder.join(CHECKSUMS));
    let old =
        Checksums::read(&list).map_err(|warning| outcomes.push((list.clone(), warning).into())).unwrap_or_default();
    let site = building.as_ref().map_or(folder, |building| building.path());
    let mut update = Update {
        policy,
        folder,
        site,
        old,
        new: Checksums { version: VERSION, files: BTreeMap::new() },
        staged: Vec::new(),
    };
    // Without its manifest, a folder that a killed run leaves behind is no extension.
    let (last, first): (Vec<_>, Vec<_>) = files.into_iter().partition(|(path, _)| path == Path::new(manifest::FILE));
    for (path, file) in first.into_iter().chain(last) {
        outcomes.push(update.stage(&path, file)?);
    }
    let Update { old, mut new, mut staged, .. } = update;
    for (name, sum) in old.files.iter().filter(|(name, _)| !new.files.contains_key(*name)).collect::<Vec<_>>() {
        let path = folder.join(name);
        if Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) && path.exists() {
            outcomes.push(
                (path, Diagnostic::new(Code::Orphan, "is from an earlier import, and the plugin no longer gives it"))
                    .into(),
            );
            new.files.insert(name.clone(), sum.clone());
        }
    }
    if policy.write && new != old {
        let (path, text) = (site.join(CHECKSUMS), serde_json::to_string_pretty(&new)? + "\n");
        staged.push(if path.exists() {
            Staged::over(&path, text.as_bytes(), false)
        } else {
            Staged::new(&path, text.as_bytes(), Mode::FILE)
        }?);
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    if let Some(mut building) = building {
        fs::rename(building.path(), folder)?;
        building.disable_cleanup(true);
    }
    Ok(outcomes)
}

impl Update<'_> {
    fn stage(&mut self, relative: &Path, file: File) -> io::Result<Outcome> {
        let File { source, text, outcome } = file;
        let (path, target) = (self.folder.join(relative), self.site.join(relative));
        let mut outcome = Outcome { destination: Some(path.clone()), ..outcome };
        // A script's line ends matter, and a converted text's do not.
        let (mode, sum_of): (_, fn(&[u8]) -> Sum) = match text {
            None => (Mode::like(&source), Sum::of_bytes),
            Some(_) => (Mode::FILE, |content| Sum::of(&String::from_utf8_lossy(content))),
        };
        let content = match text.map_or_else(|| fs::read(&source), |text| Ok(text.into_bytes())) {
            Ok(content) => content,
            Err(error) => {
                return Err(io::Error::other(format!("{} {}", outcome.source.display(), unreadable(error).message)));
            }
        };
        let existing = match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => Some(fs::read(&path)?),
            Ok(_) => return Err(io::Error::other(format!("{} is not a regular file", path.display()))),
            Err(_) => None,
        };
        let name = relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        let (sum, imported) = (sum_of(&content), self.old.files.get(&name).and_then(|sum| Sum::parse(sum)));
        let present = existing.as_deref().map(sum_of);
        let is_edited = present.is_some_and(|present| present != sum && Some(present) != imported);
        outcome.status = match present {
            None => Status::Created,
            Some(present) if present == sum && (!mode.is_executable() || Mode::like(&path).is_executable()) => {
                Status::Unchanged
            }
            _ if is_edited && imported == Some(sum) => Status::Skipped,
            _ if is_edited && !self.policy.force => Status::Conflict,
            _ => Status::Updated,
        };
        match outcome.status {
            Status::Skipped => outcome.diagnostics.push(Diagnostic::new(
                Code::DestinationEdited,
                format!("kept {}, which was edited; the plugin has nothing new for it", path.display()),
            )),
            Status::Conflict => outcome.fail(Diagnostic::new(
                Code::Conflict,
                format!(
                    "{} was edited, and the plugin has another version; --force would replace the edit",
                    path.display()
                ),
            )),
            _ => {}
        }
        self.new.files.extend(
            if outcome.status == Status::Conflict { imported } else { Some(sum) }.map(|sum| (name, sum.to_string())),
        );
        if matches!(outcome.status, Status::Unchanged | Status::Skipped) {
            return Ok(outcome);
        }
        let old = existing.as_deref().map_or((outcome.source.as_path(), outcome.text.as_deref()), |existing| {
            (&path, str::from_utf8(existing).ok())
        });
        outcome.diff = str::from_utf8(&content)
            .ok()
            .and_then(|new| self.policy.diff((old.0, old.1.unwrap_or_default()), (&path, new)));
        if write::leaves(self.folder, &path) {
            return Err(io::Error::other(format!("a link leads {} out of it", path.display())));
        }
        if self.policy.write && outcome.status != Status::Conflict {
            outcome.diagnostics.extend(is_edited.then(|| write::back_up(&path)).transpose()?);
            let staged = Staged::new(&target, &content, mode)?;
            self.staged.push(if existing.is_some() { staged.replacing() } else { staged });
        }
        Ok(outcome)
    }
}
