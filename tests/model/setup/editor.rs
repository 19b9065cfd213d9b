//! How a person types each kind of thing into a host's files, changes it there, and takes it out.

use serde_json::{Value, json};

use super::thing::{Host, Kind, SECRET, Sighting, parse};
use crate::project::Project;

pub struct Editor<'a>(pub &'a Project);

impl Editor<'_> {
    /// Most kinds have two spellings. For a rule, the plain one is the same in both hosts.
    pub fn add_entry(&self, kind: Kind, host: Host, id: &str, value: &str, is_plain: bool) {
        let label = format!("{id}-{value}");
        let path = if kind == Kind::Server { host.servers() } else { host.settings() };
        let mut json = parse(&self.0.read(path));
        match kind {
            Kind::Allow | Kind::Deny if is_plain => {
                push(&mut json["permissions"][kind.name()], json!(format!("mcp__{label}__tool")));
            }
            Kind::Allow => push(&mut json["permissions"]["allow"], json!(format!("Edit(/{label}/**)"))),
            Kind::Deny => push(&mut json["permissions"]["deny"], json!(format!("Bash({label} *)"))),
            Kind::Hook => {
                let matchers = if is_plain { ["Glob", "glob"] } else { ["Bash", "run_shell_command"] };
                let hook = json!({"type": "command", "command": format!("echo {label}")});
                push(&mut json["hooks"]["PreToolUse"], json!({"matcher": matchers[host as usize], "hooks": [hook]}));
            }
            Kind::Server => {
                let name = if value.starts_with(SECRET) { format!("{SECRET}-{id}") } else { id.to_owned() };
                // Without a variable, both hosts would read it from the same file.
                json["mcpServers"][name] = json!({"command": "serve", "args": [label], "env": {"KEY": "${KEY}"}});
            }
            _ => unreachable!("{kind:?} is no entry of a list"),
        }
        self.save_json(path, &json);
    }

    pub fn add_file(&self, kind: Kind, path: &str, id: &str, value: &str) {
        let head =
            if kind == Kind::Script { String::new() } else { format!("---\nname: {id}\ndescription: Helps.\n---\n") };
        self.0.write_text(path, &format!("{head}Mind {id}-{value}.\n"));
    }

    pub fn add_line(&self, path: &str, line: &str) {
        self.save(path, &format!("{}{line}\n", self.0.read(path)));
    }

    pub fn set_mode(&self, host: Host, mode: &str) {
        let mut json = parse(&self.0.read(host.settings()));
        match host {
            Host::Claude => json["permissions"]["defaultMode"] = json!(mode),
            Host::Qwen => json["tools"]["approvalMode"] = json!(mode.replace("acceptEdits", "auto-edit")),
        }
        self.save_json(host.settings(), &json);
    }

    pub fn change(&self, kind: Kind, seen: &Sighting, value: &str) {
        if kind == Kind::Mode {
            return self.set_mode(seen.host, value);
        }
        let text = self.0.read(&seen.path).replace(&seen.label(), &format!("{}-{value}", seen.id));
        self.0.write_text(&seen.path, &text);
    }

    pub fn remove(&self, kind: Kind, seen: &Sighting) {
        if kind.is_file() {
            return self.0.remove(&seen.path);
        }
        if kind == Kind::Note {
            let text = self.0.read(&seen.path).replace('\r', "");
            return self.save(&seen.path, &text.replace(&format!("{}\n", seen.text), ""));
        }
        let mut json = parse(&self.0.read(&seen.path));
        let is_other = |entry: &Value| !entry.to_string().contains(&seen.label());
        match kind {
            Kind::Mode => json["permissions"].as_object_mut().unwrap().retain(|key, _| key != "defaultMode"),
            Kind::Server => json["mcpServers"].as_object_mut().unwrap().retain(|_, server| is_other(server)),
            Kind::Hook => {
                let groups = json["hooks"]["PreToolUse"].as_array_mut().unwrap();
                for group in groups.iter_mut() {
                    group["hooks"].as_array_mut().unwrap().retain(is_other);
                }
                groups.retain(|group| group["hooks"] != json!([]));
            }
            _ => json["permissions"][kind.name()].as_array_mut().unwrap().retain(is_other),
        }
        self.save_json(&seen.path, &json);
    }

    pub fn save_json(&self, path: &str, json: &Value) {
        self.save(path, &format!("{json:#}\n"));
    }

    /// The file keeps its kind of line ends.
    fn save(&self, path: &str, text: &str) {
        let line_end = if self.0.read(path).contains('\r') { "\r\n" } else { "\n" };
        self.0.write_text(path, &text.replace('\r', "").replace('\n', line_end));
    }
}

fn push(list: &mut Value, entry: Value) {
    match list {
        Value::Array(entries) => entries.push(entry),
        _ => *list = json!([entry]),
    }
}

/// What a person makes of two branches' versions of a settings file, if they changed different entries.
pub fn merge(base: &Value, ours: &Value, theirs: &Value) -> Value {
    if ours == base {
        return theirs.clone();
    }
    if theirs == base {
        return ours.clone();
    }
    if ours.is_array() || theirs.is_array() {
        let [base, mut ours, theirs] = [base, ours, theirs].map(|list| list.as_array().cloned().unwrap_or_default());
        ours.retain(|entry| theirs.contains(entry) || !base.contains(entry));
        for entry in theirs {
            if !base.contains(&entry) && !ours.contains(&entry) {
                ours.push(entry);
            }
        }
        return Value::Array(ours);
    }
    if ours.is_object() || theirs.is_object() {
        let mut merged = json!({});
        for (key, _) in [ours, theirs].into_iter().filter_map(Value::as_object).flatten() {
            let value = merge(&base[key], &ours[key], &theirs[key]);
            if !value.is_null() {
                merged[key] = value;
            }
        }
        return merged;
    }
    ours.clone()
}
