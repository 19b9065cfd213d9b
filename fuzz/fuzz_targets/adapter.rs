//! A host's input for the adapter, and the shell line in it. No line here runs a script.
#![no_main]

use std::sync::LazyLock;

use agentconv::cli::hook_answer;
use agentconv_fuzz::folder::Folder;
use serde_json::json;

const FILES: &[(&str, &str)] = &[
    ("key", ""),
    (".claude/agents/reader.md", "---\nname: reader\ndescription: Reads.\ntools: Read, Grep\n---\nRead with care.\n"),
    (
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Bash(git push *)", "Read(key)", "WebFetch(domain:a.invalid)"], "allow": ["Bash(ls *)"]}}"#,
    ),
];
/// Each host with its event before a call, and its shell tool.
const HOSTS: [(&str, &str, &str); 5] = [
    ("qwen", "PreToolUse", "run_shell_command"),
    ("gemini", "BeforeTool", "run_shell_command"),
    ("opencode", "PreToolUse", "bash"),
    ("copilot", "PreToolUse", "Bash"),
    ("codex", "PreToolUse", "Bash"),
];

static PROJECT: LazyLock<Folder> = LazyLock::new(|| {
    let folder = Folder::new(FILES, b"\0secret").unwrap();
    HOSTS.iter().for_each(|(host, ..)| drop(folder.migrate("claude", host)));
    std::env::set_current_dir(folder.path("")).unwrap();
    folder
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choice, text)) = data.split_first() else { return };
    let (host, event, tool) = HOSTS[usize::from(*choice) % HOSTS.len()];
    let call = |command: &str| {
        let input = json!({ "command": command });
        json!({ "hook_event_name": event, "cwd": PROJECT.path(""), "agent_type": "reader", "tool_name": tool, "tool_input": input })
            .to_string()
    };
    let rules = format!("agentconv hook rules --from claude --to {host} --level project");
    let command = String::from_utf8_lossy(text);
    for input in [call(&command).as_bytes(), text] {
        hook_answer(&rules, input);
        hook_answer("agentconv hook agents --to codex --level project", input);
    }
    let answer = hook_answer(&rules, call(&format!("git push it\n{command}")).as_bytes());
    assert!(answer.is_none_or(|it| it.contains("deny") || it.contains("block")), "nothing hides an earlier command");
});
