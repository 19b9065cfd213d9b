//! Which agents a host would load, and which one wins where several have a name.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::definition::Definition;
use super::environment::Environment;
use super::host_folder::HostFolder;
use super::inline_agents::inline_agents;
use super::package::{Package, PackagePart, installed};
use super::precedence::{Winners, unsearched};
use crate::collections::HashSet;
use crate::convert::json;
use crate::diagnostic::{Diagnostic, listed, ticked};
use crate::disk::{Disk, InlineFile};
use crate::files::{Found, Problem, Walk, real_path};
use crate::host::{FileKind, Host, Level};
use crate::item::name;
use crate::parallel;
use crate::read::Reading;
use crate::role::Role;
use crate::typo::likely_meant;

/// The agents that one host finds in one [`Environment`].
///
/// ```no_run
/// # use agentconv::{Environment, Hosts, Registry};
/// let hosts = Hosts::built_in()?;
/// let registry = Registry::load(hosts.get("claude").unwrap(), &Environment::current()?);
/// if let Some(agent) = &registry.find("Test_Engineer")?.definition {
///     let mut denied = agent.tools.deny.clone();
///     denied.push("Agent".to_owned());
///     println!("{} may use {:?}, but not {denied:?}", agent.name, agent.tools.allow);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Registry {
    entries: Vec<Entry>,
}

/// A file or a built-in agent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The agent's name, or the file's if it has none.
    pub name: String,
    /// Where the host finds it.
    pub level: Level,
    /// The file, if it is one.
    pub path: Option<PathBuf>,
    /// Whether the host runs it.
    pub state: State,
    /// Why it is not loaded, or why it does not run when it is started.
    pub reason: Option<String>,
    /// There is none for a built-in agent, or for a file that is skipped.
    pub definition: Option<Definition>,
    /// For a file in another host's folder: the keys that have an effect there, and none here.
    pub(crate) ignored_keys: Vec<String>,
}

/// What a host does with an [`Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// It is the agent of its name.
    Loaded,
    /// Another of the same name wins.
    Shadowed,
    /// The host cannot load it.
    Skipped,
}

/// Why a name gives no agent.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LookupError {
    /// No agent has the name.
    #[error("there is no agent {}; the candidates are {}", ticked(name), listed(candidates.iter().map(ticked), "and"))]
    Unknown {
        /// What was asked for.
        name: String,
        /// The loaded agents, the nearest first.
        candidates: Vec<String>,
    },
    /// Several agents have it, once case and separators are set aside.
    #[error("{} could be {}", ticked(name), listed(candidates.iter().map(ticked), "or"))]
    Ambiguous {
        /// What was asked for.
        name: String,
        /// Their exact names.
        candidates: Vec<String>,
    },
}

/// Prompts are most of the bytes, and a list has no use for them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Whole,
    WithoutPrompts,
}

impl Registry {
    /// Reads the host's folders. What cannot be read becomes an entry that is skipped.
    pub fn load(host: Host, environment: &Environment) -> Self {
        Self::load_levels(host, environment, &host.table.files.levels, Detail::Whole)
    }

    pub(crate) fn load_levels(host: Host, environment: &Environment, levels: &[Level], detail: Detail) -> Self {
        let mut entries: Vec<_> =
            levels.iter().flat_map(|&level| entries_at(host, environment, level, detail)).collect();
        let mut seen = HashSet::default();
        entries.retain(|entry| {
            entry.level == Level::Plugin || entry.path.as_deref().is_none_or(|path| seen.insert(real_path(path)))
        });
        let (mut winners, mut listed_names) = (Winners::new(host), HashSet::default());
        for (index, entry) in entries.iter_mut().enumerate().filter(|(_, entry)| entry.state == State::Loaded) {
            let is_new = listed_names.insert(entry.name.clone());
            let title = entry
                .path
                .as_ref()
                .map_or_else(|| format!("the {} agent", entry.level), |path| path.display().to_string());
            match winners.enter(&entry.name, (index, title)) {
                (first, _) if *first == index => {}
                // A host can list names that differ only in case, and yet start one agent for all.
                (_, winner) if is_new => {
                    entry.reason = Some(format!("{winner} runs in its place, since case is ignored"))
                }
                (_, winner) => {
                    (entry.state, entry.reason) = (State::Shadowed, Some(format!("{winner} has the same name")))
                }
            }
        }
        Self { entries }
    }

    /// All entries, in the host's order of precedence.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The loaded agent of this name. If none has it exactly, case, spaces, dashes and underscores
    /// are set aside, after NFKC normalisation.
    pub fn find(&self, name: &str) -> Result<&Entry, LookupError> {
        let loaded = || self.entries.iter().filter(|entry| entry.state == State::Loaded);
        let loose = name::loosely(name);
        let exact = loaded().find(|entry| entry.name == name);
        let matches: Vec<_> = exact.map_or_else(
            || loaded().filter(|entry| name::loosely(&entry.name) == loose).collect(),
            |entry| vec![entry],
        );
        match matches[..] {
            [entry] => Ok(entry),
            [] => {
                let typo = likely_meant(name, loaded().map(|entry| entry.name.as_str()));
                let mut candidates: Vec<_> = loaded().map(|entry| entry.name.clone()).collect();
                candidates
                    .sort_by_cached_key(|other| (Some(other.as_str()) != typo, !name::loosely(other).contains(&loose)));
                Err(LookupError::Unknown { name: name.to_owned(), candidates })
            }
            _ => Err(LookupError::Ambiguous {
                name: name.to_owned(),
                candidates: matches.iter().map(|entry| entry.name.clone()).collect(),
            }),
        }
    }
}

/// What a host supplies for a file that lacks it.
#[derive(Default)]
pub(crate) struct Defaults {
    /// Stands before the name, also where the file has its own.
    prefix: String,
    name: String,
    description: Option<String>,
}

impl Defaults {
    /// For the file at `relative` below the host's folder.
    pub fn at(host: Host, relative: &Path) -> Self {
        Self { name: host.name_at(relative).unwrap_or_default(), ..Self::default() }
    }
}

impl Entry {
    pub(crate) fn read(
        host: Host,
        level: Level,
        path: Option<PathBuf>,
        text: Result<String, Diagnostic>,
        defaults: Defaults,
    ) -> Self {
        let reading = text.as_ref().map_err(Clone::clone).and_then(|text| Reading::new(host, text));
        let stated = reading.as_ref().ok().and_then(|reading| reading.actual().unwrap_or(&reading.item).name());
        let name = defaults.prefix + stated.unwrap_or(&defaults.name);
        let is_off = reading.as_ref().is_ok_and(|it| it.item.has(&Role::Plain("switched-off".to_owned())));
        let running = reading.as_ref().ok().filter(|_| !is_off);
        let definition = running.and_then(|it| Definition::of(it, &name, defaults.description.as_deref()));
        let fault = reading.as_ref().map_or_else(Some, |reading| reading.findings.failure());
        let reason =
            fault.map(|fault| fault.message.clone()).or_else(|| is_off.then(|| "it is switched off".to_owned()));
        let state = if definition.is_some() { State::Loaded } else { State::Skipped };
        let owner = path
            .as_deref()
            .filter(|_| host.table.files.borrowed_folder.is_some())
            .and_then(|path| host.hosts.owner_of(path));
        let keys = reading.iter().flat_map(|reading| reading.document.fields.keys());
        let ignored_keys =
            keys.filter(|key| owner.is_some_and(|owner| owner.obeys(key)) && !host.obeys(key)).cloned().collect();
        Self { name, level, path, state, reason, definition, ignored_keys }
    }

    fn unreadable(host: Host, level: Level, path: Option<PathBuf>, name: String, error: Diagnostic) -> Self {
        Self::read(host, level, path, Err(error), Defaults { name, ..Defaults::default() })
    }
}

fn entries_at(host: Host, environment: &Environment, level: Level, detail: Detail) -> Vec<Entry> {
    let disk = Disk::new(false).with_inline_files(&inline_files(host, environment, level));
    let in_folder = |folder: PathBuf| entries_in(host, &disk, &folder, level, detail);
    match level {
        Level::BuiltIn => {
            let entry = |name: &String| Entry {
                name: name.clone(),
                level,
                path: None,
                state: State::Loaded,
                reason: None,
                definition: None,
                ignored_keys: Vec::new(),
            };
            host.table.files.built_in.iter().map(entry).collect()
        }
        Level::Flag => {
            let agents = environment.agents.iter().flat_map(|object| {
                json::files(host, object).unwrap_or_else(|error| vec![("--agents".to_owned(), Err(error))])
            });
            agents
                .map(|(name, text)| Entry::read(host, level, None, text, Defaults { name, ..Defaults::default() }))
                .collect()
        }
        Level::Plugin => installed::plugins(host, environment).into_iter().flat_map(entries_of_plugin).collect(),
        Level::Extension => {
            let roots = installed::extensions(host, environment).into_iter();
            roots.flat_map(|root| in_folder(root.join(&host.schema.layout.folder))).collect()
        }
        Level::Project if host.table.files.borrowed_folder.is_some() => {
            let borrowed =
                |project: &Path| project.join(host.table.files.borrowed_folder.as_deref().unwrap_or_default());
            let folders = environment.folders(host, level).into_iter().zip(environment.projects());
            folders.flat_map(|(own, project)| [own, borrowed(project)]).flat_map(in_folder).collect()
        }
        _ => environment.folders(host, level).into_iter().flat_map(in_folder).collect(),
    }
}

fn inline_files(host: Host, environment: &Environment, level: Level) -> Vec<InlineFile> {
    let folders: Vec<_> = match level {
        Level::Project => environment.projects().map(|it| HostFolder::in_project(host, environment, it)).collect(),
        Level::User => HostFolder::of_user(host, environment).into_iter().collect(),
        _ => Vec::new(),
    };
    folders.iter().flat_map(|folder| inline_agents(folder).into_iter().filter_map(|it| it.as_file(folder))).collect()
}

fn entries_in(host: Host, disk: &Disk, folder: &Path, level: Level, detail: Detail) -> Vec<Entry> {
    let Walk { mut files, problems, .. } = Walk::of(folder, &host.schema.layout.suffixes(), !host.table.files.guest);
    let found = |path: PathBuf| Some(Found { relative: path.strip_prefix(folder).ok()?.to_owned(), path });
    files.extend(disk.inline_below(folder).filter(|path| !path.exists()).filter_map(found));
    let mut entries = parallel::map(files, |found| {
        let text = unsearched(host, &found.relative).map_or_else(|| disk.read_item(host, &found.path), Err);
        let mut entry = Entry::read(host, level, Some(found.path), text, Defaults::at(host, &found.relative));
        if let Some(definition) = entry.definition.as_mut().filter(|_| detail == Detail::WithoutPrompts) {
            definition.prompt = String::new();
        }
        entry
    });
    let unreadable = |(path, problem): Problem| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Entry::unreadable(host, level, Some(path), name, problem)
    };
    entries.extend(problems.into_iter().map(unreadable));
    entries
}

/// A plugin's agent has the plugin's name and its subfolders before its own.
fn entries_of_plugin(mut plugin: Package) -> Vec<Entry> {
    let host = plugin.host;
    if let Some(error) = plugin.refusal() {
        return vec![Entry::unreadable(
            host,
            Level::Plugin,
            Some(plugin.shown.join(&plugin.layout.manifest)),
            plugin.name,
            error,
        )];
    }
    let parts = plugin.parts(FileKind::Agent);
    let entry = |PackagePart { path, relative, text, description, .. }| {
        let folders = relative.parent().into_iter().flatten().map(OsStr::to_string_lossy);
        let prefix = [plugin.name.as_str().into()].into_iter().chain(folders).map(|part| format!("{part}:")).collect();
        let defaults = Defaults { prefix, description, ..Defaults::at(host, &relative) };
        Entry::read(host, Level::Plugin, Some(plugin.shown.join(path)), text, defaults)
    };
    parts.into_iter().map(entry).collect()
}
