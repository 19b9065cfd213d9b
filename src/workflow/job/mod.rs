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
mod sharing;

use std::path::PathBuf;

pub(super) use self::converters::Converters;
use self::items::ItemJob;
pub(super) use self::one_way::OneWay;
pub(crate) use self::setup::Left;
use self::setup::SetupJob;
pub(super) use self::setup::warn_of_unmovable;
use super::site::Site;
use super::workspace::Workspace;
use crate::collections::{HashSet, IndexSet};
use crate::disk::Disk;
use crate::host::{FileKind, Host, Part};
use crate::parallel;
use crate::plan::{Outcome, RunContext, asks_by_settings};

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
    /// What no flag would take along, each by its name.
    pub unmoved: IndexSet<String>,
}

impl<'j> Job<'j> {
    pub fn run(&self, context: &mut RunContext, tally: &mut Tally) {
        context.asking_folders = self.asking_folders(&context.disk);
        let context = &*context;
        let setups: Vec<_> =
            self.sites.iter().map(|site| SetupJob { job: self, site: &site.folders, context }).collect();
        // Reading settings takes one core, and may wait for git. Those of later sites depend on what the first one gets.
        let mut prepared =
            parallel::meanwhile(|| self.carry_items(context, tally), || setups.first().map(SetupJob::prepare))
                .flatten();
        for setup in &setups {
            setup.run(prepared.take().unwrap_or_else(|| setup.prepare()), tally);
        }
        tally.left.retain(|_, count| *count > 0);
    }

    fn carry_items(&self, context: &RunContext, tally: &mut Tally) {
        for kind in FileKind::included(self.include) {
            match &self.one_way {
                Some(way) => way
                    .for_kind(kind)
                    .into_iter()
                    .for_each(|way| ItemJob::new(self, kind, Some(way), context).run(tally)),
                None => ItemJob::new(self, kind, None, context).run(tally),
            }
        }
    }

    fn asking_folders(&self, disk: &Disk) -> HashSet<PathBuf> {
        let mut asking = HashSet::default();
        for Site { folders, .. } in &self.sites {
            let sources = if self.include.contains(&Part::Permissions) { &folders[..] } else { &[] };
            asking.extend(folders.iter().filter(|it| asks_by_settings(it, sources, disk)).map(|it| it.path.clone()));
        }
        asking
    }

    /// Whether anything may go from one host to the other.
    fn goes(&self, from: Host, to: Host) -> bool {
        from.id() != to.id() && self.one_way.as_ref().is_none_or(|way| way.from.id() == from.id())
    }
}
