//! YAML text to a tree of values with byte spans. This is the only module that sees the parser.
//!
//! The parser's own loader is avoided: it has no limit on aliases or depth, and its byte indexes
//! drift after a block scalar. Lines and columns are reliable, so spans are derived from those.

use std::ops::Range;

use serde_json::{Number, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use crate::collections::{HashMap, IndexMap};

/// How deep collections may nest.
pub(crate) const MAX_DEPTH: usize = 32;
/// How much anchors and aliases may copy in all, in bytes of text plus [`NODE_COST`] a node.
const ALIAS_BUDGET: usize = 4 << 20;
const NODE_COST: usize = 64;

/// The entries of a mapping, in order. A repeated key holds its last value.
pub(crate) type Fields = IndexMap<String, Field>;

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub key_span: Range<usize>,
    pub node: Node,
}

/// A value and where it stands. The span is exact for a scalar, and only a start otherwise.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Scalar(Value),
    List(Vec<Node>),
    Map(Fields),
}

impl Node {
    pub fn scalar(value: impl Into<Value>, span: Range<usize>) -> Self {
        Self { kind: Kind::Scalar(value.into()), span }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Scalar(Value::Null))
    }

    pub fn fields(&self) -> Option<&Fields> {
        match &self.kind {
            Kind::Map(fields) => Some(fields),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[Node]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        Some(&self.fields()?.get(key)?.node)
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::List(items) => items.iter().map(Node::to_value).collect(),
            Kind::Map(fields) => fields.iter().map(|(key, field)| (key.clone(), field.node.to_value())).collect(),
        }
    }

    /// The spans of all keys and scalars below this node, in the order of the text.
    pub fn text_spans(&self, spans: &mut Vec<Range<usize>>) {
        match &self.kind {
            Kind::Scalar(_) => spans.push(self.span.clone()),
            Kind::List(items) => items.iter().for_each(|item| item.text_spans(spans)),
            Kind::Map(fields) => {
                for field in fields.values() {
                    spans.push(field.key_span.clone());
                    field.node.text_spans(spans);
                }
            }
        }
    }

    /// What a copy of this node costs, and how deep it is.
    fn measure(&self) -> (usize, usize) {
        let add = |(cost, depth): (usize, usize), (more, below): (usize, usize)| (cost + more, depth.max(below + 1));
        match &self.kind {
            Kind::Scalar(value) => (NODE_COST + value.as_str().map_or(0, str::len), 0),
            Kind::List(items) => items.iter().map(Node::measure).fold((NODE_COST, 1), add),
            Kind::Map(fields) => {
                let keys: usize = fields.keys().map(String::len).sum();
                fields.values().map(|field| field.node.measure()).fold((NODE_COST + keys, 1), add)
            }
        }
    }
}

impl From<&Value> for Node {
    /// A node that stands nowhere.
    fn from(value: &Value) -> Self {
        let kind = match value {
            Value::Array(items) => Kind::List(items.iter().map(Self::from).collect()),
            Value::Object(entries) => Kind::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), Field { key_span: 0..0, node: value.into() }))
                    .collect(),
            ),
            _ => Kind::Scalar(value.clone()),
        };
        Self { kind, span: 0..0 }
    }
}

/// A parsed mapping, and the features in it that hosts disagree on.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub fields: Fields,
    /// Where a key is stated for the second time.
    pub repeated_keys: Vec<usize>,
    /// Where an alias, a tag or a merge key stands.
    pub indirections: Vec<usize>,
    /// Where the first merge key stands.
    pub merge_key: Option<usize>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{reason}")]
    Invalid { reason: String, at: usize },
    #[error("the frontmatter nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the frontmatter's aliases expand to more than {} MiB", ALIAS_BUDGET >> 20)]
    TooManyAliases,
}

/// Parses a mapping. Spans count from `base`; `merge_keys` gives `<<` its YAML 1.1 meaning.
pub(crate) fn parse(text: &str, base: usize, merge_keys: bool) -> Result<Tree, Error> {
    // The parser refuses `key:<TAB>value`, which is valid YAML. A space keeps every offset.
    let spaced = text.contains(":\t").then(|| text.split_inclusive('\n').map(space_after_key).collect::<String>());
    let text = spaced.as_deref().unwrap_or(text);
    let mut builder = Builder {
        parser: Parser::new_from_str(text),
        cursor: Cursor::new(text),
        base,
        merge_keys,
        anchors: HashMap::default(),
        copied: 0,
        tree: Tree::default(),
    };
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
            (_, at) if root.is_some() => return Err(invalid("there is a second document", at)),
            (event, at) => root = Some(builder.node(event, at, 0)?),
        }
    }
    match root.map(|node| node.kind) {
        Some(Kind::Map(fields)) => Ok(Tree { fields, ..builder.tree }),
        None => Ok(Tree::default()),
        Some(_) => Err(invalid("it is not a list of `key: value` lines", base)),
    }
}

fn space_after_key(line: &str) -> String {
    match line.split_once(':') {
        Some((key, rest)) if rest.starts_with('\t') && !key.contains(['"', '\'']) => line.replacen(":\t", ": ", 1),
        _ => line.to_owned(),
    }
}

fn invalid(reason: &str, at: usize) -> Error {
    Error::Invalid { reason: reason.to_owned(), at }
}

struct Builder<'a> {
    parser: Parser<std::str::Chars<'a>>,
    cursor: Cursor<'a>,
    base: usize,
    merge_keys: bool,
    anchors: HashMap<usize, Node>,
    copied: usize,
    tree: Tree,
}

impl Builder<'_> {
    fn next(&mut self) -> Result<(Event, usize), Error> {
        match self.parser.next_token() {
            Ok((event, marker)) => Ok((event, self.base + self.cursor.offset(&marker))),
            Err(error) if error.info().contains("recursion limit") => Err(Error::TooDeep),
            Err(error) => Err(invalid(error.info(), self.base + self.cursor.offset(error.marker()))),
        }
    }

    fn node(&mut self, event: Event, at: usize, depth: usize) -> Result<Node, Error> {
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        let (node, anchor, tag) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let source = self.cursor.text.get(at - self.base..).unwrap_or_default();
                let span = at..at + scalar_length(source, &text, style);
                let is_text = style != TScalarStyle::Plain || tag.as_ref().is_some_and(|tag| tag.suffix == "str");
                (Node::scalar(if is_text { Value::String(text) } else { resolve(text) }, span), anchor, tag)
            }
            Event::SequenceStart(anchor, tag) => (Node { kind: self.list(depth)?, span: at..at }, anchor, tag),
            Event::MappingStart(anchor, tag) => (Node { kind: self.map(depth)?, span: at..at }, anchor, tag),
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned().ok_or_else(|| invalid("an alias has no anchor", at))?;
                self.pay_for(&node, depth)?;
                self.tree.indirections.push(at);
                return Ok(node);
            }
            _ => return Err(invalid("a value is missing", at)),
        };
        if tag.is_some() {
            self.tree.indirections.push(at);
        }
        if anchor != 0 {
            self.pay_for(&node, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn pay_for(&mut self, copy: &Node, depth: usize) -> Result<(), Error> {
        let (cost, height) = copy.measure();
        self.copied += cost;
        if depth + height > MAX_DEPTH {
            Err(Error::TooDeep)
        } else if self.copied > ALIAS_BUDGET {
            Err(Error::TooManyAliases)
        } else {
            Ok(())
        }
    }

    fn list(&mut self, depth: usize) -> Result<Kind, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Kind::List(items)),
                (event, at) => items.push(self.node(event, at, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Kind, Error> {
        let (mut fields, mut merged) = (Fields::default(), Vec::new());
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, at) => self.node(event, at, depth + 1)?,
            };
            let (event, at) = self.next()?;
            let mut node = self.node(event, at, depth + 1)?;
            if node.is_null() && node.span.is_empty() {
                // An empty value's marker points at whatever follows it.
                node.span = key.span.end..key.span.end;
            }
            let name = key.as_str().map_or_else(|| key.to_value().to_string(), str::to_owned);
            if name == "<<" {
                self.tree.indirections.push(key.span.start);
                self.tree.merge_key.get_or_insert(key.span.start);
                if self.merge_keys {
                    merged.extend(node.items().map_or_else(|| vec![node.clone()], <[Node]>::to_vec));
                    continue;
                }
            }
            if fields.insert(name, Field { key_span: key.span.clone(), node }).is_some() {
                self.tree.repeated_keys.push(key.span.start);
            }
        }
        for (name, field) in merged.iter().filter_map(Node::fields).flatten() {
            fields.entry(name.clone()).or_insert_with(|| field.clone());
        }
        Ok(Kind::Map(fields))
    }
}

/// The length of the scalar that opens `source`, since markers give starts only.
fn scalar_length(source: &str, value: &str, style: TScalarStyle) -> usize {
    let bytes = source.as_bytes();
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
    let length = match style {
        TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted => {
            let (quote, escape) = if style == TScalarStyle::SingleQuoted { (b'\'', b'\'') } else { (b'"', b'\\') };
            let mut at = 1;
            while let Some(&byte) = bytes.get(at) {
                let escapes = byte == escape && (quote == b'"' || bytes.get(at + 1) == Some(&quote));
                at += if escapes { 2 } else { 1 };
                if byte == quote && !escapes {
                    break;
                }
            }
            at
        }
        TScalarStyle::Plain if source.starts_with(value) => value.len(),
        // Folding changes white space only, so the other bytes can be counted off.
        _ => match value.as_bytes().iter().filter(|byte| !is_blank(byte)).count().checked_sub(1) {
            Some(last) => {
                bytes.iter().enumerate().filter(|(_, byte)| !is_blank(byte)).nth(last).map_or(0, |(at, _)| at + 1)
            }
            None => 0,
        },
    };
    if source.is_char_boundary(length) { length } else { 0 }
}

/// The value of a plain scalar under the YAML 1.2 core schema.
pub(crate) fn resolve(text: String) -> Value {
    let radix = |prefix, radix| text.strip_prefix(prefix).and_then(|digits| u64::from_str_radix(digits, radix).ok());
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => Value::String(text),
        _ => {
            let integer = text.parse::<i64>().ok().map(Number::from);
            let number = integer
                .or_else(|| radix("0x", 16).or_else(|| radix("0o", 8)).map(Number::from))
                .or_else(|| text.parse().ok().and_then(Number::from_f64));
            number.map_or(Value::String(text), Value::Number)
        }
    }
}

/// Turns markers into byte offsets. It moves from the last marker, so one long line costs one pass.
struct Cursor<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    line: usize,
    column: usize,
    offset: usize,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self { text, line_starts: [0].into_iter().chain(breaks).collect(), line: 1, column: 0, offset: 0 }
    }

    fn offset(&mut self, marker: &Marker) -> usize {
        if marker.line() != self.line {
            let start = self.line_starts.get(marker.line().saturating_sub(1));
            (self.line, self.column, self.offset) = (marker.line(), 0, start.copied().unwrap_or(self.text.len()));
        }
        let (before, after) = self.text.split_at(self.offset);
        let steps = marker.col().abs_diff(self.column);
        if marker.col() >= self.column {
            self.offset += after.chars().take(steps).map(char::len_utf8).sum::<usize>();
        } else {
            self.offset -= before.chars().rev().take(steps).map(char::len_utf8).sum::<usize>();
        }
        self.column = marker.col();
        self.offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_bytes_even_after_a_block_scalar() {
        let text = "a: |\n  日本語\nb: 'it''s' # why\nc: one\n  two\nd: \"\\\"é\"\n";
        let tree = parse(text, 0, true).unwrap();
        let spelled: Vec<_> = tree.fields.values().map(|field| &text[field.node.span.clone()]).collect();
        assert_eq!(spelled, ["日本語", "'it''s'", "one\n  two", "\"\\\"é\""]);
    }

    #[test]
    fn a_tab_may_follow_the_colon() {
        assert_eq!(parse("a:\t1\n", 0, true).unwrap().fields["a"].node.to_value(), 1);
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let levels: String =
            (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
        assert!(matches!(parse(&format!("a0: &a0 x\n{levels}"), 0, true), Err(Error::TooManyAliases)));
    }

    #[test]
    fn deep_nesting_is_refused() {
        for opener in ["[", "- "] {
            assert!(matches!(parse(&format!("a:\n {}", opener.repeat(100_000)), 0, true), Err(Error::TooDeep)));
        }
    }
}
