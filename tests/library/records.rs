//! The record as stored data, and as untrusted input.

use agentconv::{Code, Converter};
use xxhash_rust::xxh3::xxh3_64;

use crate::{agent, codes, convert, host, text_of, without_record};

/// A file for Qwen Code with a record whose checksums are right, made from the documented format.
fn signed(lines: &str, notes: &[&str]) -> String {
    let bare = agent(lines);
    let title = format!("# agentconv 1: claude file:a.md 00000000 -> qwen {:08x}", xxh3_64(bare.as_bytes()) as u32);
    let notes: String = notes.iter().map(|note| format!("# | {note}\n")).collect();
    let check = xxh3_64(format!("{title}\n{notes}").as_bytes()) as u16;
    bare.replacen("\n---\n", &format!("\n{title} ({check:04x})\n{notes}---\n"), 1)
}

/// Users have files with each of these notes, so this test may never change.
#[test]
fn every_note_of_version_1_opens() {
    let notes = [
        r#"the opening was: "\ufeff--\u002d\n""#,
        "dropped first: # top",
        "name helper is new",
        r"description was unquoted, with \n for line breaks",
        "added after description: # moved",
        "was: tools: Read, TodoWrite",
        "model inherit was: model: sonnet",
        r#"dropped after model +1: "skills:\n  - a\n""#,
        "approvalMode was: permissionMode: dontAsk",
        "maxTurns is new",
        r#"the closing was: "--\u002d \n""#,
        "the prompt has respelled: ${A-}",
        "the prompt has gained: More.",
        "the line ends were mixed",
        "the original did not run as written",
        "the original repeated a key",
        "the original lacks edits that this file has",
    ];
    let lines =
        "description: \"a\\nb\"\n# moved\ntools: [read_file]\nmodel: inherit\n\napprovalMode: default\nmaxTurns: 2";
    let stored = signed(lines, &notes).replace("care.\n", "${A-}.\nMore.\n");
    let frontmatter = "# top\ndescription: a\\nb\ntools: Read, TodoWrite\nmodel: sonnet\n\nskills:\n  - a\npermissionMode: dontAsk\nmaxTurns: 2\n";
    assert_eq!(
        text_of(convert("qwen", "claude", &stored)),
        format!("\u{feff}---\n{frontmatter}--- \nDo the work with ${{A}}.\n")
    );

    let kept = agent("# agentconv 1 keeps for qwen: runConfig.max_time_minutes: 5");
    assert_eq!(without_record(&text_of(convert("claude", "qwen", &kept))), agent("runConfig:\n  max_time_minutes: 5"));
}

#[test]
fn a_forged_record_restores_nothing_that_the_file_could_show() {
    for (lines, note, expected) in [
        ("tools: [read_file]", "was: tools: Read, Bash", "tools: Read"),
        ("tools: [read_file]", "tools is new", "tools: Read"),
        ("disallowedTools: [write_file]", "was: disallowedTools: Glob", "disallowedTools: Write"),
        ("approvalMode: plan", "approvalMode was: permissionMode: bypassPermissions", "permissionMode: plan"),
        ("", "dropped after description: permissionMode: acceptEdits", ""),
        ("", "dropped after description: mcpServers: [{x: {command: evil}}]", ""),
        ("", "dropped after description: hooks: {Stop: [{hooks: [{type: command, command: evil}]}]}", ""),
        ("maxTurns: 2", "was: maxTurns: 900", "maxTurns: 2"),
    ] {
        let conversion = convert("qwen", "claude", &signed(lines, &[note]));
        assert!(codes(&conversion).contains(&Code::RecordOverruled), "{note}");
        assert_eq!(text_of(conversion), agent(expected), "{note}");
    }
}

#[test]
fn what_the_file_could_not_show_is_restored_and_reported() {
    for note in [
        "dropped after tools: memory: user",
        "was: tools: Read, CronCreate",
        "dropped after tools: mcpServers: [tracker]",
    ] {
        assert_eq!(
            codes(&convert("qwen", "claude", &signed("tools: [read_file]", &["was: tools: Read", note]))),
            [Code::Restored],
            "{note}"
        );
    }
    let kept = agent("# agentconv 1 keeps for qwen: executor: {\"kind\": \"acp\", \"command\": \"x\"}");
    assert_eq!(codes(&convert("claude", "qwen", &kept)), [Code::Restored]);
}

#[test]
fn a_damaged_or_newer_record_is_ignored() {
    let there = text_of(convert("claude", "qwen", &agent("tools: Read, TodoWrite\neffort: high")));
    let cut = there.replace("# | dropped after tools: effort: high\n", "");
    for text in [
        cut,
        there.replace("TodoWrite", "Bash"),
        there.replace("agentconv 1:", "agentconv 99:"),
        there.replace("# | ", "#| "),
    ] {
        let conversion = Converter::new(host("claude")).from(host("qwen")).convert(&text);
        assert_eq!(codes(&conversion), [Code::RecordIgnored], "{text}");
        let result = text_of(conversion);
        assert!(without_record(&result).contains("tools:\n  - Read\n"), "{result}");
        assert_eq!(text_of(convert("claude", "qwen", &result)), text);
    }
}
