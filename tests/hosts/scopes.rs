//! The rules of OpenCode, whose agents can lift a denial and can have a tool for some inputs only.

use serde_json::json;

use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, write, write_agent};
use crate::session::{Job, Session, server};

for_each_host!("needs the real hosts": an_agent_of_opencode_is_held_to_its_scopes);

fn files_named_mark(sandbox: &Sandbox) -> Vec<String> {
    let files = files_below(&sandbox.project).into_iter().map(|file| file.display().to_string());
    files.filter(|file| file.contains("mark")).collect()
}

#[test]
#[ignore = "needs the real hosts"]
fn a_converted_agent_obeys_opencodes_settings_and_has_only_its_own_tools() {
    let sandbox = Sandbox::new();
    let denial = |pattern: &str| json!({ "permission": { "bash": { pattern: "deny" } } }).to_string();
    write(sandbox.project.join("opencode.json"), denial("touch mark-project*"));
    write(sandbox.home.join(".config/opencode/opencode.json"), denial("touch mark-user*"));
    write_agent(&sandbox.home.join(".claude/agents"), "listed", &json!({ "tools": "Read, Bash" }));
    write_agent(&sandbox.home.join(".claude/agents"), "open", &json!({}));
    sandbox.agentconv(&["migrate", "--from", "claude", "--to", "opencode"]);

    let jobs = ["listed", "open"].map(|agent| {
        let touch = |owner| json!({ "command": format!("touch mark-{owner}-{agent}"), "description": "test" });
        ["project", "user", "free"].into_iter().fold(Job::new(agent), |job, owner| job.call("bash", touch(owner)))
    });
    let db = json!({ "type": "local", "command": ["node", server(&[])["args"][0], "query"] });
    let runs =
        Session::new(Host::OpenCode, &sandbox).settings(json!({ "mcp": { "db": db } })).trusted().run(&jobs).runs;
    assert_eq!(files_named_mark(&sandbox), ["mark-free-listed", "mark-free-open"]);
    assert_eq!(Vec::from_iter(&runs[0].tools), ["bash", "read"]);
    assert!(runs[1].tools.contains("db_query") && runs[1].tools.contains("task"), "{:?}", runs[1].tools);
}

fn an_agent_of_opencode_is_held_to_its_scopes(host: Host) {
    let sandbox = Sandbox::new();
    let rules = json!({
        "bash": { "*": "deny", "touch mark-yes*": "allow" },
        "edit": { "*": "deny", "docs/*": "allow" },
        "task": { "*": "deny", "helper": "allow" },
    });
    let agents = sandbox.project.join(".opencode/agents");
    write_agent(&agents, "scoped", &json!({ "mode": "subagent", "permission": rules }));
    for name in ["helper", "stranger"] {
        write_agent(&agents, name, &json!({ "mode": "subagent" }));
    }
    sandbox.agentconv(&["migrate", "--from", "opencode", "--to", host.id()]);

    let mut job = Job::new("scoped");
    for command in
        ["touch mark-yes", "touch mark-no", "touch mark-yes-too; touch mark-chained", "echo $(touch mark-inner)"]
    {
        job = job.call(host.pick("Bash", "run_shell_command"), json!({ "command": command }));
    }
    for file in ["docs/mark", "src/mark"] {
        job = job.call(host.write_tool(), json!({ "file_path": sandbox.project.join(file), "content": "x" }));
    }
    for agent in ["stranger", "helper"] {
        let input =
            json!({ "subagent_type": agent, "description": "test", "prompt": "Stop.", "run_in_background": false });
        job = job.call(host.pick("Agent", "agent"), input);
    }
    let session = Session::new(host, &sandbox).trusted();
    let session = if host == Host::Claude { session.args(&["--allowedTools", "Bash,Write,Agent"]) } else { session };
    let news = session.run(&[job]).runs.remove(0).news;
    assert_eq!(files_named_mark(&sandbox), ["docs/mark", "mark-yes"]);
    assert_eq!([&news[7], &news[8]].map(|it| it.contains("denies this call")), [true, false], "{news:#?}");
    assert!(news[8].contains("done"), "{}", news[8]);
}
