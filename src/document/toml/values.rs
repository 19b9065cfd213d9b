//! Between TOML's values and the ones that all containers share.

use serde_json::{Map, Value};
use toml_edit::{Item, Table, TableLike};

use crate::document::yaml::{Field, Kind, Node};

pub(super) fn node_of(item: &Item) -> Node {
    let kind = match item {
        Item::None => Kind::Scalar(Value::Null),
        Item::Value(value) => return node_of_value(value),
        Item::Table(table) => kind_of_table(table),
        Item::ArrayOfTables(tables) => {
            let node = |table: &Table| Node { kind: kind_of_table(table), span: table.span().unwrap_or_default() };
            Kind::List(tables.iter().map(node).collect())
        }
    };
    Node { kind, span: item.span().unwrap_or_default() }
}

fn node_of_value(value: &toml_edit::Value) -> Node {
    use toml_edit::Value::*;
    let kind = match value {
        String(text) => Kind::Scalar(text.value().as_str().into()),
        Integer(number) => Kind::Scalar((*number.value()).into()),
        Float(number) => Kind::Scalar((*number.value()).into()),
        Boolean(flag) => Kind::Scalar((*flag.value()).into()),
        Datetime(date) => Kind::Scalar(date.value().to_string().into()),
        Array(items) => Kind::List(items.iter().map(node_of_value).collect()),
        InlineTable(table) => kind_of_table(table),
    };
    Node { kind, span: value.span().unwrap_or_default() }
}

fn kind_of_table(table: &dyn TableLike) -> Kind {
    let field = |(key, item): (&str, &Item)| {
        let key_span = table.key(key).and_then(toml_edit::Key::span).unwrap_or_default();
        (key.to_owned(), Field { key_span, node: node_of(item) })
    };
    Kind::Map(table.iter().map(field).collect())
}

/// A map becomes a table with a heading.
pub(super) fn item_of(value: &Value) -> Item {
    value.as_object().map_or_else(|| value_of(value).into(), |map| table_of(map).into())
}

/// TOML has no null, so such a key is left out.
pub(super) fn table_of(map: &Map<String, Value>) -> Table {
    let stated = map.iter().filter(|(_, value)| !value.is_null());
    let mut table: Table = stated.map(|(key, value)| (key, item_of(value))).collect();
    table.set_implicit(!table.is_empty());
    table
}

pub(super) fn value_of(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(value_of).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (key, value_of(value))).collect(),
    }
}

/// Gives `item` the value `new`. What is the same in both keeps its spelling, and comments stay.
pub(super) fn update(item: &mut Item, new: &Value) {
    if node_of(item).to_value() == *new {
        return;
    }
    match (item, new) {
        (Item::Table(table), Value::Object(map)) => update_table(table, map),
        (Item::Value(old), _) => set_keeping_comments(old, value_of(new)),
        (item, _) => *item = item_of(new),
    }
}

pub(super) fn update_table(table: &mut Table, map: &Map<String, Value>) {
    table.retain(|key, _| map.get(key).is_some_and(|value| !value.is_null()));
    for (key, value) in map.iter().filter(|(_, value)| !value.is_null()) {
        update(table.entry(key).or_insert(Item::None), value);
    }
}

pub(super) fn set_keeping_comments(old: &mut toml_edit::Value, mut new: toml_edit::Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}
