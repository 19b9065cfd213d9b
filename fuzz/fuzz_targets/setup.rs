//! The files of a whole set-up, on both sides of a migration.
#![no_main]

use agentconv::{Check, Part};
use agentconv_fuzz::folder::{Folder, assert_nothing_written};

const FILES: &[(&str, &str)] = &[
    (".claude/settings.json", r#"{"permissions": {"deny": ["Bash(git push:*)"]}}"#),
    (".mcp.json", r#"{"mcpServers": {"notes": {"command": "notes"}}}"#),
    (".claude/agents/helper.md", "---\nname: helper\ndescription: Helps.\nskills: [style]\n---\nWork with care.\n"),
    (".claude/skills/style/SKILL.md", "---\nname: style\ndescription: Our style.\n---\nBe plain.\n"),
    (".claude/commands/greet.md", "---\ndescription: Greets.\n---\nGreet $ARGUMENTS.\n"),
    (".claude/rules/tests.md", "---\npaths: [\"tests/**\"]\n---\nAssert something.\n"),
    ("CLAUDE.md", "Be kind.\n"),
    (".qwen/settings.json", "{\n  // Ours.\n}\n"),
    (".qwen/.agentconv-settings.json", r#"{"version": 1}"#),
    (".qwen/commands/wave.md", "---\ndescription: Waves.\n---\nWave at {{args}}.\n"),
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(folder) = Folder::new(FILES, data) else { return };
    let mut check = Check::default();
    check.include = Part::ALL.to_vec();
    check.run(&folder.workspace).unwrap();

    for (from, to) in [("claude", "qwen"), ("qwen", "claude")] {
        folder.migrate(from, to);
        assert_nothing_written(&folder.migrate(from, to));
    }
    if folder.chosen.ends_with(".md") {
        assert_eq!(std::fs::read(folder.path(folder.chosen)).unwrap(), data[1..], "the way back changes no original");
    }
});
