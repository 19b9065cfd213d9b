//! Bringing one result to its path in a folder.

use super::adopted::Adoption;
use super::comparison::{by_record, renewed};
use super::merging::Arrival;
use crate::convert::Route;
use crate::diagnostic::{Code, Diagnostic, Severity, some_of, ticked};
use crate::disk::{Change, unwritable};
use crate::files::{parent, real_path};
use crate::host::Level;
use crate::item::Grants;
use crate::pairing::Standing;
use crate::plan::outcome::{Outcome, Status};
use crate::plan::verdict::Verdict;
use crate::read::Reading;
use crate::record::{Recorded, Sum};
use crate::shell;

/// What is at a path, or why that cannot be told.
pub(super) type Existing = Result<Option<String>, Diagnostic>;

/// `is_copy` tells that the source is a copy of another result, and gets an original of its own.
pub(super) fn deliver(arrival: &Arrival, existing: Existing, is_copy: bool, outcome: &mut Outcome) {
    let Arrival { context, draft, path, source, .. } = *arrival;
    let verdict = match &existing {
        Ok(Some(text)) if is_source_itself(arrival, text) => {
            return outcome.conflict(format!("{} is the source itself; convert it with --in-place", path.display()));
        }
        Ok(Some(text)) if *text == draft.text && draft.route == Route::Forward => Verdict::Leave,
        Ok(Some(text)) => {
            for_adopted_copy(arrival, text, &mut outcome.diagnostics).unwrap_or_else(|| by_record(arrival, text))
        }
        Ok(None) => for_free_path(arrival, is_copy),
        Err(error) => Verdict::Conflict(format!("is in the way ({})", error.message)),
    };
    match verdict {
        Verdict::Leave | Verdict::Keep(_) => {
            outcome.diagnostics.retain(|diagnostic| !matches!(diagnostic.code, Code::Restored | Code::LevelChanged));
        }
        Verdict::Create if !is_copy => outcome.diagnostics.extend(warning_of_return(arrival)),
        _ => {}
    }
    let change = match change_for(arrival, &existing, &verdict) {
        Ok(change) => change,
        Err(error) => return outcome.fail(error),
    };
    if let Some(change) = verdict.enter(change, source, context, outcome) {
        context.commit(change, outcome);
    }

    let existing = existing.ok().flatten();
    if let Some(old) = existing.as_deref().filter(|_| outcome.status == Status::Updated && draft.route == Route::Back) {
        outcome.diagnostics.extend(note_of_gain(arrival, old, verdict.own_text().unwrap_or(&draft.text)));
    }
    let has_arrived = !outcome.has_failed() && outcome.status != Status::Skipped;
    if has_arrived && (is_copy || carries_edits_home(arrival, &verdict, existing.as_deref())) {
        // Another result may have been edited from the same version.
        existing.iter().for_each(|text| context.history.remember(text));
        // The renewed record names this version, which after a merge is in no file.
        if matches!(verdict, Verdict::Merge(_)) {
            context.history.remember(&draft.text);
        }
        let note = renew(arrival);
        if context.writes() {
            outcome.diagnostics.extend(note);
        }
    }
}

/// None if the file is no adopted copy.
fn for_adopted_copy(arrival: &Arrival, existing: &str, notes: &mut Vec<Diagnostic>) -> Option<Verdict> {
    let Arrival { converter, context, input, source, draft, path, .. } = *arrival;
    let recorded = Recorded::find(existing).ok()?.filter(|it| it.record.own().is_some())?;
    if draft.from != draft.origin.host || !recorded.record.origin.is_at(&draft.origin) {
        return Some(Verdict::Keep("it is an adopted copy, which takes edits only from its own original"));
    }
    let conflict = |reason: &str| {
        let command = format!("agentconv adopt {}", shell::path(path));
        Verdict::Conflict(format!(
            "cannot take this file's edit, because {reason}; edit it by hand, and run `{command}`"
        ))
    };
    if recorded.is_edited() {
        let standing = Standing::of(true, recorded.record.origin.sum != draft.origin.sum);
        return Some(Verdict::by_standing(standing, "`agentconv sync` carries the edit over", || {
            conflict("it was edited too")
        }));
    }
    let converter = &converter.clone().allow_widening(converter.choices.allow_widening || input.terms.allows_widening);
    Some(match (Adoption { converter, context, original: input, current: source, path }).renewed(existing) {
        Ok((text, _)) if text == existing => Verdict::Leave,
        Ok((text, kept)) => {
            notes.extend(kept);
            Verdict::Adopt(text)
        }
        Err(reason) => conflict(&reason),
    })
}

/// An edit to one result gives the original, and so every other host, a tool.
fn note_of_gain(Arrival { converter, draft, .. }: &Arrival, old: &str, new: &str) -> Option<Diagnostic> {
    let host = converter.to;
    let (old, new) = (Reading::new(host, old).ok()?, Reading::new(host, new).ok()?);
    let (before, after) = (Grants::of(host, &old.item), Grants::of(host, &new.item));
    let gained = Vec::from_iter(after.beyond(&before).map(|tool| ticked(tool.spelled(host))));
    let message = format!(
        "through this edit, {} gains {} in {host} and in its other results",
        ticked(&draft.name),
        some_of(gained.clone())
    );
    (!gained.is_empty()).then(|| Diagnostic::new(Code::Gained, message).about(&draft.name))
}

fn is_source_itself(Arrival { source, draft, path, input, .. }: &Arrival, existing: &str) -> bool {
    existing == *source && draft.route != Route::Copy && real_path(path) == real_path(&input.path)
}

fn for_free_path(arrival: &Arrival, is_copy: bool) -> Verdict {
    let Arrival { converter, context, folder, path, .. } = *arrival;
    if !is_copy && is_on_its_way_home(arrival) && context.shows_as_deleted(parent(&folder.root), path) {
        return Verdict::against_deletion();
    }
    match converter.to.schema.layout.namesakes_of(path).find(|other| context.disk.exists(other)) {
        Some(other) => {
            Verdict::Conflict(format!("would have the name of {}; delete or rename that file", other.display()))
        }
        None => Verdict::Create,
    }
}

fn is_on_its_way_home(Arrival { draft, folder, .. }: &Arrival) -> bool {
    draft.route == Route::Back && folder.level.is_some() && folder.level == draft.origin.place.level
}

/// On a new machine all originals are missing. One that alone is missing may have been deleted.
fn warning_of_return(arrival: &Arrival) -> Option<Diagnostic> {
    if !is_on_its_way_home(arrival) || !arrival.folder.root_existed {
        return None;
    }
    let path = arrival.path.display();
    let message = format!("{path} was gone, and is brought back; if it was deleted on purpose, delete both files");
    Some(Diagnostic::new(Code::Orphan, message))
}

fn change_for(arrival: &Arrival, existing: &Existing, verdict: &Verdict) -> Result<Change, Diagnostic> {
    let Arrival { converter, context, folder, input, draft, path, .. } = *arrival;
    let text = verdict.own_text().unwrap_or(&draft.text);
    let mut change = match existing {
        _ if matches!(verdict, Verdict::Leave | Verdict::Keep(_)) => Change::keep(path),
        Ok(old) => Change::of_item(converter.to, path, old.as_deref(), text)?,
        // It cannot be read as text, and only --force replaces it.
        Err(_) => {
            let old =
                if context.force { context.disk.content(path).map_err(|error| unwritable(path, error))? } else { None };
            Change::write(path, old, converter.to.schema.layout.close(path, text.to_owned())?)
        }
    };
    if draft.route == Route::Back {
        change = change.of_user();
        // A record names the path, and anybody can write a record.
        if matches!(verdict, Verdict::Create | Verdict::Conflict(_)) {
            change = change.within(&folder.root);
        }
    }
    let is_named_by_user = input.level == Some(Level::User) && folder.level.is_none();
    Ok(change.made_from(input.file()).with_consent(is_named_by_user))
}

fn carries_edits_home(arrival: &Arrival, verdict: &Verdict, existing: Option<&str>) -> bool {
    let Arrival { draft, folder, input, .. } = arrival;
    // A copy in some other folder is not the origin, which would still lack the edits.
    let is_origin = || match verdict {
        Verdict::Conflict(_) | Verdict::Merge(_) => true,
        _ => folder.level.is_some() || existing.is_some_and(|text| Sum::of(text) == draft.origin.sum),
    };
    draft.route == Route::Back && draft.is_ahead && input.text.is_none() && is_origin()
}

/// Brings the source's record up to date, now that its edits are in the origin.
fn renew(Arrival { converter, context, input, source, draft, .. }: &Arrival) -> Option<Diagnostic> {
    if input.text.is_some() {
        return None;
    }
    if let Some(stand_in) = &input.stand_in {
        return stand_in.settle(input.host?, &input.path, Some(&draft.text), context).diagnostics.pop();
    }
    let text = renewed(converter.to, source, draft)?;
    let change = Change::of_item(converter.to.peer(&draft.from)?, &input.path, Some(source), &text).ok()?;
    Some(match context.disk.commit(vec![change.of_user()]) {
        Ok(_) => Diagnostic::new(
            Code::RecordRenewed,
            "its edits are in the original now, so its record was brought up to date",
        ),
        Err((_, error)) => {
            let message = format!("{}, so its record is out of date", error.message);
            Diagnostic { message, ..error.at_most(Severity::Warning) }
        }
    })
}
