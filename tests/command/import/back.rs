//! Extensions as plugins.

use serde_json::{Value, json};

use super::{IMPORT, MANIFEST, without_record};
use crate::scene::{Scene, agent};

const EXTENSION: &str = "ext/qwen-extension.json";
const TO_PLUGIN: &str = "import ext -o back";

pub fn manifest(scene: &Scene, folder: &str) -> Value {
    serde_json::from_str(&scene.read(&format!("{folder}/.claude-plugin/plugin.json"))).unwrap()
}

#[test]
fn a_plugin_comes_back_as_it_was() {
    let scene = Scene::new();
    let handler = json!([{"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/guard.sh\" '$1'"}]);
    let group = |matcher| json!({"matcher": matcher, "hooks": handler});
    let groups = ["Bash", "mcp__plugin_kit_db__drop", "mcp__plugin_kit_.*"].map(group);
    let hooks = json!({"PreToolUse": groups, "SubagentStop": [group("kit:wild:fox")]});
    let servers = json!({"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${CLAUDE_PLUGIN_DATA}"]}});
    let stated = json!({"name": "kit", "version": "1.0.0", "mcpServers": servers, "hooks": hooks});
    let fields =
        "tools: Read, mcp__plugin_kit_db__ask, mcp__db__other\nmodel: opus\nskills: kit:tea\npermissionMode: plan";
    scene.write(MANIFEST, stated.to_string()).write("plugin/agents/wild/fox.md", agent("fox", fields));
    scene.write("plugin/commands/go.md", "Ask kit:wild:fox for $ARGUMENTS, with !`sh ${CLAUDE_PLUGIN_ROOT}/guard.sh`.");
    scene
        .write("plugin/skills/tea/SKILL.md", "Run \"${CLAUDE_SKILL_DIR}/go.sh\".\r\n")
        .write("plugin/guard.sh", "true");
    scene.run(0, IMPORT);
    assert!(scene.run(0, TO_PLUGIN).out.contains("claude --plugin-dir ./back"));
    for file in scene.files("plugin").iter().filter(|file| !file.ends_with("plugin.json")) {
        assert_eq!(scene.read(&format!("back/{file}")), scene.read(&format!("plugin/{file}")));
    }
    let mut returned = manifest(&scene, "back");
    assert_eq!(returned["hooks"]["SubagentStop"][0]["matcher"].take(), "^(kit:wild:fox)$");
    returned["hooks"]["SubagentStop"][0]["matcher"] = "kit:wild:fox".into();
    assert_eq!(returned, stated);
}

#[test]
fn an_edit_in_the_extension_arrives_in_the_plugins_words() {
    let scene = Scene::new();
    scene.write("plugin/.mcp.json", r#"{"db": {"command": "db"}}"#);
    scene.write("plugin/agents/fox.md", agent("fox", "tools: Read, Bash, mcp__plugin_plugin_db__ask")).run(0, IMPORT);
    scene.edit("ext/agents/fox.md", "  - run_shell_command\n", "  - mcp__db__list\n");
    scene.run(0, TO_PLUGIN);
    assert_eq!(
        scene.read("back/agents/fox.md"),
        agent("fox", "tools: Read, mcp__plugin_plugin_db__ask, mcp__plugin_plugin_db__list")
    );
}

#[test]
fn an_extensions_parts_get_the_plugins_names_and_variables() {
    let scene = Scene::new();
    let server = json!({"command": "node", "args": ["${extensionPath}${/}db.js", "$TOKEN"]});
    scene.write(EXTENSION, json!({"name": "kit", "mcpServers": {"db": server}}).to_string());
    scene
        .write("ext/agents/fox.md", agent("fox", "tools: [read_file, mcp__db__ask]"))
        .write("ext/agents/sub/owl.md", agent("owl", ""));
    let prompt = "Ask the `fox` agent for {{args}} at $5: !{sh ~/.qwen/extensions/kit/go.sh} Never !`rm`. Then /go.";
    scene.write("ext/commands/go.toml", format!("description = \"Goes.\"\nprompt = '{prompt}'")).run(0, TO_PLUGIN);

    let expected = "---\ndescription: Goes.\n---\nAsk the `kit:fox` agent for $ARGUMENTS at \\$5: \
                    !`sh \"${CLAUDE_PLUGIN_ROOT}\"/go.sh` Never ! `rm`. Then /kit:go.";
    assert_eq!(without_record(&scene, "back/commands/go.md"), expected);
    assert_eq!(scene.files("back/agents"), ["fox.md"]);
    assert!(scene.read("back/agents/fox.md").contains("tools: Read, mcp__plugin_kit_db__ask\n"));
    assert_eq!(
        manifest(&scene, "back")["mcpServers"]["db"]["args"],
        json!(["${CLAUDE_PLUGIN_ROOT}/db.js", "${TOKEN}"])
    );
}

#[test]
fn what_an_extension_does_not_use_stays_without_effect() {
    let scene = Scene::new();
    scene.write(EXTENSION, json!({"name": "kit", "hooks": {}, "skillStates": {"off": false}}).to_string());
    for file in [".env", ".mcp.json", "bin/ls", "settings.json", "hooks/hooks.json", "commands/c.md"] {
        scene.write(&format!("ext/{file}"), "{}");
    }
    scene.write("ext/skills/off/SKILL.md", agent("off", "")).run(0, TO_PLUGIN);
    assert_eq!(scene.files("back"), [".agentconv-import.json", ".claude-plugin/plugin.json", "commands/c.md"]);
}

#[test]
fn an_agent_does_not_lose_what_a_plugins_agent_cannot_have() {
    let guard = "hooks: {PreToolUse: [{hooks: [{type: command, command: guard}]}]}";
    let scene = Scene::new();
    scene
        .write(".claude/agents/own.md", agent("own", guard))
        .run(0, "convert .claude/agents/own.md --to qwen -o ext/agents");
    scene.write(EXTENSION, r#"{"name": "kit"}"#).write("ext/commands/c.md", "Go.");
    scene.write("ext/agents/plan.md", agent("plan", "approvalMode: plan")).run(1, TO_PLUGIN);
    assert!(scene.files("back/agents").is_empty());
}

#[test]
fn the_direction_follows_the_manifest() {
    let scene = Scene::new();
    scene.write("ext/commands/c.md", "Go.");
    assert!(scene.run(1, &format!("{TO_PLUGIN} --to claude")).out.contains("it has no qwen-extension.json"));
    assert!(
        scene.write(EXTENSION, r#"{"name": "kit"}"#).run(1, &format!("{TO_PLUGIN} --to qwen")).out.contains("already")
    );
    scene.run(2, &format!("{TO_PLUGIN} --to elftia"));
    scene.write("ext/.claude-plugin/plugin.json", r#"{"name": "kit"}"#).run(0, "import ext -o one");
    scene.run(0, "import ext -o other --to claude");
    assert!(scene.path("one/qwen-extension.json").exists() && scene.path("other/.claude-plugin/plugin.json").exists());
}

#[test]
fn a_command_in_broken_toml_is_named_with_its_line() {
    let scene = Scene::new();
    scene.write(EXTENSION, r#"{"name": "kit"}"#).write("ext/commands/go.toml", "\u{feff}prompt = \"Go.\"\r\n");
    let report = scene.write("ext/commands/bad.toml", "description = \"x\"\nprompt = Go").run(1, TO_PLUGIN).out;
    assert!(report.contains("bad.toml:2:10"), "{report}");
    assert_eq!(scene.files("back/commands"), ["go.md"]);
}

#[test]
fn a_form_acts_in_the_plugin_where_it_did_in_the_extension_and_nowhere_else() {
    for (prompt, expected, warning) in [
        ("On (!{git branch}), see:@{a.md}", "On ( !`git branch`), see: @a.md", "allows it"),
        ("!{grep {{args}} a}", "!`grep \"$ARGUMENTS\" a`", "allows it"),
        ("See @{my notes.md}", "See @{my notes.md}", "stays literal"),
        ("Pay $10.", r"Pay \$10.", "was respelled"),
        (r"Print \$1.", r"Print \$1.", "loses the backslash"),
    ] {
        let scene = Scene::new();
        let report =
            scene.write(EXTENSION, r#"{"name": "kit"}"#).write("ext/commands/c.md", prompt).run(0, TO_PLUGIN).out;
        assert_eq!(without_record(&scene, "back/commands/c.md"), expected);
        assert!(report.contains(warning), "{report}");
    }
}

#[test]
fn a_long_context_file_is_printed_in_pieces() {
    let scene = Scene::new();
    scene.write(EXTENSION, r#"{"name": "kit"}"#).write("ext/QWEN.md", "Warm pots\n".repeat(2001)).run(0, TO_PLUGIN);
    let handlers = ["sed -n 1,1000p", "sed -n 1001,2000p", "tail -n +2001"].map(|printer| {
        json!({"type": "command", "command": format!("{printer} \"${{CLAUDE_PLUGIN_ROOT}}\"/context/QWEN.md")})
    });
    assert_eq!(manifest(&scene, "back")["hooks"]["SessionStart"], json!([{"hooks": handlers}]));
}
