//! The agents, in one flat folder and under names that differ.

use std::path::{Path, PathBuf};

use super::builder::{Builder, Converted};
use super::names::Taken;
use super::spelling::Spelling;
use super::{Move, Part};
use crate::agent::{Reading, name};
use crate::convert::{Source, relocate_between};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::host::{AGENTS, Host, Level};
use crate::plugin::Plugin;
use crate::plugin::agents::{self, PluginAgent};
use crate::record::Place;
use crate::registry::replaced_built_in;

pub(super) struct Agent {
    pub place: Move,
    /// Below the plugin's folder of agents.
    relative: PathBuf,
    original: String,
    /// With a name and a description.
    pub text: Result<String, Diagnostic>,
}

/// Of two files with one name, the one that lies higher keeps it.
pub(super) fn place(loader: Host, plugin: &mut Plugin) -> Vec<Agent> {
    let mut found = agents::find(loader, plugin);
    found.sort_by_key(|agent| agent.relative.iter().count());
    let mut stems = Taken::default();
    let place = |PluginAgent { path, relative, mut text }| {
        let original = plugin.read(&path).unwrap_or_default();
        let stem = relative.file_stem().unwrap_or_default().to_string_lossy();
        let is_agent = || Reading::new(loader, &original).is_ok_and(|reading| !reading.is_no_agent());
        if text.is_ok() && stem.eq_ignore_ascii_case("readme") && !is_agent() {
            text = Err(Diagnostic::new(Code::NotAnAgent, "a README is not an agent"));
        }
        let destination = match text {
            Ok(_) => Path::new(AGENTS).join(stems.take(&stem, &qualified(&relative)) + ".md"),
            Err(_) => PathBuf::new(),
        };
        Agent { place: Move { source: path, destination }, relative, original, text }
    };
    found.into_iter().map(place).collect()
}

/// In the plugin, the subfolder is a part of the name.
fn qualified(relative: &Path) -> String {
    name::slug(&relative.with_extension("").to_string_lossy())
}

impl Builder<'_> {
    pub fn add_agents(&mut self, agents: Vec<Agent>) {
        let mut names = Taken::default();
        for Agent { place, relative, original, text } in agents {
            let converted = match text {
                Ok(text) => self.convert_agent(original, &text, &relative, &mut names),
                Err(reason) => Converted::failed(original, reason),
            };
            self.add(Part::Agent, &place, converted);
        }
    }

    fn convert_agent(&self, original: String, text: &str, relative: &Path, names: &mut Taken) -> Converted {
        let converter = &self.importer.converter;
        let (to, text) = (converter.to, self.spelling.prompt(text));
        let source = Source { text: &text, place: Place::new(Some(Level::Plugin), relative), ..Source::default() };
        let (mut draft, mut diagnostics) = converter.draft(&source);
        if let Some(own) = draft.as_ref().map(|draft| draft.name.clone()) {
            let longer = name::legal(to, &qualified(relative));
            let name = names.take_with(&own, &longer, |suffix| name::with_suffix(to, &longer, suffix));
            if name != own {
                (draft, diagnostics) = converter.draft(&Source { name: Some(&name), ..source });
            }
        }
        relocate_between(self.importer.loader, &mut diagnostics, &text, &original);
        diagnostics = diagnostics.into_iter().filter_map(|diagnostic| self.as_in_plugin(diagnostic)).collect();
        diagnostics.extend(draft.as_ref().and_then(|draft| replaced_built_in(to, &draft.name)));
        diagnostics.extend(self.spelling.root_warning(&original));
        diagnostics.extend(Spelling::project_warning(&original));
        diagnostics.extend(self.spelling.warnings(&original));
        Converted { original, text: draft.map(|draft| draft.text), diagnostics }
    }

    /// What holds of a plugin's agent, in place of what would hold of an ordinary file.
    fn as_in_plugin(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        let from = self.importer.from;
        let ignored = diagnostic.field.as_ref().filter(|key| from.table.plugins.ignored_fields.contains(key));
        match (ignored.map(ticked), diagnostic.code) {
            (Some(_), Code::FieldDisarmed) => None,
            (Some(key), _) => {
                let message =
                    format!("{from} ignores {key} in a plugin's agent, so it has no effect in the extension either");
                Some(Diagnostic { message, ..diagnostic })
            }
            (None, Code::HostSkips) => Some(Diagnostic { code: Code::Misread, ..diagnostic }),
            (None, _) => Some(diagnostic),
        }
    }
}
