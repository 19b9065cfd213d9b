//! Converting files that the user names: into a folder, in place, or to a text.

use std::path::{Path, PathBuf};

use super::inputs::{Inputs, STANDARD_INPUT};
use super::outcomes::Outcomes;
use super::workspace::Workspace;
use crate::convert::Converter;
use crate::host::Host;
use crate::parallel;
use crate::plan::{Batch, Converted, Coverage, Folder, Outcome, RunContext, in_place, refuse_shared_folder};

/// `paths` are those that the `inputs` were gathered from.
pub(crate) fn into_folder(
    workspace: &Workspace,
    converter: &Converter,
    context: &RunContext,
    paths: &[PathBuf],
    mut inputs: Inputs,
    (output, prunes): (&Path, bool),
) -> Outcomes {
    let mut sources =
        paths.iter().filter(|path| path.is_dir() && workspace.absolute(path) != workspace.absolute(output));
    if let Some(conflict) =
        sources.find_map(|path| refuse_shared_folder(&workspace.absolute(path), &workspace.absolute(output)))
    {
        return Outcomes::new(vec![conflict], context);
    }
    inputs.leave_out(output, paths);
    let project = workspace.project_mark(converter.to, output);
    inputs.files.iter_mut().filter(|input| input.level.is_none()).for_each(|input| input.project = project);
    let mut batch =
        Batch::new(converter, context, vec![Folder::new(converter.to, &context.disk, output.to_owned(), None)]);
    batch.coverage =
        coverage(workspace, converter.from, paths, &inputs).map(|coverage| Coverage { project, prunes, ..coverage });
    Outcomes { folders: vec![output.to_owned()], ..Outcomes::new(run_batch(workspace, batch, inputs), context) }
}

/// Only whole folders of agents tell that a source is gone.
fn coverage<'c>(
    workspace: &Workspace,
    from: Option<Host<'c>>,
    paths: &[PathBuf],
    inputs: &Inputs<'c>,
) -> Option<Coverage<'c>> {
    let is_whole = |path: &PathBuf| path.is_dir() && workspace.hosts.agents_folder_of(path).is_none();
    let host = from.or_else(|| inputs.files.first()?.host).filter(|_| paths.iter().all(is_whole))?;
    let mut levels: Vec<_> = inputs.files.iter().map(|input| input.level).collect();
    levels.dedup();
    let levels = if levels.is_empty() { vec![None] } else { levels };
    Some(Coverage { host, levels, prunes: false, orphans_are_drift: true, project: None })
}

pub(super) fn run_batch(workspace: &Workspace, mut batch: Batch, mut inputs: Inputs) -> Vec<Outcome> {
    for input in inputs.files.iter_mut().filter(|input| input.text.is_none()) {
        input.terms = workspace.terms_for(&input.path, input.level, batch.target());
    }
    // An earlier result is an orphan now, but an adopted copy was never ours.
    let skipped = inputs.files.extract_if(.., |input| input.terms.is_skipped);
    inputs.excluded.extend(skipped.filter(|input| input.meets_copy).map(|input| input.relative));
    batch.passed_over = inputs.excluded.into_iter().collect();
    let mut outcomes = batch.run(&inputs.files, &|done| (workspace.progress)(done, inputs.files.len()));
    outcomes.extend(inputs.outcomes);
    outcomes
}

pub(crate) fn replace_each(converter: &Converter, context: &RunContext, inputs: Inputs) -> Outcomes {
    let mut outcomes = parallel::map(inputs.files, |input| in_place::convert(converter, context, &input));
    outcomes.extend(inputs.outcomes);
    Outcomes::new(outcomes, context)
}

/// The result for at most one input.
pub(crate) fn to_text(converter: &Converter, context: &RunContext, inputs: Inputs) -> (String, Outcomes) {
    let (Inputs { files, mut outcomes, .. }, mut text) = (inputs, String::new());
    for input in &files {
        outcomes.push(match input.convert(converter, context) {
            Ok(Converted { source, draft, mut outcome }) => {
                let stored = converter.to.schema.layout.close(Path::new(""), draft.text.clone());
                text += &stored.map_err(|error| outcome.fail(error)).unwrap_or_default();
                Outcome {
                    diff: context.diff((&input.path, &source), (Path::new(STANDARD_INPUT), &draft.text)),
                    ..outcome
                }
            }
            Err(outcome) => *outcome,
        });
    }
    (text, Outcomes::new(outcomes, context))
}
