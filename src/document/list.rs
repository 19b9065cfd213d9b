//! Lists of names, such as tools, in the three ways that people write them.

use std::ops::Range;

use serde_json::Value;

use super::edit::{Splice, apply};
use super::{Document, Kind, Node, Soundness, emit};

/// One name in a list.
#[derive(Clone, Debug)]
pub(crate) struct ListEntry<'n> {
    pub name: &'n str,
    /// The scalar that holds the name, and the name's offset in that scalar's value.
    scalar: &'n Node,
    offset: usize,
}

impl ListEntry<'_> {
    /// Where the name stands, as near as quoting and folding let one tell.
    pub fn span(&self) -> Range<usize> {
        let (span, length) = (&self.scalar.span, self.scalar.as_str().map_or(0, str::len));
        match span.len().checked_sub(length) {
            Some(quotes @ (0 | 2)) => {
                let start = span.start + quotes / 2 + self.offset;
                start..start + self.name.len()
            }
            _ => span.clone(),
        }
    }
}

/// The names in a string or a list of strings. Other values hold none.
///
/// A string splits on commas. With `on_spaces`, every string splits on commas and on spaces, but
/// not between parentheses.
pub(crate) fn items(node: &Node, on_spaces: bool) -> Vec<ListEntry<'_>> {
    let (scalars, splits) = node.items().map_or((std::slice::from_ref(node), true), |items| (items, on_spaces));
    let mut found = Vec::new();
    for (scalar, text) in scalars.iter().filter_map(|scalar| Some((scalar, scalar.as_str()?))) {
        let (mut offset, mut in_scope) = (0, false);
        let is_separator = |character| {
            in_scope = on_spaces && (character == '(' || (in_scope && character != ')'));
            splits && !in_scope && (character == ',' || (on_spaces && character == ' '))
        };
        for part in text.split(is_separator) {
            let name = if splits { part.trim() } else { part };
            let margin = if splits { part.len() - part.trim_start().len() } else { 0 };
            if !name.is_empty() {
                found.push(ListEntry { name, scalar, offset: offset + margin });
            }
            offset += part.len() + 1;
        }
    }
    found
}

/// The names in a value that [`items`] has already split.
pub(crate) fn names(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// What a list becomes: each present name gives way to any number of names, and more may follow.
pub(crate) struct Revision<'n> {
    pub replaced: Vec<(ListEntry<'n>, Vec<String>)>,
    pub added: Vec<String>,
}

impl Revision<'_> {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.replaced.iter().flat_map(|(_, names)| names).chain(&self.added)
    }
}

impl Document<'_> {
    /// Revises the list at `key` in the style that it has.
    pub fn revise_list(&self, key: &str, revision: &Revision) -> Splice {
        let names: Vec<&str> = revision.names().map(String::as_str).collect();
        let in_place = self.fields.get(key).filter(|_| !names.is_empty()).and_then(|field| match &field.node.kind {
            Kind::Scalar(Value::String(text)) => {
                let separator = if text.contains(',') && !text.contains(", ") { "," } else { ", " };
                Some(self.set(key, &names.join(separator).into()))
            }
            _ => self.revise_block(key, revision, None).or_else(|| self.revise_brackets(key, &field.node, &names)),
        });
        in_place.unwrap_or_else(|| self.rewrite(key, Some(&names.into())))
    }

    /// Revises a list that has one name on each line, line by line, so that its comments stay put.
    /// With `indent`, the lines are also brought to that indentation.
    pub fn revise_block(&self, key: &str, revision: &Revision, indent: Option<&str>) -> Option<Splice> {
        let chunk =
            self.entry(key).filter(|_| self.soundness(key) == Soundness::Sound && revision.names().next().is_some())?;
        if self.fields.get(key)?.node.items()?.len() != revision.replaced.len() {
            return None;
        }
        let (mut splices, mut dash, mut end) = (Vec::new(), String::new(), None);
        for (item, names) in &revision.replaced {
            let span = item.scalar.span.clone();
            let (start, spelled) = (self.line_start(span.start), self.text.get(span.clone())?);
            let (before, after) = (&self.text[start..span.start], self.rest_of_line(span.end));
            if before.trim() != "-" || spelled.contains('\n') || end.is_some_and(|end| start < end) {
                return None;
            }
            dash = indent.map_or_else(|| before.to_owned(), |indent| format!("{indent}- "));
            let mut lines = String::new();
            for (index, name) in names.iter().enumerate() {
                let name = if item.scalar.as_str() == Some(name) { spelled.to_owned() } else { emit::text(name) };
                lines += &format!("{dash}{name}{}", if index == 0 { after } else { "\n" });
            }
            if names.is_empty() && !after.trim().is_empty() {
                lines = dash.replace('-', "").replacen(' ', "", 1) + after.trim_start();
            }
            end = Some(span.end + after.len());
            splices.push(self.splice(start..span.end + after.len(), &lines));
        }
        let added: String = revision.added.iter().map(|name| format!("{dash}{}\n", emit::text(name))).collect();
        splices.push(self.splice(end?..end?, &added));
        Some(Splice { range: chunk.span.clone(), text: apply(self.text, chunk.span.clone(), splices) })
    }

    /// Revises `[a, b]` on one line, quoting as its first item does.
    fn revise_brackets(&self, key: &str, list: &Node, names: &[&str]) -> Option<Splice> {
        let items = list.items().filter(|items| {
            self.soundness(key) == Soundness::Sound && items.iter().all(|item| item.as_str().is_some())
        })?;
        let inside = items.first()?.span.start..items.last()?.span.end;
        let spelled = self.text.get(inside.clone()).filter(|spelled| !spelled.contains('\n'))?;
        let spell = |name: &&str| match spelled.chars().next() {
            Some('"') => emit::quoted(name),
            Some('\'') if emit::quoted(name).len() == name.len() + 2 => format!("'{}'", name.replace('\'', "''")),
            _ => emit::flow_text(name),
        };
        let opens = self.text[..inside.start].trim_end().ends_with('[');
        opens.then(|| self.splice(inside, &names.iter().map(spell).collect::<Vec<_>>().join(", ")))
    }
}
