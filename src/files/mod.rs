//! Finding and reading files. Nothing here knows what is in them.

pub(crate) mod git;
mod tree;
mod walk;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use self::tree::{Admission, MAX_ENTRIES, Tree};
pub(crate) use self::walk::{Found, Walk};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::MAX_BYTES;

/// A path that gave no file, and why.
pub(crate) type Problem = (PathBuf, Diagnostic);

/// `path` without links, or as it is if it leads nowhere.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// `path` as seen from `folder`, by its text alone.
pub(crate) fn lexically_absolute(folder: &Path, path: &Path) -> PathBuf {
    let mut absolute = PathBuf::with_capacity(folder.as_os_str().len() + 1 + path.as_os_str().len());
    absolute.push(folder);
    for part in path.components() {
        match part {
            Component::CurDir => {}
            // A relative folder keeps a `..` that leads above its start.
            Component::ParentDir if absolute.has_root() || absolute.file_name().is_some() => drop(absolute.pop()),
            _ => absolute.push(part),
        }
    }
    absolute
}

/// Whether names that differ only in case are different files in `folder`, going by the nearest one that is there.
pub(crate) fn tells_case_apart(folder: &Path) -> bool {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let in_other_case = |folder: &Path| {
        let name = folder.file_name()?.to_str()?;
        let other = [name.to_uppercase(), name.to_lowercase()].into_iter().find(|other| other != name)?;
        folder.exists().then(|| folder.with_file_name(other))
    };
    folder.ancestors().find_map(in_other_case).is_some_and(|other| !other.exists())
}

/// Whether a path, by its text, stays inside the folder that it is joined to.
pub(crate) fn stays_inside(relative: &Path) -> bool {
    relative.components().all(|part| matches!(part, Component::Normal(_)))
}

/// Whether this system cannot hold a file at `path`. Windows would take `a:b` for a hidden part of `a`, and `aux` for a device.
pub(crate) fn is_impossible(path: &Path) -> bool {
    let is_unfit = |part| matches!(part, Component::Normal(name) if !fits_windows(&name.to_string_lossy()));
    cfg!(windows) && path.components().any(is_unfit)
}

fn fits_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = matches!(stem.as_bytes(), [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']);
    !(is_port
        || ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || name.ends_with(['.', ' '])
        || name.contains(|it: char| it.is_control() || "<>:\"|?*".contains(it)))
}

/// Whether the file's name is more than `suffix`, and ends in it.
pub(crate) fn has_suffix_in_any_case(path: &Path, suffix: &str) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.len() > suffix.len() && name[name.len() - suffix.len()..].eq_ignore_ascii_case(suffix.as_bytes())
}

/// A relative path as it is spelled on every platform.
pub(crate) fn with_slashes(relative: &Path) -> String {
    let mut spelled = String::with_capacity(relative.as_os_str().len());
    for (index, part) in relative.iter().enumerate() {
        spelled += if index == 0 { "" } else { "/" };
        spelled += &part.to_string_lossy();
    }
    spelled
}

/// The same for a name that need not be text.
pub(crate) fn bytes_with_slashes(relative: &Path) -> Vec<u8> {
    Vec::from_iter(relative.iter().map(|part| part.as_encoded_bytes())).join(&b'/')
}

/// The folder that `path` lies in, which for a bare name is the working directory.
pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The files that a `glob` matches below `folder`, in order.
pub(crate) fn files_matching(folder: &Path, glob: &str) -> Vec<PathBuf> {
    if !glob.contains(['*', '?', '[']) {
        return Vec::from_iter(Some(folder.join(glob)).filter(|path| path.is_file()));
    }
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(glob);
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().filter(|path| path.is_file()).collect()
}

pub(crate) fn means_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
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

fn too_large(limit: usize) -> Diagnostic {
    Diagnostic::new(Code::TooLarge, format!("the file is larger than {} MiB", limit >> 20))
}

/// The text of a file that is known to be a regular one.
pub(crate) fn read(path: &Path) -> Result<String, Diagnostic> {
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    read_sized(file, size, MAX_BYTES)
}

/// The text of a file that may be absent, or of any kind.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, Diagnostic> {
    read_up_to(path, MAX_BYTES)
}

/// The same with another `limit` in bytes.
pub(crate) fn read_up_to(path: &Path, limit: usize) -> Result<Option<String>, Diagnostic> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() && metadata.len() > limit as u64 => Err(too_large(limit)),
        Ok(metadata) if metadata.is_file() => {
            read_sized(File::open(path).map_err(unreadable)?, metadata.len(), limit).map(Some)
        }
        Ok(_) => Err(not_regular()),
        Err(error) if means_absent(&error) => Ok(None),
        Err(error) => Err(unreadable(error)),
    }
}

pub(crate) fn read_from(source: impl Read) -> Result<String, Diagnostic> {
    read_sized(source, 0, MAX_BYTES)
}

/// With room for the `expected` size and the end of the file, the buffer never has to grow.
fn read_sized(source: impl Read, expected: u64, limit: usize) -> Result<String, Diagnostic> {
    if expected > limit as u64 {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > limit {
        return Err(too_large(limit));
    }
    let not_utf8 = |before: &[u8]| {
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        Diagnostic { line, ..Diagnostic::new(Code::Unreadable, "the file is not UTF-8; save it as UTF-8") }
    };
    match String::from_utf8(bytes) {
        // UTF-16 without its mark is valid UTF-8, and would pass for a file without frontmatter.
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
