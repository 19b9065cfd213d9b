//! The `[protocol]` section of a table: what a hook script gets from the host, and how it answers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Protocol {
    /// The program that runs a hook's command, with the arguments before it.
    pub shell: Vec<String>,
    /// The variables that hold the project's folder, the first being the host's own.
    pub project_variables: Vec<String>,
    pub session_variable: Option<String>,
    pub constant_variables: BTreeMap<String, String>,
    /// The host's key for each shared one in the input, where hosts differ.
    pub keys: BTreeMap<String, String>,
    /// The keys of an event in camel case that have another name too.
    pub camel_case_keys: BTreeMap<String, String>,
    /// How the input spells a mode, where that is not its name.
    pub mode_spellings: BTreeMap<String, String>,
    /// An agent's hooks also fire for other agents' calls, and an agent's id starts with its name and a hyphen.
    pub shares_agent_hooks: bool,
    /// The values of `decision` that block.
    pub blocking_words: Vec<String>,
    /// Any exit code but 0 blocks a call.
    pub failures_block: bool,
    /// `permissionDecision` also counts outside the event's own output, where `decision` does not.
    pub flat_permission: bool,
    /// With exit code 2, standard error is the whole answer. It is also read when standard output is empty.
    pub answers_on_stderr: bool,
    /// A line of the output that is a JSON object of this `type` only tells of progress.
    pub progress_type: Option<String>,
    /// What the adapter cannot make up for, in hooks on tools.
    pub caveat: Option<String>,
    /// Each other host that runs this one's hooks too, by a variable that only that one sets.
    pub also_run_by: BTreeMap<String, String>,
    /// Every exit code from 2 on blocks.
    pub higher_codes_block: bool,
    /// The tools that an agent keeps whatever its list says, since they reach nothing.
    pub idle_tools: Vec<String>,
    /// The input's `cwd` is the folder that the model chose for this call. The hook itself runs in the session's.
    pub cwd_is_chosen: bool,
    /// What an agent without a shell may run, where the host reads files only through that.
    pub reading_commands: Vec<ReadingCommand>,
    pub calls: Vec<CallRow>,
    pub answers: Vec<AnswerRow>,
    pub seen: Option<String>,
}

/// What a call of one tool looks like to a script. The row without a tool stands for all others.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CallRow {
    pub tool: Option<String>,
    /// The host's key for each shared one in the tool's input, where hosts differ.
    pub input: BTreeMap<String, String>,
    /// What the host fills in where the model left it out.
    pub defaults: Map<String, Value>,
    /// Where each shared value stands in the tool's result, as JSON pointers.
    pub result: BTreeMap<String, Vec<String>>,
    /// What opens the note that the host puts after the tool's own output.
    pub output_trailer: Option<String>,
    /// The result before those values are put in.
    pub blank_result: Value,
    /// What the parentheses of a rule such as `Bash(git *)` are compared with.
    pub subject: Option<Subject>,
    /// The further keys of its input that a rule may name.
    pub parameters: Vec<String>,
    /// The key of the folder that it works in.
    pub folder: Option<String>,
    pub search: Option<SearchRow>,
    /// That of a tool which only hooks know by this name.
    pub ability: Option<String>,
    /// The key of a patch that changes several files. If it is empty, the whole input may be one.
    pub patch: Option<String>,
    /// The host changes files in no other way, so its scripts expect a patch.
    pub is_sole_way: bool,
    /// The tool fetches each address that stands anywhere in its input.
    pub fetches_addresses: bool,
}

/// A program that can neither write nor start another, as long as its arguments are among these.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReadingCommand {
    pub programs: Vec<String>,
    /// What an agent needs to run it. Without one, any way to read will do.
    pub ability: Option<String>,
    /// Regular expressions for its first arguments, and one for each further one. Without that, any will do.
    pub first: Vec<String>,
    pub further: Option<String>,
}

/// The keys of a search's input. One with neither lists a folder.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SearchRow {
    /// That of a regular expression for the files' text, and that of a glob for their names.
    pub text: Option<String>,
    pub names: Option<String>,
}

/// A key of a tool's input.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    Command(String),
    Path(String),
    /// A path that may be left out.
    Folder(String),
    Address(String),
    Agent(String),
    Name(String),
}

/// What a script's answer can do at one event. Without a row, it can only add context.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AnswerRow {
    pub event: String,
    pub verdict: VerdictForm,
    /// An approval spares the user's question.
    pub approves: bool,
    /// The keys that replace the tool's input, and its result.
    pub new_input: Option<String>,
    pub new_result: Vec<String>,
    pub drops_context: bool,
    pub plain_text_is_context: bool,
    /// Another hook's approval can undo a denial, but not a stop.
    pub denies_by_stopping: bool,
    /// After so many seconds the call goes ahead, whatever the handler's `timeout` says.
    pub longest_wait: Option<u64>,
    /// A shell command that blocks. It runs if the adapter is missing or fails.
    /// For a host that may use PowerShell 5.1, it opens with that shell's own clause, and has its own `||`.
    pub fallback: Option<String>,
    /// The same for a line that only enforces rules. The event that has it is the one for such lines.
    pub rules_fallback: Option<String>,
    /// The same for the line that holds agents to their files. It spares the session's own calls.
    pub agents_fallback: Option<String>,
    /// An answer that stops the session counts as a failure.
    pub refuses_stop: bool,
    /// Keys of a handler with which the host blocks the call if not even the fallback runs.
    pub closing_keys: Map<String, Value>,
    /// This is the event at which a line approves calls by rules.
    pub approves_by_rules: bool,
    /// It fires after the host has asked its own question.
    pub follows_question: bool,
    /// A hook that asks turns an earlier one's denial into a question.
    pub asking_undoes_denial: bool,
    /// A key outside the event's own output that replaces the tool's input too.
    pub flat_new_input: Option<String>,
    /// Context counts only outside the event's own output.
    pub flat_context: bool,
    /// A new input counts only beside an approval, which then approves nothing.
    pub rewrites_by_approving: bool,
    /// A blocking answer would take the place of the tool's result.
    pub blocking_hides_result: bool,
    pub question: Question,
}

impl AnswerRow {
    /// Whether the event fires before a tool runs, and can keep it from running.
    pub fn is_before_call(&self) -> bool {
        matches!(self.verdict, VerdictForm::Permission | VerdictForm::Behavior) || self.rules_fallback.is_some()
    }
}

/// Whether a hook can have the user asked about a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Question {
    #[default]
    Possible,
    /// Without a terminal it ends the whole session, so rules use the host's own question.
    OnlyInTerminal,
    Impossible,
}

/// How a script says that something is to be blocked or approved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum VerdictForm {
    /// It cannot. A reason reaches the model only as context.
    #[default]
    None,
    /// `decision`, or exit code 2.
    Decision,
    /// `permissionDecision` in the event's own output, or else like `Decision`.
    Permission,
    /// `decision.behavior` in the event's own output.
    Behavior,
}

impl Protocol {
    pub fn call(&self, tool: &str) -> Option<&CallRow> {
        let row_for = |tool| self.calls.iter().find(|row| row.tool.as_deref() == tool);
        row_for(Some(tool)).or_else(|| row_for(None))
    }

    pub fn answer(&self, event: &str) -> Option<&AnswerRow> {
        self.answers.iter().find(|row| row.event == event)
    }
}
