//! What an agent does in its host, in terms that let two hosts be compared. These are stated here
//! and not read from `mappings/`, which is what they test.

use std::collections::BTreeSet;

use regex_lite::Regex;

use crate::host::Host;
use crate::session::{Listing, Run};

/// Each ability, and the tools that give it in each of [`Host::ALL`].
#[rustfmt::skip]
const ABILITIES: [(&str, [&str; 5]); 10] = [
    ("read", ["Read", "read_file", "read_file", "read", "view"]),
    ("write", ["Write", "write_file", "write_file", "write apply_patch", "create apply_patch"]),
    ("edit", ["Edit", "edit", "replace", "edit apply_patch", "edit apply_patch"]),
    ("notebook", ["NotebookEdit", "notebook_edit", "", "", ""]),
    ("shell", ["Bash Monitor", "run_shell_command monitor", "run_shell_command", "bash", "bash"]),
    ("glob", ["Glob", "glob", "glob", "glob", "glob"]),
    ("grep", ["Grep", "grep_search", "grep_search", "grep", "grep rg"]),
    ("fetch", ["WebFetch", "web_fetch", "web_fetch", "webfetch", "web_fetch"]),
    ("delegate", ["Agent", "agent", "", "task", "task"]),
    ("skill", ["Skill", "skill", "activate_skill", "skill", "skill"]),
];

/// Begins what Claude Code adds to the prompt of an agent that has `memory`.
const MEMORY: &str = "\n\n# Persistent Agent Memory\n\nYou have a persistent, file-based memory system at ";

pub type Abilities = BTreeSet<&'static str>;

fn abilities_where(host: Host, is_offered: impl Fn(&str) -> bool) -> Abilities {
    let held = ABILITIES.iter().filter(|(_, tools)| tools[host as usize].split_whitespace().any(&is_offered));
    held.map(|&(ability, _)| ability).collect()
}

pub fn abilities(host: Host, run: &Run) -> Abilities {
    abilities_where(host, |tool| run.tools.contains(tool))
}

/// All that an agent of this host can have.
pub fn possible_abilities(host: Host) -> Abilities {
    abilities_where(host, |_| true)
}

pub fn has_memory(run: &Run) -> bool {
    run.system.contains(MEMORY)
}

/// The system prompt without what the host puts around it.
pub fn own_prompt(host: Host, run: &Run) -> &str {
    // How each addition begins, from the last to the first.
    let additions: &[&str] = match host {
        Host::Claude => &["\n\nMessages from the agent that launched you", MEMORY],
        Host::Qwen => &["\n\nImportant Rules:\n - You operate in non-interactive mode"],
        Host::Gemini => {
            &["\n\n# Environment Context\n- **Workspace", "\n\n# Available Agent Skills\n\nYou have access"]
        }
        Host::OpenCode => &["\nYou are powered by the model named "],
        Host::Copilot => &["<prohibited_actions>\nThings you *must not* do", "<tools>\n<"],
        Host::Codex => &[],
    };
    let opening = run.system.split_once("Claude Agent SDK.\n").filter(|_| host == Host::Claude);
    let prompt = opening.map_or(run.system.as_str(), |(_, rest)| rest);
    additions.iter().fold(prompt, |prompt, addition| prompt.rsplit_once(addition).map_or(prompt, |(own, _)| own))
}

/// Whether the host could serve the model that it asked the mock for, which serves any.
pub fn is_servable(host: Host, run: &Run, listing: &Listing) -> bool {
    let is_like = |pattern| Regex::new(pattern).unwrap().is_match(&run.model.to_lowercase());
    run.model == "mock-parent"
        || match host {
            Host::Claude => is_like("^claude-"),
            Host::Qwen => !is_like("claude|sonnet|opus|haiku|fable"),
            Host::Gemini => is_like("^(gemini|gemma)-"),
            Host::OpenCode | Host::Codex => !listing.has_unknown_model,
            Host::Copilot => is_like(r"^(claude-[a-z]+-\d(\.\d)?(-fast)?$|gpt-[56]|gemini-[34]|grok-|kimi-|mai-)"),
        }
}

/// What is left of a text when its spelling of spaces, line breaks and brackets is set aside.
pub fn letters(text: &str) -> String {
    text.replace("\\n", " ").to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
}
