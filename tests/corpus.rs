//! Round trips over real agent files and plugins, in the folders of each host and `plugins/` below `AGENTCONV_CORPUS`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use agentconv::{Code, Converter, Hosts};
use serde_json::Value;
use walkdir::WalkDir;

/// The hosts that the corpus has agents of.
const HOMES: [&str; 5] = ["claude", "qwen", "gemini", "opencode", "copilot"];

fn folder(part: &str) -> PathBuf {
    let root = std::env::var_os("AGENTCONV_CORPUS").expect("set AGENTCONV_CORPUS to the corpus folder");
    std::path::absolute(root).unwrap().join(part)
}

fn corpus(host: &str) -> Vec<(PathBuf, String)> {
    let paths = WalkDir::new(folder(host)).into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty(), "the corpus has no files for {host}");
    files
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_all_files_convert_and_each_comes_back_over_every_chain() {
    let hosts = Hosts::built_in().unwrap();
    for home in HOMES.map(|id| hosts.get(id).unwrap()) {
        let files = corpus(home.id());
        for first in hosts.iter().filter(|&host| host != home) {
            let second = hosts.iter().find(|&host| host != home && host != first).unwrap();
            let (mut agents, mut converted) = (0, 0);
            for (path, source) in &files {
                let plain = Converter::new(first).from(home);
                let conversion = plain.convert(source);
                agents +=
                    usize::from(conversion.diagnostics.iter().all(|diagnostic| diagnostic.code != Code::NotAnAgent));
                converted += usize::from(conversion.text.is_some());
                let mapped =
                    plain.allow_widening(true).model("sonnet", "big-1").model("inherit", "claude-x").convert(source);
                for there in [conversion.text, mapped.text].into_iter().flatten() {
                    let onward = Converter::new(second).allow_widening(true).convert(&there).text.unwrap();
                    for text in [there, onward] {
                        assert!(
                            Converter::new(home).convert(&text).text.as_ref() == Some(source),
                            "{} over {first}",
                            path.display()
                        );
                    }
                }
            }
            println!("{home} to {first}: {converted} of {agents} convert");
            assert!(converted * 100 >= agents * 98);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn an_edit_to_the_prompt_changes_nothing_else() {
    let hosts = Hosts::built_in().unwrap();
    let homes = HOMES.map(|id| hosts.get(id).unwrap());
    for (from, to) in
        homes.into_iter().flat_map(|from| hosts.iter().map(move |to| (from, to))).filter(|(from, to)| from != to)
    {
        for (path, source) in corpus(from.id()) {
            let Some(there) = Converter::new(to).from(from).convert(&source).text else { continue };
            let back = Converter::new(from).convert(&(there + "One more thing.")).text;
            assert!(back == Some(source + "One more thing."), "{} over {to}", path.display());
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

fn import(home: &Path, source: &Path, output: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_agentconv"));
    command.current_dir(home).env_clear().env("HOME", home).arg("import").arg(source).args(["-o", output]);
    let result = command.output().unwrap();
    assert!(result.status.success(), "{}: {}", source.display(), String::from_utf8_lossy(&result.stdout));
}
