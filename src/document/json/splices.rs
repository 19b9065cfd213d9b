//! Putting members into a JSON object or list, and taking them out, in the layout that the text has.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::document::edit::Splice;
use crate::document::{line_end_in, with_line_ends};

/// An element of a list, or with its key a member of an object.
type Member = (Option<String>, Value);

/// An object or a list in a text.
pub(super) struct Collection<'t> {
    text: &'t str,
    span: Range<usize>,
    members: Vec<Range<usize>>,
    line_end: &'static str,
    /// The file's unit of indentation.
    step: &'t str,
}

impl<'t> Collection<'t> {
    pub fn new(text: &'t str, node: &ast::Value) -> Option<Self> {
        let members = match node {
            ast::Value::Object(object) => object.properties.iter().map(|it| it.start()..it.end()).collect(),
            ast::Value::Array(list) => list.elements.iter().map(|it| it.start()..it.end()).collect(),
            _ => return None,
        };
        let line_end = line_end_in(text);
        let keys = text.lines().filter(|line| line.trim_start().starts_with('"'));
        let step = keys.map(margin).find(|margin| !margin.is_empty()).unwrap_or("  ");
        Some(Self { text, span: node.start()..node.end(), members, line_end, step })
    }

    pub fn append(&self, new: &[Member]) -> Vec<Splice> {
        let (closing, last) = (self.span.end - 1, self.members.last());
        let has_lines = self.text[self.span.clone()].contains('\n');
        if !has_lines && let Some(last) = last {
            return vec![
                self.insertion(last.end, new.iter().map(|member| format!(", {}", spelled(member, None))).collect()),
            ];
        }
        let outer = self.margin_at(self.span.start);
        let inner = last.map_or_else(|| format!("{outer}{}", self.step), |last| self.margin_at(last.start).to_owned());
        let line = |member| format!("\n{}", spelled(member, Some(self.step))).replace('\n', &format!("\n{inner}"));
        let mut lines = Vec::from_iter(new.iter().map(line)).join(",");
        if !has_lines {
            lines += &format!("\n{outer}");
        }
        // The comma goes before a comment that ends the last line, and the new lines after it.
        let end = self.text[..closing].trim_end().len();
        match last {
            None => vec![self.insertion(end, lines)],
            Some(_) if self.has_trailing_comma() => vec![self.insertion(end, lines + ",")],
            Some(last) if last.end == end => vec![self.insertion(end, format!(",{lines}"))],
            Some(last) => vec![self.insertion(last.end, ",".to_owned()), self.insertion(end, lines)],
        }
    }

    /// Puts the `new` members before the one with this index.
    pub fn insert(&self, index: usize, new: &[Member]) -> Option<Splice> {
        let at = self.members.get(index)?.start;
        let margin = self.margin_at(at);
        let opens_line = self.text[..at].strip_suffix(margin).is_some_and(|before| before.ends_with('\n'));
        let text = |member| match opens_line {
            true => format!("{},\n", spelled(member, Some(self.step))).replace('\n', &format!("\n{margin}")),
            false => format!("{}, ", spelled(member, None)),
        };
        Some(self.insertion(at, new.iter().map(text).collect()))
    }

    /// Gives the member at `value` another one.
    pub fn replace(&self, value: Range<usize>, new: &Value) -> Splice {
        let step = self.text[value.clone()].contains('\n').then_some(self.step);
        let text = spelled(&(None, new.clone()), step).replace('\n', &format!("\n{}", self.margin_at(value.start)));
        Splice { range: value, ..self.insertion(0, text) }
    }

    /// Takes out each member that `goes`, by its index. Comments stay.
    pub fn remove(&self, goes: impl Fn(usize) -> bool) -> Vec<Splice> {
        let last_staying = (0..self.members.len()).rfind(|&index| !goes(index));
        let mut ranges = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            if goes(index) {
                ranges.push(self.start_with_space(index)..member.end);
            }
            if goes(index) || (Some(index) == last_staying && !self.has_trailing_comma()) {
                ranges.extend(self.comma_after(index).map(|at| at..at + 1));
            }
        }
        ranges.into_iter().map(|range| Splice { range, text: String::new() }).collect()
    }

    /// The line break before a member goes with it, unless it ends a comment and more follows on the member's line.
    fn start_with_space(&self, index: usize) -> usize {
        let member = &self.members[index];
        let gap_start = index.checked_sub(1).map_or(self.span.start, |before| self.members[before].end);
        let gap = self.text[gap_start..member.start].trim_end();
        let follows_comment = gap.lines().next_back().is_some_and(|line| line.contains("//"));
        let ends_line = self.text[member.end..].trim_start_matches([' ', '\t', ',']).starts_with(['\r', '\n']);
        if follows_comment && !ends_line { member.start } else { gap_start + gap.len() }
    }

    fn has_trailing_comma(&self) -> bool {
        self.members.len().checked_sub(1).and_then(|last| self.comma_after(last)).is_some()
    }

    fn comma_after(&self, index: usize) -> Option<usize> {
        let start = self.members.get(index)?.end;
        let end = self.members.get(index + 1).map_or(self.span.end - 1, |next| next.start);
        let mut tokens = jsonc_parser::Scanner::new(&self.text[start..end], &Default::default());
        while tokens.scan().ok()?? != jsonc_parser::tokens::Token::Comma {}
        Some(start + tokens.token_start())
    }

    fn insertion(&self, at: usize, text: String) -> Splice {
        Splice { range: at..at, text: with_line_ends(&text, self.line_end).into_owned() }
    }

    /// The indentation of the line that `offset` is in.
    fn margin_at(&self, offset: usize) -> &'t str {
        margin(&self.text[self.text[..offset].rfind('\n').map_or(0, |at| at + 1)..])
    }
}

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// On one line, unless there is a `step` of indentation.
fn spelled((key, value): &Member, step: Option<&str>) -> String {
    let mut lines = Vec::new();
    let pretty = step.map(|step| {
        value.serialize(&mut Serializer::with_formatter(&mut lines, PrettyFormatter::with_indent(step.as_bytes())))
    });
    let value =
        if let Some(Ok(())) = pretty { String::from_utf8_lossy(&lines).into_owned() } else { value.to_string() };
    key.as_ref().map_or(String::new(), |key| format!("{}: ", Value::from(key.as_str()))) + &value
}
