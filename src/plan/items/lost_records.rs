//! Giving a result its record back from git, after some tool has dropped the comments of its frontmatter.

use super::comparison::share_most_words;
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::{Change, History};
use crate::host::Host;
use crate::item::Grants;
use crate::pairing::{Lineage, Namesakes};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::read::Reading;
use crate::record::Recorded;

/// The file then counts as edited, wherever it differs from the version in git.
pub(crate) fn restore_records(lineage: &Lineage, context: &RunContext) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let is_usable = |file: usize| !context.disk.excludes(&lineage.path(file));
    for Namesakes { original, copies } in lineage.namesakes(&context.disk, None, is_usable) {
        let group = Vec::from_iter(copies.into_iter().chain([original]));
        outcomes.extend(group.iter().filter_map(|&file| restore(lineage, file, &group, context)));
    }
    outcomes
}

fn restore(lineage: &Lineage, file: usize, group: &[usize], context: &RunContext) -> Option<Outcome> {
    let (host, path, text) = (lineage.host(file), lineage.path(file), lineage.read(file, &context.disk).ok()?);
    let versions = History::last_versions_of(&context.disk, &path).into_iter();
    let mut versions = versions.filter_map(|version| host.schema.layout.open(&path, version).ok());
    let Recorded { mut record, bare, .. } = versions.find_map(|version| Recorded::find(&version).ok()?)?;
    let is_original = |&other: &usize| {
        lineage.host(other).id() == record.origin.host
            && Some(&*lineage.files[other].relative) == record.origin.place.path()
    };
    // Somebody may have put a file of their own in the result's place.
    if lineage.has_results(file)
        || !group.iter().any(is_original)
        || !share_most_words(&bare, &text)
        || has_more_tools(host, &text, &bare)
    {
        return None;
    }
    let mut own = text.clone();
    record.appendix.iter_mut().for_each(|appendix| appendix.take_from(&mut own));
    let change = Change::of_item(host, &path, Some(&text), &record.added_to(&own)).ok()?;
    let note = Diagnostic::new(Code::RecordRenewed, "had lost its record, which is back from git");
    let mut outcome = Outcome::at(&path, Status::Updated, note);
    context.show_and_commit(change.of_user(), &mut outcome);
    Some(outcome)
}

fn has_more_tools(host: Host, new: &str, old: &str) -> bool {
    let (Ok(new), Ok(old)) = (Reading::new(host, new), Reading::new(host, old)) else { return true };
    !Grants::of(host, &new.item).is_within(&Grants::of(host, &old.item))
}
