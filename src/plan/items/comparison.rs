//! A result beside the file that is at its destination, and the verdict that their records lead to.

use super::merging::Arrival;
use crate::collections::HashSet;
use crate::convert::own::{differing_keys, have_same_prompt};
use crate::convert::{Converter, Draft, Route, original_of, record_between};
use crate::diagnostic::{listed, some_of, ticked};
use crate::document::with_line_ends;
use crate::host::Host;
use crate::pairing::Standing;
use crate::plan::verdict::Verdict;
use crate::read::Reading;
use crate::record::{self, Flag, Origin, Record, Recorded, Sum, markers};
use crate::role::Role;

const CARRY_BACK: &str = "`agentconv sync` carries the edit over, and so does a conversion back";

/// For a file that its record remembers.
pub(super) fn by_record(arrival: &Arrival, existing: &str) -> Verdict {
    let Arrival { converter, draft, source, .. } = *arrival;
    if existing == draft.text || with_line_ends(existing, "\n") == with_line_ends(&draft.text, "\n") {
        return Verdict::Leave;
    }
    if markers::check(existing).is_err() {
        return Verdict::Conflict(
            "holds git's conflict markers; resolve the conflict, or let --force replace the file".to_owned(),
        );
    }
    let (ours, theirs) = (Reading::new(converter.to, &draft.text).ok(), Reading::new(converter.to, existing).ok());
    let both = ours.as_ref().zip(theirs.as_ref());
    let comparison = Comparison {
        arrival,
        converter,
        draft,
        original: draft.original.as_deref().unwrap_or(source),
        is_same_agent: both.is_some_and(|(ours, theirs)| can_be_same_agent(arrival, ours, theirs)),
        differences: both
            .map_or_else(|| vec!["all of its text".to_owned()], |(ours, theirs)| differences(ours, theirs)),
    };
    match Recorded::find(existing).ok().flatten() {
        recorded if draft.route == Route::Back => comparison.with_origin(existing, recorded),
        Some(recorded) => match comparison.with_result(existing, &recorded) {
            Verdict::Update if recorded.record.has(Flag::Adopted) => still_adopted(draft),
            verdict => verdict,
        },
        None => comparison.with_unrecorded(theirs.as_ref()),
    }
}

/// A file that was there before agentconv stays marked as that.
fn still_adopted(draft: &Draft) -> Verdict {
    let Ok(Some(Recorded { mut record, bare, .. })) = Recorded::find(&draft.text) else { return Verdict::Update };
    record.set(Flag::Adopted, true);
    Verdict::Adopt(record.added_to(&bare))
}

/// A result beside the different file that is at its destination.
struct Comparison<'c> {
    arrival: &'c Arrival<'c>,
    converter: &'c Converter<'c>,
    draft: &'c Draft,
    /// The result in the words of its origin.
    original: &'c str,
    is_same_agent: bool,
    differences: Vec<String>,
}

impl Comparison<'_> {
    /// On the way back, the destination should be the origin.
    fn with_origin(&self, existing: &str, recorded: Option<Recorded>) -> Verdict {
        let (to, draft) = (self.converter.to, self.draft);
        if Sum::of(existing) == draft.origin.sum {
            return Verdict::Update;
        }
        if let Some(recorded) = recorded.filter(|recorded| self.is_same_agent && recorded.record.origin.host == to.id())
        {
            return match to.hosts.get(&recorded.record.host) {
                _ if recorded.record.origin.sum == draft.origin.sum && !draft.is_ahead && !recorded.is_ahead() => {
                    Verdict::Leave
                }
                Some(host) => self.conflict(&format!("is now a file for {host}, which --in-place converts back")),
                None => self.conflict("is now a file for another host"),
            };
        }
        if !self.is_same_agent && !self.arrival.has_earlier_original(draft.origin.sum) {
            return self.conflict("is another agent");
        }
        Verdict::by_standing(Standing::of(true, draft.is_ahead), CARRY_BACK, || {
            self.merged(self.arrival.merge_into_original(existing))
        })
    }

    /// The destination is an earlier result, of this source or another.
    fn with_result(&self, existing: &str, recorded: &Recorded) -> Verdict {
        let (to, draft, record) = (self.converter.to, self.draft, &recorded.record);
        let (is_same_source, is_same_place) =
            (record.origin.sum == draft.origin.sum, record.origin.is_at(&draft.origin));
        let projects = record.origin.place.project.zip(draft.origin.place.project);
        let is_same_file = is_same_place && projects.is_none_or(|(one, other)| one == other);
        let is_alike_in_place = is_same_file && self.is_same_agent;
        let is_earlier_version = || is_same_file && self.arrival.has_earlier_original(record.origin.sum);
        if record.host != to.id() || !(is_same_source || is_alike_in_place || is_earlier_version()) {
            return self.conflict("was converted from another file");
        }
        if let Some(edited) = recorded.edited_appendix()
            && draft.appendix.as_ref().is_none_or(|new| !new.reads_like(edited))
        {
            let has_news = !is_same_source || draft.appendix.as_ref().is_none_or(|new| !new.was_written_like(edited));
            let advice = "an edit between agentconv's marks belongs in the skill, so make it there";
            return Verdict::by_standing(Standing::of(true, has_news), advice, || {
                self.conflict(&format!("was edited, and {advice}"))
            });
        }
        if self.arrival.input.original_sum.is_some_and(|current| !is_same_source && current != draft.origin.sum) {
            return match draft.is_ahead {
                false => Verdict::Keep("this file is older than its original, so migrate that instead"),
                true => {
                    self.conflict("may be newer than this file, whose edits `agentconv sync` merges into the original")
                }
            };
        }
        if !is_same_source && self.has_lost_original() {
            return self
                .conflict("comes from another version of an original that is gone, and may be newer than this file");
        }
        let has_own_edits = recorded.is_edited() || (record.has(Flag::Ahead) && !draft.is_ahead);
        let has_news = !is_same_source || draft.is_ahead;
        // Its edits may have reached the source some other way, such as through a pipe.
        let is_carried_over =
            has_own_edits && original_of(recorded, to).is_some_and(|edited| Sum::of(&edited) == Sum::of(self.original));
        let is_alike = !has_own_edits && self.differences.is_empty() && self.converter.record && is_same_place;
        if !has_news && (is_alike || is_carried_over) {
            return Verdict::Leave;
        }
        Verdict::by_standing(Standing::of(has_own_edits && !is_carried_over, has_news), CARRY_BACK, || {
            self.merged(self.arrival.merge_into_result(existing, recorded))
        })
    }

    /// Whether the source is a result itself, whose original is not there to tell which version is the newest.
    fn has_lost_original(&self) -> bool {
        let (input, origin) = (self.arrival.input, &self.draft.origin);
        self.draft.from != origin.host
            && input.original_sum.is_none()
            && input.level.is_some()
            && input.level == origin.place.level
    }

    /// The destination is someone's own file, or a result that lost its record.
    fn with_unrecorded(&self, existing: Option<&Reading>) -> Verdict {
        match existing.filter(|_| self.differences.is_empty()) {
            Some(_) if !self.converter.record => Verdict::Leave,
            Some(existing) if self.draft.route == Route::Forward && record::start(&existing.document).is_none() => {
                self.adopted(existing).map_or_else(|| self.conflict("cannot take a record"), Verdict::Adopt)
            }
            _ if self.arrival.context.is_sync => Verdict::Untied(format!(
                "is an untied copy, which differs in {}",
                some_of(self.differences.iter().cloned())
            )),
            _ => self.conflict("has no record that ties it to this file"),
        }
    }

    fn merged(&self, merge: Result<String, String>) -> Verdict {
        merge.map_or_else(
            |obstacle| self.conflict(&format!("was edited, and so was this file, {obstacle}")),
            Verdict::Merge,
        )
    }

    fn adopted(&self, existing: &Reading) -> Option<String> {
        let origin = &self.draft.origin;
        let original = Reading::new(existing.host.peer(&origin.host)?, self.original).ok()?;
        let (mut bare, mut appendix) = (existing.document.text.to_owned(), self.draft.appendix.clone());
        appendix.iter_mut().for_each(|appendix| appendix.take_from(&mut bare));
        let mut record =
            record_between(origin, &original, &Reading::new(existing.host, &bare).ok()?, self.draft.is_ahead).ok()?;
        record.appendix = appendix;
        record.set(Flag::Adopted, true);
        Some(record.added_to(&bare))
    }

    fn conflict(&self, reason: &str) -> Verdict {
        let lost = if self.differences.is_empty() {
            "it, which would lose only its comments and its layout".to_owned()
        } else {
            listed(&self.differences, "and")
        };
        if self.arrival.context.is_sync {
            let (from, to) = (&self.draft.from, self.converter.to.id());
            let scope = self.arrival.folder.level.map(|level| format!(" --scope {level}")).unwrap_or_default();
            let force = format!(
                "`agentconv migrate --from {from} --to {to}{scope}{} --force`",
                self.converter.to.schema.kind.flag()
            );
            let keep = if self.draft.route == Route::Back { ", delete this file to keep the original" } else { "" };
            return Verdict::Conflict(format!("{reason}; make both say the same{keep}, or let {force} replace {lost}"));
        }
        Verdict::Conflict(format!(
            "{reason}; compare them with --diff, and merge by hand or let --force replace {lost}"
        ))
    }
}

/// The source with a record that counts its edits as carried over to `draft`, its new origin.
pub(super) fn renewed(home: Host, source: &str, draft: &Draft) -> Option<String> {
    let recorded = Recorded::find(source).ok()??;
    let current = home.peer(&recorded.record.host)?;
    let (original, file) = (Reading::new(home, &draft.text).ok()?, Reading::new(current, &recorded.bare).ok()?);
    let origin = Origin { sum: Sum::of(&draft.text), ..draft.origin.clone() };
    let mut record = Record::between(origin, &original, &file);
    record.appendix = recorded.record.appendix.clone();
    record.set(Flag::Adopted, recorded.record.has(Flag::Adopted));
    let text = record.added_to(file.document.text);
    (original_of(&Recorded::find(&text).ok()??, current)? == draft.text).then_some(text)
}

/// Whether one file can be an edit of the other.
fn can_be_same_agent(arrival: &Arrival, one: &Reading, other: &Reading) -> bool {
    let share = |role| one.item.agrees_on(role, &other.item);
    let (has_name, has_description) = (share(&Role::Name), share(&Role::Description));
    // A folder that is no host's own can get files from anywhere, and many a project has a `reviewer`.
    let is_alike = || {
        arrival.folder.level.is_some()
            || has_description
            || share_most_words(one.document.body(), other.document.body())
    };
    have_same_prompt(one, other)
        || (has_name && is_alike())
        || (has_description && arrival.draft.origin.place.level.is_some())
}

pub(super) fn share_most_words(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| HashSet::from_iter(text.split_whitespace()));
    2 * one.intersection(&other).count() >= one.len().min(other.len())
}

/// The parts of `theirs` that are not as in `ours`, formatting aside.
fn differences(ours: &Reading, theirs: &Reading) -> Vec<String> {
    let mut parts: Vec<_> = differing_keys(ours, theirs).iter().map(|key| format!("its {}", ticked(key))).collect();
    parts.extend((!have_same_prompt(ours, theirs)).then(|| "its prompt".to_owned()));
    if parts.is_empty() && ours.actual() != theirs.actual() {
        parts.push("its frontmatter".to_owned());
    }
    parts
}
