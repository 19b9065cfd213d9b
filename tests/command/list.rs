//! `list`, `show` and `claude-json`.

use serde_json::{Value, json};

use crate::scene::{Scene, agent, snapshot};

#[test]
fn list_says_what_loads_and_why_the_rest_does_not() {
    let scene = Scene::new();
    scene
        .write(".claude/agents/a.md", agent("aa", "tools: Read, Grep, Glob, Bash\nmodel: opus"))
        .write(".claude/agents/b.md", agent("Plan", "disallowedTools: Bash"));
    scene.write(".claude/agents/broken.md", "---\nname: broken\n---\n").write(".qwen/agents/a.md", agent("aa", ""));
    snapshot("list-all", &scene.run(0, "list").shown());
    let text = scene.run(0, "list --host claude").shown();
    let project = dunce::canonicalize(scene.path("")).unwrap().to_string_lossy().replace('\\', "/");
    snapshot("list-claude", &text.replace(&format!("{project}/"), ""));

    scene
        .write("~/.claude/agents/a.md", agent("aa", ""))
        .write("flag.json", r#"{"aa": {"description": "d", "prompt": "p"}}"#);
    let list = scene.json(0, "list --host claude --agents flag.json");
    let of_aa = list["agents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["name"] == "aa")
        .map(|entry| json!([entry["level"], entry["state"]]));
    assert_eq!(of_aa.collect::<Value>(), json!([["flag", "loaded"], ["project", "shadowed"], ["user", "shadowed"]]));
}

#[test]
fn show_finds_a_name_however_it_is_typed() {
    let scene = Scene::new();
    scene.write(
        ".claude/agents/a.md",
        agent("test-engineer", "tools: Read, Bash, LSP\ndisallowedTools: Bash\nmaxTurns: '4'\nmemory: user"),
    );
    snapshot("show", &scene.run(0, "show Ｔest_Engineer").shown());
    scene.write(".claude/agents/b.md", agent("Test Engineer", ""));
    assert_eq!(scene.json(0, "show test-engineer")["agent"]["max_turns"], 4);
    assert!(scene.run(1, "show testengineer").err.contains("`test-engineer` or `Test Engineer`"));
    assert!(scene.run(1, "show nobody").err.contains("`test-engineer`"));
}

#[test]
fn show_resolves_elftias_aliases_and_says_which_tools_ask() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "tools: [Read, Bash]\nmodel: haiku"));
    let shown = scene.json(0, "show aa --host elftia --parent-model claude-sonnet-4-6");
    assert_eq!(
        (&shown["agent"]["resolved_model"], &shown["agent"]["tools"]["confirm"]),
        (&json!("claude-haiku-4-6"), &json!(["Bash"]))
    );
}

#[test]
fn agents_become_one_object_with_strict_types_and_back() {
    let scene = Scene::new();
    scene.write(".qwen/agents/a.md", agent("aa", "tools: read_file\nmaxTurns: '4'\nrunConfig: {max_time_minutes: 1}"));
    let run = scene.run(0, "convert --to claude-json .qwen/agents");
    let expected =
        json!({"aa": {"description": "Is aa.", "tools": ["Read"], "maxTurns": 4, "prompt": "Work as aa would."}});
    assert_eq!(serde_json::from_str::<Value>(&run.out).unwrap(), expected);
    assert!(run.err.contains("final"));

    scene
        .write("agents.json", run.out.replace("\"aa\"", "\"../a a\""))
        .run(0, "convert --from claude-json --to claude agents.json -o out");
    assert_eq!(
        scene.read("out/a-a.md"),
        "---\nname: \"../a a\"\ndescription: Is aa.\ntools: Read\nmaxTurns: 4\n---\n\nWork as aa would.\n"
    );
}

#[test]
fn names_that_differ_only_in_case_are_both_listed_where_one_runs_for_both() {
    let scene = Scene::new();
    let list = scene.write(".qwen/agents/a.md", agent("explore", "")).json(0, "list --host qwen");
    let built_in = list["agents"].as_array().unwrap().iter().find(|entry| entry["name"] == "Explore").unwrap();
    assert!(built_in["state"] == "loaded" && built_in["reason"].as_str().unwrap().contains("runs in its place"));
}

#[test]
fn a_plugins_agent_whose_frontmatter_is_beyond_repair_has_all_tools() {
    let scene = Scene::new();
    scene.write("kit/agents/odd.md", "---\nname: named\ntools: Read\n  - [x\n\"open\n---\nWork.\n");
    let shown = scene.json(0, "show kit:odd --host claude --plugin-dir kit");
    assert_eq!(shown["agent"]["tools"]["allow"], Value::Null);
    assert_eq!(shown["agent"]["prompt"].as_str().map(str::trim), Some("Work."));
}
