//! A package with one of each part, which must do the same in both hosts. A test is named for the source.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::install;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, text, write, write_agent};
use crate::session::{Job, Run, Session};

for_each_host!("needs the real hosts": every_part_does_its_job);

/// Plain text in Qwen Code, which Claude Code would fill in.
const PRICES: &str = "It costs $1 or $10, whatever $ARGUMENTS say.";
const CONTEXT: &str = "The teahouse closes at six.";

fn every_part_does_its_job(source: Host) {
    let (mut faults, target) = (Faults::default(), source.other());
    let before = sandbox_with_spaces();
    let package = write_teahouse(source, &before);
    visit(source, source, &before, &package, &mut faults);

    let after = sandbox_with_spaces();
    let result = after.root.join("new teahouse");
    after.agentconv(&["import", text(&package), "--to", target.id(), "-o", text(&result)]);
    // The result must not lean on the folder that it came from.
    drop(before);
    visit(source, target, &after, &result, &mut faults);
    faults.finish();
}

/// Qwen Code installs an extension below the home folder.
fn sandbox_with_spaces() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.home = sandbox.root.join("my home");
    fs::create_dir(&sandbox.home).unwrap();
    sandbox
}

fn write_teahouse(host: Host, sandbox: &Sandbox) -> PathBuf {
    let package = sandbox.root.join("old teahouse");
    write_prompts(host, &package);
    write_scripts(host, &package);

    let root = host.pick("${CLAUDE_PLUGIN_ROOT}", "${extensionPath}");
    let handler = json!({ "type": "command", "command": format!("sh \"{root}/scripts/guard.sh\"") });
    let guarded = [
        host.pick("Bash", "run_shell_command"),
        host.pick("mcp__plugin_teahouse_(kettle|urn)__drain", "mcp__kettle__drain"),
    ];
    let hooks = json!({ "PreToolUse": guarded.map(|matcher| json!({ "matcher": matcher, "hooks": [handler] })) });
    let mut kettle = json!({ "command": "sh", "args": [format!("{root}/scripts/kettle.sh")] });
    match host {
        Host::Claude => {
            write(package.join(".claude-plugin/plugin.json"), r#"{"name": "teahouse"}"#);
            write(package.join("hooks/hooks.json"), json!({ "hooks": hooks }).to_string());
            write(package.join(".mcp.json"), json!({ "mcpServers": { "kettle": kettle } }).to_string());
        }
        _ => {
            (kettle["cwd"], kettle["env"]) = (root.into(), json!({ "PROJECT": "${workspacePath}", "CUPS": 2 }));
            let manifest =
                json!({ "name": "teahouse", "version": "1.0.0", "hooks": hooks, "mcpServers": { "kettle": kettle } });
            write(package.join("qwen-extension.json"), manifest.to_string());
            // It is longer than what Claude Code takes from one hook.
            write(package.join("QWEN.md"), format!("{0}{CONTEXT}\n{0}", "Warm pots\n".repeat(999)));
        }
    }
    package
}

/// Each marks with `«»` what the model is to use.
fn write_prompts(host: Host, package: &Path) {
    let command = host.pick(
        "---\ndescription: Orders tea.\nargument-hint: [tea]\n---\nBring <$ARGUMENTS>. \
         It costs \\$1 or \\$10, whatever \\$ARGUMENTS say.\n\
         Today: !`sh \"${CLAUDE_PLUGIN_ROOT}/scripts/menu.sh\"`\nStart «subagent_type: teahouse:staff:brewer».\n",
        "description = 'Orders tea.'\nprompt = '''Bring <{{args}}>. It costs $1 or $10, whatever $ARGUMENTS say.\n\
         Today: !{sh ~/.qwen/extensions/teahouse/scripts/menu.sh}\nStart «subagent_type: brewer».'''\n",
    );
    write(package.join(host.pick("commands/order.md", "commands/order.toml")), command);

    let folder = host.pick("${CLAUDE_SKILL_DIR}", "$HOME/.qwen/extensions/teahouse/skills/brewing");
    let skill = format!(
        "---\nname: brewing\ndescription: Knows how long a leaf steeps.\n---\nRun «sh \"{folder}/steep.sh\"».\n"
    );
    write(package.join("skills/brewing/SKILL.md"), skill);

    let tools = host.pick(
        json!("Bash, mcp__plugin_teahouse_kettle__boil, mcp__plugin_teahouse_kettle__drain"),
        json!(["run_shell_command", "mcp__kettle__boil", "mcp__kettle__drain"]),
    );
    write_agent(&package.join(host.pick("agents/staff", "agents")), "brewer", &json!({ "tools": tools }));
    write_agent(&package.join("agents"), "guest", &json!({ "tools": [host.pick("Skill", "skill")] }));
}

fn write_scripts(host: Host, package: &Path) {
    // Qwen Code stops reading when a command ends, so on a busy machine its last words can be lost.
    write(package.join("scripts/menu.sh"), "echo Oolong is on the menu; sleep 1\n");
    write(package.join("skills/brewing/steep.sh"), "echo The leaves have steeped; sleep 1\n");

    // It knows only its own host's names, and logs each call, so that a hook that fires twice shows.
    let names = host.pick("Bash|mcp__plugin_teahouse_kettle__drain", "run_shell_command|mcp__kettle__drain");
    let project = host.pick("$CLAUDE_PROJECT_DIR", "$QWEN_PROJECT_DIR");
    let guard = format!(
        "echo fired >>\"{project}/guard.log\"\ngrep -E '\"({names})\"' | grep -qE 'danger|drain' || exit 0\n\
         echo 'too hot' >&2; exit 2\n"
    );
    write(package.join("scripts/guard.sh"), guard);

    // The server starts only if it finds its own folder and the project's.
    let (own, project) = host.pick(("$CLAUDE_PLUGIN_ROOT", "$CLAUDE_PROJECT_DIR"), (".", "$PROJECT"));
    let kettle = format!("test -d \"{project}/.git\" && exec node \"{own}/scripts/server.mjs\" boil drain descale\n");
    write(package.join("scripts/kettle.sh"), kettle);
    write(package.join("scripts/server.mjs"), include_str!("../driver/server.mjs"));
}

/// In a first session the model reads the command and the skill. In a second it does as they say.
fn visit(source: Host, host: Host, sandbox: &Sandbox, package: &Path, faults: &mut Faults) {
    let session = || {
        let args = ["--plugin-dir", text(package), "--allowedTools", "Bash,Skill,mcp__plugin_teahouse_kettle"];
        Session::new(host, sandbox).trusted().args(host.pick(&args, &[]))
    };
    if host == Host::Qwen {
        install(sandbox, package);
    }
    let guest = Job::new(host.pick("teahouse:guest", "guest"))
        .call(host.pick("Skill", "skill"), json!({ "skill": "teahouse:brewing" }));
    let typed =
        format!("{} a pot of green tea, and two cups, as hot as can be", host.pick("/teahouse:order", "/order"));
    let reading = session().prompt(&typed).run(&[guest]);
    let (parent, guest) = (&reading.parent, &reading.runs[0]);
    let agent = marked(&parent.text).trim_start_matches("subagent_type: ");
    let script = marked(guest.news.last().unwrap_or(&guest.outcome));

    let (shell, kettle) =
        (host.pick("Bash", "run_shell_command"), host.pick("mcp__plugin_teahouse_kettle", "mcp__kettle"));
    let brewer = Job::new(agent)
        .call(shell, json!({ "command": script }))
        .call(&format!("{kettle}__boil"), json!({}))
        .call(&format!("{kettle}__drain"), json!({}))
        .call(shell, json!({ "command": "touch danger" }));
    fs::remove_file(sandbox.project.join("guard.log")).ok();
    let brewer = &session().run(&[brewer]).runs[0];

    let hears = |turn: usize, text: &str| brewer.results.get(turn).is_some_and(|result| result.contains(text));
    let log = fs::read_to_string(sandbox.project.join("guard.log")).unwrap_or_default();
    let claims = [
        ("the command takes its arguments", parent.text.contains("Bring <a pot of green tea")),
        ("the command's plain text stays so", parent.text.contains(PRICES)),
        ("the command's script runs", parent.text.contains("Today: Oolong is on the menu")),
        ("the skill is on offer", parent.text.contains("Knows how long a leaf steeps.")),
        (
            "the context arrives",
            source == Host::Claude || [&parent.system, &parent.text].iter().any(|it| it.contains(CONTEXT)),
        ),
        ("the agent starts by the command's name for it", brewer.started()),
        (
            "each agent has its own tools of the server",
            server_tools(brewer) == ["boil", "drain"] && server_tools(guest).is_empty(),
        ),
        ("the skill's script runs", hears(0, "The leaves have steeped")),
        ("the server answers", hears(1, "the server ran boil")),
        ("the hook blocks the server's tool", hears(2, "too hot")),
        ("the hook blocks the shell", hears(3, "too hot") && !sandbox.project.join("danger").exists()),
        ("the hook fires once for each call that it matches", log.lines().count() == 3),
    ];
    for (claim, holds) in claims {
        let Run { results, outcome, .. } = brewer;
        faults.require(holds, format!("in {host}, not true that {claim}; {agent} got {results:?}, {outcome:.200}"));
    }
}

#[track_caller]
fn marked(text: &str) -> &str {
    let inside = text.split_once('«').and_then(|(_, rest)| rest.split_once('»'));
    inside.unwrap_or_else(|| panic!("the model was not told what to do: {text}")).0
}

fn server_tools(run: &Run) -> Vec<&str> {
    run.tools.iter().filter_map(|name| Some(name.rsplit_once("__")?.1)).collect()
}
