//! Replaying a record on the file that holds it.

use std::borrow::Cow;

use super::format::Record;
use super::note::{Anchor, Flag, Note, Piece};
use super::replacements;
use super::replacements::Replacement;
use crate::collections::{HashMap, HashSet};
use crate::document::edit::{Splice, apply};
use crate::document::{Chunk, Document, key_of, with_line_ends};
use crate::item::prompt::placeholders;

/// Texts that take the place of entries, by key, whatever the record says of those.
pub(crate) type Overrides<'a> = HashMap<&'a str, Cow<'a, str>>;

impl Record {
    /// The origin of `document`, which is the file without its record.
    ///
    /// Whatever no note speaks of is copied. So an edit there arrives as it was typed, unless
    /// `overrides` has it in the origin's words, and an edit to a noted entry does not arrive.
    pub fn restore(&self, document: &Document, overrides: &Overrides) -> String {
        let replay = Replay::new(self, document, overrides);
        let (text, fences) = (document.text, &document.fences);
        let mut out = String::with_capacity(text.len());
        let opening = &text[fences.opening.clone()];
        out += opening;
        replay.frontmatter(&mut out);
        // An origin without fences needs them for a field that was typed since.
        let needs_fences = out.len() > opening.len();
        let fence = |piece| replay.piece(piece).filter(|fence| !(fence.is_empty() && needs_fences));
        out.replace_range(..opening.len(), &fence(Piece::Opening).unwrap_or(opening.into()));
        out += &fence(Piece::Closing).unwrap_or(text[fences.closing.clone()].into());
        let replacements = replay.replacements();
        if !replacements.is_empty() {
            return out + &replacements::undo(document.body(), &replacements);
        }
        let body = replay
            .piece(Piece::Placeholders)
            .map_or(document.body().into(), |spellings| unspell(document.body(), &spellings));
        out + replay.piece(Piece::Ending).and_then(|ending| body.strip_suffix(&*ending)).unwrap_or(&body)
    }

    /// The origin's entries whose counterparts have been deleted from `document`. A replay leaves them out.
    pub fn deleted_entries(&self, document: &Document) -> impl Iterator<Item = &str> {
        self.notes.iter().filter_map(|note| match note {
            Note::Changed { key, was, .. } if document.entry(key).is_none() => Some(was.as_str()),
            _ => None,
        })
    }
}

struct Replay<'a> {
    record: &'a Record,
    document: &'a Document<'a>,
    overrides: &'a Overrides<'a>,
    is_mixed: bool,
    entries: HashMap<&'a str, &'a Note>,
    added: HashMap<&'a Anchor, &'a str>,
    /// By the key above them, with the number of lines between.
    dropped: HashMap<Option<&'a str>, Vec<(usize, &'a str)>>,
}

impl<'a> Replay<'a> {
    fn new(record: &'a Record, document: &'a Document<'a>, overrides: &'a Overrides<'a>) -> Self {
        let (mut entries, mut added, mut dropped) =
            (HashMap::default(), HashMap::default(), HashMap::<_, Vec<_>>::default());
        let restated: HashSet<_> = overrides.values().flat_map(|text| text.lines().filter_map(key_of)).collect();
        // What stood below an entry that was deleted since goes below the last one that is known.
        let mut above = None;
        let is_present = |key: &Option<&str>| key.is_none_or(|key| document.entry(key).is_some());
        for note in &record.notes {
            match note {
                Note::Changed { key, .. } | Note::Requoted { key, .. } | Note::New { key, .. } => {
                    entries.insert(key.as_str(), note);
                    above = Some(Some(key.as_str())).filter(is_present).unwrap_or(above);
                }
                Note::Dropped { anchor, text } if key_of(text).is_none_or(|key| !restated.contains(key)) => {
                    above = Some(anchor.key.as_deref())
                        .filter(is_present)
                        .unwrap_or_else(|| above.or(document.fields.keys().last().map(String::as_str)));
                    dropped.entry(above).or_default().push((anchor.lines, text.as_str()));
                }
                Note::Added { anchor, text } => drop(added.insert(anchor, text.as_str())),
                _ => {}
            }
        }
        Self { record, document, overrides, is_mixed: record.has(Flag::MixedLineEnds), entries, added, dropped }
    }

    fn text(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_mixed { text.into() } else { with_line_ends(text, self.document.line_end()) }
    }

    fn piece(&self, wanted: Piece) -> Option<Cow<'a, str>> {
        self.record.notes.iter().find_map(|note| match note {
            Note::Piece { piece, text } if *piece == wanted => Some(self.text(text)),
            _ => None,
        })
    }

    fn replacements(&self) -> Vec<Replacement> {
        let with_own_line_ends = |note: &'a Note| match note {
            Note::Replaced(Replacement { new, occurrence, old }) => {
                Some(Replacement { new: self.text(new).into(), occurrence: *occurrence, old: self.text(old).into() })
            }
            _ => None,
        };
        self.record.notes.iter().filter_map(with_own_line_ends).collect()
    }

    fn frontmatter(&self, out: &mut String) {
        let mut push = |piece: &str| {
            // The origin's last entry may have had the closing fence on its line.
            if !piece.is_empty() && !out.ends_with('\n') {
                out.push_str(self.document.line_end());
            }
            out.push_str(piece);
        };
        let below = |key| self.dropped.get(&key).map_or(&[][..], Vec::as_slice).iter().peekable();
        let (mut anchor, mut dropped) = (Anchor::default(), below(None));
        for chunk in &self.document.chunks {
            let key = self.document.field_of(chunk).map(|(key, _)| key);
            while let Some((_, text)) = dropped.next_if(|(lines, _)| key.is_some() || *lines <= anchor.lines) {
                push(&self.text(text));
            }
            if let Some(key) = key {
                push(&self.entry(key, chunk));
                (anchor, dropped) = (Anchor { key: Some(key.to_owned()), lines: 0 }, below(Some(key)));
            } else {
                let source = self.document.source(chunk);
                if self.added.get(&anchor).is_none_or(|added| self.text(added) != source) {
                    push(source);
                }
                anchor.lines += 1;
            }
        }
        dropped.for_each(|(_, text)| push(&self.text(text)));
    }

    fn entry(&self, key: &str, chunk: &Chunk) -> Cow<'a, str> {
        let source = Cow::Borrowed(self.document.source(chunk));
        match (self.overrides.get(key), self.entries.get(key)) {
            (Some(text), _) => text.clone(),
            (_, Some(Note::Changed { was, .. })) => self.text(was),
            (_, Some(Note::Requoted { quoting, .. })) => {
                let entry = self.document.fields.get(key).and_then(|field| quoting.entry(key, field.node.as_str()?));
                entry.map_or(source, |entry| with_line_ends(&entry, self.document.line_end()).into_owned().into())
            }
            (_, Some(_)) => "".into(),
            (None, None) => source,
        }
    }
}

/// `body` with each of the placeholders in `spellings` as a plain `${word}`.
pub(super) fn unspell<'t>(body: &'t str, spellings: &str) -> Cow<'t, str> {
    let spellings: HashSet<_> = placeholders(spellings).map(|(span, _)| &spellings[span]).collect();
    let respelled = placeholders(body).filter(|(span, _)| spellings.contains(&body[span.clone()]));
    let splices: Vec<_> = respelled.map(|(range, word)| Splice { range, text: format!("${{{word}}}") }).collect();
    if splices.is_empty() { body.into() } else { apply(body, 0..body.len(), splices).into() }
}
