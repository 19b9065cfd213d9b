//! Bringing the source's originals to the target: the verdict on each entry.

use super::direction::{Direction, Wanted};
use super::host_settings::{File, Keyed};
use super::ledger::{LeftOut, Row};
use super::pairs::Pair;
use super::revision::{Enforced, Revision};
use super::translating::Translated;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::merge::merge_values;
use crate::host::Part;
use crate::item::mode;
use crate::item::policy::Effect;
use crate::pairing::Standing;
use crate::plan::outcome::Drift;
use crate::plan::run_context::RunContext;
use crate::settings::{Setting, Slot, StoredRule, Verb};

pub(super) struct Spread<'s> {
    direction: Direction<'s>,
    context: &'s RunContext,
    /// Whether a result goes when its original has gone.
    removes: bool,
    /// Whether the source's allow rules may be results, for all that this machine can tell.
    doubts_grants: bool,
    revision: Revision,
}

impl<'s> Spread<'s> {
    /// The revision of the target, and the originals that have no result. None of those if they are not known.
    pub fn plan(direction: Direction<'s>, context: &'s RunContext, prunes: bool) -> (Revision, Option<Vec<LeftOut>>) {
        let Translated { wanted, losses, left_out, enforced } = direction.translate();
        let source_file = direction.source.main_file(direction.part);
        let removes = direction.source.tells_of_removals(direction.part)
            || (prunes && source_file.is_some_and(|file| file.broken_copy.is_none()));
        let revision = Revision { diagnostics: losses, sources: direction.source_paths(), ..Revision::default() };
        let mut spread =
            Self { direction, context, removes, doubts_grants: doubts_grants(&direction, context), revision };
        for pair in direction.pairs(wanted) {
            spread.settle(pair);
        }
        spread.add_warnings();
        if removes || enforced.is_some() {
            spread.set_enforced(enforced);
        }
        (spread.revision, removes.then_some(left_out))
    }

    fn set_enforced(&mut self, mut new: Option<Vec<StoredRule>>) {
        let Direction { source, target, part, .. } = self.direction;
        let old = target.stored_rules.rules.get(source.id());
        if let Some(rules) = new.as_mut().filter(|_| self.doubts_grants) {
            let known: HashSet<_> = old.into_iter().flatten().collect();
            rules.retain(|rule| rule.verb != Verb::Allow || known.contains(rule));
        }
        if part == Part::Permissions && new.as_ref() != old {
            self.revision.enforced = Some(Enforced { old: old.cloned(), new });
        }
    }

    fn settle(&mut self, mut pair: Pair) {
        if !needs_own_entry(&pair) {
            pair.wanted = None;
        }
        if let Some(wanted) = &pair.wanted {
            self.revision.paths.insert(self.direction.target.path_of(&wanted.entry.setting));
        }
        let standing = pair.standing();
        match (pair.wanted, pair.row, pair.present) {
            (Some(wanted), None, None) => self.add_new(&wanted),
            (Some(wanted), None, Some(own)) => {
                self.revision.diagnostics.extend(self.about_users_own(&wanted.entry, &own))
            }
            (Some(wanted), Some(row), None) => self.settle_deleted(&wanted, row),
            (Some(wanted), Some(row), Some(present)) => self.settle_present(&wanted, row, present, standing),
            (None, Some(row), Some(present)) => self.retire(row, present),
            (None, ..) => {}
        }
    }

    fn add(&mut self, wanted: &Wanted) {
        self.revision.add(wanted.entry.setting.clone());
        self.revision.rows.push(self.direction.row(&wanted.entry, wanted));
    }

    fn add_new(&mut self, wanted: &Wanted) {
        if !(self.doubts_grants && is_grant(wanted)) {
            return self.add(wanted);
        }
        let message = "git ignores the list of agentconv's entries beside this file, so a new allow rule cannot be told from one that was revoked, and is left out; commit that list";
        self.warn(Code::RuleDropped, "list", message.to_owned());
    }

    /// A grant that somebody took away stays away, and all else is written again.
    fn settle_deleted(&mut self, wanted: &Wanted, row: Row) {
        let (target, at) = (self.direction.target, &wanted.entry.key.at);
        if !target.files.get(&target.path_of(&wanted.entry.setting)).is_some_and(File::tells_of_removals) {
            return self.add(wanted);
        }
        if is_grant(wanted) {
            return self.keep_edit(row);
        }
        let to = target.folder.host;
        let message = format!(
            "an entry of {} was deleted in {to}, and is back; to be rid of it, delete it in this file",
            ticked(at)
        );
        self.warn(Code::Restored, at, message);
        self.add(wanted);
    }

    fn settle_present(&mut self, wanted: &Wanted, row: Row, present: Keyed, standing: Option<Standing>) {
        let renewed = |entry: &Keyed| Row { adopted: row.adopted, ..self.direction.row(entry, wanted) };
        let says_the_same = || self.without_own_words(&present).as_ref() == Some(&wanted.entry.setting);
        let new = match standing {
            _ if present.key == wanted.entry.key => Some(present.setting.clone()),
            Some(Standing::InStep) => Some(present.setting.clone()),
            Some(Standing::Outdated) if row.stands_for.is_none() => Some(wanted.entry.setting.clone()),
            Some(Standing::Outdated) => self.with_own_words(wanted, &row, &present),
            Some(Standing::Edited) => return self.keep_edit(row),
            _ => says_the_same().then(|| present.setting.clone()),
        };
        self.revision.needs_backup |= new.is_none() && self.context.force;
        match new.or_else(|| self.context.force.then(|| wanted.entry.setting.clone())) {
            Some(new) => {
                self.revision.rows.push(renewed(&self.direction.target.keyed(new.clone())));
                self.revision.replace(present.setting, new);
            }
            None => {
                self.revision.conflict(&self.direction, &present.key.at);
                self.revision.rows.push(row);
            }
        }
    }

    /// An entry of the target's without what the source has no words for.
    fn without_own_words(&self, entry: &Keyed) -> Option<Setting> {
        self.direction.counterpart(&self.direction.reversed().counterpart(&entry.setting)?)
    }

    fn with_own_words(&self, wanted: &Wanted, row: &Row, present: &Keyed) -> Option<Setting> {
        let (new, mut plain) = (&wanted.entry.setting, self.without_own_words(present)?);
        // A twin's matcher may not come back in the same spelling, and stays while the original's does.
        if let Some((old, matcher)) = plain.value.get_mut("matcher").zip(new.value.get("matcher"))
            && row.was == wanted.was
        {
            old.clone_from(matcher);
        }
        Some(Setting::new(new.slot.clone(), merge_values([&plain.value, &present.setting.value, &new.value])?))
    }

    fn keep_edit(&mut self, row: Row) {
        let (at, to) = (&row.key.at, self.direction.target.folder.host);
        let message = format!(
            "kept {} as it was edited in {to}; `agentconv sync` carries the edit over, and so does a migration back",
            ticked(at)
        );
        self.warn(Code::DestinationEdited, at, message);
        self.revision.drift = Some(Drift::Edited);
        self.revision.rows.push(row);
    }

    /// Of a result whose original is gone.
    fn retire(&mut self, row: Row, present: Keyed) {
        let is_edited = present.key != row.key || (row.stands_for.is_some() && !row.adopted);
        if self.removes && !is_edited {
            return self.revision.remove(present.setting);
        }
        let broken_copy = self.direction.source.main_file(row.part).and_then(|file| file.broken_copy.as_ref());
        let advice = match broken_copy {
            _ if is_edited => "it was edited, so only you can delete it".to_owned(),
            Some(copy) => {
                format!("it stays while {} is there, so bring back what that file has, or delete it", copy.display())
            }
            None => "--prune removes it".to_owned(),
        };
        let (at, to) = (&row.key.at, self.direction.target.folder.host);
        self.warn(
            Code::Orphan,
            at,
            format!("what agentconv wrote to {} in {to} has no original any more; {advice}", ticked(at)),
        );
        self.revision.drift = Some(Drift::OrphanEntries);
        self.revision.rows.push(row);
    }

    fn about_users_own(&self, wanted: &Keyed, own: &Keyed) -> Option<Diagnostic> {
        let (to, own_value, value) = (self.direction.target.folder.host, &own.setting.value, &wanted.setting.value);
        match &own.setting.slot {
            _ if own.key == wanted.key => None,
            Slot::Server(name) => {
                let message = format!("{to} has a different server {} of its own, which stays as it is", ticked(name));
                Some(Diagnostic::new(Code::ServerChanged, message).about(name))
            }
            Slot::Mode if mode::is_looser((to, Some(own_value)), (to, Some(value))) => {
                let (own, wanted) = (ticked(own.setting.text()), ticked(wanted.setting.text()));
                let message = format!("{to} keeps its own mode {own}, which lets more run unasked than {wanted}");
                Some(Diagnostic::new(Code::ModeApproximated, message))
            }
            _ => None,
        }
    }

    fn warn(&mut self, code: Code, subject: &str, message: String) {
        self.revision.diagnostics.push(Diagnostic::new(code, message).about(subject));
    }

    fn add_warnings(&mut self) {
        let Direction { target, part, .. } = self.direction;
        if part == Part::Hooks && target.are_hooks_off && !self.revision.paths.is_empty() {
            let message =
                format!("{} switches all hooks off, so these will not run", self.direction.target_path().display());
            self.warn(Code::HookChanged, "off", message);
        }
        let shadowing = target.layout.shared_servers.as_ref().filter(|_| target.layout.prefers_shared_servers);
        if let Some(path) = shadowing.map(|file| target.folder.base.join(file))
            && part == Part::Servers
            && !self.revision.swaps.is_empty()
            && target.files.get(&path).is_some_and(|file| file.text.is_some())
        {
            let (to, path) = (target.folder.host, path.display());
            let message = format!("{to} reads {path} in place of its own file, so copy these servers there");
            self.warn(Code::ServerChanged, "shadowed", message);
        }
        // The entries of one list share their warning.
        let mut seen = HashSet::default();
        self.revision.diagnostics.retain(|it| it.span.is_some() || seen.insert(it.message.clone()));
    }
}

/// What the target has from the source's own file needs an entry only where a person has had a hand in that entry.
fn needs_own_entry(pair: &Pair) -> bool {
    match (&pair.wanted, &pair.row, &pair.present) {
        (Some(wanted), ..) if !wanted.is_shared => true,
        (_, Some(row), Some(_)) => row.adopted || row.stands_for.is_some() || pair.standing() == Some(Standing::Edited),
        _ => false,
    }
}

fn is_grant(wanted: &Wanted) -> bool {
    wanted.entry.setting.slot == Slot::Rule(Effect::Allow)
}

/// Where git commits the source's settings and not their ledger, a teammate's results pass for originals.
fn doubts_grants(direction: &Direction, RunContext { disk, .. }: &RunContext) -> bool {
    let Direction { source, target, part, converter, .. } = *direction;
    part == Part::Permissions
        && !converter.choices.allow_widening
        && target.main_file(part).is_some_and(|file| file.text.is_some())
        && source
            .ledger_files
            .as_ref()
            .is_some_and(|[shared, _]| disk.is_private_beside(&shared.path, &direction.source_path()) == Some(true))
}
