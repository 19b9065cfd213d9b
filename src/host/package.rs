//! The `[package]` section of a table: what the host's plugins or extensions look like.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::level::Level;
use super::schema::{FileKind, Names, Schema, Syntax};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PackageLayout {
    pub manifest: PathBuf,
    /// A folder without the manifest is no package.
    pub needs_manifest: bool,
    pub marketplace: Option<PathBuf>,
    /// A folder that holds only what is the host's.
    pub own_folder: Option<PathBuf>,
    /// The command that installs the package in `FOLDER`.
    pub install: Option<String>,
    pub agents: PartPlace,
    pub commands: PartPlace,
    pub skills: PartPlace,
    pub rules: PartPlace,
    pub hooks: PartPlace,
    pub servers: PartPlace,
    pub language_servers: PartPlace,
    pub workflows: PartPlace,
    /// Files that the host adds to every session.
    pub context: PartPlace,
    /// Values that the user is asked for on installing.
    pub options: PartPlace,
    /// The key of a map in the manifest that switches skills off by name.
    pub skill_switches: String,
    /// The kinds of file that are called `PACKAGE:NAME`. The others share their names with all packages.
    pub prefixed: Vec<FileKind>,
    pub built_in_commands: Vec<String>,
    /// What it takes for inline shell to run, as a clause that follows the host's title.
    pub shell_caveat: Option<String>,
    /// Files of one installation, which may hold secrets.
    pub private_files: Vec<PathBuf>,
    /// Keys of the manifest that say what the package is and who made it.
    pub credits: Vec<String>,
    /// What else a package can have, as keys of the manifest, as paths, and as the openings of variables.
    pub other_keys: Vec<String>,
    pub other_paths: Vec<String>,
    pub other_variables: Vec<String>,
    /// Globs for the files that the host acts on.
    pub active_files: Vec<String>,
    /// File endings of packed MCP servers.
    pub bundles: Vec<String>,
    pub name_punctuation: String,
    pub server_name_punctuation: String,
    /// If present, this and the package's name stand before each of its servers in the names of tools.
    pub server_prefix: Option<String>,
    pub longest_tool_name: Option<usize>,
    /// In characters. Of a hook that prints more, the model gets only the beginning.
    pub longest_hook_output: Option<usize>,
    pub variables: PackageVariables,
    pub installed: Installed,
    /// Where the host reads a package's files otherwise than a project's.
    pub loaders: BTreeMap<FileKind, PackageLoader>,
    pub seen: Option<String>,
}

/// A kind of part has a key in the manifest, and a default place that the key replaces or adds to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PartPlace {
    pub key: String,
    pub default: PathBuf,
    pub replaces: bool,
    /// A place that is itself one skill counts, and so does the package's root if there is no other place.
    pub lone_skills: bool,
    /// The ending of the part's files, where those are only copied.
    pub suffix: String,
    /// The keys that an entry must have, and its further ones.
    pub needs: Vec<String>,
    pub takes: Vec<String>,
    /// The host refuses an entry with a value of the wrong type, such as a number in `env`.
    pub checks_types: bool,
    /// An entry is named after the first value of the map under this key.
    pub named_by: Option<String>,
    /// What it takes for the part to work, as a clause that follows the host's title.
    pub caveat: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PackageVariables {
    pub root: String,
    pub project: String,
    pub skill: Option<String>,
    /// Stands for a folder in which the package may keep its data.
    pub data: Option<String>,
    /// Stands for one of the package's options, with `KEY` for its key.
    pub option: Option<String>,
    /// They work in prompts, and not only in the manifest.
    pub in_prompts: bool,
    /// Further variables of the manifest, each with what it equals.
    pub synonyms: BTreeMap<String, String>,
    /// What the package's servers and hooks find in their environment.
    pub environment: BTreeMap<String, String>,
    /// The variable that holds an option there, with `KEY` for its key in capitals.
    pub option_in_environment: Option<String>,
    /// The root's name in the environment of a hook.
    pub root_in_hooks: Option<String>,
    /// The same for the folder of data.
    pub data_in_hooks: Option<String>,
}

/// The host's files about the packages that it has, below the user's folder of the host.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Installed {
    pub settings: PathBuf,
    /// Read at the repository's root.
    pub local_settings: PathBuf,
    pub switches_key: String,
    pub copies: PathBuf,
    pub marketplaces: PathBuf,
    /// The folder of all packages, the file of switches in it, and the file in each that tells its source.
    pub folder: String,
    pub switches: PathBuf,
    pub source: PathBuf,
    /// Holds a folder of data for each package.
    pub data: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PackageLoader {
    pub ignored_fields: Vec<String>,
    pub optional_fields: Vec<String>,
    /// Of a file that has none, with `NAME` for the package's name.
    pub description: Option<String>,
    /// A key that gives the item another name, though the file has no field for one elsewhere.
    pub name_key: Option<String>,
    pub syntax: Option<Syntax>,
    pub names: Option<Names>,
}

impl PackageLayout {
    pub fn place_of(&self, kind: FileKind) -> &PartPlace {
        match kind {
            FileKind::Agent => &self.agents,
            FileKind::Rule => &self.rules,
            FileKind::Command => &self.commands,
            FileKind::Skill => &self.skills,
        }
    }

    /// The nearest name that a package, or a file in one, can have.
    pub fn legal_name(&self, name: &str) -> String {
        let restricted = restricted(name, &self.name_punctuation, '-');
        let words: Vec<_> = restricted.trim_matches('.').split('-').filter(|word| !word.is_empty()).collect();
        if words.is_empty() { "extension".to_owned() } else { words.join("-") }
    }

    /// A server's name as it stands in the names of its tools.
    pub fn server_name(&self, name: &str) -> String {
        restricted(name, &self.server_name_punctuation, '_')
    }

    /// What stands for a server of `package` in the names of its tools.
    pub fn server_in_tools(&self, package: &str, server: &str) -> String {
        self.servers_prefix(package) + &self.server_name(server)
    }

    /// What the host puts before the name of each server of `package`. It may be nothing.
    pub fn servers_prefix(&self, package: &str) -> String {
        self.server_prefix.as_ref().map(|prefix| format!("{prefix}{}_", self.server_name(package))).unwrap_or_default()
    }

    /// What people call an item of `package` that has this `name` there.
    pub fn full_name(&self, kind: FileKind, package: &str, name: &str) -> String {
        if self.prefixed.contains(&kind) { format!("{package}:{name}") } else { name.to_owned() }
    }

    /// How the host reads a file in a package, given how it reads one elsewhere.
    pub(super) fn schema(&self, ordinary: &Schema, plugins: &Plugins) -> Schema {
        let mut schema = Schema { is_packaged: true, ..ordinary.clone() };
        if schema.kind == FileKind::Agent {
            schema.fields.retain(|row| !plugins.ignored_fields.contains(&row.key));
        }
        let Some(loader) = self.loaders.get(&schema.kind).cloned() else { return schema };
        schema.fields.retain(|row| !loader.ignored_fields.contains(&row.key));
        for row in &mut schema.fields {
            row.optional |= loader.optional_fields.contains(&row.key);
        }
        Schema { syntax: loader.syntax.unwrap_or(schema.syntax), names: loader.names.unwrap_or(schema.names), ..schema }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Plugins {
    pub kind: Option<Level>,
    pub ignored_fields: Vec<String>,
    pub description_keys: Vec<String>,
    pub seen: Option<String>,
}

/// `name` with only ASCII letters, digits and `punctuation`, and a `filler` for each other character.
fn restricted(name: &str, punctuation: &str, filler: char) -> String {
    let is_legal = |character: char| character.is_ascii_alphanumeric() || punctuation.contains(character);
    name.chars().map(|character| if is_legal(character) { character } else { filler }).collect()
}
