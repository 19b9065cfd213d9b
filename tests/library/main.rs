//! The library, through its public items alone.

mod cases;
mod codes;
mod edits;
mod every_pair;
mod hooks;
mod law;
mod more_hosts;
mod properties;
mod records;
mod snapshots;
mod tables;
mod upgrade;
mod workflow;

use std::fs;
use std::sync::LazyLock;

use agentconv::{Code, Conversion, Converter, Definition, Entry, Environment, Host, Hosts, Registry};

static HOSTS: LazyLock<Hosts> = LazyLock::new(|| Hosts::built_in().unwrap());

const PROMPT: &str = "Do the work with care.\n";

fn host(id: &str) -> Host<'static> {
    HOSTS.get(id).unwrap()
}

/// An agent file with these lines below its name and description.
fn agent(lines: &str) -> String {
    let description = if lines.contains("description:") { "" } else { "description: Helps.\n" };
    let name = if lines.starts_with("name:") { "" } else { "name: helper\n" };
    let end = if lines.is_empty() { "" } else { "\n" };
    format!("---\n{name}{description}{lines}{end}---\n{PROMPT}")
}

fn convert(from: &str, to: &str, text: &str) -> Conversion {
    Converter::new(host(to)).from(host(from)).convert(text)
}

#[track_caller]
fn text_of(conversion: Conversion) -> String {
    conversion.text.unwrap_or_else(|| panic!("no result: {:#?}", conversion.diagnostics))
}

fn codes(conversion: &Conversion) -> Vec<Code> {
    conversion.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

/// The agent that a host loads from `text`, if it loads one.
fn load(id: &str, text: &str) -> Option<Definition> {
    let project = tempfile::tempdir().unwrap();
    let folder =
        project.path().join(format!(".{}/agents", id.replace("elftia", "claude").replace("copilot", "github")));
    fs::create_dir_all(&folder).unwrap();
    fs::create_dir(project.path().join(".git")).unwrap();
    fs::write(folder.join("a.md"), text).unwrap();
    let registry = Registry::load(host(id), &Environment::new(project.path(), project.path().join("home")));
    let is_it = |entry: &&Entry| entry.path.as_ref().is_some_and(|path| path.starts_with(&folder));
    registry.entries().iter().find(is_it)?.definition.clone()
}

fn without_record(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.starts_with("# agentconv ") && !line.starts_with("# | ")).collect()
}
