//! Folding what is said of many entries into a report that a person can read.

use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Diagnostic, listed};
use crate::plan::outcome::{Outcome, Status};

/// One finding for all rules of which the same is said, with their number and their lines.
pub(super) fn gathered(findings: Vec<Diagnostic>) -> impl Iterator<Item = Diagnostic> {
    let mut by_message: IndexMap<String, (Diagnostic, Vec<usize>)> = IndexMap::default();
    for finding in findings {
        let line = finding.line;
        by_message.entry(finding.message.clone()).or_insert((finding, Vec::new())).1.push(line);
    }
    by_message.into_values().map(|(first, mut lines)| {
        let (count, rules) = (lines.len(), if lines.len() == 1 { "rule" } else { "rules" });
        lines.dedup();
        let on = if lines.len() == 1 { "line" } else { "lines" };
        Diagnostic { message: format!("{count} {rules} on {on} {}: {}", listed(lines, "and"), first.message), ..first }
    })
}

/// The parts that share their files share an outcome too.
pub(super) fn one_for_each_file(outcomes: Vec<Outcome>) -> Vec<Outcome> {
    let mut merged: Vec<Outcome> = Vec::new();
    for outcome in outcomes {
        let is_alike = |other: &&mut Outcome| {
            (&other.source, &other.destination, other.has_failed())
                == (&outcome.source, &outcome.destination, outcome.has_failed())
        };
        let Some(first) = merged.iter_mut().find(is_alike) else {
            merged.push(outcome);
            continue;
        };
        if matches!(first.status, Status::Unchanged | Status::Skipped) && outcome.status != Status::Unchanged {
            first.status = outcome.status;
        }
        first.drift = first.drift.or(outcome.drift);
        first.diff = [first.diff.take(), outcome.diff].into_iter().flatten().reduce(|one, other| one + &other);
        let known: HashSet<_> = first.diagnostics.iter().map(ToString::to_string).collect();
        first.diagnostics.extend(outcome.diagnostics.into_iter().filter(|it| !known.contains(&it.to_string())));
    }
    merged
}
