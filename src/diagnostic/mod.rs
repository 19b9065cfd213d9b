//! What agentconv has to say about a file, as values. Wording for terminals is left to `cli`.

mod code;
mod fix;

use std::fmt;
use std::ops::Range;

use serde::Serialize;

pub use self::code::Code;
pub(crate) use self::fix::{Edit, Fix, Safety};
use crate::role::Role;

/// How much a [`Diagnostic`] matters. The order is from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The file does not work, or was not written.
    Error,
    /// The file works, but not quite as it seems or as its source did.
    Warning,
    /// Worth knowing.
    Note,
}

/// The way in which something does not carry over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Loss {
    /// It is gone.
    Dropped,
    /// Something near to it stands in.
    Approximated,
    /// The result can do less.
    Narrowed,
    /// The result can do more.
    Widened,
}

/// One finding about one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of finding.
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// How behaviour changes, if it does.
    pub loss: Option<Loss>,
    /// The frontmatter key concerned, with dots between nested keys.
    pub field: Option<String>,
    /// The line, from 1. A finding about the whole file is on line 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// One sentence. It may quote the file, so escape it before it reaches a terminal.
    pub message: String,
    /// The bytes concerned, or none for the whole file.
    #[serde(skip)]
    pub(crate) span: Option<Range<usize>>,
    /// The part of the agent concerned, by which a span can be found later.
    #[serde(skip)]
    pub(crate) role: Option<Role>,
    /// The tool, model or key concerned, by which a batch report counts.
    #[serde(skip)]
    pub(crate) subject: Option<String>,
    #[serde(skip)]
    pub(crate) fix: Option<Box<Fix>>,
    #[serde(skip)]
    pub(crate) is_fixed: bool,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity(),
            loss: code.loss(),
            field: None,
            line: 1,
            column: 1,
            message: message.into(),
            span: None,
            role: None,
            subject: None,
            fix: None,
            is_fixed: false,
        }
    }

    pub(crate) fn at(self, span: Range<usize>) -> Self {
        Self { span: Some(span), ..self }
    }

    pub(crate) fn in_field(self, key: &str) -> Self {
        Self { field: Some(key.to_owned()), ..self }
    }

    pub(crate) fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self }
    }

    pub(crate) fn with_fix(self, safety: Safety, edit: impl Into<Option<Edit>>) -> Self {
        Self { fix: edit.into().map(|edit| Box::new(Fix { safety, edit })), ..self }
    }

    /// Lowers the severity to `severity`, if it is higher.
    pub(crate) fn at_most(self, severity: Severity) -> Self {
        Self { severity: self.severity.max(severity), ..self }
    }

    /// With the line and column that its span has in `text`.
    pub(crate) fn positioned_in(mut self, text: &str) -> Self {
        position(std::slice::from_mut(&mut self), text);
        self
    }

    pub(crate) fn for_role(self, role: &Role) -> Self {
        Self { role: Some(role.clone()), ..self }
    }

    /// What makes two diagnostics the same finding, wherever they stand and however they are worded.
    pub(crate) fn topic(&self) -> (Code, Option<&Role>, Option<&str>, Option<&str>) {
        (self.code, self.role.as_ref(), self.field.as_deref(), self.subject.as_deref())
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}[{}]: {}", self.line, self.column, self.severity, self.code, self.message)
    }
}

/// Sorts diagnostics by position, and gives each its line and column in one pass over `text`.
pub(crate) fn position(diagnostics: &mut [Diagnostic], text: &str) {
    let start = |diagnostic: &Diagnostic| diagnostic.span.as_ref().map_or(0, |span| span.start);
    diagnostics.sort_by_key(start);
    let (mut done, mut line, mut column) = (0, 1, 1);
    for diagnostic in diagnostics {
        let offset = text.floor_char_boundary(start(diagnostic));
        let passed = &text[done..offset];
        line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        column = passed
            .rsplit_once('\n')
            .map_or_else(|| column + passed.chars().count(), |(_, last)| 1 + last.chars().count());
        (diagnostic.line, diagnostic.column, done) = (line, column, offset);
    }
}

/// `a, b and c`, cut short after a handful.
pub(crate) fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    const SHOWN: usize = 10;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > SHOWN {
        let more = items.split_off(SHOWN - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A user's text in backticks, cut to a length that suits a message.
pub(crate) fn ticked(text: impl AsRef<str>) -> String {
    let text = text.as_ref();
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The first few in a list with "and", and how many more there are.
pub(crate) fn some_of(all: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 4;
    let mut all = Vec::from_iter(all);
    if all.len() > MOST + 1 {
        let more = all.split_off(MOST).len();
        all.push(format!("{more} more"));
    }
    listed(all, "and")
}
