//! The converter for each direction of a job.

use std::sync::Arc;

use crate::collections::{HashMap, HashSet};
use crate::convert::Converter;
use crate::discover::HostFolder;
use crate::disk::Disk;
use crate::host::Host;
use crate::pairing::Roster;
use crate::plan::takes_hooks;
use crate::translate::Renames;
use crate::workflow::options::Options;
use crate::workflow::workspace::Workspace;

pub(in crate::workflow) struct Converters<'c> {
    workspace: &'c Workspace,
    options: &'c Options,
    /// By the ids of the source and the target.
    renames: HashMap<(String, String), Arc<Renames>>,
    /// The ids of the targets whose settings get the hook that gives effect to an agent's comments.
    with_agent_line: HashSet<String>,
}

impl<'c> Converters<'c> {
    pub fn new(workspace: &'c Workspace, options: &'c Options) -> Self {
        Self { workspace, options, renames: HashMap::default(), with_agent_line: HashSet::default() }
    }

    /// For every direction between the `folders`.
    pub fn among(folders: &[HostFolder], workspace: &'c Workspace, options: &'c Options, disk: &Disk) -> Self {
        let mut converters = Self::new(workspace, options);
        for from in folders {
            converters.expect_agent_line(std::slice::from_ref(from), disk);
            let targets: Vec<_> = folders.iter().map(|to| to.host).filter(|&to| to != from.host).collect();
            converters.learn_renames(std::slice::from_ref(from), &targets, disk);
        }
        converters
    }

    /// Finds out which of the agents and skills in one host's `folders` will have other names in the `targets`.
    pub fn learn_renames(&mut self, folders: &[HostFolder], targets: &[Host], disk: &Disk) {
        let Some(from) = folders.first().map(|folder| folder.host.id()) else { return };
        let roster = Roster::of(folders, targets, disk);
        for &to in targets {
            self.renames.insert((from.to_owned(), to.id().to_owned()), Arc::new(roster.renames_in(to)));
        }
    }

    /// Lets agents count on a hook in one host's `folders`, if all of them can take one.
    pub fn expect_agent_line(&mut self, folders: &[HostFolder], disk: &Disk) {
        let needs_line = |folder: &&HostFolder| !folder.host.schema.layout.commented_keys.is_empty();
        let host = folders.first().filter(needs_line).filter(|_| folders.iter().all(|it| takes_hooks(it, disk)));
        self.with_agent_line.extend(host.map(|folder| folder.host.id().to_owned()));
    }

    pub fn between<'h>(&self, from: Host, to: Host<'h>) -> Converter<'h> {
        let renames = self.renames.get(&(from.id().to_owned(), to.id().to_owned())).cloned().unwrap_or_default();
        let mut converter = self.workspace.configure(Converter::new(to), self.options).renaming(&renames);
        converter.choices.has_agent_line = self.with_agent_line.contains(to.id());
        converter
    }
}
