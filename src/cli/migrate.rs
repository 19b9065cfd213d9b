//! `agentconv migrate`.

use std::path::{Path, PathBuf};

use super::args::{Migrate, Scope};
use super::context::Context;
use super::inputs::Inputs;
use super::precedence::{leave_out_shadowed, warn_of_precedence};
use super::{Result, convert, usage};
use crate::collections::HashSet;
use crate::convert::Converter;
use crate::diagnostic::listed;
use crate::files::{Walk, real_path};
use crate::host::{Host, Level};
use crate::plan::{Complete, Folder, Input};
use crate::registry::Environment;

pub(super) fn run(context: &Context, args: &Migrate) -> Result {
    let migration = Migration::new(context, args)?;
    let Migration { from, to, ref levels, .. } = migration;
    let sources = migration.sources();
    let (folders, mut inputs) = migration.gather(&sources);
    let converter =
        context.configure(Converter { from: args.from.as_ref().map(|_| from), ..Converter::new(to) }, &args.options);
    let policy = context.policy(&args.options, inputs.files.len());
    if args.in_place {
        return convert::replace(context, &converter, &policy, inputs, &args.options);
    }
    if args.output.is_some() && sources.len() > 1 {
        leave_out_shadowed(context, from, levels, &mut inputs);
    }
    let level_of = |folder: &Folder| folder.level.or_else(|| context.level_of(to, &folder.root));
    let roots: Vec<_> = folders.iter().map(|folder| (folder.root.clone(), level_of(folder))).collect();
    let complete = Complete { host: from, levels: levels.iter().copied().map(Some).collect() };
    let mut outcomes = convert::run_batch(context, &converter, &policy, folders, inputs, Some(complete));
    warn_of_precedence(context, to, &roots, &mut outcomes);

    let is_used = |root: &&Path| {
        outcomes.iter().any(|outcome| outcome.destination.as_ref().is_some_and(|path| path.starts_with(root)))
    };
    let used: Vec<_> = roots.iter().map(|(root, _)| root.as_path()).filter(is_used).collect();
    let mut report = convert::report(outcomes, to, &used, &args.options);
    if report.outcomes.is_empty() {
        report.title = migration.nothing_found();
    }
    report.print(context)
}

struct Migration<'c> {
    context: &'c Context,
    args: &'c Migrate,
    from: Host<'c>,
    to: Host<'c>,
    /// Those of the source that `--scope` asks for.
    levels: Vec<Level>,
}

impl<'c> Migration<'c> {
    fn new(context: &'c Context, args: &'c Migrate) -> Result<Self> {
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
        let levels = from.table.files.levels.iter().copied().filter(is_wanted).collect();
        Ok(Self { context, args, from, to, levels })
    }

    /// The source's folders that exist, each once.
    fn sources(&self) -> Vec<(Level, PathBuf)> {
        let at = |&level: &Level| {
            source_folders(&self.context.environment, self.from, level).into_iter().map(move |folder| (level, folder))
        };
        let mut seen = HashSet::default();
        self.levels
            .iter()
            .flat_map(at)
            .filter(|(_, folder)| folder.exists() && seen.insert(real_path(folder)))
            .collect()
    }

    /// The destination folders, and the files that go to them from `sources`.
    fn gather(&self, sources: &[(Level, PathBuf)]) -> (Vec<Folder<'c>>, Inputs<'c>) {
        let Self { context, args, from, to, .. } = *self;
        let own_folder = |root: &Path, level| Folder::new(to, context.shown(root), Some(level));
        let host_of = |path: &Path| {
            context.host_at(path).filter(|host| args.from.is_none() && host.shares_folder_with(from)).or(Some(from))
        };
        let mut folders = Vec::from_iter(args.output.iter().map(|output| Folder::new(to, output.clone(), None)));
        let mut inputs = Inputs::default();
        for &(level, ref source) in sources {
            if args.output.is_none() {
                let Some(root) = counterpart(&context.environment, to, level, source) else { continue };
                folders.push(own_folder(&root, level));
            }
            let folder = folders.len() - 1;
            let input = |path: &Path| Input { level: Some(level), folder, ..Input::new(path, host_of(path)) };
            inputs.add_walk(context, Walk::of(&context.shown(source), from.table.files.subfolders), input);
        }
        // A record may send a file back to a level that the source has no folder at.
        for level in [Level::Project, Level::User] {
            if args.output.is_none() && folders.iter().all(|folder| folder.level != Some(level)) {
                folders.extend(context.environment.folders(to, level).first().map(|root| own_folder(root, level)));
            }
        }
        (folders, inputs)
    }

    fn nothing_found(&self) -> String {
        let nearest = |&level: &Level| source_folders(&self.context.environment, self.from, level).into_iter().next();
        let folders =
            self.levels.iter().filter_map(nearest).map(|folder| self.context.shown(&folder).display().to_string());
        format!("{} has no agents in {}", self.from, listed(folders, "or"))
    }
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
