//! One plugin as the files of an extension. Nothing here writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Plugin;
use super::manifest::{self, Parts};
use super::parts::Builder;
use super::rules::Rules;
use super::spelling::Spelling;
use crate::agent::Carrier;
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::{Problem, real_path};
use crate::host::{Host, Hosts};
use crate::plan::{Outcome, Policy};

pub(crate) struct Importer<'a> {
    pub(super) rules: Rules,
    pub(super) from: Host<'a>,
    /// From the host as it reads a plugin's agents.
    pub(super) converter: Converter<'a>,
    policy: &'a Policy,
}

pub(crate) struct Extension {
    pub name: String,
    /// How many it has of each kind of part, in the singular.
    pub counts: BTreeMap<&'static str, usize>,
    pub(super) files: BTreeMap<PathBuf, File>,
    /// Of what gives no file.
    pub(super) left_out: Vec<Outcome>,
}

pub(super) struct File {
    /// The plugin's file, which gives the mode, and the content unless there is a `text`.
    pub source: PathBuf,
    pub text: Option<String>,
    pub outcome: Outcome,
}

impl<'a> Importer<'a> {
    /// `loaders` are the hosts as they read plugins, and `configure` adds the user's options.
    pub fn new(
        hosts: &'a Hosts,
        loaders: &'a Hosts,
        policy: &'a Policy,
        configure: impl FnOnce(Converter<'a>) -> Converter<'a>,
    ) -> Option<Self> {
        let rules = Rules::built_in().ok()?;
        let converter = configure(Converter::new(loaders.get(&rules.to)?).from(loaders.get(&rules.from)?));
        Some(Self { from: hosts.get(&rules.from)?, converter, rules, policy })
    }

    pub fn name_of(plugin: &Plugin) -> String {
        manifest::legal_name(&plugin.name)
    }

    /// `root` is where the extension will be installed, and `output` where it is written.
    pub fn import(&self, mut plugin: Plugin, root: Option<String>, output: &Path) -> Result<Extension, Problem> {
        let (name, to) = (Self::name_of(&plugin), self.converter.to);
        if plugin.root.starts_with(real_path(output)) {
            return Err((
                plugin.shown,
                Diagnostic::new(Code::BrokenPlugin, "the extension needs a folder that does not hold the plugin"),
            ));
        }
        let (servers, hooks) =
            (Parts::of(&mut plugin, "mcpServers", ".mcp.json")?, Parts::of(&mut plugin, "hooks", "hooks/hooks.json")?);
        let mut carrier = Carrier::new(self.from, to, &self.converter.models);
        let mut content = manifest::build(&plugin, &self.rules, &name, &mut carrier.losses);
        let (carried_servers, carried_hooks) =
            (manifest::servers(&mut carrier, &servers), manifest::hooks(&mut carrier, &hooks));
        let root = root.unwrap_or_else(|| format!("~/{}/extensions/{name}", to.table.files.folder));
        let spelling =
            Spelling::new(root, &plugin.name, carried_servers.keys().cloned().collect(), self.rules.longest_tool_name);
        let handlers = carried_hooks
            .values()
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(|group| group["hooks"].as_array())
            .map(Vec::len)
            .sum();
        let counts = BTreeMap::from([("MCP server", carried_servers.len()), ("hook", handlers)]);
        content.extend(
            [("mcpServers", carried_servers), ("hooks", carried_hooks)]
                .into_iter()
                .filter(|(_, part)| !part.is_empty())
                .map(|(key, part)| (key.to_owned(), part.into())),
        );
        let text = manifest::text(content, &spelling, &mut carrier.losses);

        let extension = Extension { name, counts, files: BTreeMap::new(), left_out: Vec::new() };
        let used = servers.files.into_iter().chain(hooks.files).collect();
        let mut builder = Builder { importer: self, plugin, spelling, extension, used };
        builder.agents();
        builder.commands();
        let skills = builder.skills();
        builder.other_files(&skills, output);
        let Builder { plugin, mut extension, .. } = builder;

        let (source, mut diagnostics) = (manifest::source(&plugin), carrier.losses);
        for diagnostic in diagnostics
            .iter_mut()
            .filter(|diagnostic| diagnostic.code == Code::Widened && self.converter.allow_widening)
        {
            diagnostic.severity = Severity::Warning;
        }
        for (path, problem) in plugin.problems {
            if path == source || problem.is_error() {
                diagnostics.push(problem)
            } else {
                extension.left_out.push(self.outcome(&path, vec![problem]))
            }
        }
        if extension.counts.values().all(|&count| count == 0) {
            diagnostics.push(Diagnostic::new(
                Code::BrokenPlugin,
                "found no agent, command, skill, hook or MCP server to import",
            ));
        }
        let outcome = self.outcome(&source, diagnostics);
        extension.files.insert(
            manifest::FILE.into(),
            File { source: plugin.root.join(super::MANIFEST), text: Some(text), outcome },
        );
        Ok(extension)
    }

    pub(super) fn outcome(&self, source: &Path, mut diagnostics: Vec<Diagnostic>) -> Outcome {
        self.policy.admits(&mut diagnostics);
        Outcome::without_result(source, diagnostics)
    }
}
