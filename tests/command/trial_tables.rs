//! Tables for hosts that keep things in other containers and shapes. Each comes out right, or is refused.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};

const THERE: &str = "migrate --from claude --to orchard --include all --mappings tables";
const BACK: &str = "migrate --from orchard --to claude --include all --mappings tables";
const CLAUDE: &str = ".claude/settings.json";

const HEAD: &str = r#"
id = "orchard"
title = "Orchard"
fields = [{ key = "name", role = "name" }, { key = "description", role = "description" }]
tools = [{ name = "fetch", ability = "fetch" }, { name = "shell", ability = "shell" }]
"#;
const FILES: &str = r#"files = { folder = ".orchard", levels = ["project"] }"#;

fn with_table(rest: &str) -> Scene {
    let scene = Scene::new();
    let files = if rest.contains("files =") { "" } else { FILES };
    scene.write("tables/orchard.toml", format!("{HEAD}{files}\n{rest}\n"));
    scene
}

fn with_place(before: &str, file: &str, place: &str) -> Scene {
    let files = format!(r#"project = ".orchard/{file}", user = "{file}""#);
    with_table(&format!("{before}\n[settings]\nplaces = [{{ {files}, {place} }}]"))
}

fn toml_at(scene: &Scene, path: &str) -> Value {
    toml::from_str(&scene.read(path)).unwrap()
}

#[test]
fn a_suffix_that_contradicts_its_container_is_refused() {
    let command = "[command]\nlayout = { folder = \"commands\", suffix = \".toml\" }";
    let server = r#"holds = "servers", container = "json", key = "servers""#;
    for scene in [with_table(command), with_place("", "config.toml", server)] {
        assert!(scene.run(2, THERE).err.contains("container"));
    }
}

#[test]
fn a_command_and_an_agent_arrive_as_toml_and_come_back() {
    let scene = with_table(
        r#"files = { folder = ".orchard", levels = ["project"], suffix = ".toml", container = "toml", prompt_key = "instructions" }
[command]
fields = [{ key = "description", role = "description" }]
layout = { folder = "commands", suffix = ".toml", container = "toml" }"#,
    );
    let originals = [
        (".claude/commands/go.md", "---\ndescription: Goes.\n---\nGo to C:\\new, and say \"\"\".\n".to_owned()),
        (".claude/agents/rev.md", agent("rev", "color: red")),
    ];
    for (path, text) in &originals {
        scene.write(path, text);
    }
    scene.run(0, THERE);
    assert_eq!(toml_at(&scene, ".orchard/commands/go.toml")["prompt"], "Go to C:\\new, and say \"\"\".\n");
    assert_eq!(toml_at(&scene, ".orchard/agents/rev.toml")["instructions"], "Work as rev would.\n");
    scene.run(0, &format!("{THERE} --check"));
    scene.run(0, "sync --hosts claude,orchard --include all --mappings tables --check");
    scene.remove_folder(".claude");
    scene.run(0, BACK);
    for (path, text) in originals {
        assert_eq!(scene.read(path), text);
    }
}

#[test]
fn a_server_arrives_in_toml() {
    let transport = r#"transports = [{ name = "stdio", key = "command", takes = ["args", "env"] }]"#;
    let scene = with_place(transport, "config.toml", r#"holds = "servers", container = "toml", key = "mcp_servers""#);
    let server = json!({"command": "serve", "args": ["-v"], "env": {"KEY": "1"}});
    scene.write(".mcp.json", json!({"mcpServers": {"db": server}}).to_string());
    scene.write(".orchard/config.toml", "model = 'big' # Mine.\n").run(0, THERE);
    assert_eq!(toml_at(&scene, ".orchard/config.toml"), json!({"model": "big", "mcp_servers": {"db": server}}));
    assert!(scene.read(".orchard/config.toml").starts_with("model = 'big' # Mine.\n"));
}

#[test]
fn a_servers_command_can_be_a_list_and_its_keys_can_have_other_names() {
    let transport = r#"transports = [{ name = "stdio", type = "local", key = "command", holds_arguments = true, takes = ["environment"], roles = { environment = "env" } }]"#;
    let scene = with_place(transport, "config.json", r#"holds = "servers", container = "json", key = "mcp""#);
    let server = json!({"command": "serve", "args": ["-v"], "env": {"KEY": "1"}});
    scene.write(".mcp.json", json!({"mcpServers": {"db": server}}).to_string()).run(0, THERE);
    let expected = json!({"type": "local", "command": ["serve", "-v"], "environment": {"KEY": "1"}});
    assert_eq!(scene.settings(".orchard/config.json")["mcp"]["db"], expected);
    scene.remove(".mcp.json");
    scene.run(0, BACK);
    assert_eq!(scene.settings(".mcp.json")["mcpServers"]["db"], server);
}

#[test]
fn rules_need_an_encoding_and_another_shape_is_not_taken_for_no_rules() {
    let place = r#"holds = "rules", container = "json", key = "permission""#;
    assert!(with_place("", "config.json", place).run(2, THERE).err.contains("encoding"));

    let scene = with_place("", "config.json", &format!(r#"{place}, encoding = "rule-lists""#));
    let rules = json!({"permission": {"fetch": "deny", "shell": {"git push*": "deny"}}}).to_string();
    scene.write(CLAUDE, json!({"permissions": {"deny": ["WebFetch"]}}).to_string());
    for line in [THERE, BACK] {
        scene.write(".orchard/config.json", &rules).assert_reports(1, line, "broken-settings");
        assert_eq!(scene.read(".orchard/config.json"), rules);
    }
}

#[test]
fn events_meet_by_their_meaning_and_a_guard_never_vanishes() {
    let hooks = r#"events = [
  { name = "BeforeTool", means = "PreToolUse", matches_tools = true, blocks = true },
  { name = "Wake", means = "SessionStart" },
]
handlers = [{ name = "command", needs = ["command"] }]"#;
    let place = r#"holds = "hooks", container = "json", key = "hooks", encoding = "hook-groups""#;
    let group = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);

    let scene = with_place(hooks, "config.json", place);
    scene.write(CLAUDE, json!({"hooks": {"SessionStart": group("sh greet.sh")}}).to_string()).run(0, THERE);
    assert_eq!(scene.settings(".orchard/config.json")["hooks"], json!({"Wake": group("sh greet.sh")}));

    // The table does not tell how its scripts answer, so nothing says that a guard would hold.
    let scene = with_place(hooks, "config.json", place);
    scene.write(".orchard/config.json", json!({"hooks": {"BeforeTool": group("sh guard.sh")}}).to_string());
    scene.assert_reports(1, BACK, "widened");
    scene.run(0, &format!("{BACK} --plain-hooks"));
    assert_eq!(scene.settings(CLAUDE)["hooks"], json!({"PreToolUse": group("sh guard.sh")}));
}
