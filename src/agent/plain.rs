//! Fields whose value means the same in every host that has them: numbers, flags, choices, lists.

use serde_json::Value;

use super::likely;
use super::reading::Site;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, listed, ticked};
use crate::document::{Node, list};
use crate::host::schema::{FieldRow, Quoted, Type};
use crate::host::{Host, Role};

pub(super) fn read(site: &mut Site, node: &Node) -> Option<Value> {
    let (row, stated) = (site.row, node.to_value());
    let deprecated = |message: String, edit| {
        Diagnostic::new(Code::Deprecated, message).at(node.span.clone()).about(&row.key).with_fix(Safety::Safe, edit)
    };
    if let Some(text) = stated.as_str().filter(|text| row.unset_values.iter().any(|unset| unset == text)) {
        let message = format!("{} is the same as no {}", ticked(format!("{}: {text}", row.key)), ticked(&row.key));
        site.report(deprecated(message, Edit::Remove { path: row.key.clone() }));
        return None;
    }
    if row.r#type == Type::List && node.fields().is_none() {
        let items = list::items(node, site.host.table.tool_lists.split_on_spaces);
        return (!items.is_empty()).then(|| items.iter().map(|item| item.name).collect());
    }
    let Some(value) = accept(row, &stated) else { return site.reject(node, &expectation(row), meant(row, &stated)) };
    if value != stated && stated.is_string() {
        let current = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let message =
            format!("{} is a loose spelling of {}", ticked(format!("{}: {stated}", row.key)), ticked(current));
        site.report(deprecated(message, site.set(value.clone())));
    }
    Some(value)
}

pub(super) fn carry(to: Host, role: &Role, value: &Value) -> Option<Value> {
    accept(to.field(role)?, value)
}

/// The canonical form of `value`, if the field takes it.
fn accept(row: &FieldRow, value: &Value) -> Option<Value> {
    let quoted = value.as_str().zip(row.quoted);
    match row.r#type {
        Type::Any => Some(value.clone()),
        Type::Text => value.is_string().then(|| value.clone()),
        Type::List => value.is_array().then(|| value.clone()),
        Type::Number => value.as_f64().filter(|&number| number > 0.0).map(|_| value.clone()),
        Type::Flag => value.as_bool().or_else(|| quoted?.0.parse().ok()).map(Value::from),
        Type::Count => {
            let count = match quoted {
                Some((text, Quoted::Exact)) => text.trim().parse().ok(),
                Some((text, Quoted::Prefix)) => {
                    text.trim().split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
                }
                None => value.as_u64().or_else(|| value.as_f64()?.to_string().parse().ok()),
            };
            count.filter(|&count| count >= row.at_least.max(1)).map(Value::from)
        }
        Type::ChoiceOrNumber if value.is_number() => Some(value.clone()),
        Type::ChoiceOrNumber | Type::Choice => {
            let text = value.as_str().map(|text| if row.any_case { text.to_lowercase() } else { text.to_owned() })?;
            let number = || text.parse::<u64>().ok().filter(|_| row.r#type == Type::ChoiceOrNumber).map(Value::from);
            let known = row
                .values
                .iter()
                .find(|known| **known == text)
                .or_else(|| row.old_values.get(&text))
                .or_else(|| row.aliases.get(&text));
            known.map(|known| known.as_str().into()).or_else(number)
        }
        Type::Map => {
            let holds = |(key, options): (&String, &Vec<String>)| {
                value[key]
                    .as_str()
                    .is_some_and(|text| options.is_empty() || options.iter().any(|option| option == text))
            };
            (value.is_object() && row.needs.iter().all(holds)).then(|| value.clone())
        }
    }
}

fn expectation(row: &FieldRow) -> String {
    match row.r#type {
        Type::Any | Type::Text => "a text".to_owned(),
        Type::List => "a list of names".to_owned(),
        Type::Number => "a number above 0".to_owned(),
        Type::Flag => "true or false".to_owned(),
        Type::Count => format!("a whole number from {}", row.at_least.max(1)),
        Type::Choice => listed(&row.values, "or"),
        Type::ChoiceOrNumber => format!("{} or a number", row.values.join(", ")),
        Type::Map if row.needs.is_empty() => "a map".to_owned(),
        Type::Map => format!("a map with a valid {}", listed(row.needs.keys().map(ticked), "and")),
    }
}

fn meant(row: &FieldRow, value: &Value) -> Option<Value> {
    let text = value.as_str()?.trim().to_lowercase();
    let guess = match (row.r#type, text.as_str()) {
        (Type::Flag, "true" | "yes" | "on") => true.into(),
        (Type::Flag, "false" | "no" | "off") => false.into(),
        (Type::Count | Type::Number, _) => Value::Number(text.parse().ok()?),
        _ => likely(&text, row.values.iter().map(String::as_str))?.into(),
    };
    accept(row, &guess)
}
