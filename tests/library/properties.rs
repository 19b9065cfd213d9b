//! The two lens laws and "never more", over generated agents.

use std::collections::BTreeSet;

use agentconv::{Code, Converter, Definition, Severity, check, upgrade};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::law::{self, Tried};
use crate::{codes, host, text_of};

pub const IDS: [&str; 3] = ["claude", "qwen", "elftia"];

/// Each ability, and the tools of each host that give it. Stated here, since the tables are under test.
pub const ABILITIES: [(&str, [&[&str]; 3]); 6] = [
    ("read", [&["Read"], &["read_file"], &["Read"]]),
    ("write", [&["Write"], &["write_file"], &["Write"]]),
    ("edit", [&["Edit"], &["edit"], &["Edit"]]),
    ("grep", [&["Grep"], &["grep_search"], &["Grep"]]),
    ("shell", [&["Bash", "Monitor", "PowerShell"], &["run_shell_command", "monitor"], &["Bash"]]),
    ("delegate", [&["Agent"], &["agent"], &["spawn_agent"]]),
];

const TOOLS: [&str; 20] = [
    "Read",
    "Write",
    "Edit",
    "Grep",
    "Bash",
    "Monitor",
    "Task",
    "TodoWrite",
    "MultiEdit",
    "Bash(git:*)",
    "read_file",
    "write_file",
    "Shell",
    "monitor",
    "SearchFiles",
    "spawn_agent",
    "Notify",
    "mcp__db",
    "mcp__db__query",
    "Teleport",
];

fn list(key: &'static str) -> impl Strategy<Value = String> {
    (subsequence(&TOOLS[..], 0..5).prop_shuffle(), 0..6).prop_map(move |(names, style)| match style {
        0 => format!("{key}: {}", names.join(", ")),
        1 => format!("{key}: {names:?}"),
        2 => format!("{key}: {}  # few", names.join(",")),
        3 => format!("{key}:{}", names.iter().map(|name| format!("\n- {name}")).collect::<String>()),
        _ => format!("{key}:{}", names.iter().map(|name| format!("\n  - {name} # é")).collect::<String>()),
    })
}

fn file() -> impl Strategy<Value = String> {
    let name = select(&["helper", "Tea Maker 2.0", "'翻译员'", "main", "\"a\" # short"][..]);
    let words = subsequence(
        &["Note: x", "é", "#12", "\\n", "---", "\"q\"", "it's", "${A}", "[b]", "\n  folded", "\nrun-on"][..],
        0..3,
    );
    let others = [
        "model: sonnet",
        "permissionMode: plan",
        "approvalMode: auto-edit",
        "maxTurns: '4'",
        "runConfig: {max_turns: 2, max_time_minutes: 1}",
        "color: auto",
        "effort: med",
        "skills: a, b",
        "owner: &who Zoë",
        "notes: |+\n  kept\n",
        "# comment",
        "# a --- b",
        "# | table |",
        "",
        "modelConfig:\n  # why\n  model: fast",
        "mcpServers:\n  - db: {command: db}",
        "hooks: {Stop: [{hooks: [{type: command, command: x}]}]}",
    ];
    let lists = (proptest::option::of(list("tools")), proptest::option::of(list("disallowedTools")));
    let entries =
        (name, words, lists, subsequence(others.to_vec(), 0..5)).prop_map(|(name, words, (allow, deny), others)| {
            let required = [format!("name: {name}"), format!("description: Helps {}", words.join(" "))];
            required
                .into_iter()
                .chain(allow)
                .chain(deny)
                .chain(others.into_iter().map(str::to_owned))
                .collect::<Vec<_>>()
        });
    let prompt =
        select(&["Work with care.\n", "", "Use ${HOME}, ${HOME-} and ${x}.", "\n---\nname: not a field\n"][..]);
    (select(&["", "", "\u{feff}", "\n"][..]), entries.prop_shuffle(), prompt, 0..4).prop_map(
        |(lead, entries, prompt, ends)| {
            let text = format!("{lead}---\n{}\n---\n{prompt}", entries.join("\n"));
            text.replacen('\n', "\r\n", [0, 0, 3, usize::MAX][ends as usize])
        },
    )
}

fn load(host_index: usize, text: &str) -> Option<Definition> {
    crate::load(IDS[host_index], text)
}

fn abilities(host_index: usize, agent: &Definition) -> BTreeSet<&'static str> {
    let has = |tool: &&str| agent.tools.granted.iter().chain(&agent.tools.conditional).any(|granted| granted == tool);
    ABILITIES.iter().filter(|(_, tools)| tools[host_index].iter().any(has)).map(|(ability, _)| *ability).collect()
}

/// The result, unless the source is refused for a reason of its own.
fn forward(from: usize, to: usize, text: &str) -> Option<String> {
    let conversion = Converter::new(host(IDS[to])).from(host(IDS[from])).convert(text);
    assert!(!codes(&conversion).contains(&Code::Unverified), "{:#?}", conversion.diagnostics);
    conversion.text
}

fn route() -> impl Strategy<Value = Vec<usize>> {
    Just(vec![0, 1, 2]).prop_shuffle()
}

#[test]
fn an_unchanged_result_gives_its_source_back() {
    let tally = law::holds((file(), route()), |(source, route)| {
        let Some(there) = forward(route[0], route[1], &source) else { return Ok(Tried::Refused) };
        let home = Converter::new(host(IDS[route[0]]));
        prop_assert_eq!(&text_of(home.convert(&there)), &source);
        let Some(onward) = forward(route[1], route[2], &there) else { return Ok(Tried::Refused) };
        prop_assert_eq!(&text_of(home.convert(&onward)), &source);
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 90);
}

/// `text`, a file for the host `away`, with these abilities as its only tools, and perhaps with the mode `plan`.
fn restricted(away: usize, text: &str, kept: &[usize], strict: bool) -> String {
    let mode_key = if IDS[away] == "qwen" { "approvalMode:" } else { "permissionMode:" };
    let mut in_replaced = false;
    let is_kept = |line: &&str| {
        let continues = in_replaced && line.starts_with([' ', '-']) && !line.starts_with("---");
        in_replaced = line.starts_with("tools:") || (strict && line.starts_with(mode_key)) || continues;
        !in_replaced
    };
    let mut lines: Vec<_> = text.split_inclusive('\n').filter(is_kept).collect();
    let names: Vec<_> = kept.iter().map(|&index| ABILITIES[index].1[away][0]).chain(["mcp__db__query"]).collect();
    let added = format!("tools: {names:?}\n{}", if strict { format!("{mode_key} plan\n") } else { String::new() });
    lines.insert(1, &added);
    lines.concat()
}

#[test]
fn an_edit_is_still_there_after_going_home_and_out_again() {
    let cases = (file(), route(), subsequence(vec![0, 1, 2, 3, 4, 5], 0..6), any::<bool>());
    let tally = law::holds(cases, |(source, route, kept, strict)| {
        let (home, away) = (route[0], route[1]);
        let Some(there) = forward(home, away, &source) else { return Ok(Tried::Refused) };
        let edited = restricted(away, &there, &kept, strict);

        let Some(returned) = forward(away, home, &edited) else { return Ok(Tried::Refused) };
        let wanted = load(away, &edited).unwrap();
        if let Some((before, after)) = load(home, &source).zip(load(home, &returned)) {
            let unshown = &abilities(home, &before) - &abilities(away, &load(away, &there).unwrap());
            prop_assert!(abilities(home, &after).is_subset(&(&abilities(away, &wanted) | &unshown)), "{}", returned);
        }
        let Some(again) = forward(home, away, &returned) else { return Ok(Tried::Refused) };
        let again = load(away, &again).unwrap();
        let (got, wanted) = ((abilities(away, &again), again.mode), (abilities(away, &wanted), wanted.mode));
        prop_assert_eq!(got, wanted, "{}", returned);
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 90);
}

#[test]
fn a_result_runs_and_can_do_no_more_than_its_source() {
    let tally = law::holds((file(), route()), |(source, route)| {
        let (from, to) = (route[0], route[1]);
        let Some(result) = forward(from, to, &source) else { return Ok(Tried::Refused) };
        let findings = check(host(IDS[to]), &result);
        prop_assert!(findings.iter().all(|finding| finding.severity != Severity::Error), "{}", result);
        if let Some(before) = load(from, &source) {
            prop_assert!(abilities(to, &load(to, &result).unwrap()).is_subset(&abilities(from, &before)), "{}", result);
        }
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 90);
}

proptest! {
    #![proptest_config(law::config())]

    #[test]
    fn a_safe_upgrade_settles_and_changes_no_behaviour(source in file(), index in 0..3_usize) {
        let upgraded = upgrade(host(IDS[index]), &source);
        prop_assert_eq!(&upgrade(host(IDS[index]), &upgraded), &upgraded);
        prop_assert_eq!(format!("{:?}", load(index, &upgraded)), format!("{:?}", load(index, &source)));
    }
}
