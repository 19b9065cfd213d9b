//! What a host's own loader makes of a file: where it cuts it, and how it treats invalid YAML.

use std::ops::Range;

use serde_json::Value;

use crate::document::{Document, Field, Fields, Kind, Node, emit, parse_as_hosts_do, yaml};
use crate::host::Host;
use crate::host::schema::{FenceRule, Repair};

pub(super) enum Loaded {
    /// The host gets the fields that the text states.
    AsWritten,
    /// The host gets these fields, whose spans mean nothing.
    Otherwise {
        fields: Fields,
        cause: Cause,
    },
    Skipped(Cause),
}

/// Why a host does not simply read a file.
pub(super) struct Cause {
    pub kind: CauseKind,
    /// A clause that follows "because".
    pub reason: String,
    pub span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CauseKind {
    Fences,
    Yaml,
    /// Not even the host's repair made it valid.
    FailedRepair,
    Size,
}

fn cause(kind: CauseKind, reason: impl Into<String>, at: usize) -> Cause {
    Cause { kind, reason: reason.into(), span: at..at }
}

pub(super) fn load(host: Host, document: &Document) -> Loaded {
    let syntax = &host.schema.syntax;
    if let Some(limit) = host.table.files.max_bytes.filter(|&limit| document.text.len() > limit) {
        return Loaded::Skipped(cause(CauseKind::Size, format!("it is larger than {limit} bytes"), 0));
    }
    if document.fences.are_absent() {
        return Loaded::AsWritten;
    }
    let frontmatter = match cut(syntax.fences, document) {
        Ok(frontmatter) => frontmatter,
        Err(cause) => return Loaded::Skipped(cause),
    };
    let is_cut_short = frontmatter.end < document.fences.frontmatter.end;
    let repeated = document.repeated_keys.first().filter(|_| !syntax.repeated_keys);
    let cause = match (&document.invalid, repeated) {
        _ if is_cut_short => {
            cause(CauseKind::Fences, "three hyphens end the frontmatter wherever they stand", frontmatter.end)
        }
        (Some((reason, at)), _) => cause(CauseKind::Yaml, format!("the frontmatter is not valid YAML ({reason})"), *at),
        (None, Some(&at)) => cause(CauseKind::Yaml, "the frontmatter is not valid YAML (a key is repeated)", at),
        (None, None) => match document.merge_key.filter(|_| !syntax.merge_keys) {
            Some(at) => cause(CauseKind::Yaml, "it does not follow merge keys", at),
            None => return Loaded::AsWritten,
        },
    };
    let source = &document.text[frontmatter];
    let parse = |source: &str| {
        let tree = parse_as_hosts_do(source, 0, syntax.merge_keys).ok()?;
        (syntax.repeated_keys || tree.repeated_keys.is_empty()).then_some(tree.fields)
    };
    let fields = parse(source).or_else(|| match syntax.invalid_yaml {
        Repair::Skip => None,
        Repair::QuoteValues => parse(&quote_values(source)?),
        Repair::QuoteColons => parse(&quote_colons(source)?),
        Repair::LineByLine => Some(line_by_line(source)),
    });
    match fields {
        Some(fields) => Loaded::Otherwise { fields, cause },
        None if syntax.invalid_yaml == Repair::QuoteColons && quote_colons(source).is_some() => {
            Loaded::Skipped(Cause { kind: CauseKind::FailedRepair, ..cause })
        }
        None => Loaded::Skipped(cause),
    }
}

/// The frontmatter as the host cuts it out.
fn cut(rule: FenceRule, document: &Document) -> Result<Range<usize>, Cause> {
    let (text, fences) = (document.text, &document.fences);
    let opening = text[fences.opening.clone()].trim_start_matches('\u{feff}');
    let closing = &text[fences.closing.clone()];
    let (start, closes_at) = (fences.frontmatter.start, fences.closing.start);
    let is_exact = |fence: &str| match rule {
        FenceRule::Padded => fence.trim_end() == "---",
        _ => matches!(fence, "---\n" | "---\r\n"),
    };
    let refuse = |reason, at| Err(cause(CauseKind::Fences, reason, at));
    if !opening.starts_with("---") {
        return refuse("something stands before the opening `---`", 0);
    }
    match rule {
        FenceRule::Exact | FenceRule::Padded if !is_exact(opening) => refuse("the first line is not exactly `---`", 0),
        FenceRule::Exact | FenceRule::Padded if !is_exact(closing) || !text[..closes_at].ends_with('\n') => {
            refuse("the frontmatter does not end in a line of exactly `---`", closes_at)
        }
        FenceRule::Exact | FenceRule::Padded => Ok(fences.frontmatter.clone()),
        FenceRule::AnyHyphens if opening.trim_end() != "---" => refuse("the first line is not `---`", 0),
        FenceRule::AnyHyphens => match text[start..].find("---").filter(|_| closing.contains("---")) {
            Some(length) => Ok(start..(start + length).min(closes_at)),
            None => refuse("the frontmatter does not end in `---`", closes_at),
        },
    }
}

/// The repair that quotes every top-level value with a special character in it.
fn quote_values(source: &str) -> Option<String> {
    let mut repaired = String::new();
    for line in source.split_inclusive('\n') {
        let bare = line.trim_end_matches(['\r', '\n']);
        match value_to_quote(bare) {
            Some((_, value))
                if line.ends_with("\r\n")
                    && (value.contains(" #") || value.starts_with(['#', '"', '\'', '[', '|', '{', '&'])) =>
            {
                return None;
            }
            Some((key, value)) => repaired += &format!("{key}: {}\n", emit::quoted(value)),
            None => {
                let content = bare.trim_start_matches('\t');
                repaired += &format!("{}{content}\n", "  ".repeat(bare.len() - content.len()));
            }
        }
    }
    Some(repaired)
}

fn value_to_quote(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.strip_prefix([' ', '\t'])?.trim_start();
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    let is_enclosed = ['"', '\''].iter().any(|&quote| value.starts_with(quote) && value.ends_with(quote));
    let is_well_formed = || value.starts_with(['"', '\'', '[']) && yaml::parse(line, 0, true).is_ok();
    let is_special =
        value.contains(": ") || value.contains(['{', '}', '[', ']', '*', '&', '#', '!', '|', '>', '%', '@', '`']);
    (is_key && is_special && !is_enclosed && !is_well_formed()).then_some((key, value))
}

/// The repair that takes every unquoted top-level value with a colon in it as text. None if there is no such value.
fn quote_colons(source: &str) -> Option<String> {
    let repaired = |line: &str| {
        let (key, value) = line.split_once(':')?;
        let is_key = !key.is_empty() && key.trim_end().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let value =
            Some(value.trim()).filter(|value| is_key && value.contains(':') && !value.starts_with(['"', '\'']))?;
        Some(format!("{key}: {}", emit::quoted(value)))
    };
    source.lines().find_map(repaired)?;
    Some(source.lines().map(|line| repaired(line).unwrap_or_else(|| line.to_owned()) + "\n").collect())
}

/// The fallback that knows `key: value`, and one level of list or map indented by two spaces.
fn line_by_line(source: &str) -> Fields {
    let field = |kind| Field { key_span: 0..0, node: Node { kind, span: 0..0 } };
    let mut fields = Fields::default();
    let mut lines =
        source.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')).peekable();
    while let Some(line) = lines.next() {
        let Some((key, value)) = line.split_once(':').filter(|_| !line.starts_with("  - ")) else { continue };
        let kind = if value.trim().is_empty() {
            let mut below =
                |prefix| std::iter::from_fn(|| lines.next_if(|line| line.starts_with(prefix))).collect::<Vec<_>>();
            let items = below("  - ");
            if items.is_empty() {
                let pairs = below("  ").into_iter().map(|line| line.split_once(':').unwrap_or((line, "")));
                Kind::Map(pairs.map(|(key, value)| (key.trim().to_owned(), field(literal(value)))).collect())
            } else {
                Kind::List(items.iter().map(|item| field(literal(&item[4..])).node).collect())
            }
        } else {
            literal(value)
        };
        if !matches!(&kind, Kind::Map(pairs) if pairs.is_empty()) {
            fields.insert(key.trim().to_owned(), field(kind));
        }
    }
    fields
}

fn literal(text: &str) -> Kind {
    let text = text.trim();
    Kind::Scalar(match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\\\"", "\"").replace("\\\\", "\\").into(),
        None => match yaml::resolve(text.to_owned()) {
            value @ Value::Number(_) => value,
            value if matches!(text, "true" | "false" | "null") => value,
            _ => text.into(),
        },
    })
}
