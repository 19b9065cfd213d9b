//! A package's agents, commands and skills, as its host finds them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manifest::Package;
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::files::with_slashes;
use crate::host::{FileKind, Host};
use crate::item::name;
use crate::read::Reading;

pub(crate) struct PackagePart {
    pub kind: FileKind,
    /// In the package.
    pub path: PathBuf,
    /// Below the folder of its kind.
    pub relative: PathBuf,
    pub text: Result<String, Diagnostic>,
    /// What the host describes it as, if it has no description.
    pub description: Option<String>,
    /// The text was made from TOML or JSON, so its lines are not the file's.
    pub is_derived: bool,
}

/// Each file's path below the folder of its kind, by its path in the package.
type Pages = IndexMap<PathBuf, PathBuf>;

impl Package<'_> {
    pub fn parts(&mut self, kind: FileKind) -> Vec<PackagePart> {
        let Some(host) = self.host.for_kind(kind) else { return Vec::new() };
        let mut pages = if kind == FileKind::Skill { self.skill_pages(host) } else { self.plain_pages(host) };
        pages.retain(|_, relative| host.schema.layout.subfolders || relative.iter().count() == 1);
        let mut parts: Vec<_> = pages.into_iter().map(|(path, relative)| self.part(host, path, relative)).collect();
        if kind == FileKind::Command {
            parts.extend(self.toml_parts(host, &parts));
            parts.extend(self.inline_parts(host));
        }
        parts
    }

    fn part(&self, host: Host, path: PathBuf, relative: PathBuf) -> PackagePart {
        let kind = host.schema.kind;
        let passed_over =
            |reason: &str| Err(Diagnostic::new(Code::NotAnAgent, format!("{host} does not load {reason}")));
        let text = if kind == FileKind::Agent && self.root.join(&path).is_symlink() {
            passed_over(&format!("a link among the agents of its {}s", host.package_noun()))
        } else {
            self.read(&path)
        };
        let is_switched_off = |text: &String| {
            let switches = self.get(&self.layout.skill_switches).filter(|_| kind == FileKind::Skill);
            switches.is_some_and(|switches| switches[&names_in_package(host, &relative, text)[0]] == false)
        };
        let text =
            if text.as_ref().is_ok_and(is_switched_off) { passed_over("a skill that is switched off") } else { text };
        let description = text.as_deref().ok().and_then(|text| self.default_description(host, text));
        PackagePart { kind, path, relative, text, description, is_derived: false }
    }

    /// The files of agents or commands. A folder that is a skill holds none.
    fn plain_pages(&mut self, host: Host) -> Pages {
        let places = self.places(self.layout.place_of(host.schema.kind));
        let mut pages = self.pages(&places, &host.schema.layout.suffix);
        if host.schema.kind == FileKind::Command {
            let skills = self.skills_among_commands(&places);
            let folders: HashSet<_> = skills.keys().filter_map(|file| file.parent()).collect();
            pages.retain(|path, _| !path.ancestors().any(|folder| folders.contains(folder)));
        }
        pages
    }

    fn skill_pages(&mut self, host: Host) -> Pages {
        let (kind, Some(main_file)) = (&self.layout.skills, &host.schema.layout.main_file) else {
            return Pages::default();
        };
        let mut places =
            Some(self.picked_skills()).filter(|picked| !picked.is_empty()).unwrap_or_else(|| self.places(kind));
        if places.is_empty() && self.stated(kind).is_empty() && kind.lone_skills && self.holds(Path::new(main_file)) {
            places.push(PathBuf::new());
        }
        let mut pages = Pages::default();
        for place in places {
            let own = Some(place.join(main_file)).filter(|file| kind.lone_skills && self.holds(file));
            let is_one_deep = |file: &PathBuf| file.ends_with(main_file) && file.ancestors().nth(2) == Some(&place);
            let below = || self.files_below(&place).0.into_iter().filter(is_one_deep).collect();
            pages.extend(own.map_or_else(below, |file| vec![file]).into_iter().map(|file| self.skill_page(file)));
        }
        let commands = self.places(&self.layout.commands);
        pages.extend(self.skills_among_commands(&commands));
        pages
    }

    fn skills_among_commands(&self, places: &[PathBuf]) -> Pages {
        let main_file = self.host.for_kind(FileKind::Skill).and_then(|host| host.schema.layout.main_file.as_ref());
        let Some(main_file) = main_file.filter(|_| self.layout.commands.lone_skills) else { return Pages::default() };
        let files = self.pages(places, main_file).into_keys().filter(|file| file.ends_with(main_file));
        files.map(|file| self.skill_page(file)).collect()
    }

    /// A skill is named after its folder, and one at the package's root after the package.
    fn skill_page(&self, file: PathBuf) -> (PathBuf, PathBuf) {
        let folder = file.parent().and_then(Path::file_name);
        let folder = folder.map_or_else(|| name::slug(&self.name).into(), PathBuf::from);
        let relative = folder.join(file.file_name().unwrap_or_default());
        (file, relative)
    }

    /// The commands in TOML, as Markdown. One of the same name among the `others` wins.
    fn toml_parts(&mut self, host: Host, others: &[PackagePart]) -> Vec<PackagePart> {
        let (kind, layout) = (host.schema.kind, &host.schema.layout);
        let Some(suffix) = &layout.toml_suffix else { return Vec::new() };
        let places = self.places(self.layout.place_of(kind));
        let taken: HashSet<_> = others.iter().map(|part| &part.relative).collect();
        let part = |(path, below): (PathBuf, PathBuf)| {
            let relative = layout.path_of(layout.stem_of(&below));
            let text = if taken.contains(&relative) {
                Err(Diagnostic::new(Code::Shadowed, format!("{} has the same name", relative.display())))
            } else {
                self.read(&path).and_then(|text| layout.open(&path, text))
            };
            PackagePart { kind, path, relative, text, description: None, is_derived: true }
        };
        self.pages(&places, suffix).into_iter().map(part).collect()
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
    fn inline_parts(&mut self, host: Host) -> Vec<PackagePart> {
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
            let description = entry["description"].as_str().map(str::to_owned);
            parts.push(PackagePart {
                kind,
                is_derived: path == self.layout.manifest,
                path,
                relative,
                text,
                description,
            });
        }
        parts
    }

    /// Why the host loads nothing of the package, if that is so.
    pub fn refusal(&self) -> Option<Diagnostic> {
        let (key, suffix) = (&self.layout.agents.key, &self.host.schema.layout.suffix);
        let is_file = |path: &Value| path.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(suffix));
        let is_strict = self.entry.get("strict") != Some(&Value::Bool(false));
        let kinds = [&self.layout.agents, &self.layout.commands, &self.layout.skills, &self.layout.hooks];
        let listed_in_entry = kinds.into_iter().map(|kind| &kind.key).find(|key| self.entry.contains_key(*key));
        let reason = if !self.stated(&self.layout.agents).iter().all(is_file) {
            format!("{} may hold only paths like ./NAME{suffix}", ticked(key))
        } else if let Some(key) = listed_in_entry.filter(|_| !is_strict && self.holds(&self.layout.manifest)) {
            format!("it has a manifest, and its marketplace entry has {} and `strict: false`", ticked(key))
        } else {
            return None;
        };
        Some(Diagnostic::new(Code::BrokenPlugin, format!("{} refuses the whole plugin, because {reason}", self.host)))
    }
}

/// What `host` calls a file within its package: first its name, and then the one that its path gives.
pub(crate) fn names_in_package(host: Host, relative: &Path, text: &str) -> [String; 2] {
    let loader = host.table.package.as_ref().and_then(|layout| layout.loaders.get(&host.schema.kind));
    let stated = Reading::new(host, text).ok().and_then(|reading| {
        let by_key = || reading.document.fields.get(loader?.name_key.as_ref()?)?.node.as_str();
        reading.item.name().or_else(by_key).filter(|name| !name.is_empty()).map(str::to_owned)
    });
    let by_path = with_slashes(&host.schema.layout.stem_of(relative)).replace('/', ":");
    let folders = &by_path[..by_path.rfind(':').map_or(0, |colon| colon + 1)];
    [stated.map_or_else(|| by_path.clone(), |name| format!("{folders}{name}")), by_path]
}
