//! The rows of `mappings/` against the real programs. After a new release of a host, each row that
//! no longer holds is named. `agentconv` itself is not run.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, agent_text, write, write_agent};
use crate::session::{Job, Run, Session, server};
use crate::table::{Field, Table};

for_each_host!("needs the real hosts":
    built_in_agents,
    tool_rows,
    tool_list_rules,
    server_patterns,
    invalid_values,
    model_rows,
    mode_rows,
    name_rules,
);

/// Agents that differ in their fields, each with the tools that a row promises it.
#[derive(Default)]
struct ToolCases(Vec<(String, Value, Option<BTreeSet<String>>)>);

impl ToolCases {
    fn offers(&mut self, row: &str, fields: Value, tools: BTreeSet<String>) {
        self.0.push((row.to_owned(), fields, Some(tools)));
    }

    fn does_not_start(&mut self, row: &str, fields: Value) {
        self.0.push((row.to_owned(), fields, None));
    }

    fn check(self, host: Host, args: &[&str]) {
        let sandbox = Sandbox::new();
        let session = Session::new(host, &sandbox).trusted().args(args);
        let all_fields = self.0.iter().map(|(_, fields, _)| fields);
        let runs = session.dispatch(write_cases(host, &sandbox, all_fields));
        let mut faults = Faults::default();
        for ((row, fields, tools), run) in self.0.iter().zip(runs.values()) {
            let subject = format!("{host}.toml, {row}, given {fields}");
            faults.compare(format!("{subject}, starts"), tools.is_some(), run.started());
            if let Some(tools) = tools {
                faults.compare_sets(subject, tools, &run.tools);
            }
        }
        faults.finish();
    }
}

/// Writes an agent for each set of fields. The names that it returns sort in the same order.
fn write_cases<'a>(host: Host, sandbox: &Sandbox, cases: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let write_case = |(index, fields)| {
        let name = format!("case-{index:04}");
        write_agent(&sandbox.project.join(host.agents()), &name, fields);
        name
    };
    cases.into_iter().enumerate().map(write_case).collect()
}

fn set<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> BTreeSet<String> {
    let names = names.into_iter();
    names.map(|name| name.as_ref().to_owned()).collect()
}

/// The fields that give a key a value. A dot in the key stands for nesting.
fn nest(key: &str, value: Value) -> Value {
    let parts = key.rsplit('.');
    parts.fold(value, |inner, part| json!({ part: inner }))
}

fn built_in_agents(host: Host) {
    let listed = Session::new(host, &Sandbox::new()).agents();
    let mut faults = Faults::default();
    let row = format!("{host}.toml, files.built_in");
    faults.compare_sets(row, &Table::of(host).files.built_in, &listed);
    faults.finish();
}

fn tool_rows(host: Host) {
    let table = Table::of(host);
    let all = table.default_tools();
    // Claude Code does not start an agent whose list grants nothing, so each list has this too.
    let anchor = host.pick("WebFetch", "web_fetch");
    let mut cases = ToolCases::default();
    cases.offers("the tools without `offered`", json!({}), all.clone());

    for tool in &table.tools {
        let row = format!("tool {}", tool.name);
        let mut without_effect: Vec<_> = tool.hook_names.iter().map(String::as_str).collect();
        match tool.offered.as_deref() {
            None => {
                let followers = table.tools.iter();
                let followers = followers.filter(|it| it.denied_with.as_ref() == Some(&tool.name));
                let denied = set(followers.chain([tool]).map(|it| &it.name));
                for spelling in tool.spellings() {
                    cases.offers(&row, json!({ "tools": [spelling] }), set([&tool.name]));
                    let fields = json!({ "disallowedTools": [spelling] });
                    cases.offers(&row, fields, &all - &denied);
                }
            }
            // The plain setup lacks these, which the first case shows.
            Some("sometimes") => {}
            Some(_) => without_effect.extend(tool.spellings().map(String::as_str)),
        }
        if !without_effect.is_empty() {
            without_effect.push(anchor);
            cases.offers(&row, json!({ "tools": without_effect }), set([anchor]));
        }
    }

    for field in &table.fields {
        let row = format!("field {}", field.key);
        if field.meant.is_some() {
            cases.offers(&row, nest(&field.key, json!([anchor])), all.clone());
        }
        if !field.grants.is_empty() {
            let fields = json!({ "tools": [], &field.key: field.values[0] });
            cases.offers(&row, fields, set(&field.grants));
        }
    }
    cases.check(host, &[]);
}

fn tool_list_rules(host: Host) {
    let table = Table::of(host);
    let rules = &table.tool_lists;
    let (read, write) = (host.read_tool(), host.write_tool());
    let with_write_if = |holds| set([read].into_iter().chain(Some(write).filter(|_| holds)));
    let mut cases = ToolCases::default();

    let if_empty = match rules.empty.as_str() {
        "all" => table.default_tools(),
        _ => BTreeSet::new(),
    };
    cases.offers("tool_lists.empty", json!({ "tools": [] }), if_empty);

    let fields = json!({ "tools": format!("{read}, {write} Teleport") });
    let tools = with_write_if(rules.split_on_spaces);
    cases.offers("tool_lists.split_on_spaces", fields, tools);

    let fields = json!({ "tools": [read, format!("{write}(docs/**)")] });
    cases.offers("tool_lists.scopes", fields, with_write_if(rules.scopes));

    let (row, fields) = ("tool_lists.needs_one_tool", json!({"tools": ["Teleport"]}));
    if rules.needs_one_tool {
        cases.does_not_start(row, fields);
    } else {
        cases.offers(row, fields, BTreeSet::new());
    }

    let (row, fields) = ("tool_lists.blank_entry_skips", json!({"tools": [read, ""]}));
    if rules.blank_entry_skips {
        cases.does_not_start(row, fields);
    } else {
        cases.offers(row, fields, set([read]));
    }
    cases.check(host, &[]);
}

fn server_patterns(host: Host) {
    let rules = Table::of(host).tool_lists;
    let servers = json!({ "clock": server(&["now", "zone"]), "mail": server(&["send"]) });
    let [now, zone, send] = ["mcp__clock__now", "mcp__clock__zone", "mcp__mail__send"];
    let read = host.read_tool();
    let all = set([read, now, zone, send]);
    let mut cases = ToolCases::default();
    cases.offers("MCP tools by name", json!({ "tools": all }), all.clone());

    for (kind, pattern, matches) in [
        ("server", "mcp__clock", &[now, zone][..]),
        ("server", "mcp__clock__*", &[now, zone]),
        ("all-servers", "mcp__*", &[now, zone, send]),
        ("prefix", "mcp__clock__n*", &[now]),
    ] {
        let reach = |kinds: &[String]| {
            let works = kinds.iter().any(|it| it == kind);
            set(matches.iter().filter(|_| works))
        };
        let row = format!("tool_lists.allow_patterns, {kind}");
        let tools = &reach(&rules.allow_patterns) | &set([read]);
        cases.offers(&row, json!({ "tools": [read, pattern] }), tools);

        let row = format!("tool_lists.deny_patterns, {kind}");
        let fields = json!({ "tools": all, "disallowedTools": [pattern] });
        cases.offers(&row, fields, &all - &reach(&rules.deny_patterns));
    }
    let config = json!({ "mcpServers": servers }).to_string();
    cases.check(host, &["--mcp-config", &config]);
}

/// A bad value costs the whole agent for the fields with `invalid = "skip"`, and for no others.
fn invalid_values(host: Host) {
    let mut fields = Table::of(host).fields;
    fields.retain(|field| !["name", "description"].contains(&field.role.as_str()));
    let spoil = |field: &Field| nest(&field.key, json!("nonsense"));
    let cases: Vec<_> = fields.iter().map(spoil).collect();
    let sandbox = Sandbox::new();
    let names = write_cases(host, &sandbox, &cases);
    let listed = Session::new(host, &sandbox).agents();

    let mut faults = Faults::default();
    for (field, name) in fields.iter().zip(&names) {
        let subject = format!("{host}.toml, field {}, loads with a bad value", field.key);
        faults.compare(subject, field.invalid != "skip", listed.contains(name));
    }
    faults.finish();
}

fn model_rows(host: Host) {
    let table = Table::of(host);
    let unknown = "no-such-model";
    let words = table.models.iter().map(|row| row.name.clone());
    let words = words.flat_map(|word| [word.to_uppercase(), word]);
    let words: Vec<_> = words.chain([unknown.to_owned()]).collect();
    let cases: Vec<_> = words.iter().map(|word| json!({ "model": word })).collect();
    let sandbox = Sandbox::new();
    let names = write_cases(host, &sandbox, &cases);
    let jobs: Vec<_> = names.iter().map(|name| Job::new(name)).collect();
    let transcript = Session::new(host, &sandbox).run(&jobs);

    let mut faults = Faults::default();
    for (word, Run { model, .. }) in words.iter().zip(&transcript.runs) {
        let row = table
            .models
            .iter()
            .find(|row| row.name == *word || table.model_ids.any_case && row.name.eq_ignore_ascii_case(word));
        let holds = match row.map(|row| (row.family.as_deref(), row.means.as_deref())) {
            Some((Some(family), _)) => model.starts_with(&format!("claude-{family}-")),
            Some((_, Some("inherit"))) => *model == transcript.parent.model,
            Some((_, Some("fast"))) => model == "mock-fast",
            Some(_) => false,
            None => model == word,
        };
        let message = format!("{host}.toml, model {word}: the host asks for {model:?}");
        faults.require(holds, message);
    }
    faults.finish();
}

/// Every spelling of a mode is accepted, and lets an unattended write through or not, as it means.
fn mode_rows(host: Host) {
    let table = Table::of(host);
    let (mut cases, mut meanings) = (Vec::new(), Vec::new());
    for field in table.fields.iter().filter(|field| field.role == "mode") {
        for mode in &table.modes {
            let is_taken = field.values.is_empty() || field.values.contains(&mode.name);
            let aliases = field.aliases.iter().filter(|(_, to)| **to == mode.name);
            let aliases = aliases.map(|(alias, _)| alias);
            for word in aliases.chain(is_taken.then_some(&mode.name)) {
                cases.push(json!({ &field.key: word }));
                meanings.push(mode.means.as_str());
            }
        }
    }
    let sandbox = Sandbox::new();
    let names = write_cases(host, &sandbox, &cases);
    let writes = |means| match (means, host) {
        // Qwen Code would wait for an answer.
        ("ask" | "ask-parent", Host::Qwen) => None,
        // As `approval.caveat` says.
        ("bypass", Host::Claude) => Some(false),
        _ => Some(["edit", "classify", "bypass"].contains(&means)),
    };
    let job = |(name, means): (&String, _)| {
        let input = json!({ "file_path": sandbox.project.join(name), "content": "x" });
        match writes(means) {
            Some(_) => Job::new(name).call(host.write_tool(), input),
            None => Job::new(name),
        }
    };
    let jobs: Vec<_> = names.iter().zip(meanings.clone()).map(job).collect();
    let runs = Session::new(host, &sandbox).mode("default").run(&jobs).runs;

    let mut faults = Faults::default();
    for (index, fields) in cases.iter().enumerate() {
        let row = format!("{host}.toml, mode {fields}");
        faults.compare(format!("{row}, starts"), true, runs[index].started());
        if let Some(expected) = writes(meanings[index]) {
            let wrote = sandbox.project.join(&names[index]).exists();
            faults.compare(format!("{row}, writes"), expected, wrote);
        }
        if host == Host::Claude {
            faults.compare(format!("{row}, is known"), true, is_valid_flag(fields));
        }
    }
    if host == Host::Claude {
        let is_known = is_valid_flag(&json!({ "permissionMode": "nonsense" }));
        faults.compare("the control, a made-up mode, is known", false, is_known);
    }
    faults.finish();
}

/// In a file, Claude Code drops a value that it does not know. In `--agents` it refuses one.
fn is_valid_flag(fields: &Value) -> bool {
    let mut agent = fields.clone();
    agent["description"] = json!("Takes part in a test.");
    agent["prompt"] = json!("You take part in a test.");
    let flag = json!({ "flagged": agent }).to_string();
    let sandbox = Sandbox::new();
    let session = Session::new(Host::Claude, &sandbox).args(&["--agents", &flag]);
    let outcome = session.try_run(&[]);
    outcome.is_ok_and(|transcript| transcript.agents.contains("flagged"))
}

fn name_rules(host: Host) {
    let rules = Table::of(host).names;
    // Each host also gets the other's special words, to show that they are not special to it.
    let other = Table::of(host.other()).names;
    // Qwen Code trims a name before it checks it, so a space is tried only in the middle.
    let mut names = set(["Twin", "twin", "翻译员", "7up", "two words"]);
    for table in [&rules, &other] {
        let (min, max) = (table.min_length.max(2), table.max_length);
        names.extend([min - 1, min, max, max + 1].map(|length| "n".repeat(length)));
        let reserved = table.reserved.iter();
        names.extend(reserved.flat_map(|word| [word.clone(), word.to_uppercase()]));
        names.extend(table.never_run.iter().cloned());
    }
    let marks = ('!'..='~').filter(|c| !c.is_alphanumeric());
    for c in marks.chain(rules.forbidden.chars()) {
        names.extend([format!("{c}ab"), format!("c{c}d"), format!("ef{c}")]);
    }
    let sandbox = Sandbox::new();
    let folder = sandbox.project.join(host.agents());
    let prompt = |name: &str| format!("Your name is <{name}>.");
    for (index, name) in names.iter().enumerate() {
        let content = agent_text(name, &json!({}), &prompt(name));
        write(folder.join(format!("{index:04}.md")), content);
    }
    let session = Session::new(host, &sandbox);
    let listed = session.agents();

    let mut faults = Faults::default();
    for name in &names {
        let subject = format!("{host}.toml, names, {name:?} loads");
        faults.compare(subject, rules.allow(name), listed.contains(name));
    }
    let doubtful = set(rules.never_run.iter().chain(&other.never_run));
    let runs = session.dispatch(&doubtful | &set(["Twin", "twin"]));
    let runs_own_file = |name: &str| runs[name].system.contains(&prompt(name));
    for name in &doubtful {
        let subject = format!("{host}.toml, names.never_run, {name:?} runs");
        let expected = !rules.never_run.contains(name);
        faults.compare(subject, expected, runs_own_file(name));
    }
    let subject = format!("{host}.toml, names.any_case, files that run of Twin and twin");
    let distinct = usize::from(runs_own_file("Twin")) + usize::from(runs_own_file("twin"));
    faults.compare(subject, if rules.any_case { 1 } else { 2 }, distinct);
    faults.finish();
}
