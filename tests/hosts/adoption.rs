//! The repositories of `lived-in/` in the corpus, whose agents run as before once their copies are adopted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::corpus::{self, starts_programs};
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, write};
use crate::session::Session;

const FOLDERS: [(Host, &str); 4] =
    [(Host::Claude, "claude"), (Host::Gemini, "gemini"), (Host::OpenCode, "opencode"), (Host::Copilot, "github")];

/// An agent's tools, its model and its prompt.
type Conduct = (BTreeSet<String>, String, String);

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn adopting_changes_no_agent() {
    let (mut faults, mut compared) = (Faults::default(), 0);
    for repository in fs::read_dir(corpus::folder("lived-in")).unwrap().map(|entry| entry.unwrap().path()) {
        let team = Sandbox::new();
        let folders =
            |name: &str| (repository.join(format!("dot-{name}/agents")), team.project.join(format!(".{name}/agents")));
        let used: Vec<_> = FOLDERS
            .into_iter()
            .map(|(host, name)| (host, folders(name)))
            .filter(|(_, (old, _))| old.exists())
            .collect();
        for (_, (old, new)) in &used {
            copy_agents(old, old, new);
        }
        team.agentconv(&["adopt"]);
        team.agentconv(&["sync"]);

        for (host, (old, new)) in &used {
            let stage = Sandbox::new();
            let [before, after] = [old, new].map(|folder| {
                copy_agents(old, folder, &stage.agents(*host));
                conduct(*host, &stage)
            });
            faults
                .require(before.keys().eq(after.keys()), format!("{}: {host} runs other agents", repository.display()));
            for (name, conduct) in &before {
                faults.require(
                    after.get(name) == Some(conduct),
                    format!("{}: {name} has changed in {host}", repository.display()),
                );
                compared += 1;
            }
        }
    }
    println!("{compared} agents run as before");
    faults.require(compared > 0, "no agent ran".to_owned());
    faults.finish();
}

/// Copies the files of `source` that `model` has too.
fn copy_agents(model: &Path, source: &Path, destination: &Path) {
    for path in files_below(model) {
        let text = fs::read_to_string(source.join(&path)).unwrap();
        assert!(!starts_programs(&text), "{} could start a program", path.display());
        write(destination.join(path), text);
    }
}

/// Of each agent from a file that the host starts.
fn conduct(host: Host, stage: &Sandbox) -> BTreeMap<String, Conduct> {
    let session = Session::new(host, stage);
    let names = &session.agents() - &Session::new(host, &Sandbox::new()).agents();
    let runs = session.dispatch(names).into_iter().filter(|(_, run)| run.started());
    // A host tells an agent the ids of its session, and the time.
    let lasting = |system: &str| {
        system.lines().filter(|line| !line.contains("session-state") && !line.contains("cch=")).collect()
    };
    runs.map(|(name, run)| (name, (run.tools, run.model, lasting(&run.system)))).collect()
}
