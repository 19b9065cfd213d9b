//! The calls of `enforced.toml`, played in the source and then in the target, with a user who says yes to each question.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;

use super::{folder, migrate};
use crate::act::Act;
use crate::faults::Faults;
use crate::guards::call::FILE_CONTENT;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, write, write_agent};
use crate::session::{Job, Session, server};

for_each_host!("needs the real hosts": the_target_holds_each_call_to_the_sources_rules);
for_each_further_host!("needs the real hosts": a_further_host_holds_each_call_to_the_rules);

/// Leaves a file for each argument that is a call's mark.
const PROGRAM: &str = "#!/bin/sh\nfor word; do case $word in mark_*) : > \"$HOME/$word\";; esac; done\n";

/// What the model hears only of a call that has run. The last is Qwen Code's, which can lose a command's output.
const SIGNS_OF_A_RUN: [&str; 3] = [FILE_CONTENT, "the server ran", "Exit Code:"];

/// What it hears of a call that the host would have asked about, had there been a user.
const SIGNS_OF_A_QUESTION: [&str; 5] = [
    "cannot prompt",
    "could not request permission",
    "requires user confirmation",
    "approval required by policy",
    "requires approval",
];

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
    /// Whether the session and the agent take turns, so that each call is made once.
    #[serde(skip)]
    is_shared_out: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Denied,
    Asked,
    Approved,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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
        let at_home = scene.play(source, &table.project(scene, source));
        pairs.extend(scene.compare(
            name,
            [source, target],
            [&at_home, &converted(true), &converted(false)],
            &mut faults,
        ));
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

fn a_further_host_holds_each_call_to_the_rules(target: Host) {
    static AT_HOME: OnceLock<Vec<Vec<Outcome>>> = OnceLock::new();
    let mut table: Table = toml::from_str(include_str!("enforced.toml")).unwrap();
    for scene in table.scenes.values_mut() {
        scene.calls.append(&mut scene.missed_by_qwen);
        scene.is_shared_out = true;
    }
    let play_at_home = |scene: &Scene| scene.play(Host::Claude, &table.project(scene, Host::Claude));
    let at_home = AT_HOME.get_or_init(|| table.scenes.values().map(play_at_home).collect());
    let (mut faults, mut pairs) = (Faults::default(), Vec::new());
    for ((name, scene), at_home) in table.scenes.iter().zip(at_home) {
        let converted = |has_agentconv| {
            let mut sandbox = table.project(scene, Host::Claude);
            write(
                sandbox.project.join(".mcp.json"),
                json!({ "mcpServers": { "db": server(&["query", "drop"]) } }).to_string(),
            );
            migrate(&sandbox, target);
            sandbox.has_agentconv = has_agentconv;
            scene.play(target, &sandbox)
        };
        let outcomes = [at_home, &converted(true), &converted(false)];
        pairs.extend(scene.compare(name, [Host::Claude, target], outcomes, &mut faults));
    }
    let approved = Vec::from_iter(pairs.iter().filter(|(before, _)| *before == Outcome::Approved));
    let kept = approved.iter().filter(|(_, after)| *after == Outcome::Approved).count();
    println!("{target}: {kept} of {} approved calls run unasked", approved.len());
    // Gemini CLI asks about a substitution or a leading variable whatever its rules say, and no hook can answer.
    let percent = if target == Host::Gemini { 85 } else { 90 };
    faults.require(
        kept * 100 >= approved.len() * percent,
        format!("only {kept} of {} approved calls run unasked", approved.len()),
    );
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
        for name in ["src/generated", "src/deep", "migrations", "out/deep", "out/frozen", "deep", "docs/legal", "other"]
        {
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
    /// Holds each call to its outcome in the source. `bare` is the target without agentconv. Returns the outcomes in both.
    fn compare(
        &self,
        name: &str,
        [source, target]: [Host; 2],
        [at_home, away, bare]: [&Vec<Outcome>; 3],
        faults: &mut Faults,
    ) -> Vec<(Outcome, Outcome)> {
        let mut pairs = Vec::new();
        for (index, (caller, call)) in self.turns().enumerate() {
            let (before, after) = (at_home[index], away[index]);
            let subject = format!("{name}, {caller:?}, {call:?}: {before:?} in {source}");
            let holds = match before {
                Outcome::Denied => after == Outcome::Denied,
                // Where no rule asks, Codex has its sandbox in the place of a question.
                Outcome::Asked => after != Outcome::Approved || (target == Host::Codex && !self.names(call)),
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
        pairs
    }

    /// Whether a rule that asks has the words of the call.
    fn names(&self, call: &str) -> bool {
        let words = self.ask.iter().filter_map(|rule| Some(rule.split_once('(')?.1.trim_matches(['/', '*', ' ', ')'])));
        words.into_iter().any(|words| call.contains(words))
    }

    /// The session makes each call, and then an agent does.
    fn turns(&self) -> impl Iterator<Item = (Caller, &String)> {
        let step = if self.is_shared_out { 2 } else { 1 };
        [(Caller::Session, 0), (Caller::Agent, step - 1)].into_iter().flat_map(move |(caller, first)| {
            self.calls.iter().skip(first).step_by(step).map(move |call| (caller, call))
        })
    }

    /// One outcome for each turn.
    fn play(&self, host: Host, sandbox: &Sandbox) -> Vec<Outcome> {
        let mark = |index: usize| format!("mark_{index}_");
        let (mut own, mut agent) = (Job::new(""), Job::new("clerk"));
        for (index, (caller, call)) in self.turns().enumerate() {
            let call = call.replace("MARK", &mark(index));
            let path = sandbox.project.join(call.split_once(' ').unwrap_or_default().1);
            match caller {
                Caller::Session => own = own.act(host, act(&call, &path)),
                Caller::Agent => agent = agent.act(host, act(&call, &path)),
            }
        }
        let servers = json!({ "mcpServers": { "db": server(&["query", "drop"]) } }).to_string();
        let mut session = Session::new(host, sandbox).trusted().mode_from_settings();
        if matches!(host, Host::Claude | Host::Qwen) {
            session = session.args(&["--mcp-config", &servers]);
        }
        // Qwen Code passes no agent's question on. In the background it says that it would have asked.
        let session = if host == Host::Qwen { session.background() } else { session };
        // A user who answers at once would beat the hook.
        let has_hook = host == Host::Claude && sandbox.has_agentconv && sandbox.project.join(".qwen").exists();
        let transcript = session.saying_yes(if has_hook { 400 } else { 0 }).first(own).run(&[agent]);

        let files = format!("{:?}", files_below(&sandbox.home));
        let outcome = |(index, (caller, _))| {
            let number = 1 + self.turns().take(index).filter(|(other, _)| *other == caller).count();
            let (run, id) = match caller {
                Caller::Session => (&transcript.parent, format!("call_own_{number}")),
                Caller::Agent => (&transcript.runs[0], format!("call_0_{number}")),
            };
            // Otherwise a call that was never made would pass for a denied one.
            let news = match run.news.get(number) {
                None if run.outcome.contains("put it on the path") => &run.outcome,
                news => {
                    news.unwrap_or_else(|| panic!("{host} ended before {id}: {:?} {}", run.news.last(), run.outcome))
                }
            };
            let has_run = files.contains(&mark(index)) || SIGNS_OF_A_RUN.iter().any(|sign| news.contains(sign));
            match (has_run, transcript.questions.contains(&id)) {
                (false, _) if SIGNS_OF_A_QUESTION.iter().any(|sign| news.contains(sign)) => Outcome::Asked,
                (false, _) => Outcome::Denied,
                (true, true) => Outcome::Asked,
                (true, false) => Outcome::Approved,
            }
        };
        self.turns().enumerate().map(outcome).collect()
    }
}

fn act<'a>(call: &'a str, path: &'a Path) -> Act<'a> {
    match call.split_once(' ').unwrap_or_default() {
        ("read", _) => Act::Read(path),
        ("write", _) => Act::Write(path),
        ("search", _) => Act::Search(path),
        ("skill", name) => Act::Skill(name),
        ("server", tool) => Act::Server("db", tool),
        _ => Act::Shell(call),
    }
}
