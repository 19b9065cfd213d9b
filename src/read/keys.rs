//! Keys that the host does not obey. One that no host knows is the user's own, and passes in silence.

use super::field::whole;
use super::fields::takes;
use super::findings::Findings;
use super::tool_entries::entries_of;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::list::ListEntry;
use crate::document::{Document, Field, top_key};
use crate::host::Host;
use crate::host::schema::UnknownKeys;
use crate::item::{Grants, Item, Selector, name};
use crate::role::Role;
use crate::typo::likely_meant;

pub(super) fn check(host: Host, document: &Document, item: &Item, findings: &mut Findings) {
    let mut taken = HashSet::default();
    for (key, field) in &document.fields {
        let placed = |finding: Diagnostic| finding.at(field.key_span.clone()).in_field(key).about(key);
        if let Some(finding) = inert_key(host, key, item) {
            findings.note(placed(finding));
        } else if host.obeys(key) {
            findings.diagnostics.extend(ignored_children(host, key, field));
        } else if host.schema.syntax.unknown_keys == UnknownKeys::Skip {
            let message = format!("{host} skips this file, because it does not know {}", ticked(key));
            let rename = ignored_key(host, (key, field), document, item, &mut taken).and_then(|finding| finding.fix);
            findings.note_skip(placed(Diagnostic { fix: rename, ..Diagnostic::new(Code::HostSkips, message) }));
        } else if host.ignores_in_package(key) {
            let message = format!(
                "{host} ignores {} in the {}s of its {}s, so it has no effect in the result either",
                ticked(key),
                host.schema.kind,
                host.package_noun()
            );
            findings.note(placed(Diagnostic::new(Code::IgnoredField, message)));
        } else {
            let sent = || {
                let message = format!("{host} does not know {}, and sends it to the model's provider", ticked(key));
                (host.schema.syntax.unknown_keys == UnknownKeys::Sent)
                    .then(|| Diagnostic::new(Code::IgnoredField, message))
            };
            findings
                .diagnostics
                .extend(ignored_key(host, (key, field), document, item, &mut taken).or_else(sent).map(placed));
        }
    }
}

/// The finding on a key that the host accepts, and does nothing about.
fn inert_key(host: Host, key: &str, item: &Item) -> Option<Diagnostic> {
    if !host.is_inert(key) {
        return None;
    }
    let row = host.rows_under(key).next();
    let effect = row.and_then(|row| row.inert.as_deref()).unwrap_or("the session's settings count");
    let is_restriction = row.and_then(|row| row.role.as_ref()).is_some_and(|role| item.has(role));
    let code = if is_restriction { Code::VoidRestriction } else { Code::IgnoredField };
    Some(Diagnostic::new(code, format!("{} is inert in an agent of {host}: {effect}", ticked(key))))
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
    item: &Item,
    taken: &mut HashSet<&'h str>,
) -> Option<Diagnostic> {
    let name = ticked(key);
    let owner = host.familiar_others().find(|other| other.obeys(key));
    let meant = match owner {
        Some(owner) => {
            owner.rows_under(key).filter(|row| row.key == key).find_map(|row| host.field(row.role.as_ref()?))
        }
        None => {
            let spelled = likely_meant(key, host.schema.fields.iter().map(|row| top_key(&row.key)))?;
            // `mode: subagent` is no typo for `model`, which its value tells.
            if name::loosely(key) != name::loosely(spelled) && !takes(host, spelled, field) {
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
        let grants = Grants::of(host, item);
        let denied = |entry: &ListEntry| Selector::parse(host, &Role::DeniedTools, entry.name);
        entries_of(host, &field.node).iter().filter_map(denied).any(|selector| grants.has(&selector))
    };
    let (code, effect) = match meant.role {
        Some(Role::Tools) if meant.holds_rules() => (Code::VoidRestriction, ", so it restricts nothing"),
        Some(Role::Tools) if item.tools.allowed.is_none() => (Code::VoidRestriction, ", so the agent has all tools"),
        Some(Role::DeniedTools) if is_free || names_granted_tool() => (Code::VoidRestriction, ", so it denies nothing"),
        _ => (Code::IgnoredField, ""),
    };
    let would_break = host.schema.syntax.strict && !takes(host, new_key, field);
    let fix = (is_free && !would_break).then(|| Edit::Rename { key: key.to_owned(), new_key: new_key.to_owned() });
    Some(
        Diagnostic::new(code, format!("{host} ignores {name}{effect}; did you mean {}?", ticked(new_key)))
            .with_fix(Safety::Unsafe, fix),
    )
}
