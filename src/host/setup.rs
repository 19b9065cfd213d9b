//! The sections of a table on what surrounds agents: `[settings]`, `[overrides]` and `[context]`.
//!
//! A project's file is named from the project's root. A user's file is named from the host's own folder, or
//! with `~/` from the home folder. A key inside a file has dots between its levels.

use serde::Deserialize;
use serde_json::Value;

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
    /// Further keys that hold something back.
    pub switches: Vec<SwitchRow>,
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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SwitchRow {
    pub key: String,
    pub means: SwitchMeaning,
    /// The value at which it is set. Without one, it is set by any but `false`.
    pub when: Option<Value>,
    /// The deny rule that says the same, with `NAME` for each of its names.
    pub rule: Option<String>,
    /// In a map, the values that deny their names. For an allow list, the tools that it has a say over.
    pub values: Vec<String>,
    /// The abilities whose approvals it narrows, or `*` for all.
    pub narrows: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SwitchMeaning {
    /// No other host's settings can say it.
    #[default]
    Limit,
    /// It holds nothing back, and is not carried either.
    Other,
    Denies,
    AllowsOnly,
    StopsServers,
    StartsOnlyServers,
    /// Commands and skills run no inline shell.
    StopsInlineShell,
}

/// Settings that change single agents, whatever their own files say.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Overrides {
    /// The files at each level, the weakest first. They are JSON with comments.
    pub project: Vec<String>,
    pub user: Vec<String>,
    /// The map from agents' names to their settings, or the list of the agents that are switched off.
    pub key: String,
    /// A key of those settings and its value, which switch the agent off.
    pub off: Option<(String, Value)>,
    /// Keys that restrict the agent in a way that no result can say.
    pub barriers: Vec<String>,
    pub seen: Option<String>,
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
    /// The names of what is switched off are keys with this value, and not a list.
    pub off_value: Option<String>,
}

impl Place {
    pub fn file_at(&self, level: Level) -> &str {
        if level == Level::User { &self.user } else { &self.project }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Holds {
    /// A map from names to servers.
    Servers,
    /// A list of the servers that are switched off.
    ServersOff,
    /// The names of the skills that are switched off. They stand for commands too, unless those have a place.
    SkillsOff,
    CommandsOff,
    Hooks,
    Rules,
    Mode,
}

impl Holds {
    pub fn part(self) -> Part {
        match self {
            Self::Servers | Self::ServersOff => Part::Servers,
            Self::Hooks => Part::Hooks,
            Self::Rules | Self::Mode | Self::SkillsOff | Self::CommandsOff => Part::Permissions,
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
