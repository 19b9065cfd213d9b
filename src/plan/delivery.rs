//! Bringing one result to its path in a folder.

use std::{fs, io};

use super::change::Change;
use super::merging::Arrival;
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use super::verdict::{Verdict, by_record, renewed};
use crate::convert::Route;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::write::{Mode, Staged, unwritable};
use crate::files::{git, real_path, write};
use crate::host::{FileKind, Level};
use crate::record::Sum;

/// What is at a path, or why that cannot be told.
pub(super) type Existing = Result<Option<String>, Diagnostic>;

/// `is_copy` tells that the source is a copy of another result, and gets an original of its own.
pub(super) fn deliver(arrival: &Arrival, existing: Existing, is_copy: bool, outcome: &mut Outcome) {
    let Arrival { policy, draft, path, source, .. } = *arrival;
    let verdict = match &existing {
        Ok(Some(text)) if is_source_itself(arrival, text) => {
            return outcome.conflict(format!("{} is the source itself; convert it with --in-place", path.display()));
        }
        Ok(existing) => by_record(arrival, existing.as_deref()),
        Err(error) => Verdict::Conflict(format!("is in the way ({})", error.message)),
    };
    if matches!(verdict, Verdict::Create) && would_be_exposed(arrival) {
        let message = format!(
            "git ignores this file and would commit {}; have git ignore that too, and run again",
            path.display()
        );
        (outcome.status, outcome.name) = (Status::Skipped, None);
        return outcome.diagnostics.push(Diagnostic::new(Code::KeptPrivate, message));
    }
    match verdict {
        Verdict::Leave | Verdict::Keep(_) => {
            outcome.diagnostics.retain(|diagnostic| !matches!(diagnostic.code, Code::Restored | Code::LevelChanged));
        }
        Verdict::Create if !is_copy => outcome.diagnostics.extend(warning_of_return(arrival)),
        _ => {}
    }
    let existing = existing.ok().flatten();
    let text = if let Verdict::Adopt(text) | Verdict::Merge(text) = &verdict { text } else { &draft.text };
    let change = Change {
        path,
        content: text.as_bytes(),
        existing: existing.as_deref().map(str::as_bytes),
        source,
        verdict: &verdict,
    };
    if change.enter(policy, outcome)
        && let Err(error) = write(arrival, &change, text, outcome)
    {
        outcome.fail(unwritable(path, error));
    }
    if !outcome.has_failed() && (is_copy || carries_edits_home(arrival, &verdict, existing.as_deref())) {
        // Another result may have been edited from the same version.
        existing.iter().for_each(|text| policy.history.remember(text));
        // The renewed record names this version, which after a merge is in no file.
        if matches!(verdict, Verdict::Merge(_)) {
            policy.history.remember(&draft.text);
        }
        outcome.diagnostics.extend(renew(arrival).filter(|_| policy.writes()));
    }
}

fn is_source_itself(Arrival { source, draft, path, input, .. }: &Arrival, existing: &str) -> bool {
    existing == *source && draft.route != Route::Copy && real_path(path) == real_path(&input.path)
}

/// An agent is named or asked for, while these come along with all others of their kind.
fn would_be_exposed(Arrival { converter, folder, input, path, .. }: &Arrival) -> bool {
    converter.to.schema.kind != FileKind::Agent
        && folder.level == Some(Level::Project)
        && git::would_expose(&input.path, path)
}

/// On a new machine all originals are missing. One that alone is missing may have been deleted.
fn warning_of_return(Arrival { draft, folder, path, .. }: &Arrival) -> Option<Diagnostic> {
    let is_own_level = folder.level.is_some() && folder.level == draft.origin.place.level;
    (draft.route == Route::Back && is_own_level && folder.root_existed).then(|| {
        let message = format!(
            "{} was gone, and is brought back; if it was deleted on purpose, delete both files",
            path.display()
        );
        Diagnostic::new(Code::Orphan, message)
    })
}

fn carries_edits_home(
    Arrival { draft, folder, input, .. }: &Arrival,
    verdict: &Verdict,
    existing: Option<&str>,
) -> bool {
    // A copy in some other folder is not the origin, which would still lack the edits.
    let is_origin = || match verdict {
        Verdict::Keep(_) => false,
        Verdict::Conflict(_) | Verdict::Merge(_) => true,
        _ => folder.level.is_some() || existing.is_some_and(|text| Sum::of(text) == draft.origin.sum),
    };
    draft.route == Route::Back && draft.is_ahead && input.text.is_none() && is_origin()
}

fn write(arrival: &Arrival, change: &Change, text: &str, outcome: &mut Outcome) -> io::Result<()> {
    let Arrival { policy: Policy { disk, .. }, path, input, .. } = *arrival;
    let (content, is_back) = (change.content, arrival.draft.route == Route::Back);
    match change.verdict {
        Verdict::Create | Verdict::Conflict(_) if is_back && write::leaves(&arrival.folder.root, path) => {
            Err(io::Error::other("a link leads out of the destination"))
        }
        Verdict::Create => {
            // Another run may have been quicker.
            let is_there = || path.is_file() && fs::read(path).is_ok_and(|there| there == content);
            let absolute = arrival.folder.absolute_root.join(arrival.relative);
            let written = disk.write(path, text, || Staged::new(&absolute, content, Mode::like(&input.path)));
            written.or_else(|error| if is_there() { Ok(()) } else { Err(error) })
        }
        _ => disk.write(path, text, || {
            let old = match change.existing {
                Some(old) => old.to_owned(),
                // It could not be read as text, and is replaced by force.
                None if path.is_file() => fs::read(path)?,
                None => return Err(io::Error::other("it is not a regular file")),
            };
            let staged = Staged::over(path, &old, content, &input.path)?;
            change.back_up(outcome)?;
            if is_back || matches!(change.verdict, Verdict::Merge(_)) { staged.durable() } else { Ok(staged) }
        }),
    }
}

/// Brings the source's record up to date, now that its edits are in the origin.
fn renew(Arrival { converter, policy, input, source, draft, .. }: &Arrival) -> Option<Diagnostic> {
    let text = renewed(converter.to, source, draft).filter(|_| input.text.is_none())?;
    Some(match policy.disk.rewrite(&input.path, source, &text) {
        Ok(()) => Diagnostic::new(
            Code::RecordRenewed,
            "its edits are in the original now, so its record was brought up to date",
        ),
        Err(error) => {
            unwritable(&input.path, format!("{error}, so its record is out of date")).at_most(Severity::Warning)
        }
    })
}
