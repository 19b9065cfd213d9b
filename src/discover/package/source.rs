//! What `import` is pointed at: a plugin, a marketplace, or a git repository that holds either.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use super::manifest::{Object, Package, broken};
use crate::diagnostic::{Code, Diagnostic, Severity, listed, ticked};
use crate::files::{Problem, git, real_path};
use crate::host::Host;

const REMOTE_PROTOCOLS: &str = "https:http:ssh:git";
const ALL_PROTOCOLS: &str = "https:http:ssh:git:file";

/// The plugins at one location.
pub(crate) struct Catalogue<'h> {
    pub host: Host<'h>,
    pub plugins: Vec<Result<Package<'h>, Problem>>,
    pub is_marketplace: bool,
    /// What could not be fetched along with a repository.
    pub gaps: Vec<Problem>,
    /// The plugins lie in these until the import is done.
    clones: Vec<TempDir>,
}

impl<'h> Catalogue<'h> {
    /// `wanted` names plugins of a marketplace. If it is empty, all are taken.
    ///
    /// They are read for the first of the `hosts` whose manifest or marketplace is there, or else for the `usual` one.
    pub fn open(hosts: &[Host<'h>], usual: Host<'h>, location: &Path, wanted: &[String]) -> Result<Self, Problem> {
        let (plugins, gaps, clones) = Default::default();
        let mut source = Self { host: usual, plugins, is_marketplace: false, gaps, clones };
        let url = as_url(location);
        // What comes from afar has no business with the repositories on this machine.
        let protocols = if url.is_some_and(|url| !url.starts_with("file:")) { REMOTE_PROTOCOLS } else { ALL_PROTOCOLS };
        let folder = match url {
            Some(url) => source.fetch(url, None, None, protocols)?,
            None => location.to_owned(),
        };
        let host = hosts.iter().copied().find(|&host| is_marked_for(host, &folder)).unwrap_or(usual);
        source.host = host;
        let top = Package::open(host, &folder, location.to_owned(), Object::new())?;
        if top.layout.needs_manifest && !top.holds(&top.layout.manifest) {
            let (kind, manifest) = (top.host.package_noun(), top.layout.manifest.display());
            return Err(broken(location, format!("this is no {kind} of {host}, because it has no {manifest}")));
        }
        let listing =
            top.layout.marketplace.as_ref().map_or(Ok(None), |file| top.read_object(file))?.unwrap_or_default().into();
        let marketplace = Marketplace { host, folder: &folder, shown: location, listing };
        let entries: Vec<_> = marketplace.entries().collect();
        if entries.is_empty() {
            require_all(location, wanted, &[&top.name])?;
            source.plugins.push(Ok(top));
            return Ok(source);
        }
        require_all(location, wanted, &Vec::from_iter(entries.iter().copied().map(name_of)))?;
        // Many a plugin lists itself, so that it can be installed from its repository.
        let lists_only_itself = matches!(entries[..], [entry] if matches!(path_of(entry), Some("." | "./")));
        source.is_marketplace = !(lists_only_itself && top.holds(&top.layout.manifest));

        let is_wanted = |entry: &&Object| wanted.is_empty() || wanted.iter().any(|name| name == name_of(entry));
        for entry in entries.into_iter().filter(is_wanted) {
            let plugin = match entry.get("source") {
                Some(remote @ Value::Object(_)) => source.remote_plugin(remote, entry, location, protocols),
                _ => marketplace.local_plugin(entry),
            };
            source.plugins.push(plugin);
        }
        Ok(source)
    }

    fn remote_plugin(
        &mut self,
        remote: &Value,
        entry: &Object,
        marketplace: &Path,
        protocols: &str,
    ) -> Result<Package<'h>, Problem> {
        let text = |key| remote[key].as_str();
        let url = match (text("source").unwrap_or_default(), text("repo").or(text("url"))) {
            ("github" | "url" | "git-subdir", Some(url)) if url.contains(':') => url.to_owned(),
            ("github" | "git-subdir", Some(repository)) => format!("https://github.com/{repository}.git"),
            (kind, _) => {
                let message = format!("a source of the kind {} is not fetched; import its folder", ticked(kind));
                return Err(broken(&marketplace.join(name_of(entry)), message));
            }
        };
        let clone = self.fetch(&url, text("sha").or(text("ref")), Some(protocols), protocols)?;
        below(self.host, &clone, Path::new(&url), text("path").unwrap_or_default(), entry)
    }

    /// `protocols` limits where the repository may come from, and `inner` does so for its submodules.
    fn fetch(
        &mut self,
        url: &str,
        revision: Option<&str>,
        protocols: Option<&str>,
        inner: &str,
    ) -> Result<PathBuf, Problem> {
        let clone = git::clone(url, revision, protocols)
            .map_err(|reason| broken(Path::new(url), format!("git cannot fetch it: {reason}")))?;
        let path = clone.path().to_owned();
        if let Err(reason) = git::add_submodules(&path, inner) {
            let message = format!("the files of a submodule are missing, because git cannot fetch it: {reason}");
            self.gaps.push((url.into(), Diagnostic::new(Code::MissingPart, message)));
        }
        self.clones.push(clone);
        Ok(path)
    }
}

pub(super) struct Marketplace<'h, 'p> {
    pub host: Host<'h>,
    pub folder: &'p Path,
    /// The folder as reports name it.
    pub shown: &'p Path,
    pub listing: Value,
}

impl<'h> Marketplace<'h, '_> {
    pub fn entries(&self) -> impl Iterator<Item = &Object> {
        self.listing["plugins"].as_array().into_iter().flatten().filter_map(Value::as_object)
    }

    /// The plugin of an entry that names a folder.
    pub fn local_plugin(&self, entry: &Object) -> Result<Package<'h>, Problem> {
        let Some(path) = path_of(entry) else {
            return Err(broken(self.shown, format!("the plugin {} has no `source`", ticked(name_of(entry)))));
        };
        match self.listing["metadata"]["pluginRoot"].as_str().filter(|_| !path.starts_with('.')) {
            Some(base) => below(self.host, self.folder, self.shown, &format!("{base}/{path}"), entry),
            None => below(self.host, self.folder, self.shown, path, entry),
        }
    }
}

fn is_marked_for(host: Host, folder: &Path) -> bool {
    let mut marks = host.table.package.iter().flat_map(|layout| layout.marketplace.iter().chain([&layout.manifest]));
    marks.any(|file| folder.join(file).exists())
}

pub(crate) fn as_url(location: &Path) -> Option<&str> {
    let is_like_scp = |text: &str| text.contains('@') && text.contains(':') && !location.exists();
    location.to_str().filter(|text| text.contains("://") || is_like_scp(text))
}

fn name_of(entry: &Object) -> &str {
    entry.get("name").and_then(Value::as_str).unwrap_or_default()
}

fn path_of(entry: &Object) -> Option<&str> {
    entry.get("source")?.as_str()
}

fn require_all(location: &Path, wanted: &[String], names: &[&str]) -> Result<(), Problem> {
    let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) else { return Ok(()) };
    let names = listed(names.iter().map(ticked), "and");
    Err(broken(location, format!("there is no plugin {}; it has {names}", ticked(unknown))))
}

fn below<'h>(host: Host<'h>, root: &Path, shown: &Path, path: &str, entry: &Object) -> Result<Package<'h>, Problem> {
    let (folder, shown) = (root.join(path), shown.join(path.trim_start_matches("./")));
    if folder.exists() && !real_path(&folder).starts_with(real_path(root)) {
        let outside = Diagnostic::new(Code::OutsidePlugin, format!("{} leads out of the marketplace", ticked(path)));
        return Err((shown, Diagnostic { severity: Severity::Error, ..outside }));
    }
    Package::open(host, &folder, shown, entry.clone())
}
