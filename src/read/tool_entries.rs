//! The entries of a tool list, and those that do not do what they seem to.

use super::field::whole;
use super::findings::Findings;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, Severity, ticked};
use crate::document::list::ListEntry;
use crate::document::{Field, Fields, Node, list, lookup};
use crate::host::Host;
use crate::host::schema::Invalid;
use crate::host::table::{Offered, ToolRow};
use crate::item::{Grants, Item, Mcp, Selector, ToolPolicy, unscoped};
use crate::role::Role;
use crate::typo::likely_meant;

pub(crate) fn entries_of<'n>(host: Host, node: &'n Node) -> Vec<ListEntry<'n>> {
    list::items(node, host.table.tool_lists.split_on_spaces)
}

pub(super) fn check(host: Host, fields: &Fields, item: &Item, findings: &mut Findings) {
    for role in [&Role::Tools, &Role::DeniedTools] {
        if let Some((row, field)) =
            host.field(role).filter(|row| !row.holds_rules()).and_then(|row| Some((row, lookup(fields, &row.key)?)))
        {
            let entries = entries_of(host, &field.node);
            let selectors: Vec<_> = entries.iter().map(|entry| Selector::parse(host, role, entry.name)).collect();
            let listed = selectors.iter().flatten().collect();
            let list = List { host, item, role, key: &row.key, listed, grants: std::cell::OnceCell::new() };
            list.check(field, &entries, &selectors, findings);
        }
    }
}

struct List<'a> {
    host: Host<'a>,
    item: &'a Item,
    role: &'a Role,
    key: &'a str,
    listed: HashSet<&'a Selector>,
    grants: std::cell::OnceCell<Grants<'a>>,
}

impl<'a> List<'a> {
    fn grants(&self) -> &Grants<'a> {
        self.grants.get_or_init(|| Grants::of(self.host, self.item))
    }

    /// `selectors` are what the `entries` pick out.
    fn check(&self, field: &Field, entries: &[ListEntry], selectors: &[Option<Selector>], findings: &mut Findings) {
        let (host, rules) = (self.host, &self.host.table.tool_lists);
        let is_half = |entry: &ListEntry| entry.name.contains('(') != entry.name.contains(')');
        let is_torn = field.node.items().is_some() && entries.iter().any(is_half);
        let mut has_dead_entry = false;
        for (index, (entry, selector)) in entries.iter().zip(selectors).enumerate() {
            let edit = |name| Edit::Item { key: self.key.to_owned(), index, name };
            let finding = match selector {
                Some(selector) => self.check_working(entry.name, selector, &edit),
                None => self.check_ignored(entry.name, &edit),
            };
            let Some(mut finding) =
                finding.map(|it| it.at(entry.span()).in_field(self.key).about(unscoped(entry.name)))
            else {
                continue;
            };
            if is_torn {
                // Mending one half of an entry would leave the other behind.
                finding.fix = None;
                finding.message += "; between brackets, an entry with a comma needs quotes";
            }
            has_dead_entry |= selector.is_none();
            findings.foreign_words += usize::from(selector.is_none());
            let is_known = selector.is_some()
                || host.tool(entry.name).is_some_and(|tool| tool.offered != Offered::Retired)
                || rules.open_prefixes.iter().any(|prefix| entry.name.starts_with(prefix));
            if rules.unknown_tools == Invalid::Skip && !is_known {
                let message = format!("{host} skips this file, because it has no tool {}", ticked(entry.name));
                findings.note_skip(Diagnostic { code: Code::HostSkips, severity: Severity::Error, message, ..finding });
            } else {
                findings.note(finding);
            }
        }
        if *self.role == Role::Tools && rules.needs_one_tool && has_dead_entry && self.grants().tools.is_empty() {
            let message = format!("{host} refuses to start this agent, because none of its tools exists there");
            findings
                .note_start_failure(Diagnostic::new(Code::DispatchFails, message).at(whole(field)).in_field(self.key));
        }
    }

    fn check_working(
        &self,
        entry: &str,
        selector: &Selector,
        edit: &dyn Fn(Option<String>) -> Edit,
    ) -> Option<Diagnostic> {
        let (name, tool) = (unscoped(entry), selector.tool(self.host));
        if let Some(tool) = tool.filter(|tool| tool.old_names.iter().any(|old| old == name)) {
            let finding =
                Diagnostic::new(Code::Deprecated, format!("{} is an old name of {}", ticked(name), ticked(&tool.name)));
            return Some(finding.with_fix(Safety::Safe, edit(Some(entry.replacen(name, &tool.name, 1)))));
        }
        if let Some(other) = tool.and_then(|tool| self.second_way(tool)) {
            let message = format!("denying {} leaves {}, which can do the same", ticked(name), ticked(&other.name));
            let finding = Diagnostic::new(Code::VoidRestriction, message).at_most(Severity::Warning);
            return Some(
                finding.with_fix(Safety::Unsafe, Edit::Add { key: self.key.to_owned(), name: other.name.clone() }),
            );
        }
        if let Some((tool, mcp)) = tool.zip(Mcp::parse(self.host, name).filter(|_| {
            self.host.table.tool_lists.last_part_after.is_some() && name.contains(&self.host.table.mcp_names.separator)
        })) {
            let (entry, own, mcp) = (ticked(entry), ticked(&tool.name), ticked(mcp.spelled(self.host)));
            let message = format!(
                "{entry} grants {}'s own {own}, and a conversion carries only that; the MCP tool alone is {mcp}",
                self.host
            );
            return Some(Diagnostic::new(Code::Misread, message));
        }
        let verb = if *self.role == Role::Tools { "grants" } else { "denies" };
        let message = || {
            format!("{} {verb} the whole tool, because {} ignores a scope in an agent's list", ticked(entry), self.host)
        };
        (name != entry).then(|| Diagnostic::new(Code::IgnoredScope, message()))
    }

    /// A tool that the agent keeps, and that includes the ability of a denied one.
    fn second_way(&self, denied: &ToolRow) -> Option<&'a ToolRow> {
        let ability = denied.ability.as_ref().filter(|_| *self.role == Role::DeniedTools)?;
        self.grants().rows().find(|tool| tool.includes.contains(ability) && tool.offered == Offered::Always)
    }

    fn check_ignored(&self, entry: &str, edit: &dyn Fn(Option<String>) -> Edit) -> Option<Diagnostic> {
        let (host, name) = (self.host, unscoped(entry));
        let (offered, denies) = (host.tool(name).map(|tool| tool.offered), *self.role == Role::DeniedTools);
        let rules = &host.table.tool_lists;
        let names_none = entry == ToolPolicy::NONE && !rules.needs_one_tool && rules.unknown_tools == Invalid::Ignore;
        if (!denies && (entry == ToolPolicy::ALL || names_none)) || (denies && offered == Some(Offered::Never)) {
            return None;
        }
        let neighbour = host.familiar_others().find(|other| {
            offered.is_none()
                && other.shares_folder_with(host)
                && other.tool(name).is_some_and(|tool| other.can_use(tool))
        });
        let meant = tool_meant_by(host, name).filter(|_| neighbour.is_none());
        let explanation = self.explain_ignored(entry, neighbour, meant);
        let is_void = denies
            && match meant {
                Some(meant) => self.grants().has(&meant.into()),
                None => is_pattern(host, name) && !self.grants().tools.is_empty(),
            };
        let finding = if is_void {
            Diagnostic::new(Code::VoidRestriction, format!("this denies nothing: {explanation}"))
        } else {
            Diagnostic::new(Code::IgnoredTool, explanation)
        };
        Some(match meant {
            Some(meant) if self.listed.contains(&Selector::from(meant)) => finding
                .with_fix(if offered == Some(Offered::Retired) { Safety::Safe } else { Safety::Unsafe }, edit(None)),
            // Without its scope, the entry would grant more than was meant.
            Some(meant) if denies || name == entry => finding.with_fix(Safety::Unsafe, edit(Some(meant.name.clone()))),
            _ => finding,
        })
    }

    /// `neighbour` is a host that reads the same folder and has the tool.
    fn explain_ignored(&self, entry: &str, neighbour: Option<Host>, meant: Option<&ToolRow>) -> String {
        let (host, name, entry) = (self.host, unscoped(entry), ticked(entry));
        let respelled = Mcp::parse(host, name).map(|mcp| (mcp.in_host(host), mcp)).filter(|(new, old)| new != old);
        match (host.tool(name).map(|row| row.offered), neighbour, meant.map(|meant| ticked(&meant.name)), respelled) {
            (Some(Offered::Never), ..) => format!("{host} never gives {entry} to a subagent"),
            (Some(Offered::Retired), _, Some(meant), _) => {
                format!("{host} ignores {entry}; its place is taken by {meant}")
            }
            (Some(Offered::Retired), ..) => format!("{host} ignores {entry}, which is retired"),
            (_, Some(neighbour), ..) => format!("{host} ignores {entry}, which is a tool of {neighbour}"),
            (_, _, Some(meant), _) => format!("{host} ignores {entry}; did you mean {meant}?"),
            (.., Some((respelled, _))) if !name.contains([',', ' ']) => {
                format!("{host} ignores {entry}; did you mean {}?", ticked(respelled.spelled(host)))
            }
            _ if is_pattern(host, name) => format!("{host} ignores the pattern {entry} in this list; name each tool"),
            _ if host.table.mcp_names.other_separator.as_ref().is_some_and(|separator| name.contains(separator)) => {
                let example = Mcp::Tool { server: "SERVER".to_owned(), tool: "TOOL".to_owned() }.spelled(host);
                format!("{entry} is none of {host}'s own tools; if it is an MCP tool, write it as `{example}`")
            }
            _ => format!("{host} has no tool {entry}"),
        }
    }
}

/// The tool that an ignored name was probably meant to be.
pub(super) fn tool_meant_by<'a>(host: Host<'a>, name: &str) -> Option<&'a ToolRow> {
    let current = |host: Host<'a>, name: &str| {
        host.tool(name).and_then(|tool| tool.meant.as_ref().map_or(Some(tool), |meant| host.tool(meant)))
    };
    let borrowed = || host.familiar_others().find_map(|other| host.tool_for(current(other, name)?.ability.as_ref()?));
    let typo = || host.tool(likely_meant(name, host.usable_tools().flat_map(ToolRow::spellings).map(String::as_str))?);
    current(host, name).or_else(borrowed).or_else(typo).filter(|tool| host.can_use(tool))
}

fn is_pattern(host: Host, name: &str) -> bool {
    name.contains('*') || Mcp::parse(host, name).is_some()
}
