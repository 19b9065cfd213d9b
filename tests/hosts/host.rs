//! The hosts that can be run, and where their pinned releases are installed.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Qwen,
    Gemini,
    OpenCode,
    Copilot,
    Codex,
}

impl Host {
    /// Those whose agents are Markdown, and show by the tools that they are offered what they can do.
    pub const ALL: [Self; 5] = [Self::Claude, Self::Qwen, Self::Gemini, Self::OpenCode, Self::Copilot];

    /// Chooses between two spellings, in a test of the two hosts that share whole set-ups. The
    /// tests state these themselves, since the tables are among the things under test.
    #[track_caller]
    pub fn pick<T>(self, claude: T, qwen: T) -> T {
        match self {
            Self::Claude => claude,
            Self::Qwen => qwen,
            _ => panic!("this test does not know {self}"),
        }
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Qwen => "qwen",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
            Self::Codex => "codex",
        }
    }

    pub fn other(self) -> Self {
        self.pick(Self::Qwen, Self::Claude)
    }

    /// An agents folder, relative to a project or to the home folder. `Sandbox::agents` knows which.
    pub fn agents(self) -> &'static str {
        match self {
            Self::Claude => ".claude/agents",
            Self::Qwen => ".qwen/agents",
            Self::Gemini => ".gemini/agents",
            Self::OpenCode => ".config/opencode/agents",
            Self::Copilot => ".github/agents",
            Self::Codex => ".codex/agents",
        }
    }

    pub fn read_tool(self) -> &'static str {
        self.pick("Read", "read_file")
    }

    pub fn write_tool(self) -> &'static str {
        self.pick("Write", "write_file")
    }

    /// The npm prefix of the release that `install` pins.
    pub fn installation(self) -> PathBuf {
        let setting = format!("{}_VERSION=", self.id().to_uppercase());
        let version = include_str!("install")
            .lines()
            .find_map(|line| line.strip_prefix(&setting))
            .expect("`install` pins each host");
        installed(&format!("{self}-{version}"))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.id())
    }
}

/// The folder that holds a recent enough `node`.
pub fn node_folder() -> PathBuf {
    installed("node/bin")
}

fn installed(part: &str) -> PathBuf {
    let advice = "set it to the folder that tests/hosts/install prints";
    folder_below("AGENTCONV_HOSTS", part, advice)
}

/// A folder below the one that an environment variable names. Without it the test fails, since a
/// test that passed by doing nothing would hide a broken setup.
pub fn folder_below(variable: &str, part: &str, advice: &str) -> PathBuf {
    let Some(root) = std::env::var_os(variable) else {
        panic!("{variable} is not set: {advice}");
    };
    let folder = PathBuf::from(root).join(part);
    folder.canonicalize().unwrap_or_else(|error| panic!("{variable} lacks {} ({error}): {advice}", folder.display()))
}
