//! What an adopted copy keeps for itself, and how edits get past that.
//!
//! Its *plain* form is what a conversion of its original gives. Both are in the words of the copy's host.

use crate::collections::IndexSet;
use crate::document::edit::Splice;
use crate::document::{Document, top_key, with_line_ends};
use crate::host::schema::FieldRow;
use crate::read::Reading;
use crate::record::{Own, Sum, without_gaps};
use crate::role::Role;

/// The keys under which two files for one host say different things, formatting aside.
pub(crate) fn differing_keys(one: &Reading, other: &Reading) -> Vec<String> {
    let host = one.host;
    let value = |reading: &Reading, key: &str| reading.document.fields.get(key).map(|field| field.node.to_value());
    let differs = |key: &&String| {
        let mut roles = host.roles_of(key);
        // Rules that give the same tools may still differ in what they make of the settings' own.
        if host.obeys(key) && !host.rows_under(key).any(FieldRow::holds_rules) {
            roles.any(|role| !one.item.agrees_on(role, &other.item))
        } else {
            value(one, key) != value(other, key)
        }
    };
    let keys: IndexSet<_> = other.document.fields.keys().chain(one.document.fields.keys()).filter(differs).collect();
    keys.into_iter().cloned().collect()
}

pub(crate) fn have_same_prompt(one: &Reading, other: &Reading) -> bool {
    let [one, other] = [one, other].map(|reading| Sum::of(&without_gaps(reading.document.body())));
    one == other
}

/// All that the `copy` has otherwise than its `plain` form.
pub(crate) fn own_of(copy: &Reading, plain: &Reading) -> Own {
    let mut keys = IndexSet::from_iter(differing_keys(plain, copy));
    // A host that skips the file has no value for a faulty key, and may have none for the plain one either.
    keys.extend(copy.findings.faulty_keys.iter().map(|path| top_key(path).to_owned()));
    // The lists that allow and deny mean something only together.
    let host = copy.host;
    let is_of_tools = |row: &&FieldRow| row.holds_rules() || row.role.as_ref().is_some_and(Role::is_tool_list);
    let of_tools =
        Vec::from_iter(host.schema.fields.iter().filter(is_of_tools).map(|row| top_key(&row.key).to_owned()));
    if of_tools.iter().any(|key| keys.contains(key)) {
        keys.extend(of_tools);
    }
    Own { keys: keys.into_iter().collect(), has_prompt: !have_same_prompt(copy, plain) }
}

/// The text of `file` with the entries that `giver` has under these `keys`, and perhaps with another `prompt`.
pub(crate) fn with_entries(file: &Document, giver: &Document, keys: &[String], prompt: Option<&str>) -> String {
    let (mut splices, mut added) = (Vec::new(), String::new());
    for key in keys {
        let entry = with_line_ends(giver.entry(key).map_or("", |chunk| giver.source(chunk)), "\n");
        match file.entry(key) {
            Some(chunk) => splices.push(file.splice(chunk.span.clone(), &entry)),
            None => added += &entry,
        }
    }
    splices.push(file.append(&added));
    if let Some(prompt) = prompt {
        splices.push(Splice {
            range: file.fences.body.clone(),
            text: with_line_ends(prompt, file.line_end()).into_owned(),
        });
    }
    file.apply(splices)
}
