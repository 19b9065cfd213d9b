//! The agents, commands and skills that 0.2.0 converted still lead back to their originals.

use crate::scene::Scene;
use crate::{has_code, left_by_0_2_0};

const SYNC: &str = "sync --hosts claude,qwen --include all";

/// Each original in the folder `skills`, with its result. Every prompt has the word "slowly".
const PAIRS: [(&str, &str); 5] = [
    (".claude/agents/brewer.md", ".qwen/agents/brewer.md"),
    (".claude/commands/order.md", ".qwen/commands/order.md"),
    (".claude/commands/taste.md", ".qwen/commands/taste.md"),
    (".claude/skills/tea/SKILL.md", ".qwen/skills/tea/SKILL.md"),
    (".qwen/commands/serve.md", ".claude/commands/serve.md"),
];

const SCRIPT: &str = ".claude/skills/tea/timer.sh";
const COPY: &str = ".qwen/skills/tea/timer.sh";

/// The original in the folder `hosts`, and its result in each further host.
const TASTER: &str = ".claude/agents/taster.md";
const TASTERS: [(&str, &str); 3] = [
    ("gemini", ".gemini/agents/taster.md"),
    ("opencode", ".opencode/agents/taster.md"),
    ("copilot", ".github/agents/taster.agent.md"),
];

#[test]
fn the_results_hold_every_note_of_version_2() {
    let scene = left_by_0_2_0("skills");
    assert!(scene.read(".qwen/agents/brewer.md").contains("\n# | the additions were "));
    assert!(scene.read(".qwen/skills/tea/SKILL.md").contains("\n# | the prompt has .qwen/skills/tea for: "));
    assert!(scene.read(".qwen/commands/taste.md").contains("\n# | the prompt has main-agent #1 for: "));
    assert!(in_the_users_folder().read("~/.qwen/agents/guest.md").contains("\n# | the project was "));
}

#[test]
fn each_original_comes_back_byte_for_byte() {
    let copied = [SCRIPT, ".claude/skills/tea/notes/heat.md"];
    let frozen = left_by_0_2_0("skills");
    let scene = left_by_0_2_0("skills");
    scene.remove_folder(".claude");
    scene.run(0, "migrate --to claude --include all");
    for (original, _) in PAIRS {
        if original.starts_with(".claude") {
            assert_eq!(scene.read(original), frozen.read(original));
        }
    }
    for file in copied {
        assert_eq!(scene.read(file), frozen.read(file));
    }

    let scene = left_by_0_2_0("skills");
    scene.remove_folder(".qwen");
    scene.run(0, "migrate --to qwen --include all");
    assert_eq!(scene.read(".qwen/commands/serve.md"), frozen.read(".qwen/commands/serve.md"));
}

#[test]
fn a_sync_changes_no_original_and_doubles_no_file() {
    let (scene, frozen) = (left_by_0_2_0("skills"), left_by_0_2_0("skills"));
    let report = scene.json(0, SYNC);
    for code in ["record-ignored", "destination-edited", "orphan"] {
        assert!(!has_code(&report, code), "{report:#}");
    }
    for (original, _) in PAIRS {
        assert_eq!(scene.read(original), frozen.read(original));
    }
    assert_eq!(report["summary"]["created"], 0);
    scene.run(0, &format!("{SYNC} --check"));
}

#[test]
fn an_edit_to_an_original_replaces_its_result() {
    for (original, result) in PAIRS {
        let scene = left_by_0_2_0("skills");
        scene.edit(original, "slowly", "briskly");
        scene.run(0, SYNC);
        assert!(scene.read(result).contains("briskly"), "{result}");
    }
}

#[test]
fn an_edit_to_a_result_goes_home_and_all_else_stays() {
    for (original, result) in PAIRS {
        let scene = left_by_0_2_0("skills");
        let expected = scene.read(original).replacen("slowly", "briskly", 1);
        scene.edit(result, "slowly", "briskly");
        scene.run(0, SYNC);
        assert_eq!(scene.read(original), expected);
    }
}

#[test]
fn a_result_is_pruned_with_its_original() {
    for (original, result) in PAIRS {
        let scene = left_by_0_2_0("skills");
        scene.remove(original);
        scene.run(0, &format!("{SYNC} --prune"));
        assert!(!scene.path(result).exists(), "{result}");
    }
}

#[test]
fn a_changed_skill_replaces_the_additions() {
    let scene = left_by_0_2_0("skills");
    scene.edit(".claude/skills/tea/SKILL.md", "Steep", "Soak");
    scene.run(0, SYNC);
    let result = scene.read(".qwen/agents/brewer.md");
    assert_eq!((result.matches("Steep").count(), result.matches("Soak").count()), (0, 1), "{result}");
}

#[test]
fn an_edit_to_a_copied_file_is_carried_from_either_side() {
    // The checksum of `heat.md` covers its CRLF line ends.
    for file in ["skills/tea/timer.sh", "skills/tea/notes/heat.md"] {
        for (edited, other) in [(".claude", ".qwen"), (".qwen", ".claude")] {
            let scene = left_by_0_2_0("skills");
            let text = scene.read(&format!("{edited}/{file}")).replace("80", "70");
            scene.write(&format!("{edited}/{file}"), &text).run(0, SYNC);
            assert_eq!(scene.read(&format!("{other}/{file}")), text);
        }
    }
}

#[test]
fn a_copied_file_is_pruned_with_its_original() {
    let scene = left_by_0_2_0("skills");
    scene.remove(SCRIPT);
    scene.run(0, &format!("{SYNC} --prune"));
    assert!(!scene.path(SCRIPT).exists() && !scene.path(COPY).exists());
}

/// The result of some other project's agent lies in the user's folder.
fn in_the_users_folder() -> Scene {
    let scene = Scene::new();
    scene.copy("tests/release/frozen/0.2.0/user-folder/home", "~/.");
    scene
}

#[test]
fn a_result_with_a_project_note_gives_its_original_back() {
    let scene = left_by_0_2_0("user-folder");
    let back = scene.pipe("convert - --to claude", &scene.read("home/.qwen/agents/guest.md"));
    assert_eq!(back.out, scene.read(".claude/agents/guest.md"));
}

#[test]
fn another_projects_result_is_neither_pruned_nor_restored_here() {
    let scene = in_the_users_folder();
    scene.run(0, "sync --hosts claude,qwen --scope all --prune");
    scene.run(0, "migrate --to claude");
    assert!(scene.path("~/.qwen/agents/guest.md").exists());
    assert!(!scene.path(".claude/agents/guest.md").exists());
}

#[test]
fn each_further_hosts_result_gives_its_original_back() {
    for (host, _) in TASTERS {
        let scene = left_by_0_2_0("hosts");
        let original = scene.read(TASTER);
        scene.remove(TASTER);
        scene.run(0, &format!("migrate --from {host} --to claude"));
        assert_eq!(scene.read(TASTER), original, "{host}");
    }
}

#[test]
fn an_edit_in_a_further_host_goes_home_and_on_to_the_others() {
    for (_, edited) in TASTERS {
        let scene = left_by_0_2_0("hosts");
        let expected = scene.read(TASTER).replace("slowly", "briskly");
        scene.edit(edited, "slowly", "briskly");
        scene.run(0, "sync --hosts claude,gemini,opencode,copilot");
        assert_eq!(scene.read(TASTER), expected);
        for (_, result) in TASTERS {
            assert!(scene.read(result).contains("briskly"), "{edited} to {result}");
        }
    }
}

#[test]
fn each_further_hosts_result_is_pruned_with_its_original() {
    let scene = left_by_0_2_0("hosts");
    scene.remove(TASTER);
    scene.run(0, "sync --hosts claude,gemini,opencode,copilot --prune");
    for (_, result) in TASTERS {
        assert!(!scene.path(result).exists(), "{result}");
    }
}
