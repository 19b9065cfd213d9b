//! Numbers, flags, choices and lists.

use serde_json::Value;

use super::field::FieldReader;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, listed, ticked};
use crate::document::as_text;
use crate::document::{Node, list};
use crate::host::schema::{FieldRow, Quoted, Type};
use crate::item::plain::{accept, globs_in, meaning};
use crate::typo::likely_meant;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let (row, stated) = (reader.row, node.to_value());
    let deprecated = |message: String, edit| {
        Diagnostic::new(Code::Deprecated, message).at(node.span.clone()).about(&row.key).with_fix(Safety::Safe, edit)
    };
    if let Some(text) = stated.as_str().filter(|text| row.unset_values.iter().any(|unset| unset == text)) {
        let message = format!("{} is the same as no {}", ticked(format!("{}: {text}", row.key)), ticked(&row.key));
        reader.note(deprecated(message, Edit::Remove { path: row.key.clone() }));
        return None;
    }
    if let Some(text) = stated.as_str().filter(|_| row.r#type == Type::Globs && row.quoted.is_some()) {
        let globs = if row.quoted == Some(Quoted::Whole) { vec![text] } else { globs_in(text).collect() };
        return (!text.trim().is_empty()).then(|| globs.into());
    }
    let is_globs = row.r#type == Type::Globs && node.items().is_some();
    if (row.r#type == Type::List || is_globs) && node.fields().is_none() {
        let items = list::items(node, !is_globs && reader.host.table.tool_lists.split_on_spaces);
        if reader.host.schema.syntax.strict && node.items().is_none() {
            return reader.reject(node, &expectation(row), Some(items.iter().map(|item| item.name).collect()));
        }
        return (!items.is_empty()).then(|| items.iter().map(|item| item.name).collect());
    }
    let Some(value) = accept(row, &stated) else {
        return meaning(row, reader.reject(node, &expectation(row), meant(row, &stated))?);
    };
    if value != stated && stated.is_string() {
        let current = as_text(&value);
        let message =
            format!("{} is a loose spelling of {}", ticked(format!("{}: {stated}", row.key)), ticked(current));
        reader.note(deprecated(message, reader.set(value.clone())));
    }
    meaning(row, value)
}

fn expectation(row: &FieldRow) -> String {
    match row.r#type {
        Type::Any | Type::Text | Type::Hint => "a text".to_owned(),
        Type::List => "a list of names".to_owned(),
        Type::Globs => "a list of globs".to_owned(),
        Type::Number => "a number above 0".to_owned(),
        Type::Flag => "true or false".to_owned(),
        Type::Count => format!("a whole number from {}", row.at_least.max(1)),
        Type::Choice => listed(&row.values, "or"),
        Type::ChoiceOrNumber => format!("{} or a number", row.values.join(", ")),
        Type::AnyNumber => "a number".to_owned(),
        Type::Color => format!("\"#RRGGBB\" in quotes, {}", listed(&row.values, "or")),
        Type::Map | Type::Rules | Type::Switches if row.needs.is_empty() => "a map".to_owned(),
        Type::Map | Type::Rules | Type::Switches => {
            format!("a map with a valid {}", listed(row.needs.keys().map(ticked), "and"))
        }
    }
}

fn meant(row: &FieldRow, value: &Value) -> Option<Value> {
    match (row.r#type, value) {
        (Type::Globs, Value::String(text)) => return Some(globs_in(text).collect()),
        // As in `argument-hint: [file]`, where nobody means a list.
        (Type::Text, Value::Array(_)) => {
            return Some(format!("[{}]", Vec::from_iter(list::names(value)).join(", ")).into());
        }
        _ => {}
    }
    let text = value.as_str()?.trim().to_lowercase();
    let guess = match (row.r#type, text.as_str()) {
        (Type::Flag, "true" | "yes" | "on") => true.into(),
        (Type::Flag, "false" | "no" | "off") => false.into(),
        (Type::Color, _) => row.spellings.iter().find(|(name, _)| *name == text)?.1.clone(),
        (Type::Count | Type::Number | Type::AnyNumber, _) => Value::Number(text.parse().ok()?),
        _ => likely_meant(&text, row.values.iter().map(String::as_str))?.into(),
    };
    accept(row, &guess)
}
