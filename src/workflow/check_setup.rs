//! Checking what surrounds agents: the settings files, and whether an agent's skills and servers are there.

use std::path::{Path, PathBuf};

use super::workspace::Workspace;
use crate::collections::{HashSet, IndexMap};
use crate::convert::Unavailable;
use crate::diagnostic::{Code, Diagnostic, Severity, position, ticked};
use crate::discover::{HostFolder, MergedServers, untrusted_hooks};
use crate::disk::Disk;
use crate::document::container::Container;
use crate::document::list;
use crate::encoding::servers;
use crate::files;
use crate::host::setup::{Holds, Place};
use crate::host::{Host, Level, Part};
use crate::item::{Mcp, Selector};
use crate::plan::{Input, Outcome, Restraints, RunContext, SkillSearch, Status};
use crate::read::Reading;
use crate::role::Role;
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile, Slot, Stated, fatal_keys, faults};

/// The settings files that are there, by their absolute paths, each with its folder and its places.
pub(super) struct SettingsFiles<'w>(IndexMap<PathBuf, (HostFolder<'w>, Vec<&'w Place>)>);

impl<'w> SettingsFiles<'w> {
    pub fn find(workspace: &'w Workspace, only: Option<Host>) -> Self {
        let mut found: IndexMap<_, (HostFolder, Vec<_>)> = IndexMap::default();
        for host in workspace.hosts.iter().filter(|&host| only.is_none_or(|only| only == host)) {
            let Some(layout) = &*host.table.settings else { continue };
            for folder in workspace.host_folders(host) {
                for place in &layout.places {
                    for path in folder.settings_files(place).iter().filter(|it| it.is_file() && !workspace.excludes(it))
                    {
                        let (owner, places) =
                            found.entry(workspace.absolute(path)).or_insert((folder.clone(), Vec::new()));
                        // A file that two hosts read is checked as the first reads it.
                        places.extend((owner.host == host).then_some(place));
                    }
                }
            }
        }
        Self(found)
    }

    pub fn has(&self, absolute: &Path) -> bool {
        self.0.contains_key(absolute)
    }

    /// Those of the project that hold one of the `parts`, or over which their host may not start.
    pub fn of_project(&self, parts: &[Part]) -> impl Iterator<Item = &PathBuf> {
        let is_wanted = |(folder, places): &(HostFolder, Vec<&Place>)| {
            let may_be_fatal = folder.host.table.settings.as_ref().is_some_and(|layout| !layout.fatal.is_empty());
            let is_asked_for = places.iter().any(|place| parts.contains(&place.holds.part()));
            folder.level == Level::Project && (may_be_fatal || is_asked_for)
        };
        self.0.iter().filter(move |(_, file)| is_wanted(file)).map(|(path, _)| path)
    }

    pub fn check(&self, workspace: &Workspace, absolute: &Path) -> Option<Outcome> {
        let (folder, places) = self.0.get(absolute)?;
        let (host, layout) = (folder.host, folder.host.table.settings.as_ref()?);
        let mut findings = match self.read(absolute) {
            Ok((text, settings)) => {
                let merged = MergedServers::beside(folder, &workspace.environment, &Disk::default());
                let of_one = |Stated { setting, span }: Stated| {
                    let fatal = match &setting.slot {
                        Slot::Server(name) => merged.objection(host, name, &setting.value),
                        _ => None,
                    };
                    let findings = fatal.map_or_else(|| faults(host, layout, &setting), |error| vec![error]);
                    findings.into_iter().map(move |it| it.at(span.clone()))
                };
                let mut findings: Vec<_> = settings.into_iter().flat_map(of_one).collect();
                let with_servers = places.iter().find(|place| place.holds == Holds::Servers);
                let file = with_servers.and_then(|place| SettingsFile::parse(host, place.container, &text).ok());
                findings.extend(file.iter().flat_map(|file| fatal_keys(host, layout, file)));
                position(&mut findings, &text);
                findings
            }
            Err(error) if places.iter().any(|it| it.container == Container::Calls) && has_paired_brackets(absolute) => {
                vec![error.at_most(Severity::Warning)]
            }
            Err(error) => vec![error],
        };
        // No fix changes an entry that agentconv did not write.
        findings.iter_mut().for_each(|finding| finding.fix = None);
        findings.retain(|finding| !workspace.ignored.contains(&finding.code));
        let status = if findings.iter().any(Diagnostic::is_error) { Status::Failed } else { Status::Unchanged };
        Some(Outcome::new(&workspace.shown(absolute), status, findings))
    }

    fn read(&self, absolute: &Path) -> Result<(String, Vec<Stated>), Diagnostic> {
        let (text, mut settings) = (files::read_up_to(absolute, MAX_SETTINGS_BYTES)?.unwrap_or_default(), Vec::new());
        if let Some((folder, places @ [first, ..])) = self.0.get(absolute).map(|(folder, places)| (folder, &places[..]))
        {
            let file = SettingsFile::parse(folder.host, first.container, &text)?;
            for place in places {
                settings.extend(file.settings(place)?);
            }
        }
        Ok((text, settings))
    }

    /// The names of the servers that `host` finds in these files, as its tool lists spell them.
    pub fn servers_of(&self, host: Host) -> HashSet<String> {
        let shared = host.table.settings.as_ref().and_then(|layout| layout.shared_servers.as_ref());
        let is_read =
            |path: &Path, folder: &HostFolder| folder.host == host || shared.is_some_and(|file| path.ends_with(file));
        let paths = self.0.iter().filter(|(path, (folder, _))| is_read(path, folder)).map(|(path, _)| path);
        let name = |stated: Stated| {
            if let Slot::Server(name) = stated.setting.slot { Some(Mcp::legal_name(host, &name)) } else { None }
        };
        paths.filter_map(|path| self.read(path).ok()).flat_map(|(_, settings)| settings).filter_map(name).collect()
    }
}

/// All that agentconv can tell of a file in a language that it reads only in part.
fn has_paired_brackets(path: &Path) -> bool {
    let text = files::read(path).unwrap_or_default();
    [('(', ')'), ('[', ']')]
        .iter()
        .all(|&(opening, closing)| text.matches(opening).count() == text.matches(closing).count())
}

/// The errors for a folder whose host would not run the hooks that its agents and rules count on.
pub(super) fn unheld_restrictions(workspace: &Workspace, folder: &HostFolder, context: &RunContext) -> Vec<Outcome> {
    let (host, disk, mut errors) = (folder.host, &context.disk, Vec::new());
    if (Restraints { folder, context }).for_agents().is_some_and(|need| !need.is_met(folder, disk)) {
        let message = format!(
            "{host} runs no hook that gives effect to what these agents have in comments; `agentconv sync` writes it, unless the settings switch hooks off"
        );
        errors.push((host.schema.layout.folder_in(&folder.path), Diagnostic::new(Code::VoidRestriction, message)));
    }
    let untrusted = untrusted_hooks(folder, &workspace.environment, disk).filter(|it| it.is_in_use);
    errors.extend(untrusted.map(|it| (it.warning.0, Diagnostic { severity: Severity::Error, ..it.warning.1 })));
    errors.into_iter().filter(|(_, error)| !workspace.ignored.contains(&error.code)).map(Outcome::of_problem).collect()
}

/// A warning for each skill that the agent preloads, and that its host would not find.
pub(super) fn missing_skills(workspace: &Workspace, input: &Input, agent: &Reading) -> Vec<Diagnostic> {
    let (host, disk) = (agent.host, Disk::default());
    let Some(search) = SkillSearch::around(&workspace.hosts, &workspace.environment, &disk, &input.path, input.level)
    else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for (role, _) in agent.sources.iter().filter(|(_, row)| row.preloads) {
        // A name with a colon may be a plugin's.
        let names = agent.item.get(role).into_iter().flat_map(list::names).filter(|name| !name.contains(':'));
        warnings.extend(names.filter(|name| matches!(search.find(host, name), Err(Unavailable::NotFound))).map(
            |name| {
                let message = format!(
                    "{host} passes over the skill {}, which is neither in the project nor in your own folder",
                    ticked(name)
                );
                Diagnostic::new(Code::SkillMissing, message).for_role(role).about(name)
            },
        ));
    }
    warnings
}

/// A warning for each MCP server that the agent names, and that neither it nor the settings define.
pub(super) fn missing_servers(agent: &Reading, defined: &HashSet<String>) -> Vec<Diagnostic> {
    let (host, own) = (agent.host, agent.item.get(&Role::Servers).map(servers::by_name).unwrap_or_default());
    let by_tool = agent
        .item
        .tools
        .allowed
        .iter()
        .flatten()
        .filter_map(Selector::mcp)
        .filter_map(Mcp::server)
        .map(|name| (Role::Tools, name));
    let by_name = own.iter().filter(|(_, entry)| entry.is_none()).map(|(name, _)| (Role::Servers, name.as_str()));
    let mut known: HashSet<_> =
        own.iter().filter(|(_, entry)| entry.is_some()).map(|(name, _)| Mcp::legal_name(host, name)).collect();
    let of_plugin = host.table.package.as_ref().and_then(|layout| layout.server_prefix.as_deref());
    let is_missing = |(_, name): &(Role, &str)| {
        let name = Mcp::legal_name(host, name);
        !defined.contains(&name) && of_plugin.is_none_or(|prefix| !name.starts_with(prefix)) && known.insert(name)
    };
    let warning = |(role, name): (Role, &str)| {
        let message = format!("no settings of {host} define the server {}, so the agent lacks its tools", ticked(name));
        Diagnostic::new(Code::NeedsSetup, message).for_role(&role).about(name)
    };
    by_name.chain(by_tool).filter(is_missing).map(warning).collect()
}
