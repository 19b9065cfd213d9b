//! Tables that users wrote for 0.1.0 still load, and mean what they meant.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};
use crate::{assert_includes, find, has_code, shown};

const FILE: &str = ".orchard/agents/a.md";

/// A project with the tables of the made-up host Orchard.
fn project() -> Scene {
    let scene = Scene::new();
    scene.copy("tests/release/frozen/tables", "tables");
    scene
}

/// An agent file for Orchard.
fn orchard_agent(name: &str, lines: &str) -> String {
    agent(name, lines).replacen("name:", "id:", 1).replacen("description:", "summary:", 1)
}

/// Asserts that `check` has a diagnostic with this code for a file of Orchard.
#[track_caller]
fn assert_finds(text: &str, code: &str) {
    let report = project().write(FILE, text).json(1, "check --strict --mappings tables");
    assert!(has_code(&report, code), "{text}\n{report:#}");
}

#[test]
fn an_agent_goes_to_the_new_host_and_back() {
    let lines =
        "tools: Read, Bash\ndisallowedTools: Write\nmodel: haiku\npermissionMode: plan\nmaxTurns: 3\neffort: low";
    let (scene, source) = (project(), agent("aa", lines));
    scene.write(".claude/agents/a.md", &source).run(0, "migrate --to orchard --mappings tables");
    let tools = json!({"allow": ["peek", "run"], "deny": ["jot"], "confirm": ["run"]});
    assert_includes(
        &shown(&scene, "aa --host orchard --mappings tables"),
        json!({"tools": tools, "model": "pip", "mode": "think", "max_turns": 3, "fields": {"zeal": "low"}}),
    );
    assert!(scene.read(FILE).contains("\nmay: peek, run\n"));
    assert_eq!(scene.run(0, &format!("convert {FILE} --to claude --mappings tables")).out, source);
}

#[test]
fn the_rows_say_how_the_host_reads_a_file() {
    for (lines, expected) in [
        ("may: look", json!({"tools": {"allow": ["peek"]}})),
        ("may: peer run(ls)", json!({"tools": {"allow": ["peek", "run"]}})),
        ("may: []", json!({"tools": {"granted": []}})),
        ("may: peek, squint", json!({"tools": {"granted": ["peek"], "conditional": ["squint"]}})),
        ("may: peek, watch\nnever: run", json!({"tools": {"granted": ["peek"]}})),
        ("may: peek\nladder: tall", json!({"tools": {"granted": ["peek", "pick"]}})),
        ("trust: wary", json!({"mode": "careful"})),
        ("steps: 4 or so", json!({"max_turns": 4})),
        ("steps: 4\nlimits: {steps: '2'}", json!({"max_turns": 2})),
        ("season: Fall", json!({"fields": {"season": "autumn"}})),
        ("zeal: 7\nminutes: 1.5\nglass: true", json!({"fields": {"zeal": 7, "minutes": 1.5, "glass": true}})),
        ("crafts: a, b", json!({"fields": {"crafts": ["a", "b"]}})),
        ("brain: trunk", json!({"resolved_model": "apple-trunk-2"})),
    ] {
        let scene = project();
        scene.write(FILE, orchard_agent("aa", lines));
        assert_includes(&shown(&scene, "aa --host orchard --parent-model apple-pip-2 --mappings tables"), expected);
    }
}

#[test]
fn the_rows_and_sections_say_what_check_finds() {
    project().write(FILE, orchard_agent("aa", "") + "${weather}").run(0, "check --strict --mappings tables");
    for (lines, code) in [
        ("steps: 4", "deprecated"),
        ("may: peer", "deprecated"),
        ("season: any", "deprecated"),
        ("may: peek, glance", "ignored-tool"),
        ("may: peek, sell", "ignored-tool"),
        ("season: winter", "ignored-value"),
        ("brain: claude-opus-4-1", "unserved-model"),
        ("baskets: 1", "host-skips"),
        ("owner: me", "host-skips"),
        ("ladder: not: yaml", "host-skips"),
    ] {
        assert_finds(&orchard_agent("aa", lines), code);
    }
    assert_finds(&(orchard_agent("aa", "") + "${rain}"), "dispatch-fails");
    assert_finds(&(orchard_agent("aa", "") + &"long ".repeat(500)), "host-skips");
}

#[test]
fn the_rules_for_names_change_a_name() {
    for name in ["a", "much-too-long-a-name", "a.b", "ab_", "root", "stump"] {
        let scene = project();
        let report =
            scene.write(".claude/agents/a.md", agent(name, "")).json(0, "migrate --to orchard --mappings tables");
        assert!(has_code(&report, "name-changed"), "{name}");
    }
}

#[test]
fn the_files_section_says_where_agents_lie() {
    let scene = project();
    for path in [".orchard/agents/deep/a.md", "~/.orchard/agents/a.md"] {
        scene.write(path, orchard_agent("aa", ""));
    }
    let agents = &scene.json(0, "list --host orchard --mappings tables")["agents"];
    find(agents, json!({"name": "aa", "level": "project", "state": "loaded"}));
    find(agents, json!({"name": "aa", "level": "user", "state": "shadowed"}));
    find(agents, json!({"name": "gardener", "level": "built-in"}));

    let mut command =
        scene.write("~/.claude/agents/b.md", agent("bb", "")).command("migrate --to orchard --mappings tables");
    assert!(command.env("ORCHARD_HOME", scene.path("~/moved")).output().unwrap().status.success());
    assert_eq!(scene.files("~/moved/agents"), ["b.md"]);
}

#[test]
fn transports_reshape_a_server() {
    let scene = project();
    scene.write(".claude/agents/a.md", agent("aa", "mcpServers:\n  - web: {type: http, url: 'https://example.com'}"));
    scene.run(0, "migrate --to orchard --mappings tables");
    let server = &shown(&scene, &format!("{FILE} --mappings tables"))["fields"]["helpers"]["web"];
    assert_includes(server, json!({"type": "web", "address": "https://example.com"}));
}

#[test]
fn the_vocabulary_says_what_a_loss_weighs_and_which_mode_stands_in() {
    let migrate = "migrate --from orchard --to claude --mappings tables";
    for (lines, exit_code, code) in
        [("baskets: 3", 0, "limit-lost"), ("glass: true", 1, "widened"), ("season: spring", 0, "field-dropped")]
    {
        assert!(has_code(&project().write(FILE, orchard_agent("aa", lines)).json(exit_code, migrate), code), "{lines}");
    }
    let scene = project();
    scene.write(FILE, orchard_agent("aa", "trust: free")).run(0, migrate);
    assert_eq!(shown(&scene, "aa --host claude --mappings tables")["mode"], "acceptEdits");
}

#[test]
fn the_other_values_of_each_choice_load_too() {
    for (old, new) in [
        ("fences = \"exact\"", "fences = \"any-hyphens\""),
        ("invalid_yaml = \"skip\"", "invalid_yaml = \"quote-values\""),
        ("invalid_yaml = \"skip\"", "invalid_yaml = \"line-by-line\""),
        ("unknown_keys = \"skip\"", "unknown_keys = \"ignore\""),
        ("unknown_keys = \"skip\"", "unknown_keys = \"unsafe\""),
        ("lists = \"comma\"", "lists = \"block\""),
        ("empty = \"none\"", "empty = \"all\""),
        ("empty = \"none\"", "empty = \"unknown\""),
        ("shape = \"map\"", "shape = \"list\""),
        ("kind = \"extension\"", "kind = \"plugin\""),
        ("guest = false", "guest = true"),
        // The file's name then serves as the id.
        ("id = \"orchard\"", ""),
    ] {
        let scene = project();
        scene.write("a.md", agent("aa", "tools: Read")).edit("tables/orchard.toml", old, new);
        let result = scene.run(0, "convert a.md --from claude --to orchard --mappings tables").out;
        assert!(result.contains("peek"), "{new}\n{result}");
    }
}

#[test]
fn a_table_may_name_every_word_of_the_built_in_vocabulary() {
    let rows = |key: &str, meaning: &str, words: &str| {
        let row = |word| format!("{{ {key} = 'own-{word}', {meaning} = '{word}' }}");
        words.split_whitespace().map(row).collect::<Vec<_>>().join(", ")
    };
    let abilities = "read write edit notebook list glob grep shell monitor fetch search delegate skill list-skills \
        lsp find-tools read-resources report";
    let roles = "name description turn-limit time-limit worktree container memory executor observer observer-message \
        observe-subagents background color compaction effort experimental initial-prompt omit-context skills";
    let table = format!(
        "title = 'Wordy'\nfields = [{}]\ntools = [{}]\nmodes = [{}]",
        rows("key", "role", roles),
        rows("name", "ability", abilities),
        rows("name", "means", "plan refuse ask ask-parent edit classify bypass"),
    );
    let report = Scene::new().write("tables/wordy.toml", table).json(0, "mappings --from wordy --mappings tables");
    find(&report["mappings"], json!({"to": "qwen", "name": "own-glob", "becomes": ["glob"]}));
}

/// What Qwen Code gets for an agent with these lines, once `overlay` has changed its table.
#[track_caller]
fn in_changed_qwen(overlay: &str, name: &str, lines: &str) -> Value {
    let scene = Scene::new();
    scene.write("tables/mine.toml", format!("id = 'qwen'\n{overlay}")).write(".claude/agents/a.md", agent(name, lines));
    scene.run(0, "migrate --to qwen --mappings tables");
    shown(&scene, ".qwen/agents/a.md --mappings tables")
}

#[test]
fn an_overlay_adds_rows_and_replaces_those_of_the_same_name() {
    let overlay = "tools = [{ name = 'web_fetch', offered = 'never' }, { name = 'browse', ability = 'fetch' }]";
    assert_eq!(
        in_changed_qwen(overlay, "aa", "tools: Read, WebFetch")["tools"]["allow"],
        json!(["read_file", "browse"])
    );
}

#[test]
fn an_overlay_replaces_a_whole_section() {
    // The built-in section reserves `main`.
    assert_ne!(in_changed_qwen("", "main", "")["name"], "main");
    assert_eq!(in_changed_qwen("[names]\nmax_length = 9", "main", "")["name"], "main");
}

#[test]
fn an_overlay_of_the_files_section_moves_a_host() {
    let scene = Scene::new();
    scene.write("tables/qwen.toml", "[files]\nfolder = '.fork'\nlevels = ['project', 'user']");
    scene.write(".claude/agents/a.md", agent("aa", "")).write("~/.claude/agents/b.md", agent("bb", ""));
    scene.run(0, "migrate --to qwen --mappings tables");
    assert_eq!([scene.files(".fork/agents"), scene.files("~/.fork/agents")], [["a.md"], ["b.md"]]);
}
