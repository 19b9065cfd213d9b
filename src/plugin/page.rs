//! The frontmatter of a command or a skill, in a form that does not make the extension lose the file.

use serde_json::Value;

use super::rules::PageRules;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::{self, Document, list};
use crate::host::Host;

/// A page in two parts: its new frontmatter with the fences, and where its body starts in `text`.
///
/// `required` holds the keys that the page must have, with their defaults.
pub(super) fn frontmatter(
    to: Host,
    rules: &PageRules,
    text: &str,
    required: &[(&str, &str)],
    losses: &mut Vec<Diagnostic>,
) -> Result<(String, usize), Diagnostic> {
    let is_field = |key: &str| {
        [&rules.texts, &rules.flags, &rules.lists, &rules.ignored, &rules.removed]
            .iter()
            .any(|keys| keys.iter().any(|known| known == key))
    };
    let document = match Document::parse(text, &is_field) {
        // A page with a title on top is all prompt, whatever rules it has further down.
        Ok(document) if text.trim_start_matches('\u{feff}').trim_start().starts_with("---") => document,
        Ok(_) | Err(document::Error::NoFrontmatter) if required.is_empty() => return Ok((String::new(), 0)),
        Ok(_) | Err(document::Error::NoFrontmatter) => {
            return Ok((frontmatter(to, rules, "---\n---\n", required, losses)?.0, 0));
        }
        Err(error) => return Err(error.into()),
    };
    let mut values: Vec<(&str, Option<Value>)> = Vec::new();
    for (key, field) in &document.fields {
        let (node, stated) = (&field.node, field.node.to_value());
        let as_typed = || {
            document
                .entry(key)
                .and_then(|chunk| document.source(chunk).split_once(':'))
                .map_or_else(|| stated.to_string(), |(_, value)| value.trim().to_owned())
        };
        let value = match &stated {
            _ if rules.ignored.contains(key) || rules.removed.contains(key) => {
                let loss = Diagnostic::new(Code::PartChanged, format!("{} has no effect in {to}", ticked(key)));
                losses.push(loss.at(field.key_span.clone()).in_field(key).about(key));
                rules.ignored.contains(key).then(|| stated.clone())
            }
            Value::Null if is_field(key) => None,
            Value::String(word) if rules.flags.contains(key) => Some(word.eq_ignore_ascii_case("true").into()),
            Value::String(_) if rules.lists.contains(key) => {
                Some(list::items(node, false).iter().map(|item| item.name).collect())
            }
            _ if rules.flags.contains(key) => Some((stated == true).into()),
            _ if rules.texts.contains(key) && !stated.is_string() => Some(as_typed().into()),
            _ => continue,
        };
        values.extend((value.as_ref() != Some(&stated)).then_some((key.as_str(), value)));
    }
    for &(key, default) in required {
        if document
            .fields
            .get(key)
            .is_none_or(|field| field.node.is_null() || field.node.as_str().is_some_and(|text| text.trim().is_empty()))
        {
            values.retain(|(other, _)| *other != key);
            values.push((key, Some(default.into())));
        }
    }
    let head = &text[..document.fences.body.start];
    let head = Document::parse(head, &is_field).map(|head| head.apply(head.tidy()))?;
    let tidy = Document::parse(&head, &is_field)?;
    let splices =
        values.iter().map(|(key, value)| value.as_ref().map_or_else(|| tidy.remove(key), |value| tidy.set(key, value)));
    Ok((tidy.apply(splices.collect()), document.fences.body.start))
}
