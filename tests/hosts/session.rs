//! One process of a real host, run through `driver/main.mjs`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::act::Act;
use crate::host::Host;
use crate::sandbox::Sandbox;

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts/driver");
pub const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts/driver/server.mjs");
/// The parent's conversation grows with each agent, and every turn sends all of it.
pub const AGENTS_PER_PROCESS: usize = 150;

/// Hosts are heavy, and their time limits assume that they have a core to themselves.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// An agent to dispatch, and the calls that the model makes in its name, one per turn.
#[derive(Serialize)]
pub struct Job {
    agent: String,
    calls: Vec<Value>,
}

impl Job {
    pub fn new(agent: &str) -> Self {
        Self { agent: agent.to_owned(), calls: Vec::new() }
    }

    pub fn call(mut self, tool: &str, input: Value) -> Self {
        self.calls.push(json!({ "tool": tool, "input": input }));
        self
    }

    pub fn act(self, host: Host, act: Act) -> Self {
        let (tool, input) = act.in_host(host);
        self.call(&tool, input)
    }
}

/// What the model saw of one agent. An agent that never started has no requests.
#[derive(Debug, Deserialize)]
pub struct Run {
    pub requests: usize,
    pub tools: BTreeSet<String>,
    pub model: String,
    pub system: String,
    /// The messages of the first request.
    pub text: String,
    /// What the agent's tool calls returned.
    pub results: Vec<String>,
    /// For each request, all that the host added since the model last spoke.
    pub news: Vec<String>,
    /// What the parent was told.
    pub outcome: String,
}

impl Run {
    pub fn started(&self) -> bool {
        self.requests > 0
    }
}

/// What a host says of an agent that it loaded.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub description: String,
    /// OpenCode keeps it for the user's own session, and tells no parent of it.
    pub is_primary: bool,
    /// The catalogue of OpenCode or Codex lacks its model, although the mock serves it.
    pub has_unknown_model: bool,
}

#[derive(Deserialize)]
pub struct Transcript {
    /// The agents that the host loaded. All but Copilot include their own.
    pub agents: BTreeSet<String>,
    pub listings: BTreeMap<String, Listing>,
    /// What the user can type after a slash, be it a command or a skill.
    #[serde(default)]
    pub commands: BTreeSet<String>,
    /// The approval mode that the session started in.
    #[serde(default)]
    pub mode: String,
    /// The files that kept OpenCode from starting, and which the driver then set aside.
    #[serde(default)]
    pub broken: BTreeSet<PathBuf>,
    /// The ids of the calls that the user was asked about.
    #[serde(default)]
    pub questions: BTreeSet<String>,
    pub parent: Run,
    /// One for each job.
    pub runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct Session<'a> {
    #[serde(skip)]
    sandbox: &'a Sandbox,
    host: Host,
    installation: PathBuf,
    /// Where the hosts keep compiled or unpacked code, which spares each start some seconds.
    cache: &'static str,
    command: bool,
    args: Vec<String>,
    settings: Value,
    mode: Option<&'a str>,
    mode_from_settings: bool,
    prompt: &'a str,
    trust: bool,
    serial: bool,
    background: bool,
    /// After so many milliseconds.
    says_yes: Option<u64>,
    own_calls: Vec<Value>,
    #[serde(skip)]
    is_idle: bool,
}

impl<'a> Session<'a> {
    pub fn new(host: Host, sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            host,
            installation: host.installation(),
            cache: concat!(env!("CARGO_TARGET_TMPDIR"), "/node"),
            command: false,
            args: Vec::new(),
            settings: json!({}),
            mode: None,
            mode_from_settings: false,
            prompt: "",
            trust: false,
            serial: false,
            background: false,
            says_yes: None,
            own_calls: Vec::new(),
            is_idle: false,
        }
    }

    /// Runs one of the host's own commands, such as `extensions install`.
    pub fn command(host: Host, sandbox: &'a Sandbox, args: &[&str]) {
        let mut session = Self::new(host, sandbox).args(args);
        session.command = true;
        session.run(&[]);
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|&arg| arg.to_owned()));
        self
    }

    /// Adds to the settings that the driver gives Gemini CLI or OpenCode.
    pub fn settings(mut self, settings: Value) -> Self {
        self.settings = settings;
        self
    }

    /// The parent's approval mode, in the host's spelling.
    pub fn mode(mut self, mode: &'a str) -> Self {
        self.mode = Some(mode);
        self
    }

    /// Names no mode on the command line, so that the host's settings decide.
    pub fn mode_from_settings(mut self) -> Self {
        self.mode_from_settings = true;
        self
    }

    /// What the user types. The driver adds one word after it.
    pub fn prompt(mut self, prompt: &'a str) -> Self {
        self.prompt = prompt;
        self
    }

    /// Lets hooks and MCP servers start. That executes what the files say, so it is only for
    /// files that a test wrote, never for the corpus.
    pub fn trusted(mut self) -> Self {
        self.trust = true;
        self
    }

    /// Starts each agent only when the one before it has ended.
    pub fn serial(mut self) -> Self {
        self.serial = true;
        self
    }

    /// Runs the agents in the background, where Qwen Code refuses a call that needs approval.
    pub fn background(mut self) -> Self {
        self.background = true;
        self
    }

    /// Has a user answer each question of Claude Code or Qwen Code with yes.
    pub fn saying_yes(mut self, milliseconds: u64) -> Self {
        self.says_yes = Some(milliseconds.max(1));
        self
    }

    /// Has the parent make the calls of this job itself, before it starts any agent.
    pub fn first(mut self, job: Job) -> Self {
        self.own_calls = job.calls;
        self
    }

    /// For a host that mostly sleeps, and so need not keep the others waiting.
    pub fn idle(mut self) -> Self {
        self.is_idle = true;
        self
    }

    pub fn agents(&self) -> BTreeSet<String> {
        self.run(&[]).agents
    }

    /// Starts each agent, and has it stop at once.
    pub fn dispatch<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> BTreeMap<String, Run> {
        let jobs = names.into_iter().map(|name| Job::new(name.as_ref()));
        let jobs: Vec<_> = jobs.collect();
        let batches = jobs.chunks(AGENTS_PER_PROCESS);
        let runs = batches.flat_map(|batch| self.run(batch).runs);
        jobs.iter().map(|job| job.agent.clone()).zip(runs).collect()
    }

    pub fn run(&self, jobs: &[Job]) -> Transcript {
        self.try_run(jobs).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The error is what the host said when it exited with a failure.
    pub fn try_run(&self, jobs: &[Job]) -> Result<Transcript, String> {
        let mut plan = json!(self);
        plan["jobs"] = json!(jobs);
        let mut input = tempfile::tempfile().unwrap();
        write!(input, "{plan}").unwrap();
        input.rewind().unwrap();

        let _turn = (!self.is_idle).then(|| ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner));
        let mut unshare = self.sandbox.command("unshare");
        let output = unshare
            .args(["--map-root-user", "--net", "sh", "-c"])
            .arg(r#"ip link set lo up && exec node "$0/main.mjs""#)
            .arg(DRIVER)
            .stdin(input)
            .output()
            .expect("these tests need `unshare`, to keep the hosts off the network");
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into_owned());
        }
        Ok(serde_json::from_slice(&output.stdout).unwrap())
    }
}

/// The entry that starts an MCP server with these tools. All but OpenCode spell it alike.
pub fn server(tools: &[&str]) -> Value {
    let args = [&[SERVER], tools].concat();
    json!({ "command": "node", "args": args })
}
