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
    let line =
        readme.lines().find_map(|line| line.strip_prefix("cargo run -- ")).unwrap().split('#').next().unwrap().trim();
    let shown = readme.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(scene.copy("examples", "examples").run(0, line).out.contains(shown));
}

#[test]
fn completions_know_the_flags() {
    assert!(Scene::new().run(0, "completions bash").out.contains("--allow-widening"));
}

#[test]
fn the_page_on_imports_shows_what_its_example_gives() {
    let (scene, page) = (Scene::new(), include_str!("../../docs/import.md"));
    let example = page.split("```console\n$ agentconv ").nth(1).unwrap().split("```").next().unwrap();
    let (line, shown) = example.split_once('\n').unwrap();
    assert_eq!(scene.copy("examples", "examples").run(0, line).out, shown);
}
