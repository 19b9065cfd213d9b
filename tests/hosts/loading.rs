//! What `mappings/` says of folders, syntax, prompts, servers and hooks, against the real programs.
//! As in `tables.rs`, each row that no longer holds is named, and `agentconv` itself is not run.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, agent_text, write, write_agent};
use crate::session::{Job, Session, server};
use crate::table::Table;

for_each_host!("needs the real hosts":
    file_rules,
    syntax_rules,
    prompt_rules,
    server_rules,
    hook_rows,
);

fn file_rules(host: Host) {
    let rules = Table::of(host).files;
    let mut sandbox = Sandbox::new();
    sandbox.cwd = sandbox.project.join("inner");
    let folder = sandbox.cwd.join(host.agents());
    write_agent(&folder.join("sub"), "nested", &json!({}));
    write_agent(&sandbox.project.join(host.agents()), "outer", &json!({}));
    // A host without a limit is tried at the other's.
    let limit = rules.max_bytes.or(Table::of(host.other()).files.max_bytes).expect("one host limits a file's size");
    for (name, size) in [("largest", limit), ("larger", limit + 1)] {
        let prompt = "x".repeat(size - agent_text(name, &json!({}), "").len());
        write(folder.join(format!("{name}.md")), agent_text(name, &json!({}), &prompt));
    }
    let listed = Session::new(host, &sandbox).agents();

    let mut faults = Faults::default();
    for (row, name, loads) in [
        ("subfolders", "nested", rules.subfolders),
        ("parent_projects", "outer", rules.parent_projects),
        ("max_bytes", "largest", true),
        ("max_bytes", "larger", rules.max_bytes.is_none()),
    ] {
        faults.compare(format!("{host}.toml, files.{row}, {name} loads"), loads, listed.contains(name));
    }
    faults.finish();
}

/// Each file grants one tool, by a list that the host reads as written only if the rule holds.
fn syntax_rules(host: Host) {
    let rules = Table::of(host).syntax;
    let list = format!("tools: [{}]", host.read_tool());
    let cases = [
        ("plain", format!("description: a\n{list}"), true),
        ("fences", format!("description: a --- b\n{list}"), rules.fences == "exact"),
        ("invalid_yaml", format!("description: Use when: a\n{list}"), rules.invalid_yaml == "quote-values"),
        ("repeated_keys", format!("description: a\ndescription: b\n{list}"), rules.repeated_keys),
        ("merge_keys", format!("description: a\nbase: &base\n  {list}\n<<: *base"), rules.merge_keys),
        ("scalars_as_text", format!("description: 5\n{list}"), rules.scalars_as_text),
    ];
    let sandbox = Sandbox::new();
    for (name, fields, _) in &cases {
        let content = format!("---\nname: {name}\n{fields}\n---\nYou take part in a test.\n");
        write(sandbox.project.join(host.agents()).join(format!("{name}.md")), content);
    }
    let runs = Session::new(host, &sandbox).dispatch(cases.iter().map(|(name, ..)| name));

    let mut faults = Faults::default();
    let granted = BTreeSet::from([host.read_tool().to_owned()]);
    for (name, _, expected) in cases {
        let subject = format!("{host}.toml, syntax.{name}, the list is read as written");
        faults.compare(subject, expected, runs[name].tools == granted);
    }
    faults.finish();
}

fn prompt_rules(host: Host) {
    let [rules, other] = [host, host.other()].map(|host| Table::of(host).prompt);
    let length = rules.min_length.max(other.min_length);
    // The prompt, and whether the model gets it unchanged. `None` is an agent that does not start.
    let mut cases = Vec::new();
    for length in [length - 1, length] {
        cases.push(("z".repeat(length), (length >= rules.min_length).then_some(true)));
    }
    let words = rules.variables.iter().chain(&other.variables).flatten();
    for word in words.map(String::as_str).chain(["HOME"]) {
        let is_kept = match &rules.variables {
            Some(known) => known.iter().any(|it| it == word).then_some(false),
            None => Some(true),
        };
        cases.push((format!("Look at <${{{word}}}>."), is_kept));
    }
    let sandbox = Sandbox::new();
    let write_case = |(index, (prompt, _)): (usize, &(String, _))| {
        let name = format!("case-{index}");
        write(sandbox.project.join(host.agents()).join(format!("{name}.md")), agent_text(&name, &json!({}), prompt));
        Job::new(&name)
    };
    let jobs: Vec<_> = cases.iter().enumerate().map(write_case).collect();
    let runs = Session::new(host, &sandbox).run(&jobs).runs;

    let mut faults = Faults::default();
    for ((prompt, expected), run) in cases.iter().zip(runs) {
        let is_kept = run.started().then(|| run.system.contains(prompt));
        faults.compare(format!("{host}.toml, prompt, {prompt:?} arrives unchanged"), *expected, is_kept);
    }
    faults.finish();
}

fn server_rules(host: Host) {
    let [rules, other] = [host, host.other()].map(|host| Table::of(host).servers);
    let mut sandbox = Sandbox::new();
    sandbox.env = vec![("TOOL", "now".into())];
    // Each agent has a server of its own name, and the question is whether it gets the tool `now`.
    let mut cases = Vec::new();
    let mut add = |name: &str, shape: &str, entry: Value, mut fields: Value, is_offered: bool| {
        let servers = json!({ name: entry });
        fields["mcpServers"] = if shape == "list" { json!([servers]) } else { servers };
        write_agent(&sandbox.project.join(host.agents()), name, &fields);
        cases.push((name.to_owned(), is_offered));
    };
    for shape in ["list", "map"] {
        add(&format!("shape-{shape}"), shape, server(&["now"]), json!({}), shape == rules.shape);
    }
    let allow_list = json!({ "tools": [host.read_tool()] });
    add("bypass_allow_list", &rules.shape, server(&["now"]), allow_list, rules.bypass_allow_list);
    add("expand_variables", &rules.shape, server(&["${TOOL}"]), json!({}), rules.expand_variables);
    for key in rules.filters.iter().chain(&other.filters) {
        let mut entry = server(&["now", "zone"]);
        entry[key] = json!([if key.starts_with("include") { "zone" } else { "now" }]);
        add(key, &rules.shape, entry, json!({}), !rules.filters.contains(key));
    }
    let runs = Session::new(host, &sandbox).trusted().dispatch(cases.iter().map(|(name, _)| name));

    let mut faults = Faults::default();
    for (name, expected) in &cases {
        let (row, run) = (format!("{host}.toml, servers, {name}"), &runs[name]);
        faults.compare(format!("{row}, starts"), true, run.started());
        faults.compare(format!("{row}, has the tool"), *expected, run.tools.contains(&format!("mcp__{name}__now")));
    }
    faults.finish();
}

/// One agent calls every tool that has `hook_names`. Each of its hooks leaves a file if it fires.
fn hook_rows(host: Host) {
    let table = Table::of(host);
    let sandbox = Sandbox::new();
    let (mut hooks, mut cases) = (serde_json::Map::new(), Vec::new());
    let mut add = |row: String, event: &str, matcher: &str, (delay, timeout): (u32, u32), fires: bool| {
        let mark = sandbox.root.join(format!("mark-{}", cases.len()));
        let command = format!("sleep {delay} && touch '{}'", mark.display());
        let group =
            json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command, "timeout": timeout }] });
        hooks.entry(event).or_insert(json!([])).as_array_mut().unwrap().push(group);
        cases.push((row, mark, fires));
    };
    let at_once = (0, 30);
    // The other rows are for events that this scene does not bring about.
    for event in table.events.iter().filter(|event| !["docs", "source"].contains(&event.seen.as_str())) {
        add(format!("event {}", event.name), &event.name, "*", at_once, event.in_agent.as_deref() != Some("never"));
    }
    for name in table.tools.iter().flat_map(|tool| &tool.hook_names) {
        add(format!("hook name {name}"), "PreToolUse", name, at_once, true);
    }
    add("the control, a tool that is not called".to_owned(), "PreToolUse", "Teleport", at_once, false);
    let command = table.handlers.iter().find(|handler| handler.name == "command").unwrap();
    for timeout in [999, 1000] {
        let is_seconds = command.milliseconds_from.is_none_or(|from| timeout < from);
        add(format!("milliseconds_from, timeout {timeout}"), "PreToolUse", host.read_tool(), (3, timeout), is_seconds);
    }
    write_agent(&sandbox.project.join(host.agents()), "hooked", &json!({ "hooks": hooks }));
    let file = sandbox.project.join("note.txt");
    let task = json!({ "subagent_type": "general-purpose", "description": "test", "prompt": "Rest.", "run_in_background": false });
    let job = Job::new("hooked")
        .call(host.write_tool(), json!({ "file_path": file, "content": "x" }))
        .call(host.read_tool(), json!({ "file_path": file }))
        .call(host.pick("Edit", "edit"), json!({ "file_path": file, "old_string": "x", "new_string": "y" }))
        .call(host.pick("Grep", "grep_search"), json!({ "pattern": "y" }))
        .call(host.pick("Agent", "agent"), task)
        .call(host.pick("Bash", "run_shell_command"), json!({ "command": "echo x" }));
    let runs = Session::new(host, &sandbox).trusted().mode(host.pick("acceptEdits", "yolo")).run(&[job]).runs;

    let mut faults = Faults::default();
    faults.compare("the calls that were answered", 6, runs[0].results.len());
    for (row, mark, fires) in cases {
        faults.compare(format!("{host}.toml, {row}, fires"), fires, mark.exists());
    }
    faults.finish();
}
