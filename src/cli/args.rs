//! The command line. The comments here are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};

use crate::diagnostic::Code;
use crate::host::Part;
use crate::typo::likely_meant;
use crate::workflow::{Options, Parts, Scope};

const EXAMPLES: &str = "\
Examples:
  agentconv migrate --to qwen --diff     Preview the move of your Claude Code agents
  agentconv migrate --to qwen            Do it; `--to claude` carries edits back
  agentconv sync                         Keep both hosts' agents in step from then on
  agentconv check                        See what the hosts really do with this project's agents
  agentconv import ./plugin -o ./ext     Turn a Claude Code plugin into a Qwen Code extension

HOST is claude, qwen, gemini, opencode, copilot, codex or elftia. The exit code is 0 when done, 1 when a file
failed or a check found something, and 2 when the call was wrong.";

/// Move AI agent definitions between Claude Code, Qwen Code and other hosts, and back, without loss
#[derive(Parser)]
#[command(name = "agentconv", version, after_help = EXAMPLES)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Convert agent files that you name
    Convert(ConvertArgs),
    /// Convert the agents in a host's own folders
    Migrate(MigrateArgs),
    /// Make the hosts' folders agree, in whichever direction each agent needs
    Sync(SyncArgs),
    /// Tie the copies that several hosts have of one agent, and let each keep its differences
    Adopt(AdoptArgs),
    /// Take back the last run that wrote here
    Undo(Preview),
    /// Take away what agentconv has written for one host
    Remove(RemoveArgs),
    /// Say what the host will really do with each file
    Check(CheckArgs),
    /// Rewrite deprecated forms in place
    Upgrade(UpgradeArgs),
    /// Turn a Claude Code plugin into a Qwen Code extension, or the reverse
    Import(ImportArgs),
    /// List the agents that a host would load here
    List(List),
    /// Show what one agent really gets
    Show(Show),
    /// Print what becomes of each field, tool, mode and model
    Mappings(Mappings),
    /// Explain a diagnostic code, or all of them
    Explain {
        #[arg(value_parser = code)]
        code: Option<Code>,
    },
    /// Run another host's hook script; converted hooks call this
    Hook {
        /// As a conversion wrote them: --from HOST --to HOST, further flags, and after -- the command in quotes
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "General")]
pub(super) struct Global {
    /// The form of the report
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub output_format: Format,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Report only errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// List every file and diagnostic of a batch
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Switch diagnostics off by their codes
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    pub ignore: Vec<Code>,
    /// Read this file instead of the project's and the user's agentconv.toml
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Add host tables, or change the built-in ones
    #[arg(long, global = true, value_name = "DIR")]
    pub mappings: Option<PathBuf>,
}

impl Global {
    /// For a command that has only text and JSON.
    pub fn wants_json(&self) -> super::Result {
        match self.output_format {
            Format::Text => Ok(false),
            Format::Json => Ok(true),
            Format::Github | Format::Sarif => Err(super::usage("this command prints only text and json")),
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(Args)]
#[command(next_help_heading = "Preview")]
pub(super) struct Preview {
    /// Report as usual, but write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Also print a unified diff, and write nothing
    #[arg(long)]
    pub diff: bool,
    /// Write nothing, and exit with 1 if anything is out of date
    #[arg(long)]
    pub check: bool,
}

impl Preview {
    pub fn writes(&self) -> bool {
        !(self.dry_run || self.diff || self.check)
    }

    pub fn options(&self) -> Options {
        Options { dry_run: !self.writes(), diff: self.diff, ..Options::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Conversion")]
pub(super) struct CommonFlags {
    /// Give agents on one model or family another, as in sonnet=qwen3-coder-plus
    #[arg(long = "model", value_name = "FROM=TO", value_parser = model)]
    pub models: Vec<(String, String)>,
    /// Write no file that has a loss, and fail on warnings
    #[arg(long)]
    pub strict: bool,
    /// Accept a result that can do something that its source could not
    #[arg(long)]
    pub allow_widening: bool,
    /// Leave hook commands bare, instead of running them through `agentconv hook`
    #[arg(long)]
    pub plain_hooks: bool,
    #[command(flatten)]
    pub preview: Preview,
}

impl CommonFlags {
    pub fn options(&self) -> Options {
        let Self { strict, allow_widening, plain_hooks, .. } = *self;
        Options { strict, allow_widening, plain_hooks, models: self.models.clone(), ..self.preview.options() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Conversion")]
pub(super) struct ConversionFlags {
    /// Overwrite a conflict, keeping the old file as a backup
    #[arg(long)]
    pub force: bool,
    /// Leave out the comments that make the way back lossless
    #[arg(long)]
    pub no_record: bool,
    /// First change what the source's host ignores to what was probably meant
    #[arg(long)]
    pub unsafe_fixes: bool,
    #[command(flatten)]
    pub common: CommonFlags,
}

impl ConversionFlags {
    pub fn options(&self) -> Options {
        Options {
            force: self.force,
            no_record: self.no_record,
            unsafe_fixes: self.unsafe_fixes,
            ..self.common.options()
        }
    }
}

#[derive(Args)]
pub(super) struct ConvertArgs {
    /// Files, folders, globs, or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The target: claude, qwen, gemini, opencode, copilot, codex, elftia, or claude-json for the object of `claude --agents`
    #[arg(long, value_name = "HOST")]
    pub to: String,
    /// The source, if neither its record nor its folder tells
    #[arg(long, value_name = "HOST")]
    pub from: Option<String>,
    /// The folder for the results; without it, one file goes to standard output
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Replace each file by its result
    #[arg(long, conflicts_with = "output")]
    pub in_place: bool,
    /// Remove each result in the folder whose original is gone, unless it was edited
    #[arg(long, requires = "output")]
    pub prune: bool,
    #[command(flatten)]
    pub flags: ConversionFlags,
}

#[derive(Args)]
pub(super) struct MigrateArgs {
    /// The target: claude, qwen, gemini, opencode, copilot, codex or elftia
    #[arg(long, value_name = "HOST")]
    pub to: String,
    /// The source [default: claude, or qwen when the target is claude]
    #[arg(long, value_name = "HOST")]
    pub from: Option<String>,
    /// Whose agents to take
    #[arg(long, default_value = "all")]
    pub scope: ScopeFlag,
    /// Gather the results in this folder, instead of keeping each at its level
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Replace each file by its result, for hosts that share their folders
    #[arg(long, conflicts_with = "output")]
    pub in_place: bool,
    /// Remove each result whose original is gone, unless it was edited
    #[arg(long, conflicts_with = "in_place")]
    pub prune: bool,
    #[command(flatten)]
    pub include: Include,
    #[command(flatten)]
    pub flags: ConversionFlags,
}

#[derive(Args)]
pub(super) struct SyncArgs {
    /// The hosts to keep in step [default: those that have an agents folder]
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub hosts: Vec<String>,
    /// Whose agents to take
    #[arg(long, default_value = "project")]
    pub scope: ScopeFlag,
    /// Remove each result whose original is gone, unless it was edited
    #[arg(long)]
    pub prune: bool,
    #[command(flatten)]
    pub include: Include,
    /// Write as usual, but exit with 1 if anything had to change, as a pre-commit hook should
    #[arg(long)]
    pub fail_on_change: bool,
    /// Keep running, and sync whenever a file is saved
    #[arg(long, conflicts_with_all = ["dry_run", "diff", "check"])]
    pub watch: bool,
    #[command(flatten)]
    pub flags: CommonFlags,
}

#[derive(Args)]
pub(super) struct AdoptArgs {
    /// Only these files or folders; an edited result among them keeps its edits for itself
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The host whose files become the originals [default: the one with the most that run]
    #[arg(long, value_name = "HOST")]
    pub from: Option<String>,
    /// The hosts whose copies to tie [default: those that have an agents folder]
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub hosts: Vec<String>,
    /// Whose agents to take
    #[arg(long, default_value = "project")]
    pub scope: ScopeFlag,
    #[command(flatten)]
    pub include: Include,
    #[command(flatten)]
    pub preview: Preview,
}

#[derive(Args)]
pub(super) struct RemoveArgs {
    /// The host to leave
    #[arg(long)]
    pub host: String,
    /// Whose results to take away
    #[arg(long, default_value = "all")]
    pub scope: ScopeFlag,
    #[command(flatten)]
    pub preview: Preview,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum ScopeFlag {
    User,
    Project,
    All,
}

impl From<ScopeFlag> for Scope {
    fn from(flag: ScopeFlag) -> Self {
        match flag {
            ScopeFlag::User => Self::User,
            ScopeFlag::Project => Self::Project,
            ScopeFlag::All => Self::All,
        }
    }
}

#[derive(Args)]
pub(super) struct Files {
    /// Files, folders or globs [default: the project's agent folders]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The files' host, if neither their records nor their folders tell
    #[arg(long)]
    pub host: Option<String>,
    #[command(flatten)]
    pub include: Include,
}

#[derive(Args)]
pub(super) struct Include {
    /// Take more than agents: skills, commands, servers, hooks, permissions, context, or all
    #[arg(long, value_name = "PART", value_delimiter = ',', value_parser = |word: &str| Parts::try_from(word.to_owned()))]
    include: Vec<Parts>,
}

impl Include {
    pub fn parts(&self) -> Vec<Part> {
        let named = |part: &&Part| self.include.iter().any(|Parts(parts)| parts.contains(part));
        Part::ALL.iter().filter(named).copied().collect()
    }
}

#[derive(Args)]
pub(super) struct CheckArgs {
    #[command(flatten)]
    pub files: Files,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
}

#[derive(Args)]
pub(super) struct UpgradeArgs {
    #[command(flatten)]
    pub files: Files,
    /// Also change what the host ignores or fails on to what was probably meant
    #[arg(long)]
    pub unsafe_fixes: bool,
    #[command(flatten)]
    pub preview: Preview,
}

#[derive(Args)]
pub(super) struct ImportArgs {
    /// The folder or the git URL of a plugin, a marketplace or an extension
    pub source: PathBuf,
    /// The result's folder; for a marketplace, it gets a folder for each plugin
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// The target: qwen or claude [default: the one that the source is not for]
    #[arg(long, value_name = "HOST")]
    pub to: Option<String>,
    /// Remove each file of an earlier import that the source no longer has, unless it was edited
    #[arg(long)]
    pub prune: bool,
    /// Take only this plugin of a marketplace
    #[arg(long = "plugin", value_name = "NAME")]
    pub plugins: Vec<String>,
    /// The absolute path that the installed extension will have; for a marketplace, the folder above
    #[arg(long, value_name = "PATH")]
    pub root: Option<String>,
    #[command(flatten)]
    pub flags: ConversionFlags,
}

#[derive(Args)]
pub(super) struct List {
    /// One host in detail, instead of all side by side
    #[arg(long)]
    pub host: Option<String>,
    #[command(flatten)]
    pub session: Session,
}

#[derive(Args)]
pub(super) struct Show {
    /// An agent's name, or its file
    #[arg(value_name = "NAME|PATH")]
    pub agent: PathBuf,
    /// The host to ask [default: the first that has the agent]
    #[arg(long)]
    pub host: Option<String>,
    /// The session's model, against which the agent's own is resolved
    #[arg(long, value_name = "ID")]
    pub parent_model: Option<String>,
    #[command(flatten)]
    pub session: Session,
}

#[derive(Args)]
pub(super) struct Session {
    /// What `claude --agents` is given: a JSON object, or a file that holds one
    #[arg(long, value_name = "JSON|FILE")]
    pub agents: Option<String>,
    /// What `claude --plugin-dir` is given
    #[arg(long = "plugin-dir", value_name = "DIR")]
    pub plugin_folders: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct Mappings {
    /// One source [default: all]
    #[arg(long, value_name = "HOST")]
    pub from: Option<String>,
    /// One target [default: all]
    #[arg(long, value_name = "HOST")]
    pub to: Option<String>,
}

fn code(word: &str) -> Result<Code, String> {
    word.to_lowercase().replace('_', "-").parse().map_err(|_| match likely_meant(word, Code::all().map(Code::name)) {
        Some(meant) => format!("there is no such code; did you mean {meant}?"),
        None => "there is no such code; `agentconv explain` lists them".to_owned(),
    })
}

/// What the reports write for a model that the user has to choose.
pub(super) const MODEL_PLACEHOLDER: &str = "MODEL";

fn model(pair: &str) -> Result<(String, String), String> {
    match pair.split_once('=').map(|(from, to)| (from.trim(), to.trim())) {
        None | Some(("", _) | (_, "")) => Err("it takes the form FROM=TO".to_owned()),
        Some((_, MODEL_PLACEHOLDER)) => Err(format!("replace {MODEL_PLACEHOLDER} with a model that the target serves")),
        Some((from, to)) => Ok((from.to_owned(), to.to_owned())),
    }
}
