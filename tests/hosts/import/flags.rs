//! Fields that keep something from the model, which Claude Code takes in several spellings.

use std::path::PathBuf;

use serde_json::json;

use super::import_and_install;
use crate::host::Host;
use crate::sandbox::{Sandbox, text, write, write_agent};
use crate::session::{Job, Session};

fn write_plugin(sandbox: &Sandbox) -> PathBuf {
    let plugin = sandbox.root.join("teahouse");
    write_agent(&plugin.join("agents"), "brewer", &json!({ "tools": "Read, Glob" }));
    plugin
}

#[test]
#[ignore = "needs the real hosts"]
fn a_plugins_command_can_deny_a_tool() {
    for (key, is_offered) in [("other", true), ("disallowed-tools", false), ("disallowedTools", false)] {
        let sandbox = Sandbox::new();
        let plugin = write_plugin(&sandbox);
        write(plugin.join("commands/order.md"), format!("---\n{key}: Read\n---\nBring tea.\n"));
        let session = Session::new(Host::Claude, &sandbox).trusted().args(&["--plugin-dir", text(&plugin)]);
        let transcript = session.prompt("/teahouse:order").run(&[Job::new("teahouse:brewer")]);
        assert_eq!(transcript.runs[0].tools.contains("Read"), is_offered, "{key}");
    }
}

#[test]
#[ignore = "needs the real hosts"]
fn a_skill_that_is_hidden_from_the_model_stays_so() {
    let words = ["true", "Yes", "on", "1", "no", "maybe"];
    let listed = |session: Session| {
        let parent = session.trusted().run(&[]).parent;
        Vec::from_iter(words.into_iter().filter(|word| parent.text.contains(&format!("Flagged {word}."))))
    };
    let (before, after) = (Sandbox::new(), Sandbox::new());
    let plugin = write_plugin(&before);
    for (number, word) in words.iter().enumerate() {
        let page = format!("---\ndescription: Flagged {word}.\ndisable-model-invocation: {word}\n---\nWait.\n");
        write(plugin.join(format!("skills/skill-{number}/SKILL.md")), page);
    }
    assert_eq!(listed(Session::new(Host::Claude, &before).args(&["--plugin-dir", text(&plugin)])), ["no", "maybe"]);
    import_and_install(&after, &plugin);
    assert_eq!(listed(Session::new(Host::Qwen, &after)), ["no", "maybe"]);
}
