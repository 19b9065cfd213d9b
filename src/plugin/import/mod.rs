//! One plugin as the files of an extension. Only `update` writes.
//!
//! Each agent, command and skill gets its place first, so that a prompt which names another's file
//! can name it where it will be. They are converted after that, and the remaining files are copied.

mod agents;
mod assets;
mod builder;
mod checksums;
mod commands;
mod forms;
mod manifest;
mod names;
mod page;
mod settings;
mod skills;
mod spelling;
mod update;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::builder::Builder;
use self::settings::Settings;
use self::spelling::Spelling;
use super::layout::{EXTENSION, PLUGIN};
use super::{Plugin, broken};
use crate::convert::Converter;
use crate::diagnostic::{self, Code, Diagnostic, Severity};
use crate::files::{Problem, real_path};
use crate::host::{Host, Hosts};
use crate::plan::{Outcome, Policy};

pub(crate) struct Importer<'a> {
    from: Host<'a>,
    /// The same host as it reads a plugin's agents.
    loader: Host<'a>,
    converter: Converter<'a>,
    policy: &'a Policy,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Part {
    Agent,
    Command,
    Skill,
    Hook,
    #[strum(serialize = "MCP server")]
    Server,
}

#[derive(Default)]
pub(crate) struct Extension {
    name: String,
    /// How many it has of each kind of part that it has.
    pub counts: BTreeMap<Part, usize>,
    files: BTreeMap<PathBuf, File>,
    /// Of what gives no file.
    left_out: Vec<Outcome>,
}

struct File {
    /// The plugin's file, which gives the mode, and the content unless there is a `text`.
    source: PathBuf,
    text: Option<String>,
    outcome: Outcome,
}

/// Where an agent, a command or a skill is in the plugin, and where it goes in the extension.
struct Move {
    source: PathBuf,
    destination: PathBuf,
}

pub(crate) fn extension_name(plugin: &Plugin) -> String {
    names::legal(&plugin.name)
}

/// The command that installs the extension in `folder`, which is one word for a shell.
pub(crate) fn install_command(folder: &str) -> String {
    EXTENSION.install.replace("FOLDER", folder)
}

impl<'a> Importer<'a> {
    /// `loaders` are the hosts as they read plugins, and `configure` adds the user's options.
    pub fn new(
        hosts: &'a Hosts,
        loaders: &'a Hosts,
        policy: &'a Policy,
        configure: impl FnOnce(Converter<'a>) -> Converter<'a>,
    ) -> Option<Self> {
        let (from, loader) = hosts.get(&PLUGIN.host).zip(loaders.get(&PLUGIN.host))?;
        let converter = configure(Converter::new(loaders.get(&EXTENSION.host)?).from(loader));
        Some(Self { from, loader, converter, policy })
    }

    /// `root` is where the extension will be installed, and `output` where it is written.
    pub fn import(&self, mut plugin: Plugin, root: Option<String>, output: &Path) -> Result<Extension, Problem> {
        if plugin.root.starts_with(real_path(output)) {
            return Err(broken(&plugin.shown, "the extension needs a folder that does not hold the plugin"));
        }
        let name = extension_name(&plugin);
        let settings = Settings::carry(self, &mut plugin)?;
        let agents = agents::place(self.loader, &mut plugin);
        let commands = commands::place(&mut plugin);
        let skills = skills::place(&mut plugin, &name);

        let home = &self.converter.to.table.files.folder;
        let root = root.unwrap_or_else(|| format!("~/{home}/{}/{name}", EXTENSION.installed.folder));
        let moves = (agents.iter().filter(|agent| agent.text.is_ok()).map(|agent| &agent.place))
            .chain(commands.iter().map(|command| &command.place))
            .chain(&skills);
        let spelling = Spelling::new(root, &plugin.name, settings.servers.keys().cloned().collect(), moves);

        let mut builder = Builder::new(self, plugin, spelling, name);
        builder.used.extend(settings.files.iter().cloned());
        builder.add_agents(agents);
        builder.add_commands(commands);
        builder.add_skills(&skills);
        builder.add_assets(&skills, output);
        builder.add_manifest(settings);
        Ok(builder.extension)
    }

    /// `text` is what the spans of the `diagnostics` point into.
    fn outcome(&self, source: &Path, text: Option<String>, mut diagnostics: Vec<Diagnostic>) -> Outcome {
        if let Some(text) = text.as_ref().filter(|_| diagnostics.iter().any(|diagnostic| diagnostic.span.is_some())) {
            diagnostic::position(&mut diagnostics, text);
        }
        if self.converter.allow_widening {
            let widenings = diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == Code::Widened);
            widenings.for_each(|widening| widening.severity = Severity::Warning);
        }
        self.policy.admits(&mut diagnostics);
        Outcome { text, ..Outcome::without_result(source, diagnostics) }
    }
}
