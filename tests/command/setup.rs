//! Skills, commands and context, and what an agent takes from them.

use crate::scene::{Scene, agent};

const THERE: &str = "migrate --to qwen --include all";
const BACK: &str = "migrate --to claude --include all";
const SYNC: &str = "sync --hosts claude,qwen --include all";
const ORIGINAL: &str = ".claude/agents/brewer.md";
const RESULT: &str = ".qwen/agents/brewer.md";
const SKILL: &str = ".claude/skills/tea/SKILL.md";

/// An agent that preloads a skill, which has a script.
fn teahouse(lines: &str) -> Scene {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("brewer", &format!("skills: tea{lines}")));
    scene.write(SKILL, "---\ndescription: Knows tea.\n---\nSteep ${LEAF} with ${CLAUDE_SKILL_DIR}/timer.sh.\n");
    scene.write(".claude/skills/tea/timer.sh", "sleep 180\n");
    scene
}

#[test]
fn a_preloaded_skill_follows_the_prompt_and_does_not_go_back() {
    let scene = teahouse("");
    let original = scene.read(ORIGINAL);
    scene.run(0, "migrate --to qwen");
    let result = scene.read(RESULT);
    assert!(
        result.contains("Steep ${LEAF-} with .claude/skills/tea/timer.sh.") && result.contains("# agentconv 2:"),
        "{result}"
    );
    scene.remove(ORIGINAL);
    scene.run(0, "migrate --to claude");
    assert_eq!(scene.read(ORIGINAL), original);
}

#[test]
fn a_changed_skill_makes_the_result_stale() {
    let scene = teahouse("");
    scene.run(0, "migrate --to qwen");
    scene.edit(SKILL, "Steep", "Soak");
    scene.run(1, "migrate --to qwen --check");
    scene.run(0, "sync");
    assert!(scene.read(RESULT).contains("Soak"));
}

#[test]
fn an_edit_below_the_marks_goes_home_and_one_between_them_is_kept() {
    let scene = teahouse("");
    scene.run(0, "migrate --to qwen");
    scene.write(RESULT, scene.read(RESULT) + "Be quick.\n");
    scene.run(0, "sync");
    assert_eq!(scene.read(ORIGINAL), agent("brewer", "skills: tea") + "Be quick.\n");
    scene.run(0, "sync --check");

    scene.edit(RESULT, "Steep", "Boil");
    assert_eq!(scene.report(0, "sync"), ["skipped destination-edited"]);
    scene.edit(SKILL, "Steep", "Soak");
    assert_eq!(scene.report(1, "sync"), ["conflict conflict"]);
    assert!(scene.read(RESULT).contains("Boil") && !scene.read(ORIGINAL).contains("Boil"));
}

#[test]
fn a_skill_that_is_missing_or_hidden_is_not_preloaded() {
    let scene = teahouse(", coffee");
    scene.edit(SKILL, "---\nSteep", "disable-model-invocation: true\n---\nSteep");
    assert_eq!(scene.report(0, "migrate --to qwen"), ["created ignored-value skill-missing"]);
    assert!(!scene.read(RESULT).contains("Steep") && scene.read(RESULT).contains("# agentconv 1:"));
    assert_eq!(scene.report(0, &format!("check {ORIGINAL} --include skills")), ["unchanged skill-missing"]);
}

#[test]
fn a_skill_that_the_user_has_too_gets_a_warning() {
    let scene = teahouse("");
    scene.write("~/.claude/skills/tea/SKILL.md", "Use my own pot.\n");
    assert!(scene.report(0, THERE).contains(&"created shadowed".to_owned()));
}

#[test]
fn memory_brings_its_tools_which_ask_and_do_not_go_back() {
    let scene = teahouse("\ntools: Read, Grep\nmemory: project");
    scene.run(0, "migrate --to qwen");
    let result = scene.read(RESULT);
    for text in ["  - write_file\n  - edit\n", "approvalMode: default\n", ".claude/agent-memory/brewer/MEMORY.md"] {
        assert!(result.contains(text), "{result}");
    }
    scene.edit(RESULT, "  - grep_search\n", "  - glob\n");
    scene.run(0, "sync");
    assert_eq!(scene.read(ORIGINAL), agent("brewer", "skills: tea\ntools: Read, Glob\nmemory: project"));
    scene.run(0, "sync --check");
}

#[test]
fn a_run_without_the_flag_counts_what_it_leaves() {
    let scene = teahouse("");
    scene.write(".claude/commands/order.md", "Bring $ARGUMENTS.\n");
    let last = "Left behind: 1 skill and 1 command. `agentconv migrate --to qwen --include skills,commands` takes the rest along.\n";
    assert!(scene.run(0, "migrate --to qwen").out.ends_with(last));
    assert_eq!(scene.files(".qwen"), ["agents/brewer.md"]);
    scene.run(0, THERE);
    assert!(!scene.run(0, "migrate --to qwen").out.contains("Left behind"));
}

#[test]
fn a_project_without_agents_comes_back_whole_on_a_new_machine() {
    let scene = teahouse("");
    scene.remove(ORIGINAL);
    scene.write(".claude/commands/git/push.md", "Push $ARGUMENTS after !`git status`.\n");
    scene.write(".claude/rules/style.md", "---\npaths: \"*.{ts,tsx}, src/\"\n---\nBe tidy.\n");
    let originals = |scene: &Scene| {
        Vec::from_iter(scene.files(".claude").iter().map(|file| scene.read(&format!(".claude/{file}"))))
    };
    let before = originals(&scene);
    scene.run(0, THERE);
    assert!(scene.read(".qwen/commands/git/push.md").ends_with("Push {{args}} after !{git status}.\n"));
    assert!(scene.read(".qwen/skills/tea/SKILL.md").contains("with .qwen/skills/tea/timer.sh"));
    assert!(scene.read(".qwen/rules/style.md").contains("  - \"**/*.{ts,tsx}\"\n  - \"**/src/**\"\n"));
    std::fs::remove_dir_all(scene.path(".claude")).unwrap();
    scene.run(0, BACK);
    assert_eq!(originals(&scene), before);
}

#[test]
fn a_skills_files_follow_edits_renames_and_deletions() {
    let scene = teahouse("");
    scene.remove(ORIGINAL);
    scene.run(0, SYNC);
    scene.write(".qwen/skills/tea/timer.sh", "sleep 60\n").write(".qwen/skills/tea/notes/new.md", "New.\n");
    scene.run(0, SYNC);
    assert_eq!(scene.read(".claude/skills/tea/timer.sh"), "sleep 60\n");
    scene.rename(".claude/skills/tea", ".claude/skills/chai");
    scene.remove(".claude/skills/chai/notes/new.md");
    scene.run(0, SYNC);
    assert_eq!(scene.files(".claude/skills"), ["chai/SKILL.md", "chai/timer.sh"]);
    scene.run(0, &format!("{SYNC} --prune"));
    assert_eq!(scene.files(".qwen/skills"), ["chai/.agentconv-copies.json", "chai/SKILL.md", "chai/timer.sh"]);

    scene.write(".qwen/skills/chai/timer.sh", "sleep 1\n").write(".claude/skills/chai/timer.sh", "sleep 2\n");
    assert_eq!(scene.report(1, SYNC), ["unchanged", "conflict conflict"]);
    scene.write(".qwen/skills/chai/timer.sh", "sleep 2\n").run(0, SYNC);
    std::fs::remove_dir_all(scene.path(".claude/skills/chai")).unwrap();
    scene.run(0, &format!("{SYNC} --prune"));
    assert!(!scene.path(".qwen/skills/chai").exists());
}

#[cfg(unix)]
#[test]
fn a_script_keeps_its_mode_and_a_linked_skill_is_left_alone() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scene = teahouse("");
    std::fs::set_permissions(scene.path(".claude/skills/tea/timer.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    scene.write(".agents/skills/shared/SKILL.md", "---\nname: shared\ndescription: Is shared.\n---\nShare.\n");
    symlink("../../.agents/skills/shared", scene.path(".claude/skills/shared")).unwrap();
    scene.run(0, SYNC);
    assert_eq!(scene.path(".qwen/skills/tea/timer.sh").metadata().unwrap().permissions().mode() & 0o100, 0o100);
    assert!(!scene.path(".qwen/skills/shared").exists());
}

#[test]
fn uses_follow_a_name_that_changes() {
    let scene = Scene::new();
    scene.write(".claude/agents/main.md", agent("main", ""));
    scene.write(".claude/commands/go.md", "Start the `main` agent on the main branch.\n");
    let hook = r#"{"matcher": "main", "hooks": [{"type": "command", "command": "true"}]}"#;
    scene.write(
        ".claude/settings.json",
        format!(r#"{{"permissions": {{"deny": ["Agent(main)"]}}, "hooks": {{"SubagentStop": [{hook}]}}}}"#),
    );
    scene.run(0, THERE);
    assert!(scene.read(".qwen/commands/go.md").ends_with("Start the `main-agent` agent on the main branch.\n"));
    let settings = scene.read(".qwen/settings.json");
    assert!(settings.contains("Agent(main-agent)") && settings.contains("main-agent)$"), "{settings}");
    scene.run(0, &format!("{BACK} --check"));
}

#[test]
fn context_is_imported_where_that_works_and_copied_where_not() {
    let scene = Scene::new();
    scene.write("CLAUDE.md", "Use tabs.\n").write("CLAUDE.local.md", "Mine.\n").write("QWEN.md", "Use Rust.");
    scene.write("~/.claude/CLAUDE.md", "Be brief.\n");
    scene.run(0, THERE);
    assert_eq!(scene.read("QWEN.md"), "Use Rust.\n\n@CLAUDE.md\n");
    assert_eq!(scene.read(".qwen/QWEN.local.md"), "@../CLAUDE.local.md\n");
    assert_eq!([scene.read("~/.qwen/QWEN.md"), scene.read("~/.qwen/CLAUDE.md")], ["@CLAUDE.md\n", "Be brief.\n"]);
    scene.run(0, &format!("{THERE} --check"));
    assert_eq!(scene.report(0, BACK), ["skipped part-dropped"]);
    assert_eq!([scene.read("CLAUDE.md"), scene.read("~/.claude/CLAUDE.md")], ["Use tabs.\n", "Be brief.\n"]);
}

#[test]
fn a_new_context_file_keeps_the_one_that_it_would_hide() {
    let scene = Scene::new();
    scene.write("AGENTS.md", "For all.\n").run(0, BACK);
    assert!(!scene.path("CLAUDE.md").exists());
    scene.write("QWEN.md", "For one.\n").run(0, BACK);
    assert_eq!(scene.read("CLAUDE.md"), "@QWEN.md\n\n@AGENTS.md\n");
}

#[test]
fn check_and_upgrade_know_commands_and_skills() {
    let scene = Scene::new();
    scene.write(".qwen/commands/fix.md", "---\nargument-hint: [file]\n---\nFix it.\n");
    scene.write(".qwen/skills/tea/SKILL.md", "---\nname: tea\ndescription: Tea.\npaths: a/*, b/*\n---\nSteep.\n");
    scene.write(".qwen/skills/tea/notes.md", "No skill.\n");
    assert!(scene.report(0, "check").is_empty());
    assert_eq!(scene.report(1, "check --include all"), ["failed host-skips", "failed host-skips"]);
    assert_eq!(scene.report(1, "check .qwen/commands/fix.md .qwen/skills/tea/notes.md"), ["failed host-skips"]);
    scene.run(0, "upgrade --include all --unsafe-fixes");
    assert_eq!(scene.read(".qwen/commands/fix.md"), "---\nargument-hint: \"[file]\"\n---\nFix it.\n");
    assert_eq!(scene.report(0, "check --include all"), ["unchanged", "unchanged"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_skill_that_git_ignores_reaches_no_file_that_it_would_commit() {
    let scene = teahouse("");
    assert!(scene.write(".gitignore", ".claude/skills/tea\n").git("init"));
    assert_eq!(scene.report(0, THERE), ["created made-private", "created made-private", "created skill-missing"]);
    assert!(scene.git("check-ignore .qwen/skills/tea/SKILL.md") && scene.git("check-ignore .qwen/skills/tea/timer.sh"));
    assert!(!scene.run(0, "check --include skills").out.contains("skill-missing"));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_folder_that_git_ignores_in_a_skill_arrives_and_stays_private() {
    let scene = teahouse("");
    for file in ["cache/hush", "vendor/hush"] {
        scene.write(&format!(".claude/skills/tea/{file}"), "hush\n");
    }
    assert!(scene.write(".gitignore", ".claude/skills/tea/cache\nvendor/\n").git("init"));
    scene.run(0, THERE);
    assert_eq!(scene.read(".qwen/skills/tea/cache/hush") + &scene.read(".qwen/skills/tea/vendor/hush"), "hush\nhush\n");
    scene.assert_private("hush");
}

#[test]
fn a_part_that_a_host_lacks_is_reported() {
    let scene = teahouse("");
    scene.copy("examples/hosts", "tables");
    for line in ["migrate --to orchard --include skills,hooks", "sync --hosts claude,orchard --include skills,hooks"] {
        let out = scene.pipe(&format!("{line} --mappings tables -v"), "").out;
        assert!(out.contains("moves no skills or hooks to or from Orchard"), "{line}\n{out}");
    }
}
