//! The record: comments at the end of a converted file's frontmatter that remember the way back.
//!
//! `docs/round-trip.md` gives the format, which every later release has to read. A record is
//! untrusted input. This module only reads, writes and replays it; `convert` decides what to believe.

mod compare;
pub(crate) mod kept;
mod note;
mod restore;
mod words;

use std::fmt;
use std::ops::Range;
use std::path::Path;

pub(crate) use self::note::Flag;
use self::note::Note;
pub(crate) use self::restore::Overrides;
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Document, Fences, lines, with_line_ends};
use crate::files::stays_inside;
use crate::host::Level;

const VERSION: u32 = 1;
const HEADER: &str = "# agentconv ";
const NOTE: &str = "# | ";

/// A checksum of a text, whatever its line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sum(u32);

impl Sum {
    pub fn of(text: &str) -> Self {
        Self::of_bytes(with_line_ends(text, "\n").as_bytes())
    }

    /// Of content whose every byte counts.
    pub fn of_bytes(content: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(content) as u32)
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
}

impl Place {
    pub fn new(level: Option<Level>, relative: &Path) -> Self {
        let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
        Self { level, path: parts.map(|parts| parts.join("/")).filter(|path| !path.is_empty()) }
    }

    /// The path, if it names a Markdown file and cannot leave the folder that it is joined to.
    pub fn path(&self) -> Option<&Path> {
        let path = Path::new(self.path.as_ref().filter(|path| !path.contains('\0'))?);
        let is_markdown = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        (stays_inside(path) && is_markdown).then_some(path)
    }

    fn parse(word: &str) -> Self {
        let Some((level, path)) = word.split_once(':') else { return Self::default() };
        Self { level: level.parse().ok(), path: Some(path.to_owned()) }
    }

    fn spell(&self) -> String {
        let level = self.level.map_or("file", Into::into);
        self.path.as_ref().map_or_else(|| "-".to_owned(), |path| words::spell(&format!("{level}:{path}")))
    }
}

/// The file that a chain of conversions began with.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub host: String,
    pub place: Place,
    /// Of that file, when it was last in step with this one.
    pub sum: Sum,
}

impl Origin {
    /// Whether both can be one file, at the same or at different times.
    pub fn is_at(&self, other: &Self) -> bool {
        let levels = self.place.level.zip(other.place.level);
        self.host == other.host && self.place.path == other.place.path && levels.is_none_or(|(one, other)| one == other)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub origin: Origin,
    /// The host that the file is for.
    pub host: String,
    /// Of the file as it was written, without its record.
    result: Sum,
    notes: Vec<Note>,
}

/// A record and the text around it.
pub(crate) struct Recorded {
    pub record: Record,
    pub bare: String,
    /// The header's line in the file.
    pub span: Range<usize>,
}

impl Recorded {
    /// Takes the record out of `text`. It fails with a warning if there is one that cannot be used.
    pub fn find(text: &str) -> Result<Option<Self>, Diagnostic> {
        let Ok(fences) = Fences::find(text) else { return Ok(None) };
        let frontmatter = lines(text, fences.frontmatter.clone());
        let Some((start, header)) = frontmatter.filter(|(_, line)| version(line).is_some()).last() else {
            return Ok(None);
        };
        let span = start..start + header.trim_end().len();
        let ignored = |reason| {
            Diagnostic::new(Code::RecordIgnored, format!("the record {reason}, so it is ignored")).at(span.clone())
        };
        if version(header) != Some(VERSION) {
            return Err(ignored("is from a newer release of agentconv"));
        }
        // People add fields below and amid the record.
        let below = lines(text, start + header.len()..fences.frontmatter.end).map(|(_, line)| line);
        let (notes, others): (Vec<_>, Vec<_>) = below.partition(|line| line.starts_with(NOTE));
        let record = Record::parse(header, &notes).ok_or_else(|| ignored("is damaged"))?;
        let bare = [&text[..start], &others.concat(), &text[fences.frontmatter.end..]].concat();
        Ok(Some(Self { record, bare, span }))
    }

    pub fn is_edited(&self) -> bool {
        Sum::of(&self.bare) != self.record.result
    }

    /// Whether the file has edits that the origin's own file lacks, made here or on an earlier host.
    pub fn is_ahead(&self) -> bool {
        self.is_edited() || self.record.has(Flag::Ahead)
    }
}

impl Record {
    fn parse(header: &str, lines: &[&str]) -> Option<Self> {
        let (words, None) = words::parse(header.trim_end().split_once(": ")?.1)? else { return None };
        let [origin, place, source, "->", host, result, check] =
            words.iter().map(String::as_str).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let record = Self {
            origin: Origin { host: origin.to_owned(), place: Place::parse(place), sum: Sum::parse(source)? },
            host: host.to_owned(),
            result: Sum::parse(result)?,
            notes: lines.iter().map(|line| Note::parse(line[NOTE.len()..].trim_end())).collect::<Option<_>>()?,
        };
        let (title, notes) = record.spell();
        (check == self::check(&title, &notes)).then_some(record)
    }

    /// The header without its check, and the lines below it.
    fn spell(&self) -> (String, String) {
        let Self { origin: Origin { host: origin, place, sum }, host, result, notes } = self;
        let title = format!("{HEADER}{VERSION}: {origin} {} {sum} -> {host} {result}", place.spell());
        (title, notes.iter().map(|note| format!("{NOTE}{note}\n")).collect())
    }

    /// `result` with this record at the end of its frontmatter.
    pub fn added_to(&self, result: &Document) -> String {
        let (title, notes) = self.spell();
        let end = result.fences.frontmatter.end;
        let separator = if result.text[..end].ends_with('\n') { "" } else { "\n" };
        result.apply(vec![result.splice(end..end, &format!("{separator}{title} {}\n{notes}", check(&title, &notes)))])
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.notes.contains(&Note::Flag(flag))
    }

    pub fn set(&mut self, flag: Flag, holds: bool) {
        self.notes.retain(|note| *note != Note::Flag(flag));
        self.notes.extend(holds.then_some(Note::Flag(flag)));
    }

    /// The keys whose entries were not copied from the origin. Each has the value that it was
    /// written with, if that was a choice and cannot be worked out again.
    pub fn written(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.notes.iter().filter_map(|note| match note {
            Note::Changed { key, written, .. } | Note::New { key, written } => Some((key.as_str(), written.as_deref())),
            Note::Requoted { key, .. } => Some((key.as_str(), None)),
            _ => None,
        })
    }
}

/// Tells a record that was cut short or changed from a whole one.
fn check(title: &str, notes: &str) -> String {
    format!("({:04x})", Sum::of(&format!("{title}\n{notes}")).0 & 0xffff)
}

fn version(line: &str) -> Option<u32> {
    line.strip_prefix(HEADER)?.split_once(':')?.0.parse().ok()
}

/// Where the first record starts. It may be one that cannot be used.
pub(crate) fn start(document: &Document) -> Option<usize> {
    lines(document.text, document.fences.frontmatter.clone())
        .find(|(_, line)| version(line).is_some())
        .map(|(at, _)| at)
}

/// Whether a line at or below [`start`] belongs to a record.
pub(crate) fn owns(line: &str) -> bool {
    line.starts_with(NOTE) || version(line).is_some()
}
