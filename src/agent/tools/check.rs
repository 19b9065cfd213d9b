//! Entries of a tool list that do not do what they seem to.

use super::{ALL, NONE, items, resolve, unscoped};
use crate::agent::mcp::{self, McpName};
use crate::agent::reading::whole;
use crate::agent::{Agent, Grants, likely};
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, Severity, ticked};
use crate::document::list::Item;
use crate::document::{Fields, lookup};
use crate::host::schema::Offered;
use crate::host::{Host, Role};

pub(in crate::agent) fn check(host: Host, fields: &Fields, agent: &Agent) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for role in [&Role::Tools, &Role::DeniedTools] {
        let Some((row, field)) = host.field(role).and_then(|row| Some((row, lookup(fields, &row.key)?))) else {
            continue;
        };
        let items = items(host, &field.node);
        let listed = items.iter().filter_map(|item| resolve(host, role, item.name)).collect();
        let list = List { host, agent, role, key: &row.key, listed, grants: std::cell::OnceCell::new() };
        let before = findings.len();
        for (index, item) in items.iter().enumerate() {
            findings.extend(
                list.check(index, item)
                    .map(|finding| finding.at(item.span()).in_field(&row.key).about(unscoped(item.name))),
            );
        }
        if field.node.items().is_some() && items.iter().any(|item| item.name.contains('(') != item.name.contains(')')) {
            // Mending one half of an entry would leave the other behind.
            for finding in &mut findings[before..] {
                finding.fix = None;
                finding.message += "; between brackets, an entry with a comma needs quotes";
            }
        }
        if *role == Role::Tools && host.table.tool_lists.needs_one_tool {
            let has_dead_entry = findings[before..].iter().any(|finding| finding.code == Code::IgnoredTool);
            if has_dead_entry && list.grants().tools.is_empty() {
                let message = format!("{host} refuses to start this agent, because none of its tools exists there");
                findings.push(Diagnostic::new(Code::DispatchFails, message).at(whole(field)).in_field(&row.key));
            }
        }
    }
    findings
}

struct List<'a> {
    host: Host<'a>,
    agent: &'a Agent,
    role: &'a Role,
    key: &'a str,
    /// The canonical names that the list holds.
    listed: HashSet<&'a str>,
    grants: std::cell::OnceCell<Grants<'a>>,
}

impl<'a> List<'a> {
    fn grants(&self) -> &Grants<'a> {
        self.grants.get_or_init(|| Grants::of(self.host, self.agent))
    }

    fn check(&self, index: usize, item: &Item<'a>) -> Option<Diagnostic> {
        let (host, name) = (self.host, unscoped(item.name));
        let edit = |name: Option<String>| Edit::Item { key: self.key.to_owned(), index, name };
        let Some(canonical) = resolve(host, self.role, item.name) else { return self.check_ignored(item, &edit) };
        if host.tool(name).is_some_and(|tool| tool.old_names.iter().any(|old| old == name)) {
            let finding =
                Diagnostic::new(Code::Deprecated, format!("{} is an old name of {}", ticked(name), ticked(canonical)));
            return Some(finding.with_fix(Safety::Safe, edit(Some(item.name.replacen(name, canonical, 1)))));
        }
        if let Some(other) = self.second_way(canonical) {
            let message = format!("denying {} leaves {}, which can do the same", ticked(name), ticked(other));
            let finding = Diagnostic::new(Code::VoidRestriction, message).at_most(Severity::Warning);
            return Some(
                finding.with_fix(Safety::Unsafe, Edit::Add { key: self.key.to_owned(), name: other.to_owned() }),
            );
        }
        let verb = if *self.role == Role::Tools { "grants" } else { "denies" };
        let message =
            || format!("{} {verb} the whole tool: no host enforces a scope in an agent's list", ticked(item.name));
        (name != item.name).then(|| Diagnostic::new(Code::IgnoredScope, message()))
    }

    /// A tool that the agent keeps, and that includes the ability of a denied one.
    fn second_way(&self, denied: &str) -> Option<&'a str> {
        let ability = self.host.tool(denied).filter(|_| *self.role == Role::DeniedTools)?.ability.as_ref()?;
        let mut others =
            self.host.usable_tools().filter(|tool| tool.includes.contains(ability)).map(|tool| tool.name.as_str());
        others.find(|name| self.grants().has(name) && self.grants().is_certain(name))
    }

    fn check_ignored(&self, item: &Item<'a>, edit: &dyn Fn(Option<String>) -> Edit) -> Option<Diagnostic> {
        let (host, name, entry) = (self.host, unscoped(item.name), ticked(item.name));
        let (row, denies) = (host.tool(name), *self.role == Role::DeniedTools);
        let is_placeholder = item.name == ALL || (item.name == NONE && !host.table.tool_lists.needs_one_tool);
        if (!denies && is_placeholder) || (denies && row.is_some_and(|row| row.offered == Offered::Never)) {
            return None;
        }
        let neighbour = host.others().find(|other| {
            row.is_none() && other.shares_folder_with(host) && other.tool(name).is_some_and(|tool| tool.is_usable())
        });
        let meant = self.meant(name).filter(|_| neighbour.is_none());
        let is_pattern = name.contains('*') || McpName::parse(name).is_some();
        let spelled = mcp::spelled(host, name);
        let explanation = match (row.map(|row| row.offered), neighbour, meant) {
            (Some(Offered::Never), ..) => format!("{host} never gives {entry} to a subagent"),
            (Some(Offered::Retired), _, Some(meant)) => {
                format!("{host} ignores {entry}; its place is taken by {}", ticked(meant))
            }
            (Some(Offered::Retired), ..) => format!("{host} ignores {entry}, which is retired"),
            (_, Some(neighbour), _) => format!("{host} ignores {entry}, which is a tool of {neighbour}"),
            (.., Some(meant)) => format!("{host} ignores {entry}; did you mean {}?", ticked(meant)),
            _ if is_pattern && spelled != name && !name.contains([',', ' ']) => {
                format!("{host} ignores {entry}; did you mean {}?", ticked(spelled))
            }
            _ if is_pattern => format!("{host} ignores the pattern {entry} in this list; name each tool"),
            _ => format!("{host} has no tool {entry}"),
        };
        let is_void =
            denies && meant.map_or(is_pattern && !self.grants().tools.is_empty(), |meant| self.grants().has(meant));
        let finding = if is_void {
            Diagnostic::new(Code::VoidRestriction, format!("this denies nothing: {explanation}"))
        } else {
            Diagnostic::new(Code::IgnoredTool, explanation)
        };
        Some(match meant {
            Some(meant) if self.listed.contains(meant) => {
                let is_retired = row.is_some_and(|row| row.offered == Offered::Retired);
                finding.with_fix(if is_retired { Safety::Safe } else { Safety::Unsafe }, edit(None))
            }
            // Without its scope, the entry would grant more than was meant.
            Some(meant) if denies || name == item.name => {
                finding.with_fix(Safety::Unsafe, edit(Some(meant.to_owned())))
            }
            _ => finding,
        })
    }

    /// The tool that an ignored name was probably meant to be.
    fn meant(&self, name: &str) -> Option<&'a str> {
        let host = self.host;
        let current = |host: Host<'a>, name: &str| {
            host.tool(name).and_then(|tool| tool.meant.as_ref().map_or(Some(tool), |meant| host.tool(meant)))
        };
        let borrowed = || host.others().find_map(|other| host.tool_for(current(other, name)?.ability.as_ref()?));
        let slip =
            || host.tool(likely(name, host.usable_tools().flat_map(|tool| tool.spellings()).map(String::as_str))?);
        current(host, name)
            .or_else(borrowed)
            .or_else(slip)
            .filter(|tool| tool.is_usable())
            .map(|tool| tool.name.as_str())
    }
}
