//! Edits that the origin cannot express. They wait there in comments, and go back to their host with it.

use serde_json::{Map, Value};

use super::back::{carried, round_trip};
use super::merge::merge;
use super::writer::stated;
use crate::agent::{Agent, ModelMap, Reading};
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::Diagnostic;
use crate::document::edit::{Splice, insert_at};
use crate::document::{Chunk, emit, top_key};
use crate::host::schema::UnknownKeys;
use crate::host::{Host, Role};
use crate::record::kept;

/// `text`, for the host `origin`, with a line for each field of `file` that it would not give again.
pub(super) fn keep(origin: Host, text: &str, file: &Reading, model_is_untouched: bool) -> Result<String, Diagnostic> {
    let (home, away) = (Reading::new(origin, text)?, file.host);
    let document = &home.document;
    let (again, _) = carried(origin, away, &home.agent, &ModelMap::new());
    let is_exempt =
        |role: &Role| matches!(role, Role::Name | Role::Description) || (*role == Role::Model && model_is_untouched);
    let lost = file.agent.values.iter().filter(|(role, value)| !is_exempt(role) && !is_same(again.get(role), value));
    let mut wanted: IndexMap<&str, Value> =
        lost.filter_map(|(role, value)| Some((away.field(role)?.key.as_str(), stated(away, role, value)))).collect();
    for (key, field) in file.document.fields.iter().filter(|(key, _)| !away.obeys(key)) {
        let value = field.node.to_value();
        if document.fields.get(key).is_none_or(|there| there.node.to_value() != value) {
            wanted.insert(key, value);
        }
    }
    let mut splices = Vec::new();
    for (chunk, (path, _)) in kept::all(away, document).filter(|(_, (path, _))| !away.roles_of(path).any(is_exempt)) {
        let line = wanted.shift_remove(path.as_str()).map(|value| kept::line(away, &path, &value));
        splices.push(document.splice(chunk.span.clone(), &line.unwrap_or_default()));
    }
    splices
        .push(document.append(&wanted.iter().map(|(path, value)| kept::line(away, path, value)).collect::<String>()));
    splices.extend(typed_comments(&home, file));
    Ok(document.apply(splices))
}

/// The comments that were typed into an entry of `file` whose text the origin does not take.
fn typed_comments(home: &Reading, file: &Reading) -> Vec<Splice> {
    let document = &home.document;
    let tails = document
        .frontmatter()
        .lines()
        .flat_map(|line| line.match_indices('#').take(8).map(|(at, _)| line[at..].trim_end()));
    let present: HashSet<_> = tails.collect();
    let comments = |chunk: &Chunk| {
        let typed: String = file
            .document
            .comments_in(chunk)
            .split_inclusive('\n')
            .filter(|comment| !present.contains(comment.trim_end()))
            .collect();
        let row = file.host.roles_of(chunk.key()?).find_map(|role| home.sources.get(role));
        let at = row.and_then(|row| document.entry(top_key(&row.key))).map(|entry| entry.span.start);
        (!typed.is_empty()).then(|| at.map_or_else(|| document.append(&typed), |at| document.splice(at..at, &typed)))
    };
    file.document.chunks.iter().filter_map(comments).collect()
}

/// Whether two values are equal, but for the order of a list.
fn is_same(one: Option<&Value>, other: &Value) -> bool {
    match one.and_then(Value::as_array).zip(other.as_array()) {
        Some((one, other)) => one.iter().collect::<HashSet<_>>() == other.iter().collect(),
        None => one == Some(other),
    }
}

/// Merges what `source` keeps for `to` into `agent`. Returns the kept fields that `to` ignores.
pub(super) fn revive(source: &Reading, to: Host, agent: &mut Agent) -> Map<String, Value> {
    let (mut obeyed, mut ignored) = (Map::new(), Map::new());
    for (_, (path, value)) in kept::all(to, &source.document) {
        if to.obeys(top_key(&path)) {
            insert_at(&mut obeyed, &path, value);
        } else if to.table.syntax.unknown_keys != UnknownKeys::Skip {
            ignored.insert(path, value);
        }
    }
    if obeyed.is_empty() {
        return ignored;
    }
    let text = format!("---\n{}---\n", obeyed.iter().map(|(key, value)| emit::entry(key, value)).collect::<String>());
    let values = Reading::new(to, &text).map(|reading| reading.agent.values).unwrap_or_default();
    let mut remembered = agent.clone();
    remembered.values.extend(values.into_iter().filter(|(role, _)| !matches!(role, Role::Name | Role::Description)));
    // Here the source is the edit: whatever it has changed since wins over what was kept.
    let (mut base, _) = round_trip(to, source.host, &remembered);
    let roles: Vec<_> = base
        .values
        .keys()
        .chain(agent.values.keys())
        .filter(|role| remembered.get(role) == agent.get(role))
        .cloned()
        .collect();
    // A model chosen for this one agent beats the user's map, which speaks of all.
    let (plain, _) = carried(source.host, to, &source.agent, &ModelMap::new());
    let keeps_model = plain.get(&Role::Model).is_none_or(|model| base.get(&Role::Model) == Some(model));
    for role in roles.into_iter().chain(keeps_model.then_some(Role::Model)) {
        base.set(role.clone(), agent.get(&role).cloned());
    }
    *agent = merge(to, &remembered, &base, agent);
    ignored
}
