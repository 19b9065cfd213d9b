//! The disk: finding, reading and writing files. Nothing here knows what is in them.

pub(crate) mod git;
mod tree;
mod walk;
pub(crate) mod write;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use self::tree::{Admission, MAX_ENTRIES, Tree};
pub(crate) use self::walk::{Found, Walk};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{self, MAX_BYTES};

/// A path that gave no file, and why.
pub(crate) type Problem = (PathBuf, Diagnostic);

/// `path` without links, or as it is if it leads nowhere.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// `path` as seen from `folder`, by its text alone.
pub(crate) fn lexically_absolute(folder: &Path, path: &Path) -> PathBuf {
    let mut absolute = folder.to_owned();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(absolute.pop()),
            _ => absolute.push(part),
        }
    }
    absolute
}

/// Whether a path, by its text, stays inside the folder that it is joined to.
pub(crate) fn stays_inside(relative: &Path) -> bool {
    relative.components().all(|part| matches!(part, Component::Normal(_)))
}

/// Whether the file's name is more than `suffix`, and ends in it.
pub(crate) fn has_suffix_in_any_case(path: &Path, suffix: &str) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.len() > suffix.len() && name[name.len() - suffix.len()..].eq_ignore_ascii_case(suffix.as_bytes())
}

/// A relative path as it is spelled on every platform.
pub(crate) fn with_slashes(relative: &Path) -> String {
    Vec::from_iter(relative.iter().map(|part| part.to_string_lossy())).join("/")
}

pub(crate) fn unreadable(reason: impl ToString) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("cannot be read: {}", reason.to_string()))
}

fn not_walked(error: &walkdir::Error) -> Diagnostic {
    error.io_error().map_or_else(|| unreadable("the link leads back to a folder above it"), unreadable)
}

pub(crate) fn not_regular() -> Diagnostic {
    unreadable("it is not a regular file")
}

/// The text of a file that is known to be a regular one.
pub(crate) fn read(path: &Path) -> Result<String, Diagnostic> {
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    read_sized(file, size)
}

/// The text of a file that may be absent, or of any kind.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, Diagnostic> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {
            read_sized(File::open(path).map_err(unreadable)?, metadata.len()).map(Some)
        }
        Ok(_) => Err(not_regular()),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(unreadable(error)),
    }
}

pub(crate) fn read_from(source: impl Read) -> Result<String, Diagnostic> {
    read_sized(source, 0)
}

/// With room for the `expected` size and the end of the file, the buffer never has to grow.
fn read_sized(source: impl Read, expected: u64) -> Result<String, Diagnostic> {
    let limit = MAX_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(expected.min(limit) as usize + 1);
    source.take(limit).read_to_end(&mut bytes).map_err(unreadable)?;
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

/// Editors on Windows start a file with a byte order mark, which is no JSON.
pub(crate) fn parse_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
}

/// The object that `text` holds, or an error of `code` at the place where it goes wrong.
pub(crate) fn json_object(text: &str, code: Code) -> Result<Map<String, Value>, Diagnostic> {
    parse_json(text).map_err(|error| {
        let (line, column) = (error.line().max(1), error.column().max(1));
        let at_fault = text.lines().nth(line - 1).and_then(|line| line.get(column - 1..)).unwrap_or_default();
        let reason = if text.trim().is_empty() {
            "the file is empty".to_owned()
        } else if at_fault.starts_with("//") || at_fault.starts_with("/*") {
            "comments are not allowed".to_owned()
        } else {
            error.to_string()
        };
        Diagnostic { line, column, ..Diagnostic::new(code, format!("this is not a JSON object: {reason}")) }
    })
}
