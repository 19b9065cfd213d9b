//! Environment variables in an MCP server's entry, in the spelling that the target fills in.
//!
//! No variable is ever replaced by its value here, since that may be a secret.

use std::ops::Range;

use serde_json::Value;

use super::translator::Translator;
use crate::diagnostic::{Code, ticked};
use crate::document::edit::{Splice, apply};
use crate::document::texts_in;
use crate::host::setup::Variables;
use crate::role::Role;

/// `$NAME`, `${NAME}`, `${NAME:-DEFAULT}` or `{env:NAME}`.
pub(crate) struct Variable<'t> {
    pub(super) span: Range<usize>,
    pub name: &'t str,
    has_braces: bool,
    is_tagged: bool,
    pub default: Option<&'t str>,
}

impl Variable<'_> {
    pub fn is_filled_by(&self, style: Variables) -> bool {
        match style {
            Variables::Tagged => self.is_tagged,
            _ if self.is_tagged => false,
            Variables::None => false,
            Variables::Any => true,
            Variables::Braced => self.has_braces,
            Variables::Plain => self.default.is_none(),
        }
    }
}

pub(crate) fn variables_in(text: &str) -> impl Iterator<Item = Variable<'_>> {
    text.match_indices(['$', '{']).filter_map(|(start, opening)| {
        if opening == "{" {
            let (name, after) = text[start..].strip_prefix("{env:")?.split_once('}')?;
            let span = start..text.len() - after.len();
            return Some(Variable { span, name, has_braces: true, is_tagged: true, default: None });
        }
        let (rest, has_braces) =
            text[start + 1..].strip_prefix('{').map_or((&text[start + 1..], false), |rest| (rest, true));
        let after = rest.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
        let name = Some(&rest[..rest.len() - after.len()])
            .filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))?;
        let (default, after) = match after.strip_prefix(":-") {
            _ if !has_braces => (None, after),
            Some(rest) => split_at_closing_brace(rest).map(|(default, after)| (Some(default), after))?,
            None => (None, after.strip_prefix('}')?),
        };
        Some(Variable { span: start..text.len() - after.len(), name, has_braces, is_tagged: false, default })
    })
}

/// A default may hold a variable, as in `${DB:-${CLAUDE_PLUGIN_ROOT}/db}`.
fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    text.split_once(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    })
}

/// Respells the variables in the `entry` of a server, from one style to another.
pub(crate) fn translate_variables(
    translator: &mut Translator,
    (old, new): (Variables, Variables),
    server: &str,
    entry: &mut Value,
) {
    let (from, to) = (translator.from, translator.to);
    for text in texts_in(entry) {
        let mut splices = Vec::new();
        for variable in variables_in(text).filter(|it| it.is_filled_by(old) != it.is_filled_by(new)) {
            let (name, bare) = (ticked(variable.name), variable.name);
            let braced = if new == Variables::Tagged { format!("{{env:{bare}}}") } else { format!("${{{bare}}}") };
            let (text, problem) = match variable.default {
                _ if !variable.is_filled_by(old) => {
                    (None, Some(format!("{to} fills in {name}, which {from} passed on as text")))
                }
                None | Some("") if new == Variables::None => (None, Some(format!("{to} does not fill in {name}"))),
                None => (Some(braced), None),
                Some("") if new == Variables::Tagged => (Some(braced), None),
                Some("") => {
                    (Some(braced), Some(format!("{name} has to be set, since {to} has no defaults for variables")))
                }
                Some(default) => (
                    Some(default.to_owned()),
                    Some(format!("{name} is now always its default, since {to} cannot have both")),
                ),
            };
            splices.extend(text.map(|text| Splice { range: variable.span, text }));
            if let Some(problem) = problem {
                translator.report(
                    Code::ServerChanged,
                    &Role::Servers,
                    server,
                    format!("in the server {}, {problem}", ticked(server)),
                );
            }
        }
        *text = apply(text, 0..text.len(), splices);
    }
}
