//! The difference between two prompts, as short pieces of the new one and what stood for them.
//!
//! A piece is found again by its text, so edits elsewhere in the prompt do not disturb it.

use std::ops::Range;

use memchr::memmem;
use similar::{Algorithm, DiffOp};

use crate::collections::IndexMap;
use crate::document::edit::{Splice, apply};
use crate::document::{MAX_BYTES, lines};

/// Each one costs a search of the whole prompt. A prompt with more changes is noted as one.
pub(super) const MOST_REPLACEMENTS: usize = 500;
/// The same for two prompts of more lines than this, if their lines do not pair up.
const MOST_LINES_COMPARED: usize = 5000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Replacement {
    pub new: String,
    /// Counted from 1. Without one, it is every occurrence.
    pub occurrence: Option<usize>,
    pub old: String,
}

/// A stretch of the old prompt, and the stretch of the new one that stands for it.
type Change = (Range<usize>, Range<usize>);

/// The replacements that lead from `new` back to `old`.
pub(super) fn between(old: &str, new: &str) -> Vec<Replacement> {
    let leads_back =
        |replacements: &Vec<Replacement>| replacements.len() <= MOST_REPLACEMENTS && undo(new, replacements) == old;
    let whole = (0..old.len(), 0..new.len());
    let attempts = [changed_lines(old, new), vec![whole]].into_iter();
    let mut attempts = attempts
        .filter_map(|changes| noted(old, new, changes.into_iter().map(|change| narrowed(old, new, change)).collect()));
    attempts
        .find(leads_back)
        .unwrap_or_else(|| vec![Replacement { new: new.to_owned(), occurrence: Some(1), old: old.to_owned() }])
}

/// `prompt` with what stood in the place of each piece that it still has.
pub(super) fn undo(prompt: &str, replacements: &[Replacement]) -> String {
    let splices_of = |Replacement { new, occurrence, old }: &Replacement| {
        let is_meant = |(index, _): &(usize, usize)| occurrence.is_none_or(|number| number == index + 1);
        let found = memmem::find_iter(prompt.as_bytes(), new).enumerate().filter(is_meant);
        found.map(|(_, at)| Splice { range: at..at + new.len(), text: old.clone() }).collect::<Vec<_>>()
    };
    // A forged record could otherwise make a small file grow without bound.
    let mut room = 2 * MAX_BYTES;
    let fits = |splice: &Splice| room.checked_sub(splice.text.len() + 1).map(|left| room = left).is_some();
    let is_sound = |it: &&Replacement| {
        it.occurrence.is_some() || it.old.len().saturating_mul(prompt.matches(&it.new).count()) <= MAX_BYTES
    };
    apply(prompt, 0..prompt.len(), replacements.iter().filter(is_sound).flat_map(splices_of).take_while(fits).collect())
}

fn changed_lines(old: &str, new: &str) -> Vec<Change> {
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let starts = |text: &str| Vec::from_iter(lines(text, 0..text.len()).map(|(at, _)| at).chain([text.len()]));
    let (old_starts, new_starts) = (starts(old), starts(new));
    let stretches = if old_lines.len() == new_lines.len() || old_lines.len().max(new_lines.len()) > MOST_LINES_COMPARED
    {
        vec![(0..old_lines.len(), 0..new_lines.len())]
    } else {
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
        steps
            .iter()
            .filter(|step| !matches!(step, DiffOp::Equal { .. }))
            .map(|step| (step.old_range(), step.new_range()))
            .collect()
    };
    let line_by_line = |(was, is): Change| match was.len() == is.len() {
        true => was.zip(is).map(|(was, is)| (was..was + 1, is..is + 1)).collect(),
        false => vec![(was, is)],
    };
    let in_bytes =
        |(was, is): Change| (old_starts[was.start]..old_starts[was.end], new_starts[is.start]..new_starts[is.end]);
    stretches
        .into_iter()
        .flat_map(line_by_line)
        .map(in_bytes)
        .filter(|(was, is)| old[was.clone()] != new[is.clone()])
        .collect()
}

/// The change without the words at either end that both sides share. Its new side keeps a word to be found by.
fn narrowed(old: &str, new: &str, (was, is): Change) -> Change {
    let (was_text, is_text) = (&old[was.clone()], &new[is.clone()]);
    let is_gap = |character: char| character.is_whitespace() || ",;()`\"".contains(character);
    let same_start = was_text.bytes().zip(is_text.bytes()).take_while(|(one, other)| one == other).count();
    let start = is_text[..is_text.floor_char_boundary(same_start)].trim_end_matches(|it| !is_gap(it)).len();
    let pairs_from_end = was_text[start..].bytes().rev().zip(is_text[start..].bytes().rev());
    let same_end = pairs_from_end.take_while(|(one, other)| one == other).count();
    let shared_end = &is_text[is_text.ceil_char_boundary(is_text.len() - same_end)..];
    let end = shared_end.trim_start_matches(|it| !is_gap(it) && !"./".contains(it)).len();
    if is_text[start..is_text.len() - end].trim().is_empty() {
        return (was, is);
    }
    (was.start + start..was.end - end, is.start + start..is.end - end)
}

/// One replacement for all changes with one text, where that text stands nowhere else.
fn noted(old: &str, new: &str, changes: Vec<Change>) -> Option<Vec<Replacement>> {
    let mut by_text: IndexMap<&str, Vec<(usize, &str)>> = IndexMap::default();
    for (was, is) in changes {
        by_text.entry(&new[is.clone()]).or_default().push((is.start, &old[was]));
    }
    if by_text.len() > MOST_REPLACEMENTS || by_text.contains_key("") {
        return None;
    }
    let mut replacements = Vec::new();
    for (text, places) in by_text {
        let found: Vec<_> = memmem::find_iter(new.as_bytes(), text).collect();
        let replacement = |occurrence, old: &str| Replacement { new: text.to_owned(), occurrence, old: old.to_owned() };
        match places[..] {
            [(_, first), ..] if found.len() == places.len() && places.iter().all(|&(_, old)| old == first) => {
                replacements.push(replacement(None, first));
            }
            _ => {
                for (at, old) in places {
                    replacements.push(replacement(Some(found.binary_search(&at).ok()? + 1), old));
                }
            }
        }
    }
    Some(replacements)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_change_that_is_the_same_everywhere_is_noted_once() {
        let noted = between("Fix $A now.\nThen test $A.\n", "Fix {{a}} now.\nThen test {{a}}.\n");
        assert_eq!(noted, [Replacement { new: "{{a}}".into(), occurrence: None, old: "$A".into() }]);
        assert_eq!(undo("First read.\nFix {{a}} soon.\n", &noted), "First read.\nFix $A soon.\n");
    }

    proptest! {
        #[test]
        fn any_two_prompts_lead_back(old in "[ab é.\n]{0,24}", new in "[ab é.\n]{1,24}") {
            prop_assert_eq!(undo(&new, &between(&old, &new)), old);
        }
    }
}
