//! The model's agent files, read and edited without any of agentconv's code.

pub struct Host {
    pub id: &'static str,
    pub subfolders: bool,
    /// Of the name, the description, the tools and the mode.
    keys: [&'static str; 4],
    tools: [&'static str; TOOLS],
    /// The strictest is the last.
    modes: [&'static str; MODES],
}

pub const TOOLS: usize = 6;
pub const MODES: usize = 3;
pub const PARAGRAPHS: usize = 3;

pub static HOSTS: [Host; 3] = [
    Host {
        id: "claude",
        subfolders: true,
        keys: ["name", "description", "tools", "permissionMode"],
        tools: ["Read", "Bash", "Write", "WebFetch", "Grep", "Glob"],
        modes: ["acceptEdits", "default", "plan"],
    },
    Host {
        id: "qwen",
        subfolders: false,
        keys: ["name", "description", "tools", "approvalMode"],
        tools: ["read_file", "run_shell_command", "write_file", "web_fetch", "grep_search", "glob"],
        modes: ["auto-edit", "default", "plan"],
    },
    Host {
        id: "orchard",
        subfolders: true,
        keys: ["id", "summary", "may", "manner"],
        tools: ["peek", "run", "pen", "fetch", "sift", "seek"],
        modes: ["act", "ask", "think"],
    },
];

impl Host {
    pub fn folder(&self) -> String {
        format!(".{}/agents", self.id)
    }
}

/// Something that a file says. A word is typed only once in a sequence, so it stands for one edit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    /// The name, the description or a paragraph.
    Word(String),
    FileName(String),
    Has(usize),
    Lacks(usize),
    /// Its mode is this one or a stricter one.
    AsStrictAs(usize),
}

#[derive(Clone)]
pub struct File {
    pub path: String,
    pub text: String,
}

impl File {
    /// `words` are the agent's own, the description and the paragraphs.
    pub fn new(host: &Host, name: &str, words: [String; 2 + PARAGRAPHS]) -> Self {
        let [name_key, description, tools, mode] = host.keys;
        let [agent, about, paragraphs @ ..] = words;
        let list = String::from_iter(host.tools[..3].iter().map(|tool| format!("\n  - {tool}")));
        let list = if host.id == "claude" { format!(" {}", host.tools[..3].join(", ")) } else { list };
        let prompt = paragraphs.map(|word| format!("\nMind {word}.\n")).concat();
        let fields =
            format!("{name_key}: {name}\n{description}: About {about}.\n{tools}:{list}\n{mode}: {}", host.modes[0]);
        Self {
            path: format!("{}/{name}.md", host.folder()),
            text: format!("---\n{fields}\n---\nYou are {agent}.\n{prompt}"),
        }
    }

    pub fn host(&self) -> &'static Host {
        HOSTS.iter().find(|host| self.path.starts_with(&host.folder())).unwrap()
    }

    pub fn stem(&self) -> &str {
        self.path.rsplit('/').next().unwrap().trim_end_matches(".md")
    }

    pub fn is_original(&self) -> bool {
        !self.text.contains("\n# agentconv ")
    }

    /// The word that tells which agent it is, under any name and at any path.
    pub fn agent(&self) -> &str {
        self.sentences("You are ").next().unwrap()
    }

    pub fn name(&self) -> &str {
        self.value(0)
    }

    pub fn description(&self) -> &str {
        self.value(1).trim_start_matches("About ").trim_end_matches('.')
    }

    pub fn paragraphs(&self) -> impl Iterator<Item = &str> {
        self.sentences("Mind ")
    }

    pub fn mode(&self) -> usize {
        self.host().modes.iter().position(|mode| *mode == self.value(3)).unwrap()
    }

    pub fn has(&self, tool: usize) -> bool {
        self.tool_names().contains(&self.host().tools[tool])
    }

    pub fn facts(&self) -> Vec<Fact> {
        let words = [self.agent(), self.name(), self.description()].into_iter().chain(self.paragraphs());
        let tools = (0..TOOLS).map(|tool| if self.has(tool) { Fact::Has(tool) } else { Fact::Lacks(tool) });
        let (modes, file_name) = ((1..=self.mode()).map(Fact::AsStrictAs), Fact::FileName(self.stem().to_owned()));
        words.map(|word| Fact::Word(word.to_owned())).chain(tools).chain(modes).chain([file_name]).collect()
    }

    /// A person leaves the record alone, which comes after the fields and has no word of the prompt.
    pub fn with_word(&self, old: &str, new: &str) -> Self {
        Self { text: self.text.replacen(old, new, 1), ..self.clone() }
    }

    pub fn with_stricter_mode(&self) -> Self {
        let line = |mode: usize| format!("\n{}: {}\n", self.host().keys[3], self.host().modes[mode]);
        self.with_word(&line(self.mode()), &line(self.mode() + 1))
    }

    /// Adds the tool, or takes it away.
    pub fn with_tool_toggled(&self, tool: usize) -> Self {
        let (old, name) = (self.tool_names(), self.host().tools[tool]);
        let new = old.iter().copied().filter(|&other| other != name).chain((!self.has(tool)).then_some(name));
        let (new, separator) = (Vec::from_iter(new), if self.value(2).is_empty() { "\n  - " } else { ", " });
        self.with_word(&old.join(separator), &new.join(separator))
    }

    /// Whether git's markers enclose anything but the record.
    pub fn has_markers_outside_record(&self) -> bool {
        let hunks = self.text.split("\n<<<<<<< ").skip(1).map(|rest| rest.split("\n>>>>>>> ").next().unwrap());
        hunks.flat_map(|hunk| hunk.lines().skip(1)).any(|line| !line.starts_with("# ") && line != "=======")
    }

    fn value(&self, key: usize) -> &str {
        let key = self.host().keys[key];
        self.text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).unwrap().trim()
    }

    fn tool_names(&self) -> Vec<&str> {
        match self.value(2) {
            "" => self.text.lines().filter_map(|line| line.strip_prefix("  - ")).collect(),
            line => line.split(", ").collect(),
        }
    }

    fn sentences(&self, opening: &'static str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix(opening)?.strip_suffix('.'))
    }
}
