//! Claude Code plugins, and their import as Qwen Code extensions.
//!
//! A plugin is a stranger's data: nothing in it is run, and no path or link is followed out of it.

pub(crate) mod agents;
mod command;
mod extension;
mod folder;
pub(crate) mod installed;
mod manifest;
mod page;
mod parts;
mod rules;
pub(crate) mod source;
mod spelling;
mod update;

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value};

pub(crate) use self::extension::Importer;
use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::files::{self, Problem, real_path};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

pub(crate) struct Plugin {
    /// Without links.
    root: PathBuf,
    /// The root as reports name it.
    shown: PathBuf,
    pub name: String,
    manifest: Map<String, Value>,
    /// Its entry in a marketplace, which adds to the manifest.
    entry: Map<String, Value>,
    problems: Vec<Problem>,
}

impl Plugin {
    fn open(folder: &Path, shown: PathBuf, entry: Map<String, Value>) -> Result<Self, Problem> {
        let root = real_path(folder);
        if !root.is_dir() {
            return Err((
                shown,
                Diagnostic::new(
                    Code::BrokenPlugin,
                    if root.exists() { "this is not a folder" } else { "there is no such folder" },
                ),
            ));
        }
        let mut plugin = Self { root, shown, name: String::new(), manifest: Map::new(), entry, problems: Vec::new() };
        plugin.manifest = plugin.read_object(Path::new(MANIFEST))?.unwrap_or_default();
        let folder_name = if plugin.shown.extension().is_some_and(|extension| extension == "git") {
            plugin.shown.file_stem()
        } else {
            plugin.shown.file_name()
        };
        let unnamed = folder_name.or(plugin.root.file_name()).unwrap_or_default().to_string_lossy();
        plugin.name = plugin.get("name").and_then(Value::as_str).map_or_else(|| unnamed.into_owned(), str::to_owned);
        Ok(plugin)
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.manifest.get(key).or_else(|| self.entry.get(key)).filter(|value| !value.is_null())
    }

    /// What the manifest and the entry state for `key`, lists taken apart.
    fn stated(&self, key: &str) -> Vec<Value> {
        let values = [&self.manifest, &self.entry]
            .into_iter()
            .filter_map(|object| object.get(key))
            .filter(|value| !value.is_null());
        values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)).cloned().collect()
    }

    fn report(&mut self, relative: &Path, diagnostic: Diagnostic) {
        self.problems.push((self.shown.join(relative), diagnostic));
    }

    /// Whether the path exists and stays in the plugin once its links are followed.
    fn holds(&self, relative: &Path) -> bool {
        let real = dunce::canonicalize(self.root.join(relative));
        real.is_ok_and(|real| {
            real.strip_prefix(&self.root).is_ok_and(|inside| inside.iter().all(|part| part != ".git"))
        })
    }

    /// A path that the manifest states under `key`, if the plugin holds it.
    fn resolve(&mut self, key: &str, stated: &str) -> Option<PathBuf> {
        let path = Path::new(stated.strip_prefix("${CLAUDE_PLUGIN_ROOT}/").unwrap_or(stated));
        let relative: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        let is_plain = relative.components().all(|part| matches!(part, Component::Normal(_)));
        let (code, fault) = match (is_plain, self.holds(&relative)) {
            (true, true) => return Some(relative),
            (true, false) if !self.root.join(&relative).exists() => (Code::MissingPart, "is not in the plugin"),
            _ => (Code::OutsidePlugin, "leads out of the plugin"),
        };
        self.report(
            Path::new(MANIFEST),
            Diagnostic::new(code, format!("{} in `{key}` {fault}", ticked(stated))).in_field(key).about(stated),
        );
        None
    }

    /// The places of one kind of part: those that are stated, and `default` unless they replace it.
    fn places(&mut self, key: &str, default: &str, is_replaced: bool) -> Vec<PathBuf> {
        let is_replaced = is_replaced && self.manifest.get(key).is_some_and(|value| !value.is_null());
        let mut places = IndexSet::default();
        places.extend((!is_replaced && self.holds(Path::new(default))).then(|| PathBuf::from(default)));
        places.extend(self.stated(key).iter().filter_map(Value::as_str).filter_map(|stated| self.resolve(key, stated)));
        places.into_iter().collect()
    }

    fn read(&self, relative: &Path) -> Result<String, Diagnostic> {
        files::read_if_present(&self.root.join(relative))?.ok_or_else(|| files::unreadable("it is gone"))
    }

    fn read_object(&self, relative: &Path) -> Result<Option<Map<String, Value>>, Problem> {
        let broken = |diagnostic| (self.shown.join(relative), diagnostic);
        if !self.holds(relative) {
            let is_link = self.root.join(relative).exists();
            return if is_link {
                Err(broken(Diagnostic::new(Code::BrokenPlugin, "the link leads out of the plugin")))
            } else {
                Ok(None)
            };
        }
        let text = self.read(relative).map_err(broken)?;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Some).map_err(|error| {
            let (line, column) = (error.line().max(1), error.column().max(1));
            broken(Diagnostic {
                line,
                column,
                ..Diagnostic::new(Code::BrokenPlugin, format!("this is not a JSON object: {error}"))
            })
        })
    }
}

/// `name` with only ASCII letters, digits and `punctuation`, and a `filler` for each other character.
fn restricted(name: &str, punctuation: &str, filler: char) -> String {
    name.chars()
        .map(
            |character| {
                if character.is_ascii_alphanumeric() || punctuation.contains(character) { character } else { filler }
            },
        )
        .collect()
}
