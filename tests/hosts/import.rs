//! Claude Code plugins, through `agentconv import`, as extensions of the real Qwen Code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::corpus;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, text, write, write_agent};
use crate::session::{Job, Run, Session};

/// The abilities that both hosts give in a plain setup, and the tools of either that give them.
const ABILITIES: &[(&str, &[&str])] = &[
    ("read", &["Read", "read_file"]),
    ("write", &["Write", "write_file"]),
    ("edit", &["Edit", "edit"]),
    ("notebook", &["NotebookEdit", "notebook_edit"]),
    ("shell", &["Bash", "Monitor", "run_shell_command", "monitor"]),
    ("glob", &["Glob", "glob"]),
    ("grep", &["Grep", "grep_search"]),
    ("fetch", &["WebFetch", "web_fetch"]),
    ("delegate", &["Agent", "agent"]),
    ("skill", &["Skill", "skill"]),
];

fn abilities(run: &Run) -> BTreeSet<String> {
    let has_any = |tools: &[&str]| tools.iter().any(|&tool| run.tools.contains(tool));
    let held = ABILITIES.iter().filter(|(_, tools)| has_any(tools));
    held.map(|&(ability, _)| ability.to_owned()).collect()
}

pub fn import_and_install(sandbox: &Sandbox, plugin: &Path) {
    let extension = sandbox.root.join("extension");
    sandbox.agentconv(&["import", text(plugin), "-o", text(&extension)]);
    let install = ["extensions", "install", text(&extension), "--consent"];
    Session::command(Host::Qwen, sandbox, &install);
    // The installed copy must not lean on the folder that it came from.
    fs::remove_dir_all(extension).unwrap();
}

/// Writes a plugin with one of everything. Its hook appends to `hook.log` in the project.
fn write_teahouse(sandbox: &Sandbox) -> PathBuf {
    let plugin = sandbox.root.join("teahouse");
    let add = |path: &str, content: &str| write(plugin.join(path), content);
    add(".claude-plugin/plugin.json", r#"{"name": "teahouse"}"#);
    add("commands/order.md", "---\ndescription: Orders tea.\nargument-hint: [tea]\n---\nBring <$ARGUMENTS> at once.\n");
    add("skills/brewing/SKILL.md", "---\ndescription: Knows how long a leaf steeps.\n---\nWait three minutes.\n");

    let command = r#"sh "${CLAUDE_PLUGIN_ROOT}/scripts/log.sh""#;
    let group = json!({ "matcher": "^Read$", "hooks": [{ "type": "command", "command": command }] });
    let hooks = json!({ "hooks": { "PreToolUse": [group] } });
    add("hooks/hooks.json", &hooks.to_string());
    add("scripts/log.sh", r#"echo fired >>"$CLAUDE_PROJECT_DIR/hook.log""#);

    let args = ["${CLAUDE_PLUGIN_ROOT}/scripts/server.mjs", "boil", "drain"];
    let servers = json!({ "mcpServers": { "kettle": { "command": "node", "args": args } } });
    add(".mcp.json", &servers.to_string());
    add("scripts/server.mjs", include_str!("driver/server.mjs"));

    let tools = json!({ "tools": "Read, Glob, mcp__plugin_teahouse_kettle__boil" });
    write_agent(&plugin.join("agents/staff"), "brewer", &tools);
    write_agent(&plugin.join("agents"), "guest", &json!({ "tools": "Glob" }));
    plugin
}

/// Uses every part of the teahouse, however the host came by it.
fn visit_teahouse(host: Host, sandbox: &Sandbox, args: &[&str]) {
    let menu = sandbox.project.join("menu.txt");
    write(&menu, "Oolong");
    let brewer = Job::new(host.pick("teahouse:staff:brewer", "brewer"))
        .call(host.read_tool(), json!({ "file_path": menu }))
        .call(host.pick("Glob", "glob"), json!({ "pattern": "*.txt" }));
    let guest = Job::new(host.pick("teahouse:guest", "guest"));
    let prompt = host.pick("/teahouse:order green tea", "/order green tea");
    let session = Session::new(host, sandbox).trusted().args(args);
    let transcript = session.prompt(prompt).run(&[brewer, guest]);

    let mut faults = Faults::default();
    let parent = &transcript.parent;
    let has_arguments = parent.text.contains("Bring <green tea ");
    faults.compare(format!("{host}, command arguments"), true, has_arguments);
    let is_listed = parent.text.contains("Knows how long a leaf steeps.");
    faults.compare(format!("{host}, skill is listed"), true, is_listed);
    // One line: the hook is there once, and its matcher keeps it from the agent's other call.
    let log = fs::read_to_string(sandbox.project.join("hook.log")).unwrap_or_default();
    faults.compare(format!("{host}, hook's log"), "fired\n", &log);

    for (run, expected) in transcript.runs.iter().zip([&["boil"][..], &[]]) {
        faults.require(run.started(), format!("{host}: {}", run.outcome));
        // The importer is free to choose the server's name.
        let from_server = run.tools.iter().filter_map(|it| it.rsplit_once("__"));
        let tools: Vec<_> = from_server.map(|(_, tool)| tool).collect();
        faults.compare(format!("{host}, server's tools"), expected, &tools);
    }
    faults.finish();
}

#[test]
#[ignore = "needs the real hosts"]
fn every_part_of_a_plugin_works_as_an_extension() {
    let before = Sandbox::new();
    let plugin = write_teahouse(&before);
    visit_teahouse(Host::Claude, &before, &["--plugin-dir", text(&plugin)]);

    let after = Sandbox::new();
    import_and_install(&after, &plugin);
    drop(before);
    visit_teahouse(Host::Qwen, &after, &[]);
}

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn the_agents_of_corpus_plugins_keep_their_abilities() {
    let root = corpus::folder("plugins");
    let mut faults = Faults::default();
    for file in files_below(&root) {
        if !file.ends_with(".claude-plugin/plugin.json") {
            continue;
        }
        let plugin = root.join(file.ancestors().nth(2).unwrap());
        let sandbox = Sandbox::new();
        let claude = Session::new(Host::Claude, &sandbox).args(&["--plugin-dir", text(&plugin)]);
        let mut before = claude.dispatch(claude.agents().iter().filter(|it| it.contains(':')));
        before.retain(|_, run| run.started());

        import_and_install(&sandbox, &plugin);
        let bare = |name: &String| name.rsplit(':').next().unwrap().to_owned();
        let after = Session::new(Host::Qwen, &sandbox).dispatch(before.keys().map(bare));
        for (name, source) in &before {
            let target = &after[&bare(name)];
            faults.require(target.started(), format!("{name}: {}", target.outcome));
            faults.compare_sets(name, &abilities(source), &abilities(target));
        }
    }
    faults.finish();
}

#[test]
#[ignore = "needs the real hosts"]
fn a_pattern_for_the_server_still_matches_its_tools() {
    let sandbox = Sandbox::new();
    let plugin = write_teahouse(&sandbox);
    let handler = json!({ "type": "command", "command": "echo too hot >&2; exit 2" });
    let group = json!({ "matcher": "mcp__plugin_teahouse_(kettle|urn)__boil", "hooks": [handler] });
    write(plugin.join("hooks/hooks.json"), json!({ "PreToolUse": [group] }).to_string());
    import_and_install(&sandbox, &plugin);
    let job = Job::new("brewer").call("mcp__kettle__boil", json!({}));
    let transcript = Session::new(Host::Qwen, &sandbox).trusted().run(&[job]);
    let results = &transcript.runs[0].results;
    assert!(results.concat().contains("too hot"), "{results:?}");
}

#[test]
#[ignore = "needs the real hosts"]
fn a_plugins_command_can_deny_a_tool() {
    for (key, is_offered) in [("other", true), ("disallowed-tools", false), ("disallowedTools", false)] {
        let sandbox = Sandbox::new();
        let plugin = write_teahouse(&sandbox);
        write(plugin.join("commands/order.md"), format!("---\n{key}: Read\n---\nBring tea.\n"));
        let session = Session::new(Host::Claude, &sandbox).trusted().args(&["--plugin-dir", text(&plugin)]);
        let transcript = session.prompt("/teahouse:order").run(&[Job::new("teahouse:staff:brewer")]);
        assert_eq!(transcript.runs[0].tools.contains("Read"), is_offered, "{key}");
    }
}

#[test]
#[ignore = "needs the real hosts"]
fn a_skill_that_is_hidden_from_the_model_stays_so() {
    let words = ["true", "Yes", "on", "1", "no", "maybe"];
    let listed = |session: Session| {
        let parent = session.trusted().run(&[]).parent;
        Vec::from_iter(words.into_iter().filter(|word| parent.text.contains(&format!("Flagged {word}."))))
    };
    let (before, after) = (Sandbox::new(), Sandbox::new());
    let plugin = write_teahouse(&before);
    for (number, word) in words.iter().enumerate() {
        let page = format!("---\ndescription: Flagged {word}.\ndisable-model-invocation: {word}\n---\nWait.\n");
        write(plugin.join(format!("skills/skill-{number}/SKILL.md")), page);
    }
    assert_eq!(listed(Session::new(Host::Claude, &before).args(&["--plugin-dir", text(&plugin)])), ["no", "maybe"]);
    import_and_install(&after, &plugin);
    assert_eq!(listed(Session::new(Host::Qwen, &after)), ["no", "maybe"]);
}
