//! A plugin's files, found as Claude Code finds them.

use serde_json::{Value, json};

use super::IMPORT;
use crate::scene::{Scene, agent};

const MARKETPLACE: &str = "plugin/.claude-plugin/marketplace.json";

#[test]
fn plugins_that_share_the_marketplaces_folder_get_the_skills_that_they_list() {
    let scene = Scene::new();
    let entry = |name, skills| json!({"name": name, "source": "./", "strict": false, "skills": skills});
    let plugins = [entry("one", ["./skills/aa"]), entry("two", ["./skills/bb"])];
    scene.write(MARKETPLACE, json!({"name": "m", "plugins": plugins}).to_string());
    for name in ["aa", "bb", "cc"] {
        scene.write(&format!("plugin/skills/{name}/SKILL.md"), agent(name, ""));
    }
    scene.run(0, IMPORT);
    assert_eq!([scene.files("ext/one/skills"), scene.files("ext/two/skills")], [["aa/SKILL.md"], ["bb/SKILL.md"]]);
}

#[test]
fn a_skill_is_found_at_the_root_and_among_the_commands() {
    let scene = Scene::new();
    scene.write("plugin/SKILL.md", agent("tea", "")).write("plugin/timer.sh", "sleep 1");
    scene.write("plugin/commands/brew/SKILL.md", agent("brew", "")).write("plugin/commands/brew/notes.md", "Hot.");
    scene.run(0, IMPORT);
    assert_eq!(scene.files("ext/skills"), ["brew/SKILL.md", "brew/notes.md", "plugin/SKILL.md", "plugin/timer.sh"]);
    assert!(scene.files("ext/commands").is_empty());

    scene.write("plugin/skills/other/SKILL.md", agent("other", "")).run(0, "import plugin -o second");
    assert!(!scene.path("second/skills/plugin").exists());
}

#[cfg(unix)]
#[test]
fn a_link_may_lead_anywhere_in_the_marketplace_and_no_further() {
    let scene = Scene::new();
    scene.write(MARKETPLACE, json!({"name": "m", "plugins": [{"name": "kit", "source": "./plugins/kit"}]}).to_string());
    scene
        .write("plugin/skills/tea/SKILL.md", agent("tea", ""))
        .write("plugin/plugins/kit/README.md", "")
        .write("key", "");
    for (target, link) in [("../../skills", "skills"), ("../../../key", "key")] {
        std::os::unix::fs::symlink(target, scene.path(&format!("plugin/plugins/kit/{link}"))).unwrap();
    }
    assert!(scene.report(0, IMPORT).contains(&"skipped outside-plugin".to_owned()));
    assert_eq!(scene.files("ext/kit/skills"), ["tea/SKILL.md"]);
    assert!(!scene.path("ext/kit/key").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn submodules_come_along_or_are_reported() {
    let scene = Scene::new();
    scene.write("skills/tea/SKILL.md", agent("tea", "")).write("plugin/commands/c.md", "Go.");
    let submodule =
        format!("-C plugin -c protocol.file.allow=always submodule -q add {} skills", scene.path("skills").display());
    let lines = ["-C skills init -q", "-C skills add .", "-C skills commit -qm all", "-C plugin init -q", &submodule];
    assert!(lines.into_iter().chain(["-C plugin add .", "-C plugin commit -qm all"]).all(|line| scene.git(line)));
    let import = format!("import file://{} -o ext", scene.path("plugin").display());
    scene.run(0, &import);
    assert_eq!(scene.files("ext/skills"), ["tea/SKILL.md"]);
    scene.rename("skills", "elsewhere");
    assert_eq!(scene.report(0, &import)[0], "skipped missing-part");
}

#[test]
fn an_agent_whose_frontmatter_is_ignored_has_all_tools_as_before() {
    let scene = Scene::new();
    let text =
        "---\nname: other\ndescription: Helps.\n  Use when: asked\ntools:\n  read: true\n---\nHelp with all things.\n";
    assert_eq!(scene.write("plugin/agents/fox.md", text).report(0, IMPORT)[0], "created misread");
    let shown = scene.json(0, "show ext/agents/fox.md");
    assert_eq!((&shown["agent"]["name"], &shown["agent"]["tools"]["allow"]), (&json!("fox"), &Value::Null));
    scene.run(0, "import ext -o back");
    assert_eq!(scene.read("back/agents/fox.md"), text);
}

#[test]
fn a_projects_private_files_are_not_copied() {
    let scene = Scene::new();
    scene.write("commands/c.md", "Go.").write(".claude/settings.local.json", "{}").write("CLAUDE.local.md", "Mine.");
    assert_eq!(scene.report(0, "import . -o ext")[2..], ["skipped kept-private"; 2]);
    assert_eq!(scene.files("ext"), [".agentconv-import.json", "commands/c.md", "qwen-extension.json"]);
}
