//! A JSON file, and changes that leave every other byte as it is.
//!
//! `jsonc-parser` finds the places. Its own editing is not used, since it breaks an object on one line into several.

mod splices;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde_json::Value;

use self::splices::Collection;
use super::container::{Container, Edits, Fault, Member};
use super::edit::{Splice, apply};
use super::yaml::{Field, Kind, Node};
use crate::collections::{HashMap, HashSet, IndexMap};

pub(crate) struct JsonFile<'t> {
    /// A byte order mark, or nothing.
    mark: &'t str,
    json: &'t str,
    container: Container,
    /// A file with nothing in it has none.
    root: Option<ast::Value<'t>>,
}

impl<'t> JsonFile<'t> {
    pub fn parse(text: &'t str, container: Container) -> Result<Self, Fault> {
        let json = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mark = &text[..text.len() - json.len()];
        let fault = |reason: String, at: usize| Fault { reason, span: mark.len() + at..mark.len() + at };
        let parsed = parse_to_ast(json, &CollectOptions::default(), &options(container));
        match parsed.map_err(|error| fault(error.kind().to_string().to_lowercase(), error.range().start))?.value {
            Some(root) if root.as_object().is_none() => Err(fault("it is not a JSON object".to_owned(), root.start())),
            root => Ok(Self { mark, json, container, root }),
        }
    }

    /// Of a repeated key the last counts, as it does for the hosts.
    fn find(&self, path: &[String]) -> Option<&ast::Value<'t>> {
        path.iter().try_fold(self.root.as_ref()?, |node, key| {
            Some(&node.as_object()?.properties.iter().rfind(|property| property.name.as_str() == key)?.value)
        })
    }

    pub fn node(&self, path: &[String]) -> Option<Node> {
        self.find(path).map(|value| self.node_of(value))
    }

    fn node_of(&self, value: &ast::Value) -> Node {
        let span = |part: &dyn Ranged| self.mark.len() + part.start()..self.mark.len() + part.end();
        let field = |property: &ast::ObjectProp| {
            let field = Field { key_span: span(&property.name), node: self.node_of(&property.value) };
            (property.name.as_str().to_owned(), field)
        };
        let kind = match value {
            ast::Value::Object(object) => Kind::Map(object.properties.iter().map(field).collect()),
            ast::Value::Array(list) => Kind::List(list.elements.iter().map(|element| self.node_of(element)).collect()),
            scalar => Kind::Scalar(scalar.clone().into()),
        };
        Node { kind, span: span(value) }
    }

    pub fn edited(&self, edits: &Edits) -> Result<String, Fault> {
        let mut json = if self.root.is_some() { self.json.to_owned() } else { format!("{}{{}}\n", self.json) };
        // One list or map at a time, since each step moves what follows it.
        for (path, members) in by_parent(&edits.removed, |member| member) {
            json = self.step(&json, path, |file| file.removal(path, &members))?;
        }
        for (path, pairs) in by_parent(&edits.replaced, |(member, _)| member) {
            json = self.step(&json, path, |file| file.replacement(path, &pairs))?;
        }
        for (path, members) in by_parent(&edits.added, |member| member) {
            let members: Vec<_> = members.iter().map(|member| (member.key.clone(), member.value.clone())).collect();
            json = self.step(&json, path, |file| file.addition(path, members))?;
        }
        for (path, pairs) in by_parent(&edits.inserted, |(member, _)| member) {
            json = self.step(&json, path, |file| file.insertion(path, &pairs))?;
        }
        JsonFile::parse(&json, self.container)?;
        Ok([self.mark, &json].concat())
    }

    fn step(
        &self,
        json: &str,
        path: &[String],
        splices: impl FnOnce(&JsonFile) -> Option<Vec<Splice>>,
    ) -> Result<String, Fault> {
        let splices = splices(&JsonFile::parse(json, self.container)?).ok_or_else(|| Fault::of_wrong_kind(path))?;
        Ok(apply(json, 0..json.len(), splices))
    }

    fn removal(&self, path: &[String], members: &[&Member]) -> Option<Vec<Splice>> {
        let parent = self.find(path)?;
        let present = members_of(parent)?;
        let going: HashSet<_> =
            members.iter().filter_map(|member| present.get(&identity(member))).map(|it| it.0).collect();
        Some(Collection::new(self.json, parent)?.remove(|index| going.contains(&index)))
    }

    fn replacement(&self, path: &[String], pairs: &[&(Member, Value)]) -> Option<Vec<Splice>> {
        let parent = self.find(path)?;
        let (present, collection) = (members_of(parent)?, Collection::new(self.json, parent)?);
        let splice = |(member, new): &&(Member, Value)| {
            let (_, old) = present.get(&identity(member))?;
            Some(collection.replace(old.start()..old.end(), new))
        };
        pairs.iter().map(splice).collect()
    }

    fn insertion(&self, path: &[String], pairs: &[&(Member, String)]) -> Option<Vec<Splice>> {
        let parent = self.find(path)?;
        let (present, collection) = (members_of(parent)?, Collection::new(self.json, parent)?);
        let splice = |neighbours: &[&(Member, String)]| {
            let (index, _) = present.get(&Value::from(neighbours.first()?.1.as_str()))?;
            let members = neighbours.iter().map(|(member, _)| (member.key.clone(), member.value.clone()));
            collection.insert(*index, &Vec::from_iter(members))
        };
        pairs.chunk_by(|(_, one), (_, other)| one == other).map(splice).collect()
    }

    fn addition(&self, path: &[String], members: Vec<(Option<String>, Value)>) -> Option<Vec<Splice>> {
        let is_list = members.first()?.0.is_none();
        if let Some(parent) = self.find(path) {
            let collection = Collection::new(self.json, parent)?;
            return (parent.as_array().is_some() == is_list).then(|| collection.append(&members));
        }
        let (key, above) = path.split_last()?;
        let members = members.into_iter().map(|(key, value)| (key.unwrap_or_default(), value));
        let parent = if is_list { members.map(|(_, value)| value).collect() } else { members.collect() };
        self.addition(above, vec![(Some(key.clone()), parent)])
    }
}

fn by_parent<'e, T>(edits: &'e [T], member: impl Fn(&'e T) -> &'e Member) -> IndexMap<&'e [String], Vec<&'e T>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::default();
    for edit in edits {
        groups.entry(&member(edit).parent[..]).or_default().push(edit);
    }
    groups
}

/// A member of a map is known by its key, and an element of a list by its value.
fn identity(member: &Member) -> Value {
    member.key.as_deref().map_or_else(|| member.value.clone(), Value::from)
}

/// The index and the value of each member, by its [`identity`]. Of two equal ones, only the later can be ours.
fn members_of<'v>(parent: &'v ast::Value<'v>) -> Option<HashMap<Value, (usize, &'v ast::Value<'v>)>> {
    Some(match parent {
        ast::Value::Object(object) => {
            let properties = object.properties.iter().enumerate();
            properties.map(|(index, it)| (it.name.as_str().into(), (index, &it.value))).collect()
        }
        _ => {
            parent.as_array()?.elements.iter().enumerate().map(|(index, it)| (it.clone().into(), (index, it))).collect()
        }
    })
}

fn options(container: Container) -> ParseOptions {
    ParseOptions {
        allow_comments: container != Container::Json,
        allow_loose_object_property_names: false,
        allow_trailing_commas: container == Container::Loose,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}
