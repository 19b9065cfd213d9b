//! The way back: from a converted file to its origin, with the edits made since.
//!
//! The record is replayed, which gives the origin as the record tells it. That is never believed
//! on its own. It is carried to the file's host and back, and compared with what the file itself
//! gives. Any difference is an edit, or a forgery, and either way the file wins.

use super::merge::merge;
use super::revise::restate;
use super::typed::overrides;
use super::{named, residue};
use crate::agent::{Agent, Carrier, Grants, ModelMap, Reading, mode, prompt, servers};
use crate::collections::{HashSet, IndexSet};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::document::top_key;
use crate::host::{Host, Role, Weight};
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
    let (mut edited, losses) = carried(current, origin, &named(&file.agent, &record.origin), models);
    // A model that only the file's host serves is no reason to give up the origin's.
    let keeps_model = is_as_written(record, &file, &Role::Model).is_some()
        && losses.iter().any(|loss| loss.code == Code::ModelReplaced);

    let mut text = record.restore(&file.document, &Overrides::default());
    let mut typed = Overrides::default();
    if is_edited {
        typed = overrides(record, &file, &text, origin, &edited);
        typed.retain(|key, _| !(keeps_model && current.roles_of(key).any(|role| *role == Role::Model)));
        text = record.restore(&file.document, &typed);
    }
    let original = Reading::new(origin, &text)?;
    let (mut base, expected) = round_trip(origin, current, &original.agent);
    for agent in [&mut base, &mut edited] {
        servers::restore_names(origin, current, &original.agent, agent);
    }

    let mut settled = untouched_choices(record, &file, &original.agent);
    if !is_edited {
        // Other tables may have made this file, so it is overruled only where it would grant more.
        let roles = base.values.keys().chain(edited.values.keys());
        settled.extend(roles.filter(|role| !grants_more(origin, role, &base, &edited)).cloned());
    }
    for role in settled.iter().chain(keeps_model.then_some(&Role::Model)) {
        base.set(role.clone(), edited.get(role).cloned());
    }
    let merged = merge(origin, &original.agent, &base, &edited);

    let typed_roles: HashSet<_> = typed.keys().flat_map(|key| current.roles_of(key)).collect();
    let mut losses = of_edits(losses, &expected, &typed_roles, &|role| is_edited && !settled.contains(role));
    for loss in losses.iter_mut().filter(|loss| keeps_model && loss.code == Code::ModelReplaced) {
        let model = ticked(file.agent.text(&Role::Model).unwrap_or_default());
        loss.message = format!("{origin} cannot serve {model}, so the original keeps its model");
    }
    losses.extend(lost_to_slips(&file, &original.agent, &merged));

    let was_faulty = record.has(Flag::Faulty);
    let text = if is_edited {
        residue::keep(origin, &restate(&original, &merged, was_faulty)?, &file, settled.contains(&Role::Model))?
    } else if merged != original.agent {
        losses.push(overruled(&original, &merged).at(recorded.span.clone()));
        restate(&original, &merged, was_faulty)?
    } else {
        text.clone()
    };
    let text = if was_faulty { text } else { with_working_prompt(origin, text, &mut losses)? };
    Ok(Returned { text, losses })
}

/// Whether the file still has the value that the record says it was written with, if the record says.
fn is_as_written(record: &Record, file: &Reading, role: &Role) -> Option<bool> {
    let key = &file.sources.get(role)?.key;
    record.written().find(|(written, _)| written == key).map(|(_, value)| value == file.agent.text(role))
}

/// Those of name and model that nobody edited. Flags and clashes chose them, so carrying cannot tell.
fn untouched_choices(record: &Record, file: &Reading, original: &Agent) -> Vec<Role> {
    let is_copied = |role: &Role| original.get(role).is_some() && original.get(role) == file.agent.get(role);
    let is_untouched = |role: &Role| is_as_written(record, file, role).unwrap_or_else(|| is_copied(role));
    [Role::Name, Role::Model].into_iter().filter(is_untouched).collect()
}

fn overruled(original: &Reading, merged: &Agent) -> Diagnostic {
    let differs = |role: &Role| merged.get(role) != original.agent.get(role);
    let rows =
        original.host.table.fields.iter().filter(|row| !row.deprecated && row.role.as_ref().is_some_and(differs));
    let keys = listed(rows.map(|row| ticked(&row.key)), "and");
    Diagnostic::new(Code::RecordOverruled, format!("the record's {keys} would allow more than the file shows"))
}

/// The `losses` of the way back that the origin does not make good, as it does the `expected` ones.
fn of_edits(
    losses: Vec<Diagnostic>,
    expected: &[Diagnostic],
    typed: &HashSet<&Role>,
    is_edit: &dyn Fn(&Role) -> bool,
) -> Vec<Diagnostic> {
    let expected: HashSet<_> = expected.iter().map(|loss| &loss.message).collect();
    let judge = |loss: Diagnostic| {
        let role = loss.role.as_ref()?;
        // Whether a server's tools are held back depends on the tool list too.
        let is_typed = typed.contains(role)
            || (*role == Role::Servers && loss.code == Code::Widened && typed.contains(&Role::Tools));
        match (is_typed || !expected.contains(&loss.message), loss.code) {
            (true, _) => is_edit(role).then_some(loss),
            (false, Code::Widened) => Some(Diagnostic {
                role: loss.role,
                ..Diagnostic::new(Code::Restored, format!("as in the original, {}", loss.message))
            }),
            (false, _) => None,
        }
    };
    losses.into_iter().filter_map(judge).collect()
}

/// A mistyped value looks like a deleted one, and must not cost the origin a restriction.
fn lost_to_slips(file: &Reading, original: &Agent, merged: &Agent) -> Vec<Diagnostic> {
    let host = file.host;
    let restricts = |role: &&Role| {
        matches!(role, Role::Mode | Role::Hooks)
            || matches!(host.hosts.weight(role), Some(Weight::Limit | Weight::Barrier))
    };
    let slips = file.findings.iter().filter(|finding| matches!(finding.code, Code::HostSkips | Code::IgnoredValue));
    let keys: IndexSet<_> = slips.filter_map(|finding| finding.field.as_deref()).collect();
    let is_lost = |key: &&str| {
        host.roles_of(top_key(key))
            .filter(restricts)
            .any(|role| original.get(role).is_some() && original.get(role) != merged.get(role))
    };
    let error = |key: &str| {
        Diagnostic::new(
            Code::Widened,
            format!("the original would lose its restriction to a mistake in {}; mend that first", ticked(key)),
        )
        .in_field(key)
    };
    keys.into_iter().filter(is_lost).map(error).collect()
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
    // Denying an ability reaches further than denying a tool, to some that the host seldom has.
    let is_beside_the_point =
        |name: &str| plain.allowed().is_none() && host.tool(name).is_some() && !granted.is_certain(name);
    let mut surplus: Vec<_> =
        granted.tools.iter().filter(|name| !shown.has(name) && !is_beside_the_point(name)).map(ticked).collect();
    for (role, value) in &result.values {
        let is_more = match role {
            Role::Mode => mode::stricter(host, Some(value), plain.get(role)) != Some(value),
            _ => host.hosts.weight(role) == Some(Weight::Power) && plain.get(role) != Some(value),
        };
        surplus.extend(host.field(role).filter(|_| is_more).map(|row| ticked(&row.key)));
    }
    surplus
}

/// `text` with a prompt that its host can start, since an edit may have brought a `${word}`.
fn with_working_prompt(host: Host, text: String, losses: &mut Vec<Diagnostic>) -> Result<String, Diagnostic> {
    let document = host.hosts.parse(&text)?;
    let mut changes = Vec::new();
    let prompt = prompt::carry(host, host, &document, &mut changes);
    losses.extend(changes.into_iter().map(|change| Diagnostic { span: None, ..change }));
    Ok([&text[..document.fences.body.start], &prompt].concat())
}
