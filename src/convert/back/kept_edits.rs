//! Edits that the origin cannot express. They wait there in comments, and go back to their host with it.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::merge::merge;
use super::round_trip::round_trip;
use crate::collections::{HashSet, IndexMap};
use crate::convert::defaults::with_implied_flags;
use crate::diagnostic::Diagnostic;
use crate::document::edit::{Splice, insert_at};
use crate::document::{Chunk, top_key};
use crate::host::Host;
use crate::host::schema::{FieldRow, UnknownKeys};
use crate::item::Item;
use crate::read::{Reading, item_of};
use crate::record::kept;
use crate::role::Role;
use crate::translate::{Choices, translate, translate_plainly};

/// `text`, for the host `origin`, with a line for each field of `file` that it would not give again.
pub(super) fn keep(
    origin: Host,
    text: &str,
    file: &Reading,
    exempt: &[Role],
    choices: &Choices,
) -> Result<String, Diagnostic> {
    let (home, away) = (Reading::new(origin, text)?, file.host);
    let document = &home.document;
    let (again, _) = translate(origin, away, &with_implied_flags(origin, Cow::Borrowed(&home.item)), choices);
    let is_exempt = |role: &Role| exempt.contains(role);
    let comes_again =
        |role: &Role| again.agrees_on(role, &file.item) || is_reordered(again.get(role), file.item.get(role));
    let lost = file.item.roles().into_iter().filter(|role| !is_exempt(role) && !comes_again(role));
    let mut wanted: IndexMap<&str, Value> =
        lost.filter_map(|role| Some((away.field(role)?.key.as_str(), file.item.stated(away, role)?))).collect();
    for (key, field) in file.document.fields.iter().filter(|(key, _)| !away.obeys(key)) {
        let value = field.node.to_value();
        if document.fields.get(key).is_none_or(|there| there.node.to_value() != value) {
            wanted.insert(key, value);
        }
    }
    wanted.extend(chosen_neutrals(file));
    let mut splices = Vec::new();
    for (chunk, (path, _)) in kept::all(away, document).filter(|(_, (path, _))| !away.roles_of(path).any(is_exempt)) {
        let line = wanted.shift_remove(path.as_str()).map(|value| kept::line(away, &path, &value));
        splices.push(document.splice(chunk.span.clone(), &line.unwrap_or_default()));
    }
    splices
        .push(document.append(&wanted.iter().map(|(path, value)| kept::line(away, path, value)).collect::<String>()));
    splices.extend(added_comments(&home, file));
    Ok(document.apply(splices))
}

/// The fields of `file` that cancel a default in another way than a conversion would.
fn chosen_neutrals<'f>(file: &'f Reading) -> impl Iterator<Item = (&'f str, Value)> {
    file.host.schema.fields.iter().filter(|row| row.default.is_some()).filter_map(|row| {
        let value = file.document.fields.get(&row.key)?.node.to_value();
        // A conversion writes the first.
        row.neutral.iter().skip(1).any(|neutral| *neutral == value).then_some((row.key.as_str(), value))
    })
}

/// The comments that were typed into an entry of `file` whose text the origin does not take.
fn added_comments(home: &Reading, file: &Reading) -> Vec<Splice> {
    let document = &home.document;
    let tails = document
        .frontmatter()
        .lines()
        .flat_map(|line| line.match_indices('#').take(8).map(|(at, _)| line[at..].trim_end()));
    let present: HashSet<_> = tails.collect();
    let comments = |chunk: &Chunk| {
        let added: String = file
            .document
            .comments_in(chunk)
            .split_inclusive('\n')
            .filter(|comment| !present.contains(comment.trim_end()))
            .collect();
        let row = file.host.roles_of(chunk.key()?).find_map(|role| home.sources.get(role));
        let at = row.and_then(|row| document.entry(top_key(&row.key))).map(|entry| entry.span.start);
        (!added.is_empty()).then(|| at.map_or_else(|| document.append(&added), |at| document.splice(at..at, &added)))
    };
    file.document.chunks.iter().filter_map(comments).collect()
}

/// Whether two values are lists of the same entries.
fn is_reordered(one: Option<&Value>, other: Option<&Value>) -> bool {
    let lists = one.and_then(Value::as_array).zip(other.and_then(Value::as_array));
    lists.is_some_and(|(one, other)| one.iter().collect::<HashSet<_>>() == other.iter().collect())
}

/// Merges what `source` keeps for `to` into `item`. Returns the kept fields that play no role.
pub(in crate::convert) fn revive(source: &Reading, to: Host, item: &mut Item) -> Map<String, Value> {
    let (mut obeyed, mut ignored) = (Map::new(), Map::new());
    for (_, (path, value)) in kept::all(to, &source.document) {
        if to.rows_under(&path).any(|row| row.neutral.contains(&value)) {
            ignored.insert(path, value);
        } else if to.obeys(top_key(&path)) {
            insert_at(&mut obeyed, &path, value);
        } else if to.schema.syntax.unknown_keys != UnknownKeys::Skip {
            ignored.insert(path, value);
        }
    }
    if !obeyed.is_empty() {
        let kept = item_of(to, &obeyed.clone().into());
        // The host's defaults give it further roles, which nobody kept.
        let rows = obeyed.keys().flat_map(|key| to.rows_under(key));
        let is_kept = |row: &&FieldRow| row.holds_rules() || row.role.as_ref().is_some_and(|role| kept.has(role));
        let roles = rows.filter(is_kept).filter_map(|row| row.role.as_ref());
        *item = with_kept(source, to, item, &kept, roles);
    }
    ignored
}

/// `item` with the `kept` values. Here the source is the edit: what it has changed since wins over them.
fn with_kept<'r>(source: &Reading, to: Host, item: &Item, kept: &Item, roles: impl Iterator<Item = &'r Role>) -> Item {
    let mut remembered = item.clone();
    for role in roles.filter(|role| !matches!(role, Role::Name | Role::Description)) {
        remembered.copy_role(role, kept);
    }
    let (mut base, _) = round_trip(to, source.host, &remembered, &Choices::default());
    // A model chosen for this one agent beats the user's map, which speaks of all.
    let plain = translate_plainly(source.host, to, &source.item);
    let keeps_model = !plain.has(&Role::Model) || base.agrees_on(&Role::Model, &plain);
    let untouched = base.differing_roles(item).into_iter().filter(|role| remembered.agrees_on(role, item));
    for role in untouched.chain(keeps_model.then_some(Role::Model)) {
        base.copy_role(&role, item);
    }
    merge(to, &remembered, &base, item)
}
