//! Which skill's text an agent's result gets, and how it keeps following that skill.

use crate::scene::{Scene, agent};

const SYNC: &str = "sync --hosts claude,qwen";
const ORIGINAL: &str = ".claude/agents/shipper.md";
const RESULT: &str = ".qwen/agents/shipper.md";
const SKILL: &str = ".claude/skills/deploy/SKILL.md";
const USERS_SKILL: &str = "~/.claude/skills/deploy/SKILL.md";

fn skill(text: &str) -> String {
    format!("---\ndescription: Deploys.\n---\n{text}\n")
}

fn preloading(ignored: &str) -> Scene {
    let scene = Scene::ignoring(ignored);
    scene.write(ORIGINAL, agent("shipper", "skills: [deploy]"));
    scene
}

#[test]
fn a_projects_agent_gets_the_projects_skill_and_not_the_users() {
    let scene = preloading("");
    scene.write(SKILL, skill("Ship with care.")).write(USERS_SKILL, skill("Say hush.")).run(0, SYNC);
    assert!(scene.read(RESULT).contains("Ship with care."));
    scene.assert_private("hush");
}

#[test]
fn a_skill_that_only_the_user_has_is_missing_for_a_projects_agent() {
    for line in [SYNC, "migrate --to gemini", "convert .claude/agents --to qwen -o out"] {
        let scene = preloading("");
        scene.write(USERS_SKILL, skill("Say hush.")).assert_reports(0, line, "skill-missing");
        scene.assert_private("hush");
    }
}

#[test]
fn an_ignored_skill_is_not_put_into_a_public_agents_result() {
    let scene = preloading("/.claude/skills/\n");
    scene.write(SKILL, skill("Say hush.")).run(0, SYNC);
    assert!(scene.git("add .qwen/agents/shipper.md"));
    scene.assert_private("hush");
}

#[test]
fn a_skill_that_became_ignored_reaches_no_existing_result() {
    let scene = preloading("");
    scene.write(SKILL, skill("Ship with care.")).run(0, SYNC);
    scene.write(".gitignore", "/.claude/skills/\n").write(SKILL, skill("Say hush.")).run(0, SYNC);
    scene.assert_private("hush");
}

#[test]
fn a_private_agent_gets_its_private_skill() {
    let scene = preloading(".claude/\n");
    scene.write(SKILL, skill("Say hush.")).run(0, SYNC);
    assert!(scene.read(RESULT).contains("Say hush."));
    scene.assert_private("hush");
}

#[test]
fn a_result_follows_its_skill_after_a_formatter_has_added_blank_lines() {
    let after_start = ("their sources. -->\n", "their sources. -->\n\n");
    let before_end = ("\n<!-- agentconv: end", "\n\n<!-- agentconv: end");
    for edits in [vec![after_start], vec![before_end], vec![after_start, before_end]] {
        let scene = preloading("");
        scene.write(SKILL, skill("Ship with care.")).run(0, SYNC);
        for (old, new) in edits {
            scene.write(RESULT, scene.read(RESULT).replace(new, old).replace(old, new));
        }
        scene.run(0, &format!("{SYNC} --check"));
        scene.write(SKILL, skill("Ship at once.")).run(0, SYNC);
        assert!(scene.read(RESULT).contains("Ship at once."));
        assert_eq!(scene.read(ORIGINAL), agent("shipper", "skills: [deploy]"));
    }
}
