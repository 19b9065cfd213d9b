//! "Private stays private": whether a change would bring text that git ignores into a file that git would commit.
//!
//! A file is private if git ignores it, or ignores a link or a nested repository on the way to it, or if a link leads
//! to it from inside a work tree to outside. Where git does not answer, every file counts as private.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::change::{Action, Change};
use super::repository::{IgnoreRule, Repository};
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::git::Refusal;
use crate::files::{parent, real_path};
use crate::parallel::lock;

/// The work trees that a run has met, and where each folder really lies.
#[derive(Default)]
pub(super) struct Locations {
    /// By their absolute paths as the run names them.
    folders: Mutex<HashMap<PathBuf, Location>>,
    /// By their roots.
    repositories: Mutex<HashMap<PathBuf, Option<Arc<Repository>>>>,
}

#[derive(Clone, Default)]
pub(super) struct Location {
    pub real: PathBuf,
    pub repository: Option<Arc<Repository>>,
    gates: Vec<Gate>,
}

/// A link or a nested repository in a work tree. What lies behind it is not that work tree's.
#[derive(Clone)]
struct Gate {
    path: PathBuf,
    repository: Arc<Repository>,
    leads_outside: bool,
}

impl Locations {
    /// `path` is absolute, and need not exist.
    pub fn of(&self, path: &Path) -> Location {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return Location { real: path.to_owned(), repository: self.repository_at(path), gates: Vec::new() };
        };
        let mut location = self.of_folder(folder);
        location.real.push(name);
        if location.real.is_symlink() {
            let target = real_path(&location.real);
            let entry = std::mem::replace(&mut location.real, target);
            if let Some(repository) = location.repository.take() {
                let leads_outside = !location.real.starts_with(&repository.root);
                location.gates.push(Gate { path: entry, repository, leads_outside });
            }
            location.repository = location.real.ancestors().skip(1).find_map(|folder| self.repository_at(folder));
        }
        location
    }

    pub fn of_folder(&self, folder: &Path) -> Location {
        if let Some(known) = lock(&self.folders).get(folder) {
            return known.clone();
        }
        let mut location = self.of(folder);
        if let Some(nested) = self.repository_at(&location.real)
            && let Some(outer) = location.repository.replace(nested)
        {
            location.gates.push(Gate { path: location.real.clone(), repository: outer, leads_outside: false });
        }
        lock(&self.folders).insert(folder.to_owned(), location.clone());
        location
    }

    fn repository_at(&self, root: &Path) -> Option<Arc<Repository>> {
        let mut repositories = lock(&self.repositories);
        repositories.entry(root.to_owned()).or_insert_with(|| Repository::at(root).map(Arc::new)).clone()
    }

    pub fn repositories(&self) -> Vec<Arc<Repository>> {
        lock(&self.repositories).values().flatten().cloned().collect()
    }
}

impl Location {
    pub fn is_ignored(&self) -> Result<bool, Refusal> {
        self.repository.as_ref().map_or(Ok(false), |repository| repository.ignores(&self.real))
    }

    /// A gate that the destination lies behind too does not set the two apart.
    pub fn is_private_beside(&self, destination: &Self) -> Result<bool, Refusal> {
        for gate in &self.gates {
            let is_shared = destination.gates.iter().any(|other| other.path == gate.path);
            if !is_shared && (gate.leads_outside || gate.repository.ignores(&gate.path)?) {
                return Ok(true);
            }
        }
        // What git keeps for itself can hold tokens, and is in no commit.
        Ok(self.real.iter().any(|part| part == ".git") || self.is_ignored()?)
    }
}

/// What it takes to make a change without a leak.
#[derive(Default)]
pub(super) struct Precautions {
    /// The real path of the file, and its work tree.
    place: Option<(PathBuf, Arc<Repository>)>,
    /// For `info/exclude`.
    lines: Vec<String>,
    /// Whether the file holds nothing private after the change.
    is_public: bool,
    pub note: Option<Diagnostic>,
}

impl Precautions {
    /// They come before the change.
    pub fn take(&self, is_real: bool) -> io::Result<()> {
        let Some((_, repository)) = &self.place else { return Ok(()) };
        self.lines.iter().try_for_each(|line| repository.exclude_file.add(line.clone(), is_real))
    }

    /// After the change, an earlier line for the file may have lost its reason.
    pub fn lift_needless(&self) {
        if let Some((path, repository)) = &self.place
            && self.is_public
        {
            repository.exclude_file.release(path);
        }
    }
}

/// The precautions for a change at `destination`, or the warning that there are none which would do.
///
/// `staged_in` is the folder that gets the temporary file, if that is not the file's own.
pub(super) fn precautions(
    change: &Change,
    destination: Location,
    sources: impl Iterator<Item = Location>,
    staged_in: Option<PathBuf>,
) -> Result<Precautions, Diagnostic> {
    let Some(repository) = destination.repository.clone() else { return Ok(Precautions::default()) };
    // A file that git has, and that stays as it is, can neither be hidden nor leak anything new.
    let is_tracked = || matches!(repository.tracked(&destination.real), Ok(Some(_)));
    if !change.acts() && is_tracked() && !repository.exclude_file.has(&destination.real) {
        return Ok(Precautions::default());
    }
    let mut sources = sources.filter(|source| !change.has_consent && source.real != destination.real);
    let secrecy = sources.find_map(|source| match source.is_private_beside(&destination) {
        Ok(false) => None,
        Ok(true) => Some(Secrecy::Known),
        Err(refusal) => Some(Secrecy::Assumed(refusal)),
    });

    let secrecy = if change.is_private { Some(Secrecy::Known) } else { secrecy };
    let (path, mut precautions) = (destination.real, Precautions::default());
    let is_hidden = change.acts() && !change.creates() && repository.ignores(&path).unwrap_or(false);
    if change.acts() && (secrecy.is_some() || is_hidden) {
        let folder = staged_in.as_deref().unwrap_or(parent(&path));
        precautions.lines.push(repository.exclude_file.line_for_temporaries(folder));
    }
    match secrecy {
        None => precautions.is_public = !change.holds_work && !change.sources.is_empty(),
        Some(secrecy) => match hiding(change, &path, &repository) {
            Hiding::Needless => {}
            Hiding::ByLine => {
                precautions.lines.push(repository.exclude_file.line_for(&path));
                precautions.note = Some(secrecy.note(&change.path));
            }
            Hiding::Impossible if change.acts() => return Err(secrecy.refusal(&change.path)),
            Hiding::Impossible => {}
        },
    }
    Ok(Precautions { place: Some((path, repository)), ..precautions })
}

/// How the file at `path` is kept out of commits.
enum Hiding {
    Needless,
    ByLine,
    Impossible,
}

fn hiding(change: &Change, path: &Path, repository: &Repository) -> Hiding {
    let has_line = repository.exclude_file.has(path);
    let (Ok(rule), Ok(tracked)) = (repository.ignore_rule(path), repository.tracked(path)) else {
        // Without git, only a file that is new is sure not to be tracked.
        let is_new = matches!(change.action, Action::Write { old: None, .. }) && !change.is_users;
        return if has_line || is_new { Hiding::ByLine } else { Hiding::Impossible };
    };
    match rule {
        _ if tracked.is_some() => Hiding::Impossible,
        IgnoreRule::Exempts => Hiding::Impossible,
        _ if has_line => Hiding::Needless,
        // The line of another work tree may go at any time.
        IgnoreRule::Ignores(pattern) if pattern == repository.exclude_file.line_for(path).as_bytes() => Hiding::ByLine,
        IgnoreRule::Ignores(_) => Hiding::Needless,
        IgnoreRule::None if change.is_users && !change.creates() => Hiding::Impossible,
        IgnoreRule::None => Hiding::ByLine,
    }
}

/// Why a source counts as private.
enum Secrecy {
    Known,
    Assumed(Refusal),
}

impl Secrecy {
    fn note(&self, path: &Path) -> Diagnostic {
        let effect = format!("a line in git's info/exclude keeps {} out of commits", path.display());
        match self {
            Self::Known => {
                Diagnostic::new(Code::MadePrivate, format!("git does not commit this file, so {effect} too"))
            }
            Self::Assumed(refusal) => {
                let message =
                    format!("git cannot tell what is private ({refusal}), so {effect}; mend that, and run again");
                Diagnostic::new(Code::KeptPrivate, message)
            }
        }
    }

    fn refusal(&self, path: &Path) -> Diagnostic {
        let path = path.display();
        let message = match self {
            Self::Known => format!("git does not commit this file and would commit {path}, so nothing goes there"),
            Self::Assumed(refusal) => {
                format!(
                    "git cannot tell what is private ({refusal}), so nothing goes to {path}; mend that, and run again"
                )
            }
        };
        Diagnostic::new(Code::KeptPrivate, message)
    }
}
