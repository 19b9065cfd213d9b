//! The sections of a table on what surrounds agents: `[settings]`, `[overrides]` and `[context]`.
//!
//! A project's file is named from the project's root. A user's file is named from the host's own folder, or
//! with `~/` from the home folder. A key inside a file has dots between its levels.

use std::collections::BTreeMap;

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
    /// It does fill in that file's variables, and reads its own file only where that one is missing.
    pub prefers_shared_servers: bool,
    pub shared_hooks: Option<SharedHooks>,
    /// For a host without command hooks: the plugin that hands each event to the adapter.
    pub bridge: Option<Bridge>,
    pub hook_trust: Option<HookTrust>,
    pub user_only_skills: Option<UserOnlySkills>,
    /// Files that have an effect, and that no other host gets.
    pub left_behind: Vec<LeftBehind>,
    /// Keys of the file with the servers over which the host does not start.
    pub fatal: Vec<FatalKey>,
    /// It does not start with a server that lacks a key, and makes one of two servers that have one name at two levels.
    pub merges_servers: bool,
    /// Keys of the file with the servers that have a successor.
    pub deprecated: Vec<DeprecatedKey>,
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

    /// The place that has most of a part. A skill has an entry only where that hides it from the model.
    pub fn main_place(&self, part: Part) -> Option<&Place> {
        match part {
            Part::Skills => self.place(self.user_only_skills.as_ref()?.hidden_in?),
            _ => self.places_of(part).next(),
        }
    }

    /// What the host fills in where it keeps such entries.
    pub fn variables(&self, holds: Holds) -> Variables {
        self.place(holds).map(|place| place.variables).unwrap_or_default()
    }
}

/// Another host's file in a project, whose hooks this one runs too, with its own input.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SharedHooks {
    pub file: String,
    /// It drops all hooks of that file over an empty matcher at one of these events, or over one of these handlers.
    pub void_if_empty: Vec<String>,
    pub void_with: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bridge {
    /// Below the host's own folder.
    pub file: String,
    /// With `LEVEL` for `project` or `user`.
    pub text: String,
}

/// Where the user's settings remember the projects and the hooks that were reviewed. A hook runs only after that.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HookTrust {
    pub projects: String,
    /// A key of a project there and its value, which say that it is trusted.
    pub trusted: (String, Value),
    pub hooks: String,
    pub hash_key: String,
    /// What a person does to trust them, as a command to the reader.
    pub advice: String,
}

/// How a skill is kept from the model, in a host that has no field for that. `NAME` stands for the skill's name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UserOnlySkills {
    /// The place that gets an entry for it.
    pub hidden_in: Option<Holds>,
    /// A file in the skill's folder, and the text that it needs.
    pub beside: Option<(String, String)>,
    /// The prompt of a command by which the user still reaches it. `PATH` stands for the skill's folder.
    pub command: Option<String>,
}

impl UserOnlySkills {
    /// Whether the `text` of the file beside a skill keeps the model from it. The last line of ours is what counts.
    pub fn is_marker(&self, text: &str) -> bool {
        let setting = self.beside.as_ref().and_then(|(_, body)| body.lines().last()).map(str::trim);
        setting.is_some_and(|setting| {
            text.lines().any(|line| line.split('#').next().is_some_and(|it| it.contains(setting)))
        })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FatalKey {
    /// A `*` stands for any one key.
    pub key: String,
    /// It is fatal only with this value, or beside this other key.
    pub when: Option<Value>,
    pub beside: Option<String>,
    /// It is fatal only as a text that is none of these.
    #[serde(default)]
    pub unless: Vec<String>,
    /// It is fatal only if it is of another kind than this sample, such as `[]`.
    pub unless_like: Option<Value>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeprecatedKey {
    pub key: String,
    pub successor: String,
    /// If there are any, only these values have a successor, each with its new form.
    #[serde(default)]
    pub values: Vec<(Value, Value)>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LeftBehind {
    /// A glob below the host's own folder.
    pub files: String,
    pub part: Part,
    /// What such a file is, as a clause that follows "because".
    pub reason: String,
    /// It may stop calls, so the approvals beside it are not carried.
    #[serde(default)]
    pub may_guard: bool,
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
    StopsHooks,
}

/// Settings that change single agents, whatever their own files say.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Overrides {
    /// The files at each level, the weakest first.
    pub project: Vec<String>,
    pub user: Vec<String>,
    /// Without one, they are JSON with comments.
    pub container: Option<Container>,
    /// The map from agents' names to their settings, or the list of the agents that are switched off.
    pub key: String,
    /// A key of those settings and its value, which switch the agent off.
    pub off: Option<(String, Value)>,
    /// Keys that restrict the agent in a way that no result can say.
    pub barriers: Vec<String>,
    /// With a text under this key, the settings make an agent that needs no file.
    pub prompt_key: Option<String>,
    /// This key names a file that holds the rest of the agent, which is a deprecated form.
    pub file_key: Option<String>,
    /// The keys that name the providers of models which a project uses.
    pub providers_in: Vec<String>,
    pub seen: Option<String>,
}

impl Overrides {
    pub fn files_at(&self, level: Level) -> &[String] {
        if level == Level::User { &self.user } else { &self.project }
    }

    pub fn define_agents(&self) -> bool {
        self.prompt_key.is_some() || self.file_key.is_some()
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
    /// Globs for all the files at each level that have such entries, the weakest first, if there are several.
    #[serde(default)]
    pub all_in_project: Vec<String>,
    #[serde(default)]
    pub all_of_user: Vec<String>,
    /// New entries go into the first of those that is there.
    #[serde(default)]
    pub takes_any: bool,
    /// The keys of a server that have other names here than in an agent.
    #[serde(default)]
    pub spellings: BTreeMap<String, String>,
    /// If there are any, the host drops the file over a further key at its top, or over a handler of a type in `void_with`.
    #[serde(default)]
    pub only_keys: Vec<String>,
    #[serde(default)]
    pub void_with: Vec<String>,
    /// What a list of rule files has to hold, for a project's rules and the user's to count.
    #[serde(default)]
    pub values: Vec<String>,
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

    pub fn globs_at(&self, level: Level) -> &[String] {
        if level == Level::User { &self.all_of_user } else { &self.all_in_project }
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
    /// A list of the folders from which the host takes rules.
    RuleFolders,
    Mode,
    /// A list of further context files. It is how a host without imports gets another's.
    ContextFiles,
    /// How many bytes of context the host reads.
    ContextLimit,
}

impl Holds {
    pub fn part(self) -> Part {
        match self {
            Self::Servers | Self::ServersOff => Part::Servers,
            Self::Hooks => Part::Hooks,
            Self::ContextFiles | Self::ContextLimit => Part::Context,
            Self::Rules | Self::RuleFolders | Self::Mode | Self::SkillsOff | Self::CommandsOff => Part::Permissions,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Encoding {
    /// The lists `allow`, `ask` and `deny`, of rules such as `Bash(git push *)`.
    RuleLists,
    /// A map from tools to effects, or to maps from patterns to effects. The last that matches wins.
    RuleMap,
    /// A list of tables with `toolName`, `decision` and `priority`. The highest priority wins.
    RuleTables,
    /// A list of tables with a `pattern` of words and a `decision`, for shell commands. The strictest wins.
    PrefixRules,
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
    /// All three.
    Any,
    /// `{env:NAME}`.
    Tagged,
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
    /// For a host that reads one file only: the name that wins, under which the others are joined.
    pub joined_in: Option<String>,
    /// How many bytes it reads, unless its settings say more.
    pub usual_limit: Option<usize>,
    /// A file that two others import arrives twice.
    pub repeats_imports: bool,
    /// The line that imports `PATH`, from the importing file's folder.
    pub import: Option<String>,
    /// Whether that path, or one in a list, may start with `~/`.
    pub imports_from_home: bool,
    pub seen: Option<String>,
}
