//! Names that change in an import, and the texts that use them.

use serde_json::{Value, json};

use super::{IMPORT, MANIFEST, manifest, without_record};
use crate::scene::{Scene, agent};

/// Two plugins that each have the agent `fox`, the command `go` and the server `db`.
fn write_market(scene: &Scene) {
    let plugins = ["one", "two"].map(|name| json!({"name": name, "source": format!("./{name}")}));
    scene.write("market/.claude-plugin/marketplace.json", json!({"name": "m", "plugins": plugins}).to_string());
    for name in ["one", "two"] {
        scene.write(
            &format!("market/{name}/agents/fox.md"),
            agent("fox", &format!("tools: mcp__plugin_{name}_db__ask")),
        );
        scene.write(&format!("market/{name}/commands/go.md"), "Ask one:fox and two:fox, or the `fox` agent. Then /go.");
        scene.write(&format!("market/{name}/.mcp.json"), r#"{"db": {"command": "db"}}"#);
    }
}

#[test]
fn uses_follow_the_names_of_agents_commands_and_skills() {
    let scene = Scene::new();
    scene.write(MANIFEST, r#"{"name": "kit"}"#).write("plugin/agents/wild/fox.md", agent("Red Fox", ""));
    scene.write("plugin/agents/owl.md", agent("owl", "")).write("plugin/skills/tea/SKILL.md", agent("green-tea", ""));
    scene.write("plugin/commands/git/up.md", "Push.").write("plugin/commands/old.md", "---\nname: newer\n---\nGo.");
    let text = "subagent_type: kit:owl, kit:wild:fox, /kit:git:up, /kit:newer, kit:tea, kit:owlet";
    scene.write("plugin/commands/go.md", text).run(0, IMPORT);
    let expected = "subagent_type: owl, red-fox, /git:up, /old, kit:green-tea, kit:owlet";
    assert_eq!(without_record(&scene, "ext/commands/go.md"), expected);
    assert_eq!(scene.files("ext/commands"), ["git/up.md", "go.md", "old.md"]);
}

#[test]
fn a_matcher_for_agents_takes_the_same_agents() {
    for (matcher, expected) in
        [("kit:Explore", "^(kit-Explore)$"), ("kit:.*", "^(?=(kit-Explore|owl)$).*"), ("Explore", "^(Explore)$")]
    {
        let scene = Scene::new();
        let hooks = json!({"SubagentStop": [{"matcher": matcher, "hooks": [{"type": "command", "command": "x"}]}]});
        scene.write(MANIFEST, json!({"name": "kit", "hooks": hooks}).to_string());
        scene
            .write("plugin/agents/a.md", agent("Explore", ""))
            .write("plugin/agents/b.md", agent("owl", ""))
            .run(0, IMPORT);
        assert_eq!(manifest(&scene)["hooks"]["SubagentStop"][0]["matcher"], expected);
    }
}

#[test]
fn names_that_meet_in_a_marketplace_are_kept_apart() {
    let scene = Scene::new();
    write_market(&scene);
    scene.run(0, "import market -o ext");
    assert_eq!(without_record(&scene, "ext/one/commands/go.md"), "Ask fox and two-fox, or the `fox` agent. Then /go.");
    let second = without_record(&scene, "ext/two/commands/two/go.md");
    assert_eq!(second, "Ask fox and two-fox, or the `two-fox` agent. Then /two:go.");
    for (plugin, name, server) in [("one", "fox", "db"), ("two", "two-fox", "plugin_two_db")] {
        let shown = scene.json(0, &format!("show ext/{plugin}/agents/fox.md"));
        assert_eq!(shown["agent"]["name"], name);
        assert_eq!(shown["agent"]["tools"]["allow"], json!([format!("mcp__{server}__ask")]));
        let manifest: Value = serde_json::from_str(&scene.read(&format!("ext/{plugin}/qwen-extension.json"))).unwrap();
        assert!(manifest["mcpServers"][server].is_object());
    }
    scene.run(0, "import ext/two -o back");
    assert_eq!(scene.read("back/agents/fox.md"), scene.read("market/two/agents/fox.md"));
    assert_eq!(scene.read("back/commands/go.md"), scene.read("market/two/commands/go.md"));
}

#[test]
fn a_plugin_gives_way_to_one_that_was_imported_before() {
    let scene = Scene::new();
    write_market(&scene);
    scene.run(0, "import market -o ext --plugin two");
    scene.run(0, "import market -o ext --plugin one");
    assert!(scene.read("ext/one/agents/fox.md").contains("name: one-fox\n"));
    scene.run(0, "import market -o ext --plugin two --check");
}

#[test]
fn a_command_with_the_name_of_a_built_in_one_keeps_its_prefix() {
    let scene = Scene::new();
    scene.write("plugin/commands/review.md", "Look.").write("plugin/commands/go.md", "Run /plugin:review.");
    assert_eq!(scene.report(0, IMPORT)[..2], ["created", "created name-changed"]);
    assert_eq!(scene.files("ext/commands"), ["go.md", "plugin/review.md"]);
    assert_eq!(without_record(&scene, "ext/commands/go.md"), "Run /plugin:review.");
}

#[test]
fn names_that_mean_something_else_now_are_reported() {
    let scene = Scene::new();
    scene.write("~/.qwen/agents/mine.md", agent("owl", "")).write("plugin/agents/a.md", agent("owl", ""));
    scene
        .write("plugin/agents/b.md", agent("fox", "tools: mcp__db__drop"))
        .write("plugin/.mcp.json", r#"{"db": {"command": "db"}}"#);
    scene.write("plugin/commands/c.md", "Use subagent_type=\"other:elk\".");
    assert_eq!(scene.report(0, IMPORT)[..3], ["created shadowed", "created now-active", "created part-changed"]);
}

#[test]
fn an_old_name_in_a_skills_other_page_is_reported() {
    let scene = Scene::new();
    let page = "# Steps\nStart subagent_type: plugin:fox\n";
    scene.write("plugin/agents/fox.md", agent("fox", "")).write("plugin/skills/tea/SKILL.md", "Read steps.md.");
    let report = scene.write("plugin/skills/tea/steps.md", page).run(0, IMPORT).out;
    assert!(report.contains("steps.md:2:1") && report.contains("should be `Start subagent_type: fox`"), "{report}");
    assert_eq!(scene.read("ext/skills/tea/steps.md"), page);
}

#[test]
fn a_stated_name_neither_doubles_a_prefix_nor_displaces_a_command() {
    let scene = Scene::new();
    for (file, name) in [("skills/tea/SKILL", "plugin:tea"), ("commands/git/up", "git:up"), ("commands/a", "go")] {
        scene.write(&format!("plugin/{file}.md"), agent(name, ""));
    }
    scene.write("plugin/commands/go.md", "Use /plugin:tea, then /plugin:git:up.").run(0, IMPORT);
    assert_eq!(scene.files("ext/commands"), ["a.md", "git/up.md", "go.md"]);
    assert_eq!(without_record(&scene, "ext/commands/go.md"), "Use /plugin:tea, then /git:up.");
    assert!(scene.read("ext/skills/tea/SKILL.md").contains("\nname: tea\n"));
    scene.run(0, "import ext -o back");
    assert_eq!(scene.read("back/skills/tea/SKILL.md"), scene.read("plugin/skills/tea/SKILL.md"));
}

#[test]
fn a_commands_path_counts_for_more_than_anothers_alias() {
    let scene = Scene::new();
    scene.write("plugin/commands/a.md", agent("go", "")).write("plugin/commands/go.md", "Again: /plugin:go");
    scene.run(0, IMPORT);
    assert_eq!(without_record(&scene, "ext/commands/go.md"), "Again: /go");
}
