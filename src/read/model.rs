//! The model.

use serde_json::Value;

use super::field::FieldReader;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::{Kind, Node};
use crate::host::table::Tier;
use crate::item::model;
use crate::typo::likely_meant;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let host = reader.host;
    let first = node.items().filter(|_| host.table.model_ids.takes_list).and_then(<[Node]>::first);
    let stated = match &first.unwrap_or(node).kind {
        Kind::Scalar(Value::String(text)) if text.is_empty() => return None,
        Kind::Scalar(Value::String(text)) => text.trim().to_owned(),
        Kind::Scalar(other) if host.schema.syntax.scalars_as_text => other.to_string(),
        _ => return reader.reject(node, "the name of one model", None),
    };
    if let Some(word) = model::word(host, &stated) {
        return Some(word.name.as_str().into());
    }
    if model::without_provider(host, &stated).is_empty() {
        if !host.table.model_ids.providers.is_empty() {
            reader.note_skip(
                Diagnostic::new(Code::HostSkips, format!("{host} skips this file, because its model is blank"))
                    .at(node.span.clone()),
            );
        }
        return None;
    }
    if model::without_provider(host, &stated) == stated {
        match &host.table.model_ids.provider_separator {
            Some(separator) => note_lack_of_provider(reader, node, &stated, separator),
            None => check_id(reader, node, &stated),
        }
    }
    Some(stated.into())
}

fn note_lack_of_provider(reader: &mut FieldReader, node: &Node, id: &str, separator: &str) {
    let (host, key) = (reader.host, &reader.row.key);
    let message = format!("{host} cannot start this agent, because {} is not `PROVIDER{separator}MODEL`", ticked(id));
    let edit = model::relative(host, host, id).map_or(Edit::Remove { path: key.clone() }, |meant| reader.set(meant));
    let finding = Diagnostic::new(Code::DispatchFails, message).at(node.span.clone()).in_field(key).about(id);
    reader.findings.note_start_failure(finding.with_fix(Safety::Unsafe, edit));
}

/// Reports an id that is a typo, another host's word, or of a provider that the host does not have.
fn check_id(reader: &mut FieldReader, node: &Node, id: &str) {
    let host = reader.host;
    let owner = host.familiar_others().find(|&other| model::word(other, id).is_some());
    // One release of a model is no typo for another.
    let words = host.table.models.iter().filter(|row| row.id.is_none());
    let typo = likely_meant(id, words.map(|row| row.name.as_str()));
    if model::serves(host, id) && owner.is_none() && typo.is_none() {
        return;
    }
    // A host that reads the same folder may be the one that the value is for.
    let neighbour =
        host.familiar_others().find(|&other| other.shares_folder_with(host) && model::word(other, id).is_some());
    let is_foreign = owner.is_some() || host.table.model_ids.prefixes.is_empty();
    let borrowed =
        || model::counterpart(owner.unwrap_or(host), host, id).or_else(|| model::tier_word(host, Tier::Inherit));
    let meant = typo.map(str::to_owned).or_else(|| borrowed().filter(|_| is_foreign)).filter(|_| neighbour.is_none());
    let hint = match (neighbour, &meant) {
        (Some(neighbour), _) => format!("; it is a word of {neighbour}"),
        (None, Some(meant)) => format!("; did you mean {}?", ticked(meant)),
        (None, None) => String::new(),
    };
    let message = format!("{host} sends {} to its provider as a model id{hint}", ticked(id));
    let finding = Diagnostic::new(Code::UnservedModel, message).at(node.span.clone()).about(id);
    reader.findings.foreign_words += 1;
    reader.note_fault(finding.with_fix(Safety::Unsafe, meant.map(|meant| reader.set(meant))));
}
