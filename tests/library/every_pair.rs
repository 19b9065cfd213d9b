//! The laws of a conversion between any two of the six hosts, over agents in each host's own words.

use std::collections::BTreeSet;

use agentconv::{Code, Converter, Definition, Severity, check, upgrade};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::law::{self, Tried};
use crate::{agent, codes, convert, host, load, text_of};

const ABILITIES: [&str; 5] = ["read", "write", "edit", "grep", "shell"];

/// A host as the laws need to know it. It is stated here, since the tables are under test.
#[derive(Debug)]
struct Dialect {
    id: &'static str,
    /// For each of [`ABILITIES`], the entries that give it.
    tools: [&'static [&'static str]; 5],
    mcp_tool: &'static str,
    /// Ways to restrict the tools. A file has at most one.
    policies: &'static [&'static str],
    /// Entries with different keys.
    others: &'static [&'static str],
}

static DIALECTS: [Dialect; 6] = [
    Dialect {
        id: "claude",
        tools: [&["Read"], &["Write"], &["Edit"], &["Grep"], &["Bash", "Monitor", "PowerShell"]],
        mcp_tool: "mcp__my_db__run_query",
        policies: &[
            "tools: Read, Edit",
            "tools: Write, Bash, TodoWrite, mcp__my_db__run_query",
            "tools: Grep, mcp__my_db\ndisallowedTools: mcp__my_db__drop",
            "disallowedTools: Write, Edit",
            "disallowedTools: Bash, Write, mcp__my_db",
            "tools: []",
        ],
        others: &[
            "model: sonnet",
            "permissionMode: acceptEdits",
            "maxTurns: 4",
            "color: red",
            "omitClaudeMd: false",
            "owner: me",
            "hooks: {Stop: [{hooks: [{type: command, command: x}]}]}",
        ],
    },
    Dialect {
        id: "qwen",
        tools: [&["read_file"], &["write_file"], &["edit"], &["grep_search"], &["run_shell_command", "monitor"]],
        mcp_tool: "mcp__my_db__run_query",
        policies: &[
            "tools: [read_file, write_file]",
            "disallowedTools: [edit, mcp__db__dr*]",
            "disallowedTools: [mcp__*]",
        ],
        others: &["model: fast", "approvalMode: plan", "runConfig: {max_turns: 2, max_time_minutes: 1.5}"],
    },
    Dialect {
        id: "elftia",
        tools: [&["Read"], &["Write"], &["Edit"], &["Grep"], &["Bash"]],
        mcp_tool: "mcp__my_db__run_query",
        policies: &["tools: [Read, ListDir, Notify]", "tools: [Bash, Edit]"],
        others: &["model: background", "permissionMode: default", "skills: [a]"],
    },
    Dialect {
        id: "gemini",
        tools: [&["read_file"], &["write_file"], &["replace"], &["grep_search"], &["run_shell_command"]],
        mcp_tool: "mcp_my_db_run_query",
        policies: &["tools: ['*']", "tools: []", "tools:\n  - search_file_content # old\n  - replace\n  - mcp_*"],
        others: &["kind: local", "model: pro", "max_turns: 5", "timeout_mins: 35791", "temperature: 0"],
    },
    Dialect {
        id: "opencode",
        tools: [&["read"], &["edit"], &["edit"], &["grep"], &["bash"]],
        mcp_tool: "my_db_run_query",
        policies: &[
            "permission: deny",
            "permission: ask",
            "permission:\n  edit: deny\n  bash: {'*': deny, 'git *': allow}",
            "permission:\n  '*': deny\n  read: allow\n  bash: ask\n  db_*: allow\n  db_drop: deny",
            "permission: {task: allow, my_db_*: deny, external_directory: deny}",
            "tools: {write: false, grep: false}\npermission: {grep: allow}",
            "tools: {'*': false, read: true}",
        ],
        others: &[
            "mode: primary",
            "model: openai/gpt-5.4",
            "maxSteps: 9",
            "hidden: true",
            "color: accent",
            "effort: high",
        ],
    },
    Dialect {
        id: "copilot",
        tools: [
            &["read"],
            &["edit/createFile", "edit"],
            &["edit/editFiles", "edit"],
            &["search/textSearch", "search"],
            &["execute"],
        ],
        mcp_tool: "my_db/run_query",
        policies: &["tools: [Edit, codebase, vscode/memory]", "tools: view, create, db/*", "tools: []"],
        others: &[
            "model: [claude-opus-4.8, gpt-5.4]",
            "infer: false",
            "include-custom-instructions: true",
            "argument-hint: a file",
            "mcp-servers: {db: {command: db, args: [], tools: ['*']}}",
        ],
    },
];

impl Dialect {
    fn abilities(&self, text: &str) -> BTreeSet<&'static str> {
        let Definition { tools, .. } = load(self.id, text).unwrap_or_else(|| panic!("not loaded:\n{text}"));
        let has = |name: &&str| tools.granted.iter().chain(&tools.conditional).any(|tool| tool == name);
        ABILITIES.into_iter().zip(self.tools).filter(|(_, names)| names.iter().any(has)).map(|(it, _)| it).collect()
    }

    /// `text` with an allow list for these abilities in the place of all that it said of tools.
    fn with_only(&self, text: &str, abilities: &[usize]) -> String {
        let names = abilities.iter().map(|&index| self.tools[index][0]).chain([self.mcp_tool]);
        let names = BTreeSet::from_iter(names).into_iter();
        let entry = match self.id {
            "opencode" => {
                names.fold("permission:\n  '*': deny\n".to_owned(), |text, name| text + "  " + name + ": allow\n")
            }
            _ => format!("tools: {:?}\n", Vec::from_iter(names)),
        };
        let mut is_replaced = false;
        let stays = |line: &&str| {
            let opens = ["tools:", "disallowedTools:", "permission:"].iter().any(|key| line.starts_with(key));
            is_replaced = opens || (is_replaced && line.starts_with(' '));
            !is_replaced
        };
        let mut lines: Vec<_> = text.split_inclusive('\n').filter(stays).collect();
        lines.insert(1, &entry);
        lines.concat()
    }
}

/// Abilities, with writing and editing as one if either host has one switch for them.
fn joined(mut abilities: BTreeSet<&'static str>, hosts: [&Dialect; 2]) -> BTreeSet<&'static str> {
    if hosts.iter().any(|host| host.id == "opencode") && (abilities.contains("write") || abilities.contains("edit")) {
        abilities.extend(["write", "edit"]);
    }
    abilities
}

/// Three different hosts, and a file for the first.
fn cases() -> impl Strategy<Value = ([&'static Dialect; 3], String)> {
    Just(Vec::from_iter(&DIALECTS)).prop_shuffle().prop_flat_map(|hosts| {
        let policy = proptest::option::weighted(0.8, select(hosts[0].policies));
        let prompt = select(&["", "Use ${1}, ${HOME-} and {{ cwd }}.\n"][..]);
        let source = (policy, subsequence(hosts[0].others, 0..=3), prompt).prop_map(|(policy, others, prompt)| {
            agent(&Vec::from_iter(policy.into_iter().chain(others)).join("\n")) + prompt
        });
        (Just([hosts[0], hosts[1], hosts[2]]), source)
    })
}

fn forward(from: &Dialect, to: &Dialect, text: &str) -> Option<String> {
    let conversion = Converter::new(host(to.id)).from(host(from.id)).convert(text);
    assert!(!codes(&conversion).contains(&Code::Unverified), "{text}\n{:#?}", conversion.diagnostics);
    conversion.text
}

#[test]
fn a_result_runs_can_do_no_more_and_gives_its_source_back() {
    let tally = law::holds(cases(), |([home, away, third], source)| {
        let Some(there) = forward(home, away, &source) else { return Ok(Tried::Refused) };
        prop_assert!(
            check(host(away.id), &there).iter().all(|finding| finding.severity != Severity::Error),
            "{}",
            there
        );
        prop_assert!(away.abilities(&there).is_subset(&joined(home.abilities(&source), [home, away])), "{}", there);
        for text in forward(away, third, &there).into_iter().chain([there]) {
            prop_assert_eq!(&text_of(Converter::new(host(home.id)).convert(&text)), &source);
        }
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 90);
}

#[test]
fn an_edit_to_the_tools_reaches_the_origin_and_comes_out_again() {
    let tally = law::holds((cases(), subsequence(vec![0, 1, 2, 3, 4], 0..5)), |(([home, away, _], source), kept)| {
        let Some(there) = forward(home, away, &source) else { return Ok(Tried::Refused) };
        let edited = away.with_only(&there, &kept);
        let Some(returned) = forward(away, home, &edited) else { return Ok(Tried::Refused) };

        let (wanted, unshown) = (away.abilities(&edited), &home.abilities(&source) - &away.abilities(&there));
        let at_most = joined(&wanted | &unshown, [home, away]);
        prop_assert!(home.abilities(&returned).is_subset(&at_most), "{}\n{}", edited, returned);
        if codes(&convert(away.id, home.id, &edited)).contains(&Code::ScopeWithheld) {
            return Ok(Tried::Refused);
        }
        let Some(again) = forward(home, away, &returned) else { return Ok(Tried::Refused) };
        prop_assert_eq!(away.abilities(&again), wanted, "{}\n{}", edited, returned);
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 85);
}

#[test]
fn an_edit_to_the_prompt_changes_nothing_else() {
    let tally = law::holds(cases(), |([home, away, _], source)| {
        let Some(there) = forward(home, away, &source) else { return Ok(Tried::Refused) };
        let returned = forward(away, home, &(there + "One more thing.\n"));
        prop_assert_eq!(returned, Some(source + "One more thing.\n"));
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 90);
}

proptest! {
    #![proptest_config(law::config())]

    #[test]
    fn an_upgrade_leaves_nothing_deprecated_and_changes_no_behaviour(([home, ..], source) in cases()) {
        let upgraded = upgrade(host(home.id), &source);
        prop_assert!(check(host(home.id), &upgraded).iter().all(|finding| finding.code != Code::Deprecated), "{}", upgraded);
        prop_assert_eq!(format!("{:?}", load(home.id, &upgraded)), format!("{:?}", load(home.id, &source)));
    }
}
