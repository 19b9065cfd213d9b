//! The result's manifest: its name and credits, and the package's servers and hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::builder::Builder;
use super::settings::Settings;
use crate::collections::{IndexMap, IndexSet};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::Object;
use crate::plan::{BundledFile, Outcome};

impl Builder<'_> {
    /// This comes last, since what is wrong with the package as a whole is said of its manifest.
    ///
    /// `keys` has each server's key in the result, and `context` the hooks that stand in for context files.
    pub fn add_manifest(&mut self, settings: Settings, keys: &IndexMap<String, String>, context: Vec<Value>) {
        self.report_own_losses();
        let (sources, mut content) = (self.manifest_sources(&settings.files), self.heading());
        let servers = self.servers(settings.servers, keys);
        let language_servers = self.language_servers(settings.language_servers);
        let mut hooks = self.hooks(settings.hooks);
        for group in context {
            hooks.entry("SessionStart".to_owned()).or_default().push(group);
        }
        let hooks = hooks.into_iter().map(|(event, groups)| (event, groups.into())).collect();
        let target = self.target;
        let sections =
            [(&target.servers, servers), (&target.language_servers, language_servers), (&target.hooks, hooks)];
        let filled = sections.into_iter().filter(|(_, section)| !section.is_empty());
        content.extend(filled.map(|(place, section)| (place.key.clone(), section.into())));

        let mut diagnostics = std::mem::take(&mut self.losses);
        for (path, problem) in std::mem::take(&mut self.package.problems) {
            if problem.is_error() || path == self.package.shown.join(&self.package.layout.manifest) {
                diagnostics.push(problem);
            } else {
                self.leave_out(&path, problem);
            }
        }
        if self.counts.is_empty() {
            let message = "found no agent, command, skill, hook or MCP server to import";
            diagnostics.push(Diagnostic::new(Code::BrokenPlugin, message));
        }
        let (text, outcome) = (Some(format!("{:#}\n", Value::from(content))), self.manifest_outcome(diagnostics));
        self.bundle.files.insert(target.manifest.clone(), BundledFile { host: None, sources, text, outcome });
    }

    /// The files that the manifest is made from. A private one may hold a server's key.
    fn manifest_sources(&self, settings: &[PathBuf]) -> Vec<PathBuf> {
        [&self.package.layout.manifest].into_iter().chain(settings).map(|file| self.package.root.join(file)).collect()
    }

    /// The name, the version and the credits.
    fn heading(&self) -> Object {
        let name = self.bundle.name.as_deref().unwrap_or_default();
        let version = match self.package.get("version") {
            Some(Value::String(version)) => version.clone(),
            Some(number) => number.to_string(),
            None => "0.0.0".to_owned(),
        };
        let credit = |key: &String| {
            let value = self.package.get(key)?;
            // A text may come in several languages, and a repository with its kind. An author is an object anyway.
            let text = ["en", "url"].iter().find_map(|key| value.get(key)).filter(|_| value.get("name").is_none());
            let is_plain = !value.is_object() || value.get("name").is_some();
            Some((key.clone(), text.or(is_plain.then_some(value))?.clone()))
        };
        let heading = [("name".to_owned(), name.into()), ("version".to_owned(), version.into())];
        heading.into_iter().chain(self.target.credits.iter().filter_map(credit)).collect()
    }

    /// What the package's own manifest and folder lose.
    fn report_own_losses(&mut self) {
        let (package, to, name) = (&self.package, self.converter.to, self.bundle.name.as_deref().unwrap_or_default());
        let (old_kind, kind) = (package.host.package_noun(), to.package_noun());
        let renamed = (name != package.name).then(|| {
            let message = format!("the {old_kind} {} is the {kind} {}", ticked(&package.name), ticked(name));
            Diagnostic::new(Code::NameChanged, message).in_field("name")
        });
        let now_active = package
            .refusal()
            .map(|it| Diagnostic::new(Code::NowActive, format!("{}; the {kind} will run", it.message)));
        let keys = package.layout.other_keys.iter().filter(|key| package.get(key).is_some());
        let paths = package.layout.other_paths.iter().filter(|path| package.holds(Path::new(path)));
        let dropped = keys.chain(paths).collect::<IndexSet<_>>().into_iter().map(|part| {
            Diagnostic::new(Code::PartDropped, format!("{to}'s {kind}s have no counterpart for {}", ticked(part)))
                .about(part)
        });
        let options = self.references.options.loss(to, self.target);
        self.losses.extend(renamed.into_iter().chain(now_active).chain(dropped).chain(options));
    }

    /// Points each diagnostic at its subject in the plugin's manifest, or at the plugin if it has none.
    fn manifest_outcome(&self, mut diagnostics: Vec<Diagnostic>) -> Outcome {
        let file = &self.package.layout.manifest;
        let text = self.package.holds(file).then(|| self.package.read(file).ok()).flatten();
        for diagnostic in &mut diagnostics {
            let quoted = diagnostic.subject.as_ref().or(diagnostic.field.as_ref()).map(|word| format!("\"{word}\""));
            let found = text.as_ref().zip(quoted).and_then(|(text, quoted)| Some((text.find(&quoted)?, quoted.len())));
            diagnostic.span = found.map(|(start, length)| start..start + length);
        }
        let shown = if text.is_some() { self.package.shown.join(file) } else { self.package.shown.clone() };
        self.outcome(&shown, text, diagnostics)
    }
}
