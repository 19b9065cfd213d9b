//! The file that tells which files of a bundle the user has edited.
//!
//! `docs/reference/formats.md` gives the format, which every later release has to read. The names of private files
//! stand in a second file of the same format, which is private too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic};
use crate::disk::{Change, Disk};
use crate::files::{self, Problem};
use crate::record::Sum;

pub(crate) const CHECKSUM_FILE: &str = ".agentconv-import.json";
/// The same for copies outside an import, such as the other files of a skill.
pub(crate) const COPIES_FILE: &str = ".agentconv-copies.json";
const VERSION: u32 = 1;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    files: BTreeMap<String, String>,
}

pub(super) struct Checksums {
    /// The extension's, as it was imported. The user may give it another in the manifest.
    pub name: Option<String>,
    /// By the files' paths, with `/` between the parts.
    pub files: BTreeMap<String, Listed>,
    /// Of a file that could not be used.
    pub warnings: Vec<Problem>,
    /// The shared file and the private one.
    lists: Vec<List>,
}

#[derive(Clone, Copy)]
pub(super) struct Listed {
    /// Of the file as it was last written.
    pub sum: Sum,
    /// Whether the file is private, and so its name too.
    pub is_private: bool,
}

struct List {
    path: PathBuf,
    is_private: bool,
    text: Option<String>,
    stored: Stored,
}

impl Checksums {
    pub fn read(disk: &Disk, shared: &Path) -> Self {
        let mut checksums = Self { name: None, files: BTreeMap::new(), warnings: Vec::new(), lists: Vec::new() };
        for (path, is_private) in [(shared.to_owned(), false), (shared.with_extension("local.json"), true)] {
            let text = disk.read_if_present(&path);
            let stored = parse(&text).unwrap_or_else(|reason| {
                let message = format!("the file {reason}, so every difference counts as an edit");
                checksums.warnings.push((path.clone(), Diagnostic::new(Code::RecordIgnored, message)));
                Stored::default()
            });
            for (name, sum) in &stored.files {
                checksums.files.extend(Sum::parse(sum).map(|sum| (name.clone(), Listed { sum, is_private })));
            }
            checksums.name = checksums.name.or(stored.name.clone());
            checksums.lists.push(List { path, is_private, text: text.ok().flatten(), stored });
        }
        checksums
    }

    pub fn sum(&self, name: &str) -> Option<Sum> {
        self.files.get(name).map(|listed| listed.sum)
    }

    pub fn path(&self) -> &Path {
        self.lists.first().map_or(Path::new(""), |list| &list.path)
    }

    /// What brings the files on the disk up to date. `named_in` is the file that gave the name.
    pub fn changes(&self, named_in: Option<&Path>) -> Vec<Change> {
        let mut changes = Vec::new();
        for List { path, is_private, text, stored } in &self.lists {
            let own = || self.files.iter().filter(|(_, listed)| listed.is_private == *is_private);
            let files = own().map(|(name, listed)| (name.clone(), listed.sum.to_string())).collect();
            let new = Stored { version: VERSION, name: if *is_private { None } else { self.name.clone() }, files };
            if (&new.name, &new.files) == (&stored.name, &stored.files) {
                // Its folder may have been renamed.
                changes.extend((*is_private && text.is_some()).then(|| Change::keep(path).private()));
                continue;
            }
            changes.push(match text {
                Some(old) if new.files.is_empty() && new.name.is_none() => Change::remove(path, old.as_str()),
                _ => {
                    let new_text = serde_json::to_string_pretty(&new).unwrap_or_default() + "\n";
                    let change = Change::write(path, text.as_deref().map(Into::into), new_text).made_from(named_in);
                    if *is_private { change.private() } else { change }
                }
            });
        }
        changes
    }
}

fn parse(text: &Result<Option<String>, Diagnostic>) -> Result<Stored, &'static str> {
    let Some(text) = text.as_ref().map_err(|_| "cannot be read")? else { return Ok(Stored::default()) };
    match files::parse_json::<Stored>(text) {
        Ok(stored) if stored.version == VERSION => Ok(stored),
        Ok(_) => Err("is from a newer release of agentconv"),
        Err(_) => Err("is damaged"),
    }
}

/// Whether the checksum file beside it lists the file.
pub(crate) fn is_copy(disk: &Disk, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Checksums::read(disk, &path.with_file_name(COPIES_FILE)).sum(&name).is_some()
}
