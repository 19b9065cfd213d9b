//! A sync that is killed, or meets a full disk, at each of the calls by which it changes a file.
//!
//! strace makes the fault. Run these with `cargo test --test command interrupted -- --ignored`.
//! The private word is "hush", and the allow rules are `Skill(tea)`, `Skill(chai)` and `Bash`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::scene::{Scene, agent};

const SYNC: &str = "sync --hosts claude,qwen --include all";
const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";

/// strace counts each of these by itself. With a `?`, it accepts one that this processor lacks.
const CALLS: [&str; 8] = ["?rename", "?renameat", "renameat2", "?link", "linkat", "?unlink", "unlinkat", "write"];
const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";

fn write_settings(scene: &Scene, allowed: &[&str]) {
    let hooks = json!({"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh guard.sh"}]}]});
    let permissions = json!({"allow": allowed, "deny": ["Skill(deploy)"], "defaultMode": "default"});
    scene.write(CLAUDE, format!("{:#}\n", json!({"permissions": permissions, "hooks": hooks})));
}

fn before_the_first_run() -> Scene {
    let scene = Scene::ignoring("/.claude/agents/private-*\n");
    scene.write(".claude/agents/rev.md", agent("rev", "tools: Read, Bash"));
    scene.write(".claude/agents/old.md", agent("old", "tools: Read"));
    scene.write(".claude/agents/private-a.md", agent("mine", "") + "Say hush.\n");
    scene.write(".qwen/agents/fox.md", agent("fox", ""));
    scene.write(".claude/skills/tea/SKILL.md", agent("tea", ""));
    scene.write(".claude/skills/tea/timer.sh", "sleep 180\n").write(".claude/skills/tea/notes/heat.md", "Hot.\n");
    scene.write(".claude/commands/go.md", "Go to $ARGUMENTS.\n").write(".claude/rules/style.md", "Be tidy.\n");
    scene.write("CLAUDE.md", "Use tabs.\n");
    scene.write(".mcp.json", r#"{"mcpServers": {"db": {"command": "serve", "args": ["${PORT}"]}}}"#);
    write_settings(&scene, &["Bash", "Skill(chai)", "Skill(tea)"]);
    scene
}

/// Since the last sync there are edits in both directions, renames, a new allow rule and a revoked one.
fn before_a_later_run() -> Scene {
    let scene = before_the_first_run();
    write_settings(&scene, &["Skill(chai)", "Skill(tea)"]);
    scene.run(0, SYNC);
    scene.commit();
    scene.edit(".qwen/agents/rev.md", "Work", "Rest");
    scene.edit(".claude/commands/go.md", "Go", "Run");
    scene.rename(".claude/agents/old.md", ".claude/agents/new.md");
    scene.rename(".claude/agents/private-a.md", ".claude/agents/private-b.md");
    scene.edit(".claude/agents/private-b.md", "Work", "Toil");
    scene.write(".qwen/skills/tea/timer.sh", "sleep 60\n");
    scene.rename(".claude/skills/tea/notes/heat.md", ".claude/skills/tea/notes/water.md");
    scene.edit(QWEN, "\"serve\"", "\"start\"");
    write_settings(&scene, &["Bash", "Skill(tea)"]);
    scene
}

/// Syncs with a fault at the call of this number, and says whether the run got that far.
fn sync_with_fault(scene: &Scene, call: &str, fault: &str, number: usize) -> bool {
    scene.write("~/trace", "");
    let mut strace = scene.program("strace");
    // strace counts the calls of each thread by themselves.
    strace.env("RAYON_NUM_THREADS", "1");
    // Git is let go as it starts, so that the fault hits agentconv alone.
    strace.args(["-f", "--detach-on=execve", "-o"]).arg(scene.path("~/trace"));
    strace.args([format!("--trace={call}"), format!("--inject={call}:{fault}:when={number}")]);
    let output = strace.arg(env!("CARGO_BIN_EXE_agentconv")).args(SYNC.split(' ')).output().expect("strace starts");
    let trace = scene.read("~/trace");
    let was_hit = trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL");
    assert!(was_hit || output.status.success(), "{output:?}");
    was_hit
}

/// The project's files and git's `info/exclude`, without temporary files.
fn tree(scene: &Scene) -> BTreeMap<String, String> {
    let mut tree = BTreeMap::new();
    for file in scene.files("") {
        let is_temporary = file.contains(".agentconv-") && file.ends_with(".tmp");
        let is_gits = file.starts_with(".git/") && file != ".git/info/exclude";
        if !is_temporary && !is_gits {
            // A temporary file keeps its line for as long as it is there.
            let text = scene.read(&file);
            let lines = text.lines().filter(|line| !line.starts_with("# agentconv keeps") && !line.ends_with("*.tmp"));
            tree.insert(file.clone(), Vec::from_iter(lines).join("\n"));
        }
    }
    tree
}

fn allow_rules(scene: &Scene, file: &str) -> BTreeSet<String> {
    serde_json::from_value(scene.settings(file)["permissions"]["allow"].clone()).unwrap()
}

fn revoke_the_shell(scene: &Scene) {
    write_settings(scene, &["Skill(chai)", "Skill(tea)"]);
}

fn leave_as_it_is(_: &Scene) {}

/// Interrupts a sync at each call in turn, does `meanwhile`, and compares the next sync with an undisturbed one.
fn assert_recovers(start: fn() -> Scene, fault: &str, meanwhile: fn(&Scene)) {
    let undisturbed = start();
    undisturbed.run(0, SYNC);
    meanwhile(&undisturbed);
    undisturbed.run(0, SYNC);
    let expected = tree(&undisturbed);

    let mut faults = 0;
    for call in CALLS {
        // A kill at a write leaves the same files as one at the rename that follows it.
        if call == "write" && fault == KILL {
            continue;
        }
        for number in 1.. {
            let scene = start();
            if !sync_with_fault(&scene, call, fault, number) {
                break;
            }
            faults += 1;
            println!("after {fault} at {call} number {number}");
            scene.assert_private("hush");
            meanwhile(&scene);
            let allowed = allow_rules(&scene, CLAUDE);
            scene.run(0, SYNC);
            scene.assert_private("hush");
            assert_eq!([allow_rules(&scene, CLAUDE), allow_rules(&scene, QWEN)], [allowed.clone(), allowed]);
            assert_same(&tree(&scene), &expected);
        }
    }
    assert!(faults >= 8, "strace made only {faults} faults");
}

#[track_caller]
fn assert_same(actual: &BTreeMap<String, String>, expected: &BTreeMap<String, String>) {
    assert_eq!(Vec::from_iter(actual.keys()), Vec::from_iter(expected.keys()));
    for (file, text) in actual {
        assert_eq!(text, &expected[file], "{file}");
    }
}

#[test]
#[ignore = "needs strace"]
fn the_next_sync_mends_a_kill_in_a_first_run() {
    assert_recovers(before_the_first_run, KILL, leave_as_it_is);
}

#[test]
#[ignore = "needs strace"]
fn the_next_sync_mends_a_full_disk_in_a_first_run() {
    assert_recovers(before_the_first_run, FULL_DISK, leave_as_it_is);
}

#[test]
#[ignore = "needs strace"]
fn the_next_sync_mends_a_kill_in_a_later_run() {
    assert_recovers(before_a_later_run, KILL, leave_as_it_is);
}

#[test]
#[ignore = "needs strace"]
fn the_next_sync_mends_a_full_disk_in_a_later_run() {
    assert_recovers(before_a_later_run, FULL_DISK, leave_as_it_is);
}

#[test]
#[ignore = "needs strace"]
fn a_rule_that_is_revoked_after_a_kill_in_a_first_run_stays_away() {
    assert_recovers(before_the_first_run, KILL, revoke_the_shell);
}
