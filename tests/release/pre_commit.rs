//! The hooks that users name in `.pre-commit-config.yaml`.

use regex_lite::Regex;
use yaml_rust2::{Yaml, YamlLoader};

use crate::scene::{Scene, agent};

const FILE: &str = ".claude/agents/a.md";

fn hook(id: &str) -> Yaml {
    let hooks = YamlLoader::load_from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap().remove(0);
    hooks.into_iter().find(|hook| hook["id"].as_str() == Some(id)).unwrap_or_else(|| panic!("there is no {id}"))
}

/// The arguments with which pre-commit starts a hook for `FILE`.
fn arguments(id: &str) -> String {
    format!("{} {FILE}", hook(id)["entry"].as_str().unwrap().strip_prefix("agentconv ").unwrap())
}

#[test]
fn both_hooks_match_agent_folders_at_any_depth() {
    for id in ["agentconv-upgrade", "agentconv-check"] {
        let files = Regex::new(hook(id)["files"].as_str().unwrap()).unwrap();
        assert!(files.is_match(FILE) && files.is_match("app/.qwen/agents/team/a.md"), "{id}");
        assert!(!files.is_match("docs/agents/a.md"), "{id}");
    }
}

#[test]
fn the_upgrade_hook_rewrites_a_deprecated_form() {
    let scene = Scene::new();
    scene.write(FILE, agent("aa", "tools: Task")).run(0, &arguments("agentconv-upgrade"));
    assert_eq!(scene.read(FILE), agent("aa", "tools: Agent"));
}

#[test]
fn the_check_hook_fails_on_an_error() {
    let scene = Scene::new();
    scene.write(FILE, agent("aa", "tools: Read")).run(0, &arguments("agentconv-check"));
    scene.write(FILE, agent("aa", "allowed-tools: Read")).run(1, &arguments("agentconv-check"));
}
