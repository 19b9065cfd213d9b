//! The docs say what the command does.

use std::fs;
use std::path::Path;

use crate::scene::Scene;

#[test]
fn the_generated_pages_are_current() {
    for (page, line) in [("docs/reference/diagnostics.md", "explain"), ("docs/reference/mappings.md", "mappings")] {
        let (path, current) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(page), Scene::new().run(0, line).out);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &current).unwrap();
        }
        assert!(
            fs::read_to_string(path).unwrap() == current,
            "{page} is stale: run `UPDATE_DOCS=1 cargo test generated`"
        );
    }
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let (scene, readme) = (Scene::new(), include_str!("../../README.md"));
    let line = readme.lines().find_map(|line| line.strip_prefix("cargo run -- ")).unwrap();
    let shown = readme.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(scene.copy("examples", "examples").run(0, &format!("{line} --diff")).out.contains(shown));
}

#[test]
fn completions_know_the_flags() {
    assert!(Scene::new().run(0, "completions bash").out.contains("--allow-widening"));
}

/// Their examples need cargo or npm. `.ci/install` and the documentation tests run them.
#[cfg(unix)]
const WITHOUT_REPLAY: [&str; 4] = ["architecture.md", "install.md", "library.md", "measurements.md"];

#[cfg(unix)]
#[test]
fn each_guide_opens_with_an_example_that_gives_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let guides = pages.filter(|page| page.is_file() && !WITHOUT_REPLAY.iter().any(|name| page.ends_with(name)));
    for guide in guides.chain([root.join("README.md")]) {
        let (scene, text) = (Scene::new(), fs::read_to_string(&guide).unwrap());
        let example = text.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
        scene.copy("examples", "examples");
        let lines = example.lines().filter_map(|line| line.strip_prefix("$ "));
        let replayed: String = lines.map(|line| format!("$ {line}\n{}", scene.shell(line))).collect();
        assert_eq!(replayed, example, "{}", guide.display());
    }
}
