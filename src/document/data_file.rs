//! A file of nested keys, such as a host's settings, in whichever container.

use super::calls::CallsFile;
use super::container::{Container, Edits, Fault};
use super::json::JsonFile;
use super::toml::TomlFile;
use super::yaml::Node;

pub(crate) enum DataFile<'t> {
    Json(JsonFile<'t>),
    Toml(TomlFile<'t>),
    Calls(CallsFile<'t>),
}

impl<'t> DataFile<'t> {
    /// A text with nothing in it is an empty map.
    pub fn parse(container: Container, text: &'t str) -> Result<Self, Fault> {
        match container {
            Container::Toml => TomlFile::parse(text).map(Self::Toml),
            Container::Calls => CallsFile::parse(text).map(Self::Calls),
            _ => JsonFile::parse(text, container).map(Self::Json),
        }
    }

    /// The value at these keys, with the places of all its parts.
    pub fn node(&self, path: &[String]) -> Option<Node> {
        match self {
            Self::Json(file) => file.node(path),
            Self::Toml(file) => file.node(path),
            Self::Calls(file) => file.node(path),
        }
    }

    /// The text after the edits. Comments and the layout of all else stay.
    pub fn edited(&self, edits: &Edits) -> Result<String, Fault> {
        match self {
            Self::Json(file) => file.edited(edits),
            Self::Toml(file) => file.edited(edits),
            Self::Calls(file) => Ok(file.edited(edits)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::container::{Member, keys_of};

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
            ..Edits::default()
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
