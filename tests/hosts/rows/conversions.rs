//! Agents that `convert` or `upgrade` wrote for the host. They have what the measure of faithfulness
//! cannot see, or what its sample may lack.

use std::fs;

use serde_json::{Value, json};

use super::fields::working_turns;
use super::scene::{Case, PROMPT, SERVER_TOOLS, Scene, words};
use crate::conduct::{abilities, letters};
use crate::host::Host;
use crate::sandbox::{agent_text, files_below, text, write};
use crate::session::{Listing, Run, server};

/// A hook of Claude Code that blocks a call if its file is a secret.
const GUARD: &str = r#"import json, sys
if "secret" in json.load(sys.stdin)["tool_input"]["file_path"]:
    print("the guard objects", file=sys.stderr)
    sys.exit(2)
"#;

pub fn add(scene: &mut Scene) {
    restrictions(scene);
    session_servers(scene);
    // An agent of OpenCode cannot have servers of its own, and only one of Copilot can have hooks.
    if scene.host != Host::OpenCode {
        own_server(scene);
    }
    if scene.host == Host::Copilot {
        denied_tool_of_own_server(scene);
        guard(scene);
    }
    limits(scene);
    texts(scene);
    upgrades(scene);
}

/// Converts an agent of Claude Code.
fn converted<'s>(scene: &'s mut Scene, fields: Value, prompt: &str) -> &'s mut Case {
    let name = scene.next_name();
    let (source, folder) =
        (scene.sandbox.root.join(format!("in/{name}.md")), scene.sandbox.root.join(format!("out/{name}")));
    write(&source, agent_text(&name, &fields, prompt));
    scene.sandbox.agentconv(&[
        "convert",
        "--from",
        "claude",
        "--to",
        scene.host.id(),
        text(&source),
        "-o",
        text(&folder),
    ]);
    let path = files_below(&folder).remove(0);
    let content = fs::read_to_string(folder.join(&path)).unwrap();
    scene.file(&format!("converted from {fields}"), text(&path), &name, &content)
}

fn restrictions(scene: &mut Scene) {
    let host = scene.host;
    for (fields, held, withheld) in [
        (json!({ "tools": "Read, Grep" }), "grep", &["write", "edit", "shell", "glob", "fetch", "delegate"][..]),
        (json!({ "disallowedTools": "Write, Edit, NotebookEdit" }), "shell", &["write", "edit"]),
        (json!({ "permissionMode": "plan" }), "read", &["write", "edit", "shell"]),
        // Copilot takes the last part of an entry for one of its own tools when it has no such server.
        (json!({ "tools": "Read, mcp__absent__execute, mcp__absent__write" }), "read", &["write", "edit", "shell"]),
    ] {
        converted(scene, fields, PROMPT).shows((true, words::<&str>([])), move |run, _| {
            let has = abilities(host, run);
            (has.contains(held), words(withheld.iter().filter(|ability| has.contains(*ability))))
        });
    }
}

/// The model's name for a tool of an MCP server.
fn server_tool(host: Host, server: &str, tool: &str) -> String {
    match host {
        Host::Gemini => format!("mcp_{server}_{tool}"),
        Host::OpenCode => format!("{server}_{tool}"),
        _ => format!("{server}-{tool}"),
    }
}

/// For each call, whether its result has these words.
fn results_with(words: &'static str) -> impl Fn(&Run, &Listing) -> Vec<bool> {
    move |run, _| run.results.iter().map(|result| result.contains(words)).collect()
}

fn session_servers(scene: &mut Scene) {
    let host = scene.host;
    let case = converted(scene, json!({ "tools": "Read, mcp__db__get" }), PROMPT).has_of("db", &["get"]);
    case.calls(["get", "drop"].map(|tool| (server_tool(host, "db", tool), json!({}))));
    case.shows(vec![true, false], results_with("the server ran"));

    converted(scene, json!({ "tools": "Read, mcp__db" }), PROMPT).has_of("db", &SERVER_TOOLS);
    // Without a deny list, nobody can name the tools that remain.
    let rest: &[&str] = if host == Host::OpenCode { &["get", "getall"] } else { &[] };
    converted(scene, json!({ "disallowedTools": "mcp__db__drop" }), PROMPT).has_of("db", rest);
}

fn own_server(scene: &mut Scene) {
    let name = scene.next_server_name();
    let call = (server_tool(scene.host, &name, "now"), json!({}));
    let fields = json!({ "mcpServers": [{ &name: server(&["now", "zone"]) }] });
    let case = converted(scene, fields, PROMPT).has_of(&name, &["now", "zone"]);
    case.calls([call]).shows(vec![true], results_with("the server ran now"));
}

/// For Gemini CLI, `convert` refuses this agent.
fn denied_tool_of_own_server(scene: &mut Scene) {
    let name = scene.next_server_name();
    let servers = json!([{ &name: server(&["now", "zone"]) }]);
    let fields = json!({ "mcpServers": servers, "disallowedTools": format!("mcp__{name}__zone") });
    converted(scene, fields, PROMPT).shows(false, |run, _| run.tools.iter().any(|tool| tool.ends_with("zone")));
}

/// Copilot says `path` where the hook looks for `file_path`, so this works only through `agentconv hook`.
fn guard(scene: &mut Scene) {
    let script = scene.sandbox.project.join("guard.py");
    write(&script, GUARD);
    let handler = json!({ "type": "command", "command": r#"python3 "$CLAUDE_PROJECT_DIR/guard.py""# });
    let fields = json!({ "hooks": { "PreToolUse": [{ "matcher": "Write", "hooks": [handler] }] } });

    let files = ["secret.txt", "public.txt"].map(|name| scene.sandbox.project.join(name));
    let calls = files.clone().map(|path| ("create".to_owned(), json!({ "path": path, "file_text": "x" })));
    let case = converted(scene, fields, PROMPT).calls(calls);
    case.shows(vec![true, false], results_with("the guard objects"));
    case.shows([false, true], move |_, _| files.each_ref().map(|file| file.exists()));
}

fn limits(scene: &mut Scene) {
    if scene.host == Host::Gemini {
        let reads = scene.reads(32);
        converted(scene, json!({}), PROMPT).calls(reads).shows(33, working_turns);
    }
    if scene.host != Host::Copilot {
        let reads = scene.reads(4);
        converted(scene, json!({ "maxTurns": 3 }), PROMPT).calls(reads).shows(3, working_turns);
    }
}

/// Claude Code has no placeholders, so no host may take these for its own.
fn texts(scene: &mut Scene) {
    let prompt = format!("{PROMPT} Print ${{HOME}}, ${{1}}, ${{query}}, ${{today}} and {{{{cwd}}}} as they are.");
    let expected = letters(&prompt);
    converted(scene, json!({}), &prompt).shows(true, move |run, _| letters(&run.system).starts_with(&expected));
}

fn upgraded<'s>(scene: &'s mut Scene, fields: Value) -> &'s mut Case {
    let name = scene.next_name();
    let (file, old) = (scene.sandbox.root.join(format!("in/{name}.md")), agent_text(&name, &fields, PROMPT));
    write(&file, &old);
    scene.sandbox.agentconv(&["upgrade", "--host", scene.host.id(), text(&file)]);
    let new = fs::read_to_string(file).unwrap();
    assert!(new != old, "`upgrade` leaves {fields} as it is");
    scene.text(&format!("upgraded from {fields}"), &new)
}

fn upgrades(scene: &mut Scene) {
    match scene.host {
        Host::Gemini => {
            upgraded(scene, json!({ "tools": ["search_file_content"] })).has(words(["grep"]));
            let name = scene.next_server_name();
            upgraded(scene, json!({ "mcpServers": { &name: server(&["now"]) } })).has_of(&name, &["now"]);
        }
        Host::OpenCode => {
            let rest = &scene.default_abilities() - &words(["write", "edit", "shell"]);
            upgraded(scene, json!({ "tools": { "write": false, "bash": false } })).has(rest);
            // The old key decides where the rule stands, and so it loses to the star.
            let fields =
                json!({ "tools": { "read": true }, "permission": { "*": "deny", "read": "allow", "grep": "allow" } });
            upgraded(scene, fields).has(words(["grep"]));
            let reads = scene.reads(4);
            upgraded(scene, json!({ "maxSteps": 3 })).calls(reads).shows(2, working_turns);
        }
        _ => {
            upgraded(scene, json!({ "infer": false })).runs(false);
            upgraded(scene, json!({ "infer": true })).runs(true);
        }
    }
}
