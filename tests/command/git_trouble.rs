//! Git that is missing, refuses the repository, or is asked too often.

use std::os::unix::fs::PermissionsExt;
use std::process::Output;

use crate::scene::{Scene, agent};

const SYNC: &str = "sync --hosts claude,qwen --include all --verbose";
const ORIGINAL: &str = ".claude/agents/mine.md";
const RESULT: &str = ".qwen/agents/mine.md";
const SERVERS: &str = r#"{"mcpServers": {"db": {"command": "serve", "args": ["${PORT}"], "env": {"KEY": "hush"}}}}"#;

/// With this variable, git takes every repository for another user's.
const REFUSING: (&str, &str) = ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
const MISSING: (&str, &str) = ("PATH", "no-such-folder");

/// Syncs with this variable, and gives the report.
#[track_caller]
fn sync_with(scene: &Scene, (name, value): (&str, &str), code: i32) -> String {
    let Output { status, stdout, .. } =
        scene.command(SYNC).env("GIT_CONFIG_NOSYSTEM", "1").env(name, value).output().unwrap();
    let report = String::from_utf8(stdout).unwrap();
    assert_eq!(status.code(), Some(code), "{report}");
    report
}

#[test]
fn without_gits_answer_a_new_result_is_written_and_private() {
    for trouble in [REFUSING, MISSING] {
        let scene = Scene::ignoring("");
        scene.write(ORIGINAL, agent("mine", ""));
        let report = sync_with(&scene, trouble, 0);
        assert!(report.contains("kept-private"), "{report}");
        assert!(scene.path(RESULT).exists() && scene.git("check-ignore .qwen/agents/mine.md"));
    }
}

#[test]
fn the_warning_gives_gits_reason() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, agent("mine", ""));
    let report = sync_with(&scene, REFUSING, 0);
    assert!(report.contains("dubious ownership"), "{report}");
}

#[test]
fn without_gits_answer_the_entries_of_settings_are_left_out() {
    for trouble in [REFUSING, MISSING] {
        let scene = Scene::ignoring("/.mcp.json\n");
        scene.write(".mcp.json", SERVERS);
        let report = sync_with(&scene, trouble, 0);
        assert!(report.contains("kept-private"), "{report}");
        assert!(!scene.path(".qwen/settings.json").exists());
    }
}

#[test]
fn without_gits_answer_no_existing_file_changes() {
    for trouble in [REFUSING, MISSING] {
        for (edited, other) in [(ORIGINAL, RESULT), (RESULT, ORIGINAL)] {
            let scene = Scene::ignoring("");
            scene.write(ORIGINAL, agent("mine", "")).run(0, SYNC);
            let before = scene.read(other);
            scene.edit(edited, "Work", "Say hush");
            let report = sync_with(&scene, trouble, 0);
            assert!(report.contains("kept-private"), "{report}");
            assert_eq!(scene.read(other), before);
        }
    }
}

#[test]
fn a_result_is_public_again_once_git_answers() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, agent("mine", ""));
    sync_with(&scene, REFUSING, 0);
    assert!(scene.git("check-ignore .qwen/agents/mine.md"));
    scene.run(0, SYNC);
    assert!(scene.git("add .qwen/agents/mine.md"));
}

#[test]
fn a_git_folder_without_head_is_no_repository() {
    for trouble in [REFUSING, MISSING] {
        let scene = Scene::new();
        scene.write(".gitignore", "/.mcp.json\n").write(".mcp.json", SERVERS);
        let report = sync_with(&scene, trouble, 0);
        assert!(!report.contains("kept-private"), "{report}");
        assert!(scene.read(".qwen/settings.json").contains("hush") && scene.files(".git").is_empty());
    }
}

#[test]
fn a_merge_that_git_refuses_gives_gits_reason() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, agent("mine", "")).run(0, SYNC);
    scene.commit();
    scene.edit(ORIGINAL, "Is mine", "Is ours");
    scene.edit(RESULT, "Work", "Rest");
    let before = [scene.read(ORIGINAL), scene.read(RESULT)];
    let output = scene.command(SYNC).env("GIT_CONFIG_NOSYSTEM", "1").env(REFUSING.0, REFUSING.1).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("dubious ownership") && !report.contains("history does not have"), "{report}");
    assert_eq!([scene.read(ORIGINAL), scene.read(RESULT)], before);
}

/// Syncs with a script in git's place, and says how often it was started.
fn git_processes(scene: &Scene) -> usize {
    let path = std::env::var("PATH").unwrap();
    scene.write("~/bin/git", format!("#!/bin/sh\necho >> \"$HOME/calls\"\nPATH='{path}' exec git \"$@\"\n"));
    std::fs::set_permissions(scene.path("~/bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    scene.write("~/calls", "");
    sync_with(scene, ("PATH", &format!("{}:{path}", scene.path("~/bin").display())), 0);
    scene.read("~/calls").lines().count()
}

/// The git processes of a first run, an idle one and one that merges, with this many files of each kind.
fn git_processes_for(count: usize) -> [usize; 3] {
    let scene = Scene::ignoring("/.claude/agents/private-*\n");
    for number in 0..count {
        scene.write(&format!(".claude/agents/public-{number}.md"), agent(&format!("public-{number}"), ""));
        scene.write(&format!(".claude/agents/private-{number}.md"), agent(&format!("private-{number}"), ""));
        scene.write(&format!(".claude/skills/s{number}/SKILL.md"), agent(&format!("s{number}"), ""));
        scene.write(&format!(".claude/skills/s0/pages/{number}/page.md"), "Read me.\n");
    }
    let first = git_processes(&scene);
    scene.commit();
    let idle = git_processes(&scene);
    for number in 0..count {
        scene.edit(&format!(".claude/agents/public-{number}.md"), "Is public", "Is shared");
        scene.edit(&format!(".qwen/agents/public-{number}.md"), "Work", "Rest");
    }
    [first, idle, git_processes(&scene)]
}

#[test]
fn more_files_start_no_more_git_processes() {
    let few = git_processes_for(3);
    assert_ne!(few[0], 0);
    assert_eq!(git_processes_for(30), few);
}
