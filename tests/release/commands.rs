//! Each command, flag and value of a flag, with its meaning and its exit code.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};
use crate::{assert_includes, each, find, has_code, shown};

const SOURCE: &str = ".claude/agents/a.md";

/// The commands that share the flags for converting and previewing, each with the file that it writes.
const CONVERSIONS: [(&str, &str); 3] = [
    ("convert .claude/agents --to qwen -o out", "out/a.md"),
    ("migrate --to qwen", ".qwen/agents/a.md"),
    ("import plugin -o out", "out/agents/a.md"),
];

/// A project with one agent for Claude Code, which has these lines, and a plugin with the same agent.
fn project(lines: &str) -> Scene {
    let scene = Scene::new();
    scene.write(SOURCE, agent("aa", lines)).write("plugin/agents/a.md", agent("aa", lines));
    scene
}

#[track_caller]
fn in_qwen(scene: &Scene, path: &str) -> Value {
    shown(scene, &format!("{path} --host qwen"))
}

#[test]
fn each_host_converts_to_each_other() {
    let hosts = [("claude", "Agent"), ("qwen", "agent"), ("elftia", "spawn_agent")];
    for (from, tool) in hosts {
        for (to, counterpart) in hosts.into_iter().filter(|(to, _)| *to != from) {
            let scene = Scene::new();
            scene.write("a.md", agent("aa", &format!("tools: [{tool}]")));
            scene.run(0, &format!("convert a.md --from {from} --to {to} --output out"));
            assert_eq!(shown(&scene, &format!("out/a.md --host {to}"))["tools"]["allow"], json!([counterpart]));
        }
    }
}

#[test]
fn convert_takes_files_folders_and_globs() {
    for paths in ["team/a.md team/b.md", "team", "team/*.md"] {
        let scene = Scene::new();
        scene.write("team/a.md", agent("aa", "")).write("team/b.md", agent("bb", ""));
        scene.run(0, &format!("convert {paths} --from claude --to qwen -o out"));
        assert_eq!(scene.files("out"), ["a.md", "b.md"]);
    }
}

#[test]
fn one_result_goes_to_standard_output_and_its_report_to_standard_error() {
    let scene = project("model: sonnet");
    for (path, input) in [(SOURCE, String::new()), ("-", scene.read(SOURCE))] {
        let run = scene.pipe(&format!("convert {path} --from claude --to qwen --no-record"), &input);
        assert_eq!((run.code, run.out), (0, agent("aa", "model: inherit")));
        assert!(run.err.contains("model-replaced"), "{}", run.err);
    }
}

#[test]
fn claude_json_is_a_target_and_a_source() {
    let scene = project("tools: Read");
    let object = scene.run(0, "convert .claude/agents --to claude-json").out;
    assert_includes(
        &serde_json::from_str(&object).unwrap(),
        json!({"aa": {"description": "Is aa.", "tools": ["Read"]}}),
    );
    scene.write("agents.json", object).run(0, "convert agents.json --from claude-json --to qwen -o .qwen/agents");
    assert_eq!(shown(&scene, "aa --host qwen")["tools"]["allow"], json!(["read_file"]));
}

#[test]
fn in_place_replaces_the_source() {
    for command in ["convert .claude/agents", "migrate"] {
        let scene = project("tools: Agent");
        scene.run(0, &format!("{command} --to elftia --in-place"));
        assert_eq!(shown(&scene, "aa --host elftia")["tools"]["allow"], json!(["spawn_agent"]));
    }
}

#[test]
fn scope_picks_the_levels_and_each_agent_stays_at_its_own() {
    for (flag, expected) in
        [("", (1, 1)), (" --scope all", (1, 1)), (" --scope project", (1, 0)), (" --scope user", (0, 1))]
    {
        let scene = project("");
        scene.write("~/.claude/agents/b.md", agent("bb", "")).run(0, &format!("migrate --to qwen{flag}"));
        assert_eq!((scene.files(".qwen/agents").len(), scene.files("~/.qwen/agents").len()), expected, "{flag}");
    }
}

#[test]
fn migrate_gathers_into_one_folder_from_the_host_that_is_named() {
    let scene = project("");
    scene.write("~/.claude/agents/b.md", agent("bb", "")).write(".qwen/agents/q.md", agent("qq", ""));
    scene.run(0, "migrate --to elftia -o one");
    scene.run(0, "migrate --to elftia --from qwen --output two");
    scene.run(0, "migrate --to claude -o three");
    assert_eq!(scene.files("one"), ["a.md", "b.md"]);
    assert_eq!(scene.files("two"), ["q.md"]);
    assert_eq!(scene.files("three"), ["q.md"]);
}

#[test]
fn variables_move_the_folders_of_the_user() {
    let scene = Scene::new();
    let mut command = scene.write("~/one/agents/a.md", agent("aa", "")).command("migrate --to qwen");
    command.env("CLAUDE_CONFIG_DIR", scene.path("~/one")).env("QWEN_HOME", scene.path("~/two"));
    assert!(command.output().unwrap().status.success());
    assert_eq!(scene.files("~/two/agents"), ["a.md"]);
}

#[test]
fn a_preview_writes_nothing_and_only_check_fails() {
    for command in CONVERSIONS.map(|(command, _)| command).into_iter().chain(["upgrade"]) {
        let scene = project("tools: Task");
        let before = scene.state();
        scene.run(0, &format!("{command} --dry-run"));
        let diff = scene.run(0, &format!("{command} --diff")).out;
        assert!(diff.contains("\n-tools: Task\n+tools:"), "{diff}");
        scene.run(1, &format!("{command} --check"));
        assert_eq!(scene.state(), before, "{command}");
        scene.run(0, command);
        scene.run(0, &format!("{command} --check"));
    }
}

#[test]
fn model_chooses_by_word_or_family_and_can_be_repeated() {
    for (command, result) in CONVERSIONS {
        for model in ["sonnet", "claude-sonnet-4-6"] {
            let scene = project(&format!("model: {model}"));
            scene.run(0, &format!("{command} --model sonnet=middle --model opus=large"));
            assert_eq!(in_qwen(&scene, result)["model"], "middle", "{command}");
        }
    }
}

#[test]
fn strict_writes_no_file_that_has_a_loss() {
    for (command, result) in CONVERSIONS {
        let scene = project("model: sonnet");
        scene.run(1, &format!("{command} --strict"));
        assert!(!scene.path(result).exists(), "{command}");
        scene.run(0, &format!("{command} --strict --ignore model-replaced"));
        assert!(scene.path(result).exists(), "{command}");
    }
}

#[test]
fn force_overwrites_a_conflict_and_keeps_a_backup() {
    for (command, result) in CONVERSIONS {
        let (scene, other) = (project("tools: Read"), agent("aa", "tools: [glob]"));
        assert!(has_code(&scene.write(result, &other).json(1, command), "conflict"), "{command}");
        assert_eq!(scene.read(result), other);
        scene.run(0, &format!("{command} --force"));
        assert_eq!(in_qwen(&scene, result)["tools"]["allow"], json!(["read_file"]));
        assert_eq!(scene.read(&format!("{result}.bak")), other);
    }
}

#[test]
fn no_record_leaves_the_record_out() {
    for (command, result) in CONVERSIONS {
        for (flag, has_record) in [("", true), (" --no-record", false)] {
            let scene = project("tools: Read");
            scene.run(0, &format!("{command}{flag}"));
            assert_eq!(scene.read(result).contains("# agentconv"), has_record, "{command}{flag}");
        }
    }
}

#[test]
fn unsafe_fixes_apply_what_was_meant_before_converting() {
    for (command, result) in CONVERSIONS {
        for (flag, tools) in [("", json!(["read_file"])), (" --unsafe-fixes", json!(["read_file", "edit"]))] {
            let scene = project("tools: Read, MultiEdit");
            scene.run(0, &format!("{command}{flag}"));
            assert_eq!(in_qwen(&scene, result)["tools"]["allow"], tools, "{command}{flag}");
        }
    }
}

#[test]
fn a_widened_agent_is_written_only_with_allow_widening() {
    for command in ["convert .qwen/agents --to claude -o .claude/agents", "migrate --to claude"] {
        let scene = Scene::new();
        scene.write(".qwen/agents/a.md", agent("aa", "executionBackend: container"));
        assert!(has_code(&scene.json(1, command), "widened"));
        assert!(!scene.path(".claude/agents/a.md").exists());
        scene.run(0, &format!("{command} --allow-widening"));
        assert!(scene.path(".claude/agents/a.md").exists());
    }
}

#[test]
fn import_takes_allow_widening() {
    // Qwen Code has no hooks of this type, so the guard is lost.
    let guard = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "agent", "prompt": "Is it safe?"}]}]}});
    let scene = Scene::new();
    scene.write("plugin/agents/a.md", agent("aa", "")).write("plugin/hooks/hooks.json", guard.to_string());
    assert!(has_code(&scene.json(1, "import plugin -o out"), "widened"));
    scene.run(0, "import plugin -o out --allow-widening");
    assert!(scene.path("out/qwen-extension.json").exists());
}

#[test]
fn import_takes_all_plugins_of_a_marketplace_or_those_that_are_named() {
    let (scene, names) = (Scene::new(), ["one", "two", "three"]);
    let plugins = names.map(|name| json!({"name": name, "source": format!("./{name}")}));
    let market = json!({"name": "market", "owner": {"name": "Someone"}, "plugins": plugins});
    scene.write("market/.claude-plugin/marketplace.json", market.to_string());
    for name in names {
        scene.write(&format!("market/{name}/agents/{name}.md"), agent(name, ""));
    }
    let imported = |folder| names.map(|name| scene.path(&format!("{folder}/{name}/qwen-extension.json")).exists());
    scene.run(0, "import market --output all");
    assert_eq!(imported("all"), [true, true, true]);
    scene.run(0, "import market -o some --plugin one --plugin three");
    assert_eq!(imported("some"), [true, false, true]);
}

#[test]
fn root_stands_for_the_folder_of_the_plugin_in_a_prompt() {
    let scene = Scene::new();
    scene.write("plugin/agents/a.md", agent("aa", "") + "Read ${CLAUDE_PLUGIN_ROOT}/notes.txt first.\n");
    scene.write("plugin/notes.txt", "Notes.").run(0, "import plugin -o out --root /opt/kit");
    assert!(scene.read("out/agents/a.md").contains("Read /opt/kit/notes.txt first."));
}

#[test]
fn check_fails_on_an_error_and_with_strict_on_a_warning() {
    for (lines, usual, strict) in [("tools: Read", 0, 0), ("tools: Task", 0, 1), ("allowed-tools: Read", 1, 1)] {
        let scene = project(lines);
        scene.run(usual, "check");
        scene.run(strict, "check --strict");
    }
}

#[test]
fn check_and_upgrade_take_paths_and_a_host() {
    let scene = Scene::new();
    scene.write("team/a.md", agent("aa", "tools: [Task]"));
    assert!(has_code(&scene.json(0, "check team --host claude"), "deprecated"));
    assert!(has_code(&scene.json(0, "check team/a.md --host elftia"), "ignored-tool"));
    scene.run(0, "upgrade team/*.md --host qwen");
    assert_eq!(scene.read("team/a.md"), agent("aa", "tools: [agent]"));
}

#[test]
fn upgrade_makes_unsafe_fixes_only_when_asked() {
    let scene = project("tools: Task, MultiEdit");
    scene.run(0, "upgrade");
    assert_eq!(scene.read(SOURCE), agent("aa", "tools: Agent, MultiEdit"));
    scene.run(0, "upgrade --unsafe-fixes");
    assert_eq!(scene.read(SOURCE), agent("aa", "tools: Agent, Edit"));
}

#[test]
fn list_takes_all_hosts_or_one() {
    let scene = project("");
    scene.write(".qwen/agents/q.md", agent("quince", ""));
    let all = scene.json(0, "list");
    for (host, name) in [("claude", "aa"), ("qwen", "quince"), ("elftia", "aa")] {
        find(&all["agents"], json!({"host": host, "name": name}));
    }
    assert!(each(&scene.json(0, "list --host qwen")["agents"], "host").iter().all(|&host| host == "qwen"));
    assert!(scene.run(0, "list").out.contains("quince"));
}

#[test]
fn list_and_show_take_the_flags_of_a_session() {
    let (scene, object) = (Scene::new(), json!({"given": {"description": "Given.", "prompt": "Work."}}).to_string());
    scene.write("agents.json", &object).write("kit/agents/a.md", agent("aa", ""));
    for (flag, name, level) in [
        (format!("--agents {object}"), "given", "flag"),
        ("--agents agents.json".to_owned(), "given", "flag"),
        ("--plugin-dir kit".to_owned(), "kit:aa", "plugin"),
    ] {
        find(&scene.json(0, &format!("list --host claude {flag}"))["agents"], json!({"name": name, "level": level}));
        assert_eq!(shown(&scene, &format!("{name} {flag}"))["level"], level);
    }
}

#[test]
fn show_finds_a_name_loosely_and_resolves_the_model() {
    let scene = Scene::new();
    scene.write(SOURCE, agent("test-engineer", "model: haiku"));
    assert_eq!(shown(&scene, "Test_Engineer")["name"], "test-engineer");
    let agent = shown(&scene, "test-engineer --host elftia --parent-model claude-sonnet-4-6");
    assert_includes(&agent, json!({"host": "elftia", "resolved_model": "claude-haiku-4-6"}));
    assert!(scene.run(0, &format!("show {SOURCE}")).out.contains("test-engineer"));
    scene.run(1, "show nobody");
}

#[test]
fn mappings_takes_a_source_and_a_target() {
    let scene = Scene::new();
    let rows = &scene.json(0, "mappings --from qwen --to elftia")["mappings"];
    assert!(each(rows, "from").iter().all(|&host| host == "qwen"));
    assert!(each(rows, "to").iter().all(|&host| host == "elftia"));
    find(rows, json!({"name": "read_file", "becomes": ["Read"]}));
    assert!(scene.run(0, "mappings").out.contains("run_shell_command"));
}

#[test]
fn explain_takes_one_code_or_none() {
    let scene = Scene::new();
    for spelling in ["tool-dropped", "TOOL_DROPPED"] {
        assert_eq!(each(&scene.json(0, &format!("explain {spelling}"))["codes"], "code"), ["tool-dropped"]);
    }
    assert!(scene.run(0, "explain").out.contains("tool-dropped"));
}

#[test]
fn there_are_completions_for_five_shells() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(Scene::new().run(0, &format!("completions {shell}")).out.contains("allow-widening"), "{shell}");
    }
}

#[test]
fn there_is_help_and_a_version() {
    let scene = Scene::new();
    for line in ["--help", "-h", "help", "help migrate", "migrate --help"] {
        assert!(scene.run(0, line).out.contains("--output-format"), "{line}");
    }
    for line in ["--version", "-V"] {
        assert!(scene.run(0, line).out.contains(env!("CARGO_PKG_VERSION")), "{line}");
    }
}

#[test]
fn color_is_for_terminals_unless_it_is_asked_for() {
    let scene = project("tools: Task");
    for (when, has_color) in [("always", true), ("never", false), ("auto", false)] {
        assert_eq!(scene.run(0, &format!("check --color {when}")).out.contains('\u{1b}'), has_color, "{when}");
    }
}

#[test]
fn quiet_reports_only_errors() {
    let scene = project("tools: Task");
    scene.write(".claude/agents/b.md", agent("bb", "allowed-tools: Read"));
    assert!(scene.run(1, "check --output-format text").out.contains("deprecated"));
    for flag in ["-q", "--quiet"] {
        let report = scene.run(1, &format!("check {flag}")).out;
        assert!(report.contains("void-restriction") && !report.contains("deprecated"), "{report}");
    }
}

#[test]
fn verbose_names_every_file_of_a_batch() {
    let (scene, names) = (Scene::new(), Vec::from_iter((10..50).map(|number| format!("agent{number}"))));
    for name in &names {
        scene.write(&format!(".claude/agents/{name}.md"), agent(name, "model: sonnet"));
    }
    for flag in ["-v", "--verbose"] {
        let report = scene.run(0, &format!("{flag} migrate --to qwen --dry-run")).out;
        assert!(names.iter().all(|name| report.contains(name)), "{report}");
    }
}

#[test]
fn ignore_switches_codes_off() {
    let scene = project("tools: Task, MultiEdit");
    scene.run(1, "check --strict --ignore deprecated");
    scene.run(0, "check --strict --ignore deprecated,ignored-tool");
    scene.run(0, "check --strict --ignore deprecated --ignore ignored-tool");
}

#[test]
fn one_bad_file_fails_the_run_and_stops_no_other() {
    let scene = project("");
    scene.write(".claude/agents/0.md", b"---\nname: \xff\n---\n").run(1, "migrate --to qwen");
    assert_eq!(scene.files(".qwen/agents"), ["a.md"]);
}

#[test]
fn a_wrong_call_exits_with_2_and_writes_nothing() {
    let scene = project("");
    let before = scene.state();
    for line in [
        "no-such-command",
        "check --no-such-flag",
        "check --ignore no-such-code",
        "check --config no-such-file.toml",
        "check --mappings no-such-folder",
        "check --quiet --verbose",
        "convert .claude/agents",
        "migrate --to no-such-host",
        "migrate --to qwen --from qwen",
        "migrate --to qwen --model sonnet",
        "migrate --to qwen -o out --in-place",
        "migrate --to elftia",
        "import plugin -o out --root relative",
    ] {
        assert!(!scene.run(2, line).err.is_empty(), "{line}");
    }
    assert_eq!(scene.state(), before);
}
