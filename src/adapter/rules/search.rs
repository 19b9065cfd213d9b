//! Whether a search would show certain files. Where that cannot be told, it would.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::RegexBuilder;
use serde_json::Value;
use walkdir::WalkDir;

use crate::encoding::rule_lists::choices_in;
use crate::host::protocol::SearchRow;
use crate::item::policy::{Anchor, PathPattern};

/// A larger file is not read, and may match.
const LARGEST_FILE: u64 = 16 << 20;

pub(super) struct Search<'s> {
    folder: PathBuf,
    /// The names of the files that it looks at, unless it looks at all.
    names: Option<PathPattern>,
    /// The regular expression for their text. Without one, it shows their names.
    text: Option<&'s str>,
    depth: usize,
}

impl<'s> Search<'s> {
    pub fn of(row: &SearchRow, input: &'s Value, folder: PathBuf) -> Self {
        let stated = |key: &Option<String>| input[key.as_ref()?].as_str().filter(|text| !text.is_empty());
        // A pattern that excludes, or that leaves the folder, narrows nothing for sure.
        let globs = stated(&row.names)
            .filter(|it| !it.starts_with(['!', '/']) && !it.contains(".."))
            .and_then(|it| choices_in(it.trim_start_matches("./")));
        let names = globs.map(|globs| PathPattern {
            anchor: Anchor::Here,
            globs,
            any_depth: true,
            with_contents: true,
            any_case: true,
            is_exception: false,
        });
        let depth = if row.names.is_none() && row.text.is_none() { 1 } else { usize::MAX };
        Self { folder, names, text: stated(&row.text), depth }
    }

    pub fn finds_any(&self, is_wanted: impl Fn(&Path) -> bool) -> bool {
        let entries = WalkDir::new(&self.folder).min_depth(1).max_depth(self.depth).into_iter();
        let files =
            entries.filter_entry(|entry| entry.file_name() != ".git").flatten().filter(|it| !it.file_type().is_dir());
        let is_looked_at = |path: &Path| {
            self.names.as_ref().is_none_or(|it| it.matches(path.strip_prefix(&self.folder).unwrap_or(path)))
        };
        files
            .map(walkdir::DirEntry::into_path)
            .any(|path| is_wanted(&path) && is_looked_at(&path) && self.matches_text_of(&path))
    }

    fn matches_text_of(&self, path: &Path) -> bool {
        let Some(pattern) = self.text else { return true };
        let Ok(metadata) = fs::metadata(path) else { return false };
        if !metadata.is_file() || metadata.len() > LARGEST_FILE {
            return metadata.is_file();
        }
        let Ok(bytes) = fs::read(path) else { return false };
        // This engine knows letter case and classes only in ASCII, and the host may use grep's older syntax.
        let is_unsure = !pattern.is_ascii() || (!bytes.is_ascii() && pattern.contains(['\\', '[']));
        let regex = RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).crlf(true).build();
        is_unsure || regex.map_or(true, |regex| regex.is_match(&String::from_utf8_lossy(&bytes)))
    }
}
