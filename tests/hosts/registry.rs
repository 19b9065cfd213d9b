//! `agentconv list`, `agentconv show` and `claude-json`, against what the hosts load and offer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::corpus::{self, Corpus};
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, agent_text, files_below, text, write};
use crate::session::{Run, Session};

for_each_host!("needs the real hosts":
    list_names_the_winners_of_clashes,
    list_follows_a_moved_user_folder,
);
for_each_host!("needs the real hosts and the corpus":
    list_names_the_corpus_agents_that_load,
    show_names_the_tools_on_offer,
);

#[derive(Deserialize)]
struct List {
    agents: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    level: String,
    path: Option<PathBuf>,
    state: String,
}

#[derive(Deserialize)]
struct Tools {
    granted: BTreeSet<String>,
    conditional: BTreeSet<String>,
}

/// Checks that `list` names each of the host's agents once, and no others. Returns those entries.
fn check_list(faults: &mut Faults, host: Host, sandbox: &Sandbox, args: &[&str]) -> Vec<Entry> {
    let List { mut agents } = sandbox.report(&[&["list", "--host", host.id()], args].concat());
    agents.retain(|entry| entry.state == "loaded");
    let names: BTreeSet<_> = agents.iter().map(|entry| entry.name.clone()).collect();
    faults.require(names.len() == agents.len(), "a name is loaded twice");
    let loaded = Session::new(host, sandbox).args(args).agents();
    faults.compare_sets("the loaded agents", &names, &loaded);
    agents
}

fn check_show(faults: &mut Faults, host: Host, sandbox: &Sandbox, agent: &str, run: &Run) {
    let report: Value = sandbox.report(&["show", agent, "--host", host.id()]);
    let tools = Tools::deserialize(&report["agent"]["tools"]);
    let tools = tools.unwrap_or_else(|error| panic!("show {agent}: {error}"));
    let sure = &run.tools - &(&tools.conditional - &tools.granted);
    faults.compare_sets(format!("show {agent}"), &tools.granted, &sure);
}

/// A prompt by which the model can tell which definition the host chose.
fn signed(level: &str, place: &Path) -> String {
    format!("<<signed {level} {}>>", place.display())
}

fn write_signed(host: Host, level: &str, folder: &Path, names: &[&str]) {
    // The tools differ as well, so that `show` has to find the right file.
    let tool = match level {
        "project" => host.write_tool(),
        _ => host.read_tool(),
    };
    for name in names {
        let content = agent_text(name, &json!({ "tools": [tool] }), &signed(level, folder));
        write(folder.join(format!("{name}.md")), content);
    }
}

/// Checks the names, and that each agent runs from the level and the file that `list` gives.
fn check_winners(host: Host, sandbox: &Sandbox, args: &[&str]) {
    let mut faults = Faults::default();
    let mut entries = check_list(&mut faults, host, sandbox, args);
    // Some of the hosts' own agents start other programs.
    entries.retain(|entry| entry.level != "built-in" || entry.name == "Explore");
    let session = Session::new(host, sandbox).args(args);
    let runs = session.dispatch(entries.iter().map(|entry| &entry.name));
    for Entry { name, level, path, .. } in &entries {
        let run = &runs[name];
        let after_mark = run.system.split_once("<<signed ").map(|(_, rest)| rest);
        let signature = after_mark.and_then(|rest| Some(rest.split_once(">>")?.0));
        let signature = signature.unwrap_or("built-in");
        faults.require(run.started(), format!("{name}: {}", run.outcome));
        let chosen = signature.split(' ').next().unwrap();
        faults.compare(format!("{name}, level"), level.as_str(), chosen);
        if ["built-in", "flag"].contains(&chosen) {
            continue;
        }
        let content = path.as_ref().map(|it| fs::read_to_string(sandbox.cwd.join(it)));
        let is_source = matches!(content, Some(Ok(it)) if it.contains(&format!("<<signed {signature}>>")));
        let message = format!("{name}: listed from {path:?}, and runs from {signature}");
        faults.require(is_source, message);
        if chosen != "plugin" {
            check_show(&mut faults, host, sandbox, name, run);
        }
    }
    faults.finish();
}

/// Installs one plugin for the user, one for the project, and one that is then disabled.
fn install_plugins(sandbox: &Sandbox) {
    let market = sandbox.root.join("market");
    let names = ["enabled", "disabled", "scoped"];
    for name in names {
        write_plugin(&market.join(name), name);
    }
    let plugins = names.map(|name| json!({ "name": name, "source": format!("./{name}") }));
    let manifest = json!({ "name": "market", "owner": { "name": "test" }, "plugins": plugins });
    write(market.join(".claude-plugin/marketplace.json"), manifest.to_string());
    for args in [
        &["plugin", "marketplace", "add", text(&market)][..],
        &["plugin", "install", "enabled@market"],
        &["plugin", "install", "scoped@market", "--scope", "project"],
        &["plugin", "install", "disabled@market"],
        &["plugin", "disable", "disabled@market"],
    ] {
        Session::command(Host::Claude, sandbox, args);
    }
}

fn write_plugin(folder: &Path, name: &str) {
    let manifest = json!({ "name": name, "version": "1.0.0" });
    write(folder.join(".claude-plugin/plugin.json"), manifest.to_string());
    write_signed(Host::Claude, "plugin", &folder.join("agents"), &["everywhere"]);
    write_signed(Host::Claude, "plugin", &folder.join("agents/sub"), &["deep"]);
}

/// Installs one extension, links one, and disables one for the user and one for the project.
fn install_extensions(sandbox: &Sandbox) {
    let qwen = |args: &[&str]| {
        Session::command(Host::Qwen, sandbox, &[&["extensions"], args].concat());
    };
    for name in ["enabled", "linked", "disabled", "disabled-here"] {
        let folder = sandbox.root.join(format!("{name}-source"));
        write(folder.join("qwen-extension.json"), json!({ "name": name }).to_string());
        let agents = ["everywhere", "user-only", &format!("from-{name}")];
        write_signed(Host::Qwen, "extension", &folder.join("agents"), &agents);
        match name {
            "linked" => qwen(&["link", text(&folder)]),
            _ => qwen(&["install", text(&folder), "--consent"]),
        }
    }
    qwen(&["disable", "disabled"]);
    qwen(&["disable", "disabled-here", "--scope", "workspace"]);
}

fn list_names_the_winners_of_clashes(host: Host) {
    let mut sandbox = Sandbox::new();
    sandbox.cwd = sandbox.project.join("inner");
    let user = sandbox.home.join(host.agents());
    let outer = sandbox.project.join(host.agents());
    let inner = sandbox.cwd.join(host.agents());
    let add = |level, folder: &Path, names: &[&str]| write_signed(host, level, folder, names);
    add("user", &user, &["everywhere", "user-only", "user-outer", "broken", "flagged"]);
    add("project", &outer, &["everywhere", "outer-only", "user-outer"]);
    add("project", &inner, &["everywhere", "flagged", "Explore"]);
    add("project", &inner.join("sub"), &["in-subfolder"]);
    add("project", &sandbox.cwd.join("child").join(host.agents()), &["in-child"]);
    // A file that the host skips must not hide the user's agent of that name.
    write(inner.join("broken.md"), "---\nname: broken\n---\nIt has no description.\n");

    if host == Host::Qwen {
        install_extensions(&sandbox);
        return check_winners(host, &sandbox, &[]);
    }
    install_plugins(&sandbox);
    let (flag, plugin) = (sandbox.root.join("flag.json"), sandbox.root.join("loose"));
    let agent = json!({ "description": "Comes from a flag.", "prompt": signed("flag", &flag) });
    write(&flag, json!({ "flagged": agent, "flag-only": agent }).to_string());
    write_plugin(&plugin, "unpacked");
    let args = ["--agents", text(&flag), "--plugin-dir", text(&plugin)];
    check_winners(host, &sandbox, &args);
    // The plugin was enabled for the inner folder, and the project above it does not get it.
    sandbox.cwd = sandbox.project.clone();
    check_winners(host, &sandbox, &[]);
}

fn list_follows_a_moved_user_folder(host: Host) {
    let mut sandbox = Sandbox::new();
    let moved = sandbox.root.join("moved");
    write_signed(host, "user", &moved.join("agents"), &["both", "moved"]);
    write_signed(host, "user", &sandbox.home.join(host.agents()), &["both", "left"]);
    sandbox.env = vec![(host.pick("CLAUDE_CONFIG_DIR", "QWEN_HOME"), moved)];
    check_winners(host, &sandbox, &[]);
}

fn list_names_the_corpus_agents_that_load(host: Host) {
    // Unlike `Corpus`, this copy keeps the names that files share. Nothing is dispatched.
    let (sandbox, source) = (Sandbox::new(), corpus::folder(host.id()));
    for path in files_below(&source) {
        let copy = host.pick(text(&path).to_owned(), text(&path).replace('/', "-"));
        let content = fs::read(source.join(&path)).unwrap();
        write(sandbox.project.join(host.agents()).join(copy), content);
    }
    let mut faults = Faults::default();
    let entries = check_list(&mut faults, host, &sandbox, &[]);
    let has_files = entries.iter().any(|entry| entry.level == "project");
    faults.require(has_files, "no agent of the corpus is loaded");
    faults.finish();
}

fn show_names_the_tools_on_offer(host: Host) {
    let corpus = Corpus::copy(host);
    let mut faults = Faults::default();
    for (name, run) in Corpus::baseline(host).iter().filter(|(_, it)| it.started()) {
        let file = text(corpus.file_of(name));
        check_show(&mut faults, host, &corpus.sandbox, file, run);
    }
    faults.finish();
}

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn claude_code_accepts_the_corpus_as_claude_json() {
    let corpus = Corpus::copy(Host::Claude);
    let args = ["convert", "--from", "claude", "--to", "claude-json", text(&corpus.folder)];
    let output = corpus.sandbox.agentconv_batch(&args);
    let object: BTreeMap<String, Value> = serde_json::from_str(&output).unwrap();
    let sandbox = Sandbox::new();
    let file = sandbox.root.join("agents.json");
    write(&file, output);
    // One bad definition makes the host exit, and its message names the definition.
    let session = Session::new(Host::Claude, &sandbox).args(&["--agents", text(&file)]);
    let loaded = session.agents();

    let mut faults = Faults::default();
    let before = Corpus::baseline(Host::Claude);
    let running = before.keys().filter(|name| before[*name].started());
    for name in object.keys().chain(running.clone()).collect::<BTreeSet<_>>() {
        faults.compare(format!("{name}, loads"), true, loaded.contains(name));
    }
    for (name, run) in session.dispatch(running) {
        let old = &before[&name];
        faults.compare(format!("{name}, model"), &old.model, &run.model);
        faults.compare_sets(format!("{name}, tools"), &old.tools, &run.tools);
    }
    faults.finish();
}
