//! The model.

use serde_json::Value;

use super::field::FieldReader;
use crate::diagnostic::{Code, Diagnostic, Safety, ticked};
use crate::document::{Kind, Node};
use crate::host::table::Tier;
use crate::item::model;
use crate::typo::likely_meant;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let host = reader.host;
    let stated = match &node.kind {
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
        check_id(reader, node, &stated);
    }
    Some(stated.into())
}

/// Reports an id that is a typo, another host's word, or of a provider that the host does not have.
fn check_id(reader: &mut FieldReader, node: &Node, id: &str) {
    let host = reader.host;
    let owner = host.familiar_others().find(|&other| model::word(other, id).is_some());
    let typo = likely_meant(id, host.table.models.iter().map(|row| row.name.as_str()));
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
