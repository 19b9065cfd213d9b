//! The files of a plugin and of an extension. Marketplaces are left out, since their entries make git fetch.
#![no_main]

use agentconv::Import;
use agentconv_fuzz::folder::{Folder, assert_nothing_written};

const FILES: &[(&str, &str)] = &[
    ("plugin/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
    ("plugin/hooks/hooks.json", r#"{"hooks": {}}"#),
    ("plugin/.mcp.json", r#"{"mcpServers": {"notes": {"command": "notes"}}}"#),
    ("plugin/.lsp.json", "{}"),
    ("plugin/agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\nWork with care.\n"),
    ("plugin/commands/greet.md", "---\ndescription: Greets.\n---\nGreet $ARGUMENTS.\n"),
    ("plugin/skills/style/SKILL.md", "---\nname: style\ndescription: Our style.\n---\nBe plain.\n"),
    ("extension/qwen-extension.json", r#"{"name": "kit", "version": "1.0.0"}"#),
    ("extension/commands/wave.toml", "prompt = \"Wave at {{args}}.\"\n"),
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(folder) = Folder::new(FILES, data) else { return };
    let (package, _) = folder.chosen.split_once('/').unwrap();

    for (source, output) in [(package, "there"), ("there", "back")] {
        let import = || Import::new(folder.path(source), folder.path(output)).run(&folder.workspace).unwrap();
        if !import().succeeded() {
            return;
        }
        assert_nothing_written(&import());
    }
});
