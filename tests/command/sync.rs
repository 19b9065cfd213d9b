//! Keeping several hosts in step.

use crate::scene::{Scene, agent};

/// Claude Code's agent `rev`, at this path below its folder, with results for Qwen Code and a third host.
fn in_three_hosts(path: &str) -> Scene {
    let scene = Scene::new();
    scene.copy("tests/model/tables", "tables");
    scene.write(&format!(".claude/agents/{path}"), agent("rev", "tools: Read, Bash"));
    scene.run(0, "sync --hosts claude,qwen,orchard --mappings tables");
    scene
}

/// The original gets another file and name, and the result for Qwen Code another prompt.
fn rename_and_edit(scene: &Scene) {
    scene.rename(".claude/agents/rev.md", ".claude/agents/critic.md");
    scene.edit(".claude/agents/critic.md", "name: rev", "name: critic");
    scene.edit(".qwen/agents/rev.md", "Work as", "Rest as");
}

#[test]
fn an_edited_result_follows_the_original_that_another_result_has_found() {
    let scene = in_three_hosts("rev.md");
    rename_and_edit(&scene);
    scene.run(0, "sync --mappings tables");
    assert_eq!(scene.files(".qwen/agents"), ["critic.md"]);
    assert!(scene.read(".claude/agents/critic.md").contains("Rest as"));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_edited_result_finds_its_renamed_original_through_git() {
    let scene = in_three_hosts("rev.md");
    assert!(scene.git("init --quiet") && scene.git("add --all"));
    rename_and_edit(&scene);
    scene.run(0, "sync --hosts claude,qwen");
    assert_eq!(scene.files(".qwen/agents"), ["critic.md"]);
    assert!(scene.read(".claude/agents/critic.md").contains("Rest as"));
}

#[test]
fn a_migration_between_two_results_does_not_undo_the_rename_of_their_original() {
    let scene = in_three_hosts("rev.md");
    scene.rename(".claude/agents/rev.md", ".claude/agents/critic.md");
    scene.run(0, "migrate --to qwen --mappings tables");
    scene.edit(".qwen/agents/critic.md", "Work as", "Rest as");
    scene.run(0, "migrate --from qwen --to orchard --mappings tables");
    scene.run(0, "sync --mappings tables");
    assert_eq!([".claude/agents", ".orchard/agents"].map(|folder| scene.files(folder)), [["critic.md"]; 2]);
}

#[test]
fn a_subfolder_survives_the_way_through_a_host_without_any() {
    let scene = in_three_hosts("qa/rev.md");
    scene.remove(".orchard/agents/qa/rev.md");
    scene.run(0, "migrate --from qwen --to orchard --mappings tables");
    scene.run(0, "sync --mappings tables");
    assert_eq!([".claude/agents", ".orchard/agents"].map(|folder| scene.files(folder)), [["qa/rev.md"]; 2]);
}

#[test]
fn a_deleted_agent_does_not_reach_a_third_host_in_silence() {
    let scene = in_three_hosts("rev.md");
    for path in [".claude/agents/rev.md", ".orchard/agents/rev.md"] {
        scene.remove(path);
    }
    assert_eq!(scene.report(0, "migrate --from qwen --to orchard --mappings tables"), ["created orphan"]);
}

#[test]
fn a_copy_gets_one_original_however_far_it_was_migrated() {
    let scene = in_three_hosts("rev.md");
    scene.write(".qwen/agents/draft.md", scene.read(".qwen/agents/rev.md").replacen("name: rev", "name: draft", 1));
    assert_eq!(scene.report(0, "migrate --from qwen --to orchard --mappings tables")[0], "skipped orphan");
    scene.run(0, "sync --mappings tables");
    assert_eq!([".claude/agents", ".orchard/agents"].map(|folder| scene.files(folder)), [["draft.md", "rev.md"]; 2]);
}

#[test]
fn a_check_fails_where_sync_would_only_renew_a_record() {
    let scene = in_three_hosts("rev.md");
    for path in [".claude/agents/rev.md", ".qwen/agents/rev.md"] {
        scene.edit(path, "Work as", "Rest as");
    }
    assert!(scene.run(1, "sync --hosts claude,qwen --check --output-format github").out.contains("file=.qwen"));
    scene.run(0, "sync --hosts claude,qwen");
    scene.run(0, "sync --hosts claude,qwen --check");
}

#[test]
fn a_moved_result_is_no_copy_of_itself() {
    let scene = in_three_hosts("rev.md");
    scene.write(".orchard/agents/qa/rev.md", scene.read(".orchard/agents/rev.md").replace("Work as", "Rest as"));
    for path in [".claude/agents/rev.md", ".orchard/agents/rev.md"] {
        scene.remove(path);
    }
    let report = scene.report(0, "migrate --from orchard --to claude --mappings tables");
    assert_eq!(report, ["created orphan record-renewed"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_merged_result_is_still_its_originals_after_much_has_changed() {
    let scene = in_three_hosts("rev.md");
    assert!(scene.git("init --quiet") && scene.git("add --all"));
    scene.edit(".claude/agents/rev.md", "name: rev\ndescription: Is", "name: critic\ndescription: Was");
    scene.edit(".qwen/agents/rev.md", "  - run_shell_command\n", "");
    scene.edit(".orchard/agents/rev.md", "Work as", "Rest as");
    scene.run(0, "sync --mappings tables");
    assert!(scene.read(".qwen/agents/rev.md").contains("Rest as"));
}

#[test]
fn a_migration_names_a_third_hosts_orphan_in_its_destination() {
    let scene = in_three_hosts("rev.md");
    for path in [".claude/agents/rev.md", ".qwen/agents/rev.md"] {
        scene.remove(path);
    }
    scene.write(".qwen/agents/critic.md", agent("critic", ""));
    assert_eq!(scene.report(0, "migrate --from qwen --to orchard --mappings tables"), ["skipped orphan", "created"]);
}

#[test]
fn one_sync_follows_a_chain_of_renames() {
    let scene = in_three_hosts("rev.md");
    scene.write(".claude/agents/critic.md", agent("critic", ""));
    scene.run(0, "sync --hosts claude,qwen");
    scene.rename(".qwen/agents/rev.md", ".qwen/agents/veteran.md");
    scene.rename(".qwen/agents/critic.md", ".qwen/agents/rev.md");
    scene.run(0, "sync --hosts claude,qwen");
    assert_eq!(scene.files(".claude/agents"), ["rev.md", "veteran.md"]);
    scene.run(0, "sync --hosts claude,qwen --check");
}

#[test]
fn a_new_agent_that_is_much_like_an_old_one_gets_a_note_once() {
    let scene = in_three_hosts("rev.md");
    scene.write(".qwen/agents/twin.md", scene.read(".qwen/agents/rev.md").replace("name: rev", "name: twin"));
    scene.write(".claude/agents/other.md", agent("other", ""));
    let notes = |report: Vec<String>| report.iter().filter(|file| file.contains("look-alike")).count();
    assert_eq!(notes(scene.report(0, "sync --mappings tables")), 1);
    assert_eq!(notes(scene.report(0, "sync --mappings tables")), 0);
}
