//! The syntaxes that a host's files can have. Its table chooses one for each kind of file.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Container {
    /// Markdown with YAML frontmatter.
    #[default]
    Frontmatter,
    Toml,
    Json,
    /// JSON with comments.
    Jsonc,
    /// The same, with a comma after the last member too.
    Loose,
    /// Calls such as `rule(key = ["value"])`, one after the other. Each name of a function is a list of maps.
    Calls,
}

impl Container {
    /// Whether a file with this name can have the syntax. An ending that none of them is known by suits all.
    pub fn suits(self, name: &str) -> bool {
        match name.rsplit('.').next() {
            Some("md") => self == Self::Frontmatter,
            Some("toml") => self == Self::Toml,
            Some("json" | "jsonc") => matches!(self, Self::Json | Self::Jsonc | Self::Loose),
            Some("yaml" | "yml") => false,
            _ => true,
        }
    }
}

/// Why a file cannot be read or changed.
#[derive(Debug)]
pub(crate) struct Fault {
    pub reason: String,
    pub span: Range<usize>,
}

/// A value in a file of nested keys.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// The keys that lead to the list or the map that holds it.
    pub parent: Vec<String>,
    /// An element of a list has none.
    pub key: Option<String>,
    pub value: Value,
}

/// Changes to a file of nested keys. The lists and maps that an added member needs come with it.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    pub removed: Vec<Member>,
    /// Each with its new value.
    pub replaced: Vec<(Member, Value)>,
    pub added: Vec<Member>,
    /// Members of a map whose order matters, each with the key that it is to stand before.
    pub inserted: Vec<(Member, String)>,
}

impl Edits {
    /// Adds what turns the `old` value at `path` into the `new` one. The keys that both have are in the same order.
    pub fn add_difference(&mut self, path: &[String], old: Option<&Value>, new: &Value) {
        let member = |parent: &[String], key: &String, value: &Value| Member {
            parent: parent.to_vec(),
            key: Some(key.clone()),
            value: value.clone(),
        };
        let (Some(Value::Object(old)), Value::Object(new)) = (old, new) else {
            match (path.split_last(), old) {
                (Some((key, parent)), None) => self.added.push(member(parent, key, new)),
                (Some((key, parent)), Some(old)) if old != new => {
                    self.replaced.push((member(parent, key, old), new.clone()));
                }
                _ => {}
            }
            return;
        };
        let gone = old.iter().filter(|(key, _)| !new.contains_key(*key));
        self.removed.extend(gone.map(|(key, value)| member(path, key, value)));
        for (index, (key, value)) in new.iter().enumerate() {
            let next = || new.keys().skip(index).find(|key| old.contains_key(*key));
            match old.get(key) {
                None if let Some(next) = next() => self.inserted.push((member(path, key, value), next.clone())),
                old => self.add_difference(&[path, std::slice::from_ref(key)].concat(), old, value),
            }
        }
    }
}

impl Fault {
    pub(super) fn of_wrong_kind(path: &[String]) -> Self {
        Self { reason: format!("`{}` has a value of the wrong kind", path.join(".")), span: 0..0 }
    }
}

/// The keys of a path that has dots between them.
pub(crate) fn keys_of(dotted: &str) -> Vec<String> {
    dotted.split('.').filter(|key| !key.is_empty()).map(str::to_owned).collect()
}
