//! The plugins and extensions that a host has switched on, by its own settings files.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::source::listed_plugin;
use super::{MARKETPLACE, Plugin};
use crate::files::{self, real_path};
use crate::host::Host;
use crate::registry::Environment;

/// A settings file. One that is absent or broken sets nothing.
fn settings(path: &Path) -> Value {
    files::read_if_present(path).ok().flatten().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub(crate) fn plugins(host: Host, environment: &Environment) -> Vec<Plugin> {
    let open = |folder: &Path| Plugin::open(folder, folder.to_owned(), Map::new()).ok();
    let mut plugins: Vec<_> = environment.plugin_folders.iter().filter_map(|folder| open(folder)).collect();
    let Some(root) = environment.user_root(host) else { return plugins };
    let here = &environment.directory;
    let repository = environment.projects().take(environment.depth()).last().unwrap_or(here);
    let folder = &host.table.files.folder;
    let files = [
        root.join("settings.json"),
        here.join(folder).join("settings.json"),
        repository.join(folder).join("settings.local.json"),
    ];
    let switches: Map<_, _> =
        files.iter().filter_map(|file| settings(file)["enabledPlugins"].as_object().cloned()).flatten().collect();
    let (installed, markets) = (
        settings(&root.join("plugins/installed_plugins.json")),
        settings(&root.join("plugins/known_marketplaces.json")),
    );
    for (id, _) in switches.iter().filter(|(_, is_on)| **is_on == true) {
        let Some((name, market)) = id.rsplit_once('@') else { continue };
        let location = Path::new(markets[market]["installLocation"].as_str().unwrap_or_default());
        let listing = settings(&location.join(MARKETPLACE));
        let entry = listing["plugins"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_object)
            .find(|entry| entry.get("name").is_some_and(|own| own == name));
        // A marketplace in a local folder is read where it lies, and any other from its copy.
        plugins.extend(if markets[market]["source"]["source"] == "directory" {
            entry.and_then(|entry| listed_plugin(location, location, &listing, entry).ok())
        } else {
            let copy = installed["plugins"][id][0]["installPath"].as_str().map(Path::new);
            copy.and_then(|copy| Plugin::open(copy, copy.to_owned(), entry.cloned().unwrap_or_default()).ok())
        });
    }
    plugins
}

/// The folder of each extension.
pub(crate) fn extensions(host: Host, environment: &Environment) -> Vec<PathBuf> {
    let Some(root) = environment.user_root(host).map(|root| root.join("extensions")) else { return Vec::new() };
    let switches = settings(&root.join("extension-enablement.json"));
    let mut folders: Vec<_> = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    let linked = |folder: PathBuf| {
        let install = settings(&folder.join(".qwen-extension-install.json"));
        install["source"].as_str().filter(|_| install["type"] == "link").map_or(folder, PathBuf::from)
    };
    let here = real_path(&environment.directory);
    let is_on = |folder: &PathBuf| {
        let manifest = settings(&folder.join(super::manifest::FILE));
        let Some(name) = manifest["name"].as_str() else { return false };
        let applies = |rule: &&str| {
            let path = rule.trim_start_matches('!');
            path.strip_suffix('*').map_or_else(|| here == Path::new(path), |above| here.starts_with(above))
        };
        let mut rules = switches[name]["overrides"].as_array().into_iter().flatten().filter_map(Value::as_str);
        rules.rfind(applies).is_none_or(|rule| !rule.starts_with('!'))
    };
    folders.into_iter().map(linked).filter(is_on).collect()
}
