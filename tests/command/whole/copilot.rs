use serde_json::json;

use super::{CLAUDES, guard, moved};
use crate::scene::{Scene, agent};

const HOOKS: &str = ".github/hooks/agentconv.json";
const THERE: &str = "migrate --to copilot --include all";

#[test]
fn what_it_reads_already_gets_no_copy() {
    let scene = Scene::of_host("claude");
    scene.write(".claude/commands/plain.md", "Do it.").run(0, THERE);
    let written = [
        ".agentconv-rules.json",
        ".agentconv-settings.json",
        "agents/clerk.agent.md",
        "agents/guarded.agent.md",
        "hooks/agentconv.json",
        "skills/from-commands/tea-steep/SKILL.md",
    ];
    assert_eq!(scene.files(".github"), written);
    assert!(scene.read(HOOKS).contains("guard.py") && !scene.read(HOOKS).contains("count.sh"));
}

#[test]
fn deny_rules_hold_through_the_adapter() {
    let scene = moved("copilot", json!({ "permissions": { "deny": ["Read(.env)"] } }));
    scene.write(".env", "hush");
    let calls = [
        ("Read", json!({ "path": scene.path(".env") })),
        ("Bash", json!({ "command": "cat .env" })),
        ("Grep", json!({ "pattern": "hush" })),
    ];
    for call in calls {
        let answer = scene.answer("hook rules --from claude --to copilot --level project", "PreToolUse", call);
        assert!(answer.contains("deny"), "{answer}");
    }
}

#[cfg(unix)]
#[test]
fn a_guard_gets_its_own_keys_and_its_own_answer_counts() {
    let scene = Scene::new();
    scene.write("guard", r#"grep -q '"file_path"' && echo '{"decision": "block", "reason": "no"}'"#);
    let answer = scene.answer(
        "hook --from claude --to copilot --exec -- sh guard",
        "PreToolUse",
        ("Read", json!({ "path": "a" })),
    );
    assert!(answer.contains(r#""permissionDecision":"deny""#), "{answer}");
}

#[test]
fn hooks_are_copied_while_it_would_drop_their_file() {
    let with_matcher = |matcher: &str| json!({ "hooks": { "PostToolUse": [{ "matcher": matcher, "hooks": [{ "type": "command", "command": "count" }] }] } });
    let scene = moved("copilot", with_matcher(""));
    assert!(scene.read(HOOKS).contains("count"));
    scene.write(CLAUDES, with_matcher("Bash").to_string()).run(0, THERE);
    assert!(!scene.read(HOOKS).contains("count"));
}

#[test]
fn a_shared_hook_that_it_would_run_for_more_calls_is_reported() {
    let (scene, mut settings) = (Scene::new(), guard("Bash", "exit 2"));
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["if"] = json!("Bash(git *)");
    let out = scene.write(CLAUDES, settings.to_string()).run(0, &format!("{THERE} -v")).out;
    assert!(out.contains("ignores its `if`") && scene.read(HOOKS).contains("--if 'Bash(git *)'"), "{out}");
}

#[cfg(unix)]
#[test]
fn a_hook_that_merely_fails_stops_no_call() {
    let answer = Scene::new().answer(
        "hook --from claude --to copilot -- false",
        "PreToolUse",
        ("Bash", json!({ "command": "ls" })),
    );
    assert!(!answer.contains("deny"), "{answer}");
}

#[test]
fn a_server_that_is_switched_off_stays_off() {
    let scene = Scene::new();
    let servers = json!({ "off": { "command": "off" }, "on": { "command": "on", "args": ["$HOME"] } });
    scene.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    scene.write(CLAUDES, json!({ "disabledMcpjsonServers": ["off"] }).to_string()).assert_reports(
        0,
        THERE,
        "server-changed",
    );
    assert_eq!(scene.settings(".github/copilot/settings.json"), json!({ "disabledMcpServers": ["off"] }));
}

#[test]
fn a_command_that_it_would_miss_becomes_a_skill() {
    let scene = Scene::new();
    scene
        .write(".claude/commands/fix.md", "---\nargument-hint: [file]\ndisable-model-invocation: true\n---\nFix $0.\n");
    scene.write(".claude/agents/aa.md", agent("aa", "tools: Grep, Glob")).run(0, THERE);
    let skill = scene.read(".github/skills/from-commands/fix/SKILL.md");
    assert!(skill.contains("argument-hint: \"[file]\"\ndisable-model-invocation: true"), "{skill}");
    let result = scene.read(".github/agents/aa.agent.md");
    assert!(result.contains("search/textSearch") && result.contains("include-custom-instructions: true"), "{result}");
}

#[test]
fn an_original_in_any_of_its_files_takes_an_edit() {
    let scene = Scene::of_host("copilot");
    scene.run(0, "migrate --from copilot --to claude --include all");
    scene.edit(CLAUDES, "forbidden", "banned");
    scene.run(0, "sync --include hooks");
    assert!(scene.read(".github/hooks/guard.json").contains("banned") && !scene.path(HOOKS).exists());
}

#[test]
fn a_number_among_a_servers_arguments_fails_a_check() {
    let scene = Scene::new();
    scene.write(
        ".github/agents/aa.md",
        agent("aa", "mcp-servers: {db: {command: db, args: [--port, 5432], tools: ['*']}}"),
    );
    scene.assert_reports(1, "check", "host-skips");
}
