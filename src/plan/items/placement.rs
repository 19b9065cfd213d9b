//! Choosing the folder, the path and the name of each result of a batch.

use std::path::{Path, PathBuf};

use super::delivery::Existing;
use super::folder::Folder;
use super::input::{Converted, Counterpart, Input};
use crate::convert::{Converter, Draft, Route, Source};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::has_suffix_in_any_case;
use crate::host::{Host, Level};
use crate::item::name;
use crate::pairing::{flattened, is_usual_path};
use crate::plan::outcome::Outcome;
use crate::plan::run_context::RunContext;
use crate::read::Reading;
use crate::record::Recorded;

/// An input on its way to its place.
pub(super) struct Job<'i> {
    pub index: usize,
    pub input: &'i Input<'i>,
    pub converted: Converted,
    pub folder: usize,
    /// The path below the folder, and what is there, if that has been read.
    pub relative: PathBuf,
    pub existing: Option<Existing>,
    /// Whether it is a copy of another result, and gets an original of its own.
    pub is_copy: bool,
}

pub(super) struct Placement<'a> {
    pub converter: &'a Converter<'a>,
    pub context: &'a RunContext,
    pub folders: Vec<Folder<'a>>,
}

impl Placement<'_> {
    /// Converts an input, and proposes its place. `shares_name` tells that another input has its file name.
    pub fn propose<'i>(&self, index: usize, input: &'i Input, shares_name: bool) -> Result<Job<'i>, Box<Outcome>> {
        let likely = self.likely_place(input);
        let present = likely.as_ref().and_then(|(_, existing)| existing.as_ref().ok()?.as_deref());
        let converted = input.convert_with(self.converter, self.context, Source { present, ..Source::default() })?;
        if input.counterpart == Counterpart::New && converted.draft.route != Route::Back {
            return Err(Box::new(held_back_copy(input, &converted.draft)));
        }
        let other_level = self.folder_of_other_level(input, &converted.draft);
        let relative = match &input.counterpart {
            Counterpart::At(relative) => relative.clone(),
            _ => self.preferred_path(input, &converted.draft, shares_name),
        };
        let folder = other_level.map_or(input.folder, |(folder, _)| folder);
        let mut job = Job { index, input, converted, folder, relative, existing: None, is_copy: false };
        let found = likely.filter(|(relative, _)| folder == input.folder && *relative == job.relative);
        job.existing = Some(found.map_or_else(|| self.existing(&job), |(_, existing)| existing));
        if self.is_copy(&job) {
            let relative = own_path(self.converter.to, input, &job.converted.draft);
            return Ok(Job { folder: input.folder, relative, existing: None, is_copy: true, ..job });
        }
        match other_level {
            Some((_, level)) => self.at_other_level(job, level),
            None => Ok(job),
        }
    }

    /// Where most results go, and what is there. Finding its own result there spares a conversion a third of its work.
    fn likely_place(&self, input: &Input) -> Option<(PathBuf, Existing)> {
        let folder = Some(&self.folders[input.folder]).filter(|folder| folder.had_files)?;
        let relative = match &input.counterpart {
            Counterpart::At(relative) => relative.clone(),
            _ => {
                let from = self.converter.from.or(input.host)?;
                self.converter.to.schema.layout.path_of(from.schema.layout.stem_of(&input.relative))
            }
        };
        let existing = self.context.disk.read_item_if_present(self.converter.to, &folder.root.join(&relative));
        Some((relative, existing))
    }

    /// A record may send a file to another level, but creates none where the user did not ask for it.
    fn at_other_level<'i>(&self, mut job: Job<'i>, level: Level) -> Result<Job<'i>, Box<Outcome>> {
        let (folder, project) = (&self.folders[job.folder], job.converted.draft.origin.place.project);
        let obstacle = match job.existing {
            Some(Ok(None)) if !folder.is_in_scope => Some(format!("the {level} level, which --scope leaves out")),
            Some(Ok(None)) if project.is_some_and(|project| Some(project) != folder.project) => {
                Some("another project".to_owned())
            }
            _ => None,
        };
        if let Some(place) = obstacle {
            let message =
                format!("was left alone, because it came from {place}; -o writes it to a folder of your choice");
            return Err(Box::new(Outcome::without_result(
                &job.input.path,
                vec![Diagnostic::new(Code::LevelChanged, message)],
            )));
        }
        let message = format!("goes back to the {level} level, where its record says it came from");
        job.converted.outcome.diagnostics.push(Diagnostic::new(Code::LevelChanged, message));
        Ok(job)
    }

    /// Whether someone made a new agent out of a converted file, whose original must stay.
    fn is_copy(&self, job: &Job) -> bool {
        let (to, draft, input) = (self.converter.to, &job.converted.draft, job.input);
        let has_other_name =
            |text: &String| Reading::new(to, text).is_ok_and(|there| there.item.name() != Some(&draft.name));
        let is_sibling = |path: &PathBuf| {
            let text = self
                .context
                .disk
                .read_item_if_present(input.host.unwrap_or(to), path)
                .ok()
                .flatten()
                .unwrap_or_default();
            Recorded::find(&text).is_ok_and(|found| found.is_some_and(|it| it.record.origin.is_at(&draft.origin)))
        };
        let has_sibling = || {
            let beside = input.path.with_file_name(job.relative.file_name().unwrap_or_default());
            let usual = input.root().map(|root| root.join(&job.relative));
            usual.iter().chain([&beside]).filter(|path| **path != input.path).any(is_sibling)
        };
        match input.counterpart {
            Counterpart::New => draft.route == Route::Back,
            Counterpart::At(_) => false,
            Counterpart::Unknown => {
                self.may_be_copy(job)
                    && (matches!(&job.existing, Some(Ok(Some(text))) if has_other_name(text)) || has_sibling())
            }
        }
    }

    /// Whether an edited file lies under a name that no conversion of its origin would have.
    fn may_be_copy(&self, job: &Job) -> bool {
        let (to, draft, own) = (self.converter.to, &job.converted.draft, &job.input.relative);
        let is_usual = || is_usual_path((to, &job.relative), (to.peer(&draft.from).unwrap_or(to), own));
        draft.route == Route::Back && draft.is_ahead && !own.as_os_str().is_empty() && !is_usual()
    }

    /// The folder that a file's record sends it back to, if that is at another level than its own.
    fn folder_of_other_level(&self, input: &Input, draft: &Draft) -> Option<(usize, Level)> {
        let recorded = draft.origin.place.level.filter(|_| draft.route == Route::Back)?;
        self.folders[input.folder].level.filter(|&own| own != recorded)?;
        Some((self.folders.iter().position(|folder| folder.level == Some(recorded))?, recorded))
    }

    fn preferred_path(&self, input: &Input, draft: &Draft, shares_name: bool) -> PathBuf {
        let (to, layout) = (self.converter.to, &self.converter.to.schema.layout);
        let is_loadable = |path: &&Path| {
            draft.route == Route::Back && layout.suffixes().iter().any(|suffix| has_suffix_in_any_case(path, suffix))
        };
        match draft.origin.place.path().filter(is_loadable) {
            Some(recorded) => recorded.to_owned(),
            None if layout.subfolders => lost_subfolder(to, input, draft).join(own_path(to, input, draft)),
            None if shares_name => flattened(&own_path(to, input, draft)),
            None => own_path(to, input, draft).file_name().unwrap_or_default().into(),
        }
    }

    pub fn existing(&self, job: &Job) -> Existing {
        let folder = &self.folders[job.folder];
        if folder.had_files {
            self.context.disk.read_item_if_present(self.converter.to, &folder.root.join(&job.relative))
        } else {
            Ok(None)
        }
    }

    /// Whether a job has to let others go first. Files that keep their names and paths have the first round.
    pub fn must_wait(&self, job: &Job, round: usize) -> bool {
        let is_second = || {
            job.is_copy || self.may_be_copy(job) || job.converted.draft.old_name.is_some() || self.is_name_taken(job)
        };
        (round == 0 && is_second()) || self.round_of_sibling(job) == Some(round)
    }

    fn is_name_taken(&self, job: &Job) -> bool {
        let draft = &job.converted.draft;
        draft.route == Route::Forward && self.folders[job.folder].is_name_taken(draft, &job.relative)
    }

    fn round_of_sibling(&self, job: &Job) -> Option<usize> {
        let draft = Some(&job.converted.draft).filter(|draft| draft.route == Route::Back && !job.is_copy)?;
        self.folders[job.folder].round_of_sibling(&job.relative, draft)
    }

    /// Gives a job a path and a name that no other has.
    pub fn claim<'i>(&mut self, mut job: Job<'i>, round: usize) -> Result<Job<'i>, Box<Outcome>> {
        self.choose_path(&mut job, round);
        if self.is_name_taken(&job) {
            let name = self.folders[job.folder].free_name(&job.converted.draft.name, &job.relative);
            job.converted = job.input.convert_with(
                self.converter,
                self.context,
                Source { name: Some(&name), ..Source::default() },
            )?;
        }
        self.folders[job.folder].claim(&job.relative, &job.converted.draft, round);
        Ok(job)
    }

    fn choose_path(&mut self, job: &mut Job, round: usize) {
        let follows_sibling = self.round_of_sibling(job).is_some_and(|earlier| earlier < round);
        let (draft, folder) = (&job.converted.draft, &mut self.folders[job.folder]);
        let is_there = matches!(&job.existing, Some(Ok(Some(text))) if *text == draft.text);
        if job.is_copy {
            (job.relative, job.existing) = (folder.new_path(&job.relative), None);
        } else if follows_sibling {
            // Two conversions of one original take turns at it, and the second finds what the first left.
            job.existing =
                Some(self.context.disk.read_item_if_present(self.converter.to, &folder.root.join(&job.relative)));
        } else if is_there && (draft.route == Route::Back || !folder.is_claimed(&job.relative)) {
            // Nothing will be written, so it does not matter if another's path differs only in case.
        } else if job.input.counterpart != Counterpart::Unknown {
            folder.read_residents();
        } else {
            let relative = folder.path_for(draft, &job.relative, &own_path(self.converter.to, job.input, draft));
            if relative != job.relative {
                (job.relative, job.existing) = (relative, None);
            }
        }
    }
}

/// In a third host a copy would pass for another copy, or for the first agent under a new name.
fn held_back_copy(input: &Input, draft: &Draft) -> Outcome {
    let message = format!(
        "is a copy of another result, and needs an original of its own first; `agentconv migrate --from {} --to {}` or `agentconv sync` gives it one",
        draft.from, draft.origin.host
    );
    Outcome::without_result(&input.path, vec![Diagnostic::new(Code::Orphan, message)])
}

/// The original's subfolder, for a result from a host that has none. Anywhere else it would pass for moved.
fn lost_subfolder<'d>(to: Host, input: &Input, draft: &'d Draft) -> &'d Path {
    let is_flat = to.peer(&draft.from).is_some_and(|from| !from.schema.layout.keeps_subfolders());
    let is_nested = to.peer(&draft.origin.host).is_some_and(|home| home.schema.layout.keeps_subfolders());
    let is_shelved_result = is_nested && input.level.is_some() && draft.from != draft.origin.host;
    let recorded =
        draft.origin.place.path().filter(|_| is_flat && is_shelved_result && to.schema.layout.keeps_subfolders());
    recorded.and_then(Path::parent).unwrap_or(Path::new(""))
}

/// The input's own path, as one that `to` loads.
fn own_path(to: Host, input: &Input, draft: &Draft) -> PathBuf {
    if input.relative.as_os_str().is_empty() {
        return to.schema.layout.path_of(name::file_stem(&draft.name));
    }
    to.schema.layout.path_of(to.peer(&draft.from).unwrap_or(to).schema.layout.stem_of(&input.relative))
}
