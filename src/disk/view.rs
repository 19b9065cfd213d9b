//! Reading the files, as the steps of one run see them.
//!
//! A preview writes nothing, and yet a later step has to see what an earlier one would have written.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use xxhash_rust::xxh3::xxh3_64;

use super::content::Content;
use super::exclusions::Exclusions;
use super::head_start::HeadStart;
use super::inline_file::InlineFile;
use super::journal::Journal;
use super::new_folder::NewFolders;
use super::privacy::{Location, Locations};
use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::MAX_BYTES;
use crate::files::{self, Found, Walk, lexically_absolute, parent};
use crate::host::Host;
use crate::parallel::lock;

/// What each path holds that a run has changed, or none for one that is gone.
pub(crate) type Changes = HashMap<PathBuf, Option<Content>>;

#[derive(Default)]
pub(crate) struct Disk {
    is_real: bool,
    /// The working directory, which is asked for only once.
    pub(super) directory: PathBuf,
    exclusions: Exclusions,
    /// Only a run of several steps keeps them, since they grow with the files.
    changes: Option<Mutex<Changes>>,
    /// By their absolute paths.
    inline: HashMap<PathBuf, InlineFile>,
    /// What the run has made of those.
    pub(super) inline_changes: Mutex<HashMap<PathBuf, Content>>,
    /// The Markdown forms of TOML files, by their paths and the hashes of their texts.
    opened: Mutex<HashMap<(PathBuf, u64), String>>,
    pub(super) new_folders: NewFolders,
    pub(super) locations: Locations,
    pub(super) journal: Option<Journal>,
    /// The folders that have been cleared of an earlier run's temporary files.
    pub(super) swept: Mutex<HashSet<PathBuf>>,
}

impl Disk {
    pub fn new(is_real: bool) -> Self {
        Self { is_real, directory: std::env::current_dir().unwrap_or_default(), ..Self::default() }
    }

    pub fn excluding(self, exclusions: Exclusions) -> Self {
        Self { exclusions, ..self }
    }

    /// Keeps a journal in this folder, if the run writes anything.
    pub fn with_journal(self, folder: Option<PathBuf>) -> Self {
        Self { journal: folder.map(Journal::new), ..self }
    }

    pub fn with_inline_files(mut self, files: &[InlineFile]) -> Self {
        self.inline = files.iter().map(|file| (self.absolute(&file.path), file.clone())).collect();
        self
    }

    pub(super) fn inline_at(&self, path: &Path) -> Option<&InlineFile> {
        if self.inline.is_empty() { None } else { self.inline.get(&self.absolute(path)) }
    }

    /// Their paths, as they are spelled from `root`.
    pub fn inline_below(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.inline.keys().filter_map(move |path| Some(root.join(path.strip_prefix(self.absolute(root)).ok()?)))
    }

    /// Whether the run changes files, and is no preview.
    pub fn is_real(&self) -> bool {
        self.is_real
    }

    pub fn with_head_start(self, HeadStart(locations): HeadStart) -> Self {
        Self { locations, ..self }
    }

    pub fn keep_changes(&mut self) {
        self.changes = Some(Mutex::default());
    }

    pub fn take_changes(&self) -> Changes {
        self.changes.as_ref().map(|changes| std::mem::take(&mut *lock(changes))).unwrap_or_default()
    }

    pub(super) fn remember(&self, path: &Path, content: Option<&Content>) {
        let Some(changes) = &self.changes else { return };
        // What was really written can be read from its file.
        let kept = |content: &Content| match self.is_real {
            true => Content::OfFile { path: path.to_owned(), hash: content.hash() },
            false => content.clone(),
        };
        lock(changes).insert(path.to_owned(), content.map(kept));
    }

    /// The changes that the real files do not show.
    fn pretended(&self) -> Option<MutexGuard<'_, Changes>> {
        if self.is_real { None } else { self.changes.as_ref().map(lock) }
    }

    fn pretended_at(&self, path: &Path) -> Option<Option<Content>> {
        match self.inline_at(path) {
            Some(file) => {
                Some(Some(lock(&self.inline_changes).get(&file.path).cloned().unwrap_or(file.text.as_str().into())))
            }
            None if files::is_impossible(path) => Some(None),
            None => self.pretended()?.get(path).cloned(),
        }
    }

    pub fn has_pretended_changes(&self) -> bool {
        !self.inline.is_empty() || self.pretended().is_some_and(|changes| !changes.is_empty())
    }

    /// Brings the `paths` that were found below `root` up to what a preview would have done there.
    pub fn update_listing(&self, root: &Path, paths: &mut Vec<PathBuf>) {
        if !self.has_pretended_changes() {
            return;
        }
        if let Some(changes) = self.pretended() {
            paths.retain(|path| !changes.contains_key(path));
            let present = changes.iter().filter(|(path, content)| content.is_some() && path.starts_with(root));
            paths.extend(present.map(|(path, _)| path.clone()));
        }
        paths.extend(self.inline_below(root));
        paths.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        paths.dedup();
    }

    pub(super) fn absolute(&self, path: &Path) -> PathBuf {
        lexically_absolute(&self.directory, path)
    }

    pub(super) fn locate(&self, path: &Path) -> Location {
        self.locations.of(&self.absolute(path))
    }

    /// Whether the configuration says that the file is neither to be read nor written.
    pub fn excludes(&self, path: &Path) -> bool {
        !self.exclusions.is_empty() && self.exclusions.cover(&self.absolute(path))
    }

    /// Whether git would commit text from `source` in `destination`, though it does not commit the source.
    pub fn would_expose(&self, source: &Path, destination: &Path) -> bool {
        self.is_private_beside(source, destination).unwrap_or(true)
    }

    /// The same, and none if git does not answer.
    pub fn is_private_beside(&self, source: &Path, destination: &Path) -> Option<bool> {
        let destination = self.locate(destination);
        Some(
            destination.repository.is_some()
                && self.locate(source).is_private_beside(&destination).ok()?
                && !destination.is_ignored().ok()?,
        )
    }

    /// Whether it is agentconv that keeps the file out of commits.
    pub fn has_own_line_for(&self, path: &Path) -> bool {
        let Location { real, repository, .. } = self.locate(path);
        repository.is_some_and(|repository| repository.exclude_file.has(&real))
    }

    pub fn is_tracked(&self, path: &Path) -> bool {
        let Location { real, repository, .. } = self.locate(path);
        repository.is_some_and(|repository| matches!(repository.tracked(&real), Ok(Some(_))))
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.pretended_at(path).map_or_else(|| path.exists(), |content| content.is_some())
    }

    /// Of a file of any size and kind.
    pub fn content(&self, path: &Path) -> io::Result<Option<Content>> {
        self.pretended_at(path).map_or_else(|| Content::of_file(path), Ok)
    }

    /// The text of a file that may be absent, or of any kind.
    pub fn read_if_present(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        self.read_up_to(path, MAX_BYTES)
    }

    pub fn read_up_to(&self, path: &Path, limit: usize) -> Result<Option<String>, Diagnostic> {
        match self.pretended_at(path) {
            None => files::read_up_to(path, limit),
            Some(None) => Ok(None),
            Some(Some(Content::Text(text))) => Ok(Some(text)),
            Some(Some(Content::OfFile { path, .. })) => files::read_up_to(&path, limit),
        }
    }

    /// The text of a file that a walk has found.
    pub fn read(&self, path: &Path) -> Result<String, Diagnostic> {
        match self.pretended_at(path).flatten() {
            None => files::read(path),
            Some(Content::Text(text)) => Ok(text),
            Some(Content::OfFile { path, .. }) => files::read(&path),
        }
    }

    /// The same for an agent, a command or a skill of `host`, in the Markdown form that conversions work on.
    pub fn read_item(&self, host: Host, path: &Path) -> Result<String, Diagnostic> {
        self.opened(host, path, self.read(path)?)
    }

    /// TOML is slow to open, and a run of several steps meets each file several times.
    fn opened(&self, host: Host, path: &Path, text: String) -> Result<String, Diagnostic> {
        let layout = &host.schema.layout;
        if self.changes.is_none() || !layout.is_toml(path) {
            return layout.open(path, text);
        }
        let key = (path.to_owned(), xxh3_64(text.as_bytes()));
        if let Some(known) = lock(&self.opened).get(&key) {
            return Ok(known.clone());
        }
        layout.open(path, text).inspect(|markdown| drop(lock(&self.opened).insert(key, markdown.clone())))
    }

    pub fn read_item_if_present(&self, host: Host, path: &Path) -> Result<Option<String>, Diagnostic> {
        self.read_if_present(path)?.map(|text| self.opened(host, path, text)).transpose()
    }

    /// The files that `host` loads from `root`.
    pub fn walk(&self, host: Host, root: &Path) -> Walk {
        let layout = &host.schema.layout;
        let mut walk = match &layout.main_file {
            Some(name) => Walk::of_main_files(root, name),
            None => Walk::of(root, &layout.suffixes(), layout.subfolders),
        };
        if self.has_pretended_changes() {
            let mut paths = walk.files.drain(..).map(|found| found.path).collect();
            self.update_listing(root, &mut paths);
            let found = |path: PathBuf| Some(Found { relative: path.strip_prefix(root).ok()?.to_owned(), path });
            walk.files.extend(paths.into_iter().filter_map(found).filter(|found| layout.holds(&found.relative)));
        }
        if layout.toml_suffix.is_some() {
            self.pass_over_shadowed(host, &mut walk);
        }
        walk
    }

    /// Of two files that differ only in their endings, the host loads the usual one.
    fn pass_over_shadowed(&self, host: Host, walk: &mut Walk) {
        let layout = &host.schema.layout;
        for found in std::mem::take(&mut walk.files) {
            let winner = if layout.is_toml(&found.path) {
                layout.namesakes_of(&found.path).find(|it| self.exists(it))
            } else {
                None
            };
            match winner {
                Some(winner) => {
                    let message =
                        format!("left out, because {host} prefers {}, which has the same name", winner.display());
                    walk.problems.push((found.path, Diagnostic::new(Code::Shadowed, message)));
                }
                None => walk.files.push(found),
            }
        }
    }

    /// Where `path` leads, if it is a link that git has checked out as a file with the target's name in it.
    pub fn target_of_plain_link(&self, path: &Path) -> Option<PathBuf> {
        const LONGEST_PATH: usize = 1024;
        let Location { real: folder, repository, .. } = self.locations.of_folder(&self.absolute(parent(path)));
        let is_link = repository?.tracked(&folder.join(path.file_name()?)).map(|it| it.is_some_and(|it| it.is_link));
        if matches!(is_link, Ok(false)) || path.is_symlink() {
            return None;
        }
        let text = files::read_up_to(path, LONGEST_PATH).ok()?.filter(|it| !it.is_empty() && !it.contains('\n'))?;
        let target = parent(path).join(text);
        // Where git does not answer, it is a link if it leads somewhere.
        (is_link.is_ok() || target.exists()).then(|| self.shortened(&target))
    }

    fn shortened(&self, path: &Path) -> PathBuf {
        let absolute = self.absolute(path);
        match absolute.strip_prefix(&self.directory) {
            Ok(relative) if path.is_relative() => relative.to_owned(),
            _ => absolute,
        }
    }

    /// The files below `folder` that git tracks under this name, as paths from there.
    pub fn tracked_files_named(&self, folder: &Path, name: &str) -> Vec<PathBuf> {
        let Location { real, repository: Some(repository), .. } = self.locations.of_folder(&self.absolute(folder))
        else {
            return Vec::new();
        };
        let named = repository.tracked_paths().filter(|path| path.ends_with(name)).map(Path::new);
        let below = named.filter_map(|path| path.strip_prefix(repository.relative(&real)).ok());
        let mut files: Vec<_> = below.filter(|path| path.ends_with(name)).map(Path::to_owned).collect();
        files.sort();
        files
    }
}
