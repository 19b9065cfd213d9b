//! A file of calls such as `rule(pattern = ["git", "push"], decision = "prompt")`.
//!
//! Only calls with literal arguments are read. Those are spelled like an inline table of TOML, whose parser reads them.

use std::ops::Range;

use serde_json::Value;

use super::container::{Edits, Fault, Member};
use super::edit::{Splice, apply};
use super::toml::{TomlFile, inline};
use super::yaml::{Kind, Node};
use super::{line_end_in, with_line_ends};

pub(crate) struct CallsFile<'t> {
    text: &'t str,
    calls: Vec<Call<'t>>,
}

struct Call<'t> {
    function: &'t str,
    arguments: Value,
    span: Range<usize>,
}

impl<'t> CallsFile<'t> {
    pub fn parse(text: &'t str) -> Result<Self, Fault> {
        let (mut calls, mut rest) = (Vec::new(), without_blanks(text.trim_start_matches('\u{feff}')));
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let reason = "agentconv reads only calls whose arguments are texts and lists".to_owned();
            let call = call_at(text, start).ok_or(Fault { reason, span: start..start })?;
            rest = without_blanks(&text[call.span.end..]);
            calls.push(call);
        }
        Ok(Self { text, calls })
    }

    pub fn node(&self, path: &[String]) -> Option<Node> {
        let calls = self.calls.iter().filter(|call| path == [call.function]);
        let nodes: Vec<_> = calls.map(|call| Node { span: call.span.clone(), ..Node::from(&call.arguments) }).collect();
        Some(Node { span: nodes.first()?.span.clone(), kind: Kind::List(nodes) })
    }

    pub fn edited(&self, edits: &Edits) -> String {
        let line_end = line_end_in(self.text);
        let span_of = |member: &Member| {
            let call = self.calls.iter().rfind(|it| member.parent == [it.function] && it.arguments == member.value)?;
            Some(call.span.clone())
        };
        let mut splices = Vec::new();
        for Range { start, end } in edits.removed.iter().filter_map(span_of) {
            let end = if self.text[end..].starts_with(line_end) { end + line_end.len() } else { end };
            splices.push(Splice { range: start..end, text: String::new() });
        }
        for (member, new) in &edits.replaced {
            splices.extend(span_of(member).map(|range| Splice { range, text: spelled(member, new) }));
        }
        let mut text = apply(self.text, 0..self.text.len(), splices);
        for member in &edits.added {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text += &with_line_ends(&format!("{gap}{}\n", spelled(member, &member.value)), line_end);
        }
        text
    }
}

/// `text` from its first word that is no comment.
fn without_blanks(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
    }
    rest
}

fn call_at(text: &str, start: usize) -> Option<Call<'_>> {
    /// A parenthesis in a text or a comment looks like the end too, so this many are tried.
    const MOST_ENDS: usize = 32;
    let (function, rest) = text[start..].split_once('(')?;
    if !function.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
        return None;
    }
    rest.match_indices(')').take(MOST_ENDS).find_map(|(end, _)| {
        let table = format!("call = {{{}}}", &rest[..end]);
        let arguments = TomlFile::parse(&table).ok()?.node(&["call".to_owned()])?.to_value();
        Some(Call { function, arguments, span: start..text.len() - rest.len() + end + 1 })
    })
}

fn spelled(member: &Member, arguments: &Value) -> String {
    let table = inline(arguments);
    format!("{}({})", member.parent.concat(), table.trim().trim_start_matches('{').trim_end_matches('}').trim())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_are_read_and_changed_around_their_comments() {
        let text = "# Mine.\nrule(\n  words = [\"a)\", ['b', 'c']], # why)\n)\nrule(words = [\"d\"])\n";
        let (file, path) = (CallsFile::parse(text).unwrap(), vec!["rule".to_owned()]);
        assert_eq!(file.node(&path).unwrap().to_value(), json!([{"words": ["a)", ["b", "c"]]}, {"words": ["d"]}]));
        let member = |word| Member { parent: path.clone(), key: None, value: json!({"words": [word]}) };
        let edits = Edits { removed: vec![member("d")], added: vec![member("e")], ..Edits::default() };
        assert_eq!(file.edited(&edits), text.replace("\"d\"", "\"e\""));
    }

    #[test]
    fn a_program_is_refused() {
        assert!(CallsFile::parse("WORDS = ['a']\nrule(words = WORDS)\n").is_err());
    }
}
