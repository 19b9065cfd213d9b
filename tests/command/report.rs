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
    let report = crowd().run(1, "migrate --to qwen").out;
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
