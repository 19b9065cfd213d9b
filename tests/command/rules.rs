//! Restrictions that the target cannot state: `agentconv hook rules`, and what is left out where it cannot help.

use serde_json::{Value, json};

use crate::scene::{Scene, agent};

const CLAUDE: &str = ".claude/settings.json";
const QWEN: &str = ".qwen/settings.json";
const THERE: &str = "migrate --to qwen --include all";
const BACK: &str = "migrate --to claude --include all";

/// A project after a migration, whose target's hooks can be asked about calls.
struct Moved {
    scene: Scene,
    target: &'static str,
}

impl Moved {
    fn from_claude(permissions: Value) -> Self {
        let scene = with(CLAUDE, json!({ "permissions": permissions }));
        scene.run(0, THERE);
        Self { scene, target: QWEN }
    }

    fn line(&self, event: &str) -> String {
        let settings = self.scene.settings(self.target);
        settings["hooks"][event][0]["hooks"][0]["command"].as_str().expect("the event has a hook").to_owned()
    }

    /// What the hook for the `event` prints.
    fn answer(&self, event: &str, tool: &str, input: Value) -> String {
        let call =
            json!({ "hook_event_name": event, "cwd": self.scene.path(""), "tool_name": tool, "tool_input": input });
        self.scene.write("~/event.json", call.to_string());
        self.scene.shell(&format!("exec < ~/event.json; {}", self.line(event)))
    }

    /// `deny`, `ask`, or nothing.
    #[track_caller]
    fn verdict(&self, tool: &str, input: Value) -> String {
        let answer = self.answer("PreToolUse", tool, input);
        let answer: Value = if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer).expect(&answer) };
        answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    fn on_command(&self, command: &str) -> String {
        self.verdict("run_shell_command", json!({ "command": command }))
    }

    fn approves(&self, command: &str) -> bool {
        self.answer("PermissionRequest", "run_shell_command", json!({ "command": command })).contains(r#""allow""#)
    }
}

fn with(path: &str, settings: Value) -> Scene {
    let scene = Scene::new();
    scene.write(path, format!("{settings:#}\n"));
    scene
}

#[test]
fn a_denial_holds_if_any_command_of_a_line_matches() {
    let moved = Moved::from_claude(json!({ "deny": ["Bash(git push *)"], "ask": ["Bash(npm publish *)"] }));
    for line in
        ["timeout 9 git push", "echo $(git push a)", "true && sudo -u me git 'push'", "if true; then git push; fi"]
    {
        assert_eq!(moved.on_command(line), "deny", "{line}");
    }
    for line in ["git status", "echo git push", "git commit -m 'git push'"] {
        assert_eq!(moved.on_command(line), "", "{line}");
    }
    // Qwen Code asks about the plain form itself.
    for line in ["npm publish", "npm publish dist/*.tgz", "npm publish > log"] {
        assert_eq!(moved.on_command(line), "", "{line}");
    }
    assert_eq!(["nice npm publish", "echo $(npm publish)"].map(|line| moved.on_command(line)), ["deny", "deny"]);
}

#[test]
fn an_approval_holds_only_if_all_commands_of_a_line_match() {
    let moved = Moved::from_claude(json!({ "allow": ["Bash(npm test)", "Bash(cargo build *)"] }));
    for line in ["npm test", "npm test && cargo build --release", "timeout 9 npm test 2>&1 | tail -n 3"] {
        assert!(moved.approves(line), "{line}");
    }
    for line in ["npm test a", "npm test; rm a", "cargo build $(rm a)", "npm test > ../a", "A=1 npm test", "npm test '"]
    {
        assert!(!moved.approves(line), "{line}");
    }
}

#[test]
fn an_approval_gives_way_to_the_targets_own_question() {
    let moved = Moved::from_claude(json!({ "allow": ["Bash(cargo *)"] }));
    moved.scene.write("~/.qwen/settings.json", r#"{"permissions": {"ask": ["Bash(cargo publish *)"]}}"#);
    assert_eq!(["cargo build", "cargo publish a"].map(|line| moved.approves(line)), [true, false]);
}

#[test]
fn no_call_is_approved_that_any_settings_of_either_host_hold_back() {
    let denial = json!({ "permissions": { "deny": ["Bash(cargo publish *)"] } });
    let guard = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "exit 2" }] }] } });
    for (path, settings, approves_the_rest) in [
        ("~/.qwen/settings.json", &denial, true),
        ("~/.claude/settings.json", &denial, true),
        (".claude/settings.local.json", &denial, true),
        (".claude/settings.local.json", &guard, false),
        ("~/.claude/settings.json", &json!({ "sandbox": { "enabled": true } }), false),
    ] {
        let moved = Moved::from_claude(json!({ "allow": ["Bash(cargo *)"] }));
        moved.scene.write(path, settings.to_string());
        let lines = ["timeout 9 cargo publish", "cargo build"];
        assert_eq!(lines.map(|line| moved.approves(line)), [false, approves_the_rest], "{path}: {settings}");
    }
}

#[test]
fn no_command_is_approved_that_may_reach_a_denied_or_protected_file() {
    let moved = Moved::from_claude(json!({ "allow": ["Bash(cp *)", "Bash(grep *)"], "deny": ["Read(.env)"] }));
    for line in ["grep a .en*", "grep -r a .", "cp -t.qwen a", "cp -rt.qwen a", "cp --target-directory=.git a"] {
        assert!(!moved.approves(line), "{line}");
    }
    assert!(moved.approves("grep -n a b") && moved.approves("cp -r a b"));
}

#[test]
fn a_denied_file_is_not_read_by_a_command_or_a_search() {
    let moved = Moved::from_claude(json!({ "deny": ["Read(.env)"] }));
    moved.scene.write("app/.env", "TOKEN=1\n").write("app/main.txt", "TOKEN and tea\n");
    assert_eq!(
        ["cat app/.env", "cd app; tail < .env", "cat app/main.txt"].map(|it| moved.on_command(it)),
        ["deny", "deny", ""]
    );
    let search = |input| moved.verdict("grep_search", input);
    assert_eq!(search(json!({ "pattern": "TOKEN" })), "deny");
    assert_eq!(search(json!({ "pattern": "tea" })), "");
    assert_eq!(search(json!({ "pattern": "TOKEN", "glob": "*.txt" })), "");
}

#[test]
fn no_denial_that_claude_code_enforces_is_called_void() {
    let shell = "run_shell_command";
    for (rule, tool, held, free) in [
        ("PowerShell(git push *)", shell, json!({ "command": "nice git push" }), json!({ "command": "ls" })),
        ("mcp__db__query(sql:DROP*)", "mcp__db__query", json!({ "sql": "DROP a" }), json!({ "sql": "SELECT 1" })),
        (
            "Bash(run_in_background:true)",
            shell,
            json!({ "command": "ls", "is_background": true }),
            json!({ "command": "ls" }),
        ),
        (
            "Read(limit:1)",
            "read_file",
            json!({ "file_path": "a", "limit": 1 }),
            json!({ "file_path": "a", "limit": 2 }),
        ),
        (
            "Agent(isolation:*)",
            "agent",
            json!({ "subagent_type": "aa", "isolation": "worktree" }),
            json!({ "subagent_type": "aa" }),
        ),
    ] {
        let moved = Moved::from_claude(json!({ "deny": [rule] }));
        assert_eq!([held, free].map(|input| moved.verdict(tool, input)), ["deny", ""], "{rule}");
    }
    for (rule, held, free) in
        [("mcp__*__delete*", "mcp__db__delete_all", "mcp__db__query"), ("*", "mcp__db__query", "")]
    {
        let moved = Moved::from_claude(json!({ "deny": [rule] }));
        assert_eq!(moved.verdict(held, json!({})), "deny", "{rule}");
        assert!(free.is_empty() || moved.verdict(free, json!({})).is_empty(), "{rule}");
    }
    let denials = &Moved::from_claude(json!({ "deny": ["Web*"] })).scene.settings(QWEN)["permissions"]["deny"];
    assert_eq!(*denials, json!(["WebFetch", "web_search"]));
}

#[test]
fn the_line_stays_the_same_when_the_rules_change_and_goes_with_the_last_of_them() {
    let moved = Moved::from_claude(json!({ "deny": ["Bash(git push *)"] }));
    let line = moved.line("PreToolUse");
    moved.scene.edit(CLAUDE, "git push", "rm");
    moved.scene.run(1, "sync --include all --check");
    moved.scene.run(0, "sync --include all");
    assert_eq!(moved.line("PreToolUse"), line);
    assert_eq!(["nice git push", "nice rm a"].map(|it| moved.on_command(it)), ["", "deny"]);
    assert!(!moved.scene.read(CLAUDE).contains("agentconv"));

    moved.scene.edit(CLAUDE, "Bash(rm *)", "WebSearch");
    moved.scene.run(0, "sync --include all");
    assert!(!moved.scene.read(QWEN).contains("agentconv") && !moved.scene.path(".qwen/.agentconv-rules.json").exists());
}

#[test]
fn rules_of_version_1_are_read() {
    let scene = Scene::new();
    scene.write(".qwen/.agentconv-rules.json", r#"{"version": 1, "rules": {"claude": ["deny Bash(rm *)"]}}"#);
    let call = json!({ "hook_event_name": "PreToolUse", "cwd": scene.path(""), "tool_name": "monitor", "tool_input": { "command": "nice rm a" } });
    assert!(
        scene.pipe("hook rules --from claude --to qwen --level project", &call.to_string()).out.contains(r#""deny""#)
    );
}

#[test]
fn the_line_blocks_when_it_cannot_read_its_rules_or_the_call() {
    let moved = Moved::from_claude(json!({ "deny": ["Bash(git push *)"] }));
    let exit_after =
        |start: &str| moved.scene.shell(&format!("({start} {}\n) 2> /dev/null; echo $?", moved.line("PreToolUse")));
    assert_eq!(exit_after("echo '{broken' |"), "2\n");
    moved.on_command("ls");
    assert_eq!(exit_after("exec < ~/event.json;"), "0\n");
    for text in ["<<<<<<< ours", r#"{"version": 2, "rules": {}}"#, r#"{"version": 1, "rules": {}}"#] {
        moved.scene.write(".qwen/.agentconv-rules.json", text);
        assert_eq!(exit_after("exec < ~/event.json;"), "2\n", "{text}");
    }
}

#[test]
fn without_agentconv_claude_code_asks() {
    let scene = with(QWEN, json!({ "permissions": { "deny": ["WebFetch(a.org)"] } }));
    scene.run(0, BACK);
    let moved = Moved { scene, target: CLAUDE };
    let answer = moved.scene.shell(&format!("exec 2> /dev/null; PATH=/nowhere; {}", moved.line("PreToolUse")));
    assert!(answer.contains(r#""permissionDecision":"ask""#) && answer.contains("Install it"), "{answer}");
}

#[test]
fn without_the_adapter_a_weaker_denial_is_written_and_fails_the_run() {
    let scene =
        with(CLAUDE, json!({ "permissions": { "allow": ["Bash", "WebSearch"], "deny": ["Bash(git push *)"] } }));
    scene.run(1, &format!("{THERE} --plain-hooks"));
    let settings = scene.settings(QWEN);
    assert_eq!(settings["permissions"], json!({ "allow": ["web_search"], "deny": ["Bash(git push *)"] }));
    assert!(settings["hooks"].is_null());
    scene.run(0, &format!("{THERE} --plain-hooks --allow-widening"));
}

#[test]
fn an_approval_does_not_arrive_without_what_narrowed_it() {
    let guard =
        json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "http", "url": "http://127.0.0.1:9" }] }] });
    for (code, key, value) in [(0, "sandbox", json!({ "enabled": true })), (1, "hooks", guard)] {
        let scene =
            with(CLAUDE, json!({ "permissions": { "allow": ["Bash", "Bash(ls *)", "WebSearch"] }, key: value }));
        scene.run(code, THERE);
        let settings = scene.settings(QWEN);
        assert!(settings["permissions"]["allow"] == json!(["web_search"]) && settings["hooks"].is_null(), "{settings}");
    }
    let moved = Moved::from_claude(json!({ "allow": ["Skill"], "deny": ["Skill(kit:deploy)"] }));
    assert_eq!(["kit:deploy", "tea"].map(|skill| moved.verdict("skill", json!({ "skill": skill }))), ["deny", ""]);
}

#[test]
fn what_qwen_codes_switches_turn_off_stays_off() {
    let servers = json!({ "prod-db": { "command": "a" }, "docs": { "command": "b" }, "other": { "command": "c" } });
    let scene = with(
        QWEN,
        json!({
            "tools": { "exclude": ["web_search"], "disabled": ["web_fetch"] },
            "skills": { "disabled": ["deploy"] },
            "mcp": { "allowed": ["docs", "prod-db"], "excluded": ["prod-*"] },
            "mcpServers": servers,
        }),
    );
    scene.run(0, BACK);
    let settings = scene.settings(CLAUDE);
    assert_eq!(settings["permissions"]["deny"], json!(["WebSearch", "WebFetch"]));
    assert_eq!(settings["skillOverrides"], json!({ "deploy": "off" }));
    assert_eq!(
        Vec::from_iter(scene.settings(".mcp.json")["mcpServers"].as_object().unwrap().keys().cloned()),
        ["docs"]
    );
}

#[test]
fn what_claude_codes_switches_turn_off_stays_off() {
    let switches = json!({ "skillOverrides": { "deploy": "off", "tea": "user-invocable-only" }, "disableSkillShellExecution": true });
    let scene = with(CLAUDE, switches);
    scene.write(".claude/commands/today.md", "It is !`date`.\n").write(".claude/commands/hello.md", "Say hello.\n");
    assert!(scene.run(1, THERE).out.contains("switch inline shell off"));
    assert_eq!(scene.files(".qwen/commands").len(), 1);
    let settings = scene.settings(QWEN);
    assert_eq!(
        [&settings["skills"]["disabled"], &settings["permissions"]["deny"]],
        [&json!(["deploy"]), &json!(["Skill(tea)"])]
    );
}

#[test]
fn an_agent_keeps_the_restrictions_that_its_hosts_settings_add() {
    let scene = with(
        "opencode.json",
        json!({ "agent": { "fox": { "permission": { "bash": "deny" } }, "owl": { "disable": true } } }),
    );
    scene.write(".opencode/agents/fox.md", agent("fox", "")).write(".opencode/agents/owl.md", agent("owl", ""));
    assert_eq!(scene.report(1, "migrate --from opencode --to claude"), ["created", "failed widened"]);
    assert!(scene.read(".claude/agents/fox.md").contains("disallowedTools: Bash"));

    let scene =
        with(".gemini/settings.json", json!({ "agents": { "overrides": { "fox": { "tools": ["read_file"] } } } }));
    scene.write(".gemini/agents/fox.md", agent("fox", ""));
    assert!(scene.run(1, "migrate --from gemini --to claude").out.contains("sets this agent's `tools`"));
}

#[test]
fn an_agents_tools_lift_no_denial_of_opencodes_settings() {
    let scene = Scene::new();
    scene.write(".claude/agents/aa.md", agent("aa", "tools: Read, Bash, Edit, Write, Agent"));
    scene.run(0, "migrate --to opencode");
    assert!(!scene.read(".opencode/agents/aa.md").contains(": allow"));
}

#[test]
fn a_scope_holds_for_every_tool_that_runs_a_command() {
    let scene = Scene::new();
    scene.write(".opencode/agents/aa.md", agent("aa", "permission: {bash: {'*': deny, 'git diff*': allow}}"));
    scene.run(0, "migrate --from opencode --to claude");
    let hook = &scene.json(0, "show aa --host claude")["agent"]["fields"]["hooks"]["PreToolUse"][0];
    assert_eq!(hook["matcher"], "^(Bash|Monitor|PowerShell)$");
    for tool in ["Bash", "Monitor", "PowerShell"] {
        let is_denied = |command: &str| {
            let call =
                json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": { "command": command } });
            let line = hook["hooks"][0]["command"].as_str().unwrap();
            scene.write("call", call.to_string()).shell(&format!("exec < call; {line}")).contains(r#""deny""#)
        };
        assert_eq!(
            ["git diff HEAD", "git push", "git diff; rm a", "git diff (rm a)"].map(is_denied),
            [false, true, true, true],
            "{tool}"
        );
    }
}

#[test]
fn a_copilot_agent_that_may_start_no_agent_cannot_delegate() {
    let scene = Scene::new();
    scene.write(".github/agents/aa.agent.md", agent("aa", "tools: [read, agent]\nagents: []"));
    scene.run(0, "migrate --from copilot --to claude");
    assert!(scene.read(".claude/agents/aa.md").contains("\ntools: Read\n"));
}

#[test]
fn an_agent_without_hooks_scopes_or_rules_needs_no_agentconv() {
    let scene = with(CLAUDE, json!({ "permissions": { "allow": ["WebSearch"], "deny": ["mcp__db__drop"] } }));
    scene.write(".claude/agents/aa.md", agent("aa", "tools: Read, Bash"));
    scene.run(0, THERE);
    assert!(scene.state().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("agentconv hook")));
}

#[test]
fn a_denial_follows_an_agents_name_however_that_is_spelled() {
    for name in ["Code Reviewer", "Code\n  Reviewer", "old\nname: Code Reviewer"] {
        let scene = with(CLAUDE, json!({ "permissions": { "deny": ["Agent(Code Reviewer)"] } }));
        scene.write(".claude/agents/reviewer.md", agent("aa", "").replacen("aa", name, 1)).run(0, THERE);
        let new_name =
            scene.read(".qwen/agents/reviewer.md").lines().find_map(|it| it.strip_prefix("name: ")).unwrap().to_owned();
        assert_eq!(scene.settings(QWEN)["permissions"]["deny"], json!([format!("Agent({new_name})")]), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn the_adapter_denies_an_agent_under_its_new_name() {
    for rule in ["Agent(Reviewer)", "Agent(Rev*)"] {
        let scene = with(CLAUDE, json!({ "permissions": { "deny": [rule] } }));
        scene.write(".claude/agents/reviewer.md", agent("Reviewer", "")).run(0, "migrate --to gemini --include all");
        let moved = Moved { scene, target: ".gemini/settings.json" };
        let answer =
            |name: &str| moved.answer("BeforeTool", "invoke_agent", json!({ "agent_name": name, "prompt": "Go." }));
        assert!(answer("reviewer").contains("denies this call"), "{rule}");
        assert_eq!(answer("writer"), "", "{rule}");
    }
}

#[test]
fn a_folder_before_the_line_of_rules_stays_there() {
    let moved = Moved::from_claude(json!({ "deny": ["Bash(git push *)"] }));
    let (scene, sync) = (&moved.scene, "sync --include all");
    let lines = || scene.settings(QWEN)["hooks"]["PreToolUse"].as_array().unwrap().len();
    scene.edit(QWEN, "agentconv hook rules", "/opt/bin/agentconv hook rules");
    let edited = scene.read(QWEN);
    scene.run(0, sync);
    assert_eq!(scene.read(QWEN), edited);
    scene.run(0, &format!("{sync} --check"));

    scene.edit(CLAUDE, "\"Bash(git push *)\"", "\"Bash(git push *)\", \"Read(key)\"");
    scene.run(0, sync);
    assert!(lines() == 1 && moved.line("PreToolUse").starts_with("/opt/bin/agentconv"), "{}", scene.read(QWEN));
    assert!(scene.read(QWEN).contains("read_file") && !scene.read(CLAUDE).contains("hook"));
}
