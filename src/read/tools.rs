//! The allow list and the deny list, each as a whole.

use std::ops::Range;

use super::field::{FieldReader, whole};
use super::tool_entries::entries_of;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Safety, Severity, ticked};
use crate::document::list::ListEntry;
use crate::document::{Field, Node};
use crate::host::Host;
use crate::host::table::EmptyList;
use crate::item::{Selector, Selectors, ToolPolicy};
use crate::role::Role;

/// The policy that has only the list in `field`, which plays `role`.
pub(super) fn read(reader: &mut FieldReader, role: &Role, field: &Field) -> ToolPolicy {
    let host = reader.host;
    let entries = entries_of(host, &field.node);
    check_shape(reader, field);
    let is_list = field.node.is_null() || field.node.as_str().is_some() || field.node.items().is_some();
    let finding = |code, effect: &str| {
        let what = if is_list { "is empty" } else { "is not a list of names" };
        let message = format!("{} {what}, so {host} {effect}", ticked(&reader.row.key));
        Diagnostic::new(code, message).at(whole(field)).about(&reader.row.key)
    };
    let selectors = entries.iter().filter_map(|entry| Selector::parse(host, role, entry.name)).collect();
    if *role == Role::DeniedTools {
        if !is_list {
            reader.note(finding(Code::VoidRestriction, "denies nothing"));
        }
        return ToolPolicy::new(None, selectors);
    }
    if entries.iter().any(|entry| entry.name == ToolPolicy::ALL) {
        return ToolPolicy::default();
    }
    if entries.is_empty() && host.table.tool_lists.empty == EmptyList::All {
        let void = finding(Code::VoidRestriction, "gives the agent all tools");
        // A key without a value may as well be a template's blank.
        reader.note(match field.node.is_null() {
            true => void.at_most(Severity::Warning),
            false => void.with_fix(Safety::Unsafe, is_list.then(|| reader.set(vec![ToolPolicy::NONE]))),
        });
        return ToolPolicy::default();
    }
    if (!is_list || field.node.is_null()) && !host.schema.syntax.strict {
        reader.note_fault(finding(Code::IgnoredValue, "gives the agent no tools"));
    }
    ToolPolicy::new(Some(selectors), Selectors::default())
}

/// Notes a list in a shape that makes the host skip the file.
fn check_shape(reader: &mut FieldReader, field: &Field) {
    let (host, key) = (reader.host, ticked(&reader.row.key));
    let (rules, is_strict) = (&host.table.tool_lists, host.schema.syntax.strict);
    let is_blank = |entry: &Node| entry.as_str().is_some_and(|name| name.trim().is_empty());
    let (fault, fix) = match field.node.items() {
        Some(entries) if rules.blank_entry_skips && entries.iter().any(is_blank) => ("holds an empty name", None),
        None if rules.only_lists => {
            let names: Vec<_> = entries_of(host, &field.node).iter().map(|entry| entry.name).collect();
            ("is not a list", Some(reader.set(names)))
        }
        Some(entries) if is_strict && entries.iter().any(|entry| entry.as_str().is_none()) => {
            ("has an entry that is not a tool's name", None)
        }
        None if is_strict && field.node.as_str().is_none() => ("is not a list of names", None),
        _ => return,
    };
    let finding = Diagnostic::new(Code::HostSkips, format!("{host} skips this file, because {key} {fault}"));
    reader.note_skip(finding.at(whole(field)).with_fix(Safety::Unsafe, fix));
}

/// Where each tool of a list stands, by its canonical name.
pub(super) fn spans(host: Host, node: &Node) -> HashMap<String, Range<usize>> {
    let place = |entry: &ListEntry| {
        let selector =
            [Role::DeniedTools, Role::Tools].iter().find_map(|role| Selector::parse(host, role, entry.name))?;
        Some((selector.spelled(host), entry.span()))
    };
    entries_of(host, node).iter().rev().filter_map(place).collect()
}
