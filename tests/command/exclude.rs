//! A file that `exclude` names is neither written nor read.

use crate::scene::{Scene, agent};

const SYNC: &str = "sync --hosts claude,qwen --include all";
const THERE: &str = "migrate --to qwen --include all";

/// Each source, with the file that it gives and a word that it brings there.
const FILES: [(&str, &str, &str); 7] = [
    (".claude/agents/rev.md", ".qwen/agents/rev.md", "Work"),
    (".claude/commands/go.md", ".qwen/commands/go.md", "Go on"),
    (".claude/skills/tea/SKILL.md", ".qwen/skills/tea/SKILL.md", "Work"),
    (".claude/skills/tea/timer.sh", ".qwen/skills/tea/timer.sh", "sleep"),
    (".claude/settings.json", ".qwen/settings.json", "Skill(deploy)"),
    (".mcp.json", ".qwen/settings.json", "pantry"),
    ("CLAUDE.md", "QWEN.md", "@CLAUDE.md"),
];

fn project() -> Scene {
    let scene = Scene::new();
    scene.write(".claude/agents/rev.md", agent("rev", "")).write(".claude/agents/other.md", agent("other", ""));
    scene.write(".claude/commands/go.md", "Go on.\n").write("CLAUDE.md", "Use tabs.\n");
    scene.write(".claude/skills/tea/SKILL.md", agent("tea", "")).write(".claude/skills/tea/timer.sh", "sleep 180\n");
    scene.write(".claude/settings.json", r#"{"permissions": {"deny": ["Skill(deploy)"]}}"#);
    scene.write(".mcp.json", r#"{"mcpServers": {"pantry": {"command": "serve", "args": ["${PORT}"]}}}"#);
    scene
}

fn exclude(scene: &Scene, file: &str) {
    scene.write("agentconv.toml", format!("exclude = [\"{file}\"]\n"));
}

#[test]
fn an_excluded_destination_is_not_created() {
    for line in [SYNC, THERE] {
        for (_, destination, _) in FILES {
            let scene = project();
            exclude(&scene, destination);
            scene.run(0, line);
            assert!(!scene.path(destination).exists(), "{line}: {destination}");
            assert!(scene.path(".qwen/agents/other.md").exists());
            scene.run(0, &format!("{line} --check"));
        }
    }
}

#[test]
fn nothing_is_taken_from_an_excluded_source() {
    for (source, destination, word) in FILES {
        let scene = project();
        exclude(&scene, source);
        scene.run(0, SYNC);
        let written = std::fs::read_to_string(scene.path(destination)).unwrap_or_default();
        assert!(!written.contains(word), "{source}");
    }
}

#[test]
fn an_excluded_file_is_not_even_parsed() {
    for (source, destination, _) in FILES {
        for file in [source, destination] {
            let scene = project();
            exclude(&scene, file);
            scene.write(file, b"---\n\xff{").run(0, SYNC);
            assert_eq!(std::fs::read(scene.path(file)).unwrap(), b"---\n\xff{", "{file}");
        }
    }
}

#[test]
fn an_excluded_result_is_neither_updated_nor_pruned() {
    let scene = project();
    scene.run(0, SYNC);
    let before = scene.read(".qwen/agents/rev.md");
    exclude(&scene, ".qwen/agents/rev.md");
    scene.edit(".claude/agents/rev.md", "Work", "Rest");
    scene.run(0, SYNC);
    scene.remove(".claude/agents/rev.md");
    scene.run(0, &format!("{SYNC} --prune"));
    assert_eq!(scene.read(".qwen/agents/rev.md"), before);
}

#[test]
fn no_edit_goes_home_to_an_excluded_original() {
    let scene = project();
    scene.run(0, SYNC);
    exclude(&scene, ".claude/agents/rev.md");
    scene.edit(".qwen/agents/rev.md", "Work", "Rest");
    scene.run(0, SYNC);
    assert_eq!(scene.read(".claude/agents/rev.md"), agent("rev", ""));
}

#[test]
fn excluding_a_settings_file_takes_no_converted_guard_away() {
    let scene = project();
    scene.run(0, SYNC);
    exclude(&scene, ".claude/settings.json");
    scene.run(0, SYNC);
    assert!(scene.read(".qwen/settings.json").contains("Skill(deploy)"));
}
