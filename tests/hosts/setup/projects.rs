//! The set-ups of real projects, from `setups/` in the corpus. They are strangers' files, so a host
//! starts only in a copy that has lost everything that could run, and is never trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{folder, is_offered, migrate};
use crate::corpus;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, text, write};
use crate::session::{Session, Transcript};

for_each_further_host!("needs the real hosts and the corpus": a_further_host_has_what_the_source_has);

struct Project {
    name: String,
    source: Host,
    sandbox: Sandbox,
}

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn the_target_has_what_the_source_has() {
    let mut faults = Faults::default();
    let built_in = [Host::Claude, Host::Qwen].map(|host| Session::new(host, &Sandbox::new()).agents());
    for project in Project::all() {
        let (Project { name, source, sandbox }, target) = (&project, project.source.other());
        project.disarm();
        let before = Session::new(*source, sandbox).run(&[]);
        migrate(sandbox, target);
        let after = Session::new(target, sandbox).run(&[]);

        let names = project.skills_and_commands();
        let abilities = |host: Host, transcript: &Transcript| -> BTreeSet<String> {
            let agents = transcript.agents.difference(host.pick(&built_in[0], &built_in[1]));
            let typed = names.intersection(&transcript.commands);
            let offered = names.iter().filter(|name| is_offered(host, &transcript.parent, name));
            let agents = agents.map(|name| format!("agent {name}"));
            agents.chain(typed.map(|name| format!("/{name}"))).chain(offered.map(|it| format!("skill {it}"))).collect()
        };
        let expected = abilities(*source, &before);
        for kind in ["agent ", "/", "skill "] {
            faults.require(expected.iter().any(|it| it.starts_with(kind)), format!("{name} has no {kind}at home"));
        }
        faults.compare_sets(name, &expected, &abilities(target, &after));
    }
    faults.finish();
}

fn a_further_host_has_what_the_source_has(target: Host) {
    let mut faults = Faults::default();
    for project in Project::all() {
        let Project { name, source, sandbox } = &project;
        project.disarm();
        let before = Session::new(*source, sandbox).run(&[]);
        let built_in = Session::new(*source, &Sandbox::new()).agents();
        let report: Value =
            sandbox.report(&["migrate", "--from", source.id(), "--to", target.id(), "--include", "all"]);
        faults.compare(format!("{name}, errors"), &json!(0), &report["summary"]["errors"]);
        let after = Session::new(target, sandbox).run(&[]);

        for agent in before.agents.difference(&built_in) {
            let is_its = |new: &String| new.to_lowercase().starts_with(&agent.to_lowercase());
            faults.require(after.agents.iter().any(is_its), format!("{name} lacks the agent {agent}"));
        }
        let last_word = |name: &str| name.rsplit([':', '/']).next().unwrap().to_owned();
        let typed = BTreeSet::from_iter(after.commands.iter().map(|name| last_word(name)));
        for item in project.skills_and_commands().intersection(&before.commands) {
            // Gemini CLI lists no commands without a terminal.
            let file = sandbox.project.join(format!(".gemini/commands/{}.toml", item.replace(':', "/")));
            let is_there = typed.iter().any(|it| it.ends_with(&last_word(item))) || file.exists();
            faults.require(is_there || is_offered(target, &after.parent, item), format!("{name} lacks {item}"));
        }
    }
    faults.finish();
}

impl Project {
    fn all() -> Vec<Self> {
        let entries = fs::read_dir(corpus::folder("setups")).unwrap().map(|entry| entry.unwrap().path());
        entries.filter(|path| path.is_dir()).map(|path| Self::copy(&path)).collect()
    }

    /// The corpus spells `.x` as `dot-x`, and `X.md` as `X.md.txt`, so that no host loads it in place.
    fn copy(original: &Path) -> Self {
        let sandbox = Sandbox::new();
        for file in files_below(original) {
            let path = format!("/{}", text(&file)).replace("/dot-", "/.").replace(".md.txt", ".md");
            write(sandbox.project.join(&path[1..]), fs::read(original.join(file)).unwrap());
        }
        let source = if sandbox.project.join(folder(Host::Claude)).exists() { Host::Claude } else { Host::Qwen };
        Self { name: original.file_name().unwrap().display().to_string(), source, sandbox }
    }

    /// Removes hooks and servers, and every setting but the permissions.
    fn disarm(&self) {
        for (file, content) in self.contents() {
            let (path, name) = (self.sandbox.project.join(&file), text(&file));
            if name.ends_with(".mcp.json") || name.ends_with("settings.local.json") {
                fs::remove_file(path).unwrap();
            } else if name.ends_with("settings.json") {
                let settings: Value = serde_json::from_slice(&content).unwrap();
                write(path, json!({ "permissions": settings.get("permissions").unwrap_or(&json!({})) }).to_string());
            } else if name.ends_with(".md") {
                write(path, without_keys(&String::from_utf8_lossy(&content), &["hooks:", "mcpServers:", "executor:"]));
            }
        }
    }

    /// Each name that a host might give a skill or a command. They come from the files, since the
    /// hosts' own lists also hold what is built in.
    fn skills_and_commands(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for file in files_below(&self.sandbox.project.join(folder(self.source))) {
            let skill = text(&file).strip_prefix("skills/").and_then(|rest| rest.strip_suffix("/SKILL.md"));
            let command = text(&file).strip_prefix("commands/").and_then(|rest| rest.strip_suffix(".md"));
            if let Some(path) = skill.or(command) {
                names.extend([path.replace('/', ":"), path.rsplit('/').next().unwrap().to_owned()]);
            }
        }
        names
    }

    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = files_below(&self.sandbox.project).into_iter().filter(|file| !file.starts_with(".git"));
        files.map(|file| (file.clone(), fs::read(self.sandbox.project.join(file)).unwrap())).collect()
    }
}

/// Drops each line that starts with one of the keys, and the lines of its value.
fn without_keys(content: &str, keys: &[&str]) -> String {
    let mut is_dropped = false;
    let keeps = |line: &&str| {
        let continues = line.starts_with([' ', '\r', '\n', '#']) || line.starts_with("- ");
        is_dropped = (is_dropped && continues) || keys.iter().any(|key| line.starts_with(key));
        !is_dropped
    };
    content.split_inclusive('\n').filter(keeps).collect()
}
