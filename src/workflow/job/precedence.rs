//! What the hosts' orders of precedence mean for a migration.

use std::path::PathBuf;

use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::precedence::{Winners, replaced_built_in};
use crate::discover::{Detail, Registry, State};
use crate::host::{Host, Level};
use crate::plan::{Outcome, Status};
use crate::workflow::inputs::Inputs;
use crate::workflow::workspace::Workspace;

/// Where several folders go into one, an agent that a nearer folder overrides stays behind.
pub(super) fn leave_out_shadowed(workspace: &Workspace, from: Host, levels: &[Level], inputs: &mut Inputs) {
    let registry = Registry::load_levels(from, &workspace.environment, levels, Detail::WithoutPrompts);
    let agents = registry.entries().iter().filter(|entry| entry.state != State::Skipped);
    let names: HashMap<_, _> =
        agents.filter_map(|entry| Some((workspace.shown(entry.path.as_ref()?), &entry.name))).collect();
    let mut winners = Winners::new(from);
    for input in std::mem::take(&mut inputs.files) {
        let root = input.root().unwrap_or(&input.path);
        let winner = names.get(&input.path).map(|name| winners.enter(name, (root.to_owned(), input.path.clone())));
        // Two of one name in one folder both go on, as neither overrides the other for certain.
        match winner.filter(|(winners_root, _)| winners_root != root) {
            Some((_, path)) => {
                let message = format!("left out, because {from} prefers {}, which has the same name", path.display());
                inputs.outcomes.push(Outcome::of_problem((input.path, Diagnostic::new(Code::Shadowed, message))));
                inputs.excluded.push(input.relative);
            }
            None => inputs.files.push(input),
        }
    }
}

/// Warns of results that the target would not load, or would load in place of one of its own.
pub(super) fn warn_of_precedence(
    workspace: &Workspace,
    to: Host,
    roots: &[(PathBuf, Option<Level>)],
    outcomes: &mut [Outcome],
) {
    let order = &to.table.files.levels;
    let rank = |level: Level| order.iter().position(|&other| other == level);
    let placed = |outcome: &Outcome| {
        let (name, path) =
            outcome.name.as_ref().zip(outcome.destination.as_ref()).filter(|_| outcome.status != Status::Failed)?;
        let level = roots.iter().find(|(root, _)| path.starts_with(root)).and_then(|(_, level)| *level);
        Some((name.clone(), level.and_then(rank), path.clone()))
    };
    let results: Vec<_> = outcomes.iter().map(placed).collect();
    let lowest = results.iter().flatten().filter_map(|(_, rank, _)| *rank).max().unwrap_or(0);
    let registry = Registry::load_levels(to, &workspace.environment, &order[..lowest], Detail::WithoutPrompts);
    let present = registry.entries().iter().filter(|entry| entry.state == State::Loaded);
    let present = present
        .filter_map(|entry| Some((entry.name.clone(), rank(entry.level), workspace.shown(entry.path.as_ref()?))));
    let mut ranked: Vec<_> =
        present.chain(results.iter().flatten().cloned()).filter(|(_, rank, _)| rank.is_some()).collect();
    ranked.sort_by_key(|(_, rank, _)| *rank);
    let mut winners = Winners::new(to);
    for (name, rank, path) in ranked {
        winners.enter(&name, (rank, path));
    }
    for (outcome, result) in outcomes.iter_mut().zip(results) {
        let Some((name, rank, path)) = result else { continue };
        let (best, winner) = winners.enter(&name, (rank, path));
        if best.zip(rank).is_some_and(|(best, rank)| best < rank) {
            outcome.diagnostics.push(Diagnostic::new(
                Code::Shadowed,
                format!("in this project, {to} prefers {}, which has the same name", winner.display()),
            ));
        } else {
            outcome.diagnostics.extend(replaced_built_in(to, &name));
        }
    }
}

/// A warning for each skill or command of a project that the user has too, if the hosts choose differently.
pub(super) fn warn_of_other_winner(workspace: &Workspace, from: Host, to: Host, outcomes: &mut [Outcome]) {
    let (layout, kind) = (&from.schema.layout, from.schema.kind);
    let users = workspace.environment.folders(from, Level::User).pop();
    let Some(users) = users.filter(|_| layout.user_first != to.schema.layout.user_first) else { return };
    for outcome in outcomes.iter_mut().filter(|outcome| outcome.name.is_some()) {
        let path = workspace.absolute(&outcome.source);
        let relative = workspace.hosts.other_kind_at(&path).and_then(|(_, folder)| path.strip_prefix(folder).ok());
        if let Some(relative) = relative.filter(|relative| !path.starts_with(&users) && users.join(relative).is_file())
        {
            let (name, winner) = (from.name_at(relative).unwrap_or_default(), |host: Host| {
                if host.schema.layout.user_first { "yours" } else { "the project's" }
            });
            let message = format!(
                "you have a {kind} {} of your own too; {from} runs {}, and {to} runs {}",
                ticked(name),
                winner(from),
                winner(to)
            );
            outcome.diagnostics.push(Diagnostic::new(Code::Shadowed, message));
        }
    }
}
