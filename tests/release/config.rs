//! Each key of `agentconv.toml`, and the places where the file is found.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};
use crate::{has_code, shown};

const CONFIG: &str = "agentconv.toml";

/// The model that `migrate` with these flags gives to an agent on `sonnet`.
#[track_caller]
fn chosen_model(scene: &Scene, flags: &str) -> Value {
    scene.write(".claude/agents/a.md", agent("aa", "model: sonnet")).run(0, &format!("migrate --to qwen{flags}"));
    shown(scene, "aa --host qwen")["model"].clone()
}

fn choosing(model: &str) -> String {
    format!("[models]\nsonnet = '{model}'")
}

#[test]
fn ignore_switches_a_code_off() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "tools: Task")).run(1, "check --strict");
    scene.write(CONFIG, "ignore = ['deprecated']").run(0, "check --strict");
}

#[test]
fn exclude_takes_globs_and_one_without_a_slash_matches_at_any_depth() {
    let scene = Scene::new();
    for (path, name) in [("a", "aa"), ("deep/drafts/b", "bb"), ("vendor/c", "cc"), ("deep/vendor/d", "dd")] {
        scene.write(&format!("team/{path}.md"), agent(name, ""));
    }
    scene.write(CONFIG, "exclude = ['drafts', 'team/vendor/**']").run(0, "convert team --from claude --to qwen -o out");
    assert_eq!(scene.files("out"), ["a.md", "d.md"]);
}

#[test]
fn models_are_for_all_targets_or_for_one() {
    for (config, model) in [
        ("[models]\nsonnet = 'any'", "any"),
        ("[models]\nsonnet = 'any'\n[models.qwen]\nsonnet = 'own'", "own"),
        ("[models.elftia]\nsonnet = 'other'", "inherit"),
    ] {
        assert_eq!(chosen_model(Scene::new().write(CONFIG, config), ""), model);
    }
}

#[test]
fn hosts_names_the_host_of_a_folder() {
    let scene = Scene::new();
    scene.write("team/agents/a.md", agent("aa", "")).write("~/mine/a.md", agent("aa", ""));
    scene.write(CONFIG, "[hosts]\n'team/agents' = 'qwen'\n'~/mine' = 'elftia'");
    assert_eq!(shown(&scene, "team/agents/a.md")["host"], "qwen");
    assert_eq!(shown(&scene, "../home/mine/a.md")["host"], "elftia");
}

#[test]
fn tools_adds_rows_with_every_key_of_a_row() {
    let rows = r#"
        [[tools.claude]]
        name = "Diagram"
        ability = "draw"
        aliases = ["Draw"]
        old_names = ["Sketch"]
        hook_names = ["Picture"]
        denied_with = "Write"
        safe = true
        seen = "docs"

        [[tools.claude]]
        name = "Doodle"
        offered = "retired"
        meant = "Diagram"

        [[tools.qwen]]
        name = "draw_diagram"
        ability = "draw"

        [[tools.qwen]]
        name = "draw_anything"
        includes = ["draw"]
        part_of = "write"
    "#;
    let scene = Scene::new();
    scene.write(CONFIG, rows).write(".claude/agents/a.md", agent("aa", "tools: Sketch")).run(0, "migrate --to qwen");
    assert_eq!(shown(&scene, "aa --host qwen")["tools"]["allow"], json!(["draw_diagram"]));
    assert!(has_code(&scene.json(0, "check"), "deprecated"));
}

#[test]
fn the_project_beats_the_user_and_flags_beat_both() {
    let scene = Scene::new();
    assert_eq!(chosen_model(scene.write("~/.config/agentconv/agentconv.toml", choosing("user")), ""), "user");
    assert_eq!(chosen_model(scene.write(CONFIG, choosing("project")), ""), "project");
    assert_eq!(chosen_model(&scene, " --model sonnet=flag"), "flag");
    assert_eq!(chosen_model(scene.write("other.toml", choosing("named")), " --config other.toml"), "named");
    assert_eq!(chosen_model(scene.write("empty.toml", ""), " --config empty.toml"), "inherit");
}

#[test]
fn the_file_is_found_above_the_working_directory_and_in_xdg_config_home() {
    for path in [CONFIG, "~/settings/agentconv/agentconv.toml"] {
        let scene = Scene::new();
        scene.write(path, choosing("found")).write("app/a.md", agent("aa", "model: sonnet"));
        let mut command = scene.command("convert a.md --from claude --to qwen --no-record");
        command.current_dir(scene.path("app")).env("XDG_CONFIG_HOME", scene.path("~/settings"));
        assert_eq!(String::from_utf8(command.output().unwrap().stdout).unwrap(), agent("aa", "model: found"));
    }
}

#[test]
fn an_unknown_key_is_an_error() {
    assert!(Scene::new().write(CONFIG, "no_such_key = 1").run(2, "check").err.contains("no_such_key"));
}
