//! `agentconv import`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::args::Import;
use super::context::Context;
use super::report::Report;
use super::terminal::counted;
use super::{Result, usage};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::plan::{Outcome, Policy, Status};
use crate::plugin::import::{Extension, Importer, Part, extension_name, install_command};
use crate::plugin::source::Source;

/// What all plugins of one source came to.
#[derive(Default)]
struct Tally {
    outcomes: Vec<Outcome>,
    counts: BTreeMap<Part, usize>,
    /// Of the extensions that can be installed.
    folders: Vec<PathBuf>,
}

pub(super) fn run(context: &Context, args: &Import) -> Result {
    if args.root.as_ref().is_some_and(|root| !Path::new(root).has_root()) {
        return Err(usage("--root needs an absolute path"));
    }
    let loaders = context.hosts.for_plugins();
    let policy = context.policy(&args.options, 0);
    let configure = |converter| context.configure(converter, &args.options);
    let importer = Importer::new(&context.hosts, &loaders, &policy, configure)
        .ok_or_else(|| usage("the tables lack a host that import needs"))?;
    let mut tally = Tally::default();
    match Source::open(&args.source, &args.plugins) {
        Ok(source) => tally.import_all(source, &importer, &policy, args),
        Err(problem) => tally.outcomes.push(problem.into()),
    }
    let mut report = Report::of_changes(tally.title(), tally.outcomes, &args.options.preview);
    report.next_steps = tally.folders.iter().map(|folder| install_command(&shell_word(folder))).collect();
    report.strict(args.options.strict).print(context)
}

impl Tally {
    fn import_all(&mut self, mut source: Source, importer: &Importer, policy: &Policy, args: &Import) {
        let root = args.root.as_deref().map(|root| root.trim_end_matches('/'));
        let mut names = HashSet::default();
        for plugin in std::mem::take(&mut source.plugins) {
            let imported = plugin.and_then(|plugin| {
                let name = extension_name(&plugin);
                if !names.insert(name.to_lowercase()) {
                    let message = format!("two plugins would be the extension {}", ticked(&name));
                    return Err((args.source.clone(), Diagnostic::new(Code::BrokenPlugin, message)));
                }
                let (root, folder) = if source.is_marketplace {
                    (root.map(|root| format!("{root}/{name}")), args.output.join(&name))
                } else {
                    (root.map(str::to_owned), args.output.clone())
                };
                Ok((importer.import(plugin, root, &args.output)?, folder))
            });
            match imported {
                Ok((extension, folder)) => self.write(extension, folder, policy),
                Err(problem) => self.outcomes.push(problem.into()),
            }
        }
    }

    fn write(&mut self, extension: Extension, folder: PathBuf, policy: &Policy) {
        let counts = extension.counts.clone();
        let outcomes = extension.write(&folder, policy);
        if outcomes.iter().any(|outcome| outcome.destination.is_some() && outcome.status != Status::Failed) {
            for (part, count) in counts {
                *self.counts.entry(part).or_default() += count;
            }
            self.folders.push(folder);
        }
        self.outcomes.extend(outcomes);
    }

    fn title(&self) -> String {
        if self.folders.is_empty() {
            return "Imported nothing".to_owned();
        }
        let parts = self.counts.iter().map(|(part, &count)| counted(count, part.into()));
        format!("{} with {}", counted(self.folders.len(), "extension"), listed(parts, "and"))
    }
}

/// A local folder, in a form that neither the shell nor the host takes for anything else.
fn shell_word(folder: &Path) -> String {
    let path = if folder.is_absolute() || folder.starts_with(".") || folder.starts_with("..") {
        folder.to_owned()
    } else {
        Path::new(".").join(folder)
    };
    let text = path.to_string_lossy();
    if text.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character)) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
