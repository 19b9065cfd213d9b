//! An extension that 0.1.0 imported can still be brought up to date.
//!
//! `frozen/extension` is what it wrote for `frozen/plugin`. The edits are to a script, since a script is only
//! copied, and a later version may convert the other parts better.

use serde_json::json;

use crate::scene::Scene;
use crate::{assert_includes, each, find, has_code};

const IMPORT: &str = "import plugin -o extension";
const SCRIPT: &str = "plugin/scripts/guard.sh";
const COPY: &str = "extension/scripts/guard.sh";

fn imported() -> Scene {
    let scene = Scene::new();
    scene.copy("tests/release/frozen/plugin", "plugin").copy("tests/release/frozen/extension", "extension");
    scene
}

#[test]
fn importing_again_is_no_conflict() {
    let scene = imported();
    let report = scene.json(0, IMPORT);
    assert_includes(&report["summary"], json!({"conflict": 0, "failed": 0}));
    for code in ["record-ignored", "destination-edited", "orphan"] {
        assert!(!has_code(&report, code), "{report:#}");
    }
    scene.run(0, &format!("{IMPORT} --check"));
}

#[test]
fn a_newer_plugin_replaces_each_part_that_was_not_edited() {
    let scene = imported();
    let changes = [
        ("agents/presser.md", "agents/presser.md", "winter", "autumn"),
        ("commands/bottle.md", "commands/bottle.md", "Today is", "It is now"),
        ("skills/fermenting/SKILL.md", "skills/fermenting/SKILL.md", "six weeks", "ten weeks"),
        ("scripts/guard.sh", "scripts/guard.sh", "spring", "summer"),
        (".mcp.json", "qwen-extension.json", "--read-only", "--verbose"),
    ];
    for (source, _, old, new) in changes {
        scene.edit(&format!("plugin/{source}"), old, new);
    }
    scene.run(0, IMPORT);
    for (_, result, _, new) in changes {
        assert!(scene.read(&format!("extension/{result}")).contains(new), "{result}");
    }
}

#[test]
fn an_edit_is_kept_if_the_plugin_did_not_change_that_file() {
    let scene = imported();
    scene.edit(COPY, "spring", "Easter");
    let report = scene.json(0, IMPORT);
    let skipped = find(&report["files"], json!({"status": "skipped"}));
    assert!(each(&skipped["diagnostics"], "code").contains(&"destination-edited"));
    assert!(scene.read(COPY).contains("Easter"));
}

#[test]
fn a_line_that_both_changed_is_a_conflict_until_it_is_forced() {
    let scene = imported();
    scene.edit(COPY, "spring", "Easter");
    scene.edit(SCRIPT, "spring", "summer");
    let edited = scene.read(COPY);
    assert_includes(&scene.json(1, IMPORT)["summary"], json!({"conflict": 1}));
    assert_eq!(scene.read(COPY), edited);
    scene.run(0, &format!("{IMPORT} --force"));
    assert_eq!(scene.read(COPY), scene.read(SCRIPT));
    assert_eq!(scene.read(&format!("{COPY}.bak")), edited);
}

#[test]
fn a_file_that_the_plugin_lost_is_reported_and_left() {
    let scene = imported();
    std::fs::remove_file(scene.path("plugin/commands/bottle.md")).unwrap();
    assert!(has_code(&scene.json(0, IMPORT), "orphan"));
    assert!(scene.path("extension/commands/bottle.md").exists());
}

#[test]
fn the_folder_is_not_given_to_another_plugin() {
    let scene = imported();
    scene.edit("plugin/.claude-plugin/plugin.json", "cidery", "brewery");
    let before = scene.state();
    assert!(has_code(&scene.json(1, IMPORT), "conflict"));
    assert_eq!(scene.state(), before);
}
