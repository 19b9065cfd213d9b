//! The file that a chain of conversions began with: where it lay, and what it held.

use std::fmt;
use std::path::Path;

use super::words;
use crate::document::with_line_ends;
use crate::files::{real_path, stays_inside};
use crate::host::{Host, Level};

/// A checksum of a text, whatever its line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sum(pub(super) u32);

impl Sum {
    pub fn of(text: &str) -> Self {
        Self::of_bytes(with_line_ends(text, "\n").as_bytes())
    }

    /// Of content whose every byte counts.
    pub fn of_bytes(content: &[u8]) -> Self {
        Self::from_hash(xxhash_rust::xxh3::xxh3_64(content))
    }

    /// The same from the whole XXH3 hash of that content.
    pub fn from_hash(hash: u64) -> Self {
        Self(hash as u32)
    }

    pub fn of_folder(folder: &Path) -> Self {
        Self::of_bytes(real_path(folder).as_os_str().as_encoded_bytes())
    }

    pub fn parse(word: &str) -> Option<Self> {
        u32::from_str_radix(word, 16).ok().map(Self)
    }
}

impl fmt::Display for Sum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

/// Where a file lay, apart from the machine that it lay on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub level: Option<Level>,
    /// Below the agents folder, with `/` between its parts.
    path: Option<String>,
    /// Of the project's folder, for a result in the user's own, where other projects have results too.
    pub project: Option<Sum>,
}

impl Place {
    pub fn new(level: Option<Level>, relative: &Path) -> Self {
        let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
        Self { level, path: parts.map(|parts| parts.join("/")).filter(|path| !path.is_empty()), project: None }
    }

    pub fn in_project(self, project: Option<Sum>) -> Self {
        Self { project, ..self }
    }

    /// The path, if it cannot leave the folder that it is joined to.
    pub fn path(&self) -> Option<&Path> {
        Some(Path::new(self.path.as_ref().filter(|path| !path.is_empty() && !path.contains('\0'))?))
            .filter(|path| stays_inside(path))
    }

    pub(super) fn parse(word: &str) -> Self {
        let Some((level, path)) = word.split_once(':') else { return Self::default() };
        Self { level: level.parse().ok(), path: Some(path.to_owned()), project: None }
    }

    pub(super) fn spell(&self) -> String {
        let level = self.level.map_or("file", Into::into);
        self.path.as_ref().map_or_else(|| "-".to_owned(), |path| words::spell(&format!("{level}:{path}")))
    }
}

/// The file that a chain of conversions began with.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub host: String,
    pub place: Place,
    /// Of that file, when it was last in step with this one.
    pub sum: Sum,
}

impl Origin {
    /// Whether it lay in a plugin or an extension of `host`.
    pub fn is_in_package_of(&self, host: Host) -> bool {
        self.host == host.id() && self.place.level == Some(host.package_noun())
    }

    /// Whether both can be one file, at the same or at different times.
    pub fn is_at(&self, other: &Self) -> bool {
        let levels = self.place.level.zip(other.place.level);
        self.host == other.host && self.place.path == other.place.path && levels.is_none_or(|(one, other)| one == other)
    }
}
