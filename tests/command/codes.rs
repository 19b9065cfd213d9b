//! When the codes for a plugin as a whole are reported, and what is then written.

use serde_json::json;

use crate::scene::{Scene, agent};

const MANIFEST: &str = "plugin/.claude-plugin/plugin.json";
const IMPORT: &str = "import plugin -o ext";

fn plugin() -> Scene {
    let scene = Scene::new();
    scene.write(MANIFEST, r#"{"name": "kit"}"#).write("plugin/agents/a.md", agent("aa", ""));
    scene
}

#[test]
fn a_plugin_with_a_settings_file_that_is_no_json_object_is_broken() {
    for file in [MANIFEST, "plugin/hooks/hooks.json", "plugin/.mcp.json"] {
        for text in ["{\"name\": ", "[]"] {
            let scene = plugin();
            assert_eq!(scene.write(file, text).report(1, IMPORT), ["failed broken-plugin"], "{file}: {text}");
            assert!(!scene.path("ext").exists(), "{file}: {text}");
        }
    }
}

#[test]
fn a_broken_plugin_stops_no_other_of_its_marketplace() {
    let scene = plugin();
    let plugins = json!([{"name": "bad", "source": "./bad"}, {"name": "kit", "source": "./plugin"}]);
    scene.write(".claude-plugin/marketplace.json", json!({"name": "market", "plugins": plugins}).to_string());
    scene.write("bad/.claude-plugin/plugin.json", "{").write("bad/agents/b.md", agent("bb", ""));
    assert_eq!(scene.report(1, "import . -o ext"), ["failed broken-plugin", "created", "created"]);
    assert!(scene.path("ext/kit/agents/a.md").exists() && !scene.path("ext/bad").exists());
}

#[test]
fn a_part_that_an_extension_cannot_have_is_dropped_by_name() {
    let scene = plugin();
    scene.write("plugin/output-styles/terse.md", "Be terse.");
    scene.run(1, &format!("{IMPORT} --strict"));
    assert!(!scene.path("ext").exists());
    assert!(scene.run(0, &format!("{IMPORT} --dry-run")).out.contains("`output-styles`"));
    assert!(scene.report(0, IMPORT).contains(&"created part-dropped".to_owned()));
    assert!(scene.path("ext/agents/a.md").exists());
    assert_eq!(plugin().report(0, IMPORT), ["created", "created"]);
}
