//! The hosts' folders of one kind of file, and what those files say of where they came from.

use std::path::{Path, PathBuf};

use super::paths::is_usual_path;
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::Diagnostic;
use crate::discover::HostFolder;
use crate::disk::Disk;
use crate::files::{Found, Problem, real_path};
use crate::host::{FileKind, Host, Level};
use crate::parallel;
use crate::record::{Origin, Recorded, Sum, derived, markers};

/// One host's folder of agents, commands, skills or rules.
#[derive(Clone)]
pub(crate) struct Shelf<'h> {
    pub host: Host<'h>,
    pub root: PathBuf,
    /// There is none for a folder that the user named.
    pub level: Option<Level>,
}

/// Shelves that stand side by side. A shelf and a file are known by their indexes here.
pub(crate) struct Shelves<'h> {
    pub shelves: Vec<Shelf<'h>>,
    pub files: Vec<ShelvedFile>,
    /// For each shelf, what lies there and gave no file.
    pub problems: Vec<Vec<Problem>>,
    by_path: HashMap<(usize, PathBuf), usize>,
}

pub(crate) struct ShelvedFile {
    pub shelf: usize,
    pub relative: PathBuf,
    pub sum: Sum,
    /// An original has none.
    pub origin: Option<Origin>,
    /// Whether it has edits that its original lacks.
    pub is_ahead: bool,
    /// Whether it is an adopted copy, which has its own path and may have differences of its own.
    pub is_apart: bool,
    /// Why nothing can be done with it. Its origin may still be known.
    pub fault: Option<Diagnostic>,
}

/// What a file is to the others. A number is the index of its original.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    Original,
    /// The one result of that original on its shelf.
    ResultOf(usize),
    /// A new agent that was made from a result of that original.
    CopyOf(usize),
    /// Its original's shelf is here, and the original is not on it.
    Orphan,
    /// It came from a host, a level or a project that is not here.
    Stranger,
}

impl Tie {
    /// That of a result.
    pub fn original(self) -> Option<usize> {
        if let Self::ResultOf(original) = self { Some(original) } else { None }
    }
}

impl<'h> Shelf<'h> {
    /// There is none if the host has no such kind of file.
    pub fn of(folder: &HostFolder<'h>, kind: FileKind) -> Option<Self> {
        let host = folder.host.for_kind(kind)?;
        Some(Self { host, root: host.schema.layout.folder_in(&folder.path), level: Some(folder.level) })
    }

    /// The ids of the hosts whose folders at this level its files came from.
    pub fn origins(&self) -> HashSet<String> {
        let files = Shelves::scan(vec![self.clone()], &Disk::default()).files;
        let origins = files.into_iter().filter_map(|file| file.origin);
        origins.filter(|origin| origin.place.level == self.level).map(|origin| origin.host).collect()
    }

    /// The folder above its host's own.
    pub fn project(&self) -> Option<&Path> {
        self.root.ancestors().nth(1 + Path::new(&self.host.schema.layout.folder).iter().count())
    }
}

impl<'h> Shelves<'h> {
    pub(super) fn scan(shelves: Vec<Shelf<'h>>, disk: &Disk) -> Self {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for (index, shelf) in shelves.iter().enumerate() {
            let walk = disk.walk(shelf.host, &shelf.root);
            let read = parallel::map(walk.files, |found| ShelvedFile::read(shelf.host, index, found, disk));
            files.extend(read.into_iter().flatten());
            problems.push(walk.problems);
        }
        let by_path =
            files.iter().enumerate().map(|(index, file)| ((file.shelf, file.relative.clone()), index)).collect();
        Self { shelves, files, problems, by_path }
    }

    pub fn path(&self, file: usize) -> PathBuf {
        self.shelf_of(file).root.join(&self.files[file].relative)
    }

    pub fn found(&self, file: usize) -> Found {
        Found { path: self.path(file), relative: self.files[file].relative.clone() }
    }

    pub fn shelf_of(&self, file: usize) -> &Shelf<'h> {
        &self.shelves[self.files[file].shelf]
    }

    pub fn host(&self, file: usize) -> Host<'h> {
        self.shelf_of(file).host
    }

    pub fn read(&self, file: usize, disk: &Disk) -> Result<String, Diagnostic> {
        disk.read_item(self.host(file), &self.path(file))
    }

    pub fn at(&self, shelf: usize, relative: &Path) -> Option<usize> {
        self.by_path.get(&(shelf, relative.to_owned())).copied()
    }

    pub fn files_on(&self, shelf: usize) -> impl Iterator<Item = usize> {
        (0..self.files.len()).filter(move |&file| self.files[file].shelf == shelf)
    }

    /// Whether it is only a link to a command, a skill or a rule on another shelf. People set that up on purpose.
    pub fn is_link_to_other(&self, file: usize) -> bool {
        let rank = |file: usize| {
            let (path, depth) = (self.path(file), self.files[file].relative.iter().count());
            (path.ancestors().take(depth + 1).any(Path::is_symlink), self.files[file].shelf)
        };
        let is_same = |other: &usize| {
            self.files[*other].sum == self.files[file].sum
                && real_path(&self.path(*other)) == real_path(&self.path(file))
        };
        self.host(file).schema.kind != FileKind::Agent
            && self.at_same_path(file).filter(is_same).any(|other| rank(other) < rank(file))
    }

    /// The files on other shelves that lie where this one does on its own.
    pub fn at_same_path(&self, file: usize) -> impl Iterator<Item = usize> {
        let others = (0..self.shelves.len()).filter_map(move |shelf| self.at(shelf, &self.files[file].relative));
        others.filter(move |&other| other != file)
    }

    /// Notes that a file has been moved on its shelf.
    pub fn relocate(&mut self, index: usize, relative: PathBuf) {
        let file = &mut self.files[index];
        self.by_path.remove(&(file.shelf, std::mem::replace(&mut file.relative, relative.clone())));
        self.by_path.insert((file.shelf, relative), index);
    }

    /// Whether a result lies where a conversion would put it, for an original at `relative`.
    pub fn lies_as_usual(&self, result: usize, original: usize, relative: &Path) -> bool {
        is_usual_path((self.host(original), relative), (self.host(result), &self.files[result].relative))
    }

    /// Whether the result was made from another text than the original has now.
    pub(super) fn is_outdated(&self, result: usize, original: usize) -> bool {
        self.files[result].origin.as_ref().is_some_and(|origin| origin.sum != self.files[original].sum)
    }

    /// The shelves on which a result's original would be.
    pub(super) fn homes(&self, origin: &Origin) -> impl Iterator<Item = usize> {
        let is_home = |shelf: &Shelf| {
            shelf.host.id() == origin.host
                && shelf.level.is_some()
                && origin.place.level.is_none_or(|level| Some(level) == shelf.level)
        };
        (0..self.shelves.len()).filter(move |&index| is_home(&self.shelves[index]))
    }

    /// The shelf and the path at which a result's record has its original.
    pub(super) fn recorded_home(&self, result: usize) -> Option<(usize, PathBuf)> {
        let origin = self.files[result].origin.as_ref()?;
        Some((self.homes(origin).next()?, origin.place.path()?.to_owned()))
    }
}

impl ShelvedFile {
    /// None for a file that agentconv has made to go with another.
    fn read(host: Host, shelf: usize, Found { path, relative }: Found, disk: &Disk) -> Option<Self> {
        let (text, mut fault) = match disk.read_item(host, &path) {
            Ok(text) if derived::is_marked(&text) => return None,
            Ok(text) => {
                let fault = markers::check(&text).err().map(|error| error.positioned_in(&text));
                (text, fault)
            }
            Err(error) => (String::new(), Some(error)),
        };
        let recorded = Recorded::find(&text).unwrap_or_else(|damage| {
            fault.get_or_insert(damage.positioned_in(&text));
            None
        });
        let is_ahead = recorded.as_ref().is_some_and(Recorded::is_ahead);
        let is_apart = recorded.as_ref().is_some_and(|it| it.record.own().is_some());
        let origin = recorded.map(|recorded| recorded.record.origin).filter(|origin| origin.host != host.id());
        Some(Self { shelf, relative, sum: Sum::of(&text), origin, is_ahead, is_apart, fault })
    }
}
