//! The import that gives one host the other's context file, and what counts as code around an `@`.

use crate::scene::Scene;

const THERE: &str = "migrate --to qwen --include all";
const SYNC: &str = "sync --hosts claude,qwen --include all";

/// Texts with backticks, after which no code is open.
const NO_OPEN_CODE: [&str; 3] =
    ["Put code between ``` marks.\n", "Write `` ``` `` around code.\n", "````md\nOpen code with\n```\n````\n"];

#[test]
fn backticks_in_a_context_file_do_not_hide_its_import() {
    for (file, imported, line) in
        [("QWEN.md", "CLAUDE.md", THERE), ("CLAUDE.md", "QWEN.md", "migrate --to claude --include all")]
    {
        for text in NO_OPEN_CODE {
            let scene = Scene::new();
            scene.write(imported, "Use tabs.\n").write(file, text).run(0, line);
            scene.run(0, line);
            scene.run(0, SYNC);
            assert_eq!(scene.read(file).matches(&format!("@{imported}")).count(), 1, "{text}");
            assert_eq!(scene.read(imported), "Use tabs.\n");
        }
    }
}

#[test]
fn a_fence_that_is_never_closed_does_not_get_an_import_on_each_run() {
    let scene = Scene::new();
    scene.write("CLAUDE.md", "Use tabs.\n").write("QWEN.md", "```sh\nmake\n").run(0, THERE);
    let once = scene.read("QWEN.md");
    scene.run(0, THERE);
    assert_eq!(scene.read("QWEN.md"), once);
}

#[test]
fn backticks_in_a_command_do_not_hide_a_later_file() {
    for text in NO_OPEN_CODE {
        let scene = Scene::new();
        scene.write(".claude/commands/go.md", format!("{text}\nRead @docs/style.md first.\n")).run(0, THERE);
        assert!(scene.read(".qwen/commands/go.md").ends_with("Read @{docs/style.md} first.\n"), "{text}");
    }
}

#[test]
fn the_import_goes_into_the_file_that_qwen_codes_settings_name() {
    for settings in [".qwen/settings.json", "~/.qwen/settings.json"] {
        for names in [r#""CONTEXT.md""#, r#"["CONTEXT.md", "NOTES.md"]"#] {
            let scene = Scene::new();
            scene.write(settings, format!(r#"{{"context": {{"fileName": {names}}}}}"#));
            scene.write("CLAUDE.md", "Use tabs.\n").run(0, THERE);
            assert!(!scene.path("QWEN.md").exists(), "{settings}: {names}");
            assert_eq!(scene.read("CONTEXT.md"), "@CLAUDE.md\n");
        }
    }
}

#[test]
fn a_context_file_that_qwen_code_reads_itself_needs_no_import() {
    let scene = Scene::new();
    scene.write(".qwen/settings.json", r#"{"context": {"fileName": ["QWEN.md", "CLAUDE.md"]}}"#);
    scene.write("CLAUDE.md", "Use tabs.\n").run(0, SYNC);
    assert!(!scene.path("QWEN.md").exists());
    assert_eq!(scene.read("CLAUDE.md"), "Use tabs.\n");
}

#[test]
fn claude_code_imports_the_file_that_qwen_codes_settings_name() {
    let scene = Scene::new();
    scene.write(".qwen/settings.json", r#"{"context": {"fileName": "CONTEXT.md"}}"#);
    scene.write("CONTEXT.md", "Use tabs.\n").write("QWEN.md", "Nobody reads this.\n");
    scene.run(0, "migrate --to claude --include context");
    assert_eq!(scene.read("CLAUDE.md"), "@CONTEXT.md\n");
}
