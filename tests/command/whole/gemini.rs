use serde_json::json;

use super::{CLAUDES, guard, moved};
use crate::scene::{Scene, agent};

const SETTINGS: &str = ".gemini/settings.json";
const POLICY: &str = ".gemini/policies/agentconv.toml";
const THERE: &str = "migrate --to gemini --include all";

#[test]
fn rules_become_policies_that_leave_the_users_in_force() {
    let scene = moved(
        "gemini",
        json!({ "permissions": { "allow": ["Bash(git *)", "Edit(/notes/**)"], "deny": ["Bash(rm *)"] } }),
    );
    let (settings, policy) = (scene.settings(SETTINGS), scene.read(POLICY));
    assert_eq!(settings["policyPaths"], json!([".gemini/policies", "~/.gemini/policies"]));
    assert!(settings["tools"].is_null() && settings["permissions"].is_null(), "{settings}");
    let rules: toml::Table = policy.parse().unwrap();
    let approvals = Vec::from_iter(
        rules["rule"].as_array().unwrap().iter().filter(|rule| rule["decision"].as_str() == Some("allow")),
    );
    assert!(
        approvals.len() > 1
            && approvals.iter().all(|rule| rule["priority"].as_integer() == Some(0) && rule.get("modes").is_some()),
        "{policy}"
    );
}

#[test]
fn approvals_that_it_ignores_are_neither_carried_nor_woken() {
    let scene = Scene::new();
    scene.write(
        ".gemini/policies/own.toml",
        "[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'allow'\npriority = 5\n",
    );
    scene.run(0, "migrate --from gemini --to claude --include permissions");
    assert!(!scene.path(CLAUDES).exists());
    scene
        .write(CLAUDES, json!({ "permissions": { "deny": ["Bash(rm *)"] } }).to_string())
        .assert_reports(1, THERE, "widened");
}

#[test]
fn a_hook_gets_its_event_and_milliseconds() {
    let mut settings = guard("Bash", "guard");
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(30);
    let group = moved("gemini", settings).settings(SETTINGS)["hooks"]["BeforeTool"][0].take();
    assert_eq!((&group["matcher"], &group["hooks"][0]["timeout"]), (&json!("^(run_shell_command)$"), &json!(30000)));
}

#[cfg(unix)]
#[test]
fn a_silent_exit_and_a_permission_decision_block() {
    let scene = Scene::new();
    for script in
        ["exit 2", r#"echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}'"#]
    {
        let call = ("run_shell_command", json!({ "command": "ls" }));
        let answer = scene.write("guard", script).answer(
            "hook --from claude --to gemini --exec -- sh guard",
            "BeforeTool",
            call,
        );
        assert!(answer.contains(r#""decision":"deny""#) || answer.contains(r#""decision":"block""#), "{answer}");
    }
}

#[test]
fn an_agents_guard_never_binds_everyone() {
    let scene = Scene::new();
    scene.write(".claude/agents/aa.md", agent("aa", &format!("hooks: {}", guard("Bash", "guard")["hooks"])));
    scene.assert_reports(1, THERE, "widened");
    assert!(!scene.path(".gemini").exists());
}

#[test]
fn starting_a_server_approves_none_of_its_tools() {
    let scene = Scene::new();
    scene.write(".mcp.json", json!({ "mcpServers": { "db": { "command": "db" } } }).to_string());
    scene.write(CLAUDES, json!({ "enabledMcpjsonServers": ["db"] }).to_string()).run(0, THERE);
    assert_eq!(scene.settings(SETTINGS), json!({ "mcpServers": { "db": { "command": "db" } } }));
}

#[test]
fn a_skill_for_the_user_alone_is_switched_off_and_gets_a_command() {
    let (scene, line) = (Scene::new(), "sync --hosts claude,gemini --include all");
    scene.write(".claude/skills/pour/SKILL.md", agent("pour", "disable-model-invocation: true")).run(0, line);
    assert_eq!(scene.settings(SETTINGS), json!({ "skills": { "disabled": ["pour"] } }));
    assert!(scene.read(".gemini/commands/pour.toml").contains("@{.gemini/skills/pour/SKILL.md}"));
    scene.assert_idle(line);
    scene.write(".claude/skills/pour/SKILL.md", agent("pour", "")).run(0, line);
    assert!(!scene.path(".gemini/commands").exists() && !scene.read(SETTINGS).contains("pour"));
}

#[test]
fn a_file_that_another_imports_is_not_imported_again() {
    let scene = Scene::new();
    scene.write("CLAUDE.md", "Ours.\n@AGENTS.md\n").write("AGENTS.md", "All.\n");
    scene.run(0, "sync --hosts codex,gemini,claude --include context");
    assert_eq!(scene.read("GEMINI.md"), "@CLAUDE.md\n");
}

#[test]
fn inline_shell_keeps_a_brace_that_would_end_it() {
    let scene = Scene::new();
    scene.write(".claude/commands/log.md", "See !`git log @{u}..HEAD`.\n").run(0, THERE);
    assert!(scene.read(".gemini/commands/log.toml").contains("!{git log @''{u}..HEAD}"));
}
