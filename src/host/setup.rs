//! The sections of a table on what surrounds agents: `[settings]`, `[permissions]` and `[context]`.
//!
//! A project's file is named from the project's root. A user's file is named from the host's own folder, or
//! with `~/` from the home folder. A key inside a file has dots between its levels.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::level::Level;
use super::part::Part;
use crate::document::container::Container;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SettingsLayout {
    pub places: Vec<Place>,
    /// Another host's file, from which this one takes servers too, without filling in anything.
    pub shared_servers: Option<String>,
    /// The key of the user's file under which each project's path has servers of its own.
    pub private_servers: Option<String>,
    /// A flag beside the hooks that switches all of them off.
    pub hooks_off: Option<String>,
    /// For each part, further keys that hold something back. They are reported, and not carried.
    pub other_limits: BTreeMap<Part, Vec<String>>,
    /// The host empties a file that it cannot parse, and keeps the text under its name with this after it.
    pub broken_copy_suffix: Option<String>,
    /// The session's mode if none is set.
    pub usual_mode: String,
    /// Modes that a project's file cannot switch on.
    pub user_only_modes: Vec<String>,
    pub seen: Option<String>,
}

impl SettingsLayout {
    pub fn place(&self, holds: Holds) -> Option<&Place> {
        self.places.iter().find(|place| place.holds == holds)
    }

    pub fn places_of(&self, part: Part) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(move |place| place.holds.part() == part)
    }

    /// What the host fills in where it keeps such entries.
    pub fn variables(&self, holds: Holds) -> Variables {
        self.place(holds).map(|place| place.variables).unwrap_or_default()
    }
}

/// Where one sort of entry lies, and how it is written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Place {
    pub holds: Holds,
    /// The file at each level.
    pub project: String,
    pub user: String,
    /// A project's file that is never committed.
    pub private: Option<String>,
    pub container: Container,
    pub key: String,
    /// Rules and hooks need one.
    pub encoding: Option<Encoding>,
    /// What the host fills in on loading, in any text there.
    #[serde(default)]
    pub variables: Variables,
}

impl Place {
    pub fn file_at(&self, level: Level) -> &str {
        if level == Level::User { &self.user } else { &self.project }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Holds {
    /// A map from names to servers.
    Servers,
    /// A list of the servers that are switched off.
    ServersOff,
    Hooks,
    Rules,
    Mode,
}

impl Holds {
    pub fn part(self) -> Part {
        match self {
            Self::Servers | Self::ServersOff => Part::Servers,
            Self::Hooks => Part::Hooks,
            Self::Rules | Self::Mode => Part::Permissions,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Encoding {
    /// The lists `allow`, `ask` and `deny`, of rules such as `Bash(git push *)`.
    RuleLists,
    /// A map from events to lists of groups, each with a `matcher` and its `hooks`.
    HookGroups,
}

/// The spellings of an environment variable that a host replaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Variables {
    #[default]
    None,
    /// `${NAME}` and `${NAME:-DEFAULT}`.
    Braced,
    /// `$NAME` and `${NAME}`.
    Plain,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Permissions {
    /// The tools whose rules can have a scope, or concern more than the tool itself.
    pub rules: Vec<RuleRow>,
    /// A rule without a scope may concern only the tool that it names.
    pub bare_rule_is_one_tool: bool,
    /// A command without `*` also matches with further arguments.
    pub commands_are_prefixes: bool,
    pub paths: PathStyle,
    /// In the user's settings, `/` stands for the host's own folder, and not for the project.
    pub user_paths_start_in_own_folder: bool,
    /// Folders in which no rule can approve the `protected_abilities`.
    pub protected_folders: Vec<String>,
    pub protected_abilities: Vec<String>,
    /// A domain includes its subdomains. Otherwise `*.` names those.
    pub domains_include_subdomains: bool,
    /// A name may end in ` *` or `:*`, and may hold a colon.
    pub name_patterns: bool,
    /// An allow rule may have a pattern for the name of an MCP server.
    pub approves_server_patterns: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RuleRow {
    pub name: String,
    pub scope: ScopeKind,
    /// The abilities that the rule concerns, the tool's own first.
    pub covers: Vec<String>,
    /// Further ones that a denial with a scope concerns.
    pub denial_covers: Vec<String>,
    /// What gets past a denial with a scope, as the object of "still lets through".
    pub gap: Option<String>,
    /// An approval with a scope lets more through than it names.
    pub approves_loosely: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ScopeKind {
    Command,
    Path,
    Domain,
    Agent,
    #[default]
    Skill,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PathStyle {
    /// A pattern matches at any depth, and a folder stands for all that is in it.
    Gitignore,
    /// A pattern starts at the root, and has braces and parentheses for choices.
    #[default]
    Glob,
}

/// The files of instructions that a host adds to every session. Of each list, the first is the one to write.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ContextLayout {
    pub project: Vec<String>,
    /// Read only by a project that has none of the others.
    pub fallback: Option<String>,
    /// A project's file that is never committed.
    pub private: Vec<String>,
    pub user: Vec<String>,
    /// The first file also counts in a subfolder, once a file there is touched.
    pub in_subfolders: bool,
    /// A key of the settings whose file names take the place of those in `project` and `user`.
    pub named_by: Option<String>,
    /// The line that imports `PATH`, from the importing file's folder. A host without one gets no other's context.
    pub import: Option<String>,
    /// Whether that path may start with `~/`.
    pub imports_from_home: bool,
    pub seen: Option<String>,
}
