//! The context files that the sources have for one target.

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, listed};
use crate::discover::{ContextFiles, Page};
use crate::files::parent;
use crate::host::{FileKind, Level};
use crate::pairing::Shelf;
use crate::plan::copies::is_copy;
use crate::plan::outcome::Outcome;
use crate::plan::run_context::RunContext;
use crate::read::Reading;
use crate::record::Recorded;
use crate::role::Role;

pub(super) struct Offer<'o> {
    pub sources: &'o [ContextFiles<'o>],
    target: &'o ContextFiles<'o>,
    /// No two of them have the same text.
    pub shared: Vec<Offered<'o>>,
    pub private: Vec<Offered<'o>>,
}

#[derive(Clone)]
pub(super) struct Offered<'o> {
    pub page: Page,
    pub from: &'o ContextFiles<'o>,
    /// What its own host loads along with it.
    pub imported: Vec<Page>,
    /// Whether it is a rule, for a target that has none.
    pub is_rule: bool,
}

impl<'o> Offered<'o> {
    pub fn new(from: &'o ContextFiles<'o>, page: Page) -> Self {
        Self { imported: from.imported_pages(&page), page, from, is_rule: false }
    }

    /// Whether it does more than import files that `is_known` takes, by their paths as it states them.
    pub fn has_own_words(&self, is_known: impl Fn(&str) -> bool) -> bool {
        let imports_others = |path: &str| is_passed_on(self.from, &parent(&self.page.path).join(path));
        let mut words = self.page.text.trim_start_matches('\u{feff}').split_whitespace();
        words.any(|word| !self.from.imported_by(word).is_some_and(|path| is_known(path) || imports_others(path)))
    }
}

/// Rules and the originals of our copies go from their own host to each other one, so a third host's mention counts for nothing.
pub(super) fn is_passed_on(files: &ContextFiles, path: &Path) -> bool {
    is_rule(files, path) || (files.folder.level == Level::User && is_copy(files.disk, path))
}

pub(super) fn is_rule(files: &ContextFiles, path: &Path) -> bool {
    files.folder.host.hosts.other_kind_at(path).is_some_and(|(host, _)| host.schema.kind == FileKind::Rule)
}

impl<'o> Offer<'o> {
    pub fn of(sources: &'o [ContextFiles<'o>], target: &'o ContextFiles<'o>, context: &RunContext) -> Self {
        let mut offer = Self { sources, target, shared: Vec::new(), private: Vec::new() };
        // A file that one host only lists may be another's own.
        for from in sources {
            from.usual_pages().into_iter().for_each(|page| offer.add(Offered::new(from, page)));
        }
        for from in sources {
            let pages = from.loaded_pages().into_iter().filter(|page| !is_passed_on(from, &page.path));
            pages.for_each(|page| offer.add(Offered::new(from, page)));
            if from.folder.level == Level::Project {
                offer.private.extend(from.pages(&from.layout.private).into_iter().map(|page| Offered::new(from, page)));
            }
        }
        for from in sources.iter().filter(|_| target.folder.host.for_kind(FileKind::Rule).is_none()) {
            let Some(Shelf { host, root, .. }) = Shelf::of(from.folder, FileKind::Rule) else { continue };
            let pages = context.disk.walk(host, &root).files.into_iter().filter_map(|found| from.page(&found.path));
            // In a sync, the original of a result is on offer itself.
            for page in pages.filter(|page| !context.is_sync || matches!(Recorded::find(&page.text), Ok(None))) {
                offer.add(Offered { is_rule: true, ..Offered::new(from, page) });
            }
        }
        offer
    }

    fn add(&mut self, offered: Offered<'o>) {
        if self.shared.iter().all(|known| known.page.text != offered.page.text) {
            self.shared.push(offered);
        }
    }

    /// On what the target gets otherwise than the sources do, however it takes the files.
    pub fn warnings(&self, context: &RunContext) -> Vec<Outcome> {
        let (to, mut warnings) = (self.target.folder.host, Vec::new());
        for Offered { page, .. } in self.private.iter().filter(|_| self.target.layout.private.is_empty()) {
            let message = format!("{to} has no private context file for a project, so it does not see this one");
            warnings.push((page.path.clone(), Diagnostic::new(Code::KeptPrivate, message)));
        }
        for Offered { page, from, .. } in self.shared.iter().filter(|offered| offered.is_rule) {
            let reading =
                from.folder.host.for_kind(FileKind::Rule).and_then(|host| Reading::new(host, &page.text).ok());
            if reading.is_some_and(|reading| reading.item.has(&Role::Plain("paths".to_owned()))) {
                let message = format!("{to} has no rules for some paths only, so it always loads this one");
                warnings.push((page.path.clone(), Diagnostic::new(Code::PartChanged, message).about("paths")));
            }
        }
        let warnings = warnings.into_iter().map(Outcome::of_problem);
        warnings.chain(self.sources.iter().filter_map(|source| self.in_subfolders(source, context))).collect()
    }

    fn in_subfolders(&self, source: &ContextFiles, context: &RunContext) -> Option<Outcome> {
        let (from, to, layout, name) =
            (source.folder, self.target.folder.host, self.target.layout, source.shared.first()?);
        let is_read = layout.in_subfolders && self.target.shared.iter().chain(&layout.fallback).any(|own| own == name);
        if from.level != Level::Project || !source.layout.in_subfolders || is_read {
            return None;
        }
        let mut files = context.disk.tracked_files_named(parent(&from.path), name);
        files.retain(|file| {
            !source.shared.iter().any(|top| file == Path::new(top)) && !context.disk.excludes(&from.base.join(file))
        });
        let names = listed(files.iter().map(|file| file.display()), "and");
        let message = match layout.in_subfolders {
            true => format!("{to} looks for other names in subfolders, so it misses {names}"),
            false => format!("{to} does not load context from subfolders, so it misses {names}"),
        };
        let advice =
            if from.host.for_kind(FileKind::Rule).is_some() { "; a rule with `paths` works in both hosts" } else { "" };
        Some(Outcome::of_problem((
            from.base.join(files.first()?),
            Diagnostic::new(Code::PartDropped, message + advice),
        )))
    }
}
