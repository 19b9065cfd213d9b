//! Each fix makes the smallest edit, and settles in one run.

use agentconv::{Code, Severity, check, upgrade, upgrade_with_unsafe_fixes};

use crate::{PROMPT, agent, convert, host, text_of};

#[track_caller]
fn safe(id: &str, before: &str, after: &str) {
    for line_end in ["\n", "\r\n"] {
        let [before, after] = [before, after].map(|lines| agent(lines).replace('\n', line_end));
        assert_eq!(upgrade(host(id), &before), after);
        assert_eq!(upgrade(host(id), &after), after);
    }
}

#[track_caller]
fn only_unsafe(id: &str, before: &str, after: &str) {
    assert_eq!(upgrade(host(id), before), before);
    assert_eq!(upgrade_with_unsafe_fixes(host(id), before), after);
    assert_eq!(check(host(id), after).len(), 0, "{:#?}", check(host(id), after));
}

#[test]
fn nested_fields_move_up() {
    safe(
        "qwen",
        "runConfig:\n  max_turns: 8 # enough\n  max_time_minutes: 5",
        "maxTurns: 8 # enough\nrunConfig:\n  max_time_minutes: 5",
    );
    safe("qwen", "runConfig: {max_turns: 8}", "maxTurns: 8");
    safe("qwen", "maxTurns: 3\nrunConfig:\n  max_turns: 8", "maxTurns: 3");
    safe("qwen", "maxTurns: many\nrunConfig:\n  max_turns: 8", "maxTurns: 8");
    safe(
        "qwen",
        "modelConfig:\n  model: tiny-1\n  temperature: 0.2",
        "model: tiny-1\nmodelConfig:\n  temperature: 0.2",
    );
    assert!(
        check(host("qwen"), &agent("modelConfig:\n  temperature: 0.2"))[0]
            .message
            .contains("temperature` has no effect")
    );
}

#[test]
fn old_spellings_become_current() {
    safe("qwen", "color: auto", "");
    safe("qwen", "tools: ['SearchFiles', 'Task', 'agent'] # old", "tools: ['grep_search', 'agent'] # old");
    safe("claude", "tools: Task, KillShell, Edit, MultiEdit", "tools: Agent, TaskStop, Edit");
    safe("claude", "effort: med\nmaxTurns: \"5\"\nbackground: 'true'", "effort: medium\nmaxTurns: 5\nbackground: true");
    let hook =
        |timeout| format!("hooks:\n  SubagentStop:\n    - hooks: [{{type: command, command: x, timeout: {timeout}}}]");
    safe("qwen", &hook(5000), &hook(5));
    safe("qwen", &hook(1_200_000), &hook(1_200_000));
}

#[test]
fn repaired_yaml_becomes_valid_with_the_same_meaning() {
    safe("claude", "description: Note: this\ntools: Task", "description: \"Note: this\"\ntools: Agent");
    assert_eq!(upgrade(host("claude"), &agent("description: Note: bug #12")), agent("description: \"Note: bug #12\""));
    safe("qwen", "description: Note: this", "description: \"Note: this\"");
}

#[test]
fn what_is_valid_stays() {
    safe("qwen", "permissionMode: plan", "permissionMode: plan");
    let elftias = agent("tools:\n  - Read\n  - ListDir\nmodel: background");
    assert_eq!(upgrade_with_unsafe_fixes(host("claude"), &elftias), elftias);
}

#[test]
fn a_change_of_behaviour_needs_asking_for() {
    only_unsafe("claude", &agent("tools: Read, MultiEdit"), &agent("tools: Read, Edit"));
    only_unsafe("claude", &agent("allowed-tools: Read"), &agent("tools: Read"));
    only_unsafe("claude", &format!("\n{}", agent("")), &agent(""));
    only_unsafe(
        "qwen",
        &agent("tools: [search_file_content, replace, task, Read]"),
        &agent("tools: [grep_search, edit, agent, read_file]"),
    );
    only_unsafe("qwen", &agent("model: haiku"), &agent("model: fast"));
    only_unsafe(
        "qwen",
        &agent("").replace(PROMPT, "Look in ${HOME}.\n"),
        &agent("").replace(PROMPT, "Look in ${HOME-}.\n"),
    );
}

#[test]
fn check_fails_on_what_does_not_work_and_passes_the_users_own_keys() {
    let first = |id, lines| check(host(id), &agent(lines)).first().map(|finding| (finding.code, finding.severity));
    assert_eq!(first("qwen", "disallowedTools: Bash"), Some((Code::VoidRestriction, Severity::Error)));
    assert_eq!(first("qwen", "approvalMode: acceptEdits"), Some((Code::HostSkips, Severity::Error)));
    assert_eq!(first("claude", "tools: Nope"), Some((Code::DispatchFails, Severity::Error)));
    assert_eq!(first("claude", "maxturns: 3"), Some((Code::IgnoredField, Severity::Warning)));
    assert_eq!(first("claude", "owner: platform"), None);
}

#[test]
fn upgrading_a_converted_file_keeps_its_way_back() {
    let source = agent("tools: Read, TodoWrite\neffort: high");
    let there =
        text_of(convert("claude", "qwen", &source)).replacen("\n---\n", "\nrunConfig: {max_turns: 4}\n---\n", 1);
    assert_eq!(
        text_of(convert("qwen", "claude", &upgrade(host("qwen"), &there))),
        agent("tools: Read, TodoWrite\neffort: high\nmaxTurns: 4")
    );
}

#[test]
fn no_fix_harms_the_users_own_keys() {
    for (id, lines) in [
        ("claude", "mode: subagent\nbooks: [x]"),
        ("claude", "tools: [Agent(a, b), Read]"),
        ("qwen", "modelConfig:\n  model: &m tiny\nfallback: *m"),
    ] {
        assert_eq!(upgrade_with_unsafe_fixes(host(id), &agent(lines)), agent(lines));
    }
    let twice = upgrade_with_unsafe_fixes(host("claude"), &agent("allowed-tools: Read\nallowedTools: Bash"));
    assert_eq!(twice, agent("tools: Read\nallowedTools: Bash"));
}

#[test]
fn a_restriction_with_a_way_around_it_is_found() {
    let first = |id, lines| check(host(id), &agent(lines)).first().map(|finding| (finding.code, finding.severity));
    let hook = "hooks: {PreToolUse: [{matcher: ^Bash$, hooks: [{type: command, command: x}]}]}";
    assert_eq!(first("qwen", hook), Some((Code::VoidRestriction, Severity::Error)));
    assert_eq!(
        first("claude", "disallowed-tools: Bash\ndisallowedTools: Write"),
        Some((Code::VoidRestriction, Severity::Error))
    );
    assert_eq!(first("qwen", "disallowedTools: Shell"), Some((Code::VoidRestriction, Severity::Warning)));
}

#[test]
fn only_a_real_merge_key_is_one_and_odd_keys_settle() {
    assert_eq!(check(host("qwen"), &agent("description: \"Explains <<: in YAML\"")).len(), 0);
    assert_eq!(check(host("qwen"), &agent("base: &base {maxTurns: 2}\n<<: *base"))[0].code, Code::Misread);
    let upgraded = upgrade(host("qwen"), &agent("\u{1}<<:\n\"a\\\"b\": c\nnote: d: e"));
    assert_eq!(upgrade(host("qwen"), &upgraded), upgraded);
}

#[test]
fn an_old_name_goes_wherever_its_successor_stands() {
    safe("qwen", "tools: [SearchFiles, FindFiles, grep_search]", "tools: [glob, grep_search]");
}

#[test]
fn a_mended_denial_leaves_no_second_way() {
    only_unsafe("qwen", &agent("disallowedTools: Bash"), &agent("disallowedTools: run_shell_command, monitor"));
}

#[test]
fn a_nested_block_gets_quotes_on_its_faulty_lines_or_is_left_alone() {
    let block = |item: &str, value: &str| {
        agent(&format!("triggers:\n  words:\n    - docs # first\n    - {item}\n  when: {value}"))
    };
    let mended = upgrade_with_unsafe_fixes(host("claude"), &block("* documentation", "asked: twice"));
    assert_eq!(mended, block("\"* documentation\"", "\"asked: twice\""));

    let beyond_repair = agent("triggers:\n    words: [docs]\n  - manual");
    assert_eq!(upgrade_with_unsafe_fixes(host("claude"), &beyond_repair), beyond_repair);
}

#[test]
fn a_merge_key_counts_beside_a_line_that_is_not_yaml() {
    let source = agent("<<: {tools: [Read]}").replace("Helps.", "Use when: asked");
    let result = text_of(convert("claude", "qwen", &source));
    assert_eq!(crate::load("qwen", &result).unwrap().tools.granted, ["read_file"]);
    assert_eq!(text_of(convert("qwen", "claude", &result)), source);
}
