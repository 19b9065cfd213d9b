//! A destination folder, which hands out file names and agent names so that none is used twice.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::agent::{Reading, name};
use crate::collections::HashMap;
use crate::convert::{Draft, Route};
use crate::files::{self, Found, Walk};
use crate::host::{Host, Level};
use crate::record::{Origin, Recorded, Sum};

pub(crate) struct Folder<'h> {
    pub root: PathBuf,
    /// The level that the folder is for the host, if a record may send a file here.
    pub level: Option<Level>,
    host: Host<'h>,
    /// Whether there was anything to find here when the run began.
    pub(super) existed: bool,
    /// In lower case, since some file systems ignore case.
    claimed: HashMap<String, Claim>,
    /// The source's name for each name that is given out, by [`name::identity`].
    names: HashMap<String, String>,
    /// The last number that was added to each path or name, so that many clashes stay cheap.
    numbers: HashMap<String, usize>,
    /// Read only when a result is not found at once.
    residents: Option<Residents>,
}

struct Claim {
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
    fn at(&self, relative: &Path) -> Option<&Resident> {
        self.by_path.get(&folded(relative)).map(|&index| &self.all[index])
    }
}

fn folded(path: &Path) -> String {
    path.to_str().map_or_else(|| format!("{path:?}"), str::to_lowercase)
}

impl<'h> Folder<'h> {
    pub fn new(host: Host<'h>, root: PathBuf, level: Option<Level>) -> Self {
        let existed = root.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        Self {
            root,
            level,
            host,
            existed,
            claimed: HashMap::default(),
            names: HashMap::default(),
            numbers: HashMap::default(),
            residents: None,
        }
    }

    pub(super) fn is_claimed(&self, relative: &Path) -> bool {
        self.claimed.contains_key(&folded(relative))
    }

    /// The round in which another conversion of the same original claimed the path, if one did.
    pub(super) fn round_of_twin(&self, relative: &Path, draft: &Draft) -> Option<usize> {
        let is_twin = |claim: &&Claim| {
            claim.name == draft.name && (claim.sum == draft.origin.sum || draft.origin.place.level.is_some())
        };
        self.claimed.get(&folded(relative)).filter(is_twin).map(|claim| claim.round)
    }

    pub(super) fn claim(&mut self, relative: &Path, draft: &Draft, round: usize) {
        self.claimed.insert(folded(relative), Claim { name: draft.name.clone(), sum: draft.origin.sum, round });
        self.names.entry(name::identity(self.host, &draft.name)).or_insert_with(|| draft.source_name().to_owned());
    }

    /// The files that no result of this run has claimed.
    pub(super) fn unclaimed(&self) -> Vec<Resident> {
        if !self.existed {
            return Vec::new();
        }
        if let Some(residents) = &self.residents {
            return residents.all.iter().filter(|resident| !self.is_claimed(&resident.relative)).cloned().collect();
        }
        let read = |Found { path, relative }| {
            let text = files::read(&path).unwrap_or_default();
            let name =
                Reading::new(self.host, &text).ok().and_then(|reading| Some(reading.actual()?.name()?.to_owned()));
            Resident {
                relative,
                name,
                origin: Recorded::find(&text).ok().flatten().map(|recorded| recorded.record.origin),
            }
        };
        let mut found = Walk::of(&self.root, self.host.table.files.subfolders).files;
        found.retain(|found| !self.is_claimed(&found.relative));
        super::map(found, read)
    }

    fn read_residents(&mut self) {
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
        let base = if self.host.table.files.subfolders { own.to_owned() } else { flattened(own) };
        let number = self.numbers.entry(folded(&base)).or_default();
        loop {
            *number += 1;
            let path = numbered(&base, *number);
            if !self.claimed.contains_key(&folded(&path)) && residents.at(&path).is_none() {
                return path;
            }
        }
    }

    /// Whether an agent that had another name has the name of `draft`, which lies at `relative`.
    pub(super) fn is_name_taken(&self, draft: &Draft, relative: &Path) -> bool {
        let identity = name::identity(self.host, &draft.name);
        let is_other = |resident: &Resident| {
            resident.relative != relative && (draft.old_name.is_some() || resident.name.as_ref() != Some(&draft.name))
        };
        self.names
            .get(&identity)
            .map_or_else(|| self.residents_named(&identity).any(is_other), |owner| owner != draft.source_name())
    }

    fn residents_named(&self, identity: &str) -> impl Iterator<Item = &Resident> {
        self.residents.iter().flat_map(move |residents| {
            residents.by_name.get(identity).into_iter().flatten().map(|&index| &residents.all[index])
        })
    }

    /// `name` with a number that makes it no other agent's than the one at `relative`.
    pub(super) fn free_name(&mut self, name: &str, relative: &Path) -> String {
        let with_number = |number: usize| name::with_suffix(self.host, name, &format!("-{number}"));
        let is_free = |name: &String| {
            let identity = name::identity(self.host, name);
            !self.names.contains_key(&identity)
                && self.residents_named(&identity).all(|resident| resident.relative == relative)
        };
        // People call an agent by its name, so it keeps the number that it has.
        if let Some(name) = self.number_in_name_at(relative).map(with_number).filter(is_free) {
            return name;
        }
        let key = name::identity(self.host, name);
        let mut number = self.numbers.get(&key).map_or(2, |last| last + 1);
        while !is_free(&with_number(number)) {
            number += 1;
        }
        let name = with_number(number);
        self.numbers.insert(key, number);
        name
    }

    fn number_in_name_at(&self, relative: &Path) -> Option<usize> {
        let name = self.residents.as_ref()?.at(relative)?.name.as_ref()?;
        name.rsplit_once('-')?.1.parse().ok()
    }
}

/// `a/b/c.md` as `a-b-c.md`, with as many of its folders as a file name has room for.
pub(super) fn flattened(relative: &Path) -> PathBuf {
    const ROOM: usize = 200;
    let mut parts = relative.iter().rev();
    let mut name = parts.next().unwrap_or_default().to_owned();
    for folder in parts {
        if name.len() + folder.len() < ROOM {
            name = OsString::from_iter([folder, "-".as_ref(), &name]);
        }
    }
    name.into()
}

/// `a_2.md` sorts after `a.md`, which `a-2.md` does not, and a host may load only the first of one name.
fn numbered(path: &Path, number: usize) -> PathBuf {
    let suffix = if number == 1 { ".md".to_owned() } else { format!("_{number}.md") };
    path.with_file_name(OsString::from_iter([path.file_stem().unwrap_or_default(), suffix.as_ref()]))
}
