//! What one host does with one kind of file.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use memchr::memmem;
use regex_lite::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::layout::Layout;
use crate::collections::IndexMap;
use crate::role::Role;

/// A kind of file with a prompt that hosts load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum FileKind {
    #[default]
    Agent,
    Command,
    Skill,
    /// Instructions that a host adds to every session, or when certain files are touched.
    Rule,
}

/// A table has the agents' schema at its top, and the others under `[command]`, `[skill]` and `[rule]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Schema {
    #[serde(skip)]
    pub kind: FileKind,
    /// Whether this is how the host reads the files of a plugin or an extension.
    #[serde(skip)]
    pub is_packaged: bool,
    pub fields: Vec<FieldRow>,
    pub layout: Layout,
    pub syntax: Syntax,
    pub names: Names,
    pub prompt: Prompt,
}

impl Schema {
    /// What each row and section rests on.
    pub(super) fn evidence(&self) -> impl Iterator<Item = &Option<String>> {
        let rows = self.fields.iter().map(|row| &row.seen).chain(self.prompt.forms.iter().map(|row| &row.seen));
        rows.chain([&self.layout.seen, &self.syntax.seen, &self.names.seen, &self.prompt.seen])
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FieldRow {
    pub key: String,
    /// Absent for a key that the host ignores.
    pub role: Option<Role>,
    pub meant: Option<String>,
    pub deprecated: bool,
    /// The host skips a file that has this deprecated key.
    pub retired: bool,
    /// A name or a description that the file may lack.
    pub optional: bool,
    /// A description that may be an empty text.
    pub may_be_empty: bool,
    pub invalid: Invalid,
    /// What the host takes where the key is absent, if that differs from what other hosts do.
    pub default: Option<Value>,
    /// The values that do what other hosts do without the field. The first is written to cancel a `default`.
    pub neutral: Vec<Value>,
    /// Pairs of a value as other hosts have it, and as this key states it.
    pub spellings: Vec<(Value, Value)>,
    pub r#type: Type,
    pub values: Vec<String>,
    pub aliases: IndexMap<String, String>,
    pub old_values: BTreeMap<String, String>,
    pub unset_values: Vec<String>,
    pub any_case: bool,
    /// If there are any, a flag is on with one of these, in any letter case, and off with all else.
    pub true_words: Vec<String>,
    pub quoted: Option<Quoted>,
    pub at_least: u64,
    /// The keys that a map must hold, each with its valid values if there is a list of them.
    pub needs: BTreeMap<String, Vec<String>>,
    pub excludes: Vec<Role>,
    pub grants: Vec<String>,
    /// A tool that it holds to the names in its list.
    pub limits: Option<String>,
    /// It names skills, whose texts the host adds to the prompt.
    pub preloads: bool,
    /// For each value, the file that the host has the agent remember things in, with `NAME` for the agent.
    pub memory_files: BTreeMap<String, String>,
    /// A glob without a slash matches at any depth.
    pub any_depth: bool,
    /// The host does not know the field. It stands in a comment, and the adapter gives it its effect.
    pub in_comment: bool,
    /// It has an effect only beside this field, which then has this value.
    pub only_with: Option<(Role, Value)>,
    /// Its globs are written as one text, with commas between them.
    pub joins_globs: bool,
    /// The host knows the key, and does nothing about it. The text says what that means for the reader.
    pub inert: Option<String>,
    /// The tools that the value `false` takes away.
    pub switches_off: Vec<String>,
    /// In characters.
    pub max_length: Option<usize>,
    /// The host acts as if this flag were set, whatever the file says.
    pub always_holds: bool,
    /// The host counts so many more for the same limit.
    pub counts_more: u64,
    pub seen: Option<String>,
}

impl FieldRow {
    /// Whether the host skips a file that lacks the field.
    pub fn is_required(&self) -> bool {
        matches!(self.role, Some(Role::Name | Role::Description)) && !self.optional
    }

    /// Whether the field gives tools their actions, and so stands for both tool lists at once.
    pub fn holds_rules(&self) -> bool {
        matches!(self.r#type, Type::Rules | Type::Switches)
    }
}

/// What a host does about an invalid value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Invalid {
    #[default]
    Ignore,
    Skip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Type {
    #[default]
    Any,
    Text,
    /// A text, which people also write between brackets without meaning a list.
    Hint,
    Count,
    Number,
    /// A number, which may be 0 or less.
    AnyNumber,
    /// One of the `values`, or `#RRGGBB`.
    Color,
    Flag,
    Choice,
    ChoiceOrNumber,
    List,
    /// A list of globs, which may hold spaces.
    Globs,
    Map,
    /// A map from tools to `allow`, `ask` or `deny`.
    Rules,
    /// A map from tools to true or false, which stands before the rules.
    Switches,
}

/// How a number, a flag or globs may be given as a string.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Quoted {
    Exact,
    Prefix,
    /// The string is one glob, commas and all.
    Whole,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Syntax {
    pub fences: FenceRule,
    pub invalid_yaml: Repair,
    pub repeated_keys: bool,
    pub merge_keys: bool,
    pub description_escapes: bool,
    pub scalars_as_text: bool,
    pub unknown_keys: UnknownKeys,
    /// Further keys that the host accepts, though they have no effect in this kind of file.
    pub inert_keys: Vec<String>,
    pub lists: ListStyle,
    /// Any value of a wrong type, null included, makes the host skip the file.
    pub strict: bool,
    /// Such a value keeps the host from loading anything at all.
    pub one_breaks_all: bool,
    /// A fence such as `---js` makes the host run the frontmatter.
    pub runs_code: bool,
    /// An unquoted `2024-01-01` is a date, and no text.
    pub reads_dates: bool,
    /// An unquoted `1:30` is a number.
    pub reads_times: bool,
    /// A file needs no frontmatter, and one that cannot be read counts as empty.
    pub optional_frontmatter: bool,
    /// A field that does not carry over stays in the file, where the host ignores it.
    pub keeps_lost_fields: bool,
    pub seen: Option<String>,
}

impl Syntax {
    /// Whether the host takes `text` for a date or a number, unless it has quotes.
    pub fn misreads_unquoted(&self, text: &str) -> bool {
        static PATTERNS: LazyLock<[Option<Regex>; 2]> = LazyLock::new(|| {
            let date = r"^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]| +)\d\d?:\d\d:\d\d[\d.: Z+-]*)$";
            [date, r"^[-+]?[1-9][\d_]*(:[0-5]?\d)+(\.[\d_]*)?$"].map(|pattern| Regex::new(pattern).ok())
        });
        let is_like = |form: usize| {
            text.ends_with(|last: char| last.is_ascii_digit() || last == 'Z')
                && PATTERNS[form].as_ref().is_some_and(|pattern| pattern.is_match(text))
        };
        (self.reads_dates && is_like(0)) || (self.reads_times && is_like(1))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FenceRule {
    #[default]
    Exact,
    /// Like `Exact`, but blanks may follow a fence.
    Padded,
    AnyHyphens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Repair {
    #[default]
    Skip,
    QuoteValues,
    QuoteColons,
    LineByLine,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UnknownKeys {
    #[default]
    Ignore,
    /// Nobody knows what the host does with them, so none is written.
    Unsafe,
    Skip,
    /// They go to the model's provider, so none is written.
    Sent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ListStyle {
    #[default]
    Block,
    Comma,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Names {
    pub min_length: usize,
    pub max_length: Option<usize>,
    /// If present, a name holds only letters, digits and these.
    pub punctuation: Option<String>,
    pub forbidden: String,
    pub not_first: String,
    pub not_last: String,
    pub reserved: Vec<String>,
    pub never_run: Vec<String>,
    /// A file of such a name changes the built-in agent, instead of making one.
    pub merged: Vec<String>,
    /// Those of them that hand their restrictions on to the file.
    pub merged_with_limits: Vec<String>,
    /// The words of these lists count only in the letter case that they have there.
    pub exact_words: bool,
    pub only_ascii: bool,
    pub any_case: bool,
    pub only_lower_case: bool,
    /// If present, a name that comes from a path has the subfolders in it, with this between them.
    pub folder_separator: Option<String>,
    /// The path gives the name, and a stated one is only a second way to call the item.
    pub from_path: bool,
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Prompt {
    pub min_length: usize,
    /// If present, the prompt is a template, and any other `${word}` fails.
    pub variables: Option<Vec<String>>,
    /// The one of them that holds the task.
    pub task_variable: Option<String>,
    /// A word that starts with a digit, as in `${1}`, counts too.
    pub numbered_variables: bool,
    pub forms: Vec<FormRow>,
    /// Openings on which the host fails if their brace is never closed, each with a harmless spelling.
    pub must_close: BTreeMap<String, String>,
    /// The host puts quotes around the arguments where they stand in a shell command.
    pub quotes_arguments: bool,
    /// Its first line is the description of a file that has none.
    pub describes: bool,
    /// Inline shell runs unasked, even where a rule denies the command.
    pub shell_escapes_rules: bool,
    /// The number that the first argument has.
    pub first_argument: u32,
    /// Other programs that read the same files cut a prompt after so many characters.
    pub portable_length: Option<usize>,
    pub seen: Option<String>,
}

/// A piece of a prompt that the host replaces before the model sees it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FormRow {
    pub means: Meaning,
    /// The text that the form starts with, after a lead of at most one character. It spares a search of the whole prompt.
    pub opening: Option<String>,
    /// A group `text` takes the command, the path or the argument's number, and a group `lead` what has to stand before the form.
    pub pattern: String,
    /// The pattern is only the opening, and the text runs on to the brace that pairs with it.
    #[serde(default)]
    pub to_closing_brace: bool,
    #[serde(default)]
    pub outside_fences: bool,
    /// How it is written, with `TEXT` for its text.
    pub spelling: Option<String>,
    /// A part of the form, and what makes it plain text in that part's place.
    pub defused: Option<(String, String)>,
    pub seen: Option<String>,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl FormRow {
    /// None if the pattern is not valid. Most runs need no form, so it is compiled on first use.
    pub fn regex(&self) -> Option<&Regex> {
        // The empty choice ends a search at the place where it starts.
        let or_nothing = if self.opening.is_some() { "|" } else { "" };
        self.compiled.get_or_init(|| Regex::new(&format!("(?:{}){or_nothing}", self.pattern)).ok()).as_ref()
    }

    /// The matches of the pattern, in order.
    pub fn find_in<'t>(&self, text: &'t str) -> Vec<Captures<'t>> {
        let Some(opening) = &self.opening else {
            return self.regex().into_iter().flat_map(|regex| regex.captures_iter(text)).collect();
        };
        let (mut all, mut done) = (Vec::new(), 0);
        for at in memmem::find_iter(text.as_bytes(), &opening.as_bytes()[..opening.len().min(1)]) {
            if at < done || !text.get(at..).is_some_and(|rest| rest.starts_with(opening)) {
                continue;
            }
            let lead = text.floor_char_boundary(at.saturating_sub(1)).max(done);
            let starting_at = |start| self.regex()?.captures_at(text, start).filter(|found| !found[0].is_empty());
            if let Some(found) = starting_at(lead).or_else(|| starting_at(at)) {
                done = found.get(0).map_or(at, |whole| whole.end());
                all.push(found);
            }
        }
        all
    }
}

/// What takes a form's place.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Meaning {
    Arguments,
    OneArgument,
    /// The content of the file that the arguments name.
    ArgumentFile,
    /// The output of a shell command.
    Shell,
    /// The content of a file.
    File,
    /// Something that the host knows, such as its working directory.
    Fact,
    /// Its own text, without the mark that keeps it from being another form.
    Escaped,
}
