//! Whole set-ups in OpenCode, Copilot, Gemini CLI and Codex. Each host's file has a test for each of its traps.

mod codex;
mod copilot;
mod gemini;
mod opencode;

use serde_json::{Value, json};

use crate::scene::{Scene, agent};

const SOURCES: [&str; 5] = ["claude", "opencode", "copilot", "gemini", "codex"];
const HOSTS: [&str; 6] = ["claude", "qwen", "opencode", "copilot", "gemini", "codex"];
const CLAUDES: &str = ".claude/settings.json";

/// A project of Claude Code with these settings, after it was moved to `host`.
fn moved(host: &str, settings: Value) -> Scene {
    let scene = Scene::new();
    scene.write(CLAUDES, settings.to_string()).run(0, &format!("migrate --to {host} --include all"));
    scene
}

fn guard(matcher: &str, command: &str) -> Value {
    json!({ "hooks": { "PreToolUse": [{ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }] } })
}

impl Scene {
    /// The small project of `tests/projects`, as it is written for the host with this id.
    fn of_host(host: &str) -> Self {
        let scene = Self::new();
        for (path, text) in crate::projects::files(host) {
            scene.write(&path, text);
        }
        scene
    }

    /// What the adapter's `line` answers to a call of a tool.
    fn answer(&self, line: &str, event: &str, (tool, input): (&str, Value)) -> String {
        let call = json!({ "hook_event_name": event, "cwd": self.path(""), "tool_name": tool, "tool_input": input });
        let run = self.pipe(line, &call.to_string());
        assert_eq!(run.code, 0, "{}", run.err);
        run.out
    }

    #[track_caller]
    fn assert_idle(&self, line: &str) {
        let before = self.state();
        self.pipe(line, "");
        assert!(before == self.state(), "a second `{line}` wrote");
    }
}

#[test]
fn each_project_moves_to_each_host_once_and_leaves_without_a_trace() {
    for (from, to) in SOURCES.iter().flat_map(|from| HOSTS.map(|to| (*from, to))).filter(|(from, to)| from != to) {
        let scene = Scene::of_host(from);
        let (before, line) = (scene.files(""), format!("migrate --from {from} --to {to} --include all"));
        let originals = Vec::from_iter(before.iter().map(|path| scene.read(path)));
        // Gemini CLI takes no agent with a guard or a scope that it cannot hold.
        let run = scene.pipe(&line, "");
        assert!(run.code == 0 || to == "gemini", "{line}\n{}", run.out);
        scene.assert_idle(&line);
        scene.pipe(&format!("migrate --from {to} --to {from} --include all"), "");
        assert_eq!(Vec::from_iter(before.iter().map(|path| scene.read(path))), originals, "back after {line}");
        scene.run(0, &format!("remove --host {to}"));
        assert_eq!(scene.files(""), before, "{line}");
    }
}

#[test]
fn each_project_settles_after_one_sync_of_all_hosts_which_can_be_undone() {
    for from in SOURCES {
        let (scene, line) = (Scene::of_host(from), format!("sync --hosts {} --include all", HOSTS.join(",")));
        let before = scene.files("");
        let run = scene.pipe(&line, "");
        assert!(!run.out.contains("conflict"), "{from}\n{}", run.out);
        scene.assert_idle(&line);
        let check = scene.pipe("check --include all", "");
        assert_eq!(check.code, 0, "{from}\n{}", check.out);
        scene.run(0, "undo");
        assert_eq!(scene.files(""), before, "{from}");
    }
}

#[test]
fn a_preview_writes_nothing_and_tells_what_the_run_does() {
    for to in ["opencode", "copilot", "codex"] {
        let (scene, line) = (Scene::of_host("claude"), format!("migrate --to {to} --include all"));
        let (before, preview) = (scene.state(), scene.report(0, &format!("{line} --dry-run")));
        assert!(before == scene.state());
        assert_eq!(preview, scene.report(0, &line), "{to}");
    }
}

#[test]
fn the_shared_folder_holds_originals() {
    let scene = Scene::new();
    let line = "sync --hosts claude,qwen,codex,opencode --include skills";
    scene
        .write(".agents/skills/tea/SKILL.md", agent("tea", ""))
        .write(".agents/skills/tea/notes.txt", "Notes.")
        .run(0, line);
    assert_eq!(scene.read(".claude/skills/tea/notes.txt"), "Notes.");
    assert!([".qwen", ".codex", ".opencode"].iter().all(|folder| !scene.path(folder).exists()));
    scene.edit(".claude/skills/tea/SKILL.md", "Work as", "Brew as");
    scene.write(".claude/skills/own/SKILL.md", agent("own", "")).run(0, line);
    assert!(scene.read(".agents/skills/tea/SKILL.md").contains("Brew as"));
    assert!(scene.path(".codex/skills/own/SKILL.md").exists() && !scene.path(".agents/skills/own").exists());
}

#[test]
fn a_command_that_a_skill_hides_stays_behind() {
    let scene = Scene::new();
    scene.write(".claude/skills/scan/SKILL.md", agent("scan", "")).write(".claude/commands/scan.md", "Scan.");
    scene.assert_reports(0, "migrate --to qwen --include all", "shadowed");
    assert!(!scene.path(".qwen/commands").exists());
}

#[test]
fn a_command_that_only_the_user_could_call_stays_so() {
    let scene = Scene::of_host("gemini");
    scene.run(0, "migrate --from gemini --to claude --include commands");
    assert!(scene.read(".claude/commands/tea/steep.md").contains("disable-model-invocation: true"));
    scene.edit(".claude/commands/tea/steep.md", " now.", " at once.");
    scene.run(0, "sync --include commands");
    assert_eq!(
        scene.read(".gemini/commands/tea/steep.toml"),
        "description = 'Steeps a tea.'\nprompt = 'Steep <{{args}}> at once.'\n"
    );
}

#[test]
fn a_folder_for_other_things_brings_no_host_into_a_sync() {
    let scene = Scene::of_host("claude");
    scene
        .write(".github/workflows/ci.yml", "on: push")
        .write(".cursor/agents/a.md", "A.")
        .write(".qwen/agents/.keep", "");
    let out = scene.run(0, "sync --include all").out;
    assert!(out.contains("Claude Code and Qwen Code:") && out.contains("No flag moves .cursor"), "{out}");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn what_git_ignores_stays_out_of_each_hosts_shared_files() {
    for host in &HOSTS[2..] {
        let scene = Scene::ignoring("secret*\n.mcp.json\n");
        scene
            .write("CLAUDE.md", "Shared.\n@secret.md\n")
            .write("secret.md", "hush\n")
            .write(".claude/rules/secret-hush.md", "hush too\n");
        scene.write(".claude/skills/secret-hush/SKILL.md", agent("hush", "disable-model-invocation: true"));
        scene.write(".mcp.json", json!({ "mcpServers": { "db": { "command": "hush" } } }).to_string());
        scene.write(CLAUDES, guard("Bash", "true").to_string()).commit();
        scene.pipe(&format!("migrate --to {host} --include all"), "");
        scene.assert_private("hush");
    }
}

#[test]
fn a_variable_in_a_server_is_filled_in_as_it_was() {
    let server = json!({ "command": "serve", "args": ["${PORT}"], "env": { "KEY": "${KEY}" } });
    for (host, file, expected) in [
        ("opencode", "opencode.json", r#""KEY": "{env:KEY}""#),
        ("gemini", ".gemini/settings.json", r#""KEY": "${KEY}""#),
        ("codex", ".codex/config.toml", r#""$PORT""#),
    ] {
        let scene = Scene::new();
        scene.write(".mcp.json", json!({ "mcpServers": { "db": server } }).to_string());
        scene.run(0, &format!("migrate --to {host} --include servers"));
        assert!(scene.read(file).contains(expected), "{}", scene.read(file));
    }
}

#[test]
fn a_copy_of_the_users_context_is_never_a_source() {
    let (scene, line) = (Scene::new(), format!("sync --include all --scope user --hosts {}", HOSTS.join(",")));
    scene.write("~/.claude/rules/aa.md", "Be brief.\n");
    for text in ["Be kind.\n", "Be kinder.\n"] {
        scene.write("~/.claude/CLAUDE.md", text).run(0, &line);
        let before = scene.state();
        scene.run(0, &line);
        assert!(scene.state() == before);
        assert_eq!([scene.read("~/.claude/CLAUDE.md"), scene.read("~/.gemini/CLAUDE.md")], [text, text]);
    }
}

#[test]
fn the_import_of_a_deleted_rule_is_pruned_and_removed() {
    for line in ["migrate --to gemini --include all --prune", "remove --host gemini"] {
        let scene = Scene::new();
        scene.write("CLAUDE.md", "Be kind.\n").write(".claude/rules/aa.md", "Be brief.\n");
        scene.run(0, "migrate --to gemini --include all");
        scene.remove(".claude/rules/aa.md");
        scene.run(0, line);
        let left = std::fs::read_to_string(scene.path("GEMINI.md")).ok();
        assert_eq!(left.as_deref(), line.starts_with("migrate").then_some("@CLAUDE.md\n"));
    }
}

#[test]
fn an_import_from_above_the_project_is_not_pruned() {
    let (scene, text) = (Scene::new(), "Be kind.\n\n@../CLAUDE.md\n");
    scene.write("../CLAUDE.md", "Be brief.\n").write("QWEN.md", text).write(".claude/agents/aa.md", agent("aa", ""));
    scene.run(0, "migrate --to qwen --include all --prune");
    assert_eq!(scene.read("QWEN.md"), text);
}
