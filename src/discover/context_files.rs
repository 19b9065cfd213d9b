//! The context files that a host reads in one project, or for the user.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::environment::Environment;
use super::host_folder::HostFolder;
use crate::disk::Disk;
use crate::document::code_fences::CodeFences;
use crate::files::{files_matching, lexically_absolute, parent, real_path, stays_inside, with_slashes};
use crate::host::Level;
use crate::host::setup::{ContextLayout, Holds};
use crate::record::derived;
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

/// No host follows imports any deeper.
const DEEPEST_IMPORT: usize = 5;

pub(crate) struct ContextFiles<'c> {
    pub folder: &'c HostFolder<'c>,
    pub layout: &'c ContextLayout,
    /// The names of those that are not private. The first is the one to write.
    pub shared: Vec<String>,
    /// The further names or globs that its settings list.
    pub listed: Vec<String>,
    /// The project or the home folder, without links.
    real_base: PathBuf,
    environment: &'c Environment,
    pub disk: &'c Disk,
}

/// A context file that is there.
#[derive(Clone)]
pub(crate) struct Page {
    pub path: PathBuf,
    pub text: String,
}

impl Page {
    /// A link to it or a copy of it says the same.
    pub fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.text == self.text)
    }
}

impl<'c> ContextFiles<'c> {
    pub fn of(folder: &'c HostFolder<'c>, environment: &'c Environment, disk: &'c Disk) -> Option<Self> {
        let layout = folder.host.table.context.as_ref()?;
        let users = HostFolder::of_user(folder.host, environment);
        let named = |folder: &HostFolder| {
            let mut names = names_in_settings(folder, Holds::Mode, layout.named_by.as_ref()?, disk);
            names.retain(|name| stays_inside(name.as_ref()));
            (!names.is_empty()).then_some(names)
        };
        let usual = if folder.level == Level::User { &layout.user } else { &layout.project };
        let shared = [folder].into_iter().chain(&users).find_map(named).unwrap_or_else(|| usual.clone());
        let list = folder.host.place(Holds::ContextFiles);
        let listed = list.map(|place| names_in_settings(folder, place.holds, &place.key, disk)).unwrap_or_default();
        let real_base = real_path(&lexically_absolute(&environment.directory, &folder.base));
        Some(Self { folder, layout, shared, listed, real_base, environment, disk })
    }

    /// Git checks a link out as a file with its target's name, where the system has no links.
    pub fn resolved(&self, path: &Path) -> PathBuf {
        self.disk.target_of_plain_link(path).unwrap_or_else(|| path.to_owned())
    }

    /// None for a file that is excluded, or that agentconv has made of others.
    pub fn page(&self, path: &Path) -> Option<Page> {
        let path = self.environment.reach(&self.absolute(path));
        let text = self.disk.read_if_present(&self.resolved(&path)).ok()??;
        (!self.disk.excludes(&path) && !derived::is_marked(&text)).then_some(Page { path, text })
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        lexically_absolute(&self.environment.directory, path)
    }

    pub fn pages(&self, names: &[String]) -> Vec<Page> {
        names.iter().filter_map(|name| self.page(&self.folder.file(name))).collect()
    }

    /// What the host loads without any setting.
    pub fn usual_pages(&self) -> Vec<Page> {
        let mut pages = self.pages(&self.shared);
        if pages.is_empty() && self.folder.level == Level::Project {
            pages = self.pages(self.layout.fallback.as_slice());
        }
        self.as_many_as_are_read(pages)
    }

    /// The same with those that its settings list.
    pub fn loaded_pages(&self) -> Vec<Page> {
        let listed = self.listed.iter().flat_map(|name| self.pages_listed_as(name));
        self.as_many_as_are_read(self.usual_pages().into_iter().chain(listed).collect())
    }

    pub fn pages_listed_as(&self, name: &str) -> Vec<Page> {
        let paths = match name.contains('*') {
            true => files_matching(&self.folder.file(""), name),
            false => vec![self.folder.file(name)],
        };
        paths.iter().filter(|path| self.is_within_reach(path)).filter_map(|path| self.page(path)).collect()
    }

    fn as_many_as_are_read(&self, mut pages: Vec<Page>) -> Vec<Page> {
        pages.truncate(if self.layout.joined_in.is_some() { 1 } else { usize::MAX });
        pages
    }

    /// Anybody can commit an import or a link that leads to a key, so a project's files stay in the project.
    fn is_within_reach(&self, path: &Path) -> bool {
        self.folder.level == Level::User || real_path(&self.absolute(path)).starts_with(&self.real_base)
    }

    /// The path of a file from the project or the home folder, if it lies there.
    pub fn below_base(&self, path: &Path) -> Option<String> {
        Some(with_slashes(self.absolute(path).strip_prefix(self.absolute(&self.folder.base)).ok()?))
    }

    /// What the host adds through the imports in a `page`, and through theirs.
    pub fn imported_pages(&self, page: &Page) -> Vec<Page> {
        let (mut all, mut done) = (vec![page.clone()], 0);
        for _ in 0..DEEPEST_IMPORT {
            let importers = Vec::from(&all[done..]);
            done = all.len();
            for importer in &importers {
                for found in
                    self.imports(&importer.text).into_iter().filter_map(|path| self.imported_page(importer, path))
                {
                    all.extend((!all.iter().any(|known| known.path == found.path)).then_some(found));
                }
            }
        }
        all.split_off(1)
    }

    pub fn imported_page(&self, importer: &Page, stated: &str) -> Option<Page> {
        let path = match stated.strip_prefix("~/") {
            Some(below) => self.environment.home.as_ref().filter(|_| self.layout.imports_from_home)?.join(below),
            None => parent(&importer.path).join(stated),
        };
        self.page(&path).filter(|_| self.is_within_reach(&path))
    }

    pub fn import_line(&self, path: &str) -> String {
        self.layout.import.as_deref().unwrap_or_default().replace("PATH", path)
    }

    /// The path that a word imports, if it is an import.
    pub fn imported_by<'w>(&self, word: &'w str) -> Option<&'w str> {
        let (before, after) = self.layout.import.as_ref()?.split_once("PATH")?;
        Some(word.strip_prefix(before)?.strip_suffix(after)?.trim_start_matches("./"))
    }

    /// The paths that a context file imports. What stands in a block of code is only an example.
    pub fn imports<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let (mut fences, mut paths) = (CodeFences::default(), Vec::new());
        let opening = self.layout.import.as_ref().and_then(|it| it.split_once("PATH")).map(|(opening, _)| opening);
        let Some(opening) = opening.filter(|opening| text.contains(opening)) else { return paths };
        for line in text.trim_start_matches('\u{feff}').lines() {
            fences.pass(line);
            if fences.language().is_none() && line.contains(opening) {
                paths.extend(line.split_whitespace().filter_map(|word| self.imported_by(word)));
            }
        }
        paths
    }
}

/// The text or the texts under `key`, in the files that have this sort of entry.
fn names_in_settings(folder: &HostFolder, beside: Holds, key: &str, disk: &Disk) -> Vec<String> {
    let Some(place) = folder.host.place(beside) else { return Vec::new() };
    let read = |path: PathBuf| {
        let text = disk.read_up_to(&path, MAX_SETTINGS_BYTES).ok()??;
        let value = SettingsFile::parse(folder.host, place.container, &text).ok()?.value(key)?;
        Some(if let Value::Array(names) = value { names } else { vec![value] })
    };
    let names = folder.settings_files(place).into_iter().filter_map(read).flatten();
    names.filter_map(|name| Some(name.as_str()?.trim().to_owned())).filter(|name| !name.is_empty()).collect()
}
