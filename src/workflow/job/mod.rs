//! The one sequence behind `migrate` and `sync`, for every host and every part.
//!
//! It gathers what the hosts have, ties the results to their originals, carries edits home, spreads the originals, and
//! counts what was left. A sync does that in every direction, so a stale result is never a source. A migration has
//! one direction, in which all that the source has goes at once.

mod converters;
mod items;
mod one_way;
mod precedence;
mod screening;
mod setup;

use std::path::PathBuf;

pub(super) use self::converters::Converters;
use self::items::ItemJob;
pub(super) use self::one_way::OneWay;
pub(crate) use self::setup::Left;
pub(super) use self::setup::warn_of_unmovable;
use super::site::Site;
use super::workspace::Workspace;
use crate::host::{FileKind, Host, Part};
use crate::pairing::Shelf;
use crate::plan::{Outcome, RunContext};

pub(super) struct Job<'j> {
    pub workspace: &'j Workspace,
    /// The hosts' folders that stand side by side, in each project and in the home folder.
    pub sites: Vec<Site<'j>>,
    /// A migration has it.
    pub one_way: Option<OneWay<'j>>,
    pub converters: Converters<'j>,
    pub include: &'j [Part],
    pub prunes: bool,
}

/// What the steps of a job have come to so far.
#[derive(Default)]
pub(super) struct Tally {
    pub files: Vec<Outcome>,
    /// The folders that hold a migration's results.
    pub folders: Vec<PathBuf>,
    pub left: Left,
}

impl<'j> Job<'j> {
    pub fn run(&self, context: &mut RunContext, tally: &mut Tally) {
        for kind in FileKind::included(self.include) {
            ItemJob::new(self, kind, context).run(tally);
        }
        for site in &self.sites {
            self.carry_setup(&site.folders, context, tally);
        }
        tally.left.retain(|_, count| *count > 0);
    }

    /// Whether anything may go from one host to the other.
    fn goes(&self, from: Host, to: Host) -> bool {
        from.id() != to.id() && self.one_way.as_ref().is_none_or(|way| way.from.id() == from.id())
    }

    /// The shelves of one kind of file that stand side by side, for each site.
    fn shelves(&self, kind: FileKind) -> Vec<Vec<Shelf<'j>>> {
        match &self.one_way {
            Some(way) => way.for_kind(kind).map(|way| way.shelves()).unwrap_or_default(),
            None => self.sites.iter().map(|site| site.shelves(kind)).collect(),
        }
    }
}
