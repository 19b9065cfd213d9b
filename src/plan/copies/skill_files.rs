//! The other files in a skill's folder, which are copied wherever the skill goes.
//!
//! They take the steps that agents take: renames are followed, edits go home, and then the originals go out.

use std::path::{Path, PathBuf};

use super::bundle::{Bundle, Leftovers};
use super::checksums::{COPIES_FILE, Checksums};
use super::judging::{BundledFile, has_sum};
use super::skill_folder::{Files, files_beside};
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::Change;
use crate::files::{parent, stays_inside, with_slashes};
use crate::host::Level;
use crate::pairing::Shelf;
use crate::parallel;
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

/// Of a file in a skill's folder, as the checksum file spells them.
struct Rename {
    old: String,
    new: String,
}

impl SkillFiles<'_> {
    /// Brings the files along for each of the `outcomes` of skills, and returns what became of them.
    pub fn follow(&self, outcomes: &[Outcome]) -> Vec<Outcome> {
        let (mut done, mut outgoing) = (Vec::new(), Vec::new());
        for outcome in outcomes.iter().filter(|outcome| !outcome.has_failed()) {
            let (source, Some(destination)) = (&outcome.source, &outcome.destination) else { continue };
            if outcome.status == Status::Removed {
                done.extend(self.write(Bundle { leftovers: Leftovers::Prune, ..Bundle::default() }, destination));
                continue;
            }
            // Only a conversion has a name. The other outcomes tell of a move or of a record.
            if outcome.name.is_none() {
                continue;
            }
            if !self.is_result(source) || self.is_result(destination) {
                outgoing.push(Skill { original: source, result: destination });
            } else if outcome.status == Status::Created || !self.context.is_sync {
                done.extend(self.carry_home(Skill { original: destination, result: source }, true));
            }
        }
        if self.context.is_sync {
            done.extend(for_each_skill(&outgoing, |skill| self.carry_home(skill, false)));
        }
        // What could not go home would be reported again.
        let stuck: HashSet<_> = done.iter().filter(|it| !it.has_changed()).map(|it| it.source.clone()).collect();
        let is_repeated =
            |it: &Outcome| !it.has_changed() && it.destination.as_ref().is_some_and(|it| stuck.contains(it));
        done.extend(for_each_skill(&outgoing, |skill| self.carry_out(skill)).into_iter().filter(|it| !is_repeated(it)));
        done
    }

    /// Takes away the copies beside each of the skills that were `withdrawn`, and the empty folders below `base`.
    pub fn withdraw(&self, withdrawn: &[Outcome], base: &Path) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for Outcome { source: main, status, .. } in withdrawn {
            if *status == Status::Removed {
                let bundle = Bundle { leftovers: Leftovers::Prune, base: Some(base.to_owned()), ..Bundle::default() };
                outcomes.extend(self.write(bundle, main));
            } else if *status == Status::Updated {
                // The files of an adopted skill are its owner's, and only lose their checksums.
                let mut checksums = Checksums::read(&self.context.disk, &main.with_file_name(COPIES_FILE));
                checksums.files.clear();
                outcomes.extend(self.context.disk.commit(checksums.changes(None)).err().map(Outcome::of_problem));
            }
        }
        outcomes.iter_mut().filter(|it| it.has_changed()).for_each(|it| it.diagnostics.clear());
        outcomes
    }

    fn is_result(&self, main: &Path) -> bool {
        self.context.disk.read(main).is_ok_and(|text| matches!(Recorded::find(&text), Ok(Some(_))))
    }

    fn carry_out(&self, Skill { original, result }: Skill) -> Vec<Outcome> {
        let (files, mut outcomes) = self.files_beside(original);
        let Some(mut files) = files else { return outcomes };
        // A rename leaves one side without a file that the list has.
        let disk = &self.context.disk;
        let is_missing =
            |name: &String| !files.contains_key(Path::new(name)) || !disk.exists(&result.with_file_name(name));
        let may_have_renames = Checksums::read(disk, &result.with_file_name(COPIES_FILE)).files.keys().any(is_missing);
        if may_have_renames && !self.follow_renames([original, result], result, &mut outcomes) {
            return outcomes;
        }
        // A rename that has not gone home would be undone by a second file.
        let mut passed_over = Vec::new();
        let renames = if may_have_renames { self.renames([result, original], result) } else { Vec::new() };
        for Rename { old, new } in renames {
            files.remove(Path::new(&old));
            let message = format!(
                "kept {}, which is this file under a new name; `agentconv sync` renames this one too",
                result.with_file_name(new).display()
            );
            let kept =
                Outcome::of_problem((original.with_file_name(&old), Diagnostic::new(Code::DestinationEdited, message)));
            outcomes.push(Outcome { drift: Some(Drift::Edited), ..kept });
            passed_over.push(old);
        }
        outcomes.extend(self.write(
            Bundle { files, passed_over, leftovers: Leftovers::pruned_if(self.prunes), ..Bundle::default() },
            result,
        ));
        outcomes
    }

    /// The files that are new or edited beside the result. If it `restores`, also those that the original lacks.
    fn carry_home(&self, Skill { original, result }: Skill, restores: bool) -> Vec<Outcome> {
        let (disk, list) = (&self.context.disk, result.with_file_name(COPIES_FILE));
        let (files, mut outcomes) = self.files_beside(result);
        let Some(mut files) = files else { return outcomes };
        let is_edited = |checksums: &Checksums, relative: &Path, file: &BundledFile| {
            let content = file.sources.first().and_then(|source| disk.content(source).ok()?);
            content.is_none_or(|content| Some(Sum::from_hash(content.hash())) != checksums.sum(&with_slashes(relative)))
        };
        let checksums = Checksums::read(disk, &list);
        let is_idle = !restores && !files.iter().any(|(relative, file)| is_edited(&checksums, relative, file));
        if is_idle || !self.follow_renames([result, original], result, &mut outcomes) {
            return outcomes;
        }

        // The original has these already, under their new names.
        for Rename { old, .. } in self.renames([original, result], result) {
            files.remove(Path::new(&old));
        }
        let checksums = Checksums::read(disk, &list);
        files.retain(|relative, file| {
            let is_gone =
                checksums.sum(&with_slashes(relative)).is_some() && !disk.exists(&original.with_file_name(relative));
            if is_gone { restores } else { is_edited(&checksums, relative, file) }
        });
        let home = self.shelf_of(original).map(|shelf| parent(&shelf.root).to_owned());
        let written = Bundle { files, home, ..Bundle::default() }.write(parent(original), &list, self.context);
        // An original that is ahead is no news on this way.
        let is_news = |it: &Outcome| it.drift != Some(Drift::Edited) && (restores || it.status != Status::Unchanged);
        outcomes.extend(written.into_iter().filter(is_news));
        outcomes
    }

    /// The files beside `leader` that have new names, while their counterparts beside `follower` have the old ones.
    fn renames(&self, [leader, follower]: [&Path; 2], result: &Path) -> Vec<Rename> {
        let disk = &self.context.disk;
        let checksums = Checksums::read(disk, &result.with_file_name(COPIES_FILE));
        let is_only_beside = |name: &str, [one, other]: [&Path; 2]| {
            stays_inside(Path::new(name))
                && !disk.exists(&other.with_file_name(name))
                && disk.exists(&one.with_file_name(name))
        };
        let mut missing: Vec<_> =
            checksums.files.iter().filter(|(name, _)| is_only_beside(name, [follower, leader])).collect();
        let files = if missing.is_empty() { None } else { self.files_beside(leader).0 };
        let mut renames = Vec::new();
        for new in files.iter().flat_map(Files::keys).map(|relative| with_slashes(relative)) {
            if !checksums.files.contains_key(&new)
                && is_only_beside(&new, [leader, follower])
                && let Ok(Some(content)) = disk.content(&leader.with_file_name(&new))
                && let Some(index) = missing.iter().position(|(_, listed)| has_sum(&content, listed.sum))
            {
                renames.push(Rename { old: missing.remove(index).0.clone(), new });
            }
        }
        renames
    }

    /// Says whether all could follow. Otherwise the next step would give a file both names.
    fn follow_renames(&self, [leader, follower]: [&Path; 2], result: &Path, outcomes: &mut Vec<Outcome>) -> bool {
        let (disk, mut have_followed) = (&self.context.disk, true);
        for Rename { old, new } in self.renames([leader, follower], result) {
            let (led, from, to) =
                (leader.with_file_name(&new), follower.with_file_name(&old), follower.with_file_name(&new));
            if disk.is_private_beside(&led, &from) == Some(true) || disk.excludes(&from) || disk.excludes(&to) {
                continue;
            }
            let mut checksums = Checksums::read(disk, &result.with_file_name(COPIES_FILE));
            let listed = checksums.files.remove(&old);
            checksums.files.extend(listed.map(|listed| (new, listed)));

            let message = format!("moves to {}, as its counterpart is now {}", to.display(), led.display());
            let mut outcome = Outcome {
                source: from.clone(),
                ..Outcome::at(&to, Status::Updated, Diagnostic::new(Code::Moved, message))
            };
            let rename = Change::rename(&from, &to).made_from([&led]).within(parent(follower));
            if let Err((_, reason)) = disk.commit([vec![rename], checksums.changes(None)].concat()) {
                outcome.refuse(reason);
                have_followed = false;
            }
            outcomes.push(outcome);
        }
        have_followed
    }

    fn files_beside(&self, main: &Path) -> (Option<Files>, Vec<Outcome>) {
        match files_beside(main, self.project_of(main).as_deref(), &self.context.disk) {
            Ok((files, problems)) => (Some(files), problems.into_iter().map(Outcome::of_problem).collect()),
            Err(problem) => (None, vec![Outcome::of_problem(problem)]),
        }
    }

    fn shelf_of(&self, main: &Path) -> Option<&Shelf<'_>> {
        self.shelves.iter().copied().find(|shelf| main.starts_with(&shelf.root))
    }

    /// None for a skill of the user's.
    fn project_of(&self, main: &Path) -> Option<PathBuf> {
        let shelf = self.shelf_of(main)?;
        (shelf.level != Some(Level::User)).then(|| parent(parent(&shelf.root)).to_owned())
    }

    fn write(&self, bundle: Bundle, result: &Path) -> Vec<Outcome> {
        bundle.write(parent(result), &result.with_file_name(COPIES_FILE), self.context)
    }
}

/// Different originals go side by side, and the results of one take turns.
fn for_each_skill(skills: &[Skill], step: impl Fn(Skill) -> Vec<Outcome> + Sync) -> Vec<Outcome> {
    let mut by_original = IndexMap::<_, Vec<_>>::default();
    skills.iter().for_each(|&skill| by_original.entry(skill.original).or_default().push(skill));
    let of_original = |skills: Vec<Skill>| Vec::from_iter(skills.into_iter().flat_map(&step));
    parallel::map(by_original.into_values().collect(), of_original).into_iter().flatten().collect()
}
