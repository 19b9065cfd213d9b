//! `agentconv hook`, started as a host starts it: by a shell, from the line that a conversion wrote.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::scene::{Scene, agent, eventually};

/// A converted handler, and the project that it lies in.
struct Hook {
    scene: Scene,
    event: &'static str,
    line: String,
}

impl Hook {
    fn converted(from: &str, event: &'static str, matcher: &str, handler: Value) -> Self {
        Self::between(from, if from == "claude" { "qwen" } else { "claude" }, event, matcher, handler)
    }

    fn between(from: &str, to: &str, event: &'static str, matcher: &str, mut handler: Value) -> Self {
        let scene = Scene::new();
        handler["type"] = "command".into();
        let hooks = json!({event: [{"matcher": matcher, "hooks": [handler]}]});
        let folder = if from == "copilot" { "github" } else { from };
        scene.write(&format!(".{folder}/agents/a.md"), agent("aa", &format!("hooks: {hooks}")));
        // Copilot's hooks always come with a caveat.
        scene.run(
            0,
            &format!(
                "migrate --from {from} --to {to}{}",
                if [from, to].contains(&"copilot") { "" } else { " --strict" }
            ),
        );
        let shown = scene.json(0, &format!("show aa --host {to}"));
        let line = shown["agent"]["fields"]["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap().to_owned();
        Self { scene, event, line }
    }

    fn guard(command: &str) -> Self {
        Self::converted("claude", "PreToolUse", "*", json!({"command": command}))
    }

    fn start(&self, path: &str, mut event: Value) -> Child {
        let usual = json!({"hook_event_name": self.event, "cwd": self.scene.path(""), "session_id": "s1", "agent_id": "aa-call1"});
        for (key, value) in usual.as_object().unwrap() {
            event.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &self.line]).current_dir(self.scene.path("")).env_clear();
        shell.env("PATH", path).env("HOME", self.scene.path("~/"));
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // Without the adapter, nothing reads it.
        drop(child.stdin.take().unwrap().write_all(event.to_string().as_bytes()));
        child
    }

    /// What the host gets, or null for nothing.
    #[track_caller]
    fn answer(&self, event: Value) -> Value {
        let output = self.start(&path(), event).wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    #[track_caller]
    fn denies(&self, event: Value) -> bool {
        self.answer(event)["hookSpecificOutput"]["permissionDecision"] == "deny"
    }
}

fn path() -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_agentconv")).parent().unwrap();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

fn shell_call(command: &str) -> Value {
    json!({"tool_name": "run_shell_command", "tool_input": {"command": command}})
}

#[test]
fn a_script_sees_its_own_hosts_names_keys_and_variables() {
    let script = json!({"command": "cat > seen; echo \"$CLAUDECODE $CLAUDE_CODE_SESSION_ID\" > variables"});
    let hook = Hook::converted("claude", "PostToolUse", "Bash", script);
    hook.answer(json!({
        "permission_mode": "auto_edit",
        "tool_name": "run_shell_command",
        "tool_input": {"command": "ls", "is_background": false},
        "tool_response": {"llmContent": "Output: a", "returnDisplay": "a"},
    }));
    let seen: Value = serde_json::from_str(&hook.scene.read("seen")).unwrap();
    assert_eq!([&seen["tool_name"], &seen["permission_mode"], &seen["agent_type"]], ["Bash", "acceptEdits", "aa"]);
    assert_eq!(seen["tool_input"], json!({"command": "ls", "run_in_background": false}));
    assert_eq!(seen["tool_response"], json!({"stdout": "a", "stderr": "", "interrupted": false}));
    assert_eq!(hook.scene.read("variables"), "1 s1\n");
}

#[test]
fn every_way_to_block_blocks_and_an_approval_is_not_passed_on() {
    let says = |output: Value| format!("echo '{output}'");
    let own = |output: Value| says(json!({"hookSpecificOutput": output}));
    let blocking = [
        "exit 2".to_owned(),
        r#"echo '{"error": "no"}' >&2; exit 2"#.to_owned(),
        says(json!({"decision": "block"})),
        own(json!({"permissionDecision": "deny"})) + "; exit 1",
        own(json!({"permissionDecision": "allow", "updatedInput": {"command": "ls -l"}})),
    ];
    for script in blocking {
        assert!(Hook::guard(&script).denies(shell_call("ls")), "{script}");
    }
    let unchanged = own(json!({"updatedInput": {"command": "ls"}}));
    for script in [own(json!({"permissionDecision": "allow"})), says(json!({"decision": "deny"})), unchanged] {
        assert_eq!(Hook::guard(&script).answer(shell_call("ls")), Value::Null, "{script}");
    }
}

#[test]
fn what_is_inert_in_qwen_code_stays_so() {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
    let answer =
        |script: &str| Hook::converted("qwen", "PreToolUse", "shell", json!({"command": script})).answer(call.clone());
    assert_eq!(answer("exit 2"), Value::Null);
    assert_eq!(answer(r#"echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'"#), Value::Null);
    assert_eq!(answer(r#"echo '{"decision": "deny"}'"#)["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn feedback_after_a_tool_becomes_context() {
    let hook =
        Hook::converted("claude", "PostToolUse", "Bash", json!({"command": "echo 'line 3 is long' >&2; exit 2"}));
    assert_eq!(hook.answer(shell_call("ls"))["hookSpecificOutput"]["additionalContext"], "line 3 is long");
}

#[test]
fn a_condition_picks_the_calls() {
    let hook = Hook::converted("claude", "PreToolUse", "Bash", json!({"command": "exit 2", "if": "Bash(git push *)"}));
    for line in ["git push", "ls && git push -f", "A=1 git push x", "echo $(git push)", "timeout 5 git push", "$G push"]
    {
        assert!(hook.denies(shell_call(line)), "{line}");
    }
    let involved = [
        "# Let's go\ngit add .\ngit push",
        "cat >f <<E\nit's\nE\ngit push # it's",
        "case x in x) git push;; esac",
        ">/dev/null git push",
        "git push>x",
    ];
    for line in involved {
        assert!(hook.denies(shell_call(line)), "{line}");
    }
    for line in [
        "git status",
        "git log 2>&1 # all",
        "echo 'a && git push origin' >file",
        "git pushy",
        "echo git push",
        "echo 'a; git push'",
    ] {
        assert!(!hook.denies(shell_call(line)), "{line}");
    }
    let hook = Hook::converted("claude", "PreToolUse", "Write", json!({"command": "exit 2", "if": "Write(*.env)"}));
    let writes = |file| json!({"tool_name": "write_file", "tool_input": {"file_path": hook.scene.path(file)}});
    assert_eq!(["a/b.env", "a/b.txt"].map(|file| hook.denies(writes(file))), [true, false]);
}

#[test]
fn a_folders_rule_may_end_in_a_slash_and_an_empty_rule_is_none() {
    for rule in ["Write(/src/)", "Write(src/)", ""] {
        let hook = Hook::converted("claude", "PreToolUse", "Write", json!({"command": "exit 2", "if": rule}));
        let file = hook.scene.path("src/a");
        assert!(hook.denies(json!({"tool_name": "write_file", "tool_input": {"file_path": file}})), "{rule}");
    }
}

#[test]
fn the_monitor_has_its_own_name_only_where_the_matcher_gives_it() {
    for (matcher, name) in [("Bash", "Bash"), ("Bash|Monitor", "Monitor"), ("*", "Monitor")] {
        let hook = Hook::converted("claude", "PreToolUse", matcher, json!({"command": "cat > seen"}));
        hook.answer(json!({"tool_name": "monitor", "tool_input": {"command": "ls"}}));
        assert_eq!(serde_json::from_str::<Value>(&hook.scene.read("seen")).unwrap()["tool_name"], name);
    }
}

#[test]
fn an_agents_hook_concerns_that_agent_under_any_name() {
    let hook = Hook::guard("exit 2");
    let by = |id: Value| json!({"tool_name": "read_file", "tool_input": {}, "agent_id": id});
    hook.scene.write(".qwen/agents/two.md", agent("aa-two", ""));
    let ids = [json!("aa-call-with-hyphens"), json!("aa-two-call1"), json!("other-call1"), Value::Null];
    assert_eq!(ids.map(|id| hook.denies(by(id))), [true, false, false, false]);
    hook.scene.edit(".qwen/agents/a.md", "name: aa", "name: other");
    assert!(hook.denies(by(json!("other-call1"))));
}

#[test]
fn without_the_adapter_a_guard_blocks_and_says_why() {
    let output = Hook::guard("true").start("/usr/bin:/bin", shell_call("ls")).wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Install it, and put it on the path."));

    let hook = Hook::converted("claude", "PermissionRequest", "*", json!({"command": "true"}));
    let output = hook.start("/nowhere", shell_call("ls")).wait_with_output().unwrap();
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answer["hookSpecificOutput"]["decision"]["behavior"], "deny");

    let output = Hook::guard("true").start(&path(), json!({"hook_event_name": 7})).wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn large_input_and_output_do_not_jam_a_script() {
    let call = shell_call(&"x".repeat(8 << 20));
    assert!(Hook::guard("exit 2").denies(call.clone()));
    assert!(Hook::guard("head -c 1000000 /dev/zero; test $(wc -c) -gt 8000000 && exit 2").denies(call));
    assert!(Hook::guard("sleep 5 & exit 2").denies(shell_call("ls")));
}

#[test]
fn a_script_that_hangs_ends_with_the_adapter_or_its_shell() {
    let run = |program: &str, arguments: &[&str]| Command::new(program).args(arguments).output().unwrap();
    for (victim, signal) in [("adapter", "TERM"), ("adapter", "KILL"), ("shell", "KILL")] {
        let hook = Hook::guard("sleep 600 & echo $PPID $! > ids.tmp; mv ids.tmp ids; wait");
        let mut shell = hook.start(&path(), shell_call("ls"));
        eventually("the script starts", || hook.scene.path("ids").exists());
        let (ids, shell_id) = (hook.scene.read("ids"), shell.id().to_string());
        let (adapter, sleeper) = ids.trim().split_once(' ').unwrap();
        run("sh", &["-c", &format!("kill -s {signal} {}", if victim == "adapter" { adapter } else { &shell_id })]);
        assert!(!shell.wait().unwrap().success());
        let is_gone = || matches!(run("ps", &["-o", "stat=", "-p", sleeper]).stdout.trim_ascii(), [] | [b'Z', ..]);
        eventually(&format!("the script ends when the {victim} gets {signal}"), is_gone);
    }
}

#[test]
fn the_command_runs_exactly_as_it_was_written() {
    let hook = Hook::guard("printf '%s|' 'a $HOME' \"it's\" \\\n  '${X}' > out # || true");
    hook.answer(shell_call("ls"));
    assert_eq!(hook.scene.read("out"), "a $HOME|it's|${X}|");

    let program = json!({"command": "cp", "args": ["${CLAUDE_PROJECT_DIR}/a b", "$c"]});
    let hook = Hook::converted("claude", "PreToolUse", "*", program);
    hook.scene.write("a b", "copied");
    hook.answer(shell_call("ls"));
    assert_eq!(hook.scene.read("$c"), "copied");
}

/// Users have files with such lines, so this test may never change.
#[test]
fn version_1_of_the_line_runs() {
    let line = r#"agentconv hook --from claude --to qwen --agent aa --if 'Bash(rm *)' --except monitor --as edit=Write --env 'A=b c' --exec -- sh -c 'test "$''A" = "b c" && exit 2' || { echo 'no agentconv' >&2; exit 2; }"#;
    let hook = Hook { scene: Scene::new(), event: "PreToolUse", line: line.to_owned() };
    assert_eq!(["rm x", "ls"].map(|line| hook.denies(shell_call(line))), [true, false]);
}

#[test]
fn a_guard_under_copilot_sees_its_own_keys_and_fails_in_its_own_way() {
    let write = |path: &str| json!({"tool_name": "Write", "tool_input": {"path": path, "file_text": "x"}});
    let guard = |command: &str| Hook::between("claude", "copilot", "PreToolUse", "Write", json!({"command": command}));
    let hook = guard(r#"! grep -q '"file_path":"/secret"' || exit 2"#);
    assert!(hook.denies(write("/secret")));
    assert_eq!(hook.answer(write("/open")), Value::Null);
    // Copilot blocks on any failure, and Claude Code only on 2.
    assert!(!guard("exit 1").denies(write("/open")));
}

#[test]
fn a_condition_sees_through_the_programs_that_run_another() {
    let hook = Hook::converted("claude", "PreToolUse", "Bash", json!({"command": "exit 2", "if": "Bash(git push *)"}));
    for line in ["sudo git push", "doas -u me git push", "flock lock git push", "watch git push a"] {
        assert!(hook.denies(shell_call(line)), "{line}");
    }
    assert!(!hook.denies(shell_call("sudo git status")));
}

#[test]
fn a_guard_that_is_to_block_when_it_fails_does() {
    for (command, blocks) in [("exit 1", true), ("no-such-program", true), ("sleep 9", true), ("true", false)] {
        let handler = json!({"command": command, "onFailure": "block", "timeout": 1});
        assert_eq!(
            Hook::converted("claude", "PreToolUse", "Bash", handler).denies(shell_call("ls")),
            blocks,
            "{command}"
        );
    }
}

#[test]
fn a_denial_holds_whatever_a_script_makes_of_its_json() {
    let start = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"#;
    for end in [r#" \ud83d"}}"#, r#" \udc00\ud83d a"}}"#, ""] {
        let hook = Hook::guard("cat answer");
        hook.scene.write("answer", format!("{start}{end}"));
        assert!(hook.denies(shell_call("ls")), "{end}");
    }
    assert!(!Hook::guard("true").denies(shell_call("ls")));
}

#[test]
fn a_copilot_script_runs_in_its_folder_and_is_heard_after_its_progress() {
    let hook = Hook::between("copilot", "claude", "PreToolUse", "Bash", json!({"bash": "cat answer", "cwd": "guards"}));
    let call = || json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
    hook.scene.write("guards/answer", "{\"type\":\"progress\",\"message\":\"a\"}\n{\"permissionDecision\":\"deny\"}\n");
    assert_eq!(hook.answer(call())["hookSpecificOutput"]["permissionDecision"], "deny");
    hook.scene.write("guards/answer", r#"{"modifiedArgs": {"command": "pwd"}}"#);
    assert_eq!(hook.answer(call())["hookSpecificOutput"]["updatedInput"]["command"], "pwd");
}
