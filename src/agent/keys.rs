//! Keys that the host does not obey. One that no host knows is the user's own, and passes in silence.

use super::reading::{self, whole};
use super::{Agent, Grants, likely, name, tools};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::{Document, Field, top_key};
use crate::host::schema::UnknownKeys;
use crate::host::{Host, Role};

pub(super) fn check(host: Host, document: &Document, agent: &Agent) -> Vec<Diagnostic> {
    let (mut findings, mut taken) = (Vec::new(), HashSet::default());
    for (key, field) in &document.fields {
        if host.obeys(key) {
            findings.extend(ignored_children(host, key, field));
        } else if let Some(finding) = ignored_key(host, (key, field), document, agent, &mut taken) {
            findings.push(finding.at(field.key_span.clone()).in_field(key).about(key));
        }
    }
    findings
}

/// Under a key such as `modelConfig`, only the keys that the table lists have an effect.
fn ignored_children(host: Host, key: &str, field: &Field) -> Vec<Diagnostic> {
    let Some(children) = field.node.fields().filter(|_| host.rows_under(key).all(|row| row.key != key)) else {
        return Vec::new();
    };
    let paths = children.iter().map(|(child, field)| (format!("{key}.{child}"), field));
    let ignored = paths.filter(|(path, _)| host.rows_under(key).all(|row| row.key != *path));
    let finding = |(path, field): (String, &Field)| {
        Diagnostic::new(Code::IgnoredField, format!("{} has no effect in {host}", ticked(&path)))
            .at(whole(field))
            .in_field(&path)
            .about(&path)
    };
    ignored.map(finding).collect()
}

/// `taken` holds the keys that earlier ones are to be renamed to.
fn ignored_key<'h>(
    host: Host<'h>,
    (key, field): (&str, &Field),
    document: &Document,
    agent: &Agent,
    taken: &mut HashSet<&'h str>,
) -> Option<Diagnostic> {
    let name = ticked(key);
    if host.table.syntax.unknown_keys == UnknownKeys::Skip {
        return Some(Diagnostic::new(
            Code::HostSkips,
            format!("{host} skips this file, because it does not know {name}"),
        ));
    }
    let owner = host.others().find(|other| other.obeys(key));
    let meant = match owner {
        Some(owner) => {
            owner.rows_under(key).filter(|row| row.key == key).find_map(|row| host.field(row.role.as_ref()?))
        }
        None => {
            let spelled = likely(key, host.table.fields.iter().map(|row| top_key(&row.key)))?;
            // `mode: subagent` is no slip for `model`, which its value tells.
            if name::loosely(key) != name::loosely(spelled) && !reading::takes(host, spelled, field) {
                return None;
            }
            let row = host.rows_under(spelled).next()?;
            row.meant.as_ref().map_or(Some(row), |meant| host.rows_under(meant).next())
        }
    };
    let Some(meant) = meant else {
        let owner = owner?;
        let restricts = owner.roles_of(key).any(|role| *role == Role::DeniedTools);
        let code = if restricts { Code::VoidRestriction } else { Code::IgnoredField };
        return Some(Diagnostic::new(code, format!("{host} ignores {name}, which is a field of {owner}")));
    };
    let new_key = top_key(&meant.key);
    let is_free = !document.fields.contains_key(new_key) && taken.insert(new_key);
    let names_granted_tool = || {
        let grants = Grants::of(host, agent);
        tools::items(host, &field.node)
            .iter()
            .filter_map(|item| tools::resolve(host, &Role::DeniedTools, item.name))
            .any(|name| grants.has(name))
    };
    let (code, effect) = match meant.role {
        Some(Role::Tools) if agent.allowed().is_none() => (Code::VoidRestriction, ", so the agent has all tools"),
        Some(Role::DeniedTools) if is_free || names_granted_tool() => (Code::VoidRestriction, ", so it denies nothing"),
        _ => (Code::IgnoredField, ""),
    };
    let fix = is_free.then(|| Edit::Rename { key: key.to_owned(), new_key: new_key.to_owned() });
    Some(
        Diagnostic::new(code, format!("{host} ignores {name}{effect}; did you mean {}?", ticked(new_key)))
            .with_fix(Safety::Unsafe, fix),
    )
}
