//! Converting many files into folders.
//!
//! Files go through in chunks, so that memory does not grow with their content. A chunk is converted
//! in parallel and given its paths and names in order, so the result does not depend on timing. It is
//! written while the next is converted, since writes to one folder wait for each other.

use std::path::PathBuf;

use super::delivery::deliver;
use super::folder::Folder;
use super::input::{Converted, Input};
use super::merging::Arrival;
use super::placement::{Job, Placement};
use super::survey::{Coverage, warn_of_duplicates};
use crate::collections::{HashMap, HashSet};
use crate::convert::{Converter, Route};
use crate::host::Host;
use crate::parallel;
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::Place;

const CHUNK: usize = 128;
/// A file that would take another's name or path waits for a later round. In the last, none waits.
const ROUNDS: usize = 4;

pub(crate) struct Batch<'a> {
    placement: Placement<'a>,
    pub coverage: Option<Coverage<'a>>,
    /// The relative paths of sources that are there, but are no inputs.
    pub passed_over: HashSet<PathBuf>,
}

/// An input that needs no more work.
struct Done {
    index: usize,
    /// Where its result belongs, if it has one.
    folder: Option<usize>,
    outcome: Outcome,
}

struct Queue<'i> {
    inputs: &'i [Input<'i>],
    shares_name: Vec<bool>,
    /// The indexes of the inputs for the next round.
    waiting: Vec<usize>,
    done: Vec<Done>,
}

impl<'a> Batch<'a> {
    pub fn new(converter: &'a Converter<'a>, context: &'a RunContext, folders: Vec<Folder<'a>>) -> Self {
        Self { placement: Placement { converter, context, folders }, coverage: None, passed_over: HashSet::default() }
    }

    pub fn target(&self) -> Host<'a> {
        self.placement.converter.to
    }

    /// `advance` hears how many files are done.
    pub fn run(mut self, inputs: &[Input], advance: &dyn Fn(usize)) -> Vec<Outcome> {
        let is_flat = !self.placement.converter.to.schema.layout.subfolders;
        let shares_name = if is_flat { share_file_names(inputs) } else { vec![false; inputs.len()] };
        let mut queue = Queue { inputs, shares_name, waiting: Vec::from_iter(0..inputs.len()), done: Vec::new() };
        let disk = &self.placement.context.disk;
        for (index, folder) in self.placement.folders.iter().enumerate() {
            if inputs.iter().filter(|input| input.folder == index).count() > CHUNK {
                disk.start_folder(&folder.root);
            }
        }
        for round in 0..ROUNDS {
            self.run_round(round, &mut queue, advance);
        }
        let (mut done, mut failures) = (queue.done, HashMap::from_iter(disk.finish_folders()));
        for Done { outcome, .. } in &mut done {
            if let Some(error) = outcome.destination.as_ref().and_then(|path| failures.remove(path)) {
                outcome.fail(error);
            }
        }
        done.sort_by_key(|done| done.index);
        let orphans = self.survey(inputs, &mut done);
        done.into_iter().map(|done| done.outcome).chain(orphans).collect()
    }

    fn run_round(&mut self, round: usize, queue: &mut Queue, advance: &dyn Fn(usize)) {
        let mut placed = Vec::new();
        // The empty chunk at the end is for the last one's writes.
        for chunk in std::mem::take(&mut queue.waiting).chunks(CHUNK).chain([&[][..]]) {
            let inputs = queue.inputs;
            let write = || parallel::map(placed, |job| self.deliver(job));
            let propose = |index: usize| self.placement.propose(index, &inputs[index], queue.shares_name[index]);
            let convert = || parallel::map(chunk.to_vec(), propose);
            let (written, proposed) =
                if inputs.len() > CHUNK { rayon::join(write, convert) } else { (write(), convert()) };
            queue.done.extend(written);
            placed =
                chunk.iter().zip(proposed).filter_map(|(&index, job)| self.place(index, job, round, queue)).collect();
            advance(queue.done.len());
        }
    }

    /// The job with its place, unless it has failed or has to wait.
    fn place<'i>(
        &mut self,
        index: usize,
        job: Result<Job<'i>, Box<Outcome>>,
        round: usize,
        queue: &mut Queue,
    ) -> Option<Job<'i>> {
        if round + 1 < ROUNDS && job.as_ref().is_ok_and(|job| self.placement.must_wait(job, round)) {
            queue.waiting.push(index);
            return None;
        }
        let job = job.and_then(|job| self.placement.claim(job, round));
        let job = job.map_err(|outcome| queue.done.push(Done { index, folder: None, outcome: *outcome })).ok()?;
        let Placement { context, folders, .. } = &self.placement;
        if context.disk.excludes(&folders[job.folder].root.join(&job.relative)) { None } else { Some(job) }
    }

    fn deliver(&self, mut job: Job) -> Done {
        let Placement { converter, context, folders } = &self.placement;
        let existing = job.existing.take().unwrap_or_else(|| self.placement.existing(&job));
        let (Converted { source, mut draft, mut outcome }, folder) = (job.converted, &folders[job.folder]);
        if draft.route == Route::Back && draft.origin.place.path() != Some(&job.relative) {
            draft.origin.place = Place::new(folder.level, &job.relative);
        }
        let path = folder.root.join(&job.relative);
        let text = std::mem::take(&mut draft.text);
        let is_there = matches!(&existing, Ok(Some(present)) if *present == text);
        // A text that was read from its file is in that form already.
        let reopened = if is_there { Ok(text) } else { converter.to.schema.layout.reopened(&path, text) };
        match reopened {
            Ok(text) => {
                draft.text = text;
                let arrival = Arrival {
                    converter,
                    context,
                    folder,
                    input: job.input,
                    source: &source,
                    draft: &draft,
                    path: &path,
                };
                deliver(&arrival, existing, job.is_copy, &mut outcome);
            }
            Err(error) => outcome.fail(error),
        }
        Done { index: job.index, folder: Some(job.folder), outcome: Outcome { destination: Some(path), ..outcome } }
    }

    /// Warns of names that a folder has twice, and returns an outcome for each result whose source is gone.
    fn survey(&self, inputs: &[Input], done: &mut [Done]) -> Vec<Outcome> {
        let relatives = inputs.iter().map(|input| &input.relative).chain(&self.passed_over);
        let sources: HashSet<_> = relatives.map(PathBuf::as_path).collect();
        let mut orphans = Vec::new();
        for (index, folder) in self.placement.folders.iter().enumerate() {
            let mut residents = folder.unclaimed();
            if let Some(coverage) = &self.coverage {
                residents.retain(|resident| {
                    let orphan = coverage.orphan(folder, resident, &sources, self.placement.context);
                    let stays = orphan.as_ref().is_none_or(|outcome| outcome.status != Status::Removed);
                    orphans.extend(orphan);
                    stays
                });
            }
            let own =
                done.iter_mut().filter(|done| done.folder == Some(index) && done.outcome.status != Status::Failed);
            warn_of_duplicates(
                self.placement.converter.to,
                folder,
                &residents,
                own.map(|done| &mut done.outcome).collect(),
            );
        }
        orphans
    }
}

/// For each input, whether another of the same file name goes to the same folder.
fn share_file_names(inputs: &[Input]) -> Vec<bool> {
    let key = |input: &Input| (input.folder, input.relative.file_name().map(|name| name.to_ascii_lowercase()));
    let keys: Vec<_> = inputs.iter().map(key).collect();
    let mut counts = HashMap::default();
    for key in &keys {
        *counts.entry(key).or_insert(0) += 1;
    }
    keys.iter().map(|key| counts.get(key) > Some(&1)).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::disk::Disk;
    use crate::host::{Hosts, Level};

    /// Carries an edit back, while the file of the host `saved` is saved between its reading and its replacement.
    fn saving_meanwhile(saved: &str) -> (Outcome, [String; 2]) {
        let (project, hosts) = (tempfile::tempdir().unwrap(), Hosts::built_in().unwrap());
        let [claude, qwen] = ["claude", "qwen"].map(|id| hosts.get(id).unwrap());
        let path = |id: &str| project.path().join(id).join("a.md");
        let context = RunContext { disk: Disk::new(true), ..RunContext::default() };
        let run = |from: Host, to, advance: &dyn Fn(usize)| {
            let (converter, to_id) = (Converter::new(to), Host::id(to));
            let folder = Folder::new(to, &context.disk, project.path().join(to_id), Some(Level::Project));
            let input = Input { relative: "a.md".into(), ..Input::new(&path(from.id()), Some(from)) };
            Batch::new(&converter, &context, vec![folder]).run(&[input], advance).remove(0)
        };
        let append = |id, line| fs::write(path(id), fs::read_to_string(path(id)).unwrap() + line).unwrap();
        fs::create_dir(project.path().join("claude")).unwrap();
        fs::write(path("claude"), "---\nname: aa\ndescription: Works.\n---\nWork with care.\n").unwrap();
        run(claude, qwen, &|_| ());
        append("qwen", "First.\n");
        // With no file done yet, all have been read and none has been written.
        let outcome = run(qwen, claude, &|done| {
            if done == 0 {
                append(saved, "Meanwhile.\n");
            }
        });
        (outcome, ["claude", "qwen"].map(|id| fs::read_to_string(path(id)).unwrap()))
    }

    #[test]
    fn an_original_that_is_saved_during_a_run_keeps_its_edit() {
        let (outcome, [original, result]) = saving_meanwhile("claude");
        assert_eq!(outcome.status, Status::Failed);
        assert!(original.ends_with("care.\nMeanwhile.\n") && result.ends_with("care.\nFirst.\n"), "{original}{result}");
    }

    #[test]
    fn a_result_that_is_saved_during_a_run_keeps_its_edit() {
        let (outcome, [original, result]) = saving_meanwhile("qwen");
        assert_eq!(outcome.diagnostics[0].code, crate::diagnostic::Code::Unwritable);
        assert!(
            original.ends_with("care.\nFirst.\n") && result.ends_with("First.\nMeanwhile.\n"),
            "{original}{result}"
        );
    }
}
