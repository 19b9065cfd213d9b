//! Our lines in git's local `info/exclude`, which keep the results of private files out of commits.
//!
//! Each stands below a comment that marks it as ours. `docs/reference/formats.md` gives the format.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::content::Content;
use super::mode::Mode;
use super::staging::{Staged, TEMPORARY_NAMES, temporaries_in};
use crate::collections::HashSet;
use crate::files::{self, parent};
use crate::parallel::lock;

const MARK: &str = "# agentconv keeps this file private";

pub(super) struct ExcludeFile {
    root: PathBuf,
    path: PathBuf,
    /// The comment above each line. It names a linked work tree, since each has files of its own.
    mark: String,
    lines: Mutex<Option<Lines>>,
}

#[derive(Default)]
struct Lines {
    present: HashSet<String>,
    /// Those whose files this run has found to hold nothing private any more.
    released: HashSet<String>,
    /// Whether the file's last line lacks its line end.
    is_open: bool,
}

impl ExcludeFile {
    pub fn new(root: &Path, git_folder: &Path, work_tree: Option<&OsStr>) -> Self {
        let mark = match work_tree {
            Some(name) => format!("{MARK} in the work tree {name:?}"),
            None => MARK.to_owned(),
        };
        Self { root: root.to_owned(), path: git_folder.join("info/exclude"), mark, lines: Mutex::default() }
    }

    fn lines(&self) -> MutexGuard<'_, Option<Lines>> {
        let mut lines = lock(&self.lines);
        if lines.is_none() {
            let text = String::from_utf8_lossy(&fs::read(&self.path).unwrap_or_default()).into_owned();
            let below_marks = text.lines().zip(text.lines().skip(1)).filter(|(above, _)| *above == self.mark);
            let present = below_marks.map(|(_, line)| line.to_owned()).collect();
            *lines = Some(Lines { present, is_open: !text.is_empty() && !text.ends_with('\n'), ..Lines::default() });
        }
        lines
    }

    pub fn has(&self, path: &Path) -> bool {
        self.lines().as_ref().is_some_and(|it| !it.present.is_empty() && it.present.contains(&self.line_for(path)))
    }

    /// The pattern that matches `path` alone. A line cannot hold a line break, for which any character stands.
    pub fn line_for(&self, path: &Path) -> String {
        let relative = files::bytes_with_slashes(path.strip_prefix(&self.root).unwrap_or(path));
        let mut line = String::from("/");
        for chunk in relative.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\n' | '\r' => line.push('?'),
                    '*' | '?' | '[' | '\\' | ' ' => line.extend(['\\', character]),
                    _ => line.push(character),
                }
            }
            line += &"?".repeat(chunk.invalid().len());
        }
        line
    }

    /// The pattern for what a run that is killed would leave in `folder`.
    pub fn line_for_temporaries(&self, folder: &Path) -> String {
        format!("{}/{TEMPORARY_NAMES}", self.line_for(folder).trim_end_matches('/'))
    }

    /// A preview only remembers the line.
    pub fn add(&self, line: String, is_real: bool) -> io::Result<()> {
        let mut lines = self.lines();
        let lines = lines.get_or_insert_default();
        lines.released.remove(&line);
        if is_real && !lines.present.contains(&line) {
            let start = if lines.is_open { "\n" } else { "" };
            fs::create_dir_all(parent(&self.path))?;
            let mut file = OpenOptions::new().create(true).append(true).open(&self.path)?;
            // A write that fails may leave half a line.
            lines.is_open = true;
            file.write_all(format!("{start}{}\n{line}\n", self.mark).as_bytes())?;
            lines.is_open = false;
        }
        lines.present.insert(line);
        Ok(())
    }

    pub fn release(&self, path: &Path) {
        if self.has(path) {
            self.lines().get_or_insert_default().released.insert(self.line_for(path));
        }
    }

    /// Takes out the lines that were released, and those whose files are gone.
    pub fn tidy(&self) -> io::Result<()> {
        let Lines { present, mut released, .. } = self.lines().take().unwrap_or_default();
        released.extend(present.into_iter().filter(|line| !self.matches_a_file(line)));
        if released.is_empty() {
            return Ok(());
        }
        let old = fs::read_to_string(&self.path)?;
        let (mut new, mut lines) = (String::new(), old.split_inclusive('\n').peekable());
        while let Some(line) = lines.next() {
            let is_released = |next: &&str| released.contains(next.trim_end_matches(['\r', '\n']));
            if line.trim_end() != self.mark || lines.next_if(is_released).is_none() {
                new += line;
            }
        }
        Staged::over(&self.path, &new.into(), Mode::FILE)?.replace(&Content::Text(old))
    }

    /// In doubt, it does.
    fn matches_a_file(&self, line: &str) -> bool {
        let folder = line.strip_suffix(TEMPORARY_NAMES);
        let Some(relative) = unescaped(folder.unwrap_or(line).trim_start_matches('/')) else { return true };
        let path = self.root.join(relative);
        if folder.is_some() { temporaries_in(&path).next().is_some() } else { fs::symlink_metadata(path).is_ok() }
    }
}

/// None if the pattern does not tell the whole name.
fn unescaped(pattern: &str) -> Option<String> {
    let (mut name, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => name.push(characters.next()?),
            '?' | '*' => return None,
            _ => name.push(character),
        }
    }
    Some(name)
}
