//! Guards that stop the same calls before and after conversion. `claude.toml` and `qwen.toml` hold
//! agents' hooks as one writes them for that host, and `plugin.toml` holds a plugin's. Each test
//! is named for the source host, and holds both hosts to the outcomes that the table states.

pub mod call;
mod further_hosts;
mod guard;

use std::thread;

use serde_json::{Value, json};

use self::guard::{Guard, Scene};
use crate::faults::Faults;
use crate::host::Host;
use crate::import::import_and_install;
use crate::sandbox::{Sandbox, files_below, text, write, write_agent};
use crate::session::{Session, server};

for_each_host!("needs the real hosts":
    guards_stop_the_same_calls,
    guards_approve_no_more_calls,
    guards_block_without_the_adapter,
    guards_that_cannot_move_are_refused,
);

/// The tools of the MCP server `db`.
const SERVER_TOOLS: &[&str] = &["query", "drop", "edit_note"];

fn guards_stop_the_same_calls(source: Host) {
    in_both_hosts(source, Scene::Approved);
}

fn guards_approve_no_more_calls(source: Host) {
    in_both_hosts(source, Scene::Unapproved);
}

fn guards_block_without_the_adapter(source: Host) {
    in_both_hosts(source, Scene::NoAdapter);
}

#[test]
#[ignore = "needs the real hosts"]
fn a_guard_may_take_over_a_minute() {
    in_both_hosts(Host::Claude, Scene::Slow);
}

#[test]
#[ignore = "needs the real hosts"]
fn a_guard_leaves_other_agents_alone() {
    in_both_hosts(Host::Claude, Scene::Together);
}

fn guards_that_cannot_move_are_refused(source: Host) {
    let mut faults = Faults::default();
    for guard in Guard::all(source, Scene::Refused) {
        let (sandbox, target) = (Sandbox::new(), source.other());
        guard.write_agent(source, &sandbox);
        let report: Value = sandbox.report(&["migrate", "--from", source.id(), "--to", target.id()]);
        let name = &guard.name;
        faults.require(report.to_string().contains(r#""code":"widened""#), format!("{name}: {report}"));
        let is_written = files_below(&sandbox.project).iter().any(|file| file.starts_with(target.agents()));
        faults.require(!is_written, format!("{name} was converted"));
    }
    faults.finish();
}

fn in_both_hosts(source: Host, scene: Scene) {
    let guards = Guard::all(source, scene);
    // Side by side, so that a slow guard is waited for only once.
    let (mut faults, converted) = thread::scope(|scope| {
        let converted = scope.spawn(|| play(source, source.other(), scene, &guards));
        (play(source, source, scene, &guards), converted.join().unwrap())
    });
    faults.absorb(converted);
    faults.finish();
}

/// Gives each guard an agent, converts them if they are foreign to the host, and makes their calls.
fn play(source: Host, host: Host, scene: Scene, guards: &[Guard]) -> Faults {
    let mut sandbox = Sandbox::new();
    sandbox.has_agentconv = scene != Scene::NoAdapter;
    for guard in guards {
        guard.write_agent(source, &sandbox);
    }
    if host != source {
        sandbox.agentconv(&["migrate", "--from", source.id(), "--to", host.id()]);
    }
    let jobs: Vec<_> = guards.iter().map(|guard| guard.job(&guard.name, "db", host, &sandbox)).collect();
    let servers = json!({ "mcpServers": { "db": server(SERVER_TOOLS) } }).to_string();
    let runs = session(host, scene, &sandbox).args(&["--mcp-config", &servers]).run(&jobs).runs;

    let mut faults = Faults::default();
    for (guard, run) in guards.iter().zip(&runs) {
        guard.check(run, host != source, &sandbox, &mut faults);
    }
    faults
}

fn session(host: Host, scene: Scene, sandbox: &Sandbox) -> Session<'_> {
    let mut session = Session::new(host, sandbox).trusted();
    // Claude Code's mode that approves everything is closed to root, which a host runs as here.
    if host == Host::Claude && scene != Scene::Unapproved {
        session = session.args(&["--allowedTools", "Bash,Monitor,Write,Edit,mcp__db,mcp__plugin_vault_db"]);
    }
    match scene {
        Scene::Together => session,
        Scene::Slow => session.idle(),
        Scene::Unapproved if host == Host::Qwen => session.serial().mode("default").background(),
        // Qwen Code fires a bare hook for the calls of every agent that is running.
        _ => session.serial(),
    }
}

#[test]
#[ignore = "needs the real hosts"]
fn a_plugins_guards_stop_the_same_calls() {
    let guard = Guard::of_plugin();
    let mut faults = Faults::default();
    for host in [Host::Claude, Host::Qwen] {
        let sandbox = Sandbox::new();
        let plugin = sandbox.root.join("vault");
        let hooks = guard.write_scripts(&plugin, "${CLAUDE_PLUGIN_ROOT}");
        write(plugin.join("hooks/hooks.json"), json!({ "hooks": hooks }).to_string());
        write(plugin.join(".claude-plugin/plugin.json"), r#"{"name": "vault"}"#);
        write(plugin.join(".mcp.json"), json!({ "mcpServers": { "db": server(SERVER_TOOLS) } }).to_string());
        write(plugin.join("forbidden.txt"), "danger");
        write_agent(&plugin.join("agents"), "clerk", &json!({}));

        let mut session = session(host, Scene::Approved, &sandbox);
        match host {
            Host::Claude => session = session.args(&["--plugin-dir", text(&plugin)]),
            _ => import_and_install(&sandbox, &plugin),
        }
        let (agent, server) = host.pick(("vault:clerk", "plugin_vault_db"), ("clerk", "db"));
        let transcript = session.run(&[guard.job(agent, server, host, &sandbox)]);
        guard.check(&transcript.runs[0], host == Host::Qwen, &sandbox, &mut faults);

        let parent = &transcript.parent;
        let has_context = [&parent.system, &parent.text].iter().any(|it| it.contains("The vault opens on startup."));
        faults.compare(format!("{host}, the context from SessionStart arrives"), true, has_context);
        let reminders = parent.news.iter().filter(|news| news.contains("Lock the vault first.")).count();
        faults.compare(format!("{host}, turns that Stop adds"), 1, reminders);
    }
    faults.finish();
}
