//! The plugins and extensions that a host has switched on, by its own settings files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manifest::{Object, Package};
use super::source::Marketplace;
use crate::discover::environment::Environment;
use crate::files::{self, real_path};
use crate::host::Host;

/// A settings file. One that is absent or broken sets nothing.
fn settings(path: &Path) -> Value {
    files::read_if_present(path).ok().flatten().and_then(|text| files::parse_json(&text).ok()).unwrap_or_default()
}

pub(crate) fn plugins<'h>(host: Host<'h>, environment: &Environment) -> Vec<Package<'h>> {
    let open = |folder: &PathBuf| Package::open(host, folder, folder.clone(), Object::new()).ok();
    let mut plugins: Vec<_> = environment.plugin_folders.iter().filter_map(open).collect();
    let Some((root, package)) = environment.user_root(host).zip(host.table.package.as_ref()) else { return plugins };
    let (layout, here) = (&package.installed, &environment.directory);
    let repository = environment.repository_root().unwrap_or(here);
    let files = [
        root.join(&layout.settings),
        here.join(&host.table.files.folder).join(&layout.settings),
        repository.join(&host.table.files.folder).join(&layout.local_settings),
    ];
    let switches: Object =
        files.iter().filter_map(|file| settings(file)[&layout.switches_key].as_object().cloned()).flatten().collect();
    let copies = settings(&root.join(&layout.copies));
    let marketplaces = settings(&root.join(&layout.marketplaces));
    let switched_on = switches.iter().filter(|(_, is_on)| **is_on == true);
    plugins.extend(switched_on.filter_map(|(id, _)| installed_plugin(host, id, &marketplaces, &copies)));
    plugins
}

/// `id` is `PLUGIN@MARKETPLACE`.
fn installed_plugin<'h>(host: Host<'h>, id: &str, marketplaces: &Value, copies: &Value) -> Option<Package<'h>> {
    let (name, known) = id.rsplit_once('@').map(|(name, marketplace)| (name, &marketplaces[marketplace]))?;
    let folder = Path::new(known["installLocation"].as_str().unwrap_or_default());
    let listing = settings(&folder.join(host.table.package.as_ref()?.marketplace.as_ref()?));
    let marketplace = Marketplace { host, folder, shown: folder, listing };
    let entry = marketplace.entries().find(|entry| entry.get("name").is_some_and(|own| own == name));
    // A marketplace in a local folder is read where it lies, and any other from its copy.
    if known["source"]["source"] == "directory" {
        return marketplace.local_plugin(entry?).ok();
    }
    let copy = Path::new(copies["plugins"][id][0]["installPath"].as_str()?);
    Package::open(host, copy, copy.to_owned(), entry.cloned().unwrap_or_default()).ok()
}

/// The folder of each extension.
pub(crate) fn extensions(host: Host, environment: &Environment) -> Vec<PathBuf> {
    let Some(package) = &*host.table.package else { return Vec::new() };
    let layout = &package.installed;
    let Some(root) = environment.user_root(host).map(|root| root.join(&layout.folder)) else { return Vec::new() };
    let switches = settings(&root.join(&layout.switches));
    let mut folders: Vec<_> = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    let linked = |folder: PathBuf| {
        let install = settings(&folder.join(&layout.source));
        install["source"].as_str().filter(|_| install["type"] == "link").map_or(folder, PathBuf::from)
    };
    let here = real_path(&environment.directory);
    let applies = |rule: &&str| {
        let path = rule.trim_start_matches('!');
        path.strip_suffix('*').map_or_else(|| here == Path::new(path), |above| here.starts_with(above))
    };
    let is_on = |folder: &PathBuf| {
        let manifest = settings(&folder.join(&package.manifest));
        let Some(name) = manifest["name"].as_str() else { return false };
        let mut rules = switches[name]["overrides"].as_array().into_iter().flatten().filter_map(Value::as_str);
        rules.rfind(applies).is_none_or(|rule| !rule.starts_with('!'))
    };
    folders.into_iter().map(linked).filter(is_on).collect()
}
