//! Carrying the edits of results home to their originals.
//!
//! As in every direction, the source gives and the target gets. So here the source has the results, and the target has
//! the originals. `outward` is the way by which the results once came.

use super::direction::{Direction, Wanted};
use super::host_settings::Keyed;
use super::ledger::{Key, Row};
use super::pairs::Pair;
use super::revision::Revision;
use crate::collections::{HashMap, HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic, Severity, listed, ticked};
use crate::document::merge::merge_values;
use crate::item::policy::Effect;
use crate::item::unscoped;
use crate::pairing::Standing;
use crate::plan::run_context::{FEW, RunContext};
use crate::settings::{Carried, Setting, Slot, shared_ends};

pub(super) struct Edits<'e> {
    direction: Direction<'e>,
    /// Of the host that has the originals.
    pub revision: Revision,
    /// The rows of the results after that.
    pub result_rows: Vec<Row>,
    /// The entries that are edits of results, whether or not they can go home.
    pub edited: HashSet<Key>,
    /// Whether a result has become an original.
    pub has_freed_entry: bool,
}

/// An original of which results are missing.
struct Bereft {
    original: Keyed,
    missing: Vec<(Wanted, Row)>,
}

impl<'e> Edits<'e> {
    pub fn plan(direction: Direction<'e>, context: &RunContext) -> Self {
        let mut edits = Self {
            direction,
            revision: Revision::default(),
            result_rows: Vec::new(),
            edited: HashSet::default(),
            has_freed_entry: false,
        };
        let Direction { source, target, part, .. } = direction;
        let are_all_as_written = source.rows(target.id(), part).all(|row| source.get(&row.key).is_some());
        if are_all_as_written {
            return edits;
        }
        edits.revision.sources.insert(direction.source_path());
        let outward = direction.reversed();
        let pairs = outward.pairs(outward.translate().wanted);
        if direction.source.tells_of_removals(direction.part) {
            edits.carry_removals(&pairs);
        }
        for pair in pairs {
            let (standing, Some(mut row)) = (pair.standing(), pair.row) else { continue };
            if let Some(present) = pair.present.filter(|present| present.key != row.key) {
                // A mode that stands for nothing any more is the choice of whoever changed it.
                if pair.wanted.is_none() && present.setting.slot == Slot::Mode {
                    edits.has_freed_entry = true;
                    continue;
                }
                edits.edited.insert(present.key.clone());
                let renewed = pair.wanted.and_then(|wanted| edits.carry_edit(&wanted, &present, standing, context));
                row = renewed.map_or(row.clone(), |renewed| Row { adopted: row.adopted, ..renewed });
            }
            edits.result_rows.push(row);
        }
        edits.name_changed_originals();
        edits
    }

    /// These are a person's own entries, which do not change in silence.
    fn name_changed_originals(&mut self) {
        let name = |old: &Setting| match old.slot {
            Slot::Rule(_) => ticked(old.text()),
            _ => format!("an entry of {}", ticked(old.slot.path(self.direction.target.layout).join("."))),
        };
        for (verb, is_replaced) in [("edited", true), ("deleted", false)] {
            let swaps = self.revision.swaps.iter().filter(|swap| swap.new.is_some() == is_replaced);
            let mut names = Vec::from_iter(swaps.filter_map(|swap| swap.old.as_ref()).map(name));
            let more = names.len().saturating_sub(FEW);
            names.truncate(FEW);
            names.extend((more > 0).then(|| format!("{more} more")));
            if !names.is_empty() {
                let (names, path) = (listed(names, "and"), self.direction.target_path());
                let message = format!("what was {verb} here is {verb} in {} too: {names}", path.display());
                self.revision.diagnostics.push(Diagnostic::new(Code::Merged, message));
            }
        }
    }

    /// Of a hook, a server or the mode. Returns the result's new row.
    fn carry_edit(
        &mut self,
        wanted: &Wanted,
        present: &Keyed,
        standing: Option<Standing>,
        context: &RunContext,
    ) -> Option<Row> {
        let (direction, outward) = (self.direction, self.direction.reversed());
        if present.key == wanted.entry.key {
            return Some(outward.row(present, wanted));
        }
        let Carried { mut settings, losses, .. } = direction.translation().carry(&present.setting);
        let (edited, unedited) = (settings.pop()?, direction.counterpart(&wanted.entry.setting)?);
        let original = wanted.originals.first().map(|original| &original.setting);
        if standing == Some(Standing::Diverged) && edited != unedited {
            self.revision.needs_backup |= context.force;
            if !context.force {
                // In a sync, the way out reports it.
                if !context.is_sync {
                    self.revision.conflict(&direction, &wanted.originals.first().unwrap_or(present).key.at);
                }
                return None;
            }
        }
        let new = match original {
            Some(original) => merged(&unedited, original, edited),
            None => edited,
        };
        // What the original's host has no words for takes nothing from it.
        let most = if Some(&new) == original { Severity::Warning } else { Severity::Error };
        self.revision
            .diagnostics
            .extend(losses.into_iter().map(|loss| Diagnostic { span: None, ..loss.at_most(most) }));
        let Carried { mut settings, was, .. } = outward.translation().carry(&new);
        match original {
            Some(original) => self.revision.replace(original.clone(), new),
            None => self.revision.add(new),
        }
        Some(outward.row(present, &Wanted { entry: direction.source.keyed(settings.pop()?), was, ..wanted.clone() }))
    }

    /// An approval goes when any of its results does. A guard goes only if it was edited, or was never ours.
    fn carry_removals(&mut self, pairs: &[Pair]) {
        let (mut bereft, mut counts) = (IndexMap::default(), HashMap::default());
        for pair in pairs {
            let Some(wanted) = pair.wanted.as_ref().filter(|wanted| !wanted.is_shared) else { continue };
            for original in &wanted.originals {
                *counts.entry(&original.key).or_insert(0) += 1;
                if let (Some(row), None) = (&pair.row, &pair.present) {
                    let new = Bereft { original: original.clone(), missing: Vec::new() };
                    bereft.entry(&original.key).or_insert(new).missing.push((wanted.clone(), row.clone()));
                }
            }
        }
        let mut new_rules = if bereft.is_empty() { HashMap::default() } else { self.new_rules() };
        for (key, Bereft { original, missing }) in bereft {
            let is_grant = original.setting.slot == Slot::Rule(Effect::Allow);
            let has_lost_all = counts.get(key) == Some(&missing.len());
            let successor = match &missing[..] {
                [(result, _)] if has_lost_all => {
                    new_rules.get_mut(&kind_of(&result.entry)).and_then(|it| take_edit(it, &result.entry))
                }
                _ => None,
            };
            match successor {
                Some(successor) => self.succeed(original.setting, successor),
                None if is_grant || (has_lost_all && missing.iter().any(|(_, row)| row.adopted)) => {
                    self.revision.remove(original.setting);
                }
                None => {}
            }
        }
    }

    /// What the source's rules give that the target lacks, by their kind, the last first.
    fn new_rules(&self) -> HashMap<(String, String), Vec<Wanted>> {
        let Direction { target, .. } = self.direction;
        let mut rules: HashMap<_, Vec<_>> = HashMap::default();
        for wanted in self.direction.translate().wanted.into_iter().rev() {
            if let [rule] = &wanted.originals[..]
                && matches!(rule.setting.slot, Slot::Rule(_))
                && target.get(&wanted.entry.key).is_none()
                && !target.is_result(&wanted.entry)
            {
                rules.entry(kind_of(rule)).or_default().push(wanted);
            }
        }
        rules
    }

    /// The edited rule takes the place of the old original. If that would not give it again, it is the original itself.
    fn succeed(&mut self, old: Setting, successor: Wanted) {
        let outward = self.direction.reversed();
        let Carried { settings, was, .. } = outward.translation().carry(&successor.entry.setting);
        match successor.originals.first().filter(|edited| settings.contains(&edited.setting)) {
            Some(edited) => {
                self.result_rows.push(outward.row(edited, &Wanted { entry: edited.clone(), was, ..successor.clone() }));
            }
            None => self.revision.rows.push(self.direction.row(&successor.entry, &successor)),
        }
        self.revision.replace(old, successor.entry.setting);
    }
}

/// The original with the edit, and with all that only its own host has words for.
fn merged(unedited: &Setting, original: &Setting, edited: Setting) -> Setting {
    let slot = if edited.slot == unedited.slot { original.slot.clone() } else { edited.slot };
    Setting::new(slot, merge_values([&unedited.value, &original.value, &edited.value]).unwrap_or(edited.value))
}

/// Takes the one out of the `new` rules that is an edit of the `missing` one.
fn take_edit(new: &mut Vec<Wanted>, missing: &Keyed) -> Option<Wanted> {
    // Edits come in the order of their rules, so that thousands of them need no long search.
    const SEARCHED: usize = 64;
    // A guard is replaced only by a longer or a shorter form of itself.
    let least = if missing.setting.slot == Slot::Rule(Effect::Allow) { 75 } else { 100 };
    let is_edit =
        |new: &Wanted| new.originals.iter().any(|it| likeness(it.setting.text(), missing.setting.text()) >= least);
    let from_end = new.iter().rev().take(SEARCHED).position(is_edit)?;
    Some(new.remove(new.len() - 1 - from_end))
}

fn likeness(one: &str, other: &str) -> usize {
    let [one, other] = [one, other].map(|rule| rule.strip_prefix(unscoped(rule)).unwrap_or(rule));
    shared_ends(one, other)
}

/// A rule's list and its tool, which an edit leaves as they are.
fn kind_of(rule: &Keyed) -> (String, String) {
    (rule.key.at.clone(), unscoped(rule.setting.text()).to_owned())
}
