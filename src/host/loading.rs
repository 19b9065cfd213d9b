//! Loading the tables: the embedded ones, then a user's on top, then a check of the whole.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;

use super::deferred::Deferred;
use super::table::{Table, ToolId, ToolRow};
use super::validation::{validate, validate_forms};
use super::vocabulary::Vocabulary;
use crate::diagnostic::ticked;
use crate::files;

const VOCABULARY_FILE: &str = "vocabulary.toml";

/// The name of a file in `mappings/`, and the MessagePack that `build.rs` makes of it.
type BuiltIn = (&'static str, &'static [u8]);

macro_rules! built_in {
    ($name:literal) => {
        (concat!($name, ".toml"), include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".msgpack")))
    };
}

const VOCABULARY: BuiltIn = built_in!("vocabulary");
const BUILT_IN: [BuiltIn; 8] = [
    built_in!("claude"),
    built_in!("qwen"),
    built_in!("elftia"),
    built_in!("gemini"),
    built_in!("opencode"),
    built_in!("copilot"),
    built_in!("codex"),
    built_in!("shared"),
];

/// Why the tables could not be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", file.display())]
pub struct TableError {
    file: PathBuf,
    problem: String,
}

impl TableError {
    fn new(file: &Path, problem: impl ToString) -> Self {
        Self { file: file.to_owned(), problem: problem.to_string() }
    }
}

/// The tables of all known hosts.
#[derive(Clone, Debug)]
pub struct Hosts {
    pub(crate) tables: Vec<Table>,
    pub(crate) vocabulary: Vocabulary,
}

impl Hosts {
    /// Claude Code, Qwen Code, Elftia, Gemini CLI, OpenCode, GitHub Copilot and Codex.
    pub fn built_in() -> Result<Self, TableError> {
        Self::of_files(BUILT_IN)
    }

    /// Only some of those, for the adapter, which runs for every call of a tool.
    pub(crate) fn built_in_among(ids: &[&str]) -> Result<Self, TableError> {
        Self::of_files(BUILT_IN.into_iter().filter(|(name, _)| ids.contains(&name.trim_end_matches(".toml"))))
    }

    /// A test validates the built-in tables, so that no run has to.
    fn of_files(files: impl IntoIterator<Item = BuiltIn>) -> Result<Self, TableError> {
        let mut tables = Vec::with_capacity(BUILT_IN.len());
        for file in files {
            let mut table: Table = parse_built_in(file)?;
            index_tools(&mut table).map_err(|problem| TableError::new(Path::new(file.0), problem))?;
            table.derive_schemas();
            tables.push(table);
        }
        Ok(Self { tables, vocabulary: parse_built_in(VOCABULARY)? })
    }

    /// Adds the `.toml` tables in `folder`.
    ///
    /// A table with a known `id` changes that host: its rows replace those of the same name, and
    /// each of its sections replaces the whole section.
    pub fn with_tables_from(mut self, folder: &Path) -> Result<Self, TableError> {
        let entries = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
        let mut paths = entries.map_err(|error| TableError::new(folder, error))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml") && path.is_file());
        paths.sort();
        let mut files = Vec::new();
        for path in paths {
            let text = files::read(&path).map_err(|error| TableError::new(&path, error.message))?;
            if path.ends_with(VOCABULARY_FILE) {
                let more: Vocabulary = parse(&path, &text)?;
                self.vocabulary.abilities.extend(more.abilities);
                // What would let an agent do more, such as a further harmless ability, is not taken from a user.
                self.vocabulary.changing_abilities.extend(more.changing_abilities);
                self.vocabulary.asked_abilities.extend(more.asked_abilities);
                self.vocabulary.other_hosts_folders.extend(more.other_hosts_folders);
                self.vocabulary.events.extend(more.events);
                self.vocabulary.server_keys.extend(more.server_keys);
                merge_rows(&mut self.vocabulary.modes, more.modes, |row| &row.name);
                merge_rows(&mut self.vocabulary.roles, more.roles, |row| &row.name);
            } else if parse::<toml::Table>(&path, &text)?.contains_key("protocol") {
                return Err(TableError::new(
                    &path,
                    "`protocol` cannot be added: hooks run with the built-in tables alone",
                ));
            } else {
                files.push((path, text));
            }
        }
        self.add(files)?;
        self.tables.iter().try_for_each(validate_forms).map_err(|problem| TableError::new(folder, problem))?;
        Ok(self)
    }

    /// Adds tool rows to hosts, by id, as the configuration `file` gives them.
    pub(crate) fn with_tools(
        mut self,
        file: &Path,
        rows: impl IntoIterator<Item = (String, Vec<ToolRow>)>,
    ) -> Result<Self, TableError> {
        let mut changed = Vec::new();
        for (id, tools) in rows {
            let index = self.tables.iter().position(|table| table.id == id);
            let index = index.ok_or_else(|| TableError::new(file, format!("tools.{id}: there is no such host")))?;
            merge_rows(&mut self.tables[index].tools, tools, |row| &row.name);
            changed.push((file.to_owned(), index));
        }
        self.finish(changed)?;
        Ok(self)
    }

    fn add(&mut self, files: Vec<(PathBuf, String)>) -> Result<(), TableError> {
        let mut changed = Vec::new();
        for (file, text) in files {
            let mut table: Table = parse(&file, &text)?;
            if table.id.is_empty() {
                table.id = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            }
            let index = self.tables.iter().position(|known| known.id == table.id).unwrap_or(self.tables.len());
            match self.tables.get_mut(index) {
                Some(known) => overlay(known, table, &parse(&file, &text)?),
                None => self.tables.push(table),
            }
            changed.push((file, index));
        }
        self.finish(changed)
    }

    fn finish(&mut self, changed: Vec<(PathBuf, usize)>) -> Result<(), TableError> {
        for (file, index) in changed {
            let table = &mut self.tables[index];
            index_tools(table).map_err(|problem| TableError::new(&file, problem))?;
            table.derive_schemas();
            validate(&self.vocabulary, &self.tables, &self.tables[index])
                .map_err(|problem| TableError::new(&file, problem))?;
        }
        Ok(())
    }
}

fn parse_built_in<T: DeserializeOwned>((name, bytes): BuiltIn) -> Result<T, TableError> {
    rmp_serde::from_slice(bytes).map_err(|error| TableError::new(Path::new(name), error))
}

fn parse<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T, TableError> {
    toml::from_str(text).map_err(|error| TableError::new(file, error.to_string().trim_end()))
}

fn index_tools(table: &mut Table) -> Result<(), String> {
    table.tool_index.clear();
    for (position, row) in table.tools.iter_mut().enumerate() {
        row.id = ToolId(position);
        for spelling in row.spellings() {
            let key = if table.tool_lists.any_case { spelling.to_lowercase() } else { spelling.clone() };
            if table.tool_index.insert(key, row.id).is_some() {
                return Err(format!(
                    "tools, row {}: {} already names another row",
                    ticked(&row.name),
                    ticked(spelling)
                ));
            }
        }
    }
    Ok(())
}

/// Lays `more` over `table`. `stated` tells which sections the file has.
fn overlay(table: &mut Table, more: Table, stated: &toml::Table) {
    fn replace<T>(is_stated: bool, section: &mut T, new: T) {
        if is_stated {
            *section = new;
        }
    }
    merge_rows(&mut table.fields, more.fields, |row| &row.key);
    merge_rows(&mut table.tools, more.tools, |row| &row.name);
    merge_rows(&mut table.modes, more.modes, |row| &row.name);
    merge_deferred(&mut table.models, &more.models, |row| &row.name);
    merge_deferred(&mut table.events, &more.events, |row| &row.name);
    merge_deferred(&mut table.handlers, &more.handlers, |row| &row.name);
    merge_deferred(&mut table.transports, &more.transports, |row| &row.name);
    let has = |section| stated.contains_key(section);
    replace(has("title"), &mut table.title, more.title);
    replace(has("files"), &mut table.files, more.files);
    replace(has("syntax"), &mut table.syntax, more.syntax);
    replace(has("names"), &mut table.names, more.names);
    replace(has("tool_lists"), &mut table.tool_lists, more.tool_lists);
    replace(has("rule_map"), &mut table.rule_map, more.rule_map);
    replace(has("approval"), &mut table.approval, more.approval);
    replace(has("model_ids"), &mut table.model_ids, more.model_ids);
    replace(has("prompt"), &mut table.prompt, more.prompt);
    replace(has("hooks"), &mut table.hooks, more.hooks);
    replace(has("servers"), &mut table.servers, more.servers);
    replace(has("plugins"), &mut table.plugins, more.plugins);
    replace(has("mcp_names"), &mut table.mcp_names, more.mcp_names);
    replace(has("matchers"), &mut table.matchers, more.matchers);
    replace(has("command"), &mut table.command, more.command);
    replace(has("skill"), &mut table.skill, more.skill);
    replace(has("rule"), &mut table.rule, more.rule);
    replace(has("settings"), &mut table.settings, more.settings);
    replace(has("overrides"), &mut table.overrides, more.overrides);
    replace(has("permissions"), &mut table.permissions, more.permissions);
    replace(has("context"), &mut table.context, more.context);
    replace(has("package"), &mut table.package, more.package);
}

fn merge_rows<Row, Name: PartialEq>(rows: &mut Vec<Row>, more: Vec<Row>, name: impl Fn(&Row) -> &Name) {
    for row in more {
        match rows.iter_mut().find(|known| name(known) == name(&row)) {
            Some(known) => *known = row,
            None => rows.push(row),
        }
    }
}

fn merge_deferred<Row: Clone + DeserializeOwned>(
    rows: &mut Deferred<Vec<Row>>,
    more: &[Row],
    name: fn(&Row) -> &String,
) {
    let mut merged = rows.to_vec();
    merge_rows(&mut merged, more.to_vec(), name);
    *rows = merged.into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_tables_are_valid() {
        let Hosts { tables, vocabulary } = Hosts::built_in().unwrap();
        for table in &tables {
            assert_eq!(
                validate(&vocabulary, &tables, table).and_then(|()| validate_forms(table)),
                Ok(()),
                "{}",
                table.id
            );
        }
    }

    #[test]
    fn each_deferred_part_can_be_read() {
        for table in Hosts::built_in().unwrap().tables {
            let rows = [table.models.fault(), table.events.fault(), table.handlers.fault(), table.transports.fault()];
            let sections =
                [table.protocol.fault(), table.package.fault(), table.settings.fault(), table.permissions.fault()];
            assert_eq!([rows, sections].concat().into_iter().flatten().next(), None, "{}", table.id);
        }
    }

    #[test]
    fn every_built_in_row_says_where_it_was_seen() {
        for (file, _) in BUILT_IN {
            let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("mappings").join(file)).unwrap();
            let mut table: serde_json::Map<_, _> = toml::from_str(&text).unwrap();
            let kinds = ["command", "skill", "rule"].map(|kind| table.remove(kind)?.as_object().cloned());
            for (name, part) in kinds.into_iter().flatten().flatten().chain(table) {
                let rows = part.as_array().cloned().unwrap_or_else(|| vec![part]);
                for row in rows.iter().filter(|row| row.is_object()) {
                    assert!(row.get("seen").is_some(), "{file}, {name}: {row}");
                }
            }
        }
    }
}
