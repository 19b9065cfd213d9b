//! An edit to a converted file is converted on the way back, and all else returns as it was.

use agentconv::{Code, Converter};

use crate::{PROMPT, agent, codes, convert, host, text_of, without_record};

const RICH: &str = "\
---
name: Gate Keeper
description: Guards. Note: gently.
# Why these tools.
tools: Read, TodoWrite, Bash(git:*), MultiEdit
model: sonnet
effort: high
permissionMode: dontAsk
owner: platform
---
Check ${TAG} with care.
";

/// The first `old` in the converted file becomes `new`.
#[track_caller]
fn edited(from: &str, to: &str, source: &str, (old, new): (&str, &str)) -> String {
    let there = text_of(convert(from, to, source));
    assert!(there.contains(old), "{there}");
    there.replacen(old, new, 1)
}

#[track_caller]
fn back(source: &str, edit: (&str, &str)) -> String {
    text_of(convert("qwen", "claude", &edited("claude", "qwen", source, edit)))
}

#[track_caller]
fn arrives(edit: (&str, &str), (old, new): (&str, &str)) {
    assert_eq!(back(RICH, edit), RICH.replacen(old, new, 1));
}

#[test]
fn a_list_merges_entry_by_entry() {
    arrives(("  - read_file\n", "  - read_file\n  - grep_search\n"), ("MultiEdit", "MultiEdit, Grep"));
    arrives(("  - run_shell_command\n", ""), (", Bash(git:*)", ""));
}

#[test]
fn a_changed_value_takes_the_place_of_the_old() {
    arrives(("approvalMode: default", "approvalMode: plan"), ("dontAsk", "plan"));
    arrives(("gently.", "firmly."), ("gently.", "firmly."));
    arrives(("name: gate-keeper", "name: warden"), ("Gate Keeper", "warden"));
    arrives(("model: inherit", "model: fast"), ("sonnet", "haiku"));
    arrives(("owner: platform", "owner: tools"), ("platform", "tools"));
    arrives(("# Why these tools.", "# Why not."), ("these tools", "not"));
}

#[test]
fn respellings_are_undone_in_an_edited_prompt() {
    arrives(("with care.", "and then ${TAG-} again."), ("with care.", "and then ${TAG} again."));
}

#[test]
fn a_field_can_be_deleted_or_added() {
    arrives(("model: inherit\n", ""), ("model: sonnet\n", ""));
    arrives(("owner:", "maxTurns: 3\nowner:"), ("owner:", "maxTurns: 3\nowner:"));
    arrives(("owner:", "disallowedTools: [web_fetch]\nowner:"), ("owner:", "disallowedTools: WebFetch\nowner:"));
    arrives(("\n---\n", "\ncolor: red\n---\n"), ("platform\n", "platform\ncolor: red\n"));
}

#[test]
fn what_the_origin_cannot_express_waits_there_and_returns() {
    let there = edited("claude", "qwen", RICH, ("owner:", "runConfig:\n  max_time_minutes: 5\nmemory: user\nowner:"));
    let home = convert("qwen", "claude", &there.replacen("  - read_file\n", "  - read_file\n  - zoom_image\n", 1));
    assert!([Code::LimitLost, Code::ToolDropped].iter().all(|code| codes(&home).contains(code)));
    let home = text_of(home);
    assert_eq!(
        home.lines().filter(|line| !line.contains("keeps for qwen")).collect::<Vec<_>>(),
        RICH.lines().collect::<Vec<_>>()
    );

    let again = without_record(&text_of(convert("claude", "qwen", &home.replace(" Bash(git:*),", ""))));
    assert!(again.contains("tools:\n  - read_file\n  - zoom_image\nmodel"), "{again}");
    assert!(again.contains("runConfig:\n  max_time_minutes: 5\n") && again.contains("memory: user\n"), "{again}");
}

#[test]
fn a_removed_ability_does_not_return_by_another_door() {
    let with_memory = back(&agent("tools: Read, Grep\nmemory: user"), ("  - read_file\n", ""));
    assert_eq!(with_memory, agent("tools: Grep\nmemory: user\ndisallowedTools: Read"));
    assert_eq!(back(&agent("tools: Read, Bash, PowerShell"), ("  - run_shell_command\n", "")), agent("tools: Read"));
}

#[test]
fn an_edit_to_a_fixed_list_goes_into_the_deny_list() {
    let source = agent("disallowedTools: Write");
    let back = |edit| text_of(convert("elftia", "claude", &edited("claude", "elftia", &source, edit)));
    assert_eq!(back(("  - WebFetch\n", "")), agent("disallowedTools: Write, WebFetch"));
    assert!(!back(("  - Read\n", "  - Read\n  - Write\n")).contains("disallowedTools"));
}

#[test]
fn hooks_and_servers_merge_entry_by_entry() {
    let source = agent("mcpServers:\n  - tracker\n  - clock: {command: tick}");
    assert_eq!(
        back(&source, ("command: tick", "command: tock")),
        agent("mcpServers:\n  - tracker\n  - clock:\n      command: tock")
    );
    let source =
        agent("hooks:\n  PostToolUse:\n    - matcher: Bash\n      hooks: [{type: command, command: one, if: x}]");
    let result = back(&source, ("-- 'one'", "-- 'two'"));
    assert!(
        result.contains("matcher: Bash\n")
            && result.contains("command: two\n")
            && result.contains("if: x\n")
            && !result.contains("one"),
        "{result}"
    );
}

#[test]
fn an_edit_that_is_too_much_for_the_hosts_repair_makes_the_file_valid() {
    let result = back(&agent("description: Note: this."), ("\n---\n", "\nnotes: |\n  one\n---\n"));
    assert_eq!(result, agent("description: \"Note: this.\"\nnotes: |\n  one"));
}

#[test]
fn a_description_cannot_add_a_key() {
    let result =
        back(&agent("description: One.\n<example>\ntools: Read"), ("<example>\"", "<example>\\nmemory: user\""));
    assert!(!result.contains("\nmemory"), "{result}");
}

#[test]
fn a_placeholder_typed_elsewhere_does_not_break_a_template() {
    let there = edited("qwen", "claude", &agent(""), (PROMPT, "Look in ${HOME} first.\n"));
    assert_eq!(text_of(convert("claude", "qwen", &there)), agent("").replace(PROMPT, "Look in ${HOME-} first.\n"));
}

#[test]
fn an_edit_survives_a_third_host() {
    let there = edited("claude", "qwen", RICH, ("  - run_shell_command\n", ""));
    let onward = text_of(Converter::new(host("elftia")).convert(&there));
    assert!(onward.contains("model: sonnet\n"), "{onward}");
    assert_eq!(text_of(Converter::new(host("claude")).convert(&onward)), RICH.replace(", Bash(git:*)", ""));
}

#[test]
fn other_line_ends_are_no_edit() {
    let there = text_of(convert("claude", "qwen", RICH)).replace('\n', "\r\n");
    assert_eq!(text_of(convert("qwen", "claude", &there)), RICH.replace('\n', "\r\n"));
}

#[test]
fn an_edit_cannot_widen_the_original_through_a_server() {
    let (list, server) = ("tools: Read, mcp__db__drop", "mcpServers:\n  - db: {command: db}");
    for (source, typed) in [(list, "mcpServers: {db: {command: db}}"), (server, "tools: [read_file]")] {
        let there = edited("claude", "qwen", &agent(source), ("name:", &format!("{typed}\nname:")));
        assert!(codes(&convert("qwen", "claude", &there)).contains(&Code::Widened), "{typed}");
    }
    let result = back(&agent(&format!("{list}\n{server}")), ("  - mcp__db__drop\n", ""));
    assert_eq!(result, agent(&format!("tools: Read\n{server}\ndisallowedTools: mcp__db__drop")));
}

#[test]
fn a_slip_does_not_cost_the_original_a_restriction() {
    let source = agent("permissionMode: plan");
    let home =
        |typed| convert("qwen", "claude", &edited("claude", "qwen", &source, ("approvalMode: plan", typed))).text;
    assert_eq!(home("approvalMode: read-only"), None);
    assert_eq!(home("approvalMode: Yolo"), None);
    assert_eq!(home("approvalMode: Plan"), Some(source.clone()));
}

#[test]
fn a_hook_keeps_its_condition_when_hooks_change_places() {
    let group = |matcher, more| {
        format!("    - matcher: {matcher}\n      hooks:\n        - type: command\n          command: x\n{more}")
    };
    let hooks = |groups: [String; 2]| agent(format!("hooks:\n  PostToolUse:\n{}", groups.concat()).trim_end());
    let (bash, write) = (group("Bash", "          if: Bash(ls)\n"), group("Write", ""));
    let there = without_record(&text_of(convert("claude", "qwen", &hooks([bash.clone(), write.clone()]))));
    let [_, shell, write_file] = there.split("---\n").nth(1).unwrap().split("    - matcher").collect::<Vec<_>>()[..]
    else {
        panic!("{there}");
    };
    let joined = |first, second| format!("{first}    - matcher{second}");
    let result = back(&hooks([bash.clone(), write.clone()]), (&joined(shell, write_file), &joined(write_file, shell)));
    assert_eq!(result, hooks([write, bash]));
}

#[test]
fn what_is_typed_beside_an_entry_arrives_once() {
    arrives(("  - read_file\n", "  - read_file # needed\n"), ("tools: Read", "# needed\ntools: Read"));
    assert_eq!(
        back(&agent("color: magenta"), ("name:", "color: red\nname:")),
        agent("").replace("name:", "color: red\nname:")
    );
}

#[test]
fn a_new_name_is_made_one_that_the_origin_runs() {
    let there = edited("qwen", "claude", &agent(""), ("name: helper", "name: My Helper"));
    let home = convert("claude", "qwen", &there);
    assert_eq!(codes(&home), [Code::NameChanged]);
    assert_eq!(text_of(home), agent("").replace("helper", "my-helper"));
}

#[test]
fn an_edit_does_not_mend_a_name_that_never_ran() {
    let source = agent("").replace("helper", "helper-2.0");
    let there = edited("qwen", "claude", &source, ("care", "love"));
    assert_eq!(text_of(convert("claude", "qwen", &there)), source.replace("care", "love"));
}

#[test]
fn deleting_the_last_tool_is_not_taken_in_silence() {
    let there = edited("claude", "qwen", &agent("tools: Read"), ("  - read_file\n", ""));
    assert_eq!(codes(&convert("qwen", "claude", &there)), [Code::VoidRestriction]);
}

#[test]
fn a_removed_tool_does_not_return_with_its_server() {
    let result = back(&agent("tools: Read, mcp__db, mcp__db__drop"), ("  - mcp__db__drop\n", ""));
    assert_eq!(result, agent("tools: Read, mcp__db\ndisallowedTools: mcp__db__drop"));
}

#[test]
fn an_edit_finds_a_server_under_its_original_name() {
    let result = back(&agent("mcpServers:\n  - my.db:\n      command: db"), ("command: db", "command: db2"));
    assert_eq!(result, agent("mcpServers:\n  - my.db:\n      command: db2"));

    let denying = |names: &str| agent(&format!("mcpServers:\n  my.db:\n    command: db\ndisallowedTools:\n{names}"));
    let source = denying("  - mcp__my.db__drop");
    let there = edited("qwen", "claude", &source, ("mcp__my_db__drop", "mcp__my_db__drop, mcp__my_db__wipe"));
    assert_eq!(text_of(convert("claude", "qwen", &there)), denying("  - mcp__my.db__drop\n  - mcp__my.db__wipe"));
}
