//! What the reports tell a person who has many agents.

use serde_json::Value;

use crate::scene::{Scene, agent, snapshot};

/// The user's 300 agents, with the faults and losses that real ones have.
fn crowd() -> Scene {
    let kinds = [
        "model: sonnet",
        "model: sonnet\ntools: Read, LS, MultiEdit",
        "model: opus\ncolor: magenta",
        "tools: Read, TodoWrite, Bash(git:*)",
        "effort: high\nisolation: worktree",
        "allowed-tools: Read",
        "memory: project\nskills: [absent]",
        "permissionMode: dontAsk\nmcpServers: [tracker]",
        "tools: Read, mcp__tracker",
        "tools: Gerp",
    ];
    let scene = Scene::new();
    for (index, lines) in kinds.iter().cycle().take(295).enumerate() {
        scene.write(&format!("~/.claude/agents/a{index}.md"), agent(&format!("a{index}"), lines));
    }
    for index in 0..5 {
        scene.write(&format!("~/.claude/agents/b{index}.md"), format!("---\nname: b{index}\n---\nWork with care.\n"));
    }
    scene
}

#[test]
fn a_batch_fits_one_screen_and_ends_with_a_command() {
    let report = crowd().run(1, "migrate --to qwen").shown();
    assert!(report.lines().count() <= 34 && report.lines().all(|line| line.chars().count() <= 120), "{report}");
    assert!(report.ends_with("\n  agentconv migrate --to qwen\n"), "{report}");
    snapshot("report-crowd", &report);
}

#[test]
fn each_report_offers_the_step_that_follows() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "model: sonnet\ntools: Task, Gerp"));
    for (line, next) in [
        ("check --strict .claude --ignore ignored-tool -v", "upgrade .claude --ignore ignored-tool"),
        ("upgrade", "upgrade --unsafe-fixes --diff"),
        ("migrate --to qwen --diff", "migrate --to qwen"),
        ("migrate --to qwen", "migrate --to qwen --model sonnet=MODEL"),
        ("migrate --to qwen --model sonnet=big", "list --host qwen"),
    ] {
        let report = scene.pipe(line, "").out;
        assert!(report.ends_with(&format!(", run:\n  agentconv {next}\n")), "{line}\n{report}");
    }
    let of_standard_input = scene.pipe("check --host claude -", &scene.read(".claude/agents/a.md")).out;
    assert!(of_standard_input.contains("Gerp") && !of_standard_input.contains(", run:"), "{of_standard_input}");
}

#[test]
fn the_placeholder_of_an_offered_command_is_no_model() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "model: sonnet"));
    let refusal = scene.run(2, "migrate --to qwen --model sonnet=MODEL").err;
    assert!(refusal.contains("replace MODEL with a model"), "{refusal}");
}

#[test]
fn an_idle_run_tells_of_skipped_files_and_of_restrictions_that_do_not_hold() {
    let scene = Scene::new();
    scene.write(".claude/agents/empty.md", "");
    scene.write(".claude/settings.json", r#"{"sandbox": {"enabled": true}}"#);
    assert_eq!(
        scene.run(0, "migrate --to qwen --include all").out,
        "For Qwen Code: 1 unchanged, 1 skipped, nothing to do. The target does not fully enforce 1 restriction. \
         -v lists 1 warning.\n"
    );
}

#[test]
fn an_idle_run_lists_only_the_agents_that_share_a_name() {
    let scene = Scene::new();
    for (file, name) in [("a", "twice"), ("b", "twice"), ("c", "once")] {
        scene.write(&format!(".claude/agents/{file}.md"), agent(name, "model: sonnet"));
    }
    scene.run(0, "migrate --to qwen");
    let report = scene.run(0, "migrate --to qwen").out;
    assert_eq!((report.lines().count(), report.matches("warning[duplicate-name]").count()), (3, 2), "{report}");
}

#[test]
fn a_broken_manifest_and_a_server_that_cannot_start_get_their_causes() {
    let scene = Scene::new();
    scene.write("plugin/agents/a.md", agent("aa", ""));
    for (manifest, cause) in [("// Ours.\n{}", "comments are not allowed"), ("\n", "the file is empty")] {
        scene.write("plugin/.claude-plugin/plugin.json", manifest);
        let report = scene.run(1, "import plugin -o extension").out;
        assert!(report.contains(cause), "{report}");
    }
    scene.write(".mcp.json", r#"{"mcpServers": {"db": {"args": []}, "web": {"url": "https://example.com"}}}"#);
    let report = scene.run(0, "migrate --to qwen --include servers -v").out;
    assert!(report.contains("`db` does not start in Claude Code, because it has no `url` or `command`"), "{report}");
    assert!(
        report.contains("`web` does not start in Claude Code, because it has no `type` that goes with"),
        "{report}"
    );
}

#[test]
fn github_gets_a_total_where_it_would_hide_warnings() {
    let (scene, line) = (Scene::new(), "check --output-format github");
    for count in 1..=11 {
        scene.write(&format!(".claude/agents/a{count}.md"), agent(&format!("a{count}"), "tools: Task"));
        let has_total = scene.run(0, line).out.starts_with("::notice title=agentconv::Found 0 errors and 11 warnings.");
        assert_eq!(has_total, count == 11);
    }
}

#[test]
fn sarif_doubles_braces() {
    let scene = Scene::new();
    scene.write(".qwen/agents/a.md", agent("aa", "") + "List ${HOME}.\n");
    let report: Value = serde_json::from_str(&scene.run(1, "check --output-format sarif").out).unwrap();
    assert!(report["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains("${{HOME}}"), "{report}");
}
