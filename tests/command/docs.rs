//! The docs say what the command does.

use std::fs;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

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
fn the_readme_has_the_table_of_parts() {
    let page = Scene::new().run(0, "mappings --from claude").out;
    let table = page.split("\n\n").find(|block| block.starts_with("| From Claude Code to")).unwrap();
    assert!(include_str!("../../README.md").contains(table), "{table}");
}

#[test]
fn each_key_of_a_table_is_documented() {
    let (root, page) = (Path::new(env!("CARGO_MANIFEST_DIR")), include_str!("../../docs/reference/tables.md"));
    let key = Regex::new(r"(?m)(?<skipped>#\[serde\(skip\)\]\s+)?^    pub (r#)?(?<name>\w+):").unwrap();
    let mut missing = Vec::new();
    for module in [
        "table/mod",
        "table/rows",
        "table/sections",
        "schema",
        "layout",
        "setup",
        "permissions",
        "package",
        "vocabulary",
    ] {
        let source = fs::read_to_string(root.join(format!("src/host/{module}.rs"))).unwrap();
        let names =
            key.captures_iter(&source).filter(|it| it.name("skipped").is_none()).map(|it| it["name"].to_owned());
        missing.extend(
            names.filter(|name| !page.contains(&format!("`{name}`")) && !page.contains(&format!("`[{name}]`"))),
        );
    }
    assert_eq!(missing, [""; 0]);
}

#[test]
fn each_link_leads_to_a_page_and_its_heading() {
    let (root, link) = (Path::new(env!("CARGO_MANIFEST_DIR")), Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap());
    let pages = WalkDir::new(root.join("docs")).into_iter().flatten().map(|entry| entry.into_path());
    for page in pages
        .filter(|path| path.is_file())
        .chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|it| root.join(it)))
    {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", page.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
            let is_its = |line: &str| line.starts_with('#') && letters(line) == letters(anchor.as_str());
            assert!(fs::read_to_string(&target).unwrap().lines().any(is_its), "{}: {}", page.display(), &found[0]);
        }
    }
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
    let pages = ["docs", "docs/hosts"].into_iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let pages = pages.map(|entry| entry.unwrap().path());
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
