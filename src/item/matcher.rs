//! A hook's matcher, as one host reads it.

use crate::host::Host;
use crate::host::table::ToolRow;

/// How an alternative opens that can match only MCP tools, besides with their prefix.
pub(crate) fn only_mcp(host: Host) -> String {
    format!("^(?={})", host.table.mcp_names.prefix)
}

pub(crate) fn matches_all(matcher: &str) -> bool {
    matches!(matcher.trim(), "" | "*" | ".*")
}

/// Whether a matcher is a list of names, and not a regular expression.
pub(crate) fn is_plain(matcher: &str) -> bool {
    matcher.chars().all(|character| character.is_ascii_alphanumeric() || "_-|, ".contains(character))
}

pub(crate) fn words(matcher: &str) -> impl Iterator<Item = &str> {
    matcher.split(['|', ',']).map(str::trim).filter(|word| !word.is_empty())
}

/// The names in an expression that lists whole names and nothing else, such as `^(a|b)$`.
pub(crate) fn listed_names(pattern: &str) -> Option<impl Iterator<Item = &str>> {
    let inner = pattern.strip_prefix('^')?.strip_suffix('$')?;
    let inner = inner.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(inner);
    is_plain(inner).then(|| words(inner))
}

/// A regular expression as JavaScript reads it, which the hosts are written in.
pub(crate) struct Regex(regress::Regex);

impl Regex {
    pub fn new(pattern: &str) -> Option<Self> {
        regress::Regex::new(pattern).ok().map(Self)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.find(text).is_some()
    }
}

pub(crate) struct Matcher<'m> {
    host: Host<'m>,
    pub text: &'m str,
    /// Those that have to be a tool's whole name.
    pub names: Vec<&'m str>,
    /// The alternatives of a regular expression. Those for MCP tools alone are not compiled.
    pub patterns: Vec<(&'m str, Option<Regex>)>,
}

impl<'m> Matcher<'m> {
    /// None if it has an expression that cannot be understood.
    pub fn new(host: Host<'m>, matcher: &'m str) -> Option<Self> {
        if host.table.matchers.words_are_exact && is_plain(matcher) {
            return Some(Self { host, text: matcher, names: words(matcher).collect(), patterns: Vec::new() });
        }
        let mut alternatives = alternatives(matcher);
        let mut names = Vec::new();
        if !host.table.matchers.words_are_exact && !matcher.starts_with(['^', '(']) {
            alternatives = alternatives.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect();
            names.extend(alternatives.iter().filter(|part| is_plain(part)));
        }
        let prefix = &host.table.mcp_names.prefix;
        let is_for_mcp = |part: &str| {
            !prefix.is_empty()
                && (part.starts_with(&only_mcp(host)) || part.trim_start_matches('^').starts_with(prefix))
        };
        let compiled = |part: &'m str| match part {
            _ if is_for_mcp(part) => Some((part, None)),
            "*" => Some((".*", Regex::new(".*"))),
            _ => Some((part, Some(Regex::new(part)?))),
        };
        Some(Self {
            host,
            text: matcher,
            names,
            patterns: alternatives.into_iter().map(compiled).collect::<Option<_>>()?,
        })
    }

    /// Whether it takes a call of the tool with this name, which is not an MCP tool.
    pub fn takes(&self, name: &str) -> bool {
        let companion = self.host.tool(name).and_then(|tool| tool.matched_with.as_deref());
        [name].into_iter().chain(companion).any(|name| self.takes_by_name(name))
    }

    /// The same for any tool, and for what else an event is about.
    pub fn takes_any(&self, name: &str) -> bool {
        let for_mcp = self.patterns.iter().filter(|(_, regex)| regex.is_none());
        self.takes(name) || for_mcp.filter_map(|(pattern, _)| Regex::new(pattern)).any(|regex| regex.is_match(name))
    }

    pub fn takes_by_name(&self, name: &str) -> bool {
        self.names
            .iter()
            .any(|word| *word == name || self.tool_called(word).is_some_and(|tool| tool.name_in_hooks() == name))
            || self.patterns.iter().flat_map(|(_, regex)| regex).any(|regex| regex.is_match(name))
    }

    pub fn tool_called(&self, word: &str) -> Option<&'m ToolRow> {
        self.host.tool_called(word)
    }
}

/// The parts between the bars that stand outside all brackets.
fn alternatives(expression: &str) -> Vec<&str> {
    let (mut depth, mut in_class, mut is_escaped) = (0_usize, false, false);
    let is_bar = |character| {
        match character {
            _ if std::mem::take(&mut is_escaped) => return false,
            '\\' => is_escaped = true,
            '[' | ']' => in_class = character == '[',
            '(' if !in_class => depth += 1,
            ')' if !in_class => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == '|' && depth == 0 && !in_class
    };
    expression.split(is_bar).collect()
}
