//! The file that tells which files of a bundle the user has edited.
//!
//! Scripts and JSON cannot hold a record. `docs/reference/formats.md` gives the format, which every later release has to read.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic};
use crate::files;
use crate::files::write::{Mode, Staged};
use crate::record::Sum;

pub(crate) const CHECKSUM_FILE: &str = ".agentconv-import.json";
/// The same for copies outside an import, such as the other files of a skill.
pub(crate) const COPIES_FILE: &str = ".agentconv-copies.json";
const VERSION: u32 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Checksums {
    version: u32,
    /// The extension's, as it was imported. The user may give it another in the manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Of each file as it was last imported, by its path with `/` between the parts.
    pub files: BTreeMap<String, String>,
}

impl Default for Checksums {
    fn default() -> Self {
        Self { version: VERSION, name: None, files: BTreeMap::new() }
    }
}

impl Checksums {
    pub fn named(name: Option<String>) -> Self {
        Self { name, ..Self::default() }
    }

    /// It fails with a warning if there is a file that cannot be used.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let ignored = |reason| {
            Diagnostic::new(Code::RecordIgnored, format!("the file {reason}, so every difference counts as an edit"))
        };
        let Some(text) = files::read_if_present(path).map_err(|_| ignored("cannot be read"))? else {
            return Ok(Self::default());
        };
        match files::parse_json::<Self>(&text) {
            Ok(checksums) if checksums.version == VERSION => Ok(checksums),
            Ok(_) => Err(ignored("is from a newer release of agentconv")),
            Err(_) => Err(ignored("is damaged")),
        }
    }

    pub fn of(&self, name: &str) -> Option<Sum> {
        Sum::parse(self.files.get(name)?)
    }

    pub fn stage(&self, path: &Path) -> io::Result<Staged> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        if path.exists() {
            Staged::over(path, &fs::read(path)?, text.as_bytes(), path)
        } else {
            Staged::new(path, text.as_bytes(), Mode::FILE)
        }
    }
}
