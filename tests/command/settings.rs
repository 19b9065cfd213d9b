//! Servers, hooks and permissions in the hosts' settings files.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};

const THERE: &str = "migrate --to qwen --include all";
const BACK: &str = "migrate --to claude --include all";
const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";

fn with(path: &str, settings: Value) -> Scene {
    let scene = Scene::new();
    scene.write(path, format!("{settings:#}\n"));
    scene
}

fn read(scene: &Scene, path: &str) -> Value {
    serde_json::from_str(&scene.read(path)).unwrap_or_default()
}

fn guard(command: &str) -> Value {
    json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": command }] }] })
}

/// Each row is an effect, a rule, the rules that stand for it with ` | ` between them, and the code of its loss.
#[track_caller]
fn rules_become([source, target]: [&str; 2], line: &str, rows: &[[&str; 4]]) {
    for &[effect, rule, expected, code] in rows {
        let scene = with(source, json!({ "permissions": { effect: [rule], "defaultMode": "default" } }));
        let report = scene.report(0, line).concat();
        let written = if scene.path(target).exists() { read(&scene, target) } else { Value::Null };
        let rules = written["permissions"][effect].as_array().into_iter().flatten().filter_map(Value::as_str);
        let codes = report.split_once(' ').map_or("", |(_, codes)| codes);
        assert_eq!((Vec::from_iter(rules).join(" | ").as_str(), codes), (expected, code), "{effect} {rule}");
    }
}

#[test]
fn claude_codes_rules_are_no_looser_in_qwen_code() {
    rules_become(
        [CLAUDE, QWEN],
        THERE,
        &[
            ["deny", "Bash(git push:*)", "Bash(git push:*)", "hook-adapted"],
            [
                "deny",
                "Read(.env)",
                "Read(**/.env) | Read(**/.env/**) | Edit(**/.env) | Edit(**/.env/**)",
                "hook-adapted",
            ],
            ["deny", "Edit(/app/(auth)/)", "Edit(/app/[(]auth[)]/**)", "hook-adapted"],
            ["deny", "Read(!.env.example)", "", "rule-dropped"],
            ["deny", "Write(.env)", "", "void-restriction"],
            ["deny", "Skill(deploy *)", "Skill(deploy)", ""],
            ["deny", "Skill(git:push)", "", "hook-adapted"],
            ["deny", "WebFetch(domain:*.a.org)", "WebFetch(domain:a.org)", ""],
            ["ask", "WebSearch", "web_search", ""],
            ["allow", "Bash(*)", "Bash", ""],
            ["allow", "Bash(npm test)", "", "hook-adapted"],
            ["allow", "Edit", "", "hook-adapted"],
            ["allow", "Edit(**/*.md)", "", "hook-adapted"],
            ["allow", "Edit(../**)", "", "hook-adapted"],
            ["allow", "Edit(/src/**)", "Edit(/src/**)", ""],
            ["allow", "Edit({a,b})", "Edit([{]a,b[}])", "hook-adapted"],
            ["allow", "WebFetch(domain:a.org)", "", "hook-adapted"],
            ["allow", "mcp__db__*", "mcp__db", ""],
            ["allow", "mcp__al*", "", "ignored-value"],
        ],
    );
    rules_become(
        [CLAUDE, QWEN],
        &format!("{THERE} --allow-widening"),
        &[["allow", "Bash(ls *)", "Bash(ls *)", "widened"]],
    );
    let at_home = ["~/.claude/settings.json", "~/.qwen/settings.json"];
    rules_become(at_home, THERE, &[["deny", "Edit(/keys/**)", "Edit(~/.claude/keys/**)", "hook-adapted"]]);
}

#[test]
fn qwen_codes_rules_are_no_looser_in_claude_code() {
    rules_become(
        [QWEN, CLAUDE],
        BACK,
        &[
            ["deny", "Bash(rm)", "Bash(rm *)", ""],
            ["deny", "run_shell_command(git * --force *)", "Bash(git * --force *) | Bash(git * --force)", ""],
            ["deny", "Write(*.{pem,key})", "Edit(/*.pem) | Edit(/*.key)", "hook-adapted"],
            ["deny", "Edit", "Edit | Write | NotebookEdit", ""],
            ["deny", "WebFetch(a.org)", "WebFetch(domain:a.org) | WebFetch(domain:*.a.org)", "hook-adapted"],
            ["deny", "Skill(x *)", "", "void-restriction"],
            ["allow", "Edit(*.log)", "Edit(/*.log)", ""],
            ["allow", "Edit(/a/*)", "", "hook-adapted"],
            ["allow", "Write(src/**)", "", "hook-adapted"],
            ["allow", "mcp__al*", "", "hook-adapted"],
        ],
    );
}

#[test]
fn the_session_asks_wherever_it_did() {
    for (path, mode, expected) in [
        (CLAUDE, None, "default"),
        (CLAUDE, Some("acceptEdits"), "auto-edit"),
        (CLAUDE, Some("bypassPermissions"), "default"),
    ] {
        let mut permissions = json!({ "deny": ["WebFetch"] });
        mode.iter().for_each(|&mode| permissions["defaultMode"] = mode.into());
        let scene = with(path, json!({ "permissions": permissions }));
        scene.run(0, THERE);
        assert_eq!(read(&scene, QWEN)["tools"]["approvalMode"], expected);
    }
}

#[test]
fn entries_are_spliced_in_and_every_other_byte_stays() {
    let scene = with(CLAUDE, json!({ "permissions": { "deny": ["WebFetch"] } }));
    let own = |more: &str| {
        format!(
            "\u{feff}// Mine.\r\n{{\r\n\t\"tools\": {{\"approvalMode\":\"plan\"}},\r\n\t\"permissions\": {{\r\n\t\t\"deny\": [\"Skill\"{more}] // why\r\n\t}}\r\n}}"
        )
    };
    scene.write(QWEN, own("")).run(0, THERE);
    assert_eq!(scene.read(QWEN), own(", \"WebFetch\""));
    scene.write(CLAUDE, "{}").run(0, THERE);
    assert_eq!(scene.read(QWEN), own(""));
}

#[test]
fn a_file_on_one_line_keeps_its_own_text() {
    let scene = with(CLAUDE, json!({ "hooks": guard("exit 2") }));
    scene.write(QWEN, r#"{"a":1,"b":{"c":[1,2]}}"#).run(0, THERE);
    assert!(scene.read(QWEN).starts_with(r#"{"a":1,"b":{"c":[1,2]},"#), "{}", scene.read(QWEN));
}

#[test]
fn a_file_that_cannot_be_parsed_is_named_with_its_line_and_not_touched() {
    for (path, text) in [
        (QWEN, "{\n\"a\": 1,\n}"),
        (QWEN, "\n[]"),
        (CLAUDE, "{\n\"hooks\": {\"Stop\": {}}}"),
        (CLAUDE, "{\n// Claude Code ignores all of this.\n}"),
    ] {
        let scene = with(CLAUDE, json!({ "hooks": guard("exit 2") }));
        let before = scene.write(path, text).state();
        let report = scene.json(1, THERE);
        let (file, error) = (&report["files"][0], &report["files"][0]["diagnostics"][0]);
        assert_eq!(
            (&file["source"], &error["code"], &error["line"]),
            (&json!(path), &json!("broken-settings"), &json!(2)),
            "{text}"
        );
        assert_eq!(scene.state(), before);
        assert!(scene.report(1, "check --include hooks").contains(&"failed broken-settings".to_owned()));
    }
}

#[test]
fn a_changed_hook_replaces_its_result_even_after_the_host_has_rewritten_the_file() {
    let scene = with(CLAUDE, json!({ "hooks": guard("sh old.sh") }));
    scene.run(0, THERE);
    let mut rewritten = read(&scene, QWEN);
    rewritten.sort_all_objects();
    scene.write(QWEN, rewritten.to_string()).run(0, &format!("{THERE} --check"));
    scene.run(0, &format!("{BACK} --check"));
    scene.edit(CLAUDE, "old.sh", "new.sh");
    scene.run(0, "sync --include hooks");
    assert!(scene.read(QWEN).contains("new.sh") && !scene.read(QWEN).contains("old.sh"));
}

#[test]
fn a_lost_ledger_doubles_nothing() {
    let scene = with(
        CLAUDE,
        json!({ "hooks": guard("exit 2"), "permissions": { "deny": ["Read(.env)"], "defaultMode": "plan" } }),
    );
    scene.run(0, THERE);
    let before = scene.state();
    scene.remove(".qwen/.agentconv-settings.json");
    scene.run(0, "sync --include all");
    assert_eq!(scene.state(), before);
}

#[test]
fn the_originals_come_back_on_a_new_machine_and_are_pruned_otherwise() {
    let original = json!({ "hooks": guard("echo \"$HOME\""), "permissions": { "deny": ["Read(.env)", "Bash(rm:*)"], "defaultMode": "plan" } });
    let scene = with(CLAUDE, original.clone());
    scene.run(0, THERE);
    scene.remove(CLAUDE);
    let stale = scene.run(1, "sync --include all --check").out;
    assert!(
        stale.contains("has entries whose originals are gone; run `agentconv sync --include all --prune`"),
        "{stale}"
    );
    scene.run(0, BACK);
    assert_eq!(read(&scene, CLAUDE), original);
    scene.remove(CLAUDE);
    scene.run(0, "sync --include all --prune");
    assert!(
        !scene.path(CLAUDE).exists() && !scene.read(QWEN).contains(".env") && !scene.read(QWEN).contains("agentconv")
    );
}

#[test]
fn a_guard_that_cannot_move_stops_the_hooks_and_not_the_rules() {
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "agent", "prompt": "Judge." }] }] });
    let scene = with(CLAUDE, json!({ "hooks": hooks, "permissions": { "deny": ["WebFetch"] } }));
    assert_eq!(scene.report(1, THERE), ["failed widened", "created enforced-differently"]);
}

#[test]
fn what_is_switched_off_stays_off() {
    let scene =
        with(CLAUDE, json!({ "hooks": guard("exit 2"), "disableAllHooks": true, "disabledMcpjsonServers": ["db"] }));
    scene.write(".mcp.json", json!({ "mcpServers": { "db": { "command": "${DB}" } } }).to_string()).run(0, THERE);
    assert_eq!(read(&scene, QWEN), json!({ "mcp": { "excluded": ["db"] } }));
}

#[test]
fn only_a_server_that_the_target_would_read_otherwise_is_written() {
    let servers = json!({
        "plain": { "command": "serve" },
        "web": { "type": "http", "url": "${URL:-http://localhost:9}", "headers": { "Key": "${KEY}" } },
        "my.db": { "command": "serve" },
    });
    let scene = with(".mcp.json", json!({ "mcpServers": servers }));
    assert_eq!(scene.report(0, THERE), ["created server-changed server-changed"]);
    let expected = json!({ "web": { "httpUrl": "http://localhost:9", "headers": { "Key": "${KEY}" } }, "my_db": { "command": "serve" } });
    assert_eq!(read(&scene, QWEN), json!({ "mcpServers": expected, "mcp": { "excluded": ["my.db"] } }));
    scene.run(0, &format!("{BACK} --check"));
}

#[test]
fn an_edited_server_is_kept_and_then_a_conflict() {
    let scene = with(QWEN, json!({ "mcpServers": { "db": { "command": "serve", "args": ["$PORT"] } } }));
    scene.run(0, BACK);
    scene.edit(".mcp.json", "${PORT}", "80");
    assert_eq!(scene.report(0, BACK), ["unchanged destination-edited"]);
    scene.edit(QWEN, "serve", "start");
    assert_eq!(scene.report(1, BACK), ["conflict conflict"]);
    assert_eq!(scene.report(0, &format!("{BACK} --force")), ["updated backup-made"]);
    assert_eq!(read(&scene, ".mcp.json")["mcpServers"]["db"], json!({ "command": "start", "args": ["${PORT}"] }));
}

#[test]
fn no_secret_leaves_its_file() {
    let server = json!({ "db": { "command": "serve", "args": ["hush"], "env": { "KEY": "hush" } } });
    let scene = with(".claude/settings.local.json", json!({ "permissions": { "allow": ["Bash(curl hush)"] } }));
    let project = dunce::canonicalize(scene.path("")).unwrap().to_string_lossy().replace('\\', "/");
    scene.write(
        "~/.claude.json",
        json!({ "mcpServers": server, "projects": { project: { "mcpServers": server } } }).to_string(),
    );
    scene.write("~/.qwen/settings.json", r#"{"env": {"KEY": "hush"}}"#);
    let shown = scene.run(0, &format!("{THERE} --diff -v")).out;
    assert!(
        shown.contains("+mcpServers.db") && shown.matches("kept-private").count() == 2 && !shown.contains("hush"),
        "{shown}"
    );
    scene.run(0, THERE);
    let holders = scene.state().into_iter().filter(|(_, content)| String::from_utf8_lossy(content).contains("hush"));
    let expected = ["home/.claude.json", "home/.qwen/settings.json", "project/.claude/settings.local.json"];
    assert_eq!(Vec::from_iter(holders.map(|(path, _)| path)), expected);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn what_git_ignores_goes_into_no_file_that_it_would_commit() {
    let scene = with(QWEN, json!({ "mcpServers": { "db": { "command": "serve", "env": { "KEY": "hush" } } } }));
    assert!(scene.write(".gitignore", ".qwen/settings.json\n").git("init"));
    assert_eq!(scene.report(0, BACK), ["created made-private"]);
    scene.assert_private("hush");
}

#[test]
fn check_finds_void_rules_and_missing_servers() {
    let scene = with(CLAUDE, json!({ "permissions": { "deny": ["Write(.env)"] } }));
    scene.write(".mcp.json", r#"{"mcpServers": {"db": {"command": "serve"}}}"#);
    scene.write(".claude/agents/a.md", agent("aa", "tools: Read, mcp__db__query, mcp__web__get"));
    assert_eq!(
        scene.report(1, "check --include all"),
        ["unchanged needs-setup", "unchanged", "failed void-restriction"]
    );
    assert_eq!(scene.report(1, &format!("check {CLAUDE}")), ["failed void-restriction"]);
}

#[test]
fn a_comment_at_the_end_of_a_list_stays_with_its_entry() {
    let scene = with(CLAUDE, json!({ "permissions": { "deny": ["WebFetch", "Skill(a)"], "defaultMode": "plan" } }));
    let own = |comma: &str, more: &str, mode: &str| {
        format!(
            "{{\n    \"permissions\": {{\n        \"deny\": [\n            \"Agent\"{comma} // mine, all mine{more}\n        ]\n    }}{mode}\n}}\n"
        )
    };
    scene.write(QWEN, own("", "", "")).run(0, THERE);
    let mode = |name: &str| format!(",\n    \"tools\": {{\n        \"approvalMode\": \"{name}\"\n    }}");
    assert_eq!(scene.read(QWEN), own(",", "\n            \"WebFetch\",\n            \"Skill(a)\"", &mode("plan")));
    scene.write(CLAUDE, r#"{"permissions": {"defaultMode": "default"}}"#).run(0, THERE);
    assert_eq!(scene.read(QWEN), own("", "", &mode("default")));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_source_that_is_emptied_or_ignored_takes_no_guard_away() {
    for (path, text) in [(CLAUDE, ""), (".gitignore", CLAUDE)] {
        let scene = with(CLAUDE, json!({ "permissions": { "deny": ["WebFetch"] } }));
        assert!(scene.git("init"));
        scene.run(0, THERE);
        scene.write(path, text).run(0, THERE);
        assert_eq!(read(&scene, QWEN)["permissions"]["deny"], json!(["WebFetch"]));
    }
}

#[test]
fn a_rule_that_was_copied_by_hand_is_completed() {
    let settings = json!({ "permissions": { "deny": ["Edit(**/keys)"] }, "tools": { "exclude": ["web_fetch"] } });
    let scene = with(CLAUDE, settings.clone());
    scene.write(QWEN, settings.to_string()).run(0, THERE);
    assert_eq!(read(&scene, QWEN)["permissions"]["deny"], json!(["Edit(**/keys)", "Edit(**/keys/**)"]));
    scene.run(0, BACK);
    assert_eq!(read(&scene, CLAUDE)["permissions"]["deny"], json!(["Edit(**/keys)", "WebFetch"]));
}

#[test]
fn an_exception_in_an_approval_is_named_as_the_cause() {
    let scene = with(CLAUDE, json!({ "permissions": { "allow": ["Edit(!**/x)"] } }));
    assert!(scene.run(0, &format!("{THERE} --plain-hooks")).out.contains("Qwen Code has no exceptions with `!`"));
}

#[test]
fn a_mistyped_decision_is_named_with_the_words_that_are_valid() {
    let scene = Scene::new();
    scene.write(".gemini/policies/a.toml", "[[rule]]\ntoolName = \"glob\"\ndecision = \"Deny\"\npriority = 5\n");
    let report = scene.run(1, "migrate --from gemini --to claude --include all").out;
    assert!(report.contains("a.toml:3:12") && report.contains("`allow`, `ask_user` or `deny`"), "{report}");
}

#[test]
fn an_entry_that_is_left_out_is_reported_once_though_no_settings_change() {
    let (scene, line) = (Scene::new(), "migrate --from codex --to claude --include all");
    let group = json!({ "matcher": "Bash.", "hooks": [{ "type": "command", "command": "./guard.sh" }] });
    scene.write(".codex/hooks.json", json!({ "hooks": { "PreToolUse": [group] } }).to_string());
    let [first, second] = [(); 2].map(|()| scene.run(0, line).out);
    assert!(first.contains("warning[") && first.contains("1 skipped"), "{first}");
    assert!(second.contains("nothing to do"), "{second}");
}
