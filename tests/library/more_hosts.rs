//! What is particular to Gemini CLI, OpenCode and GitHub Copilot.

use agentconv::{Code, Converter, Loss, Severity, check, upgrade, upgrade_with_unsafe_fixes};

use crate::{agent, codes, convert, host, load, text_of, without_record};

/// The lines that a result has below its name and description, and the codes of its conversion.
#[track_caller]
fn converted(from: &str, to: &str, lines: &str) -> (String, Vec<Code>) {
    let conversion = convert(from, to, &agent(lines));
    let (codes, text) = (codes(&conversion), without_record(&text_of(conversion)));
    (Vec::from_iter(text.lines().skip(3).take_while(|line| *line != "---")).join("\n"), codes)
}

#[track_caller]
fn assert_refused(from: &str, to: &str, text: &str, code: Code) {
    let conversion = convert(from, to, text);
    assert!(conversion.text.is_none() && codes(&conversion).contains(&code), "{text}\n{conversion:#?}");
}

fn errors(id: &str, text: &str) -> Vec<Code> {
    check(host(id), text).iter().filter(|finding| finding.severity == Severity::Error).map(|it| it.code).collect()
}

#[test]
fn defaults_that_differ_are_stated_both_ways() {
    for (from, to, expected) in [
        ("claude", "gemini", "timeout_mins: 35791\nmax_turns: 1000000"),
        ("claude", "opencode", "permission:\n  task:\n    \"(none)\": deny\n  todowrite: allow\nmode: subagent"),
        ("claude", "copilot", "include-custom-instructions: true"),
        ("gemini", "qwen", "runConfig:\n  max_time_minutes: 10\nmaxTurns: 30"),
        ("opencode", "claude", "disallowedTools: Agent, TodoWrite"),
        ("copilot", "claude", "omitClaudeMd: true"),
    ] {
        assert_eq!(converted(from, to, "").0, expected, "{from} to {to}");
    }
    assert_eq!(converted("gemini", "claude", "max_turns: 2000000\ntimeout_mins: 35791"), (String::new(), vec![]));
    assert_eq!(converted("gemini", "claude", "").1, [Code::LimitLost]);
}

#[test]
fn a_deny_list_becomes_the_list_of_what_remains() {
    let (lines, codes) = converted("claude", "gemini", "disallowedTools: Bash, Write");
    assert!(lines.contains("- replace\n") && lines.contains("- mcp_*\n"), "{lines}");
    assert!(!lines.contains("run_shell_command") && !lines.contains("write_file"), "{lines}");
    assert_eq!(codes, [Code::ToolListFixed]);
    assert!(!converted("claude", "gemini", "disallowedTools: mcp__db").0.contains("mcp_*"));
    // Gemini CLI gives no agent what OpenCode keeps back by default.
    assert!(!converted("opencode", "gemini", "").0.contains("tools"));
}

#[test]
fn one_switch_serves_an_agent_that_writes_or_edits_and_no_other() {
    for (lines, has_switch) in [
        ("tools: Edit", true),
        ("tools: Write", true),
        ("disallowedTools: Write", true),
        ("tools: Read, NotebookEdit", false),
        ("disallowedTools: Write, Edit", false),
    ] {
        let conversion = convert("claude", "opencode", &agent(lines));
        let warning = conversion.diagnostics.iter().find(|it| it.code == Code::ToolsJoined).map(|it| it.loss);
        assert_eq!(warning, has_switch.then_some(Some(Loss::Widened)), "{lines}");
        let granted = load("opencode", &text_of(conversion)).unwrap().tools.granted;
        assert_eq!(granted.contains(&"edit".to_owned()), has_switch, "{lines}");
    }
    let (lines, _) = converted("opencode", "claude", "permission: {edit: deny, task: allow, todowrite: allow}");
    assert_eq!(lines, "disallowedTools: Write, Edit, NotebookEdit");
}

#[test]
fn an_agent_that_plans_loses_the_tools_that_change_things() {
    for (to, expected) in [("gemini", "read_file"), ("opencode", "read"), ("copilot", "read")] {
        let conversion = convert("claude", to, &agent("tools: Read, Edit, Bash, mcp__db__drop\npermissionMode: plan"));
        assert_eq!(codes(&conversion), [Code::ModeApproximated]);
        assert_eq!(load(to, &text_of(conversion)).unwrap().tools.allow.unwrap(), [expected]);
    }
    let there = text_of(convert("claude", "gemini", &agent("tools: Read\npermissionMode: plan")));
    assert_refused("gemini", "claude", &there.replacen("- read_file", "- replace", 1), Code::Conflict);
    let with_server = agent("permissionMode: plan\nmcpServers: [{db: {command: db}}]");
    assert_refused("claude", "gemini", &with_server, Code::Widened);
}

#[test]
fn the_last_matching_rule_wins() {
    for (rules, expected) in [
        ("permission: {'*': deny, read: allow}", "read"),
        ("permission: {read: allow, '*': deny}", ""),
        ("permission: {'*': deny, 'g*': allow, grep: deny}", "glob"),
        ("permission: {'*': deny, bash: {'git *': allow, '*': deny}}", ""),
        ("permission: {'*': allow, '?*': deny, task: ask}", "task"),
        ("tools: {read: false, '*': false}\npermission: {read: allow}", ""),
        ("tools: {'*': false, write: false, patch: true}", "edit"),
    ] {
        assert_eq!(load("opencode", &agent(rules)).unwrap().tools.granted.join(" "), expected, "{rules}");
    }
}

#[test]
fn a_scoped_tool_is_kept_and_held_to_its_scope() {
    let source = agent("permission:\n  '*': deny\n  read: allow\n  bash: {'*': deny, 'git *': allow}");
    let conversion = convert("opencode", "claude", &source);
    assert_eq!(codes(&conversion), [Code::HookAdapted]);
    let there = text_of(conversion);
    assert_eq!(load("claude", &there).unwrap().tools.granted, ["Read", "Bash"]);
    assert!(there.contains("agentconv hook rules --from opencode --to claude"), "{there}");

    let back = text_of(convert("claude", "opencode", &without_record(&there)));
    assert!(back.contains("git *: allow") && !without_record(&back).contains("agentconv hook"), "{back}");
}

#[test]
fn a_scoped_tool_is_withheld_without_the_adapter_unless_widening_is_allowed() {
    let source = agent("permission:\n  '*': deny\n  read: allow\n  bash: {'*': deny, 'git *': allow}");
    let plain = || Converter::new(host("claude")).from(host("opencode")).plain_hooks(true);
    let conversion = plain().convert(&source);
    assert_eq!(codes(&conversion), [Code::ScopeWithheld]);
    let there = text_of(conversion);
    assert_eq!(load("claude", &there).unwrap().tools.granted, ["Read"]);
    let whole = plain().allow_widening(true).convert(&source);
    assert_eq!(load("claude", &text_of(whole)).unwrap().tools.granted, ["Read", "Bash"]);

    let back = text_of(convert("claude", "opencode", &there.replace("tools: Read", "tools: Read, Grep")));
    assert!(
        back.contains("git *") && load("opencode", &back).unwrap().tools.granted.contains(&"grep".to_owned()),
        "{back}"
    );
    let with_shell = convert("claude", "opencode", &there.replace("tools: Read", "tools: Read, Bash"));
    assert!(codes(&with_shell).contains(&Code::ScopeWithheld) && text_of(with_shell).contains("'git *': allow"));
}

#[test]
fn asking_goes_between_a_rule_and_a_mode() {
    let (lines, codes) = converted("opencode", "qwen", "permission: {'*': deny, bash: ask}");
    assert_eq!(
        (lines.as_str(), codes),
        ("tools:\n  - run_shell_command\napprovalMode: default", vec![Code::ModeApproximated])
    );
    for (mode, expected) in [("default", &["edit", "bash"][..]), ("acceptEdits", &["bash"])] {
        let source = agent(&format!("tools: Read, Edit, Write, Bash\npermissionMode: {mode}"));
        assert_eq!(load("opencode", &text_of(convert("claude", "opencode", &source))).unwrap().tools.confirm, expected);
    }
}

#[test]
fn an_unclear_server_name_is_denied_in_each_reading_and_allowed_in_one() {
    let (lines, _) = converted("opencode", "claude", "permission: {my_db_drop: deny, task: allow, todowrite: allow}");
    assert_eq!(lines, "disallowedTools: mcp__my__db_drop, mcp__my_db__drop");
    let (lines, codes) = converted("gemini", "qwen", "tools: [mcp_my_db_run]");
    assert!(lines.starts_with("tools:\n  - mcp__my__db_run\n") && codes == [Code::ServerChanged], "{lines}");

    for (away, entry) in [("gemini", "  - mcp_my_db_drop\n"), ("opencode", "  my_db_drop: ask\n")] {
        let there = text_of(convert("claude", away, &agent("tools: Read, mcp__my_db__drop")));
        assert_eq!(text_of(convert(away, "claude", &there.replace(entry, ""))), agent("tools: Read"));
    }
}

#[test]
fn an_mcp_tool_does_not_bring_the_own_tool_of_its_name() {
    let (lines, _) = converted("claude", "copilot", "tools: mcp__db__execute, mcp__db__ask, mcp__web__fetch");
    assert!(lines.starts_with("tools:\n  - db-execute\n  - db/ask\ninclude"), "{lines}");
    for (entry, expected) in [
        ("db-execute", "mcp__db__execute"),
        ("db/execute", "Bash"),
        ("db/edit", "Edit"),
        ("agent/runSubagent", "Agent"),
    ] {
        let (lines, codes) = converted("copilot", "claude", &format!("tools: [{entry}]"));
        assert_eq!(lines, format!("tools: {expected}\nomitClaudeMd: true"));
        assert_eq!(codes.contains(&Code::Misread), entry.starts_with("db/"), "{entry}");
    }
}

#[test]
fn a_name_that_the_target_would_not_run_is_changed() {
    for (to, name, expected) in [
        ("gemini", "Crème Brûlée", "creme-brulee"),
        ("gemini", "翻译员", "agent"),
        ("gemini", "generalist", "generalist-agent"),
        ("opencode", "plan", "plan-agent"),
        ("copilot", "code-review", "code-review-agent"),
        ("copilot", "Explore", "Explore"),
    ] {
        let result = text_of(convert("claude", to, &agent(&format!("name: {name}"))));
        assert_eq!(load(to, &result).unwrap().name, expected);
    }
    assert_refused("opencode", "claude", &agent("name: plan"), Code::Widened);
}

#[test]
fn the_name_serves_where_the_source_ran_without_a_description() {
    for (from, fields) in [("opencode", "name: poet"), ("copilot", "name: poet\ndescription: ''")] {
        let source = format!("---\n{fields}\n---\nWrite a short poem.\n");
        let there = text_of(convert(from, "gemini", &source));
        assert_eq!(load("gemini", &there).unwrap().description, "poet");
        assert_eq!(text_of(convert("gemini", from, &there)), source);
    }
}

#[test]
fn a_model_is_the_same_one_of_its_family_or_inherited() {
    for (from, to, model, expected, is_replaced) in [
        ("claude", "opencode", "opus", None, true),
        ("claude", "opencode", "inherit", None, false),
        ("claude", "copilot", "inherit", None, false),
        ("claude", "copilot", "claude-sonnet-4-6", Some("claude-sonnet-4.6"), false),
        ("claude", "copilot", "claude-sonnet-3-5", Some("claude-sonnet-5.5"), true),
        ("copilot", "claude", "claude-haiku-4.5", Some("claude-haiku-4-5"), false),
        ("copilot", "claude", "[Claude Opus 4.6 (copilot), gpt-5.4]", Some("opus"), true),
        ("opencode", "gemini", "google/gemini-3.8-flash", Some("gemini-3.8-flash"), false),
        ("opencode", "qwen", "openai/gpt-5.4", Some("inherit"), true),
        ("qwen", "opencode", "qwen3-coder-plus", None, true),
    ] {
        let conversion = convert(from, to, &agent(&format!("model: {model}")));
        assert_eq!(codes(&conversion).contains(&Code::ModelReplaced), is_replaced, "{model}");
        assert_eq!(load(to, &text_of(conversion)).unwrap().model.as_deref(), expected, "{model}");
    }
}

#[test]
fn a_template_fills_in_only_what_the_source_did() {
    for (from, to, prompt, expected) in [
        ("claude", "gemini", "Run ${1} on ${today}.", "Run ${1-} on ${ today }."),
        ("qwen", "gemini", "Now do ${task_prompt}.", "Now do ${query}."),
        ("gemini", "qwen", "Now do ${query}.", "Now do ${task_prompt}."),
        ("claude", "copilot", "Print {{cwd}} and {{x}}.", "Print {{ cwd}} and {{x}}."),
    ] {
        let source = agent("") + prompt;
        let there = text_of(convert(from, to, &source));
        assert!(there.ends_with(expected), "{there}");
        assert_eq!(text_of(convert(to, from, &there)), source);
    }
}

#[test]
fn a_server_gets_the_targets_keys_and_keeps_its_filter() {
    let (lines, _) = converted("qwen", "copilot", "mcpServers: {db: {command: db, includeTools: [ask]}}");
    assert!(
        lines.starts_with("mcp-servers:\n  db:\n    command: db\n    tools:\n      - ask\n    args: []"),
        "{lines}"
    );
    let (lines, _) = converted("claude", "copilot", "tools: Read\nmcpServers: [{db: {command: db}}]");
    assert!(lines.starts_with("tools:\n  - read\n  - db/*\n"), "{lines}");
    assert_refused("qwen", "copilot", &agent("mcpServers: {db: {command: db, excludeTools: [drop]}}"), Code::Widened);
    assert_refused(
        "claude",
        "gemini",
        &agent("disallowedTools: mcp__db__drop\nmcpServers: [{db: {command: db}}]"),
        Code::Widened,
    );
}

#[test]
fn a_guard_is_adapted_or_its_agent_is_refused() {
    let guard = |event: &str, matcher: &str| {
        agent(&format!("hooks: {{{event}: [{{matcher: '{matcher}', hooks: [{{type: command, command: x}}]}}]}}"))
    };
    for (matcher, expected) in [
        ("Skill|Edit", "matcher: Edit|skill"),
        ("mcp__db__drop", "matcher: db-drop"),
        ("mcp__db__.*", "--matcher 'mcp__db__.*'"),
    ] {
        let there = text_of(convert("claude", "copilot", &guard("PreToolUse", matcher)));
        assert!(there.contains(expected) && there.contains("--from claude --to copilot"), "{there}");
    }
    assert!(text_of(convert("copilot", "claude", &guard("PreToolUse", "db-drop"))).contains("--matcher db-drop"));
    for (from, to, event, matcher) in [
        ("claude", "gemini", "PreToolUse", "Bash"),
        ("claude", "opencode", "PreToolUse", "Bash"),
        ("claude", "copilot", "PermissionRequest", "Bash"),
    ] {
        assert_refused(from, to, &guard(event, matcher), Code::Widened);
    }
}

#[test]
fn code_and_remote_agents_are_refused_and_pass_a_check() {
    let code = "---js\n{description: process.exit(1)}\n---\nWork.\n".to_owned();
    for (from, text) in [("opencode", code), ("gemini", agent("agent_card_url: https://example.com/card"))] {
        assert_refused(from, "claude", &text, Code::NotPortable);
        assert_eq!(errors(from, &text), []);
    }
    assert_refused("opencode", "claude", &agent("disable: true"), Code::Widened);
}

#[test]
fn check_finds_what_a_strict_host_skips_or_ignores() {
    for (id, lines, code) in [
        ("gemini", "color: red", Code::HostSkips),
        ("gemini", "tools: [Read]", Code::HostSkips),
        ("gemini", "tools: [mcp__db__ask]", Code::HostSkips),
        ("gemini", "tools: [mcp_my_db_*]", Code::HostSkips),
        ("gemini", "model:", Code::HostSkips),
        ("gemini", "mcp_servers: {db: {type: stdio, command: db}}", Code::HostSkips),
        ("opencode", "color: red", Code::HostSkips),
        ("opencode", "steps: '5'", Code::HostSkips),
        ("opencode", "permission: {webfetch: {'*': deny}}", Code::HostSkips),
        ("opencode", "description: Use when: x\npermission: {bash: deny}", Code::HostSkips),
        ("opencode", "model: sonnet", Code::DispatchFails),
        ("opencode", "permission: {write: deny}", Code::VoidRestriction),
        ("opencode", "permission: {Bash: deny}", Code::VoidRestriction),
        ("opencode", "disallowedTools: Bash", Code::VoidRestriction),
        ("copilot", "tools:", Code::HostSkips),
        ("copilot", "skills: a, b", Code::HostSkips),
        ("copilot", "mcp-servers: {db: {command: db}}", Code::HostSkips),
        ("copilot", "hooks: {PostCompact: []}", Code::HostSkips),
        ("copilot", "disallowedTools: Bash", Code::VoidRestriction),
    ] {
        assert_eq!(errors(id, &agent(lines)), [code], "{id}: {lines}");
    }
    let finding = &check(host("opencode"), &agent("color: red"))[0];
    assert!(finding.message.contains("keeps all agents from loading"), "{finding}");
}

#[test]
fn upgrade_knows_the_deprecated_forms() {
    for (id, old, new) in [
        ("opencode", "tools:\n  write: false\n  bash: true", "permission:\n  edit: deny\n  bash: allow"),
        ("opencode", "tools: {bash: false}\npermission: {'*': ask}", "permission:\n  bash: deny\n  \"*\": ask"),
        ("opencode", "maxSteps: 5 # few", "steps: 5 # few"),
        ("copilot", "infer: false", "disable-model-invocation: true"),
        ("copilot", "infer: false\ndisable-model-invocation: false", "disable-model-invocation: false"),
        ("copilot", "infer: true", ""),
        ("gemini", "tools: [search_file_content]", "tools: [grep_search]"),
        ("gemini", "mcpServers:\n  db: {command: db}", "mcp_servers:\n  db: {command: db}"),
    ] {
        assert_eq!(upgrade(host(id), &agent(old)), agent(new));
    }
    let mended = upgrade_with_unsafe_fixes(host("opencode"), &agent("tools: Read, Grep"));
    assert_eq!(load("opencode", &mended).unwrap().tools.granted, ["read", "grep"]);
}

#[test]
fn an_edit_that_the_origin_cannot_hold_comes_out_again() {
    for (home, away, old, new) in [
        ("claude", "opencode", "mode: subagent", "mode: all"),
        ("claude", "opencode", "mode: subagent", "mode: primary\nreasoningEffort: high"),
        ("claude", "opencode", "  task:", "  bash:\n    \"*\": deny\n    git *: allow\n  task:"),
        ("claude", "gemini", "timeout_mins: 35791", "timeout_mins: 3"),
        ("gemini", "claude", "maxTurns: 30", "maxTurns: 30\nowner: me"),
        ("opencode", "claude", "description: Helps.", "description: Helps.\nowner: me"),
    ] {
        let there = text_of(convert(home, away, &agent("")));
        let returned = text_of(convert(away, home, &there.replacen(old, new, 1)));
        assert_eq!(check(host(home), &returned).len(), 0, "{returned}");
        let again = without_record(&text_of(convert(home, away, &returned)));
        assert!(new.lines().all(|line| again.contains(line)), "{again}");
    }
}

#[test]
fn taking_one_tool_of_a_group_leaves_the_other() {
    let there = text_of(convert("copilot", "claude", &agent("tools: [edit, search]")));
    let back = text_of(convert("claude", "copilot", &there.replace("Write, ", "")));
    assert_eq!(back, agent("tools: [search, edit/editFiles]"));
}

#[test]
fn a_denial_with_a_wildcard_inside_reaches_further_in_other_hosts() {
    for pattern in ["*_delete_*", "*delete*", "*delete", "hub_*_repo"] {
        for rest in ["'*': deny, read: allow, hub_*: allow", "bash: deny"] {
            for to in ["claude", "gemini", "copilot"] {
                let conversion = convert("opencode", to, &agent(&format!("permission: {{{rest}, '{pattern}': deny}}")));
                assert!(codes(&conversion).contains(&Code::ToolDropped), "{pattern} to {to}: {conversion:#?}");
                let tools = load(to, &text_of(conversion)).unwrap().tools;
                let is_denied = tools.deny.iter().any(|name| name == "mcp__*" || name == "mcp__hub");
                let is_unlisted =
                    tools.allow.is_some_and(|list| !list.iter().any(|name| name.contains("hub") || name == "mcp_*"));
                assert!(is_denied || is_unlisted, "{pattern} to {to}");
            }
        }
    }
}

/// The original's lines after `old` has become `new` in its result.
#[track_caller]
fn edited(home: &str, away: &str, lines: &str, old: &str, new: &str) -> String {
    let there = text_of(convert(home, away, &agent(lines)));
    let changed = regex_lite::Regex::new(old).unwrap().replace(&there, new);
    assert_ne!(changed, there);
    text_of(convert(away, home, &changed))
}

#[test]
fn an_edit_keeps_the_rules_that_the_result_never_showed() {
    let rules = "permission:\n  bash: {'*': ask, 'rm *': deny}\n  external_directory: deny\n  webfetch: ask";
    let unlisted = edited("opencode", "gemini", rules, r"tools:\n(  - .*\n)+", "");
    let planning = edited("opencode", "claude", rules, "permissionMode: default", "permissionMode: plan");
    assert!(unlisted.contains("rm *"), "{unlisted}");
    for back in [unlisted, planning] {
        assert!(back.contains("external_directory: deny") && back.contains("webfetch: ask"), "{back}");
    }
}

#[test]
fn taking_out_the_entry_for_all_servers_reaches_the_original() {
    let back = edited("claude", "gemini", "disallowedTools: Bash", r"  - mcp_\*\n", "");
    assert_eq!(back, agent("disallowedTools: Bash, mcp__*"));
    for (home, lines, named) in
        [("claude", "disallowedTools: Bash", "mcp__docs"), ("opencode", "permission: {bash: deny}", "docs_*")]
    {
        let back = edited(home, "gemini", lines, r"- mcp_\*", "- mcp_docs_*");
        let allowed = load(home, &back).unwrap().tools.allow.unwrap();
        assert!(
            allowed.contains(&named.to_owned()) && allowed.iter().all(|it| !it.eq_ignore_ascii_case("bash")),
            "{back}"
        );
    }
}

#[test]
fn finer_rules_that_were_typed_into_a_result_come_out_again() {
    for (old, new) in [
        ("task: deny", "task: deny\n  doom_loop: deny"),
        ("task: deny", "task: deny\n  bash:\n    \"*\": ask\n    git diff*: allow"),
    ] {
        let back =
            edited("claude", "opencode", "tools: Read, Bash", old, new).replace("tools: Read", "tools: Grep, Read");
        let again = without_record(&text_of(convert("claude", "opencode", &back)));
        assert!(new.lines().all(|line| again.contains(line)), "{again}");
    }
}

#[test]
fn no_fix_makes_a_file_that_its_host_cannot_load() {
    let mended = upgrade_with_unsafe_fixes(host("opencode"), &agent("permission:\n  *: deny"));
    assert!(load("opencode", &mended).is_some(), "{mended}");
}

#[test]
fn a_text_that_looks_like_a_date_gets_quotes() {
    let source = agent("").replace("Helps.", "2024-01-01");
    assert!(text_of(convert("claude", "gemini", &source)).contains("description: \"2024-01-01\"\n"));
}

#[test]
fn carriage_returns_alone_are_not_taken_for_code() {
    assert_eq!(errors("opencode", &agent("").replace('\n', "\r")), [Code::BrokenFrontmatter]);
}
