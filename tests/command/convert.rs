//! `convert`: its inputs, its outputs and its reports.

use serde_json::json;

use crate::scene::{Scene, agent, snapshot};

#[test]
fn a_few_files_get_snippets_and_a_batch_gets_counts() {
    let scene = Scene::new();
    scene.copy("examples/claude", ".claude/agents");
    snapshot("report-few", &scene.run(0, "convert --to qwen .claude/agents -o out").shown());
    scene
        .copy("tests/fixtures/claude", ".claude/agents")
        .write(".claude/agents/README.md", "# Agents\n")
        .write("out/wired.md", agent("mine", ""));
    snapshot("report-batch", &scene.run(1, "convert --to qwen .claude/agents -o out").shown());
}

#[test]
fn the_json_report_has_its_documented_shape() {
    let scene = Scene::new();
    scene.write("a.md", agent("aa", "model: sonnet"));
    let mut report = scene.json(0, "convert --from claude --to qwen a.md -o out");
    report["files"][0]["diagnostics"][0]["message"].take();
    let diagnostic = json!({"code": "model-replaced", "severity": "warning", "loss": "approximated", "field": "model", "line": 4, "column": 1, "message": null});
    let file = json!({"source": "a.md", "destination": std::path::Path::new("out").join("a.md"), "status": "created", "diagnostics": [diagnostic]});
    let summary = json!({"files": 1, "created": 1, "updated": 0, "unchanged": 0, "skipped": 0, "conflict": 0, "failed": 0, "removed": 0, "errors": 0, "warnings": 1, "notes": 0});
    assert_eq!(report, json!({"version": 1, "files": [file], "summary": summary}));
}

#[test]
fn a_pipe_carries_the_way_back() {
    let (scene, source) = (Scene::new(), agent("aa", "tools: Read\neffort: high"));
    let there = scene.pipe("convert --from claude --to qwen -", &source);
    assert!(there.err.contains("field-dropped"));
    assert_eq!(scene.pipe("convert --to claude -", &scene.pipe("convert --to elftia -", &there.out).out).out, source);
}

#[test]
fn previews_write_nothing() {
    let scene = Scene::new();
    let before = scene.write(".claude/agents/a.md", agent("aa", "tools: Read")).state();
    assert_eq!(scene.report(0, "convert --to qwen .claude -o out --dry-run"), ["created"]);
    assert_eq!(scene.report(1, "convert --to qwen .claude -o out --check"), ["created out-of-date"]);
    snapshot("report-diff", &scene.run(0, "convert --to qwen .claude -o out --diff").shown());
    assert!(
        scene.run(0, "convert --to qwen .claude -o out --diff --color always").out.contains("\x1b[32m+  - read_file")
    );
    assert_eq!(scene.state(), before);
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let scene = Scene::new();
    let utf16: Vec<u8> = format!("\u{feff}{}", agent("wide", "")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    scene
        .write("in/a.md", utf16)
        .write("in/b.md", agent("bb", ""))
        .write("in/c.md", "---\nname: open\n")
        .write("in/notes.md", "Notes.\n");
    let line = "convert --from claude --to qwen in -o out";
    assert_eq!(
        scene.report(1, line),
        ["failed unreadable", "created", "failed broken-frontmatter", "skipped not-an-agent"]
    );
    assert!(scene.run(1, line).out.contains("not UTF-8"));
    assert_eq!(
        scene.report(0, "convert --from claude --to qwen in/[bn]*.md -o out"),
        ["unchanged", "skipped not-an-agent"]
    );
}

#[test]
fn strict_writes_no_file_with_a_loss() {
    let scene = Scene::new();
    scene.write("in/a.md", agent("aa", "effort: high")).write("in/b.md", agent("bb", ""));
    assert_eq!(
        scene.report(1, "convert --from claude --to qwen in -o out --strict"),
        ["failed field-dropped strict-loss", "created"]
    );
    assert_eq!(
        scene.report(0, "convert --from claude --to qwen in -o out --strict --ignore field-dropped"),
        ["created", "unchanged"]
    );
}

#[test]
fn flattened_files_keep_their_names_and_return_to_their_folders() {
    let scene = Scene::new();
    scene.write("in/b/helper.md", agent("bb", "")).run(0, "convert --from claude --to qwen in -o out");
    scene.write("in/a/helper.md", agent("aa", ""));
    assert_eq!(scene.report(0, "convert --from claude --to qwen in -o out"), ["created", "unchanged"]);
    assert_eq!(scene.files("out"), ["a-helper.md", "helper.md"]);
    scene.run(0, "convert --to claude out -o back");
    assert_eq!(scene.files("back"), ["a/helper.md", "b/helper.md"]);
    assert_eq!(scene.read("back/b/helper.md"), agent("bb", ""));
}

#[test]
fn different_names_never_merge_and_equal_ones_are_reported() {
    let scene = Scene::new();
    for (file, name) in [("a", "Tea Maker"), ("b", "tea-maker"), ("c", "Tea-Maker"), ("d", "twin"), ("e", "twin")] {
        scene.write(&format!("in/{file}.md"), agent(name, ""));
    }
    let line = "convert --from claude --to qwen in -o out";
    assert!(scene.run(0, line).out.contains("loads only out"));
    let names = ["a", "b", "c"].map(|file| scene.read(&format!("out/{file}.md")).lines().nth(1).unwrap().to_owned());
    assert_eq!(names, ["name: tea-maker-2", "name: tea-maker", "name: Tea-Maker-3"]);
    assert_eq!(
        scene.report(0, line),
        [
            "unchanged name-changed",
            "unchanged",
            "unchanged name-changed",
            "unchanged duplicate-name",
            "unchanged duplicate-name"
        ]
    );
}

#[test]
fn in_place_is_reversible_and_warns_of_the_other_reader() {
    let (scene, source) = (Scene::new(), agent("aa", "tools: Read, Agent\nmaxTurns: 3"));
    scene.write(".claude/agents/sub/a.md", &source);
    assert_eq!(scene.report(0, "convert --to elftia .claude --in-place"), ["updated limit-lost shared-folder"]);
    assert_eq!(scene.report(0, "convert --to elftia .claude --in-place"), ["unchanged"]);
    scene.run(0, "convert --to claude .claude/agents --in-place");
    assert_eq!(scene.read(".claude/agents/sub/a.md"), source);
    scene.run(0, "convert --to elftia .claude --in-place --no-record");
    assert_eq!(scene.read(".claude/agents/sub/a.md.bak"), source);
}

#[test]
fn a_wrong_call_exits_with_2() {
    let scene = Scene::new();
    scene.write("in/a.md", agent("aa", ""));
    for line in [
        "convert --to nowhere in/a.md",
        "convert --to qwen in",
        "convert --to qwen in/a.md --model x",
        "migrate --to elftia",
        "explain nothing",
    ] {
        assert!(scene.run(2, line).err.starts_with("error"), "{line}");
    }
}

#[test]
fn in_place_does_not_lift_a_restriction_for_the_other_reader() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "disallowedTools: Bash"));
    assert_eq!(scene.report(1, "migrate --to qwen --in-place"), ["failed widened"]);
}

#[test]
fn unsafe_fixes_are_reported() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "allowed-tools: Read"));
    assert!(
        scene
            .run(0, "migrate --to qwen --unsafe-fixes --strict")
            .out
            .contains("fixed: Claude Code ignores `allowed-tools`")
    );
}

#[test]
fn a_numbered_name_stays_with_its_agent() {
    let (scene, line) = (Scene::new(), "convert --from claude --to qwen in -o out");
    for (file, name) in [("b", "tea-maker"), ("c", "Tea Maker"), ("d", "tea maker"), ("a", "Tea  Maker")] {
        scene.write(&format!("in/{file}.md"), agent(name, ""));
        assert!(!scene.run(0, line).out.contains("updated"), "{file}");
    }
    let names =
        ["a", "b", "c", "d"].map(|file| scene.read(&format!("out/{file}.md")).lines().nth(1).unwrap().to_owned());
    assert_eq!(names, ["name: tea-maker-4", "name: tea-maker", "name: tea-maker-2", "name: tea-maker-3"]);
}

#[test]
fn a_new_folder_with_many_files_is_whole_and_can_be_taken_back() {
    let scene = Scene::new();
    for index in 0..200 {
        scene.write(&format!("in/{}/agent-{index}.md", index % 2), agent(&format!("agent-{index}"), ""));
    }
    let before = scene.state();
    scene.run(0, "convert --from qwen --to claude in -o deep/out");
    assert_eq!(scene.files("deep").len(), 200);
    assert!(scene.read("deep/out/1/agent-7.md").contains("Work as agent-7"));
    scene.run(0, "undo");
    assert!(scene.state() == before && !scene.path("deep").exists());
}
