//! Letting one host read another's context files, such as `CLAUDE.md`, through a line that imports them.

use std::path::{Path, PathBuf};

use super::copies::{Bundle, BundledFile, COPIES_FILE, Leftovers};
use super::outcome::{Outcome, Status};
use super::run_context::RunContext;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::discover::{ContextFiles, HostFolder};
use crate::disk::Change;
use crate::document::code_fences::CodeFences;
use crate::files::{parent, real_path, with_slashes};
use crate::host::Level;

pub(crate) struct ContextTransfer<'c> {
    from: (&'c HostFolder<'c>, ContextFiles<'c>),
    to: (&'c HostFolder<'c>, ContextFiles<'c>),
    context: &'c RunContext,
}

/// A file of the source's, and how the target comes to read it.
struct Link {
    source: PathBuf,
    text: String,
    importer: PathBuf,
    /// How the importer names it.
    path: String,
    /// Whether no import reaches the file itself, so that the path names a copy beside the importer.
    needs_copy: bool,
}

impl<'c> ContextTransfer<'c> {
    /// There is none if a host has no such files, or the target no imports.
    pub fn new(from: &'c HostFolder, to: &'c HostFolder, context: &'c RunContext) -> Option<Self> {
        let files = |folder| ContextFiles::of(folder, context.environment.as_ref()?, &context.disk);
        let (source, target) = (files(from)?, files(to).filter(|it| it.layout.import.is_some())?);
        Some(Self { from: (from, source), to: (to, target), context })
    }

    pub fn run(&self, prunes: bool) -> Vec<Outcome> {
        let (circular, links): (Vec<_>, Vec<_>) = self.links().into_iter().partition(|link| self.is_circular(link));
        let mut outcomes = self.copy(&links, prunes);
        outcomes.extend(circular.iter().map(|link| self.only_for_source(link)).chain(self.dead_imports()));
        outcomes.extend(links.iter().map(|link| self.import(link)));
        outcomes.extend(self.in_subfolders());
        outcomes
    }

    /// Takes away the lines and the copies by which the target reads the source's files.
    pub fn withdraw(&self) -> Vec<Outcome> {
        let (folder, mut outcomes) = (self.to.0, Vec::new());
        for link in self.links().iter().filter(|link| !self.is_circular(link)) {
            let path = self.resolved(&link.importer);
            let Some(old) = self.read(&path) else { continue };
            let Some(new) = without_line(&old, &self.to.1.import_line(&link.path)) else { continue };
            let (change, status) = match new.is_empty() {
                true => (Change::remove(&path, old).emptying_up_to(&folder.base), Status::Removed),
                false => (Change::rewrite(&path, &old, &new), Status::Updated),
            };
            let mut outcome = Outcome { destination: Some(path.clone()), ..Outcome::new(&path, status, Vec::new()) };
            self.context.show_and_commit(change, &mut outcome);
            outcomes.push(outcome);
        }
        let list = folder.path.join(COPIES_FILE);
        if self.context.disk.exists(&list) {
            let bundle = Bundle { leftovers: Leftovers::Prune, base: Some(folder.base.clone()), ..Bundle::default() };
            outcomes.extend(bundle.write(&folder.path, &list, self.context));
        }
        outcomes
    }

    /// How many of the source's files the target does not read yet.
    pub fn pending(&self) -> usize {
        let is_read = |link: &Link| self.has_import(&self.read(&link.importer).unwrap_or_default(), link);
        self.links().iter().filter(|link| !self.is_circular(link) && !is_read(link)).count()
    }

    /// Git checks a link out as a file with its target's name, where the system has no links.
    fn resolved(&self, path: &Path) -> PathBuf {
        self.context.disk.target_of_plain_link(path).unwrap_or_else(|| path.to_owned())
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.context.disk.read_if_present(&self.resolved(path)).ok()?
    }

    /// Whether the file imports its would-be importer, and so holds only what one host gets on top of that.
    fn is_circular(&self, link: &Link) -> bool {
        self.from.1.imports(&link.text).iter().any(|path| Path::new(path).file_name() == link.importer.file_name())
    }

    fn has_import(&self, text: &str, link: &Link) -> bool {
        self.to.1.imports(text).contains(&link.path.as_str())
    }

    fn links(&self) -> Vec<Link> {
        let ((from, source), (to, target)) = (&self.from, &self.to);
        let mut links = self.links_between(&source.shared, &target.shared);
        if from.level == Level::User {
            return links;
        }
        // The target reads that file by itself, until it has one of its own.
        let has_own = target.shared.iter().any(|file| self.read(&to.file(file)).is_some());
        let is_fallback =
            |link: &Link| target.layout.fallback.as_ref().is_some_and(|file| link.source == from.file(file));
        if !has_own && links.iter().all(is_fallback) {
            links.clear();
        }
        links.extend(self.links_between(&source.layout.private, &target.layout.private));
        links
    }

    /// One for each of the source's `files` that says something which the target's `own` files do not.
    fn links_between(&self, files: &[String], own: &[String]) -> Vec<Link> {
        let (from, to, disk) = (self.from.0, self.to.0, &self.context.disk);
        let Some(importer) = own.first().filter(|importer| !disk.excludes(&to.file(importer))) else {
            return Vec::new();
        };
        let mut links = Vec::new();
        for (file, source) in files.iter().map(|file| (file, from.file(file))).filter(|(_, path)| !disk.excludes(path))
        {
            let Some(text) = self.read(&source).filter(|text| self.has_own_words(text, own)) else { continue };
            let is_same =
                |other: PathBuf| self.read(&other).as_ref() == Some(&text) || real_path(&other) == real_path(&source);
            if !own.iter().map(|file| to.file(file)).any(is_same) {
                let (path, needs_copy) = self.import_path(file, importer);
                links.push(Link { source, text, importer: to.file(importer), path, needs_copy });
            }
        }
        links
    }

    /// Whether a context file does more than import some of the `others`.
    fn has_own_words(&self, text: &str, others: &[String]) -> bool {
        let is_other =
            |path: &str| others.iter().any(|other| Path::new(other).file_name() == Path::new(path).file_name());
        let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
        words.any(|word| !self.from.1.imported_by(word).is_some_and(is_other))
    }

    /// How the `importer` names the source's `file`, and whether that is the name of a copy.
    fn import_path(&self, file: &str, importer: &str) -> (String, bool) {
        let from = self.from.0;
        if from.level == Level::Project {
            return (format!("{}{file}", "../".repeat(importer.matches('/').count())), false);
        }
        match from.file(file).strip_prefix(&from.base) {
            Ok(below_home) if self.to.1.layout.imports_from_home && from.base != from.path => {
                (format!("~/{}", with_slashes(below_home)), false)
            }
            _ => (file.to_owned(), true),
        }
    }

    fn copy(&self, links: &[Link], prunes: bool) -> Vec<Outcome> {
        let folder = &self.to.0.path;
        let copy = |link: &Link| {
            Some((link.source.file_name()?.into(), BundledFile::copy_of(link.source.clone(), &link.source)))
        };
        let files = links.iter().filter(|link| link.needs_copy).filter_map(copy).collect();
        let bundle = Bundle { files, leftovers: Leftovers::pruned_if(prunes), ..Bundle::default() };
        if bundle.files.is_empty() && !folder.join(COPIES_FILE).exists() {
            return Vec::new();
        }
        bundle.write(folder, &folder.join(COPIES_FILE), self.context)
    }

    fn import(&self, link: &Link) -> Outcome {
        let (context, path) = (self.context, &self.resolved(&link.importer));
        let mut diagnostics = Vec::from_iter(self.unreachable_import(link));
        let old = context.disk.read_if_present(path).map_err(|error| diagnostics.push(error)).ok().flatten();
        if !context.admits(&mut diagnostics) {
            return Outcome::without_result(&link.source, diagnostics);
        }
        let mut outcome =
            Outcome { destination: Some(path.clone()), ..Outcome::new(&link.source, Status::Unchanged, diagnostics) };
        let before = old.as_deref().unwrap_or_default();
        if !self.has_import(before, link) {
            let new = with_line(before, &self.to.1.import_line(&link.path));
            outcome.status = if old.is_some() { Status::Updated } else { Status::Created };
            let mut change = Change::write(path, old.map(Into::into), new).of_user();
            // A shared file must not depend on one that only one person has.
            if self.from.0.level == Level::Project {
                change = change.made_from([&link.source]);
            }
            context.show_and_commit(change, &mut outcome);
        }
        outcome
    }

    fn only_for_source(&self, link: &Link) -> Outcome {
        let (importer, to) = (link.importer.display(), self.to.0.host);
        let message = format!(
            "this file imports {importer}, so {to} does not get the rest of it; move there what both hosts should see"
        );
        Outcome::of_problem((link.source.clone(), Diagnostic::new(Code::PartDropped, message)))
    }

    /// The target's lines that import a project's file which is gone. They may be the user's own, so they stay.
    fn dead_imports(&self) -> Vec<Outcome> {
        let ((from, source), (to, target)) = (&self.from, &self.to);
        let (Some(importer), Level::Project) = (target.shared.first().map(|file| to.file(file)), from.level) else {
            return Vec::new();
        };
        let text = if self.context.disk.excludes(&importer) { None } else { self.read(&importer) };
        let mut paths = target.imports(text.as_deref().unwrap_or_default());
        paths.retain(|path| source.shared.iter().any(|file| file == path) && self.read(&from.file(path)).is_none());
        let warning =
            |path| Diagnostic::new(Code::Orphan, format!("this file imports {path}, which is gone; delete that line"));
        paths.into_iter().map(|path| Outcome::of_problem((importer.clone(), warning(path)))).collect()
    }

    /// A warning for the first import in the file itself that the target cannot follow.
    fn unreachable_import(&self, link: &Link) -> Option<Diagnostic> {
        let is_lost = |word: &&str| match self.from.1.imported_by(word) {
            Some(path) if path.starts_with("~/") => {
                !self.to.1.layout.imports_from_home && !self.to.1.layout.user.iter().any(|own| path.ends_with(own))
            }
            Some(path) => link.needs_copy && parent(&link.source).join(path).is_file(),
            None => false,
        };
        let word = link.text.split_whitespace().find(is_lost)?;
        let start = link.text.find(word)?;
        let message = format!("{} cannot follow this import, so it does not see that file", self.to.0.host);
        Some(Diagnostic::new(Code::PartChanged, message).at(start..start + word.len()).positioned_in(&link.text))
    }

    fn in_subfolders(&self) -> Option<Outcome> {
        let ((from, source), (to, target)) = (&self.from, &self.to);
        if from.level != Level::Project || !source.layout.in_subfolders || target.layout.in_subfolders {
            return None;
        }
        let mut files = self.context.disk.tracked_files_named(parent(&from.path), source.shared.first()?);
        files.retain(|file| {
            !source.shared.iter().any(|top| file == Path::new(top))
                && !self.context.disk.excludes(&from.base.join(file))
        });
        let message = format!(
            "{} does not load context from subfolders, so it misses {}; a rule with `paths` works in both hosts",
            to.host,
            listed(files.iter().map(|file| file.display()), "and")
        );
        Some(Outcome::of_problem((from.base.join(files.first()?), Diagnostic::new(Code::PartDropped, message))))
    }
}

/// `text` with a line at its end, outside any block of code.
fn with_line(text: &str, line: &str) -> String {
    let (end, mut new) = (if text.contains("\r\n") { "\r\n" } else { "\n" }, text.to_owned());
    if !text.is_empty() && !text.ends_with('\n') {
        new += end;
    }
    if let Some(fence) = CodeFences::after(text).closing() {
        new += &format!("{fence}{end}");
    }
    if !text.is_empty() {
        new += end;
    }
    new + line + end
}

/// The reverse of [`with_line`]. None if `text` has no such line below a blank one, as we write it.
fn without_line(text: &str, line: &str) -> Option<String> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let index = lines.iter().rposition(|it| it.trim_end() == line)?;
    let is_alone = lines.len() == 1;
    let has_gap = index > 0 && lines[index - 1].trim().is_empty();
    lines.drain(index - usize::from(has_gap)..=index);
    (is_alone || has_gap).then(|| lines.concat())
}
