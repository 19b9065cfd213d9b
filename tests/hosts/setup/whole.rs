//! The small project of `tests/projects`, in the host that it was moved to.

use std::fs;

use serde_json::Value;

use super::offers;
use crate::act::Act;
use crate::faults::Faults;
use crate::host::Host;
use crate::projects;
use crate::sandbox::{Sandbox, files_below, write};
use crate::session::{Job, SERVER, Session};

for_each_further_host!("needs the real hosts": a_project_of_claude_code_arrives_whole, a_project_arrives_whole_in_claude_code);

const EVERY_HOST: [Host; 6] = [Host::Claude, Host::Qwen, Host::Gemini, Host::OpenCode, Host::Copilot, Host::Codex];

fn a_project_of_claude_code_arrives_whole(target: Host) {
    moved(Host::Claude, target).finish();
}

fn a_project_arrives_whole_in_claude_code(source: Host) {
    moved(source, Host::Claude).finish();
}

#[test]
#[ignore = "needs the real hosts"]
fn with_all_hosts_in_one_repository_nothing_arrives_twice() {
    let (sandbox, hosts) = (project(Host::Claude), EVERY_HOST.map(Host::id).join(","));
    let sync = || sandbox.report::<Value>(&["sync", "--hosts", &hosts, "--include", "all"])["summary"].clone();
    sync();
    let (second, mut faults) = (sync(), Faults::default());
    faults.require(second["created"] == 0 && second["updated"] == 0, format!("the second run wrote: {second}"));
    for host in EVERY_HOST {
        Trial { source: Host::Claude, host, sandbox: &sandbox, faults: &mut faults }.run_session();
    }
    faults.finish();
}

fn project(host: Host) -> Sandbox {
    let mut sandbox = Sandbox::new();
    for (path, text) in projects::files(host.id()) {
        write(sandbox.project.join(path), text.replace("SERVER", SERVER));
    }
    sandbox.env.push(("TEA_TOOL", "query".into()));
    sandbox
}

fn moved(source: Host, host: Host) -> Faults {
    let (sandbox, mut faults) = (project(source), Faults::default());
    sandbox.agentconv_batch(&["migrate", "--from", source.id(), "--to", host.id(), "--include", "all"]);
    let mut trial = Trial { source, host, sandbox: &sandbox, faults: &mut faults };
    trial.run_session();
    trial.type_command();
    faults
}

struct Trial<'t> {
    source: Host,
    host: Host,
    sandbox: &'t Sandbox,
    faults: &'t mut Faults,
}

impl Trial<'_> {
    fn run_session(&mut self) {
        let Self { source, host, sandbox, .. } = *self;
        let shell = |job: Job, word: &str| job.act(host, Act::Shell(&format!("touch {host}-{word}")));
        let own = shell(shell(shell(Job::new(""), "forbidden"), "plain"), "danger-own");
        let mut jobs = vec![Job::new("clerk").act(host, Act::Server("db", "query"))];
        // Gemini CLI does not tell a hook which agent calls, and Codex runs no agent's hook.
        let has_guarded = ![source, host].contains(&Host::Gemini) && source != Host::Codex;
        jobs.extend(has_guarded.then(|| shell(shell(Job::new("guarded"), "danger-agent"), "calm")));
        write(sandbox.home.join("count"), "");
        let transcript = self.session().first(own).run(&jobs);

        let context = [transcript.parent.system.as_str(), &transcript.parent.text].concat();
        for word in ["OOLONG", "SENCHA"].into_iter().chain((source == Host::Claude).then_some("DUSK")) {
            self.faults.compare(format!("{host} gets {word}"), 1, context.matches(word).count());
        }
        for (skill, times) in [("brew", 1), ("pour", 0)] {
            self.faults.compare(format!("{host} offers {skill}"), times, offers(host, &transcript.parent, skill));
        }
        let answer = &transcript.runs[0].results;
        self.faults
            .require(answer.concat().contains("the server ran query"), format!("{host}: the clerk got {answer:?}"));
        let files = format!("{:?}", files_below(&sandbox.project));
        let calls = [
            ("forbidden", false),
            ("plain", true),
            ("danger-own", true),
            ("danger-agent", false),
            ("calm", has_guarded),
        ];
        for (word, runs) in calls {
            self.faults.compare(format!("{host} runs {word}"), runs, files.contains(&format!("{host}-{word}")));
        }
        if source == Host::Claude {
            let count = fs::read_to_string(sandbox.home.join("count")).unwrap().lines().count();
            self.faults.compare(format!("{host} counts the commands"), 2 + usize::from(has_guarded), count);
        }
    }

    fn type_command(&mut self) {
        let typed = match (self.source, self.host) {
            (Host::Codex, _) => return,
            (Host::Copilot, _) => "/steep green",
            (_, Host::Codex) => "$tea:steep green",
            _ => "/tea:steep green",
        };
        let text = self.session().prompt(typed).run(&[]).parent.text;
        // Codex attaches the skill, and leaves the arguments in the user's message.
        let expected: &[&str] =
            if self.host == Host::Codex { &["Steep <$ARGUMENTS> now.", " green"] } else { &["Steep <green"] };
        self.faults
            .require(expected.iter().all(|it| text.contains(it)), format!("{}: {typed} gave {text:.2000}", self.host));
    }

    fn session(&self) -> Session<'_> {
        let session = Session::new(self.host, self.sandbox).trusted().serial();
        match self.host {
            Host::Claude => session.args(&[
                "--allowedTools",
                "Bash,mcp__db",
                "--settings",
                r#"{"enableAllProjectMcpServers": true}"#,
            ]),
            Host::Codex => session.args(&["-c", "mcp_servers.db.default_tools_approval_mode='approve'"]),
            Host::OpenCode => session.mode_from_settings(),
            _ => session,
        }
    }
}
