//! Rewriting a file where it lies.

use std::collections::BTreeSet;

use super::write::{self, Staged, unwritable};
use super::{Converted, Input, Outcome, Policy, Status};
use crate::agent::{Grants, Reading};
use crate::convert::{Converter, Route};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::host::{Host, Role};

pub(crate) fn convert(converter: &Converter, policy: &Policy, input: &Input) -> Outcome {
    let Converted { source, draft, mut outcome } = match input.convert(converter, policy, None) {
        Ok(converted) => converted,
        Err(outcome) => return *outcome,
    };
    let to = converter.to;
    let reader =
        input.host.or_else(|| to.others().find(|other| other.shares_folder_with(to) && !other.table.files.guest));
    if let Some(reader) = reader.filter(|&reader| reader != to && draft.route == Route::Forward) {
        outcome.diagnostics.extend(what_it_loses(reader, &source, &draft.text));
    }
    let needs_backup = !converter.record && draft.route == Route::Forward;
    rewrite(policy, (&source, &draft.text), needs_backup, outcome)
}

/// Replaces the `old` text of the outcome's source by the `new`.
pub(crate) fn rewrite(policy: &Policy, (old, new): (&str, &str), needs_backup: bool, mut outcome: Outcome) -> Outcome {
    let path = outcome.source.clone();
    outcome.status = if old == new { Status::Unchanged } else { Status::Updated };
    outcome.diff = policy.diff((&path, old), (&path, new)).filter(|_| old != new);
    if policy.write && old != new {
        let written = Staged::over(&path, new.as_bytes(), true).and_then(|staged| {
            outcome.diagnostics.extend(needs_backup.then(|| write::back_up(&path)).transpose()?);
            staged.commit()
        });
        written.unwrap_or_else(|error| outcome.fail(unwritable(&path, error)));
    }
    Outcome { destination: Some(path), ..outcome }
}

/// What changes for a host that goes on reading a file that is now another's.
fn what_it_loses(reader: Host, old: &str, new: &str) -> Option<Diagnostic> {
    let (old, new) = (Reading::new(reader, old).ok()?, Reading::new(reader, new).ok()?);
    let before = old.actual()?;
    let Some(after) = new.actual() else {
        return Some(Diagnostic::new(
            Code::SharedFolder,
            format!("{reader} still reads this folder, and will now skip the file"),
        ));
    };
    let (had, has) = (Grants::of(reader, before), Grants::of(reader, after));
    let tools = had.tools.iter().filter(|name| !has.has(name) && (had.is_certain(name) || before.allowed().is_some()));
    let roles = before
        .values
        .keys()
        .filter(|role| !matches!(role, Role::Tools | Role::DeniedTools) && before.get(role) != after.get(role));
    let keys: BTreeSet<_> = roles.filter_map(|role| Some(reader.field(role)?.key.as_str())).collect();
    let lost: Vec<_> = keys.iter().chain(tools).map(ticked).collect();
    (!lost.is_empty()).then(|| {
        Diagnostic::new(
            Code::SharedFolder,
            format!("{reader} still reads this folder, and loses {}", listed(&lost, "and")),
        )
    })
}
