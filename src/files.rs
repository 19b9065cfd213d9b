//! Finding and reading agent files. Nothing here blocks on a FIFO or follows a loop of links.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value};
use walkdir::{DirEntry, WalkDir};

use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Severity};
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
        let start = self.files.len();
        let depth = if subfolders { usize::MAX } else { 1 };
        let entries = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules") {
            match entry {
                Ok(entry) => self.add_entry(folder, entry),
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    // Hosts pass over a link that leads nowhere, so no agent is missed.
                    let severity = if path.is_symlink() { Severity::Warning } else { Severity::Error };
                    self.problems.push((path, not_walked(&error).at_most(severity)));
                }
            }
        }
        self.files[start..].sort_unstable_by(|one, other| one.relative.as_os_str().cmp(other.relative.as_os_str()));
        self.problems.sort_by(|(one, _), (other, _)| one.cmp(other));
    }

    fn add_entry(&mut self, folder: &Path, entry: DirEntry) {
        self.may_repeat |= entry.path_is_symlink();
        let (kind, path) = (entry.file_type(), entry.into_path());
        match path.extension().filter(|extension| !kind.is_dir() && extension.eq_ignore_ascii_case("md")) {
            None => {}
            Some(_) if !kind.is_file() => self.problems.push((path, not_regular())),
            Some(extension) if extension != "md" => {
                let message = "hosts load only files that end in a lower-case `.md`";
                self.problems.push((path, Diagnostic::new(Code::NotAnAgent, message)));
            }
            Some(_) => {
                let relative = path.strip_prefix(folder).unwrap_or(&path).to_owned();
                self.files.push(Found { path, relative });
            }
        }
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

/// Whether a path, by its text, stays inside the folder that it is joined to.
pub(crate) fn stays_inside(relative: &Path) -> bool {
    relative.components().all(|part| matches!(part, Component::Normal(_)))
}

/// A relative path as it is spelled on every platform.
pub(crate) fn with_slashes(relative: &Path) -> String {
    Vec::from_iter(relative.iter().map(|part| part.to_string_lossy())).join("/")
}

pub(crate) fn unreadable(reason: impl ToString) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("cannot be read: {}", reason.to_string()))
}

pub(crate) fn not_walked(error: &walkdir::Error) -> Diagnostic {
    error.io_error().map_or_else(|| unreadable("the link leads back to a folder above it"), unreadable)
}

pub(crate) fn not_regular() -> Diagnostic {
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

/// The object that `text` holds, or an error of `code` at the place where it goes wrong.
pub(crate) fn json_object(text: &str, code: Code) -> Result<Map<String, Value>, Diagnostic> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| Diagnostic {
        line: error.line().max(1),
        column: error.column().max(1),
        ..Diagnostic::new(code, format!("this is not a JSON object: {error}"))
    })
}
