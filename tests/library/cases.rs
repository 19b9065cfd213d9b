//! Kinds of input that break other converters, each with its right result.

use agentconv::Code::{self, *};
use agentconv::{Converter, Loss};

use crate::{PROMPT, agent, codes, convert, host, text_of, without_record};

/// Checks the result and the codes, and that the way back gives the source.
#[track_caller]
fn whole(from: &str, to: &str, source: &str, expected: &str, expected_codes: &[Code]) {
    let conversion = convert(from, to, source);
    assert_eq!(codes(&conversion), expected_codes, "{:#?}", conversion.diagnostics);
    let result = text_of(conversion);
    assert_eq!(without_record(&result), expected);
    assert_eq!(text_of(convert(to, from, &result)), source);
}

#[track_caller]
fn to_qwen(source: &str, expected: &str, codes: &[Code]) {
    whole("claude", "qwen", &agent(source), &agent(expected), codes);
}

#[track_caller]
fn to_claude(source: &str, expected: &str, codes: &[Code]) {
    whole("qwen", "claude", &agent(source), &agent(expected), codes);
}

#[test]
fn a_description_is_read_as_its_host_reads_it() {
    to_qwen("description: Sorts mail. Note: never deletes.", "description: \"Sorts mail. Note: never deletes.\"", &[]);
    to_qwen(r#"description: Bakes.\n<example>\nuser: "hi""#, r#"description: "Bakes.\n<example>\nuser: \"hi\"""#, &[]);
    to_qwen("description: Finds bug #12 fast", "description: Finds bug #12 fast", &[TextCut]);
    to_qwen("description: Note: finds bug #12 fast", "description: \"Note: finds bug #12 fast\"", &[]);
}

#[test]
fn a_description_over_unindented_lines_is_taken_whole() {
    let source = "description: Bakes bread.\n<example>\nuser: \"one loaf\"\n</example>\ntools: Read";
    to_qwen(
        source,
        "description: \"Bakes bread.\\n<example>\\nuser: \\\"one loaf\\\"\\n</example>\"\ntools:\n  - read_file",
        &[HostSkips],
    );
}

#[test]
fn three_hyphens_never_reach_a_frontmatter() {
    to_claude(
        "description: before --- after\ntools:\n  - read_file",
        "description: \"before --\\u002d after\"\ntools:\n  - Read",
        &[],
    );
    let result = text_of(convert("qwen", "claude", &agent("# a --- b\nnote: c --- d\ndescription: e --- f")));
    assert_eq!(result.matches("---").count(), 2, "{result}");
}

#[test]
fn a_file_gives_the_same_agent_however_it_was_saved() {
    let (clean, expected) = (agent("tools: Read"), agent("tools:\n  - read_file"));
    whole("claude", "qwen", &format!("\u{feff}{clean}"), &expected, &[]);
    whole("claude", "qwen", &clean.replace('\n', "\r\n"), &expected.replace('\n', "\r\n"), &[]);
    whole("claude", "qwen", &clean.replace("Read\n", "Read\r\n"), &expected, &[]);
    whole("claude", "qwen", clean.trim_end(), expected.trim_end(), &[]);
    whole("claude", "qwen", &clean.replace("---\n", "---  \n"), &expected, &[]);
    whole("claude", "qwen", &clean.replace("Read\n---", "Read---"), &expected, &[]);
    whole("claude", "qwen", &format!("\n{clean}"), &expected, &[HostSkips]);
    whole("claude", "qwen", &format!("# Helper\n\n{clean}"), &expected, &[HostSkips]);
}

#[test]
fn a_file_without_frontmatter_is_no_agent() {
    let conversion = convert("claude", "qwen", "# Notes\n\nSome text.\n");
    assert_eq!((codes(&conversion), conversion.text), (vec![NotAnAgent], None));
}

#[test]
fn every_spelling_of_a_list_gives_the_same_tools() {
    for list in [
        "tools: Read, Grep",
        "tools: [\"Read\", \"Grep\"]",
        "tools: Read Grep",
        "tools:\n- Read\n- Grep",
        "tools:\n    - Read\n    - Grep",
    ] {
        to_qwen(list, "tools:\n  - read_file\n  - grep_search", &[]);
    }
}

#[test]
fn entries_that_do_less_than_they_seem_are_named() {
    to_qwen("tools: Write, Bash, Teleport", "tools:\n  - write_file\n  - run_shell_command", &[IgnoredTool]);
    assert!(convert("claude", "qwen", &agent("tools: Write, Teleport")).diagnostics[0].message.contains("Teleport"));
    to_qwen("tools: Read, Bash(ls:*, pwd:*)", "tools:\n  - read_file\n  - run_shell_command", &[IgnoredScope]);
    to_qwen("tools: Read, mcp__github", "tools:\n  - read_file", &[ServerToolsUnlisted]);
    to_claude("tools:\n  - Shell\n  - read_many_files\ncolor: Automatic Color", "tools:\n  - Bash", &[IgnoredTool]);
}

#[test]
fn no_tools_stay_none_and_all_tools_stay_all() {
    let none = "tools:\n  - none";
    to_qwen("tools: []", none, &[]);
    to_qwen("tools:", none, &[IgnoredValue]);
    to_qwen("tools: BashOutput, KillShell", none, &[IgnoredTool, ToolDropped]);
    to_qwen("tools:\n  read: true", none, &[IgnoredValue]);
    to_qwen("tools: \"*\"", "", &[]);
    to_claude("tools: []", "", &[VoidRestriction]);
    to_claude(none, "tools: []", &[]);
}

#[test]
fn a_denied_ability_is_denied_in_every_tool() {
    let source = "disallowedTools: Write, Edit, Bash";
    to_qwen(source, "disallowedTools:\n  - write_file\n  - edit\n  - run_shell_command\n  - monitor", &[]);
    let allowed =
        ["Read", "Glob", "Grep", "WebFetch", "WebSearch", "spawn_agent", "read_skill", "list_skills"].join("\n  - ");
    whole("claude", "elftia", &agent(source), &agent(&format!("tools:\n  - {allowed}")), &[ToolListFixed]);
}

#[test]
fn a_misnamed_tool_list_restricts_only_with_unsafe_fixes() {
    to_qwen("allowed-tools: Read", "allowed-tools: Read", &[VoidRestriction]);
    let fixed = Converter::new(host("qwen"))
        .from(host("claude"))
        .unsafe_fixes(true)
        .record(false)
        .convert(&agent("allowed-tools: Read"));
    assert_eq!(text_of(fixed), agent("tools:\n  - read_file"));
}

#[test]
fn a_model_is_mapped_or_inherited() {
    for model in ["model: sonnet", "model: claude-sonnet-4-20250514"] {
        to_qwen(model, "model: inherit", &[ModelReplaced]);
        assert!(convert("claude", "qwen", &agent(model)).diagnostics[0].message.contains("--model sonnet="));
        let mapped =
            text_of(Converter::new(host("qwen")).from(host("claude")).model("sonnet", "big-1").convert(&agent(model)));
        assert_eq!(without_record(&mapped), agent("model: big-1"));
        assert_eq!(text_of(convert("qwen", "claude", &mapped)), agent(model));
    }
    to_qwen("model: {preference: sonnet}", "", &[IgnoredValue]);
    to_qwen("model: haiku # cheap", "model: fast # cheap", &[]);
    to_claude("model: anthropic:claude-opus-4-1", "model: claude-opus-4-1", &[]);
}

#[test]
fn a_mode_is_the_same_or_the_nearest() {
    to_qwen("permissionMode: dontAsk", "approvalMode: default", &[ModeApproximated, EnforcedDifferently]);
    to_qwen("permissionMode: Plan", "", &[IgnoredValue]);
    to_qwen("approvalMode: yolo", "", &[IgnoredField, FieldDisarmed]);
    to_claude(
        "permissionMode: bypassPermissions\napprovalMode: plan",
        "permissionMode: plan",
        &[Overruled, EnforcedDifferently],
    );
}

#[test]
fn limits_and_loose_values_arrive_in_their_current_form() {
    to_claude("runConfig:\n  max_turns: 8\n  max_time_minutes: 5", "maxTurns: 8", &[LimitLost]);
    to_qwen(
        "maxTurns: \"5\"\nbackground: \"true\"\neffort: med\ncolor: magenta",
        "maxTurns: 5\nbackground: true",
        &[FieldDropped, IgnoredValue],
    );
}

#[test]
fn a_name_changes_only_where_the_target_demands_it() {
    to_qwen("name: 翻译员\ndescription: Helps.", "name: 翻译员\ndescription: Helps.", &[]);
    for (name, legal) in
        [("Tea Maker 2.0", "tea-maker-2-0"), ("main", "main-agent"), ("fork", "fork-agent"), ("../x", "x-agent")]
    {
        to_qwen(
            &format!("name: {name}\ndescription: Helps."),
            &format!("name: {legal}\ndescription: Helps."),
            &[NameChanged],
        );
    }
}

#[test]
fn servers_get_the_targets_shape() {
    let list = "mcpServers:\n  - clock:\n      command: tick\n      args: [\"-n\", \"1\"]";
    to_qwen(list, "mcpServers:\n  clock:\n    command: tick\n    args:\n      - \"-n\"\n      - \"1\"", &[]);
    to_qwen("mcpServers:\n  - web: {type: http, url: /mcp}", "mcpServers:\n  web:\n    httpUrl: /mcp", &[]);
}

#[test]
fn what_is_no_hook_is_never_made_to_run() {
    to_qwen("hooks: {pre: \"echo hi\"}", "", &[IgnoredValue]);
}

#[test]
fn placeholders_keep_their_meaning() {
    let with = |prompt| agent("").replace(PROMPT, prompt);
    let source = with("Run `echo ${CITY}`.\nNot ${CITY-}, but ${CITY} and ${id}.\n");
    whole(
        "claude",
        "qwen",
        &source,
        &with("Run `echo ${CITY:-}`.\nNot ${CITY-}, but ${CITY:-} and ${ id }.\n"),
        &[PromptChanged],
    );
    assert!(convert("claude", "qwen", &source).diagnostics[0].message.contains("lines 5 and 6"));
    whole(
        "qwen",
        "claude",
        &with("Do ${task_prompt} now.\n"),
        &with("Do ${task_prompt} now.\n"),
        &[PlaceholderLiteral],
    );
    whole("claude", "qwen", &with("Hi."), &with("Hi.\nCarry out the task that you are given.\n"), &[PromptChanged]);
}

#[test]
fn widening_is_refused_unless_it_is_allowed() {
    let hook = "hooks:\n  PreToolUse:\n    - hooks: [{type: agent, prompt: Is it safe?}]";
    let servers = "tools: [read_file]\nmcpServers:\n  db: {command: db}";
    for (from, to, lines) in
        [("claude", "qwen", hook), ("qwen", "claude", "executionBackend: container"), ("qwen", "claude", servers)]
    {
        let refused = convert(from, to, &agent(lines));
        assert_eq!((&refused.text, refused.diagnostics[0].loss), (&None, Some(Loss::Widened)), "{lines}");
        assert!(Converter::new(host(to)).from(host(from)).allow_widening(true).convert(&agent(lines)).text.is_some());
    }
}

#[test]
fn a_tool_list_in_doubt_is_refused() {
    let conversion = convert("claude", "qwen", &agent("tools: \"Read\", \"Write\""));
    assert_eq!((codes(&conversion).contains(&UnclearTools), conversion.text), (true, None));
}

#[test]
fn the_host_is_told_from_the_files_words_or_asked_for() {
    let guess = |lines| Converter::new(host("elftia")).record(false).convert(&agent(lines));
    assert_eq!(text_of(guess("approvalMode: auto-edit")), agent("permissionMode: acceptEdits"));
    assert_eq!(text_of(guess("tools: read_file")), agent("tools:\n  - Read"));
    assert_eq!(codes(&guess("tools: []")), [UnknownHost]);
}

#[test]
fn a_denial_goes_on_matching_a_server_with_an_odd_name() {
    for name in ["my.db", "my db"] {
        to_qwen(
            &format!("mcpServers:\n  - {name}: {{command: db}}\ndisallowedTools: mcp__my_db__drop"),
            "mcpServers:\n  my_db:\n    command: db\ndisallowedTools:\n  - mcp__my_db__drop",
            &[ServerChanged],
        );
        to_claude(&format!("disallowedTools: mcp__{name}__drop"), "disallowedTools: mcp__my_db__drop", &[]);
        to_claude(&format!("disallowedTools: mcp__{name}"), "disallowedTools: mcp__my_db", &[]);
    }
    to_qwen("disallowedTools: mcp__my.db__drop", "", &[VoidRestriction]);
}

#[test]
fn a_file_that_is_skipped_over_a_restriction_does_not_run_without_it() {
    to_claude("approvalMode: Plan", "permissionMode: plan", &[EnforcedDifferently, HostSkips]);
    to_claude("approvalMode: Yolo", "", &[HostSkips]);
    to_claude("runConfig: {max_turns: \"5\"}", "maxTurns: 5", &[HostSkips]);
    let guarded = agent("hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: guard, timeout: \"30\"}]");
    let refused = convert("claude", "qwen", &guarded);
    assert_eq!((codes(&refused), refused.text), (vec![HostSkips, Widened], None));
}

#[test]
fn a_placeholder_in_a_command_is_a_shell_variable_in_any_case() {
    let with = |prompt: &str| agent("").replace(PROMPT, prompt);
    for (prompt, spelling) in [
        ("Run `rm -r ${dir}/build` first.\n", "${dir-}"),
        ("```\nfor f in *; do cat ${dir}; done\n```\n", "${dir-}"),
        ("Type this:\n\n    $ cd ${dir}\n", "${dir-}"),
        ("```\nconst path = `in ${dir}`;\n```\n", "${ dir }"),
        ("Greet with `Hello ${dir}`, then `ls -l`.\n", "${ dir }"),
    ] {
        whole("claude", "qwen", &with(prompt), &with(&prompt.replace("${dir}", spelling)), &[PromptChanged]);
    }
}

#[test]
fn a_chosen_model_that_is_blank_is_no_choice() {
    let converter = Converter::new(host("qwen")).from(host("claude")).model("sonnet", "openai:");
    assert_eq!(codes(&converter.convert(&agent("model: sonnet"))), [ModelReplaced]);
}
