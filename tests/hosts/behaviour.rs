//! What a tool list does not show: turn limits, modes and servers. Each test is named for
//! the source host. It plays one scene there and again in the other host after `convert`, with a
//! control agent that lacks only the setting.

use serde_json::{Value, json};

use crate::host::Host;
use crate::sandbox::{Sandbox, text, write, write_agent};
use crate::session::{Job, Session, server};

for_each_host!("needs the real hosts":
    a_turn_limit_stops_an_agent,
    a_mode_refuses_a_write,
    a_servers_tool_is_on_offer,
    a_denial_holds_for_a_server_with_a_dot,
);

fn in_both_hosts(source: Host, subject: Value, control: Value, scene: impl Fn(Host, &Sandbox)) {
    let (before, after) = (Sandbox::new(), Sandbox::new());
    let originals = before.project.join(source.agents());
    write_agent(&originals, "subject", &subject);
    write_agent(&originals, "control", &control);
    scene(source, &before);

    let target = source.other();
    let hosts = ["convert", "--from", source.id(), "--to", target.id()];
    after.agentconv(&[&hosts[..], &[text(&originals), "-o", target.agents()]].concat());
    scene(target, &after);
}

/// Has an agent try to write a file, and says whether the file came to be.
fn writes(host: Host, sandbox: &Sandbox, agent: &str) -> bool {
    let file = sandbox.project.join(format!("{agent}.txt"));
    let input = json!({ "file_path": file, "content": "x" });
    let session = Session::new(host, sandbox).mode("default");
    let transcript = session.run(&[Job::new(agent).call(host.write_tool(), input)]);
    let run = &transcript.runs[0];
    // Otherwise a missing agent or a missing tool would pass for a refusal.
    let tried = run.tools.contains(host.write_tool()) && run.results.len() == 1;
    assert!(tried, "{agent} did not try in {host}: {}", run.outcome);
    file.exists()
}

fn a_turn_limit_stops_an_agent(source: Host) {
    const LIMIT: usize = 3;
    const CALLS: usize = 6;
    let limited = source.pick(json!({ "maxTurns": LIMIT }), json!({ "runConfig": { "max_turns": LIMIT } }));
    in_both_hosts(source, limited, json!({}), |host, sandbox| {
        // Each call differs, so that no guard against loops steps in.
        let read = |job: Job, turn| {
            let file = sandbox.project.join(format!("{turn}.txt"));
            write(&file, "x");
            job.call(host.read_tool(), json!({ "file_path": file }))
        };
        let jobs = ["subject", "control"].map(|agent| (0..CALLS).fold(Job::new(agent), read));
        let runs = Session::new(host, sandbox).run(&jobs).runs;
        assert_eq!(runs[0].requests, LIMIT, "the subject's turns in {host}");
        assert_eq!(runs[1].requests, CALLS + 1, "the control's turns in {host}");
    });
}

fn a_mode_refuses_a_write(source: Host) {
    // Without a mode Claude Code refuses the write and Qwen Code allows it. So both agents have
    // one, and losing the field fails the test in either direction.
    let key = source.pick("permissionMode", "approvalMode");
    let editing = json!({ key: source.pick("acceptEdits", "auto-edit") });
    in_both_hosts(source, json!({ key: "plan" }), editing, |host, sandbox| {
        let writes = |agent| writes(host, sandbox, agent);
        assert!(!writes("subject"), "the planning agent wrote in {host}");
        assert!(writes("control"), "the editing agent was refused in {host}");
    });
}

fn a_servers_tool_is_on_offer(source: Host) {
    let clock = json!({ "clock": server(&["now"]) });
    let subject = json!({ "mcpServers": source.pick(json!([clock]), clock.clone()) });
    in_both_hosts(source, subject, json!({}), |host, sandbox| {
        let session = Session::new(host, sandbox).trusted();
        let runs = session.dispatch(["subject", "control"]);
        let has_tool = |agent: &str| runs[agent].tools.contains("mcp__clock__now");
        assert!(has_tool("subject"), "the server is missing in {host}");
        assert!(runs["control"].started(), "the control failed in {host}");
        assert!(!has_tool("control"), "the control has the server in {host}");
    });
}

fn a_denial_holds_for_a_server_with_a_dot(source: Host) {
    let store = json!({ "my.db": server(&["get", "drop"]) });
    let servers = source.pick(json!([store]), store.clone());
    let denied = source.pick("mcp__my_db__drop", "mcp__my.db__drop");
    let subject = json!({ "mcpServers": servers, "disallowedTools": [denied] });
    in_both_hosts(source, subject, json!({ "mcpServers": servers }), |host, sandbox| {
        // Qwen Code adds a hash to a name that it had to change.
        let has = |agent: &str, tool: &str| {
            let runs = Session::new(host, sandbox).trusted().dispatch([agent]);
            runs[agent].tools.iter().any(|name| name.starts_with(&format!("mcp__my_db__{tool}")))
        };
        assert!(has("subject", "get"), "the server is missing in {host}");
        assert!(!has("subject", "drop"), "the denial is void in {host}");
        assert!(has("control", "drop"), "the control lacks the tool in {host}");
    });
}
