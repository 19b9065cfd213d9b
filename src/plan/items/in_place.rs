//! Rewriting a file where it lies.

use super::input::{Converted, Input};
use crate::convert::{Converter, Route};
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::disk::Change;
use crate::host::Host;
use crate::item::{Grants, Selector};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::read::Reading;

pub(crate) fn convert(converter: &Converter, context: &RunContext, input: &Input) -> Outcome {
    let Converted { source, draft, mut outcome } = match input.convert(converter, context) {
        Ok(converted) => converted,
        Err(outcome) => return *outcome,
    };
    let to = converter.to;
    let reader =
        input.host.or_else(|| to.others().find(|other| other.shares_folder_with(to) && !other.table.files.guest));
    if let Some(reader) = reader.filter(|&reader| reader != to && draft.route == Route::Forward) {
        outcome.diagnostics.extend(what_changes(reader, &source, &draft.text));
        converter.weigh_widening(&mut outcome.diagnostics);
        if !context.admits(&mut outcome.diagnostics) {
            return Outcome { status: Status::Failed, ..outcome };
        }
    }
    let Some(from) = to.peer(&draft.from) else { return outcome };
    if from.schema.layout.is_toml(&input.path) != to.schema.layout.is_toml(&input.path) {
        outcome.fail(Diagnostic::new(
            Code::Unwritable,
            format!("{to} does not read this syntax, so convert the file with -o"),
        ));
        return outcome;
    }
    let needs_backup = !converter.record && draft.route == Route::Forward;
    rewrite(context, to, (&source, &draft.text), needs_backup, outcome)
}

/// Replaces the `old` text of the outcome's source, a file of `host`, by the `new`.
pub(crate) fn rewrite(
    context: &RunContext,
    host: Host,
    (old, new): (&str, &str),
    needs_backup: bool,
    mut outcome: Outcome,
) -> Outcome {
    let path = outcome.source.clone();
    outcome.status = if old == new { Status::Unchanged } else { Status::Updated };
    if old != new {
        match Change::of_item(host, &path, Some(old), new) {
            Ok(change) => context.show_and_commit(change.of_user().with_backup(needs_backup), &mut outcome),
            Err(error) => outcome.fail(error),
        }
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
