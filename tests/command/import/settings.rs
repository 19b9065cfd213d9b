//! Servers, options, language servers and workflows.

use serde_json::json;

use super::{IMPORT, MANIFEST, manifest};
use crate::scene::{Scene, agent};

#[test]
fn a_remote_server_keeps_what_works_and_names_the_rest() {
    let scene = Scene::new();
    let oauth = json!({"clientId": "me", "scopes": "read write", "callbackPort": 8080});
    let server =
        json!({"type": "streamable-http", "url": "${TEA_URL:-http://localhost:9}", "timeout": 5000, "oauth": oauth});
    let report = scene.write("plugin/.mcp.json", json!({"tea": server}).to_string()).run(0, IMPORT).out;
    let oauth = json!({"clientId": "me", "scopes": ["read", "write"]});
    assert_eq!(
        manifest(&scene)["mcpServers"]["tea"],
        json!({"httpUrl": "http://localhost:9", "timeout": 5000, "oauth": oauth})
    );
    assert!(
        report.contains("`oauth.callbackPort`") && report.contains("`TEA_URL` is now always its default"),
        "{report}"
    );
}

#[test]
fn an_option_becomes_its_default_or_a_variable() {
    let scene = Scene::new();
    let options = json!({"cups": {"default": 2}, "api_key": {"sensitive": true}});
    let server = json!({"command": "tea", "args": ["${user_config.cups}", "${user_config.api_key}"]});
    scene.write(MANIFEST, json!({"name": "p", "userConfig": options, "mcpServers": {"tea": server}}).to_string());
    let report = scene.write("plugin/commands/c.md", "Pour ${user_config.cups}.").run(0, IMPORT).out;
    let server = &manifest(&scene)["mcpServers"]["tea"];
    assert_eq!(server["args"], json!(["2", "${CLAUDE_PLUGIN_OPTION_API_KEY}"]));
    assert_eq!(server["env"]["CLAUDE_PLUGIN_OPTION_CUPS"], "2");
    assert!(scene.read("ext/commands/c.md").ends_with("Pour 2."));
    assert!(
        report.contains("passes them to no server or hook") && report.contains("set CLAUDE_PLUGIN_OPTION_API_KEY"),
        "{report}"
    );
}

#[test]
fn language_servers_and_workflows_go_there_and_back() {
    let scene = Scene::new();
    let server = json!({"command": "${CLAUDE_PLUGIN_ROOT}/gopls", "extensionToLanguage": {".go": "go"}});
    scene
        .write("plugin/.lsp.json", json!({"gopls": server}).to_string())
        .write("plugin/agents/fox.md", agent("fox", ""));
    scene.write("plugin/workflows/hunt.js", "await agent('Go', { agentType: 'plugin:fox' })");
    assert_eq!(scene.report(0, IMPORT)[2], "created needs-setup needs-setup");
    assert_eq!(manifest(&scene)["lspServers"]["go"]["command"], "${extensionPath}/gopls");
    assert_eq!(scene.read("ext/workflows/hunt.js"), "await agent('Go', { agentType: 'fox' })");
    scene.run(0, "import ext -o back");
    assert_eq!(super::back::manifest(&scene, "back")["lspServers"]["go"], server);
    assert_eq!(scene.read("back/workflows/hunt.js"), scene.read("plugin/workflows/hunt.js"));
}

#[test]
fn a_variable_that_the_target_would_fill_in_a_hook_is_hidden_or_reported() {
    let scene = Scene::new();
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "grep -F 'echo $HOME'"}]}]});
    scene.write(MANIFEST, json!({"name": "p", "hooks": hooks}).to_string()).run(0, IMPORT);
    assert!(!manifest(&scene).to_string().contains("$HOME"));
    assert!(scene.run(0, &format!("{IMPORT} --plain-hooks")).out.contains("fills in the variable `HOME`"));
}

#[test]
fn a_default_may_lie_in_the_plugin() {
    let scene = Scene::new();
    let server = json!({"command": "tea", "args": ["${DB:-${CLAUDE_PLUGIN_ROOT}/db}"]});
    scene.write("plugin/.mcp.json", json!({"tea": server}).to_string()).run(0, IMPORT);
    assert_eq!(manifest(&scene)["mcpServers"]["tea"]["args"], json!(["${extensionPath}/db"]));
}

#[test]
fn a_server_that_needs_the_folder_of_data_is_reported() {
    let scene = Scene::new();
    let servers = json!({"db": {"command": "db", "args": ["${CLAUDE_PLUGIN_DATA}/db"]}, "tea": {"command": "tea"}});
    let report = scene.write("plugin/.mcp.json", servers.to_string()).run(0, IMPORT).out;
    assert!(
        report.contains("`db` keeps data in `~/.qwen/plugin-data/plugin`") && !report.contains("`tea`"),
        "{report}"
    );
}

#[test]
fn a_servers_values_get_the_types_that_claude_code_demands() {
    let scene = Scene::new();
    let server = json!({"command": "db", "args": [80], "env": {"DEBUG": true}, "timeout": "5000"});
    let stated = json!({"name": "kit", "mcpServers": {"db": server}}).to_string();
    assert_eq!(scene.write("own/qwen-extension.json", &stated).report(0, "import own -o back"), ["created"]);
    assert_eq!(
        super::back::manifest(&scene, "back")["mcpServers"]["db"],
        json!({"command": "db", "args": ["80"], "env": {"DEBUG": "true"}, "timeout": 5000})
    );
    assert_eq!(scene.write(MANIFEST, stated).report(0, IMPORT), ["created now-active"]);
}
