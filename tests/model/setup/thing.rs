//! The things of a set-up, and how to find them in the files without any of agentconv's code.
//!
//! Each thing holds a label, such as `hook004-v017`. The first half says which thing it is, and stays. The second is
//! its value, which each edit replaces by a word never typed before. A private thing's values start with `secret`.
//! The mode can hold no label, so its id is `mode`, and its value is the mode's name in Claude Code.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::project::Tree;

pub const SECRET: &str = "secret";
pub const SERVERS: &str = ".mcp.json";
pub const MODES: [&str; 3] = ["acceptEdits", "default", "plan"];

/// A narrowed allow rule has several words as its value.
static LABEL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([a-z]+\d{3})-([a-z]+\d{3}(?:/v\d{3})*)").unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Claude,
    Qwen,
}

impl Host {
    pub const BOTH: [Self; 2] = [Self::Claude, Self::Qwen];

    pub fn id(self) -> &'static str {
        if self == Self::Claude { "claude" } else { "qwen" }
    }

    pub fn other(self) -> Self {
        if self == Self::Claude { Self::Qwen } else { Self::Claude }
    }

    pub fn settings(self) -> &'static str {
        if self == Self::Claude { ".claude/settings.json" } else { ".qwen/settings.json" }
    }

    pub fn servers(self) -> &'static str {
        if self == Self::Claude { SERVERS } else { self.settings() }
    }

    pub fn context(self) -> &'static str {
        if self == Self::Claude { "CLAUDE.md" } else { "QWEN.md" }
    }

    pub fn ledger(self) -> String {
        format!(".{}/.agentconv-settings.json", self.id())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Allow,
    Deny,
    Hook,
    Server,
    Mode,
    Agent,
    Skill,
    /// Any file of a skill but `SKILL.md`.
    Script,
    /// A line in a context file.
    Note,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::Agent | Self::Skill | Self::Script)
    }
}

/// A thing, as one host has it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub id: String,
    pub value: String,
    pub host: Host,
    pub path: String,
    /// The rule, command, server or line that holds the label. It is empty for a mode that is not set.
    pub text: String,
}

impl Sighting {
    pub fn is_written(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn label(&self) -> String {
        format!("{}-{}", self.id, self.value)
    }
}

/// Everything that the hosts would load. Bookkeeping files and entries without a label are passed over.
pub struct Sightings(pub Vec<Sighting>);

impl Sightings {
    pub fn new(tree: &Tree) -> Self {
        let mut found = Self(Vec::new());
        for host in Host::BOTH {
            found.read_settings(tree, host);
            for (path, text) in &tree.0 {
                if is_text_of(host, path) {
                    for line in text.lines().filter(|line| !line.starts_with('#')) {
                        found.read(host, path, line);
                    }
                }
            }
        }
        found
    }

    pub fn of(&self, id: &str, host: Host) -> Vec<&Sighting> {
        self.0.iter().filter(|seen| seen.id == id && seen.host == host).collect()
    }

    pub fn has(&self, id: &str, host: Host, value: &str) -> bool {
        self.of(id, host).iter().any(|seen| seen.value == value)
    }

    fn read_settings(&mut self, tree: &Tree, host: Host) {
        let (path, settings) = (host.settings(), parse(tree.text(host.settings())));
        let permissions = &settings["permissions"];
        for rule in items(&permissions["allow"]).iter().chain(items(&permissions["deny"])) {
            self.read(host, path, &rule.to_string());
        }
        for group in items(&settings["hooks"]["PreToolUse"]) {
            for hook in items(&group["hooks"]) {
                self.read(host, path, &hook.to_string());
            }
        }
        for (_, server) in parse(tree.text(host.servers()))["mcpServers"].as_object().into_iter().flatten() {
            self.read(host, host.servers(), &server.to_string());
        }
        let mode = if host == Host::Claude { &permissions["defaultMode"] } else { &settings["tools"]["approvalMode"] };
        let text = mode.as_str().unwrap_or_default().to_owned();
        let value = mode.as_str().unwrap_or("default").replace("auto-edit", "acceptEdits");
        self.0.push(Sighting { id: "mode".to_owned(), value, host, path: path.to_owned(), text });
    }

    fn read(&mut self, host: Host, path: &str, text: &str) {
        if let Some(label) = LABEL.captures(text) {
            let (id, value) = (label[1].to_owned(), label[2].to_owned());
            self.0.push(Sighting { id, value, host, path: path.to_owned(), text: text.to_owned() });
        }
    }
}

/// Whether this is one of the host's agents, skills' files or context files.
fn is_text_of(host: Host, path: &str) -> bool {
    if path.contains(".agentconv-") {
        return false;
    }
    let in_folder = path.starts_with(&format!(".{}/", host.id())) && !path.ends_with(".json");
    in_folder || path.starts_with(host.context().trim_end_matches("md"))
}

/// A missing file is an empty object.
pub fn parse(text: &str) -> Value {
    let text = if text.is_empty() { "{}" } else { text };
    serde_json::from_str(text).unwrap_or_else(|error| panic!("a settings file does not parse: {error}"))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
