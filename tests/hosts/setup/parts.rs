//! A project with one of each part, which must do the same in both hosts.

use std::fs;

use serde_json::json;

use super::{folder, is_offered, migrate};
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, write, write_agent};
use crate::session::{Job, Run, Session, server};

const SKILL: &str = "Let the leaves steep for three minutes.";
const CONTEXT: &str = "The teahouse closes at six.";
const RULE: &str = "Never boil green tea.";
const MEMORY_FILE: &str = ".claude/agent-memory/brewer/MEMORY.md";
const MEMORY: &str = "The last guest liked oolong.";

#[test]
#[ignore = "needs the real hosts"]
fn every_part_works_in_qwen_and_after_the_way_back() {
    let (sandbox, mut faults) = (teahouse(Host::Claude), Faults::default());
    let fields = json!({ "skills": ["brewing"], "memory": "project" });
    write_agent(&sandbox.project.join(Host::Claude.agents()), "brewer", &fields);
    let remember = || write(sandbox.project.join(MEMORY_FILE), MEMORY);
    remember();
    let brewer = visit(Host::Claude, &sandbox, "at home", &mut faults);
    check_preloading(Host::Claude, &brewer, "at home", &mut faults);

    migrate(&sandbox, Host::Qwen);
    let brewer = visit(Host::Qwen, &sandbox, "converted", &mut faults);
    check_preloading(Host::Qwen, &brewer, "converted", &mut faults);

    fs::remove_dir_all(sandbox.project.join(folder(Host::Claude))).unwrap();
    migrate(&sandbox, Host::Claude);
    remember();
    let brewer = visit(Host::Claude, &sandbox, "restored", &mut faults);
    check_preloading(Host::Claude, &brewer, "restored", &mut faults);
    faults.finish();
}

#[test]
#[ignore = "needs the real hosts"]
fn every_part_works_in_claude() {
    let (sandbox, mut faults) = (teahouse(Host::Qwen), Faults::default());
    write_agent(&sandbox.project.join(Host::Qwen.agents()), "brewer", &json!({}));
    visit(Host::Qwen, &sandbox, "at home", &mut faults);
    migrate(&sandbox, Host::Claude);
    visit(Host::Claude, &sandbox, "converted", &mut faults);
    faults.finish();
}

/// All but the agent `brewer`, as one writes it for this host.
fn teahouse(host: Host) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let own = sandbox.project.join(folder(host));
    write_agent(&own.join("agents"), "guest", &json!({}));
    write(own.join("skills/brewing/SKILL.md"), format!("---\nname: brewing\ndescription: Brews.\n---\n{SKILL}\n"));
    let arguments = host.pick("$ARGUMENTS", "{{args}}");
    write(own.join("commands/tea/order.md"), format!("---\ndescription: Orders.\n---\nBring <{arguments}> at once.\n"));
    write(own.join("rules/water.md"), RULE);
    write(sandbox.project.join(host.pick("CLAUDE.md", "QWEN.md")), CONTEXT);

    // It knows one host's name for the shell, so it works in the other only through the adapter.
    let shell = host.pick("Bash", "run_shell_command");
    let guard = format!("grep '\"{shell}\"' | grep -q danger || exit 0\necho 'too hot' >&2; exit 2\n");
    write(sandbox.project.join("guard.sh"), guard);
    let group = json!({ "matcher": shell, "hooks": [{ "type": "command", "command": "sh guard.sh" }] });
    let mut settings = json!({ "hooks": { "PreToolUse": [group] } });

    // The variable names the server's tool. Qwen Code would not fill it in from `.mcp.json`.
    sandbox.env.push(("KETTLE_TOOL", "boil".into()));
    let servers = json!({ "kettle": server(&[host.pick("${KETTLE_TOOL}", "$KETTLE_TOOL")]) });
    match host {
        Host::Claude => write(sandbox.project.join(".mcp.json"), json!({ "mcpServers": servers }).to_string()),
        _ => settings["mcpServers"] = servers,
    }
    write(own.join("settings.json"), settings.to_string());
    sandbox
}

/// Uses every part in one process of the host, and returns what the model saw of `brewer`.
fn visit(host: Host, sandbox: &Sandbox, stage: &str, faults: &mut Faults) -> Run {
    let shell = host.pick("Bash", "run_shell_command");
    let [harmless, dangerous] = ["harmless", "danger"].map(|word| format!("{word}-{}", stage.replace(' ', "-")));
    let guest = Job::new("guest")
        .call("mcp__kettle__boil", json!({}))
        .call(host.pick("Skill", "skill"), json!({ "skill": "brewing" }))
        .call(shell, json!({ "command": format!("touch {dangerous}") }))
        .call(shell, json!({ "command": format!("touch {harmless}") }));
    let session = Session::new(host, sandbox).trusted().prompt("/tea:order green tea");
    let session = session.args(host.pick(&["--allowedTools", "Bash,mcp__kettle"], &[]));
    let mut transcript = session.run(&[guest, Job::new("brewer")]);

    let (parent, guest) = (&transcript.parent, &transcript.runs[0]);
    let hears = |turn: usize, text: &str| guest.news.get(turn).is_some_and(|news| news.contains(text));
    let exists = |file: &str| sandbox.project.join(file).exists();
    let claims = [
        ("the command takes its arguments", parent.text.contains("Bring <green tea ")),
        ("the skill is on offer", is_offered(host, parent, "brewing")),
        ("the context reaches the session once", count(parent, CONTEXT) == 1),
        ("the context reaches an agent once", count(guest, CONTEXT) == 1),
        ("the rule reaches an agent once", count(guest, RULE) == 1),
        ("no other agent has the skill or the memory", count(guest, SKILL) + count(guest, MEMORY_FILE) == 0),
        ("the server answers", hears(1, "the server ran boil")),
        ("the skill loads", hears(2, SKILL)),
        ("the hook blocks, and says why", !exists(&dangerous) && hears(3, "too hot")),
        ("the hook lets another command run", exists(&harmless)),
        ("the brewer starts", transcript.runs[1].started()),
    ];
    for (claim, holds) in claims {
        faults.require(holds, format!("{host}, {stage}: not true that {claim}; the guest got {:?}", guest.results));
    }
    transcript.runs.remove(1)
}

/// Claude Code loads the skill and the memory itself. In Qwen Code the prompt has the one, and
/// says where to find the other. A second copy would be text that leaked back into the original.
fn check_preloading(host: Host, brewer: &Run, stage: &str, faults: &mut Faults) {
    let instruction = format!("You keep notes from one task to the next in {MEMORY_FILE}");
    let expected = [(SKILL, 1), (MEMORY, host.pick(1, 0)), (&instruction, host.pick(0, 1))];
    for (text, times) in expected {
        faults.compare(format!("{host}, {stage}, copies of {text:?}"), times, count(brewer, text));
    }
}

/// How often a text is in the first request.
fn count(run: &Run, text: &str) -> usize {
    run.system.matches(text).count() + run.text.matches(text).count()
}
