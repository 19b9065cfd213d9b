//! The context files that a host reads in one project, or for the user.

use serde_json::Value;

use super::environment::Environment;
use super::host_folder::HostFolder;
use crate::disk::Disk;
use crate::document::code_fences::CodeFences;
use crate::files::stays_inside;
use crate::host::Level;
use crate::host::setup::{ContextLayout, Holds};
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

pub(crate) struct ContextFiles<'h> {
    pub layout: &'h ContextLayout,
    /// The names of those that are not private. The first is the one to write.
    pub shared: Vec<String>,
}

impl<'h> ContextFiles<'h> {
    pub fn of(folder: &HostFolder<'h>, environment: &Environment, disk: &Disk) -> Option<Self> {
        let layout = folder.host.table.context.as_ref()?;
        let users = HostFolder::of_user(folder.host, environment);
        let named = [folder]
            .into_iter()
            .chain(&users)
            .find_map(|folder| named_in_settings(folder, layout.named_by.as_ref()?, disk));
        let usual = if folder.level == Level::User { &layout.user } else { &layout.project };
        Some(Self { layout, shared: named.unwrap_or_else(|| usual.clone()) })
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
        for line in text.trim_start_matches('\u{feff}').lines() {
            fences.pass(line);
            if fences.language().is_none() {
                paths.extend(line.split_whitespace().filter_map(|word| self.imported_by(word)));
            }
        }
        paths
    }
}

fn named_in_settings(folder: &HostFolder, key: &str, disk: &Disk) -> Option<Vec<String>> {
    let place = folder.host.table.settings.as_ref()?.place(Holds::Mode)?;
    let text = disk.read_up_to(&folder.settings_file(place), MAX_SETTINGS_BYTES).ok()??;
    let mut names: Vec<_> = match SettingsFile::parse(folder.host, place.container, &text).ok()?.value(key)? {
        Value::Array(names) => names.iter().filter_map(Value::as_str).map(|name| name.trim().to_owned()).collect(),
        name => vec![name.as_str()?.trim().to_owned()],
    };
    names.retain(|name| !name.is_empty() && stays_inside(name.as_ref()));
    if names.is_empty() { None } else { Some(names) }
}
