//! `agentconv.toml`. `docs/reference/config.md` explains its keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::{WorkflowError, WorkflowErrorKind};
use crate::diagnostic::Code;
use crate::discover::Environment;
use crate::disk::Glob;
use crate::files::{self, parent, real_path};
use crate::host::Part;
use crate::host::table::ToolRow;

const FILE: &str = "agentconv.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub ignore: Vec<Code>,
    pub exclude: Vec<Glob>,
    pub models: BTreeMap<String, Models>,
    /// The host of each folder.
    pub hosts: BTreeMap<PathBuf, String>,
    pub sync: SyncConfig,
    pub overrides: Vec<Override>,
    pub tools: BTreeMap<String, Vec<ToolRow>>,
    #[serde(skip)]
    pub path: PathBuf,
    /// The folder that its paths start from.
    #[serde(skip)]
    pub base: PathBuf,
    #[serde(skip)]
    pub is_users: bool,
}

/// Decisions about some originals. The lists of hosts hold ids.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Override {
    pub files: Vec<Glob>,
    #[serde(default)]
    pub skip: Vec<String>,
    #[serde(default)]
    pub allow_widening: Vec<String>,
    #[serde(default)]
    pub ignore: Vec<Code>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SyncConfig {
    pub hosts: Vec<String>,
    pub include: Vec<Parts>,
    /// Plain folders of agents, each with its host.
    pub folders: BTreeMap<PathBuf, String>,
}

/// Those that one word names.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Parts(pub Vec<Part>);

impl TryFrom<String> for Parts {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        Part::named(&word).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a model's name, or a table of them for one target")]
pub(crate) enum Models {
    ForAll(String),
    ForHost(BTreeMap<String, String>),
}

impl Config {
    /// The user's file and then the project's, which overrides it, or else only the `stated` one.
    pub fn load(stated: Option<&Path>, environment: &Environment) -> Result<Vec<Self>, WorkflowError> {
        let beside = |path: &Path| real_path(parent(path));
        if let Some(path) = stated {
            return Ok(vec![Self::read(path, beside(path))?]);
        }
        let settings =
            environment.variable("XDG_CONFIG_HOME").or_else(|| Some(environment.home.as_ref()?.join(".config")));
        let user = settings.map(|folder| folder.join("agentconv").join(FILE)).filter(|path| path.is_file());
        let project = environment.projects().map(|folder| folder.join(FILE)).find(|path| path.is_file());
        let user =
            user.map(|path| Ok(Self { is_users: true, ..Self::read(&path, real_path(&environment.directory))? }));
        user.into_iter().chain(project.map(|path| Self::read(&path, beside(&path)))).collect()
    }

    fn read(path: &Path, base: PathBuf) -> Result<Self, WorkflowError> {
        let wrong = |error: &dyn std::fmt::Display| {
            WorkflowError::new(
                WorkflowErrorKind::Configuration,
                format!("{}: {}", path.display(), error.to_string().trim_end()),
            )
        };
        let config: Self = toml::from_str(&files::read(path).map_err(|error| wrong(&error.message))?)
            .map_err(|error| wrong(&error))?;
        let has_wildcard = |(from, to): (&String, &Models)| match to {
            Models::ForAll(_) => from.contains('*'),
            Models::ForHost(models) => models.keys().any(|from| from.contains('*')),
        };
        if config.models.iter().any(has_wildcard) {
            return Err(wrong(&"[models] takes no `*`; name each model, or its family, such as `sonnet`"));
        }
        Ok(Self { path: path.to_owned(), base, ..config })
    }

    /// Those that it names, but for the targets of models.
    pub fn host_ids(&self) -> impl Iterator<Item = &String> {
        let of_overrides = self.overrides.iter().flat_map(|row| row.skip.iter().chain(&row.allow_widening));
        self.hosts.values().chain(self.sync.folders.values()).chain(of_overrides)
    }

    /// Each folder that has a host, with that host's id.
    pub fn folders(&self, environment: &Environment) -> impl Iterator<Item = (PathBuf, &str)> {
        let below_home = |folder: &Path| Some(environment.home.as_ref()?.join(folder.strip_prefix("~").ok()?));
        self.hosts.iter().chain(&self.sync.folders).map(move |(folder, id)| {
            (real_path(&below_home(folder).unwrap_or_else(|| self.base.join(folder))), id.as_str())
        })
    }
}
