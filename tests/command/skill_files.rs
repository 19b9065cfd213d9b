//! A skill's other files are treated as agents are.

use crate::scene::Scene;

const SYNC: &str = "sync --hosts claude,qwen --include all";
const SCRIPT: &str = ".claude/skills/tea/timer.sh";
const COPY: &str = ".qwen/skills/tea/timer.sh";

fn with_skill(scene: Scene) -> Scene {
    scene.write(".claude/skills/tea/SKILL.md", "---\nname: tea\ndescription: Knows tea.\n---\nSteep.\n");
    scene.write(SCRIPT, "sleep 180\n");
    scene
}

fn in_step() -> Scene {
    let scene = with_skill(Scene::new());
    scene.run(0, SYNC);
    scene
}

/// The files of the skill in a host's folder, without agentconv's own list.
fn files_in(scene: &Scene, folder: &str) -> Vec<String> {
    let mut files = scene.files(&format!("{folder}/skills/tea"));
    files.retain(|file| file != ".agentconv-copies.json");
    files
}

#[test]
fn a_script_that_is_renamed_on_either_side_is_renamed_on_the_other() {
    for renamed in [".qwen", ".claude"] {
        let scene = in_step();
        scene.rename(&format!("{renamed}/skills/tea/timer.sh"), &format!("{renamed}/skills/tea/bin/wait.sh"));
        scene.run(0, SYNC);
        for folder in [".claude", ".qwen"] {
            assert_eq!(files_in(&scene, folder), ["SKILL.md", "bin/wait.sh"], "{renamed} to {folder}");
        }
        scene.run(0, &format!("{SYNC} --check"));
    }
}

#[test]
fn a_read_only_script_is_refused() {
    for (locked, edited) in [(SCRIPT, COPY), (COPY, SCRIPT)] {
        let scene = in_step();
        let mut permissions = scene.path(locked).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(scene.path(locked), permissions).unwrap();
        scene.write(edited, "sleep 60\n").assert_reports(1, SYNC, "unwritable");
        assert_eq!([scene.read(locked), scene.read(edited)], ["sleep 180\n", "sleep 60\n"]);
    }
}

#[test]
fn the_copy_of_a_deleted_script_is_an_orphan_that_fails_the_check() {
    let scene = in_step();
    scene.remove(SCRIPT);
    scene.assert_reports(0, SYNC, "orphan");
    assert!(!scene.path(SCRIPT).exists() && scene.path(COPY).exists());
    scene.run(1, &format!("{SYNC} --check"));
}

#[test]
fn prune_removes_the_copy_of_a_deleted_script() {
    let scene = in_step();
    scene.remove(SCRIPT);
    scene.run(0, &format!("{SYNC} --prune"));
    assert_eq!([files_in(&scene, ".claude"), files_in(&scene, ".qwen")], [["SKILL.md"]; 2]);
    scene.run(0, &format!("{SYNC} --check"));
}

#[test]
fn prune_keeps_an_edited_copy_and_does_not_bring_its_original_back() {
    let scene = in_step();
    scene.remove(SCRIPT);
    scene.write(COPY, "sleep 60\n").pipe(&format!("{SYNC} --prune"), "");
    assert_eq!(scene.read(COPY), "sleep 60\n");
    assert!(!scene.path(SCRIPT).exists());
}

#[test]
fn a_deleted_copy_is_written_again() {
    let scene = in_step();
    scene.remove(COPY);
    scene.run(1, &format!("{SYNC} --check"));
    scene.run(0, SYNC);
    assert_eq!([scene.read(SCRIPT), scene.read(COPY)], ["sleep 180\n"; 2]);
}

const THIRD_HOST: &str = r#"
id = "orchard"
title = "Orchard"
fields = [{ key = "name", role = "name" }, { key = "description", role = "description" }]
files = { folder = ".orchard", levels = ["project", "user"] }

[skill]
fields = [{ key = "name", role = "name" }, { key = "description", role = "description" }]
layout = { folder = "skills", suffix = ".md", subfolders = true, main_file = "SKILL.md" }
"#;

#[test]
fn one_sync_carries_an_edit_or_a_new_file_to_all_of_three_hosts() {
    let sync = "sync --hosts claude,qwen,orchard --include skills --mappings tables";
    let folders = [".claude", ".qwen", ".orchard"];
    for file in ["timer.sh", "new.sh"] {
        for edited in folders {
            let scene = with_skill(Scene::new());
            scene.write("tables/orchard.toml", THIRD_HOST).run(0, sync);
            scene.write(&format!("{edited}/skills/tea/{file}"), "sleep 60\n").run(0, sync);
            for folder in folders {
                assert_eq!(scene.read(&format!("{folder}/skills/tea/{file}")), "sleep 60\n", "{edited} to {folder}");
            }
            scene.run(0, &format!("{sync} --check"));
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_edit_on_one_side_is_no_conflict_in_a_checkout_with_crlf() {
    for (edited, other) in [(".claude", ".qwen"), (".qwen", ".claude")] {
        let scene = with_skill(Scene::ignoring(""));
        scene.write(".claude/skills/tea/ref.md", "Green.\nBlack.\n").run(0, SYNC);
        scene.commit();
        scene.remove_folder(".claude");
        scene.remove_folder(".qwen");
        assert!(scene.git("config core.autocrlf true") && scene.git("checkout -- ."));
        scene.edit(&format!("{edited}/skills/tea/ref.md"), "Green.\r\n", "White.\r\n");
        scene.run(0, SYNC);
        assert_eq!(scene.read(&format!("{other}/skills/tea/ref.md")), "White.\r\nBlack.\r\n");
    }
}

#[test]
fn a_file_that_only_looks_like_a_backup_arrives() {
    let scene = with_skill(Scene::new());
    scene.write(".claude/skills/tea/example.bak", "An example.\n").run(0, SYNC);
    assert_eq!(files_in(&scene, ".qwen"), ["SKILL.md", "example.bak", "timer.sh"]);
}

#[test]
fn the_backup_that_force_makes_is_not_carried() {
    let scene = in_step();
    scene.write(SCRIPT, "sleep 1\n").write(COPY, "sleep 2\n");
    scene.assert_reports(0, "migrate --to qwen --include skills --force", "backup-made");
    scene.run(0, SYNC);
    assert_eq!(files_in(&scene, ".claude"), ["SKILL.md", "timer.sh"]);
}

#[test]
fn temporary_files_are_not_copied_in_either_direction() {
    for (littered, other) in [(".claude", ".qwen"), (".qwen", ".claude")] {
        let scene = in_step();
        for file in [".agentconv-a1B2c3.tmp", "notes/.agentconv-d4E5f6.tmp", ".SKILL.md.swp", ".timer.sh.swo"] {
            scene.write(&format!("{littered}/skills/tea/{file}"), "Half of a file");
        }
        scene.run(0, SYNC);
        assert_eq!(files_in(&scene, other), ["SKILL.md", "timer.sh"]);
    }
}

#[test]
fn a_file_can_become_a_folder() {
    let scene = in_step();
    scene.remove(SCRIPT);
    scene.write(&format!("{SCRIPT}/a.sh"), "sleep 1\n").run(0, &format!("{SYNC} --prune"));
    assert_eq!(files_in(&scene, ".qwen"), ["SKILL.md", "timer.sh/a.sh"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn private_files_stay_so_when_the_result_is_renamed() {
    let scene = with_skill(Scene::ignoring("/.claude/skills/tea/hush\n"));
    scene.write(".claude/skills/tea/hush", "hush\n").run(0, SYNC);
    scene.remove(".claude/skills/tea/hush");
    scene.rename(".qwen/skills/tea", ".qwen/skills/chai");
    scene.write(".gitignore", "").run(0, SYNC);
    scene.assert_private("hush");
}

#[cfg(unix)]
#[test]
fn a_link_into_gits_own_folder_is_private() {
    let scene = with_skill(Scene::ignoring(""));
    assert!(scene.git("config tea.key hush"));
    std::os::unix::fs::symlink("../../../.git/config", scene.path(".claude/skills/tea/config")).unwrap();
    scene.run(0, SYNC);
    assert!(scene.git("check-ignore .qwen/skills/tea/config"));
}
