//! The allow list and the deny list. A value is a list of the canonical names that have effect.

mod carry;
mod check;

use std::ops::Range;

use serde_json::Value;

pub(super) use self::carry::carry;
pub(crate) use self::carry::{counterparts, denials};
pub(super) use self::check::check;
use super::mcp::{self, McpName};
use super::reading::{Site, whole};
use crate::collections::{HashMap, IndexSet};
use crate::diagnostic::{Code, Diagnostic, Safety, Severity, ticked};
use crate::document::list::{self, Item};
use crate::document::{Field, Node};
use crate::host::schema::EmptyList;
use crate::host::{Host, Role};

/// Stands in an allow list for all tools.
const ALL: &str = "*";
/// Stands for no tools where an empty list would not. It works by naming none.
const NONE: &str = "none";

pub(crate) fn items<'n>(host: Host, node: &'n Node) -> Vec<Item<'n>> {
    list::items(node, host.table.tool_lists.split_on_spaces)
}

/// An entry without its scope: `Bash` for `Bash(git:*)`.
fn unscoped(entry: &str) -> &str {
    entry.split_once('(').filter(|_| entry.ends_with(')')).map_or(entry, |(tool, _)| tool)
}

/// The canonical name of what an entry grants or denies, if it has any effect.
pub(crate) fn resolve<'a>(host: Host<'a>, role: &Role, entry: &'a str) -> Option<&'a str> {
    let rules = &host.table.tool_lists;
    let name = if rules.scopes { unscoped(entry) } else { entry };
    let patterns = if *role == Role::Tools { &rules.allow_patterns } else { &rules.deny_patterns };
    match host.tool(name) {
        Some(tool) => tool.is_usable().then_some(&tool.name),
        None => {
            McpName::parse(name).filter(|&mcp| mcp.is_understood(patterns) && can_match(host, mcp)).map(|mcp| mcp.name)
        }
    }
}

/// Whether any tool can have the name. Only a server's part of it may hold a space.
fn can_match(host: Host, name: McpName) -> bool {
    let tool = name.name.strip_prefix(name.server()).unwrap_or_default();
    let is_several =
        name.name.contains(['(', ',']) || tool.contains(' ') || name.name.contains(&format!(" {}", mcp::PREFIX));
    !is_several && mcp::spelled(host, name.name) == name.name
}

pub(super) fn read(site: &mut Site, field: &Field) -> Option<Value> {
    let (host, node, role) = (site.host, &field.node, site.row.role.as_ref()?);
    let (rules, key) = (&host.table.tool_lists, ticked(&site.row.key));
    let items = items(host, node);
    if rules.blank_entry_skips
        && node
            .items()
            .is_some_and(|items| items.iter().any(|item| item.as_str().is_some_and(|name| name.trim().is_empty())))
    {
        site.report(
            Diagnostic::new(Code::HostSkips, format!("{host} skips this file, because {key} holds an empty name"))
                .at(whole(field)),
        );
    }
    let is_list = node.is_null() || node.as_str().is_some() || node.items().is_some();
    let finding = |code, effect: &str| {
        let what = if is_list { "is empty" } else { "is not a list of names" };
        Diagnostic::new(code, format!("{key} {what}, so {host} {effect}")).at(whole(field)).about(&site.row.key)
    };
    match role {
        Role::Tools if items.iter().any(|item| item.name == ALL) => return None,
        Role::Tools if items.is_empty() && rules.empty == EmptyList::All => {
            let void = finding(Code::VoidRestriction, "gives the agent all tools");
            // A key without a value may as well be a template's blank.
            site.report(match node.is_null() {
                true => void.at_most(Severity::Warning),
                false => void.with_fix(Safety::Unsafe, is_list.then(|| site.set(vec![NONE]))),
            });
            return None;
        }
        Role::Tools if !is_list || node.is_null() => {
            site.report(finding(Code::IgnoredValue, "gives the agent no tools"))
        }
        _ if !is_list => site.report(finding(Code::VoidRestriction, "denies nothing")),
        _ => {}
    }
    let names: IndexSet<_> = items.iter().filter_map(|item| resolve(host, role, item.name)).collect();
    (*role == Role::Tools || !names.is_empty()).then(|| names.into_iter().collect())
}

/// The names to write for a list, which differ from its value when that is empty.
pub(crate) fn spelled(host: Host, value: &Value) -> Vec<String> {
    let names: Vec<_> = list::names(value).map(str::to_owned).collect();
    if names.is_empty() && host.table.tool_lists.empty != EmptyList::None { vec![NONE.to_owned()] } else { names }
}

/// Whether an entry stands for all tools or for none, and so cannot stand beside others.
pub(crate) fn is_placeholder(entry: &str) -> bool {
    entry == ALL || entry == NONE
}

/// Where each name of a list stands.
pub(super) fn spans<'a>(host: Host<'a>, node: &'a Node) -> HashMap<&'a str, Range<usize>> {
    let place = |item: &Item<'a>| {
        Some((
            resolve(host, &Role::DeniedTools, item.name).or_else(|| resolve(host, &Role::Tools, item.name))?,
            item.span(),
        ))
    };
    items(host, node).iter().rev().filter_map(place).collect()
}

/// The list that lets through only what both of two readings of it do.
pub(super) fn stricter(role: &Role, first: Option<&Value>, second: Option<&Value>) -> Option<Value> {
    let Some((first, second)) = first.zip(second) else { return first.or(second).cloned() };
    let (first, second): (IndexSet<_>, IndexSet<_>) = (list::names(first).collect(), list::names(second).collect());
    Some(if *role == Role::Tools { &first & &second } else { &first | &second }.into_iter().collect())
}
