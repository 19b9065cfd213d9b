//! The syntax of files. This module itself is a Markdown file with frontmatter, read for what its text plainly says.
//! [`container`] has the other syntaxes.
//!
//! Frontmatter that is not valid YAML still gives fields: each entry is parsed alone, and one that
//! fails even so is taken as text. What a host makes of the same file is for `read::loader` to say.

mod calls;
mod chunk;
pub(crate) mod code_fences;
pub(crate) mod commented;
pub(crate) mod container;
mod data_file;
pub(crate) mod edit;
pub(crate) mod emit;
mod fences;
mod json;
pub(crate) mod list;
mod mend;
pub(crate) mod merge;
pub(crate) mod toml;
pub(crate) mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub(crate) use self::chunk::{Chunk, ChunkKind, key_of};
pub(crate) use self::data_file::DataFile;
pub(crate) use self::fences::Fences;
pub(crate) use self::yaml::{Field, Fields, Kind, Node};
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic};

/// A string as it is, and any other value as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Every text in `value`, at any depth.
pub(crate) fn texts_in(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// The largest file that is read.
pub(crate) const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the file has no frontmatter")]
    NoFrontmatter,
    #[error("the frontmatter is never closed; add a line with `---` after its last field")]
    Unclosed,
    #[error("a line ends in a carriage return alone; save the file with LF or CRLF line ends")]
    BareReturn { at: usize },
    #[error("the frontmatter holds a NUL character")]
    Nul { at: usize },
    #[error("the file is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Limit(yaml::Error),
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        use Error::*;
        let message = error.to_string();
        match error {
            NoFrontmatter => Self::new(Code::NotAnAgent, message),
            TooLarge | Limit(_) => Self::new(Code::TooLarge, message),
            Unclosed => Self::new(Code::BrokenFrontmatter, message),
            BareReturn { at } | Nul { at } => Self::new(Code::BrokenFrontmatter, message).at(at..at),
        }
    }
}

/// How far an entry's text can be trusted to mean its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Soundness {
    /// Valid YAML that means the same wherever it stands.
    Sound,
    /// It has a clear value, but leans on an alias, a tag, a repeated key or its neighbours.
    Fragile,
    /// Not YAML: its value is its text.
    Guessed,
}

#[derive(Debug)]
pub(crate) struct Document<'a> {
    pub text: &'a str,
    pub fences: Fences,
    pub chunks: Vec<Chunk>,
    pub fields: Fields,
    /// Why the frontmatter as a whole is not valid YAML, and where.
    pub invalid: Option<(String, usize)>,
    /// Where a key is stated for the second time.
    pub repeated_keys: Vec<usize>,
    /// Where the first merge key of valid YAML stands.
    pub merge_key: Option<usize>,
    /// The chunk that states each field. A field that came through a merge key or from a root
    /// mapping in braces has none.
    entries: HashMap<String, (usize, Soundness)>,
}

impl<'a> Document<'a> {
    /// `is_field` tells the keys that end a description which runs over unindented lines.
    pub fn parse(text: &'a str, is_field: &dyn Fn(&str) -> bool) -> Result<Self, Error> {
        Self::between(Fences::find(text)?, text, is_field)
    }

    /// The same for a file that needs no frontmatter. Unless it opens with one, all of it is the body.
    pub fn parse_optional(text: &'a str, is_field: &dyn Fn(&str) -> bool) -> Result<Self, Error> {
        let opens_with_fence = text.trim_start_matches('\u{feff}').trim_start().starts_with("---");
        let fences = match opens_with_fence.then(|| Fences::find(text)) {
            None | Some(Err(Error::NoFrontmatter)) => Fences::absent(text),
            Some(found) => found?,
        };
        Self::between(fences, text, is_field)
    }

    fn between(fences: Fences, text: &'a str, is_field: &dyn Fn(&str) -> bool) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let (start, source) = (fences.frontmatter.start, &text[fences.frontmatter.clone()]);
        if let Some(at) = memchr::memchr(0, source.as_bytes()) {
            return Err(Error::Nul { at: start + at });
        }
        if let Some(at) = memchr::memchr_iter(b'\r', source.as_bytes()).find(|at| !source[at + 1..].starts_with('\n')) {
            return Err(Error::BareReturn { at: start + at });
        }
        let mut document = Self {
            text,
            chunks: chunk::cut(text, fences.frontmatter.clone()),
            fences,
            fields: Fields::default(),
            invalid: None,
            repeated_keys: Vec::new(),
            merge_key: None,
            entries: HashMap::default(),
        };
        match parse_as_hosts_do(source, start, true) {
            Ok(tree) => document.adopt(tree),
            Err(yaml::Error::Invalid { reason, at }) => {
                document.invalid = Some((reason, at));
                chunk::join_description(&mut document.chunks, is_field);
                document.read_entries_alone()?;
            }
            Err(limit) => return Err(Error::Limit(limit)),
        }
        Ok(document)
    }

    fn adopt(&mut self, tree: yaml::Tree) {
        let chunk_at = |offset: usize| self.chunks.partition_point(|chunk| chunk.span.end <= offset);
        let nested_repeats = tree
            .repeated_keys
            .iter()
            .filter(|&&at| self.chunks.get(chunk_at(at)).is_some_and(|chunk| chunk.span.start != at));
        let fragile: HashSet<_> = tree.indirections.iter().chain(nested_repeats).map(|&at| chunk_at(at)).collect();
        for (key, field) in &tree.fields {
            let index = chunk_at(field.key_span.start);
            if let Some(chunk) = self
                .chunks
                .get(index)
                .filter(|chunk| chunk.span.start == field.key_span.start && chunk.key() == Some(key))
            {
                let is_fragile = fragile.contains(&index) || keeps_blank_lines(&self.text[chunk.span.clone()]);
                self.entries
                    .insert(key.clone(), (index, if is_fragile { Soundness::Fragile } else { Soundness::Sound }));
            }
        }
        (self.fields, self.repeated_keys, self.merge_key) = (tree.fields, tree.repeated_keys, tree.merge_key);
    }

    fn read_entries_alone(&mut self) -> Result<(), Error> {
        let mut merged = Fields::default();
        for (index, chunk) in self.chunks.iter().enumerate() {
            let Some(key) = chunk.key() else { continue };
            let (start, source) = (chunk.span.start, &self.text[chunk.span.clone()]);
            let untabbed = source.replace("\n\t", "\n ");
            let (field, soundness) = match parse_as_hosts_do(&untabbed, start, true) {
                Ok(mut tree) if tree.fields.len() == 1 && tree.fields.contains_key(key) => {
                    let is_sound = untabbed == source
                        && tree.indirections.is_empty()
                        && tree.repeated_keys.is_empty()
                        && !keeps_blank_lines(source);
                    let Some((_, field)) = tree.fields.pop() else { continue };
                    (field, if is_sound { Soundness::Sound } else { Soundness::Fragile })
                }
                Ok(tree) if tree.merge_key == Some(start) => {
                    self.merge_key.get_or_insert(start);
                    merged.extend(tree.fields);
                    continue;
                }
                Ok(_) | Err(yaml::Error::Invalid { .. }) => (guess(source, key, start), Soundness::Guessed),
                Err(limit) => return Err(Error::Limit(limit)),
            };
            if self.fields.insert(key.to_owned(), field).is_some() {
                self.repeated_keys.push(start);
            }
            self.entries.insert(key.to_owned(), (index, soundness));
        }
        for (key, field) in merged {
            self.fields.entry(key).or_insert(field);
        }
        Ok(())
    }

    pub fn frontmatter(&self) -> &'a str {
        &self.text[self.fences.frontmatter.clone()]
    }

    pub fn body(&self) -> &'a str {
        &self.text[self.fences.body.clone()]
    }

    pub fn source(&self, chunk: &Chunk) -> &'a str {
        &self.text[chunk.span.clone()]
    }

    /// The line end that new lines get.
    pub fn line_end(&self) -> &'static str {
        line_end(self.text, &self.fences)
    }

    /// The chunk that gives `key` its value.
    pub fn entry(&self, key: &str) -> Option<&Chunk> {
        self.chunks.get(self.entries.get(key)?.0)
    }

    /// The key and field that `chunk` states, unless a later chunk repeats the key.
    pub fn field_of(&self, chunk: &Chunk) -> Option<(&str, &Field)> {
        let (key, field) = self.fields.get_key_value(chunk.key()?)?;
        (self.entry(key)?.span == chunk.span).then_some((key, field))
    }

    /// What follows the key's colon, if that is one line which YAML takes for something other than a text.
    pub fn as_typed(&self, key: &str) -> Option<&'a str> {
        self.fields.get(key).filter(|field| field.node.as_str().is_none())?;
        Some(self.source(self.entry(key)?).split_once(':')?.1.trim()).filter(|text| !text.contains('\n'))
    }

    pub fn soundness(&self, key: &str) -> Soundness {
        self.entries.get(key).map_or(Soundness::Fragile, |&(_, soundness)| soundness)
    }

    /// Whether the entry can be copied into any frontmatter as it is written.
    pub fn is_portable(&self, key: &str) -> bool {
        self.soundness(key) == Soundness::Sound
            && self.entry(key).is_some_and(|chunk| !self.source(chunk).contains("---"))
    }

    /// Whether the fences are two lines of three hyphens, with nothing above them.
    pub fn has_plain_fences(&self) -> bool {
        let is_plain = |part: &Range<usize>| matches!(&self.text[part.clone()], "---\n" | "---\r\n");
        is_plain(&self.fences.opening)
            && is_plain(&self.fences.closing)
            && self.text[..self.fences.closing.start].ends_with('\n')
    }
}

/// Parses YAML, and also refuses what the hosts' parsers refuse: a quoted text or a list in
/// brackets that goes on in the first column.
pub(crate) fn parse_as_hosts_do(source: &str, base: usize, merge_keys: bool) -> Result<yaml::Tree, yaml::Error> {
    let tree = yaml::parse(source, base, merge_keys)?;
    let starts: HashSet<_> =
        tree.fields.values().map(|field| field.key_span.start).chain(tree.repeated_keys.iter().copied()).collect();
    let is_block = tree.fields.values().any(|field| {
        field.key_span.start == base || source.as_bytes().get(field.key_span.start - base - 1) == Some(&b'\n')
    });
    let is_outdented = |&(at, line): &(usize, &str)| {
        !line.starts_with([' ', '\t', '\r', '\n', '#', '-', ']', '}', '?', ':', '&', '!'])
            && key_of(line).is_none()
            && !starts.contains(&(base + at))
    };
    match lines(source, 0..source.len())
        .find(is_outdented)
        .filter(|_| is_block && !source.trim_start().starts_with('{'))
    {
        Some((at, _)) => {
            Err(yaml::Error::Invalid { reason: "a value goes on without indentation".to_owned(), at: base + at })
        }
        None => Ok(tree),
    }
}

/// Whether the entry is a block scalar that takes in the blank lines after it.
fn keeps_blank_lines(entry: &str) -> bool {
    entry.contains("|+") || entry.contains(">+")
}

/// The field of an entry that is not YAML: indented lines are folded, as YAML would fold them.
fn guess(source: &str, key: &str, start: usize) -> Field {
    let after_key = source.find(key).map_or(0, |at| at + key.len());
    let value = source[after_key..].split_once(':').map_or("", |(_, value)| value).trim_start();
    let at = start + source.len() - value.len();
    let runs_on = value.lines().skip(1).any(|line| line.starts_with(|first: char| !first.is_whitespace()));
    let text = if runs_on {
        value.trim_end().replace("\r\n", "\n")
    } else {
        value.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    };
    let unquoted = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
    Field {
        key_span: start..start + after_key,
        node: Node::scalar(unquoted.unwrap_or(&text), at..at + value.trim_end().len()),
    }
}

/// The lines of `range`, with their offsets and their line ends.
pub(crate) fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    let (mut start, end) = (range.start, range.end);
    // The standard library's search is several times slower on lines of usual length.
    std::iter::from_fn(move || {
        let rest = text.get(start..end).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |at| at + 1);
        start += length;
        Some((start - length, &rest[..length]))
    })
}

pub(crate) fn line_end(text: &str, fences: &Fences) -> &'static str {
    let first = if fences.are_absent() { text.split_inclusive('\n').next() } else { text.get(fences.opening.clone()) };
    if first.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

/// `text` with every line ending in `line_end`.
pub(crate) fn with_line_ends<'t>(text: &'t str, line_end: &str) -> Cow<'t, str> {
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    let unix = if has_returns { Cow::Owned(text.replace("\r\n", "\n")) } else { Cow::Borrowed(text) };
    if line_end == "\n" { unix } else { Cow::Owned(unix.replace('\n', line_end)) }
}

/// The field at a dotted path, such as `runConfig.max_turns`.
pub(crate) fn lookup<'f>(fields: &'f Fields, path: &str) -> Option<&'f Field> {
    let key = top_key(path);
    let field = fields.get(key)?;
    path.get(key.len() + 1..).map_or(Some(field), |rest| lookup(field.node.fields()?, rest))
}

/// The top-level key of a dotted path.
pub(crate) fn top_key(path: &str) -> &str {
    &path[..path.bytes().position(|byte| byte == b'.').unwrap_or(path.len())]
}

/// The line end that new lines get in a file without fences.
pub(crate) fn line_end_in(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
