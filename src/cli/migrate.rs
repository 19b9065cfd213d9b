//! `agentconv migrate`.

use std::path::{Path, PathBuf};

use super::args::{Migrate, Scope};
use super::context::Context;
use super::inputs::Inputs;
use super::{Result, convert, usage};
use crate::agent::name;
use crate::collections::{HashMap, HashSet};
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::files::{Walk, real_path};
use crate::host::{Host, Level};
use crate::plan::{Folder, Input, Outcome, Status};
use crate::registry::{Detail, Environment, Registry, State, replaced_built_in};

pub(super) fn run(context: &Context, args: &Migrate) -> Result {
    let (to, stated) = (context.host(&args.to)?, context.optional_host(args.from.as_deref())?);
    let from = stated
        .or_else(|| to.others().next())
        .filter(|&from| from != to)
        .ok_or_else(|| usage("--from and --to name the same host"))?;
    if from.shares_folder_with(to) && args.output.is_none() && !args.in_place {
        return Err(usage(format!("{to} and {from} read the same folders: pass -o DIR, or --in-place")));
    }
    if to.table.files.guest && !from.shares_folder_with(to) && args.output.is_none() {
        return Err(usage(format!("{to} reads another host's folders: pass -o DIR")));
    }
    let is_wanted = |level: &Level| {
        matches!(
            (level, args.scope),
            (Level::Project, Scope::Project | Scope::All) | (Level::User, Scope::User | Scope::All)
        )
    };
    let levels: Vec<_> = from.table.files.levels.iter().copied().filter(is_wanted).collect();
    let sources: Vec<_> = levels
        .iter()
        .flat_map(|&level| {
            source_folders(&context.environment, from, level).into_iter().map(move |folder| (level, folder))
        })
        .collect();

    let mut folders = Vec::from_iter(args.output.iter().map(|output| Folder::new(to, output.clone(), None)));
    let (mut inputs, mut seen) = (Inputs::default(), HashSet::default());
    for (level, source) in sources.iter().filter(|(_, source)| source.exists() && seen.insert(real_path(source))) {
        if args.output.is_none() {
            let Some(root) = counterpart(&context.environment, to, *level, source) else { continue };
            folders.push(Folder::new(to, context.shown(&root), Some(*level)));
        }
        let input = |path: &Path| Input {
            level: Some(*level),
            folder: folders.len() - 1,
            ..Input::new(
                path,
                context.host_at(path).filter(|host| stated.is_none() && host.shares_folder_with(from)).or(Some(from)),
            )
        };
        inputs.add_walk(context, Walk::of(&context.shown(source), from.table.files.subfolders), input);
    }
    let converter = context.configure(Converter { from: stated, ..Converter::new(to) }, &args.options);
    let policy = context.policy(&args.options, inputs.files.len());
    if args.in_place {
        return convert::replace(context, &converter, &policy, inputs, &args.options);
    }
    if args.output.is_some() && seen.len() > 1 {
        leave_out_shadowed(context, from, &levels, &mut inputs);
    }
    if args.output.is_none() {
        // A record may send a file back to a level that the source has no folder at.
        for level in [Level::Project, Level::User]
            .into_iter()
            .filter(|&level| folders.iter().all(|folder| folder.level != Some(level)))
            .collect::<Vec<_>>()
        {
            folders.extend(
                context
                    .environment
                    .folders(to, level)
                    .first()
                    .map(|root| Folder::new(to, context.shown(root), Some(level))),
            );
        }
    }
    let roots: Vec<_> = folders
        .iter()
        .map(|folder| (folder.root.clone(), folder.level.or_else(|| context.level_of(to, &folder.root))))
        .collect();
    let mut outcomes = convert::run_batch(
        context,
        &converter,
        &policy,
        folders,
        inputs,
        Some((from, levels.iter().copied().map(Some).collect())),
    );
    warn_of_precedence(context, to, &roots, &mut outcomes);

    let is_used = |root: &&Path| {
        outcomes.iter().any(|outcome| outcome.destination.as_ref().is_some_and(|path| path.starts_with(root)))
    };
    let used: Vec<_> = roots.iter().map(|(root, _)| root.as_path()).filter(is_used).collect();
    let mut report = convert::report(outcomes, to, &used, &args.options);
    if report.outcomes.is_empty() {
        let nearest = levels.iter().filter_map(|level| sources.iter().find(|(own, _)| own == level));
        report.title = format!(
            "{from} has no agents in {}",
            listed(nearest.map(|(_, folder)| context.shown(folder).display().to_string()), "or")
        );
    }
    report.print(context)
}

/// A host that reads only the working directory still has results in the folders above, from an earlier run.
fn source_folders(environment: &Environment, from: Host, level: Level) -> Vec<PathBuf> {
    let above =
        environment.projects().take(environment.depth()).skip(1).map(|project| Environment::agents_in(from, project));
    environment
        .folders(from, level)
        .into_iter()
        .chain(above.filter(|_| level == Level::Project && !from.table.files.parent_projects))
        .collect()
}

/// The target's folder that stands beside one of the source's.
fn counterpart(environment: &Environment, to: Host, level: Level, source: &Path) -> Option<PathBuf> {
    match level {
        Level::Project => Some(Environment::agents_in(to, source.parent()?.parent()?)),
        _ => environment.folders(to, level).into_iter().next(),
    }
}

/// Where several folders go into one, an agent that a nearer folder overrides stays behind.
fn leave_out_shadowed(context: &Context, from: Host, levels: &[Level], inputs: &mut Inputs) {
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
fn warn_of_precedence(context: &Context, to: Host, roots: &[(PathBuf, Option<Level>)], outcomes: &mut [Outcome]) {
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
