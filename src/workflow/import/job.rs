//! The options of an import, and its steps for each plugin.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::builder::{Builder, Counted};
use super::parts::{Placed, place_parts};
use super::references::References;
use super::settings::Settings;
use crate::convert::Converter;
use crate::diagnostic::ticked;
use crate::discover::package::{Catalogue, Package, as_url, broken};
use crate::files::{Problem, real_path};
use crate::host::package::PackageLayout;
use crate::host::{Host, Level};
use crate::plan::{Allocator, Bundle, CHECKSUM_FILE, Leftovers, Outcome, Policy, Status};
use crate::shell;
use crate::workflow::error::WorkflowError;
use crate::workflow::options::Options;
use crate::workflow::outcomes::Outcomes;
use crate::workflow::workspace::Workspace;

/// Turns Claude Code plugins into Qwen Code extensions, as `agentconv import` does.
///
/// ```no_run
/// # use agentconv::{Environment, Hosts, Import, Workspace};
/// let workspace = Workspace::open(Hosts::built_in()?, Environment::current()?)?;
/// let outcomes = Import::new("plugin", "extension").run(&workspace)?;
/// for folder in &outcomes.folders {
///     println!("{} is ready to install", folder.display());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Import {
    /// A plugin's folder, a marketplace's folder, or a git URL.
    pub source: PathBuf,
    /// The extension's folder. For a marketplace, it gets a folder for each plugin.
    pub output: PathBuf,
    /// The plugins of a marketplace to take. Without any, all are taken.
    pub plugins: Vec<String>,
    /// The absolute path that the installed extension will have; for a marketplace, the folder above.
    pub root: Option<String>,
    /// How its parts are converted and written.
    pub options: Options,
}

impl Import {
    /// An import of all plugins at `source`.
    pub fn new(source: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self {
            source: source.into(),
            output: output.into(),
            plugins: Vec::new(),
            root: None,
            options: Options::default(),
        }
    }

    /// Runs it. Each extension is written whole or not at all.
    pub fn run(&self, workspace: &Workspace) -> Result<Outcomes, WorkflowError> {
        if self.root.as_ref().is_some_and(|root| !Path::new(root).has_root()) {
            return Err(WorkflowError::new("--root needs an absolute path"));
        }
        let ((from, _), (to, target)) = (packaging(workspace, Level::Plugin)?, packaging(workspace, Level::Extension)?);
        let converter = workspace.configure(Converter::new(to).from(from), &self.options);
        let policy = workspace.policy(&self.options, 0);
        let output = workspace.environment.given(&self.output);
        let mut run =
            Run { import: self, converter: &converter, target, policy: &policy, output, tally: Tally::default() };
        let source = if as_url(&self.source).is_some() {
            self.source.clone()
        } else {
            workspace.environment.given(&self.source)
        };
        match Catalogue::open(from, &source, &self.plugins) {
            Ok(catalogue) => run.import_all(catalogue),
            Err(problem) => run.tally.files.push(Outcome::of_problem(problem)),
        }
        let Tally { files, counts, folders } = run.tally;
        Ok(Outcomes {
            counts: counts.into_iter().map(|(part, count)| (part.into(), count)).collect(),
            install_commands: folders.iter().filter_map(|folder| install_command(target, folder)).collect(),
            folders,
            ..Outcomes::new(files, &policy)
        })
    }
}

/// The first host that has this kind of package, as it reads one.
fn packaging(workspace: &Workspace, kind: Level) -> Result<(Host<'_>, &PackageLayout), WorkflowError> {
    let mut hosts = workspace.hosts.iter().filter(|host| host.table.plugins.kind == Some(kind));
    let found = hosts.find_map(|host| host.in_package().zip(host.table.package.as_ref()));
    found.ok_or_else(|| WorkflowError::new(format!("no table describes a host's {kind}s")))
}

/// What all plugins of one source came to.
#[derive(Default)]
struct Tally {
    files: Vec<Outcome>,
    counts: BTreeMap<Counted, usize>,
    /// Of the extensions that can be installed.
    folders: Vec<PathBuf>,
}

struct Run<'r> {
    import: &'r Import,
    converter: &'r Converter<'r>,
    target: &'r PackageLayout,
    policy: &'r Policy,
    output: PathBuf,
    tally: Tally,
}

impl<'r> Run<'r> {
    fn import_all(&mut self, mut catalogue: Catalogue<'r>) {
        let mut names = Allocator::new(true);
        for plugin in std::mem::take(&mut catalogue.plugins) {
            let imported = plugin.and_then(|plugin| {
                let name = self.target.legal_name(&plugin.name);
                if names.owner(&name).is_some() {
                    return Err(broken(
                        &self.import.source,
                        format!("two plugins would be the extension {}", ticked(&name)),
                    ));
                }
                names.give(&name, ());
                let folder = if catalogue.is_marketplace { self.output.join(&name) } else { self.output.clone() };
                let root = self.root(&name, catalogue.is_marketplace);
                Ok((self.build(plugin, name, root)?, folder))
            });
            match imported {
                Ok((builder, folder)) => self.write(builder, folder),
                Err(problem) => self.tally.files.push(Outcome::of_problem(problem)),
            }
        }
    }

    /// Where the extension will be once it is installed.
    fn root(&self, name: &str, is_marketplace: bool) -> String {
        match self.import.root.as_deref().map(|root| root.trim_end_matches('/')) {
            Some(root) if is_marketplace => format!("{root}/{name}"),
            Some(root) => root.to_owned(),
            None => format!("~/{}/{}/{name}", self.converter.to.table.files.in_home(), self.target.installed.folder),
        }
    }

    /// Each part gets its place first, so that a prompt which names another's file can name it where it will be.
    fn build(&self, mut plugin: Package<'r>, name: String, root: String) -> Result<Builder<'r>, Problem> {
        if plugin.root.starts_with(real_path(&self.output)) {
            return Err(broken(&plugin.shown, "the extension needs a folder that does not hold the plugin"));
        }
        let to = self.converter.to;
        let settings = Settings::gather(&mut plugin, self.converter, self.target)?;
        let parts = place_parts(&mut plugin, to);
        let moves: Vec<_> = parts.iter().filter(|placed| placed.part.text.is_ok()).map(Placed::as_move).collect();
        let references =
            References::new(&plugin, to, self.target, root, settings.servers.keys().cloned().collect(), &moves);

        let bundle = Bundle {
            name: Some(name),
            files: BTreeMap::new(),
            manifest: Some(self.target.manifest.clone()),
            leftovers: Leftovers::Report,
        };
        let mut builder = Builder::new(self.converter, self.target, self.policy, plugin, references, bundle);
        builder.used.extend(settings.files.iter().cloned());
        builder.add_parts(parts);
        builder.add_assets(&moves, &self.output);
        builder.add_manifest(settings);
        Ok(builder)
    }

    fn write(&mut self, builder: Builder, folder: PathBuf) {
        let is_whole = builder.is_whole();
        let Builder { bundle, counts, left_out, .. } = builder;
        let mut outcomes = if is_whole {
            bundle.write(&folder, &folder.join(CHECKSUM_FILE), self.policy)
        } else {
            bundle
                .files
                .into_values()
                .map(|file| file.outcome)
                .filter(|outcome| !outcome.diagnostics.is_empty())
                .collect()
        };
        if outcomes.iter().any(|outcome| outcome.destination.is_some() && outcome.status != Status::Failed) {
            for (part, count) in counts {
                *self.tally.counts.entry(part).or_default() += count;
            }
            self.tally.folders.push(folder);
        }
        outcomes.extend(left_out);
        self.tally.files.extend(outcomes);
    }
}

/// It names the folder in a form that neither the shell nor the host takes for anything else.
fn install_command(target: &PackageLayout, folder: &Path) -> Option<String> {
    let is_plain = folder.is_absolute() || folder.starts_with(".") || folder.starts_with("..");
    let path = if is_plain { folder.to_owned() } else { Path::new(".").join(folder) };
    Some(target.install.as_ref()?.replace("FOLDER", &shell::word(&path.to_string_lossy())))
}
