//! What the hosts' orders of precedence mean for a migration.

use std::path::PathBuf;

use super::context::Context;
use super::inputs::Inputs;
use crate::agent::name;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic};
use crate::host::{Host, Level};
use crate::plan::{Outcome, Status};
use crate::registry::{Detail, Registry, State, replaced_built_in};

/// Where several folders go into one, an agent that a nearer folder overrides stays behind.
pub(super) fn leave_out_shadowed(context: &Context, from: Host, levels: &[Level], inputs: &mut Inputs) {
    let registry = Registry::load_levels(from, &context.environment, levels, Detail::WithoutPrompts);
    let agents = registry.entries().iter().filter(|entry| entry.state != State::Skipped);
    let names: HashMap<_, _> = agents
        .filter_map(|entry| Some((context.shown(entry.path.as_ref()?), name::identity(from, &entry.name))))
        .collect();
    let mut winners: HashMap<&String, (usize, PathBuf)> = HashMap::default();
    for input in std::mem::take(&mut inputs.files) {
        let root = input.path.ancestors().nth(input.relative.iter().count()).unwrap_or(&input.path);
        let winner = names
            .get(&input.path)
            .map(|name| winners.entry(name).or_insert_with(|| (root.iter().count(), input.path.clone())));
        match winner.filter(|(depth, path)| !(path.starts_with(root) && *depth == root.iter().count())) {
            Some((_, path)) => {
                let message = format!("left out, because {from} prefers {}, which has the same name", path.display());
                inputs.outcomes.push((input.path, Diagnostic::new(Code::Shadowed, message)).into());
                inputs.excluded.push(input.relative);
            }
            None => inputs.files.push(input),
        }
    }
}

/// Warns of results that the target would not load, or would load in place of one of its own.
pub(super) fn warn_of_precedence(
    context: &Context,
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
        Some((name::identity(to, name), level.and_then(rank), path.clone()))
    };
    let results: Vec<_> = outcomes.iter().map(placed).collect();
    let lowest = results.iter().flatten().filter_map(|(_, rank, _)| *rank).max().unwrap_or(0);
    let registry = Registry::load_levels(to, &context.environment, &order[..lowest], Detail::WithoutPrompts);
    let present = registry.entries().iter().filter(|entry| entry.state == State::Loaded);
    let present = present.filter_map(|entry| {
        Some((name::identity(to, &entry.name), rank(entry.level), context.shown(entry.path.as_ref()?)))
    });
    let mut winners: HashMap<String, (usize, PathBuf)> = HashMap::default();
    for (name, rank, path) in present.chain(results.iter().flatten().cloned()) {
        if let Some(rank) = rank.filter(|&rank| winners.get(&name).is_none_or(|(best, _)| rank < *best)) {
            winners.insert(name, (rank, path));
        }
    }
    for (outcome, (name, rank, _)) in
        outcomes.iter_mut().zip(results).filter_map(|(outcome, result)| Some((outcome, result?)))
    {
        if let Some((_, winner)) = winners.get(&name).filter(|(best, _)| rank.is_some_and(|rank| *best < rank)) {
            outcome.diagnostics.push(Diagnostic::new(
                Code::Shadowed,
                format!("in this project, {to} prefers {}, which has the same name", winner.display()),
            ));
        } else {
            outcome.diagnostics.extend(replaced_built_in(to, &name));
        }
    }
}
