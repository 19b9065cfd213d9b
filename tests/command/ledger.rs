//! No fault of a ledger, or of a settings file, grants anything or takes a guard away.

use serde_json::{Value, json};

use crate::scene::Scene;

const SYNC: &str = "sync --hosts claude,qwen --include all";
const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";
const LEDGER: &str = ".qwen/.agentconv-settings.json";

fn allowing(rules: &[&str]) -> String {
    format!("{:#}\n", json!({"permissions": {"allow": rules, "defaultMode": "default"}}))
}

/// Claude Code allows the shell, and Qwen Code has got that rule.
fn with_shell_allowed(scene: Scene) -> Scene {
    scene.write(CLAUDE, allowing(&["Bash", "Skill(tea)"])).run(0, SYNC);
    assert!(scene.read(QWEN).contains("\"Bash\""));
    scene
}

#[track_caller]
fn assert_revoking_holds_in_both_hosts(scene: &Scene) {
    scene.write(CLAUDE, allowing(&["Skill(tea)"])).run(0, SYNC);
    assert_eq!(scene.read(CLAUDE), allowing(&["Skill(tea)"]));
    assert_eq!(scene.settings(QWEN)["permissions"]["allow"], json!(["Skill(tea)"]));
}

/// Takes away whatever agentconv keeps in the home folder, as on a teammate's machine.
fn change_machine(scene: &Scene) {
    if scene.path("~/").exists() {
        scene.remove_folder("~/");
    }
}

#[test]
fn a_rule_can_be_revoked_after_a_run_without_the_ledger() {
    let scene = with_shell_allowed(Scene::new());
    scene.remove(LEDGER);
    scene.run(0, SYNC);
    assert_revoking_holds_in_both_hosts(&scene);
}

#[test]
fn a_rule_that_is_revoked_while_the_ledger_is_lost_stays_away() {
    let scene = with_shell_allowed(Scene::new());
    scene.remove(LEDGER);
    assert_revoking_holds_in_both_hosts(&scene);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_lost_ledger_is_recovered_from_git_on_another_machine() {
    for is_loss_committed in [false, true] {
        let scene = with_shell_allowed(Scene::ignoring(""));
        scene.commit();
        scene.remove(LEDGER);
        if is_loss_committed {
            scene.commit();
        }
        change_machine(&scene);
        assert_revoking_holds_in_both_hosts(&scene);
    }
}

#[test]
fn a_damaged_ledger_grants_nothing() {
    for text in ["", "{\n  \"version\": 1,\n  \"entr"] {
        let scene = with_shell_allowed(Scene::new());
        scene.write(LEDGER, text).write(CLAUDE, allowing(&["Skill(tea)"])).pipe(SYNC, "");
        assert_eq!(scene.read(CLAUDE), allowing(&["Skill(tea)"]));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_clone_without_the_ignored_ledger_gets_no_allow_rule_back() {
    let scene = with_shell_allowed(Scene::ignoring(".agentconv-*\n"));
    scene.commit();
    assert!(scene.git("clean --quiet --force -X"));
    change_machine(&scene);
    scene.write(CLAUDE, allowing(&["Skill(tea)"])).run(0, SYNC);
    assert_eq!(scene.read(CLAUDE), allowing(&["Skill(tea)"]));
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_spare_copy_and_the_journal() {
    use std::os::unix::fs::PermissionsExt;

    let scene = with_shell_allowed(Scene::new());
    assert!(!scene.files("~/").is_empty());
    for file in scene.files("~/") {
        // A journal's files have the modes of those that they are copies of.
        let path = scene.path(&format!("~/{file}"));
        let mode = if file.contains("/undo/") { path.parent().unwrap() } else { &path }
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o077, 0, "{file}");
    }
}

fn denying(rules: &[&str]) -> String {
    format!("{:#}\n", json!({"permissions": {"deny": rules}}))
}

/// Two branches have each added a rule. The settings are merged by hand, and the ledger still has git's markers.
fn with_markers_in_the_ledger() -> Scene {
    let scene = Scene::ignoring("");
    scene.write(CLAUDE, denying(&["Skill(base)"])).run(0, SYNC);
    scene.commit();
    assert!(scene.git("checkout --quiet -b other"));
    scene.write(CLAUDE, denying(&["Skill(base)", "Skill(theirs)"])).run(0, SYNC);
    scene.commit();
    assert!(scene.git("checkout --quiet main"));
    scene.write(CLAUDE, denying(&["Skill(base)", "Skill(ours)"])).run(0, SYNC);
    scene.commit();
    let mut merged = scene.settings(QWEN);
    merged["permissions"]["deny"] = json!(["Skill(base)", "Skill(ours)", "Skill(theirs)"]);
    assert!(!scene.git("merge other") && scene.read(LEDGER).contains("<<<<<<<"));
    scene.write(CLAUDE, denying(&["Skill(base)", "Skill(ours)", "Skill(theirs)"])).write(QWEN, format!("{merged:#}\n"));
    scene
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn sync_settles_markers_in_the_ledger() {
    let scene = with_markers_in_the_ledger();
    scene.run(0, SYNC);
    assert!(scene.settings(LEDGER).is_object());
    scene.run(0, &format!("{SYNC} --check"));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_settled_ledger_has_the_rows_of_both_branches() {
    let scene = with_markers_in_the_ledger();
    change_machine(&scene);
    scene.write(CLAUDE, denying(&["Skill(base)"])).run(0, SYNC);
    assert_eq!(scene.settings(QWEN)["permissions"]["deny"], json!(["Skill(base)"]));
    assert_eq!(scene.read(CLAUDE), denying(&["Skill(base)"]));
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn check_reports_markers_in_the_ledger() {
    let report = with_markers_in_the_ledger().run(1, "check --include all").out;
    assert!(report.contains(".agentconv-settings.json"), "{report}");
}

/// Qwen Code has put `{}` in the place of the settings that Claude Code's were made from.
fn reset_by_qwen_code() -> Scene {
    let scene = Scene::new();
    let servers = json!({"db": {"command": "serve", "args": ["$PORT"]}});
    let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "sh guard.sh"}]}]});
    let settings = json!({"permissions": {"deny": ["Bash(rm)"]}, "mcpServers": servers, "hooks": hooks});
    scene.write(QWEN, settings.to_string()).run(0, SYNC);
    scene.write(".qwen/settings.json.corrupted", format!("{settings},")).write(QWEN, "{}");
    scene
}

#[test]
fn nothing_is_removed_while_qwen_codes_broken_settings_lie_beside_the_new_ones() {
    for line in [SYNC, "migrate --to claude --include all"] {
        let scene = reset_by_qwen_code();
        let before = [scene.read(CLAUDE), scene.read(".mcp.json")];
        let report = scene.json(0, line);
        assert_eq!([scene.read(CLAUDE), scene.read(".mcp.json")], before);
        assert!(report["summary"]["warnings"] != 0 && report.to_string().contains("settings.json.corrupted"));
    }
}

#[test]
fn the_removal_is_carried_once_the_broken_settings_are_deleted() {
    let scene = reset_by_qwen_code();
    scene.run(0, SYNC);
    assert!(scene.read(CLAUDE).contains("Bash(rm"));
    scene.remove(".qwen/settings.json.corrupted");
    scene.run(0, SYNC);
    assert!(!std::fs::read_to_string(scene.path(CLAUDE)).unwrap_or_default().contains("Bash(rm"));
}

#[test]
fn rules_that_were_left_out_come_back_on_another_machine() {
    for (effect, rule) in [("deny", "Skill(kit:deploy)"), ("deny", "Write(.env)"), ("allow", "Edit(../**)")] {
        let scene = Scene::new();
        let permissions = json!({effect: [rule], "ask": ["WebSearch"], "defaultMode": "plan"});
        scene.write(CLAUDE, json!({"permissions": permissions}).to_string()).run(0, "migrate --to qwen --include all");
        scene.remove_folder(".claude");
        change_machine(&scene);
        scene.run(0, "migrate --to claude --include all");
        assert_eq!(scene.settings(CLAUDE)["permissions"], permissions);
    }
}

#[test]
fn a_left_out_rule_that_was_revoked_does_not_come_back() {
    let scene = Scene::new();
    scene.write(CLAUDE, allowing(&["Edit(../**)", "Skill(tea)"])).run(0, SYNC);
    scene.write(CLAUDE, allowing(&["Skill(tea)"])).run(0, SYNC);
    scene.remove_folder(".claude");
    scene.run(0, "migrate --to claude --include all");
    assert_eq!(scene.settings(CLAUDE)["permissions"]["allow"], json!(["Skill(tea)"]));
}

#[test]
fn a_server_is_read_from_a_user_file_that_its_host_has_grown() {
    let scene = Scene::new();
    let history = Value::from(vec!["An earlier prompt of some length."; 200_000]);
    scene.write("~/.claude.json", json!({"history": history, "mcpServers": {"db": {"command": "serve"}}}).to_string());
    scene.run(0, "migrate --to qwen --include servers");
    assert_eq!(scene.settings("~/.qwen/settings.json")["mcpServers"]["db"]["command"], "serve");
}

#[test]
fn a_server_is_written_into_a_user_file_that_its_host_has_grown() {
    let scene = Scene::new();
    let history = Value::from(vec!["An earlier prompt of some length."; 200_000]);
    scene.write("~/.claude.json", json!({"history": history}).to_string());
    scene.write("~/.qwen/settings.json", json!({"mcpServers": {"db": {"command": "serve"}}}).to_string());
    scene.run(0, "migrate --to claude --include servers");
    let written = scene.settings("~/.claude.json");
    assert!(written["mcpServers"]["db"]["command"] == "serve" && written["history"] == history);
}
