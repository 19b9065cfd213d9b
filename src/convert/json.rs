//! Agents as one JSON object, as a host takes them on its command line.

use serde_json::{Map, Value};

use super::writer::entry;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::files::json_object;
use crate::host::Host;
use crate::read::Reading;
use crate::role::Role;

const PROMPT: &str = "prompt";

/// An agent file's member of the object. Values are canonical, and so have the strict types.
pub(crate) fn definition(host: Host, text: &str) -> Result<(String, Value), Diagnostic> {
    let Reading { item: agent, document, .. } = Reading::new(host, text)?;
    let Some(name) = agent.name().filter(|_| agent.get(&Role::Description).is_some()) else {
        return Err(Diagnostic::new(Code::MissingDescription, "the agent needs a name and a description"));
    };
    let field = |role: &Role| Some((host.field(role)?.key.clone(), agent.stated(host, role)?));
    let mut definition: Map<_, _> =
        agent.roles().into_iter().filter(|role| **role != Role::Name).filter_map(field).collect();
    definition.insert(PROMPT.to_owned(), document.body().trim().into());
    Ok((name.to_owned(), definition.into()))
}

/// A member of an object: its name, and its text as an agent file.
type Member = (String, Result<String, Diagnostic>);

pub(crate) fn files(host: Host, json: &str) -> Result<Vec<Member>, Diagnostic> {
    let object = json_object(json, Code::Unreadable)?;
    Ok(object.iter().map(|(name, definition)| (name.clone(), file(host, name, definition))).collect())
}

fn file(host: Host, name: &str, definition: &Value) -> Result<String, Diagnostic> {
    let Some((fields, prompt)) = definition.as_object().zip(definition[PROMPT].as_str()) else {
        return Err(Diagnostic::new(
            Code::Unreadable,
            format!("{} must be an object with a text for `{PROMPT}`", ticked(name)),
        ));
    };
    let name_key = host.field(&Role::Name).map_or("name", |row| &row.key);
    let others = fields.iter().filter(|(key, _)| *key != PROMPT && *key != name_key);
    let entries: String = others.map(|(key, value)| entry(host, key, value)).collect();
    Ok(format!("---\n{}{entries}---\n\n{}\n", entry(host, name_key, &name.into()), prompt.trim_end()))
}
