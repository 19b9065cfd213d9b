//! A package's agents, commands and skills, as its host finds them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manifest::Package;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::host::{FileKind, Host};
use crate::item::name;

pub(crate) struct Part {
    pub kind: FileKind,
    /// In the package.
    pub path: PathBuf,
    /// Below the folder of its kind.
    pub relative: PathBuf,
    pub text: Result<String, Diagnostic>,
    /// What the host describes it as, if it has no description.
    pub description: Option<String>,
}

impl Package<'_> {
    pub fn parts(&mut self, kind: FileKind) -> Vec<Part> {
        let Some(host) = self.host.for_kind(kind) else { return Vec::new() };
        let (layout, places) = (&host.schema.layout, self.places(self.layout.place_of(kind)));
        let mut parts = Vec::new();
        for (path, below) in self.pages(&places, &layout.suffix) {
            let relative = match &layout.main_file {
                Some(main_file) => self.as_main_file(&path, main_file, &places),
                None => Some(below),
            };
            let Some(relative) = relative else { continue };
            let text = if kind == FileKind::Agent && self.root.join(&path).is_symlink() {
                Err(Diagnostic::new(Code::NotAnAgent, format!("{host} does not load a link among a plugin's agents")))
            } else {
                self.read(&path)
            };
            let description = text.as_deref().ok().and_then(|text| self.default_description(host, text));
            parts.push(Part { kind, path, relative, text, description });
        }
        if kind == FileKind::Command {
            parts.extend(self.inline_parts(host));
        }
        parts
    }

    /// The path below its kind's folder, if `path` is the main file of a folder at or in one of `places`.
    fn as_main_file(&self, path: &Path, main_file: &str, places: &[PathBuf]) -> Option<PathBuf> {
        let is_placed = path.ancestors().skip(1).take(2).any(|folder| places.iter().any(|place| place == folder));
        // One at the package's root is named after the package.
        let folder = path.parent()?.file_name().map_or_else(|| name::slug(&self.name).into(), PathBuf::from);
        (is_placed && path.ends_with(main_file)).then(|| folder.join(main_file))
    }

    fn default_description(&self, host: Host, text: &str) -> Option<String> {
        let template = self.layout.loaders.get(&host.schema.kind)?.description.as_ref()?;
        let stand_in = host.parse(text).ok().and_then(|document| {
            let text_of = |key: &String| document.fields.get(key)?.node.as_str().filter(|text| !text.trim().is_empty());
            host.table.plugins.description_keys.iter().find_map(text_of).map(str::to_owned)
        });
        stand_in.or_else(|| Some(template.replace("NAME", &self.name)))
    }

    /// Those that the manifest gives by name, each with its text or its file.
    fn inline_parts(&mut self, host: Host) -> Vec<Part> {
        let (kind, mut parts) = (host.schema.kind, Vec::new());
        let place = self.layout.place_of(kind);
        for (name, entry) in self.stated(place).iter().filter_map(Value::as_object).flatten() {
            let (text, path) = if let Some(content) = entry["content"].as_str() {
                (Ok(content.to_owned()), self.layout.manifest.clone())
            } else if let Some(path) = entry["source"].as_str().and_then(|stated| self.resolve(place, stated)) {
                (self.read(&path), path)
            } else {
                continue;
            };
            let relative = host.schema.layout.path_of(self.layout.legal_name(name));
            parts.push(Part {
                kind,
                path,
                relative,
                text,
                description: entry["description"].as_str().map(str::to_owned),
            });
        }
        parts
    }

    /// Why the host loads nothing of the package, if that is so.
    pub fn refusal(&self) -> Option<Diagnostic> {
        let (key, suffix) = (&self.layout.agents.key, &self.host.schema.layout.suffix);
        let is_file = |path: &Value| path.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(suffix));
        let is_strict = self.entry.get("strict") != Some(&Value::Bool(false));
        let reason = if !self.stated(&self.layout.agents).iter().all(is_file) {
            format!("{} may hold only paths like ./NAME{suffix}", ticked(key))
        } else if !is_strict && self.entry.contains_key(key) && self.holds(&self.layout.manifest) {
            format!("it has a manifest, and its marketplace entry has {} and `strict: false`", ticked(key))
        } else {
            return None;
        };
        Some(Diagnostic::new(Code::BrokenPlugin, format!("{} refuses the whole plugin, because {reason}", self.host)))
    }
}
