//! Taking away what agentconv has written for one host.

use super::error::WorkflowError;
use super::options::{Options, Scope};
use super::outcomes::Outcomes;
use super::site::Site;
use super::workspace::Workspace;
use crate::discover::HostFolder;
use crate::host::{FileKind, Level, Part};
use crate::pairing::{Borrower, Lineage, Shelf};
use crate::plan::{ContextTransfer, Outcome, Restraints, RunContext, SkillFiles, withdraw_entries, withdraw_results};

pub(crate) fn remove(
    workspace: &Workspace,
    host: &str,
    scope: Scope,
    options: &Options,
) -> Result<Outcomes, WorkflowError> {
    let host = workspace.host(host)?;
    if host.table.files.guest {
        return Err(WorkflowError::in_options(format!(
            "{host} reads another host's folders; convert them back with --in-place"
        )));
    }
    let (mut context, mut outcomes) = (workspace.run_context_for_own_folders(options), Vec::new());
    context.disk.keep_changes();
    for folder in workspace.host_folders(host).into_iter().filter(|folder| scope.has(folder.level)) {
        let others = workspace.hosts.iter().filter(|other| *other != host && !other.table.files.guest);
        let is_beside = |other: &HostFolder| {
            other.level == folder.level && (other.base == folder.base || folder.level == Level::User)
        };
        let others = others.flat_map(|other| workspace.host_folders(other)).filter(is_beside);
        let folders = [folder.clone()].into_iter().chain(others).collect();
        outcomes.extend(withdraw(&Site::new(workspace, folders)?, &context));
    }
    Ok(Outcomes { hosts: vec![host.to_string()], ..Outcomes::new(outcomes, &context) })
}

/// From the site's first folder.
fn withdraw(site: &Site, context: &RunContext) -> Vec<Outcome> {
    let Some((folder, others)) = site.folders.split_first() else { return Vec::new() };
    let mut outcomes = Vec::new();
    for kind in FileKind::included(Part::ALL).filter(|&kind| folder.host.for_kind(kind).is_some()) {
        let lineage = Lineage::trace(site.shelves(kind), None, &context.disk, &context.history);
        let Some(shelf) = lineage.shelves.iter().position(|it| it.host.id() == folder.host.id()) else { continue };
        let withdrawn = withdraw_results(&lineage, shelf, &folder.base, context);
        if kind == FileKind::Skill {
            outcomes.extend(SkillFiles { context, shelves: &[], prunes: true }.withdraw(&withdrawn, &folder.base));
        }
        outcomes.extend(withdrawn);
    }
    let restraints = Restraints { folder, context };
    let lenders = Shelf::of(folder, FileKind::Skill)
        .zip(context.environment.as_ref())
        .map(|(it, env)| Borrower::new(&it, env).lenders);
    let (for_skills, files) = restraints.for_skills(&[], &lenders.unwrap_or_default());
    let needs = restraints.for_agents().into_iter().chain(for_skills).filter(|need| !need.settings.is_empty());
    outcomes.extend(withdraw_entries(folder, others, &Vec::from_iter(needs.map(|need| need.part)), context));
    outcomes.extend(files);
    outcomes.extend(ContextTransfer::new(others.iter(), folder, context).into_iter().flat_map(|it| it.withdraw()));
    outcomes
}
