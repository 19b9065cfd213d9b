//! The `[permissions]` section of a table: what a host's rules mean.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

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
    /// A rule that denies or asks may have a `*` anywhere in the name of its tool.
    pub name_wildcards: bool,
    pub parameters: ParameterStyle,
    /// A search passes over the files that may not be read.
    pub hides_from_searches: bool,
    /// Its rules only come near another host's, so the adapter checks every call that they concern.
    pub are_approximate: bool,
    /// A project's rule can lift the user's denial, which the adapter then upholds.
    pub project_outranks_user: bool,
    /// The rules that make it ask where other hosts do without any.
    pub usual_questions: Vec<String>,
    /// For rules that are tables: the further keys that one with each effect gets.
    pub written_with: BTreeMap<String, Map<String, Value>>,
    pub shell: ShellReading,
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
    /// The tool is a second way to those abilities, so that its rules may hold them back, and never approve them.
    pub only_restricts: bool,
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

/// How a rule names a value in a tool's input, as in `Agent(model:opus)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ParameterStyle {
    #[default]
    None,
    /// One pair, for any tool, in a rule that denies or asks. The text counts as the tool's usual scope too.
    OnePair,
    /// Pairs and a name with commas between them, for the tools that take a name or no scope.
    Pairs,
}

/// How the rules see a shell line. A program in these lists may be followed by the start of an option that it needs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShellReading {
    /// A denial holds whatever folder the program is named with.
    pub drops_folder: bool,
    /// The rules miss every command in a line with a redirection or an expansion.
    pub sees_only_plain_lines: bool,
    /// The programs that run the command which follows them, and that a denial sees through.
    pub runners: Vec<String>,
    /// Those that take a word of their own first.
    pub runners_with_operand: Vec<String>,
    /// A runner and an option with which it runs nothing.
    pub not_running: Vec<String>,
    /// Further runners that only the rules for paths and domains see through.
    pub runners_for_files: Vec<String>,
    /// The programs whose arguments those rules hold for.
    pub readers: Vec<String>,
    pub changers: Vec<String>,
    pub fetchers: Vec<String>,
    /// Those that search the working folder if they are given none.
    pub searchers: Vec<String>,
    /// Those whose first argument is no file.
    pub pattern_first: Vec<String>,
    /// The runners that an approval sees through, and the variables that may be set for an approved command.
    pub approved_runners: Vec<String>,
    pub safe_variables: Vec<String>,
    /// The programs that need no approval beside an approved one.
    pub harmless: Vec<String>,
    /// Those that no rule approves, at all or in a line that changes its folder.
    pub never_approved: Vec<String>,
    pub not_after_cd: Vec<String>,
}
