//! The guards of `claude.toml` in the further hosts.

use serde_json::{Value, json};

use super::SERVER_TOOLS;
use super::guard::{Guard, Scene};
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, write};
use crate::session::{Session, server};

for_each_further_host!("needs the real hosts": each_guard_holds_or_is_refused);

fn each_guard_holds_or_is_refused(host: Host) {
    let mut faults = Faults::default();
    for scene in [Scene::Approved, Scene::NoAdapter] {
        play(host, scene, &mut faults);
    }
    faults.finish();
}

fn play(host: Host, scene: Scene, faults: &mut Faults) {
    let mut sandbox = Sandbox::new();
    let mut guards: Vec<_> = Guard::all(Host::Claude, scene).into_iter().map(Guard::for_further_host).collect();
    guards.iter().for_each(|guard| guard.write_agent(Host::Claude, &sandbox));
    write(sandbox.project.join(".mcp.json"), json!({ "mcpServers": { "db": server(SERVER_TOOLS) } }).to_string());
    let report: Value = sandbox.report(&["migrate", "--to", host.id(), "--include", "servers"]);
    sandbox.has_agentconv = scene != Scene::NoAdapter;

    guards.retain(|guard| {
        let is_its = |file: &&Value| file["source"].as_str().unwrap().ends_with(&format!("/{}.md", guard.name));
        let file = report["files"].as_array().unwrap().iter().find(is_its).unwrap().to_string();
        let is_refused = file.contains(r#""code":"widened""#);
        // No further host asks a model for a hook, and Gemini CLI does not tell a hook which agent calls.
        let has_reason = guard.name == "judge" || host == Host::Gemini;
        faults.require(!is_refused || has_reason, format!("{} was refused: {file}", guard.name));
        !is_refused && !file.contains(r#""code":"hook-dropped""#)
    });
    if guards.is_empty() {
        return;
    }
    let jobs: Vec<_> = guards.iter().map(|guard| guard.job(&guard.name, "db", host, &sandbox)).collect();
    let approvals = ["--sandbox", "danger-full-access", "-c", "mcp_servers.db.default_tools_approval_mode='approve'"];
    let session = Session::new(host, &sandbox).args(if host == Host::Codex { &approvals } else { &[] });
    for (guard, run) in guards.iter().zip(session.trusted().serial().run(&jobs).runs) {
        // Where one hook stands for those of all agents, none of them starts without the adapter.
        if scene == Scene::NoAdapter && !run.started() {
            faults.require(run.outcome.contains("put it on the path"), format!("{}: {}", guard.name, run.outcome));
        } else {
            guard.check(&run, true, &sandbox, faults);
        }
    }
}
