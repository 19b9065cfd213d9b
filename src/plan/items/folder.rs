//! A destination folder, which hands out file names and agent names so that none is used twice.

use std::path::{Path, PathBuf};

use crate::collections::HashMap;
use crate::convert::{Draft, Route};
use crate::disk::Disk;
use crate::files::{Found, real_path, tells_case_apart};
use crate::host::{Host, Level};
use crate::item::name;
use crate::pairing::{Allocator, flattened, numbered};
use crate::parallel;
use crate::plan::outcome::Outcome;
use crate::read::Reading;
use crate::record::{Origin, Recorded, Sum};

pub(crate) struct Folder<'h> {
    pub root: PathBuf,
    /// The level that the folder is for the host, if a record may send a file here.
    pub level: Option<Level>,
    /// Whether a file may be created here that comes from another level.
    pub is_in_scope: bool,
    /// Of the project that the folder belongs to, if that is known.
    pub project: Option<Sum>,
    pub(super) host: Host<'h>,
    disk: &'h Disk,
    /// Whether the folder itself was there when the run began.
    pub(super) root_existed: bool,
    /// Whether there was anything to find here when the run began.
    pub(super) had_files: bool,
    paths: Allocator<Claim>,
    /// With the name that each owner had in its source.
    names: Allocator<String>,
    /// Read only when a result is not found at once.
    residents: Option<Residents>,
}

struct Claim {
    relative: PathBuf,
    name: String,
    sum: Sum,
    round: usize,
}

/// A file that is in the folder already.
#[derive(Clone)]
pub(super) struct Resident {
    pub relative: PathBuf,
    pub name: Option<String>,
    pub origin: Option<Origin>,
}

#[derive(Default)]
struct Residents {
    all: Vec<Resident>,
    by_path: HashMap<String, usize>,
    by_origin: HashMap<Option<PathBuf>, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
}

impl Residents {
    fn named(&self, identity: &str) -> impl Iterator<Item = &Resident> {
        self.by_name.get(identity).into_iter().flatten().map(|&index| &self.all[index])
    }

    fn at(&self, relative: &Path) -> Option<&Resident> {
        self.by_path.get(&folded(relative)).map(|&index| &self.all[index])
    }
}

fn folded(path: &Path) -> String {
    path.to_str().map_or_else(|| format!("{path:?}"), str::to_lowercase)
}

impl<'h> Folder<'h> {
    pub fn new(host: Host<'h>, disk: &'h Disk, root: PathBuf, level: Option<Level>) -> Self {
        let entries = root.read_dir().map(|mut entries| entries.next().is_some());
        let (root_existed, had_files) = (entries.is_ok(), entries.unwrap_or(false) || disk.has_pretended_changes());
        Self {
            root,
            level,
            is_in_scope: true,
            project: None,
            host,
            disk,
            root_existed,
            had_files,
            // Some file systems ignore case.
            paths: Allocator::new(true),
            names: Allocator::new(host.schema.names.any_case),
            residents: None,
        }
    }

    pub(super) fn is_claimed(&self, relative: &Path) -> bool {
        self.paths.owner(relative).is_some()
    }

    /// The round in which another conversion of the same original claimed the path, if one did.
    pub(super) fn round_of_sibling(&self, relative: &Path, draft: &Draft) -> Option<usize> {
        let has_same_origin = |claim: &&Claim| {
            claim.name == draft.name && (claim.sum == draft.origin.sum || draft.origin.place.level.is_some())
        };
        self.paths.owner(relative).filter(has_same_origin).map(|claim| claim.round)
    }

    pub(super) fn claim(&mut self, relative: &Path, draft: &Draft, round: usize) {
        self.paths.give(
            relative,
            Claim { relative: relative.to_owned(), name: draft.name.clone(), sum: draft.origin.sum, round },
        );
        if self.names.owner(&draft.name).is_none() {
            self.names.give(&draft.name, draft.source_name().to_owned());
        }
    }

    /// The files that no result of this run has claimed.
    pub(super) fn unclaimed(&self) -> Vec<Resident> {
        if !self.had_files {
            return Vec::new();
        }
        if let Some(residents) = &self.residents {
            return residents.all.iter().filter(|resident| !self.is_claimed(&resident.relative)).cloned().collect();
        }
        let read = |Found { path, relative }| {
            let text = self.disk.read_item(self.host, &path).unwrap_or_default();
            let name = Reading::new(self.host, &text).ok().and_then(|reading| {
                reading.actual()?.name().map(str::to_owned).or_else(|| self.host.name_at(&relative))
            });
            Resident {
                relative,
                name,
                origin: Recorded::find(&text).ok().flatten().map(|recorded| recorded.record.origin),
            }
        };
        let mut found = self.disk.walk(self.host, &self.root).files;
        found.retain(|found| !self.is_claimed(&found.relative));
        parallel::map(found, read)
    }

    pub(super) fn read_residents(&mut self) {
        if self.residents.is_none() {
            let mut residents = Residents { all: self.unclaimed(), ..Residents::default() };
            for (index, Resident { relative, name, origin }) in residents.all.iter().enumerate() {
                residents.by_path.insert(folded(relative), index);
                if let Some(origin) = origin {
                    residents.by_origin.entry(origin.place.path().map(Path::to_owned)).or_default().push(index);
                }
                if let Some(name) = name {
                    residents.by_name.entry(name::identity(self.host, name)).or_default().push(index);
                }
            }
            self.residents = Some(residents);
        }
    }

    /// The path for a result: the one that it had before, else `preferred`, else one made from `own`.
    pub(super) fn path_for(&mut self, draft: &Draft, preferred: &Path, own: &Path) -> PathBuf {
        if draft.route == Route::Forward {
            self.read_residents();
        } else if draft.origin.place.path() == Some(preferred) && self.differs_only_in_case(preferred) {
            return preferred.to_owned();
        }
        let none = Residents::default();
        let residents = self.residents.as_ref().filter(|_| draft.route == Route::Forward).unwrap_or(&none);
        let of_origin = residents
            .by_origin
            .get(&draft.origin.place.path().map(Path::to_owned))
            .into_iter()
            .flatten()
            .map(|&index| &residents.all[index]);
        let is_ours = |resident: &&Resident| {
            resident.origin.as_ref().is_some_and(|origin| origin.is_at(&draft.origin))
                && !self.is_claimed(&resident.relative)
        };
        let is_namesake = |resident: &Resident| resident.name.as_ref() == Some(&draft.name);
        let earlier =
            of_origin.filter(is_ours).filter(|resident| draft.origin.place.path().is_some() || is_namesake(resident));
        if let Some(earlier) = earlier.min_by_key(|resident| !is_namesake(resident)) {
            return earlier.relative.clone();
        }
        // Another source's result is stepped around. Someone's own file is a conflict, which they should see.
        let is_anothers = |resident: &Resident| {
            resident.origin.as_ref().is_some_and(|origin| origin.host == draft.origin.host || !is_namesake(resident))
        };
        if !self.is_claimed(preferred) && !residents.at(preferred).is_some_and(is_anothers) {
            return preferred.to_owned();
        }
        let base = if self.host.schema.layout.subfolders { own.to_owned() } else { flattened(own) };
        let layout = &self.host.schema.layout;
        self.paths.first_free(
            [base.clone()],
            |number| numbered(layout, &base, number),
            |path| residents.at(path).is_none(),
        )
    }

    /// Whether the path is claimed in another spelling. Two originals that once lay side by side may do so again.
    fn differs_only_in_case(&self, relative: &Path) -> bool {
        self.paths.owner(relative).is_some_and(|claim| claim.relative != relative) && tells_case_apart(&self.root)
    }

    /// A path near `own` that no file has.
    pub(super) fn new_path(&mut self, own: &Path) -> PathBuf {
        let (layout, disk, root) = (&self.host.schema.layout, self.disk, &self.root);
        let base = if layout.subfolders { own.to_owned() } else { flattened(own) };
        let is_free = |path: &PathBuf| !matches!(disk.read_if_present(&root.join(path)), Ok(Some(_)));
        self.paths.first_free([base.clone()], |number| numbered(layout, &base, number), is_free)
    }

    /// Whether an agent that had another name has the name of `draft`, which lies at `relative`.
    pub(super) fn is_name_taken(&self, draft: &Draft, relative: &Path) -> bool {
        let identity = name::identity(self.host, &draft.name);
        let is_other = |resident: &Resident| {
            resident.relative != relative && (draft.old_name.is_some() || resident.name.as_ref() != Some(&draft.name))
        };
        self.names.owner(&draft.name).map_or_else(
            || self.residents.iter().flat_map(|it| it.named(&identity)).any(is_other),
            |owner| owner != draft.source_name(),
        )
    }

    /// `name` with a number that makes it no other agent's than the one at `relative`.
    pub(super) fn free_name(&mut self, name: &str, relative: &Path) -> String {
        let host = self.host;
        let with_number = |number: usize| name::with_suffix(host, name, &format!("-{number}"));
        // People call an agent by its name, so it keeps the number that it has.
        let present = self.number_in_name_at(relative).map(with_number);
        let is_nobody_elses = |name: &String| {
            let identity = name::identity(host, name);
            self.residents.iter().all(|it| it.named(&identity).all(|resident| resident.relative == relative))
        };
        self.names.first_free(present, with_number, is_nobody_elses)
    }

    fn number_in_name_at(&self, relative: &Path) -> Option<usize> {
        let name = self.residents.as_ref()?.at(relative)?.name.as_ref()?;
        name.rsplit_once('-')?.1.parse().ok()
    }
}

/// A conflict if, through a link, one host would read the files that are written for the other.
pub(crate) fn refuse_shared_folder(source: &Path, destination: &Path) -> Option<Outcome> {
    let is_plainly_so = destination.starts_with(source) || source.starts_with(destination);
    if is_plainly_so || !destination.exists() || !real_path(destination).starts_with(real_path(source)) {
        return None;
    }
    let message = format!(
        "{} leads into {}, so one host would load the other's files; replace the link by a folder",
        destination.display(),
        source.display()
    );
    Some(Outcome::in_conflict(source, message))
}
