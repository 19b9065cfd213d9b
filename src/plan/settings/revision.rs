//! The verdict on each entry: what has to change in the target's settings, and in its ledger.

use super::ledger::{Key, Row};
use super::side::Side;
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::host::Part;
use crate::item::mode;
use crate::settings::{Setting, Slot};

/// A setting that the target should have.
pub(super) struct Wanted {
    pub setting: Setting,
    /// Its row in the ledger. An original that is restored has none.
    pub row: Option<Row>,
}

#[derive(Default)]
pub(super) struct Revision {
    pub added: Vec<Setting>,
    pub removed: Vec<Setting>,
    /// Entries of ours that `added` ones take the place of.
    pub replaced: Vec<Setting>,
    pub rows: Vec<Row>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether an edit is overwritten by force.
    pub needs_backup: bool,
    /// Whether an entry was kept whose original is gone.
    pub keeps_orphan: bool,
    /// Whether an entry and its original were both edited.
    pub has_conflict: bool,
}

pub(super) struct Reviser<'r> {
    pub target: &'r Side<'r>,
    /// The id of the source's host.
    pub from: &'r str,
    pub part: Part,
    pub force: bool,
    /// Whether an entry of ours goes when its original has gone.
    pub removes: bool,
}

impl Reviser<'_> {
    pub fn revise(&self, wanted: Vec<Wanted>) -> Revision {
        let target = self.target;
        let is_at_stake = |row: &&Row| row.from == self.from && row.part == self.part;
        let single = target.settings.iter().filter(|(_, stated)| !stated.setting.slot.is_list());
        let occupants: HashMap<_, _> = single.map(|(key, stated)| (key.at.as_str(), &stated.setting)).collect();
        let (mut revision, mut settled, mut seen) = (Revision::default(), HashSet::default(), HashSet::default());
        for wanted in wanted.into_iter().filter(|wanted| seen.insert(target.key(&wanted.setting))) {
            let key = target.key(&wanted.setting);
            let old_row = target.row_of(&wanted.setting).filter(is_at_stake);
            settled.extend(old_row.map(|row| &row.key));
            match occupants.get(key.at.as_str()) {
                _ if target.settings.contains_key(&key) => revision.rows.extend(old_row.and(wanted.row)),
                Some(occupant) => self.meet(&mut revision, wanted, occupant, old_row),
                None => self.add(&mut revision, wanted, old_row.is_some()),
            }
        }
        for row in target.rows.iter().filter(is_at_stake).filter(|row| !settled.contains(&row.key)) {
            self.retire(&mut revision, row, occupants.contains_key(row.key.at.as_str()));
        }
        // The entries of one list share their place, and so their warning.
        revision.diagnostics.dedup_by(|one, other| one.topic() == other.topic());
        revision
    }

    fn add(&self, revision: &mut Revision, Wanted { setting, row }: Wanted, was_written_before: bool) {
        if was_written_before && self.target.text(&self.target.file_of(&setting.slot)).is_some() {
            let (at, to) = (self.target.key(&setting).at, self.target.folder.host);
            let message = format!(
                "an entry of {} was edited or deleted in {to}, and is back; to be rid of it, change it in this file",
                ticked(&at)
            );
            revision.diagnostics.push(Diagnostic::new(Code::Restored, message).about(&at));
        }
        revision.added.push(setting);
        revision.rows.extend(row);
    }

    /// Another value stands where the `wanted` one belongs.
    fn meet(&self, revision: &mut Revision, wanted: Wanted, occupant: &Setting, old_row: Option<&Row>) {
        let (new, present) = (self.target.key(&wanted.setting), self.target.key(occupant));
        let Some(old) = old_row else {
            return revision.diagnostics.extend(self.about_users_own(&wanted.setting, occupant));
        };
        let (at, to) = (ticked(&new.at), self.target.folder.host);
        let (is_edited, has_news) = (present != old.key, new != old.key);
        if !is_edited || (has_news && self.force) {
            revision.needs_backup |= is_edited;
            revision.replaced.push(occupant.clone());
            revision.added.push(wanted.setting);
            return revision.rows.extend(wanted.row);
        }
        revision.rows.push(old.clone());
        revision.has_conflict |= has_news;
        let finding = if has_news {
            let message = format!(
                "{at} was edited in {to}, and so was its original; make both say the same, or let `agentconv migrate --force` replace it"
            );
            Diagnostic::new(Code::Conflict, message)
        } else {
            Diagnostic::new(
                Code::DestinationEdited,
                format!("kept {at}, which was edited in {to}; make the same edit in this file"),
            )
        };
        revision.diagnostics.push(finding.about(&new.at));
    }

    fn about_users_own(&self, wanted: &Setting, own: &Setting) -> Option<Diagnostic> {
        let to = self.target.folder.host;
        if let Slot::Server(name) = &own.slot {
            let message = format!("{to} has a different server {} of its own, which stays as it is", ticked(name));
            return Some(Diagnostic::new(Code::ServerChanged, message).about(name));
        }
        let message = format!(
            "{to} keeps its own mode {}, which lets more run unasked than {}",
            ticked(own.text()),
            ticked(wanted.text())
        );
        mode::is_looser((to, Some(&own.value)), (to, Some(&wanted.value)))
            .then(|| Diagnostic::new(Code::RuleWeaker, message))
    }

    /// Of a row whose original is gone. `is_occupied` tells that its place, which is no list, still has an entry.
    fn retire(&self, revision: &mut Revision, row: &Row, is_occupied: bool) {
        let Key { at, .. } = &row.key;
        let advice = match self.target.settings.get(&row.key) {
            Some(stated) if self.removes => return revision.removed.push(stated.setting.clone()),
            Some(_) => "--prune removes it",
            None if is_occupied => "it was edited, so only you can delete it",
            None => return,
        };
        let message = format!(
            "what agentconv wrote to {} in {} has no original any more; {advice}",
            ticked(at),
            self.target.folder.host
        );
        revision.diagnostics.push(Diagnostic::new(Code::Orphan, message).about(at));
        revision.rows.push(row.clone());
        revision.keeps_orphan = true;
    }
}
