//! What the running host tells a hook.

use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::side::Side;
use crate::discover::{Environment, HostFolder};
use crate::host::permissions::ScopeKind;
use crate::host::protocol::Subject as SubjectKey;
use crate::host::{Host, Level};
use crate::item::policy::{Folders, Subject};
use crate::shell::Line;

/// Far more than a model can put into one call.
const MAX_INPUT: u64 = 256 << 20;

#[derive(Clone)]
pub(super) struct Event {
    pub fields: Map<String, Value>,
    pub name: String,
    pub project: PathBuf,
    /// Whether it is only a part of the host's call, which no new input can then replace.
    pub is_part: bool,
}

impl Event {
    pub fn read(running: Side, input: impl Read) -> Result<Self, String> {
        let mut bytes = Vec::new();
        input.take(MAX_INPUT).read_to_end(&mut bytes).map_err(|error| format!("its input cannot be read: {error}"))?;
        let fields = object_of(&String::from_utf8_lossy(&bytes))
            .map_err(|error| format!("its input is not a JSON object: {error}"))?;
        let mut event = Self { fields, name: String::new(), project: PathBuf::new(), is_part: false };
        event.name = event.text("hook_event_name").ok_or("its input names no event")?.to_owned();
        let stated = running.protocol.project_variables.first().and_then(env::var_os).map(PathBuf::from);
        event.project = stated.unwrap_or_else(|| project_around(running.host, &event.session_folder(running)));
        Ok(event)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    pub fn input(&self) -> &Value {
        self.fields.get("tool_input").unwrap_or(&Value::Null)
    }

    /// What a matcher is compared with.
    pub fn subject(&self, running: Side) -> Option<&str> {
        match running.host.event(&self.name)? {
            row if row.matches_tools => self.text("tool_name"),
            row if row.matches_agents => self.text("agent_type"),
            _ => ["source", "trigger", "reason", "notification_type"].into_iter().find_map(|key| self.text(key)),
        }
    }

    /// The folder from which the host has loaded its files.
    pub fn session_folder(&self, running: Side) -> PathBuf {
        env::current_dir().ok().filter(|_| running.protocol.cwd_is_chosen).unwrap_or_else(|| self.working_folder())
    }

    /// The folder that the call's paths start from.
    pub fn working_folder(&self) -> PathBuf {
        self.text("cwd").map_or_else(|| self.project.clone(), PathBuf::from)
    }

    /// A host's folder in this project, or the user's.
    pub fn folder<'h>(&self, host: Host<'h>, level: Level) -> Option<HostFolder<'h>> {
        match level {
            Level::Project => Some(HostFolder::at(host, self.project.clone())),
            _ => HostFolder::of_user(host, &Environment::current().ok()?),
        }
    }

    pub fn folders(&self) -> Folders {
        Folders { project: self.project.clone(), home: env::home_dir().unwrap_or_default() }
    }
}

/// For a host that does not tell: the nearest folder that has the host's own, or else the repository's root.
fn project_around(host: Host, folder: &Path) -> PathBuf {
    let home = env::home_dir();
    let mut above = folder.ancestors().take_while(|it| Some(*it) != home.as_deref());
    above
        .find(|it| [&host.table.files.folder, ".git"].iter().any(|name| it.join(name).exists()))
        .unwrap_or(folder)
        .into()
}

/// JSON as JavaScript prints it, which spells out half of a character that a text was cut through.
pub(super) fn object_of(text: &str) -> serde_json::Result<Map<String, Value>> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_halves(text)))
}

fn without_halves(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (kept, length) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (&escape[..12], 12),
            (Some(0xD800..0xE000), _) => ("\u{fffd}", 6),
            _ if escape.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        whole.extend([before, kept]);
        rest = &escape[length..];
    }
    whole + rest
}

/// What a call is about, taken from its input.
pub(super) enum CallSubject {
    /// The table does not tell, or the input lacks it.
    Unknown,
    Line(Line),
    Path(PathBuf),
    Name(String),
}

impl CallSubject {
    /// `tool` and `input` are in the words of `side`. A search without a path is of the working folder.
    pub fn of(side: Side, tool: &str, input: &Value) -> (Option<ScopeKind>, Self) {
        let Some(row) = side.protocol.call(tool) else { return (None, Self::Unknown) };
        let text = |key: &String| input[key].as_str().or_else(|| row.defaults.get(key)?.as_str());
        let name = |key: &String| text(key).map(|name| Self::Name(name.trim().trim_start_matches('/').to_owned()));
        let (kind, subject) = match &row.subject {
            Some(SubjectKey::Command(key)) => (ScopeKind::Command, text(key).map(Line::parse).map(Self::Line)),
            Some(SubjectKey::Path(key)) => (ScopeKind::Path, text(key).map(|path| Self::Path(path.into()))),
            Some(SubjectKey::Folder(key)) => (ScopeKind::Path, Some(Self::Path(text(key).unwrap_or(".").into()))),
            Some(SubjectKey::Address(key)) => (ScopeKind::Domain, text(key).map(|url| Self::Name(domain_of(url)))),
            Some(SubjectKey::Agent(key)) => (ScopeKind::Agent, name(key)),
            Some(SubjectKey::Name(key)) => (ScopeKind::Skill, name(key)),
            None => return (None, Self::Unknown),
        };
        (Some(kind), subject.unwrap_or(Self::Unknown))
    }

    pub fn borrowed(&self) -> Subject<'_> {
        match self {
            Self::Unknown => Subject::Unknown,
            Self::Line(line) => Subject::Line(line),
            Self::Path(path) => Subject::Path(path),
            Self::Name(name) => Subject::Name(name),
        }
    }
}

pub(super) fn domain_of(address: &str) -> String {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    host.split(':').next().unwrap_or_default().trim_end_matches('.').to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_of_a_character_is_replaced_and_a_whole_one_stays() {
        let object = object_of(r#"{"a": "\ud83d \ud83c\udf75 \\ud83d \udf75"}"#).unwrap();
        assert_eq!(object["a"], "\u{fffd} \u{1f375} \\ud83d \u{fffd}");
    }

    #[test]
    fn a_domain_is_what_a_request_goes_to() {
        for address in ["https://A.org./x", "http://b.org@a.org:80?c", "a.org/b", "https://a.org\\@b.org"] {
            assert_eq!(domain_of(address), "a.org", "{address}");
        }
    }
}
