//! Telling what was typed into a converted file from what was copied from its origin.

use serde_json::Map;

use super::back::carried;
use super::writer::Frontmatter;
use crate::agent::{Agent, ModelMap, Reading};
use crate::collections::{HashMap, HashSet};
use crate::document::Field;
use crate::host::{Host, Role};
use crate::record::{Flag, Overrides, Record};

/// The entries that replaying the record gets wrong, in the origin's words: those that were typed
/// since and mean something else there, and those whose notes no longer hold.
pub(super) fn overrides<'a>(
    record: &Record,
    file: &'a Reading<'a>,
    replayed: &str,
    origin: Host<'a>,
    edited: &Agent,
) -> Overrides<'a> {
    let (current, document) = (file.host, &file.document);
    let replayed = Reading::new(origin, replayed).ok();
    // A key that was typed beside one that the record holds must not be there twice.
    let is_doubled = |reading: &Reading| !record.has(Flag::RepeatedKeys) && !reading.document.repeated_keys.is_empty();
    let doubled: HashSet<String> = replayed
        .iter()
        .filter(|reading| is_doubled(reading))
        .flat_map(|reading| {
            let document = &reading.document;
            document
                .chunks
                .iter()
                .filter(|chunk| document.field_of(chunk).is_none())
                .filter_map(|chunk| chunk.key().map(str::to_owned))
        })
        .collect();
    let (fields, agent) = replayed.map(|reading| (reading.document.fields, reading.agent)).unwrap_or_default();
    let (forward, _) = carried(origin, current, &agent, &ModelMap::new());
    let written: HashMap<_, _> = record.written().collect();
    // A name that the origin cannot run was typed since, unless the original never ran.
    let name_can_stay = agent.name() == edited.name() || record.has(Flag::Faulty);
    let is_right = |key: &str, field: &Field| {
        let restored = fields.get(key).map(|restored| restored.node.to_value());
        let comes_back = |role| {
            forward.get(role) == file.agent.get(role) && agent.get(role).is_some() == file.agent.get(role).is_some()
        };
        match written.get(key) {
            Some(Some(value)) => current.roles_of(key).any(|role| file.agent.text(role) == Some(value)),
            // A text that loses its quotes must not turn into further keys.
            Some(None) if current.roles_of(key).any(|role| *role == Role::Description) => {
                comes_back(&Role::Description)
            }
            Some(None) => {
                current.obeys(key)
                    || origin.obeys(key)
                    || restored.is_none_or(|restored| restored == field.node.to_value())
            }
            None => {
                current.obeys(key) == origin.obeys(key)
                    && current.roles_of(key).all(comes_back)
                    && document.is_portable(key)
                    && !doubled.contains(key)
                    && current.roles_of(key).all(|role| *role != Role::Name || name_can_stay)
            }
        }
    };
    let pieces = Frontmatter::new(file, origin, edited, Map::new()).pieces;
    let entries =
        document.chunks.iter().zip(pieces).filter_map(|(chunk, piece)| Some((document.field_of(chunk)?, piece)));
    entries.filter(|((key, field), _)| !is_right(key, field)).map(|((key, _), piece)| (key, piece)).collect()
}
