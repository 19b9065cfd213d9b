//! The skills, each in a folder of its own and with a name and a description.

use std::path::{Path, PathBuf};

use super::builder::Builder;
use super::names::Taken;
use super::page::Page;
use super::{Move, Part, forms};
use crate::agent::name::slug;
use crate::document::Fences;
use crate::files::with_slashes;
use crate::host::Host;
use crate::plugin::Plugin;
use crate::plugin::layout::{EXTENSION, PLUGIN};

/// The move of each skill's page. One at the plugin's root is named after the `extension`.
pub(super) fn place(plugin: &mut Plugin, extension: &str) -> Vec<Move> {
    let places = plugin.places(&PLUGIN.skills);
    let is_skill = |path: &PathBuf| {
        let is_place = |folder: &Path| places.iter().any(|place| place == folder);
        path.ends_with(&PLUGIN.skill_file) && path.ancestors().skip(1).take(2).any(is_place)
    };
    let mut names = Taken::default();
    let place = |source: PathBuf| {
        let own = folder_name(&source).unwrap_or_else(|| extension.to_owned());
        Move { source, destination: EXTENSION.skill.folder.join(names.take(&own, &own)).join(&PLUGIN.skill_file) }
    };
    plugin.pages(&places).into_keys().filter(is_skill).map(place).collect()
}

impl Builder<'_> {
    pub fn add_skills(&mut self, skills: &[Move]) {
        let (host, variables) = (self.importer.converter.to, &PLUGIN.variables);
        for skill in skills {
            let name = folder_name(&skill.destination).unwrap_or_default();
            let folder = format!("{}/{}", variables.root, with_slashes(&EXTENSION.skill.folder.join(&name)));
            let text = self.plugin.read(&skill.source);
            let text = text.map(|text| with_legal_name(host, text).replace(&variables.skill, &folder));
            let description = text.as_deref().ok().and_then(first_line).unwrap_or(&name).to_owned();
            let required = vec![("name", slug(&name)), ("description", description)];
            let page = Page { host, rules: &EXTENSION.skill, required };
            let converted = page.convert(text, &self.spelling, forms::in_skill);
            self.add(Part::Skill, skill, converted);
        }
    }
}

fn folder_name(page: &Path) -> Option<String> {
    Some(page.parent()?.file_name()?.to_string_lossy().into_owned())
}

fn first_line(text: &str) -> Option<&str> {
    let body = Fences::find(text).map_or(text, |fences| &text[fences.body]);
    body.lines().map(|line| line.trim_start_matches(['#', ' ', '\u{feff}']).trim()).find(|line| !line.is_empty())
}

fn with_legal_name(host: Host, text: String) -> String {
    let is_legal =
        |character: char| character.is_alphanumeric() || EXTENSION.skill_name_punctuation.contains(character);
    let renamed = host.hosts.parse(&text).ok().and_then(|document| {
        let name = document.fields.get("name")?.node.as_str().filter(|name| !name.chars().all(is_legal))?;
        Some(document.apply(vec![document.set("name", &slug(name).into())]))
    });
    renamed.unwrap_or(text)
}
