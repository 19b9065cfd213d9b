//! Qwen Code's commands in TOML.

use crate::scene::Scene;

const SYNC: &str = "sync --hosts claude,qwen --include all";
const THERE: &str = "migrate --to claude --include commands";
const ORIGINAL: &str = ".qwen/commands/fix.toml";
const RESULT: &str = ".claude/commands/fix.md";

const COMMENTED: &str = "# Ask Ada first.\ndescription = 'Fixes a bug.'  # short\n\nprompt = \"\"\"\nFix {{args}} with care.\n\nThen test.\n\"\"\"\n# The end.\n";

/// One command in each way to spell it.
fn spellings() -> Vec<String> {
    vec![
        COMMENTED.to_owned(),
        COMMENTED.replace('\n', "\r\n"),
        "prompt = \"Fix {{args}} with care.\\nSay \\\"done\\\" in the caf\\u00e9.\"".to_owned(),
        "prompt='Fix {{args}} with care in C:\\src.'\n\"description\"=\"Fixes a bug.\"\n".to_owned(),
        "prompt = '''\nFix {{args}} with care.\n---\nMatch \\d+.'''\n".to_owned(),
    ]
}

#[test]
fn a_command_in_toml_becomes_markdown() {
    for line in [THERE, SYNC] {
        let scene = Scene::new();
        scene.write(ORIGINAL, COMMENTED).run(0, line);
        let result = scene.read(RESULT);
        assert!(result.contains("Fixes a bug.") && result.contains("\nFix $ARGUMENTS with care.\n\nThen test."));
        scene.run(0, &format!("{SYNC} --check"));
        assert_eq!(scene.files(".qwen/commands"), ["fix.toml"]);
    }
}

#[test]
fn a_command_keeps_its_subfolder() {
    let scene = Scene::new();
    scene.write(".qwen/commands/git/fix.toml", COMMENTED).run(0, SYNC);
    assert_eq!(scene.files(".claude/commands"), ["git/fix.md"]);
}

#[test]
fn each_spelling_comes_back_byte_for_byte() {
    for text in spellings() {
        let scene = Scene::new();
        scene.write(ORIGINAL, &text).run(0, THERE);
        scene.remove_folder(".qwen");
        scene.run(0, "migrate --to qwen --include commands");
        assert_eq!(scene.files(".qwen/commands"), ["fix.toml"]);
        assert_eq!(scene.read(ORIGINAL), text);
    }
}

#[test]
fn an_edit_to_the_result_goes_into_the_toml_and_keeps_its_comments() {
    for text in [COMMENTED.to_owned(), COMMENTED.replace('\n', "\r\n")] {
        let scene = Scene::new();
        scene.write(ORIGINAL, &text).run(0, SYNC);
        scene.edit(RESULT, "$ARGUMENTS with care", "$ARGUMENTS at once");
        scene.run(0, SYNC);
        assert_eq!(scene.read(ORIGINAL), text.replace("with care", "at once"));
        scene.run(0, &format!("{SYNC} --check"));
    }
}

#[test]
fn an_edit_that_the_old_quotes_cannot_hold_still_gives_valid_toml() {
    let added = r#"with ''' and """ and \d"#;
    for text in spellings() {
        let scene = Scene::new();
        scene.write(ORIGINAL, &text).run(0, SYNC);
        scene.edit(RESULT, "$ARGUMENTS with care", &format!("$ARGUMENTS {added}"));
        scene.run(0, SYNC);
        let table: toml::Table = scene.read(ORIGINAL).parse().unwrap();
        assert!(table["prompt"].as_str().unwrap().contains(added), "{table}");
    }
}

#[test]
fn an_edit_to_the_toml_updates_the_result() {
    let scene = Scene::new();
    scene.write(ORIGINAL, COMMENTED).run(0, SYNC);
    scene.edit(ORIGINAL, "with care", "at once");
    scene.run(0, SYNC);
    assert!(scene.read(RESULT).contains("Fix $ARGUMENTS at once."));
}

#[test]
fn the_result_is_pruned_with_its_toml() {
    let scene = Scene::new();
    scene.write(ORIGINAL, COMMENTED).run(0, SYNC);
    assert!(scene.path(RESULT).exists());
    scene.remove(ORIGINAL);
    scene.run(0, &format!("{SYNC} --prune"));
    assert!(!scene.path(RESULT).exists() && scene.files(".qwen/commands").is_empty());
}

#[test]
fn toml_that_does_not_parse_is_an_error() {
    let scene = Scene::new();
    scene.write(ORIGINAL, "prompt = \"Fix it.\n").run(1, THERE);
    assert!(!scene.path(RESULT).exists());
}
