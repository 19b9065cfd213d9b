//! Taking the results out of one host's settings, and then its ledger away.

use std::path::Path;

use serde_json::Value;

use super::host_settings::{File, HostSettings, Keyed, Obstacle};
use super::ledger::Row;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::HostFolder;
use crate::disk::Change;
use crate::document::DataFile;
use crate::document::container::{Edits, Member};
use crate::files::Problem;
use crate::host::Part;
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::settings::{RULES_FILE, Setting, SettingsFile, Slot, Swap};

/// `others` are the folders of the hosts beside it. The host's remaining files call for entries of the parts `still_needed`.
pub(crate) fn withdraw_entries(
    folder: &HostFolder,
    others: &[HostFolder],
    still_needed: &[Part],
    context: &RunContext,
) -> Vec<Outcome> {
    let Some(mut host) = HostSettings::read(folder, others, &context.disk) else { return Vec::new() };
    if let Some(environment) = context.environment.as_ref().filter(|_| host.lacks_ledger()) {
        host.recover_from_spare(environment);
    }
    let others: Vec<_> = others.iter().filter_map(|other| HostSettings::read(other, &[], &context.disk)).collect();
    withdraw(&host, &others, still_needed, context).unwrap_or_else(|problem| vec![Outcome::of_problem(problem)])
}

fn withdraw(
    host: &HostSettings,
    others: &[HostSettings],
    still_needed: &[Part],
    context: &RunContext,
) -> Result<Vec<Outcome>, Problem> {
    match Part::ALL.iter().find_map(|part| host.unusable.get(part)) {
        Some(Obstacle::Fault(problem)) => return Err(problem.clone()),
        Some(Obstacle::Excluded) => return Ok(Vec::new()),
        None => {}
    }
    // An agent or a skill that stays still needs what holds it back.
    let is_needed = |row: &Row| row.from == host.id() && still_needed.contains(&row.part);
    let rows: Vec<_> = host.ledger().rows.iter().filter(|row| !row.adopted && !is_needed(row)).collect();
    let has_home = |row: &Row| {
        row.from == host.id() || others.iter().any(|it| it.id() == row.from && it.tells_of_removals(row.part))
    };
    if let Some(row) = rows.iter().find(|row| !has_home(row)) {
        let message =
            format!("stays, because the originals of its {} are gone, so this may be the only copy", row.part);
        let path = host.main_path(row.part).unwrap_or_default();
        return Ok(vec![Outcome::at(&path, Status::Skipped, Diagnostic::new(Code::LeftAlone, message))]);
    }
    let (mut changes, mut outcomes) = (Vec::new(), Vec::new());
    for (path, file) in &host.files {
        let rows = rows.iter().filter(|row| host.holds(path, row));
        let (unedited, edited): (Vec<&&Row>, Vec<_>) =
            rows.partition(|row| row.stands_for.is_none() && host.get(&row.key).is_some());
        for row in edited.iter().filter(|row| host.at(&row.key).is_some()) {
            let message = format!("{} stays, because it was edited", ticked(&row.key.at));
            outcomes.push(Outcome::at(path, Status::Skipped, Diagnostic::new(Code::LeftAlone, message)));
        }
        let results: Vec<_> = unedited.iter().filter_map(|row| host.get(&row.key)).map(|it| &it.setting).collect();
        if let Some(old) = file.text.as_deref().filter(|_| !results.is_empty()) {
            changes.push(without(host, (path, file), old, &results).map_err(|error| (path.clone(), error))?);
        }
    }
    let ledgers = host.ledger_files.iter().flatten().map(|file| (file.path.clone(), file.text.as_deref()));
    // A hook that was edited stays, and without its rules it would block every call.
    let has_line = |entry: &Keyed| !host.is_result(entry) && entry.setting.runs_adapter_for("rules");
    let rules = host.rules_text.as_deref().filter(|_| !host.present().any(has_line));
    for (path, text) in ledgers.chain([(host.folder.path.join(RULES_FILE), rules)]) {
        changes
            .extend(text.map(|text| (Change::remove(&path, text).emptying_up_to(&host.folder.base), Status::Removed)));
    }
    for (change, status) in &changes {
        let diff = change
            .diff((&change.path, ""))
            .filter(|_| context.diff && *status == Status::Removed && !host.files.contains_key(&change.path));
        outcomes.push(Outcome {
            destination: Some(change.path.clone()),
            diff,
            ..Outcome::new(&change.path, *status, Vec::new())
        });
    }
    context.disk.commit(changes.into_iter().map(|(change, _)| change).collect())?;
    let is_gone = |entry: &Keyed| rows.iter().any(|row| row.key == entry.key && row.stands_for.is_none());
    let has_hooks = host.present().any(|entry| matches!(entry.setting.slot, Slot::Hook(_)) && !is_gone(entry));
    outcomes.extend(host.bridge(has_hooks).and_then(|bridge| bridge.write(context)));
    if let Some(environment) = context.environment.as_ref().filter(|_| context.writes()) {
        host.discard_spare(environment);
    }
    Ok(outcomes)
}

/// The change that takes the `results` out of a file, with the lists and maps that they leave empty.
fn without(
    host: &HostSettings,
    (path, file): (&Path, &File),
    old: &str,
    results: &[&Setting],
) -> Result<(Change, Status), Diagnostic> {
    let swaps: Vec<_> = results.iter().map(|&setting| Swap { old: Some(setting.clone()), new: None }).collect();
    let mut text = SettingsFile::parse(host.folder.host, file.container, old)?.revised(host.layout, &swaps)?;
    let mut places: Vec<_> = results.iter().map(|setting| setting.slot.path(host.layout)).collect();
    places.dedup();
    for place in places {
        for depth in (1..=place.len()).rev() {
            text = without_empty(file, &text, &place[..depth]).unwrap_or(text);
        }
    }
    let is_blank = text.chars().all(|it| it.is_whitespace() || "{}".contains(it));
    Ok(match is_blank {
        true => (Change::remove(path, old).emptying_up_to(&host.folder.base), Status::Removed),
        false => (Change::rewrite(path, old, &text), Status::Updated),
    })
}

/// None unless the value at `keys` is empty.
fn without_empty(file: &File, text: &str, keys: &[String]) -> Option<String> {
    let (data, (key, parent)) = (DataFile::parse(file.container, text).ok()?, keys.split_last()?);
    let node = data.node(keys)?;
    // A comment in it is a person's.
    let is_bare = text.get(node.span.clone())?.chars().all(|it| it.is_whitespace() || "[]{}".contains(it));
    let value = node.to_value();
    let is_empty = value == Value::Array(Vec::new()) || value.as_object().is_some_and(|map| map.is_empty());
    let removed = vec![Member { parent: parent.to_vec(), key: Some(key.clone()), value }];
    if is_bare && is_empty { data.edited(&Edits { removed, ..Edits::default() }).ok() } else { None }
}
