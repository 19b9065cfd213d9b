//! Merging two edits of one text, line by line, or of one value, key by key.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde_json::{Map, Value};

/// Some lines of the base, and what one side has in their place.
#[derive(PartialEq)]
struct Hunk<'t> {
    replaced: Range<usize>,
    lines: &'t [&'t str],
}

/// None if the edits touch the same or neighbouring lines, and differ there.
pub(crate) fn merge_lines([base, ours, theirs]: [&str; 3]) -> Option<String> {
    if let Some(text) = one_sided([base, ours, theirs]) {
        return Some(text.to_owned());
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut all = hunks(&base, &ours);
    all.extend(hunks(&base, &theirs));
    all.sort_by_key(|hunk| (hunk.replaced.start, hunk.replaced.end));
    all.dedup();

    let (mut merged, mut done) = (String::new(), None);
    for Hunk { replaced, lines } in all {
        // The hunks of one side never touch each other.
        if done.is_some_and(|end| replaced.start <= end) {
            return None;
        }
        merged.extend(base[done.unwrap_or(0)..replaced.start].iter().chain(lines).copied());
        done = Some(replaced.end);
    }
    merged.extend(base[done.unwrap_or(0)..].iter().copied());
    Some(merged)
}

/// The `own` text with the edits that lead from `base` to `edited`, and whether all of them fit.
///
/// The own text differs from the base for good, so an edit may stand right beside a difference. One inside it is left out.
pub(crate) fn merge_past([base, own, edited]: [&str; 3]) -> (String, bool) {
    let [base_lines, own_lines, edited_lines] = [base, own, edited].map(|text| Vec::from_iter(text.lines()));
    let (mut all, mut edits) = (hunks(&base_lines, &own_lines), hunks(&base_lines, &edited_lines));
    edits.retain(|edit| !all.contains(edit));
    let count = edits.len();
    edits.retain(|edit| {
        !all.iter().any(|own| edit.replaced.start < own.replaced.end && own.replaced.start < edit.replaced.end)
    });
    let fit = edits.len() == count;
    if edits.is_empty() {
        return (own.to_owned(), fit);
    }
    all.extend(edits);
    all.sort_by_key(|hunk| (hunk.replaced.start, hunk.replaced.end));
    let (mut merged, mut done) = (Vec::<&str>::new(), 0);
    for Hunk { replaced, lines } in all {
        merged.extend(base_lines[done..replaced.start].iter().chain(lines));
        done = replaced.end;
    }
    merged.extend(&base_lines[done..]);
    (merged.iter().flat_map(|line| [line, "\n"]).collect(), fit)
}

/// The new value, unless both sides changed it, and differently.
pub(crate) fn one_sided<T: PartialEq>([base, ours, theirs]: [T; 3]) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

/// The same for each key of a map and each element of a list, so that edits to different ones come together.
pub(crate) fn merge_values(versions: [&Value; 3]) -> Option<Value> {
    if let Some(value) = one_sided(versions) {
        return Some(value.clone());
    }
    match versions {
        [Value::Object(base), Value::Object(ours), Value::Object(theirs)] => {
            let mut merged = Map::new();
            for key in ours.keys().chain(theirs.keys()) {
                let value = match [base, ours, theirs].map(|map| map.get(key)) {
                    [Some(base), Some(ours), Some(theirs)] => Some(merge_values([base, ours, theirs])?),
                    values => one_sided(values)?.cloned(),
                };
                merged.extend(value.map(|value| (key.clone(), value)));
            }
            Some(merged.into())
        }
        [Value::Array(base), Value::Array(ours), Value::Array(theirs)]
            if base.len() == ours.len() && base.len() == theirs.len() =>
        {
            base.iter().zip(ours).zip(theirs).map(|((base, ours), theirs)| merge_values([base, ours, theirs])).collect()
        }
        _ => None,
    }
}

fn hunks<'t>(base: &[&str], side: &'t [&'t str]) -> Vec<Hunk<'t>> {
    let mut input = InternedInput::default();
    input.update_before(base.iter().copied());
    input.update_after(side.iter().copied());
    // This variant sets aside the lines that only one side has, and so stays quick however many there are.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Hunk { replaced: range(hunk.before), lines: &side[range(hunk.after)] }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_gets_past_an_own_difference_unless_it_is_inside() {
        let (base, own) = ("a\nb\nc", "a\nB\nC\nD\n");
        assert_eq!(merge_past([base, own, "A\nb\nc\nd\n"]), ("A\nB\nC\nD\nd\n".to_owned(), true));
        assert_eq!(merge_past([base, own, "a\nb\nx\nc\n"]), (own.to_owned(), false));
        assert_eq!(merge_past([base, own, "a\nb\n"]), (own.to_owned(), false));
    }

    #[test]
    fn edits_merge_unless_they_touch() {
        let base = "a\nb\nc\nd\n";
        assert_eq!(merge_lines([base, "A\nb\nc\nd\n", "a\nb\nc\nd\ne\n"]).unwrap(), "A\nb\nc\nd\ne\n");
        assert_eq!(merge_lines([base, "A\nb\nc\nd\n", "A\nb\nd\n"]).unwrap(), "A\nb\nd\n");
        assert_eq!(merge_lines([base, "A\nb\nc\nd\n", "a\nB\nc\nd\n"]), None);
        assert_eq!(merge_lines([base, "a\nb\nc\nd\nx\n", "a\nb\nc\nd\ny\n"]), None);
    }
}
