//! The lines by which a host's context file imports the others'.

use std::path::{Path, PathBuf};

use super::offer::{Offer, Offered, is_rule};
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::{ContextFiles, Page};
use crate::disk::Change;
use crate::document::code_fences::CodeFences;
use crate::document::line_end_in;
use crate::files::{lexically_absolute, parent};
use crate::host::Level;
use crate::plan::copies::{Bundle, BundledFile, COPIES_FILE, Leftovers};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;

pub(super) struct Imports<'i> {
    pub offer: &'i Offer<'i>,
    pub target: &'i ContextFiles<'i>,
    pub context: &'i RunContext,
}

/// A file of a source's, and how the target comes to read it.
struct Link<'l> {
    offered: Offered<'l>,
    importer: PathBuf,
    /// How the importer names it.
    path: String,
    /// Whether no import reaches the file itself, so that the path names a copy beside the importer.
    needs_copy: bool,
    /// Whether the importer has the line already.
    is_made: bool,
    /// Whether the file imports its would-be importer, and so holds only what one host gets on top of that.
    is_circular: bool,
}

impl<'i> Imports<'i> {
    pub fn add(&self, prunes: bool) -> Vec<Outcome> {
        let (circular, links): (Vec<_>, Vec<_>) = self.links().into_iter().partition(|link| link.is_circular);
        let mut outcomes = self.copy(&links, prunes);
        outcomes.extend(circular.iter().map(|link| self.only_for_source(link)));
        for (importer, path) in self.dead_imports().into_iter().rev() {
            let pruned = if prunes { self.take_out(&importer, std::slice::from_ref(&path)) } else { None };
            let advice = if prunes { "delete that line" } else { "--prune removes that line" };
            let warning = Diagnostic::new(Code::Orphan, format!("this file imports {path}, which is gone; {advice}"));
            outcomes.push(pruned.unwrap_or_else(|| Outcome::of_problem((importer, warning))));
        }
        outcomes.extend(links.iter().map(|link| self.import(link)));
        outcomes
    }

    pub fn withdraw(&self) -> Vec<Outcome> {
        let (folder, mut by_importer) = (self.target.folder, IndexMap::<_, Vec<_>>::default());
        let made = self.links().into_iter().filter(|link| !link.is_circular).map(|link| (link.importer, link.path));
        made.chain(self.dead_imports())
            .for_each(|(importer, path)| by_importer.entry(importer).or_default().push(path));
        let mut outcomes =
            Vec::from_iter(by_importer.iter().filter_map(|(importer, paths)| self.take_out(importer, paths)));
        let list = folder.path.join(COPIES_FILE);
        if self.context.disk.exists(&list) {
            let bundle = Bundle { leftovers: Leftovers::Prune, base: Some(folder.base.clone()), ..Bundle::default() };
            outcomes.extend(bundle.write(&folder.path, &list, self.context));
        }
        outcomes
    }

    /// Takes the imports of these `paths` out of a file, where they stand as we write them.
    fn take_out(&self, importer: &Path, paths: &[String]) -> Option<Outcome> {
        let path = self.target.resolved(importer);
        let old = self.target.page(&path)?.text;
        let mut new = old.clone();
        while let Some(shorter) = paths.iter().find_map(|it| without_line(&new, &self.target.import_line(it))) {
            new = shorter;
        }
        let (change, status) = match new.is_empty() {
            _ if new == old => return None,
            true => (Change::remove(&path, old).emptying_up_to(&self.target.folder.base), Status::Removed),
            false => (Change::rewrite(&path, &old, &new), Status::Updated),
        };
        let mut outcome = Outcome::of_change(&path, status);
        self.context.show_and_commit(change, &mut outcome);
        Some(outcome)
    }

    pub fn pending(&self) -> usize {
        self.links().iter().filter(|link| !link.is_circular && !link.is_made).count()
    }

    fn links(&self) -> Vec<Link<'i>> {
        let (target, mut offered) = (self.target, self.offer.shared.clone());
        let mut links = self.links_to(&offered, &target.shared, &target.loaded_pages());
        // The target reads its fallback only until it has a file of its own.
        let fallback = target.usual_pages().pop().filter(|_| target.pages(&target.shared).is_empty());
        if let Some(page) = fallback.filter(|_| !links.is_empty()) {
            if offered.iter().all(|known| known.page.text != page.text) {
                offered.insert(0, Offered::new(target, page));
            }
            links = self.links_to(&offered, &target.shared, &[]);
        }
        let private = &target.layout.private;
        links.extend(self.links_to(&self.offer.private, private, &target.pages(private)));
        links
    }

    /// One for each of the `offered` files that says something new. The first of the target's `own` names imports them.
    fn links_to(&self, offered: &[Offered<'i>], own: &[String], loaded: &[Page]) -> Vec<Link<'i>> {
        let target = self.target;
        let Some(importer) = own.first().filter(|it| !self.context.disk.excludes(&target.folder.file(it))) else {
            return Vec::new();
        };
        let reached = Vec::from_iter(loaded.iter().flat_map(|page| target.imported_pages(page)));
        let names = own.iter().map(Path::new).chain(offered.iter().map(|it| it.page.path.as_path()));
        let names: Vec<_> = names.filter_map(Path::file_name).collect();
        let is_new = |Offered { page, from, .. }: &Offered, path: &str| {
            let is_reached =
                from.imported_page(page, path).is_some_and(|it| it.is_among(&reached) || it.is_among(loaded));
            !is_reached && Path::new(path).file_name().is_none_or(|name| !names.contains(&name))
        };
        let present = target.page(&target.folder.file(importer)).map(|own| own.text).unwrap_or_default();
        let made = HashSet::from_iter(target.imports(&present));
        let lacking = offered.iter().filter(|it| !it.page.is_among(loaded));
        let mut links: Vec<_> = lacking.filter_map(|it| self.link(it, importer, &made)).collect();
        links.retain(|Link { offered, is_made, .. }| {
            *is_made || (!offered.page.is_among(&reached) && offered.has_own_words(|path| !is_new(offered, path)))
        });
        let brings = |one: &Link, other: &Link| !one.is_circular && other.offered.page.is_among(&one.offered.imported);
        let comes_along = |link: &Link| links.iter().any(|other| brings(other, link) && !brings(link, other));
        let is_wanted: Vec<_> = links.iter().map(|link| link.is_made || !comes_along(link)).collect();
        links.into_iter().zip(is_wanted).filter_map(|(link, is_wanted)| is_wanted.then_some(link)).collect()
    }

    /// `made` has the paths that the importer imports already.
    fn link(&self, offered: &Offered<'i>, importer_name: &str, made: &HashSet<&str>) -> Option<Link<'i>> {
        let (path, needs_copy) = self.import_path(offered, importer_name)?;
        let importer = self.target.folder.file(importer_name);
        let is_made = made.contains(path.as_str());
        let mut imports = offered.imported.iter().chain([&offered.page]).flat_map(|it| offered.from.imports(&it.text));
        let is_circular = imports.any(|path| Path::new(path).file_name() == importer.file_name());
        Some(Link { offered: offered.clone(), importer, path, needs_copy, is_made, is_circular })
    }

    /// How the `importer` names a file, and whether that is the name of a copy.
    fn import_path(&self, Offered { page, from, is_rule, .. }: &Offered, importer: &str) -> Option<(String, bool)> {
        let (folder, below) = (from.folder, from.below_base(&page.path));
        if folder.level == Level::Project {
            return Some(("../".repeat(importer.matches('/').count()) + &below?, false));
        }
        if let Some(below) = below.filter(|_| self.target.layout.imports_from_home && folder.base != folder.path) {
            return Some((format!("~/{below}"), false));
        }
        let name = page.path.file_name()?.to_str()?;
        // The target would take a copy with one of its own names for its own.
        let is_plain = !is_rule
            && from.shared.first().is_some_and(|first| first == name)
            && !self.target.shared.iter().any(|own| own == name);
        Some((if is_plain { name.to_owned() } else { format!("{}-{name}", folder.host.id()) }, true))
    }

    fn copy(&self, links: &[Link], prunes: bool) -> Vec<Outcome> {
        let folder = &self.target.folder.path;
        let copy = |Link { offered, path, .. }: &Link| {
            (path.into(), BundledFile::copy_of(offered.page.path.clone(), &offered.page.path))
        };
        let files = links.iter().filter(|link| link.needs_copy).map(copy).collect();
        let bundle = Bundle { files, leftovers: Leftovers::pruned_if(prunes), ..Bundle::default() };
        if bundle.files.is_empty() && !folder.join(COPIES_FILE).exists() {
            return Vec::new();
        }
        bundle.write(folder, &folder.join(COPIES_FILE), self.context)
    }

    fn import(&self, link: &Link) -> Outcome {
        let (context, source, path) = (self.context, &link.offered.page.path, &self.target.resolved(&link.importer));
        if link.path.contains(char::is_whitespace) {
            let message =
                format!("{} cannot import a path with a space in it; rename this file", self.target.folder.host);
            return Outcome::of_problem((source.clone(), Diagnostic::new(Code::PartDropped, message)));
        }
        let mut diagnostics = Vec::from_iter(self.unreachable_import(link));
        let old = context.disk.read_if_present(path).map_err(|error| diagnostics.push(error)).ok().flatten();
        if !context.admits(&mut diagnostics) {
            return Outcome::without_result(source, diagnostics);
        }
        let mut outcome =
            Outcome { destination: Some(path.clone()), ..Outcome::new(source, Status::Unchanged, diagnostics) };
        if !link.is_made {
            let new = with_line(old.as_deref().unwrap_or_default(), &self.target.import_line(&link.path));
            outcome.status = if old.is_some() { Status::Updated } else { Status::Created };
            let mut change = Change::write(path, old.map(Into::into), new).of_user();
            // A shared file must not depend on one that only one person has.
            if self.target.folder.level == Level::Project {
                change = change.made_from([source]);
            }
            context.show_and_commit(change, &mut outcome);
        }
        outcome
    }

    fn only_for_source(&self, link: &Link) -> Outcome {
        let (importer, to) = (link.importer.display(), self.target.folder.host);
        let message = format!(
            "this file imports {importer}, so {to} does not get the rest of it; move there what both hosts should see"
        );
        Outcome::of_problem((link.offered.page.path.clone(), Diagnostic::new(Code::PartDropped, message)))
    }

    /// The sources' files that are gone, each with the target's file that still imports it.
    fn dead_imports(&self) -> Vec<(PathBuf, String)> {
        let target = self.target;
        let importer = target.shared.first().and_then(|name| target.page(&target.folder.file(name)));
        let Some(importer) = importer.filter(|_| target.folder.level == Level::Project) else { return Vec::new() };
        let is_gone = |stated: &&str| {
            let path = lexically_absolute(importer.path.parent().unwrap_or(Path::new("")), Path::new(stated));
            let mut names =
                self.offer.sources.iter().flat_map(|source| source.shared.iter().map(|it| source.folder.file(it)));
            (names.any(|name| name == path) || is_rule(target, &path)) && !self.context.disk.exists(&path)
        };
        let paths = target.imports(&importer.text).into_iter().filter(is_gone);
        paths.map(|path| (importer.path.clone(), path.to_owned())).collect()
    }

    /// A warning for the first import in the file itself that the target cannot follow.
    fn unreachable_import(
        &self,
        Link { offered: Offered { page, from, .. }, needs_copy, .. }: &Link,
    ) -> Option<Diagnostic> {
        let layout = self.target.layout;
        let is_lost = |word: &&str| match from.imported_by(word) {
            Some(path) if path.starts_with("~/") => {
                !layout.imports_from_home && !layout.user.iter().any(|own| path.ends_with(own))
            }
            Some(path) => *needs_copy && parent(&page.path).join(path).is_file(),
            None => false,
        };
        let word = page.text.split_whitespace().find(is_lost)?;
        let start = page.text.find(word)?;
        let message = format!("{} cannot follow this import, so it does not see that file", self.target.folder.host);
        Some(Diagnostic::new(Code::PartChanged, message).at(start..start + word.len()).positioned_in(&page.text))
    }
}

/// `text` with a line at its end, outside any block of code.
fn with_line(text: &str, line: &str) -> String {
    let (end, mut new) = (line_end_in(text), text.to_owned());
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
