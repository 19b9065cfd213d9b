//! What a kind of diagnostic means to the person who reads a digest.

use crate::diagnostic::{Code, Diagnostic, Loss};

/// The sections of a digest, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concern {
    /// The work is not done, or not well, until the user chooses something.
    Decision,
    /// The result works, but not quite as its source did.
    Difference,
    /// The file's own host already does not do what the file says.
    SourceFault,
    Nothing,
}

impl Concern {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        match described(diagnostic.code).0 {
            _ if diagnostic.is_error() => Self::Decision,
            _ if diagnostic.is_fixed => Self::Nothing,
            // The source never ran, and its result will.
            Self::SourceFault if diagnostic.loss == Some(Loss::Widened) => Self::Difference,
            usual => usual,
        }
    }
}

/// The words that follow a number of files.
pub(super) fn phrase(code: Code, concern: Concern) -> &'static str {
    match (code, concern) {
        (Code::HostSkips, Concern::Difference) => "that the source host skipped, and that will now run",
        (Code::DispatchFails, Concern::Difference) => "that could not start before, and will now run",
        _ => described(code).1,
    }
}

fn described(code: Code) -> (Concern, &'static str) {
    use Code::*;
    use Concern::*;
    match code {
        Unreadable => (Decision, "that cannot be read"),
        TooLarge => (Decision, "beyond a limit of size or nesting"),
        BrokenFrontmatter => (Decision, "with a broken frontmatter"),
        UnknownHost => (Decision, "whose host cannot be told"),
        NotPortable => (Decision, "with a remote agent, or with code as frontmatter"),
        MissingDescription => (Decision, "without a description"),
        UnclearTools => (Decision, "with a tool list that cannot be read for certain"),
        Widened => (Decision, "whose result can do more than the source"),
        Unverified => (Decision, "whose result did not read back as intended"),
        StrictLoss => (Decision, "with a loss that --strict does not accept"),
        Conflict => (Decision, "whose destination holds work that would be lost"),
        ConflictMarkers => (Decision, "with git's conflict markers"),
        OutOfDate => (Decision, "whose result is out of date"),
        Unwritable => (Decision, "that cannot be written"),
        BrokenSettings => (Decision, "with settings that cannot be parsed"),
        BrokenPlugin => (Decision, "of a plugin that cannot be imported"),
        ModelReplaced => (Decision, "with a model that the target cannot serve"),
        DuplicateName => (Decision, "with a name that another agent has too"),
        Shadowed => (Decision, "hidden by another agent of the same name"),
        ReplacesBuiltIn => (Decision, "that will replace a built-in agent"),
        ScopeWithheld => (Decision, "losing a tool that was allowed only for some inputs"),
        NeedsSetup => (Decision, "in need of something that the target must have"),
        HookUntrusted => (Decision, "with hooks that the host skips until you trust them"),
        AlreadyRead => (Nothing, "that the target reads already, without a copy"),
        DestinationEdited => (Decision, "whose result was edited, and was kept"),
        Orphan => (Decision, "whose original is gone"),
        LevelChanged => (Decision, "from another level or project"),
        SharedFolder => (Decision, "in a folder that another host reads"),
        RecordIgnored => (Decision, "with a record that cannot be used"),
        KeptPrivate => (Decision, "with something private that stayed behind"),
        PluginRoot => (Decision, "naming the plugin's folder, which needs --root"),

        NowActive => (Difference, "with a setting that takes effect only now"),
        ToolsJoined => (Difference, "that can now both write and edit"),
        OwnDifference => (Difference, "whose copy keeps a difference of its own"),
        Gained => (Difference, "whose edit gives every host a further tool"),
        LeftAlone => (Decision, "that stayed as it is"),
        SwitchLost => (Difference, "with a restriction that is not carried over"),
        RuleWeaker => (Difference, "with a permission rule that holds back less"),
        Restored => (Difference, "regaining something that the file did not show"),
        RecordOverruled => (Difference, "whose record would have granted more"),
        LimitLost => (Difference, "losing a limit"),
        FieldDropped => (Difference, "losing a field"),
        ToolDropped => (Difference, "losing a tool"),
        ServerToolsUnlisted => (Difference, "losing the tools of an MCP server"),
        ServerDropped => (Difference, "losing an MCP server"),
        HookDropped => (Difference, "losing a hook"),
        RuleDropped => (Difference, "losing a permission rule"),
        PartDropped => (Difference, "with a part that does not carry over"),
        OutsidePlugin => (Difference, "with a path that leads out of the plugin"),
        ToolListFixed => (Difference, "with a fixed tool list in place of a deny list"),
        ModeApproximated => (Difference, "with another permission mode"),
        NameChanged => (Difference, "with a new name"),
        DescriptionChanged => (Difference, "whose description reads differently"),
        MemoryPrompted => (Difference, "whose memory is now kept through the prompt"),
        PlaceholderLiteral => (Difference, "with a placeholder that is no longer filled in"),
        HookChanged => (Difference, "with a hook that runs differently"),
        HookAdapted => (Difference, "with hooks that need agentconv on the path"),
        ServerChanged => (Difference, "with an MCP server that is set up differently"),
        PartChanged => (Difference, "with a command or skill that works differently"),
        Merged => (Difference, "whose edits on both sides were merged"),

        HostSkips => (SourceFault, "that the host skips"),
        DispatchFails => (SourceFault, "whose agent cannot start"),
        VoidRestriction => (SourceFault, "with a restriction that has no effect"),
        InvalidYaml => (SourceFault, "with YAML that the host has to repair"),
        Misread => (SourceFault, "that the host misreads"),
        TextCut => (SourceFault, "with a text that a `#` cuts short"),
        IgnoredField => (SourceFault, "with a field that the host ignores"),
        IgnoredValue => (SourceFault, "with a value that the host ignores"),
        IgnoredTool => (SourceFault, "with a tool name that the host ignores"),
        IgnoredScope => (SourceFault, "with a tool scope that is not enforced"),
        UnservedModel => (SourceFault, "with a model that the host does not know"),
        Deprecated => (SourceFault, "with a deprecated form"),
        Overruled => (SourceFault, "with a setting that another one overrules"),
        SkillMissing => (SourceFault, "naming a skill that is not there"),
        MissingPart => (SourceFault, "naming a file that is not there"),

        NotAnAgent | GuessedHost | FieldDisarmed | EnforcedDifferently | PromptChanged | PromptMentions
        | RecordRenewed | Moved | LookAlike | BackupMade | MadePrivate => {
            (Nothing, "with a remark that needs no action")
        }
    }
}
