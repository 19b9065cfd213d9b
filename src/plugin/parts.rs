//! A plugin's agents, commands, skills and other files, each added to the extension.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::extension::{Extension, File, Importer};
use super::rules::PageRules;
use super::spelling::{ROOT, Spelling};
use super::{Plugin, agents, command, manifest, page, update};
use crate::agent::{Reading, name};
use crate::collections::{HashMap, HashSet};
use crate::convert::{Source, relocate_between};
use crate::diagnostic::{self, Code, Diagnostic, ticked};
use crate::document::Fences;
use crate::files::real_path;
use crate::host::{Host, Level};
use crate::plan::{Outcome, Status};
use crate::record::Place;
use crate::registry::replaced_built_in;

const SKILL: &str = "SKILL.md";

pub(super) struct Builder<'a> {
    pub importer: &'a Importer<'a>,
    pub plugin: Plugin,
    pub spelling: Spelling,
    pub extension: Extension,
    /// The plugin's files that were converted, and so are not copied.
    pub used: HashSet<PathBuf>,
}

impl Builder<'_> {
    /// Adds a converted part, or the reason why there is none. `original` is what the diagnostics point into.
    fn add(
        &mut self,
        kind: &'static str,
        (source, destination): (&Path, PathBuf),
        text: Option<String>,
        original: &str,
        mut diagnostics: Vec<Diagnostic>,
    ) {
        self.used.insert(source.to_owned());
        if diagnostics.iter().any(|diagnostic| diagnostic.span.is_some()) {
            diagnostic::position(&mut diagnostics, original);
        }
        if self.extension.files.contains_key(&destination) {
            diagnostics.push(Diagnostic::new(
                Code::BrokenPlugin,
                format!("another {kind} is already {}", destination.display()),
            ));
        }
        let outcome = Outcome {
            text: Some(original.to_owned()),
            ..self.importer.outcome(&self.plugin.shown.join(source), diagnostics)
        };
        match text.filter(|_| outcome.status != Status::Failed) {
            Some(text) => {
                *self.extension.counts.entry(kind).or_default() += 1;
                self.extension
                    .files
                    .insert(destination, File { source: self.plugin.root.join(source), text: Some(text), outcome });
            }
            None => self.extension.left_out.push(outcome),
        }
    }

    pub fn agents(&mut self) {
        let converter = &self.importer.converter;
        let (to, loader) = (converter.to, converter.from.unwrap_or(converter.to));
        let mut found = agents::find(loader, &mut self.plugin);
        found.sort_by_key(|agent| agent.relative.iter().count());
        let (mut names, mut files) = (HashSet::default(), HashSet::default());
        for agents::PluginAgent { path, relative, text } in found {
            let original = self.plugin.read(&path).unwrap_or_default();
            let is_readme = relative.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
                && Reading::new(loader, &original).ok().is_none_or(|reading| reading.is_no_agent());
            let text = match text {
                Ok(text) if !is_readme => self.spelling.prompt(&text),
                other => {
                    let reason =
                        other.err().unwrap_or_else(|| Diagnostic::new(Code::NotAnAgent, "a README is not an agent"));
                    self.add("agent", (&path, PathBuf::new()), None, &original, vec![reason]);
                    continue;
                }
            };
            let source =
                |name| Source { text: &text, host: None, place: Place::new(Some(Level::Plugin), &relative), name };
            let (mut draft, mut diagnostics) = converter.draft(&source(None));
            // In the plugin, the subfolder is a part of the name.
            let qualified = relative.with_extension("").to_string_lossy().into_owned();
            let name = draft.as_ref().map(|draft| {
                unique(&mut names, &draft.name, &name::legal(to, &name::slug(&qualified)), |name, suffix| {
                    name::with_suffix(to, name, suffix)
                })
            });
            if draft.as_ref().map(|draft| &draft.name) != name.as_ref() {
                (draft, diagnostics) = converter.draft(&source(name.as_deref()));
            }
            relocate_between(loader, &mut diagnostics, &text, &original);
            self.explain_ignored(&mut diagnostics);
            diagnostics.extend(draft.as_ref().and_then(|draft| replaced_built_in(to, &draft.name)));
            diagnostics.extend(self.spelling.warnings(&original, true));
            let stem = unique(
                &mut files,
                &relative.file_stem().unwrap_or_default().to_string_lossy(),
                &name::slug(&qualified),
                |name, suffix| format!("{name}{suffix}"),
            );
            self.add(
                "agent",
                (&path, Path::new("agents").join(stem + ".md")),
                draft.map(|draft| draft.text),
                &original,
                diagnostics,
            );
        }
    }

    /// Rewords what would be said of an ordinary file: the plugin loader skips none, and has blind spots.
    fn explain_ignored(&self, diagnostics: &mut Vec<Diagnostic>) {
        let from = self.importer.from;
        let is_blind = |diagnostic: &Diagnostic| {
            diagnostic.field.as_ref().is_some_and(|key| from.table.plugins.ignored_fields.contains(key))
        };
        for skip in diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == Code::HostSkips) {
            let reason = skip.message.split_once("skips this file").map_or("", |(_, reason)| reason);
            (skip.code, skip.message) =
                (Code::Misread, format!("{from} does not read this frontmatter as written{reason}"));
        }
        diagnostics.retain(|diagnostic| !(is_blind(diagnostic) && diagnostic.code == Code::FieldDisarmed));
        for diagnostic in diagnostics.iter_mut().filter(|diagnostic| is_blind(diagnostic)) {
            let key = diagnostic.field.as_deref().map(ticked).unwrap_or_default();
            diagnostic.message =
                format!("{from} ignores {key} in a plugin's agent, so it has no effect in the extension either");
        }
    }

    pub fn commands(&mut self) {
        let places = self.plugin.places("commands", "commands", true);
        let mut commands: Vec<_> = self
            .plugin
            .pages(&places)
            .into_iter()
            .map(|(path, below)| (self.plugin.read(&path), path, below, None))
            .collect();
        for (name, entry) in self.plugin.stated("commands").iter().filter_map(Value::as_object).flatten() {
            let below = PathBuf::from(manifest::legal_name(name) + ".md");
            let description = entry["description"].as_str().map(str::to_owned);
            if let Some(content) = entry["content"].as_str() {
                commands.push((Ok(content.to_owned()), super::MANIFEST.into(), below, description));
            } else if let Some(path) =
                entry["source"].as_str().and_then(|stated| self.plugin.resolve("commands", stated))
            {
                commands.push((self.plugin.read(&path), path, below, description));
            }
        }
        for (text, path, below, description) in commands {
            let required = Vec::from_iter(description.as_deref().map(|description| ("description", description)));
            let rules = &self.importer.rules.command;
            self.page("command", rules, (&path, Path::new("commands").join(below)), text, &required, command::body);
        }
    }

    /// Converts the skills, and returns each one's folder in the plugin and in the extension.
    pub fn skills(&mut self) -> HashMap<PathBuf, PathBuf> {
        let places = self.plugin.places("skills", "skills", false);
        let pages = self.plugin.pages(&places).into_keys().filter(|path| path.ends_with(SKILL));
        let is_skill =
            |path: &PathBuf| path.ancestors().skip(1).take(2).any(|folder| places.iter().any(|place| place == folder));
        let (mut folders, mut names) = (HashMap::default(), HashSet::default());
        for path in pages.filter(is_skill) {
            let folder = path.parent().unwrap_or(&path).to_owned();
            let own = folder
                .file_name()
                .map_or_else(|| self.extension.name.clone(), |name| name.to_string_lossy().into_owned());
            let name = unique(&mut names, &own, &own, |name, suffix| format!("{name}{suffix}"));
            let destination = Path::new("skills").join(&name);
            let text = self.plugin.read(&path).map(|text| {
                with_legal_skill_name(self.importer.converter.to, &text)
                    .replace("${CLAUDE_SKILL_DIR}", &format!("{}/skills/{name}", ROOT))
            });
            let first_line = text.as_deref().ok().and_then(|text| {
                let body = Fences::find(text).map_or(text, |fences| &text[fences.body]);
                body.lines()
                    .map(|line| line.trim_start_matches(['#', ' ', '\u{feff}']).trim().to_owned())
                    .find(|line| !line.is_empty())
            });
            let required = [("name", &*name::slug(&name)), ("description", first_line.as_deref().unwrap_or(&name))];
            let body = |body: &str, offset, spelling: &Spelling, losses: &mut Vec<_>| {
                losses.extend(command::in_skill(body, offset));
                spelling.prompt(body)
            };
            self.page("skill", &self.importer.rules.skill, (&path, destination.join(SKILL)), text, &required, body);
            folders.insert(folder, destination);
        }
        folders
    }

    fn page(
        &mut self,
        kind: &'static str,
        rules: &PageRules,
        paths: (&Path, PathBuf),
        text: Result<String, Diagnostic>,
        required: &[(&str, &str)],
        body: impl Fn(&str, usize, &Spelling, &mut Vec<Diagnostic>) -> String,
    ) {
        let (original, mut losses) = (text.clone().unwrap_or_default(), Vec::new());
        let converted = text.and_then(|text| {
            let (frontmatter, start) =
                page::frontmatter(self.importer.converter.to, rules, &text, required, &mut losses)?;
            Ok(self.spelling.tools(&frontmatter) + &body(&text[start..], start, &self.spelling, &mut losses))
        });
        let text = converted.map_err(|error| losses.push(error)).ok();
        losses.extend(self.spelling.warnings(&original, true).into_iter().filter(|warning| {
            warning.code != Code::PluginRoot || text.as_ref().is_some_and(|text| text.contains(&self.spelling.root))
        }));
        self.add(kind, paths, text, &original, losses);
    }

    /// Copies the rest, since scripts and assets can lie anywhere.
    pub fn other_files(&mut self, skills: &HashMap<PathBuf, PathBuf>, output: &Path) {
        let (files, problems) = self.plugin.files_below(Path::new(""));
        for (path, problem) in problems {
            self.plugin.report(&path, problem);
        }
        let is_list = |path: &&PathBuf| path.ends_with(update::CHECKSUMS) && path.iter().count() > 1;
        let earlier_imports: Vec<_> =
            files.iter().filter(is_list).filter_map(|list| Some(list.parent()?.to_owned())).collect();
        let (output, rules) = (real_path(output), &self.importer.rules);
        let is_own = |path: &Path| {
            path.starts_with(".claude-plugin")
                || path == Path::new(update::CHECKSUMS)
                || earlier_imports.iter().any(|folder| path.starts_with(folder))
                || self.plugin.root.join(path).starts_with(&output)
        };
        for path in files.into_iter().filter(|path| !self.used.contains(path) && !is_own(path)) {
            let extension = path.extension().and_then(|extension| extension.to_str());
            let would_act = rules.active_paths.iter().any(|active| path.starts_with(active))
                || (path.parent() == Some(Path::new("agents")) && extension == Some("md"))
                || (path.starts_with("commands") && matches!(extension, Some("md" | "toml")));
            let shown = self.plugin.shown.join(&path);
            if would_act {
                let message =
                    format!("left out, because {} does not use it and the extension would", self.importer.from);
                self.extension
                    .left_out
                    .push(self.importer.outcome(&shown, vec![Diagnostic::new(Code::FieldDisarmed, message)]));
                continue;
            }
            let in_skill = path
                .ancestors()
                .skip(1)
                .find_map(|folder| Some(skills.get(folder)?.join(path.strip_prefix(folder).ok()?)));
            // A skill that moves keeps a copy where the plugin's paths point.
            for destination in in_skill.into_iter().chain([path.clone()]) {
                let file = File {
                    source: self.plugin.root.join(&path),
                    text: None,
                    outcome: Outcome::new(&shown, Status::Created, Vec::new()),
                };
                self.extension.files.entry(destination).or_insert(file);
            }
        }
    }
}

/// `name`, else `longer`, else that with a number: the first that is not `taken` in any letter case.
fn unique(taken: &mut HashSet<String>, name: &str, longer: &str, suffixed: impl Fn(&str, &str) -> String) -> String {
    let numbered = (2..=u32::MAX).map(|number| suffixed(longer, &format!("-{number}")));
    [name.to_owned(), longer.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|name| taken.insert(name.to_lowercase()))
        .unwrap_or_default()
}

/// A skill's name may hold only letters, digits and `_:.-`.
fn with_legal_skill_name(to: Host, text: &str) -> String {
    let is_legal = |name: &str| name.chars().all(|character| character.is_alphanumeric() || "_:.-".contains(character));
    let renamed = to.hosts.parse(text).ok().and_then(|document| {
        let name = document.fields.get("name")?.node.as_str().filter(|name| !is_legal(name))?;
        Some(document.apply(vec![document.set("name", &name::slug(name).into())]))
    });
    renamed.unwrap_or_else(|| text.to_owned())
}
