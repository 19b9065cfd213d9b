//! `check` and `upgrade`, their reports, and the configuration.

use serde_json::{Value, json};

use crate::scene::{Scene, agent, snapshot};

#[test]
fn upgrade_does_its_work_once() {
    let scene = Scene::new();
    scene
        .write(".qwen/agents/a.md", agent("aa", "color: auto\ntools: [replace]"))
        .write(".claude/agents/b.md", agent("bb", "tools: Task"));
    scene.run(1, "upgrade --check");
    snapshot("report-upgrade", &scene.run(0, "upgrade").shown());
    assert_eq!(scene.read(".qwen/agents/a.md"), agent("aa", "tools: [replace]"));
    assert_eq!(scene.report(0, "upgrade --check"), ["unchanged", "unchanged ignored-tool"]);
    scene.run(0, "upgrade --unsafe-fixes");
    assert_eq!(scene.report(0, "check --strict"), ["unchanged", "unchanged"]);
}

#[test]
fn check_fails_on_errors_and_with_strict_on_warnings() {
    let scene = Scene::new();
    scene
        .write(".claude/agents/a.md", agent("twin", ""))
        .write(".claude/agents/sub/b.md", agent("twin", ""))
        .write(".qwen/agents/a.md", agent("twin", ""));
    assert_eq!(scene.report(0, "check"), ["unchanged duplicate-name", "unchanged duplicate-name", "unchanged"]);
    scene.run(1, "check --strict");
    scene.write(".qwen/agents/a.md", agent("aa", "disallowedTools: Bash")).run(1, "check");
    scene.run(0, "check --ignore void-restriction");
    scene.run(0, "check .qwen/agents/a.md --host claude");
}

#[test]
fn users_text_is_escaped_in_every_report() {
    let scene = Scene::new();
    scene.write(
        "a,b.md",
        agent("aa", r#"tools: [Read, "x\n::error::100%\e[31m\x9b"]"#).replace("Is aa.", "\x1b]0;title\x07"),
    );
    let github = scene.run(0, "check a,b.md --host claude --output-format github").out;
    assert!(
        github.starts_with("::warning file=a%2Cb.md,line=4,col=15,title=ignored-tool::")
            && github.contains("x%0A::error::100%25"),
        "{github}"
    );
    assert_eq!(github.lines().count(), 1);
    for line in [
        "check a,b.md --host claude",
        "check a,b.md --host claude --output-format json",
        "show a,b.md --host claude",
        "convert a,b.md --from claude --to qwen --diff",
    ] {
        let shown = scene.run(0, &format!("{line} --color always")).out;
        assert!(!shown.contains("\x1b]") && !shown.contains(['\x07', '\u{9b}']), "{line}: {shown}");
    }
}

#[test]
fn sarif_has_a_rule_and_a_place_for_each_result() {
    let scene = Scene::new();
    scene.write(".qwen/agents/é.md", agent("aa", "color: auto"));
    let log: Value = serde_json::from_str(&scene.run(0, "check --output-format sarif").out).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        [&log["version"], &run["tool"]["driver"]["rules"][0]["id"], &result["ruleId"]],
        ["2.1.0", "deprecated", "deprecated"]
    );
    let place =
        json!({"artifactLocation": {"uri": ".qwen/agents/%C3%A9.md"}, "region": {"startLine": 4, "startColumn": 8}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn the_configuration_counts_and_flags_beat_it() {
    let scene = Scene::new();
    let config = "ignore = ['field-dropped']\nexclude = ['drafts']\n[hosts]\nteam = 'claude'\n[models.qwen]\nsonnet = 'big-1'\n\
                  [[tools.claude]]\nname = 'Diagram'\nability = 'draw'\n[[tools.qwen]]\nname = 'draw_diagram'\nability = 'draw'\n";
    scene
        .write("agentconv.toml", config)
        .write("~/.config/agentconv/agentconv.toml", "[models]\nsonnet = 'users'\nopus = 'huge-1'\n");
    scene
        .write("team/a.md", agent("aa", "model: sonnet\neffort: high\ntools: Diagram"))
        .write("team/b.md", agent("bb", "model: opus"));
    scene.write("team/drafts/c.md", agent("cc", "tools: Nope"));
    assert_eq!(scene.report(0, "check"), ["unchanged", "unchanged"]);
    assert_eq!(scene.report(0, "convert team --to qwen -o out"), ["created", "created"]);
    assert!(
        scene.read("out/a.md").contains("model: big-1\ntools:\n  - draw_diagram\n")
            && scene.read("out/b.md").contains("model: huge-1\n")
    );
    assert!(scene.run(0, "convert team/a.md --to qwen --model sonnet=flag-1").out.contains("model: flag-1\n"));
    assert!(scene.write("agentconv.toml", "exclued = []").run(2, "check").err.contains("exclued"));
}

#[test]
fn a_file_where_the_host_does_not_look_is_an_error() {
    let scene = Scene::new();
    assert_eq!(scene.write(".qwen/agents/sub/a.md", agent("aa", "")).report(1, "check"), ["failed host-skips"]);
    assert_eq!(scene.json(0, "list --host qwen")["agents"][0]["state"], "skipped");
}

#[test]
fn a_converted_file_in_another_hosts_folder_is_reported() {
    let scene = Scene::new();
    let converted = scene.pipe("convert --from claude --to qwen", &agent("aa", "tools: Read")).out;
    scene.write(".claude/agents/a.md", &converted).write(".qwen/agents/a.md", &converted);
    assert_eq!(scene.report(0, "check"), ["unchanged shared-folder", "unchanged"]);
}
