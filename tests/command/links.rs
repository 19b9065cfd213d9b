//! Sources and destinations that are links. The private word is always "hush".

use crate::scene::{Scene, agent, eventually};

const SYNC: &str = "sync --hosts claude,qwen --include all";
const SKILL: &str = "---\nname: tea\ndescription: Knows tea.\n---\nSteep.\n";

/// Writes a skill with a private word in both of its files.
fn write_personal_skill(scene: &Scene, folder: &str) {
    scene.write(&format!("{folder}/SKILL.md"), SKILL.replace("Steep", "Say hush"));
    scene.write(&format!("{folder}/.env"), "KEY=hush\n");
}

#[track_caller]
fn assert_skill_moves_in_private(scene: &Scene) {
    scene.run(0, SYNC);
    assert!(scene.read(".qwen/skills/tea/SKILL.md").contains("hush"));
    assert_eq!(scene.read(".qwen/skills/tea/.env"), "KEY=hush\n");
    scene.assert_private("hush");
}

#[test]
fn a_skill_behind_a_link_out_of_the_repository_is_private_whether_or_not_the_link_is_ignored() {
    for ignored in ["/.claude/skills/tea\n", ""] {
        let scene = Scene::ignoring(ignored);
        write_personal_skill(&scene, "~/dotfiles/tea");
        scene.link(".claude/skills/tea", scene.path("~/dotfiles/tea"));
        assert_skill_moves_in_private(&scene);
    }
}

#[test]
fn all_in_a_hosts_folder_that_is_a_link_out_of_the_repository_is_private() {
    let scene = Scene::ignoring("");
    write_personal_skill(&scene, "~/dotfiles/skills/tea");
    scene.write("~/dotfiles/agents/mine.md", agent("mine", "") + "Say hush.\n");
    scene.write("~/dotfiles/settings.json", r#"{"permissions": {"deny": ["Skill(hush)"]}}"#);
    scene.link(".claude", scene.path("~/dotfiles"));
    assert_skill_moves_in_private(&scene);
    assert!(scene.read(".qwen/agents/mine.md").contains("hush"));
}

#[test]
fn a_link_to_an_ignored_folder_is_private() {
    let scene = Scene::ignoring("/personal/\n");
    write_personal_skill(&scene, "personal/tea");
    scene.link(".claude/skills/tea", "../../personal/tea");
    assert_skill_moves_in_private(&scene);
}

#[test]
fn an_ignored_link_to_a_public_file_is_private() {
    let scene = Scene::ignoring("/.claude/agents/mine.md\n");
    scene.write("shared/mine.md", agent("mine", "")).link(".claude/agents/mine.md", "../../shared/mine.md");
    scene.run(0, SYNC);
    assert!(scene.path(".qwen/agents/mine.md").exists() && scene.git("check-ignore .qwen/agents/mine.md"));
}

#[test]
fn a_link_to_a_public_folder_of_the_repository_is_public() {
    let scene = Scene::ignoring("");
    scene.write("shared/agents/ours.md", agent("ours", "")).link(".claude", "shared");
    scene.run(0, SYNC);
    assert!(scene.git("add .qwen/agents/ours.md"));
}

#[test]
fn a_private_result_is_private_where_a_linked_destination_really_lies() {
    let scene = Scene::ignoring(".claude/\n");
    scene.write("shared/readme.txt", "For Qwen Code.\n").link(".qwen", "shared");
    scene.write(".claude/agents/mine.md", agent("mine", "") + "Say hush.\n").run(0, SYNC);
    scene.assert_private("hush");
}

#[test]
fn a_skill_behind_a_link_out_of_the_repository_is_not_preloaded_into_a_public_result() {
    let scene = Scene::ignoring("");
    write_personal_skill(&scene, "~/dotfiles/tea");
    scene.link(".claude/skills/tea", scene.path("~/dotfiles/tea"));
    scene.write(".claude/agents/ours.md", agent("ours", "skills: [tea]")).run(0, "migrate --to qwen");
    assert!(scene.git("add .qwen/agents/ours.md"));
    scene.assert_private("hush");
}

#[test]
fn an_edit_is_written_through_a_script_that_is_a_link() {
    for (linked, edited) in [(".claude", ".qwen"), (".qwen", ".claude")] {
        let scene = Scene::new();
        scene.write(".claude/skills/tea/SKILL.md", SKILL).write(".claude/skills/tea/timer.sh", "sleep 180\n");
        scene.run(0, SYNC);
        let link = format!("{linked}/skills/tea/timer.sh");
        scene.rename(&link, &format!("{linked}/skills/timer.sh"));
        scene.link(&link, "../timer.sh");
        scene.write(&format!("{edited}/skills/tea/timer.sh"), "sleep 60\n").run(0, SYNC);
        assert!(scene.path(&link).is_symlink());
        assert_eq!(scene.read(&format!("{linked}/skills/timer.sh")), "sleep 60\n");
    }
}

#[test]
fn a_users_skill_whose_files_are_links_into_dotfiles_arrives_whole() {
    let scene = Scene::new();
    for (file, text) in [("SKILL.md", SKILL), ("timer.sh", "sleep 180\n")] {
        scene.write(&format!("~/dotfiles/tea/{file}"), text);
        scene.link(&format!("~/.claude/skills/tea/{file}"), format!("../../../dotfiles/tea/{file}"));
    }
    scene.run(0, "migrate --to qwen --include skills");
    assert!(scene.read("~/.qwen/skills/tea/SKILL.md").contains("Steep."));
    assert_eq!(scene.read("~/.qwen/skills/tea/timer.sh"), "sleep 180\n");
}

#[test]
fn a_context_link_that_was_checked_out_as_text_is_not_changed() {
    for (link, own, line) in [
        ("CLAUDE.md", "QWEN.md", "migrate --to claude --include context"),
        ("QWEN.md", "CLAUDE.md", "migrate --to qwen --include context"),
        ("CLAUDE.md", "QWEN.md", SYNC),
        ("QWEN.md", "CLAUDE.md", SYNC),
    ] {
        let scene = Scene::ignoring("");
        scene.write("AGENTS.md", "For all.\n").write(own, "For one.\n").link(link, "AGENTS.md");
        scene.commit();
        scene.remove(link);
        assert!(scene.git("config core.symlinks false") && scene.git("checkout -- ."));
        scene.pipe(line, "");
        assert_eq!(scene.read(link), "AGENTS.md", "{line}");
    }
}

/// A running `sync --watch`, which ends with its test even if that fails.
struct Watch(std::process::Child);

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_watch_notices_a_save_behind_a_link() {
    let scene = Scene::new();
    scene.write("shared/ours.md", agent("ours", "")).link(".claude/agents/ours.md", "../../shared/ours.md");
    let _watch = Watch(scene.command("sync --hosts claude,qwen --watch").spawn().unwrap());
    eventually("the first sync is done", || scene.path(".qwen/agents/ours.md").exists());
    // The first sync's own write starts another, which must not be the one that finds the save.
    std::thread::sleep(std::time::Duration::from_secs(1));
    scene.edit("shared/ours.md", "Work", "Rest");
    eventually("the save arrives", || scene.read(".qwen/agents/ours.md").contains("Rest"));
}
