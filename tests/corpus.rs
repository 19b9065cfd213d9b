//! Round trips over real agent files and plugins, in the folders of each host and `plugins/` below `AGENTCONV_CORPUS`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use agentconv::{Code, Converter, Host, Hosts};
use rayon::prelude::*;
use serde_json::Value;
use walkdir::WalkDir;

/// The hosts that the corpus has agents of.
const HOMES: [&str; 6] = ["claude", "qwen", "gemini", "opencode", "copilot", "codex"];

fn folder(part: &str) -> PathBuf {
    let root = std::env::var_os("AGENTCONV_CORPUS").expect("set AGENTCONV_CORPUS to the corpus folder");
    std::path::absolute(root).unwrap().join(part)
}

fn corpus(host: &str) -> Vec<(PathBuf, String)> {
    let paths = WalkDir::new(folder(host)).into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "md" || it == "toml"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty(), "the corpus has no files for {host}");
    files
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_files_convert_and_each_comes_back_with_its_edit() {
    let hosts = Hosts::built_in().unwrap();
    for home in HOMES.map(|id| hosts.get(id).unwrap()) {
        let files = corpus(home.id());
        for away in hosts.iter().filter(|&host| host != home) {
            let results: Vec<_> = files.par_iter().filter_map(|file| there_and_back(home, away, file)).collect();
            let converted = results.iter().filter(|&&is_converted| is_converted).count();
            println!("{home} to {away}: {converted} of {} convert", results.len());
            assert!(converted * 100 >= results.len() * 98);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn no_agent_of_opencode_loses_a_tool_in_claude_code_because_of_its_scope() {
    let hosts = Hosts::built_in().unwrap();
    let converter = Converter::new(hosts.get("claude").unwrap()).from(hosts.get("opencode").unwrap());
    let conversions = corpus("opencode").into_iter().map(|(_, source)| converter.convert(&source));
    let codes: Vec<_> = conversions.flat_map(|it| it.diagnostics).map(|diagnostic| diagnostic.code).collect();
    assert!(codes.contains(&Code::HookAdapted) && !codes.contains(&Code::ScopeWithheld));
}

/// Whether the file converts, if it is an agent.
fn there_and_back(home: Host, away: Host, (path, source): &(PathBuf, String)) -> Option<bool> {
    // A lone file for Codex has no hook to hold it to its tools.
    let conversion = Converter::new(away).from(home).allow_widening(away.id() == "codex").convert(source);
    let Some(there) = conversion.text else {
        return conversion.diagnostics.iter().all(|diagnostic| diagnostic.code != Code::NotAnAgent).then_some(false);
    };
    let edited = match [home, away].iter().any(|host| host.id() == "codex") {
        true => with_longer_line(source, &there),
        false => Some([source, &there].map(|text| format!("{text}One more thing."))),
    };
    for [source, there] in edited.into_iter().chain([[source.clone(), there]]) {
        let back = Converter::new(home).allow_widening(home.id() == "codex").convert(&there).text;
        assert!(back == Some(source), "{} over {away}", path.display());
    }
    Some(true)
}

/// Both texts with more words in the last plain line that they share, since a prompt in TOML does not end the file.
fn with_longer_line(source: &str, there: &str) -> Option<[String; 2]> {
    let is_plain = |line: &&str| line.len() > 20 && line.chars().all(|it| it.is_alphanumeric() || " ,.-".contains(it));
    let is_shared = |line: &&str| [source, there].iter().all(|text| text.matches(*line).count() == 1);
    let line =
        source.lines().rev().filter(|line| there.lines().any(|it| it == *line)).filter(is_plain).find(is_shared)?;
    Some([source, there].map(|text| text.replace(line, &format!("{line} One more thing."))))
}

#[test]
#[ignore = "needs the corpus"]
fn each_file_comes_back_over_a_chain_of_three_hosts() {
    let hosts = Hosts::built_in().unwrap();
    for home in HOMES.map(|id| hosts.get(id).unwrap()) {
        let others = || hosts.iter().filter(move |&host| host != home);
        let chains =
            others().flat_map(|first| others().filter(move |&host| host != first).map(move |last| (first, last)));
        // The files take the chains in turn.
        for ((path, source), (first, last)) in
            corpus(home.id()).into_iter().zip(chains.collect::<Vec<_>>().into_iter().cycle())
        {
            let mapped = Converter::new(first).from(home).allow_widening(true).model("sonnet", "big-1");
            let Some(there) = mapped.model("inherit", "claude-x").convert(&source).text else { continue };
            let onward = Converter::new(last).allow_widening(true).convert(&there).text.unwrap();
            let back = Converter::new(home).convert(&onward).text;
            assert!(back == Some(source), "{} over {first} and {last}", path.display());
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_median_record_is_at_most_five_lines() {
    let hosts = Hosts::built_in().unwrap();
    let converter = Converter::new(hosts.get("qwen").unwrap()).from(hosts.get("claude").unwrap());
    let length = |text: String| {
        text.lines()
            .skip_while(|line| !line.starts_with("# agentconv 1:"))
            .take_while(|line| line.starts_with('#'))
            .count()
    };
    let mut lengths: Vec<_> =
        corpus("claude").iter().filter_map(|(_, source)| converter.convert(source).text).map(length).collect();
    lengths.sort_unstable();
    println!("the median record has {} lines", lengths[lengths.len() / 2]);
    assert!((1..=5).contains(&lengths[lengths.len() / 2]));
}

#[test]
#[ignore = "needs the corpus"]
fn each_plugin_comes_back_from_its_extension() {
    let paths = WalkDir::new(folder("plugins")).into_iter().map(|entry| entry.unwrap().into_path());
    let mut compared = 0;
    for manifest in paths.filter(|path| path.ends_with(".claude-plugin/plugin.json")) {
        let (plugin, home) = (manifest.ancestors().nth(2).unwrap(), tempfile::tempdir().unwrap());
        import(home.path(), plugin, "extension");
        import(home.path(), Path::new("extension"), "back");
        for (original, place) in parts_of(plugin) {
            let returned = fs::read(home.path().join("back").join(place)).ok();
            assert!(returned == Some(fs::read(&original).unwrap()), "{}", original.display());
            compared += 1;
        }
    }
    println!("{compared} files came back");
    assert!(compared > 0);
}

/// The files of a plugin's agents, commands and skills, each with its place in a plugin that lists none.
fn parts_of(plugin: &Path) -> Vec<(PathBuf, PathBuf)> {
    let files = ["agents", "commands", "skills"].iter().flat_map(|kind| WalkDir::new(plugin.join(kind))).flatten();
    let files = files.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    let in_folders = files.map(|file| (file.clone(), file.strip_prefix(plugin).unwrap().to_owned()));

    let manifest: Value =
        serde_json::from_slice(&fs::read(plugin.join(".claude-plugin/plugin.json")).unwrap()).unwrap();
    let listed = manifest["agents"].as_array().into_iter().flatten().map(|path| plugin.join(path.as_str().unwrap()));
    let listed = listed.filter(|path| path.is_file());
    in_folders.chain(listed.map(|file| (file.clone(), Path::new("agents").join(file.file_name().unwrap())))).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn the_way_back_changes_no_setup_and_a_removal_leaves_it_as_it_was() {
    for source in fs::read_dir(folder("setups")).unwrap() {
        let project = Checkout::of(&source.unwrap().path());
        let before = project.files();
        let home = if project.0.path().join("project/.qwen").exists() { "qwen" } else { "claude" };
        for target in HOMES.into_iter().filter(|&host| host != home) {
            project.run(&format!("migrate --from {home} --to {target} --include all"));
            let converted = project.files();
            assert!(converted != before);
            project.run(&format!("migrate --from {home} --to {target} --include all"));
            project.run(&format!("migrate --from {target} --to {home} --include all"));
            project.assert_has(&converted, &format!("after the way back from {target}"));
            assert!(project.run(&format!("remove --host {target}")).0);
            project.assert_has(&before, &format!("after removing {target}"));
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_copies_in_each_lived_in_repository_are_adopted_and_get_edits() {
    for source in fs::read_dir(folder("lived-in")).unwrap() {
        let project = Checkout::of(&source.unwrap().path());
        let (before, (_, report)) = (project.files(), project.run("sync"));
        assert!(report.lines().count() <= 24, "{report}");
        assert!(project.run("adopt").0 && project.run("sync").0 && project.run("sync --check").0);

        let is_record = |line: &&str| line.starts_with("# agentconv ") || line.starts_with("# | ");
        let mut agents = project.files();
        agents.retain(|path, _| {
            path.extension().is_some_and(|it| it == "md" || it == "toml") && path.parent().unwrap().ends_with("agents")
        });
        for (path, bytes) in &agents {
            let text = String::from_utf8_lossy(bytes);
            let bare: String = text.split_inclusive('\n').filter(|line| !is_record(line)).collect();
            assert!(before.get(path).is_none_or(|old| *old == bare.as_bytes()), "{}", path.display());
            if bare == text {
                let end = bare.rfind("\"\"\"").filter(|_| path.extension().unwrap() == "toml").unwrap_or(bare.len());
                fs::write(path, [&bare[..end], "A new line.\n", &bare[end..]].concat()).unwrap();
            }
        }
        assert!(project.run("sync").0);
        agents
            .keys()
            .for_each(|path| assert!(fs::read_to_string(path).unwrap().contains("A new line."), "{}", path.display()));
    }
}

/// A project of the corpus in a home folder of its own, with the names that its files really have.
struct Checkout(tempfile::TempDir);

impl Checkout {
    fn of(source: &Path) -> Self {
        let home = tempfile::tempdir().unwrap();
        for entry in WalkDir::new(source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let name = entry
                .path()
                .strip_prefix(source)
                .unwrap()
                .to_string_lossy()
                .replace("dot-", ".")
                .replace(".md.txt", ".md");
            let path = home.path().join("project").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, fs::read(entry.path()).unwrap()).unwrap();
        }
        Self(home)
    }

    /// Whether it succeeded, and its report.
    fn run(&self, line: &str) -> (bool, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_agentconv"));
        command.current_dir(self.0.path().join("project")).env_clear().env("HOME", self.0.path());
        let output = command.args(line.split(' ')).output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn assert_has(&self, expected: &BTreeMap<PathBuf, Vec<u8>>, when: &str) {
        let files = self.files();
        let differing = files.keys().chain(expected.keys()).filter(|path| files.get(*path) != expected.get(*path));
        assert_eq!(Vec::from_iter(differing), Vec::<&PathBuf>::new(), "{when}");
    }

    /// A folder is an empty file.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = WalkDir::new(self.0.path().join("project")).into_iter().flatten();
        entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default())).collect()
    }
}

fn import(home: &Path, source: &Path, output: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_agentconv"));
    command.current_dir(home).env_clear().env("HOME", home).arg("import").arg(source).args(["-o", output]);
    let result = command.output().unwrap();
    assert!(result.status.success(), "{}: {}", source.display(), String::from_utf8_lossy(&result.stdout));
}
