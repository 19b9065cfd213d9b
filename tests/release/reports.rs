//! The reports that programs read. A later version may add keys.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};
use crate::{assert_includes, each, find};

/// A project whose one agent has a deprecated tool name on line 4, and a model that Qwen Code lacks on line 5.
fn project() -> Scene {
    let scene = Scene::new();
    let text = agent("aa", "tools: Task\nmodel: sonnet");
    scene.write(".claude/agents/a.md", &text).write("plugin/agents/a.md", &text);
    scene
}

#[track_caller]
fn path(value: &Value) -> String {
    value.as_str().unwrap().replace('\\', "/")
}

#[test]
fn five_commands_share_one_report() {
    for command in
        ["convert .claude/agents --to qwen -o out", "migrate --to qwen", "import plugin -o out", "check", "upgrade"]
    {
        let report = project().json(0, command);
        let (files, summary) = (&report["files"], &report["summary"]);
        assert_eq!(report["version"], 1);
        assert_eq!(summary["files"], files.as_array().unwrap().len(), "{command}");
        for status in ["created", "updated", "unchanged", "skipped", "conflict", "failed"] {
            let count = each(files, "status").into_iter().filter(|&other| other == status).count();
            assert_eq!(summary[status], count, "{command}: {status}");
        }
        assert!(["errors", "warnings", "notes"].iter().all(|key| summary[key].is_u64()), "{command}");
        assert!(["source", "destination", "diagnostics"].iter().all(|key| files[0].get(key).is_some()), "{command}");
    }
}

#[test]
fn a_file_has_its_paths_its_diagnostics_and_with_diff_its_diff() {
    let report = project().json(0, "migrate --to qwen --diff");
    let file = &report["files"][0];
    assert_eq!([path(&file["source"]), path(&file["destination"])], [".claude/agents/a.md", ".qwen/agents/a.md"]);
    assert!(file["diff"].as_str().unwrap().contains("\n+model: inherit\n"));
    let diagnostic = find(&file["diagnostics"], json!({"code": "model-replaced"}));
    assert_includes(diagnostic, json!({"severity": "warning", "loss": "approximated", "field": "model", "line": 5}));
    assert!(diagnostic["column"].is_u64() && diagnostic["message"].is_string());
    assert_ne!(report["summary"]["warnings"], 0);
}

#[test]
fn each_status_has_its_word() {
    let (scene, source, result) = (project(), ".claude/agents/a.md", ".qwen/agents/a.md");
    let status = |code| scene.json(code, "migrate --to qwen")["files"][0]["status"].clone();
    assert_eq!(status(0), "created");
    assert_eq!(status(0), "unchanged");
    scene.edit(source, "Work", "Toil");
    assert_eq!(status(0), "updated");
    scene.edit(result, "Toil", "Rest");
    assert_eq!(status(0), "skipped");
    scene.edit(source, "Toil", "Play");
    assert_eq!(status(1), "conflict");
    scene.write(source, b"---\nname: \xff\n---\n");
    assert_eq!(status(1), "failed");
}

#[test]
fn list_gives_each_agent_with_its_state() {
    let scene = project();
    scene.write("~/.claude/agents/a.md", agent("aa", "")).write(".claude/agents/b.md", "---\nname: bb\n---\nWork.\n");
    let report = scene.json(0, "list --host claude");
    let agents = &report["agents"];
    assert_eq!(report["version"], 1);
    let loaded = find(agents, json!({"name": "aa", "level": "project"}));
    let tools = json!({"allow": ["Agent"], "deny": [], "granted": ["Agent"], "conditional": [], "confirm": []});
    assert_includes(
        loaded,
        json!({"host": "claude", "state": "loaded", "reason": null, "model": "sonnet", "tools": tools}),
    );
    assert_eq!(path(&loaded["path"]), ".claude/agents/a.md");
    find(agents, json!({"name": "aa", "level": "user", "state": "shadowed", "tools": {"allow": null}}));
    assert!(find(agents, json!({"name": "bb", "state": "skipped", "tools": null}))["reason"].is_string());
    find(agents, json!({"name": "general-purpose", "level": "built-in", "path": null}));
}

#[test]
fn show_gives_the_whole_agent() {
    let (scene, lines) =
        (Scene::new(), "tools: Read, LSP\ndisallowedTools: Write\npermissionMode: plan\nmaxTurns: 3\ncolor: red");
    let report = scene.write(".claude/agents/a.md", agent("aa", lines)).json(0, "show aa");
    let tools = json!({
        "allow": ["Read", "LSP"], "deny": ["Write"], "granted": ["Read"], "conditional": ["LSP"], "confirm": [],
    });
    let agent = json!({
        "host": "claude", "name": "aa", "level": "project", "reason": null, "resolved_model": null,
        "description": "Is aa.", "model": null, "mode": "plan", "max_turns": 3, "tools": tools,
        "fields": {"color": "red"}, "prompt": "Work as aa would.",
    });
    assert_includes(&report, json!({"version": 1, "agent": agent}));
    assert_eq!(path(&report["agent"]["path"]), ".claude/agents/a.md");
}

#[test]
fn mappings_gives_a_row_for_each_word() {
    let report = Scene::new().json(0, "mappings");
    assert_eq!(report["version"], 1);
    for (kind, name, becomes, exact) in [
        ("field", "permissionMode", "approvalMode", true),
        ("allowed tool", "Read", "read_file", true),
        ("denied tool", "Write", "write_file", true),
        ("mode", "dontAsk", "default", false),
        ("model", "haiku", "fast", true),
    ] {
        let row = find(&report["mappings"], json!({"from": "claude", "to": "qwen", "kind": kind, "name": name}));
        assert_includes(row, json!({"becomes": [becomes], "exact": exact}));
    }
}

#[test]
fn github_gets_a_workflow_command_for_a_diagnostic() {
    let report = project().run(0, "check --output-format github").out.replace('\\', "/");
    let start = "::warning file=.claude/agents/a.md,line=4,col=8,title=deprecated::";
    assert!(report.lines().any(|line| line.starts_with(start)), "{report}");
}

#[test]
fn sarif_gets_a_rule_and_a_result_for_a_diagnostic() {
    let report: Value = serde_json::from_str(&project().run(0, "check --output-format sarif").out).unwrap();
    let run = &report["runs"][0];
    assert_eq!(report["version"], "2.1.0");
    assert_eq!(run["tool"]["driver"]["name"], "agentconv");
    find(&run["tool"]["driver"]["rules"], json!({"id": "deprecated"}));
    let result = find(&run["results"], json!({"ruleId": "deprecated", "level": "warning"}));
    assert!(result["message"]["text"].is_string());
    assert_includes(
        &result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": ".claude/agents/a.md"}, "region": {"startLine": 4, "startColumn": 8}}),
    );
}
