//! A whole set-up, before and after `migrate --include all`. Where a test is named for a host,
//! that is the source.

mod enforced;
mod parts;
mod permissions;
mod projects;
mod rules;
mod whole;

use serde_json::Value;

use crate::host::Host;
use crate::sandbox::Sandbox;
use crate::session::Run;

/// The host's own folder, in a project or in the home folder.
fn folder(host: Host) -> &'static str {
    host.pick(".claude", ".qwen")
}

/// Moves everything from Claude Code, or else from Qwen Code, to `target`, and returns the report, which has no error.
#[track_caller]
fn migrate(sandbox: &Sandbox, target: Host) -> Value {
    let report: Value = sandbox.report(&["migrate", "--to", target.id(), "--include", "all"]);
    assert_eq!(report["summary"]["errors"], 0, "on the way to {target}: {report:#}");
    report
}

/// Whether a skill or a command is in the list from which the model chooses.
fn is_offered(host: Host, run: &Run, name: &str) -> bool {
    match host {
        // A list that grows too long loses descriptions.
        Host::Claude => [": ", "\n"].iter().any(|end| run.text.contains(&format!("\n- {name}{end}"))),
        _ => offers(host, run, name) > 0,
    }
}

/// How often that list has it.
fn offers(host: Host, run: &Run, name: &str) -> usize {
    let entry = match host {
        Host::Claude | Host::Codex => format!("\n- {name}: "),
        Host::Qwen => format!("<name>\n{name}\n</name>"),
        Host::Gemini | Host::OpenCode | Host::Copilot => format!("<name>{name}</name>"),
    };
    run.system.matches(&entry).count() + run.text.matches(&entry).count()
}
