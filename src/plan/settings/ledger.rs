//! The file that tells which entries of a host's settings agentconv wrote.
//!
//! `docs/setup.md` gives the format, which every later release has to read.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic};
use crate::host::Part;
use crate::host::setup::SettingsLayout;
use crate::plan::disk::Disk;
use crate::settings::Setting;

pub(super) const LEDGER_FILE: &str = ".agentconv-settings.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Ledger {
    version: u32,
    entries: Vec<Row>,
}

/// What tells one entry from all others of its host.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Key {
    /// The keys that lead to the entry or to its list, with dots between them.
    pub at: String,
    pub sum: String,
}

impl Key {
    pub fn of(layout: &SettingsLayout, setting: &Setting) -> Self {
        Self { at: setting.slot.path(&layout.keys).join("."), sum: setting.sum().to_string() }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    /// The id of the host that has the original.
    pub from: String,
    pub part: Part,
    #[serde(flatten)]
    pub key: Key,
    /// See [`Carried::was`](crate::settings::Carried::was).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
}

/// A ledger that cannot be used is an error, since without it our entries would pass for the user's.
pub(super) fn read(disk: &Disk, path: &Path) -> Result<(Option<String>, Vec<Row>), Diagnostic> {
    let Some(text) = disk.read_if_present(path)? else { return Ok((None, Vec::new())) };
    let (line, reason) = match serde_json::from_str::<Ledger>(text.trim_start_matches('\u{feff}')) {
        Ok(Ledger { version: VERSION, entries }) => return Ok((Some(text), entries)),
        Ok(_) => (1, "is from a newer release; update agentconv"),
        Err(error) => (error.line().max(1), "is damaged; after a merge in git, keep the lines of both sides"),
    };
    Err(Diagnostic {
        line,
        ..Diagnostic::new(Code::BrokenSettings, format!("this list of agentconv's entries {reason}"))
    })
}

/// One line for each row, so that git can merge two branches' changes.
pub(super) fn text(rows: &[Row]) -> String {
    let lines: Vec<_> =
        rows.iter().filter_map(|row| serde_json::to_string(row).ok()).map(|row| format!("\n    {row}")).collect();
    format!("{{\n  \"version\": {VERSION},\n  \"entries\": [{}\n  ]\n}}\n", lines.join(","))
}
