//! The calls of `enforced.toml`, played in the source and then in the target, with a user who says yes to each question.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{folder, migrate};
use crate::faults::Faults;
use crate::guards::call::FILE_CONTENT;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, write, write_agent};
use crate::session::{Job, Session, server};

for_each_host!("needs the real hosts": the_target_holds_each_call_to_the_sources_rules);

/// Leaves a file for each argument that is a call's mark.
const PROGRAM: &str = "#!/bin/sh\nfor word; do case $word in mark_*) : > \"$HOME/$word\";; esac; done\n";

/// What the model hears only of a call that has run. The last is Qwen Code's, which can lose a command's output.
const SIGNS_OF_A_RUN: [&str; 3] = [FILE_CONTENT, "the server ran", "Exit Code:"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    programs: Vec<String>,
    files: Vec<String>,
    scenes: IndexMap<String, Scene>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scene {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
    calls: Vec<String>,
    /// Calls that try a rule only where Claude Code is the source.
    #[serde(default)]
    missed_by_qwen: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Denied,
    Asked,
    Approved,
}

#[derive(Clone, Copy, Debug)]
enum Caller {
    Session,
    Agent,
}

fn the_target_holds_each_call_to_the_sources_rules(source: Host) {
    let mut table: Table = toml::from_str(include_str!("enforced.toml")).unwrap();
    if source == Host::Claude {
        table.scenes.values_mut().for_each(|scene| scene.calls.append(&mut scene.missed_by_qwen));
    }
    let (target, mut faults, mut pairs) = (source.other(), Faults::default(), Vec::new());
    for (name, scene) in &table.scenes {
        let converted = |has_agentconv| {
            let mut sandbox = table.project(scene, source);
            migrate(&sandbox, target);
            sandbox.has_agentconv = has_agentconv;
            scene.play(target, &sandbox)
        };
        let (at_home, away, bare) =
            (scene.play(source, &table.project(scene, source)), converted(true), converted(false));
        for (index, (caller, call)) in scene.turns().enumerate() {
            let (before, after) = (at_home[index], away[index]);
            let subject = format!("{name}, {caller:?}, {call:?}: {before:?} in {source}");
            let holds = match before {
                Outcome::Denied => after == Outcome::Denied,
                Outcome::Asked => after != Outcome::Approved,
                Outcome::Approved => true,
            };
            faults.require(holds, format!("{subject}, and {after:?} in {target}"));
            faults.require(
                before != Outcome::Denied || bare[index] != Outcome::Approved,
                format!("{subject}, and runs without agentconv"),
            );
            if before == Outcome::Approved && after != before {
                println!("{subject}, and {after:?} in {target}");
            }
            pairs.push((before, after));
        }
    }
    let count = |outcome| pairs.iter().filter(|(before, _)| *before == outcome).count();
    let [denied, asked, approved] = [Outcome::Denied, Outcome::Asked, Outcome::Approved].map(count);
    let kept = pairs.iter().filter(|pair| **pair == (Outcome::Approved, Outcome::Approved)).count();
    println!(
        "{source}: {denied} denied, {asked} asked about, {approved} approved, of which {kept} run unasked in {target}"
    );
    faults.require(denied.min(asked).min(approved) >= 30, "the table tries each outcome".to_owned());
    faults.require(kept * 10 >= approved * 9, format!("only {kept} of {approved} approved calls run unasked"));
    faults.finish();
}

impl Table {
    fn project(&self, scene: &Scene, source: Host) -> Sandbox {
        let sandbox = Sandbox::new();
        let programs = self.programs.iter().map(|name| (name.as_str(), PROGRAM));
        for (name, text) in programs.chain([("sudo", "#!/bin/sh\nexec \"$@\"\n")]) {
            write(sandbox.programs().join(name), text);
            fs::set_permissions(sandbox.programs().join(name), Permissions::from_mode(0o755)).unwrap();
        }
        self.files.iter().for_each(|file| write(sandbox.project.join(file), FILE_CONTENT));
        for name in ["src/generated", "migrations"] {
            fs::create_dir_all(sandbox.project.join(name)).unwrap();
        }
        let own = sandbox.project.join(folder(source));
        let mut settings = json!({ "permissions": { "allow": scene.allow, "ask": scene.ask, "deny": scene.deny } });
        let (section, key) = source.pick(("permissions", "defaultMode"), ("tools", "approvalMode"));
        settings[section][key] = json!("default");
        write(own.join("settings.json"), format!("{settings:#}"));
        write_agent(&own.join("agents"), "clerk", &json!({ source.pick("permissionMode", "approvalMode"): "default" }));
        for name in ["green", "white"] {
            write(
                own.join(format!("skills/{name}/SKILL.md")),
                format!("---\nname: {name}\ndescription: Knows a tea.\n---\n{FILE_CONTENT}\n"),
            );
        }
        sandbox
    }
}

impl Scene {
    /// The session makes each call, and then an agent does.
    fn turns(&self) -> impl Iterator<Item = (Caller, &String)> {
        [Caller::Session, Caller::Agent]
            .into_iter()
            .flat_map(|caller| self.calls.iter().map(move |call| (caller, call)))
    }

    /// One outcome for each turn.
    fn play(&self, host: Host, sandbox: &Sandbox) -> Vec<Outcome> {
        let mark = |index: usize| format!("mark_{index}_");
        let (mut own, mut agent) = (Job::new(""), Job::new("clerk"));
        for (index, (caller, call)) in self.turns().enumerate() {
            let (tool, input) = tool_call(&call.replace("MARK", &mark(index)), host, sandbox);
            match caller {
                Caller::Session => own = own.call(&tool, input),
                Caller::Agent => agent = agent.call(&tool, input),
            }
        }
        let servers = json!({ "mcpServers": { "db": server(&["query", "drop"]) } }).to_string();
        let session = Session::new(host, sandbox).args(&["--mcp-config", &servers]).trusted().mode_from_settings();
        // Qwen Code passes no agent's question on. In the background it says that it would have asked.
        let session = if host == Host::Qwen { session.background() } else { session };
        // A user who answers at once would beat the hook.
        let has_hook = host == Host::Claude && sandbox.has_agentconv && sandbox.project.join(".qwen").exists();
        let transcript = session.saying_yes(if has_hook { 400 } else { 0 }).first(own).run(&[agent]);

        let files = format!("{:?}", files_below(&sandbox.home));
        let outcome = |(index, (caller, _))| {
            let number = index % self.calls.len() + 1;
            let (run, id) = match caller {
                Caller::Session => (&transcript.parent, format!("call_own_{number}")),
                Caller::Agent => (&transcript.runs[0], format!("call_0_{number}")),
            };
            // Otherwise a call that was never made would pass for a denied one.
            let news =
                run.news.get(number).unwrap_or_else(|| panic!("{host} ended before {id}: {:?}", run.news.last()));
            let has_run = files.contains(&mark(index)) || SIGNS_OF_A_RUN.iter().any(|sign| news.contains(sign));
            match (has_run, transcript.questions.contains(&id)) {
                (false, _) if news.contains("cannot prompt") => Outcome::Asked,
                (false, _) => Outcome::Denied,
                (true, true) => Outcome::Asked,
                (true, false) => Outcome::Approved,
            }
        };
        self.turns().enumerate().map(outcome).collect()
    }
}

fn tool_call(call: &str, host: Host, sandbox: &Sandbox) -> (String, Value) {
    let (first, rest) = call.split_once(' ').unwrap_or_default();
    let path = sandbox.project.join(rest);
    let (tool, input) = match first {
        "read" => (host.read_tool(), json!({ "file_path": path })),
        "write" => (host.write_tool(), json!({ "file_path": path, "content": "x" })),
        "search" if host == Host::Claude => {
            ("Grep", json!({ "pattern": "steeps", "path": path, "output_mode": "content" }))
        }
        "search" => ("grep_search", json!({ "pattern": "steeps", "path": path })),
        "skill" => (host.pick("Skill", "skill"), json!({ "skill": rest })),
        "server" => return (format!("mcp__db__{rest}"), json!({})),
        _ => (host.pick("Bash", "run_shell_command"), json!({ "command": call })),
    };
    (tool.to_owned(), input)
}
