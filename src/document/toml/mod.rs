//! A TOML file, read and changed through `toml_edit`, which keeps its comments and its layout.

mod item;
mod values;

use toml_edit::{Array, Document, DocumentMut, Item, Table};

pub(crate) use self::item::{close, line_in_toml, open};
use self::values::{item_of, node_of, table_of, value_of};
use super::container::{Edits, Fault, Member};
use super::yaml::Node;
use super::{line_end_in, with_line_ends};

pub(crate) struct TomlFile<'t> {
    text: &'t str,
    document: Document<&'t str>,
}

impl<'t> TomlFile<'t> {
    pub fn parse(text: &'t str) -> Result<Self, Fault> {
        let fault = |error: toml_edit::TomlError| Fault {
            reason: error.message().trim_end().to_owned(),
            span: error.span().unwrap_or_default(),
        };
        Ok(Self { text, document: Document::parse(text).map_err(fault)? })
    }

    pub fn node(&self, path: &[String]) -> Option<Node> {
        path.iter().try_fold(self.document.as_item(), |item, key| item.get(key)).map(node_of)
    }

    pub fn edited(&self, edits: &Edits) -> Result<String, Fault> {
        let mut document = self.document.clone().into_mut();
        let mut comments = String::new();
        // Otherwise what is added would come above them.
        let lone_comments = if document.is_empty() && !edits.added.is_empty() { self.text } else { "" };
        if !lone_comments.trim().is_empty() {
            document.set_trailing("");
        }
        for member in &edits.removed {
            comments += &self.comments_of(member).unwrap_or_default();
            edit(&mut document, member, |parent| remove(parent, member))?;
        }
        for (member, new) in &edits.replaced {
            edit(&mut document, member, |parent| replace(parent, member, new))?;
        }
        for member in &edits.added {
            edit(&mut document, member, |parent| add(parent, member))?;
        }
        document.set_trailing(comments + document.trailing().as_str().unwrap_or_default());
        let above = lone_comments.trim_start_matches('\u{feff}').trim_end();
        let gap = if above.is_empty() { "" } else { "\n\n" };
        Ok(printed_like(&format!("{above}{gap}{document}"), self.text))
    }

    /// Those above a key or a table, and that behind its value. They outlive it, at the end of the file.
    fn comments_of(&self, member: &Member) -> Option<String> {
        let parent = member.parent.iter().try_fold(self.document.as_item(), |item, key| item.get(key))?;
        let (key, item) = parent.as_table()?.get_key_value(member.key.as_ref()?)?;
        let decor = item.as_table().map(Table::decor).or(item.as_value().map(|value| value.decor()));
        let parts = [Some(key.leaf_decor()), decor].into_iter().flatten().flat_map(|it| [it.prefix(), it.suffix()]);
        let lines = parts.flatten().filter_map(|part| self.text.get(part.span()?)).flat_map(str::lines).map(str::trim);
        Some(lines.filter(|line| line.starts_with('#')).map(|line| format!("{line}\n")).collect())
    }
}

/// A value on one line.
pub(super) fn inline(value: &serde_json::Value) -> String {
    value_of(value).to_string()
}

/// The printer drops carriage returns and a byte order mark.
fn printed_like(document: &impl ToString, original: &str) -> String {
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_end = line_end_in(original);
    [mark, &with_line_ends(&document.to_string(), line_end)].concat()
}

/// Finds or makes the parent of `member`. A new list is `Item::None`, for `change` to fill in.
fn edit(
    document: &mut DocumentMut,
    member: &Member,
    change: impl FnOnce(&mut Item) -> Option<()>,
) -> Result<(), Fault> {
    let wrong_kind = || Fault::of_wrong_kind(&member.parent);
    let mut item = document.as_item_mut();
    for key in &member.parent {
        make_table_if_absent(item);
        item = item.as_table_like_mut().ok_or_else(wrong_kind)?.entry(key).or_insert(Item::None);
    }
    change(item).ok_or_else(wrong_kind)
}

fn make_table_if_absent(item: &mut Item) {
    if item.is_none() {
        let mut table = Table::new();
        table.set_implicit(true);
        *item = table.into();
    }
}

/// Of two equal elements, only the later can be ours.
fn position(list: &Item, member: &Member) -> Option<usize> {
    node_of(list).items()?.iter().rposition(|element| element.to_value() == member.value)
}

fn remove(parent: &mut Item, member: &Member) -> Option<()> {
    match (&member.key, position(parent, member), parent) {
        (Some(key), _, parent) => drop(parent.as_table_like_mut()?.remove(key)),
        (None, index, Item::ArrayOfTables(tables)) => drop(tables.remove(index?)),
        (None, index, parent) => drop(parent.as_array_mut()?.remove(index?)),
    }
    Some(())
}

fn replace(parent: &mut Item, member: &Member, new: &serde_json::Value) -> Option<()> {
    match (&member.key, position(parent, member), parent) {
        (Some(key), _, parent) => values::update(parent.get_mut(key)?, new),
        (None, index, Item::ArrayOfTables(tables)) => values::update_table(tables.get_mut(index?)?, new.as_object()?),
        (None, index, parent) => drop(parent.as_array_mut()?.replace(index?, value_of(new))),
    }
    Some(())
}

fn add(parent: &mut Item, member: &Member) -> Option<()> {
    if let Some(key) = &member.key {
        make_table_if_absent(parent);
        parent.as_table_like_mut()?.insert(key, item_of(&member.value));
        return Some(());
    }
    if parent.is_none() {
        *parent = if member.value.is_object() { toml_edit::array() } else { Array::new().into() };
    }
    match parent {
        Item::ArrayOfTables(tables) => tables.push(table_of(member.value.as_object()?)),
        _ => parent.as_array_mut()?.push(value_of(&member.value)),
    }
    Some(())
}
