use serde_json::json;

use super::{CLAUDES, guard, moved};
use crate::scene::{Scene, agent};

const CONFIG: &str = ".codex/config.toml";
const HOOKS: &str = ".codex/hooks.json";
const RESULT: &str = ".codex/agents/aa.toml";
const THERE: &str = "migrate --to codex --include all";
const OWN: &str = "name = 'aa'\ndescription = 'Works.'\ndeveloper_instructions = 'Work with care.'\n";

fn with_reader() -> Scene {
    let scene = Scene::new();
    scene.write(".claude/agents/aa.md", agent("aa", "tools: Read, Grep")).run(0, "migrate --to codex");
    scene
}

#[test]
fn a_tool_list_needs_the_hook_that_only_a_migration_writes() {
    let scene = with_reader();
    assert!(scene.read(HOOKS).contains("agentconv hook agents --to codex --level project"));
    assert!(scene.run(0, "sync").out.ends_with("review them with /hooks.\n"));
    scene.assert_reports(1, "convert .claude/agents --to codex -o out", "widened");
    scene.write(HOOKS, "{").remove(RESULT);
    scene.assert_reports(1, "sync", "widened");
    assert!(!scene.path(RESULT).exists());
}

#[test]
fn the_hook_goes_with_the_last_restriction_and_check_misses_it_before() {
    let scene = with_reader();
    scene.remove(HOOKS);
    scene.assert_reports(1, "check", "void-restriction");
    scene.run(0, "sync");
    scene.run(0, "check");
    scene.write(".claude/agents/aa.md", agent("aa", "")).run(0, "sync");
    assert!(!scene.read(HOOKS).contains("agentconv"));
}

#[test]
fn check_fails_on_an_untrusted_hook_only_in_a_trusted_project() {
    let scene = with_reader();
    let project = dunce::canonicalize(scene.path("")).unwrap();
    scene.write("~/.codex/config.toml", format!("[projects.'{}']\ntrust_level = 'trusted'\n", project.display()));
    scene.assert_reports(1, "check", "hook-untrusted");
    scene.assert_reports(1, &format!("check {RESULT}"), "hook-untrusted");
}

#[test]
fn a_new_hook_leaves_the_others_in_their_places() {
    let scene = with_reader();
    let first = scene.settings(HOOKS)["hooks"]["PreToolUse"][0].take();
    scene.write(CLAUDES, guard("Bash", "guard").to_string()).run(0, THERE);
    assert_eq!(scene.settings(HOOKS)["hooks"]["PreToolUse"][0], first);
}

#[test]
fn an_edit_to_the_tools_in_comments_goes_home() {
    let scene = with_reader();
    scene.edit(RESULT, "#:   - Grep\n", "");
    scene.run(0, "sync");
    assert_eq!(scene.read(".claude/agents/aa.md"), agent("aa", "tools: Read"));
}

#[test]
fn no_allow_rule_lifts_the_sandbox_and_a_denial_sees_a_redirection() {
    let scene = moved(
        "codex",
        json!({ "permissions": { "allow": ["Bash(npm test)"], "deny": ["Bash(git push *)", "Read(.env)"] } }),
    );
    assert_eq!(
        scene.read(".codex/rules/agentconv.rules"),
        "prefix_rule(pattern = [\"git\", \"push\"], decision = \"forbidden\")\n"
    );
    for command in ["git push > log", "cat .env"] {
        let answer = scene.answer(
            "hook rules --from claude --to codex --level project",
            "PreToolUse",
            ("Bash", json!({ "command": command })),
        );
        assert!(answer.contains("deny"), "{answer}");
    }
}

#[cfg(unix)]
#[test]
fn a_guard_blocks_with_a_reason_and_an_approval_says_nothing() {
    let scene = Scene::new();
    let answer = |script: &str| {
        scene.write("guard", script).answer(
            "hook --from claude --to codex --exec -- sh guard",
            "PreToolUse",
            ("Bash", json!({ "command": "ls" })),
        )
    };
    let decision = |word: &str| {
        format!(r#"echo '{{"hookSpecificOutput": {{"hookEventName": "PreToolUse", "permissionDecision": "{word}"}}}}'"#)
    };
    for script in ["test -d \"$CLAUDE_PROJECT_DIR\" && exit 2".to_owned(), decision("ask")] {
        let answer = answer(&script);
        assert!(answer.contains(r#""deny""#) && !answer.contains(r#"Reason":"""#), "{answer}");
    }
    assert!(!answer(&decision("allow")).contains("allow"));
}

#[test]
fn a_skill_for_the_user_alone_stays_so_both_ways() {
    let scene = Scene::of_host("codex");
    scene.write(".claude/commands/deploy.md", "---\ndisable-model-invocation: true\n---\nDeploy.\n");
    scene.run(0, "sync --hosts claude,codex --include skills,commands");
    assert!(scene.read(".claude/skills/pour/SKILL.md").contains("disable-model-invocation: true"));
    assert!(
        scene
            .read(".codex/skills/from-commands/deploy/agents/openai.yaml")
            .contains("allow_implicit_invocation: false")
    );
}

#[test]
fn context_goes_where_no_other_host_looks_and_is_never_cut() {
    let scene = Scene::new();
    scene.write("CLAUDE.md", "Ours.\n").run(0, THERE);
    assert_eq!(scene.read(CONFIG), "project_doc_fallback_filenames = [\"CLAUDE.md\"]\n");
    scene.write("AGENTS.md", "Theirs.\n".repeat(5000)).run(0, THERE);
    assert!(["Ours.", "Theirs."].iter().all(|word| scene.read("AGENTS.override.md").contains(word)));
    assert!(scene.read(CONFIG).contains("project_doc_max_bytes = 131072"), "{}", scene.read(CONFIG));
}

#[test]
fn a_prompt_of_any_shape_comes_back() {
    for prompt in
        ["A \\d and \"\"\" and '''.\n", "One.\r\nTwo.\r\n", "One.\r\nTwo.\nThree.\rFour.", "Ends in a quote\""]
    {
        let (scene, original) = (Scene::new(), agent("aa", "") + prompt);
        let there = scene.pipe("convert --from claude --to codex", &original).out;
        assert!(there.parse::<toml::Table>().unwrap().contains_key("developer_instructions"), "{there}");
        assert_eq!(scene.pipe("convert --to claude", &there).out, original);
    }
}

#[test]
fn a_read_only_sandbox_is_inert_and_its_result_is_read_only() {
    let scene = Scene::new();
    scene.write(RESULT, format!("{OWN}sandbox_mode = 'read-only'\napproval_policy = 'never'\n"));
    assert_eq!(scene.report(1, "check"), ["failed void-restriction ignored-field"]);
    scene.run(0, "migrate --from codex --to claude");
    let tools = scene.json(0, "show aa --host claude")["agent"]["tools"]["granted"].take().to_string();
    assert!(tools.contains("Read") && !tools.contains("Write") && !tools.contains("Bash"), "{tools}");
}

#[test]
fn check_finds_what_keeps_it_from_starting() {
    for (file, text) in [
        (CONFIG, "[mcp_servers.db]\nurl = 'http://localhost'\nenv = { A = '1' }\n"),
        (CONFIG, "approval_policy = 'untrusted'\n"),
        (CONFIG, "model = \n"),
        (".codex/rules/own.rules", "prefix_rule(pattern = ['a'\n"),
        (RESULT, &format!("{OWN}color = 'red'\n")),
    ] {
        Scene::new().write(file, text).run(1, "check --include all");
    }
}

#[test]
fn upgrade_gives_an_agent_a_whole_file_and_renames_keys() {
    let scene = Scene::new();
    let config = "# Mine.\n[features]\nmulti_agent = true\n\n[agents.aa]\ndescription = 'Works.'\nconfig_file = 'agents/aa.toml'\n";
    scene.write(CONFIG, config).write(RESULT, "developer_instructions = 'Work with care.' # Why.\n");
    assert_eq!(scene.report(0, "check"), ["unchanged", "unchanged deprecated deprecated"]);
    scene.run(0, "migrate --from codex --to claude");
    scene.run(0, "upgrade");
    assert_eq!(scene.read(CONFIG), "# Mine.\n[features]\n\n[agents]\nenabled = true\n");
    assert_eq!(
        scene.read(RESULT),
        "developer_instructions = 'Work with care.' # Why.\nname = \"aa\"\ndescription = \"Works.\"\n"
    );
    scene.assert_idle("sync");
}

#[test]
fn an_adopted_copy_keeps_its_tools_and_gets_no_hook() {
    let scene = Scene::new();
    scene
        .write(".claude/agents/aa.md", agent("aa", "tools: Read"))
        .write(RESULT, OWN.replace("with care", "as aa would"));
    scene.run(0, "adopt --from claude");
    scene.write(".claude/agents/aa.md", agent("aa", "tools: Read") + "And more.\n").run(0, "sync");
    assert!(
        scene.read(RESULT).contains("And more.")
            && !scene.read(RESULT).contains("\n#: ")
            && !scene.path(HOOKS).exists()
    );
}

#[test]
fn a_copy_that_the_settings_complete_is_adopted_and_gets_edits() {
    let (scene, copy) = (Scene::new(), ".codex/agents/aa.toml");
    let settings = "[agents.aa]\ndescription = \"Helps.\"\nconfig_file = \"agents/aa.toml\"\n";
    scene.write(".codex/config.toml", settings).write(copy, "developer_instructions = \"\"\"\nDo the work.\n\"\"\"\n");
    scene.write(".claude/agents/aa.md", "---\nname: aa\ndescription: Helps.\n---\nDo the work.\n").run(0, "adopt");
    scene.edit(".claude/agents/aa.md", "work.", "work well.");
    scene.run(0, "sync");
    scene.run(0, "sync --check");
    assert!(scene.read(copy).contains("work well.") && !scene.read(copy).contains("Helps."), "{}", scene.read(copy));
    assert_eq!(scene.read(".codex/config.toml"), settings);
}

/// Whether any of the hooks before a call refuses this one of the agent `aa`.
fn is_refused(scene: &Scene, tool: &str, command: &str) -> bool {
    let input = json!({ "command": command });
    let call = json!({ "hook_event_name": "PreToolUse", "cwd": scene.path(""), "agent_type": "aa", "tool_name": tool, "tool_input": input });
    ["hook agents --to codex --level project", "hook rules --from claude --to codex --level project"]
        .iter()
        .map(|line| scene.pipe(line, &call.to_string()))
        .any(|run| run.out.contains("deny") || run.code != 0)
}

fn with_rules_and_tools(tools: &str) -> Scene {
    let scene = Scene::new();
    scene.write(
        CLAUDES,
        json!({ "permissions": { "deny": ["Read(./.env)", "Read(vault/**)", "Edit(./locked/**)"] } }).to_string(),
    );
    scene.write(".env", "key").write("vault/key", "key").write("locked/a", "a").write("src/a.rs", "a");
    scene.write(".claude/agents/aa.md", agent("aa", tools)).run(0, THERE);
    scene
}

#[test]
fn no_word_that_the_shell_expands_lets_a_reader_write_or_see_a_denied_file() {
    let scene = with_rules_and_tools("tools: Read, Grep, Glob");
    for line in [
        "find . {-delete,-print}",
        "sed -n 1p {-i,a}",
        "rg a *",
        "cat .en?",
        "cat ./.e**",
        "cat {.env,a}",
        "cat .en[[:alpha:]]",
        "cd va* && cat key",
        "grep -r key src/a.rs va*",
        "diff -N . vault",
    ] {
        assert!(is_refused(&scene, "Bash", line), "{line}");
    }
    for line in ["cat src/*.rs", "rg 'a{1}' src/*", "find src -name '*.rs'"] {
        assert!(!is_refused(&scene, "Bash", line), "{line}");
    }
}

#[test]
fn a_patch_is_judged_where_it_is_applied_and_deleting_is_writing() {
    let patch = |heading: &str| format!("*** Begin Patch\n*** {heading}\n*** End Patch");
    let scene = with_rules_and_tools("tools: Bash, Edit");
    let after_cd = |folder: &str| format!("cd {folder} && apply_patch <<'E'\n{}\nE", patch("Update File: a"));
    assert!(is_refused(&scene, "Bash", &after_cd("locked")) && !is_refused(&scene, "Bash", &after_cd("src")));
    assert!(is_refused(&scene, "apply_patch", &patch("Delete File: src/a.rs")));
    assert!(!is_refused(&scene, "apply_patch", &patch("Update File: src/a.rs")));
}

#[test]
fn no_edit_around_the_comments_lifts_a_tool_list() {
    for (old, new) in [
        ("#: agentconv-tools", "# --- mine ---\n#: agentconv-tools"),
        ("#: agentconv-tools", "\u{feff}#: agentconv-tools"),
        ("#: agentconv-tools", "model_verbosity = 'low'\n\n#: agentconv-tools"),
        ("#:   - Grep", "\n#:   - Grep"),
    ] {
        let scene = with_rules_and_tools("tools: Read, Grep");
        scene.edit(RESULT, old, new);
        assert!(is_refused(&scene, "Bash", "touch a"), "{new}");
    }
}

#[test]
fn a_server_that_codex_would_merge_with_one_of_another_kind_is_refused() {
    let scene = Scene::new();
    scene.write("~/.codex/config.toml", "[mcp_servers.db]\ncommand = 'db'\n");
    scene.write(
        ".mcp.json",
        json!({ "mcpServers": { "db": { "type": "http", "url": "https://db.invalid" } } }).to_string(),
    );
    scene.assert_reports(1, &format!("{THERE} --scope project"), "broken-settings");
    assert!(!scene.path(CONFIG).exists());
    scene.write(CONFIG, "[mcp_servers.db]\nurl = 'https://db.invalid'\n").assert_reports(1, "check", "broken-settings");
    scene.write(CONFIG, "[mcp_servers.db]\nargs = ['a']\n").run(0, "check");
}

#[test]
fn a_plain_check_finds_what_stops_codex_or_voids_its_hooks() {
    for (file, text) in [
        (CONFIG, "sandbox_mode = 'readonly'"),
        (CONFIG, "[mcp_servers.a]\ncommand = 'a'\nargs = 'b'"),
        (CONFIG, "[mcp_servers.a]\nargs = ['b']"),
        (CONFIG, "a = "),
        (HOOKS, r#"{"a": 1, "hooks": {}}"#),
        (HOOKS, r#"{"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "https://a.invalid"}]}]}}"#),
    ] {
        Scene::new().write(file, text).assert_reports(1, "check", "broken-settings");
    }
    Scene::new().write(".codex/rules/a.rules", "W = ['a']\n").assert_reports(0, "check", "broken-settings");
}

#[test]
fn an_upgrade_keeps_each_agent_of_a_shared_file_and_each_comment() {
    let entry = |name: &str| {
        format!("# About {name}.\n[agents.{name}]\ndescription = 'Works.'\nconfig_file = 'agents/both.toml'\n")
    };
    let scene = Scene::new();
    scene.write(CONFIG, format!("[features]\n# Costs.\nmulti_agent = false # Much.\n{}{}", entry("aa"), entry("bb")));
    scene.write(".codex/agents/both.toml", "developer_instructions = 'Work.'\n").run(0, "upgrade");
    assert!(scene.read(RESULT).contains("aa") && scene.read(".codex/agents/bb.toml").contains("bb"));
    assert!(["# About aa.", "# About bb.", "# Costs.", "# Much."].iter().all(|it| scene.read(CONFIG).contains(it)));
}

#[test]
fn the_comments_of_settings_without_a_key_stay_at_their_top() {
    let scene = Scene::new();
    scene
        .write(CONFIG, "# Mine.\n")
        .write(".mcp.json", json!({ "mcpServers": { "db": { "command": "db" } } }).to_string());
    scene.run(0, THERE);
    assert!(scene.read(CONFIG).starts_with("# Mine.\n\n[mcp_servers.db]"), "{}", scene.read(CONFIG));
    scene.run(0, "remove --host codex");
    assert_eq!(scene.read(CONFIG), "# Mine.\n");
}

#[test]
fn a_call_in_another_folder_is_held_to_the_projects_agent() {
    let (scene, input) = (with_reader(), json!({ "command": "touch a" }));
    let call = json!({ "hook_event_name": "PreToolUse", "cwd": scene.path("~/"), "agent_type": "aa", "tool_name": "Bash", "tool_input": input });
    assert!(scene.pipe("hook agents --to codex --level project", &call.to_string()).out.contains("deny"));
}

#[test]
fn show_takes_the_path_of_an_agent() {
    assert_eq!(Scene::new().write(RESULT, OWN).json(0, &format!("show {RESULT}"))["agent"]["description"], "Works.");
}
