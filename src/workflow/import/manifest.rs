//! The extension's manifest: its name and credits, and the plugin's servers and hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::builder::{Builder, Counted};
use super::settings::Settings;
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::{Object, Package};
use crate::files::write::Mode;
use crate::item::Adapted;
use crate::plan::{BundledFile, Outcome};

impl Builder<'_> {
    /// This comes last, since what is wrong with the plugin as a whole is said of its manifest.
    pub fn add_manifest(&mut self, mut settings: Settings) {
        self.count(Counted::Server, settings.servers.len());
        self.count(Counted::Hook, settings.handlers());
        let mut diagnostics = losses(&self.plugin, self.bundle.name.as_deref().unwrap_or_default());
        diagnostics.append(&mut settings.losses);
        diagnostics.extend(self.missed_tools(&settings));
        let source = self.most_private(&settings.files);
        let (mut content, mut texts) = (Value::from(self.content(settings)), String::new());
        self.adapt_texts(&mut content, &mut texts);
        diagnostics.extend(self.references.warnings(&texts));

        for (path, problem) in std::mem::take(&mut self.plugin.problems) {
            if problem.is_error() || path == self.plugin.shown.join(&self.plugin.layout.manifest) {
                diagnostics.push(problem);
            } else {
                self.leave_out(&path, problem);
            }
        }
        if self.counts.is_empty() {
            let message = "found no agent, command, skill, hook or MCP server to import";
            diagnostics.push(Diagnostic::new(Code::BrokenPlugin, message));
        }
        let file = BundledFile {
            host: None,
            source,
            text: Some(format!("{content:#}\n")),
            outcome: self.manifest_outcome(diagnostics),
        };
        self.bundle.files.insert(self.target.manifest.clone(), file);
    }

    /// Gives each text in `value` the extension's variables and names, and adds what it was to `originals`.
    fn adapt_texts(&self, value: &mut Value, originals: &mut String) {
        match value {
            // The adapter gives such a script the plugin's own.
            Value::String(text) if Adapted::parse(text).is_some() => {}
            Value::String(text) => {
                *originals += &format!("{text}\n");
                *text = self.references.manifest(text);
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.adapt_texts(item, originals)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.adapt_texts(field, originals)),
            _ => {}
        }
    }

    /// The file that gives the manifest its mode, since a private one may hold a server's key.
    fn most_private(&self, settings: &[PathBuf]) -> PathBuf {
        let sources = settings.iter().chain([&self.plugin.layout.manifest]).map(|file| self.plugin.root.join(file));
        sources.min_by_key(|source| Mode::FILE.as_private_as(source)).unwrap_or_default()
    }

    /// A finding for each matcher that picks out one of the plugin's MCP tools only by its old name.
    fn missed_tools(&self, settings: &Settings) -> Vec<Diagnostic> {
        let finding = |event: &str, matcher: &str| {
            let tool = self.references.missed_tool(matcher)?;
            let message = format!("the matcher {} would miss a tool such as {}", ticked(matcher), ticked(tool));
            let finding = if self.plugin.host.event(event)?.blocks {
                Diagnostic::new(Code::Widened, message + ", so a hook that can block a call would be lost")
            } else {
                Diagnostic::new(Code::HookChanged, message)
            };
            Some(finding.about(matcher))
        };
        let groups = settings.hooks.iter().flat_map(|(event, groups)| groups.iter().map(move |group| (event, group)));
        groups.filter_map(|(event, group)| finding(event, group["matcher"].as_str()?)).collect()
    }

    fn content(&self, Settings { servers, mut hooks, .. }: Settings) -> Object {
        let name = self.bundle.name.as_deref().unwrap_or_default();
        let version = match self.plugin.get("version") {
            Some(Value::String(version)) => version.clone(),
            Some(number) => number.to_string(),
            None => "0.0.0".to_owned(),
        };
        let mut content = Object::from_iter([("name".to_owned(), name.into()), ("version".to_owned(), version.into())]);
        content.extend(
            self.plugin.layout.credits.iter().filter_map(|key| Some((key.clone(), self.plugin.get(key)?.clone()))),
        );
        for group in hooks.values_mut().flatten() {
            if let Some(Value::String(matcher)) = group.get_mut("matcher") {
                *matcher = self.references.matcher(matcher);
            }
        }
        if !servers.is_empty() {
            content.insert(self.target.servers.key.clone(), servers.into());
        }
        if !hooks.is_empty() {
            content.insert(self.target.hooks.key.clone(), hooks.into_iter().collect());
        }
        content
    }

    /// Points each diagnostic at its subject in the plugin's manifest, or at the plugin if it has none.
    fn manifest_outcome(&self, mut diagnostics: Vec<Diagnostic>) -> Outcome {
        let file = &self.plugin.layout.manifest;
        let text = self.plugin.holds(file).then(|| self.plugin.read(file).ok()).flatten();
        for diagnostic in &mut diagnostics {
            let quoted = diagnostic.subject.as_ref().or(diagnostic.field.as_ref()).map(|word| format!("\"{word}\""));
            let found = text.as_ref().zip(quoted).and_then(|(text, quoted)| Some((text.find(&quoted)?, quoted.len())));
            diagnostic.span = found.map(|(start, length)| start..start + length);
        }
        let shown = if text.is_some() { self.plugin.shown.join(file) } else { self.plugin.shown.clone() };
        self.outcome(&shown, text, diagnostics)
    }
}

/// What the plugin's own manifest and folder lose.
fn losses(plugin: &Package, name: &str) -> Vec<Diagnostic> {
    let renamed = (name != plugin.name).then(|| {
        let message = format!("the plugin {} is the extension {}", ticked(&plugin.name), ticked(name));
        Diagnostic::new(Code::NameChanged, message).in_field("name")
    });
    let keys = plugin.layout.other_keys.iter().filter(|key| plugin.get(key).is_some());
    let paths = plugin.layout.other_paths.iter().filter(|path| plugin.holds(Path::new(path)));
    let dropped = |part: &String| {
        Diagnostic::new(Code::PartDropped, format!("an extension has no counterpart for {}", ticked(part))).about(part)
    };
    renamed.into_iter().chain(keys.chain(paths).collect::<IndexSet<_>>().into_iter().map(dropped)).collect()
}
