//! Changes to a document, as splices against its unchanged text.
//!
//! Each change touches as few bytes as it can, and keeps comments. Where a value is spelled in a
//! way that cannot be edited in place, its whole entry is written anew, below its comments.

use std::ops::Range;

use serde_json::{Map, Value};

use super::{Chunk, ChunkKind, Document, Field, Kind, Node, Soundness, emit, mend, top_key, with_line_ends};

#[derive(Clone, Debug)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// Applies `splices` to the `range` of `text`. One that overlaps an earlier one is left out.
pub(crate) fn apply(text: &str, range: Range<usize>, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let (mut out, mut done) = (String::with_capacity(range.len() + 256), range.start);
    for splice in splices {
        if let Some(kept) = text.get(done..splice.range.start).filter(|_| splice.range.end <= range.end) {
            out.push_str(kept);
            out.push_str(&splice.text);
            done = splice.range.end;
        }
    }
    out.push_str(text.get(done..range.end).unwrap_or_default());
    out
}

impl Document<'_> {
    pub fn apply(&self, splices: Vec<Splice>) -> String {
        apply(self.text, 0..self.text.len(), splices)
    }

    /// A splice whose new lines end as the document's do.
    pub fn splice(&self, range: Range<usize>, text: &str) -> Splice {
        Splice { range, text: with_line_ends(text, self.line_end()).into_owned() }
    }

    /// Gives the field at a dotted `path` this value. A new field goes to the end.
    pub fn set(&self, path: &str, value: &Value) -> Splice {
        let key = top_key(path);
        match super::lookup(&self.fields, path) {
            Some(field) if self.is_inline(key, field) && !emit::is_block(value) => {
                let in_braces = key != path;
                let spelled = value.as_str().filter(|_| in_braces).map_or_else(|| emit::scalar(value), emit::flow_text);
                self.splice(field.node.span.clone(), &spelled)
            }
            _ => {
                let mut whole = Map::new();
                whole.extend(self.fields.get(key).map(|field| (key.to_owned(), field.node.to_value())));
                insert_at(&mut whole, path, value.clone());
                self.rewrite(key, whole.get(key))
            }
        }
    }

    /// Takes out the field at a dotted `path`, and a parent that this leaves empty.
    pub fn remove(&self, path: &str) -> Splice {
        let Some((key, child)) = path.split_once('.') else { return self.rewrite(path, None) };
        let mut siblings = self.fields.get(key).and_then(|parent| parent.node.fields()).cloned().unwrap_or_default();
        let field = siblings.shift_remove(child);
        if siblings.is_empty() {
            return self.rewrite(key, None);
        }
        field
            .filter(|field| self.is_inline(key, field))
            .and_then(|field| self.cut_out(field.key_span.start..field.node.span.end))
            .unwrap_or_else(|| self.rewrite(key, Some(&Node { kind: Kind::Map(siblings), span: 0..0 }.to_value())))
    }

    /// Moves a nested scalar to the top-level `key`, just above its parent, with its comment.
    pub fn lift(&self, path: &str, key: &str) -> Option<Splice> {
        let (field, parent) = (super::lookup(&self.fields, path)?, self.entry(top_key(path))?);
        let mut entry = emit::entry(key, &field.node.to_value());
        let mut removal = self.remove(path);
        let comment = self.rest_of_line(field.node.span.end).trim_end();
        if let Some(at) = removal.text.find(comment.trim_start()).filter(|_| comment.trim_start().starts_with('#')) {
            entry.insert_str(entry.len() - 1, comment);
            let line_start = removal.text[..at].rfind('\n').map_or(0, |at| at + 1);
            let line_end = removal.text[at..].find('\n').map_or(removal.text.len(), |length| at + length + 1);
            removal.text.replace_range(line_start..line_end, "");
        }
        let rest = apply(self.text, parent.span.clone(), vec![removal]);
        // Where only the parent's comments are left, they stay above the value that they explained.
        let text = if rest.starts_with('#') { rest + &entry } else { entry + &rest };
        Some(self.splice(parent.span.clone(), &text))
    }

    pub fn rename(&self, key: &str, new_key: &str) -> Option<Splice> {
        self.entry(key).and(self.fields.get(key)).map(|field| self.splice(field.key_span.clone(), new_key))
    }

    /// Gives `key` this value and takes out the entry `old`, in whose place it goes if it has none yet.
    pub fn supersede(&self, old: &str, key: &str, value: &Value) -> Vec<Splice> {
        let mut removal = self.remove(old);
        if self.fields.contains_key(key) {
            return vec![removal, self.set(key, value)];
        }
        removal.text += &with_line_ends(&emit::entry(key, value), self.line_end());
        vec![removal]
    }

    /// Writes the entry for `key` anew, or removes it. Its comments stay.
    pub fn rewrite(&self, key: &str, value: Option<&Value>) -> Splice {
        let entry = value.map(|value| emit::entry(key, value)).unwrap_or_default();
        match self.entry(key) {
            Some(chunk) => self.splice(chunk.span.clone(), &(self.comments_in(chunk) + &entry)),
            None => self.append(&entry),
        }
    }

    /// Adds lines after the last entry, and so above a record.
    pub fn append(&self, lines: &str) -> Splice {
        let last = self.chunks.iter().rfind(|chunk| chunk.kind != ChunkKind::Trivia);
        let end = last.map_or(self.fences.frontmatter.start, |chunk| chunk.span.end);
        let separator = if lines.is_empty() || self.text[..end].ends_with('\n') { "" } else { "\n" };
        self.splice(end..end, &format!("{separator}{lines}"))
    }

    /// Makes the file valid YAML between plain fences, with the same fields.
    ///
    /// Nothing is lost: a title above the fence moves to the prompt, and text that gave no field
    /// becomes a comment.
    pub fn tidy(&self) -> Vec<Splice> {
        let as_comment =
            |text: &str| text.lines().map(|line| format!("# {}\n", line.replace("---", "- - -"))).collect::<String>();
        let mut splices = Vec::new();
        for chunk in &self.chunks {
            let source = self.source(chunk);
            match self.field_of(chunk) {
                Some((key, _)) if self.is_portable(key) => {}
                // As one text it would lose its structure, so it is mended or left as it is.
                Some((key, _)) if self.is_broken_block(key, source) => {
                    splices.extend(mend::with_quotes(source).map(|text| Splice { range: chunk.span.clone(), text }));
                }
                Some((key, field)) => splices.push(self.rewrite(key, Some(&field.node.to_value()))),
                None if chunk.kind != ChunkKind::Trivia => {
                    splices.push(self.splice(chunk.span.clone(), &as_comment(source)))
                }
                None if source.contains("---") => {
                    splices.push(self.splice(chunk.span.clone(), &source.replace("---", "===")))
                }
                None => {}
            }
        }
        splices.push(
            self.append(
                &self.unstated().map(|(key, field)| emit::entry(key, &field.node.to_value())).collect::<String>(),
            ),
        );
        if !self.has_plain_fences() {
            let opening = self.text[self.fences.opening.clone()].trim_start_matches('\u{feff}').trim();
            let title = opening.rsplit_once('\n').map_or(String::new(), |(above, _)| format!("{}\n", above.trim_end()));
            let separator = if self.text[..self.fences.closing.start].ends_with('\n') { "" } else { "\n" };
            splices.push(self.splice(self.fences.opening.clone(), "---\n"));
            splices.push(self.splice(self.fences.closing.clone(), &format!("{separator}---\n{title}")));
        }
        splices
    }

    /// A description is a text, however much its lines look like a list or a map.
    fn is_broken_block(&self, key: &str, source: &str) -> bool {
        self.soundness(key) == Soundness::Guessed && key != "description" && mend::is_nested(source)
    }

    /// The fields that no entry of their own states.
    pub fn unstated(&self) -> impl Iterator<Item = (&String, &Field)> {
        self.fields.iter().filter(|(key, _)| self.entry(key).is_none())
    }

    /// The comments inside an entry, each as a line of its own.
    pub fn comments_in(&self, chunk: &Chunk) -> String {
        let Some((_, field)) = self.field_of(chunk).filter(|_| self.source(chunk).contains('#')) else {
            return String::new();
        };
        let mut spans = vec![field.key_span.clone()];
        field.node.text_spans(&mut spans);
        spans.push(chunk.span.end..chunk.span.end);
        let between = spans.windows(2).filter_map(|pair| self.text.get(pair[0].end..pair[1].start.min(chunk.span.end)));
        let comments = between.flat_map(str::lines).filter_map(|line| line.find('#').map(|at| &line[at..]));
        comments.map(|comment| format!("{}\n", comment.replace("---", "==="))).collect()
    }

    /// Whether a field of the entry `key` is a scalar on its key's line, which can be swapped there.
    pub fn is_inline(&self, key: &str, field: &Field) -> bool {
        let is_scalar = matches!(field.node.kind, Kind::Scalar(_)) && !field.node.span.is_empty();
        let spelled = self.text.get(field.key_span.end..field.node.span.end);
        is_scalar && self.soundness(key) == Soundness::Sound && spelled.is_some_and(|spelled| !spelled.contains('\n'))
    }

    pub(super) fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |at| at + 1)
    }

    /// From `at` to the end of its line, with the line end.
    pub(super) fn rest_of_line(&self, at: usize) -> &str {
        self.text[at..].split_inclusive('\n').next().unwrap_or_default()
    }

    /// Removes one of several `key: value` pairs, from its own line or from between braces.
    fn cut_out(&self, pair: Range<usize>) -> Option<Splice> {
        let line_start = self.line_start(pair.start);
        let (before, after) = (&self.text[line_start..pair.start], self.rest_of_line(pair.end));
        let next = after.trim_start();
        let range = if let Some(rest) = next.strip_prefix(',') {
            pair.start..pair.end + after.len() - rest.trim_start_matches(' ').len()
        } else if let Some(rest) = before.trim_end().strip_suffix(',') {
            line_start + rest.len()..pair.end
        } else if !before.trim().is_empty() {
            return None;
        } else if next.is_empty() {
            line_start..pair.end + after.len()
        } else {
            return Some(self.splice(line_start..pair.end + after.len(), &format!("{before}{next}")));
        };
        Some(self.splice(range, ""))
    }
}

/// Puts `value` at a dotted `path`, making the maps on the way.
pub(crate) fn insert_at(map: &mut Map<String, Value>, path: &str, value: Value) {
    let Some((parent, rest)) = path.split_once('.') else {
        map.insert(path.to_owned(), value);
        return;
    };
    let mut inner = map.get(parent).and_then(Value::as_object).cloned().unwrap_or_default();
    insert_at(&mut inner, rest, value);
    map.insert(parent.to_owned(), inner.into());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(frontmatter: &str, change: impl Fn(&Document) -> Splice) -> String {
        let text = format!("---\n{frontmatter}---\n");
        let document = Document::parse(&text, &|_| true).unwrap();
        let result = document.apply(vec![change(&document)]);
        result[4..result.len() - 4].to_owned()
    }

    #[test]
    fn a_lifted_value_takes_its_comment_and_leaves_its_siblings() {
        let lift = |document: &Document| document.lift("run.turns", "turns").unwrap();
        assert_eq!(edited("run:\n  turns: 8 # enough\n  time: 5\n", lift), "turns: 8 # enough\nrun:\n  time: 5\n");
        assert_eq!(edited("run: {turns: 8, time: 5}\n", lift), "turns: 8\nrun: {time: 5}\n");
        assert_eq!(edited("run: { time: 5, turns: 8 }\n", lift), "turns: 8\nrun: { time: 5 }\n");
    }

    #[test]
    fn an_emptied_parent_goes_and_its_comments_stay() {
        let lift = |document: &Document| document.lift("run.turns", "turns").unwrap();
        assert_eq!(
            edited("run: # limits\n  # few\n  turns: 8 # enough\n", lift),
            "# limits\n# few\nturns: 8 # enough\n"
        );
    }

    #[test]
    fn a_scalar_is_swapped_in_place() {
        let set = |document: &Document| document.set("a", &"x: y".into());
        assert_eq!(edited("a:   'old'  # why\nb: 1\n", set), "a:   \"x: y\"  # why\nb: 1\n");
        assert_eq!(edited("a: | # why\n  # text\n", set), "# why\na: \"x: y\"\n");
    }
}
