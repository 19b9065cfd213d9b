//! The folders of Gemini CLI, OpenCode and GitHub Copilot.

use regex_lite::Regex;

use crate::scene::{Scene, agent};

/// Each host, with the file of the agent `aa` in a project and in the home folder.
const PLACES: [(&str, &str, &str); 3] = [
    ("gemini", ".gemini/agents/aa.md", "~/.gemini/agents/aa.md"),
    ("opencode", ".opencode/agents/aa.md", "~/.config/opencode/agents/aa.md"),
    ("copilot", ".github/agents/aa.agent.md", "~/.copilot/agents/aa.agent.md"),
];

/// The agents that `list` gives for files, each as its host, its name and its state.
fn listed(scene: &Scene, line: &str) -> Vec<String> {
    let list = scene.json(0, line);
    let in_files = list["agents"].as_array().unwrap().iter().filter(|agent| agent["level"] != "built-in");
    in_files.map(|agent| ["host", "name", "state"].map(|key| agent[key].as_str().unwrap()).join(" ")).collect()
}

#[test]
fn migrate_keeps_each_agent_at_its_level_and_brings_an_edit_back() {
    for (host, in_project, in_home) in PLACES {
        let (scene, source) = (Scene::new(), agent("aa", "tools: Read, Grep"));
        scene.write(".claude/agents/aa.md", &source).write("~/.claude/agents/aa.md", &source);
        scene.run(0, &format!("migrate --to {host}"));
        assert_eq!(scene.report(0, &format!("check --strict {in_project}")), ["unchanged"]);

        scene.edit(in_home, "Work as", "Act as");
        scene.run(0, &format!("migrate --from {host} --to claude"));
        assert_eq!(scene.read(".claude/agents/aa.md"), source);
        assert_eq!(scene.read("~/.claude/agents/aa.md"), source.replace("Work as", "Act as"));
    }
}

#[test]
fn a_variable_moves_the_users_folder() {
    for (host, variable, file) in [
        ("gemini", "GEMINI_CLI_HOME", ".gemini/agents/aa.md"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/agents/aa.md"),
        ("copilot", "COPILOT_HOME", "agents/aa.agent.md"),
    ] {
        let scene = Scene::new();
        scene.write("~/.claude/agents/aa.md", agent("aa", ""));
        scene.command(&format!("migrate --to {host}")).env(variable, scene.path("~/moved")).output().unwrap();
        assert_eq!(scene.files("~/moved"), [file]);
    }
}

#[test]
fn sync_carries_a_removed_tool_from_any_host_to_all() {
    for (host, file, _) in PLACES {
        let scene = Scene::new();
        scene.write(".claude/agents/aa.md", agent("aa", "tools: Read, Bash"));
        scene.run(0, "sync --hosts claude,qwen,gemini,opencode,copilot");
        let shell = Regex::new(r"  - run_shell_command\n|  - execute\n|, execute").unwrap();
        scene.write(
            file,
            shell.replace(&scene.read(file), "").replace("  edit: deny\n", "  edit: deny\n  bash: deny\n"),
        );

        scene.run(0, "sync");
        assert_eq!(scene.read(".claude/agents/aa.md"), agent("aa", "tools: Read"), "{host}");
        assert!(PLACES.iter().all(|(_, file, _)| !shell.is_match(&scene.read(file))), "{host}");
        scene.run(0, "sync --check");
    }
}

#[test]
fn opencodes_older_folder_is_used_where_it_is_the_only_one() {
    let scene = Scene::new();
    scene.write(".opencode/agent/bb.md", "---\ndescription: Is bb.\nmode: subagent\n---\nWork as bb would.\n");
    scene.write(".claude/agents/aa.md", agent("aa", ""));
    scene.run(0, "sync");
    assert_eq!(scene.files(".opencode"), ["agent/aa.md", "agent/bb.md"]);
    assert_eq!(scene.files(".claude"), ["agents/aa.md", "agents/bb.md"]);
}

#[test]
fn a_result_never_gets_a_file_name_that_its_host_passes_over() {
    let scene = Scene::new();
    scene.write(".claude/agents/_aa.md", agent("aa", ""));
    scene.run(0, "migrate --to gemini");
    assert_eq!(listed(&scene, "list --host gemini"), ["gemini aa loaded"]);
}

#[test]
fn copilot_reads_claude_codes_folder_until_a_result_takes_precedence() {
    let scene = Scene::new();
    scene.write(".claude/agents/aa.md", agent("aa", "disallowedTools: Bash"));
    let has_shell = || {
        let shown = scene.json(0, "show aa --host copilot");
        shown["agent"]["tools"]["granted"].as_array().unwrap().contains(&"execute".into())
    };
    assert_eq!(listed(&scene, "list --host copilot"), ["copilot aa loaded"]);
    assert!(has_shell());

    scene.run(0, "migrate --to copilot");
    assert_eq!(listed(&scene, "list --host copilot"), ["copilot aa loaded", "copilot aa shadowed"]);
    assert!(!has_shell());
}

#[test]
fn a_host_that_a_project_does_not_use_plays_no_part() {
    let scene = Scene::new();
    scene.write(".claude/agents/aa.md", agent("aa", "")).write(".github/workflows/ci.yml", "");
    assert_eq!(listed(&scene, "list"), ["claude aa loaded", "elftia aa loaded"]);
    // Gemini CLI has these tools too.
    scene.write("loose.md", agent("bb", "tools: [read_file, run_shell_command]"));
    assert!(scene.run(0, "convert --to claude loose.md").out.contains("# agentconv 1: qwen "));
}

#[test]
fn check_and_upgrade_take_each_hosts_folder() {
    let scene = Scene::new();
    scene.write(".gemini/agents/aa.md", agent("aa", "tools: [search_file_content]"));
    scene.write(".opencode/agents/aa.md", agent("aa", "maxSteps: 3"));
    scene.write(".github/agents/aa.agent.md", agent("aa", "infer: false"));
    assert_eq!(scene.report(0, "check"), ["unchanged deprecated"; 3]);
    scene.run(0, "upgrade");
    assert_eq!(scene.report(0, "check"), ["unchanged"; 3]);
}

#[test]
fn the_pre_commit_hooks_match_each_hosts_files() {
    let hooks = include_str!("../../.pre-commit-hooks.yaml");
    let patterns = Vec::from_iter(hooks.lines().filter_map(|line| line.strip_prefix("  files: ")));
    assert!(!patterns.is_empty());
    for pattern in patterns.into_iter().map(|pattern| Regex::new(pattern).unwrap()) {
        assert!(PLACES.iter().all(|(_, file, _)| pattern.is_match(file)));
        assert!(pattern.is_match("app/.opencode/agent/aa.md") && !pattern.is_match(".github/README.md"));
    }
}

#[test]
fn a_source_is_refused_until_it_has_the_rules_that_its_host_adds_from_the_users_file() {
    let (scene, line) = (Scene::new(), "migrate --from opencode --to claude --scope project");
    scene.write("~/.config/opencode/agents/aa.md", agent("aa", "permission: {bash: deny}"));
    scene.write(".opencode/agents/aa.md", agent("aa", ""));
    assert_eq!(scene.report(1, line), ["failed widened"]);
    scene.write(".opencode/agents/aa.md", agent("aa", "permission: {bash: deny}"));
    assert_eq!(scene.report(0, line), ["created"]);
}

#[cfg(unix)]
#[test]
fn edits_that_were_merged_into_a_result_are_not_replaced_by_those_of_another() {
    let (scene, [original, of_qwen, of_gemini]) =
        (Scene::new(), [".claude/agents/aa.md", ".qwen/agents/aa.md", ".gemini/agents/aa.md"]);
    scene.write(original, agent("aa", "") + "\nOne.\n\nTwo.\n\nThree.\n").run(0, "sync --hosts claude,qwen,gemini");
    assert!(scene.git("init -q"));
    scene.commit();
    scene.edit(of_gemini, "One.", "First.");
    scene.edit(original, "Two.", "Second.");
    scene.run(0, "migrate --from claude --to gemini");
    scene.run(0, "migrate --from claude --to qwen");
    scene.edit(of_qwen, "Three.", "Third.");
    scene.run(1, "migrate --from qwen --to gemini");
    assert!(scene.read(of_gemini).contains("First.\n\nSecond."), "{}", scene.read(of_gemini));
}
