//! The description, by which the parent model chooses an agent.

use serde_json::Value;

use super::Carrier;
use super::reading::Site;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, ticked};
use crate::document::{Document, Kind, Node, Soundness, emit};
use crate::host::{Host, Role};

pub(super) fn read(site: &mut Site, node: &Node) -> Option<Value> {
    let text = read_text(site, node)?;
    Some(as_read_by(site.host, &text).into())
}

/// A required text. A number or a list has an evident one, which only some hosts accept.
pub(super) fn read_text(site: &mut Site, node: &Node) -> Option<String> {
    let spell = |node: &Node| node.as_str().map_or_else(|| node.to_value().to_string(), str::to_owned);
    let text = match &node.kind {
        Kind::Scalar(_) => spell(node),
        Kind::List(items) => items.iter().map(spell).collect::<Vec<_>>().join(","),
        Kind::Map(_) => String::new(),
    };
    if text.trim().is_empty() {
        site.reject(node, "a text that is not empty", None);
        return None;
    }
    if node.as_str().is_none() && !site.host.table.syntax.scalars_as_text {
        site.reject(node, "a text in quotes", Some(text.as_str().into()));
    }
    Some(text)
}

pub(super) fn carry(carrier: &mut Carrier, value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    let read = as_read_by(carrier.to, text);
    if read != text {
        let message = format!("{} reads each `\\n` in the description as a line break", carrier.to);
        carrier.report(Code::DescriptionChanged, &Role::Description, "description", message);
    }
    Some(read.into())
}

/// The description that the host gets from a YAML string.
pub(crate) fn as_read_by(host: Host, text: &str) -> String {
    if host.table.syntax.description_escapes { text.replace("\\n", "\n") } else { text.to_owned() }
}

/// Finds a comment that was probably meant as text, as in `Finds bug #12 fast`.
pub(super) fn check(host: Host, document: &Document) -> Option<Diagnostic> {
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
