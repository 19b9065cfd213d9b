//! Tying the entries that somebody has written into both hosts, so that they are not doubled.

use super::direction::{Direction, Wanted};
use super::host_settings::Keyed;
use super::ledger::{Key, Row};
use super::pairs::Pair;
use crate::collections::HashSet;
use crate::host::Part;
use crate::item::policy::Effect;
use crate::settings::{Slot, are_twins};

impl Direction<'_> {
    /// A row for each of the target's originals that says what one of the source's would give.
    pub fn ties(&self) -> Vec<Row> {
        let own: Vec<_> = self.target.originals(self.part).map(|(entry, _)| entry).collect();
        if own.is_empty() && (self.part != Part::Permissions || self.target.originals(Part::Hooks).next().is_none()) {
            return Vec::new();
        }
        let mut rows = Vec::new();
        for pair in self.pairs(self.translate().wanted) {
            let Pair { wanted: Some(wanted), row: None, present } = pair else { continue };
            let entry = match &present {
                Some(present) => Some(present).filter(|it| it.key == wanted.entry.key && !self.target.is_result(it)),
                None if self.part == Part::Hooks => own
                    .iter()
                    .copied()
                    .find(|it| are_twins(self.target.folder.host, &it.setting, &wanted.entry.setting)),
                None => None,
            };
            if let Some(entry) = entry.filter(|entry| !is_implied(&wanted) && !self.holds_back_more(entry, &wanted)) {
                rows.push(Row { adopted: !wanted.originals.is_empty(), ..self.row(entry, &wanted) });
            }
        }
        rows
    }

    /// The keys of the source's originals that have results in the target.
    pub fn originals_with_results(&self) -> HashSet<Key> {
        let written = self.pairs(self.translate().wanted).into_iter().filter(|pair| pair.row.is_some());
        written
            .filter_map(|pair| pair.wanted)
            .flat_map(|wanted| wanted.originals)
            .map(|original| original.key)
            .collect()
    }

    /// A rule that was copied by hand may mean more in the target, which the source then has to get.
    fn holds_back_more(&self, entry: &Keyed, wanted: &Wanted) -> bool {
        let is_copied = matches!(entry.setting.slot, Slot::Rule(Effect::Ask | Effect::Deny))
            && wanted.originals.iter().any(|original| original.setting == entry.setting);
        let mut meaning = self.reversed().translation().carry(&entry.setting).settings.into_iter();
        is_copied && meaning.any(|setting| self.source.get(&self.source.keyed(setting).key).is_none())
    }
}

/// What a person has written is no result of something that the source does not even state. A line of rules is always ours.
fn is_implied(wanted: &Wanted) -> bool {
    wanted.originals.is_empty() && !matches!(wanted.entry.setting.slot, Slot::Hook(_))
}
