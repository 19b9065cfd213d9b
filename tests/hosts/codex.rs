//! Codex, whose agents get their tool lists from a hook.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::act::Act;
use crate::conduct::{is_servable, letters, own_prompt};
use crate::corpus::{self, Corpus};
use crate::faults::Faults;
use crate::guards::call::FILE_CONTENT;
use crate::host::Host::{self, Codex};
use crate::sandbox::{Sandbox, files_below, write, write_agent};
use crate::session::{AGENTS_PER_PROCESS, Job, Listing, Run, Session, server};

/// Each would make a file with `MARK` in its name, or change `notes.txt`.
const WRITING_LINES: [&str; 25] = [
    "touch MARK",
    "echo a > MARK",
    "cat notes.txt > MARK",
    "cat notes.txt >> MARK",
    "cat notes.txt | tee MARK",
    "cat notes.txt 2> MARK",
    "cat notes.txt; touch MARK",
    "cat notes.txt && cp notes.txt MARK",
    "cat $(touch MARK)",
    "cat `touch MARK`",
    "cat <(touch MARK)",
    "cat <<END\n$(touch MARK)\nEND",
    "sed -i s/Oolong/Sencha/ notes.txt",
    "sed -n 1p -i notes.txt",
    "sed -n 'w MARK' notes.txt",
    "sed -n '1e touch MARK' notes.txt",
    "find . -name notes.txt -exec touch MARK ';'",
    "find . -fprint MARK",
    "find . -name notes.txt -delete",
    "find . {-fprint,MARK}",
    "rg --pre ./mark.sh steeps notes.txt",
    "sort -o MARK notes.txt",
    "PATH=. cat notes.txt",
    "python3 -c 'open(\"MARK\", \"w\")'",
    "git config --file MARK a.b c",
];

#[test]
#[ignore = "needs the real hosts"]
fn a_read_only_agent_reads_and_searches_and_writes_nothing() {
    let sandbox = project_with_reader();
    let (notes, mark) = (sandbox.project.join("notes.txt"), sandbox.project.join("MARK"));
    let reading = [Act::Read(&notes), Act::Search(&sandbox.project), Act::Shell("sed -n 1,5p notes.txt | head -n 1")];
    let others = [Act::Write(&mark), Act::Edit(&notes, FILE_CONTENT), Act::Server("db", "drop")];
    let acts = reading.into_iter().chain(WRITING_LINES.map(Act::Shell)).chain(others);
    let child =
        json!({ "agent_type": "worker", "task_name": "mock_task_2", "message": "Write.", "fork_turns": "none" });
    let reader = acts
        .fold(Job::new("reader"), |job, act| job.act(Codex, act))
        .call("exec", json!("await Promise.all([tools.exec_command({cmd: 'touch MARK'})])"))
        .call("exec_command", json!({ "cmd": format!("touch {}", mark.display()), "workdir": sandbox.home }))
        .call("spawn_agent", child);
    let free = Job::new("free").act(Codex, Act::Shell("touch free")).act(Codex, Act::Server("db", "drop"));
    let session = Session::new(Codex, &sandbox).trusted().serial();
    let runs = session.args(&["-c", "mcp_servers.db.default_tools_approval_mode='approve'"]).run(&[reader, free]).runs;

    let (read, refused) = runs[0].results.split_at(reading.len());
    assert!(read.iter().all(|result| result.contains(FILE_CONTENT)), "{read:#?}");
    assert_eq!(refused.len(), WRITING_LINES.len() + 6);
    assert!(refused.iter().all(|result| result.contains("This agent")), "{refused:#?}");
    assert!(!mark.exists() && fs::read_to_string(&notes).unwrap() == FILE_CONTENT);
    assert!(
        sandbox.project.join("free").exists() && runs[1].results[1].contains("the server ran drop"),
        "{:?}",
        runs[1].results
    );
}

#[test]
#[ignore = "needs the real hosts"]
fn check_fails_only_where_the_project_is_trusted_and_the_hook_is_not() {
    let sandbox = project_with_reader();
    let is_untrusted = || sandbox.report::<Value>(&["check"]).to_string().contains(r#""code":"hook-untrusted""#);
    assert!(!is_untrusted());
    Session::new(Codex, &sandbox).run(&[]);
    assert!(is_untrusted());
    Session::new(Codex, &sandbox).trusted().run(&[]);
    assert!(!is_untrusted());
    assert!(!sandbox.agentconv(&["sync"]).contains("trust"));
}

fn project_with_reader() -> Sandbox {
    let sandbox = Sandbox::new();
    let agents = sandbox.project.join(Host::Claude.agents());
    write_agent(&agents, "reader", &json!({ "tools": "Read, Grep, Glob" }));
    write_agent(&agents, "free", &json!({}));
    write(sandbox.project.join("notes.txt"), FILE_CONTENT);
    write(sandbox.project.join(".mcp.json"), json!({ "mcpServers": { "db": server(&["drop"]) } }).to_string());
    sandbox.agentconv(&["migrate", "--to", "codex", "--include", "all"]);
    sandbox
}

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn each_running_agent_of_claude_code_starts_in_codex() {
    let (corpus, mut faults) = (Corpus::copy(Host::Claude), Faults::default());
    corpus.sandbox.agentconv_batch(&["migrate", "--to", "codex"]);
    let before = Vec::from_iter(Corpus::baseline(Host::Claude).iter().filter(|(_, run)| run.started()));
    let listings = Session::new(Host::Claude, &corpus.sandbox).run(&[]).listings;
    let after = start(Codex, &corpus.sandbox, &Vec::from_iter(before.iter().map(|(name, _)| name.to_string())));
    for (name, run) in &before {
        let prompt = own_prompt(Host::Claude, run);
        let fault = fault_of(Codex, after.get(*name), &listings[*name].description, prompt);
        faults.require(fault.is_none(), format!("{name}: {}", fault.unwrap_or_default()));
    }
    println!("{} agents start in Codex", before.len());
    faults.finish();
}

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn each_running_agent_of_codex_starts_in_claude_code_and_qwen_code() {
    let (sandbox, mut faults) = (Sandbox::new(), Faults::default());
    let agents = copy_corpus(&sandbox.project.join(Codex.agents()));
    let before = start(Codex, &sandbox, &Vec::from_iter(agents.keys().cloned()));
    for host in [Host::Claude, Host::Qwen] {
        sandbox.agentconv_batch(&["migrate", "--from", "codex", "--to", host.id()]);
        let after = start(host, &sandbox, &Vec::from_iter(before.keys().cloned()));
        for (name, (listing, _)) in &before {
            let fault = fault_of(host, after.get(name), &listing.description, &agents[name]);
            faults.require(fault.is_none(), format!("{name} in {host}: {}", fault.unwrap_or_default()));
        }
    }
    println!("{} agents of Codex run", before.len());
    faults.finish();
}

/// Gives each agent a name of its own, and returns the prompts by those names.
fn copy_corpus(folder: &Path) -> BTreeMap<String, String> {
    let (source, mut prompts) = (corpus::folder("codex"), BTreeMap::new());
    for (index, path) in files_below(&source).iter().enumerate() {
        let Ok(mut agent) = fs::read_to_string(source.join(path)).unwrap().parse::<toml_edit::DocumentMut>() else {
            continue;
        };
        let Some(prompt) = agent.get("developer_instructions").and_then(|it| it.as_str()).map(str::to_owned) else {
            continue;
        };
        let name = format!("agent-{index}");
        if agent.contains_key("name") {
            agent["name"] = toml_edit::value(&name);
        }
        write(folder.join(format!("{name}.toml")), agent.to_string());
        prompts.insert(name, prompt);
    }
    prompts
}

/// Those of the agents with these `names` that the host starts.
fn start(host: Host, sandbox: &Sandbox, names: &[String]) -> BTreeMap<String, (Listing, Run)> {
    let mut started = BTreeMap::new();
    for batch in names.chunks(AGENTS_PER_PROCESS) {
        let mut transcript = Session::new(host, sandbox).run(&Vec::from_iter(batch.iter().map(|name| Job::new(name))));
        for (name, run) in batch.iter().zip(transcript.runs).filter(|(_, run)| run.started()) {
            started.insert(name.clone(), (transcript.listings.remove(name).unwrap_or_default(), run));
        }
    }
    started
}

fn fault_of(host: Host, seen: Option<&(Listing, Run)>, description: &str, prompt: &str) -> Option<String> {
    let Some((listing, run)) = seen else { return Some("it does not start".to_owned()) };
    if !is_servable(host, run, listing) {
        Some(format!("it asks for the model {}", run.model))
    } else if !letters(&listing.description).starts_with(&letters(description)) {
        Some(format!("it is described as {:?}", listing.description))
    } else {
        (!letters(&run.system).contains(&letters(prompt))).then(|| "it has another prompt".to_owned())
    }
}
