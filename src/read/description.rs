//! The description, by which the parent model chooses an agent.

use serde_json::Value;

use super::field::FieldReader;
use super::findings::Findings;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::as_text;
use crate::document::{Document, Kind, Node, Soundness, emit};
use crate::host::Host;
use crate::item::prompt::description_as_read;
use crate::role::Role;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let text = read_text(reader, node)?;
    if let Some(limit) = reader.row.max_length.filter(|&limit| text.encode_utf16().count() > limit) {
        let message =
            format!("{} skips this file, because its description has more than {limit} characters", reader.host);
        reader.note_skip(Diagnostic::new(Code::HostSkips, message).at(node.span.clone()));
    }
    Some(description_as_read(reader.host, &text).into())
}

/// A required text. A number or a list has an evident one, which only some hosts accept.
pub(super) fn read_text(reader: &mut FieldReader, node: &Node) -> Option<String> {
    let spell = |node: &Node| as_text(&node.to_value());
    let text = match &node.kind {
        Kind::Scalar(_) => spell(node),
        Kind::List(items) => items.iter().map(spell).collect::<Vec<_>>().join(","),
        Kind::Map(_) => String::new(),
    };
    if text.trim().is_empty() && !(reader.row.may_be_empty && node.as_str().is_some()) {
        reader.reject(node, "a text that is not empty", None);
        return None;
    }
    if node.as_str().is_none() && !reader.host.schema.syntax.scalars_as_text {
        reader.reject(node, "a text in quotes", Some(text.as_str().into()));
    }
    Some(text)
}

pub(super) fn check(host: Host, document: &Document, findings: &mut Findings) {
    findings.diagnostics.extend(cut_short(host, document));
    for row in [Role::Name, Role::Description].iter().filter_map(|role| host.field(role)) {
        let Some(node) = document.fields.get(&row.key).map(|field| &field.node) else { continue };
        let Some(typed) = document.text.get(node.span.clone()).filter(|it| host.schema.syntax.misreads_unquoted(it))
        else {
            continue;
        };
        let message = format!("{host} skips this file, because {} is no text without quotes", ticked(typed));
        let fix = Edit::Replace { span: node.span.clone(), text: emit::quoted(typed) };
        let finding = Diagnostic::new(Code::HostSkips, message).at(node.span.clone()).with_fix(Safety::Unsafe, fix);
        FieldReader { host, row, findings }.note_skip(finding);
    }
}

/// Finds a comment that was probably meant as text, as in `Finds bug #12 fast`.
fn cut_short(host: Host, document: &Document) -> Option<Diagnostic> {
    let key = &host.field(&Role::Description)?.key;
    let span = document
        .fields
        .get(key)
        .filter(|_| document.invalid.is_none() && document.soundness(key) == Soundness::Sound)?
        .node
        .span
        .clone();
    let rest = document.text.get(span.end..)?.lines().next()?.trim_end();
    let text = document
        .text
        .get(span.clone())
        .filter(|text| !text.is_empty() && !text.starts_with(['"', '\'']) && !text.contains('\n'))?;
    rest.trim_start().strip_prefix('#').filter(|comment| comment.starts_with(|first: char| !first.is_whitespace()))?;
    let fix = Edit::Replace { span: span.start..span.end + rest.len(), text: emit::quoted(&format!("{text}{rest}")) };
    let finding = Diagnostic::new(
        Code::TextCut,
        format!("YAML cuts the description at ` #`, so {} is lost", ticked(rest.trim_start())),
    );
    Some(finding.at(span.end..span.end + rest.len()).in_field(key).with_fix(Safety::Unsafe, fix))
}
