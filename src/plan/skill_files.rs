//! The other files in a skill's folder, which are copied wherever the skill goes.
//!
//! They cannot hold a record, so a checksum file in the result's folder tells which side has edited one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::bundle::{Bundle, BundledFile, Leftovers};
use super::checksums::{COPIES_FILE, Checksums};
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::{git, not_walked, real_path, with_slashes, write};
use crate::host::Host;
use crate::record::{Recorded, Sum};

/// What tools leave behind in a folder.
const LITTER: [&str; 4] = [".git", "__pycache__", ".DS_Store", COPIES_FILE];

pub(crate) struct SkillFiles<'s> {
    pub policy: &'s Policy,
    pub prunes: bool,
    /// Whether the edits in a result's folder go home before the original's go out.
    pub goes_both_ways: bool,
}

impl SkillFiles<'_> {
    /// Brings the files along for each of the `outcomes` of skills, and returns what became of them.
    pub fn follow(&self, outcomes: &[Outcome]) -> Vec<Outcome> {
        let follow = |outcome: &Outcome| {
            let destination = outcome.destination.as_deref().filter(|_| !outcome.has_failed())?;
            let is_result = |text: String| Recorded::find(&text).is_ok_and(|recorded| recorded.is_some());
            match outcome.status {
                Status::Removed => Some(self.prune(destination)),
                // Only a conversion has a name. The others tell of a move or of a record.
                _ if outcome.name.is_none() => None,
                status if self.policy.disk.read(&outcome.source).is_ok_and(is_result) => {
                    let is_new = status == Status::Created;
                    (is_new || !self.goes_both_ways).then(|| self.carry_home(&outcome.source, destination, is_new))
                }
                _ => Some(self.carry_out(&outcome.source, destination)),
            }
        };
        outcomes.iter().filter_map(follow).flatten().collect()
    }

    /// From the folder of the main file `original` to that of `result`.
    fn carry_out(&self, original: &Path, result: &Path) -> Vec<Outcome> {
        let mut home = if self.goes_both_ways { self.carry_home(result, original, false) } else { Vec::new() };
        home.retain(|outcome| outcome.status != Status::Unchanged);
        let (files, mut outcomes) = files_beside(original, result);
        outcomes.extend(self.write(files, result, result, Leftovers::pruned_if(self.prunes)));
        // What could not go home, or in a preview did not, would be reported again.
        let is_behind = |outcome: &Outcome| outcome.has_failed() || outcome.drift.is_some();
        outcomes.retain(|outcome| {
            !is_behind(outcome) || home.iter().all(|it| Some(&it.source) != outcome.destination.as_ref())
        });
        home.into_iter().chain(outcomes).collect()
    }

    /// The files that are new or edited beside `result`. An original that `is_new` gets all.
    fn carry_home(&self, result: &Path, original: &Path, is_new: bool) -> Vec<Outcome> {
        let listed = Checksums::read(&result.with_file_name(COPIES_FILE)).unwrap_or_default();
        let (mut files, mut outcomes) = files_beside(result, original);
        let is_unedited = |relative: &Path, file: &BundledFile| {
            fs::read(&file.source)
                .is_ok_and(|content| listed.of(&with_slashes(relative)) == Some(Sum::of_bytes(&content)))
        };
        files.retain(|relative, file| is_new || !is_unedited(relative, file));
        outcomes.extend(self.write(files, original, result, Leftovers::Ignore));
        outcomes
    }

    fn prune(&self, result: &Path) -> Vec<Outcome> {
        let outcomes = self.write(BTreeMap::new(), result, result, Leftovers::Prune);
        if self.policy.write && outcomes.iter().all(|outcome| outcome.status == Status::Removed) {
            // There is none if the skill had no other files.
            drop(fs::remove_file(result.with_file_name(COPIES_FILE)));
            write::remove_empty_folders(write::parent(write::parent(result)), result);
        }
        outcomes
    }

    /// Puts the files beside the main file `destination`.
    fn write(
        &self,
        files: BTreeMap<PathBuf, BundledFile>,
        destination: &Path,
        result: &Path,
        leftovers: Leftovers,
    ) -> Vec<Outcome> {
        let bundle = Bundle { name: None, files, manifest: None, leftovers };
        bundle.write(write::parent(destination), &result.with_file_name(COPIES_FILE), self.policy)
    }
}

/// The files in the folder of `main` that can be copied to that of `destination`, and why the others cannot.
fn files_beside(main: &Path, destination: &Path) -> (BTreeMap<PathBuf, BundledFile<'static>>, Vec<Outcome>) {
    let (folder, mut files, mut problems) = (write::parent(main), BTreeMap::new(), Vec::new());
    let entries = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.path() != main && !write::is_backup(entry.path()) && !LITTER.iter().any(|name| entry.file_name() == *name)
    };
    let mut entries = entries.filter_entry(is_wanted);
    while let Some(entry) = entries.next().filter(|_| folder.is_dir()) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                problems
                    .push((error.path().unwrap_or(folder).to_owned(), not_walked(&error).at_most(Severity::Warning)));
                continue;
            }
        };
        let (path, relative) = (entry.path(), entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        if let Some(reason) = reason_to_stay(folder, &entry, &destination.with_file_name(relative)) {
            problems.push((
                path.to_owned(),
                Diagnostic::new(Code::PartDropped, format!("was not copied, because {reason}")),
            ));
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        } else if entry.file_type().is_file() {
            files.insert(relative.to_owned(), BundledFile::copy_of(path.to_owned(), path));
        }
    }
    (files, problems.into_iter().map(Outcome::of_problem).collect())
}

fn reason_to_stay(skill: &Path, entry: &walkdir::DirEntry, copy: &Path) -> Option<&'static str> {
    if entry.path_is_symlink() && !real_path(entry.path()).starts_with(real_path(write::parent(skill))) {
        return Some("it is a link that leads out of the folder of skills");
    }
    let is_exposed = entry.file_type().is_file() && !copy.exists() && git::would_expose(entry.path(), copy);
    is_exposed.then_some("git ignores it, and would commit the copy")
}

/// Whether `to` loads the very file at `path` already, through a link or from a folder that hosts share.
/// `root` is the folder of `to` for this kind of file.
pub(crate) fn is_shared_with(to: Host, root: &Path, relative: &Path, path: &Path) -> bool {
    let base = root.parent().and_then(Path::parent).unwrap_or(root);
    let mut folders = to.schema.layout.shared_folders.iter().map(|folder| base.join(folder)).chain([root.to_owned()]);
    folders.any(|folder| folder.join(relative).exists() && real_path(&folder.join(relative)) == real_path(path))
}
