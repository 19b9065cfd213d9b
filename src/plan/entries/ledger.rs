//! The file that tells which entries of a host's settings are results of another's.
//!
//! `docs/reference/formats.md` gives the format, which every later release has to read. What it says of a private
//! settings file stands in a second file of the same format, which is private too.

use std::ops::Not;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::HostFolder;
use crate::disk::Disk;
use crate::files::{Problem, parse_json};
use crate::host::Part;
use crate::host::setup::SettingsLayout;
use crate::record::markers;
use crate::settings::{MAX_SETTINGS_BYTES, Setting};

const SHARED_FILE: &str = ".agentconv-settings.json";
const LOCAL_FILE: &str = ".agentconv-settings.local.json";
const VERSION: u32 = 1;

/// What tells one entry from all others of its host.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Key {
    /// The keys that lead to the entry or to its list, with dots between them.
    pub at: String,
    pub sum: String,
}

impl Key {
    pub fn of(layout: &SettingsLayout, setting: &Setting) -> Self {
        Self { at: setting.slot.path(layout).join("."), sum: setting.sum().to_string() }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Row {
    /// The id of the host that has the original.
    pub from: String,
    pub part: Part,
    #[serde(flatten)]
    pub key: Key,
    /// See [`Carried::was`](crate::settings::Carried::was).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    /// The sum of what the original gives, if the entry says that in words of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stands_for: Option<String>,
    /// Whether a person wrote the entry, and it was found to be equal to its original.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub adopted: bool,
    /// Whether the entry was about to be added or removed. The row then counts only if the entry is there.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub pending: bool,
}

impl Row {
    pub fn new(from: &str, part: Part, key: Key) -> Self {
        Self { from: from.to_owned(), part, key, was: None, stands_for: None, adopted: false, pending: false }
    }

    /// The key of what the original gave.
    pub fn given(&self) -> Key {
        Key { at: self.key.at.clone(), sum: self.stands_for.as_ref().unwrap_or(&self.key.sum).clone() }
    }
}

/// An original that has no result, and is kept for the way back.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LeftOut {
    pub from: String,
    pub part: Part,
    /// In the settings of its own host.
    pub at: String,
    pub value: Value,
}

/// What a ledger says.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub(super) struct Ledger {
    #[serde(rename = "entries")]
    pub rows: Vec<Row>,
    #[serde(default, rename = "originals")]
    pub left_out: Vec<LeftOut>,
}

/// One of the two files, as it was read.
#[derive(Clone)]
pub(super) struct LedgerFile {
    pub path: PathBuf,
    pub text: Option<String>,
    pub ledger: Ledger,
    pub has_markers: bool,
}

impl LedgerFile {
    /// The shared file and the local one. One that cannot be used is an error, lest results pass for the user's own.
    pub fn read_both(folder: &Path, disk: &Disk) -> Result<[Self; 2], Problem> {
        let read = |name: &str| {
            let path = folder.join(name);
            Self::read(&path, disk).map_err(|error| (path, error))
        };
        Ok([read(SHARED_FILE)?, read(LOCAL_FILE)?])
    }

    fn read(path: &Path, disk: &Disk) -> Result<Self, Diagnostic> {
        let text = disk.read_up_to(path, MAX_SETTINGS_BYTES)?;
        let sides = text.as_deref().and_then(markers::sides);
        let ledger = match (&sides, &text) {
            (Some([ours, theirs]), _) => Ledger::parse(ours)?.merged(Ledger::parse(theirs)?),
            (None, Some(text)) => Ledger::parse(text)?,
            (None, None) => Ledger::default(),
        };
        Ok(Self { path: path.to_owned(), text, ledger, has_markers: sides.is_some() })
    }
}

impl Ledger {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Heading {
            version: u32,
        }
        let (line, reason) = match (parse_json::<Heading>(text), parse_json::<Self>(text)) {
            (Ok(Heading { version }), _) if version != VERSION => (1, "is from a newer release; update agentconv"),
            (Err(error), _) | (_, Err(error)) => (error.line().max(1), "is damaged; delete it, and run again"),
            (Ok(_), Ok(ledger)) => return Ok(ledger),
        };
        let message = format!("this list of agentconv's entries {reason}");
        Err(Diagnostic { line, ..Diagnostic::new(Code::BrokenSettings, message) })
    }

    /// The rows of two branches. Whether one that only one branch has still holds, the settings tell.
    fn merged(mut self, mut theirs: Self) -> Self {
        let [in_ours, in_theirs] =
            [&self, &theirs].map(|it| HashSet::from_iter(it.rows.iter().map(|row| row.key.clone())));
        theirs.rows.retain(|row| !in_ours.contains(&row.key));
        self.rows.append(&mut theirs.rows);
        for row in &mut self.rows {
            row.pending |= !(in_ours.contains(&row.key) && in_theirs.contains(&row.key));
        }
        self.left_out.retain(|original| theirs.left_out.contains(original));
        self
    }

    /// One line for each row, so that git can merge two branches' changes.
    pub fn text(&self) -> String {
        let mut text = format!("{{\n  \"version\": {VERSION},\n  \"entries\": {}", list(&self.rows));
        if !self.left_out.is_empty() {
            text += &format!(",\n  \"originals\": {}", list(&self.left_out));
        }
        text + "\n}\n"
    }
}

fn list(rows: &[impl Serialize]) -> String {
    let lines: Vec<_> =
        rows.iter().filter_map(|row| serde_json::to_string(row).ok()).map(|row| format!("\n    {row}")).collect();
    format!("[{}\n  ]", lines.join(","))
}

/// What is wrong with the ledger in a host's folder.
pub(crate) fn check_ledger(folder: &HostFolder) -> Option<Problem> {
    match LedgerFile::read_both(&folder.path, &Disk::default()) {
        Ok(files) => {
            let message =
                "git's conflict markers are in this list of agentconv's entries; `agentconv sync` settles them";
            let path = files.into_iter().find(|file| file.has_markers)?.path;
            Some((path, Diagnostic::new(Code::ConflictMarkers, message)))
        }
        Err(problem) => Some(problem),
    }
}
