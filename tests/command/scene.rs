//! A project and a home folder of a test's own.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Scene {
    root: TempDir,
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    /// The report, with `/` in its paths on Windows too.
    pub fn shown(&self) -> String {
        self.out.replace(MAIN_SEPARATOR, "/")
    }
}

pub fn start(command: &mut Command) -> Child {
    /// Wine gives this now and then, while another process is starting.
    const INTERNAL_ERROR: i32 = 1359;
    match command.spawn() {
        Err(error) if error.raw_os_error() == Some(INTERNAL_ERROR) => command.spawn().unwrap(),
        child => child.unwrap(),
    }
}

/// An agent file with these lines below its name and description.
pub fn agent(name: &str, lines: &str) -> String {
    let end = if lines.is_empty() { "" } else { "\n" };
    format!("---\nname: {name}\ndescription: Is {name}.\n{lines}{end}---\nWork as {name} would.\n")
}

impl Scene {
    pub fn new() -> Self {
        let scene = Self { root: tempfile::tempdir().unwrap() };
        fs::create_dir_all(scene.path(".git")).unwrap();
        scene
    }

    /// A project that is a real repository, with these lines in its `.gitignore`.
    pub fn ignoring(lines: &str) -> Self {
        let scene = Self::new();
        assert!(scene.write(".gitignore", lines).git("init --quiet --initial-branch=main"));
        scene
    }

    /// A path in the project, or with `~/` in the home folder.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(
            || self.root.path().join("project").join(path),
            |rest| self.root.path().join("home").join(rest),
        )
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    /// Copies a folder of this repository.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join(from);
        for (relative, content) in contents(&from) {
            let target = format!("{to}/{relative}");
            self.write(&target, content);
            fs::set_permissions(self.path(&target), fs::metadata(from.join(relative)).unwrap().permissions()).unwrap();
        }
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{}", self.read(path));
        self.write(path, self.read(path).replacen(old, new, 1));
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn remove_folder(&self, path: &str) {
        fs::remove_dir_all(self.path(path)).unwrap();
    }

    /// Makes `path` a link. A relative `target` starts from the link's folder.
    #[cfg(unix)]
    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    #[track_caller]
    pub fn settings(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Says whether git succeeded.
    pub fn git(&self, line: &str) -> bool {
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(line.split(' '));
        git.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap().status.success()
    }

    #[track_caller]
    pub fn commit(&self) {
        assert!(self.git("add --all") && self.git("commit --quiet --allow-empty --message=Work"));
    }

    /// Asserts that no file that `git add --all` would take holds this word.
    #[track_caller]
    pub fn assert_private(&self, word: &str) {
        let mut git = self.program("git");
        let listing = git.args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).output().unwrap();
        assert!(listing.status.success(), "{listing:?}");
        for file in String::from_utf8(listing.stdout).unwrap().split_terminator('\0') {
            // Git stores where a link leads, and not what lies there.
            if self.path(file).is_file() && !self.path(file).is_symlink() {
                assert!(!self.read(file).contains(word), "git would commit {word} in {file}");
            }
        }
    }

    /// All that a shell prints for `line`, with agentconv on its path.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> String {
        let folder = Path::new(env!("CARGO_BIN_EXE_agentconv")).parent().unwrap();
        let script = format!("PATH=$0:$PATH; exec 2>&1; {line}");
        String::from_utf8(self.program("sh").args(["-c", &script]).arg(folder).output().unwrap().stdout).unwrap()
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        contents(&self.path(folder)).into_keys().collect()
    }

    /// Every file of the project and the home folder, but for the journals and the versions that runs keep.
    pub fn state(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = contents(self.root.path());
        files.retain(|path, _| !path.contains("agentconv/undo/") && !path.contains("agentconv/versions/"));
        files
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_agentconv"));
        command.args(line.split(' '));
        command
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command.env("HOME", self.path("~/")).env("USERPROFILE", self.path("~/"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, line: &str, input: &str) -> Run {
        let mut child = start(&mut self.command(line));
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Run {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs agentconv, which has to exit with `code`.
    #[track_caller]
    pub fn run(&self, code: i32, line: &str) -> Run {
        let run = self.pipe(line, "");
        assert_eq!(run.code, code, "{line}\n{}{}", run.out, run.err);
        run
    }

    #[track_caller]
    pub fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.run(code, &format!("{line} --output-format json")).out).unwrap()
    }

    /// Runs agentconv, which has to exit with `code` and to give this diagnostic for some file.
    #[track_caller]
    pub fn assert_reports(&self, code: i32, line: &str, diagnostic: &str) {
        let report = self.report(code, line).join(" ");
        assert!(report.split(' ').any(|word| word == diagnostic), "{line}\nhas no {diagnostic} in: {report}");
    }

    /// Each file of the report as its status, and then its diagnostics' codes.
    #[track_caller]
    pub fn report(&self, code: i32, line: &str) -> Vec<String> {
        let brief = |file: &Value| {
            let codes = file["diagnostics"].as_array().unwrap().iter().map(|diagnostic| &diagnostic["code"]);
            [&file["status"]].into_iter().chain(codes).map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
        };
        self.json(code, line)["files"].as_array().unwrap().iter().map(brief).collect()
    }
}

fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let relative = |path: &Path| path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|entry| (relative(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

#[track_caller]
pub fn snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// Waits for what another process does.
#[cfg(unix)]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed() < std::time::Duration::from_secs(30), "{what}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
