//! A project that lives in Claude Code and Qwen Code at once.

use std::fs;

use crate::scene::{Scene, agent};

const ORIGINAL: &str = ".claude/agents/rev.md";
const RESULT: &str = ".qwen/agents/rev.md";

fn commit(scene: &Scene) {
    assert!(scene.git("add -A") && scene.git("commit -m step"));
}

/// One agent in both hosts, committed.
fn in_step() -> Scene {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("rev", "tools: Read, Bash") + "\nFirst.\n\n```\nnpm test\n```\n\nLast.\n");
    scene.run(0, "sync --hosts claude,qwen");
    assert!(scene.git("init -b main"));
    commit(&scene);
    scene
}

/// Two branches that each edit the original and sync, and then their merge, which git cannot finish.
fn merged_branches([ours, theirs]: [(&str, &str); 2]) -> Scene {
    let scene = in_step();
    for (checkout, (old, new)) in [("checkout -b other", theirs), ("checkout main", ours)] {
        assert!(scene.git(checkout));
        scene.edit(ORIGINAL, old, new);
        scene.run(0, "sync");
        commit(&scene);
    }
    assert!(!scene.git("merge other"));
    scene
}

#[track_caller]
fn assert_refused(scene: &Scene, line: &str, reason: &str) {
    let before = scene.state();
    let out = scene.run(1, line).out;
    assert!(out.contains(reason), "{out}");
    assert_eq!(scene.state(), before);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_run_with_nothing_to_do_prints_one_line_and_keeps_its_json() {
    let scene = in_step();
    scene.edit(ORIGINAL, "tools:", "effort: high\ntools:");
    scene.run(1, "sync --fail-on-change");
    for line in ["sync --fail-on-change", "migrate --to qwen"] {
        assert_eq!(scene.run(0, line).out.lines().count(), 1);
        assert_eq!(scene.report(0, line), ["unchanged field-dropped"]);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn edits_on_both_sides_merge_and_a_removed_tool_stays_away() {
    for line in ["sync", "migrate --to claude"] {
        let scene = in_step();
        let expected = scene.read(ORIGINAL).replace("Bash", "Glob").replace("First", "1st").replace("Last", "End");
        scene.edit(ORIGINAL, ", Bash", "");
        scene.edit(ORIGINAL, "First", "1st");
        scene.edit(RESULT, "Last", "End");
        scene.edit(RESULT, "  - read_file\n", "  - read_file\n  - glob\n");
        scene.run(0, line);
        assert_eq!(scene.read(ORIGINAL), expected);
        scene.run(0, "sync");
        assert!(scene.read(RESULT).contains("1st") && !scene.read(RESULT).contains("run_shell_command"));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn edits_that_overlap_or_have_no_common_version_are_a_conflict() {
    let scene = in_step();
    scene.edit(ORIGINAL, "First", "Mine");
    scene.edit(RESULT, "First", "Yours");
    assert_refused(&scene, "sync", "-Mine.\n+Yours.\n");

    scene.edit(RESULT, "Yours", "First");
    scene.edit(RESULT, "Last", "End");
    fs::remove_dir_all(scene.path(".git")).unwrap();
    assert_refused(&scene, "sync", "does not have the version");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn the_same_edit_on_both_sides_is_a_change_to_the_record() {
    let scene = in_step();
    [ORIGINAL, RESULT].iter().for_each(|path| scene.edit(path, "First", "1st"));
    scene.run(1, "sync --check");
    assert!(scene.run(1, "sync --fail-on-change").out.contains("1 updated"));
    scene.run(0, "sync --check");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_file_follows_its_counterpart() {
    let cases = [
        (ORIGINAL, ".claude/agents/critic.md", ["critic.md", "critic.md"]),
        (RESULT, ".qwen/agents/critic.md", ["critic.md", "critic.md"]),
        (ORIGINAL, ".claude/agents/qa/rev.md", ["qa/rev.md", "rev.md"]),
    ];
    for (old, new, expected) in cases {
        for lines in [["sync", "sync --check"], ["migrate --to claude", "migrate --to qwen"]] {
            let scene = in_step();
            scene.edit(ORIGINAL, ", Bash", "");
            scene.rename(old, new);
            lines.iter().for_each(|line| drop(scene.run(0, line)));
            assert_eq!([scene.files(".claude/agents"), scene.files(".qwen/agents")].concat(), expected, "{lines:?}");
            assert!(!scene.read(&format!(".qwen/agents/{}", expected[1])).contains("run_shell_command"));
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_copy_of_a_result_never_updates_the_first_ones_original() {
    for line in ["sync", "migrate --to claude"] {
        let scene = in_step();
        let original = scene.read(ORIGINAL);
        scene.write(".qwen/agents/draft.md", scene.read(RESULT).replace("First", "Draft")).run(0, line);
        assert_eq!(scene.read(ORIGINAL), original);
        assert_eq!(scene.read(".claude/agents/draft.md"), original.replace("First", "Draft"));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_agent_that_is_copied_in_both_hosts_is_not_doubled() {
    let scene = in_step();
    for path in [ORIGINAL, RESULT] {
        scene.write(&path.replace("rev", "two"), scene.read(path).replace("name: rev", "name: two"));
    }
    assert_refused(&scene, "sync", "delete one of the two");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_deleted_original_stays_away_and_only_an_unedited_result_is_pruned() {
    let scene = in_step();
    assert!(scene.git("rm -r .claude"));
    assert_eq!(scene.report(0, "sync"), ["skipped orphan"]);
    scene.run(1, "sync --check");
    scene.edit(RESULT, "First", "1st");
    assert_eq!(scene.report(0, "sync --prune"), ["skipped orphan"]);
    scene.edit(RESULT, "1st", "First");
    assert_eq!(scene.report(0, "sync --prune"), ["removed orphan"]);
    assert!(scene.files(".qwen").is_empty() && scene.files(".claude").is_empty());
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn migrate_warns_when_it_brings_back_a_lone_original() {
    let scene = in_step();
    scene.remove_folder(".git");
    scene.remove(ORIGINAL);
    assert!(scene.run(0, "migrate --to claude").out.contains("was gone, and is brought back"));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_original_that_is_no_agent_any_more_is_an_error() {
    for text in ["Notes.\n", "---\ntitle: Notes\n---\nNotes.\n"] {
        assert_refused(in_step().write(ORIGINAL, text), "sync", "its result is still loaded");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn markers_in_the_record_are_settled() {
    let scene = merged_branches([("First", "1st"), ("Last", "End")]);
    assert_refused(&scene, "upgrade", "conflict-markers");
    assert_refused(&scene, "check", "conflict-markers");
    scene.run(0, "sync");
    assert!(["1st", "End"].iter().all(|edit| scene.read(RESULT).contains(edit)));
    scene.run(0, "check");
    scene.run(0, "sync --check");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn markers_elsewhere_are_an_error_and_its_advice_works() {
    assert_refused(&merged_branches([("npm", "yarn"), ("npm", "pnpm")]), "sync", "conflict-markers");

    let scene = merged_branches([("First", "1st"), (", Bash", "")]);
    assert_refused(&scene, "sync", "resolve them by hand");
    let text = scene.read(RESULT);
    let both_sides: String = text.split_inclusive('\n').filter(|line| !line.starts_with(['<', '=', '>'])).collect();
    assert_refused(scene.write(RESULT, both_sides), "sync", "kept both sides");
    assert!(scene.git(&format!("checkout --ours {RESULT}")));
    scene.run(0, "sync");
    assert!(scene.read(RESULT).contains("1st") && !scene.read(RESULT).contains("run_shell_command"));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_failing_check_names_the_file_and_the_command_in_every_format() {
    let scene = in_step();
    scene.edit(ORIGINAL, "First", "1st");
    for command in ["sync", "migrate --to qwen"] {
        for format in ["text", "json", "github", "sarif"] {
            let out = scene.run(1, &format!("{command} --check --output-format {format}")).out;
            assert!(out.contains("rev.md") && out.contains(&format!("agentconv {command}")), "{out}");
        }
    }
}

#[test]
fn two_projects_do_not_share_a_file_in_the_home_folder() {
    let scene = Scene::new();
    for project in ["one", "two"] {
        fs::create_dir_all(scene.path(&format!("{project}/.git"))).unwrap();
        scene.write(&format!("{project}/{ORIGINAL}"), agent("rev", "") + project);
    }
    let codes = ["one", "two"].map(|project| {
        let mut command = scene.command("migrate --to qwen -o");
        command.arg(scene.path("~/.qwen/agents")).current_dir(scene.path(project)).output().unwrap().status.code()
    });
    assert_eq!(codes, [Some(0), Some(1)]);
    assert!(scene.read("~/.qwen/agents/rev.md").ends_with("one"));
}

#[test]
fn the_project_scope_never_writes_into_the_home_folder() {
    let scene = Scene::new();
    scene.write("~/.claude/agents/rev.md", agent("rev", "")).run(0, "migrate --to qwen --scope user -o .qwen/agents");
    fs::remove_dir_all(scene.path("~/.claude")).unwrap();
    scene.pipe("migrate --to claude --scope project", "");
    scene.pipe("sync --hosts claude,qwen", "");
    assert!(scene.files("~/").iter().all(|file| file.starts_with(".local/state/agentconv/undo/")));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_import_merges_an_edit_with_an_update() {
    let scene = in_step();
    scene.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#).write("kit/agents/a.md", scene.read(ORIGINAL));
    let import = "import kit -o ext";
    scene.run(0, import);
    commit(&scene);
    scene.edit("kit/agents/a.md", "First", "1st");
    scene.edit("ext/agents/a.md", "Last", "End");
    scene.run(0, import);
    scene.run(0, import);
    assert!(["1st", "End"].iter().all(|edit| scene.read("ext/agents/a.md").contains(edit)));
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_in_case_stay_two_agents() {
    let scene = in_step();
    scene.write(".claude/agents/Rev.md", agent("other", ""));
    ["migrate --to qwen", "migrate --to claude", "sync"].iter().for_each(|line| drop(scene.run(0, line)));
    assert_eq!(scene.files(".claude/agents"), ["Rev.md", "rev.md"]);
    assert_eq!(scene.files(".qwen/agents").len(), 2);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::scene::eventually;

    #[test]
    fn a_folder_that_is_a_link_to_the_other_is_refused() {
        let scene = in_step();
        fs::remove_dir_all(scene.path(".qwen/agents")).unwrap();
        symlink("../.claude/agents", scene.path(".qwen/agents")).unwrap();
        for line in ["sync", "migrate --to qwen", "migrate --to claude"] {
            assert_refused(&scene, line, "replace the link");
        }
    }

    #[test]
    fn a_result_becomes_as_private_as_its_source() {
        let scene = in_step();
        scene.edit(ORIGINAL, "First", "Secret");
        fs::set_permissions(scene.path(ORIGINAL), fs::Permissions::from_mode(0o600)).unwrap();
        scene.run(0, "migrate --to qwen");
        assert_eq!(fs::metadata(scene.path(RESULT)).unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_hard_link_gets_the_edit_too() {
        let scene = in_step();
        fs::hard_link(scene.path(ORIGINAL), scene.path("link.md")).unwrap();
        scene.edit(RESULT, "First", "1st");
        scene.run(0, "sync");
        assert!(scene.read("link.md").contains("1st"));
    }

    #[test]
    fn a_file_name_cannot_start_a_line_of_a_diff() {
        let scene = Scene::new();
        let out = scene.write(".claude/agents/a\nforged.md", agent("aa", "")).run(0, "migrate --to qwen --diff").out;
        assert!(out.contains("forged") && !out.contains("\nforged"), "{out}");
    }

    #[test]
    fn a_watch_takes_each_save_once_and_stops_cleanly() {
        let scene = in_step();
        let watch = scene.command("sync --watch").spawn().unwrap();
        scene.edit(ORIGINAL, "First", "1st");
        eventually("the first save arrives", || scene.read(RESULT).contains("1st"));
        scene.write("swap", scene.read(RESULT).replace("Last", "End"));
        fs::rename(scene.path("swap"), scene.path(RESULT)).unwrap();
        eventually("a save by rename arrives", || scene.pipe("sync --check", "").code == 0);
        assert!(scene.read(ORIGINAL).contains("End"));

        assert!(
            std::process::Command::new("sh").args(["-c", &format!("kill {}", watch.id())]).status().unwrap().success()
        );
        let output = watch.wait_with_output().unwrap();
        let runs = String::from_utf8_lossy(&output.stdout).matches("Claude Code and Qwen Code:").count();
        assert!(output.status.success() && (2..=4).contains(&runs), "{output:?}");
    }
}
