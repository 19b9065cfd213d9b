//! Writes that either happen whole or not at all.
//!
//! The content goes to a temporary file beside its destination, under a name that no host loads,
//! and is then renamed.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::diagnostic::{Code, Diagnostic};
use crate::files::real_path;

/// How the names of temporary files and checksum files start.
const OWN_PREFIX: &str = ".agentconv-";

pub(crate) fn is_own_name(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes())
}

pub(crate) fn unwritable(path: &Path, error: impl ToString) -> Diagnostic {
    Diagnostic::new(Code::Unwritable, format!("cannot write {}: {}", path.display(), error.to_string()))
}

/// A finished file that waits to be renamed. Dropping it removes it.
pub(crate) struct Staged {
    temporary: TempPath,
    destination: PathBuf,
    /// What was read at the destination, if the file is to take another's place.
    expected: Option<Vec<u8>>,
}

impl Staged {
    /// Stages a file that does not exist yet.
    pub fn new(path: &Path, content: &[u8], mode: Mode) -> io::Result<Self> {
        let folder = parent(path);
        let mut file = temporary_in(folder, mode)
            .or_else(|_| fs::create_dir_all(folder).and_then(|()| temporary_in(folder, mode)))?;
        file.as_file_mut().write_all(content)?;
        Ok(Self { temporary: file.into_temp_path(), destination: path.to_owned(), expected: None })
    }

    /// Stages new content for a file that held `old`. It keeps the links that lead to it, and its mode,
    /// but gives no access to those who have none to `source`.
    pub fn over(path: &Path, old: &[u8], content: &[u8], source: &Path) -> io::Result<Self> {
        let destination = real_path(path);
        let permissions = fs::metadata(&destination)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let mut file = temporary_in(parent(&destination), Mode::PRIVATE)?;
        file.as_file().set_permissions(Mode::like(source).restrict(permissions))?;
        file.as_file_mut().write_all(content)?;
        Ok(Self { temporary: file.into_temp_path(), destination, expected: Some(old.to_owned()) })
    }

    /// Makes the content reach the disk first, because it cannot be made again.
    pub fn durable(self) -> io::Result<Self> {
        fs::OpenOptions::new().write(true).open(&self.temporary)?.sync_data()?;
        Ok(self)
    }

    /// Lets a new file take the place of one that held `old`.
    pub fn replacing(self, old: Option<Vec<u8>>) -> Self {
        Self { expected: old, ..self }
    }

    /// Fails if the destination is no longer what was read there.
    pub fn commit(self) -> io::Result<()> {
        let Self { temporary, destination, expected } = self;
        let Some(old) = expected else { return temporary.persist_noclobber(destination).map_err(|error| error.error) };
        require_unchanged(&destination, &old)?;
        if has_other_names(&destination) {
            // A rename would leave the other names with the old content.
            return fs::copy(&temporary, &destination).map(drop).inspect_err(|_| drop(fs::write(&destination, old)));
        }
        // A save can still land between that check and the rename. It is then in the file that was replaced.
        let replaced = cfg!(unix).then(|| fs::File::open(&destination)).transpose()?;
        temporary.persist(&destination).map_err(|error| error.error)?;
        let mut last = Vec::new();
        match replaced.map(|mut file| file.read_to_end(&mut last)) {
            Some(Ok(_)) if last != old => fs::write(&destination, last).and(Err(saved_meanwhile())),
            _ => Ok(()),
        }
    }
}

fn require_unchanged(path: &Path, old: &[u8]) -> io::Result<()> {
    if fs::read(path)? == old { Ok(()) } else { Err(saved_meanwhile()) }
}

fn saved_meanwhile() -> io::Error {
    io::Error::other("it was saved during this run, and is left as it is now; run again")
}

/// Whether the file has hard links.
#[cfg(unix)]
fn has_other_names(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}

/// Removes a file, if it still holds `old`.
pub(crate) fn remove(path: &Path, old: &[u8]) -> io::Result<()> {
    require_unchanged(path, old)?;
    fs::remove_file(path)
}

/// Removes the folders between `root` and a removed file, as far as they are empty.
pub(crate) fn remove_empty_folders(root: &Path, file: &Path) {
    let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
    // One that is not empty is no failure, and only ends the way up.
    folders.find(|folder| fs::remove_dir(folder).is_err());
}

/// Gives a file a path that is free.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    // Where case is ignored, a file can be renamed to what seems to be its own path.
    if fs::symlink_metadata(to).is_ok() && real_path(to) != real_path(from) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    if from.is_symlink() && parent(from) != parent(to) {
        return Err(io::Error::other("it is a link, which may lead nowhere from another folder"));
    }
    fs::create_dir_all(parent(to))?;
    fs::rename(from, to)
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The permission bits of a new file, before the user's umask. Only Unix has them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mode(u32);

impl Mode {
    const PRIVATE: Self = Self(0o600);
    pub const FILE: Self = Self(0o666);
    pub const FOLDER: Self = Self(0o777);

    /// As `cp` would have it, since a private file may hold a server's key. Its owner can write it.
    pub fn like(source: &Path) -> Self {
        #[cfg(unix)]
        let bits = fs::metadata(source).map(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata));
        #[cfg(not(unix))]
        let bits = fs::metadata(source).map(|_| Self::FILE.0);
        bits.map_or(Self::FILE, |bits| Self(bits & Self::FOLDER.0 | Self::PRIVATE.0))
    }

    /// Without access for those who have none to `other`, if there is such a file.
    pub fn as_private_as(self, other: &Path) -> Self {
        let Self(allowed) = Self::like(other);
        // Whoever may read a script may run it.
        Self(self.0 & (allowed | (allowed & 0o444) >> 2))
    }

    /// `permissions` without access for the group, or for others, if this mode lets them read nothing.
    fn restrict(self, permissions: fs::Permissions) -> fs::Permissions {
        #[cfg(unix)]
        return {
            use std::os::unix::fs::PermissionsExt;
            let shut_out: u32 = [0o070, 0o007].into_iter().filter(|class| self.0 & class & 0o444 == 0).sum();
            fs::Permissions::from_mode(permissions.mode() & !shut_out)
        };
        #[cfg(not(unix))]
        return permissions;
    }

    /// Whether only its owner may read the file.
    pub fn is_private(self) -> bool {
        self.0 & 0o044 == 0
    }

    pub fn is_executable(self) -> bool {
        self.0 & 0o100 != 0
    }

    /// A builder of temporary files or folders with this mode.
    pub fn builder(self) -> Builder<'static, 'static> {
        let mut builder = Builder::new();
        builder.prefix(OWN_PREFIX).suffix(".tmp");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(self.0));
        builder
    }
}

fn temporary_in(folder: &Path, mode: Mode) -> io::Result<tempfile::NamedTempFile> {
    mode.builder().tempfile_in(folder)
}

pub(crate) fn is_backup(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "bak")
}

/// Copies a file to a name that no host loads, and says so.
pub(crate) fn back_up(path: &Path) -> io::Result<Diagnostic> {
    let numbered =
        |number: u32| path.with_added_extension(if number == 1 { "bak".to_owned() } else { format!("{number}.bak") });
    let backup =
        (1..u32::MAX).map(numbered).find(|backup| fs::symlink_metadata(backup).is_err()).unwrap_or_else(|| numbered(1));
    let file = temporary_in(parent(path), Mode::PRIVATE)?;
    fs::copy(path, file.path())?;
    file.as_file().sync_data()?;
    file.persist_noclobber(&backup)?;
    Ok(Diagnostic::new(Code::BackupMade, format!("the old file is now {}", backup.display())))
}

/// Whether `path` lies outside `root` once the links in its folders are followed.
pub(crate) fn leaves(root: &Path, path: &Path) -> bool {
    let folder = path.ancestors().skip(1).take_while(|folder| *folder != root).find(|folder| folder.exists());
    folder.is_some_and(|folder| !real_path(folder).starts_with(real_path(root)))
}
