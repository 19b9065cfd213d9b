//! The entries that 0.2.0 wrote into settings are still known as converted ones.
//!
//! What an entry becomes may improve, so these tests look only at originals and at words that must be there or gone.

use crate::left_by_0_2_0;

const SYNC: &str = "sync --hosts claude,qwen --include all";
const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";
const SERVERS: &str = ".mcp.json";

#[test]
fn a_sync_takes_no_converted_entry_for_a_new_one() {
    for (folder, original) in [("settings", CLAUDE), ("settings", SERVERS), ("settings-from-qwen", QWEN)] {
        let scene = left_by_0_2_0(folder);
        let before = scene.read(original);
        scene.run(0, SYNC);
        assert_eq!(scene.read(original), before);
        scene.run(0, &format!("{SYNC} --check"));
    }
}

#[test]
fn a_changed_original_replaces_its_entry() {
    for (folder, original, result, old, new) in [
        ("settings", CLAUDE, QWEN, "guard.sh", "watch.sh"),
        ("settings", CLAUDE, QWEN, ".env", ".keys"),
        ("settings", CLAUDE, QWEN, "git push", "git pull"),
        ("settings", CLAUDE, QWEN, "\"plan\"", "\"default\""),
        ("settings", SERVERS, QWEN, "serve-pantry", "open-pantry"),
        ("settings-from-qwen", QWEN, CLAUDE, "guard.sh", "watch.sh"),
        ("settings-from-qwen", QWEN, CLAUDE, "(rm", "(dd"),
        ("settings-from-qwen", QWEN, SERVERS, "serve-pantry", "open-pantry"),
    ] {
        let scene = left_by_0_2_0(folder);
        scene.edit(original, old, new);
        let edited = scene.read(original);
        scene.run(0, SYNC);
        let text = scene.read(result);
        assert!(text.contains(new) && !text.contains(old), "{old}\n{text}");
        assert_eq!(scene.read(original), edited);
    }
}

#[test]
fn a_hook_is_written_once() {
    for (folder, result) in [("settings", QWEN), ("settings-from-qwen", CLAUDE)] {
        let scene = left_by_0_2_0(folder);
        scene.run(0, SYNC);
        assert_eq!(scene.read(result).matches("guard.sh").count(), 1, "{folder}");
    }
}

#[test]
fn removed_originals_take_their_entries_along() {
    let scene = left_by_0_2_0("settings");
    scene.write(CLAUDE, "{}\n").write(SERVERS, "{}\n").run(0, SYNC);
    assert_eq!([scene.read(CLAUDE), scene.read(SERVERS)], ["{}\n", "{}\n"]);
    let left = std::fs::read_to_string(scene.path(QWEN)).unwrap_or_default();
    for word in ["Bash", "web_search", ".env", "guard.sh", "pantry", "plan"] {
        assert!(!left.contains(word), "{left}");
    }
}

#[test]
fn claude_codes_entries_come_back_as_they_were_written() {
    let (scene, frozen) = (left_by_0_2_0("settings"), left_by_0_2_0("settings"));
    scene.remove_folder(".claude");
    scene.remove(SERVERS);
    scene.run(0, "migrate --to claude --include all");
    assert_eq!(scene.settings(CLAUDE), frozen.settings(CLAUDE));
    assert_eq!(scene.read(SERVERS), frozen.read(SERVERS));
}

#[test]
fn qwen_codes_hook_comes_back_with_its_matcher_and_without_the_adapter() {
    let scene = left_by_0_2_0("settings-from-qwen");
    scene.remove_folder(".qwen");
    scene.run(0, "migrate --to qwen --include all");
    let group = &scene.settings(QWEN)["hooks"]["PreToolUse"][0];
    assert_eq!([&group["matcher"], &group["hooks"][0]["command"]], ["run_shell_command", "sh guard.sh"]);
}
