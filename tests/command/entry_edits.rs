//! An edit to a converted entry of the settings goes home, as one to a converted agent does.

use serde_json::{Value, json};

use crate::scene::Scene;

const SYNC: &str = "sync --hosts claude,qwen --include all";
const BACK: &str = "migrate --to claude --include all";
const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";
const SERVERS: &str = ".mcp.json";

fn guard() -> Value {
    json!({"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh guard.sh"}]}]})
}

/// Claude Code has an entry of each kind, and Qwen Code has got them all.
fn in_step() -> Scene {
    let scene = Scene::new();
    let permissions = json!({
        "allow": ["Edit(/src/**)", "Skill(tea)"],
        "ask": ["Skill(coffee)"],
        "deny": ["Skill(deploy)"],
        "defaultMode": "acceptEdits",
    });
    scene.write(CLAUDE, format!("{:#}\n", json!({"permissions": permissions, "hooks": guard()})));
    scene.write(SERVERS, format!("{:#}\n", json!({"mcpServers": {"db": {"command": "serve", "args": ["${PORT}"]}}})));
    scene.run(0, SYNC);
    scene
}

/// Edits Qwen Code's settings, and asserts that the original gets the same edit and nothing else.
#[track_caller]
fn assert_goes_home(original: &str, (old, new): (&str, &str), (old_there, new_there): (&str, &str)) {
    for line in [SYNC, BACK] {
        let scene = in_step();
        let expected = scene.read(original).replace(old_there, new_there);
        scene.edit(QWEN, old, new);
        scene.run(0, line);
        assert_eq!(scene.read(original), expected, "{line}");
        scene.run(0, SYNC);
        assert_eq!(scene.read(original), expected, "{line}");
        let result = scene.read(QWEN);
        assert_eq!((result.matches(old).count(), result.matches(new).count()), (0, 1), "{result}");
        scene.run(0, &format!("{SYNC} --check"));
    }
}

fn set_rules(scene: &Scene, file: &str, effect: &str, rules: &[&str]) {
    let mut settings = scene.settings(file);
    settings["permissions"][effect] = json!(rules);
    scene.write(file, format!("{settings:#}\n"));
}

#[test]
fn a_narrowed_allow_rule_replaces_the_broad_one_in_both_hosts() {
    let edit = ("Edit(/src/**)", "Edit(/src/ui/**)");
    assert_goes_home(CLAUDE, edit, edit);
}

#[test]
fn an_edited_hook_changes_the_original() {
    assert_goes_home(CLAUDE, ("guard.sh", "watch.sh"), ("guard.sh", "watch.sh"));
}

#[test]
fn an_edited_server_changes_the_original() {
    assert_goes_home(SERVERS, ("\"serve\"", "\"start\""), ("\"serve\"", "\"start\""));
}

#[test]
fn an_edited_mode_changes_the_original() {
    assert_goes_home(CLAUDE, ("auto-edit", "plan"), ("acceptEdits", "plan"));
}

#[test]
fn an_edit_goes_home_to_qwen_code_too() {
    let scene = Scene::new();
    scene.write(QWEN, format!("{:#}\n", json!({"hooks": guard()}))).run(0, SYNC);
    let expected = scene.read(QWEN).replace("guard.sh", "watch.sh");
    scene.edit(CLAUDE, "guard.sh", "watch.sh");
    scene.run(0, SYNC);
    assert_eq!(scene.read(QWEN), expected);
    assert!(!scene.read(CLAUDE).contains("guard.sh"));
}

#[test]
fn a_deleted_allow_rule_goes_in_both_hosts() {
    for line in [SYNC, BACK] {
        let scene = in_step();
        set_rules(&scene, QWEN, "allow", &["Skill(tea)"]);
        scene.run(0, line);
        for file in [CLAUDE, QWEN] {
            assert_eq!(scene.settings(file)["permissions"]["allow"], json!(["Skill(tea)"]), "{line}: {file}");
        }
    }
}

#[test]
fn a_migration_from_the_original_does_not_undo_a_narrowed_rule() {
    let scene = in_step();
    scene.edit(QWEN, "Edit(/src/**)", "Edit(/src/ui/**)");
    scene.run(0, "migrate --to qwen --include all");
    assert!(!scene.read(QWEN).contains("Edit(/src/**)"));
}

#[test]
fn edits_to_one_entry_on_both_sides_are_a_conflict() {
    for (original, [old, new], [old_there, new_there]) in [
        (CLAUDE, ["guard.sh", "watch.sh"], ["guard.sh", "check.sh"]),
        (SERVERS, ["\"serve\"", "\"start\""], ["\"serve\"", "\"begin\""]),
        (CLAUDE, ["acceptEdits", "default"], ["auto-edit", "plan"]),
    ] {
        let scene = in_step();
        scene.edit(original, old, new);
        scene.edit(QWEN, old_there, new_there);
        let before = [scene.read(original), scene.read(QWEN)];
        scene.assert_reports(1, SYNC, "conflict");
        assert_eq!([scene.read(original), scene.read(QWEN)], before);
    }
}

#[test]
fn edits_to_different_entries_on_both_sides_both_arrive() {
    let scene = in_step();
    scene.edit(CLAUDE, "Skill(tea)", "Skill(chai)");
    scene.edit(QWEN, "guard.sh", "watch.sh");
    scene.run(0, SYNC);
    for file in [CLAUDE, QWEN] {
        let text = scene.read(file);
        assert!(text.contains("Skill(chai)") && text.contains("watch.sh"), "{text}");
        assert!(!text.contains("Skill(tea)") && !text.contains("guard.sh"), "{text}");
    }
}

#[test]
fn a_guard_that_is_only_deleted_is_written_again_with_a_warning() {
    for (list, word) in [
        ("/permissions/deny", "Skill(deploy)"),
        ("/permissions/ask", "Skill(coffee)"),
        ("/hooks/PreToolUse", "guard.sh"),
    ] {
        let scene = in_step();
        let original = scene.read(CLAUDE);
        let usual_warnings = scene.json(0, SYNC)["summary"]["warnings"].as_u64();
        let mut settings = scene.settings(QWEN);
        *settings.pointer_mut(list).unwrap() = json!([]);
        let report = scene.write(QWEN, settings.to_string()).json(0, SYNC);
        assert!(report["summary"]["warnings"].as_u64() > usual_warnings, "{report:#}");
        assert!(scene.read(QWEN).contains(word));
        assert_eq!(scene.read(CLAUDE), original);
    }
}

/// Somebody has written the same rules into both hosts by hand.
fn with_equal_rules() -> Scene {
    let scene = Scene::new();
    let permissions = json!({"allow": ["Skill(tea)", "Skill(chai)"], "deny": ["Skill(deploy)", "Skill(drop)"]});
    let settings = format!("{:#}\n", json!({"permissions": permissions}));
    scene.write(CLAUDE, &settings).write(QWEN, &settings).run(0, SYNC);
    for file in [CLAUDE, QWEN] {
        assert_eq!(scene.settings(file)["permissions"]["allow"], permissions["allow"]);
        assert_eq!(scene.settings(file)["permissions"]["deny"], permissions["deny"]);
    }
    scene
}

#[test]
fn the_removal_of_a_rule_that_both_hosts_had_is_carried_from_either_side() {
    for (effect, kept) in [("allow", "Skill(tea)"), ("deny", "Skill(deploy)")] {
        for edited in [CLAUDE, QWEN] {
            let scene = with_equal_rules();
            set_rules(&scene, edited, effect, &[kept]);
            scene.run(0, SYNC);
            for file in [CLAUDE, QWEN] {
                assert_eq!(scene.settings(file)["permissions"][effect], json!([kept]), "{edited} to {file}");
            }
        }
    }
}

#[test]
fn an_edit_to_a_server_that_both_hosts_had_is_carried_from_either_side() {
    for (edited, other) in [(SERVERS, QWEN), (QWEN, SERVERS)] {
        let scene = Scene::new();
        let servers = json!({"mcpServers": {"db": {"command": "serve", "args": ["${PORT}"]}}}).to_string();
        scene.write(SERVERS, &servers).write(QWEN, &servers).run(0, SYNC);
        scene.edit(edited, "\"serve\"", "\"start\"");
        scene.run(0, SYNC);
        assert_eq!(scene.settings(other)["mcpServers"]["db"]["command"], "start");
    }
}

#[test]
fn an_approval_that_both_hosts_had_is_neither_widened_nor_left_behind() {
    let scene = Scene::new();
    let settings = json!({"permissions": {"allow": ["Bash(npm test)"]}}).to_string();
    scene.write(CLAUDE, &settings).write(QWEN, &settings).run(0, SYNC);
    assert_eq!(scene.read(CLAUDE), settings);
    set_rules(&scene, CLAUDE, "allow", &[]);
    scene.run(0, SYNC);
    assert_eq!(scene.settings(QWEN)["permissions"]["allow"], json!([]));
}

#[test]
fn a_hook_that_was_ported_by_hand_is_not_doubled() {
    for (matcher, ported) in [("Bash", "run_shell_command"), ("Edit", "edit"), ("Edit|Write", "edit|write_file")] {
        let scene = Scene::new();
        let with = |matcher: &str| json!({"hooks": guard()}).to_string().replace("Bash", matcher);
        scene.write(CLAUDE, with(matcher)).write(QWEN, with(ported)).run(0, SYNC);
        assert_eq!([scene.read(CLAUDE), scene.read(QWEN)], [with(matcher), with(ported)]);
    }
}

#[test]
fn narrowing_the_last_rule_keeps_the_mode_that_asks() {
    let scene = Scene::new();
    scene.write(CLAUDE, json!({"permissions": {"allow": ["Bash"]}}).to_string()).run(0, SYNC);
    set_rules(&scene, QWEN, "allow", &["Bash(git status)"]);
    assert!(scene.run(0, SYNC).out.contains("is deleted in .claude/settings.json too: `Bash`"));
    assert_eq!(scene.settings(QWEN)["tools"]["approvalMode"], "default");
}

#[test]
fn another_denial_is_no_edit_of_a_deleted_one() {
    let scene = Scene::new();
    scene.write(CLAUDE, json!({"permissions": {"deny": ["Bash(git push *)"]}}).to_string()).run(0, SYNC);
    set_rules(&scene, QWEN, "deny", &["Bash(git stash *)"]);
    scene.run(0, SYNC);
    assert_eq!(scene.settings(CLAUDE)["permissions"]["deny"], json!(["Bash(git push *)", "Bash(git stash *)"]));
}
