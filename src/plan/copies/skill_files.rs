//! The other files in a skill's folder, which are copied wherever the skill goes.
//!
//! They take the steps that agents take: renames are followed, edits go home, and then the originals go out.

use std::path::{Path, PathBuf};

use super::bundle::{Bundle, Leftovers};
use super::checksums::{COPIES_FILE, Checksums};
use super::judging::has_sum;
use super::skill_folder::{Files, files_beside};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::files::{parent, stays_inside, with_slashes};
use crate::host::Level;
use crate::pairing::Shelf;
use crate::plan::outcome::{Drift, Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::{Recorded, Sum};

pub(crate) struct SkillFiles<'s> {
    pub context: &'s RunContext,
    /// Those that the skills lie on.
    pub shelves: &'s [&'s Shelf<'s>],
    pub prunes: bool,
}

/// The main files of a skill in two hosts.
#[derive(Clone, Copy)]
struct Skill<'p> {
    original: &'p Path,
    result: &'p Path,
}

impl SkillFiles<'_> {
    /// Brings the files along for each of the `outcomes` of skills, and returns what became of them.
    pub fn follow(&self, outcomes: &[Outcome]) -> Vec<Outcome> {
        let (mut done, mut outgoing) = (Vec::new(), Vec::new());
        for outcome in outcomes.iter().filter(|outcome| !outcome.has_failed()) {
            let (source, Some(destination)) = (&outcome.source, &outcome.destination) else { continue };
            if outcome.status == Status::Removed {
                done.extend(self.write(Files::new(), destination, Leftovers::Prune));
            } else if outcome.name.is_none() {
                // Only a conversion has a name. The others tell of a move or of a record.
            } else if !self.is_result(source) || self.is_result(destination) {
                outgoing.push(Skill { original: source, result: destination });
            } else if outcome.status == Status::Created || !self.context.is_sync {
                done.extend(self.carry_home(Skill { original: destination, result: source }, true));
            }
        }
        if self.context.is_sync {
            done.extend(outgoing.iter().flat_map(|&skill| self.carry_home(skill, false)));
        }
        // What could not go home would be reported again.
        let stuck: HashSet<_> = done.iter().filter(|it| !it.has_changed()).map(|it| it.source.clone()).collect();
        let is_repeated =
            |it: &Outcome| !it.has_changed() && it.destination.as_ref().is_some_and(|it| stuck.contains(it));
        done.extend(outgoing.iter().flat_map(|&skill| self.carry_out(skill)).filter(|it| !is_repeated(it)));
        done
    }

    fn is_result(&self, main: &Path) -> bool {
        self.context.disk.read(main).is_ok_and(|text| matches!(Recorded::find(&text), Ok(Some(_))))
    }

    fn carry_out(&self, Skill { original, result }: Skill) -> Vec<Outcome> {
        let (files, mut outcomes) = self.files_beside(original);
        let Some(files) = files else { return outcomes };
        outcomes.extend(self.follow_renames(&files, [original, result], result));
        outcomes.extend(self.write(files, result, Leftovers::pruned_if(self.prunes)));
        outcomes
    }

    /// The files that are new or edited beside the result. If it `restores`, also those that the original lacks.
    fn carry_home(&self, Skill { original, result }: Skill, restores: bool) -> Vec<Outcome> {
        let (disk, list) = (&self.context.disk, result.with_file_name(COPIES_FILE));
        let (files, mut outcomes) = self.files_beside(result);
        let Some(mut files) = files else { return outcomes };
        outcomes.extend(self.follow_renames(&files, [result, original], result));

        let checksums = Checksums::read(disk, &list);
        files.retain(|relative, file| {
            let Some(listed) = checksums.sum(&with_slashes(relative)) else { return true };
            if !disk.exists(&original.with_file_name(relative)) {
                return restores;
            }
            let content = file.sources.first().and_then(|source| disk.content(source).ok()?);
            content.is_none_or(|content| Sum::from_hash(content.hash()) != listed)
        });
        let home = original.ancestors().nth(3).map(Path::to_owned);
        let written = Bundle { files, home, ..Bundle::default() }.write(parent(original), &list, self.context);
        // An original that is ahead is no news on this way.
        let is_news = |it: &Outcome| it.drift != Some(Drift::Edited) && (restores || it.status != Status::Unchanged);
        outcomes.extend(written.into_iter().filter(is_news));
        outcomes
    }

    /// Renames each file beside `follower` whose counterpart, among the `files` beside `leader`, has a new name.
    fn follow_renames(&self, files: &Files, [leader, follower]: [&Path; 2], result: &Path) -> Vec<Outcome> {
        let disk = &self.context.disk;
        let mut checksums = Checksums::read(disk, &result.with_file_name(COPIES_FILE));
        let is_left_behind = |name: &&String| {
            stays_inside(Path::new(name))
                && !disk.exists(&leader.with_file_name(name))
                && disk.exists(&follower.with_file_name(name))
        };
        let mut old_names: Vec<_> = checksums.files.keys().filter(is_left_behind).cloned().collect();
        let mut outcomes = Vec::new();
        for relative in files.keys() {
            let (name, led, new) =
                (with_slashes(relative), leader.with_file_name(relative), follower.with_file_name(relative));
            if old_names.is_empty() || checksums.files.contains_key(&name) || disk.exists(&new) {
                continue;
            }
            let Ok(Some(content)) = disk.content(&led) else { continue };
            let is_same = |old: &String| checksums.sum(old).is_some_and(|sum| has_sum(&content, sum));
            let Some(old_name) = old_names.iter().position(is_same).map(|index| old_names.remove(index)) else {
                continue;
            };
            let old = follower.with_file_name(&old_name);
            if disk.would_expose(&led, &old) || disk.excludes(&old) || disk.excludes(&new) {
                continue;
            }
            let message = format!("moves to {}, as its counterpart is now {}", new.display(), led.display());
            let mut outcome = Outcome {
                source: old.clone(),
                ..Outcome::at(&new, Status::Updated, Diagnostic::new(Code::Moved, message))
            };
            let mut changes = vec![Change::rename(&old, &new).within(parent(follower))];
            let listed = checksums.files.remove(&old_name);
            checksums.files.extend(listed.map(|listed| (name, listed)));
            changes.extend(checksums.changes(None));
            if let Err((_, reason)) = disk.commit(changes) {
                outcome.refuse(reason);
            }
            checksums = Checksums::read(disk, &result.with_file_name(COPIES_FILE));
            outcomes.push(outcome);
        }
        outcomes
    }

    fn files_beside(&self, main: &Path) -> (Option<Files>, Vec<Outcome>) {
        match files_beside(main, self.project_of(main).as_deref(), &self.context.disk) {
            Ok((files, problems)) => (Some(files), problems.into_iter().map(Outcome::of_problem).collect()),
            Err(problem) => (None, vec![Outcome::of_problem(problem)]),
        }
    }

    /// None for a skill of the user's.
    fn project_of(&self, main: &Path) -> Option<PathBuf> {
        let shelf = self.shelves.iter().find(|shelf| main.starts_with(&shelf.root))?;
        (shelf.level != Some(Level::User)).then(|| parent(parent(&shelf.root)).to_owned())
    }

    fn write(&self, files: Files, result: &Path, leftovers: Leftovers) -> Vec<Outcome> {
        Bundle { files, leftovers, ..Bundle::default() }.write(
            parent(result),
            &result.with_file_name(COPIES_FILE),
            self.context,
        )
    }
}
