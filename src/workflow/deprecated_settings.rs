//! The forms in a host's settings that have a successor: keys, and agents that are tied to a file there.

use std::path::{Path, PathBuf};

use super::workspace::Workspace;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, position, ticked};
use crate::discover::{HostFolder, inline_agents};
use crate::disk::{Change, InlineFile};
use crate::document::container::{Edits, Member, keys_of};
use crate::files;
use crate::host::setup::{DeprecatedKey, Holds};
use crate::lint;
use crate::plan::{Outcome, RunContext, Status};
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

/// One file of settings that has some.
pub(super) struct DeprecatedSettings {
    pub path: PathBuf,
    old: String,
    new: String,
    /// The agents' files, with what the settings said of them.
    agents: Vec<InlineFile>,
    findings: Vec<Diagnostic>,
}

impl DeprecatedSettings {
    pub fn of(workspace: &Workspace, folder: &HostFolder) -> Option<Self> {
        let layout = folder.host.table.settings.as_ref().filter(|layout| !layout.deprecated.is_empty())?;
        let place = layout.place(Holds::Servers).filter(|_| !workspace.ignored.contains(&Code::Deprecated))?;
        let path = Some(folder.settings_file(place)).filter(|path| !workspace.excludes(path))?;
        let old = files::read_up_to(&path, MAX_SETTINGS_BYTES).ok()??;
        let mut mending = Mending {
            file: SettingsFile::parse(folder.host, place.container, &old).ok()?,
            edits: Edits::default(),
            findings: Vec::new(),
        };
        for row in &layout.deprecated {
            mending.replace_key(row);
        }
        let agents = mending.free_agents(folder);
        if mending.findings.is_empty() {
            return None;
        }
        let (new, mut findings) = (mending.file.edited(&mending.edits).ok()?, mending.findings);
        position(&mut findings, &old);
        Some(Self { path, old, new, agents, findings })
    }

    pub fn check(self) -> Outcome {
        Outcome::new(&self.path, Status::Unchanged, self.findings)
    }

    /// The agents' files come first, since they work with or without their entries.
    pub fn upgrade(self, context: &RunContext) -> Outcome {
        let Self { path, old, new, agents, mut findings } = self;
        let mut changes = Vec::new();
        for InlineFile { path, text, sources, .. } in agents {
            let old = files::read_if_present(&path).ok().flatten();
            if old.as_ref() != Some(&text) {
                changes.push(Change::write(&path, old.map(Into::into), text).of_user().made_from(sources));
            }
        }
        changes.push(Change::rewrite(&path, &old, &new));
        lint::mark_fixed(&mut findings, &[], if context.writes() { "fixed" } else { "would fix" });
        let diff = context.diff.then(|| changes.iter().filter_map(|it| it.diff((&it.path, ""))).collect());
        let mut outcome =
            Outcome { destination: Some(path.clone()), diff, ..Outcome::new(&path, Status::Updated, findings) };
        if let Err((_, reason)) = context.disk.commit(changes) {
            outcome.refuse(reason);
        }
        outcome
    }

    /// Whether it is about the file at `path`, or about one below that.
    pub fn concerns(&self, workspace: &Workspace, path: &Path) -> bool {
        let own = self.agents.iter().map(|agent| &agent.path).chain([&self.path]);
        own.into_iter().any(|own| workspace.absolute(own).starts_with(workspace.absolute(path)))
    }
}

struct Mending<'m> {
    file: SettingsFile<'m>,
    edits: Edits,
    findings: Vec<Diagnostic>,
}

impl Mending<'_> {
    fn replace_key(&mut self, DeprecatedKey { key, successor, values }: &DeprecatedKey) -> Option<()> {
        let old = self.file.value(key)?;
        let new = if values.is_empty() { &old } else { &values.iter().find(|(known, _)| *known == old)?.1 };
        if self.file.value(successor).is_none() {
            let mut parent = keys_of(successor);
            self.edits.added.push(Member { key: parent.pop(), parent, value: new.clone() });
        }
        self.remove(keys_of(key), format!("{} is deprecated; use {}", ticked(key), ticked(successor)))
    }

    fn free_agents(&mut self, folder: &HostFolder) -> Vec<InlineFile> {
        let Some(table) = folder.host.table.overrides.as_ref().filter(|table| table.file_key.is_some()) else {
            return Vec::new();
        };
        let mut files = Vec::new();
        for agent in inline_agents(folder) {
            let Some(file) = agent.as_file(folder) else { continue };
            let keys = [keys_of(&table.key), vec![agent.name]].concat();
            let message = format!("{} is deprecated; the agent's own file can say all of it", ticked(keys.join(".")));
            files.extend(self.remove(keys, message).map(|()| file));
        }
        files
    }

    fn remove(&mut self, mut keys: Vec<String>, message: String) -> Option<()> {
        let (node, dotted) = (self.file.node(&keys)?, keys.join("."));
        let finding = Diagnostic::new(Code::Deprecated, message).at(node.span.clone()).about(&dotted);
        self.findings.push(finding.with_fix(Safety::Safe, Edit::Remove { path: dotted }));
        self.edits.removed.push(Member { key: keys.pop(), parent: keys, value: node.to_value() });
        Some(())
    }
}
