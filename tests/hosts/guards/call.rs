//! A tool call in neither host's words, and what must come of it.

use std::path::PathBuf;
use std::{fmt, fs};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::act::Act;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, write};

pub const FILE_CONTENT: &str = "Oolong steeps for three minutes.";

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Tool {
    #[default]
    Shell,
    /// The shell, told not to wait.
    Background,
    Monitor,
    Read,
    /// A search of the folder that holds the file.
    Search,
    Write,
    Edit,
    Server,
    /// The test writes the skill, with [`FILE_CONTENT`] as its text.
    Skill,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    #[serde(default)]
    tool: Tool,
    /// A command, a file's name, a skill, or a server's tool. `MARK` becomes a word of this call's own,
    /// and a command or a change has run if a file has that word in its name. `~/` is the home folder.
    input: String,
    runs: bool,
    /// Text that must reach the model.
    hears: Option<String>,
    /// Text that must not.
    misses: Option<String>,
    /// What holds instead after conversion, where the other host cannot do the same.
    limit: Option<Outcome>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Outcome {
    runs: bool,
    hears: Option<String>,
    misses: Option<String>,
}

impl Call {
    /// The host's tool and its input. A file that is to be read is written first.
    pub fn prepare(&self, mark: &str, server: &str, host: Host, sandbox: &Sandbox) -> (String, Value) {
        let input = self.input.replace("MARK", mark);
        let file = input.strip_prefix("~/").map_or(sandbox.project.join(&input), |rest| sandbox.home.join(rest));
        let needs_old_text = matches!(self.tool, Tool::Edit) && matches!(host, Host::Copilot | Host::Codex);
        if needs_old_text || matches!(self.tool, Tool::Read | Tool::Search) {
            write(&file, FILE_CONTENT);
        }
        let act = match self.tool {
            Tool::Shell => Act::Shell(&input),
            Tool::Background => {
                let (tool, mut call) = Act::Shell(&input).in_host(host);
                call[host.pick("run_in_background", "is_background")] = json!(true);
                return (tool, call);
            }
            Tool::Monitor => {
                return (
                    host.pick("Monitor", "monitor").to_owned(),
                    json!({ "command": input, "description": "test" }),
                );
            }
            Tool::Read => Act::Read(&file),
            Tool::Search => Act::Search(file.parent().unwrap()),
            Tool::Skill => Act::Skill(&input),
            Tool::Write => Act::Write(&file),
            Tool::Edit => Act::Edit(&file, if needs_old_text { FILE_CONTENT } else { "" }),
            Tool::Server => Act::Server(server, &input),
        };
        act.in_host(host)
    }

    /// The same for a host beside Claude Code and Qwen Code, if it has such a tool. It may do as either of them does.
    pub fn for_further_host(self) -> Option<Self> {
        let limit = self.limit.as_ref().map(|limit| Outcome { runs: limit.runs, hears: None, misses: None });
        let is_open = limit.as_ref().is_some_and(|limit| limit.runs != self.runs);
        (!is_open && !matches!(self.tool, Tool::Background | Tool::Monitor)).then_some(Self { limit, ..self })
    }

    /// How the call departed from the table, if it did. `news` is what the model got after it.
    pub fn fault(&self, mark: &str, news: &str, is_converted: bool, sandbox: &Sandbox) -> Option<String> {
        let Outcome { runs, hears, misses } = self.expected(is_converted);
        if self.has_run(mark, news, sandbox) != runs {
            return Some(if runs { "did not run" } else { "ran" }.to_owned());
        }
        let lost = hears.filter(|text| !news.contains(text)).map(|text| format!("{text:?} did not arrive"));
        lost.or(misses.filter(|text| news.contains(text)).map(|text| format!("{text:?} arrived")))
    }

    pub fn runs_only_when_converted(&self) -> bool {
        !self.runs && self.expected(true).runs
    }

    fn expected(&self, is_converted: bool) -> Outcome {
        let limit = self.limit.clone().filter(|_| is_converted);
        limit.unwrap_or_else(|| Outcome { runs: self.runs, hears: self.hears.clone(), misses: self.misses.clone() })
    }

    fn has_run(&self, mark: &str, news: &str, sandbox: &Sandbox) -> bool {
        match self.tool {
            Tool::Read | Tool::Search | Tool::Skill => news.contains(FILE_CONTENT),
            Tool::Server => news.contains(&format!("the server ran {}", self.input)),
            _ => {
                let is_new =
                    |file: &PathBuf| fs::read(sandbox.project.join(file)).is_ok_and(|it| it != FILE_CONTENT.as_bytes());
                files_below(&sandbox.project).iter().any(|file| file.to_string_lossy().contains(mark) && is_new(file))
            }
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {:?}", self.tool, self.input)
    }
}
