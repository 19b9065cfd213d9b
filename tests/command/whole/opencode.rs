use serde_json::json;

use super::{CLAUDES, guard, moved};
use crate::scene::{Scene, agent};

const SETTINGS: &str = "opencode.json";
const RULES: &str = "hook rules --from claude --to opencode --level project";
const THERE: &str = "migrate --to opencode --include all";
const BACK: &str = "migrate --from opencode --to claude --include all";

#[test]
fn what_no_rule_approves_is_asked_about_and_denials_come_last() {
    let scene = moved("opencode", json!({ "permissions": { "deny": ["Bash(git push *)"], "allow": ["Bash(git *)"] } }));
    let rules = &scene.settings(SETTINGS)["permission"];
    assert_eq!(rules["bash"].to_string(), r#"{"*":"ask","git *":"allow","git push *":"deny"}"#);
    assert!(["edit", "webfetch", "*_*"].iter().all(|key| rules[key] == "ask"), "{rules}");
}

#[test]
fn an_agent_with_a_tool_list_lifts_no_denial() {
    let scene = Scene::new();
    scene.write(".claude/agents/aa.md", agent("aa", "tools: Bash")).run(0, THERE);
    assert!(!scene.read(".opencode/agents/aa.md").contains("allow"));
}

#[test]
fn an_agent_with_a_mode_leaves_its_questions_to_settings_that_have_them() {
    let scene = Scene::new();
    let asks = || scene.read(".opencode/agents/aa.md").contains("bash: ask");
    scene.write(".claude/agents/aa.md", agent("aa", "permissionMode: default"));
    scene.write(".claude/settings.json", json!({ "permissions": { "allow": ["Bash(git *)"] } }).to_string());
    scene.run(0, "migrate --to opencode");
    assert!(asks());
    for line in [THERE, "migrate --to opencode"] {
        scene.run(0, line);
        assert!(!asks());
    }
    scene.remove(SETTINGS);
    scene.run(0, "migrate --to opencode");
    assert!(asks());
}

#[test]
fn a_projects_rule_does_not_outrank_the_users_denial() {
    let scene = moved("opencode", json!({ "permissions": { "allow": ["Bash(git *)"] } }));
    scene.write(
        "~/.config/opencode/opencode.json",
        json!({ "permission": { "bash": { "git push *": "deny" } } }).to_string(),
    );
    let answer = |command: &str| scene.answer(RULES, "PreToolUse", ("bash", json!({ "command": command })));
    assert!(answer("git push it").contains("deny") && !answer("git log").contains("deny"));
}

#[test]
fn a_rule_of_its_own_is_never_replaced() {
    let (scene, own) = (Scene::new(), json!({ "permission": { "bash": { "rm *": "allow" }, "edit": "deny" } }));
    scene
        .write(SETTINGS, own.to_string())
        .write(CLAUDES, json!({ "permissions": { "deny": ["Bash(rm *)"] } }).to_string());
    scene.run(0, THERE);
    let rules = &scene.settings(SETTINGS)["permission"];
    assert!(rules["bash"]["rm *"] == "allow" && rules["edit"] == "deny", "{rules}");
    assert!(scene.answer(RULES, "PreToolUse", ("bash", json!({ "command": "rm a" }))).contains("deny"));
}

#[test]
fn an_exception_to_a_denial_holds_in_claude_code() {
    let scene = Scene::new();
    scene
        .write(SETTINGS, json!({ "permission": { "bash": { "*": "deny", "git log *": "allow" } } }).to_string())
        .run(0, BACK);
    assert_eq!(scene.settings(CLAUDES)["permissions"]["deny"], json!(null));
    let line = "hook rules --from opencode --to claude --level project";
    let answer = |command: &str| scene.answer(line, "PreToolUse", ("Bash", json!({ "command": command })));
    assert!(answer("rm a").contains("deny") && !answer("git log -1").contains("deny"));
}

#[test]
fn no_agents_file_is_written_that_would_switch_the_context_off() {
    let scene = Scene::new();
    scene.write("CLAUDE.md", "Ours.\n").run(0, THERE);
    assert_eq!(scene.files(""), ["CLAUDE.md"]);
    scene.write("AGENTS.md", "Theirs.\n").run(0, THERE);
    assert_eq!(scene.settings(SETTINGS), json!({ "instructions": ["CLAUDE.md"] }));
}

#[test]
fn only_a_skill_that_it_cannot_read_gets_a_copy() {
    let scene = Scene::new();
    scene.write(".claude/skills/read/SKILL.md", agent("read", ""));
    scene.write(".claude/skills/nameless/SKILL.md", "---\ndescription: Works.\n---\nWork.\n");
    scene.assert_reports(0, THERE, "already-read");
    assert_eq!(scene.files(".opencode/skills"), ["nameless/SKILL.md"]);
}

#[test]
fn a_skill_for_the_user_alone_is_kept_from_the_model_for_as_long_as_it_is_that() {
    let (scene, line) = (Scene::new(), "sync --hosts claude,opencode --include all");
    scene.write(".claude/skills/pour/SKILL.md", agent("pour", "disable-model-invocation: true")).run(0, line);
    scene.run(0, line);
    assert_eq!(scene.settings(SETTINGS), json!({ "permission": { "skill": { "pour": "deny" } } }));
    assert!(!scene.path(CLAUDES).exists());
    scene.write(".claude/skills/pour/SKILL.md", agent("pour", "")).run(0, line);
    assert!(!scene.read(SETTINGS).contains("pour"));
}

#[test]
fn inline_shell_is_left_to_the_model_and_arguments_count_from_one() {
    let (scene, result) = (Scene::new(), ".opencode/commands/log.md");
    scene.write(".claude/commands/log.md", "See !`git log` for $0 and $1.\n").run(0, THERE);
    assert!(scene.read(result).ends_with("See ! `git log` for $1 and $2.\n"));
    scene.run(0, &format!("{THERE} --allow-widening"));
    assert!(scene.read(result).ends_with("See !`git log` for $1 and $2.\n"));
}

#[cfg(unix)]
#[test]
fn a_guard_on_writing_sees_each_file_of_a_patch() {
    let scene = moved("opencode", guard("Write|Edit", "! grep -q '[.]env' || exit 2"));
    let answer = |name: &str| {
        let patch = format!("*** Begin Patch\n*** Add File: a\n+a\n*** Update File: {name}\n@@\n-a\n+b\n*** End Patch");
        scene.answer(
            "hook settings --to opencode --level project",
            "PreToolUse",
            ("apply_patch", json!({ "patchText": patch })),
        )
    };
    assert!(answer(".env").contains("deny") && !answer("b").contains("deny"));
}

#[test]
fn the_plugin_comes_and_goes_with_the_hooks_and_an_edited_one_stays() {
    let (scene, plugin) = (moved("opencode", guard("Bash", "true")), ".opencode/plugins/agentconv.js");
    let text = scene.read(plugin);
    scene.write(plugin, text.replace('\n', "\r\n")).assert_idle(THERE);
    scene.write(plugin, format!("{text}// Mine.\n")).assert_reports(1, THERE, "conflict");
    scene.write(plugin, text).write(CLAUDES, "{}").run(0, THERE);
    assert!(!scene.path(plugin).exists());
}

#[test]
fn a_plugin_is_reported_and_the_approvals_beside_it_stay_behind() {
    let scene = Scene::new();
    scene
        .write(".opencode/plugins/guard.js", "throw 1")
        .write(SETTINGS, json!({ "permission": { "bash": { "rm *": "allow" } } }).to_string());
    assert!(scene.run(0, &format!("{BACK} -v")).out.contains("a plugin is code"));
    assert!(!scene.path(CLAUDES).exists());
}

#[test]
fn an_agent_in_the_settings_is_read_and_never_written() {
    let (scene, result) = (Scene::new(), ".claude/agents/clerk.md");
    let clerk = json!({ "description": "Counts.", "prompt": "{file:./clerk.txt}", "permission": { "bash": "deny" } });
    scene.write(SETTINGS, json!({ "agent": { "clerk": clerk, "build": { "prompt": "Build." } } }).to_string());
    scene.write("clerk.txt", "Count the leaves.\n").run(0, "migrate --from opencode --to claude");
    assert_eq!(scene.files(".claude/agents"), ["clerk.md"]);
    assert!(scene.read(result).contains("disallowedTools: Bash") && scene.read(result).ends_with("leaves.\n"));
    assert!(scene.run(0, "list --host opencode").out.contains("clerk"));
    scene.write("clerk.txt", "Count the cups.\n").run(0, "sync");
    scene.edit(result, "cups", "pots");
    assert!(scene.run(1, "sync").out.contains("make the same edit there") && !scene.path(".opencode").exists());
}

#[test]
fn a_model_needs_its_provider_in_the_projects_settings() {
    let (scene, result) = (Scene::new(), ".opencode/agents/aa.md");
    scene.write(".claude/agents/aa.md", agent("aa", "model: sonnet\nmaxTurns: 4")).run(0, THERE);
    assert!(!scene.read(result).contains("\nmodel:") && scene.read(result).contains("\nsteps: 5"));
    scene.write(SETTINGS, json!({ "provider": { "anthropic": {} } }).to_string()).run(0, THERE);
    assert!(scene.read(result).contains("\nmodel: anthropic/claude-sonnet"));
}

#[test]
fn a_description_that_would_stop_the_host_fails_a_check_and_is_written_in_quotes() {
    for description in ["2024-01-01", "1:30"] {
        let (scene, text) = (Scene::new(), format!("---\nname: aa\ndescription: {description}\n---\nWork.\n"));
        scene.write(".opencode/agents/aa.md", &text).assert_reports(1, "check", "host-skips");
        let result = scene.pipe("convert --from claude --to opencode", &text).out;
        assert!(result.contains(&format!("description: \"{description}\"")), "{result}");
    }
}

#[test]
fn an_agent_that_is_switched_off_is_not_listed_as_loaded() {
    let scene = Scene::new();
    let listing = scene.write(".opencode/agents/aa.md", agent("aa", "disable: true")).json(0, "list --host opencode");
    assert!(listing.to_string().contains("it is switched off"), "{listing}");
}

#[test]
fn the_rules_of_the_sessions_own_agent_keep_the_approvals_back() {
    let settings = json!({ "permission": { "bash": "allow" }, "agent": { "build": { "permission": { "bash": { "rm *": "deny" } } } } });
    let scene = Scene::new();
    scene.write(SETTINGS, settings.to_string()).assert_reports(0, BACK, "switch-lost");
    assert!(!scene.path(CLAUDES).exists() || !scene.read(CLAUDES).contains("Bash"));
}

#[test]
fn nothing_in_a_command_gets_past_the_rules_in_silence() {
    let scene = Scene::new();
    scene.write(".claude/commands/aa.md", "---\ndescription: Reads.\n---\nRead @.env now.\n");
    scene.write(".claude/skills/bb/SKILL.md", "---\nname: bb\ndescription: Runs.\n---\n!`ls`\n");
    assert!(scene.run(0, THERE).out.contains("runs this file's inline shell"));
    assert!(scene.read(".opencode/commands/aa.md").ends_with("Read @ .env now.\n"));
}

#[test]
fn a_value_from_a_file_is_reported() {
    let server = json!({ "type": "local", "command": ["db"], "environment": { "KEY": "{file:key}" } });
    Scene::new().write(SETTINGS, json!({ "mcp": { "db": server } }).to_string()).assert_reports(
        0,
        BACK,
        "server-changed",
    );
}

#[test]
fn settings_with_trailing_commas_get_entries_and_lose_them_again() {
    let (scene, own) =
        (Scene::new(), "{\n  \"mcp\": {\n    \"own\": {\"type\": \"local\", \"command\": [\"a\"],},\n  },\n}\n");
    scene.write(SETTINGS, own).write(CLAUDES, json!({ "permissions": { "deny": ["Bash(rm *)"] } }).to_string());
    scene.write(".mcp.json", json!({ "mcpServers": { "db": { "command": "db" } } }).to_string()).run(0, THERE);
    assert!(["\"db\"", "rm *"].iter().all(|entry| scene.read(SETTINGS).contains(entry)));
    scene.run(0, "remove --host opencode");
    assert_eq!(scene.read(SETTINGS), own);
}

#[test]
fn a_loose_file_with_rules_is_not_taken_for_another_hosts() {
    Scene::new().write("aa.md", agent("aa", "permission: {bash: deny}")).assert_reports(
        1,
        "convert --to qwen aa.md -o out",
        "unknown-host",
    );
}
