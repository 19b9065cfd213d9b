//! The name.

use serde_json::Value;

use super::description;
use super::field::FieldReader;
use crate::diagnostic::{Code, Diagnostic, Safety, ticked};
use crate::document::Node;
use crate::item::name;
use crate::item::name::Objection;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let (host, name) = (reader.host, description::read_text(reader, node)?);
    let finding = |code, effect: &str, reason: String| {
        let message = format!("{host} {effect} this file, because the name {} {reason}", ticked(&name));
        let fix = reader.set(name::legal(host, &name));
        Diagnostic::new(code, message).at(node.span.clone()).in_field(&reader.row.key).with_fix(Safety::Unsafe, fix)
    };
    match name::objection(&host.schema.names, &name) {
        Some(Objection::Skips(reason)) => reader.findings.note_skip(finding(Code::HostSkips, "skips", reason)),
        Some(Objection::NeverRuns(reason)) => {
            reader.findings.note_start_failure(finding(Code::DispatchFails, "never runs", reason))
        }
        Some(Objection::Merges(_)) | None => {}
    }
    Some(name.into())
}
