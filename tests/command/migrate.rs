//! `migrate`, and what may be overwritten.

use std::fs;

use crate::scene::{Scene, agent};

const CLAUDE: &str = ".claude/agents/team/a.md";
const QWEN: &str = ".qwen/agents/a.md";
const THERE: &str = "migrate --to qwen --ignore tool-dropped,field-dropped,restored,limit-lost,enforced-differently,record-renewed,gained";
const BACK: &str = "migrate --to claude --ignore tool-dropped,field-dropped,restored,limit-lost,enforced-differently,record-renewed,gained";

fn migrated() -> Scene {
    let scene = Scene::new();
    scene.write(CLAUDE, agent("aa", "tools: Read, TodoWrite # few\neffort: high"));
    assert_eq!(scene.report(0, THERE), ["created"]);
    scene
}

#[track_caller]
fn assert_in_step(scene: &Scene) {
    let before = scene.state();
    for line in [THERE, BACK] {
        assert_eq!(scene.report(0, line), ["unchanged"]);
        scene.run(0, &format!("{line} --check"));
    }
    assert_eq!(scene.state(), before);
}

#[test]
fn five_edits_on_alternating_sides_all_arrive() {
    let scene = migrated();
    assert_in_step(&scene);
    for (file, old, new) in [
        (QWEN, "  - read_file\n", "  - read_file\n  - grep_search\n"),
        (CLAUDE, "effort: high", "effort: low\npermissionMode: plan"),
        (QWEN, "approvalMode: plan\n", "approvalMode: default\nrunConfig:\n  max_time_minutes: 5\n"),
        (CLAUDE, "Read, ", ""),
        (QWEN, "would.", "would, and fast."),
    ] {
        scene.edit(file, old, new);
        assert_eq!(scene.report(0, if file == QWEN { BACK } else { THERE }), ["updated"], "{new}");
        assert_in_step(&scene);
    }
    let lines = "tools: TodoWrite, Grep # few\neffort: low\npermissionMode: default\n# agentconv 1 keeps for qwen: runConfig.max_time_minutes: 5";
    assert_eq!(scene.read(CLAUDE), agent("aa", lines).replace("would.", "would, and fast."));
    assert!(
        scene
            .read(QWEN)
            .contains("tools:\n  - grep_search\napprovalMode: default\nrunConfig:\n  max_time_minutes: 5\n")
    );
}

#[test]
fn an_edited_destination_is_kept_while_the_source_has_nothing_new() {
    for (file, line) in [(QWEN, THERE), (CLAUDE, BACK)] {
        let scene = migrated();
        scene.edit(file, "would.", "might.");
        assert_eq!(scene.report(0, line), ["skipped destination-edited"]);
        scene.run(1, &format!("{line} --check"));
        assert!(scene.read(file).contains("might."));
    }
}

#[test]
fn edits_on_both_sides_conflict_until_one_is_forced() {
    let scene = migrated();
    scene.edit(QWEN, "would.", "might.");
    scene.edit(CLAUDE, "Read", "Grep");
    let (before, original) = (scene.state(), scene.read(CLAUDE));
    for line in [THERE, BACK] {
        assert!(scene.run(1, line).out.contains("--force replace its `tools` and its prompt"));
    }
    assert_eq!(scene.state(), before);
    assert_eq!(scene.report(0, &format!("{BACK} --force")), ["updated backup-made"]);
    assert_eq!(scene.read(&format!("{CLAUDE}.bak")), original);
    assert_in_step(&scene);
}

#[test]
fn a_result_that_lost_its_record_is_adopted_and_someones_file_is_not() {
    let scene = migrated();
    let plain = agent("aa", "tools: [read_file]");
    assert_eq!(scene.write(QWEN, &plain).report(0, THERE), ["updated"]);
    assert!(scene.read(QWEN).starts_with(plain.split("\n---").next().unwrap()));
    assert_in_step(&scene);
    assert_eq!(scene.write(QWEN, agent("aa", "tools: [edit]")).report(1, THERE), ["conflict conflict"]);
}

#[test]
fn a_new_model_map_updates_the_result() {
    let scene = Scene::new();
    scene.write(CLAUDE, agent("aa", "model: sonnet")).run(0, THERE);
    assert_eq!(scene.report(0, "migrate --to qwen --model sonnet=big-1"), ["updated"]);
    assert_eq!(scene.report(0, BACK), ["unchanged"]);
}

#[test]
fn a_result_whose_source_is_gone_is_reported_and_left() {
    let scene = migrated();
    fs::remove_file(scene.path(CLAUDE)).unwrap();
    assert_eq!(scene.report(0, THERE), ["skipped orphan"]);
    assert_eq!(scene.files(".qwen/agents"), ["a.md"]);
}

#[test]
fn each_agent_keeps_its_level_and_returns_to_it() {
    let scene = Scene::new();
    scene
        .write("~/.claude/agents/mine.md", agent("mine", ""))
        .write("~/.claude/agents/a.md", agent("aa", ""))
        .write(CLAUDE, agent("aa", ""));
    assert_eq!(scene.report(0, "migrate --to qwen"), ["created", "created shadowed", "created"]);
    assert_eq!(scene.files("~/.qwen/agents"), ["a.md", "mine.md"]);
    assert_eq!(scene.report(0, "migrate --to qwen -o all"), ["created", "created", "skipped shadowed"]);

    scene.run(0, "migrate --to qwen --scope user -o .qwen/agents");
    scene.edit(".qwen/agents/mine.md", "would.", "might.");
    scene.run(0, "migrate --to claude --scope project");
    assert!(scene.read("~/.claude/agents/mine.md").contains("might."));
    assert_eq!(scene.files(".claude/agents"), ["team/a.md"]);
}

#[test]
fn moved_user_folders_count_and_a_built_in_is_not_replaced_in_silence() {
    let scene = Scene::new();
    scene.write("~/one/agents/a.md", agent("review-agent", ""));
    let output = scene
        .command("migrate --to qwen")
        .env("CLAUDE_CONFIG_DIR", scene.path("~/one"))
        .env("QWEN_HOME", scene.path("~/two"))
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("replaces-built-in"));
    assert_eq!(scene.files("~/two"), ["agents/a.md"]);
}

#[test]
fn a_copy_of_a_converted_file_becomes_an_agent_of_its_own() {
    let scene = migrated();
    let original = scene.read(CLAUDE);
    scene.write(".qwen/agents/0.md", scene.read(QWEN).replace("name: aa", "name: copy")).run(0, BACK);
    assert_eq!(
        (scene.read(CLAUDE), scene.read(".claude/agents/0.md")),
        (original.clone(), original.replace("name: aa", "name: copy"))
    );
    scene.edit(".claude/agents/0.md", "would.", "might.");
    assert_eq!(scene.report(0, THERE), ["updated", "unchanged"]);
}

#[test]
fn a_renamed_copy_never_takes_the_originals_place() {
    let scene = migrated();
    let original = scene.read(CLAUDE);
    scene.write(".qwen/agents/b.md", scene.read(QWEN).replace("name: aa", "name: bb"));
    scene.run(0, "convert --to claude .qwen/agents/b.md -o .claude/agents");
    assert_eq!((scene.files(".claude/agents").len(), scene.read(CLAUDE)), (2, original));
}

#[test]
fn two_conversions_of_one_original_take_turns_at_it() {
    let scene = Scene::new();
    scene.write("~/.claude/agents/a.md", agent("aa", "")).run(0, "migrate --to qwen -o .qwen/agents");
    scene.run(0, THERE);
    scene.edit("~/.qwen/agents/a.md", "would.", "might.");
    assert_eq!(scene.report(0, BACK), ["unchanged", "updated"]);
    scene.edit(QWEN, "would.", "must.");
    assert_eq!(scene.report(1, BACK), ["conflict level-changed conflict", "unchanged"]);
    assert_eq!(scene.files("~/.claude/agents"), ["a.md"]);
}

#[test]
fn a_file_that_was_named_alone_returns_to_its_subfolder() {
    let scene = Scene::new();
    scene.write(CLAUDE, agent("aa", "")).run(0, &format!("convert --to qwen {CLAUDE} -o .qwen/agents"));
    scene.edit(QWEN, "would.", "might.");
    assert_eq!(scene.report(0, BACK), ["updated"]);
}

#[test]
fn a_model_chosen_for_one_agent_outlasts_the_users_map() {
    let (scene, there) = (Scene::new(), "migrate --to qwen --model sonnet=big-1");
    scene.write(CLAUDE, agent("aa", "model: sonnet")).run(0, there);
    scene.edit(QWEN, "model: big-1", "model: huge-1");
    scene.run(0, BACK);
    assert_eq!(scene.read(CLAUDE), agent("aa", "model: sonnet\n# agentconv 1 keeps for qwen: model: \"huge-1\""));
    scene.edit(CLAUDE, "would.", "might.");
    scene.run(0, there);
    assert!(scene.read(QWEN).contains("\nmodel: huge-1\n"));
}

#[test]
fn a_users_file_that_was_named_returns_to_the_user() {
    let scene = Scene::new();
    scene.write("~/.claude/agents/sub/a.md", agent("aa", ""));
    scene.run(0, "convert --to qwen ../home/.claude/agents -o .qwen/agents");
    scene.edit(".qwen/agents/a.md", "Work as", "Rest as");
    scene.run(0, "migrate --to claude");
    assert_eq!(scene.read("~/.claude/agents/sub/a.md"), agent("aa", "").replace("Work as", "Rest as"));
    assert_eq!(scene.files(".claude"), [""; 0]);
}

#[test]
fn where_two_levels_share_a_file_name_the_first_result_still_sorts_first() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "")).write("~/.claude/agents/a.md", agent("bb", ""));
    scene.run(0, "migrate --to qwen --scope all -o out");
    assert_eq!(scene.files("out"), ["a.md", "a_2.md"]);
}

#[test]
fn an_origin_that_was_converted_in_place_does_not_count_as_edited() {
    let scene = Scene::new();
    scene.write(".claude/agents/a.md", agent("aa", "tools: Read")).run(0, "migrate --to qwen");
    scene.run(0, "migrate --to elftia --in-place");
    assert_eq!(scene.report(0, "migrate --from qwen --to claude --check"), ["unchanged"]);
    scene.edit(".qwen/agents/a.md", "Work as", "Rest as");
    assert!(scene.run(1, "migrate --from qwen --to claude").out.contains("is now a file for Elftia"));
    scene.run(0, "migrate --from elftia --to claude --in-place");
    scene.run(0, "migrate --from qwen --to claude");
    assert_eq!(scene.read(".claude/agents/a.md"), agent("aa", "tools: Read").replace("Work as", "Rest as"));
}
