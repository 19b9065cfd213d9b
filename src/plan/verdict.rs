//! Whether a result may take the place of what is at its destination.

use crate::agent::Reading;
use crate::collections::IndexSet;
use crate::convert::{Converter, Draft, Route, original_of, with_record};
use crate::diagnostic::{listed, ticked};
use crate::document::with_line_ends;
use crate::host::{Host, Role};
use crate::record::{self, Flag, Origin, Record, Recorded, Sum};

pub(super) enum Verdict {
    Create,
    Leave,
    Update,
    /// The destination is the result but for its formatting, and gets this text, which has a record.
    Adopt(String),
    /// The destination was edited, and the source has nothing new.
    Keep,
    /// With the reason, and what would be lost.
    Conflict(String),
}

pub(super) fn decide(converter: &Converter, source: &str, draft: &Draft, existing: Option<&str>) -> Verdict {
    let (to, Some(existing)) = (converter.to, existing) else { return Verdict::Create };
    if existing == draft.text || with_line_ends(existing, "\n") == with_line_ends(&draft.text, "\n") {
        return Verdict::Leave;
    }
    let (ours, theirs) = (Reading::new(to, &draft.text).ok(), Reading::new(to, existing).ok());
    let both = ours.as_ref().zip(theirs.as_ref());
    let differences =
        both.map_or_else(|| vec!["all of its text".to_owned()], |(ours, theirs)| differences(ours, theirs));
    let conflict = |reason: &str| {
        let lost = if differences.is_empty() { "comments and layout".to_owned() } else { listed(&differences, "and") };
        Verdict::Conflict(format!(
            "{reason}; compare them with --diff, and merge by hand or let --force replace {lost}"
        ))
    };
    let is_kin = both.is_some_and(|(ours, theirs)| are_kin(ours, theirs, draft.origin.place.level.is_some()));
    let original = draft.original.as_deref().unwrap_or(source);

    if draft.route == Route::Back {
        return match (Sum::of(existing) == draft.origin.sum, is_kin, draft.is_ahead) {
            (true, ..) => Verdict::Update,
            (_, true, false) => Verdict::Keep,
            (_, true, true) => conflict("was edited, and so was this file"),
            (_, false, _) => conflict("is another agent"),
        };
    }
    let Ok(Some(recorded)) = Recorded::find(existing) else {
        return match &theirs {
            Some(theirs)
                if differences.is_empty()
                    && draft.route == Route::Forward
                    && converter.record
                    && record::start(&theirs.document).is_none() =>
            {
                adopt(to, original, draft, theirs).map_or_else(|| conflict("cannot take a record"), Verdict::Adopt)
            }
            Some(_) if differences.is_empty() && !converter.record => Verdict::Leave,
            _ => conflict("has no record that ties it to this file"),
        };
    };
    let record = &recorded.record;
    let is_same_source = record.origin.sum == draft.origin.sum;
    if record.host != to.id() || !(is_same_source || (is_kin && record.origin.is_at(&draft.origin))) {
        return conflict("was converted from another file");
    }
    let has_own_edits = recorded.is_edited() || (record.has(Flag::Ahead) && !draft.is_ahead);
    let has_news = !is_same_source || draft.is_ahead;
    match (has_own_edits, has_news) {
        (false, false) if differences.is_empty() && converter.record && record.origin.is_at(&draft.origin) => {
            Verdict::Leave
        }
        (false, _) => Verdict::Update,
        // Its edits reached the source some other way, such as through a pipe.
        (true, _) if original_of(&recorded, to).is_some_and(|edited| Sum::of(&edited) == Sum::of(original)) => {
            if has_news {
                Verdict::Update
            } else {
                Verdict::Leave
            }
        }
        (true, false) => Verdict::Keep,
        (true, true) => conflict("was edited, and so was this file"),
    }
}

fn adopt(to: Host, original: &str, draft: &Draft, existing: &Reading) -> Option<String> {
    let original = Reading::new(to.hosts.get(&draft.origin.host)?, original).ok()?;
    with_record(&draft.origin, &original, existing, draft.is_ahead).ok()
}

/// The source with a record that counts its edits as carried over to `draft`, its new origin.
pub(super) fn renewed(home: Host, source: &str, draft: &Draft) -> Option<String> {
    let recorded = Recorded::find(source).ok()??;
    let current = home.hosts.get(&recorded.record.host)?;
    let (original, file) = (Reading::new(home, &draft.text).ok()?, Reading::new(current, &recorded.bare).ok()?);
    let origin = Origin { sum: Sum::of(&draft.text), ..draft.origin.clone() };
    let text = Record::between(origin, &original, &file).added_to(&file.document);
    (original_of(&Recorded::find(&text).ok()??, current)? == draft.text).then_some(text)
}

fn prompt(reading: &Reading) -> Sum {
    Sum::of(reading.document.body().trim())
}

/// Whether one file can be an edit of the other. A path in a host's own folder says more than any other.
fn are_kin(one: &Reading, other: &Reading, is_in_own_folder: bool) -> bool {
    let share = |role| one.agent.get(role) == other.agent.get(role);
    share(&Role::Name) || prompt(one) == prompt(other) || (is_in_own_folder && share(&Role::Description))
}

/// The parts of `theirs` that are not as in `ours`, formatting aside.
fn differences(ours: &Reading, theirs: &Reading) -> Vec<String> {
    let host = ours.host;
    let value = |reading: &Reading, key: &str| reading.document.fields.get(key).map(|field| field.node.to_value());
    let differs = |key: &&String| {
        let mut roles = host.roles_of(key);
        if host.obeys(key) {
            roles.any(|role| ours.agent.get(role) != theirs.agent.get(role))
        } else {
            value(ours, key) != value(theirs, key)
        }
    };
    let keys: IndexSet<_> = theirs.document.fields.keys().chain(ours.document.fields.keys()).filter(differs).collect();
    let mut parts: Vec<_> = keys.into_iter().map(|key| format!("its {}", ticked(key))).collect();
    parts.extend((prompt(ours) != prompt(theirs)).then(|| "its prompt".to_owned()));
    if parts.is_empty() && ours.actual() != theirs.actual() {
        parts.push("its frontmatter".to_owned());
    }
    parts
}
