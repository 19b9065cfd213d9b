//! The adapter's lines that 0.2.0 wrote still run, with each of their flags.

use serde_json::{Value, json};

use crate::left_by_0_2_0;
use crate::scene::Scene;

/// The line in an agent's file that has this flag.
#[track_caller]
fn line_with(scene: &Scene, file: &str, flag: &str) -> String {
    let text = scene.read(file);
    let line = text.lines().find(|line| line.contains("command: agentconv hook") && line.contains(flag)).unwrap();
    line.split_once("command: ").unwrap().1.to_owned()
}

/// The line of the only hook in a JSON file.
#[track_caller]
fn only_line(scene: &Scene, file: &str) -> String {
    scene.settings(file)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

/// Runs the line as a host does before this call, and says whether the call is denied.
#[track_caller]
fn denies(scene: &Scene, line: &str, mut call: Value) -> bool {
    call["hook_event_name"] = json!("PreToolUse");
    call["cwd"] = json!(scene.path(""));
    scene.write("call.json", call.to_string());
    let output = scene.shell(&format!("exec < call.json; {line}"));
    if output.is_empty() {
        return false;
    }
    // The fallback prints no JSON.
    let answer: Value = serde_json::from_str(&output).expect(&output);
    answer["hookSpecificOutput"]["permissionDecision"] == "deny"
}

fn call_by(agent: &str, tool: &str, command: &str) -> Value {
    json!({"agent_id": format!("{agent}-call1"), "tool_name": tool, "tool_input": {"command": command}})
}

const KEEPER: &str = ".qwen/agents/keeper.md";
const WARDEN: &str = ".claude/agents/warden.md";

#[test]
fn if_picks_the_calls() {
    let scene = left_by_0_2_0("hooks");
    let line = line_with(&scene, KEEPER, "--if 'Bash(git push *)'");
    assert!(denies(&scene, &line, call_by("keeper", "run_shell_command", "git push origin")));
    assert!(!denies(&scene, &line, call_by("keeper", "run_shell_command", "git status")));
}

#[test]
fn agent_leaves_the_calls_of_other_agents_alone() {
    let scene = left_by_0_2_0("hooks");
    let line = line_with(&scene, KEEPER, "--agent keeper --if");
    assert!(!denies(&scene, &line, call_by("warden", "run_shell_command", "git push origin")));
}

#[test]
fn as_gives_the_script_another_name_for_the_tool() {
    let scene = left_by_0_2_0("hooks");
    let line = line_with(&scene, KEEPER, "--as monitor=Bash");
    assert!(denies(&scene, &line, call_by("keeper", "monitor", "git push origin")));
    assert_eq!(scene.settings("seen")["tool_name"], "Bash");
}

#[test]
fn exec_passes_the_arguments_without_a_shell() {
    let scene = left_by_0_2_0("hooks");
    let line = line_with(&scene, KEEPER, "--exec");
    assert!(denies(&scene, &line, json!({"agent_id": "keeper-call1", "tool_name": "edit", "tool_input": {}})));
    assert_eq!(scene.read("seen"), "$HOME stays\n");
}

#[test]
fn env_gives_the_script_a_variable() {
    let scene = left_by_0_2_0("hooks");
    let line = line_with(&scene, WARDEN, "--env 'LEAF=green tea'");
    assert!(denies(&scene, &line, json!({"tool_name": "Edit", "tool_input": {}})));
    assert_eq!(scene.read("seen"), "green tea\n");
}

#[test]
fn except_spares_a_tool() {
    let scene = left_by_0_2_0("settings-from-qwen");
    let line = only_line(&scene, ".claude/settings.json");
    scene.write("guard.sh", "echo no >&2; exit 2\n");
    assert!(denies(&scene, &line, json!({"tool_name": "Bash", "tool_input": {"command": "ls"}})));
    assert!(!denies(&scene, &line, json!({"tool_name": "Monitor", "tool_input": {"command": "ls"}})));
}

#[test]
fn plugin_gives_the_script_its_folders() {
    let scene = left_by_0_2_0("hooks");
    // Qwen Code sets this variable from the hook's `env`.
    let line = format!("CLAUDE_PLUGIN_ROOT=$PWD/extension {}", only_line(&scene, "extension/qwen-extension.json"));
    assert!(denies(&scene, &line, json!({"tool_name": "run_shell_command", "tool_input": {"command": "ls"}})));
    assert!(scene.read("seen").ends_with("/.qwen/plugin-data/kettle\n"));
}

#[test]
fn an_edit_to_the_command_goes_home_without_the_adapter() {
    for (result, original) in [(KEEPER, ".claude/agents/keeper.md"), (WARDEN, ".qwen/agents/warden.md")] {
        let scene = left_by_0_2_0("hooks");
        scene.edit(result, "> seen", "> noted");
        scene.run(0, "sync --hosts claude,qwen");
        let text = scene.read(original);
        assert!(text.contains("> noted") && !text.contains("agentconv hook"), "{text}");
    }
}

#[test]
fn an_agent_with_such_lines_comes_back_byte_for_byte() {
    let scene = left_by_0_2_0("hooks");
    assert_eq!(scene.run(0, &format!("convert {KEEPER} --to claude")).out, scene.read(".claude/agents/keeper.md"));
    assert_eq!(scene.run(0, &format!("convert {WARDEN} --to qwen")).out, scene.read(".qwen/agents/warden.md"));
}
