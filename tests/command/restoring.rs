//! What somebody removed does not come back, and an older text never replaces a newer one.

use crate::scene::{Scene, agent};

const SYNC: &str = "sync --hosts claude,qwen --include all";
const BACK: &str = "migrate --to claude --include all";
const ORIGINAL: &str = ".claude/agents/rev.md";
const RESULT: &str = ".qwen/agents/rev.md";

/// An original of each kind.
const ORIGINALS: [&str; 4] =
    [ORIGINAL, ".claude/commands/go.md", ".claude/skills/tea/SKILL.md", ".claude/skills/tea/timer.sh"];

/// All originals and their results are committed. A second agent keeps the folder in being.
fn committed() -> Scene {
    let scene = Scene::ignoring("");
    for original in ORIGINALS {
        scene.write(original, agent(if original == ORIGINAL { "rev" } else { "tea" }, ""));
    }
    scene.write(".claude/agents/other.md", agent("other", "")).run(0, SYNC);
    scene.commit();
    scene
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_original_that_git_shows_as_deleted_is_a_conflict() {
    for original in ORIGINALS {
        for is_staged in [false, true] {
            let scene = committed();
            scene.remove(original);
            if is_staged {
                assert!(scene.git("add --all"));
            }
            scene.assert_reports(1, BACK, "conflict");
            assert!(!scene.path(original).exists(), "{original}");
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_original_whose_deletion_is_committed_is_a_conflict() {
    let scene = committed();
    scene.remove(ORIGINAL);
    scene.commit();
    scene.assert_reports(1, BACK, "conflict");
    assert!(!scene.path(ORIGINAL).exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn force_brings_a_deleted_original_back() {
    let scene = committed();
    scene.remove(ORIGINAL);
    scene.run(0, &format!("{BACK} --force"));
    assert_eq!(scene.read(ORIGINAL), agent("rev", ""));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_hosts_folder_that_git_still_has_does_not_come_back() {
    let scene = committed();
    scene.remove_folder(".claude");
    scene.assert_reports(1, BACK, "conflict");
    assert!(!scene.path(ORIGINAL).exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_host_that_the_team_has_left_comes_back_whole() {
    let scene = committed();
    let before = ORIGINALS.map(|original| scene.read(original));
    scene.remove_folder(".claude");
    scene.commit();
    scene.run(0, BACK);
    assert_eq!(ORIGINALS.map(|original| scene.read(original)), before);
}

#[test]
fn an_outdated_result_does_not_replace_a_newer_one_when_the_original_is_gone() {
    for (outdated, newer) in [("gemini", "qwen"), ("qwen", "gemini")] {
        let scene = Scene::new();
        scene.write(ORIGINAL, agent("rev", "tools: Read, Bash")).run(0, &format!("migrate --to {outdated}"));
        scene.write(ORIGINAL, agent("rev", "tools: Read").replace("Work", "Rest"));
        scene.run(0, &format!("migrate --from claude --to {newer}"));
        scene.remove(ORIGINAL);
        let result = format!(".{newer}/agents/rev.md");
        let before = scene.read(&result);
        scene.assert_reports(1, &format!("migrate --from {outdated} --to {newer}"), "conflict");
        assert_eq!(scene.read(&result), before);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_result_whose_git_conflict_is_resolved_by_hand_keeps_the_edits_of_both_branches() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, agent("rev", "") + "\nName each fault.\n").run(0, SYNC);
    scene.commit();
    assert!(scene.git("checkout --quiet -b never-synced"));
    scene.edit(RESULT, "each fault", "each fault briefly");
    scene.commit();
    assert!(scene.git("checkout --quiet main"));
    scene.edit(ORIGINAL, "Name each", "List each");
    scene.run(0, SYNC);
    scene.commit();
    assert!(!scene.git("merge never-synced"));

    let refusal = scene.run(1, SYNC).out;
    assert!(refusal.contains("conflict-markers") && !refusal.contains("--ours"), "{refusal}");
    assert!(!refusal.contains("one side"), "{refusal}");
    let text = scene.read(RESULT);
    let (above_the_markers, _) = text.split_once("<<<<<<<").unwrap();
    scene.write(RESULT, format!("{above_the_markers}List each fault briefly.\n")).run(0, SYNC);
    assert_eq!(scene.read(ORIGINAL), agent("rev", "") + "\nList each fault briefly.\n");
    scene.run(0, &format!("{SYNC} --check"));
}

#[cfg(target_os = "linux")]
#[test]
fn files_whose_names_differ_in_case_come_back_under_those_names() {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("small", "")).write(".claude/agents/Rev.md", agent("big", ""));
    scene.run(0, "migrate --to qwen");
    scene.remove_folder(".claude");
    scene.run(0, "migrate --to claude");
    assert_eq!(scene.files(".claude/agents"), ["Rev.md", "rev.md"]);
    assert_eq!(scene.read(ORIGINAL), agent("small", ""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_utf8_settles() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    for folder in [".claude/agents", ".claude/commands", ".claude/skills/tea"] {
        let scene = Scene::new();
        scene.write(".claude/skills/tea/SKILL.md", agent("tea", ""));
        std::fs::create_dir_all(scene.path(folder)).unwrap();
        std::fs::write(scene.path(folder).join(OsStr::from_bytes(b"caf\xe9.md")), agent("cafe", "")).unwrap();
        scene.run(0, SYNC);
        scene.run(0, &format!("{SYNC} --fail-on-change"));
        scene.run(0, &format!("{SYNC} --check"));
    }
}
