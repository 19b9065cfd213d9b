//! Files that 0.1.0 converted still lead back to their originals.
//!
//! Each file in `frozen/results` is what it wrote for the file of the same name in `frozen/originals`.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use serde_json::json;

use crate::scene::Scene;
use crate::{assert_includes, shown};

const HEADER: &str = "# agentconv 1: ";

/// Each form of a record's first line, after `HEADER`.
const HEADERS: [&str; 9] = [
    r"claude file:\S+ \w{8} -> qwen \w{8} \(\w{4}\)",
    r"claude \S+ \w+ -> elftia .*",
    r"qwen \S+ \w+ -> claude .*",
    r"elftia \S+ \w+ -> qwen .*",
    r"\w+ project:\w+/\w+\.md .*",
    r"\w+ user:.*",
    r"\w+ plugin:.*",
    r"\w+ - .*",
    r#"\w+ "file:\w+ \w+\.md" .*"#,
];

/// Each form of a note.
const NOTES: [&str; 29] = [
    r"was: \w.*",
    r#"was: ".*\\n.*""#,
    r"\w+ was: .*",
    r"name \S+ was: .*",
    r"model \S+ was: .*",
    r"\w+ was unquoted",
    r"\w+ was unquoted, over several lines",
    r"\w+ was unquoted, with \\n for line breaks",
    r"\w+ was in single quotes, with \\n for line breaks",
    r"\w+ was in double quotes, with \\\\n for line breaks",
    r"\w+ is new",
    r"\w+ \S+ is new",
    r"dropped first: .*",
    r"dropped first \+\d: .*",
    r"dropped after \w+: .*",
    r"dropped after \w+ \+\d: .*",
    r"dropped .*--\\u002d.*",
    r"added first: .*",
    r"added after \w+: .*",
    r"added after \w+ \+\d: .*",
    r"the opening was: .*",
    r"the closing was: .*",
    r"the prompt has respelled: .*\$\{\w+-\}.*",
    r"the prompt has respelled: .*\$\{ \w+ \}.*",
    r"the prompt has gained: .*",
    r"the line ends were mixed",
    r"the original did not run as written",
    r"the original repeated a key",
    r"the original lacks edits that this file has",
];

struct Pair {
    name: String,
    original: String,
    result: String,
}

impl Pair {
    fn named(name: &str) -> Self {
        let read = |folder| fs::read_to_string(frozen(folder).join(name)).unwrap();
        Self { name: name.to_owned(), original: read("originals"), result: read("results") }
    }

    fn all() -> Vec<Self> {
        let files = fs::read_dir(frozen("results")).unwrap();
        files.map(|file| Self::named(file.unwrap().file_name().to_str().unwrap())).collect()
    }

    /// What `text`, which is the result or an edit of it, becomes in the host of the original.
    #[track_caller]
    fn back(&self, text: &str) -> String {
        let origin = self.result.split(HEADER).nth(1).unwrap().split(' ').next().unwrap();
        let run = Scene::new().pipe(&format!("convert - --to {origin}"), text);
        assert_eq!(run.code, 0, "{}\n{}", self.name, run.err);
        run.out
    }
}

fn frozen(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/frozen").join(path)
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{text}");
    text.replacen(old, new, 1)
}

#[test]
fn the_results_hold_every_form_of_record() {
    let results: String = Pair::all().into_iter().map(|pair| pair.result).collect();
    for (start, forms) in [(HEADER, &HEADERS[..]), ("# | ", &NOTES[..])] {
        let lines: Vec<_> = results.lines().filter_map(|line| line.strip_prefix(start)).collect();
        for form in forms {
            let pattern = Regex::new(&format!("^{form}$")).unwrap();
            assert!(lines.iter().any(|line| pattern.is_match(line)), "no result has {form}");
        }
    }
}

#[test]
fn the_checkout_kept_the_line_ends() {
    assert!(Pair::named("crlf.md").result.starts_with("---\r\n"));
    assert!(Pair::named("hooks.md").result.starts_with("---\n"));
}

#[test]
fn each_result_gives_its_original_back() {
    for pair in Pair::all() {
        assert_eq!(pair.back(&pair.result), pair.original, "{}", pair.name);
    }
}

#[test]
fn an_edit_to_the_prompt_goes_back_and_all_else_returns_as_it_was() {
    let edit = |text| replaced(text, "Prune", "Shape");
    for pair in &Pair::all() {
        assert_eq!(pair.back(&edit(&pair.result)), edit(&pair.original), "{}", pair.name);
    }
}

#[test]
fn an_edit_to_a_field_goes_back_in_the_words_of_the_original() {
    for (name, (old, new), (old_there, new_there)) in [
        ("project-level.md", ("  - run_shell_command\n", ""), ("Bash, ", "")),
        ("project-level.md", ("approvalMode: auto-edit", "approvalMode: plan"), ("acceptEdits", "plan")),
        ("hooks.md", ("  - edit\n", ""), (", Edit\n", "\n")),
        ("hooks.md", ("Tends the orchard.", "Guards."), ("Tends the orchard.", "Guards.")),
        ("from-qwen.md", ("  - Bash\n", ""), ("  - run_shell_command\n", "")),
    ] {
        let pair = Pair::named(name);
        assert_eq!(pair.back(&replaced(&pair.result, old, new)), replaced(&pair.original, old_there, new_there));
    }
}

#[test]
fn a_result_goes_home_by_way_of_a_third_host() {
    let pair = Pair::named("project-level.md");
    let onward = Scene::new().pipe("convert - --to elftia", &pair.result).out;
    assert_eq!(pair.back(&onward), pair.original);
}

/// The results that `migrate` wrote, each with its own path and its original's.
const MIGRATED: [(&str, &str, &str); 2] = [
    ("project-level.md", ".qwen/agents/pruner.md", ".claude/agents/trees/pruner.md"),
    ("user-level.md", "~/.qwen/agents/picker.md", "~/.claude/agents/picker.md"),
];

#[test]
fn an_original_returns_to_its_level_and_path() {
    for (name, result_path, original_path) in MIGRATED {
        let (scene, pair) = (Scene::new(), Pair::named(name));
        scene.write(result_path, &pair.result).run(0, "migrate --to claude");
        assert_eq!(scene.read(original_path), pair.original);
    }
}

#[test]
fn an_edit_on_either_side_updates_the_other_without_a_conflict() {
    for (name, result, original) in MIGRATED {
        for (edited, other, to) in [(original, result, "qwen"), (result, original, "claude")] {
            let (scene, pair) = (Scene::new(), Pair::named(name));
            scene.write(result, &pair.result).write(original, &pair.original).edit(edited, "Prune", "Shape");
            scene.run(0, &format!("migrate --to {to}"));
            assert!(scene.read(other).contains("Shape the trees"), "{other}");
        }
    }
}

#[test]
fn a_kept_edit_returns_to_its_host() {
    let (scene, original) = (Scene::new(), fs::read_to_string(frozen("kept-edit.md")).unwrap());
    assert!(original.contains("\n# agentconv 1 keeps for qwen: runConfig.max_time_minutes: 5\n"));
    scene.write(".claude/agents/timed.md", &original).run(0, "migrate --to qwen");
    assert_includes(&shown(&scene, "timed --host qwen"), json!({"fields": {"runConfig.max_time_minutes": 5}}));
    assert_eq!(scene.run(0, "convert .qwen/agents/timed.md --to claude").out, original);
}
