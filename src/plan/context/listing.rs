//! Context for a host without imports: its settings list each file, or one file joins them all.

use super::offer::{Offer, Offered, is_passed_on};
use crate::discover::{ContextFiles, Page};
use crate::host::{Level, Part};
use crate::plan::derived::DerivedFile;
use crate::plan::entries::Need;
use crate::plan::outcome::Outcome;
use crate::plan::run_context::RunContext;
use crate::settings::{Setting, Slot};

pub(super) struct Listing<'l> {
    pub offer: &'l Offer<'l>,
    pub target: &'l ContextFiles<'l>,
    pub context: &'l RunContext,
}

impl Listing<'_> {
    pub fn add(&self, prunes: bool) -> (Option<Need>, Vec<Outcome>) {
        let (target, mut need) = (self.target, Need::of(self.target.folder, Part::Context));
        let mut pages = self.lacking_pages();
        // An earlier migration may have come from another host.
        if !self.context.is_sync && !prunes {
            let earlier =
                target.listed.iter().filter(|name| !name.contains('*')).flat_map(|it| target.pages_listed_as(it));
            pages = Vec::from_iter(earlier.filter(|page| !page.is_among(&pages))).into_iter().chain(pages).collect();
        }
        let joined = self.joined_file(&pages);
        let size = match joined.as_ref().and_then(|file| file.body.as_ref()) {
            Some(body) => body.len(),
            None => {
                for (page, name) in pages.iter().filter_map(|page| Some((page, self.name_of(page)?))) {
                    need.settings.push(Setting::new(Slot::ContextFile, name));
                    need.sources.extend((target.folder.level == Level::Project).then(|| page.path.clone()));
                }
                pages.iter().map(|page| page.text.len()).sum()
            }
        };
        // With room to grow, so that the setting seldom changes.
        if target.layout.usual_limit.is_some_and(|limit| size + size / 8 > limit) {
            need.settings.push(Setting::new(Slot::ContextLimit, (2 * size).next_power_of_two()));
        }
        (Some(need), joined.and_then(|file| file.write(self.context)).into_iter().collect())
    }

    pub fn withdraw(&self) -> Vec<Outcome> {
        self.joined_file(&[]).and_then(|file| file.write(self.context)).into_iter().collect()
    }

    pub fn pending(&self) -> usize {
        let (pages, loaded) = (self.lacking_pages(), self.target.loaded_pages());
        let is_joined =
            self.joined_file(&pages).is_some_and(|it| it.body.is_some() && it.plan(&self.context.disk).is_none());
        pages.iter().filter(|page| !is_joined && !page.is_among(&loaded)).count()
    }

    /// The offered files and all that they import, but for those that the target loads without our help.
    fn lacking_pages(&self) -> Vec<Page> {
        let (target, mut pages) = (self.target, Vec::new());
        let by_glob = target.listed.iter().filter(|name| name.contains('*')).flat_map(|it| target.pages_listed_as(it));
        let loaded = Vec::from_iter(target.usual_pages().into_iter().chain(by_glob));
        for offered in &self.offer.shared {
            let imported = offered.imported.iter().filter(|page| !is_passed_on(offered.from, &page.path));
            for page in [&offered.page].into_iter().chain(imported) {
                let unfolded = Offered { page: page.clone(), imported: Vec::new(), ..*offered };
                let has_words = unfolded.has_own_words(|path| offered.from.imported_page(page, path).is_some());
                if has_words && !page.is_among(&loaded) && !page.is_among(&pages) {
                    pages.push(page.clone());
                }
            }
        }
        pages
    }

    /// As the target's list names a file.
    fn name_of(&self, page: &Page) -> Option<String> {
        let below = self.offer.sources.iter().find_map(|source| source.below_base(&page.path))?;
        Some(if self.target.folder.level == Level::User { format!("~/{below}") } else { below })
    }

    /// For a target that reads one file only. It has no text if that can be one of the `pages` themselves.
    fn joined_file(&self, pages: &[Page]) -> Option<DerivedFile<'_>> {
        let (folder, own) = (self.target.folder, self.target.usual_pages());
        let path = folder.file(self.target.layout.joined_in.as_ref()?);
        let can_be_listed = |page: &Page| own.is_empty() && self.name_of(page).is_some_and(|name| !name.contains('/'));
        if pages.is_empty() || matches!(pages, [only] if can_be_listed(only)) {
            return Some(DerivedFile { path, body: None, sources: Vec::new(), base: &folder.base });
        }
        let section = |page: &Page| {
            let text = page.text.trim_start_matches('\u{feff}').trim_end().replace("\r\n", "\n");
            format!("\n<!-- From {} -->\n\n{text}\n", self.name_of(page).unwrap_or_default())
        };
        let body = Some(own.iter().chain(pages).map(section).collect());
        let sources = pages.iter().chain(&own).map(|page| page.path.clone()).collect();
        Some(DerivedFile { path, body, sources, base: &folder.base })
    }
}
