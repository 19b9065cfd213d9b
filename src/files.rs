//! Finding and reading agent files. Nothing here blocks on a FIFO or follows a loop of links.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::collections::HashSet;
use crate::diagnostic::{self, Code, Diagnostic};
use crate::document::{self, MAX_BYTES};

/// A path that gave no file, and why.
pub(crate) type Problem = (PathBuf, Diagnostic);

/// A Markdown file below a folder.
pub(crate) struct Found {
    pub path: PathBuf,
    pub relative: PathBuf,
}

#[derive(Default)]
pub(crate) struct Walk {
    pub files: Vec<Found>,
    pub problems: Vec<Problem>,
    /// Whether a file may have been reached twice.
    may_repeat: bool,
}

impl Walk {
    /// The `.md` files in `folder`, in the order of their names. A folder that is absent has none.
    pub fn of(folder: &Path, subfolders: bool) -> Self {
        let mut walk = Self::default();
        if fs::symlink_metadata(folder).is_ok() {
            walk.add_folder(folder, subfolders);
        }
        walk.without_repeats()
    }

    pub fn add_folder(&mut self, folder: &Path, subfolders: bool) {
        self.may_repeat |= !self.files.is_empty();
        let entries =
            WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(if subfolders { usize::MAX } else { 1 });
        let start = self.files.len();
        for entry in
            entries.into_iter().filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let reason = error
                        .io_error()
                        .map_or_else(|| "the link leads back to a folder above it".to_owned(), io::Error::to_string);
                    // Hosts pass over a link that leads nowhere, so no agent is missed.
                    let problem = unreadable(reason).at_most(if path.is_symlink() {
                        diagnostic::Severity::Warning
                    } else {
                        diagnostic::Severity::Error
                    });
                    self.problems.push((path, problem));
                    continue;
                }
            };
            self.may_repeat |= entry.path_is_symlink();
            let (kind, path) = (entry.file_type(), entry.into_path());
            match path.extension().filter(|extension| !kind.is_dir() && extension.eq_ignore_ascii_case("md")) {
                Some(_) if !kind.is_file() => self.problems.push((path, not_regular())),
                Some(extension) if extension != "md" => {
                    self.problems.push((
                        path,
                        Diagnostic::new(Code::NotAnAgent, "hosts load only files that end in a lower-case `.md`"),
                    ));
                }
                Some(_) => {
                    self.files.push(Found { relative: path.strip_prefix(folder).unwrap_or(&path).to_owned(), path })
                }
                None => {}
            }
        }
        self.files[start..].sort_unstable_by(|one, other| one.relative.as_os_str().cmp(other.relative.as_os_str()));
        self.problems.sort_by(|(one, _), (other, _)| one.cmp(other));
    }

    pub fn add_file(&mut self, path: PathBuf, relative: PathBuf) {
        self.may_repeat |= !self.files.is_empty();
        match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => self.files.push(Found { path, relative }),
            Ok(_) => self.problems.push((path, not_regular())),
            Err(error) => self.problems.push((path, unreadable(error))),
        }
    }

    pub fn without_repeats(mut self) -> Self {
        if self.may_repeat {
            let mut seen = HashSet::default();
            self.files.retain(|found| seen.insert(real_path(&found.path)));
        }
        self
    }
}

/// `path` without links, or as it is if it leads nowhere.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

pub(crate) fn unreadable(reason: impl ToString) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("cannot be read: {}", reason.to_string()))
}

fn not_regular() -> Diagnostic {
    unreadable("it is not a regular file")
}

/// The text of a file that is known to be a regular one.
pub(crate) fn read(path: &Path) -> Result<String, Diagnostic> {
    read_from(File::open(path).map_err(unreadable)?)
}

/// The text of a file that may be absent, or of any kind.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, Diagnostic> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => read(path).map(Some),
        Ok(_) => Err(not_regular()),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(unreadable(error)),
    }
}

pub(crate) fn read_from(source: impl Read) -> Result<String, Diagnostic> {
    let mut bytes = Vec::with_capacity(16 << 10);
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_BYTES {
        return Err(document::Error::TooLarge.into());
    }
    let not_utf8 = |before: &[u8]| {
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        Diagnostic { line, ..Diagnostic::new(Code::Unreadable, "the file is not UTF-8; save it as UTF-8") }
    };
    match String::from_utf8(bytes) {
        // UTF-16 without its mark passes for UTF-8 with NULs.
        Ok(text) if text.bytes().take(2).any(|byte| byte == 0) => Err(not_utf8(&[])),
        Ok(text) => Ok(text),
        Err(error) => Err(not_utf8(&error.as_bytes()[..error.utf8_error().valid_up_to()])),
    }
}
