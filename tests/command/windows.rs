//! Names on Windows, and the converted hook lines under its shells.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::scene::{Scene, start};

/// Each refuses a call with `push` in it. The first is a file.
const GUARDS: [&str; 7] = [
    "./guard.sh",
    r#"sh "$CLAUDE_PROJECT_DIR"/guard.sh"#,
    "grep -q push && exit 2 || exit 0",
    "if grep -q 'push'; then echo No >&2; exit 2; fi",
    "grep -q push\nexit $((2 - 2 * $?))",
    r#"grep -q '"git push' && exit 2; echo fine"#,
    "if grep -q push; then echo Don’t >&2; exit 2; fi",
];

/// A host, the file with its hooks, its event before a call, and its shell tool.
struct Target(&'static str, &'static str, &'static str, &'static str);

const QWEN: Target = Target("qwen", ".qwen/settings.json", "PreToolUse", "run_shell_command");
const CODEX: Target = Target("codex", ".codex/hooks.json", "PreToolUse", "Bash");

type Shell<'s> = &'s dyn Fn(&Scene, &str) -> Command;

/// The one line before a call that the `settings` of Claude Code give in a host.
struct Line<'l> {
    scene: Scene,
    target: &'l Target,
    text: String,
}

impl<'l> Line<'l> {
    fn of(target: &'l Target, settings: Value) -> Self {
        let (scene, Target(host, file, event, _)) = (Scene::new(), target);
        scene.write("guard.sh", "#!/bin/sh\nif grep -q push; then exit 2; fi\n");
        #[cfg(unix)]
        scene.shell("chmod +x guard.sh");
        scene
            .write(".claude/settings.json", settings.to_string())
            .run(0, &format!("migrate --to {host} --include all"));
        let text = scene.settings(file)["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap().to_owned();
        Self { scene, target, text }
    }

    fn of_guard(target: &'l Target, script: &str) -> Self {
        let group = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": script }] });
        Self::of(target, json!({ "hooks": { "PreToolUse": [group] } }))
    }

    fn of_rule(target: &'l Target) -> Self {
        Self::of(target, json!({ "permissions": { "deny": ["Bash(git push *)"] } }))
    }

    fn blocks(&self, shell: Shell, command: &str, has_agentconv: bool) -> bool {
        let (Target(_, _, event, tool), mut process) = (self.target, shell(&self.scene, &self.text));
        let own = Path::new(env!("CARGO_BIN_EXE_agentconv")).parent().filter(|_| has_agentconv);
        let system = if cfg!(windows) { r"C:\windows\system32" } else { "/usr/bin" };
        let path = std::env::join_paths(own.into_iter().chain([system.as_ref()])).unwrap();
        let mut child = start(process.env("PATH", path));
        let input = json!({ "command": command });
        let call =
            json!({ "hook_event_name": event, "cwd": self.scene.path(""), "tool_name": tool, "tool_input": input });
        // A line that fails closed does not read it.
        drop(child.stdin.take().unwrap().write_all(call.to_string().as_bytes()));
        let output = child.wait_with_output().unwrap();
        match output.status.code() {
            Some(0) => serde_json::from_slice::<Value>(&output.stdout)
                .is_ok_and(|it| ["deny", "block"].iter().any(|word| it.to_string().contains(word))),
            // Some hosts go on unless they are told why not.
            code => code == Some(2) && !output.stderr.is_empty(),
        }
    }
}

fn assert_each_line_holds(shell: Shell, target: &Target) {
    let rule = Line::of_rule(target);
    assert!(rule.blocks(shell, "git log", false), "{}", rule.text);
    for line in GUARDS.map(|script| Line::of_guard(target, script)).iter().chain([&rule]) {
        assert!(
            [true, false].iter().all(|&has_agentconv| line.blocks(shell, "git push it", has_agentconv)),
            "{}",
            line.text
        );
    }
}

#[cfg(windows)]
#[test]
fn under_cmd_a_guard_denies_or_its_line_fails_closed() {
    use std::os::windows::process::CommandExt;
    let cmd = |scene: &Scene, line: &str| {
        let mut command = scene.program("cmd");
        command.raw_arg(format!("/d /s /c \"{line}\""));
        command
    };
    for target in [QWEN, CODEX] {
        assert_each_line_holds(&cmd, &target);
        // Wine 8 runs what follows `||` even after a success, so the adapter's own answer shows only without that.
        let mut rule = Line::of_rule(&target);
        rule.text.truncate(rule.text.find(" || ").unwrap());
        assert!(rule.blocks(&cmd, "git push it", true) && !rule.blocks(&cmd, "git log", true));
    }
}

#[cfg(unix)]
mod powershell {
    use super::*;

    const GEMINI: Target = Target("gemini", ".gemini/settings.json", "BeforeTool", "run_shell_command");

    fn current(scene: &Scene, line: &str) -> Command {
        let mut command = scene.program(&std::env::var("AGENTCONV_POWERSHELL").unwrap());
        command
            .args(["-NoProfile", "-Command", line])
            .envs(std::env::vars().filter(|(name, _)| name.starts_with("DOTNET")));
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        command
    }

    /// Version 5.1 runs only on Windows. It cannot parse `||` and `&&`, and drops the double quotes in arguments.
    fn like_version_5(scene: &Scene, line: &str) -> Command {
        let script = format!(
            "$tokens = $null
            $null = [Management.Automation.Language.Parser]::ParseInput($env:LINE, [ref]$tokens, [ref]$null)
            if ($tokens.Kind -contains 'OrOr' -or $tokens.Kind -contains 'AndAnd') {{ exit 1 }}
            $PSNativeCommandArgumentPassing = 'Legacy'
            {line}"
        );
        let mut command = current(scene, &script);
        command.env("LINE", line);
        command
    }

    #[test]
    #[ignore = "needs PowerShell, whose path AGENTCONV_POWERSHELL gives"]
    fn a_guard_denies_or_its_line_fails_closed() {
        for target in [QWEN, CODEX, GEMINI] {
            assert_each_line_holds(&current, &target);
            for line in GUARDS[..3].iter().map(|script| Line::of_guard(&target, script)).chain([Line::of_rule(&target)])
            {
                assert!(!line.blocks(&current, "git log", true), "{}", line.text);
            }
        }
    }

    #[test]
    #[ignore = "needs PowerShell, whose path AGENTCONV_POWERSHELL gives"]
    fn the_lines_for_gemini_cli_hold_in_the_version_that_windows_comes_with() {
        assert_each_line_holds(&like_version_5, &GEMINI);
        let passes = |line: Line| !line.blocks(&like_version_5, "git log", true);
        assert!(passes(Line::of_rule(&GEMINI)) && passes(Line::of_guard(&GEMINI, GUARDS[0])));
        assert!(!passes(Line::of_guard(&GEMINI, GUARDS[1])), "a guard ran without its quotes");
    }

    #[test]
    #[ignore = "needs PowerShell, whose path AGENTCONV_POWERSHELL gives"]
    fn a_line_for_gemini_cli_blocks_when_the_adapter_fails_without_a_word() {
        let mut line = Line::of_rule(&GEMINI);
        line.text = line.text.replacen("agentconv", "false", 1);
        let bash = |scene: &Scene, line: &str| {
            let mut command = scene.program("bash");
            command.args(["-c", line]);
            command
        };
        assert!(line.blocks(&like_version_5, "git log", true) && line.blocks(&bash, "git log", true));
    }
}

#[cfg(windows)]
#[test]
fn a_name_that_windows_cannot_hold_is_refused() {
    let scene = Scene::new();
    scene.write("aa.md", crate::scene::agent("aa", ""));
    for name in ["aux", "tea:pot", "what?"] {
        let agents = json!({ "agent": { name: { "description": "Works.", "prompt": "Work with care." } } });
        let run = scene.write("opencode.json", agents.to_string()).run(1, "migrate --from opencode --to claude");
        assert!(run.out.contains("Windows cannot hold"), "{}", run.out);
    }
    assert!(scene.run(1, "convert --from claude --to qwen aa.md -o com1").out.contains("Windows cannot hold"));
    assert_eq!(scene.files(".claude"), [""; 0]);
}
