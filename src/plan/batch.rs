//! Converting many files into folders.
//!
//! Files go through in chunks, so that memory does not grow with their content. A chunk is converted
//! in parallel and given its paths and names in order, so the result does not depend on timing. It is
//! written while the next is converted, since writes to one folder wait for each other.

use std::path::{Path, PathBuf};

use super::change::Change;
use super::folder::{Folder, flattened};
use super::survey::{Complete, warn_of_duplicates};
use super::{Converted, Input, Outcome, Policy, Status, map};
use crate::agent::{Reading, name};
use crate::collections::{HashMap, HashSet};
use crate::convert::{Converter, Draft, Route};
use crate::diagnostic::{Code, Diagnostic};
use crate::files;
use crate::host::Host;
use crate::record::Place;

const CHUNK: usize = 256;
/// The first is for files that keep their names and paths. The last leaves none waiting.
const ROUNDS: usize = 4;

pub(crate) struct Batch<'a> {
    pub converter: &'a Converter<'a>,
    pub policy: &'a Policy,
    pub folders: Vec<Folder<'a>>,
    pub complete_for: Option<Complete<'a>>,
    /// The relative paths of sources that are there, but are no inputs.
    pub passed_over: HashSet<PathBuf>,
}

struct Job<'i> {
    index: usize,
    input: &'i Input<'i>,
    converted: Converted,
    folder: usize,
    /// The path below the folder, and what is there, if that has been read.
    relative: PathBuf,
    existing: Option<Existing>,
}

type Existing = Result<Option<String>, Diagnostic>;

/// An input that needs no more work.
struct Done {
    index: usize,
    /// Where its result belongs, if it has one.
    folder: Option<usize>,
    outcome: Outcome,
}

impl Done {
    fn without_result(index: usize, outcome: Outcome) -> Self {
        Self { index, folder: None, outcome }
    }
}

impl Job<'_> {
    /// Whether an edited file lies under a name that no conversion of its origin would have.
    fn may_be_copy(&self) -> bool {
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (draft, own) = (&self.converted.draft, stem(&self.input.relative));
        let (unnumbered, recorded) =
            (own.trim_end_matches(|last: char| last.is_ascii_digit()).trim_end_matches('_'), stem(&self.relative));
        let is_flattened = |name: &str| name == recorded || name == stem(&flattened(&self.relative));
        draft.route == Route::Back
            && draft.is_ahead
            && !own.is_empty()
            && !is_flattened(&own)
            && !is_flattened(unnumbered)
    }

    /// Whether someone made a new agent out of a converted file, whose original must stay.
    fn is_renamed_copy(&self, host: Host) -> bool {
        let has_other_name = |text: &String| {
            Reading::new(host, text).is_ok_and(|there| there.agent.name() != Some(&self.converted.draft.name))
        };
        self.may_be_copy() && matches!(&self.existing, Some(Ok(Some(text))) if has_other_name(text))
    }
}

impl<'a> Batch<'a> {
    /// `advance` hears of each number of files that are done.
    pub fn run(mut self, inputs: &[Input], advance: &dyn Fn(usize)) -> Vec<Outcome> {
        let shares_name =
            if self.converter.to.table.files.subfolders { vec![false; inputs.len()] } else { share_file_names(inputs) };
        let (mut done, mut waiting) = (Vec::with_capacity(inputs.len()), Vec::from_iter(0..inputs.len()));
        for round in 0..ROUNDS {
            let mut jobs = Vec::new();
            // The empty chunk at the end is for the last one's writes.
            for chunk in std::mem::take(&mut waiting).chunks(CHUNK).chain([&[][..]]) {
                let (placed, before) = (std::mem::take(&mut jobs), done.len());
                let write = || map(placed, |job| self.settle(job));
                let convert = || map(chunk.to_vec(), |index| self.prepare(index, &inputs[index], shares_name[index]));
                let (written, prepared) =
                    if inputs.len() > CHUNK { rayon::join(write, convert) } else { (write(), convert()) };
                done.extend(written);
                for (&index, job) in chunk.iter().zip(prepared) {
                    match job.and_then(|job| self.place(job, round, &mut waiting)) {
                        Ok(job) => jobs.extend(job),
                        Err(outcome) => done.push(Done::without_result(index, *outcome)),
                    }
                }
                advance(done.len() - before);
            }
        }
        done.sort_by_key(|done| done.index);
        let orphans = self.survey(inputs, &mut done);
        done.into_iter().map(|done| done.outcome).chain(orphans).collect()
    }

    fn prepare<'i>(&self, index: usize, input: &'i Input, is_shared: bool) -> Result<Job<'i>, Box<Outcome>> {
        let mut converted = input.convert(self.converter, self.policy, None)?;
        let (draft, to) = (&converted.draft, self.converter.to);
        let place = Some(&draft.origin.place).filter(|_| draft.route == Route::Back);
        let level = place
            .and_then(|place| place.level)
            .filter(|&level| self.folders[input.folder].level.is_some_and(|own| own != level));
        let home = level.and_then(|level| self.folders.iter().position(|folder| folder.level == Some(level)));
        let own = own_path(input, draft);
        let relative = match place.and_then(|place| place.path()) {
            Some(recorded) => recorded.to_owned(),
            None if to.table.files.subfolders => own,
            None if is_shared => flattened(&own),
            None => own.file_name().unwrap_or_default().into(),
        };
        if let Some(level) = level.filter(|_| home.is_some()) {
            converted.outcome.diagnostics.push(Diagnostic::new(
                Code::LevelChanged,
                format!("goes back to the {level} level, where its record says it came from"),
            ));
        }
        let mut job = Job { index, input, converted, folder: home.unwrap_or(input.folder), relative, existing: None };
        job.existing = Some(self.existing(&job));
        if job.is_renamed_copy(to) {
            (job.folder, job.relative, job.existing) = (input.folder, own_path(input, &job.converted.draft), None);
            job.converted.outcome.diagnostics.retain(|diagnostic| diagnostic.code != Code::LevelChanged);
        }
        Ok(job)
    }

    fn existing(&self, job: &Job) -> Existing {
        let folder = &self.folders[job.folder];
        if folder.existed { files::read_if_present(&folder.root.join(&job.relative)) } else { Ok(None) }
    }

    /// Gives a job its path and name, or adds it to `waiting`.
    fn place<'i>(
        &mut self,
        mut job: Job<'i>,
        round: usize,
        waiting: &mut Vec<usize>,
    ) -> Result<Option<Job<'i>>, Box<Outcome>> {
        let (draft, folder) = (&job.converted.draft, &mut self.folders[job.folder]);
        let twin = folder.round_of_twin(&job.relative, draft).filter(|_| draft.route == Route::Back);
        let is_done =
            matches!(&job.existing, Some(Ok(Some(text))) if *text == draft.text) && !folder.is_claimed(&job.relative);
        let is_name_taken =
            |folder: &Folder| draft.route == Route::Forward && folder.is_name_taken(draft, &job.relative);
        let is_second = round == 0 && (job.may_be_copy() || draft.old_name.is_some() || is_name_taken(folder));
        if is_second || (twin == Some(round) && round + 1 < ROUNDS) {
            waiting.push(job.index);
            return Ok(None);
        }
        if twin.is_some_and(|earlier| earlier < round) {
            // Two conversions of one original take turns at it, and the second finds what the first left.
            job.existing = Some(files::read_if_present(&folder.root.join(&job.relative)));
        } else if !is_done {
            let relative = folder.path_for(draft, &job.relative, &own_path(job.input, draft));
            if relative != job.relative {
                (job.relative, job.existing) = (relative, None);
            }
        }
        if draft.route == Route::Forward && folder.is_name_taken(draft, &job.relative) {
            let name = folder.free_name(&draft.name, &job.relative);
            job.converted = job.input.convert(self.converter, self.policy, Some(&name))?;
        }
        folder.claim(&job.relative, &job.converted.draft, round);
        Ok(Some(job))
    }

    fn settle(&self, mut job: Job) -> Done {
        let existing = job.existing.take().unwrap_or_else(|| self.existing(&job));
        let (Converted { source, mut draft, outcome }, folder) = (job.converted, &self.folders[job.folder]);
        if draft.route == Route::Back && draft.origin.place.path() != Some(&job.relative) {
            draft.origin.place = Place::new(folder.level, &job.relative);
        }
        let path = folder.root.join(job.relative);
        let change = Change {
            converter: self.converter,
            policy: self.policy,
            folder,
            input: job.input,
            source: &source,
            draft: &draft,
            path: &path,
        };
        let outcome = change.settle(existing, outcome);
        Done { index: job.index, folder: Some(job.folder), outcome: Outcome { destination: Some(path), ..outcome } }
    }

    /// Warns of names that a folder has twice, and returns an outcome for each result whose source is gone.
    fn survey(&self, inputs: &[Input], done: &mut [Done]) -> Vec<Outcome> {
        let relatives = inputs.iter().map(|input| &input.relative).chain(&self.passed_over);
        let sources: HashSet<_> = relatives.map(PathBuf::as_path).collect();
        let mut orphans = Vec::new();
        for (index, folder) in self.folders.iter().enumerate() {
            let residents = folder.unclaimed();
            let own =
                done.iter_mut().filter(|done| done.folder == Some(index) && done.outcome.status != Status::Failed);
            warn_of_duplicates(self.converter.to, folder, &residents, own.map(|done| &mut done.outcome).collect());
            if let Some(complete) = &self.complete_for {
                orphans.extend(residents.iter().filter_map(|resident| complete.orphan(folder, resident, &sources)));
            }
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

/// The input's own path, as one that hosts load.
fn own_path(input: &Input, draft: &Draft) -> PathBuf {
    if input.relative.as_os_str().is_empty() {
        return format!("{}.md", name::slug(&draft.name).chars().take(50).collect::<String>()).into();
    }
    if input.relative.extension().is_some_and(|extension| extension == "md") {
        input.relative.clone()
    } else {
        input.relative.with_extension("md")
    }
}
