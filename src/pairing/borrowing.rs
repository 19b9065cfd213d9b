//! The commands, skills and rules that a host loads from other folders than its own, so that they need no copy.

use std::path::{Path, PathBuf};

use super::shelf::Shelf;
use crate::discover::{Environment, HostFolder};
use crate::disk::Disk;
use crate::files::{Found, real_path};
use crate::host::{FileKind, Host, Level};
use crate::read::Reading;
use crate::record::{Recorded, Sum};

pub(crate) struct Borrower<'h> {
    shelf: Shelf<'h>,
    pub lenders: Vec<Shelf<'h>>,
}

/// The file that a host loads for another host's.
pub(crate) struct Borrowed {
    pub path: PathBuf,
    /// Otherwise it only has the same name, and a copy would not take its place.
    pub is_same: bool,
}

impl<'h> Borrower<'h> {
    pub fn new(shelf: &Shelf<'h>, environment: &Environment) -> Self {
        let folder_of = |lender: Host<'h>| match shelf.level? {
            Level::User => HostFolder::of_user(lender, environment),
            _ => Some(HostFolder::at(lender, shelf.project()?.to_owned())),
        };
        let lenders = shelf.level.into_iter().flat_map(|level| shelf.host.lenders(level)).filter_map(folder_of);
        Self {
            shelf: shelf.clone(),
            lenders: lenders.filter_map(|it| Shelf::of(&it, shelf.host.schema.kind)).collect(),
        }
    }

    /// For a file of the host `from`. An agent is never borrowed, since the hosts' tools have other names.
    pub fn finds(&self, from: Host, file: &Found, disk: &Disk) -> Option<Borrowed> {
        if from.schema.kind == FileKind::Agent {
            return None;
        }
        let (layout, linked) = (&self.shelf.host.schema.layout, self.shelf.root.join(&file.relative));
        if linked.exists() && real_path(&linked) == real_path(&file.path) {
            return Some(Borrowed { path: linked, is_same: true });
        }
        let stem = from.schema.layout.stem_of(&file.relative);
        if stem.iter().count() > 1 && !layout.keeps_subfolders() {
            return None;
        }
        let lent = self.lenders.iter().find_map(|lender| self.lent_by(lender, &stem, (from, &file.path), disk))?;
        (lent.is_same || !layout.own_folder_wins).then_some(lent)
    }

    fn lent_by(&self, lender: &Shelf, stem: &Path, (from, own): (Host, &Path), disk: &Disk) -> Option<Borrowed> {
        let path = lender.root.join(lender.host.schema.layout.path_of(stem));
        let text = disk.read_item_if_present(lender.host, &path).ok()??;
        if Reading::new(self.shelf.host, &text).ok()?.findings.failure().is_some() {
            return None;
        }
        let home = |text: &str, host: Host| match Recorded::find(text) {
            Ok(Some(recorded)) => recorded.record.origin.host,
            _ => host.id().to_owned(),
        };
        let is_same = |own: String| Sum::of(&own) == Sum::of(&text) || home(&own, from) == home(&text, lender.host);
        Some(Borrowed { is_same: path == own || disk.read_item(from, own).is_ok_and(is_same), path })
    }
}
