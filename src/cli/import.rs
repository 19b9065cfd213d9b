//! `agentconv import`.

use std::collections::BTreeMap;
use std::path::Path;

use super::args::Import;
use super::context::Context;
use super::report::Report;
use super::terminal::counted;
use super::{Result, usage};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::plan::Status;
use crate::plugin::Importer;
use crate::plugin::source::Source;

pub(super) fn run(context: &Context, args: &Import) -> Result {
    if args.root.as_ref().is_some_and(|root| !Path::new(root).has_root()) {
        return Err(usage("--root needs an absolute path"));
    }
    let (loaders, policy) = (context.hosts.for_plugins(), context.policy(&args.options, 0));
    let importer =
        Importer::new(&context.hosts, &loaders, &policy, |converter| context.configure(converter, &args.options));
    let importer = importer.ok_or_else(|| usage("the tables lack a host that import needs"))?;
    let mut outcomes = Vec::new();
    let mut source =
        Source::open(&args.source, &args.plugins).map_err(|problem| outcomes.push(problem.into())).unwrap_or_default();
    let (mut counts, mut names, mut installs) = (BTreeMap::new(), HashSet::default(), Vec::new());
    for plugin in std::mem::take(&mut source.plugins) {
        let imported = plugin.and_then(|plugin| {
            let name = Importer::name_of(&plugin);
            if !names.insert(name.to_lowercase()) {
                return Err((
                    args.source.clone(),
                    Diagnostic::new(
                        Code::BrokenPlugin,
                        format!("two plugins would be the extension {}", ticked(&name)),
                    ),
                ));
            }
            let root = args.root.as_deref().map(|root| root.trim_end_matches('/'));
            let root = root.map(|root| if source.is_marketplace { format!("{root}/{name}") } else { root.to_owned() });
            let folder = if source.is_marketplace { args.output.join(name) } else { args.output.clone() };
            Ok((importer.import(plugin, root, &args.output)?, folder))
        });
        match imported {
            Ok((extension, folder)) => {
                let own = extension.counts.clone();
                let written = extension.write(&folder, &policy);
                if written.iter().any(|outcome| outcome.destination.is_some() && outcome.status != Status::Failed) {
                    own.into_iter().for_each(|(kind, count)| *counts.entry(kind).or_insert(0) += count);
                    installs.push(format!("qwen extensions install {} --consent", shell_word(&folder)));
                }
                outcomes.extend(written);
            }
            Err(problem) => outcomes.push(problem.into()),
        }
    }
    let mut parts: Vec<_> = counts.iter().filter(|(_, count)| **count > 0).collect();
    parts.sort_by_key(|(kind, _)| {
        ["agent", "command", "skill", "hook"].iter().position(|known| known == *kind).unwrap_or(usize::MAX)
    });
    let parts = listed(parts.into_iter().map(|(kind, count)| counted(*count, kind)), "and");
    let title = if installs.is_empty() {
        "Imported nothing".to_owned()
    } else {
        format!("{} with {parts}", counted(installs.len(), "extension"))
    };
    let mut report = Report::of_changes(title, outcomes, &args.options.preview).strict(args.options.strict);
    report.next_steps = installs;
    report.print(context)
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
