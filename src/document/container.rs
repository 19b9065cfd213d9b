//! The syntaxes that a host's files can have. Its table chooses one for each kind of file.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use super::json::JsonFile;
use super::toml::TomlFile;
use super::yaml::Node;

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

/// A file of nested keys, such as a host's settings.
pub(crate) enum DataFile<'t> {
    Json(JsonFile<'t>),
    Toml(TomlFile<'t>),
}

/// Why a file cannot be read or changed.
#[derive(Debug)]
pub(crate) struct Fault {
    pub reason: String,
    pub span: Range<usize>,
}

/// A value in a [`DataFile`].
#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// The keys that lead to the list or the map that holds it.
    pub parent: Vec<String>,
    /// An element of a list has none.
    pub key: Option<String>,
    pub value: Value,
}

/// Changes to a [`DataFile`]. The lists and maps that an added member needs come with it.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    pub removed: Vec<Member>,
    /// Each with its new value.
    pub replaced: Vec<(Member, Value)>,
    pub added: Vec<Member>,
}

impl<'t> DataFile<'t> {
    /// A text with nothing in it is an empty map.
    pub fn parse(container: Container, text: &'t str) -> Result<Self, Fault> {
        match container {
            Container::Toml => TomlFile::parse(text).map(Self::Toml),
            _ => JsonFile::parse(text, container).map(Self::Json),
        }
    }

    /// The value at these keys, with the places of all its parts.
    pub fn node(&self, path: &[String]) -> Option<Node> {
        match self {
            Self::Json(file) => file.node(path),
            Self::Toml(file) => file.node(path),
        }
    }

    /// The text after the edits. Comments and the layout of all else stay.
    pub fn edited(&self, edits: &Edits) -> Result<String, Fault> {
        match self {
            Self::Json(file) => file.edited(edits),
            Self::Toml(file) => file.edited(edits),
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn element(parent: &str, value: &str) -> Member {
        Member { parent: keys_of(parent), key: None, value: value.into() }
    }

    fn edited(container: Container, text: &str, edits: &Edits) -> String {
        DataFile::parse(container, text).unwrap().edited(edits).unwrap()
    }

    #[test]
    fn a_list_is_edited_in_its_own_layout() {
        let edits = Edits {
            removed: vec![element("rules.deny", "a")],
            replaced: vec![(element("rules.deny", "b"), "B".into())],
            added: vec![element("rules.deny", "d")],
        };
        let json = |list: &str| format!("// Mine.\r\n{{\"rules\": {{\"deny\": [{list}]}}}}");
        assert_eq!(edited(Container::Jsonc, &json(r#""b", "a", "c""#), &edits), json(r#""B", "c", "d""#));
        let toml = |list: &str| format!("# Mine.\r\n[rules]\r\ndeny = [{list}] # why\r\n");
        assert_eq!(edited(Container::Toml, &toml(r#""b", "a", 'c'"#), &edits), toml(r#""B", 'c', "d""#));
    }

    #[test]
    fn a_map_arrives_in_toml_as_a_table() {
        let value = json!({"command": "serve", "args": ["-v"], "env": {"KEY": "1"}});
        let server = Member { parent: keys_of("servers"), key: Some("db".into()), value: value.clone() };
        let text = edited(Container::Toml, "model = 'big'\n", &Edits { added: vec![server], ..Edits::default() });
        assert!(text.starts_with("model = 'big'\n\n[servers.db]\ncommand = \"serve\"\n"), "{text}");
        let file = DataFile::parse(Container::Toml, &text).unwrap();
        assert_eq!(file.node(&keys_of("servers.db")).unwrap().to_value(), value);
    }
}
