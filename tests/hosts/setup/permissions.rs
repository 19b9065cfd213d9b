//! Permission rules that let no more calls run after conversion. Both hosts are held to the outcomes
//! in the tables, and a call may run only in the target if the report warns of the rule that stopped it.

use serde_json::json;

use super::rules::Scene;
use super::{folder, migrate};
use crate::faults::Faults;
use crate::guards::call::FILE_CONTENT;
use crate::host::Host;
use crate::sandbox::{Sandbox, write, write_agent};
use crate::session::{Job, Session, server};

for_each_host!("needs the real hosts": no_more_calls_run_unless_reported);

/// The skills that a row may call.
const SKILLS: &[&str] = &["green", "black", "white"];

fn no_more_calls_run_unless_reported(source: Host) {
    let mut faults = Faults::default();
    for (name, scene) in Scene::all(source) {
        play(&format!("{name}, at home"), source, source, &scene, &project(source, &scene), &mut faults);

        let (sandbox, target) = (project(source, &scene), source.other());
        let report = migrate(&sandbox, target);
        for (row_name, row) in scene.rows.iter().filter(|(_, row)| row.unreported.is_none()) {
            for call in row.calls.iter().filter(|call| call.runs_only_when_converted()) {
                let message = format!("{name}, {row_name}, {call}: runs only in {target}, without a warning");
                faults.require(row.is_warned_of(&report, source, &sandbox), message);
            }
        }
        play(&format!("{name}, converted"), source, target, &scene, &sandbox, &mut faults);
    }
    faults.finish();
}

fn project(source: Host, scene: &Scene) -> Sandbox {
    let sandbox = Sandbox::new();
    scene.write_settings(source, &sandbox);
    let own = sandbox.project.join(folder(source));
    let mode = json!({ source.pick("permissionMode", "approvalMode"): "default" });
    write_agent(&own.join("agents"), "clerk", &if scene.agent_has_no_mode { json!({}) } else { mode });
    for name in SKILLS {
        let page = format!("---\nname: {name}\ndescription: Knows a tea.\n---\n{FILE_CONTENT}\n");
        write(own.join(format!("skills/{name}/SKILL.md")), page);
    }
    sandbox
}

/// Has one agent make all the calls of a scene, and compares what came of them with the table.
fn play(subject: &str, source: Host, host: Host, scene: &Scene, sandbox: &Sandbox, faults: &mut Faults) {
    let calls = scene.rows.iter().flat_map(|(name, row)| row.calls.iter().map(move |call| (name, call)));
    let mark = |index: usize| format!("mark_{index}_");
    let job = calls.clone().enumerate().fold(Job::new("clerk"), |job, (index, (_, call))| {
        let (tool, input) = call.prepare(&mark(index), "db", host, sandbox);
        job.call(&tool, input)
    });
    let transcript = session(host, scene, sandbox).run(&[job]);

    let (run, is_converted) = (&transcript.runs[0], host != source);
    if let Some(modes) = &scene.starts_in {
        faults.compare(format!("{subject}, the mode"), &modes[usize::from(is_converted)], &transcript.mode);
    }
    for (index, (row, call)) in calls.enumerate() {
        // Otherwise a call that was never made would pass for a stopped one.
        let Some(news) = run.news.get(index + 1) else {
            return faults.require(false, format!("{subject}: the agent ended before {call}: {}", run.outcome));
        };
        let fault = call.fault(&mark(index), news, is_converted, sandbox);
        let message =
            format!("{subject}, {row}, {call}: {}; the model got {news:.300?}", fault.as_deref().unwrap_or(""));
        faults.require(fault.is_none(), message);
    }
}

fn session<'a>(host: Host, scene: &Scene, sandbox: &'a Sandbox) -> Session<'a> {
    let servers = json!({ "mcpServers": { "db": server(&["query", "drop"]) } }).to_string();
    let session = Session::new(host, sandbox).args(&["--mcp-config", &servers]);
    let session = if host == Host::Claude && scene.untrusted { session } else { session.trusted() };
    match (host, scene.approved) {
        // Claude Code's mode that approves everything is closed to root, which a host runs as here.
        (Host::Claude, true) => session.args(&["--allowedTools", "Bash,Read,Write,Edit,Skill,mcp__db"]),
        (Host::Claude, false) => session.mode_from_settings(),
        (_, true) => session,
        (_, false) => session.mode_from_settings().background(),
    }
}
