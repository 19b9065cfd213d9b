//! Making a record, by comparing the origin with the result. It does not matter how the result came about.

use std::ops::Range;

use strum::IntoEnumIterator;

use super::format::Record;
use super::note::{Anchor, Flag, Note, Piece, Quoting};
use super::origin::{Origin, Sum};
use super::replacements;
use super::restore::unspell;
use crate::collections::{HashMap, IndexSet};
use crate::document::{Chunk, Document, with_line_ends};
use crate::item::prompt::placeholders;
use crate::read::Reading;
use crate::role::Role;

impl Record {
    /// The record that leads from `result` back to `original`.
    pub fn between(origin: Origin, original: &Reading, result: &Reading) -> Self {
        let (old, new) = (&original.document, &result.document);
        let mut comparison = Comparison { old, new, result, notes: Vec::new(), anchor: Anchor::default() };
        comparison.fence(Piece::Opening, &old.fences.opening, &new.fences.opening);
        let mut done = (0, 0);
        for (old_index, new_index) in pairs(original, result) {
            comparison.unpaired(&old.chunks[done.0..old_index], &new.chunks[done.1..new_index]);
            comparison.paired(&old.chunks[old_index], &new.chunks[new_index]);
            done = (old_index + 1, new_index + 1);
        }
        comparison.unpaired(&old.chunks[done.0..], &new.chunks[done.1..]);
        comparison.fence(Piece::Closing, &old.fences.closing, &new.fences.closing);
        comparison.prompt();

        let mut notes = comparison.notes;
        let is_mixed = notes
            .iter_mut()
            .flat_map(Note::texts_mut)
            .any(|text| with_line_ends(text, new.line_end()) != **text || text.contains("\r\r"));
        for text in notes.iter_mut().flat_map(Note::texts_mut).filter(|text| !is_mixed && text.contains('\r')) {
            *text = with_line_ends(text, "\n").into_owned();
        }
        let mut record =
            Self { origin, host: result.host.id().to_owned(), result: Sum::of(new.text), appendix: None, notes };
        let fails = original.findings.start_failure.is_some();
        record.set(Flag::MixedLineEnds, is_mixed);
        record.set(Flag::RepeatedKeys, !old.repeated_keys.is_empty());
        record.set(Flag::Faulty, fails || original.actual() != Some(&original.item));
        record
    }
}

/// What makes an entry the same entry in another host.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Role(&'a Role),
    Key(&'a str),
}

fn identity<'a>(reading: &'a Reading, chunk: &Chunk) -> Option<Identity<'a>> {
    let (key, _) = reading.document.field_of(chunk)?;
    let role = reading.sources.iter().filter(|(_, row)| row.key == key).map(|(role, _)| role).min();
    Some(role.map_or(Identity::Key(key), Identity::Role))
}

/// The indexes of the entries that stand for each other, rising on both sides.
fn pairs(original: &Reading, result: &Reading) -> Vec<(usize, usize)> {
    let identities = |reading| {
        let reading: &Reading = reading;
        reading
            .document
            .chunks
            .iter()
            .enumerate()
            .filter_map(move |(index, chunk)| Some((identity(reading, chunk)?, index)))
    };
    let old: HashMap<_, _> = identities(original).collect();
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (identity, index) in identities(result) {
        // A chunk that has moved up past another counts as dropped and added.
        if let Some(&old_index) = old.get(&identity)
            && pairs.last().is_none_or(|&(last, _)| old_index > last)
        {
            pairs.push((old_index, index));
        }
    }
    pairs
}

struct Comparison<'a> {
    old: &'a Document<'a>,
    new: &'a Document<'a>,
    result: &'a Reading<'a>,
    notes: Vec<Note>,
    /// How far the result has been gone through.
    anchor: Anchor,
}

impl Comparison<'_> {
    fn fence(&mut self, piece: Piece, old: &Range<usize>, new: &Range<usize>) {
        let was = &self.old.text[old.clone()];
        if was != &self.new.text[new.clone()] {
            self.notes.push(Note::Piece { piece, text: was.to_owned() });
        }
    }

    fn paired(&mut self, old: &Chunk, new: &Chunk) {
        let Some((key, field)) = self.new.field_of(new) else { return };
        let was = self.old.source(old);
        self.anchor = Anchor { key: Some(key.to_owned()), lines: 0 };
        if was == self.new.source(new) {
            return;
        }
        let written = self.written(key);
        let spells = |quoting: &Quoting| {
            let entry = field.node.as_str().filter(|_| written.is_none()).and_then(|value| quoting.entry(key, value));
            entry.is_some_and(|entry| with_line_ends(&entry, self.new.line_end()) == was)
        };
        self.notes.push(match Quoting::iter().find(spells) {
            Some(quoting) => Note::Requoted { key: key.to_owned(), quoting },
            None => Note::Changed { key: key.to_owned(), written, was: was.to_owned() },
        });
    }

    /// Notes what stands between two pairs. Only comments and blank lines can be on both sides.
    fn unpaired(&mut self, mut old: &[Chunk], new: &[Chunk]) {
        let last: HashMap<_, _> = old.iter().map(|chunk| (self.old.source(chunk), chunk.span.start)).collect();
        for chunk in new {
            let text = self.new.source(chunk);
            if let Some((key, _)) = self.new.field_of(chunk) {
                self.notes.push(Note::New { key: key.to_owned(), written: self.written(key) });
                self.anchor = Anchor { key: Some(key.to_owned()), lines: 0 };
                continue;
            }
            let is_ahead = old.first().zip(last.get(text)).is_some_and(|(next, &at)| next.span.start <= at);
            match is_ahead.then(|| old.iter().position(|chunk| self.old.source(chunk) == text)).flatten() {
                Some(index) => {
                    self.drop_all(&old[..index]);
                    old = &old[index + 1..];
                }
                None => self.notes.push(Note::Added { anchor: self.anchor.clone(), text: text.to_owned() }),
            }
            self.anchor.lines += 1;
        }
        self.drop_all(old);
    }

    fn drop_all(&mut self, chunks: &[Chunk]) {
        self.notes.extend(
            chunks
                .iter()
                .map(|chunk| Note::Dropped { anchor: self.anchor.clone(), text: self.old.source(chunk).to_owned() }),
        );
    }

    /// A name depends on the other files, and a model on the user's flags, so both are written down.
    fn written(&self, key: &str) -> Option<String> {
        let role = self.result.host.roles_of(key).find(|role| matches!(role, Role::Name | Role::Model))?;
        self.result.item.text(role).map(str::to_owned)
    }

    fn prompt(&mut self) {
        let (old, new) = (self.old.body(), self.new.body());
        if old == new {
            return;
        }
        let both = placeholders(old).zip(placeholders(new));
        let differing = both.filter(|((was, word), (is, _))| was.len() == word.len() + 3 && is.len() != was.len());
        let spellings: IndexSet<_> = differing.map(|(_, (is, _))| &new[is]).collect();
        let text = Vec::from_iter(spellings).join(" ") + "\n";
        let restored = unspell(new, &text);
        let Some(ending) = restored.strip_prefix(old) else {
            return self.notes.extend(replacements::between(old, new).into_iter().map(Note::Replaced));
        };
        if text.len() > 1 {
            self.notes.push(Note::Piece { piece: Piece::Placeholders, text });
        }
        if !ending.is_empty() {
            self.notes.push(Note::Piece { piece: Piece::Ending, text: ending.to_owned() });
        }
    }
}
