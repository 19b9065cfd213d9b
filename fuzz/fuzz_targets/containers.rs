//! The files in TOML, in loose JSON and in calls, as a source and as a target.
#![no_main]

use agentconv_fuzz::folder::{Folder, assert_nothing_written};

const CLAUDES: [(&str, &str); 2] = [
    (".claude/settings.json", r#"{"permissions": {"deny": ["Bash(git push:*)"]}}"#),
    (".mcp.json", r#"{"mcpServers": {"notes": {"command": "notes"}}}"#),
];
const FILES: [(&str, &str); 8] = [
    ("codex", ".codex/agents/helper.toml"),
    ("codex", ".codex/config.toml"),
    ("codex", ".codex/rules/agentconv.rules"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/commands/greet.toml"),
    ("gemini", ".gemini/policies/agentconv.toml"),
    ("opencode", "opencode.jsonc"),
    ("copilot", ".github/hooks/own.json"),
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choice, text)) = data.split_first() else { return };
    let (host, file) = FILES[usize::from(*choice) % FILES.len()];
    let Some(folder) = Folder::new(&[(file, ""), CLAUDES[0], CLAUDES[1]], &[&[0], text].concat()) else { return };
    for (from, to) in [(host, "claude"), ("claude", host)] {
        folder.migrate(from, to);
        assert_nothing_written(&folder.migrate(from, to));
    }
    if file.contains("/agents/") || file.contains("/commands/") {
        assert_eq!(std::fs::read(folder.path(file)).unwrap(), text, "the way back changes no original");
    }
});
