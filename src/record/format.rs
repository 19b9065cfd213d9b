//! A record as lines of text: finding it in a file, and adding it to one.

use std::ops::Range;

use super::appendix::Appendix;
use super::note::{Flag, Note};
use super::origin::{Origin, Place, Sum};
use super::replacements::MOST_REPLACEMENTS;
use super::words;
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Document, Fences, line_end, lines, with_line_ends};

/// A record states the first version that has all of its notes, so that older releases read what they can.
const NEWEST_VERSION: u32 = 3;
pub(super) const HEADER: &str = "# agentconv ";
const NOTE: &str = "# | ";

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub origin: Origin,
    /// The host that the file is for.
    pub host: String,
    /// Of the file as it was written, without its record and its appendix.
    pub result: Sum,
    pub appendix: Option<Appendix>,
    pub(super) notes: Vec<Note>,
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
        Self::take_out(text, true)
    }

    pub(super) fn take_out(text: &str, needs_check: bool) -> Result<Option<Self>, Diagnostic> {
        let Ok(fences) = Fences::find(text) else { return Ok(None) };
        let frontmatter = lines(text, fences.frontmatter.clone());
        let headers: Vec<_> = frontmatter.filter(|(_, line)| version(line).is_some()).collect();
        let Some((&(start, header), earlier)) = headers.split_last() else { return Ok(None) };
        let span = start..start + header.trim_end().len();
        let ignored = |reason| {
            Diagnostic::new(Code::RecordIgnored, format!("the record {reason}, so it is ignored")).at(span.clone())
        };
        if version(header).is_none_or(|version| version > NEWEST_VERSION) {
            return Err(ignored("is from a newer release of agentconv"));
        }
        // A merge in git that keeps both sides leaves two records of one original.
        let origin =
            |line: &str| Record::parse(line, &[]).map(|record| (record.origin.host, record.origin.place, record.host));
        if earlier.iter().any(|(_, other)| origin(other).is_some_and(|other| Some(other) == origin(header))) {
            return Err(ignored("is there twice, as after a merge that kept both sides"));
        }
        // People add fields below and amid the record.
        let below = lines(text, start + header.len()..fences.frontmatter.end).map(|(_, line)| line);
        let (notes, others): (Vec<_>, Vec<_>) = below.partition(|line| line.starts_with(NOTE));
        let parsed = Record::parse(header, &notes).filter(|_| !needs_check || passes_check(header, &notes));
        let mut record = parsed.ok_or_else(|| ignored("is damaged"))?;
        let mut bare = [&text[..start], &others.concat(), &text[fences.frontmatter.end..]].concat();
        if let Some(appendix) = &mut record.appendix {
            appendix.take_from(&mut bare);
        }
        Ok(Some(Self { record, bare, span }))
    }

    /// The file as it would be without the record's lines.
    pub fn without_record(&self) -> String {
        let line_end = Fences::find(&self.bare).map_or("\n", |fences| line_end(&self.bare, &fences));
        self.record.appendix.iter().fold(self.bare.clone(), |file, appendix| appendix.after(file, line_end))
    }

    pub fn is_edited(&self) -> bool {
        Sum::of(&self.bare) != self.record.result
    }

    /// The appendix, if someone has typed between its marks.
    pub fn edited_appendix(&self) -> Option<&Appendix> {
        self.record.appendix.as_ref().filter(|appendix| appendix.is_edited())
    }

    /// Whether the file has edits that the origin's own file lacks, made here or on an earlier host.
    pub fn is_ahead(&self) -> bool {
        self.is_edited() || self.record.has(Flag::Ahead)
    }
}

impl Record {
    fn parse(header: &str, lines: &[&str]) -> Option<Self> {
        let (words, None) = words::parse(header.trim_end().split_once(": ")?.1)? else { return None };
        let [origin, place, source, "->", host, result, _check] =
            words.iter().map(String::as_str).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let mut notes: Vec<_> =
            lines.iter().map(|line| Note::parse(line[NOTE.len()..].trim_end())).collect::<Option<_>>()?;
        let mut place = Place::parse(place);
        if let Some(&Note::Project(sum)) = notes.last() {
            place.project = notes.pop().map(|_| sum);
        }
        let appendix = match notes.last() {
            Some(&Note::Appendix(sum)) => notes.pop().map(|_| Appendix::noted(sum)),
            _ => None,
        };
        let origin = Origin { host: origin.to_owned(), place, sum: Sum::parse(source)? };
        let replacements = notes.iter().filter(|note| matches!(note, Note::Replaced(_))).count();
        let record = Self { origin, host: host.to_owned(), result: Sum::parse(result)?, appendix, notes };
        (replacements <= MOST_REPLACEMENTS).then_some(record)
    }

    /// The header without its check, and the lines below it.
    fn spell(&self) -> (String, String) {
        let Self { origin: Origin { host: origin, place, sum }, host, result, appendix, notes } = self;
        let appendix = appendix.as_ref().map(|appendix| Note::Appendix(appendix.written));
        let project = place.project.map(Note::Project);
        let notes = || notes.iter().chain(&appendix).chain(&project);
        let version = notes().map(Note::version).max().unwrap_or(1);
        let title = format!("{HEADER}{version}: {origin} {} {sum} -> {host} {result}", place.spell());
        (title, notes().map(|note| format!("{NOTE}{note}\n")).collect())
    }

    /// `bare` with this record at the end of its frontmatter, and the appendix at the end of its prompt.
    pub fn added_to(&self, bare: &str) -> String {
        let Ok(fences) = Fences::find(bare) else { return bare.to_owned() };
        let ((title, notes), (head, rest)) = (self.spell(), bare.split_at(fences.frontmatter.end));
        let separator = if head.ends_with('\n') { "" } else { "\n" };
        let lines = format!("{separator}{title} {}\n{notes}", check(&title, &notes));
        let line_end = line_end(bare, &fences);
        let file = [head, &with_line_ends(&lines, line_end), rest].concat();
        self.appendix.iter().fold(file, |file, appendix| appendix.after(file, line_end))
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

fn passes_check(header: &str, lines: &[&str]) -> bool {
    let notes: String = lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect();
    header.trim_end().rsplit_once(' ').is_some_and(|(title, stated)| stated == check(title, &notes))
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
