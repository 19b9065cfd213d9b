//! Hosts and tools that come from a user's tables.

use crate::scene::{Scene, agent};

const ORCHARD: &str = r#"
id = "orchard"
title = "Orchard"
fields = [{ key = "id", role = "name" }, { key = "summary", role = "description" }, { key = "may", role = "tools" }]
tools = [{ name = "peek", ability = "read" }, { name = "run", ability = "shell" }]
[files]
folder = ".orchard"
levels = ["project", "user"]
[syntax]
unknown_keys = "skip"
"#;

#[test]
fn a_fourth_host_needs_only_a_table() {
    let (scene, source) = (Scene::new(), agent("aa", "disallowedTools: Bash\nowner: me"));
    scene.write("tables/orchard.toml", ORCHARD).write(".claude/agents/a.md", &source);
    assert_eq!(scene.report(0, "migrate --to orchard --mappings tables"), ["created tool-list-fixed field-dropped"]);
    assert!(
        scene.read(".orchard/agents/a.md").starts_with("---\nid: aa\nsummary: Is aa.\nmay:\n  - peek\n# agentconv")
    );
    assert_eq!(scene.run(0, "convert .orchard/agents/a.md --to claude --mappings tables").out, source);
    scene.edit(".orchard/agents/a.md", "may:", "owner: me\nmay:");
    assert_eq!(scene.report(1, "check .orchard --mappings tables"), ["failed host-skips"]);
}

#[test]
fn a_bad_table_is_refused_with_its_file_and_row() {
    let scene = Scene::new();
    let error = scene
        .write("tables/orchard.toml", ORCHARD.replace("\"shell\"", "\"shel\""))
        .run(2, "mappings --mappings tables")
        .err;
    assert!(error.contains("orchard.toml") && error.contains("row `run`"), "{error}");
}
