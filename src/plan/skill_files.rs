//! The other files in a skill's folder, which are copied wherever the skill goes.
//!
//! They cannot hold a record, so a checksum file in the result's folder tells which side has edited one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use super::bundle::{Bundle, BundledFile, Leftovers};
use super::checksums::{COPIES_FILE, Checksums};
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Admission, MAX_ENTRIES, Tree, git, real_path, with_slashes, write};
use crate::host::Host;
use crate::record::{Recorded, Sum};

/// What tools leave behind in a folder.
const LITTER: [&str; 4] = [".git", "__pycache__", ".DS_Store", COPIES_FILE];

/// By their paths in the skill's folder.
type Files = BTreeMap<PathBuf, BundledFile<'static>>;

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
        let Some(files) = files else { return outcomes };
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
        let (files, mut outcomes) = files_beside(result, original);
        let Some(mut files) = files else { return outcomes };
        let is_unedited = |relative: &Path, file: &BundledFile| {
            fs::read(&file.source)
                .is_ok_and(|content| listed.of(&with_slashes(relative)) == Some(Sum::of_bytes(&content)))
        };
        files.retain(|relative, file| is_new || !is_unedited(relative, file));
        outcomes.extend(self.write(files, original, result, Leftovers::Ignore));
        outcomes
    }

    fn prune(&self, result: &Path) -> Vec<Outcome> {
        let outcomes = self.write(Files::new(), result, result, Leftovers::Prune);
        if self.policy.writes() && outcomes.iter().all(|outcome| outcome.status == Status::Removed) {
            // There is none if the skill had no other files.
            drop(fs::remove_file(result.with_file_name(COPIES_FILE)));
            write::remove_empty_folders(write::parent(write::parent(result)), result);
        }
        outcomes
    }

    /// Puts the files beside the main file `destination`.
    fn write(&self, files: Files, destination: &Path, result: &Path, leftovers: Leftovers) -> Vec<Outcome> {
        let bundle = Bundle { name: None, files, manifest: None, leftovers };
        bundle.write(write::parent(destination), &result.with_file_name(COPIES_FILE), self.policy)
    }
}

/// The files in the folder of `main` that can be copied to that of `destination`, and why the others cannot.
/// A folder that is too large to be seen whole gives none, lest the rest pass for deleted.
fn files_beside(main: &Path, destination: &Path) -> (Option<Files>, Vec<Outcome>) {
    let folder = write::parent(main);
    if !folder.is_dir() {
        return (Some(Files::new()), Vec::new());
    }
    let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
    let admit = |entry: &DirEntry| {
        let path = entry.path();
        if entry.depth() == 0 {
            Admission::Take
        } else if path == main || write::is_backup(path) || LITTER.iter().any(|name| entry.file_name() == *name) {
            Admission::PassOver
        } else {
            reason_to_stay(folder, entry, &destination.with_file_name(relative(path))).map_or(
                Admission::Take,
                |reason| {
                    Admission::Refuse(Diagnostic::new(Code::PartDropped, format!("was not copied, because {reason}")))
                },
            )
        }
    };
    let Tree { files, problems, is_cut_short } = Tree::below(folder, admit);
    let mut outcomes: Vec<_> = problems.into_iter().map(Outcome::of_problem).collect();
    if is_cut_short {
        let message = format!("has more than {MAX_ENTRIES} files, so none of them was copied");
        outcomes.push(Outcome::of_problem((folder.to_owned(), Diagnostic::new(Code::TooLarge, message))));
        return (None, outcomes);
    }
    let files = files.into_iter().map(|path| (relative(&path), BundledFile::copy_of(path.clone(), &path)));
    (Some(files.collect()), outcomes)
}

fn reason_to_stay(skill: &Path, entry: &DirEntry, copy: &Path) -> Option<&'static str> {
    if entry.path_is_symlink() && !real_path(entry.path()).starts_with(real_path(write::parent(skill))) {
        return Some("it is a link that leads out of the folder of skills");
    }
    // Git takes a path that is not there for a folder only if it ends in a slash.
    let copy = if entry.file_type().is_dir() { &copy.join("") } else { copy };
    (!copy.exists() && git::would_expose(entry.path(), copy)).then_some("git ignores it, and would commit the copy")
}

/// Whether `to` loads the very file at `path` already, through a link or from a folder that hosts share.
/// `root` is the folder of `to` for this kind of file.
pub(crate) fn is_shared_with(to: Host, root: &Path, relative: &Path, path: &Path) -> bool {
    let base = root.parent().and_then(Path::parent).unwrap_or(root);
    let mut folders = to.schema.layout.shared_folders.iter().map(|folder| base.join(folder)).chain([root.to_owned()]);
    folders.any(|folder| folder.join(relative).exists() && real_path(&folder.join(relative)) == real_path(path))
}
