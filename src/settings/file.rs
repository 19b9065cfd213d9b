//! A settings file: its entries with their places, and changes that leave every other byte as it is.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde_json::Value;
use strum::IntoEnumIterator;

use super::setting::{Effect, Setting, Slot};
use super::splices::{Container, Member};
use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::{Splice, apply};
use crate::host::setup::SettingsLayout;
use crate::host::{Host, Part};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct SettingsFile<'f> {
    host: Host<'f>,
    layout: &'f SettingsLayout,
    text: &'f str,
    /// Where the JSON starts.
    offset: usize,
    /// A file with nothing in it has none.
    root: Option<ast::Value<'f>>,
}

/// A setting, and where it stands in its file.
#[derive(Clone)]
pub(crate) struct Stated {
    pub setting: Setting,
    pub span: Range<usize>,
}

impl<'f> SettingsFile<'f> {
    /// It fails where the host's own parser would.
    pub fn parse(host: Host<'f>, layout: &'f SettingsLayout, text: &'f str) -> Result<Self, Diagnostic> {
        let json = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let offset = text.len() - json.len();
        let broken = |reason: String, at: usize| {
            let message = format!("{host} cannot read this file: {reason}; mend this line, and run again");
            Diagnostic::new(Code::BrokenSettings, message).at(offset + at..offset + at).positioned_in(text)
        };
        let parsed = parse_to_ast(json, &CollectOptions::default(), &options(layout));
        match parsed.map_err(|error| broken(error.kind().to_string().to_lowercase(), error.range().start))?.value {
            Some(root) if root.as_object().is_none() => Err(broken("it is not a JSON object".to_owned(), root.start())),
            root => Ok(Self { host, layout, text, offset, root }),
        }
    }

    /// The value at these keys. Of a repeated key the last counts, as it does for the hosts.
    fn node<'k>(&self, path: impl IntoIterator<Item = &'k str>) -> Option<&ast::Value<'f>> {
        path.into_iter().try_fold(self.root.as_ref()?, |node, key| {
            Some(&node.as_object()?.properties.iter().rfind(|property| property.name.as_str() == key)?.value)
        })
    }

    pub fn value<'k>(&self, path: impl IntoIterator<Item = &'k str>) -> Option<Value> {
        self.node(path).cloned().map(Value::from)
    }

    /// Its entries of one part, in the order in which they stand. It fails where one of their lists is something
    /// else, which must not pass for an empty list.
    pub fn settings(&self, part: Part) -> Result<Vec<Stated>, Diagnostic> {
        let keys = &self.layout.keys;
        let slots: Vec<_> = match part {
            Part::Servers => self.members(&keys.servers)?.map(Slot::Server).chain([Slot::ServerOff]).collect(),
            Part::Hooks => self.members(&keys.hooks)?.map(Slot::Hook).collect(),
            Part::Permissions => {
                self.members(&keys.rules).map(|_| Effect::iter().map(Slot::Rule).chain([Slot::Mode]).collect())?
            }
            _ => Vec::new(),
        };
        Ok(slots.iter().map(|slot| self.at(slot)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// A warning for each key of the part that holds something back, and that no other host's settings get.
    pub fn uncarried_limits(&self, part: Part) -> Vec<Diagnostic> {
        let warning = |key: &String| {
            let span = self.span(self.node(key.split('.'))?);
            let message = format!("{} is not carried over, so the target does not enforce it", ticked(key));
            Some(Diagnostic::new(Code::RuleWeaker, message).at(span).about(key))
        };
        self.layout.other_limits.get(&part).into_iter().flatten().filter_map(warning).collect()
    }

    /// The keys of the object at a dotted path.
    fn members(&self, path: &str) -> Result<impl Iterator<Item = String>, Diagnostic> {
        let node = self.node(path.split('.'));
        let object =
            node.map(|node| node.as_object().ok_or_else(|| self.wrong_kind(node, path, "an object"))).transpose()?;
        Ok(object.into_iter().flat_map(|object| &object.properties).map(|property| property.name.as_str().to_owned()))
    }

    fn at(&self, slot: &Slot) -> Result<Vec<Stated>, Diagnostic> {
        let path = slot.path(&self.layout.keys);
        let Some(node) = self.node(path.iter().map(String::as_str)) else { return Ok(Vec::new()) };
        match node.as_array() {
            _ if !slot.is_list() => Ok(vec![self.stated(slot.clone(), node)]),
            Some(list) => Ok(list.elements.iter().map(|node| self.stated(slot.clone(), node)).collect()),
            // Beside its events, `hooks` may have switches.
            None if matches!(slot, Slot::Hook(key) if self.host.event(key).is_none()) => Ok(Vec::new()),
            None => Err(self.wrong_kind(node, &path.join("."), "a list")),
        }
    }

    fn wrong_kind(&self, node: &ast::Value, path: &str, kind: &str) -> Diagnostic {
        let message = format!("{} has to be {kind}; mend this line, and run again", ticked(path));
        Diagnostic::new(Code::BrokenSettings, message).at(self.span(node)).positioned_in(self.text)
    }

    fn span(&self, node: &ast::Value) -> Range<usize> {
        self.offset + node.start()..self.offset + node.end()
    }

    fn stated(&self, slot: Slot, node: &ast::Value) -> Stated {
        Stated { setting: Setting::new(slot, node.clone()), span: self.span(node) }
    }

    /// The text without the `removed` entries and with the `added` ones. An entry that is not in a list takes
    /// the place of the one that is there.
    pub fn revised(&self, removed: &[Setting], added: &[Setting]) -> Result<String, Diagnostic> {
        let mut text = if self.root.is_some() { self.text.to_owned() } else { format!("{}{{}}\n", self.text) };
        let (replacing, appended): (Vec<_>, Vec<_>) = added
            .iter()
            .partition(|it| !it.slot.is_list() && self.at(&it.slot).is_ok_and(|present| !present.is_empty()));
        let steps: [(_, Step); 3] =
            [(removed.iter().collect(), removal), (replacing, replacement), (appended, addition)];
        for (settings, step) in steps {
            for (path, members) in self.by_container(settings) {
                let file = SettingsFile::parse(self.host, self.layout, &text)?;
                let message =
                    || format!("{} has a value of the wrong kind, so it takes no entry", ticked(path.join(".")));
                let splices =
                    step(&file, &path, members).ok_or_else(|| Diagnostic::new(Code::BrokenSettings, message()))?;
                text = [&text[..file.offset], &apply(file.json(), 0..file.json().len(), splices)].concat();
            }
        }
        let unverified =
            |_| Diagnostic::new(Code::Unverified, "the file did not read back as intended, so it was left as it is");
        SettingsFile::parse(self.host, self.layout, &text).map_err(unverified)?;
        Ok(text)
    }

    fn json(&self) -> &'f str {
        &self.text[self.offset..]
    }

    /// The settings by the path of the list or the object that holds them.
    fn by_container(&self, settings: Vec<&Setting>) -> IndexMap<Vec<String>, Vec<Member>> {
        let mut containers: IndexMap<_, Vec<_>> = IndexMap::default();
        for Setting { slot, value } in settings {
            let mut path = slot.path(&self.layout.keys);
            let key = path.pop_if(|_| !slot.is_list());
            containers.entry(path).or_default().push((key, value.clone()));
        }
        containers
    }
}

/// What is to be done with some members of the container at a path. It fails where the file has something else.
type Step = fn(&SettingsFile, &[String], Vec<Member>) -> Option<Vec<Splice>>;

fn removal(file: &SettingsFile, path: &[String], members: Vec<Member>) -> Option<Vec<Splice>> {
    let node = file.node(path.iter().map(String::as_str))?;
    let present: Vec<Member> = match node {
        ast::Value::Object(object) => {
            object.properties.iter().map(|it| (Some(it.name.as_str().to_owned()), it.value.clone().into())).collect()
        }
        _ => node.as_array()?.elements.iter().map(|element| (None, element.clone().into())).collect(),
    };
    // Of two equal entries, only the later one can be ours.
    let going: Vec<_> = members.iter().filter_map(|member| present.iter().rposition(|it| it == member)).collect();
    Some(Container::new(file.json(), node)?.remove(|index| going.contains(&index)))
}

fn replacement(file: &SettingsFile, path: &[String], members: Vec<Member>) -> Option<Vec<Splice>> {
    let keys = || path.iter().map(String::as_str);
    let container = Container::new(file.json(), file.node(keys())?)?;
    let splice = |(key, value): &Member| {
        let old = file.node(keys().chain(key.as_deref()))?;
        Some(container.replace(old.start()..old.end(), value))
    };
    members.iter().map(splice).collect()
}

/// The containers on the way that the file lacks come with the members.
fn addition(file: &SettingsFile, path: &[String], members: Vec<Member>) -> Option<Vec<Splice>> {
    let is_list = members.first()?.0.is_none();
    if let Some(node) = file.node(path.iter().map(String::as_str)) {
        return Container::new(file.json(), node)
            .filter(|_| node.as_array().is_some() == is_list)
            .map(|it| it.append(&members));
    }
    let (key, above) = path.split_last()?;
    let members = members.into_iter().map(|(key, value)| (key.unwrap_or_default(), value));
    let container = if is_list { members.map(|(_, value)| value).collect() } else { members.collect() };
    addition(file, above, vec![(Some(key.clone()), container)])
}

/// JSON, and comments where the host allows them.
fn options(layout: &SettingsLayout) -> ParseOptions {
    ParseOptions {
        allow_comments: layout.comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}
