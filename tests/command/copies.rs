//! A repository that already has copies, a host that differs, and leaving again.

use serde_json::json;

use crate::scene::{Scene, agent};

const ORIGINAL: &str = ".claude/agents/aa.md";
const COPY: &str = ".qwen/agents/aa.md";
const OWN: &str =
    "---\nname: aa\ndescription: Is aa.\nmodel: qwen3-max\ntools: [read_file, run_shell_command]\n---\nRead QWEN.md.\n";

fn with_copy() -> Scene {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("aa", "tools: Read")).write(COPY, OWN);
    scene
}

fn adopted() -> Scene {
    let scene = with_copy();
    scene.run(0, "adopt");
    scene
}

fn without_comments(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn sync_names_untied_copies_without_diffs_and_points_to_adopt() {
    let scene = with_copy();
    scene.write(".github/agents/aa.md", agent("aa", "tools: [edit]"));
    let before = scene.state();
    let out = scene.run(1, "sync --scope project").out;
    assert!(
        out.ends_with("  agentconv adopt --scope project\n") && !out.contains("@@") && !out.contains("--force"),
        "{out}"
    );
    assert!(scene.state() == before);
}

#[test]
fn adopting_adds_only_a_record_and_tells_of_tools_first() {
    let scene = with_copy();
    let out = scene.run(0, "adopt").out;
    assert!(out.contains("it also has `run_shell_command`; it has its own `model` and prompt"), "{out}");
    assert_eq!(
        [without_comments(&scene.read(COPY)), scene.read(ORIGINAL)],
        [OWN.to_owned(), agent("aa", "tools: Read")]
    );
    scene.run(0, "sync --check");
}

#[test]
fn a_file_that_its_host_skips_is_never_the_original_of_one_that_runs() {
    let scene = Scene::new();
    scene.write(".gemini/agents/aa.md", agent("aa", "owner: me")).write(COPY, OWN);
    assert!(scene.run(0, "adopt --from gemini").out.contains("Gemini CLI skips this file"));
    assert_eq!(scene.read(COPY), OWN);
}

#[test]
fn edits_pass_a_copys_own_differences_both_ways_without_git() {
    let scene = adopted();
    scene.write(ORIGINAL, agent("aa", "tools: Read, Grep").replace("Is aa.", "Is new.") + "Be brief.\n");
    assert!(scene.run(0, "sync").out.contains("keeps its own `tools`"));
    assert_eq!(without_comments(&scene.read(COPY)), OWN.replace("Is aa.", "Is new.") + "Be brief.\n");

    scene.write(COPY, scene.read(COPY).replace("Be brief.\n", "Be kind.\n").replace("qwen3-max", "qwen3-mini"));
    scene.run(0, "sync");
    assert_eq!(scene.read(ORIGINAL), agent("aa", "tools: Read, Grep").replace("Is aa.", "Is new.") + "Be kind.\n");
    assert!(scene.read(COPY).contains("qwen3-mini"));
    scene.run(0, "sync --check");
}

#[test]
fn an_edit_inside_an_own_prompt_is_a_conflict_for_that_file_until_it_is_adopted_again() {
    let scene = adopted();
    scene.edit(ORIGINAL, "Work as", "Act as");
    let before = scene.read(COPY);
    assert!(scene.run(1, "sync --hosts claude,qwen,gemini").out.contains("agentconv adopt .qwen/agents/aa.md"));
    assert!(scene.read(COPY) == before && scene.read(".gemini/agents/aa.md").contains("Act as"));
    scene.run(0, &format!("adopt {COPY}"));
    scene.run(0, "sync --check");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn adopting_an_edited_result_keeps_the_edit_there_and_lets_the_originals_come() {
    let scene = Scene::ignoring("");
    scene.write(ORIGINAL, agent("aa", "tools: Read")).run(0, "sync --hosts claude,qwen");
    scene.commit();
    scene.edit(COPY, "Is aa.", "Is special.");
    scene.write(ORIGINAL, agent("aa", "tools: Read") + "Be brief.\n").run(0, &format!("adopt {COPY}"));
    scene.run(0, "sync");
    assert!(scene.read(COPY).contains("Is special.") && scene.read(COPY).ends_with("Be brief.\n"));
    assert!(scene.read(ORIGINAL).contains("Is aa."));
}

#[test]
fn no_command_overwrites_or_prunes_an_adopted_copy() {
    let scene = adopted();
    let before = scene.read(COPY);
    for line in ["migrate --to qwen", "migrate --to claude", "migrate --from qwen --to gemini"] {
        scene.run(0, line);
    }
    assert_eq!(scene.read(ORIGINAL), agent("aa", "tools: Read"));
    assert!(!scene.read(".gemini/agents/aa.md").contains("QWEN.md"));
    scene.remove(ORIGINAL);
    scene.run(0, "sync --prune --hosts claude,qwen");
    assert_eq!(scene.read(COPY), before);
}

#[test]
fn a_new_guard_that_a_copy_cannot_have_is_not_lost_in_silence() {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("aa", "")).write(".gemini/agents/aa.md", agent("aa", "")).run(0, "adopt --from claude");
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "exit 2" }] }] });
    scene.write(ORIGINAL, agent("aa", &format!("hooks: {hooks}")));
    assert!(scene.run(1, "sync").out.contains("it would be widened"));
}

#[test]
fn a_record_of_version_3_is_read() {
    let scene = with_copy();
    scene.write(COPY, RECORD_3).write(ORIGINAL, agent("aa", "tools: Read"));
    scene.run(0, "sync --check");
}

/// Users have stored such files, so this text never changes.
const RECORD_3: &str = "---
name: aa
description: Is aa.
model: qwen3-max
tools: [read_file, run_shell_command]
# agentconv 3: claude project:aa.md 3f4c71c3 -> qwen 61610bc5 (5a78)
# | this file was adopted
# | the way back needs the original
# | model is its own
# | tools is its own
# | the prompt is its own
---
Read QWEN.md.
";

#[test]
fn a_model_that_the_original_cannot_use_stays_where_it_was_typed() {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("aa", "")).run(0, "sync --hosts claude,gemini");
    scene.edit(".gemini/agents/aa.md", "name: aa\n", "name: aa\nmodel: gemini-2.5-pro\n");
    scene.run(0, "sync");
    assert!(!without_comments(&scene.read(ORIGINAL)).contains("model"), "{}", scene.read(ORIGINAL));
    assert!(scene.read(".gemini/agents/aa.md").contains("\nmodel: gemini-2.5-pro\n"));
}

#[test]
fn a_daily_run_names_what_changed_and_who_gained_a_tool() {
    let scene = Scene::new();
    for name in ["aa", "bb", "cc", "dd", "ee", "ff"] {
        scene.write(&format!(".claude/agents/{name}.md"), agent(name, "tools: Read\nmodel: sonnet"));
    }
    scene.run(0, "sync --hosts claude,qwen");
    scene.edit(COPY, "  - read_file\n", "  - read_file\n  - run_shell_command\n");
    let out = scene.run(0, "sync").shown();
    assert!(out.contains("`aa` gains `Bash` in Claude Code") && out.contains("updated .claude/agents/aa.md"), "{out}");
    assert!(out.contains("The unchanged files have 6 warnings") && !out.contains("bb"), "{out}");
}

#[test]
fn overrides_record_a_decision_for_some_files() {
    let (scene, hooks) =
        (Scene::new(), json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "exit 2" }] }] }));
    let guarded = |name| agent(name, &format!("model: sonnet\nhooks: {hooks}"));
    scene.write(ORIGINAL, guarded("aa")).write("~/.claude/agents/aa.md", guarded("bb"));
    let line = "sync --hosts claude,gemini,opencode";
    scene.run(1, &format!("{line} --dry-run"));
    let row = "files = ['aa.md']\nskip = ['gemini']\nallow-widening = ['opencode']\nignore = ['model-replaced']";
    scene.write("agentconv.toml", format!("[[overrides]]\n{row}\n")).run(0, line);
    assert!(scene.path(".opencode/agents/aa.md").exists() && !scene.path(".gemini").exists());
    scene.run(0, &format!("{line} --check"));
    scene.run(1, &format!("{line} --scope user --plain-hooks"));
    scene.write("agentconv.toml", "[[overrides]]\nfiles = ['a']\nskip = ['gemni']\n");
    assert!(scene.run(2, line).err.contains("there is no host `gemni`"));
}

#[test]
fn plain_folders_take_part_in_a_sync_both_ways() {
    let scene = Scene::new();
    let folders = "folders = { agents = 'claude', 'tools/elftia' = 'elftia' }";
    scene.write("agentconv.toml", format!("[sync]\nhosts = ['qwen']\n{folders}\n"));
    scene.write("agents/aa.md", agent("aa", "tools: Read")).run(0, "sync");
    scene.edit("tools/elftia/aa.md", "Work as", "Act as");
    scene.run(0, "sync");
    assert!(scene.read("agents/aa.md").contains("Act as") && scene.read(COPY).contains("Act as"));
    scene.run(0, "sync --check");
    assert!(!scene.path(".claude").exists());
}

#[test]
fn undo_takes_back_each_command_that_writes_in_a_home_without_git() {
    let scene = Scene::new();
    scene.write("~/.claude/agents/aa.md", agent("aa", "tools: Read, Task")).write("~/.qwen/agents/aa.md", OWN);
    scene.write("~/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#);
    scene
        .write("plugin/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)
        .write("plugin/agents/bb.md", agent("bb", "tools: Task"));
    let before = scene.state();
    for line in [
        "migrate --to qwen --include all --force",
        "adopt --scope user",
        "upgrade plugin/agents",
        "import plugin -o extension",
        "convert --from claude --to elftia plugin/agents --in-place",
    ] {
        scene.run(0, line);
        let after = scene.state();
        scene.run(0, "undo --dry-run");
        assert!(after != before && scene.state() == after, "{line}");
        scene.run(0, "undo");
        let mut restored = scene.state();
        restored.retain(|path, _| !path.contains("agentconv/ledgers/"));
        assert!(restored == before && !scene.path("extension").exists(), "{line}");
        assert!(scene.run(2, "undo").err.contains("nothing to undo"));
    }
}

#[cfg(unix)]
#[test]
fn undo_restores_a_pruned_file_with_its_mode_and_leaves_an_edited_one_alone() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let scene = Scene::new();
    scene.write(ORIGINAL, agent("aa", "")).run(0, "sync --hosts claude,qwen");
    fs::set_permissions(scene.path(COPY), Permissions::from_mode(0o464)).unwrap();
    let pruned = scene.read(COPY);
    scene.remove(ORIGINAL);
    scene.write(".claude/agents/bb.md", agent("bb", "").replace("Work as", "Never mind, as")).run(0, "sync --prune");
    scene.edit(".qwen/agents/bb.md", "Never", "Always");
    assert!(scene.run(0, "undo").out.contains(".qwen/agents/bb.md: warning[left-alone]"));
    assert!(scene.read(COPY) == pruned && scene.read(".qwen/agents/bb.md").contains("Always"));
    assert_eq!(fs::metadata(scene.path(COPY)).unwrap().permissions().mode() & 0o777, 0o464);
}

#[test]
fn undo_keeps_the_original_that_an_edited_result_builds_on() {
    let scene = adopted();
    scene.write(COPY, scene.read(COPY) + "Be brief.\n").run(0, "sync");
    scene.edit(COPY, "Is aa.", "Is new.");
    assert_eq!(scene.report(0, "undo"), ["skipped left-alone"; 2]);
    scene.run(0, "sync");
    assert!([ORIGINAL, COPY].iter().all(|path| scene.read(path).ends_with("Be brief.\n")));
}

#[test]
fn an_edit_to_the_other_tool_list_gives_a_copy_no_tool() {
    for (original, copy, edited) in [
        (
            "disallowedTools: Bash",
            "tools: [read_file, run_shell_command]\ndisallowedTools: [run_shell_command, monitor]",
            "tools: Read",
        ),
        ("tools: Read", "tools: [read_file]\ndisallowedTools: [edit]", "disallowedTools: Bash"),
    ] {
        let scene = Scene::new();
        scene.write(ORIGINAL, agent("aa", original)).write(COPY, agent("aa", copy)).run(0, "adopt");
        scene.write(ORIGINAL, agent("aa", edited)).run(0, "sync");
        assert_eq!(without_comments(&scene.read(COPY)), agent("aa", copy));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_dropped_record_comes_back_from_git_unless_the_file_has_gained_a_tool() {
    for (new, code) in [("  - read_file\ncolor: red\n", 0), ("  - read_file\n  - edit\n", 1)] {
        let scene = Scene::ignoring("");
        scene.write(ORIGINAL, agent("aa", "tools: Read")).run(0, "sync --hosts claude,qwen");
        scene.commit();
        scene.write(COPY, without_comments(&scene.read(COPY)).replace("  - read_file\n", new)).run(code, "sync");
        assert_eq!(scene.read(ORIGINAL) != agent("aa", "tools: Read"), code == 0);
    }
}

#[test]
fn remove_gives_back_the_files_that_were_there() {
    let scene = with_copy();
    let settings = json!({ "permissions": { "deny": ["Bash(rm *)"], "allow": ["WebSearch"] } });
    scene.write(".claude/settings.json", settings.to_string()).write(".claude/agents/bb.md", agent("bb", ""));
    scene.write(".claude/skills/tea/SKILL.md", agent("tea", "")).write(".claude/skills/tea/scripts/brew.sh", "brew\n");
    scene.write(".qwen/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n").write("QWEN.md", "Mine.\n");
    scene.write("CLAUDE.md", "Ours.\n").write("~/.claude/CLAUDE.md", "Personal.\n");
    let before = scene.state();
    scene.run(0, "adopt");
    scene.run(0, "migrate --to qwen --include all");
    scene.run(0, "remove --host qwen");
    assert_eq!(Vec::from_iter(scene.state().into_keys()), Vec::from_iter(before.keys().cloned()));
    assert!(scene.state() == before && !scene.path(".qwen/skills").exists() && !scene.path("~/.qwen").exists());
}

#[test]
fn remove_keeps_what_was_edited_and_what_may_be_the_only_copy() {
    let scene = Scene::new();
    scene.write(ORIGINAL, agent("aa", "")).write(".claude/agents/bb.md", agent("bb", ""));
    scene
        .write(".claude/settings.json", r#"{"permissions": {"deny": ["WebSearch"]}}"#)
        .run(0, "migrate --to qwen --include all");
    scene.edit(COPY, "Work as", "Act as");
    scene.remove(".claude/agents/bb.md");
    scene.remove(".claude/settings.json");
    let before = scene.state();
    assert_eq!(scene.report(0, "remove --host qwen"), ["skipped left-alone"; 3]);
    assert!(scene.state() == before);
}

#[test]
fn check_reads_a_plugins_commands_as_commands() {
    let scene = Scene::new();
    let command = "---\ndescription: Commits.\nallowed-tools: Bash(git commit *)\n---\nCommit the work.\n";
    scene
        .write("plugins/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)
        .write("plugins/kit/README.md", "---\nname: a\n---\n");
    scene.write("plugins/kit/commands/commit.md", command).write("plugins/kit/agents/aa.md", agent("aa", ""));
    assert_eq!(scene.report(0, "check plugins --include all"), ["unchanged"; 2]);
    scene.run(0, "upgrade plugins --include all --unsafe-fixes");
    assert_eq!(scene.read("plugins/kit/commands/commit.md"), command);
}

#[test]
fn a_folder_of_results_is_out_of_date_until_its_orphans_are_pruned() {
    let (scene, line) = (Scene::new(), "convert --from claude --to qwen source -o dist");
    scene.write("source/aa.md", agent("aa", "")).write("source/bb.md", agent("bb", "")).run(0, line);
    scene.remove("source/bb.md");
    scene.run(1, &format!("{line} --check"));
    scene.run(0, &format!("{line} --prune"));
    scene.run(0, &format!("{line} --check"));
}

#[test]
fn what_does_not_move_is_named() {
    let scene = Scene::new();
    scene.write(".claude/settings.json", json!({ "env": { "A": "1" }, "enabledPlugins": { "a@b": true } }).to_string());
    let out = scene.run(0, "sync --hosts claude,qwen,gemini --include all -v").out;
    assert!(
        ["No flag moves `env` or `enabledPlugins`", "`env` is not carried", "`enabledPlugins` is not carried"]
            .iter()
            .all(|it| out.contains(it)),
        "{out}"
    );
    scene.write("agentconv.toml", "[models]\n'*' = 'inherit'\n");
    assert!(scene.run(2, "sync").err.contains("takes no `*`"));
}
