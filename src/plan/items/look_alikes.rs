//! New agents that may be old ones under a second name.
//!
//! No record ties a copy to anything until it has an original. If it gets one on two branches, or under
//! two names, there are two agents, and only the likeness of their prompts tells.

use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Disk;
use crate::document::Fences;
use crate::pairing::Lineage;
use crate::parallel;
use crate::plan::outcome::{Outcome, Status};
use crate::record::Sum;

/// A line that more agents share is from a template, and tells nothing.
const MOST_BEARERS: usize = 8;

/// Adds a note to each of the `outcomes` that brings a host an agent much like one that was in step before.
pub(crate) fn note_look_alikes(lineage: &Lineage, disk: &Disk, outcomes: &mut [Outcome]) {
    let mut seen = HashSet::default();
    let is_new_agent = |outcome: &&mut Outcome| outcome.status == Status::Created && seen.insert(outcome.name.clone());
    let arrivals: Vec<_> = outcomes.iter_mut().filter(is_new_agent).collect();
    if arrivals.is_empty() {
        return;
    }
    let known = KnownPrompts::of(lineage, disk);
    if known.bearers.is_empty() {
        return;
    }
    let by_path: HashMap<_, _> = (0..lineage.files.len()).map(|file| (lineage.path(file), file)).collect();
    for outcome in arrivals {
        let Some(&file) = by_path.get(&outcome.source) else { continue };
        let is_itself = |original: usize| {
            let path = lineage.path(original);
            path == outcome.source || outcome.destination.as_ref() == Some(&path)
        };
        let lines = prompt_lines(&lineage.read(file, disk).unwrap_or_default());
        if let Some(original) = known.nearest(&lines, is_itself) {
            let message = format!(
                "has much the same prompt as {}; if the two are one agent under two names, delete one original and run `agentconv sync --prune`",
                lineage.path(original).display()
            );
            outcome.diagnostics.push(Diagnostic::new(Code::LookAlike, message));
        }
    }
}

/// The prompts of the originals that have results.
struct KnownPrompts {
    /// The originals that have each line.
    bearers: HashMap<Sum, Vec<usize>>,
}

impl KnownPrompts {
    fn of(lineage: &Lineage, disk: &Disk) -> Self {
        let originals = HashSet::from_iter(lineage.pairs().map(|(_, original)| original));
        let read = |original| (original, prompt_lines(&lineage.read(original, disk).unwrap_or_default()));
        let mut bearers: HashMap<_, Vec<_>> = HashMap::default();
        for (index, lines) in parallel::map(originals.into_iter().collect(), read) {
            lines.into_iter().for_each(|line| bearers.entry(line).or_default().push(index));
        }
        bearers.retain(|_, originals| originals.len() <= MOST_BEARERS);
        Self { bearers }
    }

    /// The original that has the most of `lines`, if that is at least half of them.
    fn nearest(&self, lines: &HashSet<Sum>, is_itself: impl Fn(usize) -> bool) -> Option<usize> {
        let mut shared: HashMap<usize, usize> = HashMap::default();
        for &original in lines.iter().filter_map(|line| self.bearers.get(line)).flatten() {
            *shared.entry(original).or_default() += 1;
        }
        let alike = shared.into_iter().filter(|&(original, count)| 2 * count >= lines.len() && !is_itself(original));
        alike.max_by_key(|&(original, count)| (count, original)).map(|(original, _)| original)
    }
}

fn prompt_lines(text: &str) -> HashSet<Sum> {
    let prompt = Fences::find(text).map_or(text, |fences| &text[fences.body]);
    prompt.lines().map(str::trim).filter(|line| !line.is_empty()).map(Sum::of).collect()
}
