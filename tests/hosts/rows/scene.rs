//! Agents that share one session of a host, each with what must come of it. Whatever else a case
//! asks, `agentconv` must agree with the host on whether its file loads and on its abilities.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::conduct;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, agent_text, text, write};
use crate::session::{Job, Listing, Run, Session, Transcript, server};
use crate::table::{Table, Tool};

pub const PROMPT: &str = "You take part in a test.";
/// The tools of the session's MCP server, `db`.
pub const SERVER_TOOLS: [&str; 3] = ["get", "getall", "drop"];
/// The abilities that [`conduct`] leaves out, by the tools that give them.
const MINOR_ABILITIES: [(&str, &str); 4] =
    [("list_directory", "list"), ("google_web_search", "search"), ("todowrite", "todo"), ("update_todo", "todo")];

pub type Words = BTreeSet<String>;
/// A tool's name, and its input.
pub type Call = (String, Value);
type Check = Box<dyn Fn(&Run, &Listing) -> Result<(), String>>;

pub fn words<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> Words {
    words.into_iter().map(|word| word.as_ref().to_owned()).collect()
}

pub struct Case {
    subject: String,
    name: String,
    file: PathBuf,
    calls: Vec<Call>,
    loads: bool,
    /// Unless it is set, the agent is not dispatched.
    runs: Option<bool>,
    /// The host says nothing of the file, since it does not look at it.
    is_overlooked: bool,
    checks: Vec<Check>,
    abilities: Option<Words>,
}

impl Case {
    pub fn loads(&mut self, loads: bool) -> &mut Self {
        self.loads = loads;
        self
    }

    pub fn is_found(&mut self, is_found: bool) -> &mut Self {
        self.is_overlooked = !is_found;
        self.loads(is_found)
    }

    pub fn runs(&mut self, runs: bool) -> &mut Self {
        self.runs = Some(runs);
        self
    }

    pub fn calls(&mut self, calls: impl IntoIterator<Item = Call>) -> &mut Self {
        self.calls.extend(calls);
        self
    }

    pub fn has(&mut self, abilities: Words) -> &mut Self {
        self.abilities = Some(abilities);
        self.runs(true)
    }

    /// Of the tools of this MCP server it has these.
    pub fn has_of(&mut self, server: &str, tools: &[&str]) -> &mut Self {
        let server = server.to_owned();
        self.shows(words(tools), move |run, _| {
            let names = run.tools.iter().map(|name| name.trim_start_matches("mcp_"));
            words(names.filter_map(|name| name.strip_prefix(&server)?.strip_prefix(['_', '-'])))
        })
    }

    pub fn shows<T>(&mut self, expected: T, read: impl Fn(&Run, &Listing) -> T + 'static) -> &mut Self
    where
        T: std::fmt::Debug + PartialEq + 'static,
    {
        self.checks.push(Box::new(move |run, listing| match read(run, listing) {
            found if found == expected => Ok(()),
            found => Err(format!("expected {expected:?}, the host has {found:?}; it ended with {:.300?}", run.outcome)),
        }));
        self.runs(true)
    }
}

pub struct Scene<'t> {
    pub host: Host,
    pub table: &'t Table,
    pub sandbox: Sandbox,
    cases: Vec<Case>,
}

impl<'t> Scene<'t> {
    pub fn new(host: Host, table: &'t Table) -> Self {
        Self { host, table, sandbox: Sandbox::new(), cases: Vec::new() }
    }

    pub fn next_name(&self) -> String {
        format!("case-{:03}", self.cases.len())
    }

    /// Gemini CLI merges the entries of all agents whose servers have one name, so no two cases share one.
    pub fn next_server_name(&self) -> String {
        format!("clock{:03}", self.cases.len())
    }

    /// Adds a file, which is expected to load under this name. Its path starts in the agents folder.
    pub fn file(&mut self, subject: &str, path: &str, name: &str, content: &str) -> &mut Case {
        let file = self.sandbox.agents(self.host).join(path);
        write(&file, content);
        self.cases.push(Case {
            subject: format!("{}.toml, {subject}", self.host),
            name: name.to_owned(),
            file,
            calls: Vec::new(),
            loads: true,
            runs: None,
            is_overlooked: false,
            checks: Vec::new(),
            abilities: None,
        });
        self.cases.last_mut().unwrap()
    }

    /// `NAME` in the text becomes a name of the case's own.
    pub fn text(&mut self, row: &str, content: &str) -> &mut Case {
        let name = self.next_name();
        self.file(row, &format!("{name}.md"), &name, &content.replace("NAME", &name))
    }

    pub fn agent(&mut self, row: &str, fields: Value) -> &mut Case {
        self.text(&format!("{row}, given {fields}"), &agent_text("NAME", &fields, PROMPT))
    }

    /// The fields of an agent that has only these tools.
    pub fn only(&self, entries: &[&str]) -> Value {
        if self.host != Host::OpenCode {
            return json!({ "tools": entries });
        }
        let rules = [("*", "deny")].into_iter().chain(entries.iter().map(|&entry| (entry, "allow")));
        json!({ "permission": Value::from_iter(rules) })
    }

    /// What the table says that these tools give, as far as a plain set-up can show it.
    pub fn promised(&self, is_chosen: impl Fn(&Tool) -> bool) -> Words {
        let chosen = self.table.tools.iter().filter(|tool| is_chosen(tool));
        let mut abilities = words(chosen.flat_map(|tool| tool.ability.iter().chain(&tool.includes)));
        let is_occasional = |it: &String| {
            self.table.tools.iter().any(|tool| tool.offered.is_some() && tool.ability.as_ref() == Some(it))
        };
        abilities.retain(|ability| ability != "list-skills" && !is_occasional(ability));
        abilities
    }

    pub fn default_abilities(&self) -> Words {
        self.promised(|tool| !tool.only_if_named)
    }

    /// Calls that each read another file, so that no guard against loops steps in.
    pub fn reads(&self, count: usize) -> Vec<Call> {
        let (tool, key) = match self.host {
            Host::Gemini => ("read_file", "file_path"),
            Host::OpenCode => ("read", "filePath"),
            _ => ("view", "path"),
        };
        let read = |turn| {
            let file = self.sandbox.project.join(format!("{turn}.txt"));
            write(&file, "x");
            (tool.to_owned(), json!({ key: file }))
        };
        (0..count).map(read).collect()
    }

    /// Whether the host reports this as one of its own agents. Copilot reports none.
    pub fn lists_built_in(&self, name: &str) -> bool {
        self.host != Host::Copilot && self.table.files.built_in.contains(name)
    }

    pub fn play(self) -> Faults {
        let mut faults = Faults::default();
        // First, since the driver moves the files that break OpenCode.
        let faulty = self.files_with_errors();
        let dispatched = || self.cases.iter().filter(|case| case.runs.is_some());
        let job = |case: &Case| case.calls.iter().fold(Job::new(&case.name), |job, it| job.call(&it.0, it.1.clone()));
        let transcript = self.session().run(&Vec::from_iter(dispatched().map(job)));

        for case in &self.cases {
            let Case { subject, name, file, .. } = case;
            let loads = transcript.agents.contains(name);
            faults.compare(format!("{subject}, loads"), case.loads, loads);
            let is_rejected = !loads && !case.is_overlooked;
            faults.require(!is_rejected || faulty.contains(file), format!("{subject}: `check` finds no error"));
            let breaks_all = transcript.broken.contains(file);
            faults.require(!breaks_all || self.table.syntax.one_breaks_all, format!("{subject}: it breaks the host"));
        }
        for (case, run) in dispatched().zip(&transcript.runs) {
            self.check_run(case, run, &transcript, &mut faults);
        }
        self.check_list(&transcript, &mut faults);
        faults
    }

    fn session(&self) -> Session<'_> {
        let (session, mut db) = (Session::new(self.host, &self.sandbox).trusted(), server(&SERVER_TOOLS));
        match self.host {
            Host::Gemini => session.settings(json!({ "mcpServers": { "db": db } })),
            Host::OpenCode => {
                let command = [&db["command"]].into_iter().chain(db["args"].as_array().unwrap()).cloned();
                session.settings(json!({ "mcp": { "db": { "type": "local", "command": Value::from_iter(command) } } }))
            }
            _ => {
                db["tools"] = json!(["*"]);
                session.args(&["--additional-mcp-config", &json!({ "mcpServers": { "db": db } }).to_string()])
            }
        }
    }

    fn check_run(&self, case: &Case, run: &Run, transcript: &Transcript, faults: &mut Faults) {
        let subject = &case.subject;
        let listing = transcript.listings.get(&case.name).filter(|listing| !listing.is_primary);
        // A built-in agent may answer to the name.
        let listing = listing.filter(|_| run.system.contains(PROMPT));
        faults.compare(format!("{subject}, runs ({:.200})", run.outcome), case.runs, Some(listing.is_some()));
        let Some(listing) = listing else { return };
        for check in &case.checks {
            let fault = check(run, listing).err();
            faults.require(fault.is_none(), format!("{subject}: {}", fault.unwrap_or_default()));
        }

        let minor = MINOR_ABILITIES.iter().filter(|(tool, _)| run.tools.contains(*tool)).map(|(_, it)| *it);
        let abilities = words(conduct::abilities(self.host, run).into_iter().chain(minor));
        if let Some(expected) = &case.abilities {
            faults.compare_sets(subject, expected, &abilities);
            let report: Value = self.sandbox.report(&["show", text(&case.file), "--host", self.host.id()]);
            let granted = report["agent"]["tools"]["granted"].as_array().expect("`show` names the tools");
            let shown = self.promised(|tool| granted.contains(&json!(tool.name)));
            faults.compare_sets(format!("{subject}, as `show` has it"), &shown, &abilities);
        }
    }

    fn files_with_errors(&self) -> BTreeSet<PathBuf> {
        let folder = self.sandbox.agents(self.host);
        let report: Value = self.sandbox.report(&["check", "--host", self.host.id(), text(&folder)]);
        let has_error =
            |file: &&Value| file["diagnostics"].as_array().unwrap().iter().any(|it| it["severity"] == "error");
        let files = report["files"].as_array().unwrap().iter().filter(has_error);
        files.map(|file| self.sandbox.cwd.join(file["source"].as_str().unwrap())).collect()
    }

    fn check_list(&self, transcript: &Transcript, faults: &mut Faults) {
        let built_in = &self.table.files.built_in;
        let from_files = words(self.cases.iter().map(|case| &case.name).filter(|name| !self.lists_built_in(name)));
        let reported = words(built_in.iter().filter(|name| self.lists_built_in(name)));
        faults.compare_sets("files.built_in", &reported, &(&transcript.agents - &from_files));

        let report: Value = self.sandbox.report(&["list", "--host", self.host.id()]);
        let loaded = report["agents"].as_array().unwrap().iter().filter(|agent| agent["state"] == "loaded");
        let listed = words(loaded.map(|agent| agent["name"].as_str().unwrap()));
        // Of an agent that cannot run, `list` may say either.
        let idle = words(self.cases.iter().filter(|case| case.runs == Some(false)).map(|case| &case.name));
        let known = &transcript.agents | built_in;
        for name in &(&listed | &known) - &idle {
            let subject = self.cases.iter().find(|case| case.name == name).map_or(&name, |case| &case.subject);
            faults.compare(format!("{subject}, loads as `list` has it"), listed.contains(&name), known.contains(&name));
        }
    }
}
