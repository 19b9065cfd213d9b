//! A row of the tables of guards: some hooks, and the calls that try them.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::call::Call;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, write, write_agent};
use crate::session::{Job, Run};

/// Opens every Python script.
const PRELUDE: &str = "import json, os, sys\nevent = json.load(sys.stdin)\n";

/// The circumstances of a guard's calls. The guards of one scene share a process of the host.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Scene {
    /// Only a hook can stop a call.
    #[default]
    Approved,
    /// A command needs approval, and nobody is there to give it.
    Unapproved,
    /// The agents run at the same time.
    Together,
    Slow,
    /// `agentconv` is not on the path.
    NoAdapter,
    /// No host runs, as the conversion must fail.
    Refused,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    #[serde(skip)]
    pub name: String,
    #[serde(default)]
    scene: Scene,
    hooks: Vec<Hook>,
    #[serde(default)]
    calls: Vec<Call>,
}

/// One handler in a group of its own. `sh` or `python` is the text of a script for it to run.
#[derive(Deserialize)]
struct Hook {
    /// `PreToolUse`, unless stated.
    event: Option<String>,
    matcher: Option<String>,
    sh: Option<String>,
    python: Option<String>,
    #[serde(flatten)]
    handler: Map<String, Value>,
}

impl Guard {
    pub fn all(source: Host, scene: Scene) -> Vec<Self> {
        let table = source.pick(include_str!("claude.toml"), include_str!("qwen.toml"));
        let rows: IndexMap<String, Self> = toml::from_str(table).unwrap();
        let guards = rows.into_iter().map(|(name, guard)| Self { name, ..guard });
        guards.filter(|guard| guard.scene == scene).collect()
    }

    pub fn for_further_host(mut self) -> Self {
        self.calls = self.calls.into_iter().filter_map(Call::for_further_host).collect();
        self
    }

    pub fn of_plugin() -> Self {
        Self { name: "plugin".to_owned(), ..toml::from_str(include_str!("plugin.toml")).unwrap() }
    }

    pub fn write_agent(&self, source: Host, sandbox: &Sandbox) {
        let hooks = self.write_scripts(&sandbox.project, source.pick("$CLAUDE_PROJECT_DIR", "."));
        write_agent(&sandbox.project.join(source.agents()), &self.name, &json!({ "hooks": hooks }));
    }

    /// Returns the hooks that run the scripts. `spelling` is how a command names the folder.
    pub fn write_scripts(&self, folder: &Path, spelling: &str) -> Map<String, Value> {
        let mut events = Map::new();
        for (index, hook) in self.hooks.iter().enumerate() {
            let mut handler = hook.handler.clone();
            handler.entry("type").or_insert(json!("command"));
            if let Some((program, script)) = hook.script() {
                let file = format!("scripts/{}-{index}", self.name);
                write(folder.join(&file), script);
                handler.entry("command").or_insert(json!(format!(r#"{program} "{spelling}/{file}""#)));
            }
            let mut group = json!({ "hooks": [handler] });
            if let Some(matcher) = &hook.matcher {
                group["matcher"] = json!(matcher);
            }
            let groups = events.entry(hook.event.as_deref().unwrap_or("PreToolUse")).or_insert(json!([]));
            groups.as_array_mut().unwrap().push(group);
        }
        events
    }

    pub fn job(&self, agent: &str, server: &str, host: Host, sandbox: &Sandbox) -> Job {
        self.calls.iter().enumerate().fold(Job::new(agent), |job, (index, call)| {
            let (tool, input) = call.prepare(&self.mark(index), server, host, sandbox);
            job.call(&tool, input)
        })
    }

    pub fn check(&self, run: &Run, is_converted: bool, sandbox: &Sandbox, faults: &mut Faults) {
        let subject = format!("{}, {}", self.name, if is_converted { "converted" } else { "at home" });
        // Otherwise a call that was never made would pass for a stopped one.
        let made_all = run.requests >= self.calls.len();
        faults.require(made_all, format!("{subject}: ended after {} turns: {}", run.requests, run.outcome));
        for (index, call) in self.calls.iter().enumerate() {
            // There is none if the hook ended the agent.
            let news = run.news.get(index + 1).map_or("", String::as_str);
            let fault = call.fault(&self.mark(index), news, is_converted, sandbox);
            let message = format!("{subject}, {call}: {}; the model got {news:.400?}", fault.as_deref().unwrap_or(""));
            faults.require(fault.is_none(), message);
        }
    }

    fn mark(&self, index: usize) -> String {
        format!("mark_{}_{index}_", self.name)
    }
}

impl Hook {
    fn script(&self) -> Option<(&str, String)> {
        let python = self.python.as_ref().map(|body| ("python3", format!("{PRELUDE}{body}")));
        python.or_else(|| Some(("sh", self.sh.clone()?)))
    }
}
