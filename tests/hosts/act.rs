//! What a model asks for, as the tool call that each host takes.

use std::path::Path;

use serde_json::{Value, json};

use crate::host::Host::{self, *};

#[derive(Clone, Copy)]
pub enum Act<'a> {
    Shell(&'a str),
    Read(&'a Path),
    /// It makes the file, with an `x` in it.
    Write(&'a Path),
    /// It puts an `x` in the place of this text. An empty text makes the file.
    Edit(&'a Path, &'a str),
    /// For the word `steeps`, in a folder.
    Search(&'a Path),
    Skill(&'a str),
    /// A server's name and its tool's.
    Server(&'a str, &'a str),
}

impl Act<'_> {
    pub fn in_host(self, host: Host) -> (String, Value) {
        let (tool, input) = match self {
            Self::Shell(line) => shell(host, line),
            Self::Read(path) => read(host, path),
            Self::Write(path) => write(host, path),
            Self::Edit(path, old) => edit(host, path, old),
            Self::Search(folder) => search(host, folder),
            Self::Skill(name) => skill(host, name),
            Self::Server(server, tool) => return (server_tool(host, server, tool), json!({})),
        };
        (tool.to_owned(), input)
    }
}

fn shell(host: Host, line: &str) -> (&'static str, Value) {
    match host {
        Claude => ("Bash", json!({ "command": line })),
        Qwen | Gemini => ("run_shell_command", json!({ "command": line })),
        OpenCode | Copilot => ("bash", json!({ "command": line, "description": "test" })),
        Codex => ("exec_command", json!({ "cmd": line, "login": false })),
    }
}

fn read(host: Host, path: &Path) -> (&'static str, Value) {
    match host {
        Claude => ("Read", json!({ "file_path": path })),
        Qwen | Gemini => ("read_file", json!({ "file_path": path })),
        OpenCode => ("read", json!({ "filePath": path })),
        Copilot => ("view", json!({ "path": path })),
        Codex => shell(host, &format!("cat {}", path.display())),
    }
}

fn write(host: Host, path: &Path) -> (&'static str, Value) {
    match host {
        Claude => ("Write", json!({ "file_path": path, "content": "x" })),
        Qwen | Gemini => ("write_file", json!({ "file_path": path, "content": "x" })),
        OpenCode => ("write", json!({ "filePath": path, "content": "x" })),
        Copilot => ("create", json!({ "path": path, "file_text": "x" })),
        Codex => patch(&format!("Add File: {}\n+x", path.display())),
    }
}

fn edit(host: Host, path: &Path, old: &str) -> (&'static str, Value) {
    match host {
        Claude | Qwen => {
            (host.pick("Edit", "edit"), json!({ "file_path": path, "old_string": old, "new_string": "x" }))
        }
        Gemini => {
            ("replace", json!({ "file_path": path, "old_string": old, "new_string": "x", "instruction": "test" }))
        }
        OpenCode => ("edit", json!({ "filePath": path, "oldString": old, "newString": "x" })),
        Copilot => ("edit", json!({ "path": path, "old_str": old, "new_str": "x" })),
        Codex => patch(&format!("Update File: {}\n@@\n-{old}\n+x", path.display())),
    }
}

fn patch(change: &str) -> (&'static str, Value) {
    ("apply_patch", json!(format!("*** Begin Patch\n*** {change}\n*** End Patch\n")))
}

fn search(host: Host, folder: &Path) -> (&'static str, Value) {
    match host {
        Claude => ("Grep", json!({ "pattern": "steeps", "path": folder, "output_mode": "content" })),
        Qwen => ("grep_search", json!({ "pattern": "steeps", "path": folder })),
        Gemini => ("grep_search", json!({ "pattern": "steeps", "dir_path": folder })),
        OpenCode => ("grep", json!({ "pattern": "steeps", "path": folder })),
        Copilot => ("grep", json!({ "pattern": "steeps", "paths": folder, "output_mode": "content" })),
        Codex => shell(host, &format!("rg steeps {}", folder.display())),
    }
}

fn skill(host: Host, name: &str) -> (&'static str, Value) {
    match host {
        Claude => ("Skill", json!({ "skill": name })),
        Qwen | Copilot => ("skill", json!({ "skill": name })),
        Gemini => ("activate_skill", json!({ "name": name })),
        OpenCode => ("skill", json!({ "name": name })),
        Codex => read(host, Path::new(&format!(".codex/skills/{name}/SKILL.md"))),
    }
}

fn server_tool(host: Host, server: &str, tool: &str) -> String {
    match host {
        Claude | Qwen | Codex => format!("mcp__{server}__{tool}"),
        Gemini => format!("mcp_{server}_{tool}"),
        OpenCode => format!("{server}_{tool}"),
        Copilot => format!("{server}-{tool}"),
    }
}
