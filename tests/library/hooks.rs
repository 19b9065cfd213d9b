//! Hooks through the adapter and back, and what else could give a result more than its source had.

use agentconv::{Code, Converter, Loss, Severity};
use serde_json::{Value, json};

use crate::{agent, codes, convert, host, text_of, without_record};

fn guarded(matcher: &str, handler: Value) -> String {
    agent(&format!("hooks: {}", json!({"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]})))
}

fn command(text: &str) -> Value {
    json!({"type": "command", "command": text})
}

fn back(to: &str, text: &str) -> String {
    let conversion = Converter::new(host(to)).convert(text);
    assert!(conversion.diagnostics.iter().all(|it| it.severity == Severity::Note), "{:#?}", conversion.diagnostics);
    text_of(conversion)
}

#[test]
fn a_matcher_takes_the_same_tools() {
    let cases = [
        ("claude", "Bash", "^(run_shell_command|monitor)$"),
        ("claude", "Edit, MultiEdit", "^(edit)$"),
        ("claude", "Read", "^(read_file|zoom_image)$"),
        ("claude", "TodoWrite|mcp__db__drop", "^(todo_write|mcp__db__drop)$"),
        ("claude", "edit", "^()$"),
        ("claude", "^Write$|mcp__db__.*", "^(write_file)$|mcp__db__.*"),
        ("claude", "Notebook.*", "^(notebook_edit)$|^mcp__.*(Notebook.*)"),
        ("qwen", "shell", "^(Bash|Monitor)$|^mcp__.*(shell)"),
        ("claude", "^(Bash|.*__drop.*)$", "^(run_shell_command|monitor)$|^(?=mcp__).*(?:^(Bash|.*__drop.*)$)"),
        ("claude", "^.*drop.*$", "^(?=mcp__).*(?:^.*drop.*$)"),
        ("claude", "^.*_file$", "^(?=mcp__).*(?:^.*_file$)"),
        ("qwen", "^(edit|mcp__db__x)$", "Edit|mcp__db__x"),
        ("qwen", "mcp__db", "mcp__db.*"),
        ("qwen", "^edit$", "Edit"),
        ("qwen", "WriteFileTool", "^(Write)$|^mcp__.*(WriteFileTool)"),
    ];
    for (from, matcher, expected) in cases {
        let to = if from == "claude" { "qwen" } else { "claude" };
        let result = without_record(&text_of(convert(from, to, &guarded(matcher, command("x")))));
        let line = result.lines().find_map(|line| line.trim().strip_prefix("- matcher: ")).unwrap();
        assert_eq!(line.trim_matches('"'), expected, "{matcher}");
    }
}

#[test]
fn hooks_come_back_and_an_edit_arrives_unwrapped() {
    let source = agent(
        "hooks:\n  PreToolUse:\n  - matcher: Bash  # all of it\n    hooks:\n    - {type: command, command: ./guard.sh, if: Bash(git *)}",
    );
    let there = text_of(convert("claude", "qwen", &source));
    assert!(
        there.contains("--agent helper --if 'Bash(git *)' --as monitor=Bash -- './guard.sh' || ")
            && there.contains("timeout: 600\n"),
        "{there}"
    );
    assert_eq!(back("claude", &there), source);
    assert_eq!(back("claude", &there.replace("with care", "well")), source.replace("with care", "well"));

    let edited = back("claude", &there.replacen("-- './guard.sh'", "-- './guard.sh --hard'", 1));
    assert!(edited.contains("command: ./guard.sh --hard\n") && edited.contains("- matcher: Bash\n"), "{edited}");
    assert!(
        edited.contains("if: Bash(git *)") && !edited.contains("agentconv") && !edited.contains("timeout"),
        "{edited}"
    );
    assert!(!without_record(&text_of(convert("qwen", "claude", &without_record(&there)))).contains("agentconv hook"));
}

#[test]
fn a_hook_that_is_added_in_the_target_is_that_hosts_script() {
    let there = text_of(convert("claude", "qwen", &agent("")));
    let edited = there.replacen("name:", "hooks: {PreToolUse: [{hooks: [{type: command, command: mine}]}]}\nname:", 1);
    let home = back("claude", &edited);
    let with_more = edited.replace("{hooks:", "{matcher: run_shell_command, hooks:").replace("with care", "well");
    assert!(back("claude", &with_more).contains("agentconv hook --from qwen --to claude --except Monitor -- 'mine'"));
    assert!(home.contains("agentconv hook --from qwen --to claude -- 'mine'"), "{home}");
    assert!(without_record(&text_of(convert("claude", "qwen", &home))).contains("command: mine\n"));
}

#[test]
fn plain_hooks_warn_and_stay_bare_on_the_way_back() {
    let source = guarded("Edit|Bash", command("./guard.sh"));
    let conversion = Converter::new(host("qwen")).from(host("claude")).plain_hooks(true).convert(&source);
    assert_eq!(codes(&conversion), [Code::HookChanged, Code::EnforcedDifferently]);
    let there = text_of(conversion);
    assert!(there.contains("command: ./guard.sh\n"));
    assert_eq!(back("claude", &there.replace("with care", "well")), source.replace("with care", "well"));
    let edited = text_of(Converter::new(host("claude")).convert(&there.replacen(
        "command: ./guard.sh\n",
        "command: ./new.sh\n",
        1,
    )));
    assert!(edited.contains("command: ./new.sh\n") && !edited.contains("agentconv hook"), "{edited}");
}

#[test]
fn a_guard_that_no_adapter_reaches_is_refused() {
    let other_shell = json!({"type": "command", "command": "x", "shell": "powershell"});
    for handler in [json!({"type": "http", "url": "/guard"}), other_shell, command("agentconv hook --from qwen -- a b")]
    {
        assert!(
            codes(&convert("claude", "qwen", &guarded("Bash", handler.clone()))).contains(&Code::Widened),
            "{handler}"
        );
    }
}

#[test]
fn a_prompt_hook_loses_a_model_that_would_void_it() {
    let conversion =
        convert("claude", "qwen", &guarded("Bash", json!({"type": "prompt", "prompt": "Safe?", "model": "haiku"})));
    assert!(codes(&conversion).contains(&Code::HookChanged));
    assert!(!without_record(&text_of(conversion)).contains("model"));
}

#[test]
fn a_tool_that_is_only_sometimes_there_does_not_come_to_stay() {
    for (from, to, tools, unless_allowed) in [
        ("claude", "qwen", "Read, PowerShell", "run_shell_command"),
        ("qwen", "claude", "read_file, web_search", "WebSearch"),
    ] {
        let (source, converter) = (agent(&format!("tools: {tools}")), Converter::new(host(to)).from(host(from)));
        assert_eq!(codes(&converter.convert(&source)), [Code::ToolDropped]);
        assert!(!text_of(converter.convert(&source)).contains(unless_allowed));
        assert_eq!(text_of(Converter::new(host(from)).convert(&text_of(converter.convert(&source)))), source);
        assert!(text_of(converter.allow_widening(true).convert(&source)).contains(unless_allowed));
    }
    assert_eq!(codes(&convert("claude", "qwen", &agent("tools: Bash, PowerShell"))), []);
    let there = text_of(convert("claude", "qwen", &agent("tools: Read, WebSearch")));
    assert_eq!(back("claude", &there.replace("  - web_search\n", "")), agent("tools: Read"));
}

#[test]
fn what_did_not_run_in_the_source_is_said_to_run_now() {
    let conversion = convert("claude", "qwen", &agent("permissionMode: bypassPermissions"));
    assert_eq!(
        (conversion.diagnostics[0].code, conversion.diagnostics[0].loss),
        (Code::NowActive, Some(Loss::Widened))
    );
    assert!(text_of(conversion).contains("approvalMode: yolo\n"));

    let skipped = convert("claude", "qwen", &format!("\n{}", agent("")));
    assert!(skipped.diagnostics[0].message.ends_with("its result will now run in Qwen Code") && skipped.text.is_some());
    for (from, to, name) in [("claude", "qwen", "[agent-name]"), ("qwen", "claude", "<agent name>")] {
        let template = convert(from, to, &agent(&format!("name: {name}")));
        assert_eq!((codes(&template), template.text), (vec![Code::NotAnAgent], None));
    }
}

#[test]
fn a_line_that_was_mended_by_hand_is_still_unwrapped() {
    let there = without_record(&text_of(convert("claude", "qwen", &guarded("Bash", command("./guard.sh")))));
    for start in ["/opt/bin/agentconv hook", "PATH=/opt/bin agentconv hook"] {
        let home = without_record(&text_of(convert("qwen", "claude", &there.replace("agentconv hook", start))));
        assert!(home.contains("command: ./guard.sh\n") && home.contains("matcher: Bash\n"), "{home}");
    }
    let buried = there.replace("agentconv hook", "cd tools && agentconv hook");
    assert!(codes(&convert("qwen", "claude", &buried)).contains(&Code::Widened));
    let misplaced = guarded("Bash", command("agentconv hook --from claude --to qwen -- x"));
    assert!(codes(&convert("claude", "qwen", &misplaced)).contains(&Code::IgnoredValue));
}

#[test]
fn an_edited_matcher_comes_home_without_the_tools_that_came_along() {
    let there = text_of(convert("qwen", "claude", &guarded("^run_shell_command$", command("x"))));
    let home = back("qwen", &there.replacen("matcher: Bash|Monitor", "matcher: Bash|Monitor|Write", 1));
    assert!(home.contains("write_file") && !without_record(&home).contains("monitor"), "{home}");
}

#[test]
fn a_bare_command_is_not_taken_for_the_targets_by_its_name() {
    let source = agent("hooks: {SubagentStop: [{hooks: [{type: command, command: ./post-edit.sh, timeout: 5}]}]}");
    let conversion = Converter::new(host("qwen")).from(host("claude")).plain_hooks(true).convert(&source);
    assert!(codes(&conversion).contains(&Code::HookChanged));
    let edited = text_of(conversion).replace("with care", "well");
    assert_eq!(back("claude", &edited), source.replace("with care", "well"));
}

#[test]
fn a_matcher_that_is_left_without_a_tool_is_reported() {
    assert!(codes(&convert("claude", "qwen", &guarded("PowerShell", command("x")))).contains(&Code::HookChanged));
}
