//! Which of several agents with one name a host runs, and the files that it does not look at.

use std::path::Path;

use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::host::Host;
use crate::item::name;

/// The first to enter each name.
pub(crate) struct Winners<'h, T> {
    host: Host<'h>,
    by_name: HashMap<String, T>,
}

impl<'h, T> Winners<'h, T> {
    pub fn new(host: Host<'h>) -> Self {
        Self { host, by_name: HashMap::default() }
    }

    /// The winner of `name`, which is `contender` unless another came first. They enter in the host's order.
    pub fn enter(&mut self, name: &str, contender: T) -> &T {
        self.by_name.entry(name::identity(self.host, name)).or_insert(contender)
    }
}

/// The error for a file that lies where `host` does not look, at `relative` below its folder of agents.
pub(crate) fn unsearched(host: Host, relative: &Path) -> Option<Diagnostic> {
    let reason = if !host.schema.layout.subfolders && !host.table.files.guest && relative.iter().count() > 1 {
        "it does not search subfolders"
    } else {
        host.schema.layout.is_hidden(relative).then_some("of the first character of its name")?
    };
    Some(Diagnostic::new(Code::HostSkips, format!("{host} skips this file, because {reason}")))
}

/// A warning if an agent of this name would run in place of one of the host's own.
pub(crate) fn replaced_built_in(host: Host, name: &str) -> Option<Diagnostic> {
    let built_in = host
        .table
        .files
        .built_in
        .iter()
        .find(|built_in| name::identity(host, built_in) == name::identity(host, name))?;
    Some(
        Diagnostic::new(Code::ReplacesBuiltIn, format!("takes the place of {host}'s own {}", ticked(built_in)))
            .about(built_in),
    )
}

/// A warning for each of the `agents` of one folder that shares its name, with its index.
pub(crate) fn duplicates<'a>(
    host: Host,
    agents: impl Iterator<Item = Option<(&'a str, &'a Path)>>,
) -> Vec<(usize, Diagnostic)> {
    let mut groups: HashMap<String, Vec<(&Path, usize, &str)>> = HashMap::default();
    for (index, (name, path)) in agents.enumerate().filter_map(|(index, agent)| Some((index, agent?))) {
        groups.entry(name::identity(host, name)).or_default().push((path, index, name));
    }
    let mut warnings = Vec::new();
    for mut group in groups.into_values() {
        group.sort_by_key(|(path, ..)| path.as_os_str());
        group.dedup_by_key(|(path, ..)| *path);
        if group.len() < 2 {
            continue;
        }
        let choice = if host.table.files.first_wins {
            format!("only {}", group[0].0.display())
        } else {
            "only one of them, by no dependable order".to_owned()
        };
        for (position, &(_, index, name)) in group.iter().enumerate() {
            let other = group[usize::from(position == 0)].0.display();
            warnings.push((
                index,
                Diagnostic::new(
                    Code::DuplicateName,
                    format!("{other} also has the name {}; {host} loads {choice}", ticked(name)),
                )
                .about(name),
            ));
        }
    }
    warnings
}
