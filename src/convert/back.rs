//! The way back: from a converted file to its origin, with the edits made since.
//!
//! The record is replayed, which gives the origin as the record tells it. That is never believed
//! on its own. It is carried to the file's host and back, and compared with what the file itself
//! gives. Any difference is an edit, or a forgery, and either way the file wins.

use std::collections::{HashMap, HashSet};

use serde_json::Map;

use super::merge::merge;
use super::revise::revise;
use super::writer::Frontmatter;
use super::{residue, unverified};
use crate::agent::{Agent, Carrier, Grants, ModelMap, Reading, mode, prompt};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::Field;
use crate::host::schema::Weight;
use crate::host::{Host, Role};
use crate::record::{Flag, Overrides, Record, Recorded};

pub(super) struct Returned {
    pub text: String,
    /// What the edits lose on the way. They have roles, and no spans.
    pub losses: Vec<Diagnostic>,
}

/// An agent as it arrives in another host, and what it loses.
pub(super) fn carried(from: Host, to: Host, agent: &Agent, models: &ModelMap) -> (Agent, Vec<Diagnostic>) {
    let mut carrier = Carrier::new(from, to, models);
    (carrier.carry(agent), carrier.losses)
}

/// What a trip from `home` to `away` and back leaves of an agent, and what it loses on the way back.
pub(super) fn round_trip(home: Host, away: Host, agent: &Agent) -> (Agent, Vec<Diagnostic>) {
    let none = ModelMap::new();
    carried(away, home, &carried(home, away, agent, &none).0, &none)
}

pub(super) fn way_back(
    recorded: &Recorded,
    current: Host,
    origin: Host,
    models: &ModelMap,
) -> Result<Returned, Diagnostic> {
    let (record, is_edited) = (&recorded.record, recorded.is_edited());
    let file = Reading::new(current, &recorded.bare)?;
    let (edited, mut losses) = carried(current, origin, &file.agent, models);
    let mut text = record.restore(&file.document, &Overrides::new());
    if is_edited {
        text = record.restore(&file.document, &overrides(record, &file, &text, origin, &edited));
    }
    let original = Reading::new(origin, &text)?;
    let (mut base, expected) = round_trip(origin, current, &original.agent);

    let written: HashMap<_, _> = record.written().collect();
    let is_untouched = |role: &Role| match file.sources.get(role).and_then(|row| written.get(row.key.as_str())) {
        Some(value) => *value == file.agent.text(role),
        None => original.agent.get(role).is_some() && original.agent.get(role) == file.agent.get(role),
    };
    let mut settled: Vec<Role> = [Role::Name, Role::Model].into_iter().filter(is_untouched).collect();
    if !is_edited {
        // Other tables may have made this file, so it is overruled only where it would grant more.
        let roles = base.values.keys().chain(edited.values.keys());
        settled.extend(roles.filter(|role| !grants_more(origin, role, &base, &edited)).cloned());
    }
    for role in &settled {
        base.set(role.clone(), edited.get(role).cloned());
    }
    let expected: HashSet<_> = expected.iter().map(|loss| &loss.message).collect();
    let is_edit = |role: &Role| is_edited && !settled.contains(role);
    losses.retain(|loss| loss.role.as_ref().is_some_and(is_edit) && !expected.contains(&loss.message));

    let merged = merge(origin, &original.agent, &base, &edited);
    if !is_edited && merged != original.agent {
        let rows = origin.table.fields.iter().filter(|row| {
            !row.deprecated && row.role.as_ref().is_some_and(|role| merged.get(role) != original.agent.get(role))
        });
        let message = format!(
            "the record's {} would allow more than the file shows",
            listed(rows.map(|row| ticked(&row.key)), "and")
        );
        losses.push(Diagnostic::new(Code::RecordOverruled, message).at(recorded.span.clone()));
    }
    let was_faulty = record.has(Flag::Faulty);
    let text =
        if is_edited || merged != original.agent { restate(&original, &merged, was_faulty)? } else { text.clone() };
    let text = if is_edited { residue::keep(origin, &text, &file, settled.contains(&Role::Model))? } else { text };
    let text = if was_faulty { text } else { with_working_prompt(origin, text, &mut losses)? };
    Ok(Returned { text, losses })
}

/// Whether the record's value for `role` allows something that the file's does not.
fn grants_more(host: Host, role: &Role, record: &Agent, file: &Agent) -> bool {
    match role {
        Role::Tools | Role::DeniedTools => !Grants::of(host, record).is_within(&Grants::of(host, file)),
        Role::Mode => mode::stricter(host, record.get(role), file.get(role)) != record.get(role),
        _ => host.hosts.weight(role).is_some(),
    }
}

/// The tools and fields by which `result` grants or runs more than `plain`, which had no record.
pub(super) fn surplus(host: Host, result: &Agent, plain: &Agent) -> Vec<String> {
    let (granted, shown) = (Grants::of(host, result), Grants::of(host, plain));
    let mut surplus: Vec<_> = granted.tools.iter().filter(|name| !shown.has(name)).map(ticked).collect();
    for (role, value) in &result.values {
        let is_more = match role {
            Role::Mode => mode::stricter(host, Some(value), plain.get(role)) != Some(value),
            _ => host.hosts.weight(role) == Some(Weight::Power) && plain.get(role) != Some(value),
        };
        surplus.extend(host.field(role).filter(|_| is_more).map(|row| ticked(&row.key)));
    }
    surplus
}

/// The entries that replaying the record gets wrong, in the origin's words: those that were typed
/// since and mean something else there, and those whose notes no longer hold.
fn overrides<'a>(
    record: &Record,
    file: &'a Reading<'a>,
    replayed: &str,
    origin: Host<'a>,
    edited: &Agent,
) -> Overrides<'a> {
    let (current, document) = (file.host, &file.document);
    let replayed = Reading::new(origin, replayed).ok();
    let (fields, agent) = replayed.map(|reading| (reading.document.fields, reading.agent)).unwrap_or_default();
    let (forward, _) = carried(origin, current, &agent, &ModelMap::new());
    let written: HashMap<_, _> = record.written().collect();
    let is_right = |key: &str, field: &Field| {
        let restored = fields.get(key).map(|restored| restored.node.to_value());
        let comes_back = |role| {
            forward.get(role) == file.agent.get(role) && agent.get(role).is_some() == file.agent.get(role).is_some()
        };
        match written.get(key) {
            Some(Some(value)) => current.roles_of(key).any(|role| file.agent.text(role) == Some(value)),
            // A text that loses its quotes must not turn into further keys.
            Some(None) if current.roles_of(key).any(|role| *role == Role::Description) => {
                comes_back(&Role::Description)
            }
            Some(None) => {
                current.obeys(key)
                    || origin.obeys(key)
                    || restored.is_none_or(|restored| restored == field.node.to_value())
            }
            None => {
                current.obeys(key) == origin.obeys(key)
                    && current.roles_of(key).all(comes_back)
                    && document.is_portable(key)
            }
        }
    };
    let pieces = Frontmatter::new(file, origin, edited, Map::new()).pieces;
    let entries =
        document.chunks.iter().zip(pieces).filter_map(|(chunk, piece)| Some((document.field_of(chunk)?, piece)));
    entries.filter(|((key, field), _)| !is_right(key, field)).map(|((key, _), piece)| (key, piece)).collect()
}

/// The restored text, changed to state `merged`.
fn restate(original: &Reading, merged: &Agent, was_faulty: bool) -> Result<String, Diagnostic> {
    let host = original.host;
    let holds = |text: &String| {
        Reading::new(host, text).is_ok_and(|reading| {
            reading.actual() == Some(merged)
                || (was_faulty && reading.agent == *merged && is_no_wider(&reading, original, merged))
        })
    };
    let text = revise(host, original.document.text, merged)?;
    if holds(&text) {
        return Ok(text);
    }
    // An edit can be too much for the repair that the origin relied on.
    let tidy = original.document.apply(original.tidy());
    Some(revise(host, &tidy, merged)?)
        .filter(holds)
        .ok_or_else(|| unverified(host, "the edits do not fit into the original"))
}

/// Whether a file that its host misreads at least does not undo an edit to the tools.
fn is_no_wider(reading: &Reading, original: &Reading, merged: &Agent) -> bool {
    let host = reading.host;
    let is_same = [Role::Tools, Role::DeniedTools, Role::Mode, Role::Hooks]
        .iter()
        .all(|role| original.agent.get(role) == merged.get(role));
    is_same
        || reading.actual().is_none_or(|actual| {
            Grants::of(host, actual).is_within(&Grants::of(host, merged))
                && actual.get(&Role::Mode) == merged.get(&Role::Mode)
        })
}

/// `text` with a prompt that its host can start, since an edit may have brought a `${word}`.
fn with_working_prompt(host: Host, text: String, losses: &mut Vec<Diagnostic>) -> Result<String, Diagnostic> {
    let document = host.hosts.parse(&text)?;
    let mut changes = Vec::new();
    let prompt = prompt::carry(host, host, &document, &mut changes);
    losses.extend(changes.into_iter().map(|change| Diagnostic { span: None, ..change }));
    Ok([&text[..document.fences.body.start], &prompt].concat())
}
