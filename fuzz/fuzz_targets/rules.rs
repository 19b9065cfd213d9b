//! One permission rule, on its way to each host and in the adapter there.
#![no_main]

use agentconv::cli::hook_answer;
use agentconv_fuzz::folder::{Folder, assert_nothing_written};
use serde_json::json;

const HOSTS: [&str; 6] = ["claude", "qwen", "gemini", "opencode", "copilot", "codex"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choice, text)) = data.split_first() else { return };
    let (choice, rule) = (usize::from(*choice), String::from_utf8_lossy(text));
    let (from, file) = [("claude", ".claude/settings.json"), ("qwen", ".qwen/settings.json")][choice % 2];
    let (list, to) = (["allow", "ask", "deny"][choice / 2 % 3], HOSTS[choice / 6 % 6]);
    let settings = format!("\0{}", json!({ "permissions": { list: [rule] } }));
    let Some(folder) = Folder::new(&[(file, "")], settings.as_bytes()).filter(|_| from != to) else { return };
    folder.migrate(from, to);
    assert_nothing_written(&folder.migrate(from, to));
    for tool in ["Bash", "run_shell_command", "Read", "read_file"] {
        let input = json!({ "command": rule, "file_path": rule });
        let call =
            json!({ "hook_event_name": "PreToolUse", "cwd": folder.path(""), "tool_name": tool, "tool_input": input });
        hook_answer(
            &format!("agentconv hook rules --from {from} --to {to} --level project"),
            call.to_string().as_bytes(),
        );
    }
});
