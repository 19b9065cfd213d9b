//! Entries from ignored settings, and ignored context. The private word is always "hush".

use serde_json::json;

use crate::scene::Scene;

const SYNC: &str = "sync --hosts claude,qwen --include all";
const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";

fn with_ignored_server() -> Scene {
    let scene = Scene::ignoring("/.mcp.json\n");
    let servers = json!({"mcpServers": {"hush-db": {"command": "serve", "args": ["${PORT}"], "env": {"KEY": "hush"}}}});
    scene.write(".mcp.json", servers.to_string());
    scene
}

fn denying(rule: &str) -> String {
    json!({"permissions": {"deny": [rule]}}).to_string()
}

#[test]
fn a_new_settings_file_with_only_private_entries_is_private_with_its_ledger() {
    let scene = with_ignored_server();
    scene.run(0, SYNC);
    assert_eq!(scene.settings(QWEN)["mcpServers"]["hush-db"]["env"]["KEY"], "hush");
    scene.assert_private("hush");
}

#[test]
fn a_private_settings_file_follows_its_source() {
    let scene = with_ignored_server();
    scene.run(0, SYNC);
    scene.edit(".mcp.json", "serve", "start");
    scene.run(0, SYNC);
    assert_eq!(scene.settings(QWEN)["mcpServers"]["hush-db"]["command"], "start");
    scene.assert_private("hush");
}

#[test]
fn the_rules_and_hooks_of_an_ignored_folder_move_and_stay_private() {
    let scene = Scene::ignoring(".claude/\n");
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "sh hush.sh"}]}]});
    scene.write(CLAUDE, json!({"hooks": hooks, "permissions": {"deny": ["Read(hush.txt)"]}}).to_string());
    scene.run(0, SYNC);
    assert!(scene.read(QWEN).contains("hush.sh") && scene.read(QWEN).contains("hush.txt"));
    scene.assert_private("hush");
}

#[test]
fn a_new_settings_file_with_public_entries_leaves_the_private_ones_out() {
    let scene = with_ignored_server();
    scene.write(CLAUDE, denying("WebFetch")).assert_reports(0, SYNC, "kept-private");
    assert!(scene.read(QWEN).contains("WebFetch"));
    assert!(scene.git("add .qwen/settings.json"));
    scene.assert_private("hush");
}

#[test]
fn the_users_own_settings_file_gets_no_private_entry_and_is_not_hidden() {
    for is_committed in [true, false] {
        let scene = with_ignored_server();
        scene.write(QWEN, "{\"ui\": {}}\n");
        if is_committed {
            scene.commit();
        }
        scene.assert_reports(0, SYNC, "kept-private");
        assert_eq!(scene.read(QWEN), "{\"ui\": {}}\n");
        assert!(!scene.git("check-ignore --no-index .qwen/settings.json"));
    }
}

#[test]
fn an_ignored_settings_file_gets_private_entries_and_its_ledger_tells_nothing() {
    let scene = with_ignored_server();
    scene.write(".gitignore", "/.mcp.json\n/.qwen/settings.json\n").write(QWEN, "{}\n").run(0, SYNC);
    assert!(scene.read(QWEN).contains("hush"));
    scene.assert_private("hush");
}

#[test]
fn an_edit_to_an_ignored_entry_does_not_reach_the_tracked_original() {
    let scene = Scene::ignoring(".qwen/\n");
    let servers = json!({"mcpServers": {"db": {"command": "serve", "args": ["${KEY}"]}}});
    scene.write(".mcp.json", servers.to_string()).run(0, SYNC);
    scene.commit();
    scene.edit(QWEN, "${KEY}", "hush");
    scene.assert_reports(0, SYNC, "kept-private");
    assert!(scene.read(QWEN).contains("hush"));
    scene.assert_private("hush");
}

#[test]
fn a_source_that_became_ignored_changes_no_tracked_entry() {
    let scene = Scene::ignoring("");
    scene.write(CLAUDE, denying("Skill(deploy)")).run(0, SYNC);
    scene.commit();
    assert!(scene.write(".gitignore", ".claude/\n").git("rm --quiet --cached .claude/settings.json"));
    scene.write(CLAUDE, denying("Skill(hush)")).assert_reports(0, SYNC, "kept-private");
    assert!(scene.read(QWEN).contains("Skill(deploy)"));
    scene.assert_private("hush");
}

#[test]
fn the_import_of_a_personal_context_file_is_private() {
    let scene = Scene::ignoring("/CLAUDE.local.md\n");
    scene.write("CLAUDE.local.md", "Say hush.\n").run(0, SYNC);
    assert_eq!(scene.read(".qwen/QWEN.local.md"), "@../CLAUDE.local.md\n");
    assert!(scene.git("check-ignore .qwen/QWEN.local.md"));
}

#[test]
fn a_tracked_context_file_gets_no_import_of_an_ignored_one() {
    let scene = Scene::ignoring("/CLAUDE.md\n");
    scene.write("CLAUDE.md", "Say hush.\n").write("QWEN.md", "Use tabs.\n").commit();
    scene.assert_reports(0, "migrate --to qwen --include context", "kept-private");
    assert_eq!(scene.read("QWEN.md"), "Use tabs.\n");
}
