//! Which agents a host would load, and which one wins where several have a name.

mod definition;
mod environment;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::definition::{Definition, Tools};

pub use self::environment::Environment;
use crate::agent::{Reading, likely, name};
use crate::collections::{HashMap, HashSet};
use crate::convert::json;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::files::{self, Walk, real_path};
use crate::host::{AGENTS, Host, Level};
use crate::{plan, plugin};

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
        let (mut winners, mut listed_names) = (HashMap::<String, String>::default(), HashSet::default());
        for entry in entries.iter_mut().filter(|entry| entry.state == State::Loaded) {
            let is_new = listed_names.insert(entry.name.clone());
            match winners.get(&name::identity(host, &entry.name)) {
                // A host can list names that differ only in case, and yet start one agent for all.
                Some(winner) if is_new => {
                    entry.reason = Some(format!("{winner} runs in its place, since case is ignored"))
                }
                Some(winner) => {
                    (entry.state, entry.reason) = (State::Shadowed, Some(format!("{winner} has the same name")))
                }
                None => {
                    let title = entry
                        .path
                        .as_ref()
                        .map_or_else(|| format!("the {} agent", entry.level), |path| path.display().to_string());
                    winners.insert(name::identity(host, &entry.name), title);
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
                let slip = likely(name, loaded().map(|entry| entry.name.as_str()));
                let mut candidates: Vec<_> = loaded().map(|entry| entry.name.clone()).collect();
                candidates
                    .sort_by_cached_key(|other| (Some(other.as_str()) != slip, !name::loosely(other).contains(&loose)));
                Err(LookupError::Unknown { name: name.to_owned(), candidates })
            }
            _ => Err(LookupError::Ambiguous {
                name: name.to_owned(),
                candidates: matches.iter().map(|entry| entry.name.clone()).collect(),
            }),
        }
    }
}

impl Entry {
    pub(crate) fn read(host: Host, level: Level, path: Option<PathBuf>, text: Result<String, Diagnostic>) -> Self {
        let reading = text.as_ref().map_err(Clone::clone).and_then(|text| Reading::new(host, text));
        let definition = reading.as_ref().ok().and_then(Definition::of);
        let fault = match &reading {
            Ok(reading) => reading
                .why_skipped()
                .or_else(|| reading.findings.iter().find(|finding| finding.code == Code::DispatchFails)),
            Err(error) => Some(error),
        };
        let stem =
            || path.as_ref().and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy().into_owned();
        Self {
            name: reading
                .as_ref()
                .ok()
                .and_then(|reading| reading.actual().unwrap_or(&reading.agent).name())
                .map_or_else(stem, str::to_owned),
            level,
            state: if definition.is_some() { State::Loaded } else { State::Skipped },
            reason: fault.map(|fault| fault.message.clone()),
            definition,
            path,
        }
    }

    fn named(self, name: String) -> Self {
        Self {
            definition: self.definition.map(|definition| Definition { name: name.clone(), ..definition }),
            name,
            ..self
        }
    }
}

fn entries_at(host: Host, environment: &Environment, level: Level, detail: Detail) -> Vec<Entry> {
    let in_folder = |folder: PathBuf| entries_in(host, &folder, level, detail);
    match level {
        Level::BuiltIn => {
            let entry = |name: &String| Entry {
                name: name.clone(),
                level,
                path: None,
                state: State::Loaded,
                reason: None,
                definition: None,
            };
            host.table.files.built_in.iter().map(entry).collect()
        }
        Level::Flag => {
            let agents = environment.agents.iter().flat_map(|object| {
                json::files(host, object).unwrap_or_else(|error| vec![("--agents".to_owned(), Err(error))])
            });
            agents.map(|(name, text)| Entry::read(host, level, None, text).named(name)).collect()
        }
        Level::Plugin => {
            let plugins = plugin::installed::plugins(host, environment);
            let hosts = (!plugins.is_empty()).then(|| host.hosts.for_plugins());
            let Some(loader) = hosts.as_ref().and_then(|hosts| hosts.get(host.id())) else { return Vec::new() };
            let agents = plugins.into_iter().flat_map(|plugin| plugin::agents::as_loaded(loader, plugin));
            agents.map(|agent| Entry::read(loader, level, Some(agent.path), agent.text).named(agent.name)).collect()
        }
        Level::Extension => plugin::installed::extensions(host, environment)
            .into_iter()
            .flat_map(|root| in_folder(root.join(AGENTS)))
            .collect(),
        _ => environment.folders(host, level).into_iter().flat_map(in_folder).collect(),
    }
}

fn entries_in(host: Host, folder: &Path, level: Level, detail: Detail) -> Vec<Entry> {
    let Walk { files, problems, .. } = Walk::of(folder, !host.table.files.guest);
    let mut entries = plan::map(files, |found| {
        let text = unsearched(host, &found.relative).map_or_else(|| files::read(&found.path), Err);
        let mut entry = Entry::read(host, level, Some(found.path), text);
        if let Some(definition) = entry.definition.as_mut().filter(|_| detail == Detail::WithoutPrompts) {
            definition.prompt = String::new();
        }
        entry
    });
    entries.extend(problems.into_iter().map(|(path, problem)| Entry::read(host, level, Some(path), Err(problem))));
    entries
}

/// The error for a file that lies where `host` does not look, at `relative` below its folder of agents.
pub(crate) fn unsearched(host: Host, relative: &Path) -> Option<Diagnostic> {
    let files = &host.table.files;
    let message = || format!("{host} skips this file, because it does not search subfolders");
    (!files.subfolders && !files.guest && relative.iter().count() > 1)
        .then(|| Diagnostic::new(Code::HostSkips, message()))
}

/// A warning if an agent of this name would run in place of one of the host's own.
pub(crate) fn replaced_built_in(host: Host, name: &str) -> Option<Diagnostic> {
    let built_in = host
        .table
        .files
        .built_in
        .iter()
        .find(|built_in| name::identity(host, built_in) == name::identity(host, name))?;
    Some(
        Diagnostic::new(Code::ReplacesBuiltIn, format!("takes the place of {host}'s own {}", ticked(built_in)))
            .about(built_in),
    )
}

/// A warning for each of the `agents` of one folder that shares its name, with its index.
pub(crate) fn duplicates<'a>(
    host: Host,
    agents: impl Iterator<Item = Option<(&'a str, &'a Path)>>,
) -> Vec<(usize, Diagnostic)> {
    let mut groups: HashMap<String, Vec<(&Path, usize, &str)>> = HashMap::default();
    for (index, (name, path)) in agents.enumerate().filter_map(|(index, agent)| Some((index, agent?))) {
        groups.entry(name::identity(host, name)).or_default().push((path, index, name));
    }
    let mut warnings = Vec::new();
    for mut group in groups.into_values() {
        group.sort_by_key(|(path, ..)| path.as_os_str());
        group.dedup_by_key(|(path, ..)| *path);
        if group.len() < 2 {
            continue;
        }
        let choice = if host.table.files.first_wins {
            format!("only {}", group[0].0.display())
        } else {
            "only one of them, by no dependable order".to_owned()
        };
        for (position, &(_, index, name)) in group.iter().enumerate() {
            let other = group[usize::from(position == 0)].0.display();
            warnings.push((
                index,
                Diagnostic::new(
                    Code::DuplicateName,
                    format!("{other} also has the name {}; {host} loads {choice}", ticked(name)),
                )
                .about(name),
            ));
        }
    }
    warnings
}
