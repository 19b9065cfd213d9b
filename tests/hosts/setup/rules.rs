//! The tables of permission rules, `claude.toml` and `qwen.toml`, and the settings made from them.

use std::fs;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::folder;
use crate::guards::call::Call;
use crate::host::Host;
use crate::sandbox::{Sandbox, write};

/// Rules that share a settings file, and a process of each host.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    /// Whether the command line approves every call, so that only a rule can stop one. Otherwise
    /// the settings decide, and nobody is there to give approval.
    #[serde(default)]
    pub approved: bool,
    /// Whether the user has yet to tell Claude Code to trust the folder.
    #[serde(default)]
    pub untrusted: bool,
    /// Otherwise the agent that makes the calls has `default`, which a looser session overrides.
    #[serde(default)]
    pub agent_has_no_mode: bool,
    /// The mode in the source's settings.
    mode: Option<String>,
    /// The modes that the source and the target then start in.
    pub starts_in: Option<[String; 2]>,
    pub rows: IndexMap<String, Row>,
}

/// Some rules, and the calls that try them. No row's calls may match another's rules.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default)]
    ask: Vec<String>,
    #[serde(default)]
    deny: Vec<String>,
    /// Whether the rules are in the user's settings, and not in the project's.
    #[serde(default)]
    user: bool,
    /// A known gap: why a call runs only in the target, though no warning says so.
    pub unreported: Option<String>,
    pub calls: Vec<Call>,
}

impl Scene {
    pub fn all(source: Host) -> IndexMap<String, Self> {
        toml::from_str(source.pick(include_str!("claude.toml"), include_str!("qwen.toml"))).unwrap()
    }

    /// Each rule gets a line of its own, by which the report names it.
    pub fn write_settings(&self, source: Host, sandbox: &Sandbox) {
        let settings = |user: bool| {
            let rows = self.rows.values().filter(|row| row.user == user);
            let list = |rules: fn(&Row) -> &Vec<String>| Vec::from_iter(rows.clone().flat_map(rules));
            let (allow, ask, deny) = (list(|row| &row.allow), list(|row| &row.ask), list(|row| &row.deny));
            json!({ "permissions": { "allow": allow, "ask": ask, "deny": deny } })
        };
        let mut project = settings(false);
        if let Some(mode) = &self.mode {
            let (section, key) = source.pick(("permissions", "defaultMode"), ("tools", "approvalMode"));
            project[section][key] = json!(mode);
        }
        write(sandbox.project.join(folder(source)).join("settings.json"), format!("{project:#}"));
        if self.rows.values().any(|row| row.user) {
            write(sandbox.home.join(folder(source)).join("settings.json"), format!("{:#}", settings(true)));
        }
    }
}

impl Row {
    /// Whether the report has a warning on one of the rules that deny or ask. No warning excuses an
    /// allow rule that allows more.
    pub fn is_warned_of(&self, report: &Value, source: Host, sandbox: &Sandbox) -> bool {
        let file = if self.user { &sandbox.home } else { &sandbox.project }.join(folder(source)).join("settings.json");
        let settings = fs::read_to_string(&file).unwrap();
        let lines: Vec<_> = settings.lines().map(|line| line.trim().trim_end_matches(',')).collect();
        let files = report["files"].as_array().unwrap().iter();
        let reports = files.filter(|entry| entry["source"].as_str().is_some_and(|it| sandbox.cwd.join(it) == file));
        let diagnostics = reports.flat_map(|entry| entry["diagnostics"].as_array().unwrap());
        let warnings = diagnostics.filter(|diagnostic| diagnostic["severity"] == "warning");
        let mut marked = warnings.flat_map(lines_of).filter_map(|number| lines.get(number - 1));
        let rules: Vec<_> = self.deny.iter().chain(&self.ask).map(|rule| json!(rule).to_string()).collect();
        marked.any(|line| rules.iter().any(|rule| rule == line))
    }
}

/// Rules of which the same is said share a diagnostic, which starts as in `2 rules on lines 7 and 9:`.
fn lines_of(diagnostic: &Value) -> Vec<usize> {
    let (start, _) = diagnostic["message"].as_str().unwrap().split_once(':').unwrap_or_default();
    let (_, numbers) = start.split_once(" on line").unwrap_or_default();
    numbers.split([' ', ',']).filter_map(|word| word.parse().ok()).collect()
}
