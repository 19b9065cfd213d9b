//! Getting back what is missing: a ledger, or the file that had the originals.
//!
//! Without its ledger a result would pass for an original, and a rule that was revoked would come back. So each
//! ledger has a spare copy in the user's folder for state, and git may have earlier versions.

use std::path::PathBuf;

use super::direction::Direction;
use super::host_settings::HostSettings;
use super::ledger::{Ledger, Row};
use super::revision::Revision;
use crate::collections::HashMap;
use crate::discover::Environment;
use crate::disk::{Change, Disk, History};
use crate::files::{self, parent, real_path};
use crate::record::Sum;
use crate::settings::{MAX_SETTINGS_BYTES, Setting, Slot};

impl HostSettings<'_> {
    pub fn lacks_ledger(&self) -> bool {
        self.ledger_files.as_ref().is_some_and(|[shared, _]| shared.text.is_none())
    }

    pub fn recover_from_spare(&mut self, environment: &Environment) {
        let text = self.spare_path(environment).and_then(|path| files::read_up_to(&path, MAX_SETTINGS_BYTES).ok()?);
        self.recover(text);
    }

    pub fn recover_from_git(&mut self, disk: &Disk) {
        let versions = self.ledger_files.as_ref().map(|[shared, _]| History::versions_of(disk, &shared.path));
        self.recover(versions.into_iter().flatten());
    }

    /// An old row counts only if its very entry is there.
    fn recover(&mut self, texts: impl IntoIterator<Item = String>) {
        let mut rows: Vec<_> =
            texts.into_iter().filter_map(|text| Ledger::parse(&text).ok()).flat_map(|it| it.rows).collect();
        rows.retain(|row| !self.unusable.contains_key(&row.part));
        self.add_rows(rows.into_iter().map(|row| Row { pending: true, ..row }));
    }

    /// A run without a spare is as good as one with it, so a failure is not reported.
    pub fn renew_spare(&self, environment: &Environment) {
        let Some((path, [shared, _])) = self.spare_path(environment).zip(self.ledger_files.as_ref()) else { return };
        let Ok(old) = files::read_up_to(&path, MAX_SETTINGS_BYTES) else { return };
        let spare = Ledger { rows: self.ledger().rows.clone(), left_out: Vec::new() };
        if old.as_ref().map_or(!spare.rows.is_empty(), |old| *old != spare.text()) {
            let sources = self.files.keys().chain([&shared.path]);
            let change = Change::write(&path, old.map(Into::into), spare.text()).for_owner_only().made_from(sources);
            drop(Disk::new(true).commit(vec![change]));
        }
    }

    pub fn discard_spare(&self, environment: &Environment) {
        let disk = Disk::new(true);
        if let Some(path) = self.spare_path(environment)
            && let Ok(Some(old)) = disk.content(&path)
        {
            drop(disk.commit(vec![Change::remove(&path, old)]));
        }
    }

    fn spare_path(&self, environment: &Environment) -> Option<PathBuf> {
        // The host's folder may not be there yet.
        let folder = real_path(parent(&self.folder.path)).join(self.folder.path.file_name()?);
        let name = Sum::of_bytes(folder.as_os_str().as_encoded_bytes());
        Some(environment.state_folder()?.join(format!("ledgers/{name}.json")))
    }
}

impl Direction<'_> {
    /// Adds the originals of the source's results, for a target that has lost them, as on a new machine.
    pub fn restore_originals(&self, revision: &mut Revision) {
        let (source, target) = (self.source, self.target);
        let rows: HashMap<_, _> =
            source.rows(target.id(), self.part).filter_map(|row| Some((&source.at(&row.key)?.key, row))).collect();
        let mut originals = Vec::new();
        for result in source.present() {
            if let Some(row) = rows.get(&result.key) {
                originals.extend(self.translation().restore(&result.setting, row.was.as_deref()));
            }
        }
        for left_out in source.ledger().left_out.iter().filter(|it| it.from == target.id() && it.part == self.part) {
            originals
                .extend(Slot::at(target.layout, &left_out.at).map(|slot| Setting::new(slot, left_out.value.clone())));
        }
        for original in originals {
            if target.at(&target.keyed(original.clone()).key).is_none() {
                revision.sources.insert(self.source_path());
                revision.add(original);
            }
        }
    }
}
