//! The rows about tools: their names, the lists and rules that grant them, and MCP servers.

use serde_json::{Value, json};

use super::scene::{SERVER_TOOLS, Scene, Words, words};
use crate::host::Host;
use crate::session::server;

pub fn add(scene: &mut Scene) {
    let all = scene.default_abilities();
    scene.agent("the tools without `offered`", json!({})).has(all).has_of("db", &SERVER_TOOLS);
    names(scene);
    server_names(scene);
    if scene.host == Host::OpenCode {
        rules(scene);
    } else {
        lists(scene);
        own_servers(scene);
    }
}

fn names(scene: &mut Scene) {
    let tools = &scene.table.tools;
    for tool in tools.iter().filter(|tool| tool.offered.is_none()) {
        for spelling in tool.spellings() {
            // Such an alias is the last part of an entry, whatever stands before it.
            let spelling = &if spelling.starts_with('/') { format!("any{spelling}") } else { spelling.to_string() };
            let abilities = scene.promised(|it| it.name == tool.name);
            scene.agent(&format!("tool {}", tool.name), scene.only(&[spelling])).has(abilities);
        }
    }
    let offered = |how: &[&str]| {
        let chosen = tools.iter().filter(|tool| tool.offered.as_deref().is_some_and(|it| how.contains(&it)));
        Vec::from_iter(chosen.map(|tool| tool.name.as_str()))
    };
    scene.agent("the tools that are offered sometimes", scene.only(&offered(&["sometimes"]))).has(Words::new());
    let never = offered(&["never", "retired"]);
    if never.is_empty() {
        return;
    }
    let case = scene.agent("the tools that are never offered", scene.only(&never)).has(Words::new());
    // Gemini CLI gives every agent this way to end, so no list has a say over it.
    let never = words(never.into_iter().filter(|name| *name != "complete_task"));
    case.shows(Words::new(), move |run, _| &run.tools & &never);
}

fn lists(scene: &mut Scene) {
    let rules = &scene.table.tool_lists;
    let read = &scene.table.tools.iter().find(|tool| tool.ability.as_deref() == Some("read")).unwrap().name;
    let if_empty = if rules.empty == "all" { scene.default_abilities() } else { Words::new() };
    scene.agent("tool_lists.empty", json!({ "tools": [] })).has(if_empty);
    let all = scene.default_abilities();
    scene.agent("the star", json!({ "tools": ["*"] })).has(all);

    let is_lenient = rules.unknown_tools != "skip";
    let prefixed =
        rules.open_prefixes.iter().map(|prefix| ("open_prefixes", json!([read, format!("{prefix}x")]), true));
    let cases = [
        ("only_lists", json!(read), !rules.only_lists),
        ("any_case", json!([read.to_uppercase()]), rules.any_case),
        ("unknown_tools", json!([read, "teleport"]), is_lenient),
    ];
    for (row, tools, works) in cases.into_iter().chain(prefixed) {
        let case = scene.agent(&format!("tool_lists.{row}"), json!({ "tools": tools })).loads(works);
        if works {
            case.has(words(["read"]));
        }
    }
}

fn rules(scene: &mut Scene) {
    let (table, all) = (scene.table, scene.default_abilities());
    for tool in table.tools.iter().filter(|tool| tool.offered.is_none() && !tool.only_if_named) {
        let rest = &all - &scene.promised(|it| it.name == tool.name);
        scene.agent(&format!("tool {}", tool.name), json!({ "permission": { &tool.name: "deny" } })).has(rest);
    }
    for (switch, key) in &table.rule_map.switches {
        let rest = &all - &scene.promised(|it| it.name == *key);
        scene.agent("rule_map.switches", json!({ "tools": { switch: false } })).has(rest);
    }
    for key in &table.rule_map.without_patterns {
        scene.agent("rule_map.without_patterns", json!({ "permission": { key: { "x": "deny" } } })).loads(false);
    }

    // Of the tools that are offered sometimes, the driver's session has these.
    let occasional = ["question", "websearch"];
    scene.agent("the occasional tools", scene.only(&occasional)).shows(words(occasional), |run, _| run.tools.clone());

    let without = |abilities: &[&str]| &all - &words(abilities);
    for (fields, abilities) in [
        (json!({ "permission": "deny" }), Words::new()),
        (json!({ "permission": "allow" }), all.clone()),
        (json!({ "permission": { "read": "allow", "*": "deny" } }), Words::new()),
        (json!({ "permission": { "bash": "deny", "*": "allow" } }), all.clone()),
        (json!({ "permission": { "g*": "deny", "Bash": "deny" } }), without(&["glob", "grep"])),
        (json!({ "permission": { "bash": "ask" } }), all.clone()),
        (json!({ "permission": { "bash": { "git *": "allow", "*": "deny" } } }), without(&["shell"])),
        (json!({ "permission": { "bash": { "*": "deny", "git *": "allow" } } }), all.clone()),
        (json!({ "tools": { "write": false, "edit": true } }), all.clone()),
        (json!({ "tools": { "*": false, "read": true } }), words(["read"])),
        (json!({ "tools": { "bash": false }, "permission": { "bash": "allow" } }), all.clone()),
        (json!({ "tools": { "read": true }, "permission": { "*": "deny", "read": "allow" } }), Words::new()),
    ] {
        scene.agent("permission", fields).has(abilities);
    }
}

fn server_names(scene: &mut Scene) {
    let (names, rules) = (&scene.table.mcp_names, &scene.table.tool_lists);
    let entry = |tool: &str| format!("{}db{}{tool}", names.prefix, names.separator);
    scene.agent("mcp_names", scene.only(&[&entry("get")])).has_of("db", &["get"]);
    let mut patterns = vec![("server", entry("*"), &SERVER_TOOLS[..]), ("prefix", entry("get*"), &SERVER_TOOLS[..2])];
    if !names.prefix.is_empty() {
        patterns.push(("all-servers", format!("{}*", names.prefix), &SERVER_TOOLS));
    }
    for (kind, pattern, matched) in patterns {
        let is_listed = |kinds: &[String]| kinds.iter().any(|it| it == kind);
        let case = scene.agent(&format!("tool_lists.allow_patterns, {kind}"), scene.only(&[&pattern]));
        if is_listed(&rules.allow_patterns) {
            case.has_of("db", matched);
        } else if rules.unknown_tools == "skip" {
            case.loads(false);
        } else {
            case.has_of("db", &[]);
        }
        if is_listed(&rules.deny_patterns) {
            let fields = json!({ "permission": { pattern: "deny" } });
            scene.agent("tool_lists.deny_patterns", fields).has_of("db", &SERVER_TOOLS[matched.len()..]);
        }
    }
}

fn own_servers(scene: &mut Scene) {
    let rules = &scene.table.servers;
    let (name, mut fields) = with_server(scene, local_server(json!({})));
    fields["tools"] = json!([]);
    let tools: &[&str] = if rules.bypass_allow_list { &["now", "zone"] } else { &[] };
    scene.agent("servers.bypass_allow_list", fields).has_of(&name, tools);

    for (filter, left) in [(&rules.include_key, "now"), (&rules.exclude_key, "zone")] {
        if let Some(filter) = filter {
            let (name, fields) = with_server(scene, local_server(json!({ filter: ["now"] })));
            scene.agent("servers.filters", fields).has_of(&name, &[left]);
        }
    }

    // These are not dispatched, so nothing connects.
    for kind in ["stdio", "local", "http", "sse", "ws"] {
        let entry = match kind {
            "stdio" | "local" => local_server(json!({ "type": kind })),
            _ => json!({ "type": kind, "url": "http://server.invalid/", "tools": ["*"] }),
        };
        let (_, fields) = with_server(scene, entry);
        scene.agent("servers.types", fields).loads(rules.types.iter().any(|it| it == kind));
    }
}

/// The entry of a server that has the tools `now` and `zone`, with some further keys.
fn local_server(keys: Value) -> Value {
    let mut entry = server(&["now", "zone"]);
    entry["tools"] = json!(["*"]);
    entry.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    entry
}

/// A name for the server, and the fields of an agent that has it.
fn with_server(scene: &Scene, entry: Value) -> (String, Value) {
    let field = scene.table.fields.iter().find(|field| field.role == "servers" && !field.retired).unwrap();
    let name = scene.next_server_name();
    let fields = json!({ &field.key: { &name: entry } });
    (name, fields)
}
