//! Writes that either happen whole or not at all.
//!
//! The content goes to a temporary file beside its destination, under a name that no host loads, and is then renamed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{Builder, NamedTempFile, TempDir, TempPath};

use super::content::{Content, hash_of};
use super::mode::Mode;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{parent, real_path};

/// How the names of temporary files and of our bookkeeping start.
const OWN_PREFIX: &str = ".agentconv-";
const TEMPORARY_SUFFIX: &str = ".tmp";
/// A pattern of `.gitignore` for both.
pub(super) const TEMPORARY_NAMES: &str = ".agentconv-*.tmp";
/// A temporary file that is older than this belongs to no run that is still going.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

pub(crate) fn is_own_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes())
}

pub(crate) fn unwritable(path: &Path, error: impl ToString) -> Diagnostic {
    Diagnostic::new(Code::Unwritable, format!("cannot write {}: {}", path.display(), error.to_string()))
}

/// A finished file that waits to be renamed. Dropping it removes it.
pub(super) struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    /// Stages a file that does not exist yet.
    pub fn new(path: &Path, content: &Content, mode: Mode) -> io::Result<Self> {
        Self::made_by(&builder(mode), path, content)
    }

    /// The same in a folder that is staged as a whole. Nobody reads that yet, so the file has its name at once.
    /// It is still removed if it is dropped.
    pub fn unseen(path: &Path, content: &Content, mode: Mode) -> io::Result<Self> {
        let mut builder = builder(mode);
        builder.prefix(path.file_name().unwrap_or_default()).suffix("").rand_bytes(0);
        Self::made_by(&builder, path, content)
    }

    fn made_by(builder: &Builder, path: &Path, content: &Content) -> io::Result<Self> {
        let folder = parent(path);
        let mut file = builder
            .tempfile_in(folder)
            .or_else(|_| fs::create_dir_all(folder).and_then(|()| builder.tempfile_in(folder)))?;
        content.write_to(file.as_file_mut())?;
        Ok(Self { temporary: file.into_temp_path(), destination: path.to_owned() })
    }

    /// Stages new content for a file. It keeps the links that lead to it, and its permissions as far as `mode` allows.
    pub fn over(path: &Path, content: &Content, mode: Mode) -> io::Result<Self> {
        let destination = real_path(path);
        let permissions = fs::metadata(&destination)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let mut file = temporary_in(parent(&destination), Mode::PRIVATE)?;
        file.as_file().set_permissions(mode.applied_to(permissions))?;
        content.write_to(file.as_file_mut())?;
        Ok(Self { temporary: file.into_temp_path(), destination })
    }

    pub fn take_mode_of(&self, other: &Path) -> io::Result<()> {
        fs::set_permissions(&self.temporary, fs::metadata(other)?.permissions())
    }

    /// Makes the content reach the disk now, so that a crash cannot leave an empty file.
    pub fn flush(&self) -> io::Result<()> {
        fs::OpenOptions::new().write(true).open(&self.temporary)?.sync_data()
    }

    /// Puts the file where there is none. Another run may have put the same `content` there first.
    pub fn create(self, content: &Content) -> io::Result<()> {
        // One that was made unseen has its name already.
        if self.temporary.file_name() == self.destination.file_name() {
            return self.temporary.keep().map(drop).map_err(|failure| failure.error);
        }
        match self.temporary.persist_noclobber(&self.destination) {
            Err(failure) if require_unchanged(&self.destination, content).is_err() => Err(failure.error),
            _ => Ok(()),
        }
    }

    /// Puts the file in the place of one that still holds `old`.
    pub fn replace(self, old: &Content) -> io::Result<()> {
        let Self { temporary, destination } = self;
        require_unchanged(&destination, old)?;
        if has_other_names(&destination) {
            return copy_over(&temporary, &destination);
        }
        // A save can still land between that check and the rename. It is then in the file that was replaced.
        let replaced = cfg!(unix).then(|| File::open(&destination)).transpose()?;
        temporary.persist(&destination).map_err(|failure| failure.error)?;
        if let Some(mut replaced) = replaced
            && hash_of(&mut replaced).is_ok_and(|hash| hash != old.hash())
        {
            replaced.rewind()?;
            io::copy(&mut replaced, &mut File::create(&destination)?)?;
            return Err(saved_meanwhile());
        }
        Ok(())
    }
}

/// For a file with hard links, where a rename would leave the other names with the old content.
fn copy_over(new: &Path, destination: &Path) -> io::Result<()> {
    let old = temporary_in(parent(destination), Mode::PRIVATE)?;
    fs::copy(destination, &old)?;
    fs::copy(new, destination).map(drop).inspect_err(|_| drop(fs::copy(&old, destination)))
}

pub(super) fn require_unchanged(path: &Path, old: &Content) -> io::Result<()> {
    if Content::of_file(path)?.as_ref() == Some(old) { Ok(()) } else { Err(saved_meanwhile()) }
}

fn saved_meanwhile() -> io::Error {
    io::Error::other("it was saved during this run, and is left as it is now; run again")
}

#[cfg(unix)]
fn has_other_names(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}

/// Removes a file that still holds `old`, and the folders below `root` that this leaves empty.
pub(super) fn remove(path: &Path, old: &Content, root: Option<&Path>) -> io::Result<()> {
    require_unchanged(path, old)?;
    fs::remove_file(path)?;
    remove_empty_folders(path, root);
    Ok(())
}

/// Gives a file or a folder a path that is free.
pub(super) fn rename(from: &Path, to: &Path, root: Option<&Path>) -> io::Result<()> {
    // Where case is ignored, a file can be renamed to what seems to be its own path.
    if fs::symlink_metadata(to).is_ok() && real_path(to) != real_path(from) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    if from.is_symlink() && parent(from) != parent(to) {
        return Err(io::Error::other("it is a link, which may lead nowhere from another folder"));
    }
    fs::create_dir_all(parent(to))?;
    fs::rename(from, to)?;
    remove_empty_folders(from, root);
    Ok(())
}

fn remove_empty_folders(gone: &Path, root: Option<&Path>) {
    let Some(root) = root else { return };
    for folder in gone.ancestors().skip(1) {
        if folder == root || !folder.starts_with(root) || fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

fn builder<'n>(mode: Mode) -> Builder<'n, 'n> {
    let mut builder = Builder::new();
    builder.prefix(OWN_PREFIX).suffix(TEMPORARY_SUFFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode.0));
    #[cfg(not(unix))]
    let _ = mode;
    builder
}

fn temporary_in(folder: &Path, mode: Mode) -> io::Result<NamedTempFile> {
    builder(mode).tempfile_in(folder)
}

/// A folder beside `folder` in which that can be built, and then renamed in one step.
pub(super) fn workshop_for(folder: &Path) -> io::Result<TempDir> {
    fs::create_dir_all(parent(folder))?;
    builder(Mode::FOLDER).tempdir_in(parent(folder))
}

/// Gives such a folder its real name.
pub(super) fn open_for_use(workshop: &mut TempDir, folder: &Path) -> io::Result<()> {
    fs::rename(workshop.path(), folder)?;
    workshop.disable_cleanup(true);
    Ok(())
}

pub(super) fn private_folder_in(folder: &Path) -> io::Result<TempDir> {
    fs::create_dir_all(folder)?;
    builder(Mode::PRIVATE_FOLDER).tempdir_in(folder)
}

pub(super) fn temporaries_in(folder: &Path) -> impl Iterator<Item = fs::DirEntry> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| {
        let name = entry.file_name();
        is_own_name(&name) && name.as_encoded_bytes().ends_with(TEMPORARY_SUFFIX.as_bytes())
    })
}

/// Removes the temporary files that a killed run has left in `folder`.
pub(super) fn sweep(folder: &Path) {
    remove_older(temporaries_in(folder), ABANDONED_AFTER);
}

pub(super) fn remove_older(entries: impl Iterator<Item = fs::DirEntry>, limit: Duration) {
    for entry in entries {
        let age = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > limit) {
            // One that stays does no harm.
            drop(fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())));
        }
    }
}
