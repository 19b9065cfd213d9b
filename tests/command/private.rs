//! What git ignores still moves, and reaches no file that git would commit. The private word is always "hush".

use crate::scene::{Scene, agent};

const SYNC: &str = "sync --hosts claude,qwen --include all";
const ORIGINAL: &str = ".claude/agents/mine.md";
const RESULT: &str = ".qwen/agents/mine.md";
const EXCLUDE: &str = ".git/info/exclude";
const SKILL: &str = "---\nname: deploy\ndescription: Deploys.\n---\nDeploy with care.\n";

fn with_token() -> String {
    agent("mine", "mcpServers:\n  - db: {command: serve, env: {TOKEN: hush}}")
}

fn with_ignored_agent() -> Scene {
    let scene = Scene::ignoring("/.claude/agents/mine.md\n");
    scene.write(ORIGINAL, with_token());
    scene
}

#[test]
fn an_ignored_agent_gets_a_private_result_from_each_command() {
    for (line, result) in [
        ("migrate --to qwen", RESULT),
        ("migrate --to qwen --no-record", RESULT),
        ("migrate --to gemini", ".gemini/agents/mine.md"),
        ("migrate --to opencode", ".opencode/agents/mine.md"),
        ("migrate --to copilot", ".github/agents/mine.agent.md"),
        ("sync --hosts claude,qwen", RESULT),
        ("convert .claude/agents --to qwen -o out", "out/mine.md"),
    ] {
        let scene = with_ignored_agent();
        scene.run(0, line);
        assert!(scene.read(result).contains("hush"), "{line}");
        scene.assert_private("hush");
        assert_eq!(scene.read(".gitignore"), "/.claude/agents/mine.md\n");
    }
}

#[test]
fn each_part_of_an_ignored_folder_moves_and_stays_private() {
    let scene = Scene::ignoring(".claude/\n");
    let files = ["commands/go.md", "rules/style.md", "skills/deploy/SKILL.md", "skills/deploy/.env"];
    for file in files {
        scene.write(&format!(".claude/{file}"), "---\ndescription: Is mine.\n---\nSay hush.\n");
    }
    scene.run(0, SYNC);
    for file in files {
        assert!(scene.read(&format!(".qwen/{file}")).contains("hush"), "{file}");
    }
    scene.assert_private("hush");
    scene.assert_private(".env");
}

#[test]
fn an_ignored_file_of_a_public_skill_is_private_alone() {
    let scene = Scene::ignoring("/.claude/skills/deploy/hush.env\n");
    scene.write(".claude/skills/deploy/SKILL.md", SKILL).write(".claude/skills/deploy/run.sh", "true\n");
    scene.write(".claude/skills/deploy/hush.env", "KEY=secret\n").run(0, SYNC);
    assert_eq!(scene.read(".qwen/skills/deploy/hush.env"), "KEY=secret\n");
    scene.assert_private("secret");
    assert!(scene.git("add .qwen/skills/deploy/SKILL.md .qwen/skills/deploy/run.sh"));
}

#[test]
fn a_name_with_the_characters_of_a_pattern_hides_only_itself() {
    let scene = Scene::ignoring("/.claude/agents/*]*\n");
    scene.write(".claude/agents/[ab] c.md", with_token()).write(".claude/agents/a c.md", agent("ours", ""));
    scene.run(0, SYNC);
    scene.assert_private("hush");
    assert!(scene.git("add .qwen/agents/a?c.md"));
}

#[test]
fn a_project_below_the_repositorys_root_gets_lines_that_match() {
    let scene = Scene::ignoring(".claude/\n");
    scene.write("app/.claude/agents/mine.md", with_token());
    assert!(scene.command(SYNC).current_dir(scene.path("app")).output().unwrap().status.success());
    assert!(scene.read("app/.qwen/agents/mine.md").contains("hush"));
    scene.assert_private("hush");
}

#[test]
fn a_linked_work_tree_gets_its_lines_where_git_reads_them() {
    let scene = Scene::ignoring(".claude/\n/tree/\n");
    scene.commit();
    assert!(scene.git("worktree add --quiet tree"));
    scene.write("tree/.claude/agents/mine.md", with_token());
    assert!(scene.command(SYNC).current_dir(scene.path("tree")).output().unwrap().status.success());
    assert!(scene.read("tree/.qwen/agents/mine.md").contains("hush"));
    assert!(scene.git("-C tree check-ignore .qwen/agents/mine.md"));
}

#[test]
fn a_private_result_stays_private_in_a_third_host() {
    let scene = with_ignored_agent();
    scene.run(0, "migrate --to qwen");
    scene.run(0, "migrate --from qwen --to gemini");
    assert!(scene.read(".gemini/agents/mine.md").contains("hush"));
    scene.assert_private("hush");
}

#[test]
fn a_private_result_follows_edits_on_either_side() {
    let scene = with_ignored_agent();
    scene.run(0, SYNC);
    scene.edit(ORIGINAL, "Work", "Toil");
    scene.run(0, SYNC);
    scene.edit(RESULT, "Toil", "Rest");
    scene.run(0, SYNC);
    assert!(scene.read(ORIGINAL).contains("Rest"));
    scene.assert_private("hush");
}

#[test]
fn a_renamed_private_result_stays_private() {
    let scene = Scene::ignoring(".claude/\n");
    scene.write(ORIGINAL, with_token()).run(0, SYNC);
    scene.rename(ORIGINAL, ".claude/agents/own.md");
    scene.run(0, SYNC);
    assert_eq!(scene.files(".qwen/agents"), ["own.md"]);
    scene.assert_private("hush");
}

#[test]
fn the_backup_of_a_private_result_is_private() {
    let scene = with_ignored_agent();
    scene.run(0, SYNC);
    scene.edit(ORIGINAL, "Work", "Toil");
    scene.edit(RESULT, "Work", "Rest");
    scene.assert_reports(0, "migrate --to qwen --force", "backup-made");
    scene.assert_private("hush");
}

#[test]
fn a_preview_adds_no_line() {
    let scene = with_ignored_agent();
    let before = scene.read(EXCLUDE);
    scene.run(0, "migrate --to qwen --dry-run");
    scene.run(1, "migrate --to qwen --check");
    assert_eq!(scene.read(EXCLUDE), before);
}

#[test]
fn an_idle_run_hides_the_result_of_a_source_that_became_ignored() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, with_token()).run(0, SYNC);
    scene.write(".gitignore", ".claude/\n").run(0, SYNC);
    scene.assert_private("hush");
}

#[test]
fn a_tracked_result_gets_nothing_from_a_source_that_became_ignored() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, agent("mine", "")).run(0, SYNC);
    scene.commit();
    let before = scene.read(RESULT);
    assert!(scene.write(".gitignore", ".claude/\n").git("rm --quiet --cached .claude/agents/mine.md"));
    scene.write(ORIGINAL, with_token());
    for line in [SYNC, "migrate --to qwen", "migrate --to qwen --force"] {
        scene.assert_reports(0, line, "kept-private");
        assert_eq!(scene.read(RESULT), before);
    }
}

#[test]
fn an_edit_to_an_ignored_result_is_kept_and_does_not_go_home() {
    for is_committed in [true, false] {
        let scene = Scene::ignoring(".qwen/\n");
        scene.write(ORIGINAL, agent("mine", "")).run(0, SYNC);
        if is_committed {
            scene.commit();
        }
        scene.edit(RESULT, "Work", "Say hush");
        for line in [SYNC, "migrate --to claude"] {
            scene.assert_reports(0, line, "kept-private");
            assert!(scene.read(RESULT).contains("hush"));
            assert_eq!(scene.read(ORIGINAL), agent("mine", ""));
        }
    }
}

#[test]
fn an_edit_to_an_ignored_copy_of_a_script_does_not_go_home() {
    let scene = Scene::ignoring(".qwen/\n");
    scene.write(".claude/skills/deploy/SKILL.md", SKILL).write(".claude/skills/deploy/run.sh", "true\n").run(0, SYNC);
    scene.commit();
    scene.write(".qwen/skills/deploy/run.sh", "echo hush\n").assert_reports(0, SYNC, "kept-private");
    assert_eq!(scene.read(".qwen/skills/deploy/run.sh"), "echo hush\n");
    scene.assert_private("hush");
}

#[test]
fn our_lines_go_with_the_result_and_the_users_own_stay() {
    for own in ["# Mine\n*.log\n", "# Mine\r\n*.log\r\n\r\n", "/.qwen/agents/other.md\n"] {
        let scene = with_ignored_agent();
        scene.write(EXCLUDE, own).run(0, SYNC);
        scene.assert_private("hush");
        assert!(scene.read(EXCLUDE).contains(own));
        scene.remove(ORIGINAL);
        scene.run(0, &format!("{SYNC} --prune"));
        assert_eq!(scene.read(EXCLUDE), own);
    }
}

#[test]
fn the_users_last_line_keeps_its_meaning_without_a_line_end() {
    let scene = with_ignored_agent();
    scene.write("notes.log", "hush\n").write(EXCLUDE, "*.log").run(0, SYNC);
    scene.assert_private("hush");
}

#[test]
fn our_lines_go_once_the_result_is_made_from_a_public_source() {
    let scene = with_ignored_agent();
    let before = scene.read(EXCLUDE);
    scene.run(0, SYNC);
    scene.assert_private("hush");
    scene.write(ORIGINAL, agent("mine", "")).write(".gitignore", "").run(0, SYNC);
    assert_eq!(scene.read(EXCLUDE), before);
    scene.assert_private("hush");
}

#[test]
fn a_result_that_outlives_its_private_source_stays_private() {
    let scene = with_ignored_agent();
    scene.run(0, SYNC);
    scene.remove(ORIGINAL);
    scene.write(".gitignore", "").assert_reports(0, SYNC, "orphan");
    scene.assert_private("hush");
}

#[test]
fn a_result_that_gitignore_would_take_back_in_is_left_out() {
    for exception in ["!*.md", "!/.qwen/agents/mine.md", "!/.qwen/**"] {
        let scene = Scene::ignoring(&format!("{exception}\n/.claude/agents/mine.md\n"));
        scene.write(ORIGINAL, with_token()).assert_reports(0, SYNC, "kept-private");
        assert!(!scene.path(RESULT).exists(), "{exception}");
    }
}

#[test]
fn import_copies_an_ignored_file_and_makes_the_copy_private() {
    let scene = Scene::ignoring("/kit/.env.local\n/kit/agents/mine.md\n");
    scene.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#).write("kit/run.sh", "true\n");
    scene.write("kit/.env.local", "KEY=hush\n").write("kit/agents/mine.md", agent("mine", "") + "Say hush.\n");
    scene.run(0, "import kit -o out");
    assert_eq!(scene.read("out/.env.local"), "KEY=hush\n");
    scene.assert_private("hush");
    assert!(scene.git("add out/run.sh out/qwen-extension.json"));
}

#[test]
fn naming_a_projects_folder_for_the_users_agents_is_consent() {
    let scene = Scene::ignoring("");
    scene.write("~/.claude/agents/mine.md", with_token()).run(0, "migrate --to qwen --scope user -o .qwen/agents");
    assert!(scene.git("add .qwen/agents/mine.md"));
}

#[test]
fn a_private_agent_among_many_stays_private_in_a_new_folder() {
    let scene = Scene::ignoring(".claude/agents/hush.md\n");
    for name in (0..200).map(|index| format!("agent-{index}")).chain(["hush".to_owned()]) {
        scene.write(&format!(".claude/agents/{name}.md"), agent(&name, ""));
    }
    scene.run(0, "migrate --to qwen");
    assert_eq!(scene.files(".qwen/agents").len(), 201);
    scene.assert_private("as hush");
}
