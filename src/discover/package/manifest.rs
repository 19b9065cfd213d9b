//! A package, and the places that its manifest names.

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value};

use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::files::{self, Problem, real_path};
use crate::host::Host;
use crate::host::package::{PackageLayout, PartPlace};

pub(crate) type Object = Map<String, Value>;

pub(crate) struct Package<'h> {
    /// As it reads the agents of a package.
    pub host: Host<'h>,
    pub layout: &'h PackageLayout,
    /// Without links.
    pub root: PathBuf,
    /// Links may lead anywhere in this folder: the marketplace that the package lies in, or else its root.
    bounds: PathBuf,
    /// The root as reports name it.
    pub shown: PathBuf,
    pub name: String,
    manifest: Object,
    /// Its entry in a marketplace, which adds to the manifest.
    pub entry: Object,
    pub problems: Vec<Problem>,
}

pub(crate) fn broken(shown: &Path, message: impl Into<String>) -> Problem {
    (shown.to_owned(), Diagnostic::new(Code::BrokenPlugin, message))
}

impl<'h> Package<'h> {
    pub fn open(host: Host<'h>, folder: &Path, shown: PathBuf, entry: Object) -> Result<Self, Problem> {
        let Some((host, layout)) = host.in_package().zip(host.table.package.as_ref()) else {
            return Err(broken(&shown, format!("the table of {host} has no `[package]`")));
        };
        let root = real_path(folder);
        if !root.is_dir() {
            let reason = if root.exists() { "this is not a folder" } else { "there is no such folder" };
            return Err(broken(&shown, reason));
        }
        let is_marketplace =
            |folder: &&Path| layout.marketplace.as_ref().is_some_and(|file| folder.join(file).is_file());
        let bounds = root.ancestors().skip(1).find(is_marketplace).unwrap_or(&root).to_owned();
        let (name, manifest, problems) = Default::default();
        let mut plugin = Self { host, layout, root, bounds, shown, name, manifest, entry, problems };
        plugin.manifest = plugin.read_object(&layout.manifest)?.unwrap_or_default();
        plugin.name = plugin.get("name").and_then(Value::as_str).map_or_else(|| plugin.folder_name(), str::to_owned);
        Ok(plugin)
    }

    fn folder_name(&self) -> String {
        let is_repository = self.shown.extension().is_some_and(|extension| extension == "git");
        let name = if is_repository { self.shown.file_stem() } else { self.shown.file_name() };
        name.or(self.root.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.manifest.get(key).or_else(|| self.entry.get(key)).filter(|value| !value.is_null())
    }

    /// What the manifest and the entry state for a kind of part, lists taken apart.
    pub fn stated(&self, kind: &PartPlace) -> Vec<Value> {
        let values = [&self.manifest, &self.entry]
            .into_iter()
            .filter(|_| !kind.key.is_empty())
            .filter_map(|object| object.get(&kind.key));
        values.filter(|value| !value.is_null()).flat_map(one_or_many).cloned().collect()
    }

    pub fn report(&mut self, relative: &Path, diagnostic: Diagnostic) {
        self.problems.push((self.shown.join(relative), diagnostic));
    }

    /// Whether the path exists, and stays in the plugin or its marketplace once its links are followed.
    pub fn holds(&self, relative: &Path) -> bool {
        let Ok(real) = dunce::canonicalize(self.root.join(relative)) else { return false };
        real.strip_prefix(&self.bounds).is_ok_and(|inside| inside.iter().all(|part| part != ".git"))
    }

    /// A path that the manifest states, if the plugin holds it.
    pub fn resolve(&mut self, kind: &PartPlace, stated: &str) -> Option<PathBuf> {
        let path = Path::new(stated);
        let path = path.strip_prefix(&self.layout.variables.root).unwrap_or(path);
        let relative: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        let (code, fault) = match (files::stays_inside(&relative), self.holds(&relative)) {
            (true, true) => return Some(relative),
            (true, false) if !self.root.join(&relative).exists() => (Code::MissingPart, "is not in the plugin"),
            _ => (Code::OutsidePlugin, "leads out of the plugin"),
        };
        let message = format!("{} in {} {fault}", ticked(stated), ticked(&kind.key));
        if !self.problems.iter().any(|(_, known)| known.subject.as_deref() == Some(stated)) {
            self.report(&self.layout.manifest, Diagnostic::new(code, message).in_field(&kind.key).about(stated));
        }
        None
    }

    /// The places of one kind of part: those that are stated, and the default unless they replace it.
    pub fn places(&mut self, kind: &PartPlace) -> Vec<PathBuf> {
        let is_replaced = kind.replaces && self.manifest.get(&kind.key).is_some_and(|value| !value.is_null());
        let mut places = IndexSet::default();
        if !is_replaced && kind.default != Path::new("") && self.holds(&kind.default) {
            places.insert(kind.default.clone());
        }
        for stated in self.stated(kind).iter().filter_map(Value::as_str) {
            places.extend(self.resolve(kind, stated));
        }
        places.into_iter().collect()
    }

    /// The skills that its entry picks out, if it shares the marketplace's own folder with other plugins.
    pub(super) fn picked_skills(&mut self) -> Vec<PathBuf> {
        let (kind, source) = (&self.layout.skills, self.entry.get("source").and_then(Value::as_str));
        let stated = self.entry.get(&kind.key).filter(|_| matches!(source, Some("." | "./"))).cloned();
        let paths = stated.iter().flat_map(one_or_many).filter_map(Value::as_str);
        paths.filter_map(|path| self.resolve(kind, path)).collect()
    }

    pub fn read(&self, relative: &Path) -> Result<String, Diagnostic> {
        files::read_if_present(&self.root.join(relative))?.ok_or_else(|| files::unreadable("it is gone"))
    }

    pub fn read_object(&self, relative: &Path) -> Result<Option<Object>, Problem> {
        let shown = self.shown.join(relative);
        if !self.root.join(relative).exists() {
            return Ok(None);
        }
        if !self.holds(relative) {
            return Err(broken(&shown, "the link leads out of the plugin"));
        }
        let object = self.read(relative).and_then(|text| files::json_object(&text, Code::BrokenPlugin));
        object.map(Some).map_err(|error| (shown, error))
    }
}

pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
