//! Letting one host read another's context files, such as `CLAUDE.md`, through a line that imports them.

use std::path::{Path, PathBuf};

use super::bundle::{Bundle, BundledFile, Leftovers};
use super::checksums::COPIES_FILE;
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::discover::HostFolder;
use crate::files::write::{parent, unwritable};
use crate::files::{git, real_path, with_slashes};
use crate::host::Level;
use crate::host::setup::ContextLayout;

pub(crate) struct ContextTransfer<'c> {
    from: (&'c HostFolder<'c>, &'c ContextLayout),
    to: (&'c HostFolder<'c>, &'c ContextLayout),
    policy: &'c Policy,
}

/// A file of the source's, and how the target comes to read it.
struct Link {
    source: PathBuf,
    text: String,
    importer: PathBuf,
    /// The line that imports it.
    line: String,
    /// Whether no import reaches the file itself, so that the line names a copy beside the importer.
    needs_copy: bool,
}

impl Link {
    /// Whether the file imports its would-be importer, and so holds only what one host gets on top of that.
    fn is_circular(&self) -> bool {
        imports(&self.text).any(|path| Path::new(path).file_name() == self.importer.file_name())
    }
}

impl<'c> ContextTransfer<'c> {
    /// There is none if a host has no such files.
    pub fn new(from: &'c HostFolder, to: &'c HostFolder, policy: &'c Policy) -> Option<Self> {
        Some(Self {
            from: (from, from.host.table.context.as_ref()?),
            to: (to, to.host.table.context.as_ref()?),
            policy,
        })
    }

    pub fn run(&self, prunes: bool) -> Vec<Outcome> {
        let (circular, links): (Vec<_>, Vec<_>) = self.links().into_iter().partition(Link::is_circular);
        let mut outcomes = self.copy(&links, prunes);
        outcomes.extend(circular.iter().map(|link| self.only_for_source(link)).chain(self.dead_imports()));
        outcomes.extend(links.iter().map(|link| self.import(link)));
        outcomes.extend(self.in_subfolders());
        outcomes
    }

    /// How many of the source's files the target does not read yet.
    pub fn pending(&self) -> usize {
        self.links()
            .iter()
            .filter(|link| !link.is_circular() && !has_line(&self.read(&link.importer).unwrap_or_default(), &link.line))
            .count()
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.policy.disk.read_if_present(path).ok()?
    }

    fn links(&self) -> Vec<Link> {
        let ((from, source), (_, target)) = (self.from, self.to);
        if from.level == Level::User {
            return self.links_between(&source.user, &target.user);
        }
        let mut shared = self.links_between(&source.project, &target.project);
        // The target reads that file by itself, until it has one of its own.
        let has_own = target.project.iter().any(|file| self.read(&self.to.0.file(file)).is_some());
        if !has_own
            && shared.iter().all(|link| target.fallback.as_ref().is_some_and(|file| link.source == from.file(file)))
        {
            shared.clear();
        }
        shared.into_iter().chain(self.links_between(&source.private, &target.private)).collect()
    }

    /// One for each of the source's `files` that says something which the target's `own` files do not.
    fn links_between(&self, files: &[String], own: &[String]) -> Vec<Link> {
        let (from, to) = (self.from.0, self.to.0);
        let own_files: Vec<_> = own.iter().map(|file| to.file(file)).map(|path| (self.read(&path), path)).collect();
        let link = |file: &String| {
            let (source, importer) = (from.file(file), own.first()?);
            let text = self.read(&source).filter(|text| has_own_words(text, own))?;
            let is_same = |(other, path): &(Option<String>, PathBuf)| {
                other.as_ref() == Some(&text) || real_path(path) == real_path(&source)
            };
            let (path, needs_copy) = self.import_path(file, importer);
            (!own_files.iter().any(is_same)).then(|| Link {
                source,
                text,
                importer: to.file(importer),
                line: format!("@{path}"),
                needs_copy,
            })
        };
        files.iter().filter_map(link).collect()
    }

    /// How the `importer` names the source's `file`, and whether that is the name of a copy.
    fn import_path(&self, file: &str, importer: &str) -> (String, bool) {
        let from = self.from.0;
        if from.level == Level::Project {
            return (format!("{}{file}", "../".repeat(importer.matches('/').count())), false);
        }
        match from.file(file).strip_prefix(&from.base) {
            Ok(below_home) if self.to.1.imports_from_home && from.base != from.path => {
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
        let bundle = Bundle { name: None, files, manifest: None, leftovers: Leftovers::pruned_if(prunes) };
        if bundle.files.is_empty() && !folder.join(COPIES_FILE).exists() {
            return Vec::new();
        }
        bundle.write(folder, &folder.join(COPIES_FILE), self.policy)
    }

    fn import(&self, link: &Link) -> Outcome {
        let (policy, path) = (self.policy, &link.importer);
        let mut diagnostics = Vec::from_iter(self.unreachable_import(link));
        let old = policy.disk.read_if_present(path).map_err(|error| diagnostics.push(error)).ok().flatten();
        if !policy.admits(&mut diagnostics) {
            return Outcome::without_result(&link.source, diagnostics);
        }
        let mut outcome =
            Outcome { destination: Some(path.clone()), ..Outcome::new(&link.source, Status::Unchanged, diagnostics) };
        let before = old.as_deref().unwrap_or_default();
        if !has_line(before, &link.line) {
            let new = with_line(before, &link.line);
            outcome.status = if old.is_some() { Status::Updated } else { Status::Created };
            outcome.diff = policy.diff((path, before), (path, &new));
            policy
                .disk
                .put(path, old.as_deref(), &new, path)
                .unwrap_or_else(|error| outcome.fail(unwritable(path, error)));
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
        let ((from, source), (to, target)) = (self.from, self.to);
        let Some(importer) = target.project.first().filter(|_| from.level == Level::Project).map(|file| to.file(file))
        else {
            return Vec::new();
        };
        let text = self.read(&importer).unwrap_or_default();
        let is_dead =
            |path: &&str| source.project.iter().any(|file| file == path) && self.read(&from.file(path)).is_none();
        let warning =
            |path| Diagnostic::new(Code::Orphan, format!("this file imports {path}, which is gone; delete that line"));
        imports(&text).filter(is_dead).map(|path| Outcome::of_problem((importer.clone(), warning(path)))).collect()
    }

    /// A warning for the first import in the file itself that the target cannot follow.
    fn unreachable_import(&self, link: &Link) -> Option<Diagnostic> {
        let is_lost = |word: &&str| match word.strip_prefix('@') {
            Some(path) if path.starts_with("~/") => {
                !self.to.1.imports_from_home && !self.to.1.user.iter().any(|own| path.ends_with(own))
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
        let ((from, source), (to, target)) = (self.from, self.to);
        let name = source
            .project
            .first()
            .filter(|_| from.level == Level::Project && source.in_subfolders && !target.in_subfolders)?;
        let mut files = git::files_named(parent(&from.path), name);
        files.retain(|file| !source.project.iter().any(|top| file == Path::new(top)));
        let message = format!(
            "{} does not load context from subfolders, so it misses {}; a rule with `paths` works in both hosts",
            to.host,
            listed(files.iter().map(|file| file.display()), "and")
        );
        Some(Outcome::of_problem((from.base.join(files.first()?), Diagnostic::new(Code::PartDropped, message))))
    }
}

/// Whether a context file does more than import some of the `others`.
fn has_own_words(text: &str, others: &[String]) -> bool {
    let is_other = |path: &str| others.iter().any(|other| Path::new(other).file_name() == Path::new(path).file_name());
    text.trim_start_matches('\u{feff}').split_whitespace().any(|word| !word.strip_prefix('@').is_some_and(is_other))
}

/// The paths that a context file imports. What stands in a code fence is only an example.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let words = text.trim_start_matches('\u{feff}').split("```").step_by(2).flat_map(str::split_whitespace);
    words.filter_map(|word| word.strip_prefix('@')).map(|path| path.trim_start_matches("./"))
}

fn has_line(text: &str, line: &str) -> bool {
    imports(text).any(|path| line.strip_prefix('@') == Some(path))
}

fn with_line(text: &str, line: &str) -> String {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = end.repeat(usize::from(!text.is_empty()) + usize::from(!text.is_empty() && !text.ends_with('\n')));
    format!("{text}{gap}{line}{end}")
}
