//! Where a host looks for agents.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::collections::HashMap;
use crate::files::real_path;
use crate::host::{Host, Level};

/// The place and the settings that a host would be started with.
#[derive(Clone, Debug)]
pub struct Environment {
    pub(crate) directory: PathBuf,
    pub(crate) home: Option<PathBuf>,
    variables: HashMap<OsString, OsString>,
    /// Whether `directory` is that of this process, so that a relative path means the same to both.
    is_current: bool,
    /// The object of a host's `--agents` flag.
    pub(crate) agents: Option<String>,
    pub(crate) plugin_folders: Vec<PathBuf>,
}

impl Environment {
    /// That of this process: its working directory, the user's home, and variables such as `QWEN_HOME`.
    pub fn current() -> io::Result<Self> {
        Ok(Self {
            variables: env::vars_os().collect(),
            is_current: true,
            ..Self::at(env::current_dir()?, env::home_dir())
        })
    }

    /// A working directory and a home folder, with no variables set.
    pub fn new(directory: impl Into<PathBuf>, home: impl Into<PathBuf>) -> Self {
        Self::at(directory.into(), Some(home.into()))
    }

    fn at(directory: PathBuf, home: Option<PathBuf>) -> Self {
        Self {
            directory,
            home,
            variables: HashMap::default(),
            is_current: false,
            agents: None,
            plugin_folders: Vec::new(),
        }
    }

    pub(crate) fn in_directory(self, directory: &Path) -> Self {
        Self { directory: directory.to_owned(), is_current: false, ..self }
    }

    /// The same place, for a host that is given `--agents` and `--plugin-dir`.
    pub(crate) fn with_flags(&self, agents: Option<String>, plugin_folders: Vec<PathBuf>) -> Self {
        Self { agents, plugin_folders, ..self.clone() }
    }

    /// Those of [`Self::projects`] that belong to the repository. Outside one, only the working directory does.
    pub(crate) fn repository_folders(&self) -> impl Iterator<Item = &Path> {
        let root = self.projects().position(|folder| folder.join(".git").exists());
        self.projects().take(root.map_or(1, |index| index + 1))
    }

    /// The last of [`Self::repository_folders`].
    pub(crate) fn repository_root(&self) -> Option<&Path> {
        self.repository_folders().last()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    /// Where agentconv keeps what belongs to this machine alone.
    pub(crate) fn state_folder(&self) -> Option<PathBuf> {
        let shared = self.variable("XDG_STATE_HOME").or_else(|| Some(self.home.as_ref()?.join(".local/state")))?;
        Some(shared.join("agentconv"))
    }

    /// The user's folder of the host's settings, such as `~/.qwen`.
    pub(crate) fn user_root(&self, host: Host) -> Option<PathBuf> {
        self.moved_root(host).or_else(|| Some(self.home.as_ref()?.join(host.table.files.in_home())))
    }

    /// The same, if a variable names it.
    pub(crate) fn moved_root(&self, host: Host) -> Option<PathBuf> {
        let files = &host.table.files;
        let value = |name: &Option<String>| self.variable(name.as_ref()?);
        value(&files.folder_variable)
            .or_else(|| Some(value(&files.parent_variable)?.join(Path::new(files.in_home()).file_name()?)))
    }

    /// Whether a command that names no host takes this one in.
    pub(crate) fn uses(&self, host: Host) -> bool {
        let mut folders = [Level::Project, Level::User].into_iter().flat_map(|level| self.folders(host, level));
        !host.table.files.only_where_used || folders.any(|folder| folder.is_dir())
    }

    /// The shortest path by which this process reaches `path`, which is absolute or starts at the directory.
    pub(crate) fn reach(&self, path: &Path) -> PathBuf {
        if self.is_current {
            path.strip_prefix(&self.directory).unwrap_or(path).to_owned()
        } else {
            self.directory.join(path)
        }
    }

    /// A path that the user gave, as this process reaches it.
    pub(crate) fn given(&self, path: &Path) -> PathBuf {
        if self.is_current { path.to_owned() } else { self.directory.join(path) }
    }

    /// The working directory, and the folders above it up to the repository's root. None is the home folder.
    pub(crate) fn projects(&self) -> impl Iterator<Item = &Path> {
        let home = self.home.as_deref().map(real_path);
        let below_home = self.directory.ancestors().take_while(move |folder| Some(real_path(folder)) != home);
        below_home.scan(false, |is_past_root, folder| {
            (!std::mem::replace(is_past_root, folder.join(".git").exists())).then_some(folder)
        })
    }

    /// The host's agent folders at one level, the one that wins first. They need not exist.
    pub(crate) fn folders(&self, host: Host, level: Level) -> Vec<PathBuf> {
        let files = &host.table.files;
        let roots: Vec<PathBuf> = match level {
            Level::Managed => files.managed.get(env::consts::OS).map(PathBuf::from).into_iter().collect(),
            Level::Project => self
                .projects()
                .take(if files.parent_projects { usize::MAX } else { 1 })
                .map(|project| project.join(&files.folder))
                .collect(),
            Level::User => self.user_root(host).into_iter().collect(),
            _ => Vec::new(),
        };
        roots.iter().flat_map(|root| host.schema.layout.folders_in(root)).collect()
    }
}
