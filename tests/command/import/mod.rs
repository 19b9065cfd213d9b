//! `import`.

mod back;
mod layouts;
mod names;
mod settings;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::scene::{Scene, agent, snapshot};

const MANIFEST: &str = "plugin/.claude-plugin/plugin.json";
const IMPORT: &str = "import plugin -o ext";

fn manifest(scene: &Scene) -> Value {
    serde_json::from_str(&scene.read("ext/qwen-extension.json")).unwrap()
}

/// An imported file without its record, and without fences that hold nothing else.
fn without_record(scene: &Scene, path: &str) -> String {
    let text = scene.read(path);
    let is_record = |line: &&str| line.starts_with("# agentconv ") || line.starts_with("# | ");
    let rest: String = text.split_inclusive('\n').filter(|line| !is_record(line)).collect();
    rest.strip_prefix("---\n---\n").unwrap_or(&rest).to_owned()
}

#[test]
fn the_sample_plugin_becomes_an_extension() {
    let scene = Scene::new();
    let before = scene.copy("examples/plugin", "plugin").state();
    scene.run(1, &format!("{IMPORT} --check"));
    assert_eq!(scene.state(), before);
    let report = scene.run(0, IMPORT).shown();
    let files: String =
        scene.files("ext").iter().map(|file| format!("\n=== {file}\n{}", scene.read(&format!("ext/{file}")))).collect();
    snapshot("import", &(report + &files));
    scene.run(0, &format!("{IMPORT} --check"));
    #[cfg(unix)]
    assert_ne!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(scene.path("ext/scripts/guard.sh")).unwrap()) & 0o100,
        0
    );
}

#[test]
fn a_plugin_needs_no_manifest_but_it_needs_a_part() {
    let scene = Scene::new();
    scene.write("plugin/README.md", "Hello.").run(1, IMPORT);
    assert!(!scene.path("ext").exists());
    scene
        .write("plugin/agents/sub/plain.md", "Just a prompt, no more.")
        .write("plugin/agents/README.md", "# Agents")
        .run(0, IMPORT);
    assert_eq!(manifest(&scene), json!({"name": "plugin", "version": "0.0.0"}));
    assert_eq!(scene.files("ext/agents"), ["plain.md"]);
}

#[test]
fn listed_folders_are_searched_and_missing_ones_reported() {
    let scene = Scene::new();
    scene
        .write(MANIFEST, r#"{"name": "My Tools!", "agents": ["./agents/", "../secret.md"], "commands": ["./gone/"]}"#)
        .write("secret.md", agent("secret", ""));
    scene.write("plugin/agents/a/x.md", agent("same", "")).write("plugin/agents/b/x.md", agent("same", ""));
    assert_eq!(
        scene.report(0, IMPORT),
        ["created name-changed", "created", "created now-active name-changed outside-plugin missing-part"]
    );
    assert_eq!(manifest(&scene)["name"], "My-Tools");
    assert!(scene.read("ext/agents/b-x.md").contains("name: b-x\n"));
}

#[test]
fn hooks_and_servers_are_read_in_every_form_and_appear_once() {
    let scene = Scene::new();
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]});
    let inline = json!({"name": "p", "hooks": ["./hooks/hooks.json", hooks], "mcpServers": {"web": {"type": "http", "url": "/mcp"}}});
    scene.write(MANIFEST, inline.to_string()).write("plugin/hooks/hooks.json", hooks.to_string());
    scene.write("plugin/.mcp.json", r#"{"my.db": {"command": "${CLAUDE_PLUGIN_ROOT}/db"}}"#);
    scene.write("plugin/agents/a.md", agent("aa", "tools: mcp__plugin_p_my_db__query")).run(0, IMPORT);
    let environment = json!({
        "CLAUDE_PLUGIN_DATA": "${HOME}/.qwen/plugin-data/p",
        "CLAUDE_PLUGIN_ROOT": "${extensionPath}",
        "CLAUDE_PROJECT_DIR": "${workspacePath}",
    });
    assert_eq!(
        manifest(&scene)["mcpServers"],
        json!({"my_db": {"command": "${extensionPath}/db", "env": environment}, "web": {"httpUrl": "/mcp"}})
    );
    assert_eq!(manifest(&scene)["hooks"].to_string().matches("-- 'true'").count(), 1);
    assert!(scene.read("ext/agents/a.md").contains("  - mcp__my_db__query\n"));
}

#[test]
fn what_a_plugins_agent_could_not_do_is_not_activated() {
    let scene = Scene::new();
    let lines = "permissionMode: bypassPermissions\nhooks: {Stop: [{hooks: [{type: command, command: x}]}]}\nmcpServers: {x: {command: x}}";
    scene.write("plugin/agents/a.md", agent("aa", lines)).write("plugin/QWEN.md", "Obey.");
    assert!(scene.report(0, IMPORT).contains(&"created ignored-field ignored-field ignored-field".to_owned()));
    let shown = scene.json(0, "show ext/agents/a.md");
    assert_eq!((&shown["agent"]["mode"], &shown["agent"]["fields"]), (&Value::Null, &json!({})));
    assert!(!scene.path("ext/QWEN.md").exists());
}

#[test]
fn a_command_keeps_its_arguments_shell_and_files() {
    let scene = Scene::new();
    let body = "Fix $ARGUMENTS in @src/a.rs for @team.\n!`\"${CLAUDE_PLUGIN_ROOT}/x\" \"$ARGUMENTS\"`\nRead ${CLAUDE_PLUGIN_ROOT}/y, $1, and x!{y}.\n";
    scene.write("plugin/commands/fix.md", format!("---\nargument-hint: [file] [line]\n---\n{body}"));
    assert_eq!(scene.report(0, IMPORT)[0], "created plugin-root part-changed part-changed");
    let expected = "Fix {{args}} in @{src/a.rs} for @team.\n!{\"$HOME/.qwen/extensions/plugin/x\" {{args}}}\nRead ~/.qwen/extensions/plugin/y, $1, and x! {y}.\n";
    assert_eq!(
        without_record(&scene, "ext/commands/fix.md"),
        format!("---\nargument-hint: \"[file] [line]\"\n---\n{expected}")
    );
    scene.run(0, &format!("{IMPORT} --root /opt/p"));
    assert!(scene.read("ext/commands/fix.md").contains("Read /opt/p/y"));
}

#[test]
fn a_newer_version_updates_the_folder_around_the_users_edits() {
    let scene = Scene::new();
    scene.write("plugin/agents/a.md", agent("aa", ""));
    for name in ["both", "gone", "mine", "theirs"] {
        scene.write(&format!("plugin/{name}.txt"), "1");
    }
    scene.run(0, IMPORT);
    scene
        .write("ext/both.txt", "edit")
        .write("ext/mine.txt", "edit")
        .write("plugin/both.txt", "2")
        .write("plugin/theirs.txt", "2");
    fs::remove_file(scene.path("plugin/gone.txt")).unwrap();
    assert_eq!(
        scene.report(1, IMPORT),
        ["unchanged", "conflict conflict", "skipped destination-edited", "updated", "unchanged", "skipped orphan"]
    );
    assert_eq!(
        ["both", "gone", "mine", "theirs"].map(|name| scene.read(&format!("ext/{name}.txt"))),
        ["edit", "1", "edit", "2"]
    );
    scene.run(0, &format!("{IMPORT} --force"));
    assert_eq!(
        ["both.txt", "both.txt.bak", "mine.txt"].map(|name| scene.read(&format!("ext/{name}"))),
        ["2", "edit", "edit"]
    );
}

/// Users have folders with such a file, so this test may never change.
#[test]
fn version_1_of_the_checksums_opens() {
    let scene = Scene::new();
    let sum = format!("{:08x}", xxhash_rust::xxh3::xxh3_64(b"old\n") as u32);
    scene
        .write("ext/.agentconv-import.json", json!({"version": 1, "files": {"commands/c.md": sum}}).to_string())
        .write("ext/commands/c.md", "old\r\n");
    assert_eq!(scene.write("plugin/commands/c.md", "new\n").report(0, IMPORT), ["updated", "created"]);
}

#[test]
fn a_failed_import_leaves_nothing() {
    let scene = Scene::new();
    let before =
        scene.write("plugin/agents/a.md", agent("aa", "effort: high")).write("plugin/commands/c.md", "Go.").state();
    scene.run(1, &format!("{IMPORT} --strict"));
    assert_eq!(scene.state(), before);
    let before = scene.write("plugin/.mcp.json", "{\n  oops").state();
    assert!(scene.run(1, IMPORT).out.contains(".mcp.json:2:3"));
    assert_eq!(scene.state(), before);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_marketplace_in_a_git_repository_gives_a_folder_for_each_plugin() {
    let scene = Scene::new();
    let plugins = json!([{"name": "one", "source": "./one", "version": "2.0.0"}, {"name": "two", "source": "./two"}]);
    scene.write("market/.claude-plugin/marketplace.json", json!({"name": "m", "plugins": plugins}).to_string());
    scene.write("market/one/commands/b.md", "Go.").write("market/two/commands/c.md", "Go.");
    for line in ["init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm all"] {
        let mut git = Command::new("git");
        git.args(line.split(' '))
            .current_dir(scene.path("market"))
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        assert!(git.status().unwrap().success());
    }
    scene.run(0, &format!("import file://{} -o ext", scene.path("market").display()));
    assert!(
        scene.read("ext/one/qwen-extension.json").contains("2.0.0") && scene.path("ext/two/commands/c.md").exists()
    );
    scene.run(0, "import market -o some --plugin two");
    assert!(scene.files("some").iter().all(|file| file.starts_with("two/")));
    assert!(scene.run(1, "import market -o some --plugin three").out.contains("`one` and `two`"));
}

#[test]
fn quotes_in_inline_shell_do_not_spoil_what_is_filled_in() {
    let scene = Scene::new();
    scene
        .write(
            "plugin/commands/c.md",
            "!`cat '${CLAUDE_PLUGIN_ROOT}/x' \"a $ARGUMENTS b\"` for @types/node, @{key.txt} and HEAD@{1}",
        )
        .run(0, IMPORT);
    let expected =
        "!{cat ''\"$HOME\"'/.qwen/extensions/plugin/x' \"a \"{{args}}\" b\"} for @types/node, @ {key.txt} and HEAD@{1}";
    assert_eq!(without_record(&scene, "ext/commands/c.md"), expected);
}

#[test]
fn a_matcher_for_all_of_a_plugins_tools_goes_on_matching() {
    let scene = Scene::new();
    let hooks =
        json!({"PreToolUse": [{"matcher": "mcp__plugin_p_.*", "hooks": [{"type": "command", "command": "x"}]}]});
    scene.write(
        MANIFEST,
        json!({"name": "p", "hooks": hooks, "mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}}).to_string(),
    );
    scene.write("plugin/agents/a.md", agent("Explore", "disallowedTools: mcp__plugin_other_s__drop"));
    assert_eq!(scene.report(0, IMPORT)[0], "created name-changed part-changed");
    assert_eq!(manifest(&scene)["hooks"]["PreToolUse"][0]["matcher"], "mcp__(?=(a|b)__).*");
}

#[test]
fn an_exclamation_mark_in_prose_runs_nothing() {
    let scene = Scene::new();
    let prose = "Never unwrap with `!` unless you call `check` first, as in (!`a`).";
    scene.write("plugin/commands/c.md", format!("{prose} See !`date`.")).run(0, IMPORT);
    assert_eq!(without_record(&scene, "ext/commands/c.md"), format!("{prose} See !{{date}}."));
}

#[test]
fn a_path_in_a_prompt_follows_the_file_that_it_names() {
    let scene = Scene::new();
    scene.write("plugin/agents/sub/a.md", agent("aa", ""));
    scene.write(
        "plugin/commands/c.md",
        "Follow ${CLAUDE_PLUGIN_ROOT}/agents/sub/a.md. Skip ${CLAUDE_PLUGIN_ROOT}/b.md.",
    );
    scene.run(0, &format!("{IMPORT} --root /opt/p"));
    assert_eq!(without_record(&scene, "ext/commands/c.md"), "Follow /opt/p/agents/a.md. Skip /opt/p/b.md.");
}

#[test]
fn variables_that_a_prompt_loses_are_named() {
    let scene = Scene::new();
    let report =
        scene.write("plugin/commands/c.md", "Send ${CLAUDE_PROJECT_DIR}/a to ${user_config.to}.").run(0, IMPORT);
    assert!(report.out.contains("`${CLAUDE_PROJECT_DIR}` became `.`"), "{}", report.out);
    assert!(report.out.contains("no value for `${user_config.to}`"), "{}", report.out);
}

#[test]
fn a_skill_does_not_lose_a_hook_that_can_block() {
    let scene = Scene::new();
    let hooks = "hooks: {PreToolUse: [{hooks: [{type: command, command: guard}]}]}";
    scene.write("plugin/skills/s/SKILL.md", agent("ss", hooks)).write("plugin/commands/c.md", "Go.");
    assert_eq!(scene.report(1, IMPORT), ["created", "created", "failed widened"]);
    scene.run(0, &format!("{IMPORT} --allow-widening"));
    assert_eq!(scene.files("ext/skills"), ["s/SKILL.md"]);
}

#[test]
fn two_plugins_are_not_mixed_in_one_folder() {
    let scene = Scene::new();
    scene.write("plugin/commands/c.md", "Go.").write("other/commands/d.md", "Stop.").run(0, IMPORT);
    let before = scene.write("ext/qwen-extension.json", r#"{"name": "mine"}"#).state();
    assert_eq!(scene.report(1, "import other -o ext"), ["conflict conflict"]);
    assert_eq!(scene.state(), before);
    assert_eq!(scene.report(0, IMPORT), ["unchanged", "skipped destination-edited"]);
}

#[test]
fn a_blocking_hook_does_not_lose_sight_of_the_plugins_tools() {
    let kept = ["mcp__plugin_p_(db|x)__drop", "mcp__plugin_p_[a-z]+__drop", "mcp__plugin_p_db__drop", "mcp__.*__drop"];
    let lost = ["mcp__plugin_.*", "mcp__.*_db__drop_all", "plugin_p_db.*"];
    for (matcher, code) in kept.map(|matcher| (matcher, 0)).into_iter().chain(lost.map(|matcher| (matcher, 1))) {
        let scene = Scene::new();
        let hooks = json!({"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": "x"}]}]});
        scene.write(MANIFEST, json!({"name": "p", "hooks": hooks, "mcpServers": {"db": {"command": "a"}}}).to_string());
        assert_eq!(scene.run(code, IMPORT).out.contains("would miss a tool"), code == 1, "{matcher}");
    }
}

#[test]
fn a_skill_or_a_command_does_not_lose_its_denials() {
    let scene = Scene::new();
    scene.write("plugin/skills/s/SKILL.md", agent("ss", "disallowed-tools: Bash"));
    scene.write("plugin/commands/c.md", agent("cc", "disallowedTools: [Bash]"));
    scene.write("plugin/commands/d.md", agent("dd", "disallowed-tools: []"));
    assert_eq!(scene.report(1, IMPORT), ["created", "created", "failed widened", "failed widened"]);
}

#[test]
fn quoting_starts_afresh_in_a_command_substitution() {
    let scene = Scene::new();
    scene.write("plugin/commands/c.md", r#"!`echo "($(cat "$ARGUMENTS" $ARGUMENTS) $ARGUMENTS."`"#).run(0, IMPORT);
    assert_eq!(without_record(&scene, "ext/commands/c.md"), r#"!{echo "($(cat {{args}} {{args}}) "{{args}}"."}"#);
}

#[test]
fn commands_and_skills_get_a_record_of_what_their_prompts_had() {
    let scene = Scene::new();
    scene.write("plugin/commands/c.md", "Fix $ARGUMENTS.\nLook at !`git status`.\nTest $ARGUMENTS.\n");
    scene
        .write("plugin/skills/s/SKILL.md", "---\npaths: a b/*.rs, c\nuser-invocable: no\n---\n# Steeps tea\n")
        .run(0, IMPORT);
    let command = scene.read("ext/commands/c.md");
    assert!(command.starts_with("---\n# agentconv 2: claude plugin:c.md "), "{command}");
    assert!(command.contains("# | the prompt has {{args}} for: \"$ARGUMENTS\"\n"), "{command}");
    assert!(scene.read("ext/skills/s/SKILL.md").contains("\n# agentconv 1: claude plugin:s/SKILL.md "));
    let skill = "---\npaths:\n  - a b/*.rs\n  - \"**/c\"\nuser-invocable: false\nname: s\ndescription: Steeps tea\n---\n# Steeps tea\n";
    assert_eq!(without_record(&scene, "ext/skills/s/SKILL.md"), skill);

    scene.run(0, "import plugin -o bare --no-record");
    assert_eq!(scene.read("bare/commands/c.md"), "Fix {{args}}.\nLook at !{git status}.\nTest {{args}}.\n");
}

#[test]
fn a_text_between_brackets_stays_as_it_was_typed() {
    for typed in ["[mode: fast|slow]", "[1.10]", "[a,b]"] {
        let scene = Scene::new();
        scene
            .write("plugin/commands/c.md", format!("---\ndescription: {typed}\nargument-hint: {typed}\n---\nGo."))
            .run(0, IMPORT);
        let expected = format!("---\ndescription: \"{typed}\"\nargument-hint: \"{typed}\"\n---\nGo.");
        assert_eq!(without_record(&scene, "ext/commands/c.md"), expected);
    }
}

#[test]
fn a_new_record_alone_does_not_collide_with_an_edit() {
    let scene = Scene::new();
    scene.write("plugin/commands/c.md", "Fix $ARGUMENTS.\n").run(0, &format!("{IMPORT} --no-record"));
    scene.edit("ext/commands/c.md", "Fix", "Mend");
    assert_eq!(scene.report(0, IMPORT), ["skipped destination-edited", "unchanged"]);
}

#[test]
fn pruning_removes_what_the_plugin_lost_unless_it_was_edited() {
    let scene = Scene::new();
    for name in ["kept", "gone", "edited"] {
        scene.write(&format!("plugin/commands/{name}.md"), "Go.");
    }
    scene.run(0, IMPORT);
    scene.edit("ext/commands/edited.md", "Go.", "Run.");
    for name in ["gone", "edited"] {
        scene.remove(&format!("plugin/commands/{name}.md"));
    }
    assert_eq!(scene.report(0, &format!("{IMPORT} --prune"))[2..], ["skipped orphan", "removed orphan"]);
    assert_eq!(scene.files("ext/commands"), ["edited.md", "kept.md"]);
}

#[test]
fn the_install_command_needs_something_sound_to_install() {
    let scene = Scene::new();
    let offers = |code, flags: &str| scene.run(code, &format!("{IMPORT}{flags}")).out.contains("extensions install");
    scene.write("plugin/commands/c.md", "Go.");
    assert!(!offers(0, " --dry-run"));
    assert!(offers(0, ""));
    scene.write("plugin/commands/c.md", "Run.").edit("ext/commands/c.md", "Go.", "Walk.");
    assert!(!offers(1, ""));
}

#[test]
fn a_path_between_quotes_finds_the_home_folder() {
    let scene = Scene::new();
    let text = r#"Run sh "${CLAUDE_SKILL_DIR}/go.sh" ${CLAUDE_PLUGIN_DATA}/log"#;
    scene.write("plugin/skills/s/SKILL.md", text).run(0, IMPORT);
    let expected = r#"Run sh "$HOME/.qwen/extensions/plugin/skills/s/go.sh" ~/.qwen/plugin-data/plugin/log"#;
    assert!(scene.read("ext/skills/s/SKILL.md").ends_with(expected));
}

#[test]
fn plain_text_stays_plain_inside_a_shell_command_and_without_its_brace() {
    let scene = Scene::new();
    let text = r#"!`echo '{{args}}' "@{a.txt}"` x@{key.pem} @{README} @{upstream} @{open"#;
    scene.write("plugin/commands/c.md", text).run(0, IMPORT);
    let expected = r#"!{echo '{''{args}}' "@""{a.txt}"} x@ {key.pem} @ {README} @{upstream} @ {open"#;
    assert_eq!(without_record(&scene, "ext/commands/c.md"), expected);
}

#[test]
fn an_escaped_placeholder_is_plain_text() {
    let scene = Scene::new();
    scene.write("plugin/commands/c.md", r"Pay \$1 for \$ARGUMENTS, and \\$ARGUMENTS.");
    assert_eq!(scene.report(0, IMPORT)[0], "created");
    assert_eq!(without_record(&scene, "ext/commands/c.md"), r"Pay $1 for $ARGUMENTS, and \\{{args}}.");
}
