//! A repository and a home folder of a sequence's own, and the two commands that run there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::file::{File, HOSTS};

pub struct Project {
    root: TempDir,
}

/// The text of every file in a folder, but for git's own.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree(pub BTreeMap<String, String>);

/// A run of agentconv.
pub struct Run {
    pub before: Tree,
    pub after: Tree,
    /// Whether the home folder or git's `info/exclude` has changed.
    wrote_elsewhere: bool,
    pub code: i32,
    pub entries: Vec<Entry>,
}

/// What the report says of one file.
#[derive(Debug, PartialEq)]
pub struct Entry {
    /// The source, and the destination if there is one.
    pub paths: Vec<String>,
    /// The status, and then the diagnostics' codes.
    pub words: Vec<String>,
    pub messages: Vec<String>,
}

impl Project {
    pub fn new() -> Self {
        let project = Self { root: tempfile::tempdir().unwrap() };
        fs::create_dir(project.path("")).unwrap();
        fs::create_dir(project.path("../home")).unwrap();
        project.git("init --quiet --template= --initial-branch=main");
        project
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.path().join("project").join(path)
    }

    pub fn write(&self, file: &File) {
        self.write_text(&file.path, &file.text);
    }

    pub fn write_text(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// A missing file is empty.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn empty_home(&self) {
        fs::remove_dir_all(self.path("../home")).unwrap();
        fs::create_dir(self.path("../home")).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn tree(&self) -> Tree {
        Tree::read(&self.path(""))
    }

    pub fn modes(&self) -> Vec<fs::Permissions> {
        self.tree().0.keys().map(|path| fs::metadata(self.path(path)).unwrap().permissions()).collect()
    }

    fn elsewhere(&self) -> (Tree, String) {
        (Tree::read(&self.path("../home")), self.read(".git/info/exclude"))
    }

    /// The files that `git add --all` would take.
    pub fn shared_paths(&self) -> BTreeSet<String> {
        let output = self.try_git("ls-files --cached --others --exclude-standard");
        assert!(output.status.success(), "git ls-files: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn git(&self, line: &str) {
        let output = self.try_git(line);
        assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn try_git(&self, line: &str) -> Output {
        let settings = ["user.name=Model", "user.email=model@example.com", "maintenance.auto=false"];
        let mut command = self.command("git");
        command.args(settings.iter().flat_map(|setting| ["-c", setting])).args(line.split(' ')).output().unwrap()
    }

    pub fn agentconv(&self, line: &str) -> Run {
        // Git takes an empty folder away, and sync goes by the folders that are there.
        HOSTS.iter().for_each(|host| fs::create_dir_all(self.path(&host.folder())).unwrap());
        let (before, tables) = (self.tree(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/tables"));
        let elsewhere = self.elsewhere();
        let mut command = self.command(env!("CARGO_BIN_EXE_agentconv"));
        let output = command.args(line.split(' ')).args(["--output-format", "json", "--mappings", tables]).output();
        let Output { status, stdout, stderr } = output.unwrap();
        let report: Value = serde_json::from_slice(&stdout)
            .unwrap_or_else(|_| panic!("{line} gave no report: {}", String::from_utf8_lossy(&stderr)));
        let entries = report["files"].as_array().unwrap().iter().map(Entry::new).collect();
        for host in &HOSTS {
            assert!(!self.path(&format!("../home/.{}", host.id)).exists(), "{line} wrote the user's own set-up");
        }
        let wrote_elsewhere = elsewhere != self.elsewhere();
        Run { before, after: self.tree(), wrote_elsewhere, code: status.code().unwrap(), entries }
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, home) = (Command::new(program), self.root.path().join("home"));
        command.current_dir(self.path("")).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command.env("HOME", &home).env("USERPROFILE", &home).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

impl Tree {
    fn read(folder: &Path) -> Self {
        let mut texts = BTreeMap::new();
        for entry in WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
                texts.insert(path, String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned());
            }
        }
        Self(texts)
    }

    /// A missing file is empty.
    pub fn text(&self, path: &str) -> &str {
        self.0.get(path).map_or("", String::as_str)
    }

    pub fn files(&self) -> Vec<File> {
        let agents = self.0.iter().filter(|(path, _)| path.ends_with(".md"));
        agents.map(|(path, text)| File { path: path.clone(), text: text.clone() }).collect()
    }

    pub fn files_of(&self, agent: &str) -> Vec<File> {
        self.files().into_iter().filter(|file| file.agent() == agent).collect()
    }

    /// The files of the same agent for the same host.
    pub fn files_like(&self, file: &File) -> Vec<File> {
        self.files_of(file.agent()).into_iter().filter(|other| other.host().id == file.host().id).collect()
    }

    pub fn has_original(&self, agent: &str) -> bool {
        self.files_of(agent).iter().any(File::is_original)
    }
}

impl Run {
    pub fn wrote(&self) -> bool {
        self.before != self.after || self.wrote_elsewhere
    }

    /// The report, for a sequence's log.
    pub fn log(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.words != ["unchanged"]) {
            lines.push(format!("    {}: {}", entry.paths.join(" -> "), entry.words.join(" ")));
            lines.extend(entry.messages.iter().map(|message| format!("        {message}")));
        }
        lines
    }

    pub fn says(&self, word: &str) -> bool {
        self.entries.iter().any(|entry| entry.says(word))
    }

    pub fn says_of(&self, path: &str, word: &str) -> bool {
        self.entries.iter().any(|entry| entry.says(word) && entry.paths.iter().any(|other| other == path))
    }

    /// Whether the report tells a person to look at this file.
    pub fn warns_of(&self, file: &File) -> bool {
        ["conflict", "conflict-markers", "orphan", "duplicate-name"].iter().any(|code| self.says_of(&file.path, code))
    }

    pub fn is_calm(&self) -> bool {
        self.code == 0 && !self.after.files().iter().any(|file| self.warns_of(file))
    }
}

impl Entry {
    fn new(file: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(|text| text.replace('\\', "/"));
        let each = |key| file["diagnostics"].as_array().unwrap().iter().filter_map(move |found| text(&found[key]));
        Self {
            paths: [&file["source"], &file["destination"]].into_iter().filter_map(text).collect(),
            words: text(&file["status"]).into_iter().chain(each("code")).collect(),
            messages: each("message").collect(),
        }
    }

    pub fn says(&self, word: &str) -> bool {
        self.words.iter().any(|other| other == word)
    }
}
