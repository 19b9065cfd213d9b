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

/// A host that is strict about everything, and keeps its files otherwise than Claude Code does.
const MEADOW: &str = r#"
id = "meadow"
title = "Meadow"
fields = [
  { key = "name", role = "name", optional = true },
  { key = "description", role = "description" },
  { key = "tools", role = "tools" },
]
tools = [{ name = "view", ability = "read" }, { name = "change", ability = "edit", includes = ["write"] }]
files = { folder = ".meadow", user_folder = ".config/meadow", agents_folder = "bots", suffix = ".bot.md", levels = ["project", "user"] }
names = { punctuation = "-", only_lower_case = true }
mcp_names = { prefix = "mcp_", separator = "_", bare_server = false }
tool_lists = { empty = "none", only_lists = true, unknown_tools = "skip", allow_patterns = ["server"] }
"#;

fn with_meadow() -> Scene {
    let scene = Scene::new();
    scene.write("tables/meadow.toml", MEADOW);
    scene
}

#[test]
fn folders_suffix_names_and_mcp_tools_follow_the_table() {
    let (scene, source) = (with_meadow(), agent("CodeReviewer", "tools: Read, mcp__db__query, mcp__web"));
    scene.write("~/.claude/agents/rev.md", &source).run(0, "migrate --to meadow --mappings tables");
    let result = scene.read("~/.config/meadow/bots/rev.bot.md");
    assert!(result.starts_with("---\nname: codereviewer\n"), "{result}");
    assert!(result.contains("tools:\n  - view\n  - mcp_db_query\n  - mcp_web_*\n"), "{result}");
    std::fs::remove_file(scene.path("~/.claude/agents/rev.md")).unwrap();
    scene.run(0, "migrate --from meadow --to claude --mappings tables");
    assert_eq!(scene.read("~/.claude/agents/rev.md"), source);
}

#[test]
fn a_name_comes_from_the_path_where_the_table_allows_it() {
    let scene = with_meadow();
    scene.write(".meadow/bots/mower.bot.md", "---\ndescription: Mows.\n---\nMow the grass.\n");
    assert_eq!(scene.report(0, "check --mappings tables"), ["unchanged"]);
    assert_eq!(scene.json(0, "list --host meadow --mappings tables")["agents"][0]["name"], "mower");
    scene.run(0, "migrate --from meadow --to qwen --mappings tables");
    assert!(scene.read(".qwen/agents/mower.md").contains("\nname: mower\n"));
}

#[test]
fn a_strict_host_skips_what_its_table_says() {
    for (name, lines) in [("aa", "tools: view"), ("aa", "tools: [view, Teleport]"), ("Aa", "")] {
        let scene = with_meadow();
        scene.write(".meadow/bots/a.bot.md", agent(name, lines));
        assert_eq!(scene.report(1, "check --mappings tables"), ["failed host-skips"], "{name} {lines}");
    }
}

#[test]
fn a_second_ability_is_widening() {
    let scene = with_meadow();
    let report = scene
        .write(".claude/agents/a.md", agent("aa", "tools: Read, Edit"))
        .report(1, "migrate --to meadow --mappings tables");
    assert!(report[0].starts_with("failed") && report[0].ends_with("widened"), "{report:?}");
    scene.run(0, "migrate --to meadow --mappings tables --allow-widening");
}

#[test]
fn no_odd_table_lets_a_restriction_go_in_silence() {
    let denying = MEADOW.replace("fields = [", "fields = [{ key = 'deny', role = 'denied-tools' },");
    let denying =
        denying.replace("bare_server = false", "bare_server = true").replace("allow_patterns", "deny_patterns");
    let scene = Scene::new();
    scene.write("tables/meadow.toml", denying).write("a.md", agent("aa", "disallowedTools: mcp__my_db"));
    let result = scene.run(0, "convert a.md --from claude --to meadow --no-record --mappings tables").out;
    assert!(result.contains("\ntools:\n  - view\n  - change\n---"), "`mcp_my_db` would deny one tool: {result}");

    let granting = MEADOW.replace("fields = [", "fields = [{ key = 'color', role = 'color', grants = ['burn'] },");
    scene.write("tables/meadow.toml", granting.replace("tools = [", "tools = [{ name = 'burn' },"));
    scene.write("a.md", agent("aa", "tools: Read\ncolor: red"));
    assert_eq!(scene.report(1, "convert a.md --from claude --to meadow -o out --mappings tables"), ["failed widened"]);

    let with_mode = MEADOW.replace(
        "fields = [",
        "modes = [{ name = 'look', means = 'look' }]\nfields = [{ key = 'mode', role = 'mode' },",
    );
    scene.write("tables/meadow.toml", with_mode).write("tables/vocabulary.toml", "modes = [{ name = 'look' }]");
    let report = scene
        .write("a.md", agent("aa", "mode: look"))
        .report(1, "convert a.md --from meadow --to claude -o out --mappings tables");
    assert_eq!(report, ["failed field-dropped widened"]);
}
