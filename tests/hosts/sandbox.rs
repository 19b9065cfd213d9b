//! A throwaway home with a project in it, which a host and `agentconv` see alike.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::host::{Host, node_folder};

const AGENTCONV: &str = env!("CARGO_BIN_EXE_agentconv");

pub struct Sandbox {
    _guard: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    /// Where programs start. At first it is the project.
    pub cwd: PathBuf,
    /// Added to the environment, which otherwise has only `HOME`, `TMPDIR` and `PATH`.
    pub env: Vec<(&'static str, PathBuf)>,
    /// Whether `PATH` leads to `agentconv`, which converted hooks call. At first it does.
    pub has_agentconv: bool,
}

impl Sandbox {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        // Claude Code looks for agents upwards as far as the home folder, so the project is inside.
        let home = root.join("home");
        let project = home.join("project");
        fs::create_dir_all(&project).unwrap();
        let cwd = project.clone();
        let sandbox = Self { _guard: guard, root, home, cwd, project, env: Vec::new(), has_agentconv: true };
        // An agent with `isolation: worktree` starts only in a repository that has a commit.
        let identity = "-c user.name=test -c user.email=test@example.invalid";
        for line in ["init", &format!("{identity} commit --allow-empty -m start")] {
            let output = sandbox.command("git").args(line.split(' ')).output();
            let output = output.expect("these tests need git");
            assert!(output.status.success(), "git {line}: {output:?}");
        }
        sandbox
    }

    /// A folder from which the host loads agents without more ado. In a project, Gemini CLI wants
    /// each file acknowledged, and OpenCode tries to download a library.
    pub fn agents(&self, host: Host) -> PathBuf {
        let level = if matches!(host, Host::Gemini | Host::OpenCode) { &self.home } else { &self.project };
        level.join(host.agents())
    }

    /// A folder on the path, for programs that a test writes.
    pub fn programs(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let built = Path::new(AGENTCONV).parent().filter(|_| self.has_agentconv).map(Path::to_owned);
        let system = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(PathBuf::from);
        let path =
            std::env::join_paths(built.into_iter().chain([self.programs(), node_folder()]).chain(system)).unwrap();
        let mut command = Command::new(program);
        command
            .current_dir(&self.cwd)
            .env_clear()
            .env("HOME", &self.home)
            .env("TMPDIR", &self.root)
            .env("PATH", path)
            .envs(self.env.iter().cloned());
        command
    }

    /// Runs `agentconv`, demands that it succeeds, and returns its standard output.
    #[track_caller]
    pub fn agentconv(&self, args: &[&str]) -> String {
        self.agentconv_exiting(&[0], args)
    }

    /// Like [`Self::agentconv`], for a batch in which some files may fail.
    #[track_caller]
    pub fn agentconv_batch(&self, args: &[&str]) -> String {
        self.agentconv_exiting(&[0, 1], args)
    }

    /// Like [`Self::agentconv_batch`], and reads the JSON report.
    #[track_caller]
    pub fn report<T: DeserializeOwned>(&self, args: &[&str]) -> T {
        let output = self.agentconv_batch(&[args, &["--output-format", "json"]].concat());
        serde_json::from_str(&output).unwrap_or_else(|error| panic!("agentconv {args:?}: {error}\n{output:.2000}"))
    }

    #[track_caller]
    fn agentconv_exiting(&self, codes: &[i32], args: &[&str]) -> String {
        let mut command = self.command(AGENTCONV);
        let output = command.args(args).output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
        assert!(
            status.code().is_some_and(|code| codes.contains(&code)),
            "agentconv {args:?}: {status}\n{stderr:.2000}{stdout:.2000}"
        );
        stdout
    }
}

pub fn text(path: &Path) -> &str {
    path.to_str().expect("test paths are UTF-8")
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The text of an agent file. Each value is written as JSON, which is also YAML.
pub fn agent_text(name: &str, fields: &Value, prompt: &str) -> String {
    let line = |(key, value): (&String, &Value)| format!("{key}: {value}\n");
    let fields: String = fields.as_object().unwrap().iter().map(line).collect();
    let name = json!(name);
    format!("---\nname: {name}\ndescription: Takes part in a test.\n{fields}---\n{prompt}\n")
}

pub fn write_agent(folder: &Path, name: &str, fields: &Value) {
    let content = agent_text(name, fields, "You take part in a test.");
    write(folder.join(format!("{name}.md")), content);
}

/// Every file below a folder, relative to it and in a fixed order.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    entries
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.path().strip_prefix(folder).unwrap().to_owned())
        .collect()
}
