//! A command's or a skill's file, with a frontmatter that does not make the extension lose it.

use serde_json::Value;

use super::builder::Converted;
use super::spelling::Spelling;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::{self, Document, Field, list};
use crate::host::{Host, Role};
use crate::plugin::layout::{PLUGIN, PageRules};

/// Translates a body, and adds losses with their spans in that body.
type Translate = fn(&str, &Spelling, &mut Vec<Diagnostic>) -> String;

pub(super) struct Page<'a> {
    pub host: Host<'a>,
    pub rules: &'a PageRules,
    /// The keys that the page must have, with their defaults.
    pub required: Vec<(&'static str, String)>,
}

impl Page<'_> {
    pub fn convert(&self, text: Result<String, Diagnostic>, spelling: &Spelling, translate: Translate) -> Converted {
        let original = match text {
            Ok(text) => text,
            Err(error) => return Converted::failed(String::new(), error),
        };
        let mut diagnostics = Vec::new();
        let (frontmatter, start) = match self.frontmatter(&original, &mut diagnostics) {
            Ok(parts) => parts,
            Err(error) => return Converted::failed(original, error.into()),
        };
        let mut in_body = Vec::new();
        let text = spelling.tools(&frontmatter) + &translate(&original[start..], spelling, &mut in_body);
        for loss in in_body {
            let span = loss.span.as_ref().map(|span| start + span.start..start + span.end);
            diagnostics.push(Diagnostic { span, ..loss });
        }
        // Inline shell finds the extension through `$HOME`, and needs no warning.
        diagnostics.extend(spelling.root_warning(&original).filter(|_| text.contains(&spelling.root)));
        diagnostics.extend(Spelling::project_warning(&original));
        diagnostics.extend(spelling.warnings(&original));
        Converted { original, text: Some(text), diagnostics }
    }

    /// The new frontmatter with its fences, and where the body starts in `text`.
    fn frontmatter(&self, text: &str, losses: &mut Vec<Diagnostic>) -> Result<(String, usize), document::Error> {
        let document = match self.parse(text) {
            // A page with a title on top is all prompt, whatever rules it has further down.
            Ok(document) if text.trim_start_matches('\u{feff}').trim_start().starts_with("---") => document,
            Ok(_) | Err(document::Error::NoFrontmatter) if self.required.is_empty() => return Ok((String::new(), 0)),
            Ok(_) | Err(document::Error::NoFrontmatter) => return Ok((self.frontmatter("---\n---\n", losses)?.0, 0)),
            Err(error) => return Err(error),
        };
        let mut changes: Vec<(&str, Option<Value>)> = Vec::new();
        for (key, field) in &document.fields {
            losses.extend(self.loss(key, field).map(|loss| loss.at(field.key_span.clone()).in_field(key).about(key)));
            let value = self.value(&document, key, field);
            if value != Some(field.node.to_value()) {
                changes.push((key, value));
            }
        }
        let is_blank = |field: &Field| field.node.is_null() || field.node.as_str().map(str::trim) == Some("");
        for (key, default) in self.required.iter().filter(|(key, _)| document.fields.get(*key).is_none_or(is_blank)) {
            changes.retain(|(other, _)| other != key);
            changes.push((key, Some(default.as_str().into())));
        }
        let start = document.fences.body.start;
        let head = self.parse(&text[..start]).map(|head| head.apply(head.tidy()))?;
        let head = self.parse(&head)?;
        let splice = |(key, value): (&str, Option<Value>)| match value {
            Some(value) => head.set(key, &value),
            None => head.remove(key),
        };
        Ok((head.apply(changes.into_iter().map(splice).collect()), start))
    }

    fn parse<'t>(&self, text: &'t str) -> Result<Document<'t>, document::Error> {
        Document::parse(text, &|key| self.rules.knows(key))
    }

    fn loss(&self, key: &String, field: &Field) -> Option<Diagnostic> {
        let restricts = self.rules.restricting.contains(key) && !list::items(&field.node, false).is_empty();
        if !restricts && !self.rules.ignored.contains(key) && !self.rules.removed.contains(key) {
            return None;
        }
        let message = format!("{} has no effect in {}", ticked(key), self.host);
        let is_hooks = self.host.roles_of(key).any(|role| *role == Role::Hooks);
        let mut events = field.node.fields().into_iter().flatten().filter_map(|(name, _)| self.host.event(name));
        Some(if restricts {
            Diagnostic::new(Code::Widened, format!("{message}, so these tools would be allowed"))
        } else if is_hooks && events.any(|event| event.blocks) {
            Diagnostic::new(Code::Widened, format!("{message}, so a hook that can block a call would be lost"))
        } else {
            Diagnostic::new(Code::PartChanged, message)
        })
    }

    /// The value that `key` has in the extension, if it stays.
    fn value(&self, document: &Document, key: &String, field: &Field) -> Option<Value> {
        let (rules, stated) = (self.rules, field.node.to_value());
        Some(match &stated {
            _ if rules.removed.contains(key) => return None,
            _ if rules.ignored.contains(key) || !rules.knows(key) => stated,
            Value::Null => return None,
            Value::String(word) if rules.flags.contains(key) => is_true(word).into(),
            _ if rules.flags.contains(key) => is_true(&stated.to_string()).into(),
            Value::String(_) if rules.lists.contains(key) => {
                list::items(&field.node, false).iter().map(|item| item.name).collect()
            }
            // Such as `argument-hint: [file]`, which was never meant as a list.
            _ if rules.texts.contains(key) && !stated.is_string() => {
                let typed = document.entry(key).and_then(|chunk| document.source(chunk).split_once(':'));
                typed.map_or_else(|| stated.to_string(), |(_, value)| value.trim().to_owned()).into()
            }
            _ => stated,
        })
    }
}

fn is_true(word: &str) -> bool {
    PLUGIN.true_words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
