//! Rewriting a file where it lies.

use super::input::{Converted, Input};
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use crate::convert::{Converter, Route};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::files::write;
use crate::files::write::{Staged, unwritable};
use crate::host::Host;
use crate::item::{Grants, Selector};
use crate::read::Reading;

pub(crate) fn convert(converter: &Converter, policy: &Policy, input: &Input) -> Outcome {
    let Converted { source, draft, mut outcome } = match input.convert(converter, policy) {
        Ok(converted) => converted,
        Err(outcome) => return *outcome,
    };
    let to = converter.to;
    let reader =
        input.host.or_else(|| to.others().find(|other| other.shares_folder_with(to) && !other.table.files.guest));
    if let Some(reader) = reader.filter(|&reader| reader != to && draft.route == Route::Forward) {
        outcome.diagnostics.extend(what_changes(reader, &source, &draft.text));
        converter.weigh_widening(&mut outcome.diagnostics);
        if !policy.admits(&mut outcome.diagnostics) {
            return Outcome { status: Status::Failed, ..outcome };
        }
    }
    let needs_backup = !converter.record && draft.route == Route::Forward;
    rewrite(policy, (&source, &draft.text), needs_backup, outcome)
}

/// Replaces the `old` text of the outcome's source by the `new`.
pub(crate) fn rewrite(policy: &Policy, (old, new): (&str, &str), needs_backup: bool, mut outcome: Outcome) -> Outcome {
    let path = outcome.source.clone();
    outcome.status = if old == new { Status::Unchanged } else { Status::Updated };
    outcome.diff = policy.diff((&path, old), (&path, new)).filter(|_| old != new);
    if policy.writes() && old != new {
        let written =
            Staged::over(&path, old.as_bytes(), new.as_bytes(), &path).and_then(Staged::durable).and_then(|staged| {
                outcome.diagnostics.extend(needs_backup.then(|| write::back_up(&path)).transpose()?);
                staged.commit()
            });
        written.unwrap_or_else(|error| outcome.fail(unwritable(&path, error)));
    }
    Outcome { destination: Some(path), ..outcome }
}

/// What changes for a host that goes on reading a file that is now another's.
fn what_changes(reader: Host, old: &str, new: &str) -> Vec<Diagnostic> {
    let report =
        |code, effect: String| Diagnostic::new(code, format!("{reader} still reads this folder, and {effect}"));
    let actual = |text| Reading::new(reader, text).ok()?.actual().cloned();
    let Some(before) = actual(old) else { return Vec::new() };
    let Some(after) = actual(new) else { return vec![report(Code::SharedFolder, "will now skip the file".to_owned())] };
    let (had, has) = (Grants::of(reader, &before), Grants::of(reader, &after));
    let was_plain = |tool: &Selector| tool.is_always_offered(reader) || before.tools.allowed.is_some();
    let tools = had.tools.iter().filter(|tool| !has.has(tool) && was_plain(tool));
    let roles = before.values.keys().filter(|role| !before.agrees_on(role, &after));
    let keys = roles.filter_map(|role| Some(format!("the old {}", ticked(&reader.field(role)?.key))));
    let lost: Vec<_> = keys.chain(tools.map(|tool| ticked(tool.spelled(reader)))).collect();
    let abilities = had.abilities();
    let is_new = |tool: &&Selector| {
        let ability = tool.tool(reader).and_then(|row| row.ability.as_deref());
        !had.has(tool) && ability.is_none_or(|ability| !abilities.contains(ability))
    };
    let gained: Vec<_> = has.tools.iter().filter(is_new).map(|tool| ticked(tool.spelled(reader))).collect();
    let changes = [(Code::SharedFolder, "loses", lost), (Code::Widened, "would gain", gained)];
    changes
        .into_iter()
        .filter(|(.., names)| !names.is_empty())
        .map(|(code, verb, names)| report(code, format!("{verb} {}", listed(names, "and"))))
        .collect()
}
