//! Writing the settings and their ledgers, in an order that a killed run cannot make unsafe.
//!
//! A result without its row would pass for an original, and a row without its result for a deletion. So the ledgers
//! first get the rows of all that comes or goes as pending, then the settings change, and then the ledgers are finished.

use std::path::{Path, PathBuf};

use super::host_settings::HostSettings;
use super::ledger::{Key, Ledger, LedgerFile, Row};
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::{Change, Disk};
use crate::files::Problem;
use crate::host::Part;
use crate::plan::outcome::{Outcome, Status};
use crate::settings::{RULES_FILE, SettingsFile, Slot, StoredRules, Swap};

#[derive(Default)]
struct Plan {
    pending_ledgers: Vec<Change>,
    settings: Vec<Change>,
    ledgers: Vec<Change>,
    /// Of the files that are no settings.
    outcomes: Vec<Outcome>,
}

/// Returns the outcomes of mended ledgers and of plugins, and what there is to say of the other files.
pub(super) fn save(hosts: &[&HostSettings], disk: &Disk) -> Result<(Vec<Outcome>, Vec<Problem>), Problem> {
    let mut plan = Plan::default();
    for host in hosts {
        plan.add_stored_rules(host);
        plan.add_bridge(host, disk)?;
        plan.add_settings(host)?;
        plan.add_ledgers(host, disk);
    }
    let Plan { pending_ledgers, settings, ledgers, outcomes } = plan;
    Ok((outcomes, disk.commit([pending_ledgers, settings, ledgers].concat())?))
}

impl Plan {
    /// A line of rules blocks every call while their file is missing, so that comes before it and goes after it.
    fn add_stored_rules(&mut self, host: &HostSettings) {
        let (path, old) = (host.folder.path.join(RULES_FILE), host.rules_text.as_deref());
        match old.map(|text| (text, StoredRules::parse(text))) {
            Some((_, Ok(stored))) if stored == host.stored_rules => {}
            Some((text, Ok(_))) if host.stored_rules.rules.is_empty() => self.ledgers.push(Change::remove(&path, text)),
            _ if host.stored_rules.rules.is_empty() => {}
            _ => self.settings.push(
                Change::write(&path, old.map(Into::into), host.stored_rules.text())
                    .made_from(&host.rules_sources)
                    .holding_work(true),
            ),
        }
    }

    /// The plugin through which a host without hooks runs them comes before any rule that counts on it.
    fn add_bridge(&mut self, host: &HostSettings, disk: &Disk) -> Result<(), Problem> {
        let has_hooks = host.present().any(|entry| matches!(entry.setting.slot, Slot::Hook(_)));
        let bridge = host.bridge(has_hooks).filter(|_| !host.unusable.contains_key(&Part::Hooks));
        let Some((change, mut outcome)) = bridge.and_then(|bridge| bridge.plan(disk)) else { return Ok(()) };
        let has_new_entries = host.entries.iter().any(|entry| entry.stated.is_none());
        if let Some(error) = outcome.diagnostics.pop_if(|it| it.is_error() && has_new_entries) {
            return Err((outcome.source, error));
        }
        self.settings.extend(change);
        self.outcomes.push(outcome);
        Ok(())
    }

    fn add_settings(&mut self, host: &HostSettings) -> Result<(), Problem> {
        let mut by_file: HashMap<PathBuf, Vec<Swap>> = HashMap::default();
        for entry in &host.entries {
            let (old, paths) = entry.stated.as_ref().map_or((None, &[][..]), |(old, paths)| (Some(old), paths));
            let new = entry.now.as_ref().map(|now| &now.setting);
            let Some(changed) = old.or(new).filter(|_| old != new) else { continue };
            for repeated in paths.iter().skip(1) {
                by_file.entry(repeated.clone()).or_default().push(Swap { old: old.cloned(), new: None });
            }
            let path = paths.first().cloned().unwrap_or_else(|| host.path_for_new(&changed.slot));
            by_file.entry(path).or_default().push(Swap { old: old.cloned(), new: new.cloned() });
        }
        for (path, file) in &host.files {
            let Some(swaps) = by_file.get(path) else { continue };
            let old = file.text.as_deref();
            let parsed = SettingsFile::parse(host.folder.host, file.container, old.unwrap_or_default());
            let new = parsed.and_then(|it| it.revised(host.layout, swaps)).map_err(|error| (path.clone(), error))?;
            let change = Change::write(path, old.map(Into::into), new).of_user();
            self.settings.push(change.made_from(&file.sources).with_backup(file.needs_backup));
        }
        Ok(())
    }

    fn add_ledgers(&mut self, host: &HostSettings, disk: &Disk) {
        let Some([shared, local]) = &host.ledger_files else { return };
        let secrets: HashMap<_, _> = Part::ALL.iter().map(|&part| (part, secrets_of(host, part, disk))).collect();
        let is_private = |part: &Part| secrets.get(part).is_some_and(|files| !files.is_empty());
        let (mut public, mut private) = (host.ledger().clone(), host.ledger().clone());
        for (ledger, holds_private) in [(&mut public, false), (&mut private, true)] {
            ledger.rows.retain(|row| is_private(&row.part) == holds_private);
            ledger.left_out.retain(|original| is_private(&original.part) == holds_private);
        }
        let public_sources = host.ledger_sources.iter().filter(|source| !disk.would_expose(source, &shared.path));
        self.add_ledger(host, shared, &public, Vec::from_iter(public_sources.cloned()));
        self.add_ledger(
            host,
            local,
            &private,
            secrets.into_values().flatten().chain(host.ledger_sources.iter().cloned()).collect(),
        );
    }

    fn add_ledger(&mut self, host: &HostSettings, file: &LedgerFile, new: &Ledger, sources: Vec<PathBuf>) {
        let mut old = file.text.clone();
        let mut write = |text: String| {
            Change::write(&file.path, old.replace(text.clone()).map(Into::into), text)
                .made_from(&sources)
                .holding_work(true)
        };
        let pending = pending_ledger(host, &file.ledger, new);
        if pending.is_none() && *new == file.ledger && !file.has_markers {
            return;
        }
        if file.has_markers {
            let note = Diagnostic::new(
                Code::RecordRenewed,
                "git's conflict markers in this list of agentconv's entries are settled",
            );
            self.outcomes.push(Outcome::at(&file.path, Status::Updated, note));
        }
        self.pending_ledgers.extend(pending.map(|pending| write(pending.text())));
        self.ledgers.push(write(new.text()));
    }
}

/// The ledger that is right both before and after the settings change. None if the old one is.
fn pending_ledger(host: &HostSettings, old: &Ledger, new: &Ledger) -> Option<Ledger> {
    let stated = host.entries.iter().filter_map(|entry| Some(Key::of(host.layout, &entry.stated.as_ref()?.0)));
    let stated: HashSet<_> = stated.collect();
    let changes = |row: &Row| stated.contains(&row.key) != host.get(&row.key).is_some();
    if !old.rows.iter().chain(&new.rows).any(changes) {
        return None;
    }
    // A ledger that was lost gets all its rows back at once, since the next run will not look for them again.
    let coming = new.rows.iter().filter(|row| changes(row) || old.rows.is_empty());
    let mut seen = HashSet::default();
    let rows = old.rows.iter().chain(coming).filter(|row| seen.insert(&row.key));
    let rows = rows.map(|row| Row { pending: row.pending || changes(row), ..row.clone() }).collect();
    Some(Ledger { rows, left_out: old.left_out.clone() })
}

/// The files that make it a leak to tell of a part's entries in the shared ledger.
fn secrets_of(host: &HostSettings, part: Part, disk: &Disk) -> Vec<PathBuf> {
    let Some([shared, local]) = &host.ledger_files else { return Vec::new() };
    let was_private = local.ledger.rows.iter().any(|row| row.part == part);
    let is_private = |path: &Path| disk.is_private_beside(path, &shared.path).unwrap_or(was_private);
    let mut secrets = Vec::new();
    let places = host.layout.places_of(part).chain(host.layout.main_place(part));
    let holds: HashSet<_> = places.map(|place| place.holds).collect();
    for (path, file) in host.files.iter().filter(|(_, file)| file.holds.iter().any(|it| holds.contains(it))) {
        let is_there = |row: &Row| row.part == part && (host.holds(path, row) || host.at(&row.key).is_none());
        if file.becomes_private {
            secrets.extend(file.sources.iter().filter(|it| is_private(it)).cloned());
        } else if host.ledger().rows.iter().any(is_there) && is_private(path) {
            secrets.push(path.clone());
        }
    }
    secrets
}
