//! What a table must satisfy beyond its shape: every name in it refers to something.

use super::layout::Layout;
use super::schema::{FieldRow, Schema, Type};
use super::setup::{Encoding, Holds, Place};
use super::table::{Offered, Table, ToolRow};
use super::vocabulary::Vocabulary;
use crate::diagnostic::ticked;
use crate::document::container::Container;
use crate::role::Role;

type Validity = Result<(), &'static str>;

/// The first fault of `table`, which is one of `tables`.
pub(super) fn validate(vocabulary: &Vocabulary, tables: &[Table], table: &Table) -> Result<(), String> {
    heading(table)?;
    for role in [Role::Name, Role::Description] {
        if !table.fields.iter().any(|row| row.role.as_ref() == Some(&role)) {
            return Err(format!("fields: no row has the role `{role}`"));
        }
    }
    let in_row = |list: &str, row: &str, validity: Validity| {
        validity.map_err(|problem| format!("{list}, row {}: {problem}", ticked(row)))
    };
    for schema in table.schemas() {
        for row in &schema.fields {
            in_row("fields", &row.key, field(vocabulary, table, schema, row))?;
        }
        layout(&schema.layout).map_err(|problem| format!("the files of each {}: {problem}", schema.kind))?;
    }
    for row in &table.tools {
        in_row("tools", &row.name, tool(vocabulary, tables, table, row))?;
    }
    for row in &table.modes {
        let is_shared = vocabulary.modes.iter().any(|mode| mode.name == row.means);
        in_row("modes", &row.name, require(is_shared, "`means` is not in vocabulary.toml"))?;
    }
    for row in &*table.events {
        let is_event = |name| table.events.iter().any(|other| other.name == name);
        in_row("events", &row.name, require(row.name_in_agent().is_none_or(is_event), "`in_agent` names no event"))?;
        let is_shared = row.means.iter().all(|meaning| vocabulary.events.contains(meaning));
        in_row("events", &row.name, require(is_shared, "`means` is not in vocabulary.toml"))?;
    }
    for row in &*table.transports {
        let is_shared = row.roles.values().all(|role| vocabulary.server_keys.contains(role));
        in_row(
            "transports",
            &row.name,
            require(is_shared, "a role is not among the `server_keys` of vocabulary.toml"),
        )?;
    }
    for row in table.settings.iter().flat_map(|settings| &settings.places) {
        in_row("places", &row.holds.to_string(), place(table, row))?;
    }
    let import = table.context.as_ref().and_then(|context| context.import.as_ref());
    require(
        import.is_none_or(|line| line.ends_with("PATH") && !line.contains(' ')),
        "context: `import` is one word that ends in `PATH`",
    )?;
    Ok(())
}

/// The first form of `table` whose pattern is not valid. Compiling them is too slow for every start.
pub(super) fn validate_forms(table: &Table) -> Result<(), String> {
    let mut forms = table.schemas().flat_map(|schema| &schema.prompt.forms);
    let invalid = forms.find(|row| row.regex().is_none());
    invalid.map_or(Ok(()), |row| Err(format!("forms: {} is not a regular expression", ticked(&row.pattern))))
}

fn require(holds: bool, problem: &'static str) -> Validity {
    if holds { Ok(()) } else { Err(problem) }
}

fn heading(table: &Table) -> Validity {
    // The id stands in records, between spaces.
    let is_word = table.id.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    require(is_word && !table.id.contains("--"), "`id` may hold only letters, digits, `_` and single hyphens")?;
    require(!table.mcp_names.separator.is_empty(), "mcp_names: `separator` is empty")?;
    require(!table.files.suffix.is_empty(), "files: `suffix` is empty")?;
    require(!table.title.is_empty(), "`title` is missing")
}

fn layout(layout: &Layout) -> Validity {
    let can_hold_record = matches!(layout.container, Container::Frontmatter | Container::Toml);
    require(can_hold_record, "`container` is `frontmatter` or `toml`, since a record needs comments")?;
    require(layout.container.suits(&layout.suffix), "`suffix` contradicts `container`")
}

fn place(table: &Table, row: &Place) -> Validity {
    require(row.container != Container::Frontmatter, "`container` is `json`, `jsonc` or `toml`")?;
    let mut files = [&row.project, &row.user].into_iter().chain(&row.private);
    require(files.all(|file| row.container.suits(file)), "the ending of a file contradicts `container`")?;
    require(!row.key.is_empty(), "`key` is empty")?;
    match row.holds {
        Holds::Rules => {
            let is_map = row.encoding == Some(Encoding::RuleMap);
            require(is_map == table.rule_map.is_some(), "the encoding `rule-map` goes with the section `rule_map`")?;
            let is_for_rules = row.encoding.is_some_and(|encoding| encoding != Encoding::HookGroups);
            require(is_for_rules, "`encoding` has to be `rule-lists`, `rule-map`, `rule-tables` or `prefix-rules`")
        }
        Holds::Hooks => {
            require(row.encoding == Some(Encoding::HookGroups), "`encoding` has to be `hook-groups`")?;
            require(!table.events.is_empty() && !table.handlers.is_empty(), "hooks need `events` and `handlers`")
        }
        Holds::Servers => require(!table.transports.is_empty(), "servers need `transports`"),
        _ => require(row.encoding.is_none(), "only rules and hooks have an `encoding`"),
    }
}

fn field(vocabulary: &Vocabulary, table: &Table, schema: &Schema, row: &FieldRow) -> Validity {
    let is_shared =
        |role: &Role| !matches!(role, Role::Plain(_)) || vocabulary.roles.iter().any(|shared| shared.name == *role);
    let is_field = |key: &String| schema.fields.iter().any(|other| other.key == *key);
    let is_choice = matches!(row.r#type, Type::Choice | Type::ChoiceOrNumber);
    let is_key = !row.key.is_empty() && row.key.matches('.').count() < 2;
    require(is_key, "`key` must be a key, or a key and one below it")?;
    require(row.role.iter().chain(&row.excludes).all(is_shared), "the role is not in vocabulary.toml")?;
    require(row.meant.iter().all(is_field), "`meant` names no field")?;
    require(!row.holds_rules() || table.rule_map.is_some(), "rules and switches need the section `rule_map`")?;
    require(!is_choice || !row.values.is_empty(), "a choice needs `values`")?;
    require(row.grants.iter().all(|name| table.tool_index.contains_key(name)), "`grants` names no tool")
}

fn tool(vocabulary: &Vocabulary, tables: &[Table], table: &Table, row: &ToolRow) -> Validity {
    let is_shared = |ability: &str| {
        let gives = |table: &&Table| table.tools.iter().any(|tool| tool.abilities().any(|given| given == ability));
        vocabulary.abilities.iter().any(|shared| shared == ability) || tables.iter().filter(gives).count() > 1
    };
    let is_tool = |name: &String| table.tool_index.contains_key(name);
    require(!row.name.is_empty(), "`name` is missing")?;
    require(
        row.abilities().chain(row.part_of.as_deref()).all(is_shared),
        "the ability is neither in vocabulary.toml nor in another host's table",
    )?;
    require(row.meant.iter().chain(&row.denied_with).all(is_tool), "`meant` or `denied_with` names no tool")?;
    require(row.meant.is_none() || row.offered == Offered::Retired, "only a retired tool has `meant`")
}
