//! One small project as it is written for each host. `claude.toml` tells what all of them do.

use std::collections::BTreeMap;

/// The files of the host with this id, by their paths.
pub fn files(host: &str) -> BTreeMap<String, String> {
    let table = match host {
        "claude" => include_str!("claude.toml"),
        "opencode" => include_str!("opencode.toml"),
        "copilot" => include_str!("copilot.toml"),
        "gemini" => include_str!("gemini.toml"),
        "codex" => include_str!("codex.toml"),
        _ => panic!("there is no project for {host}"),
    };
    toml::from_str(table).unwrap()
}
