//! Which entry of the target, which row of its ledger and which of the source's originals belong together.

use super::direction::{Direction, Wanted};
use super::host_settings::Keyed;
use super::ledger::{Key, Row};
use crate::collections::{HashMap, HashSet, IndexMap};
use crate::host::Part;
use crate::pairing::{Provenance, Standing};
use crate::settings::{HookLook, are_twins};

/// Any of the three may be missing.
#[derive(Clone)]
pub(super) struct Pair {
    /// What the original gives now.
    pub wanted: Option<Wanted>,
    /// What was last written.
    pub row: Option<Row>,
    /// What the target has.
    pub present: Option<Keyed>,
}

impl Pair {
    /// None for an entry that has not been written.
    pub fn standing(&self) -> Option<Standing> {
        let row = self.row.as_ref()?;
        let (wanted, present) = (self.wanted.as_ref().map(|it| &it.entry.key), self.present.as_ref().map(|it| &it.key));
        Some(Provenance { given: row.given(), left: row.key.clone() }.standing(wanted, present))
    }
}

impl Direction<'_> {
    pub fn pairs(&self, wanted: Vec<Wanted>) -> Vec<Pair> {
        let mut rows: IndexMap<_, _> =
            self.target.rows(self.source.id(), self.part).map(|row| (row.given(), Some(row))).collect();
        let by_place: HashMap<_, _> = rows.keys().map(|key| (key.at.clone(), key.clone())).collect();
        let mut pairs = Vec::new();
        for wanted in wanted {
            let Keyed { key, setting } = &wanted.entry;
            let is_exact = setting.slot.is_list() || rows.contains_key(key);
            let given = if is_exact { Some(key) } else { by_place.get(&key.at) };
            let row = given.and_then(|given| rows.get_mut(given)?.take());
            let present = row.and_then(|row| self.target.at(&row.key)).or_else(|| self.target.at(key)).cloned();
            pairs.push(Pair { wanted: Some(wanted), row: row.cloned(), present });
        }
        let taken: HashSet<_> = pairs
            .iter()
            .filter(|it| it.row.is_some())
            .filter_map(|it| Some(it.present.as_ref()?.key.clone()))
            .collect();
        for row in rows.into_values().flatten() {
            let present = self.target.at(&row.key).filter(|present| !taken.contains(&present.key)).cloned();
            pairs.push(Pair { wanted: None, row: Some(row.clone()), present });
        }
        if self.part == Part::Hooks {
            let twins = self.new_twins(&pairs);
            self.find_edited_hooks(&mut pairs, &twins);
            self.find_changed_originals(&mut pairs, &twins);
        }
        pairs
    }

    fn look(&self, entry: &Keyed) -> Option<HookLook> {
        HookLook::of(self.target.folder.host, &entry.setting)
    }

    /// The hooks that a person has just typed into both hosts, which are no edits of others, however alike they look.
    fn new_twins(&self, pairs: &[Pair]) -> HashSet<Key> {
        let mut twins = HashSet::default();
        let unwritten =
            Vec::from_iter(pairs.iter().filter(|pair| pair.row.is_none()).filter_map(|pair| pair.wanted.as_ref()));
        let is_in_doubt = |pair: &Pair| pair.row.is_some() && (pair.wanted.is_none() || pair.present.is_none());
        if unwritten.is_empty() || !pairs.iter().any(is_in_doubt) {
            return twins;
        }
        for (own, _) in self.new_hooks().into_iter().filter(|(_, look)| look.adapted_from.is_none()) {
            // Either may be the one that says all that the other does.
            let back = self.reversed().counterpart(&own.setting);
            let covers_own =
                |it: &Keyed| back.as_ref().is_some_and(|back| are_twins(self.source.folder.host, &it.setting, back));
            let is_twin = |it: &&&Wanted| {
                are_twins(self.target.folder.host, &own.setting, &it.entry.setting)
                    || it.originals.iter().any(covers_own)
            };
            if let Some(wanted) = unwritten.iter().find(is_twin) {
                twins.extend([own.key, wanted.entry.key.clone()]);
            }
        }
        twins
    }

    /// A hook has no name. So a result that is missing was edited, if the target has a new hook much like it.
    fn find_edited_hooks(&self, pairs: &mut [Pair], twins: &HashSet<Key>) {
        let is_missing = |pair: &Pair| pair.row.is_some() && pair.present.is_none();
        if !pairs.iter().any(is_missing) {
            return;
        }
        let mut candidates = self.new_hooks();
        candidates.retain(|(hook, _)| !twins.contains(&hook.key));
        let unwritten = pairs.iter().filter(|pair| pair.row.is_none());
        let unwritten: Vec<_> = unwritten.filter_map(|pair| self.look(&pair.wanted.as_ref()?.entry)).collect();
        let mut matches = Vec::new();
        for (index, pair) in pairs.iter().enumerate() {
            let (Some(row), None) = (&pair.row, &pair.present) else { continue };
            let written = pair.wanted.as_ref().and_then(|wanted| self.look(&wanted.entry));
            for (candidate, (entry, look)) in candidates.iter().enumerate() {
                let likeness = match &written {
                    Some(written) => written.likeness(look, row.adopted),
                    // The original has changed too, so only the place of the old result is known.
                    None if entry.key.at != row.key.at => 0,
                    None => {
                        let is_converted = look.adapted_from.as_deref() == Some(self.source.id());
                        unwritten.iter().map(|it| it.likeness(look, row.adopted)).fold(is_converted.into(), usize::max)
                    }
                };
                matches.push(Match { likeness, index, candidate });
            }
        }
        for Match { index, candidate, .. } in likest(matches) {
            pairs[index].present = Some(candidates[candidate].0.clone());
        }
    }

    /// The target's hooks that have neither a row nor a result in the source.
    fn new_hooks(&self) -> Vec<(Keyed, HookLook)> {
        let has_result = |hook: &Keyed| {
            let result = self.reversed().counterpart(&hook.setting).map(|setting| self.source.keyed(setting));
            result.is_some_and(|result| self.source.is_result(&result))
        };
        let all = self.target.present().filter(|it| !it.setting.runs_adapter_for("agents"));
        let unlisted =
            all.filter(|it| it.setting.slot.part() == Part::Hooks && !self.target.is_result(it) && !has_result(it));
        unlisted.filter_map(|hook| Some((hook.clone(), self.look(hook)?))).collect()
    }

    /// Likewise, a result whose original is missing belongs to a new original that is much like it.
    fn find_changed_originals(&self, pairs: &mut Vec<Pair>, twins: &HashSet<Key>) {
        let mut matches = Vec::new();
        for (index, pair) in pairs.iter().enumerate() {
            let Pair { wanted: None, row: Some(row), present: Some(present) } = pair else { continue };
            let Some(look) = self.look(present) else { continue };
            for (candidate, other) in pairs.iter().enumerate() {
                if let Pair { wanted: Some(wanted), row: None, present: own } = other
                    && own.as_ref().is_none_or(|own| own.key == present.key)
                    && !twins.contains(&wanted.entry.key)
                    && let Some(new) = self.look(&wanted.entry)
                {
                    matches.push(Match { likeness: new.likeness(&look, row.adopted), index, candidate });
                }
            }
        }
        for Match { index, candidate, .. } in likest(matches) {
            (pairs[candidate].row, pairs[candidate].present) = (pairs[index].row.take(), pairs[index].present.take());
        }
        pairs.retain(|pair| pair.wanted.is_some() || pair.row.is_some());
    }
}

/// A pair that lacks something, and a candidate for that.
struct Match {
    likeness: usize,
    index: usize,
    candidate: usize,
}

/// The best matches, with no pair and no candidate in two of them.
fn likest(mut matches: Vec<Match>) -> Vec<Match> {
    matches.sort_by_key(|it| std::cmp::Reverse(it.likeness));
    let (mut indexes, mut candidates) = (HashSet::default(), HashSet::default());
    matches.retain(|it| {
        it.likeness > 0 && !indexes.contains(&it.index) && candidates.insert(it.candidate) && indexes.insert(it.index)
    });
    matches
}
