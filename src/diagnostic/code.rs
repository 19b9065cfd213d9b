//! The stable codes. Each variant's documentation is what `agentconv explain` prints: a summary,
//! then any detail, then what to do.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, EnumString, IntoEnumIterator, IntoStaticStr};

use super::{Loss, Severity};

/// What a [`Diagnostic`](super::Diagnostic) is about. Its name in reports is in kebab case.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumIter,
    EnumMessage,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    /// The file is not an agent.
    ///
    /// It has no frontmatter, or one with neither a name nor a description. Hosts pass over it too.
    ///
    /// If it is meant to be an agent, give it a frontmatter with a `name` and a `description`.
    NotAnAgent,
    /// A file or folder cannot be read.
    ///
    /// Mend the cause that the message names. Files must be UTF-8.
    Unreadable,
    /// The file is beyond a limit.
    ///
    /// The limits are 4 MiB a file, 32 levels of nesting, 4 MiB of expanded YAML aliases, 1,000 permission rules in an
    /// agent, and 100,000 files in a skill.
    ///
    /// Make the file smaller or simpler.
    TooLarge,
    /// The frontmatter cannot be told from the prompt.
    ///
    /// Put the fields between two lines of `---`.
    BrokenFrontmatter,
    /// Nothing says which host the file is for, and the hosts would read it differently.
    ///
    /// Name the host with --from or --host, or under `[hosts]` in agentconv.toml.
    UnknownHost,
    /// The file's host was inferred from its tool and model names.
    ///
    /// Name the host with --from or --host if the guess is wrong.
    GuessedHost,

    /// The file is a remote agent, or its frontmatter is code.
    ///
    /// agentconv never runs or fetches anything, so it cannot tell what such an agent may do. A check passes over it
    /// with a warning, and a conversion is refused.
    ///
    /// Write the fields as YAML, or leave the file out with `exclude` in agentconv.toml.
    NotPortable,

    /// The file's own host skips it.
    ///
    /// Hosts skip a file without a message. A conversion takes the fields as they are written, so its
    /// result will run although the source never did. A template, whose name is a blank such as `[agent-name]`, is not converted.
    ///
    /// Mend the cause; `agentconv upgrade --unsafe-fixes` mends most.
    HostSkips,
    /// The agent loads in its own host, but every attempt to start it fails.
    ///
    /// Mend the cause; `agentconv upgrade --unsafe-fixes` mends most.
    DispatchFails,
    /// A restriction has no effect, so the agent can do more than it seems.
    ///
    /// A conversion carries what the host does, so the result is as unrestricted as the source.
    ///
    /// `agentconv upgrade --unsafe-fixes` applies what was meant, and a conversion takes that flag too.
    VoidRestriction,
    /// The frontmatter is not valid YAML, and works only because its host repairs it.
    ///
    /// Run `agentconv upgrade` to make it valid.
    InvalidYaml,
    /// The host reads other values from the file than those that are written there.
    ///
    /// A conversion takes the values as they are written, but never grants more than the host did.
    ///
    /// Check the field, or run `agentconv upgrade --unsafe-fixes`.
    Misread,
    /// A text is cut short, by a ` #` that starts a comment or by a limit on the length of a prompt.
    ///
    /// Put the text in quotes if the rest belongs to it, or shorten the prompt.
    TextCut,
    /// The file's own host ignores a field.
    ///
    /// Rename or remove it; --unsafe-fixes applies a likely meaning.
    IgnoredField,
    /// The file's own host ignores a value.
    ///
    /// Use a valid value; --unsafe-fixes applies a likely meaning.
    IgnoredValue,
    /// The file's own host ignores a tool name.
    ///
    /// Rename or remove it; --unsafe-fixes applies a likely meaning.
    IgnoredTool,
    /// The scope of a tool, as in `Bash(git:*)`, is not enforced.
    ///
    /// The entry grants or denies the whole tool.
    ///
    /// Use the host's permission settings or a hook to hold the scope.
    IgnoredScope,
    /// The file's own host sends the model's name to a provider that is unlikely to know it.
    ///
    /// Name a model that the host serves, or `inherit`.
    UnservedModel,
    /// A form still works, but has a current spelling.
    ///
    /// Run `agentconv upgrade`.
    Deprecated,
    /// Two fields set the same thing differently, and one wins.
    ///
    /// Remove the one that loses.
    Overruled,
    /// Two agents have one name, so the host loads only one of them.
    ///
    /// Give one of them another `name`, or delete it.
    DuplicateName,

    /// The agent has no description, which every host needs.
    ///
    /// Add a `description` that says when to use the agent.
    MissingDescription,
    /// A tool list cannot be read with certainty, and a guess could grant too much.
    ///
    /// Write the list as valid YAML.
    UnclearTools,
    /// The result could do something that the source was kept from.
    ///
    /// That is a gained ability, a looser mode, a lost hook that could block a call, a lost container,
    /// or MCP tools that the target's lists cannot hold back.
    ///
    /// Change the source, or accept it with --allow-widening.
    Widened,
    /// The target has no counterpart for a field.
    ///
    /// If the agent needs the setting, say so in its prompt or in the target's settings. Converting back restores it.
    FieldDropped,
    /// A field without effect in the source was taken out, because the target would obey or refuse it.
    ///
    /// Add it to the result if you want it to take effect.
    FieldDisarmed,
    /// A limit on turns, time or workspace does not carry over.
    ///
    /// If the agent is not safe without the limit, set one for the session in the target, or take away tools.
    LimitLost,
    /// The target has no counterpart for a tool.
    ///
    /// If the prompt tells the agent to use that tool, reword the prompt. Converting back restores the tool.
    ToolDropped,
    /// The target has one switch for writing and editing files, so an agent that had one of them gets both.
    ///
    /// If the agent must not do both, take the tool from the source. If it may, no action is needed.
    ToolsJoined,
    /// The source allows a tool only for some inputs, which the target cannot enforce, so the tool is withheld.
    ///
    /// Leave out --plain-hooks, so that the adapter holds the scope where it can. --allow-widening grants the whole tool.
    ScopeWithheld,
    /// The target grants an MCP server's tools only one by one.
    ///
    /// List each tool by its own name.
    ServerToolsUnlisted,
    /// A deny list became an allow list, so the agent gets no tool that is added later.
    ///
    /// Add MCP tools and new tools to the list by hand.
    ToolListFixed,
    /// The agent starts in the target only if one of its tools is set up there.
    ///
    /// Set up the tool or its MCP server in the target.
    NeedsSetup,
    /// The host skips a hook until you have reviewed it.
    ///
    /// Till then, the guards and the rules that the hook stands for hold nothing back, and a restricted agent has every
    /// tool. agentconv never grants that trust. A hook needs it again when it changes, or when one above it comes or goes.
    /// `check` fails on this only where your own settings of the host trust the project.
    ///
    /// Start the host in the project, and trust the hooks that it asks about.
    HookUntrusted,
    /// The target loads the file where it lies, so it gets no copy.
    ///
    /// The target reads it by its own rules, and passes over the fields that it does not know.
    ///
    /// Nothing needs to be done.
    AlreadyRead,
    /// The target lacks the permission mode, and gets the nearest one.
    ///
    /// Check that the new mode suits the agent.
    ModeApproximated,
    /// The target enforces modes or hooks in its own way.
    ///
    /// Use tool lists for what must hold in every session.
    EnforcedDifferently,
    /// The target cannot serve the model, so the agent inherits the session's.
    ///
    /// Choose a model with --model FROM=TO, or under `[models]` in agentconv.toml.
    ModelReplaced,
    /// The agent was renamed, because the target would not run it under its name.
    ///
    /// Call it by the new name there.
    NameChanged,
    /// The description reads differently in the target.
    ///
    /// Reword it if the difference matters.
    DescriptionChanged,
    /// The prompt was changed where the target would fail on it.
    ///
    /// A `${word}` is respelled so that it keeps its meaning in shell or JavaScript, and a prompt
    /// that is too short gets a closing sentence.
    ///
    /// No action is needed. Converting back undoes the change.
    PromptChanged,
    /// The target has no memory for agents, so the prompt tells the agent to keep the same file by itself.
    ///
    /// The file tools that come with a memory ask before they write, unless the session's mode overrides the agent's.
    ///
    /// To let the agent write there unasked, allow that folder in the target, as with `Edit(/.claude/agent-memory/**)`.
    MemoryPrompted,
    /// A skill that the agent preloads was not found, so the agent runs without its text.
    ///
    /// An agent's skills are looked for in its project, in the user's folder, and in its own plugin.
    ///
    /// Add the skill there, or take its name out of the agent's list.
    SkillMissing,
    /// The source host fills in a placeholder that stays literal text in the target.
    ///
    /// Reword the prompt.
    PlaceholderLiteral,
    /// The prompt mentions tools or folders of the source host.
    ///
    /// Reword it if the agent gets confused.
    PromptMentions,
    /// What had no effect in the source has one in the target.
    ///
    /// The result does what the file says. Its source did not, so you may not have seen it happen yet.
    ///
    /// Make sure that you want it. If not, take it out of the source.
    NowActive,
    /// A hook runs through `agentconv hook`, which runs a script or enforces rules as their own host would.
    ///
    /// Where agentconv is missing, a hook that can block a call blocks every call or asks about it, and says why.
    ///
    /// Have everyone who runs these hooks install agentconv on their path.
    HookAdapted,
    /// The target cannot run a hook.
    ///
    /// If the agent needs what the hook did, move it to an event that the target has, or say it in the prompt.
    HookDropped,
    /// A hook runs differently in the target.
    ///
    /// Try the hook in the target. The message says what differs.
    HookChanged,
    /// The target cannot start an MCP server from an agent file.
    ///
    /// Add the server to the target's settings.
    ServerDropped,
    /// An MCP server is set up differently in the target.
    ///
    /// Compare the server's entry in the result with the source. The message says what differs.
    ServerChanged,
    /// The result did not read back as intended, so it was not written.
    ///
    /// Simplify the frontmatter, and please report the file: this is a fault in agentconv.
    Unverified,
    /// The file has a loss, which --strict does not accept.
    ///
    /// Remove the cause, or switch its code off with --ignore.
    StrictLoss,

    /// The record is damaged, or from a newer release, and was not used.
    ///
    /// Take the file from version control, or update agentconv, to get the original back.
    RecordIgnored,
    /// The record brought back something that grants or runs, and that the file could not show.
    ///
    /// Check it if the file came from someone else.
    Restored,
    /// The record would grant more than the file shows, so the file was followed.
    ///
    /// Check the result if you expected the original.
    RecordOverruled,

    /// The source's record was rewritten, so that the next edit on either side is no conflict.
    ///
    /// Commit both files together.
    RecordRenewed,

    /// The destination holds work that would be lost.
    ///
    /// Make the same edits on both sides, or migrate with --force from the side that should win; it keeps a backup.
    Conflict,
    /// The file holds git's conflict markers.
    ///
    /// No fix touches such a file, and it is not converted.
    ///
    /// Resolve the conflict. If the markers stand only within the record, `agentconv sync` does that.
    ConflictMarkers,
    /// The file was edited on both sides, and the edits were merged.
    ///
    /// Read the result, and commit it together with its counterparts.
    Merged,
    /// A file was renamed or moved, because its counterpart in another host was.
    ///
    /// Commit the files of all hosts together.
    Moved,
    /// A new agent has much the same prompt as one that was there before.
    ///
    /// A copy that was renamed on one branch and synced on another becomes two agents.
    ///
    /// If you did not mean to have both, delete one original, and run `agentconv sync --prune`.
    LookAlike,
    /// The file is not what a run would make of it.
    ///
    /// Only --check reports this.
    ///
    /// Run the command that the message names, and commit what it writes.
    OutOfDate,
    /// The destination was edited and the source has nothing new, so it was kept.
    ///
    /// Run `agentconv sync` to carry the edit to the source. After an import, make the same edit in the source.
    DestinationEdited,
    /// A file was replaced, and its old text kept under a name that no host loads.
    ///
    /// Delete the backup when you no longer need it.
    BackupMade,
    /// A file cannot be written. What was there is intact.
    ///
    /// Mend the cause that the message names, and run again.
    Unwritable,
    /// A result's original is gone.
    ///
    /// Remove the result with --prune, or by hand if it was edited. To keep the agent, migrate it back.
    Orphan,
    /// The file came from another level than the one that it lies at.
    ///
    /// Check it if the file came from someone else.
    LevelChanged,
    /// Another agent of the same name wins, so this one is not loaded.
    ///
    /// Rename or remove one of them.
    Shadowed,
    /// The agent takes the place of one that is built into the target.
    ///
    /// Rename it to keep both.
    ReplacesBuiltIn,
    /// A host reads the folder that this file lies in, but the file is written for another.
    ///
    /// Convert back in place to undo it, or write to another folder with -o.
    SharedFolder,

    /// A settings file cannot be parsed, so it was neither used nor changed.
    ///
    /// Mend the line that the message names, and run again.
    BrokenSettings,
    /// The target holds back less than a deny or ask rule did, and the adapter cannot make up for it.
    ///
    /// The rule is written all the same, the approvals that it narrowed are left out, and the run fails.
    ///
    /// Let the target run hooks and leave out --plain-hooks, or accept it with --allow-widening.
    RuleWeaker,
    /// A permission rule was left out, so the target asks, or refuses, where the source did not.
    ///
    /// Approve such calls when the target asks. If the rule would allow more there, --allow-widening carries it.
    RuleDropped,
    /// A setting that holds something back, such as a sandbox, has no counterpart in the target.
    ///
    /// The approvals that it narrowed are left out, so that the target asks about those calls.
    ///
    /// Set up the target's own means to that end, and add the approvals there.
    SwitchLost,
    /// An adopted copy differs from its original, and keeps that difference.
    ///
    /// If the difference is not meant, delete the copy, and `agentconv sync` writes a plain one.
    OwnDifference,
    /// `undo` or `remove` left a file as it is, since it holds work that would be lost.
    ///
    /// Change or delete the file yourself if you no longer need that work.
    LeftAlone,
    /// A tool that was added to a result went to the original, and from there goes to every other host.
    ///
    /// If only one host was to have it, run `agentconv undo`, and then `agentconv adopt` with the path of the result.
    Gained,
    /// Something private was not carried over, because it would have gone into a file that others get.
    ///
    /// Add it to your user settings by hand, or have git ignore the destination too and stop tracking it. If git does
    /// not answer, mend what the message names.
    KeptPrivate,
    /// A result is kept out of commits, because git does not commit its source either.
    ///
    /// agentconv has added a line to git's local `info/exclude`. The line goes when the source is no longer private.
    ///
    /// If the result is meant to be shared, have git commit its source, and run again.
    MadePrivate,

    /// The plugin cannot be imported.
    ///
    /// Mend the cause that the message names.
    BrokenPlugin,
    /// The plugin names a file or folder that it does not have.
    ///
    /// Add the file to the plugin, or take its path out of the manifest.
    MissingPart,
    /// A path or link leads out of the plugin, and was not followed.
    ///
    /// Copy the file into the plugin if you trust it.
    OutsidePlugin,
    /// A part of a plugin or of a set-up does not carry over.
    ///
    /// If you need that part, set it up in the target by hand. The message says why it does not carry over.
    PartDropped,
    /// A command or skill works differently in the target.
    ///
    /// Run it once in the target. If the difference that the message names matters, reword the source.
    PartChanged,
    /// A prompt names the plugin's folder, where no variable works.
    ///
    /// Pass --root with the absolute path that the extension will have.
    PluginRoot,
}

impl Code {
    /// The name in reports, such as `ignored-tool`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The whole explanation, in paragraphs.
    pub fn explanation(self) -> &'static str {
        self.get_documentation().unwrap_or_default().trim()
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    pub(crate) fn summary(self) -> &'static str {
        self.explanation().split("\n\n").next().unwrap_or_default()
    }

    /// What to do about it.
    pub(crate) fn advice(self) -> &'static str {
        self.explanation().rsplit("\n\n").next().unwrap_or_default()
    }

    /// The severity that the code has unless a command has reason to lower it.
    pub(crate) fn severity(self) -> Severity {
        use Code::*;
        match self {
            Unreadable | TooLarge | BrokenFrontmatter | UnknownHost | HostSkips | DispatchFails | VoidRestriction
            | MissingDescription | UnclearTools | Widened | Unverified | StrictLoss | Conflict | Unwritable
            | BrokenPlugin | BrokenSettings | ConflictMarkers | OutOfDate => Severity::Error,
            NotAnAgent | GuessedHost | FieldDisarmed | EnforcedDifferently | PromptMentions | DestinationEdited
            | BackupMade | RecordRenewed | HookAdapted | Merged | Moved | LookAlike | MadePrivate | OwnDifference
            | Gained | AlreadyRead => Severity::Note,
            _ => Severity::Warning,
        }
    }

    pub(crate) fn loss(self) -> Option<Loss> {
        use Code::*;
        match self {
            FieldDropped | LimitLost | HookDropped | ServerDropped | PartDropped | MissingPart | OutsidePlugin
            | SkillMissing | KeptPrivate | SwitchLost => Some(Loss::Dropped),
            ModeApproximated | ModelReplaced | NameChanged | DescriptionChanged | PromptChanged
            | PlaceholderLiteral | MemoryPrompted | HookChanged | ServerChanged | PartChanged | PluginRoot => {
                Some(Loss::Approximated)
            }
            ToolDropped | ServerToolsUnlisted | ToolListFixed | RuleDropped | ScopeWithheld => Some(Loss::Narrowed),
            Widened | NowActive | RuleWeaker | ToolsJoined => Some(Loss::Widened),
            _ => None,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
