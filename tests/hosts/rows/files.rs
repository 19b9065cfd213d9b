//! The rows about which files load, and under which names.

use serde_json::json;

use super::scene::{PROMPT, Scene};
use crate::sandbox::agent_text;

pub fn add(scene: &mut Scene) {
    places(scene);
    syntax(scene);
    names(scene);
}

fn places(scene: &mut Scene) {
    let files = &scene.table.files;
    let mut at = |row: &str, path: &str, is_found: bool| {
        let name = scene.next_name();
        let content = agent_text(&name, &json!({}), PROMPT);
        scene.file(&format!("files.{row}, {path}"), &path.replace("NAME", &name), &name, &content).is_found(is_found);
    };
    at("subfolders", "sub/NAME.md", files.subfolders);
    for start in ['.', '_'] {
        at("hidden_starts", &format!("{start}NAME.md"), !files.hidden_starts.contains(start));
    }
    at("other_agents_folders", "../agent/NAME.md", files.other_agents_folders.iter().any(|it| it == "agent"));
    at("borrowed_folder", "../../.claude/agents/NAME.md", files.borrowed_folder.as_deref() == Some(".claude/agents"));

    if let Some(separator) = &scene.table.names.folder_separator {
        let path = format!("team/nameless{}", files.full_suffix.as_deref().unwrap_or(".md"));
        let content = format!("---\ndescription: Has no name.\n---\n{PROMPT}\n");
        scene.file("names.folder_separator", &path, &format!("team{separator}nameless"), &content).runs(true);
    }
}

fn syntax(scene: &mut Scene) {
    let rules = &scene.table.syntax;
    for (row, frontmatter, loads) in [
        ("fences", "--- \nname: NAME\ndescription: Padded.\n--- \n", rules.fences == "padded"),
        ("invalid_yaml", "---\nname: NAME\ndescription: Use when: asked\n---\n", rules.invalid_yaml == "quote-colons"),
        ("unknown_keys", "---\nname: NAME\ndescription: Odd.\nflavour: mint\n---\n", rules.unknown_keys != "skip"),
    ] {
        scene.text(&format!("syntax.{row}"), &format!("{frontmatter}{PROMPT}\n")).loads(loads);
    }
    scene.text("syntax.optional_frontmatter", PROMPT).is_found(rules.optional_frontmatter);

    let merged = format!("---\nname: NAME\ndescription: Merges.\n<<: {}\n---\n{PROMPT}\n", scene.only(&[]));
    let abilities = if rules.merge_keys { Default::default() } else { scene.default_abilities() };
    scene.text("syntax.merge_keys", &merged).has(abilities);
}

fn names(scene: &mut Scene) {
    let rules = &scene.table.names;
    let allows = |mark| rules.punctuation.as_ref().is_none_or(|marks| marks.contains(mark));
    let marked = [' ', '.', ':', '_'].map(|mark| (format!("one{mark}two"), allows(mark)));
    let lettered = [("Capital".to_owned(), !rules.only_lower_case), ("übersetzer".to_owned(), !rules.only_ascii)];
    for (name, loads) in marked.into_iter().chain(lettered) {
        let (path, content) = (format!("{}.md", scene.next_name()), agent_text(&name, &json!({}), PROMPT));
        scene.file(&format!("names, {name:?}"), &path, &name, &content).loads(loads).runs(loads);
    }
    for name in rules.reserved.iter().chain(&rules.never_run) {
        // A built-in agent of that name may be listed.
        let is_listed = rules.never_run.contains(name) || scene.lists_built_in(name);
        let content = agent_text(name, &json!({}), PROMPT);
        scene.file(&format!("names, {name:?}"), &format!("{name}.md"), name, &content).loads(is_listed).runs(false);
    }
}
